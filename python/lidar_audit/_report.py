"""Runs an audit, and holds its result."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from . import _native


@dataclass(frozen=True)
class Finding:
    """Something that the audit found. `lidar-audit explain CODE` says more."""

    code: str
    severity: Literal["error", "inconclusive", "warning", "note"]
    message: str
    faults: list[list[str]]
    """Every simplest list of faults that fits. Several are a tie."""
    worst: dict[str, str | None] | None
    """The `present` and `future` scans and the recorded `sample` that show it best, and in
    `read_at` the line that read the scan, where that is known."""
    mend: str
    part_of: str | None = None
    """The code of the finding that has the same cause, and whose message tells of this one too."""


class Report:
    """The result of `audit` or `check`. `print` shows it as the command does."""

    verdict: Literal["pass", "fail", "inconclusive"]
    evidence: Literal["declared", "recorded"]
    findings: list[Finding]
    """Gravest first."""

    def __init__(self, native: _native.Report) -> None:
        self._native = native
        self.verdict, self.evidence, findings = json.loads(native.outcome())
        self.findings = [Finding(**finding) for finding in findings]

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Report:
        """Reads a saved `report.json`."""
        return cls(_native.Report.load(path))

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """A row for each pair and convention, ready for `pandas.DataFrame`."""
        names, rows = json.loads(self._native.rows())
        return [dict(zip(names, row)) for row in rows]

    def assert_passed(self) -> None:
        """Raises AssertionError with the diagnosis, unless the verdict is `pass`."""
        __tracebackhide__ = True
        if not self.passed:
            raise AssertionError(f"lidar-audit: {self.verdict}\n\n{self._native.diagnosis()}")

    def render(self, format: str = "text") -> str:
        """The report as text, json, markdown, latex, csv, html or junit."""
        return self._native.render(format)

    def to_dict(self) -> dict[str, Any]:
        """All of `report.json`."""
        return dict(json.loads(self.render("json")))

    def __bool__(self) -> bool:
        """So that `assert check(...)` cannot pass a failed audit."""
        return self.passed

    def __str__(self) -> str:
        return self.render()

    def __repr__(self) -> str:
        codes = [finding.code for finding in self.findings]
        return f"<Report {self.verdict} on {self.evidence} evidence, findings {codes}>"


def check(
    target: str | os.PathLike[str],
    recording: str | os.PathLike[str] | None = None,
    *,
    set: Mapping[str, object] | None = None,
    threads: int | None = None,
    overlays: bool = False,
) -> Report:
    """Audits a pipeline. Other threads run meanwhile, and Ctrl-C stops it.

    Args:
        target: an audit config, a dataset folder or a training config.
        recording: a folder of samples from `Recorder`. Without it the evidence is declared.
        set: config keys to override, such as `{"rays.count": 940}`. `None` unsets a key.
        threads: one for each core by default.
        overlays: also keep the pictures of the worst pairs, for `render("html")`.

    Raises:
        InputError: for a bad config, dataset or recording. A failed audit raises nothing.
    """
    return Report(_native.check(target, recording, assignments(set), threads, overlays))


def assignments(values: Mapping[str, object] | None) -> list[str]:
    """Each key with its value, as `--set` takes them."""
    return [f"{key}={_toml(value)}" for key, value in (values or {}).items()]


def _toml(value: object) -> str:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, Iterable) and not isinstance(value, str):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps("" if value is None else value, ensure_ascii=False)

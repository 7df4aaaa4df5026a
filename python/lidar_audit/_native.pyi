from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import TypeVar

_T = TypeVar("_T")

VERSION: str

class InputError(ValueError): ...

class Report:
    @staticmethod
    def load(path: str | PathLike[str]) -> Report: ...
    def outcome(self) -> str: ...
    def rows(self) -> str: ...
    def diagnosis(self) -> str: ...
    def render(self, format: str) -> str: ...

class Audit:
    def __init__(
        self, config: str | PathLike[str] | None, overrides: list[str], out: Path | None
    ) -> None: ...
    def check(self, recording: Path, files: list[str]) -> Report: ...

class Run:
    command: list[str]
    is_module: bool
    samples: int
    seed: int
    loader: int | None
    out: Path | None
    audit: Audit
    def show(self, report: Report) -> int: ...

def check(
    target: str | PathLike[str],
    recording: str | PathLike[str] | None,
    overrides: list[str],
    threads: int | None,
    overlays: bool,
) -> Report: ...
def start(arguments: list[str]) -> int | Run: ...
def refuse(problem: str) -> int: ...
def while_locked(path: Path, work: Callable[[], _T]) -> _T: ...

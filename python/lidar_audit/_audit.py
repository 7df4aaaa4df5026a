"""Audits a dataset object that is in hand."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import _native
from ._classes import is_a
from ._draw import drawn
from ._report import Report, assignments


def audit(
    dataset: Any,
    samples: int = 100,
    config: str | os.PathLike[str] | None = None,
    set: Mapping[str, object] | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    seed: int = 0,
) -> Report:
    """Draws samples from a dataset, and audits every row of them. It needs no torch.

    Args:
        dataset: anything with `__len__` and `__getitem__`, any iterable, or a DataLoader.
        samples: how many to draw, from across the dataset or from the start of an iterable.
        config: an audit config, a dataset folder or a training config. Without one, the dataset's
            root and format are found from the files that the samples open.
        set: config keys to override, as for `check`.
        out: a folder for the report in every format, and for the samples, in `recording/`.
        seed: chooses the samples, and seeds the random states of Python, numpy and torch for each.
            The states are put back afterwards.

    Raises:
        InputError: for a bad config, or a dataset that is empty or cannot be located.
    """
    if samples < 1 or seed < 0:
        raise _native.InputError(
            f"expected samples from 1 and a seed from 0, not {samples} and {seed}"
        )
    if is_a(dataset, "DataLoader"):
        dataset = dataset.dataset
    folder = None if out is None else Path(out).expanduser().absolute()
    prepared = _native.Audit(config, assignments(set), folder)
    with drawn(dataset, samples, seed, folder) as recording:
        return Report(prepared.check(*recording))

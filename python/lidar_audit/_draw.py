"""Draws samples from across a dataset, and saves them as a recording."""

from __future__ import annotations

import os
import random
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from operator import getitem
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ._classes import is_a
from ._flatten import Arrays, flatten, save
from ._native import InputError, Lock
from ._opened import SCAN_SUFFIXES, watch_scans
from ._recorder import earlier_samples, sample_name

_END = object()
_TEMPORARY = "lidar-audit-samples-"


class Recording(NamedTuple):
    folder: Path
    files: list[str]
    """The scan files that the samples opened or named, from which the dataset is located."""


@contextmanager
def drawn(dataset: Any, samples: int, seed: int, out: Path | None) -> Iterator[Recording]:
    """Records in `out/recording`, whole or not at all, or else in a temporary folder."""
    if out is None:
        with _temporary_folder() as folder:
            yield Recording(folder, _record(dataset, samples, seed, folder))
        return
    kept, draft = out / "recording", out / ".recording.partial"
    try:
        replaced = earlier_samples(kept)
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"cannot keep the recording in {kept}: {error}") from None
    try:
        files = _record(dataset, samples, seed, draft)
        kept.mkdir(exist_ok=True)
        for path in replaced:
            path.unlink()
        for path in draft.iterdir():
            os.replace(path, kept / path.name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    yield Recording(kept, files)


@contextmanager
def _temporary_folder() -> Iterator[Path]:
    """Also clears the folders of runs that were killed, which have samples and a free lock."""
    for lock in Path(tempfile.gettempdir()).glob(f"{_TEMPORARY}*/.lock"):
        with suppress(OSError):
            if any(lock.parent.glob("*.npz")) and not lock.is_symlink() and Lock(lock).is_free():
                shutil.rmtree(lock.parent)
    with tempfile.TemporaryDirectory(prefix=_TEMPORARY) as name, Lock(Path(name) / ".lock"):
        yield Path(name)


def _record(dataset: Any, samples: int, seed: int, folder: Path) -> list[str]:
    files: dict[str, None] = {}
    saved = empty = 0
    with _random_states_kept(), _saver() as save_soon, ExitStack() as on_exit:
        on_exit.callback(_show_progress, "")
        _seed(seed)
        draws = _draws(dataset, samples, seed)
        for done, (index, draw) in enumerate(draws, 1):
            _seed(seed, index)
            with watch_scans() as scans:
                sample = draw()
            if sample is _END:
                break
            if sample is None:
                empty += 1
            else:
                arrays = flatten(sample, scans)
                save_soon(arrays, folder / sample_name(index))
                files.update(dict.fromkeys(scans or _named_scans(arrays)))
                saved += 1
            _show_progress(
                f"{'#' * (40 * done // len(draws)):<40} {done}/{len(draws)} samples drawn"
            )
    if not saved:
        cause = f"all {empty} samples that were drawn are None" if empty else "it is empty"
        raise InputError(f"there is nothing to audit in this {type(dataset).__name__}: {cause}")
    if empty:
        print(f"lidar-audit: left out {empty} samples that are None", file=sys.stderr)
    return list(files)


@contextmanager
def _saver() -> Iterator[Callable[[Arrays, Path], None]]:
    """Saves each sample while the next is drawn."""
    pending: list[Future[None]] = []

    def finish() -> None:
        while pending:
            pending.pop().result()

    def save_soon(arrays: Arrays, path: Path) -> None:
        # A dataset may fill the same buffers again.
        copies = {name: array.copy("K") for name, array in arrays.items()}
        finish()
        pending.append(thread.submit(save, copies, path))

    with ThreadPoolExecutor(1) as thread:
        yield save_soon
        finish()


def _draws(dataset: Any, samples: int, seed: int) -> list[tuple[int, Callable[[], object]]]:
    """One index from each of `samples` equal stretches, or the first items of an iterable."""
    is_stream = is_a(dataset, "IterableDataset")
    if is_stream or not (hasattr(dataset, "__getitem__") and hasattr(dataset, "__len__")):
        items = iter(dataset)
        return [(index, partial(next, items, _END)) for index in range(samples)]
    length, choose = len(dataset), random.Random(seed).randrange
    count = min(samples, length)
    indices = [choose(n * length // count, (n + 1) * length // count) for n in range(count)]
    return [(index, partial(getitem, dataset, index)) for index in indices]


def _named_scans(arrays: Arrays) -> list[str]:
    """Some readers, such as pyarrow's, open files unseen. The sample may still have their paths."""
    texts = [
        str(text) for array in arrays.values() if array.dtype.kind == "U" for text in array.flat
    ]
    named = [text for text in texts if text.lower().endswith(SCAN_SUFFIXES)]
    return [os.path.abspath(path) for path in named if os.path.isfile(path)]


def _seed(*keys: int) -> None:
    number = int(np.random.SeedSequence(keys).generate_state(1)[0])
    random.seed(number)
    np.random.seed(number)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(number)


@contextmanager
def _random_states_kept() -> Iterator[None]:
    torch = sys.modules.get("torch")
    states = random.getstate(), np.random.get_state(), torch.get_rng_state() if torch else None
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
        if torch:
            torch.set_rng_state(states[2])


def _show_progress(line: str) -> None:
    if sys.stderr.isatty():
        print(f"\r{line:<70}\r", end="", file=sys.stderr, flush=True)

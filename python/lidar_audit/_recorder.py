"""Saves the samples that a dataloader emits, for `check --recording`."""

from __future__ import annotations

import hashlib
import multiprocessing
import os
import re
import sys
from pathlib import Path
from typing import Any, Literal

import numpy as np

_OWN_FILE = re.compile(r"sample-(\d+)\.(npz|claim)")


class Recorder:
    """Writes up to `limit` samples to a folder, from any number of workers and ranks at once.

    The limit is dealt out evenly among ranks and DataLoader workers, so the same seed records the
    same samples however the processes are scheduled. Nothing is drawn from any random state.

    Args:
        dir: the folder, which is made if need be.
        limit: samples in all, or `None` for no limit.
        existing: what to do if the folder holds an earlier run's samples.
    """

    def __init__(
        self,
        dir: str | os.PathLike[str],
        limit: int | None = 200,
        *,
        existing: Literal["refuse", "replace", "append"] = "refuse",
    ) -> None:
        if existing not in ("refuse", "replace", "append"):
            raise ValueError(f'existing is "refuse", "replace" or "append", not {existing!r}')
        if limit is not None and limit < 0:
            raise ValueError(f"limit is a number of samples or None, not {limit}")
        self.dir = Path(dir).expanduser().absolute()
        self.limit = limit
        self._rank, self._ranks = _rank()
        self._process: int | None = None
        self._slot, self._stride = 0, 1
        self._state = self.dir / ".recorder"
        self._start(existing)

    def add(
        self,
        present_id: Any,
        present_points: Any,
        future_id: Any = None,
        future_points: Any = None,
        future_origins: Any = None,
        *,
        present_origins: Any = None,
        future_valid: Any = None,
        present_from_future: Any = None,
    ) -> bool:
        """Saves one sample as it is, in metres, and says whether there was room for it.

        Takes numpy arrays, or torch tensors on any device. An arm without a future loss gives the
        present alone.

        Args:
            present_id, future_id: a scan's path or file name, a nuScenes token or a frame id.
            present_points, future_points: N x 3 or wider, with x, y and z first.
            future_origins, present_origins: 3, or N x 3.
            future_valid: N flags, if the pipeline has its own mask.
            present_from_future: 4 x 4, if the future is kept in its own frame.
        """
        if self.is_full:
            return False
        future = [future_id, future_points, future_origins]
        if any(part is None for part in future) and any(part is not None for part in future):
            raise ValueError("give future_id, future_points and future_origins, or none of them")
        given = {
            "present_id": present_id,
            "present_points": present_points,
            "future_id": future_id,
            "future_points": future_points,
            "future_origins": future_origins,
            "present_origins": present_origins,
            "future_valid": future_valid,
            "present_from_future": present_from_future,
        }
        arrays = {key: _array(key, value) for key, value in given.items() if value is not None}
        claim = self._claim()
        if claim is None:
            return False
        # Written out of sight and then renamed, so that a reader never meets half a file.
        partial = claim.with_suffix(".partial")
        try:
            with open(partial, "wb") as file:
                np.savez(file, **arrays)
            os.replace(partial, self.dir / f"{claim.stem}.npz")
        except BaseException:
            partial.unlink(missing_ok=True)
            claim.unlink()
            raise
        return True

    @property
    def is_full(self) -> bool:
        """Whether this process has recorded its share of the limit."""
        if self._process != os.getpid():
            worker, workers = _worker()
            self._process = os.getpid()
            self._slot = worker * self._ranks + self._rank % self._ranks
            self._stride = workers * self._ranks
        return self.limit is not None and self._slot >= self.limit

    def _claim(self) -> Path | None:
        """Takes the next free slot of this process. Creating a file succeeds for only one."""
        while not self.is_full:
            claim = self._state / f"sample-{self._slot:06}.claim"
            self._slot += self._stride
            if not (self.dir / f"{claim.stem}.npz").exists():
                try:
                    with open(claim, "x") as file:
                        file.write(f"{self._ranks} ranks")
                except FileExistsError:
                    continue
                return claim
        return None

    def _start(self, existing: str) -> None:
        # A rank that starts late finds the samples of its own run, so each rank marks its run.
        samples, claims = list(self.dir.glob("*.npz")), list(self._state.glob("*.claim"))
        marker = self._state / f"rank-{self._rank}"
        # Child processes inherit this key, which multiprocessing makes anew for each program.
        run = hashlib.sha256(bytes(multiprocessing.current_process().authkey)).hexdigest()[:16]
        is_child = multiprocessing.parent_process() is not None
        if is_child and marker.exists() and marker.read_text() == run:
            return
        others = [path for path in samples if not _OWN_FILE.fullmatch(path.name)]
        joins_others = not marker.exists() and any(self._state.glob("rank-*"))
        if existing == "refuse" and (others if joins_others else samples):
            raise FileExistsError(
                f"{self.dir} holds samples of an earlier recording; choose another folder, "
                'or pass existing="replace" or existing="append"'
            )
        if existing == "replace" and others:
            raise FileExistsError(f"{others[0]} is not a Recorder's, so it is kept; move it away")
        if existing == "replace" or (existing == "refuse" and not joins_others):
            self._clear([*samples, *claims])
        self._state.mkdir(parents=True, exist_ok=True)
        draft = self._state / f"{os.getpid()}-{self._rank}.partial"
        draft.write_text(run)
        os.replace(draft, marker)

    def _clear(self, paths: list[Path]) -> None:
        """Removes this rank's slots, since the other ranks may be recording already.

        Rank 0 also removes what a run with another number of ranks left in theirs.
        """
        for path in paths:
            slot = _OWN_FILE.fullmatch(path.name)
            is_own = slot and int(slot[1]) % self._ranks == self._rank % self._ranks
            if is_own or (slot and self._rank == 0 and self._is_of_other_layout(path.stem)):
                path.unlink(missing_ok=True)

    def _is_of_other_layout(self, name: str) -> bool:
        try:
            return (self._state / f"{name}.claim").read_text() not in ("", f"{self._ranks} ranks")
        except FileNotFoundError:
            return True


def _rank() -> tuple[int, int]:
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    for rank, ranks in [("RANK", "WORLD_SIZE"), ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS")]:
        if rank in os.environ:
            return int(os.environ[rank]), int(os.environ.get(ranks, 1))
    return 0, 1


def _worker() -> tuple[int, int]:
    data = sys.modules.get("torch.utils.data")
    worker = data.get_worker_info() if data else None
    return (worker.id, worker.num_workers) if worker else (0, 1)


def _array(key: str, value: Any) -> Any:
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    # mmdetection3d's point classes keep their tensor in this attribute.
    value = getattr(value, "tensor", value)
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        # numpy has no bfloat16.
        is_short = value.is_floating_point() and value.element_size() < 4
        value = (value.float() if is_short else value).numpy()
    array = np.asarray(value)
    if key.endswith("_id"):
        if array.size != 1 or array.dtype.kind not in "USiu":
            raise TypeError(f"{key} is one string, path or integer, not {value!r}")
    elif array.dtype.kind not in "fiub":
        raise TypeError(f"{key} is an array or tensor of numbers, not {type(value).__name__}")
    elif key.endswith("_points") and array.size and (array.ndim != 2 or array.shape[1] < 3):
        raise ValueError(f"{key} is N x 3 or wider, for one sample, not of shape {array.shape}")
    return array

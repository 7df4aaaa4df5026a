"""Saves the samples that a dataloader emits, for `check --recording`."""

from __future__ import annotations

import hashlib
import json
import multiprocessing
import os
import re
import sys
import uuid
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from . import _native
from ._flatten import Arrays, flatten, save, to_numpy, unwrapped

_OWN_FILE = re.compile(r"sample-(\d+)\.npz")


@dataclass
class _Job:
    """One program's part of a recording. All of its ranks fill the same slots."""

    ranks: int
    first_slot: int
    recorders: dict[str, str] = field(default_factory=dict)
    """For each rank that has recorded, the token of its Recorder."""
    is_replaced: bool = False


class Recorder:
    """Writes up to `limit` samples to a folder, from any number of workers and ranks at once.

    The limit is dealt out evenly among ranks and DataLoader workers, so the same seed records the
    same samples however the processes are scheduled. Nothing is drawn from any random state.

    Args:
        dir: the folder, which is made if need be.
        limit: how many samples this job adds, or `None` for no limit.
        existing: what to do, at the first sample, if the folder holds another job's samples.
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
        self._existing = existing
        self._state = self.dir / ".recorder"
        self._made_in, self._own_token = os.getpid(), uuid.uuid4().hex
        # The first slot that may be free, for each way of stepping through the slots.
        self._free: dict[tuple[int, int], int] = {}
        self._state.mkdir(parents=True, exist_ok=True)
        self._fail_early()

    def record(self, sample: object) -> bool:
        """Saves any value as one sample, and says whether there was room for it.

        Each array, number and string in it is stored under its path, such as `inputs.points`.
        `None` is no sample, and is not saved.
        """
        return sample is not None and not self.is_full and self._save(flatten(sample))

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
        """Saves one present and one future scan under their own keys, and says whether there was room for it.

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
        return self._save({key: _array(key, one) for key, one in given.items() if one is not None})

    @property
    def is_full(self) -> bool:
        """Whether this process has recorded its share of the limit."""
        return self._free_slot(self._own_job(self._read_jobs())) is None

    def _fail_early(self) -> None:
        """Raises now what the first sample would raise, unless that depends on the rank."""
        if self._existing == "replace":
            earlier_samples(self.dir)
        # A worker makes its Recorder anew in each epoch, and a late rank finds its job's samples.
        if self._existing == "refuse" and multiprocessing.current_process().name == "MainProcess":
            jobs = self._read_jobs()
            if not (jobs and len(jobs[-1].recorders) < jobs[-1].ranks):
                self._require_no_samples()

    def _require_no_samples(self) -> None:
        if _samples_in(self.dir):
            raise FileExistsError(
                f"{self.dir} holds samples of an earlier recording; choose another folder, "
                'or pass existing="replace" or existing="append"'
            )

    def _save(self, arrays: Arrays) -> bool:
        # One process writes at a time, so one temporary file serves all, and a killed process's
        # is overwritten by the next. Renaming it means that a reader never meets half a file.
        partial = self._state / "partial"
        self._state.mkdir(parents=True, exist_ok=True)
        with _native.Lock(self._state / "lock"):
            try:
                save(arrays, partial)
                slot = self._free_slot(self._join())
                if slot is not None:
                    os.replace(partial, self.dir / sample_name(slot))
                return slot is not None
            finally:
                partial.unlink(missing_ok=True)

    def _free_slot(self, job: _Job | None) -> int | None:
        """The next of this process's slots. Before it has joined a job, they are all free."""
        (rank, ranks), worker = _rank(), _worker()
        place = (worker.id if worker else 0) * ranks + rank % ranks
        stride = (worker.num_workers if worker else 1) * ranks
        first = job.first_slot if job else 0
        slot = first + place
        if job:
            key = slot, stride
            slot = self._free.get(key, slot)
            while (self.dir / sample_name(slot)).exists():
                slot += stride
            self._free[key] = slot
        return slot if self.limit is None or slot < first + self.limit else None

    def _own_job(self, jobs: list[_Job]) -> _Job | None:
        rank, token = str(_rank()[0]), self._token()
        live = (job for job in jobs if not job.is_replaced)
        return next((job for job in live if job.recorders.get(rank) == token), None)

    def _join(self) -> _Job:
        """Ranks share no name for their job, so the latest job is theirs if it still lacks them."""
        jobs = self._read_jobs()
        if job := self._own_job(jobs):
            return job
        (rank, ranks), token = _rank(), self._token()
        if not (jobs and jobs[-1].ranks == ranks and str(rank) not in jobs[-1].recorders):
            if any(job.is_replaced and token in job.recorders.values() for job in jobs):
                raise FileExistsError(
                    f"another Recorder has replaced the recording in {self.dir}; give each job "
                    "and each dataset its own folder"
                )
            jobs.append(_Job(ranks, self._make_room(jobs)))
        jobs[-1].recorders[str(rank)] = token
        self._free.clear()
        draft = self._state / "jobs.partial"
        draft.write_text(json.dumps([asdict(job) for job in jobs]))
        os.replace(draft, self._state / "jobs.json")
        return jobs[-1]

    def _make_room(self, jobs: list[_Job]) -> int:
        """Does as `existing` says, and gives a new job's first slot."""
        if self._existing == "append":
            names = (_OWN_FILE.fullmatch(path.name) for path in _samples_in(self.dir))
            return max((int(name[1]) + 1 for name in names if name), default=0)
        if self._existing == "refuse":
            self._require_no_samples()
        for path in earlier_samples(self.dir):
            path.unlink()
        for job in jobs:
            job.is_replaced = True
        return 0

    def _read_jobs(self) -> list[_Job]:
        try:
            return [_Job(**job) for job in json.loads((self._state / "jobs.json").read_text())]
        except FileNotFoundError:
            return []

    def _token(self) -> str:
        """A Recorder's copies share it, and so do those that one parent's workers make themselves."""
        parent = multiprocessing.parent_process()
        if parent and self._made_in == os.getpid() and _worker():
            program = hashlib.sha256(multiprocessing.current_process().authkey).hexdigest()
            return f"{program[:16]}-{parent.pid}"
        return self._own_token


def sample_name(number: int) -> str:
    return f"sample-{number:06}.npz"


def earlier_samples(folder: Path) -> list[Path]:
    """The files to delete in order to replace a recording. Any other `.npz` file is an error."""
    samples = _samples_in(folder)
    for path in samples:
        if path.parent != folder or not _OWN_FILE.fullmatch(path.name):
            raise FileExistsError(f"{path} is not a Recorder's, so it is kept; move it away")
    return samples


def _samples_in(folder: Path) -> list[Path]:
    paths = folder.rglob("*.npz")
    return [path for path in paths if not any(p[0] == "." for p in path.relative_to(folder).parts)]


def _rank() -> tuple[int, int]:
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    for rank, ranks in [("RANK", "WORLD_SIZE"), ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS")]:
        if rank in os.environ:
            return int(os.environ[rank]), int(os.environ.get(ranks, 1))
    return 0, 1


def _worker() -> Any:
    data = sys.modules.get("torch.utils.data")
    return data.get_worker_info() if data else None


def _array(key: str, value: Any) -> Any:
    array = to_numpy(unwrapped(value))
    if key.endswith("_id"):
        if array.size != 1 or array.dtype.kind not in "USiu":
            raise TypeError(f"{key} is one string, path or integer, not {value!r}")
    elif array.dtype.kind not in "fiub":
        raise TypeError(f"{key} is an array or tensor of numbers, not {type(value).__name__}")
    elif key.endswith("_points") and array.size and (array.ndim != 2 or array.shape[1] < 3):
        raise ValueError(f"{key} is N x 3 or wider, for one sample, not of shape {array.shape}")
    return array

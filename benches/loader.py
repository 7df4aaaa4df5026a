"""A numpy dataset of merged sweeps, timed alone and under `lidar_audit.audit`, which `run` shares.

Usage: loader.py NUSCENES_ROOT. Prints the wall and CPU milliseconds a sample of both, as JSON.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import lidar_audit
import numpy as np
from inputs import Array, moved
from whole_samples import Drive, draw_augmentation, nuscenes_drive

SWEEPS = 10


class MergedSweeps:
    """Reads, maps, merges, augments, crops and shuffles. It pastes no objects and makes no voxels."""

    def __init__(self, drive: Drive) -> None:
        self.drive = drive

    def __len__(self) -> int:
        return (len(self.drive.scans) - 1) // SWEEPS

    def __getitem__(self, index: int) -> dict[str, Array]:
        present, random, clouds = SWEEPS * (index + 1), np.random.default_rng(index), []
        from_world = np.linalg.inv(self.drive.world_from_scan[present])
        for lag in range(SWEEPS):
            rows = np.fromfile(self.drive.scans[present - lag], np.float32).reshape(-1, 5)
            rows = rows[(np.abs(rows[:, 0]) >= 1) | (np.abs(rows[:, 1]) >= 1)]
            rows[:, :3] = moved(rows[:, :3], from_world @ self.drive.world_from_scan[present - lag])
            rows[:, 4] = 0.05 * lag
            clouds.append(rows)
        rows = np.vstack(clouds)
        rows[:, :3] = moved(rows[:, :3], draw_augmentation(random))
        rows = rows[(np.abs(rows[:, 0]) <= 54) & (np.abs(rows[:, 1]) <= 54)]
        return {"points": rows[random.permutation(len(rows))]}


def main(root: str) -> None:
    dataset = MergedSweeps(nuscenes_drive(Path(root)))

    def load() -> None:
        for index in range(len(dataset)):
            dataset[index]

    def audit() -> None:
        lidar_audit.audit(dataset).assert_passed()

    def timed(work: Callable[[], None]) -> list[float]:
        start = np.array([time.perf_counter(), time.process_time()])
        work()
        return list(([time.perf_counter(), time.process_time()] - start) / len(dataset) * 1e3)

    rounds = [[timed(load), timed(audit)] for _ in range(3)]
    print(json.dumps([min(own) for own in zip(*rounds, strict=True)]))


if __name__ == "__main__":
    main(*sys.argv[1:])

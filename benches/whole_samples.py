"""Recordings of whole samples, and the script that is told their answer.

Usage: whole_samples.py TOLD. For each sample it confirms every row against its scan, and prints each
scan's distances as JSON. It is told each row's scan and transform, and shares trees between samples.
"""

import json
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from multiprocessing import Pool
from pathlib import Path
from typing import Any

import numpy as np
import peer
from inputs import Array, matrix, moved, yaw


@dataclass
class Drive:
    root: Path
    scans: list[Path]
    columns: int
    world_from_scan: list[Array]


def kitti_drive(root: Path) -> Drive:
    def whole(numbers: Any) -> Array:
        return np.vstack([np.array(numbers, float).reshape(3, 4), [0, 0, 0, 1]])

    scans = sorted(root.glob("sequences/00/velodyne/*.bin"))
    extrinsic = whole((root / "sequences/00/calib.txt").read_text().split("Tr:")[1].split())
    poses = np.loadtxt(root / "poses/00.txt")
    return Drive(root, scans, 4, [whole(poses[int(scan.stem)]) @ extrinsic for scan in scans])


def nuscenes_drive(root: Path) -> Drive:
    """The scans of the first scene, sweeps too."""
    tables = {path.stem: json.loads(path.read_text()) for path in root.glob("v1.0-mini/*.json")}
    poses = {
        row["token"]: matrix(np.roll(row["rotation"], -1), row["translation"])
        for row in tables["ego_pose"] + tables["calibrated_sensor"]
    }
    rows = [row for row in tables["sample_data"] if "LIDAR" in row["filename"]]
    rows.sort(key=lambda row: row["timestamp"])
    rows = [row for row in rows if row["timestamp"] < rows[0]["timestamp"] + 3e9]
    world = [poses[row["ego_pose_token"]] @ poses[row["calibrated_sensor_token"]] for row in rows]
    return Drive(root, [root / row["filename"] for row in rows], 5, world)


def draw_augmentation(random: np.random.Generator) -> Array:
    flips = np.diag([*random.choice([-1, 1], 2), 1, 1])
    augmentation: Array = yaw(random.uniform(-np.pi, np.pi), random.normal(0, 0.5, 3)) @ flips
    augmentation[:3] *= random.uniform(0.95, 1.05)
    return augmentation


def write(folder: Path, drive: Drive, presents: list[int], sweeps: int, kind: str) -> Path:
    """Writes merged, shuffled, augmented sweeps to `folder/recording`, and gives the answer's file."""
    random, told = np.random.default_rng(0), []
    (folder / "recording").mkdir()
    for number, present in enumerate(presents):
        augmentation = draw_augmentation(random)
        frames = range(present, present - sweeps, -1)
        from_world = np.linalg.inv(drive.world_from_scan[present])
        mappings = [from_world @ drive.world_from_scan[frame] for frame in frames]
        clouds = []
        for lag, (frame, mapping) in enumerate(zip(frames, mappings, strict=True)):
            points = moved(read(str(drive.scans[frame]), drive.columns), augmentation @ mapping)
            intensity, lags = random.random(len(points)), np.full(len(points), 0.05 * lag)
            clouds.append(np.column_stack([points, intensity, lags]))
        rows = random.permutation(np.vstack(clouds))
        if kind == "jittered and unlabelled":
            rows = rows[:, :3] + random.normal(0, 0.01, (len(rows), 3)).clip(-0.05, 0.05)
        elif kind == "unlabelled":
            rows = rows[:, :4]
        elif kind == "matches nothing":
            rows[:, :2] = rows[:, :2] * [1.5, 0.6] + 0.01 * rows[:, 1::-1] ** 2
        path, scans = folder / f"recording/{number:05}.npz", [drive.scans[at] for at in frames]
        arrays = clouds if kind == "an array each" else [rows]
        np.savez(path, *(own.astype(np.float32) for own in arrays), lidar_path=str(scans[0]))
        told.append(
            {
                "sample": str(path),
                "scans": list(map(str, scans)),
                "columns": drive.columns,
                "augmentation": augmentation.tolist(),
                "mappings": [mapping.tolist() for mapping in mappings],
            }
        )
    (folder / "told.json").write_text(json.dumps(told))
    return folder / "told.json"


def read(path: str, columns: int) -> Array:
    points = np.fromfile(path, np.float32).reshape(-1, columns)
    return np.ascontiguousarray(points[points[:, 0] ** 2 + points[:, 1] ** 2 >= 9, :3])


@lru_cache(maxsize=32)
def indexed(path: str, columns: int) -> tuple[Array, Array, Callable[[Array], Array]]:
    points = read(path, columns)
    return points, peer.structure(points), peer.searcher("nanoflann", points)


def measure(told: dict[str, Any]) -> list[dict[str, list[float]]]:
    def mapped(points: Array, transform: Array) -> Array:
        single = transform.astype(np.float32)
        return np.ascontiguousarray((single[:3, :3] @ points.T + single[:3, 3:]).T)

    rows, figures = np.load(told["sample"])["arr_0"], []
    lags = np.rint(rows[:, 4] * 20)
    *_, in_present = indexed(told["scans"][0], told["columns"])
    for lag, (path, mapping) in enumerate(
        zip(told["scans"], np.array(told["mappings"]), strict=True)
    ):
        points, is_structure, in_own = indexed(path, told["columns"])
        scan_from_emitted = np.linalg.inv(told["augmentation"] @ mapping)
        assert in_own(mapped(rows[lags == lag, :3], scan_from_emitted)).max() < 0.002
        own = {}
        for name, transform in [("none", np.eye(4)), ("corrected", mapping)] if lag else []:
            distances = in_present(mapped(points, transform))
            parts = (distances, distances[is_structure])
            spreads = [[part.mean(dtype=float), *np.percentile(part, [50, 95])] for part in parts]
            own[name] = np.ravel(spreads).tolist()
        figures += [own] if own else []
    return figures[::-1]


if __name__ == "__main__":
    samples, cores = json.loads(Path(sys.argv[1]).read_text()), len(os.sched_getaffinity(0))
    with Pool(cores) as pool:
        print(json.dumps(pool.map(measure, samples, chunksize=-(-len(samples) // cores))))

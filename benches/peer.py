"""The fastest script that a user could write: numpy, a k-d tree, and a process for each core.

Usage: peer.py nanoflann|scipy ONCE_ROOT. Prints each pair's figures as JSON.
"""

import json
import os
import sys
from collections.abc import Callable
from functools import partial
from multiprocessing import Pool
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
LOW, HIGH = np.array([[-75.2, -75.2, -5], [75.2, 75.2, 3]], np.float32)


def searcher(library: str, points: Array) -> Callable[[Array], Array]:
    """Each library with the settings that were fastest on these scans."""
    if library == "nanoflann":
        from pynanoflann import KDTree

        tree = KDTree(n_neighbors=1, leaf_size=24)
        tree.fit(points)
        return lambda queries: np.asarray(tree.kneighbors(queries)[0][:, 0])
    from scipy.spatial import cKDTree

    other = cKDTree(points, leafsize=32, balanced_tree=False, compact_nodes=False)
    return lambda queries: np.asarray(other.query(queries)[0])


def usable(path: str) -> Array:
    points = np.fromfile(path, np.float32).reshape(-1, 4)
    return np.ascontiguousarray(points[points[:, 0] ** 2 + points[:, 1] ** 2 >= 9, :3])


def structure(points: Array) -> Array:
    x, y = np.floor(points[:, 0]).astype(np.int32), np.floor(points[:, 1]).astype(np.int32)
    cells = (x - x.min()) * (y.max() - y.min() + 1) + (y - y.min())
    lowest = np.full(cells.max() + 1, np.inf, np.float32)
    np.minimum.at(lowest, cells, points[:, 2])
    return np.asarray(points[:, 2] - lowest[cells] > 0.3)


def world(pose: list[float], misread: bool = False) -> Array:
    w, x, y, z = pose[:4] if misread else [pose[3], *pose[:3]]
    skew = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = np.eye(3) + 2 * w * skew + 2 * skew @ skew, pose[4:]
    return matrix


def mappings(present: list[float], future: list[float]) -> dict[str, Array]:
    inspected = np.linalg.inv(world(present, True)) @ world(future, True)
    inspected[:3, 3] = 0
    corrected = np.linalg.inv(world(present)) @ world(future)
    return {"corrected": corrected, "none": np.eye(4), "as-inspected": inspected}


def measure(library: str, pair: list[tuple[str, list[float]]]) -> dict[str, list[float]]:
    (present_path, present_pose), (future_path, future_pose) = pair
    nearest, future = searcher(library, usable(present_path)), usable(future_path)
    is_structure, figures, true = structure(future), {}, None
    for name, mapping in mappings(present_pose, future_pose).items():
        mapping = mapping.astype(np.float32)
        columns = mapping[:3, :3] @ future.T + mapping[:3, 3:]
        true = columns if true is None else true
        distances = nearest(np.ascontiguousarray(columns.T))
        valid = ((columns >= LOW[:, None]) & (columns <= HIGH[:, None])).all(0).sum()
        row = [valid, np.sqrt(((columns - true) ** 2).sum(0)).mean(dtype=float)]
        for part in (distances, distances[is_structure]):
            row += [part.mean(dtype=float), *np.percentile(part, [50, 95])]
        figures[name] = [float(value) for value in row]
    return figures


def main(library: str, root: str) -> None:
    pairs = []
    for folder in sorted(Path(root, "data").iterdir()):
        rows = json.loads((folder / f"{folder.name}.json").read_text())["frames"]
        frames = [(f"{folder}/lidar_roof/{row['frame_id']}.bin", row["pose"]) for row in rows]
        pairs += [frames[index : index + 2] for index in range(len(frames) - 1)]
    with Pool(len(os.sched_getaffinity(0))) as pool:
        print(json.dumps(pool.map(partial(measure, library), pairs, chunksize=2)))


if __name__ == "__main__":
    main(*sys.argv[1:])

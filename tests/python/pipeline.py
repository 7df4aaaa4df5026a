"""A pipeline in plain numpy, written apart from the Rust code, that makes recordings."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.linalg import inv
from scipy.spatial.transform import Rotation

READING = ["quaternion-order", "ego-pose-inverted", "extrinsic-omitted", "extrinsic-inverted"]
FAULTS = READING + [
    "pose-inverted",
    "no-compensation",
    "direction-reversed",
    "applied-twice",
    "left-in-world",
    "world-inverse-only",
    "world-axes",
    "translation-unrotated",
    "translation-back-rotated",
    "translation-dropped",
    "rotation-dropped",
]


def rigid(rotation, translation=(0, 0, 0)):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation, translation
    return matrix


def moved(points, matrix):
    return points @ matrix[:3, :3].T + matrix[:3, 3]


@dataclass
class Frame:
    path: Path
    columns: int
    # Each is a 4 x 4 matrix, or a stored quaternion and a translation.
    ego: object
    extrinsic: object = None
    scalar_first: bool = False

    def points(self):
        return np.fromfile(self.path, np.float32).reshape(-1, self.columns)[:, :3]

    def usable(self):
        points = self.points()
        return points[np.hypot(points[:, 0], points[:, 1]) >= 3]

    def world(self, faults=()):
        def read(stored):
            if not isinstance(stored, tuple):
                return np.eye(4) if stored is None else stored
            first = self.scalar_first != ("quaternion-order" in faults)
            return rigid(Rotation.from_quat(np.roll(stored[0], -first)).as_matrix(), stored[1])

        ego, extrinsic = read(self.ego), read(self.extrinsic)
        ego = inv(ego) if "ego-pose-inverted" in faults else ego
        extrinsic = np.eye(4) if "extrinsic-omitted" in faults else extrinsic
        extrinsic = inv(extrinsic) if "extrinsic-inverted" in faults else extrinsic
        return inv(ego @ extrinsic) if "pose-inverted" in faults else ego @ extrinsic


@dataclass
class Pair:
    root: Path
    present: Frame
    future: Frame

    def faults(self):
        has = [isinstance(self.present.ego, tuple)] + 3 * [self.present.extrinsic is not None]
        return [fault for fault in FAULTS if dict(zip(READING, has, strict=True)).get(fault, True)]

    def mapping(self, faults=()):
        present, future = self.present.world(faults), self.future.world(faults)
        step, composed = future[:3, 3] - present[:3, 3], inv(present) @ future
        ways = {
            "no-compensation": np.eye(4),
            "direction-reversed": inv(composed),
            "applied-twice": composed @ composed,
            "left-in-world": future,
            "world-inverse-only": inv(future),
            "world-axes": rigid(future[:3, :3], step),
        }
        composed = next((ways[fault] for fault in faults if fault in ways), composed)
        rotation, translation = composed[:3, :3], composed[:3, 3]
        translation = step if "translation-unrotated" in faults else translation
        if "translation-back-rotated" in faults:
            translation = rotation.T @ translation
        translation = 0 if "translation-dropped" in faults else translation
        return rigid(np.eye(3) if "rotation-dropped" in faults else rotation, translation)

    def target_error(self, faults):
        points = self.future.usable()
        gaps = moved(points, self.mapping(faults)) - moved(points, self.mapping())
        return np.linalg.norm(gaps, axis=1).mean()


def once_frames(root, sequence):
    folder = root / "data" / sequence
    rows = json.loads((folder / f"{sequence}.json").read_text())["frames"]
    return [
        Frame(folder / f"lidar_roof/{row['frame_id']}.bin", 4, (row["pose"][:4], row["pose"][4:]))
        for row in rows
    ]


def nuscenes_frames(root, on_disk=True):
    """The keyframes in time order."""

    def table(name):
        return json.loads((root / f"v1.0-mini/{name}.json").read_text())

    rows = table("ego_pose") + table("calibrated_sensor")
    poses = {row["token"]: (row["rotation"], row["translation"]) for row in rows}
    return [
        Frame(path, 5, poses[row["ego_pose_token"]], poses[row["calibrated_sensor_token"]], True)
        for row in sorted(table("sample_data"), key=lambda row: row["timestamp"])
        if row["is_key_frame"] and ((path := root / row["filename"]).exists() or not on_disk)
    ]


def kitti_frames(root):
    """All frames, of which few have a scan."""

    def padded(numbers):
        return np.vstack([np.array(numbers, float).reshape(3, 4), [0, 0, 0, 1]])

    folder = root / "sequences/00"
    extrinsic = padded((folder / "calib.txt").read_text().split("Tr:")[1].split())
    return [
        Frame(folder / f"velodyne/{index:06}.bin", 4, padded(row), extrinsic)
        for index, row in enumerate(np.loadtxt(root / "poses/00.txt"))
    ]


def draw_augmentation(random):
    """Any yaw, either flip, a scale, and a translation that no gate would let pass."""
    turn = Rotation.from_euler("z", random.uniform(-np.pi, np.pi)).as_matrix()
    linear = turn @ np.diag([*random.choice([-1, 1], 2), 1]) * random.uniform(0.9, 1.1)
    return rigid(linear, random.normal(0, 0.5, 3) + [0, 0, random.choice([-1.8, 1.8])])


def subset(points, count, random):
    return points[random.permutation(len(points))[:count]]


def emit(pair, augmentation, for_future, present, future):
    """A sample whose origins follow their points."""
    return {
        "present_id": str(pair.present.path),
        "future_id": str(pair.future.path),
        "present_points": moved(present, augmentation).astype(np.float32),
        "future_points": moved(future, for_future).astype(np.float32),
        "present_origins": augmentation[:3, 3],
        "future_origins": for_future[:3, 3],
    }


def sample(pair, random, faults=(), order=lambda augmentation, mapping: augmentation @ mapping):
    """The whole present, shuffled, and 6144 future rays."""
    augmentation = draw_augmentation(random)
    present = subset(pair.present.points(), None, random)
    future = subset(pair.future.usable(), 6144, random)
    return emit(pair, augmentation, order(augmentation, pair.mapping(faults)), present, future)


def without_ground(points, random):
    return points[points[:, 2] > -1.2]


def voxel_averages(points, random):
    _, voxel, counts = np.unique(
        np.floor(points / 0.1).astype(np.int64) @ [10**10, 10**5, 1],
        return_inverse=True,
        return_counts=True,
    )
    return np.column_stack([np.bincount(voxel, axis) / counts for axis in points.T])


def with_objects(points, random):
    """Thirty car-sized boxes, pasted over the returns that were there."""
    rows = len(points) // 200
    for centre in np.column_stack([random.uniform(-50, 50, (30, 2)), np.full(30, -1)]):
        outside = (np.abs(points[:, :2] - centre[:2]) > [2.2, 0.9]).any(axis=1)
        box = centre + random.uniform(-1, 1, (rows, 3)) * [2.2, 0.9, 0.8]
        points = np.vstack([points[outside], box])
    return points


CLOUDS = {
    "full clouds": lambda points, random: points,
    "940 rays": lambda points, random: subset(points, 940, random),
    "front half": lambda points, random: points[points[:, 0] > 0],
    "ground removed": without_ground,
    "voxel averages": voxel_averages,
    "pasted objects": with_objects,
}

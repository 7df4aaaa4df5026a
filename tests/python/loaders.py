"""The shapes in which real dataloaders return whole samples, in plain numpy."""

import json
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import numpy as np
import pipeline
from numpy.linalg import inv
from pipeline import Frame, Pair, moved, rigid, subset
from scipy.spatial.transform import Rotation


@dataclass
class Drive:
    """Scans in time order, with the seconds between them."""

    root: Path
    frames: list
    step_s: float


def nuscenes_drive(root, first, count, step_s):
    """Keyframes and sweeps alike, of those that are on disk."""

    def table(name):
        return json.loads((root / f"v1.0-mini/{name}.json").read_text())

    poses = {
        row["token"]: (row["rotation"], row["translation"])
        for row in table("ego_pose") + table("calibrated_sensor")
    }
    rows = sorted(table("sample_data"), key=lambda row: row["timestamp"])
    frames = [
        Frame(path, 5, poses[row["ego_pose_token"]], poses[row["calibrated_sensor_token"]], True)
        for row in rows
        if (path := root / row["filename"]).exists()
    ]
    return Drive(root, frames[first : first + count], step_s)


def folder_drive(source, root):
    """A folder dataset of binary PCD scans, rewritten as `.bin` files under `root`."""
    (root / "scans").mkdir(parents=True, exist_ok=True)
    frames = []
    for path, row in zip(
        sorted(source.glob("scans/*")), np.loadtxt(source / "poses.txt"), strict=True
    ):
        header, _, data = path.read_bytes().partition(b"DATA binary\n")
        count = int(header.split(b"POINTS")[1])
        copy = root / "scans" / f"{path.stem}.bin"
        np.frombuffer(data, np.float32, 4 * count).tofile(copy)
        frames.append(Frame(copy, 4, np.vstack([row.reshape(-1, 4)[:3], [0, 0, 0, 1]])))
    for name in ["poses.txt", "times.txt"]:
        (root / name).write_bytes((source / name).read_bytes())
    return Drive(root, frames, 0.5)


@cache
def returns(path, columns):
    """Without the car's own."""
    return Frame(path, columns, None).usable().astype(np.float64)


def jitter(sigma, clip=np.inf):
    return lambda points, random: points + random.normal(0, sigma, points.shape).clip(-clip, clip)


def voxel_centres(side):
    def centres(points, random):
        cells = np.floor(points / side).astype(np.int64)
        _, first = np.unique(cells @ [10**10, 10**5, 1], return_index=True)
        return (cells[first] + 0.5) * side

    return centres


NOISES = {
    "exact": lambda points, random: points,
    "1 cm jitter": jitter(0.01, 0.05),
    "2 cm jitter": jitter(0.02),
    "5 cm jitter": jitter(0.05),
    "float16": lambda points, random: points.astype(np.float16).astype(np.float64),
    "0.1 m voxel centres": voxel_centres(0.1),
    "0.2 m voxel centres": voxel_centres(0.2),
    "voxel averages": pipeline.voxel_averages,
}


def draw_augmentation(random):
    turn = Rotation.from_euler("z", random.uniform(-np.pi, np.pi)).as_matrix()
    linear = turn @ np.diag([*random.choice([-1, 1], 2), 1]) * random.uniform(0.95, 1.05)
    return rigid(linear, random.normal(0, 0.5, 3))


@dataclass
class Loader:
    """`past` and `future` are offsets from the frame at `present`."""

    drive: Drive
    present: int
    past: tuple = ()
    future: tuple = ()
    noise: str = "exact"
    labels: bool = True
    origins: bool = True
    pastes: bool = False
    padding: float = None
    # "present", "scans", or "any": one of the scans, with no word of which is the present.
    ids: str = "present"
    rows: int = None
    # The pose faults of the scans at some offsets.
    faults: dict = field(default_factory=dict)

    def but(self, **changes):
        return replace(self, **changes)

    def frame(self, offset):
        return self.drive.frames[self.present + offset]

    def mapping(self, offset):
        pair = Pair(self.drive.root, self.frame(0), self.frame(offset))
        return pair.mapping(self.faults.get(offset, ())) if offset else np.eye(4)

    def scan(self, offset, transform, random):
        frame = self.frame(offset)
        points = moved(subset(returns(frame.path, frame.columns), self.rows, random), transform)
        return NOISES[self.noise](points, random)

    def cloud(self, offsets, augmentation, labels, random, pastes=False):
        """Shuffled rows of x, y, z and a label."""
        scans = [self.scan(k, augmentation @ self.mapping(k), random) for k in offsets]
        rows = np.vstack([labelled(*own) for own in zip(scans, labels, strict=True)])
        if pastes:
            centres = np.column_stack([random.uniform(-45, 45, (20, 2)), np.full(20, -1)])
            count = max(len(rows) // 200, 5)
            boxes = centres[:, None] + random.uniform(-1, 1, (20, count, 3)) * [2.2, 0.9, 0.8]
            boxes = moved(boxes.reshape(-1, 3), augmentation)
            rows = np.vstack([rows, labelled(boxes, labels[list(offsets).index(0)])])
        return self.padded(subset(rows, None, random))

    def padded(self, rows):
        count = 0 if self.padding is None else len(rows) // 2
        return np.vstack([rows, np.full((count, rows.shape[1]), self.padding)]).astype(np.float32)

    def named(self, sample, random):
        paths = [str(self.frame(k).path) for k in {*self.past, 0, *self.future}]
        if self.ids == "present":
            return {**sample, "meta.path": str(self.frame(0).path)}
        chosen = random.permutation(paths)
        return {**sample, "scans": chosen if self.ids == "scans" else chosen[:1]}

    def merged(self, random):
        """One cloud of sweeps, with a column of lags in seconds."""
        offsets = [0, *self.past[::-1], *self.future]
        lags = [-k * self.drive.step_s for k in offsets]
        rows = self.cloud(offsets, draw_augmentation(random), lags, random, self.pastes)
        intensity = random.random((len(rows), 1), np.float32)
        points = np.hstack([rows[:, :3], intensity, rows[:, 3:] if self.labels else rows[:, :0]])
        return self.named({"points": points, "gt_boxes": random.uniform(1, 5, (7, 9))}, random)

    def forecasting(self, random):
        """A tuple of an input, its labels, the origins, a target and its labels."""
        augmentation, seen = draw_augmentation(random), [*self.past, 0]
        inputs = self.cloud(seen, augmentation, range(len(seen)), random, self.pastes)
        targets = self.cloud(self.future, augmentation, range(len(self.future)), random)
        origins = [(augmentation @ self.mapping(k))[:3, 3] for k in self.future]
        sample = {"1": inputs[:, :3], "2": inputs[:, 3], "3": np.float32(origins)}
        sample |= {"4": targets[:, :3], "5": targets[:, 3]}
        if self.padding is not None:
            sample["6"] = np.arange(len(targets)) < len(targets) - len(targets) // 3
        dropped = ["2", "5"] * (not self.labels) + ["3"] * (not self.origins)
        return self.named({k: v for k, v in sample.items() if k not in dropped}, random)

    def own_frames(self, random):
        """Each scan in its own frame, and the matrices that the model maps them by.

        With labels they are the slices of one array, and without, an array each.
        """
        augmentation, offsets = draw_augmentation(random), [*self.past, 0, *self.future]
        scans = [self.scan(k, augmentation, random) for k in offsets]
        matrices = [augmentation @ self.mapping(k) @ inv(augmentation) for k in offsets]
        if self.labels:
            filler = np.nan if self.padding is None else self.padding
            stack = np.full((len(scans), max(map(len, scans)), 3), filler, np.float32)
            for own, scan in zip(stack, scans, strict=True):
                own[: len(scan)] = scan
            sample = {"clouds": stack, "to_ref": np.transpose(matrices, (0, 2, 1))}
        else:
            sample = {f"clouds.{i}": self.padded(scan) for i, scan in enumerate(scans)}
            sample |= {f"to_ref.{i}": matrix for i, matrix in enumerate(matrices)}
        if self.origins:
            sample["origins"] = np.tile(augmentation[:3, 3], (len(scans), 1))
        return self.named(sample, random)

    def queries(self, random):
        """An input, and points on the future's rays: before each return, at it and just behind."""
        augmentation, seen = draw_augmentation(random), [*self.past, 0]
        inputs = self.cloud(seen, augmentation, seen, random, self.pastes)
        rows, origins = [], []
        for offset in self.future:
            frame, transform = self.frame(offset), augmentation @ self.mapping(offset)
            ends = subset(returns(frame.path, frame.columns), 1000, random)
            behind = 1 + random.uniform(0, 0.1, (1000, 1)) / np.linalg.norm(ends, axis=1)[:, None]
            on_rays = np.vstack([ends, ends * behind, *(ends * random.random((3, 1000, 1)))])
            rows.append(labelled(moved(on_rays, transform), offset * self.drive.step_s))
            origins.append(transform[:3, 3])
        width = 4 if self.labels else 3
        queries = self.padded(subset(np.vstack(rows), None, random))
        sample = {"lidar": inputs[:, :width], "queries": queries[:, :width]}
        return self.named(sample | ({"origins": origins} if self.origins else {}), random)


def labelled(points, label):
    return np.column_stack([points, np.full(len(points), label)])


def as_history(loader):
    """The same scans, with the last as the present."""
    last = max(loader.future)
    past = tuple(k - last for k in [*loader.past, 0, *loader.future[:-1]])
    return loader.but(present=loader.present + last, past=past, future=())


SHAPES = {
    "merged": lambda loader, random: as_history(loader).merged(random),
    "forecasting": Loader.forecasting,
    "own frames": Loader.own_frames,
    "queries": Loader.queries,
}

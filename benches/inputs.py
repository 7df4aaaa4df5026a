"""Makes the benchmark's datasets from one pair of scans of each size."""

import json
import os
import pickle
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

Array = NDArray[Any]


@dataclass
class Seed:
    """Two scans, and the mapping that takes the second into the first's frame."""

    scans: tuple[Array, Array]
    present_from_future: Array


def matrix(quaternion_xyzw: Any, translation: Any) -> Array:
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_quat(quaternion_xyzw).as_matrix(), translation
    return pose


def yaw(angle_rad: float, translation: Any = (0, 0, 0)) -> Array:
    return matrix([0, 0, np.sin(angle_rad / 2), np.cos(angle_rad / 2)], translation)


def moved(points: Array, transform: Array) -> Array:
    return np.asarray(points @ transform[:3, :3].T + transform[:3, 3])


def read_scan(path: Path, columns: int = 4) -> Array:
    return np.fromfile(path, np.float32).reshape(-1, columns)[:, :3]


def once_seed(root: Path, sequence: str, first: int) -> Seed:
    folder = root / "data" / sequence
    frames = json.loads((folder / f"{sequence}.json").read_text())["frames"][first : first + 2]
    present, future = (read_scan(folder / "lidar_roof" / f"{f['frame_id']}.bin") for f in frames)
    poses = [matrix(frame["pose"][:4], frame["pose"][4:]) for frame in frames]
    return Seed((present, future), np.linalg.inv(poses[0]) @ poses[1])


def real_seeds(data: Path) -> dict[str, Seed]:
    """From the real scans that the tests use; docs/development.md lists them."""
    tables = {
        name: json.loads((data / "nuscenes/v1.0-mini" / f"{name}.json").read_text())
        for name in ("sample_data", "ego_pose", "calibrated_sensor")
    }
    poses = {
        row["token"]: matrix(np.roll(row["rotation"], -1), row["translation"])
        for row in tables["ego_pose"] + tables["calibrated_sensor"]
    }
    on_disk = [
        row for row in tables["sample_data"] if (data / "nuscenes" / row["filename"]).exists()
    ]
    rows = [row for row in on_disk if row["is_key_frame"]][:2]
    world = [poses[row["ego_pose_token"]] @ poses[row["calibrated_sensor_token"]] for row in rows]
    present, future = (read_scan(data / "nuscenes" / row["filename"], 5) for row in rows)
    nuscenes = Seed((present, future), np.linalg.inv(world[0]) @ world[1])

    def padded(numbers: Any) -> Array:
        return np.vstack([np.array(numbers, float).reshape(3, 4), [0, 0, 0, 1]])

    kitti = data / "kitti/sequences/00"
    camera_from_scan = padded((kitti / "calib.txt").read_text().split("Tr:")[1].split())
    world = [
        padded(row) @ camera_from_scan for row in np.loadtxt(data / "kitti/poses/00.txt")[[0, 5]]
    ]
    present, future = (read_scan(kitti / f"velodyne/{index:06}.bin") for index in (0, 5))
    return {
        "nuscenes": nuscenes,
        "once": once_seed(data / "once", "000076", 0),
        "kitti": Seed((present, future), np.linalg.inv(world[0]) @ world[1]),
    }


def simulated_seeds(tool: Path, work: Path) -> dict[str, Seed]:
    seeds = {}
    for size, density in {"nuscenes": 3, "once": 6, "kitti": 12}.items():
        folder = work / f"simulated-{size}"
        command = [str(tool), "simulate", str(folder), f"--density={density}"]
        subprocess.run(command, check=True, capture_output=True)
        seeds[size] = once_seed(folder / "sample_scans/once", "000001", 3)
    return seeds


def write_dataset(
    root: Path, seed: Seed, sequences: int, frames: int, distinct: int = 10**9
) -> Path:
    """Writes the ONCE layout and a config for it, and gives the config.

    The car goes to and fro between the seed's two scans. Each copy has its own heading and 1 mm of
    noise. Sequences beyond the first `distinct` are hard links to earlier ones, to spare the disk.
    """
    random = np.random.default_rng(0)
    ends = [yaw(0.6, (120, -340, 1)), yaw(0.6, (120, -340, 1)) @ seed.present_from_future]
    written: list[list[dict[str, Any]]] = []
    for sequence in range(sequences):
        folder = root / f"data/{sequence:06}"
        (folder / "lidar_roof").mkdir(parents=True)
        rows = written[sequence % distinct] if sequence >= distinct else []
        for row in rows:
            name = f"lidar_roof/{row['frame_id']}.bin"
            os.link(root / f"data/{sequence % distinct:06}" / name, folder / name)
        for frame in range(len(rows), frames):
            frame_id = str(1_600_000_000_000 + 10**7 * sequence + 500 * frame)
            turn, points = yaw(random.uniform(-0.02, 0.02)), seed.scans[frame % 2]
            points = moved(points, turn) + random.normal(0, 0.001, points.shape)
            scan = np.column_stack([points, np.ones(len(points))]).astype(np.float32)
            scan.tofile(folder / f"lidar_roof/{frame_id}.bin")
            pose = ends[frame % 2] @ turn.T
            numbers = [*Rotation.from_matrix(pose[:3, :3]).as_quat(), *pose[:3, 3]]
            rows.append({"frame_id": frame_id, "pose": numbers})
        written.append(rows)
        (folder / f"{sequence:06}.json").write_text(json.dumps({"frames": rows}))
    config = root / "audit.toml"
    config.write_text(
        'dataset.path = "."\npairs.sample = "all"\nrays.count = "all"\npose.convention = "corrected"\n'
    )
    return config


def write_tables(root: Path) -> Path:
    """Writes nuScenes tables of trainval's size and shape, without scans; gives their folder."""
    scenes, samples, rows = 850, 34_149, 2_631_083
    tables = root / "v1.0-trainval"
    tables.mkdir(parents=True)
    channels = ["LIDAR_TOP"] * 3 + [f"CAM_SIDE_{i % 6}" for i in range(11)]
    channels += [f"RADAR_SIDE_{i % 5}" for i in range(10)]

    def token(kind: int, index: int) -> str:
        return f"{(index * 16 + kind + 1) * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128:032x}"

    def time_us(sample: int) -> int:
        return 1_531_000_000_000_000 + 500_000 * sample

    sensors = sorted(set(channels))
    mounting = {"rotation": [1, 0, 0, 0], "translation": [0.9, 0, 1.8], "camera_intrinsic": []}
    small: dict[str, list[dict[str, Any]]] = {
        "sensor": [{"token": name, "channel": name} for name in sensors],
        "scene": [{"token": token(0, i), "name": f"scene-{i:04}"} for i in range(scenes)],
        "sample": [
            {
                "token": token(1, i),
                "timestamp": time_us(i),
                "scene_token": token(0, i * scenes // samples),
            }
            for i in range(samples)
        ],
        "calibrated_sensor": [
            {"token": token(2, i), "sensor_token": sensors[i % 12], **mounting}
            for i in range(12 * scenes)
        ],
    }
    for name, table in small.items():
        (tables / f"{name}.json").write_text(json.dumps(table, indent=0))

    with (
        open(tables / "sample_data.json", "w") as data,
        open(tables / "ego_pose.json", "w") as poses,
    ):
        keyed = set()
        for row in range(rows):
            sample, channel, own = row * samples // rows, channels[row % 24], token(3, row)
            is_key = (sample, channel) not in keyed
            keyed.add((sample, channel))
            stamp = time_us(sample) - (0 if is_key else 1 + row * 6151 % 499_000)
            calibration = token(2, sample * scenes // samples * 12 + sensors.index(channel))
            folder, start = "samples" if is_key else "sweeps", "," if row else "["
            data.write(
                f'{start}\n{{\n"token": "{own}",\n"sample_token": "{token(1, sample)}",\n'
                f'"ego_pose_token": "{own}",\n"calibrated_sensor_token": "{calibration}",\n'
                f'"timestamp": {stamp},\n"fileformat": "pcd",\n"is_key_frame": {str(is_key).lower()},\n'
                f'"height": 0,\n"width": 0,\n"filename": "{folder}/{channel}/'
                f'n015-2018-07-18-11-07-57+0800__{channel}__{stamp}.pcd.bin",\n'
                f'"prev": "{token(3, row + rows)}",\n"next": "{token(3, row + 2 * rows)}"\n}}'
            )
            x = 0.7 + row * 1.23456789e-10
            poses.write(
                f'{start}\n{{\n"token": "{own}",\n"timestamp": {stamp},\n"rotation": [\n{x},\n'
                f"{x / -431},\n{x / 97},\n{-((1 - x * x) ** 0.5)}\n],\n"
                f'"translation": [\n{x * 587},\n{x * 1693},\n0.0\n]\n}}'
            )
        data.write("\n]")
        poses.write("\n]")
    return tables


def usable(seed: Seed) -> list[Array]:
    return [np.ascontiguousarray(s[np.hypot(s[:, 0], s[:, 1]) >= 3]) for s in seed.scans]


def write_recording(folder: Path, root: Path, samples: int) -> Path:
    """Records a sound pipeline on the first sequence of `write_dataset`'s."""
    random = np.random.default_rng(1)
    frames = json.loads((root / "data/000000/000000.json").read_text())["frames"]
    for index in range(samples):
        present, future = (frames[index + step]["frame_id"] for step in (0, 1))
        seed = once_seed(root, "000000", index)
        sizes = np.diag([*random.choice([-1, 1], 2), 1, 1]) * random.uniform(0.9, 1.1)
        sizes[3, 3] = 1
        augmentation = yaw(random.uniform(-np.pi, np.pi), random.normal(0, 0.5, 3)) @ sizes
        for_future = augmentation @ seed.present_from_future
        np.savez(
            folder / f"{index}.npz",
            present_id=present,
            future_id=future,
            present_points=moved(random.permutation(seed.scans[0]), augmentation).astype("f4"),
            future_points=moved(random.permutation(usable(seed)[1]), for_future).astype("f4"),
            future_origins=for_future[:3, 3],
        )
    return folder


def write_infos(path: Path, frames: int) -> Path:
    """Writes mmdetection3d 0.x infos of nuScenes, each with 10 sweeps, 6 cameras and 35 boxes."""

    def sensor(kind: str, time_us: int) -> dict[str, Any]:
        x = time_us % 1000 / 7
        return {
            "data_path": f"./data/nuscenes/sweeps/{kind}/n015-2018-07-18__{kind}__{time_us}.pcd.bin",
            "sample_data_token": f"{time_us:032x}",
            "timestamp": time_us,
            "sensor2ego_translation": [0.9, 0.0, x],
            "sensor2ego_rotation": [1.0, 0.0, 0.0, 0.0],
            "ego2global_translation": [x, 2 * x, 0.0],
            "ego2global_rotation": [1.0, 0.0, 0.0, 0.0],
            "sensor2lidar_rotation": np.eye(3),
            "sensor2lidar_translation": np.zeros(3),
        }

    def entry(time_us: int) -> dict[str, Any]:
        own = sensor("LIDAR_TOP", time_us)
        return {
            **{key.replace("sensor2ego", "lidar2ego"): value for key, value in own.items()},
            "lidar_path": own["data_path"],
            "sweeps": [sensor("LIDAR_TOP", time_us - 50_000 * age) for age in range(1, 11)],
            "cams": {f"CAM_{index}": sensor("CAM", time_us + index) for index in range(6)},
            "gt_boxes": np.zeros((35, 7)),
            "gt_names": np.array(["pedestrian"] * 35),
            "gt_velocity": np.zeros((35, 2)),
        }

    times = (
        1_531_000_000_000_000 + 500_000 * index + index // 40 * 10**7 for index in range(frames)
    )
    path.write_bytes(pickle.dumps({"infos": [entry(time_us) for time_us in times]}))
    return path

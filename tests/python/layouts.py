"""Writes one drive in each dataset's layout, as the dataset's own tools do."""

import datetime
import pickle
from dataclasses import dataclass

import numpy as np
import pipeline
from conftest import SAMPLES, real
from pipeline import inv, moved, rigid
from scipy.spatial.transform import Rotation

START_US = 1_317_042_145_000_000
WAYMO_TOP = rigid(np.eye(3), (1.43, 0, 2.184))
NUPLAN_TOP = rigid(np.eye(3), (1.4, -0.02, 1.64))
SEGMENT = "segment-1005081002024129653_5313_150_5333_150_with_camera_labels"
LOG = "2021.05.12.22.00.38_veh-35_01008_01518"
DRIVE_360 = "2013_05_28_drive_0000_sync"
DRIVE_RAW = "2011_09_26/2011_09_26_drive_0005_sync"


@dataclass
class Scan:
    points: np.ndarray
    world: np.ndarray
    time_us: int

    def seen_from(self, ego_from_scan, columns):
        """The rows of its file, and the ego's pose."""
        rows = np.zeros((len(self.points), columns), np.float32)
        rows[:, :3] = moved(self.points, ego_from_scan)
        return rows, self.world @ inv(ego_from_scan)


def drive(name):
    """Scans half a second apart, in a turn."""
    if name == "simulated":
        frames = pipeline.once_frames(SAMPLES / "once", "000001")[2:6]
        clouds, poses = [frame.points() for frame in frames], [frame.world() for frame in frames]
    else:
        clouds = [pcd_points(path) for path in sorted(real(name).glob("scans/*.pcd"))]
        rows = np.loadtxt(real(name) / "poses.txt").reshape(-1, 3, 4)
        poses = [rigid(row[:, :3], row[:, 3]) for row in rows]
    scans = enumerate(zip(clouds, poses, strict=True))
    return [Scan(cloud, pose, START_US + 500_000 * index) for index, (cloud, pose) in scans]


def pcd_points(path):
    header, data = path.read_bytes().split(b"DATA binary\n", 1)
    count = int(header.split(b"POINTS")[1])
    return np.frombuffer(data, np.float32, 4 * count).reshape(-1, 4)[:, :3]


def write(path, contents):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".pkl":
        path.write_bytes(pickle.dumps(contents))
    elif path.suffix == ".npy":
        np.save(path, contents)
    else:
        path.write_bytes(contents.encode() if isinstance(contents, str) else bytes(contents))


def line(*arrays):
    return " ".join(f"{value:.15g}" for array in arrays for value in np.ravel(array)) + "\n"


def pcd(points, **fields):
    fields = {**dict(zip("xyz", points.T, strict=False)), **fields}
    rows = np.rec.fromarrays(list(fields.values()), names=list(fields))
    types = [rows.dtype[name] for name in fields]
    header = [
        "VERSION 0.7",
        "FIELDS " + " ".join(fields),
        "SIZE " + " ".join(str(own.itemsize) for own in types),
        "TYPE " + " ".join(own.kind.upper() for own in types),
        f"WIDTH {len(rows)}\nHEIGHT 1\nPOINTS {len(rows)}\nDATA binary\n",
    ]
    return "\n".join(header).encode() + rows.tobytes()


def folder(root, scans, suffix="npy", encode=lambda points: points):
    for index, scan in enumerate(scans):
        write(root / f"scans/{index}.{suffix}", encode(scan.points))
    write(root / "poses.txt", "".join(line(scan.world[:3]) for scan in scans))
    write(root / "times.txt", "".join(line(scan.time_us / 1e6) for scan in scans))


def numbered_folder(root, scans):
    """The first pose has no scan, so a join by row would be one off."""
    rows = [line(3, np.eye(4))]
    for index, scan in enumerate(scans):
        write(root / f"scans/lidar0_{9 + 5 * index}.pcd", pcd(scan.points))
        rows.append(line(9 + 5 * index, scan.world))
    write(root / "poses.txt", "".join(rows))
    write(root / "times.txt", "".join(line(index / 2) for index in range(len(rows))))


def rows_of_each_lidar(rows):
    return [len(rows) - 2000, 500, 500, 500, 500]


def waymo_openpcdet(root, scans, annos=lambda index, pose: None):
    infos = []
    for index, scan in enumerate(scans):
        rows, pose = scan.seen_from(WAYMO_TOP, 6)
        write(root / f"waymo_processed_data_v0_5_0/{SEGMENT}/{index:04}.npy", rows)
        infos.append(
            {
                "point_cloud": {"num_features": 5, "lidar_sequence": SEGMENT, "sample_idx": index},
                "frame_id": f"{SEGMENT}_{index:03}",
                "metadata": {"context_name": SEGMENT[8:-19], "timestamp_micros": scan.time_us},
                "pose": pose.astype(np.float32),
                "annos": annos(index, pose),
                "num_points_of_each_lidar": rows_of_each_lidar(rows),
            }
        )
    write(root / f"waymo_processed_data_v0_5_0/{SEGMENT}/{SEGMENT}.pkl", infos)
    write(root / "waymo_processed_data_v0_5_0_infos_train.pkl", infos)
    write(root / "ImageSets/train.txt", f"{SEGMENT[:-19]}.tfrecord\nsegment-absent.tfrecord")


def waymo_mmdet3d(root, scans, is_old=False, labels=lambda index, pose: {}):
    entries = []
    for index, scan in enumerate(scans):
        rows, pose = scan.seen_from(WAYMO_TOP, 6)
        path = f"training/velodyne/0012{index:03}.bin"
        write(root / "kitti_format" / path, rows.tobytes())
        if is_old:
            own = {"pose": pose, "velodyne_path": path, "timestamp": np.int64(scan.time_us)}
            extra = {"point_cloud": {"num_features": 6, "velodyne_path": path}}
        else:
            lidar = {"lidar_path": path.rsplit("/")[-1], "num_pts_feats": 6}
            own = {"ego2global": pose.tolist(), "lidar_points": lidar, "timestamp": scan.time_us}
            extra = {"sample_idx": 12_000 + index, "context_name": SEGMENT[8:-19]}
        sweeps = {"sweeps" if is_old else "lidar_sweeps": [own for own, _ in entries[::-1]]}
        entries.append((own, {**own, **extra, **sweeps, **labels(index, pose)}))
    infos = [entry for _, entry in entries]
    infos = infos if is_old else {"data_list": infos, "metainfo": {"dataset": "waymo"}}
    write(root / "kitti_format/waymo_infos_train.pkl", infos)


def waymo_mmdet3d_old(root, scans):
    waymo_mmdet3d(root, scans, is_old=True)


def token(index):
    """Their order is not that of time."""
    return f"a{(7 * index + 5) % 11:015x}"


def openscene(root, scans, anns=lambda index, pose: None):
    utm, infos = rigid(np.eye(3), (664_000, 3_997_000, 600)), []
    for index, scan in enumerate(scans):
        rows, pose = scan.seen_from(NUPLAN_TOP, 3)
        path = f"{LOG}/MergedPointCloud/{token(index)}.pcd"
        zeros, lidars = np.zeros(len(rows), np.uint8), np.arange(len(rows)) % 5
        cloud = pcd(rows, intensity=zeros, lidar_info=lidars.astype(np.uint8), ring=zeros)
        write(root / "sensor_blobs/mini" / path, cloud + bytes(100))
        infos.append(
            {
                "token": token(index),
                "timestamp": scan.time_us,
                "log_name": LOG,
                "scene_token": "165060762e765a5a",
                "lidar_path": path,
                "lidar2ego_translation": np.zeros(3),
                "lidar2ego_rotation": [1.0, 0.0, 0.0, 0.0],
                "ego2global_translation": (utm @ pose)[:3, 3],
                "ego2global_rotation": np.roll(Rotation.from_matrix(pose[:3, :3]).as_quat(), 1),
                "anns": anns(index, pose),
            }
        )
    write(root / f"meta_datas/mini/{LOG}.pkl", infos)
    write(root / "openscene_mini_train.pkl", infos)


def velodyne_points(folder, numbered):
    """Frames that have no scan have a blank line for their time."""
    times = ["\n"] * (max(numbered) + 1)
    for number, scan in numbered.items():
        rows, _ = scan.seen_from(np.eye(4), 4)
        write(folder / f"velodyne_points/data/{number:010}.bin", rows.tobytes())
        time = datetime.datetime.fromtimestamp(scan.time_us / 1e6, datetime.timezone.utc)
        times[number] = f"{time:%Y-%m-%d %H:%M:%S.%f}000\n"
    write(folder / "velodyne_points/timestamps.txt", "".join(times))


def mounting(angles, translation):
    return rigid(Rotation.from_euler("xyz", angles).as_matrix(), translation)


def kitti360(root, scans):
    """Frame 0 has a scan and no pose, as when the car stands, and frame 1 is lost."""
    ego_from_camera = mounting([1.5, 0.1, 1.6], (1.6, 0.05, 0.9))
    scan_from_camera = mounting([-1.6, 0.0, -1.5], (0.8, 0.3, -0.2))
    scan_from_ego = scan_from_camera @ inv(ego_from_camera)
    numbered = dict(enumerate(scans, 2))
    rows = [line(number, (scan.world @ scan_from_ego)[:3]) for number, scan in numbered.items()]
    write(root / f"data_poses/{DRIVE_360}/poses.txt", "".join(rows))
    standing = Scan(scans[0].points, np.eye(4), START_US - 1_000_000)
    velodyne_points(root / "data_3d_raw" / DRIVE_360, {0: standing, **numbered})
    cameras = f"image_00: {line(ego_from_camera[:3])}image_01: {line(np.eye(4)[:3])}"
    write(root / "calibration/calib_cam_to_pose.txt", cameras)
    write(root / "calibration/calib_cam_to_velo.txt", line(scan_from_camera[:3]))


def kitti_raw(root, scans):
    """Frame 0 has a packet and has lost its scan, as four frames of drive 0009 have."""
    scan_from_ego = mounting([0.015, 0.002, -0.001], (-0.81, 0.32, -0.8))
    radius = 6_378_137 * np.cos(np.radians(49))
    for number, scan in enumerate(scans[:1] + scans):
        pose = scan.world @ scan_from_ego
        east, north, up = pose[:3, 3] - scans[0].world[:3, 3]
        mercator = np.log(np.tan(np.radians(45 + 49 / 2))) + north / radius
        latitude = np.degrees(2 * np.arctan(np.exp(mercator))) - 90
        angles = Rotation.from_matrix(pose[:3, :3]).as_euler("xyz")
        packet = line(latitude, 8.4 + np.degrees(east / radius), 112 + up, angles, np.ones(24))
        write(root / DRIVE_RAW / f"oxts/data/{number:010}.txt", packet)
    velodyne_points(root / DRIVE_RAW, dict(enumerate(scans, 1)))
    calibration = f"R: {line(scan_from_ego[:3, :3])}T: {line(scan_from_ego[:3, 3])}"
    write(
        root / "2011_09_26/calib_imu_to_velo.txt",
        f"calib_time: 25-May-2012 16:47:16\n{calibration}",
    )

"""One drive in every layout and scan type gives the same figures, and damage to it is named."""

import io
import pickle
import shutil

import laspy
import layouts
import lidar_audit
import numpy as np
import pytest
from conftest import codes, finding, real
from layouts import DRIVE_360, DRIVE_RAW, LOG, SEGMENT, write
from lidar_audit import InputError
from pipeline import moved, rigid

SOUND = {"pose.convention": "corrected"}
# Travel is of the frame's zero, and structure is found on a grid, so both depend on the frame.
FIGURES = ["gap_s", "turn_deg", "distance_mean_m", "distance_p95_m"]


def figures(root, **settings):
    report = lidar_audit.check(root, set={**SOUND, **settings})
    report.assert_passed()
    return [row[key] for row in report.rows if row["convention"] == "corrected" for key in FIGURES]


@pytest.fixture(scope="module")
def scans():
    return layouts.drive("simulated")


@pytest.fixture(scope="module")
def expected(scans, tmp_path_factory):
    root = tmp_path_factory.mktemp("plain")
    layouts.folder(root, scans)
    return pytest.approx(figures(root), abs=0.002)


LAYOUTS = {
    layouts.numbered_folder: "folder",
    layouts.waymo_openpcdet: "waymo",
    layouts.waymo_mmdet3d: "waymo",
    layouts.waymo_mmdet3d_old: "waymo",
    layouts.openscene: "nuplan",
    layouts.kitti360: "kitti360",
    layouts.kitti_raw: "kitti-raw",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_folders_figures(tmp_path, scans, expected, layout):
    layout(tmp_path, scans)
    assert figures(tmp_path) == expected
    assert figures(tmp_path, **{"dataset.format": LAYOUTS[layout]}) == expected
    assert not lidar_audit.check(tmp_path, set={"pose.convention": "direction-reversed"}).passed


@pytest.fixture(scope="module")
def real_turn():
    return layouts.drive("kitti_turn"), figures(real("kitti_turn"))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_real_turn_gives_the_same_figures_in_each_layout(tmp_path, real_turn, layout):
    scans, expected = real_turn
    layout(tmp_path, scans)
    assert len(expected) == 5 * len(FIGURES)
    assert figures(tmp_path) == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize(
    ("layout", "root", "infos"),
    [
        (layouts.waymo_openpcdet, ".", "waymo_processed_data_v0_5_0_infos_train.pkl"),
        (layouts.waymo_openpcdet, "waymo_processed_data_v0_5_0", None),
        (layouts.waymo_mmdet3d, ".", "kitti_format/waymo_infos_train.pkl"),
        (layouts.waymo_mmdet3d, "kitti_format", None),
        (layouts.waymo_mmdet3d_old, "kitti_format", "kitti_format/waymo_infos_train.pkl"),
        (layouts.openscene, ".", "openscene_mini_train.pkl"),
        (layouts.openscene, "sensor_blobs/mini", "openscene_mini_train.pkl"),
        (layouts.kitti_raw, "2011_09_26", None),
        (layouts.kitti_raw, DRIVE_RAW, None),
    ],
)
def test_the_roots_and_info_files_that_configs_name(tmp_path, scans, expected, layout, root, infos):
    layout(tmp_path, scans)
    settings = {"dataset.infos": tmp_path / infos} if infos else {}
    assert figures(tmp_path / root, **settings) == expected


def test_waymos_conversions_splits_and_sweeps(tmp_path, scans, expected):
    layouts.waymo_openpcdet(tmp_path, scans)
    report = lidar_audit.check(tmp_path, set={**SOUND, "dataset.split": "train"})
    assert "segment-absent" in finding(report, "pairs-skipped").message
    assert {row["sequence"] for row in report.rows} == {SEGMENT}
    layouts.waymo_mmdet3d(tmp_path, scans)
    with pytest.raises(InputError, match="dataset.version.*kitti_format, waymo_processed"):
        lidar_audit.check(tmp_path)
    # With every second entry left, the others are still there as sweeps.
    path = tmp_path / "kitti_format/waymo_infos_train.pkl"
    write(path, {"data_list": pickle.loads(path.read_bytes())["data_list"][1::2]})
    chosen = {"dataset.version": "kitti_format"}
    assert figures(tmp_path, **chosen)[:: len(FIGURES)] == [1.0]
    assert figures(tmp_path, **chosen, **{"pairs.frames": "all"}) == expected


def test_stray_blank_lines_among_kittis_times_shift_nothing(tmp_path, scans, expected):
    layouts.kitti_raw(tmp_path, scans)
    path = tmp_path / DRIVE_RAW / "velodyne_points/timestamps.txt"
    write(path, "2011-09-26 13:02:24.0" + path.read_text().replace("\n", "\r\n\r\n"))
    assert figures(tmp_path) == expected


def test_a_kitti360_frame_without_a_pose_or_a_scan_is_named(tmp_path, scans):
    layouts.kitti360(tmp_path, scans)
    (tmp_path / f"data_3d_raw/{DRIVE_360}/velodyne_points/data/0000000005.bin").unlink()
    message = finding(lidar_audit.check(tmp_path, set=SOUND), "pairs-skipped").message
    assert "0000000000.bin" in message and "0000000005.bin" in message


@pytest.mark.parametrize(
    ("layout", "path", "kept", "problem"),
    [
        (layouts.kitti360, "calibration/calib_cam_to_velo.txt", None, "calibration download"),
        (layouts.kitti360, "calibration/calib_cam_to_pose.txt", 60, "expected 12 numbers"),
        (layouts.kitti360, "data_poses", None, "poses are missing"),
        (layouts.kitti360, f"data_poses/{DRIVE_360}/poses.txt", -60, "values"),
        (layouts.kitti_raw, "2011_09_26/calib_imu_to_velo.txt", None, "calibration download"),
        (layouts.kitti_raw, f"{DRIVE_RAW}/oxts/data/0000000002.txt", 40, "30 numbers"),
        (layouts.kitti_raw, f"{DRIVE_RAW}/velodyne_points/timestamps.txt", -30, "truncated"),
        (layouts.openscene, f"meta_datas/mini/{LOG}.pkl", -30, "truncated"),
        (layouts.waymo_mmdet3d, "kitti_format/waymo_infos_train.pkl", 500, "truncated"),
    ],
)
def test_a_missing_or_cut_file_is_named(tmp_path, scans, layout, path, kept, problem):
    layout(tmp_path, scans)
    path = tmp_path / path
    if kept:
        path.write_bytes(path.read_bytes()[:kept])
    else:
        shutil.move(path, tmp_path / "elsewhere")
    with pytest.raises(InputError, match=f"{path.name}.*{problem}"):
        lidar_audit.check(tmp_path)


def ply(points, encoding, kind):
    properties = "".join(f"property {kind} {axis}\n" for axis in "zxy")
    header = f"ply\nformat {encoding} 1.0\nelement vertex {len(points)}\n{properties}end_header\n"
    points = points[:, [2, 0, 1]]
    if encoding == "ascii":
        return header + "".join(map(layouts.line, points))
    order, size = ">" if "big" in encoding else "<", {"float": 4, "double": 8}[kind]
    return header.encode() + points.astype(f"{order}f{size}").tobytes()


def las(points, unit=1.0, record=None, is_extended=False, point_format=6):
    """With a withheld wall of noise."""
    data = laspy.create(point_format=point_format, file_version="1.4")
    data.header.scales, data.header.offsets = [1e-4] * 3, (points[0] / unit).round()
    noise = points[0] + np.random.default_rng(0).uniform(-20, 20, (2000, 3))
    data.x, data.y, data.z = (np.vstack([points, noise]) / unit).T
    data.withheld = np.arange(len(data.x)) >= len(points)
    records = [laspy.VLR("LASF_Projection", record[0], "", record[1])] if record else []
    if is_extended:
        data.evlrs = laspy.vlrs.vlrlist.VLRList(records)
    else:
        data.vlrs.extend(records)
    data.write(file := io.BytesIO())
    return file.getvalue()


def geotiff(key, value):
    return 34735, np.array([1, 1, 0, 1, key, 0, 1, value], "<u2").tobytes()


WKT = 2112, b'LOCAL_CS["site",UNIT["foot",0.3048]]\0'
FOOT, SURVEY_FOOT = 0.3048, 1200 / 3937


@pytest.mark.parametrize(
    ("suffix", "encode"),
    [
        ("pcd", lambda points: layouts.pcd(points.astype(np.float64))),
        ("ply", lambda points: ply(points, "ascii", "float")),
        ("ply", lambda points: ply(points, "binary_big_endian", "double")),
        ("ply", lambda points: ply(points, "binary_little_endian", "float")),
        ("las", las),
        ("las", lambda points: las(points, FOOT, geotiff(3076, 9002), point_format=3)),
        ("las", lambda points: las(points, SURVEY_FOOT, geotiff(3072, 2263), point_format=1)),
        ("las", lambda points: las(points, FOOT, WKT)),
        ("las", lambda points: las(points, FOOT, WKT, is_extended=True)),
    ],
)
def test_each_scan_type_gives_the_same_figures_unless_cut(
    tmp_path, scans, expected, suffix, encode
):
    layouts.folder(tmp_path, scans, suffix, encode)
    assert figures(tmp_path) == expected
    path = tmp_path / f"scans/1.{suffix}"
    path.write_bytes(path.read_bytes()[:-1000])
    assert codes(lidar_audit.check(tmp_path, set=SOUND)) == ["scan-unreadable"]


def test_georeferenced_feet_need_poses_in_metres(tmp_path, scans, expected):
    grid, world = rigid(np.eye(3), (3000, 4000, 0)), {"dataset.points_frame": "world"}
    poses = [grid @ scan.world for scan in scans]
    placed = [
        layouts.Scan(moved(scan.points, pose), pose, scan.time_us)
        for scan, pose in zip(scans, poses, strict=True)
    ]
    layouts.folder(tmp_path, placed, "las", lambda points: las(points, FOOT, WKT))
    assert figures(tmp_path, **world) == expected
    rows = [layouts.line(np.c_[pose[:3, :3], pose[:3, 3] / FOOT]) for pose in poses]
    write(tmp_path / "poses.txt", "".join(rows))
    report = lidar_audit.check(tmp_path, set=world)
    assert "poses to metres" in finding(report, "scan-unreadable").message


@pytest.mark.parametrize(
    ("columns", "dtype", "key", "value"),
    [(8, "f4", "columns", 8), (10, "f4", "columns", 10), (4, "f8", "dtype", "float64")],
)
def test_other_raw_layouts_are_named_and_then_read(
    tmp_path, scans, expected, columns, dtype, key, value
):
    def encode(points):
        features = np.random.default_rng(0).normal(0, 0.3, (len(points), columns - 3))
        return np.c_[points, features].astype(dtype).tobytes()

    layouts.folder(tmp_path, scans, "bin", encode)
    report = lidar_audit.check(tmp_path)
    message = finding(report, "scan-unreadable").message
    assert not report.rows and f"dataset.{key} = {value}" in message.replace('"', "")
    assert figures(tmp_path, **{f"dataset.{key}": value}) == expected


def test_real_waymo_scans_are_read_at_the_width_that_their_infos_state(tmp_path):
    entries = []
    for index, path in enumerate(sorted(real("waymo").glob("*.bin"))):
        write(tmp_path / f"training/velodyne/000000{index}.bin", path.read_bytes())
        lidar = {"lidar_path": f"000000{index}.bin", "num_pts_feats": 5}
        entries.append({"timestamp": index * 10**5, "ego2global": np.eye(4), "lidar_points": lidar})
    write(tmp_path / "waymo_infos_val.pkl", {"data_list": entries})
    points = np.fromfile(path, np.float32).reshape(-1, 5)
    usable = np.hypot(points[:, 0] - 1.43, points[:, 1]) >= 3
    assert lidar_audit.check(tmp_path).rows[0]["candidates"] == pytest.approx(usable.sum(), abs=2)

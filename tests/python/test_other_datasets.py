"""LAS, npy and Feather scans from their usual writers, and poses stored in every way."""

import dataclasses
import itertools
import json

import laspy
import lidar_audit
import numpy as np
import pandas
import pipeline
import pyarrow.feather
import pytest
from conftest import codes, command, finding, make_pair
from pipeline import inv, moved, rigid
from scipy.spatial.transform import Rotation

SOUND = {"pose.convention": "corrected"}
UTM = rigid(Rotation.from_euler("z", 1).as_matrix(), (691_234.5, 5_334_567.8, 520))


def tum(time, pose, order=(0, 1, 2, 3)):
    quaternion = Rotation.from_matrix(pose[:3, :3]).as_quat()[list(order)]
    return " ".join(f"{value:.12f}" for value in [time, *pose[:3, 3], *quaternion]) + "\n"


def write_scan(path, points, step=0.001):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".npy":
        return np.save(path, points)
    las = laspy.create(point_format=6)
    las.header.scales, las.header.offsets = [step] * 3, points[0].round()
    las.x, las.y, las.z = points.T
    las.write(path)


def write_log(root, pair, suffix, frame="sensor"):
    poses = [UTM @ scan.world() for scan in (pair.present, pair.future)]
    for index, scan in enumerate([pair.present, pair.future]):
        points = moved(scan.points(), poses[index] if frame == "world" else np.eye(4))
        write_scan(root / f"scans/{index}.{suffix}", points)
    (root / "poses.txt").write_text(tum(0, poses[0]) + tum(0.5, poses[1]))


def distances(report, present=None):
    rows = [row for row in report.rows if present in (None, row["present"].rsplit("/")[-1])]
    rows = [row for row in rows if row["convention"] in ("none", "corrected")]
    starts = ("distance", "structure_distance")
    return [value for row in rows for key, value in row.items() if key.startswith(starts)]


@pytest.mark.parametrize("name", ["once", "real once"])
@pytest.mark.parametrize("suffix", ["laz", "las", "npy"])
@pytest.mark.parametrize("frame", ["sensor", "world"])
def test_utm_sized_logs_give_the_same_distances(tmp_path, name, suffix, frame):
    pair = make_pair(name)
    write_log(tmp_path, pair, suffix, frame)
    report = lidar_audit.check(tmp_path, set={**SOUND, "dataset.points_frame": frame})
    expected = distances(lidar_audit.check(pair.root), pair.present.path.name)
    assert report.passed and len(expected) == 12
    assert distances(report) == pytest.approx(expected, abs=0.002)


def test_scans_that_cannot_be_right_are_refused_with_the_reason(tmp_path, pair):
    def reason():
        return finding(lidar_audit.check(tmp_path, set=SOUND), "scan-unreadable").message

    write_log(tmp_path, pair, "las", "world")
    assert 'points_frame = "world"' in reason()
    write_scan(tmp_path / "scans/0.las", pair.present.points() * 1e-5 + [11.5, 48.1, 0], 1e-7)
    assert "degrees" in reason()
    for suffix in ["las", "laz"]:
        write_scan(tmp_path / f"whole.{suffix}", pair.present.points())
        (tmp_path / "scans/0.las").write_bytes((tmp_path / f"whole.{suffix}").read_bytes()[:-500])
        assert "shorter" in reason()


@pytest.mark.parametrize("point_format", [3, 6, 7, 8, 9, 10])
def test_laz_of_several_chunks_is_read_unless_a_layer_outgrows_it(tmp_path, pair, point_format):
    write_log(tmp_path, pair, "laz")
    expected = distances(lidar_audit.check(tmp_path))
    path = tmp_path / "scans/0.laz"
    las = laspy.convert(laspy.read(path), point_format_id=point_format)
    las.add_extra_dim(laspy.ExtraBytesParams("ring", "u2"))
    las.points = las.points[np.arange(120_000) % len(las.points)]
    las.write(path)
    assert distances(lidar_audit.check(tmp_path)) == expected
    if point_format >= 6:
        header, damaged = laspy.read(path).header, bytearray(path.read_bytes())
        damaged[header.offset_to_point_data + 8 + header.point_format.size + 7] = 0xFF
        path.write_bytes(damaged)
        assert "shorter" in finding(lidar_audit.check(tmp_path), "scan-unreadable").message


def test_av2_points_are_in_the_egos_frame(tmp_path, pair):
    def pose_row(pose):
        x, y, z, w = Rotation.from_matrix(pose[:3, :3]).as_quat()
        return dict(qw=w, qx=x, qy=y, qz=z, tx_m=pose[0, 3], ty_m=pose[1, 3], tz_m=pose[2, 3])

    def write(name, rows):
        (log / name).parent.mkdir(parents=True, exist_ok=True)
        pyarrow.feather.write_feather(pandas.DataFrame(rows), log / name, chunksize=4000)

    log, ego_from_scan = tmp_path / "val/log", rigid(np.eye(3), (2, 0, 1))
    scans = {315966265259836001: pair.present, 315966265759836001: pair.future}
    write(
        "calibration/egovehicle_SE3_sensor.feather",
        [{"sensor_name": "up_lidar", **pose_row(ego_from_scan)}],
    )
    poses = [
        {"timestamp_ns": time, **pose_row(scan.world() @ inv(ego_from_scan))}
        for time, scan in scans.items()
    ]
    write("city_SE3_egovehicle.feather", [{**poses[0], "timestamp_ns": 315966265759836000}, *poses])
    for time, scan in scans.items():
        points = moved(scan.points(), ego_from_scan).astype(np.float16)
        write(f"sensors/lidar/{time}.feather", dict(zip("xyz", points.T, strict=True)))
    stale = {"augmentation.steps": [{"negate": "x"}], "augmentation.skips": ["present-origin"]}
    row = lidar_audit.check(tmp_path, set={**SOUND, **stale}).rows[-1]
    assert row["present_origin_error_m"] == 4
    assert row["candidates"] == pytest.approx(len(pair.future.usable()), abs=5)
    expected = distances(lidar_audit.check(pair.root), pair.present.path.name)[6]
    assert row["distance_mean_m"] == pytest.approx(expected, abs=0.005)
    (log / f"sensors/lidar/{time}.feather").write_bytes(b"ARROW1")
    assert codes(lidar_audit.check(tmp_path)) == ["scan-unreadable"]
    (log / f"sensors/lidar/{time}.feather").write_bytes(b"ARROW1\xff\xff\xff\x7fARROW1")
    assert "its footer" in finding(lidar_audit.check(tmp_path), "scan-unreadable").message


def posed_frames(name):
    """Frames around a pair, and the pair's places among them."""
    pair = make_pair(name)
    if name == "real kitti":
        return pipeline.kitti_frames(pair.root)[93:97], (1, 2)
    if name == "real nuscenes":
        return pipeline.nuscenes_frames(pair.root, on_disk=False)[:5], (0, 3)
    return (
        ([pair.present, pair.future], (0, 1))
        if "real" in name
        else (pipeline.once_frames(pair.root, "000001")[1:5], (1, 2))
    )


TURNS = [rigid(turn.round()) for turn in Rotation.create_group("O").as_matrix()]


@pytest.mark.parametrize("name", ["once", "real once", "real nuscenes", "real kitti"])
def test_identify_finds_each_way_to_store_poses_and_its_lines_pass(tmp_path, name):
    """Each of the 24 extrinsics is tried once, with the orders, directions and shifts in turn."""
    frames, (present, future) = posed_frames(name)
    (tmp_path / "scans").mkdir()
    for index in (present, future):
        np.save(tmp_path / f"scans/{index}.npy", frames[index].points())
    shifts = [
        shift for shift in (0, 1, -1) if present + shift >= 0 and future + shift < len(frames)
    ]
    ways = itertools.cycle(itertools.product(shifts, [False, True], [False, True]))
    for ego_from_scan, (shift, is_swapped, is_inverted) in zip(TURNS, ways, strict=False):
        poses = [
            frames[(index - shift) % len(frames)].world() @ inv(ego_from_scan)
            for index in range(len(frames))
        ]
        order = (3, 0, 1, 2) if is_swapped else (0, 1, 2, 3)
        rows = [
            f"{index} " + tum(index, inv(pose) if is_inverted else pose, order)
            for index, pose in enumerate(poses)
        ]
        (tmp_path / "poses.txt").write_text("scan time x y z qx qy qz qw\n" + "".join(rows))
        config = f"pose.convention = 'corrected'\npairs.offsets = [{future - present}]\n[dataset]\npath = '.'\n"
        (tmp_path / "audit.toml").write_text(config)
        ranking = json.loads(command("identify", tmp_path / "audit.toml", "--format=json"))[
            "ranking"
        ]

        numbers = ", ".join(str(int(value)) for value in ego_from_scan[:3].ravel())
        truth = ['quaternion = "wxyz"'] * is_swapped + ['poses = "ego-from-world"'] * is_inverted
        truth += [f"extrinsic = [{numbers}]"] * int(np.trace(ego_from_scan) != 4)
        truth += [f"pose_shift = {shift}"] * (shift != 0)
        assert truth in [ranked["lines"] for ranked in ranking if ranked["is_tied"]]
        (tmp_path / "audit.toml").write_text(config + "\n".join(ranking[0]["lines"]))
        lidar_audit.check(tmp_path / "audit.toml").assert_passed()


@pytest.mark.parametrize("name", ["nuscenes", "real nuscenes"])
@pytest.mark.parametrize(
    "way", ["swapped", "ego swapped", "extrinsic inverted", "extrinsic applied"]
)
def test_identify_mends_nuscenes_tables(tmp_path, name, way):
    pair = make_pair(name)
    (tmp_path / "v1.0-mini").mkdir()
    (tmp_path / "samples").symlink_to(pair.root / "samples")
    extrinsic = dataclasses.replace(pair.present, ego=None).world()
    for table in pair.root.glob("v1.0-mini/*.json"):
        rows = json.loads(table.read_text())
        for row in rows if table.stem in ("ego_pose", "calibrated_sensor") else []:
            pose = rigid(
                Rotation.from_quat(np.roll(row["rotation"], -1)).as_matrix(), row["translation"]
            )
            is_ego = table.stem == "ego_pose"
            pose = inv(pose) if (way, is_ego) == ("extrinsic inverted", False) else pose
            pose = pose @ extrinsic if (way, is_ego) == ("extrinsic applied", True) else pose
            is_swapped = way == "swapped" or (way, is_ego) == ("ego swapped", True)
            quaternion = np.roll(Rotation.from_matrix(pose[:3, :3]).as_quat(), not is_swapped)
            row["rotation"], row["translation"] = list(quaternion), list(pose[:3, 3])
        (tmp_path / "v1.0-mini" / table.name).write_text(json.dumps(rows))
    config = "pose.convention = 'corrected'\npairs.offsets = [3]\n[dataset]\npath = '.'\n"
    (tmp_path / "audit.toml").write_text(config)
    (tmp_path / "audit.toml").write_text(
        config + command("identify", tmp_path / "audit.toml").split("[dataset]")[1]
    )
    report = lidar_audit.check(tmp_path / "audit.toml")
    assert report.passed
    assert distances(report) == pytest.approx(
        distances(lidar_audit.check(pair.root, set={"pairs.offsets": 3})), abs=1e-3
    )

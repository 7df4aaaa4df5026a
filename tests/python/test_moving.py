"""Moving objects from each dataset's labels, against numpy and Argo AI's own flow labels."""

import json
import shutil
from dataclasses import dataclass

import laspy
import layouts
import lidar_audit
import numpy as np
import pandas
import pipeline
import pytest
from conftest import SAMPLES, codes, command, finding, real
from layouts import line, write
from pipeline import inv, moved, rigid
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

SOUND = {"pose.convention": "corrected"}
SIZE = np.array([16.0, 7.0, 6.0])


@dataclass
class Track:
    """A large box, so that it holds many returns wherever it is."""

    name: str
    start: np.ndarray
    speed: float

    def pose(self, index):
        return self.start @ rigid(np.eye(3), (self.speed * index / 2, 0, 0))

    def row(self, index, world_from_frame):
        """As OpenPCDet has it: the centre, the size and the yaw."""
        pose = inv(world_from_frame) @ self.pose(index)
        return np.array([*pose[:3, 3], *SIZE, np.arctan2(pose[1, 0], pose[0, 0])])


def tracks_near(world):
    def start(x, y, yaw):
        position = (world @ [x, y, 0, 1])[:3]
        return rigid(Rotation.from_euler("z", yaw).as_matrix(), position)

    return [Track("fast", start(6, -6, 0.5), 0.6), Track("slow", start(-7, 4, 2.0), 0.4)]


def is_inside(scan, index, tracks):
    half = (SIZE + [0.2, 0.2, 0]) / 2
    local = [moved(scan.points, inv(track.pose(index)) @ scan.world) for track in tracks]
    return np.any([(np.abs(points) <= half).all(axis=1) for points in local], axis=0)


def by_numpy(scans, tracks):
    """The share and the static mean of each pair in turn."""
    for index, (present, future) in enumerate(zip(scans, scans[1:], strict=False), 1):
        usable = [np.hypot(*scan.points[:, :2].T) >= 3 for scan in (present, future)]
        moving = is_inside(future, index, tracks)[usable[1]]
        points = moved(future.points[usable[1]], inv(present.world) @ future.world)
        distances, _ = KDTree(present.points[usable[0]]).query(points)
        assert 0.02 < moving.mean() < 0.9
        yield from (moving.mean(), distances[~moving].mean())


def figures(report):
    rows = [row for row in report.rows if row["convention"] == "corrected"]
    return [row[key] for row in rows for key in ("moving_share", "static_distance_mean_m")]


def level(scans):
    """Upright boxes are given in the scan's frame, so it must not tilt."""
    for scan in scans:
        yaw = np.arctan2(scan.world[1, 0], scan.world[0, 0])
        upright = rigid(Rotation.from_euler("z", yaw).as_matrix(), scan.world[:3, 3])
        yield layouts.Scan(moved(scan.points, inv(upright) @ scan.world), upright, scan.time_us)


def pcdet(root, scans, tracks, columns=9):
    def annos(index, pose):
        rows = [[*track.row(index, pose), 0, -track.speed][:columns] for track in tracks]
        names = np.array([track.name for track in tracks])
        return {"gt_boxes_lidar": np.array(rows), "obj_ids": names}

    layouts.waymo_openpcdet(root, scans, annos)


def pcdet_without_velocities(root, scans, tracks):
    pcdet(root, scans, tracks, columns=7)


def standing(track, index, pose):
    return track.row(index, pose) - [0, 0, SIZE[2] / 2, 0, 0, 0, 0]


def mmdet3d(root, scans, tracks):
    def labels(index, pose):
        rows = [standing(track, index, pose).tolist() for track in tracks]
        return {"instances": [{"bbox_3d": row, "bbox_label_3d": 0} for row in rows]}

    layouts.waymo_mmdet3d(root, scans, labels=labels)


def mmdet3d_old(root, scans, tracks):
    camera = rigid([[0, -1, 0], [0, 0, -1], [1, 0, 0]], (-0.06, 2.1, -1.5))

    def labels(index, pose):
        rows = np.array([standing(track, index, pose) for track in tracks])
        annos = {
            "name": np.array(["Car", "Cyclist"]),
            "location": moved(rows[:, :3], camera),
            "dimensions": rows[:, [3, 5, 4]],
            "rotation_y": -rows[:, 6] - np.pi / 2,
        }
        return {"annos": annos, "calib": {"Tr_velo_to_cam": camera}}

    layouts.waymo_mmdet3d(root, scans, is_old=True, labels=labels)


def openscene(root, scans, tracks):
    def anns(index, pose):
        return {
            "gt_boxes": np.array([track.row(index, pose) for track in tracks]),
            "gt_velocity_3d": np.array([[track.speed, 0, 9] for track in tracks]),
        }

    layouts.openscene(root, scans, anns)


def once(root, scans, tracks):
    frames = []
    for index, scan in enumerate(scans):
        name = str(scan.time_us // 1000)
        write(root / f"data/7/lidar_roof/{name}.bin", scan.seen_from(np.eye(4), 4)[0].tobytes())
        pose = [*Rotation.from_matrix(scan.world[:3, :3]).as_quat(), *scan.world[:3, 3]]
        boxes = [track.row(index, scan.world).tolist() for track in tracks]
        frames.append({"frame_id": name, "pose": pose, "annos": {"boxes_3d": boxes}})
    write(root / "data/7/7.json", json.dumps({"frames": frames}))


def semantic_kitti(root, scans, tracks):
    """Each scan starts with a row of NaN, whose label must go with it."""
    for index, scan in enumerate(scans):
        rows = np.vstack([np.full(4, np.nan, np.float32), scan.seen_from(np.eye(4), 4)[0]])
        write(root / f"sequences/00/velodyne/{index:06}.bin", rows.tobytes())
        classes = np.where(is_inside(scan, index, tracks[:1]), 252, 10) + (77 << 16)
        labels = np.r_[252, classes].astype("<u4")
        write(root / f"sequences/00/labels/{index:06}.label", labels.tobytes())
    write(root / "sequences/00/poses.txt", "".join(line(scan.world[:3]) for scan in scans))
    write(root / "sequences/00/calib.txt", "Tr: " + line(np.eye(4)[:3]))


@pytest.fixture(scope="module")
def scans():
    return list(level(layouts.drive("simulated")))


@pytest.mark.parametrize(
    ("layout", "moving"),
    [
        (pcdet, 1),
        (pcdet_without_velocities, 1),
        (openscene, 1),
        (semantic_kitti, 1),
        (mmdet3d, 2),
        (mmdet3d_old, 2),
        (once, 2),
    ],
)
def test_only_fast_tracks_move_and_without_tracks_every_box(tmp_path, scans, layout, moving):
    tracks = tracks_near(scans[1].world)
    layout(tmp_path, scans, tracks)
    expected = list(by_numpy(scans, tracks[:moving]))
    assert figures(lidar_audit.check(tmp_path, set=SOUND)) == pytest.approx(expected, abs=0.001)


def nuscenes(root):
    shutil.copytree(SAMPLES / "nuscenes", root, dirs_exist_ok=True)
    frames = pipeline.nuscenes_frames(root)
    scans = [layouts.Scan(frame.points(), frame.world(), 0) for frame in frames]
    samples = json.loads((root / "v1.0-mini/sample.json").read_text())
    samples = sorted(samples, key=lambda sample: sample["timestamp"])[:4]
    tracks = tracks_near(scans[1].world)
    rows = [
        {
            "sample_token": sample["token"],
            "instance_token": track.name,
            "translation": list(track.pose(index)[:3, 3]),
            "size": list(SIZE[[1, 0, 2]]),
            "rotation": list(np.roll(Rotation.from_matrix(track.start[:3, :3]).as_quat(), 1)),
        }
        for track in tracks
        for index, sample in enumerate(samples)
    ]
    write(root / "v1.0-mini/sample_annotation.json", json.dumps(rows))
    return scans[:4], tracks


def test_nuscenes_boxes_are_in_the_world_and_give_width_first(tmp_path):
    scans, tracks = nuscenes(tmp_path)
    found = figures(lidar_audit.check(tmp_path, set=SOUND))
    assert found[:6] == pytest.approx(list(by_numpy(scans, tracks[:1])), abs=0.001)
    assert found[6] == 0
    write(tmp_path / "v1.0-mini/sample_annotation.json", "[]")
    report = lidar_audit.check(tmp_path, set=SOUND)
    assert set(figures(report)) == {None} and "labels-unreadable" not in codes(report, "warning")


def test_damaged_labels_lose_two_figures_and_nothing_else(tmp_path, scans):
    def others(report):
        is_kept = lambda key: "moving" not in key and "static" not in key  # noqa: E731
        return [{key: row[key] for key in filter(is_kept, row)} for row in report.rows]

    def cut(contents):
        return contents[: len(contents) // 8 * 4]

    tracks = tracks_near(scans[1].world)
    nuscenes(tmp_path / "n")
    semantic_kitti(tmp_path / "k", scans[:2], tracks)
    once(tmp_path / "o", scans, tracks)
    for root, name, damage in [
        ("n", "v1.0-mini/sample_annotation.json", cut),
        ("k", "sequences/00/labels/000001.label", cut),
        ("o", "data/7/7.json", lambda text: text.replace(b"16.0", b"null")),
    ]:
        whole, path = lidar_audit.check(tmp_path / root, set=SOUND), tmp_path / root / name
        path.write_bytes(damage(path.read_bytes()))
        report = lidar_audit.check(tmp_path / root, set=SOUND)
        assert report.passed and others(report) == others(whole)
        assert set(figures(report)) == {None} and None not in figures(whole)
        assert name in finding(report, "labels-unreadable").message
        assert "labels-unreadable" in codes(report, "warning")


def test_tables_overlays_and_exports_show_the_moving_returns(tmp_path, scans):
    tracks = tracks_near(scans[1].world)
    once(tmp_path, scans[:2], tracks)
    share, static = by_numpy(scans[:2], tracks)
    check = ("check", tmp_path, "--set=pose.convention=corrected")
    assert f"without them is {static:.3f} m" in " ".join(command(*check).split())
    command(*check, "--details", "--out", tmp_path / "out")
    for extension in ["txt", "md", "tex", "html", "xml"]:
        text = (tmp_path / f"out/report.{extension}").read_text()
        assert f"{static:.3f}" in text and f"{100 * share:.1f}" in text, extension
    assert "moving" in next(tmp_path.glob("out/overlay*.svg")).read_text()
    command("export", tmp_path, "--out", tmp_path / "pair.las")
    las = laspy.read(tmp_path / "pair.las")
    assert b"corrected\0" in (tmp_path / "pair.las").read_bytes()
    assert np.mean(las.moving[las.convention == 1]) == pytest.approx(share, abs=0.001)


def test_argoverse_2_gives_the_figures_of_its_own_flow_labels():
    root = real("av2")
    earlier = pandas.read_feather(min(root.glob("**/lidar/*")))
    flow = pandas.read_feather(real("av2_labels") / "flow_labels.feather")
    usable = np.hypot(earlier.x.astype(float) - 1.35018, earlier.y.astype(float)) >= 3
    share, static = figures(lidar_audit.check(root, set={"pairs.offsets": -1}))
    assert share == pytest.approx(flow.dynamic[usable].mean(), abs=0.003)
    assert static == pytest.approx(0.0999, abs=0.001)

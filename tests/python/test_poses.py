"""A loader's own odometry, and info files against the dataset's tables."""

import dataclasses
import json
import shutil

import numpy as np
import pipeline
import pytest
from conftest import SAMPLES, codes, finding, real
from pipeline import Pair, draw_augmentation, emit, inv, rigid, sample, subset
from scipy.spatial.transform import Rotation
from test_infos import NUSCENES, check, keyframes, mmdet3d, mmdet3d_old, once_infos, openpcdet

DIFFER = "infos-differ-from-tables"
SOUND = {"pose.convention": "corrected"}


def with_travel_scaled(pair, folder, factor):
    """The same scans, in a copy of the dataset whose poses go `factor` times as far."""
    shutil.copytree(pair.root, folder)
    file = folder / "data/000001/000001.json"
    sequence = json.loads(file.read_text())
    for frame in sequence["frames"]:
        frame["pose"][4:] = [factor * value for value in frame["pose"][4:]]
    file.write_text(json.dumps(sequence))
    return Pair(folder, *pipeline.once_frames(folder, "000001")[4:6])


def mapped_by(pair, mapping, random):
    augmentation = draw_augmentation(random)
    clouds = [subset(frame.usable(), None, random) for frame in (pair.present, pair.future)]
    return emit(pair, augmentation, augmentation @ mapping, *clouds)


@pytest.mark.parametrize(("factor", "warnings"), [(1.1, []), (2, ["poses-disagree-with-scans"])])
def test_own_odometry_passes_with_a_note(pair, audit, tmp_path_factory, random, factor, warnings):
    loose = with_travel_scaled(pair, tmp_path_factory.mktemp("loose") / "once", factor)
    report = audit(loose, mapped_by(loose, pair.mapping(), random))
    report.assert_passed()
    assert "own-odometry" in codes(report, "note")
    assert [code for code in codes(report, "warning") if "poses" in code] == warnings
    assert report.to_dict()["pairs"][0]["registration"]["pipeline_error_m"] < 0.02

    # Off both the poses and the scans.
    wrong = rigid(np.eye(3), [0.2, 0, 0]) @ pair.mapping()
    assert codes(audit(loose, mapped_by(loose, wrong, random))) == ["future-misplaced"]


def test_a_loader_that_follows_bad_poses_is_inconclusive(pair, audit, tmp_path_factory, random):
    halved = with_travel_scaled(pair, tmp_path_factory.mktemp("halved") / "once", 0.5)
    report = audit(halved, sample(halved, random))
    assert (codes(report), codes(report, "inconclusive")) == ([], ["poses-disagree-with-scans"])
    assert "a scale" in finding(report, "poses-disagree-with-scans").message


def test_a_fault_that_happens_to_mend_the_poses_still_fails(audit, tmp_path_factory, random):
    """On a straight road, half the travel applied twice is right."""
    root = SAMPLES / "once"
    folder = tmp_path_factory.mktemp("halved") / "once"
    with_travel_scaled(Pair(root, None, None), folder, 0.5)
    halved = Pair(folder, *pipeline.once_frames(folder, "000001")[:2])
    report = audit(halved, sample(halved, random, ["applied-twice"]))
    assert report.to_dict()["pairs"][0]["registration"]["pipeline_error_m"] < 0.1
    assert ["applied-twice"] in finding(report, "future-misplaced").faults


def test_odometry_passes_where_kittis_poses_are_loose(audit, random):
    """The mapping is what small_gicp finds for frames 0 and 5, 0.75 m from the recorded poses."""
    frames = pipeline.kitti_frames(real("kitti"))
    pair = Pair(real("kitti"), frames[0], frames[5])
    turn = Rotation.from_rotvec([0.00091, -0.00502, 0.02062]).as_matrix()
    report = audit(pair, mapped_by(pair, rigid(turn, [3.577, 0.056, 0.021]), random))
    report.assert_passed()
    assert "own-odometry" in codes(report, "note")


def with_lidar2sensor(row, frame, sweeps, is_older):
    entry = mmdet3d(row, frame, sweeps)
    for listed, (_, sweep) in zip(entry["lidar_sweeps"], sweeps, strict=True):
        forward = inv(frame.world()) @ sweep.world()
        matrix = rigid(forward[:3, :3].T, -forward[:3, 3]) if is_older else inv(forward)
        listed["lidar_points"]["lidar2sensor"] = matrix.astype(np.float32).tolist()
    return entry


@pytest.mark.parametrize("has_tables", [True, False])
def test_an_older_lidar2sensor_fails_and_is_named(tmp_path, has_tables):
    root = NUSCENES if has_tables else tmp_path
    (tmp_path / "samples").symlink_to(NUSCENES / "samples")

    def audited(is_older):
        entries = [with_lidar2sensor(*keyframe, is_older) for keyframe in keyframes()]
        return check(root, {"data_list": entries}, tmp_path / "infos.pkl", **SOUND)

    audited(is_older=False).assert_passed()
    report = audited(is_older=True)
    assert codes(report) == [DIFFER]
    assert ["translation-back-rotated"] in finding(report, DIFFER).faults
    assert "`lidar2sensor`" in finding(report, DIFFER).message


def rolled(frame, parts):
    """The frame with xyzw in place of wxyz."""
    stored = {part: getattr(frame, part) for part in parts}
    return dataclasses.replace(frame, **{k: (np.roll(q, -1), t) for k, (q, t) in stored.items()})


@pytest.mark.parametrize(
    ("family", "spoil", "fault"),
    [
        (mmdet3d_old, lambda frame: rolled(frame, ["ego", "extrinsic"]), "quaternion-order"),
        (mmdet3d_old, lambda frame: rolled(frame, ["ego"]), "quaternion-order"),
        (mmdet3d, lambda frame: dataclasses.replace(frame, scalar_first=False), "quaternion-order"),
        (openpcdet, lambda frame: dataclasses.replace(frame, extrinsic=None), "extrinsic-omitted"),
    ],
)
def test_poses_that_differ_from_the_tables_fail_and_are_named(tmp_path, family, spoil, fault):
    entries = [
        family(row, spoil(frame), [(own, spoil(sweep)) for own, sweep in sweeps])
        for row, frame, sweeps in keyframes()
    ]
    report = check(NUSCENES, entries, tmp_path / "infos.pkl", **SOUND)
    # The tables are the reference, so the data is not blamed.
    assert (codes(report), codes(report, "inconclusive")) == ([DIFFER], [])
    assert finding(report, DIFFER).faults == [[fault]]


def test_one_entry_that_is_not_sampled_is_still_compared(tmp_path):
    infos = once_infos()
    settings = {**SOUND, "pairs.only": infos[5]["frame_id"]}
    check(SAMPLES / "once", infos, tmp_path / "infos.pkl", **settings).assert_passed()
    infos[0]["pose"][4] += 0.5
    message = finding(
        check(SAMPLES / "once", infos, tmp_path / "infos.pkl", **settings), DIFFER
    ).message
    assert "in 1 of 16 mappings, by up to 0.500 m" in message
    assert "No known fault" in message

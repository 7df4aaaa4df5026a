"""Info pickles of each family, written from the sample tables, against those tables."""

import collections
import json
import pickle

import lidar_audit
import numpy as np
import pytest
from conftest import SAMPLES
from lidar_audit import InputError
from pipeline import Frame, inv

NUSCENES = SAMPLES / "nuscenes"


def keyframes():
    """Each keyframe's row and frame, and those of the sweeps before it."""
    tables = {path.stem: json.loads(path.read_text()) for path in NUSCENES.glob("v1.0-mini/*.json")}
    poses = {
        r["token"]: (r["rotation"], r["translation"])
        for r in tables["ego_pose"] + tables["calibrated_sensor"]
    }
    rows = sorted(
        (r for r in tables["sample_data"] if "LIDAR" in r["filename"]), key=lambda r: r["timestamp"]
    )
    scans = [
        (r, Frame(r["filename"], 5, poses[r["token"]], poses[r["calibrated_sensor_token"]], True))
        for r in rows
    ]
    for index, (row, frame) in enumerate(scans):
        if row["is_key_frame"]:
            yield row, frame, scans[index - 10 : index][::-1] if row["prev"] else []


def matrices(frame):
    ego = frame.world(["extrinsic-omitted"])
    return ego, inv(ego) @ frame.world()


def mmdet3d_old(row, frame, sweeps, path="lidar_path", sensor="lidar"):
    return {
        path: f"./data/nuscenes/{row['filename']}",
        "token": row["sample_token"],
        **({"sample_data_token": row["token"]} if sensor == "sensor" else {}),
        "timestamp": np.int64(row["timestamp"]),
        "ego2global_rotation": frame.ego[0],
        "ego2global_translation": np.array(frame.ego[1]),
        f"{sensor}2ego_rotation": tuple(frame.extrinsic[0]),
        f"{sensor}2ego_translation": frame.extrinsic[1],
        "gt_names": np.array(["car", "bus"]),
        "gt_extra": [np.array([None, {1}], object), np.zeros((0, 7)), b"", 2**80],
        "sweeps": [mmdet3d_old(*sweep, [], "data_path", "sensor") for sweep in sweeps],
    }


def temporal(row, frame, sweeps):
    return {**mmdet3d_old(row, frame, sweeps), "scene_token": np.str_(row["timestamp"] // 10**9)}


def mmdet3d(row, frame, sweeps):
    ego, extrinsic = (matrix.astype(np.float32).tolist() for matrix in matrices(frame))
    return collections.OrderedDict(
        timestamp=row["timestamp"] / 1e6,
        ego2global=ego,
        lidar_points={"lidar_path": row["filename"].rsplit("/")[-1], "lidar2ego": extrinsic},
        lidar_sweeps=[mmdet3d(*sweep, []) for sweep in sweeps],
    )


def openpcdet(row, frame, sweeps):
    ego, extrinsic = matrices(frame)
    return {
        "lidar_path": "D:\\data\\" + row["filename"].replace("/", "\\"),
        "timestamp": row["timestamp"] / 1e6,
        "car_from_global": np.asfortranarray(inv(ego)),
        "ref_from_car": inv(extrinsic).astype(">f8"),
        "sweeps": [
            {
                "lidar_path": own["filename"],
                "transform_matrix": inv(frame.world()) @ sweep.world(),
                "time_lag": np.float64(row["timestamp"] - own["timestamp"]) / 1e6,
            }
            for own, sweep in sweeps
        ],
    }


def check(root, infos, path, protocol=4, **settings):
    path.write_bytes(infos if isinstance(infos, bytes) else pickle.dumps(infos, protocol))
    return lidar_audit.check(root, set={"dataset.infos": path, **settings})


def assert_same_rows(found, expected):
    assert len(found.rows) == len(expected.rows) > 0
    for ours, theirs in zip(found.rows, expected.rows, strict=True):
        keys = ["present", "future", "convention", "gap_s", "travel_m", "target_error_m"]
        assert [ours[key] for key in keys] == pytest.approx([theirs[key] for key in keys], abs=1e-3)


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
@pytest.mark.parametrize(
    ("family", "wrapper"),
    [(mmdet3d_old, "infos"), (temporal, "infos"), (mmdet3d, "data_list"), (openpcdet, None)],
)
def test_nuscenes_infos_give_the_tables_figures(tmp_path, family, wrapper, protocol):
    # Out of order and repeated, as resampling leaves them.
    entries = [family(*keyframe) for keyframe in keyframes()][::-1] * 2
    infos = {wrapper: entries, "metadata": {}} if wrapper else entries
    for frames in ["keyframes", "all"]:
        settings = {"pairs.frames": frames}
        found = check(NUSCENES, infos, tmp_path / "infos.pkl", protocol, **settings)
        assert_same_rows(found, lidar_audit.check(NUSCENES, set=settings))


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("frames", ["keyframes", "all"])
def test_a_keyframe_is_found_by_either_of_its_tokens(tmp_path, order, frames):
    infos = {"infos": [mmdet3d_old(*keyframe) for keyframe in keyframes()][::order]}
    row, *_ = next(keyframes())
    for token in [row["token"], row["sample_token"]]:
        settings = {"pairs.only": token, "pairs.frames": frames, "pairs.offsets": 0}
        found = check(NUSCENES, infos, tmp_path / "infos.pkl", **settings)
        assert {pair["present"] for pair in found.rows} == {row["filename"]}


def once_infos():
    files = sorted(SAMPLES.glob("once/data/*/*.json"))
    return [
        {**frame, "pose": np.array(frame["pose"]), "lidar": "/elsewhere/0.bin"}
        for file in files
        for frame in json.loads(file.read_text())["frames"]
    ]


def test_once_infos_of_numpy_1_and_2_give_the_sequence_files_figures(tmp_path):
    newer = pickle.dumps(once_infos(), 2).replace(b"numpy.core", b"numpy._core")
    for infos in [newer, newer.replace(b"numpy._core", b"numpy.core")]:
        found = check(SAMPLES / "once", infos, tmp_path / "infos.pkl")
        assert found.rows == lidar_audit.check(SAMPLES / "once").rows


def test_annotated_only_keeps_the_entries_that_have_annos(tmp_path):
    infos = once_infos()[:5]
    for index, entry in enumerate(infos):
        entry["annos"] = None if index % 2 else {"boxes_3d": np.ones((1, 7))}
    only = {"dataset.annotated_only": True}
    found = check(SAMPLES / "once", infos, tmp_path / "infos.pkl", **only)
    assert {row["gap_s"] for row in found.rows} == {1.0}


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_bad_pickles_are_refused_and_nothing_runs(tmp_path):
    circular = []
    circular.append(circular)
    for infos, problem in [
        (once_infos() + [Touches(tmp_path / "ran")], r"asks to run `_?io\.open`"),
        ([{"point_cloud": {"lidar_idx": "0"}}], "no ego poses"),
        (circular, "no ego poses"),
        ([*once_infos(), {"sequence_id": "1", "pose": [circular, "x"]}], "entry 19: `pose`"),
        (b"\x80\x04N" + b"\x85" * 500_000 + b".", "no ego poses"),
        (b"\x80\x04}\x8c\x01k]" + b"Na" * 9_000 + b"s.", "limit"),
        (pickle.dumps(once_infos())[:-50], "truncated"),
        (pickle.dumps(once_infos(), 0), "protocol 2 to 5"),
        (b"\x80\x04" + b"(" * 11_000_000, "limit"),
        (b"\x80\x04N" + b"\x94" * 3_000_000, "limit"),
        (b"\x80\x04N" + b"r\xff\xff\xff\xff", "damaged"),
    ]:
        with pytest.raises(InputError, match=rf"infos\.pkl: .*{problem}"):
            check(SAMPLES / "once", infos, tmp_path / "infos.pkl")
    assert not (tmp_path / "ran").exists()

"""Recordings as users write them, well and badly."""

import json
import zipfile

import lidar_audit
import numpy as np
import pytest
from conftest import SAMPLES, codes, command, finding, make_pair
from lidar_audit import InputError
from pipeline import Frame, Pair, draw_augmentation, moved, sample


def each_cloud(change):
    return lambda s: {key: change(value) if "points" in key else value for key, value in s.items()}


def frame_id(sample):
    return sample["present_id"].rsplit("/", 1)[1].removesuffix(".bin")


SPELLINGS = {
    "float64": each_cloud(lambda points: points.astype(np.float64)),
    "big-endian": each_cloud(lambda points: points.astype(">f4")),
    "Fortran order": each_cloud(np.asfortranarray),
    "a column for each point": each_cloud(np.transpose),
    "a batch of one": each_cloud(lambda points: points[None]),
    "extra columns": each_cloud(lambda points: np.column_stack([points, points[:, :2] * 9])),
    "extra keys": lambda s: {**s, "boxes": np.zeros((2, 7)), "meta": np.array({"a": 1})},
    "integer id": lambda s: {**s, "present_id": int(frame_id(s))},
    "bytes id": lambda s: {**s, "present_id": frame_id(s).encode()},
    "id in a list": lambda s: {**s, "present_id": [f"D:\\once\\{frame_id(s)}.bin"]},
    "an origin for each ray": lambda s: {
        **s,
        "future_origins": np.tile(s["future_origins"], (6144, 1)),
    },
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_every_spelling_gives_the_same_rows(pair, audit, random, spelling, save):
    clean = sample(pair, random, ["translation-dropped"])
    assert audit(pair, SPELLINGS[spelling](clean), save=save).rows == audit(pair, clean).rows


def test_rows_of_nan_are_padding_unless_the_mask_calls_them_valid(pair, audit, random):
    emitted = sample(pair, random)
    emitted["future_points"][:1000] = np.nan
    report = audit(pair, {**emitted, "future_valid": np.arange(6144) >= 1000})
    report.assert_passed()
    assert (report.rows[-1]["sampled"], report.rows[-1]["valid"]) == (5144, 5144)
    report = audit(pair, {**emitted, "future_valid": np.ones(6144, int)})
    assert "1000 rows of padding" in finding(report, "rows-unexplained").message


def test_nuscenes_tokens_and_sweeps_are_ids(audit, random):
    root = SAMPLES / "nuscenes"
    tables = {path.stem: json.loads(path.read_text()) for path in root.glob("v1.0-mini/*.json")}
    rows = [row for row in tables["sample_data"] if (root / row["filename"]).exists()]
    key, sweep, _, later = sorted(rows, key=lambda row: row["timestamp"])[:4]
    poses = {row["token"]: (row["rotation"], row["translation"]) for row in tables["ego_pose"]}
    extrinsic = make_pair("nuscenes").present.extrinsic

    def emitted(future, present_id, future_id):
        frames = [
            Frame(root / row["filename"], 5, poses[row["token"]], extrinsic, True)
            for row in (key, future)
        ]
        return {
            **sample(Pair(root, *frames), random),
            "present_id": present_id,
            "future_id": future_id,
        }

    samples = [
        emitted(sweep, key["sample_token"], sweep["token"]),
        emitted(later, key["token"], later["token"]),
    ]
    rows = [row for row in audit(Pair(root, None, None), *samples).rows if row["gated"]]
    # The sweep's id does not change the other sample's offset.
    assert [
        [row[name] for name in ("future", "offset", "offset_unit", "target_error_m")]
        for row in rows
    ] == [
        [sweep["filename"], 8, "sweeps", 0],
        [later["filename"], 1, "keyframes", 0],
    ]


@pytest.mark.parametrize(
    ("key", "value", "problem"),
    [
        ("future_points", None, "is missing"),
        ("future_origin", np.zeros(3), "`future_origins`"),
        ("present_points", None, "is missing"),
        ("future_points", np.zeros((6144, 2)), r"N x 3.*found the shape \(6144, 2\)"),
        ("future_points", np.array([None, 1], object), "object array"),
        ("future_points", np.zeros(5, [("x", "f4"), ("y", "f4")]), "structured"),
        ("future_origins", np.zeros((7, 3)), r"\(6144, 3\)"),
        ("future_origins", [0, np.nan, 0], "NaN"),
        ("future_valid", np.ones(5, bool), r"\(6144,\)"),
        ("present_from_future", np.ones((4, 4)), "0 0 0 1"),
        ("present_id", "nowhere.bin", "is no frame"),
        ("present_id", 1.5, "a string or an integer"),
    ],
)
def test_bad_input_names_the_file_and_the_key(pair, audit, random, key, value, problem):
    spoilt = {k: v for k, v in {**sample(pair, random), key: value}.items() if v is not None}
    spoilt.pop("future_origins" if key == "future_origin" else "", None)
    with pytest.raises(InputError, match=rf"0\.npz: .*`{key}`.*{problem}"):
        audit(pair, spoilt)


def test_damaged_and_oversized_files_are_refused(pair, random, tmp_path):
    with pytest.raises(InputError, match="no .npz sample"):
        lidar_audit.check(pair.root, tmp_path)
    path, emitted = tmp_path / "0.npz", sample(pair, random)
    np.savez(path, **emitted)
    whole = path.read_bytes()
    for damaged, problem in [
        (whole[:-100], "not a whole"),
        (whole[:9000] + b"\0" * 64 + whole[9064:], "unpacked"),
    ]:
        path.write_bytes(damaged)
        with pytest.raises(InputError, match=problem):
            lidar_audit.check(pair.root, tmp_path)
    np.savez(path, **{key: value for key, value in emitted.items() if key != "present_points"})
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("present_points.npy", bytes(257 << 20))
    with pytest.raises(InputError, match="over the limit"):
        lidar_audit.check(pair.root, tmp_path)


def present_only(sample):
    return {key: value for key, value in sample.items() if key.startswith("present")}


def test_an_arm_without_futures_cannot_pass(pair, audit, random):
    report = audit(pair, present_only(sample(pair, random)))
    assert codes(report, "inconclusive") == ["no-motion"]
    assert "no future" in " ".join(report.to_dict()["not_checked"])


def test_compare_tells_frames_points_and_augmentations_apart(pair, random, tmp_path):
    base = sample(pair, random)
    points, again = base["present_points"], draw_augmentation(random)
    arms = {
        "base": base,
        "same": present_only(base),
        "augmentation": {
            **base,
            **{key: moved(base[key], again) for key in ("present_points", "present_origins")},
        },
        "present_points": {**base, "present_points": points[::-2]},
        "present_origins": {**base, "present_origins": np.zeros(3)},
        "present_frames": {**base, "present_id": base["future_id"]},
    }
    for name, emitted in arms.items():
        (tmp_path / name).mkdir()
        np.savez(tmp_path / name / f"{name}.npz", **emitted)
    assert "SAME" in command("compare", tmp_path / "base", tmp_path / "same")
    for key in list(arms)[2:]:
        output = command("compare", tmp_path / "base", tmp_path / key, code=1)
        assert f"UNEXPECTED  {key}:" in output and "1 unexpected" in output
        command("compare", tmp_path / "base", tmp_path / key, "--expect", key)
    np.savez(
        tmp_path / "same/same.npz", **{**arms["present_origins"], "present_points": points[::-1]}
    )
    output = command(
        "compare", tmp_path / "base", tmp_path / "same", "--expect=present_points", code=1
    )
    assert "UNEXPECTED  present_origins" in output


def test_compare_takes_a_file_for_each_future_as_one_sample(pair, random, tmp_path):
    first = sample(pair, random)
    second = {**first, "future_id": "later.bin", "future_points": first["future_points"] + 1}
    for arm, samples in [
        ("on", [first, second]),
        ("again", [second, first]),
        ("off", [present_only(first)]),
    ]:
        (tmp_path / arm).mkdir()
        for index, emitted in enumerate(samples):
            np.savez(tmp_path / arm / f"{index}.npz", **emitted)
    for other in ["again", "off"]:
        assert "SAME" in command("compare", tmp_path / "on", tmp_path / other)

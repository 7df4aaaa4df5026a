import dataclasses
import enum
from collections import namedtuple
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from lidar_audit import Recorder

POINTS = np.arange(12, dtype=np.float16).reshape(4, 3)
ROWS = POINTS.tolist()


class DataContainer:
    def __init__(self, data):
        self._data, self.stack = data, False

    data = property(lambda self: self._data)


class Slotted:
    __slots__ = ("points", "unset")

    def __init__(self):
        self.points = POINTS


@pytest.fixture
def stored(tmp_path):
    def record(sample):
        assert Recorder(tmp_path).record(sample)
        with np.load(tmp_path / "sample-000000.npz") as file:
            return {name: file[name].tolist() for name in file.files}

    return record


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        (POINTS, {"0": ROWS}),
        ({"inputs": {"points": POINTS}, "id": 7}, {"inputs.points": ROWS, "id": 7}),
        (
            [("a", ["b", "c"]), None, (POINTS, 0.5)],
            {"0.0": "a", "0.1": ["b", "c"], "2.0": ROWS, "2.1": 0.5},
        ),
        ({"rows": ROWS, "lags": [0, 0.5]}, {"rows": ROWS, "lags": [0, 0.5]}),
        ({"ragged": [[1], [2, 3]]}, {"ragged.0": [1], "ragged.1": [2, 3]}),
        (namedtuple("Pair", "a b")(1, Path("x.bin")), {"a": 1, "b": "x.bin"}),
        (dataclasses.make_dataclass("Sample", ["points"])(POINTS), {"points": ROWS}),
        ({"metas": DataContainer({4: {"pose": POINTS}})}, {"metas.4.pose": ROWS}),
        ({"points": SimpleNamespace(tensor=POINTS, points_dim=3)}, {"points": ROWS}),
        ({"cloud": Slotted()}, {"cloud.points": ROWS}),
        ({"mode": enum.Enum("Mode", "LIDAR").LIDAR}, {"mode": "LIDAR"}),
        (np.array([POINTS, "a"], dtype=object), {"0": ROWS, "1": "a"}),
        (
            np.array([(9, 1, 2, 3)], [("ring", "u1"), ("x", "f4"), ("y", "f4"), ("z", "f4")]),
            {"0": [[1, 2, 3, 9]]},
        ),
        ({"file": 1, "a.b": 2, "a": {"b": 3}}, {"file": 1, "a.b": 2, "a.b_": 3}),
        ({"scans": ["a", "b"]}, {"scans": ["a", "b"]}),
        ({"scans": POINTS, "not_stored": 1}, {"scans_": ROWS, "not_stored_": 1}),
    ],
)
def test_each_value_is_stored_under_its_path(stored, sample, expected):
    assert stored(sample) == expected


def test_what_cannot_be_stored_is_listed(stored):
    cycle = []
    cycle.append(cycle)
    dataset = SimpleNamespace(infos=[{"token": "t"}] * 5000)
    sample = {"class": dict, "bytes": b"x", "huge": 2**70, "cycle": cycle, "dataset": dataset}
    arrays = stored({**sample, "points": POINTS})
    assert list(arrays) == ["points", "not_stored"]
    assert [line.split(":")[0].split(".")[0] for line in arrays["not_stored"]] == list(sample)


@pytest.mark.parametrize(
    ("shape", "is_kept"),
    [
        ((900, 1600, 3), False),
        ((6, 3, 128, 352), False),
        ((200, 200, 16), False),
        ((5, 64, 2048), True),
        ((128, 512, 3), True),
        ((100, 3000, 3), True),
        ((3, 3000), True),
    ],
)
def test_camera_images_are_left_out_and_range_images_kept(tmp_path, shape, is_kept):
    Recorder(tmp_path).record({"array": np.zeros(shape, np.float16)})
    file = np.load(tmp_path / "sample-000000.npz")
    assert file.files == ["array" if is_kept else "not_stored"]
    assert not is_kept or file["array"].dtype == np.float16

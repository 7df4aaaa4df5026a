import multiprocessing
import os
import pickle
import random
import tempfile

import lidar_audit
import numpy as np
import pytest
from conftest import codes
from forks import ROOT, LabelledFutures, MergedSweeps


def recorded(folder):
    return {path.name: dict(np.load(path)) for path in sorted(folder.glob("recording/*.npz"))}


class Repeated(MergedSweeps):
    def __len__(self):
        return 400

    def __getitem__(self, index):
        return super().__getitem__(index % 4)


def test_it_needs_no_config_and_leaves_the_random_states_alone(tmp_path):
    before = pickle.dumps((np.random.get_state(), random.getstate()))
    report = lidar_audit.audit(LabelledFutures(), out=tmp_path)
    report.assert_passed()
    assert pickle.dumps((np.random.get_state(), random.getstate())) == before
    assert lidar_audit.Report.load(tmp_path / "report.json").to_dict() == report.to_dict()
    assert lidar_audit.check(ROOT, tmp_path / "recording").rows == report.rows
    assert "future-misplaced" in codes(lidar_audit.audit(LabelledFutures(["translation-dropped"])))


def test_samples_come_from_across_the_dataset_and_follow_the_seed(tmp_path):
    drawn = []
    for seed in (0, 0, 1):
        lidar_audit.audit(Repeated(), 4, out=tmp_path, seed=seed)
        drawn.append({name: s["points"].tobytes() for name, s in recorded(tmp_path).items()})
        assert [int(name[7:-4]) // 100 for name in drawn[-1]] == [0, 1, 2, 3]
    assert drawn[0] == drawn[1] != drawn[2]


def test_each_sample_lists_the_scans_that_it_opened_and_where(tmp_path):
    dataset = MergedSweeps()
    lidar_audit.audit(dataset, out=tmp_path)
    sample = recorded(tmp_path)["sample-000001.npz"]
    assert sample["scans"].tolist() == [str(frame.path) for frame in dataset.frames[1:6]]
    [place] = set(sample["scans_read_at"].tolist())
    file, line = place.split(":")
    with open(file) as source:
        assert "np.fromfile" in source.readlines()[int(line) - 1]


def test_an_iterable_may_end_early_and_hold_none(tmp_path):
    dataset = MergedSweeps()
    stream = (dataset[index] if index % 2 else None for index in range(4))
    lidar_audit.audit(stream, out=tmp_path).assert_passed()
    assert list(recorded(tmp_path)) == ["sample-000001.npz", "sample-000003.npz"]


def test_a_dataset_in_memory_needs_its_path():
    in_memory = [MergedSweeps()[0]]
    with pytest.raises(lidar_audit.InputError, match="set `dataset.path`"):
        lidar_audit.audit(in_memory)
    lidar_audit.audit(in_memory, set={"dataset.path": ROOT}).assert_passed()


def test_a_sample_that_raises_leaves_the_earlier_recording_whole(tmp_path):
    lidar_audit.audit(MergedSweeps(), 2, out=tmp_path)
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(ZeroDivisionError):
        lidar_audit.audit((1 / number for number in (1, 0)), out=tmp_path)
    assert sorted(tmp_path.rglob("*")) == before


def die_at_the_third_sample():
    """By then the first has been saved."""
    lidar_audit.audit(MergedSweeps()[0] if n < 2 else os._exit(1) for n in range(3))


def test_the_samples_of_a_killed_run_are_cleared_and_those_of_a_live_one_kept(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    killed = multiprocessing.get_context("fork").Process(target=die_at_the_third_sample)
    killed.start()
    killed.join()
    assert list(tmp_path.rglob("*.npz"))

    def with_another_run_meanwhile():
        yield MergedSweeps()[0]
        lidar_audit.audit(MergedSweeps(), 1)

    lidar_audit.audit(with_another_run_meanwhile()).assert_passed()
    assert not list(tmp_path.iterdir())


def test_files_that_it_did_not_write_are_kept(tmp_path):
    (tmp_path / "recording").mkdir()
    np.savez(tmp_path / "recording/weights.npz")
    with pytest.raises(lidar_audit.InputError, match="weights.npz is not a Recorder's"):
        lidar_audit.audit(MergedSweeps(), out=tmp_path)


@pytest.mark.parametrize(
    ("dataset", "options", "problem"),
    [
        ([], {}, "it is empty"),
        ([None, None], {}, "all 2 samples that were drawn are None"),
        ([1], {"samples": 0}, "samples from 1"),
        ((1 / 0 for _ in "never drawn"), {"set": {"rays.cuont": 1}}, "did you mean `count`"),
    ],
)
def test_bad_input_raises(dataset, options, problem):
    with pytest.raises(lidar_audit.InputError, match=problem):
        lidar_audit.audit(dataset, **options)

import multiprocessing
import os
import pickle
import random as stdlib_random

import lidar_audit
import numpy as np
import pytest
from lidar_audit import Recorder
from pipeline import sample

POINTS = np.zeros((5, 4), np.float32)


def ids(folder):
    return sorted(int(np.load(path)["present_id"]) for path in folder.glob("*.npz"))


def add_many(recorder, first):
    recorder = recorder if isinstance(recorder, Recorder) else Recorder(recorder, limit=50)
    for index in range(first, first + 30):
        recorder.add(index, POINTS)


def test_what_it_records_can_be_audited(pair, random, tmp_path):
    emitted = {**sample(pair, random), "present_id": pair.present.path}
    assert Recorder(tmp_path / "new/folder").add(**emitted)
    lidar_audit.check(pair.root, tmp_path / "new/folder").assert_passed()


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_many_processes_fill_one_recorders_limit_exactly(tmp_path, start):
    shared = Recorder(tmp_path, limit=50)
    with multiprocessing.get_context(start).Pool(4) as pool:
        pool.starmap(add_many, [(shared, 100 * task) for task in range(4)])
    assert len(set(ids(tmp_path))) == len(ids(tmp_path)) == 50
    assert shared.is_full


def test_two_jobs_of_one_parent_do_not_share_a_folder(tmp_path):
    with multiprocessing.Pool(1) as first, multiprocessing.Pool(1) as second:
        first.apply(add_many, (tmp_path, 0))
        with pytest.raises(FileExistsError, match="earlier recording"):
            second.apply(add_many, (tmp_path, 100))
    assert ids(tmp_path) == list(range(30))


def test_a_job_whose_recording_was_replaced_stops(tmp_path):
    first, second = (Recorder(tmp_path, existing="replace") for _ in range(2))
    first.add(1, POINTS)
    second.add(2, POINTS)
    with pytest.raises(FileExistsError, match="has replaced"):
        first.add(3, POINTS)
    assert ids(tmp_path) == [2]


def test_append_adds_its_own_limit_to_a_full_folder(tmp_path):
    for first in (0, 100):
        add_many(Recorder(tmp_path, limit=2, existing="append"), first)
    assert ids(tmp_path) == [0, 1, 100, 101]


def test_replace_deletes_nothing_until_there_is_a_new_sample(tmp_path):
    Recorder(tmp_path).add(1, POINTS)
    recorder = Recorder(tmp_path, existing="replace")
    assert not recorder.is_full and not recorder.record(None)
    assert ids(tmp_path) == [1]


def test_the_rank_may_be_set_after_the_recorder_is_made(tmp_path, monkeypatch):
    recorders = [Recorder(tmp_path, limit=4) for _ in range(2)]
    monkeypatch.setenv("WORLD_SIZE", "2")
    for rank, recorder in enumerate(recorders):
        monkeypatch.setenv("RANK", str(rank))
        add_many(recorder, 100 * rank)
    assert ids(tmp_path) == [0, 1, 100, 101]


def die_while_writing(folder):
    np.save = lambda *_, **__: os._exit(1)
    Recorder(folder).add(1, POINTS)


def test_what_a_killed_process_left_is_cleared(tmp_path):
    killed = multiprocessing.Process(target=die_while_writing, args=(tmp_path,))
    killed.start()
    killed.join()
    assert list(tmp_path.rglob("*partial"))
    Recorder(tmp_path).add(2, POINTS)
    assert ids(tmp_path) == [2] and not list(tmp_path.rglob("*partial"))


def test_ranks_share_the_limit_even_when_one_starts_late(tmp_path, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    for existing, first in [("refuse", 0), ("replace", 1000)]:
        for rank in range(2):
            monkeypatch.setenv("RANK", str(rank))
            add_many(Recorder(tmp_path, limit=5, existing=existing), first + 100 * rank)
        assert ids(tmp_path) == [first + index for index in (0, 1, 2, 100, 101)]
    with pytest.raises(FileExistsError):
        Recorder(tmp_path)


def test_an_older_recording_is_never_mixed_in_unasked(tmp_path):
    Recorder(tmp_path).add(1, POINTS)
    with pytest.raises(FileExistsError, match="earlier recording"):
        Recorder(tmp_path)
    Recorder(tmp_path, existing="append").add(2, POINTS)
    assert ids(tmp_path) == [1, 2]
    Recorder(tmp_path, existing="replace").add(3, POINTS)
    assert ids(tmp_path) == [3]
    (tmp_path / "sample-000000.npz").unlink()
    Recorder(tmp_path, limit=1).add(4, POINTS)
    assert ids(tmp_path) == [4]


def test_files_that_it_did_not_write_are_kept(tmp_path):
    np.savez(tmp_path / "weights.npz", present_id=7)
    for existing in ["refuse", "replace"]:
        with pytest.raises(FileExistsError):
            Recorder(tmp_path, existing=existing)
    assert ids(tmp_path) == [7]


def test_a_failed_write_leaves_no_half_file(tmp_path, monkeypatch):
    def fill_the_disk(file, *_, **__):
        file.write(b"PK")
        raise OSError("no space left")

    recorder = Recorder(tmp_path)
    monkeypatch.setattr(np, "save", fill_the_disk)
    with pytest.raises(OSError, match="no space"):
        recorder.add(1, POINTS)
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["lock"]


def test_it_draws_nothing_and_looks_at_nothing_past_its_limit(tmp_path):
    before = pickle.dumps((np.random.get_state(), stdlib_random.getstate()))
    recorder = Recorder(tmp_path, limit=1)
    assert recorder.add(1, POINTS)
    assert not recorder.add(object(), object())
    assert pickle.dumps((np.random.get_state(), stdlib_random.getstate())) == before


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ((1.5, POINTS), "present_id"),
        ((1, POINTS[None]), "N x 3"),
        ((1, {"points": POINTS}), "array or tensor"),
        ((1, POINTS, 2, POINTS), "future_origins"),
    ],
)
def test_a_bad_sample_is_refused_where_it_is_added(tmp_path, arguments, problem):
    with pytest.raises((TypeError, ValueError), match=problem):
        Recorder(tmp_path).add(*arguments)


def test_replacing_from_rank_0_alone_clears_a_run_that_had_one_rank(tmp_path, monkeypatch):
    add_many(Recorder(tmp_path, limit=4), 0)
    monkeypatch.setenv("RANK", "0")
    monkeypatch.setenv("WORLD_SIZE", "2")
    add_many(Recorder(tmp_path, limit=4, existing="replace"), 100)
    assert ids(tmp_path) == [100, 101]

import _thread
import json
import signal
import threading

import lidar_audit
import pandas
import pytest
from conftest import ROOT, command

SOUND, FAULTY = ROOT / "configs/once.toml", ROOT / "configs/once_as_inspected.toml"


def test_it_gives_the_commands_report(tmp_path):
    report = lidar_audit.check(FAULTY, threads=1)
    (tmp_path / "report.json").write_text(command("check", FAULTY, "--format=json", code=1))
    assert report.to_dict() == json.loads((tmp_path / "report.json").read_text())
    assert str(lidar_audit.Report.load(tmp_path / "report.json")) == command(
        "check", FAULTY, code=1
    )
    assert report.findings[0].faults == [["quaternion-order", "translation-dropped"]]


def test_rows_make_a_data_frame():
    report = lidar_audit.check(
        SOUND, set={"rays.count": 940, "conventions": {"x": ["applied-twice"]}}
    )
    means = (
        pandas.DataFrame(report.rows)
        .groupby("convention", sort=False)[["sampled", "distance_mean_m"]]
        .mean()
    )
    assert list(means.index) == ["none", "x", "corrected"] and set(means["sampled"]) == {940}
    expected = [row["distance_m"]["mean"] for row in report.to_dict()["summary"]]
    assert list(means["distance_mean_m"]) == pytest.approx(expected, abs=1e-6)


def test_only_a_pass_is_true():
    assert lidar_audit.check(SOUND)
    for report, diagnosis in [
        (lidar_audit.check(FAULTY), r"wrong   p' = R \* p\n  right   p' = R \* p \+ t"),
        (lidar_audit.check(SOUND, set={"pose.convention": None}), "pipeline-undeclared"),
    ]:
        assert not report
        with pytest.raises(AssertionError, match=diagnosis):
            report.assert_passed()


def test_bad_input_raises():
    with pytest.raises(lidar_audit.InputError, match="did you mean `count`"):
        lidar_audit.check(SOUND, set={"rays.cuont": 1})
    with pytest.raises(lidar_audit.InputError, match="did you mean `latex`"):
        lidar_audit.check(SOUND).render("latx")


def test_another_thread_runs_meanwhile_and_ctrl_c_stops_the_run(tmp_path):
    """A million pairs take an hour, so this ends only if the run lets go of the GIL and stops."""
    scan = next((ROOT / "sample_scans/once").rglob("*.bin"))
    folder = tmp_path / "data/0/lidar_roof"
    folder.mkdir(parents=True)
    frames = [{"frame_id": index, "pose": [0, 0, 0, 1, index, 0, 0]} for index in range(16_000)]
    (tmp_path / "data/0/0.json").write_text(json.dumps({"frames": frames}))
    for index in range(len(frames)):
        (folder / f"{index}.bin").symlink_to(scan)
    # A job that a shell runs in the background starts with Ctrl-C ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        lidar_audit.check(tmp_path, set={"pairs.sample": "all", "pairs.offsets": range(1, 65)})

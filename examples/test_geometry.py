"""A pytest gate for a dataset. The first test is the one to copy into a fork."""

from pathlib import Path

import lidar_audit
import pytest

future_rays = pytest.importorskip("future_rays", reason="needs torch")
CONFIG = Path(__file__).resolve().parent.parent / "configs/once.toml"


def test_the_future_supervision_is_sound(tmp_path):
    future_rays.record(tmp_path)
    lidar_audit.check(CONFIG, recording=tmp_path).assert_passed()


@pytest.mark.parametrize(
    ("fault", "diagnosis"),
    [
        ("quaternion-order", "The pipeline has `quaternion-order`"),
        ("translation-dropped", "The pipeline has `translation-dropped`"),
        ("origins-left-behind", "not augmented"),
        ("future-not-augmented", "the future's were not"),
    ],
)
def test_the_gate_catches_each_fault(tmp_path, fault, diagnosis):
    future_rays.record(tmp_path, [fault])
    report = lidar_audit.check(CONFIG, recording=tmp_path)
    [error] = [finding for finding in report.findings if finding.severity == "error"]
    assert diagnosis in error.message
    with pytest.raises(AssertionError, match=error.code):
        report.assert_passed()

"""A pytest gate for a dataset. The first test is the one to copy into a fork."""

import lidar_audit
import pytest

future_rays = pytest.importorskip("future_rays", reason="needs torch")


def test_the_future_supervision_is_sound():
    lidar_audit.audit(future_rays.FutureRays()).assert_passed()


@pytest.mark.parametrize(
    ("fault", "diagnosis"),
    [
        ("quaternion-order", "`quaternion-order`"),
        ("translation-dropped", "`translation-dropped`"),
        ("origins-left-behind", "origin-misplaced"),
        ("future-not-augmented", "future-not-augmented"),
    ],
)
def test_the_gate_catches_each_fault(fault, diagnosis):
    report = lidar_audit.audit(future_rays.FutureRays([fault]))
    assert report.verdict == "fail"
    with pytest.raises(AssertionError, match=diagnosis):
        report.assert_passed()

"""What recordings are found to have done. LIDAR_AUDIT_TRIALS sets how many seeds each case gets."""

import numpy as np
import pipeline
import pytest
from conftest import SAMPLES, TRIALS, codes, finding, randoms, real
from pipeline import CLOUDS, Pair, draw_augmentation, emit, inv, moved, rigid, sample, subset
from scipy.spatial.transform import Rotation

INSPECTED = ["quaternion-order", "translation-dropped"]


def recorded(report):
    return report.to_dict()["pairs"][0]


def test_every_fault_past_the_gate_is_named(any_pair, audit):
    cases = [[fault] for fault in any_pair.faults()]
    cases += [INSPECTED] if "once" in any_pair.root.name else []
    errors = {tuple(faults): any_pair.target_error(faults) for faults in cases}
    assert sum(error > 0.1 for error in errors.values()) >= 9
    for faults, error in errors.items():
        for random in randoms(faults):
            report = audit(any_pair, sample(any_pair, random, faults))
            own = recorded(report)["conventions"]["recorded"]
            assert own["target_error_m"] == pytest.approx(error, abs=0.003), faults
            if error > 0.1:
                assert list(faults) in finding(report, "future-misplaced").faults
                assert set(codes(report)) <= {"future-misplaced", "future-rays-starved"}
            elif error > 0.01:
                assert list(faults) in finding(report, "pose-fault-present").faults


@pytest.mark.parametrize("kind", CLOUDS)
def test_sound_pipelines_pass(any_pair, audit, kind):
    scans = any_pair.present.usable(), any_pair.future.usable()
    for random in randoms(kind):
        augmentation = draw_augmentation(random)
        clouds = [subset(CLOUDS[kind](scan, random), None, random) for scan in scans]
        report = audit(
            any_pair, emit(any_pair, augmentation, augmentation @ any_pair.mapping(), *clouds)
        )
        report.assert_passed()
        assert recorded(report)["recorded"]["matched"] == {"present": True, "future": True}


def test_futures_kept_in_their_own_frame_pass(any_pair, audit):
    for random in randoms("own frame"):
        augmentation = draw_augmentation(random)
        own = emit(
            any_pair,
            augmentation,
            augmentation,
            any_pair.present.points(),
            any_pair.future.usable(),
        )
        matrix = augmentation @ any_pair.mapping() @ inv(augmentation)
        audit(any_pair, {**own, "present_from_future": matrix}).assert_passed()
    unconjugated = audit(any_pair, {**own, "present_from_future": any_pair.mapping()})
    assert codes(unconjugated) == ["augmented-before-mapping"]
    assert finding(audit(any_pair, own), "future-misplaced").faults == [["no-compensation"]]


@pytest.mark.parametrize(
    ("code", "order"),
    [
        ("future-not-augmented", lambda augmentation, mapping: mapping),
        ("augmented-before-mapping", lambda augmentation, mapping: mapping @ augmentation),
    ],
)
def test_a_misplaced_augmentation_is_not_blamed_on_the_pose(any_pair, audit, code, order):
    named = 0
    for random in randoms(code):
        emitted = sample(any_pair, random, order=order)
        report = audit(any_pair, emitted)
        # A draw that nearly commutes with the motion leaves the future in place.
        in_place = recorded(report)["conventions"]["recorded"]["target_error_m"] <= 0.1
        assert in_place != (code in codes(report))
        assert codes(report) == [code] or (report.passed and in_place)
        named += codes(report) == [code]
    assert named >= 0.9 * TRIALS


@pytest.mark.parametrize("cause", ["not augmented", "left at zero", "translation missed"])
def test_stale_origins_are_not_blamed_on_the_pose(any_pair, audit, cause):
    for random in randoms(cause):
        augmentation, mapping = draw_augmentation(random), any_pair.mapping()
        scans = any_pair.present.points(), subset(any_pair.future.usable(), 6144, random)
        emitted = emit(any_pair, augmentation, augmentation @ mapping, *scans)
        stale = {
            "not augmented": mapping[:3, 3],
            "left at zero": np.zeros(3),
            "translation missed": augmentation[:3, :3] @ mapping[:3, 3],
        }[cause]
        report = audit(any_pair, {**emitted, "future_origins": stale})
        assert codes(report) == ["origin-misplaced"]
        assert cause in report.findings[0].message
        scale = np.linalg.norm(augmentation[:3, 0])
        error = np.linalg.norm(stale - emitted["future_origins"]) / scale
        expected = {"present": 0, "future": error}
        assert recorded(report)["origin_error_m"] == pytest.approx(expected, abs=1e-3)


def test_an_unknown_fault_gets_its_residual(any_pair, audit, random):
    tilt = Rotation.from_euler("y", 3, degrees=True).as_matrix()
    for residual in [rigid(tilt, (0.5, 0, 0)), rigid(tilt, (900, -1400, 0))]:
        emitted = sample(any_pair, random, order=lambda a, mapping, r=residual: a @ mapping @ r)
        found = finding(audit(any_pair, emitted), "future-misplaced")
        assert found.faults == []
        x, y, _ = residual[:3, 3]
        assert f"turned 3.00 degrees about y, moved by ({x:.2f}, {y:.2f}, 0.00) m" in found.message


def test_a_future_with_its_own_flip_says_so(pair, audit, random):
    flip = np.diag([1.0, -1, 1, 1])
    report = audit(pair, sample(pair, random, order=lambda a, mapping: a @ mapping @ flip))
    message = finding(report, "future-misplaced").message
    assert "y negated" in message and "an augmentation of its own" in message


def test_faults_that_the_samples_cannot_tell_apart_are_a_tie(audit, random):
    """The sample's braking car hardly turns, so its rotation may be applied or not."""
    straight = Pair(SAMPLES / "once", *pipeline.once_frames(SAMPLES / "once", "000002")[3:5])
    turning = Pair(SAMPLES / "once", *pipeline.once_frames(SAMPLES / "once", "000001")[4:6])
    faults = ["left-in-world", "translation-dropped"]
    report = audit(turning, *(sample(pair, random, faults) for pair in (straight, turning)))
    found = finding(report, "future-misplaced")
    assert found.faults == [faults, ["world-axes", "translation-dropped"]]
    assert "cannot tell them apart" in found.message


def test_one_faulty_sample_among_sound_ones_fails(pair, audit, random):
    samples = [sample(pair, random) for _ in range(3)]
    found = finding(
        audit(pair, *samples, sample(pair, random, ["applied-twice"])), "future-misplaced"
    )
    assert "1 of 4 samples" in found.message and "`applied-twice`" in found.message
    assert (found.faults, found.worst["sample"]) == ([["applied-twice"]], "3.npz")


def test_a_pose_fault_and_a_missing_augmentation_are_both_named(pair, audit, random):
    report = audit(pair, sample(pair, random, ["translation-dropped"], lambda _, mapping: mapping))
    assert codes(report) == ["future-misplaced", "future-not-augmented"]


def test_one_wrong_origin_among_those_of_each_ray_is_found(pair, audit, random):
    emitted = sample(pair, random)
    origins = np.tile(emitted["future_origins"], (6144, 1))
    audit(pair, {**emitted, "future_origins": origins}).assert_passed()
    origins[7] += [0, 0, 0.3]
    assert codes(audit(pair, {**emitted, "future_origins": origins})) == ["origin-misplaced"]


@pytest.mark.parametrize("rays", [0, 4])
def test_a_few_surviving_rays_are_starvation_and_no_matching_problem(any_pair, audit, random, rays):
    emitted = sample(any_pair, random)
    report = audit(any_pair, {**emitted, "future_points": emitted["future_points"][:rays]})
    assert codes(report) == ["future-rays-starved"]
    assert "samples-unmatched" not in [finding.code for finding in report.findings]
    assert recorded(report)["conventions"]["recorded"]["rays"]["sampled"] == rays


def test_the_pipelines_own_mask_is_what_counts(pair, audit, random):
    report = audit(pair, {**sample(pair, random), "future_valid": np.arange(6144) < 4})
    assert "keeps 4 of 6144" in finding(report, "future-rays-starved").message


def test_a_sample_that_cannot_be_matched_never_passes(pair, audit, random):
    sound = sample(pair, random)
    normalised = {key: value / 75.2 if "points" in key else value for key, value in sound.items()}
    for samples in [[normalised], [normalised, sound, sound]]:
        report = audit(pair, *samples)
        assert report.verdict == "inconclusive"
        assert "normalised units" in finding(report, "samples-unmatched").message


def test_a_future_that_is_not_the_named_scan_fails(pair, audit, random):
    """The future is named rightly, and loaded from the frame before."""
    further = pipeline.once_frames(pair.root, "000001")[6].path.name
    sound = sample(pair, random)
    report = audit(pair, *[sound] * 6, {**sound, "future_id": further})
    assert further in finding(report, "wrong-horizon").message and report.verdict == "fail"


def test_a_standing_cars_other_scan_is_not_taken_for_the_named_one(audit, random):
    pair = Pair(real("once"), *pipeline.once_frames(real("once"), "000113"))
    twin = subset(pair.present.usable(), 6144, random)
    report = audit(pair, emit(pair, np.eye(4), np.eye(4), pair.present.points(), twin))
    assert codes(report) == ["wrong-horizon"]


def test_a_future_from_the_next_sequence_fails(pair, audit, random):
    crossing = Pair(pair.root, pair.present, pipeline.once_frames(pair.root, "000002")[0])
    report = audit(pair, sample(pair, random), sample(crossing, random))
    assert codes(report) == ["future-from-other-sequence"]
    masked = {**sample(crossing, random), "future_valid": np.zeros(6144, bool)}
    audit(pair, sample(pair, random), masked).assert_passed()


@pytest.mark.parametrize("filler", ["resampled", "zeros"])
def test_a_sampler_of_fixed_size_does_not_hide_starvation(pair, audit, random, filler):
    emitted = sample(pair, random)
    for rays, expected in [(4, ["future-rays-starved"]), (2000, [])]:
        points = np.resize(emitted["future_points"][:rays], (6144, 3))
        points[rays:] *= filler == "resampled"
        assert codes(audit(pair, {**emitted, "future_points": points})) == expected


def test_the_origins_of_masked_padding_are_not_judged(pair, audit, random):
    emitted, valid = sample(pair, random), np.arange(6144) < 5000
    for filler in [0, np.nan]:
        origins = np.where(valid[:, None], emitted["future_origins"], filler)
        audit(pair, {**emitted, "future_origins": origins, "future_valid": valid}).assert_passed()


def test_a_few_rows_in_place_do_not_excuse_the_rest(pair, audit, random):
    own = subset(pair.future.usable(), None, random)
    emitted = emit(pair, np.eye(4), pair.mapping(["applied-twice"]), pair.present.points(), own)
    emitted["future_points"][:800] = moved(own[:800], pair.mapping())
    assert finding(audit(pair, emitted), "future-misplaced").faults == [["applied-twice"]]


def test_a_recorded_future_at_offset_0_can_be_misplaced_too(pair, audit, random):
    same = Pair(pair.root, pair.present, pair.present)
    both = {"set": {"pairs.offsets": [0, 1]}}
    audit(pair, sample(pair, random), sample(same, random), **both).assert_passed()
    shifted = sample(same, random, order=lambda a, _: a @ rigid(np.eye(3), (3, 0, 0)))
    assert codes(audit(pair, sample(pair, random), shifted, **both)) == ["future-misplaced"]


def test_a_recording_that_went_partly_unchecked_does_not_pass(pair, audit, random):
    sound = sample(pair, random)
    zero_pose = {**sound, "future_id": 1616103604000}
    assert codes(audit(pair, sound, sound, zero_pose), "inconclusive") == ["pairs-skipped"]
    unmatched = {**sound, "future_points": sound["future_points"] / 75}
    allowed = {"gates.allow": ["samples-unmatched", "no-motion"]}
    assert audit(pair, unmatched, set=allowed).verdict == "inconclusive"

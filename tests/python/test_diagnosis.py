"""What recordings are found to have done. LIDAR_AUDIT_TRIALS sets how many seeds each case gets."""

import os

import numpy as np
import pytest
from conftest import SAMPLES, codes, finding, real
from scipy.spatial.transform import Rotation

import pipeline
from pipeline import CLOUDS, Pair, draw_augmentation, emit, inv, moved, rigid, sample, subset

TRIALS = int(os.environ.get("LIDAR_AUDIT_TRIALS", 2))
INSPECTED = ["quaternion-order", "translation-dropped"]


def randoms(*key):
    return [np.random.default_rng([seed, *repr(key).encode()]) for seed in range(TRIALS)]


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
            else:
                report.assert_passed()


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
    assert (found.faults, found.worst["sample"]) == ([], "3.npz")


def test_a_pose_fault_and_a_missing_augmentation_are_both_named(pair, audit, random):
    report = audit(pair, sample(pair, random, ["translation-dropped"], lambda _, mapping: mapping))
    assert codes(report) == ["future-misplaced", "future-not-augmented"]


def test_origins_are_judged_on_the_rows_of_the_named_scan(pair, audit, random):
    own, mapping = pair.future.usable(), pair.mapping()
    emitted = emit(
        pair, np.eye(4), mapping, pair.present.points(), pipeline.with_sweeps(own, random)
    )
    origins = np.repeat(mapping[:3, 3] - np.arange(5)[:, None] * [0, 0.4, 0], len(own), axis=0)
    # One row of another sweep falls on a return.
    emitted["future_points"][-1] = emitted["future_points"][0]
    report = audit(pair, {**emitted, "future_origins": origins})
    report.assert_passed()
    assert recorded(report)["recorded"]["unchecked_share"]["future"] == pytest.approx(0.8, abs=0.01)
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


@pytest.mark.parametrize("cause", ["wrong id", "normalised units", "jitter"])
def test_a_sample_that_cannot_be_matched_never_passes(pair, audit, random, cause):
    sound = sample(pair, random)
    other = pipeline.once_frames(pair.root, "000001")[8].path.name
    change = {
        "wrong id": lambda points: points,
        "normalised units": lambda points: points / 75.2,
        "jitter": lambda points: points + random.normal(0, 0.02, points.shape),
    }[cause]
    spoilt = {key: change(value) if "points" in key else value for key, value in sound.items()}
    spoilt["future_id"] = other if cause == "wrong id" else sound["future_id"]
    report = audit(pair, spoilt)
    assert (
        report.verdict == "inconclusive" and cause in finding(report, "samples-unmatched").message
    )
    assert codes(audit(pair, spoilt, sound, sound), "warning") == ["samples-unmatched"]


def test_sound_offsets_do_not_vouch_for_an_unmatched_one(pair, audit, random):
    """The second future is named rightly, and loaded from the frame before."""
    further = pipeline.once_frames(pair.root, "000001")[6].path.name
    sound = sample(pair, random)
    report = audit(pair, *[sound] * 6, *[{**sound, "future_id": further}] * 5)
    assert report.verdict == "inconclusive"
    assert "At offset 2 that is 5 of 5" in finding(report, "samples-unmatched").message
    audit(pair, *[sound] * 6, {**sound, "future_id": further}).assert_passed()


def test_a_standing_cars_other_scan_is_not_taken_for_the_named_one(audit, random):
    pair = Pair(real("once"), *pipeline.once_frames(real("once"), "000113"))
    twin = moved(subset(pair.present.usable(), 6144, random), np.eye(4))
    report = audit(pair, emit(pair, np.eye(4), np.eye(4), pair.present.points(), twin))
    assert "samples-unmatched" in codes(report, "inconclusive")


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


def test_wrong_origins_that_another_sweep_shares_are_judged(pair, audit, random):
    own, mapping = pair.future.usable(), pair.mapping()
    merged = pipeline.with_sweeps(own, random)
    emitted = emit(pair, np.eye(4), mapping, pair.present.points(), merged)
    origins = np.where(np.arange(len(merged))[:, None] < 0.9 * len(own), mapping[:3, 3], 0)
    assert codes(audit(pair, {**emitted, "future_origins": origins})) == ["origin-misplaced"]


def test_a_few_rows_in_place_do_not_excuse_the_rest(pair, audit, random):
    own = subset(pair.future.usable(), None, random)
    emitted = emit(pair, np.eye(4), pair.mapping(["applied-twice"]), pair.present.points(), own)
    emitted["future_points"][:800] = moved(own[:800], pair.mapping())
    assert finding(audit(pair, emitted), "future-misplaced").faults == [["applied-twice"]]


def test_a_recorded_future_at_offset_0_can_be_misplaced_too(pair, audit, random):
    same = Pair(pair.root, pair.present, pair.present)
    audit(pair, sample(pair, random), sample(same, random)).assert_passed()
    shifted = sample(same, random, order=lambda a, _: a @ rigid(np.eye(3), (3, 0, 0)))
    assert codes(audit(pair, sample(pair, random), shifted)) == ["future-misplaced"]


def test_a_recording_that_went_mostly_unchecked_does_not_pass(pair, audit, random):
    sound = sample(pair, random)
    zero_pose = {**sound, "future_id": 1616103604000}
    audit(pair, sound, zero_pose).assert_passed()
    assert codes(audit(pair, sound, zero_pose, zero_pose), "inconclusive") == ["pairs-skipped"]
    unmatched = {**sound, "future_points": sound["future_points"] / 75}
    allowed = {"gates.allow": ["samples-unmatched", "no-motion"]}
    assert audit(pair, unmatched, set=allowed).verdict == "inconclusive"

"""Whole samples in the shapes that real loaders return. LIDAR_AUDIT_TRIALS sets the seeds a case."""

import itertools

import loaders
import numpy as np
import pytest
from conftest import codes, command, finding, last_line, offsets, randoms
from loaders import NOISES, SHAPES, Loader, as_history, draw_augmentation
from pipeline import moved, subset


@pytest.fixture(params=["simulated", "kitti_turn"])
def loader(request, drives):
    return drives(request.param)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "drive", ["simulated", "kitti_run", "kitti_turn", "nuscenes", "once", "standing"]
)
def test_sound_loaders_pass(drives, audit, drive, shape):
    settings = {"sample.matrices": "to_ref"} if shape == "own frames" else {}
    settings |= {"gates.allow": "no-motion"} if drive == "standing" else {}
    for random in randoms(drive, shape):
        loader = drives(drive).but(
            noise=random.choice(list(NOISES)),
            labels=random.random() < 0.5,
            origins=random.random() < 0.5,
            pastes=random.random() < 0.3,
            padding=random.choice([None, None, np.nan, 0.0, -1.0]),
            ids=random.choice(["present", "scans"]),
        )
        report = audit(loader.drive, SHAPES[shape](loader, random), set=settings)
        assert report.passed, (loader.but(drive=None), report.render("text"))
        if drive != "standing" and loader.noise in ("exact", "voxel averages"):
            assert len(report.to_dict()["pairs"]) == len(loader.past) + len(loader.future)


def test_the_report_says_what_it_made_of_each_array(drives, audit, random, tmp_path):
    loader = drives("simulated")
    report = audit(loader.drive, loader.forecasting(random))
    assert offsets(report) == {"1": ("input", [-2, -1, 0]), "4": ("target", [1, 2, 3])}
    text = command("check", loader.drive.root, "--recording", tmp_path)
    assert text.index("`4`") < text.index("PASS") and "origins in `3`" in " ".join(text.split())
    assert "no future" in last_line(audit(loader.drive, as_history(loader).merged(random)))
    assert "origins" in last_line(
        audit(loader.drive, loader.but(origins=False).forecasting(random))
    )


def test_the_present_is_found_without_its_id(loader, audit):
    for random, ids, labels in itertools.product(
        randoms("present"), ["scans", "any"], [True, False]
    ):
        report = audit(loader.drive, loader.but(ids=ids, labels=labels).forecasting(random))
        assert report.passed and offsets(report)["4"] == ("target", [1, 2, 3])


def later_sweeps(loader, random):
    leaking = loader.but(past=(*loader.past, 1), future=(2, 3))
    return leaking.but(labels=False).forecasting(random)


def with_labels(change):
    def make(loader, random):
        sample = as_history(loader).merged(random)
        sample["points"][:, 4] = change(sample["points"][:, 4])
        return sample

    return make


def partly_misplaced(loader, random):
    sample = loader.but(future=(1,)).forecasting(random)
    count = int(random.uniform(0.7, 0.95) * len(sample["4"]))
    sample["4"][:count] += np.float32([*random.uniform(0.4, 3, 2), 0])
    return sample


def wrong_stride(loader, random):
    sample = loader.but(future=(1,), labels=False).forecasting(random)
    rows = np.column_stack([sample["4"], random.integers(0, 32, (len(sample["4"]), 2))])
    return {**sample, "4": rows.ravel()[: rows.size // 4 * 4].reshape(-1, 4)[:, :3]}


def padding_marked_valid(loader, random):
    sample = loader.but(padding=random.choice([np.nan, 0.0])).forecasting(random)
    return {**sample, "6": np.ones_like(sample["6"])}


def one_origin(loader, random):
    sample = loader.forecasting(random)
    return {**sample, "3": sample["3"][[0, 0, 0]]}


def unaugmented_future(loader, random):
    sample = loader.but(origins=False, labels=False).forecasting(random)
    return {**sample, "4": loader.cloud(loader.future, np.eye(4), [0, 1, 2], random)[:, :3]}


def at(offsets, fault):
    return dict.fromkeys(offsets, (fault,))


def faulty(**changes):
    return lambda loader, random: loader.but(labels=random.random() < 0.5, **changes).forecasting(
        random
    )


CASES = {
    "mmdetection3d's sweeps": (
        "sweep-misplaced",
        lambda loader, random: (
            as_history(loader)
            .but(faults=at(range(-5, 0), "translation-back-rotated"))
            .merged(random)
        ),
    ),
    "an uncompensated history": ("sweep-misplaced", faulty(faults=at([-2, -1], "no-compensation"))),
    "the later horizons": ("future-misplaced", faulty(faults=at([2, 3], "translation-dropped"))),
    "a jittered fault": (
        "future-misplaced",
        faulty(faults=at([2], "direction-reversed"), noise="1 cm jitter"),
    ),
    "the past as the future": ("wrong-horizon", faulty(past=(), future=(-1, -2))),
    "the present as the future": ("wrong-horizon", faulty(future=(0,))),
    "an input that holds the future": ("future-in-input", later_sweeps),
    "most rows misplaced": ("future-misplaced", partly_misplaced),
    "five columns read as four": ("rows-unexplained", wrong_stride),
    "padding marked valid": ("rows-unexplained", padding_marked_valid),
    "one origin for all futures": ("origin-misplaced", one_origin),
    "an unaugmented future": ("future-not-augmented", unaugmented_future),
    "labels out of order": (
        "time-label-wrong",
        with_labels(lambda lags: np.where(lags == 0.5, 9, lags)),
    ),
    "microseconds from seconds": (
        "time-label-wrong",
        with_labels(lambda lags: (lags > 0) * -1.5e15),
    ),
    "unmapped, with no matrix": (
        "future-misplaced",
        lambda loader, random: {
            k: v for k, v in loader.own_frames(random).items() if k != "to_ref"
        },
    ),
    "unmapped, with an unnamed matrix": ("pipeline-undeclared", Loader.own_frames),
}


@pytest.mark.parametrize("case", CASES)
def test_each_fault_gives_its_code(loader, audit, case):
    code, make = CASES[case]
    for random in randoms(case):
        report = audit(loader.drive, make(loader, random))
        assert code in codes(report) + codes(report, "inconclusive"), report.render("text")
        assert set(codes(report)) - {"sweep-misplaced"} <= {code}, report.render("text")


@pytest.mark.parametrize("labels", [True, False])
@pytest.mark.parametrize("noise", ["exact", "1 cm jitter"])
def test_one_misplaced_sweep_among_ten_is_named(drives, audit, labels, noise):
    sound = Loader(drives("kitti_run").drive, 9, tuple(range(-9, 0)), labels=labels, noise=noise)
    for random in randoms(labels, noise):
        offset = int(random.integers(-9, 0))
        sample = sound.but(faults=at([offset], "translation-dropped")).merged(random)
        found = finding(audit(sound.drive, sample), "sweep-misplaced")
        assert found.worst["future"].endswith(sound.frame(offset).path.name)
        assert ["translation-dropped"] in found.faults or ["no-compensation"] in found.faults


@pytest.fixture(scope="module")
def long_drive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    command("simulate", folder, "--length=5")
    return loaders.nuscenes_drive(folder / "sample_scans/nuscenes", 0, 41, 0.05)


@pytest.mark.parametrize("labels", ["beside xyz", "none"])
def test_forty_sweeps_are_each_traced_and_a_misplaced_one_is_named(
    long_drive, audit, random, labels
):
    sound = Loader(long_drive, 40, tuple(range(-39, 0)), pastes=labels == "none")

    def audited(loader):
        sample = loader.merged(random)
        columns = [0, 1, 2] if labels == "none" else [0, 1, 2, 4]
        return audit(long_drive, {**sample, "points": sample["points"][:, columns]})

    report = audited(sound)
    assert report.passed and len(report.to_dict()["pairs"]) == 39
    assert (report.to_dict()["clouds"][0]["labels"] == "column 3") == (labels != "none")
    found = finding(audited(sound.but(faults=at([-17], "direction-reversed"))), "sweep-misplaced")
    assert found.worst["future"].endswith(sound.frame(-17).path.name)


def test_a_fault_under_the_gate_is_still_named(drives, audit):
    straight = drives("kitti_run").but(past=(), future=(1, 2))
    for random in randoms("under the gate"):
        hidden = straight.but(faults=at([1, 2], "translation-back-rotated"))
        report = audit(straight.drive, hidden.forecasting(random))
        assert codes(report) == ["pose-fault-present"]
        assert report.findings[0].faults == [["translation-back-rotated"]]


def test_stated_offsets_must_be_the_targets(drives, audit, random):
    loader = drives("simulated")
    sample = loader.forecasting(random)
    for stated, expected in [
        ([1, 2, 3], []),
        ([1, 2], ["wrong-horizon"]),
        ([1, 2, 3, 4], ["wrong-horizon"]),
    ]:
        assert codes(audit(loader.drive, sample, set={"pairs.offsets": stated})) == expected


def test_a_rare_sample_without_a_future_is_a_warning(drives, audit, random):
    loader = drives("simulated").but(past=(), rows=1000)
    sound, last = (loader.but(future=(k,)).forecasting(random) for k in (1, 0))
    assert "wrong-horizon" in codes(audit(loader.drive, *[sound] * 20, last), "warning")
    assert "wrong-horizon" in codes(audit(loader.drive, *[sound] * 18, last))


def test_named_matrices_are_judged(loader, audit, random):
    unnamed = finding(audit(loader.drive, loader.own_frames(random)), "pipeline-undeclared")
    assert 'sample.matrices = "to_ref"' in unnamed.mend
    sample = loader.but(faults=at([1, 2, 3], "direction-reversed")).own_frames(random)
    report = audit(loader.drive, sample, set={"sample.matrices": "to_ref"})
    assert finding(report, "future-misplaced").faults == [["direction-reversed"]]


def test_sweeps_that_share_a_label_need_their_own_origins(drives, audit, random):
    loader, augmentation = drives("simulated"), draw_augmentation(random)
    target = loader.cloud([1, 2, 3], augmentation, [0, 0, 1], random)
    sample = loader.named({"now": loader.scan(0, augmentation, random), "later": target}, random)
    report = audit(loader.drive, sample)
    assert report.passed and "label-spans-origins" in codes(report, "warning")
    origins = [(augmentation @ loader.mapping(k))[:3, 3] for k in (2, 3)]
    report = audit(loader.drive, {**sample, "origins": origins})
    share = len(loader.frame(1).usable()) / len(target)
    assert f"{share:.1%} of the rays" in finding(report, "origin-misplaced").message


def test_an_unmatched_sample_never_passes_and_brings_no_other_doubt(drives, audit, random):
    loader = drives("simulated")
    sound = loader.forecasting(random)
    noise = {**sound, **{key: random.uniform(-40, 40, sound[key].shape) for key in "14"}}
    for samples in [[noise], [sound, sound, noise]]:
        assert codes(audit(loader.drive, *samples), "inconclusive") == ["samples-unmatched"]


def test_rays_on_the_car_fail(drives, audit, random):
    loader = drives("nuscenes")
    sample = loader.but(labels=False, origins=False).forecasting(random)
    plain = {"now": loader.frame(0).points(), "meta.path": sample["meta.path"]}
    later = moved(loader.frame(1).points(), loader.mapping(1))
    assert codes(audit(loader.drive, {**plain, "later": later})) == ["rays-hit-ego"]


def test_a_future_starved_to_a_few_rows_of_a_tuple_is_not_overlooked(drives, audit, random):
    loader = drives("simulated").but(future=(1,), origins=False, labels=False)
    sample = loader.forecasting(random)
    report = audit(loader.drive, {**sample, "4": subset(sample["4"], 7, random)})
    assert codes(report) == ["future-rays-starved"]


def test_voxel_units_are_given_by_the_config(drives, audit, random):
    loader = drives("simulated")
    sample = loader.but(origins=False).forecasting(random)
    sample["1"] = (sample["1"] - [-54, -54, -5]) / [0.1, 0.1, 0.2]
    assert audit(loader.drive, sample).verdict == "inconclusive"
    units = {"sample.metres_per_unit": [0.1, 0.1, 0.2], "sample.zero_m": [-54, -54, -5]}
    audit(loader.drive, sample, set=units).assert_passed()


def test_compare_reads_every_cloud_and_every_origin(drives, random, tmp_path):
    base = drives("simulated").forecasting(random)
    arms = {
        "base": base,
        "off": {key: base[key] for key in ["1", "2", "meta.path"]},
        "3": {**base, "3": base["3"] + [[0], [0], [0.5]]},
        "4": {**base, "4": base["4"][::2], "5": base["5"][::2]},
    }
    for name, sample in arms.items():
        (tmp_path / name / "worker").mkdir(parents=True)
        np.savez(tmp_path / name / "worker" / f"{name}.npz", **sample)
    output = command("compare", tmp_path / "base", tmp_path / "off")
    assert "SAME" in output and "Only one arm has `4`" in " ".join(output.split())
    for key in "34":
        output = command("compare", tmp_path / "base", tmp_path / key, code=1)
        assert f"UNEXPECTED  {key}:" in output and "1 unexpected" in output

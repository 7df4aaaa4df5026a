"""How the arrays of a sample are read: no way of storing or naming one may hide a fault."""

import numpy as np
import pipeline
import pytest
from conftest import SAMPLES, codes
from loaders import Drive, Loader, as_history, draw_augmentation


@pytest.fixture(scope="module")
def loader():
    root = SAMPLES / "once"
    return Loader(Drive(root, pipeline.once_frames(root, "000001"), 0.5), 3, (-2, -1), (1, 2, 3))


def test_a_named_present_is_not_replaced_by_a_later_scan(loader, audit, random):
    sound = loader.but(past=(), future=(1, 2, 3)).merged(random)
    later = loader.but(present=loader.present + 3, past=(-2, -1), future=()).merged(random)
    assert not audit(loader.drive, {**sound, "points": later["points"]}).passed
    assert audit(loader.drive, later).passed


def test_an_origin_that_is_not_a_number_never_passes(loader, audit, random):
    sample = loader.forecasting(random)
    origins = sample.pop("3")
    assert audit(loader.drive, {**sample, "origins": origins}).passed
    origins[1] = np.nan
    assert not audit(loader.drive, {**sample, "origins": origins}).passed


def test_three_origins_may_be_columns(loader, audit, random):
    sample = loader.forecasting(random)
    origins = sample.pop("3").T
    assert audit(loader.drive, {**sample, "origins": origins}).passed
    assert "origin-misplaced" in codes(audit(loader.drive, {**sample, "origins": origins + 1}))


def test_named_labels_that_cut_across_scans_are_wrong(loader, audit, random):
    sample = loader.but(origins=False).forecasting(random)
    labels = sample.pop("5")
    sample["output_points"] = sample.pop("4")
    assert audit(loader.drive, {**sample, "output_tindex": labels}).passed
    report = audit(loader.drive, {**sample, "output_tindex": random.permutation(labels)})
    assert "time-label-wrong" in codes(report)


def test_a_scene_is_not_dropped_for_its_name(loader, audit, random):
    sample = as_history(loader).merged(random)
    warped = loader.scan(1, draw_augmentation(random), random) * [1.5, 0.6, 1]
    assert audit(loader.drive, sample).passed
    assert not audit(loader.drive, {**sample, "flow_points": warped}).passed

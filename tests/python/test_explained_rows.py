"""Rows that are not exactly returns: averages, query points, pasted objects and deskewed scans."""

import itertools

import numpy as np
import pipeline
import pytest
from conftest import codes, last_line, offsets, randoms
from loaders import as_history, draw_augmentation
from pipeline import moved, subset
from scipy.spatial.transform import Rotation


def test_a_near_scan_is_not_taken_for_voxel_averages(drives, audit):
    """The sweep lands within centimetres of the keyframe's returns, as their averages would."""
    loader = as_history(drives("nuscenes")).but(labels=False)
    for random, noise in itertools.product(randoms("averages"), ["exact", "voxel averages"]):
        report = audit(loader.drive, loader.but(noise=noise).merged(random))
        report.assert_passed()
        assert len({pair["future"] for pair in report.to_dict()["pairs"] if pair["offset"]}) == 1
        assert (report.to_dict()["clouds"][0]["noise_m"] is None) == (noise == "exact")


@pytest.mark.parametrize("labels", [True, False])
def test_query_points_of_two_scans_of_a_standing_car_pass(drives, audit, labels):
    loader = drives("standing").but(future=(0, 1), labels=labels)
    for random in randoms("standing queries"):
        sample = loader.queries(random)
        audit(loader.drive, sample, set={"gates.allow": "no-motion"}).assert_passed()


def test_queries_far_behind_their_returns_are_unexplained(drives, audit):
    loader = drives("simulated")
    for random in randoms("far behind"):
        ends = subset(loader.frame(1).usable(), 1000, random)
        behind = 1 + random.random((1000, 1)) / np.linalg.norm(ends, axis=1)[:, None]
        rows = np.vstack([ends, ends * behind, *(ends * random.random((3, 1000, 1)))])
        sample = {"lidar": loader.frame(0).usable(), "queries": moved(rows, loader.mapping(1))}
        report = audit(loader.drive, loader.named(sample, random))
        assert codes(report, "inconclusive") == ["rows-unexplained"]


def test_what_noise_can_hide_is_named_in_the_last_line(drives, audit, random):
    def line(loader, noise):
        sample = as_history(loader).but(noise=noise, labels=False).merged(random)
        return last_line(audit(loader.drive, sample, set={"gates.allow": "no-motion"}))

    for drive, words in [("standing", "look alike"), ("kitti_turn", "small shifts")]:
        assert words in line(drives(drive), "5 cm jitter")
        assert words not in line(drives(drive), "exact")


@pytest.mark.parametrize("drive", ["simulated", "kitti_run", "nuscenes"])
def test_deskewing_is_named_and_is_no_pose_fault(drives, audit, drive):
    loader = drives(drive).but(past=(), future=(1,))
    travel = loader.mapping(1)[:3, 3] * min(1, 0.1 / loader.drive.step_s)

    def deskewed(offset, augmentation):
        points = loader.frame(offset).usable()
        lag = np.arctan2(points[:, 1], points[:, 0])[:, None] / (2 * np.pi)
        return moved(points + lag * travel, augmentation @ loader.mapping(offset))

    for random, both in itertools.product(randoms("deskew"), [True, False]):
        augmentation = draw_augmentation(random)
        now = deskewed(0, augmentation) if both else loader.scan(0, augmentation, random)
        sample = loader.named({"now": now, "later": deskewed(1, augmentation)}, random)
        report = audit(loader.drive, sample)
        assert report.verdict == "inconclusive", report.render("text")
        assert len(codes(report, "inconclusive")) == 1
        message = report.findings[0].message
        assert "the loader deskews" in message and "explained" in message


def test_objects_cut_from_other_scans_are_pasted_and_no_sweeps(drives, audit, random):
    loader, augmentation = drives("simulated"), draw_augmentation(random)
    source = loader.frame(-2).usable()
    cars = source[
        (np.abs(source[:, 2] + 0.9) < 0.6) & (np.abs(source[:, :2]) < [6.5, 15]).all(axis=1)
    ]
    sweeps = loader.cloud([-1, 0], augmentation, [0, 0], random)[:, :3]
    rows = np.vstack([sweeps, moved(cars, augmentation)])
    report = audit(loader.drive, loader.named({"points": rows}, random))
    assert report.passed and offsets(report) == {"points": ("input", [-1, 0])}
    assert "objects-pasted" in codes(report, "note")


@pytest.mark.parametrize(("scale", "steps"), [(0.98, 0), (1.004, 0), (1, 3), (0.98, 4)])
def test_rows_that_stay_on_their_rays_are_not_taken_for_query_points(
    drives, audit, random, scale, steps
):
    """The simulated lidar has 290 even azimuth steps, so these keep each row on some ray."""
    loader = drives("simulated")
    turn = Rotation.from_euler("z", 2 * np.pi * steps / 290).as_matrix()
    change = pipeline.rigid(scale * turn)

    def verdict(of_present, of_future):
        now, later = loader.scan(0, of_present, random), loader.scan(1, of_future, random)
        return audit(loader.drive, loader.named({"now": now, "later": later}, random))

    verdict(change, change @ loader.mapping(1)).assert_passed()
    wrong = verdict(np.eye(4), loader.mapping(1) @ change)
    assert wrong.to_dict()["pairs"][0]["conventions"]["recorded"]["target_error_m"] > 0.04


def test_free_and_occupied_queries_of_one_future_are_one_part(drives, audit, random):
    loader = drives("simulated")
    ends = subset(loader.frame(1).usable(), 2000, random)
    on_rays = np.vstack([ends * random.random((2000, 1)), ends * 1.001])
    sample = {"0": loader.frame(0).usable(), "1": moved(on_rays, loader.mapping(1))}
    sample["2"] = np.arange(4000) // 2000
    audit(loader.drive, loader.named(sample, random)).assert_passed()

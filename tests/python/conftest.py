import os
import shutil
import subprocess
import sys
from pathlib import Path

import lidar_audit
import loaders
import numpy as np
import pipeline
import pytest
from loaders import Drive, Loader
from pipeline import Pair

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = ROOT / "sample_scans"
TRIALS = int(os.environ.get("LIDAR_AUDIT_TRIALS", 2))


def randoms(*key):
    return [np.random.default_rng([seed, *repr(key).encode()]) for seed in range(TRIALS)]


def real(name):
    if "LIDAR_AUDIT_DATA" not in os.environ:
        pytest.skip("needs real scans in LIDAR_AUDIT_DATA")
    return Path(os.environ["LIDAR_AUDIT_DATA"]) / name


def make_pair(name):
    """A pair in which the car moves and turns."""
    root = real(name.split()[1]) if name.startswith("real") else SAMPLES / name
    frames = {
        "once": lambda: pipeline.once_frames(root, "000001")[4:6],
        "nuscenes": lambda: pipeline.nuscenes_frames(root)[4:6],
        "real once": lambda: pipeline.once_frames(root, "000076"),
        "real nuscenes": lambda: pipeline.nuscenes_frames(root)[:2],
        "real kitti": lambda: pipeline.kitti_frames(root)[94:96],
    }
    return Pair(root, *frames[name]())


@pytest.fixture(params=["once", "nuscenes", "real once", "real nuscenes", "real kitti"])
def any_pair(request):
    return make_pair(request.param)


@pytest.fixture
def pair():
    return make_pair("once")


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def audit(tmp_path):
    """Saves samples with plain numpy, and audits them."""

    def run(pair, *samples, save=np.savez, **options):
        for old in tmp_path.glob("*.npz"):
            old.unlink()
        for index, sample in enumerate(samples):
            save(tmp_path / f"{index}.npz", **sample)
        return lidar_audit.check(pair.root, tmp_path, **options)

    return run


def codes(report, severity="error"):
    return [finding.code for finding in report.findings if finding.severity == severity]


def finding(report, code):
    [found] = [finding for finding in report.findings if finding.code == code]
    return found


def command(*arguments, code=0):
    words = [sys.executable, "-m", "lidar_audit", *map(str, arguments)]
    done = subprocess.run(words, capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


def program(name):
    """CI installs these, so there a missing one must not hide a test."""
    if not shutil.which(name) and not os.environ.get("CI"):
        pytest.skip(f"needs {name}")
    return shutil.which(name)


@pytest.fixture(scope="session")
def drives(tmp_path_factory):
    def kitti_run():
        frames = pipeline.kitti_frames(real("kitti_run"))[10:20]
        return Loader(Drive(real("kitti_run"), frames, 0.1), 3, (-2, -1), (1, 2, 4))

    def kitti_turn():
        drive = loaders.folder_drive(real("kitti_turn"), tmp_path_factory.mktemp("turn"))
        return Loader(drive, 2, (-2, -1), (1, 2, 3))

    def once(root, sequence, *window):
        return Loader(Drive(root, pipeline.once_frames(root, sequence), 0.5), *window)

    makers = {
        "simulated": lambda: once(SAMPLES / "once", "000001", 3, (-2, -1), (1, 2, 3)),
        "kitti_run": kitti_run,
        "kitti_turn": kitti_turn,
        "nuscenes": lambda: Loader(
            loaders.nuscenes_drive(real("nuscenes"), 0, 2, 0.05), 0, (), (1,)
        ),
        "once": lambda: once(real("once"), "000076", 0, (), (1,)),
        "standing": lambda: once(real("once"), "000113", 0, (), (1,)),
    }
    made = {}
    return lambda name: made.get(name) or made.setdefault(name, makers[name]())


def offsets(report):
    return {
        cloud["name"]: (cloud["role"], cloud["offsets"]) for cloud in report.to_dict()["clouds"]
    }


def last_line(report):
    return " ".join(report.render("text").rsplit("\n\n", 1)[1].split())

"""Runs the commands and snippets of the README and the docs, in a scratch copy of a user's fork."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import lidar_audit
import numpy as np
import pytest
import yaml
from conftest import ROOT, command, make_pair, program
from pipeline import sample

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# Building and installing are what .ci/run itself does, and the benchmark is no test.
NOT_RUN = ("tests/run", "pip install", "cargo install", "benches/run")
STAND_INS = {
    "cargo": 'shift 3; exec lidar-audit "$@"',
    "sbatch": 'for task in $(seq 0 "${2##*-}"); do SLURM_ARRAY_TASK_ID=$task sh -c "$4" || exit; done',
}


TRAIN = """
import sys
sys.path.insert(0, "examples")
from future_rays import FutureRays
from torch.utils.data import DataLoader

class NoFuture(FutureRays):
    def __getitem__(self, index):
        sample = super().__getitem__(index)
        return {key: sample[key] for key in ("frame_id", "points")}

DataLoader(NoFuture() if "no_future" in sys.argv[-1] else FutureRays(), shuffle=True)
"""


def needs_torch(text):
    return bool(
        re.search(r"^import torch|lidar-audit run \S+ ?.*\.py|^from future_rays", text, re.M)
    )


def run_page(folder, page):
    shown = (ROOT / "reports/once_as_inspected/report.txt").read_text()
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.M | re.S):
        if language == "mermaid":
            continue
        if language == "text":
            assert all(part in shown for part in text.split("\n\n")), text
        else:
            shown += run_block(folder, language, text)


def help_examples(*words):
    examples = command(*words, "--help").split("Examples:\n")[1].split("\n\n")[0]
    return [line.strip() for line in examples.replace("\\\n", "").strip().splitlines()]


@pytest.fixture
def fork(tmp_path, monkeypatch):
    lay_out(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(ROOT / "examples")
    # The help wraps to the terminal, and a wrapped example cannot be pasted.
    monkeypatch.setenv("COLUMNS", "80")
    return tmp_path


def lay_out(folder):
    """A fork with the two arms of an ablation, and a recording of each."""
    for name in ["configs", "sample_scans"]:
        (folder / name).symlink_to(ROOT / name)
    shutil.copytree(ROOT / "examples", folder / "examples")
    models = folder / "tools/cfgs/once_models"
    models.mkdir(parents=True)
    for name, weight in [("mine", 1), ("no_future", 0)]:
        (models / f"{name}.yaml").write_text(
            "DATA_CONFIG: {DATASET: ONCEDataset, DATA_PATH: ../sample_scans/once,\n"
            "  POINT_CLOUD_RANGE: [-75, -75, -5, 75, 75, 3]}\n"
            f"MODEL: {{FUTURE_LOSS_WEIGHT: {weight}, HEADS: [{{NUM_RAYS: 940}}]}}\n"
        )
    emitted = sample(make_pair("once"), np.random.default_rng(0))
    lidar_audit.Recorder(folder / "rec").add(**emitted)
    lidar_audit.Recorder(folder / "rec-off").add(emitted["present_id"], emitted["present_points"])
    (folder / "tools/train.py").write_text(TRAIN)
    (folder / "bin").mkdir()
    for name, script in STAND_INS.items():
        (folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / "bin" / name).chmod(0o755)


def run_commands(folder, lines):
    path = os.pathsep.join(
        [str(folder / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]
    )
    environment = {**os.environ, "PATH": path, "GITHUB_STEP_SUMMARY": "summary.md"}
    shown = ""
    for line in lines:
        if "| parallel" in line:
            program("parallel")
        if line.startswith("pdflatex"):
            program("pdflatex")
        if not line.startswith(NOT_RUN):
            done = subprocess.run(
                ["bash", "-c", line], cwd=folder, env=environment, capture_output=True, text=True
            )
            expected = re.search(r"# exits (\d)", line)
            assert done.returncode == (int(expected[1]) if expected else 0), (
                line + done.stdout + done.stderr
            )
            shown += done.stdout
    return shown


def run_python(source):
    """Gives the snippet the names that the code around it would."""
    emitted = sample(make_pair("once"), np.random.default_rng(0))
    names = {
        "frame_id": emitted["present_id"],
        "points": emitted["present_points"],
        "ray_ends": emitted["future_points"],
        "ray_origin": emitted["future_origins"],
    }
    exec(source, names)


def run_block(folder, language, text):
    """Gives what the block's commands print."""
    if language == "sh":
        return run_commands(folder, text.splitlines())
    if language == "python":
        run_python(text)
    elif language == "toml":
        (folder / "snippet.toml").write_text(text)
        assert lidar_audit.check(folder / "snippet.toml").rows
    else:
        parsed = yaml.safe_load(text)
        job = parsed.get("jobs", parsed)["geometry"]
        run_commands(
            folder, job.get("script") or [step["run"] for step in job["steps"] if "run" in step]
        )
    return ""

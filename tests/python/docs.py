"""Runs the commands and snippets of the README and the docs, in a scratch copy of a user's fork."""

import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import lidar_audit
import numpy as np
from conftest import ROOT, make_pair

from pipeline import emit, sample

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# Building and installing are what .ci/run itself does, and the benchmark is no test.
NOT_RUN = ("tests/run", "pip install", "cargo install", "benches/run")
STAND_INS = {
    "cargo": 'shift 3; exec lidar-audit "$@"',
    "sbatch": 'for task in $(seq 0 "${2##*-}"); do SLURM_ARRAY_TASK_ID=$task sh -c "$4" || exit; done',
}


def blocks(page, needing_torch):
    found = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [
        block
        for block in found
        if bool(re.search("import torch|python examples/", block[1])) == needing_torch
    ]


def lay_out(folder):
    """A fork with the two arms of an ablation, and a recording of each."""
    for name in ["configs", "sample_scans", "examples"]:
        (folder / name).symlink_to(ROOT / name)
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
    (folder / "record.py").write_text(
        "import shutil, sys\nshutil.copytree('rec', sys.argv[1], dirs_exist_ok=True)"
    )
    (folder / "bin").mkdir()
    for name, script in STAND_INS.items():
        (folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / "bin" / name).chmod(0o755)


def run_commands(folder, lines):
    path = os.pathsep.join(
        [str(folder / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]
    )
    environment = {**os.environ, "PATH": path, "GITHUB_STEP_SUMMARY": "summary.md"}
    for line in lines:
        if not line.startswith(NOT_RUN):
            done = subprocess.run(
                ["bash", "-c", line], cwd=folder, env=environment, capture_output=True, text=True
            )
            expected = re.search(r"# exits (\d)", line)
            assert done.returncode == (int(expected[1]) if expected else 0), (
                line + done.stdout + done.stderr
            )


def run_python(folder, source):
    """Gives the snippet what its framework would, and audits whatever it records."""
    pair, recording = make_pair("once"), folder / f"snippet-{abs(hash(source))}"
    emitted = sample(pair, np.random.default_rng(0))
    own = emit(pair, np.eye(4), np.eye(4), pair.present.points(), pair.future.usable())
    renamed = {"frame_id": "present_id", "lidar_path": "present_id", "points": "present_points"}
    renamed |= {"future_frame_id": "future_id", "future_lidar_path": "future_id"}
    item = {**emitted, **{name: emitted[key] for name, key in renamed.items()}}
    present, future = (
        {"sample_idx": own[f"{s}_id"], "points": own[f"{s}_points"]} for s in ("present", "future")
    )
    names = {
        **emitted,
        "lidar_audit": lidar_audit,
        "recorder": lidar_audit.Recorder(recording),
        "data_dict": item,
        "TRANSFORMS": SimpleNamespace(register_module=lambda: lambda made: made(recording)(item)),
        "present": present,
        "futures": [future],
        "future2ref_lidar_transform": [pair.mapping().T],
    }
    exec(source.replace('"rec"', repr(str(recording))), names)
    if ".add(" in source:
        lidar_audit.check(pair.root, recording).assert_passed()


def run_block(folder, language, text):
    if language == "sh":
        run_commands(folder, text.splitlines())
    elif language == "python":
        run_python(folder, text)
    elif language == "toml":
        (folder / "snippet.toml").write_text(text)
        assert lidar_audit.check(folder / "snippet.toml").rows
    elif language == "yaml":
        import yaml

        parsed = yaml.safe_load(text)
        job = parsed.get("jobs", parsed)["geometry"]
        run_commands(
            folder, job.get("script") or [step["run"] for step in job["steps"] if "run" in step]
        )
    else:
        shown = (ROOT / "reports/once_as_inspected/report.txt").read_text()
        assert all(part in shown for part in text.split("\n\n")), text

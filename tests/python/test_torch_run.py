"""`lidar-audit run` on small training scripts, with real torch."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT

pytest.importorskip("torch")

HEAD = """\
import sys, torch, forks
from torch.utils.data import *
print("the script's own output")
sound, faulty = forks.MergedSweeps(), forks.MergedSweeps(["translation-dropped"])
"""
TRAIN = """
try:
    for batch in loader:
        open("trained", "w")
finally:
    open("checkpoint", "w")
"""


@pytest.fixture
def run(tmp_path):
    def run_script(source, *options, code=0, command=("train.py",)):
        (tmp_path / "train.py").write_text(HEAD + source)
        done = subprocess.run(
            [sys.executable, "-m", "lidar_audit", "run", "--format=json", *options, *command],
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": str(Path(__file__).parent)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == code, done.stderr + "".join(
            re.findall('"message".*', done.stdout)
        )
        assert "the script's own output" in done.stderr
        assert not (tmp_path / "trained").exists() and not (tmp_path / "checkpoint").exists()
        return done.stderr if code == 2 else json.loads(done.stdout)

    return run_script


@pytest.mark.parametrize(
    ("shape", "options", "code"),
    [
        ("MergedSweeps", [], "sweep-misplaced"),
        ("LabelledFutures", [], "future-misplaced"),
        ("OwnFrames", ["--set", "sample.matrices=to_present"], "future-misplaced"),
        ("QueryPoints", [], "future-misplaced"),
    ],
)
def test_each_shape_passes_when_sound_and_fails_by_name_when_not(run, shape, options, code):
    source = f"loader = DataLoader(forks.{shape}(sys.argv[1:]), shuffle=True, num_workers=2)"
    report = run(source + TRAIN, *options)
    assert all(cloud["unexplained_share"] <= 0.02 for cloud in report["clouds"])
    report = run(source + TRAIN, *options, command=["train.py", "translation-dropped"], code=1)
    [found] = [finding for finding in report["findings"] if finding["code"] == code]
    assert "pipeline.py:" in found["worst"]["read_at"]
    assert ["translation-dropped"] in found["faults"]


TAKES_THE_SOUND_ONE = {
    "wrappers and a distributed sampler": """
DataLoader(faulty, sampler=DistributedSampler(faulty, 2, 0, shuffle=False))
both = Subset(ConcatDataset([faulty, sound]), range(4, 8))
loader = DataLoader(both, batch_sampler=BatchSampler(DistributedSampler(both, 2, 0), 1, False))
sys.exit("the loader was not taken as it was made")
""",
    "an iterable": """
class Stream(IterableDataset):
    def __iter__(self):
        while True:
            yield sound[0]
            yield None
DataLoader(faulty)
loader = DataLoader(Stream(), num_workers=2)
"""
    + TRAIN,
    "one spawned process": """
def main(rank):
    import os
    os.chdir("/")
    DataLoader(sound, shuffle=True)
torch.multiprocessing.spawn(main, nprocs=1)
""",
    "Lightning": """
import pytorch_lightning as lightning
class Model(lightning.LightningModule):
    def training_step(self, batch): open("trained", "w")
    def validation_step(self, batch): pass
    def configure_optimizers(self): pass
    def val_dataloader(self): return DataLoader(faulty)
    def train_dataloader(self): return DataLoader(sound, num_workers=2)
lightning.Trainer(accelerator="cpu", logger=False, max_epochs=1).fit(Model())
""",
    "mmengine": """
from mmengine.model import BaseModel
from mmengine.runner import Runner
class Model(BaseModel):
    def forward(self, **batch): open("trained", "w")
model = Model()
model.layer = torch.nn.Linear(1, 1)
loader = dict(dataset=sound, sampler=dict(type="DefaultSampler", shuffle=True), num_workers=2)
Runner(model, "work", train_dataloader=loader, train_cfg=dict(by_epoch=True, max_epochs=1),
       optim_wrapper=dict(optimizer=dict(type="SGD", lr=1))).train()
""",
}


@pytest.mark.parametrize("script", TAKES_THE_SOUND_ONE)
def test_it_takes_the_training_set(run, tmp_path, script):
    run(TAKES_THE_SOUND_ONE[script], "--samples=4", "--out=audit")
    assert (tmp_path / "audit/report.html").exists()
    assert list(tmp_path.glob("audit/recording/*.npz"))


def test_a_module_runs_too_and_another_loader_can_be_chosen(run):
    source = """
assert __name__ == "__main__" and sys.argv[1:] == ["--out", "its own"]
DataLoader(faulty, shuffle=True), DataLoader(sound)
"""
    run(source, "--loader=2", command=["-m", "train", "--out", "its own"])


def test_a_training_config_among_the_arguments_gives_the_volume(run):
    config = ROOT / "configs/openpcdet_once.yaml"
    source = "DataLoader(forks.LabelledFutures(), shuffle=True)"
    report = run(source, command=["train.py", f"--cfg_file={config}"])
    assert report["protocol"]["config"]["rays"]["volume"] == [-75.2, -75.2, -5, 75.2, 75.2, 3]
    assert "openpcdet_once.yaml" in json.dumps(report["protocol"]["from_training"])


@pytest.mark.parametrize(
    ("source", "causes"),
    [
        ("1 / 0", ['train.py", line 5', "ZeroDivisionError", "made no torch DataLoader"]),
        ("DataLoader(sound); sys.exit(0)", ["exited with 0", "DataLoader 1 (train.py:5)"]),
        ("forks.Windows.emit = None; DataLoader(forks.Windows(), shuffle=True)", ["TypeError"]),
        ("DataLoader([torch.ones(9, 3)], shuffle=True)", ["set `dataset.path`"]),
        ("torch.optim.SGD([torch.ones(1)], lr=1).step(); open('trained', 'w')", ["training step"]),
        ("torch.multiprocessing.spawn(print, nprocs=2)", ["spawns 2 processes"]),
        ("import subprocess; subprocess.run('true', env={'LOCAL_RANK': '1'})", ["one device"]),
    ],
)
def test_a_script_that_gives_no_samples_exits_with_2_and_the_cause(run, source, causes):
    shown = run(source, code=2)
    assert all(cause in shown for cause in causes), shown

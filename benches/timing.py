"""Runs a command, and measures its time and memory."""

import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
TOOL = ROOT / "target/release/lidar-audit"


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    output: bytes

    def json(self) -> Any:
        return json.loads(self.output)


def once(command: list[Any], codes: tuple[int, ...]) -> Run:
    # Through GNU time, since a child of this process would inherit its peak memory.
    words = ["/usr/bin/time", "--quiet", "--format=%U %S %M", *map(str, command)]
    # The peers have a process for each core already, and the OpenBLAS overrides only slow numpy.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS")}
    environment["OPENBLAS_NUM_THREADS"] = "1"
    start = time.perf_counter()
    done = subprocess.run(words, capture_output=True, env=environment, check=False)
    seconds = time.perf_counter() - start
    if done.returncode not in codes:
        raise SystemExit(f"{words} exited with {done.returncode}:\n{done.stderr.decode()}")
    user, system, peak_kb = map(float, done.stderr.split()[-3:])
    return Run(seconds, user + system, peak_kb * 1024 / 1e6, done.stdout)


def in_turn(*commands: list[Any], rounds: int = 3, codes: tuple[int, ...] = (0,)) -> list[Run]:
    """Each command's fastest run. They take turns, so that a busy moment costs them all alike."""
    runs = [[once(command, codes) for command in commands] for _ in range(rounds)]
    return [min(own, key=lambda run: run.seconds) for own in zip(*runs, strict=True)]


def build() -> Path:
    """Builds the command and the library's driver, and gives the driver."""
    command = ["cargo", "build", "--release", "--bins", "--bench=driver", "--message-format=json"]
    lines = subprocess.run(
        command, cwd=ROOT, stdout=subprocess.PIPE, check=True
    ).stdout.splitlines()
    built = [json.loads(line) for line in lines]
    return next(Path(b["executable"]) for b in built if b.get("target", {}).get("name") == "driver")

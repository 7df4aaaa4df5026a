"""The benchmark. Each case makes its inputs, checks that the figures agree, and prints ratios."""

import argparse
import json
import os
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import inputs
import loader
import numpy as np
import peer
import small_gicp
import whole_samples
from inputs import Array, Seed, usable
from timing import ROOT, TOOL, Run, build, in_turn


@dataclass
class Bench:
    seeds: dict[str, Seed]
    driver: Path
    work: Path

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.work))


def figures(pair: dict[str, Any], convention: str) -> list[float]:
    own = pair["conventions"][convention]
    spreads = [*own["distance_m"].values(), *own["structure_distance_m"].values()]
    return [own["rays"]["valid"], own["target_error_m"], *spreads]


def check(bench: Bench) -> Iterator[str]:
    yield "| scans | pairs | ours (s) | nanoflann (s) | ratio | scipy (s) | ratio |"
    for size, seed in bench.seeds.items():
        for layout, sequences, frames in [("150 apart", 150, 2), ("150 in a row", 1, 151)]:
            config = inputs.write_dataset(bench.folder(), seed, sequences, frames)
            scripts = [
                [sys.executable, peer.__file__, name, config.parent]
                for name in ("nanoflann", "scipy")
            ]
            ours, *peers = in_turn([TOOL, "check", config, "--format=json"], scripts[0], rounds=2)
            peers += in_turn(scripts[1], rounds=1)
            for run in peers:
                for pair, theirs in zip(ours.json()["pairs"], run.json(), strict=True):
                    for name, expected in theirs.items():
                        gaps = np.abs(np.subtract(figures(pair, name), expected))
                        assert gaps[0] <= 3 and gaps[1:].max() < 1e-3, (pair["present"], name, gaps)
            ratios = " | ".join(
                f"{run.seconds:.2f} | {run.seconds / ours.seconds:.1f}" for run in peers
            )
            yield f"| {size} | {layout} | {ours.seconds:.2f} | {ratios} |"


def drive(bench: Bench, task: str, scans: list[Array], matrices: Any) -> Any:
    paths = [bench.work / name for name in ("present.bin", "future.bin")]
    for path, points in zip(paths, scans, strict=True):
        points.astype(np.float32).tofile(path)
    return in_turn([bench.driver, task, *paths, json.dumps(matrices)], rounds=1)[0].json()


def our_search(bench: Bench, scans: list[Array], mappings: list[Array]) -> Any:
    return drive(bench, "search", scans, [mapping[:3].ravel().tolist() for mapping in mappings])


def peer_search(scans: list[Array], mappings: list[Array]) -> list[float]:
    queries = [inputs.moved(scans[1], mapping).astype(np.float32) for mapping in mappings]

    def distances() -> list[Array]:
        return list(map(peer.searcher("nanoflann", scans[0]), queries))

    fastest_ms = min(timeit.repeat(distances, number=1, repeat=7)) * 1e3
    return [fastest_ms, *(found.mean(dtype=float) for found in distances())]


def search(bench: Bench) -> Iterator[str]:
    yield "| scans | future | ours (ms) | nanoflann (ms) | ratio |"
    for size, seed in bench.seeds.items():
        scans = usable(seed)
        turned = seed.present_from_future.copy()
        turned[:3, 3] = 0
        near = [np.eye(4), turned, seed.present_from_future]
        far = [inputs.yaw(0, (800, 600, 0)) @ mapping for mapping in near]
        for place, mappings in [("near", near), ("1 km away", far)]:
            ours, theirs = our_search(bench, scans, mappings), peer_search(scans, mappings)
            assert np.allclose(ours[1:], theirs[1:], rtol=0, atol=1e-3), (ours, theirs)
            yield f"| {size} | {place} | {ours[0]:.1f} | {theirs[0]:.1f} | {theirs[0] / ours[0]:.1f} |"


def peer_registration(scans: list[Array], start: Array) -> tuple[float, Array]:
    """small_gicp's GICP with its defaults, on one thread as ours is."""
    present, future = (scan.astype(float) for scan in scans)

    def align() -> Array:
        return np.asarray(small_gicp.align(present, future, start, num_threads=1).T_target_source)

    return min(timeit.repeat(align, number=1, repeat=7)) * 1e3, align()


def registration(bench: Bench) -> Iterator[str]:
    yield (
        "| scans | start | ours (ms) | small_gicp (ms) | ratio "
        "| ours from the poses (m) | its | our median distance (m) | its |"
    )
    for size, seed in bench.seeds.items():
        scans, poses = usable(seed), seed.present_from_future
        nearest = peer.searcher("nanoflann", scans[0])
        for name, error in [("the poses", np.eye(4)), ("4 m off", inputs.yaw(0.1, (3.2, 2.4, 0)))]:
            start = poses @ error
            our_ms, *rows = drive(bench, "register", scans, start[:3].ravel().tolist())
            their_ms, theirs = peer_registration(scans, start)
            placed = [inputs.moved(scans[1], fit) for fit in (np.reshape(rows, (3, 4)), theirs)]
            posed = inputs.moved(scans[1], poses)
            errors = [np.linalg.norm(points - posed, axis=1).mean() for points in placed]
            errors += [np.median(nearest(points.astype(np.float32))) for points in placed]
            times = f"{our_ms:.1f} | {their_ms:.1f} | {their_ms / our_ms:.1f}"
            yield f"| {size} | {name} | {times} | {' | '.join(f'{e:.3f}' for e in errors)} |"


def degenerate(bench: Bench) -> Iterator[str]:
    yield "| points | 100,000 (ms) | 1,000,000 (ms) | growth |"
    random = np.random.default_rng(0)
    shapes: dict[str, Callable[[Array], Array]] = {
        "one point, repeated": lambda box: box * 0 + 5,
        "100 points, repeated": lambda box: box[random.integers(100, size=len(box))],
        "a plane": lambda box: box * [1, 1, 0],
        "a line along x": lambda box: box * [1, 0, 0],
        "a diagonal line": lambda box: box[:, :1] * [1, 1, 1],
    }
    for name, shape in shapes.items():
        clouds = [
            [shape(random.uniform(-50, 50, (n, 3))) for _ in range(2)] for n in (10**5, 10**6)
        ]
        small, large = (
            our_search(bench, scans, [inputs.yaw(0.02, (1, 0.5, 0))])[0] for scans in clouds
        )
        yield f"| {name} | {small:.1f} | {large:.1f} | {large / small:.1f} |"


def tables(bench: Bench) -> Iterator[str]:
    folder = inputs.write_tables(bench.folder())
    paths = [folder / "sample_data.json", folder / "ego_pose.json"]
    load = "import json, os, sys; t = [json.load(open(p)) for p in sys.argv[1:]]; os._exit(0)"
    ours = [
        [TOOL, "check", folder.parent, "--format=json", f"--set=pairs.frames={f}"]
        for f in ("keyframes", "all")
    ]
    theirs, *runs = in_turn([sys.executable, "-c", load, *paths], *ours, rounds=2, codes=(0, 3))
    yield f"| {sum(path.stat().st_size for path in paths) / 1e9:.2f} GB of tables | time (s) | ratio | peak (MB) |"
    yield from against("`json.load`", theirs, runs, [34_149, 328_887])


def against(name: str, theirs: Run, ours: list[Run], frames: list[int]) -> Iterator[str]:
    yield f"| {name} | {theirs.seconds:.2f} | 1.0 | {theirs.peak_mb:.0f} |"
    for run, count in zip(ours, frames, strict=True):
        assert run.json()["coverage"]["frames"] == count, run.json()["coverage"]["frames"]
        ratio = theirs.seconds / run.seconds
        yield f"| `check`, {count:,} lidar frames | {run.seconds:.2f} | {ratio:.1f} | {run.peak_mb:.0f} |"


def scaling(bench: Bench) -> Iterator[str]:
    yield "| pairs | threads | time (s) | ms a pair | peak (MB) |"
    config = inputs.write_dataset(bench.folder(), bench.seeds["nuscenes"], 200, 51, distinct=4)
    settings = [(1000, 1), (1000, 2), (10_000, 2)]
    commands = [
        [
            TOOL,
            "check",
            config,
            f"--threads={threads}",
            f"--set=dataset.sequences={list(range(pairs // 50))}",
        ]
        for pairs, threads in settings
    ]
    for (pairs, threads), run in zip(settings, in_turn(*commands, rounds=2), strict=True):
        yield f"| {pairs:,} | {threads} | {run.seconds:.2f} | {run.seconds / pairs * 1e3:.2f} | {run.peak_mb:.0f} |"


def in_python(statement: str) -> list[Any]:
    return [sys.executable, "-c", f"import lidar_audit, sys; {statement}"]


def recording(bench: Bench) -> Iterator[str]:
    yield "| 200 recorded samples | command (a second) | library | Python |"
    for size, seed in bench.seeds.items():
        config = inputs.write_dataset(bench.folder(), seed, 1, 201)
        folder = inputs.write_recording(bench.folder(), config.parent, 200)
        runs = in_turn(
            [TOOL, "check", config, "--recording", folder, "--format=json"],
            [bench.driver, "check", config, folder],
            [*in_python("lidar_audit.check(*sys.argv[1:]).assert_passed()"), config, folder],
            rounds=1,
        )
        assert all(pair["recorded"]["matched"]["future"] for pair in runs[0].json()["pairs"])
        yield f"| {size} | {' | '.join(f'{200 / run.seconds:.0f}' for run in runs)} |"


def simulated_sweeps(bench: Bench) -> whole_samples.Drive:
    folder = bench.folder()
    in_turn([TOOL, "simulate", folder, "--density=3", "--length=41"], rounds=1)
    return whole_samples.nuscenes_drive(folder / "sample_scans/nuscenes")


def drives(bench: Bench) -> Iterator[tuple[str, whole_samples.Drive, list[int], int]]:
    """Each with the presents of its samples, and the scans in a sample."""
    if data := os.environ.get("LIDAR_AUDIT_DATA"):
        drive = whole_samples.kitti_drive(Path(data) / "kitti_run")
        yield "5 KITTI scans", drive, sorted([*range(4, 10)] * 4), 5
    drive = simulated_sweeps(bench)
    yield "10 simulated nuScenes sweeps", drive, [*range(10, len(drive.scans), 10)], 10


def samples(bench: Bench) -> Iterator[str]:
    yield (
        "| a sample | ours (ms) | told script (ms) | ratio | library (ms) | Python (ms) | peak (MB) "
        "| jittered and unlabelled (x sound) | matches nothing (x sound) |"
    )
    for name, drive, presents, sweeps in drives(bench):
        config = bench.folder() / "audit.toml"
        config.write_text(f"[dataset]\npath = '{drive.root}'\n[conventions]\n")
        kinds = ["sound", "jittered and unlabelled", "matches nothing"]
        told = [
            whole_samples.write(bench.folder(), drive, presents, sweeps, kind) for kind in kinds
        ]
        sound, *hard = (path.with_name("recording") for path in told)
        ours, theirs, *others = in_turn(
            [TOOL, "check", config, "--recording", sound, "--format=json"],
            [sys.executable, whole_samples.__file__, told[0]],
            [bench.driver, "check", config, sound],
            [*in_python("lidar_audit.check(*sys.argv[1:])"), config, sound],
            rounds=2,
        )
        expected = [own for sample in theirs.json() for own in sample]
        for pair, own in zip(ours.json()["pairs"], expected, strict=True):
            for convention, spreads in own.items():
                found = pair["conventions"][convention]
                ours_too = [*found["distance_m"].values(), *found["structure_distance_m"].values()]
                assert np.allclose(ours_too, spreads, rtol=0, atol=1e-3), (pair["future"], own)
        audits = ([TOOL, "check", config, "--recording", folder] for folder in hard)
        slower = [run.seconds / ours.seconds for run in in_turn(*audits, rounds=1, codes=(0, 3))]
        ms = [f"{run.seconds / len(presents) * 1e3:.0f}" for run in (ours, theirs, *others)]
        cells = [*ms[:2], f"{theirs.seconds / ours.seconds:.1f}", *ms[2:], f"{ours.peak_mb:.0f}"]
        yield f"| {name} | {' | '.join([*cells, *(f'{ratio:.1f}' for ratio in slower)])} |"


def growth(bench: Bench) -> Iterator[str]:
    yield "| what grows | usual | CPU (s) | peak (MB) | ten times | CPU (s) | peak (MB) | growth |"
    drive = simulated_sweeps(bench)

    def recorded(sweeps: int, kind: str) -> Path:
        told = whole_samples.write(bench.folder(), drive, [100, 200, 300, 400], sweeps, kind)
        return told.with_name("recording")

    def linked(count: int) -> Path:
        """Hard links to four samples of two sweeps, to spare the disk."""
        folder, few = bench.folder(), sorted(recorded(2, "sound").iterdir())
        for number in range(count):
            os.link(few[number % len(few)], folder / f"{number}.npz")
        return folder

    sizes: dict[str, tuple[int, Callable[[int], Path]]] = {
        "sweeps in a cloud": (10, lambda sweeps: recorded(sweeps, "sound")),
        "unlabelled sweeps in a cloud": (10, lambda sweeps: recorded(sweeps, "unlabelled")),
        "arrays in a sample": (2, lambda arrays: recorded(arrays, "an array each")),
        "samples": (1000, linked),
    }
    for name, (usual, make) in sizes.items():
        counts = [usual, 10 * usual]
        check = [TOOL, "check", drive.root, "--set=conventions={}", "--recording"]
        small, large = in_turn(*([*check, make(count)] for count in counts), rounds=2)
        cells = (
            f"{count:,} | {run.cpu_seconds:.2f} | {run.peak_mb:.0f}"
            for count, run in zip(counts, (small, large), strict=True)
        )
        yield f"| {name} | {' | '.join(cells)} | {large.cpu_seconds / small.cpu_seconds:.1f} |"


def audit(bench: Bench) -> Iterator[str]:
    yield "| a sample | loader (ms) | with the audit (ms) | ratio | CPU that it adds, over the loader's |"
    root = simulated_sweeps(bench).root
    [run] = in_turn([sys.executable, loader.__file__, root], rounds=1)
    (wall, cpu), (audited_wall, audited_cpu) = run.json()
    times = f"{wall:.0f} | {audited_wall:.0f} | {audited_wall / wall:.1f}"
    yield f"| 10 simulated nuScenes sweeps | {times} | {audited_cpu / cpu - 1:.1f} |"


def infos(bench: Bench) -> Iterator[str]:
    path = inputs.write_infos(bench.work / "infos.pkl", 28_000)
    load = "import os, pickle, sys; infos = pickle.load(open(sys.argv[1], 'rb')); os._exit(0)"
    ours = [TOOL, "check", bench.work, "--format=json", f"--set=dataset.infos={path}"]
    commands = [sys.executable, "-c", load, path], ours, [*ours, "--set=pairs.frames=all"]
    theirs, *runs = in_turn(*commands, rounds=2, codes=(0, 3))
    yield f"| 28,000 frames, {path.stat().st_size / 1e6:.0f} MB | time (s) | ratio | peak (MB) |"
    yield from against("`pickle.load`", theirs, runs, [28_000, 280_700])


def identify(bench: Bench) -> Iterator[str]:
    yield "| scans | `identify`, 50 pairs (s) | `check`, 1,000 pairs (s) | ratio |"
    config = inputs.write_dataset(bench.folder(), bench.seeds["once"], 100, 11, distinct=10)
    commands = (
        [TOOL, "identify", config, "--format=json"],
        [TOOL, "check", config, "--set=rays.count=6144"],
    )
    found, checked = in_turn(*commands, rounds=1)
    assert (found.json()["pairs"], found.json()["readings_tried"]) == (50, 288)
    yield f"| once | {found.seconds:.2f} | {checked.seconds:.2f} | {found.seconds / checked.seconds:.2f} |"


def density(bench: Bench) -> Iterator[str]:
    yield "| returns in a scan | 16 pairs (s) | peak (MB) |"
    for factor in (6, 60):
        folder = bench.folder()
        in_turn([TOOL, "simulate", folder, f"--density={factor}"], rounds=1)
        [run] = in_turn([TOOL, "check", folder / "configs/once.toml"])
        returns = next(folder.glob("sample_scans/once/**/*.bin")).stat().st_size // 16
        yield f"| {returns:,} | {run.seconds:.2f} | {run.peak_mb:.0f} |"


def commands(bench: Bench) -> Iterator[str]:
    yield "| command | 16 small pairs (ms) | 300 KITTI-sized pairs (ms) |"
    large = inputs.write_dataset(bench.folder(), bench.seeds["kitti"], 10, 31, distinct=2)
    times: dict[str, list[float]] = {}
    for config in [ROOT / "configs/once.toml", large]:
        out = bench.folder()
        for index in range(2):
            [shard] = in_turn(
                [TOOL, "check", config, f"--shard={index}/2", "--format=json"], rounds=1
            )
            (out / f"{index}.json").write_bytes(shard.output)
        for name, command in {
            "`check`": [TOOL, "check", config],
            "`check` from the library": [bench.driver, "check", config],
            "`check` from Python, with its start": [
                *in_python("lidar_audit.check(sys.argv[1]).rows"),
                config,
            ],
            "`check --out`": [TOOL, "check", config, "--out", out],
            "`export`": [TOOL, "export", config, "--out", out / "pair.laz"],
            "`identify`": [TOOL, "identify", config],
            "`tables` of a report": [TOOL, "tables", out / "report.json"],
            "`merge`": [TOOL, "merge", out / "0.json", out / "1.json"],
            "`compare`": [TOOL, "compare", out, out],
            "`init`": [TOOL, "init", config],
        }.items():
            times.setdefault(name, []).append(in_turn(command, rounds=1)[0].seconds * 1e3)
    yield from (f"| {name} | {small:.0f} | {big:.0f} |" for name, (small, big) in times.items())


CASES = {
    case.__name__: case
    for case in (
        check,
        search,
        registration,
        degenerate,
        tables,
        scaling,
        samples,
        growth,
        audit,
        recording,
        infos,
        identify,
        density,
        commands,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"some of {', '.join(CASES)}; default: all")
    cases = {name: CASES[name] for name in parser.parse_args().cases or CASES}
    driver, data = build(), os.environ.get("LIDAR_AUDIT_DATA")
    print(f"{'Real' if data else 'Simulated'} scans, {len(os.sched_getaffinity(0))} cores.")
    for name, case in cases.items():
        with tempfile.TemporaryDirectory() as work:
            seeds = (
                inputs.real_seeds(Path(data)) if data else inputs.simulated_seeds(TOOL, Path(work))
            )
            lines = case(Bench(seeds, driver, Path(work)))
            heading = next(lines)
            print(f"\n{name}\n\n{heading}\n|{'---|' * (heading.count('|') - 1)}")
            for line in lines:
                print(line, flush=True)


if __name__ == "__main__":
    main()

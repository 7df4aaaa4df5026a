"""Plain numpy datasets over the simulated nuScenes scans, one for each shape that forks return."""

from pathlib import Path

import numpy as np
import pipeline
from pipeline import Pair, draw_augmentation, moved

ROOT = Path(__file__).resolve().parents[2] / "sample_scans/nuscenes"


class Windows:
    """Item i has keyframe i + 2 as its present. `faults` apply to the mapping of every other scan."""

    def __init__(self, faults=()):
        self.frames, self.faults = pipeline.nuscenes_frames(ROOT)[:8], faults

    def __len__(self):
        return 4

    def __getitem__(self, index):
        present = self.frames[index + 2]
        pairs = {step: Pair(ROOT, present, self.frames[index + 2 + step]) for step in range(-2, 3)}
        scans = {step: pair.future.usable() for step, pair in pairs.items()}
        mappings = {step: pair.mapping(self.faults) for step, pair in pairs.items()}
        random = np.random.default_rng(np.random.randint(2**31))
        return self.emit(present.path.name, scans, mappings, draw_augmentation(random))


def merged(steps, scans, mappings, augmentation):
    """Rows of x, y, z and the step."""
    parts = [moved(scans[step], augmentation @ mappings[step]) for step in steps]
    labels = np.repeat(steps, [len(part) for part in parts])
    return np.column_stack([np.vstack(parts), labels]).astype(np.float32)


class MergedSweeps(Windows):
    def emit(self, name, *geometry):
        points = merged([0, -1, -2], *geometry) * np.float32([1, 1, 1, -0.5])
        return {"points": np.random.permutation(points), "frame_id": name}


class LabelledFutures(Windows):
    def emit(self, name, scans, mappings, augmentation):
        past, future = (merged(s, scans, mappings, augmentation) for s in ([0, -1], [1, 2]))
        origins = np.array([(augmentation @ mappings[step])[:3, 3] for step in (1, 2)])
        return (name,), past[:, :3], -past[:, 3], origins, future[:, :3], future[:, 3] - 1


class OwnFrames(Windows):
    def emit(self, name, scans, mappings, augmentation):
        return {
            "name": name,
            "clouds": [scans[step] for step in (0, 1, 2)],
            "to_present": np.array([mappings[step] for step in (0, 1, 2)]),
            "camera": np.zeros((3, 450, 800), np.uint8),
        }


def queries(scan):
    """Points in the free space before 2000 returns, and then just behind them."""
    returns = np.random.permutation(scan)[:2000]
    depths = np.linalg.norm(returns, axis=1, keepdims=True)
    free = returns * np.random.uniform(0, 1, depths.shape)
    return np.vstack([free, returns * (1 + np.random.uniform(0, 0.1, depths.shape) / depths)])


class QueryPoints(Windows):
    def emit(self, name, scans, *geometry):
        targets = merged([1, 2], {step: queries(scans[step]) for step in (1, 2)}, *geometry)
        is_occupied = np.arange(len(targets)) // 2000 % 2
        return [name, merged([0], scans, *geometry), (targets, is_occupied)]

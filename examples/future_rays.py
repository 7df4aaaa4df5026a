"""A small PyTorch dataset of future rays over the sample scans, with faults to switch on."""

from __future__ import annotations

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.data import Dataset

ONCE = Path(__file__).resolve().parent.parent / "sample_scans/once"
RAYS = 6144
FAULTS = ("quaternion-order", "translation-dropped", "origins-left-behind", "future-not-augmented")


class FutureRays(Dataset):  # type: ignore[misc]
    """Each item is an augmented scan, and rays drawn from the next scan in the same frame."""

    def __init__(self, faults: Collection[str] = ()) -> None:
        if not set(faults) <= set(FAULTS):
            raise ValueError(f"the faults are {FAULTS}")
        self.faults = faults
        self.pairs: list[tuple[dict[str, Any], dict[str, Any]]] = []
        for sequence in sorted(ONCE.glob("data/*/*.json")):
            frames = json.loads(sequence.read_text())["frames"]
            self.pairs += [p for p in zip(frames, frames[1:]) if all(any(f["pose"]) for f in p)]

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, index: int) -> dict[str, Any]:
        present, future = self.pairs[index]
        mapping = torch.linalg.inv(self.world_from(present)) @ self.world_from(future)
        if "translation-dropped" in self.faults:
            mapping[:3, 3] = 0

        augmentation = draw_augmentation()
        for_future = mapping if "future-not-augmented" in self.faults else augmentation @ mapping
        origin = (mapping if "origins-left-behind" in self.faults else for_future)[:3, 3]

        returns = load(future)
        return {
            "frame_id": present["frame_id"],
            "points": moved(load(present), augmentation),
            "ray_ends": moved(returns[torch.randperm(len(returns))[:RAYS]], for_future),
            "ray_origin": origin.float(),
        }

    def world_from(self, frame: dict[str, Any]) -> torch.Tensor:
        x, y, z, w = frame["pose"][:4]
        if "quaternion-order" in self.faults:
            w, x, y, z = frame["pose"][:4]
        skew = torch.tensor([[0, -z, y], [z, 0, -x], [-y, x, 0]], dtype=torch.float64)
        pose = torch.eye(4, dtype=torch.float64)
        pose[:3, :3] += 2 * w * skew + 2 * skew @ skew
        pose[:3, 3] = torch.tensor(frame["pose"][4:], dtype=torch.float64)
        return pose


def load(frame: dict[str, Any]) -> torch.Tensor:
    path = ONCE / "data" / frame["sequence_id"] / "lidar_roof" / f"{frame['frame_id']}.bin"
    points = torch.from_numpy(np.fromfile(path, np.float32).reshape(-1, 4)[:, :3])
    return points[points[:, :2].norm(dim=1) >= 3]


def moved(points: torch.Tensor, transform: torch.Tensor) -> torch.Tensor:
    return (points.double() @ transform[:3, :3].T + transform[:3, 3]).float()


def draw_augmentation() -> torch.Tensor:
    flip, turn, size = torch.rand(3).tolist()
    y, scale = -1 if flip < 0.5 else 1, 0.95 + 0.1 * size
    cos, sin = np.cos((turn - 0.5) * np.pi / 2), np.sin((turn - 0.5) * np.pi / 2)
    transform = torch.eye(4, dtype=torch.float64)
    transform[:3, :3] = scale * torch.tensor([[cos, -sin * y, 0], [sin, cos * y, 0], [0, 0, 1]])
    transform[:3, 3] = 0.5 * torch.randn(3)
    return transform

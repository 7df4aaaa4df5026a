"""A toy training script that knows nothing of the audit. Its arguments are faults to switch on.

lidar-audit run examples/train.py translation-dropped
"""

import sys

import torch
from future_rays import FutureRays
from torch.utils.data import DataLoader


def main(faults: list[str]) -> None:
    loader = DataLoader(FutureRays(faults), batch_size=None, shuffle=True, num_workers=2)
    model = torch.nn.Sequential(torch.nn.Linear(6, 32), torch.nn.ReLU(), torch.nn.Linear(32, 1))
    optimizer = torch.optim.Adam(model.parameters())
    for sample in loader:
        # The model predicts each future ray's depth from its direction and the scene's extent.
        rays = sample["ray_ends"] - sample["ray_origin"]
        depths = rays.norm(dim=1, keepdim=True)
        extent = sample["points"].std(dim=0).expand_as(rays)
        loss = (model(torch.cat([rays / depths, extent], dim=1)) - depths).abs().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        print(f"loss {loss.item():.2f} m")


if __name__ == "__main__":
    main(sys.argv[1:])

import subprocess
import sys

import pytest
from lidar_audit import _routing, loss_routing

torch = pytest.importorskip("torch")
nn = torch.nn


def model(layer):
    return {name: layer() for name in ("encoder", "future_head", "present_head")}


LAYERS = {
    "linear": lambda: nn.Linear(4, 4),
    "no bias": lambda: nn.Linear(4, 4, bias=False),
    "convolution": lambda: nn.Sequential(nn.Conv1d(3, 3, 1), nn.BatchNorm1d(3), nn.ReLU()),
    "weight norm": lambda: nn.utils.parametrizations.weight_norm(nn.Linear(4, 4, bias=False)),
}


@pytest.mark.parametrize("layer", LAYERS)
@pytest.mark.parametrize("autocast", [False, True])
def test_a_present_loss_read_from_the_future_head_is_seen(layer, autocast):
    modules = model(LAYERS[layer])
    with torch.autocast("cpu", enabled=autocast):
        features = modules["encoder"](torch.ones(2, 3, 4))
        future = modules["future_head"](features)
        losses = {
            "as in the paper": modules["present_head"](features).sum(),
            "as released": modules["present_head"](future).sum(),
            "residual": modules["present_head"](future + features).sum(),
            "detached": modules["present_head"](future.detach()).sum(),
            "switched off": torch.zeros(()),
        }
    routing = loss_routing(losses, modules)
    assert routing.through == {
        "as in the paper": ["encoder", "present_head"],
        "as released": ["encoder", "future_head", "present_head"],
        "residual": ["encoder", "future_head", "present_head"],
        "detached": ["present_head"],
        "switched off": [],
    }
    direct = [routing.reaches(loss, "encoder", without="future_head") for loss in losses]
    assert direct == [True, False, True, False, False]
    assert "detached         ->  present_head" in str(routing)
    assert all(p.grad is None for module in modules.values() for p in module.parameters())
    losses["as released"].backward()


def trained_by(loss, modules):
    """The answer of a real backward pass."""
    loss.backward()
    return [
        name
        for name, module in modules.items()
        if any(p.grad is not None and p.grad.any() for p in module.parameters())
    ]


WEIGHTED = {
    "number": lambda present, future, w: present + w * future,
    "tensor": lambda present, future, w: present + torch.tensor(w) * future,
    "twice": lambda present, future, w: sum([2 * present, future * w / 3]).float(),
    "stacked": lambda present, future, w: (
        torch.stack([present, future]) * torch.tensor([1, w])
    ).mean(),
    "dot": lambda present, future, w: torch.tensor([1, w]) @ torch.stack([present, future]),
}


@pytest.mark.parametrize("weight", [0.0, 0.5])
@pytest.mark.parametrize("total", WEIGHTED)
def test_a_term_with_weight_zero_trains_nothing(total, weight):
    modules = model(LAYERS["linear"])
    features = modules["encoder"](torch.ones(2, 4))
    present, future = (modules[f"{name}_head"](features).sum() for name in ("present", "future"))
    loss = WEIGHTED[total](present, future, weight)
    through = loss_routing({"total": loss}, modules).through["total"]
    assert through == trained_by(loss, modules)
    assert ("future_head" in through) == bool(weight)


def test_a_module_run_under_no_grad_is_not_trained_and_a_loss_without_a_graph_is_refused():
    modules = model(LAYERS["linear"])
    features = modules["encoder"](torch.ones(2, 4))
    with torch.no_grad():
        future = modules["future_head"](features)
    loss = modules["present_head"](future + features).sum()
    through = loss_routing({"present": loss}, modules).through["present"]
    assert through == trained_by(loss, modules) == ["encoder", "present_head"]
    with pytest.raises(ValueError, match="'future' has no graph.*no_grad"):
        loss_routing({"future": future.sum()}, modules)


@pytest.mark.parametrize("looked_up", [False, True])
def test_an_embedding_that_is_only_added_is_on_no_path(looked_up):
    modules = {**model(LAYERS["linear"]), "queries": nn.Embedding(2, 4)}
    queries = modules["queries"](torch.arange(2)) if looked_up else modules["queries"].weight
    loss = (modules["encoder"](torch.ones(2, 4)) + queries).sum()
    routing = loss_routing({"loss": loss}, modules)
    assert routing.through["loss"] == ["encoder", "queries"]
    assert routing.reaches("loss", "encoder", without="queries")


def test_an_addition_that_may_be_inside_a_module_is_refused_only_if_it_decides():
    head = nn.ParameterDict({"offset": torch.ones(4), "layer": nn.Linear(4, 4)})
    modules = {"encoder": nn.Linear(4, 4), "head": head}
    added = modules["encoder"](torch.ones(2, 4)) + head["offset"]
    routing = loss_routing({"added": added.sum(), "on": head["layer"](added).sum()}, modules)
    assert not routing.reaches("on", "encoder", without="head")
    with pytest.raises(ValueError, match="module 'head' is only added"):
        routing.reaches("added", "encoder", without="head")


SHARDED = """
import sys, torch, lidar_audit
from torch.distributed.fsdp import fully_shard
torch.distributed.init_process_group("gloo", f"file://{sys.argv[1]}", rank=0, world_size=1)
net = torch.nn.Sequential(torch.nn.Linear(4, 4), torch.nn.Linear(4, 4))
mesh = torch.distributed.device_mesh.init_device_mesh("cpu", (1,))
for module in (net[1], net):
    fully_shard(module, mesh=mesh)
losses = {"loss": net(torch.ones(2, 4)).sum()}
print(lidar_audit.loss_routing(losses, {"gathered": net[0]}))
lidar_audit.loss_routing(losses, {"head": net[1]})
"""


def test_a_module_that_fsdp2_has_sharded_is_refused(tmp_path):
    words = [sys.executable, "-c", SHARDED, tmp_path / "store"]
    done = subprocess.run(words, capture_output=True, text=True)
    assert "loss  ->  gathered" in done.stdout, done.stderr
    assert "ValueError: module 'head' is sharded" in done.stderr


def test_the_graph_is_walked_once_however_many_modules_there_are(monkeypatch):
    net = nn.Sequential(*(nn.Linear(1, 1) for _ in range(300)))
    walk, walks = _routing._reachable, []
    monkeypatch.setattr(_routing, "_reachable", lambda *given: walks.append(1) or walk(*given))
    routing = loss_routing({"loss": net(torch.ones(1)).sum()}, dict(net.named_children()))
    assert len(routing.through["loss"]) == 300 and len(walks) < 10


def test_what_the_graph_cannot_show_is_refused():
    from torch.utils.checkpoint import checkpoint

    modules = model(LAYERS["linear"])
    features = modules["encoder"](torch.ones(2, 4))
    hidden = checkpoint(modules["future_head"], features, use_reentrant=True).sum()
    with pytest.raises(ValueError, match="reentrant"):
        loss_routing({"loss": hidden}, modules)
    with pytest.raises(ValueError, match="no trainable parameter"):
        loss_routing({"loss": features.sum()}, {"frozen": nn.Linear(1, 1).requires_grad_(False)})
    with pytest.raises(TypeError, match="item"):
        loss_routing({"loss": 0.5}, modules)
    weighted = 0.5 * features.sum()
    weighted.backward()
    with pytest.raises(ValueError, match="before backward"):
        loss_routing({"loss": weighted}, modules)

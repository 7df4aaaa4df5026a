import numpy as np
import pytest
from lidar_audit import Recorder, loss_routing

torch = pytest.importorskip("torch")
nn = torch.nn


class Numbered:
    def __init__(self, recorder):
        self.recorder = recorder

    def __len__(self):
        return 24

    def __getitem__(self, index):
        return self.recorder.add(torch.tensor(index), torch.zeros(5, 3))


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_workers_record_the_same_samples_however_they_are_scheduled(tmp_path, start):
    dataset = Numbered(Recorder(tmp_path, limit=7))
    loader = torch.utils.data.DataLoader(dataset, num_workers=2, multiprocessing_context=start)
    assert [sum(loader).item() for _ in range(2)] == [7, 0]
    assert [np.load(path)["present_id"] for path in sorted(tmp_path.glob("*.npz"))] == list(
        range(7)
    )


def test_tensors_are_saved_as_they_are(tmp_path):
    state = torch.get_rng_state()
    points = torch.arange(12.0).reshape(3, 4).T.requires_grad_()
    Recorder(tmp_path).add(
        "a", points, "b", points.bfloat16(), torch.ones(3), future_valid=points[:, 0] > 1
    )
    saved = np.load(tmp_path / "sample-000000.npz")
    assert saved["present_points"].tolist() == saved["future_points"].tolist() == points.tolist()
    assert saved["future_valid"].tolist() == [False, False, True, True]
    assert torch.equal(state, torch.get_rng_state())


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


def test_learned_queries_do_not_hide_or_invent_a_path():
    """A head that adds its own parameter to the features, as transformer decoders do."""
    modules = {**model(LAYERS["linear"]), "queries": nn.Embedding(2, 4)}
    features = modules["encoder"](torch.ones(2, 4))
    queried = features + modules["queries"](torch.arange(2))
    routing = loss_routing({"queried": queried.sum(), "both": (queried + features).sum()}, modules)
    assert not routing.reaches("queried", "encoder", without="queries")
    assert routing.reaches("both", "encoder", without="queries")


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

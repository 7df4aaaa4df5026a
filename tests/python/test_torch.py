import numpy as np
import pytest
from lidar_audit import Recorder
from lidar_audit._flatten import flatten

torch = pytest.importorskip("torch")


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


class MakesItsOwn(Numbered):
    def __getitem__(self, index):
        return Recorder(self.recorder, limit=7).record(index)


class AsksFirst(Numbered):
    def __getitem__(self, index):
        return not self.recorder.is_full and (self.recorder.record(index) or None)


@pytest.mark.parametrize("dataset", [MakesItsOwn, AsksFirst])
def test_the_next_epochs_workers_know_that_the_recording_is_full(tmp_path, dataset):
    given = tmp_path if dataset is MakesItsOwn else Recorder(tmp_path, limit=7)
    loader = torch.utils.data.DataLoader(dataset(given), num_workers=2)
    assert [sum(loader).item() for _ in range(2)] == [7, 0]


def test_tensors_keep_their_type_where_numpy_has_it():
    values = torch.tensor([[1.5, -2.0, 3.0]])
    arrays = flatten(
        {
            "half": values.half(),
            "bfloat": values.bfloat16(),
            "tracked": values.clone().requires_grad_(),
            "sparse": values.to_sparse(),
            "camera": torch.empty(6, 3, 900, 1600, device="meta"),
        }
    )
    assert [str(arrays[name].dtype) for name in ("half", "bfloat")] == ["float16", "float32"]
    assert arrays["bfloat"].tolist() == arrays["tracked"].tolist() == values.tolist()
    assert [line.split(":")[0] for line in arrays["not_stored"]] == ["sparse", "camera"]


def test_the_frameworks_own_containers_are_taken_apart():
    from mmengine.structures import BaseDataElement, InstanceData
    from torch_geometric.data import Data

    element = BaseDataElement(
        metainfo={"lidar_path": "a.bin"}, boxes=InstanceData(labels=torch.arange(2))
    )
    arrays = flatten({"element": element, "graph": Data(pos=torch.ones(4, 3), token="t")})
    assert {name: array.shape for name, array in arrays.items()} == {
        "element.lidar_path": (),
        "element.boxes.labels": (2,),
        "graph.pos": (4, 3),
        "graph.token": (),
    }

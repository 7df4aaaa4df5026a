"""Turns whatever a dataset returns into the named arrays of one `.npz` file."""

from __future__ import annotations

import dataclasses
import enum
import os
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Optional

import numpy as np
from numpy.lib import recfunctions

from ._classes import is_a

Arrays = dict[str, Any]
Items = Optional[Iterable[tuple[object, Any]]]

MAX_DEPTH = 16
MAX_VALUES_IN_AN_OBJECT = 2000
MAX_BEAMS = 128
_RESERVED = ("scans", "scans_read_at", "not_stored")
_SCALARS = (bool, int, float, np.number, np.bool_)


class _NotStored(NamedTuple):
    reason: str


def flatten(sample: object, scans: Mapping[str, str] | None = None) -> Arrays:
    """Names each array, number and string in `sample` by its path, such as `inputs.points`.

    `scans` has the scan files that the sample opened, each with the line that read it.
    """
    arrays: Arrays = {}
    not_stored = []
    for path, leaf in _leaves((), sample, in_object=False):
        name = ".".join(path) or "0"
        if isinstance(leaf, _NotStored):
            not_stored.append(f"{name}: {leaf.reason}")
            continue
        # A sample may list its own `scans`. Any other clash of names must not lose an array.
        lists_scans = name == "scans" and not scans and leaf.dtype.kind in "US"
        while name in arrays or (name in _RESERVED and not lists_scans):
            name += "_"
        arrays[name] = leaf
    if scans:
        arrays["scans"] = np.array(list(scans))
        arrays["scans_read_at"] = np.array(list(scans.values()))
    if not_stored:
        arrays["not_stored"] = np.array(not_stored)
    return arrays


def save(arrays: Arrays, path: Path) -> None:
    """Writes an `.npz` file. `numpy.savez` would take an array named `file` for its own argument."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.save(entry, array, allow_pickle=False)


def unwrapped(value: Any) -> Any:
    """What one of the frameworks' thin wrappers holds, or else the value itself."""
    if is_a(value, "DataContainer"):
        return unwrapped(value.data)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, enum.Enum):
        return value.name
    # mmdetection3d's points and boxes keep their rows in this attribute.
    tensor = getattr(value, "__dict__", {}).get("tensor")
    return tensor if _is_array(tensor) else value


def to_numpy(value: Any) -> Any:
    """Copies a tensor off its device. Floats that numpy lacks, such as bfloat16, become float32."""
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        is_short = value.is_floating_point() and value.element_size() < 4
        value = (
            value.float() if is_short and str(value.dtype) != "torch.float16" else value
        ).numpy()
    return np.asarray(value)


def _leaves(
    path: tuple[str, ...], value: Any, in_object: bool
) -> Iterator[tuple[tuple[str, ...], Any]]:
    value = unwrapped(value)
    if value is None:
        return
    if len(path) > MAX_DEPTH:
        yield path, _NotStored(f"it is nested more than {MAX_DEPTH} deep")
        return
    leaf = _leaf(value)
    if leaf is not None:
        yield path, leaf
        return
    items = _container_items(value)
    is_object = items is None
    items = _attributes(value) if is_object else items
    if items is None:
        yield path, _NotStored(f"its type is `{type(value).__name__}`")
        return
    inner = (
        found
        for key, item in items
        for found in _leaves((*path, str(key)), item, in_object or is_object)
    )
    if in_object or not is_object:
        yield from inner
        return
    # An object of an unknown class may lead to the whole dataset.
    first = list(islice(inner, MAX_VALUES_IN_AN_OBJECT + 1))
    too_many = f"this {type(value).__name__} holds over {MAX_VALUES_IN_AN_OBJECT} values"
    yield from first if len(first) <= MAX_VALUES_IN_AN_OBJECT else [(path, _NotStored(too_many))]


def _leaf(value: Any) -> Any:
    """The one array that `value` is, why it is left out, or `None` if it must be taken apart."""
    if isinstance(value, (list, tuple)) and not hasattr(value, "_fields"):
        is_one_array = all(isinstance(item, str) for item in value) or _is_numbers(value)
        return _stored(value) if is_one_array and value else None
    if isinstance(value, (str, *_SCALARS)):
        return _stored(value)
    if not _is_array(value) or getattr(value, "dtype", None) == np.dtype(object):
        return None
    return _stored(value)


def _stored(value: Any) -> Any:
    try:
        shape = tuple(getattr(value, "shape", ()))
        if _is_image(shape):
            return _NotStored(f"an image or a grid of {' x '.join(map(str, shape))}")
        array = to_numpy(value)
        if array.dtype.names:
            fields = sorted(array.dtype.names, key=lambda name: name not in ("x", "y", "z"))
            array = recfunctions.structured_to_unstructured(array[fields])
    except (TypeError, ValueError, RuntimeError) as error:
        return _NotStored(f"numpy cannot hold it: {str(error).splitlines()[0]}")
    if array.dtype.kind not in "fiubUS":
        return _NotStored(f"its type is `{array.dtype}`")
    return array


def _is_array(value: Any) -> bool:
    return hasattr(type(value), "__array__") and hasattr(type(value), "shape")


def _is_numbers(items: Sequence[Any], depth: int = 0) -> bool:
    """Whether these are numbers, or rows of numbers of one length."""
    if all(isinstance(item, _SCALARS) for item in items):
        return bool(items)
    return depth < 2 and all(
        isinstance(row, (list, tuple)) and len(row) == len(items[0]) and _is_numbers(row, depth + 1)
        for row in items
    )


def _is_image(shape: tuple[int, ...]) -> bool:
    """A range image has a row for each beam, and is at least four times as wide as it is high."""
    sides = (sorted(pair) for pair in zip(shape, shape[1:]))
    return any(low > MAX_BEAMS or (low >= 64 and high < 4 * low) for low, high in sides)


def _container_items(value: Any) -> Items:
    if isinstance(value, Mapping):
        return value.items()
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return zip(value._fields, value)
    if isinstance(value, np.ndarray):
        return enumerate(np.atleast_1d(value).tolist())
    if isinstance(value, Sequence) and not isinstance(value, (bytes, bytearray)):
        return enumerate(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return [
            (field.name, getattr(value, field.name, None)) for field in dataclasses.fields(value)
        ]
    # mmengine's data samples, and then PyTorch Geometric's.
    if is_a(value, "BaseDataElement"):
        return list(value.all_items())
    if is_a(value, "BaseData"):
        return list(value.to_dict().items())
    return None


def _attributes(value: Any) -> Items:
    if isinstance(value, type) or is_a(value, "module", "function", "method"):
        return None
    slots = [name for base in type(value).__mro__ for name in getattr(base, "__slots__", ())]
    names = [*getattr(value, "__dict__", ()), *slots]
    return [(name, getattr(value, name, None)) for name in names if name[:2] != "__"] or None

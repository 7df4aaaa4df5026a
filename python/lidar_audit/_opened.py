"""Sees which scan files a sample opens, and which line of the user's code reads each."""

from __future__ import annotations

import os
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from types import FrameType
from typing import Any

SCAN_SUFFIXES = (".bin", ".las", ".laz", ".npy", ".feather", ".pcd", ".ply")
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
# These packages read files on a dataset's behalf.
_READERS = {"numpy", "torch", "pandas", "pyarrow", "laspy", "mmcv", "mmengine", "nuscenes", "av2"}
_watchers: list[dict[str, str]] = []


@contextmanager
def watch_scans() -> Iterator[dict[str, str]]:
    """Collects the path of each scan file that is read meanwhile, with `file.py:LINE`."""
    _install_hook()
    scans: dict[str, str] = {}
    _watchers.append(scans)
    try:
        yield scans
    finally:
        _watchers.pop()


def users_line(frame: FrameType | None) -> str:
    """The innermost line of the user's own code on the stack, or else of the framework's."""
    frames = []
    while frame and frame.f_globals.get("__package__") != __package__:
        frames.append(frame)
        frame = frame.f_back
    if not frames:
        return "an unknown line"
    frame = min(frames, key=_distance_from_user)
    path, here = os.path.abspath(frame.f_code.co_filename), os.path.join(os.getcwd(), "")
    return f"{path.removeprefix(here)}:{frame.f_lineno}"


def _distance_from_user(frame: FrameType) -> int:
    path = frame.f_code.co_filename
    if frame.f_globals.get("__name__", "").partition(".")[0] in _READERS:
        return 2
    if "site-packages" in path or "dist-packages" in path:
        return 1
    return 3 if path.startswith((_STANDARD_LIBRARY, "<frozen")) else 0


@cache
def _install_hook() -> None:
    # Python cannot remove an audit hook, so there is one, which is idle outside `watch_scans`.
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or not _watchers or isinstance(arguments[0], int):
        return
    path, flags = os.fsdecode(arguments[0]), arguments[2]
    if not flags & os.O_WRONLY and path.lower().endswith(SCAN_SUFFIXES) and os.path.isfile(path):
        _watchers[-1].setdefault(os.path.abspath(path), users_line(sys._getframe(1)))

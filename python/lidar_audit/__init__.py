"""Audits the geometry of future-frame supervision in lidar training pipelines."""

from ._audit import audit
from ._native import VERSION as __version__
from ._native import InputError
from ._recorder import Recorder
from ._report import Finding, Report, check
from ._routing import LossRouting, loss_routing

__all__ = [
    "Finding",
    "InputError",
    "LossRouting",
    "Recorder",
    "Report",
    "__version__",
    "audit",
    "check",
    "loss_routing",
]

"""Catches a script's training DataLoader, and stops a script that would train without one."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any, NoReturn

from ._opened import users_line

_ONE_DEVICE = "give the script's options for one device, since every rank has the same dataset"


class Interceptor:
    """Changes torch and Lightning as the script imports them, so the order of imports is its own.

    Args:
        wanted: which DataLoader to take, counting from 1 in the order in which they are made.
        take: is given that loader's dataset, and words that name the loader.
        refuse: is given the reason why the script must not go on.
    """

    def __init__(
        self,
        wanted: int | None,
        take: Callable[[Any, str], NoReturn],
        refuse: Callable[[str], NoReturn],
    ) -> None:
        self._wanted, self._take, self._refuse = wanted, take, refuse
        self._process = os.getpid()
        self._is_taken = False
        self._names: dict[int, str] = {}
        self._made = 0
        self._patches = {
            "torch.utils.data.dataloader": self._watch_loaders,
            "torch.optim.optimizer": self._forbid_steps,
            "torch.multiprocessing.spawn": self._keep_in_process,
            "pytorch_lightning.trainer.trainer": _skip_sanity_check,
            "lightning.pytorch.trainer.trainer": _skip_sanity_check,
        }

    def install(self) -> None:
        sys.meta_path.insert(0, self)
        sys.addaudithook(self._forbid_other_ranks)
        for name, patch in self._patches.items():
            if name in sys.modules:
                patch(sys.modules[name])

    def shortfall(self) -> str:
        """Why no dataset has been taken so far."""
        if not self._made:
            return (
                "made no torch DataLoader before that; for any other kind of loader, call "
                "`lidar_audit.audit(dataset)`"
            )
        made = ", ".join(self._names.values())
        if self._wanted:
            return f"made no DataLoader {self._wanted} before that, only {made}"
        return f"no DataLoader had shuffled or been iterated; choose with --loader N from {made}"

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in self._patches else None
        if spec:
            _after(spec.loader, "exec_module", self._patches[name])
        return spec

    @property
    def _is_watching(self) -> bool:
        return not self._is_taken and os.getpid() == self._process

    def _watch_loaders(self, module: Any) -> None:
        _after(module.DataLoader, "__init__", self._on_made)
        iterate = module.DataLoader.__iter__

        def take_or_iterate(loader: Any) -> Any:
            if self._is_watching and not self._wanted:
                self._take_from(loader)
            return iterate(loader)

        module.DataLoader.__iter__ = take_or_iterate

    def _on_made(self, loader: Any) -> None:
        if self._is_watching:
            self._made += 1
            self._names[id(loader)] = f"DataLoader {self._made} ({users_line(sys._getframe(2))})"
            if self._made == self._wanted or (not self._wanted and _shuffles(loader)):
                self._take_from(loader)

    def _take_from(self, loader: Any) -> NoReturn:
        self._is_taken = True
        self._take(loader.dataset, self._names.get(id(loader), "a DataLoader"))

    def _forbid_steps(self, module: Any) -> None:
        def before_step(*_: object) -> None:
            if not self._is_taken:
                self._refuse(f"the script came to its first training step, and {self.shortfall()}")

        # torch has this hook from 2.0.
        if hasattr(module, "register_optimizer_step_pre_hook"):
            module.register_optimizer_step_pre_hook(before_step)

    def _keep_in_process(self, module: Any) -> None:
        """A spawned process would train unseen, so a single one is run in this process instead."""

        def start(fn: Any, args: Sequence[Any] = (), nprocs: int = 1, *_: Any, **__: Any) -> None:
            if nprocs != 1:
                self._refuse(f"the script spawns {nprocs} processes to train in; {_ONE_DEVICE}")
            fn(0, *args)

        module.start_processes = start

    def _forbid_other_ranks(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "subprocess.Popen" and self._is_watching:
            rank = (arguments[3] or {}).get("LOCAL_RANK")
            if rank not in (None, os.environ.get("LOCAL_RANK")):
                self._refuse(f"the script launches other processes to train in; {_ONE_DEVICE}")


def _skip_sanity_check(module: Any) -> None:
    """Lightning would iterate the validation set first, and that set has no augmentation."""
    _after(module.Trainer, "__init__", lambda trainer: setattr(trainer, "num_sanity_val_steps", 0))


def _shuffles(loader: Any) -> bool:
    samplers = [
        loader.sampler,
        loader.batch_sampler,
        getattr(loader.batch_sampler, "sampler", None),
    ]
    return any(_is_random(sampler) for sampler in samplers)


def _is_random(sampler: Any) -> bool:
    shuffle = getattr(sampler, "shuffle", None)
    if isinstance(shuffle, bool):
        return shuffle
    # mmdetection's group samplers always shuffle.
    names = [base.__name__ for base in type(sampler).__mro__]
    return any(name.endswith(("RandomSampler", "GroupSampler")) for name in names)


def _after(owner: Any, name: str, then: Callable[[Any], None]) -> None:
    """Makes a function call `then` on its first argument, once it has returned."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapper(first: Any, /, *arguments: Any, **keywords: Any) -> None:
        original(first, *arguments, **keywords)
        then(first)

    setattr(owner, name, wrapper)

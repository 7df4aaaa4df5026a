"""Reads from the autograd graph which modules each loss trains."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

Node = Any


class LossRouting:
    """Which modules each loss's gradient passes through. `print` shows it as a table."""

    through: dict[str, list[str]]
    """For each loss, the modules that its gradient passes through."""

    def __init__(self, losses: Mapping[str, Any], modules: Mapping[str, Any]) -> None:
        self._roots = {name: _root(name, loss) for name, loss in losses.items()}
        self._graph = _reachable(filter(None, self._roots.values()), _inputs)
        if any("Checkpoint" in type(node).__name__ for node in self._graph):
            raise ValueError(
                "a reentrant checkpoint hides its modules from the graph; use use_reentrant=False, "
                "or turn checkpointing off for this call"
            )
        self._users: dict[Node, list[Node]] = defaultdict(list)
        for node in self._graph:
            for source in _inputs(node):
                self._users[source].append(node)
        self._uses = {name: self._uses_of(name, module) for name, module in modules.items()}
        self.through = {
            loss: [module for module in modules if self.reaches(loss, module)] for loss in losses
        }

    def reaches(self, loss: str, module: str, *, without: str | Iterable[str] = ()) -> bool:
        """Whether `loss` sends a gradient to `module` on a path that avoids those in `without`."""
        avoided = [without] if isinstance(without, str) else list(without)
        blocked = {node for name in avoided for node in _named("module", self._uses, name)}
        root, targets = _named("loss", self._roots, loss), _named("module", self._uses, module)

        def open_inputs(node: Node) -> list[Node]:
            return [] if node in blocked else _inputs(node)

        return bool(targets & (_reachable([root] if root else [], open_inputs) - blocked))

    def __str__(self) -> str:
        width = max(map(len, self.through), default=0)
        return "\n".join(
            f"{loss:<{width}}  ->  {', '.join(modules) or '(no module)'}"
            for loss, modules in self.through.items()
        )

    def _uses_of(self, name: str, module: Any) -> set[Node]:
        """The module's parameters, and the operations that apply them."""
        own = {id(parameter) for parameter in module.parameters() if parameter.requires_grad}
        if not own:
            raise ValueError(f"module {name!r} has no trainable parameter, so no graph shows it")
        leaves = [node for node in self._graph if id(getattr(node, "variable", None)) in own]
        uses, weights, pending = set(leaves), set(leaves), leaves
        while pending:
            for user in self._users[pending.pop()]:
                # A step on weights alone, as a transpose, a cast or a weight norm is, leads on to
                # the operation that applies them to the data.
                is_weight = all(source in weights for source, _ in user.next_functions)
                if is_weight and user not in weights:
                    weights.add(user)
                    pending.append(user)
                uses.add(user)
        return uses


def loss_routing(losses: Mapping[str, Any], modules: Mapping[str, Any]) -> LossRouting:
    """Traces named torch losses through named modules. No gradient is computed or changed.

    Call it after the forward pass, with the losses still attached to their graph.
    """
    return LossRouting(losses, modules)


def _root(name: str, loss: Any) -> Node | None:
    if not hasattr(loss, "grad_fn"):
        raise TypeError(f"loss {name!r} is a {type(loss).__name__}; give the tensor, not .item()")
    return loss.grad_fn


def _inputs(node: Node) -> list[Node]:
    return [source for source, _ in node.next_functions if source is not None]


def _named(kind: str, known: Mapping[str, Any], name: str) -> Any:
    if name not in known:
        raise KeyError(f"no {kind} {name!r}; there are {list(known)}")
    return known[name]


def _reachable(starts: Iterable[Node], neighbours: Callable[[Node], list[Node]]) -> set[Node]:
    seen = set(starts)
    pending = list(seen)
    while pending:
        fresh = set(neighbours(pending.pop())) - seen
        seen |= fresh
        pending += fresh
    return seen

"""Reads from the autograd graph which modules each loss trains."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from ._classes import is_a

Node = Any
Edge = tuple[Node, int]
"""An operation, and the position of one of its inputs."""

# These join a parameter to the data, which happens outside its module as often as inside.
_JOINS = {"Add", "Sub", "Cat", "Stack"}
# These weight the terms of a loss and add them up.
_SUMS = _JOINS | {"Mul", "Dot", "Div", "Neg", "Sum", "Mean", "View", "Squeeze", "ToCopy"}


class LossRouting:
    """Which modules each loss's gradient passes through. `print` shows it as a table."""

    through: dict[str, list[str]]
    """For each loss, the modules that its gradient passes through."""

    def __init__(self, losses: Mapping[str, Any], modules: Mapping[str, Any]) -> None:
        self._modules = dict(modules)
        self._roots = {name: _roots(name, loss) for name, loss in losses.items()}
        graph = _reachable((root for roots in self._roots.values() for root in roots), _inputs)
        if any("Checkpoint" in type(node).__name__ for node in graph):
            raise ValueError(
                "a reentrant checkpoint hides its modules from the graph; use use_reentrant=False, "
                "or turn checkpointing off for this call"
            )
        self._users: dict[Node, list[Node]] = defaultdict(list)
        for node in graph:
            for source in _inputs(node):
                self._users[source].append(node)
        leaf_of = {id(node.variable): node for node in graph if hasattr(node, "variable")}
        self._leaves = {name: _leaves(name, module, leaf_of) for name, module in modules.items()}
        self._cut = {name: set(self._zero_weighted(name)) for name in losses}
        self._reached: dict[tuple[str, frozenset[Node]], set[Node]] = {}
        self.through = {
            loss: [module for module in modules if self.reaches(loss, module)] for loss in losses
        }

    def reaches(self, loss: str, module: str, *, without: str | Iterable[str] = ()) -> bool:
        """Whether `loss` sends a gradient to `module` on a path that avoids those in `without`."""
        _named("loss", self._roots, loss)
        targets = _named("module", self._leaves, module)
        inside: set[Node] = set()
        doubtful: dict[Node, str] = {}
        for name in [without] if isinstance(without, str) else without:
            uses = self._uses_of(_named("module", self._leaves, name))
            inside |= {node for node in uses if _operation(node) not in _JOINS}
            # An embedding takes indices alone, so no gradient passes through it to anything else.
            if not is_a(self._modules[name], "Embedding"):
                doubtful.update(dict.fromkeys(uses - inside, name))
        answers = {
            not targets.isdisjoint(self._reached_from(loss, frozenset(blocked)))
            for blocked in (inside, inside | doubtful.keys())
        }
        if len(answers) > 1:
            names = " or ".join(map(repr, sorted(set(doubtful.values()))))
            raise ValueError(
                f"a parameter of module {names} is only added or joined to the data, and the graph "
                "does not show whether that happens inside the module; name one of its layers"
            )
        return answers.pop()

    def __str__(self) -> str:
        width = max(map(len, self.through), default=0)
        return "\n".join(
            f"{loss:<{width}}  ->  {', '.join(modules) or '(no module)'}"
            for loss, modules in self.through.items()
        )

    def _reached_from(self, loss: str, blocked: frozenset[Node]) -> set[Node]:
        def open_inputs(node: Node) -> list[Node]:
            edges = enumerate([] if node in blocked else node.next_functions)
            return [to for at, (to, _) in edges if to and (node, at) not in self._cut[loss]]

        if (loss, blocked) not in self._reached:
            self._reached[loss, blocked] = _reachable(self._roots[loss], open_inputs) - blocked
        return self._reached[loss, blocked]

    def _uses_of(self, leaves: set[Node]) -> set[Node]:
        """A module's parameters, and the operations that apply them."""
        uses, weights, pending = set(leaves), set(leaves), list(leaves)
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

    def _zero_weighted(self, loss: str) -> Iterator[Edge]:
        """The terms of a loss that are multiplied by a constant zero."""
        graph = _reachable(self._roots[loss], _inputs)
        top = _reachable(self._roots[loss], lambda n: _inputs(n) if _operation(n) in _SUMS else [])
        for node in top:
            if _operation(node) not in ("Mul", "Dot") or len(_inputs(node)) != 1:
                continue
            [term], at = _inputs(node), int(node.next_functions[0][0] is None)
            weights = _constant_factor(loss, node, at)
            if not (weights.any() if hasattr(weights, "any") else weights):
                yield node, at
            elif (
                _operation(term) in ("Stack", "Cat")
                and getattr(weights, "shape", ()) == (len(term.next_functions),)
                and sum(user in graph for user in self._users[term]) == 1
            ):
                yield from ((term, n) for n, weight in enumerate(weights.tolist()) if not weight)


def loss_routing(losses: Mapping[str, Any], modules: Mapping[str, Any]) -> LossRouting:
    """Traces named torch losses through named modules. No gradient is computed or changed.

    Call it after the forward pass and before the backward pass.
    """
    return LossRouting(losses, modules)


def _roots(name: str, loss: Any) -> list[Node]:
    if not hasattr(loss, "grad_fn"):
        raise TypeError(f"loss {name!r} is a {type(loss).__name__}; give the tensor, not .item()")
    # A constant zero is the usual stand-in for a loss that is switched off.
    if loss.grad_fn is None and loss.any():
        raise ValueError(
            f"loss {name!r} has no graph, so it was detached or its modules ran under no_grad; "
            "give the loss of a training step"
        )
    return [loss.grad_fn] if loss.grad_fn else []


def _leaves(name: str, module: Any, leaf_of: Mapping[int, Node]) -> set[Node]:
    parameters = [parameter for parameter in module.parameters() if parameter.requires_grad]
    for parameter in parameters:
        is_sharded = is_a(parameter, "DTensor") or hasattr(parameter, "_fsdp_flattened")
        if is_sharded and id(parameter) not in leaf_of:
            raise ValueError(
                f"module {name!r} is sharded, as by FSDP, so the graph holds copies of its "
                "parameters; call this on the model before it is sharded"
            )
    if not parameters:
        raise ValueError(f"module {name!r} has no trainable parameter, so no graph shows it")
    return {leaf_of[id(parameter)] for parameter in parameters if id(parameter) in leaf_of}


def _constant_factor(loss: str, product: Node, term_at: int) -> Any:
    other = "_saved_tensor" if _operation(product) == "Dot" else "_saved_other"
    try:
        return getattr(product, "_saved_self" if term_at else other)
    except RuntimeError as error:
        raise ValueError(
            f"the weights in loss {loss!r} can no longer be read; call this before backward()"
        ) from error


def _operation(node: Node) -> str:
    return type(node).__name__.partition("Backward")[0]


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
        for node in neighbours(pending.pop()):
            if node not in seen:
                seen.add(node)
                pending.append(node)
    return seen

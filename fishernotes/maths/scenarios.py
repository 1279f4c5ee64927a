"""A prior as weighted scenarios: the ones listed, times the nodes of each continuous part."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .distribution import Array
from .model import numbers
from .prior_rules import ENDLESS, ContinuousPrior, EndlessRule, Rule, unsettled

MAX_SCENARIOS = 50_000

Average: TypeAlias = Callable[["Scenarios"], Array]
Agreement: TypeAlias = Callable[[Array, Array], bool]


@dataclass(frozen=True)
class Scenarios:
    """Parameter values, as one array for each parameter, and their probabilities."""

    values: dict[str, Array]
    weights: Array
    rules: tuple[Rule | EndlessRule, ...] = ()
    """The rules of the continuous parameters, whose nodes vary fastest from the last."""

    def mean(self, values: Array, sizes: Array) -> Array:
        """The mean of a value for each scenario, with whatever lies beyond an endless rule."""
        if not any(isinstance(rule, EndlessRule) for rule in self.rules):
            return np.tensordot(self.weights, values, 1)
        shape, weights = values.shape[1:], self.weights
        for rule in reversed(self.rules):
            count = len(rule.nodes)
            values, sizes = (
                part.reshape(-1, count, math.prod(shape)).swapaxes(0, 1).reshape(count, -1)
                for part in (values, sizes)
            )
            values, sizes = rule.mean(values, sizes), rule.weights @ sizes
            weights = weights.reshape(-1, count).sum(axis=1)
        return np.tensordot(weights, values.reshape(-1, *shape), 1)

    def describe(self, index: int) -> str:
        values = ", ".join(f"{name}={column[index]:.4g}" for name, column in self.values.items())
        return values or f"scenario {index + 1}"

    def possible(self) -> "Scenarios":
        keep = self.weights > 0
        return Scenarios({name: v[keep] for name, v in self.values.items()}, self.weights[keep])


def checked_weights(weights: ArrayLike | None, count: int) -> Array:
    """The probabilities of `count` scenarios, equal by default."""
    if weights is None:
        return np.full(count, 1 / count)
    given = real_array(weights, "the weights")
    if given.shape != (count,):
        raise ValueError(f"there are {count} scenarios, but the weights have shape {given.shape}")
    if given.min() < 0:
        raise ValueError(f"weights are probabilities and cannot be negative; got {given.min():g}")
    if abs(given.sum() - 1) > 1e-6:
        raise ValueError(
            f"the weights add up to {given.sum():.7g}, not 1. Check that no scenario is missing, "
            "then divide them by their sum"
        )
    return np.asarray(given / given.sum())


def real_array(values: Any, what: str) -> Array:
    """`values` as finite floats, or an error that names them."""
    array = numbers(values, what)
    if array.size == 0 or not np.isfinite(array).all():
        raise ValueError(f"{what} must be finite, and not empty")
    return array


class Prior:
    """What is believed of each parameter: a number, a list of scenarios or a distribution."""

    def __init__(self, stated: Any, weights: ArrayLike | None, reach: float) -> None:
        if not hasattr(stated, "keys") or not len(stated.keys()):
            raise ValueError(
                "give each unknown parameter a value, a list of values or a distribution, as in "
                '{"k": 0.2}, {"k": [0.2, 0.8]} or {"k": stats.uniform(0.2, 0.6)}'
            )
        self.stated, self.names = stated, tuple(stated.keys())
        self.continuous: dict[str, ContinuousPrior] = {}
        self.listed: dict[str, Array] = {}
        for name in self.names:
            if hasattr(stated[name], "cdf"):
                self.continuous[name] = ContinuousPrior(name, stated[name], reach)
            else:
                self.listed[name] = real_array(stated[name], f"the values of `{name}`")
        shapes = {name: values.shape for name, values in self.listed.items() if values.ndim}
        if len(set(shapes.values())) > 1 or any(len(shape) > 1 for shape in shapes.values()):
            raise ValueError(
                f"lists must be flat and hold one value for each scenario; got shapes {shapes}"
            )
        self.weights = checked_weights(weights, next(iter(shapes.values()), (1,))[0])
        self.rungs = {name: part.first_rung for name, part in self.continuous.items()}

    def scenarios(self, /, **other_rules: Rule | EndlessRule) -> Scenarios:
        """Each listed scenario with each combination of the continuous parameters' nodes."""
        rules = {n: part.rule(self.rungs[n]) for n, part in self.continuous.items()} | other_rules
        sizes = [len(self.weights), *(len(rule.nodes) for rule in rules.values())]
        if math.prod(sizes) > MAX_SCENARIOS:
            raise ValueError(
                f"this prior needs more than {MAX_SCENARIOS:,} scenarios. Hold some parameters "
                "at one value, or list a few hundred random draws from the prior"
            )
        listed, *indices = np.indices(sizes).reshape(len(sizes), -1)
        values = {name: np.broadcast_to(v, sizes[0])[listed] for name, v in self.listed.items()}
        weights = self.weights[listed]
        for (name, rule), index in zip(rules.items(), indices, strict=True):
            values[name], weights = rule.nodes[index], weights * rule.weights[index]
        return Scenarios({n: values[n] for n in self.names}, weights, tuple(rules.values()))

    def refine(self, average: Average, agree: Agreement, rungs: int = ENDLESS) -> bool:
        """Add nodes until more leave `average` as it is, and say whether any were added.

        Only so many `rungs` of the ladder of rules may be used.
        """

        @cache
        def at(*ladder: int) -> Array:
            parts = zip(self.continuous.items(), ladder, strict=True)
            return average(self.scenarios(**{name: part.rule(i) for (name, part), i in parts}))

        start, before = self.rungs, None
        while before != self.rungs:
            before = self.rungs
            for name in self.continuous:
                while True:
                    finer = self.rungs | {name: self.rungs[name] + 1}
                    if finer[name] == rungs:
                        raise unsettled(name)
                    if agree(at(*self.rungs.values()), at(*finer.values())):
                        break
                    self.rungs = finer
        return self.rungs != start

    def heavy_tails(self, average: Average, agree: Agreement) -> list[str]:
        """The parameters for which the average depends on where their tails were cut off."""
        cut = {n: part for n, part in self.continuous.items() if self.rungs[n] < ENDLESS}
        whole = average(self.scenarios()) if cut else np.zeros(0)
        shorter = {n: self.scenarios(**{n: p.shorter.rule(self.rungs[n])}) for n, p in cut.items()}
        return [name for name in cut if not agree(whole, average(shorter[name]))]

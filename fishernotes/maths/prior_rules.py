"""Quadrature rules for the mean of a function over one continuous prior."""

from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from .distribution import Array, adapt
from .extrapolation import series_limit

# The rules to try, coarse to fine, by kind and count. Gauss rules in θ cope with kinks in the
# prior, and those in the normal score Φ⁻¹(F(θ)) with heavy tails. Both cut the far tails off.
# Endless rules extrapolate them, for information that blows up there but has a finite mean.
COUNTS = (3, 5, 8, 12, 18, 27, 40, 60, 90, 135, 200)
LADDER = [
    *(("values", count) for count in COUNTS[:-2]),
    *(("scores", count) for count in COUNTS),
    *(("endless", count) for count in (1, 2, 4, 8, 16, 32)),
]
HEAVY_TAILS, ENDLESS = LADDER.index(("scores", 3)), LADDER.index(("endless", 1))
DEPTH = 34  # the log-odds of the furthest quantile in an endless rule


class Rule(NamedTuple):
    """Nodes and their probabilities."""

    nodes: Array
    weights: Array

    def mean(self, values: Array, sizes: Array) -> Array:
        """The mean of each column. `sizes` say how large a value is, for judging its error."""
        return self.weights @ values


class EndlessRule(NamedTuple):
    """The midpoint rule in the log-odds of the quantile, in which a power-law tail is geometric."""

    nodes: Array
    weights: Array
    shells: Array
    """Each node's whole log-odds, counted away from zero on both sides."""
    rounding: Array
    """The relative error in each node's distance from the edge of the prior."""
    name: str

    def mean(self, values: Array, sizes: Array) -> Array:
        if not np.isfinite(values).all():
            return self.weights @ values
        total, error = np.zeros((2, 1 + values.shape[1]))
        for side, end in (-1, 0), (1, -1):
            shells = np.arange(1, side * self.shells[end] + 1)[:, None]
            weights = self.weights * (side * self.shells == shells)
            terms, noise = (np.insert(part, 0, 1, axis=1) for part in (values, sizes))
            with np.errstate(all="ignore"):
                limit, slack = series_limit(weights @ terms, weights * self.rounding @ noise)
            if np.isinf(limit).any():
                raise ValueError(
                    f"this average is infinite, or lies past the prior's 1e-15 quantile: in the "
                    f"{'upper' if end else 'lower'} tail of `{self.name}`, what is averaged grows "
                    "at least as fast as the prior's probability shrinks. Use a prior with lighter "
                    "tails, or with bounds"
                )
            total, error = total + limit, error + slack
        if not (error[1:] <= 1e-6 * np.maximum(abs(total[1:]), self.weights @ sizes)).all():
            raise unsettled(self.name)
        return np.asarray(total[1:] / total[0])


def unsettled(name: str) -> ValueError:
    return ValueError(
        f"the average over `{name}` does not settle as nodes are added, and may be infinite. Keep "
        "the prior away from values where the information is zero or unbounded, or list scenarios"
    )


class ContinuousPrior:
    """The rules of one parameter's distribution. Gauss rules stop at normal scores ±`reach`."""

    def __init__(self, name: str, distribution: Any, reach: float) -> None:
        law = adapt(distribution)
        if law.discrete or law.shape:
            raise ValueError(
                f"the prior of `{name}` must be a continuous distribution of one number. "
                "For a discrete prior, list its values and give their `weights`"
            )
        self.name, self.law, self.reach = name, law, reach
        self.scores = reach * np.linspace(-1, 1, 8001)[1::2]  # the midpoints of 4,000 cells
        self.mass = special.softmax(-(self.scores**2) / 2)
        self.values = self.at(self.scores)
        low, median, high = np.interp([-0.7, 0, 0.7], self.scores, self.values)
        if not (np.isfinite(self.values).all() and low < high):
            raise ValueError(f"the prior of `{name}` is not a valid distribution")
        self.centre, self.spread = median, high - low
        self.first_rung = HEAVY_TAILS if np.ptp(self.values) > 100 * self.spread else 0
        self.rule = cache(self._rule)

    @cached_property
    def shorter(self) -> "ContinuousPrior":
        """The same prior, with more of its tails cut off."""
        return ContinuousPrior(self.name, self.law, self.reach - 1)

    def at(self, scores: Array) -> Array:
        """The values at these increasing normal scores."""
        below, above = special.ndtr(scores[scores < 0]), special.ndtr(-scores[scores >= 0])
        return np.append(self.law.quantile(below), self.law.quantile(above, upper=True))

    def _rule(self, rung: int) -> Rule | EndlessRule:
        kind, count = LADDER[rung]
        low, high = map(float, self.law.support())
        if kind == "endless":
            return self._endless(count)
        if kind == "scores":
            scores, weights = gauss_rule(self.scores, self.mass, count)
            nodes = self.at(scores)
        elif 0 < 20 * low < high < np.inf:  # a range of scales
            logs, weights = gauss_rule(np.log(self.values / self.centre), self.mass, count)
            nodes = self.centre * np.exp(logs)
        else:
            nodes, weights = gauss_rule((self.values - self.centre) / self.spread, self.mass, count)
            nodes = self.centre + self.spread * nodes
        nodes[np.abs(nodes) < 1e-12 * min(self.spread, -low)] = 0  # zero, but for rounding
        inside = (low < nodes) & (nodes < high)  # far quantiles round onto a finite edge
        return Rule(nodes[inside], weights[inside] / weights[inside].sum())

    def _endless(self, count: int) -> EndlessRule:
        odds = (np.arange(-DEPTH * count, DEPTH * count) + 0.5) / count
        shells, tail = np.sign(odds) * np.ceil(np.abs(odds)), special.expit(-np.abs(odds))
        nodes = self.at(-np.sign(odds) * special.ndtri(tail))
        low, high = self.law.support()
        room = np.minimum(nodes - low, high - nodes)
        clear = ~np.isin(shells, shells[room <= 1e-8 * np.abs(nodes)])
        nodes, shells, tail, room = nodes[clear], shells[clear], tail[clear], room[clear]
        if not (shells < -2).any() or not (shells > 2).any():
            raise unsettled(self.name)
        weights, rounding = tail * (1 - tail), 1e-13 + 2e-16 * np.abs(nodes) / room
        return EndlessRule(nodes, weights / weights.sum(), shells, rounding, self.name)


def gauss_rule(x: Array, mass: Array, count: int) -> tuple[Array, Array]:
    """The `count` nodes and weights that share 2·count − 1 moments with the masses at `x`."""
    basis = np.zeros((count, len(x)))  # orthonormal polynomials, by Lanczos' recurrence
    vector = np.sqrt(mass)
    for degree in range(count):
        for _ in range(2):  # a second pass removes the rounding of the first
            vector = vector - (basis[:degree] @ vector) @ basis[:degree]
        basis[degree] = vector / np.linalg.norm(vector)
        vector = x * basis[degree]
    nodes, vectors = np.linalg.eigh((basis * x) @ basis.T)
    return nodes, vectors[0] ** 2

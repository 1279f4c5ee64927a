"""Coordinates that stretch the range of each of a model's parameters over the whole line."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import optimize, special

from .distribution import Array
from .model import NamedModel

Edges = tuple[tuple[float, float], ...]  # the low and high end of each parameter's range


@dataclass(frozen=True)
class Chart:
    """Coordinates without edges: the log of a parameter with one, the logit of one with two.

    No step then leaves the model, and a scale crosses orders of magnitude along a gentle curve.
    """

    origin: Array
    low: Array
    high: Array

    def choose(self, neither: Array, low: Array, high: Array, both: Array) -> Array:
        """For each parameter, the formula that suits the edges that it has."""
        edges = np.isfinite(self.low) + 2 * np.isfinite(self.high)
        return np.asarray(np.choose(edges, [neither, low, high, both]))

    def coordinates(self, values: Array) -> Array:
        above, below = np.log(values - self.low), np.log(self.high - values)
        return self.choose(values - self.origin, above, -below, above - below)

    def parameters(self, x: Array) -> Array:
        between = self.low * special.expit(-x) + self.high * special.expit(x)
        return self.choose(self.origin + x, self.low + np.exp(x), self.high - np.exp(-x), between)

    def slopes(self, x: Array) -> Array:
        between = (self.high - self.low) * special.expit(x) * special.expit(-x)
        return self.choose(np.ones_like(x), np.exp(x), np.exp(-x), between)

    def follow(self, path: Callable[[Array], Array], t: Array) -> Array:
        with np.errstate(all="ignore"):  # the formulas that are not chosen may overflow
            return self.parameters(path(t))


def allowed(model: NamedModel, j: int, others: Array, value: float) -> bool:
    """Whether the model has a member at `others`, with parameter j changed to `value`."""
    dist = model.nearby(np.where(np.arange(len(others)) == j, value, others))
    return dist is not None and bool(dist.valid().all())


def find_edges(model: NamedModel, ends: Array, matrices: Array) -> Edges:
    """The range of each parameter, with infinity for an edge that is too far off to matter."""
    gap = ends[1] - ends[0]
    rough_length = min(np.sqrt(gap @ matrices @ gap).min(), 1)
    units = rough_length / np.sqrt(np.diagonal(matrices, axis1=1, axis2=2).min(axis=0))
    edges = []
    for j, reach in enumerate(1e4 * np.maximum(np.abs(gap), units)):
        lower, upper = ends[np.argsort(ends[:, j])]
        low = find_edge(partial(allowed, model, j, lower), lower[j], -reach)
        high = find_edge(partial(allowed, model, j, upper), upper[j], reach)
        edges.append((low, high))
    # This point is off centre, where symmetry between the ends cannot hide a moving edge.
    return without_moving_edges(model, tuple(edges), ends[:1] + 0.4 * gap)


def without_moving_edges(model: NamedModel, edges: Edges, points: Array) -> Edges:
    """The edges, moving out of the way any that the model passes at the nearest of the points.

    Such an edge depends on another parameter, as a variance's does on a covariance.
    """

    def settle(j: int, edge: float, outwards: float) -> float:
        beyond = edge + outwards * 1e-4 * np.abs(points[:, j] - edge).max()
        nearest = points[np.argmax(outwards * points[:, j])]
        if np.isinf(edge) or not allowed(model, j, nearest, beyond):
            return edge
        return 0.0 if edge * outwards < 0 else outwards * np.inf

    return tuple((settle(j, low, -1), settle(j, high, 1)) for j, (low, high) in enumerate(edges))


def find_edge(inside: Callable[[float], bool], value: float, reach: float) -> float:
    """Where values stop being allowed, on the way from `value` to `value + reach`."""
    if inside(value + reach):
        return float(np.copysign(np.inf, reach))
    if value * reach < 0 and inside(1e-9 * value) and not inside(-1e-9 * value):
        return 0.0
    # Bisecting the log of the distance finds an edge to the same relative precision at any scale.
    power = optimize.bisect(lambda p: inside(value + reach * 10**p) - 0.5, -330, 0, xtol=1e-5)
    return float(value + reach * 10 ** (power + 1e-5))

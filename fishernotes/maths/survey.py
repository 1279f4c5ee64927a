"""Finding where a distribution keeps its probability, and where its density has kinks."""

from dataclasses import dataclass

import numpy as np

from .differences import EPS
from .errors import NotAccurateError
from .interface import QUARTILES, Array, Distribution, Index


@dataclass(frozen=True)
class Survey:
    """A density at (rows, points) of sorted places that crowd around its peaks."""

    x: Array
    log_density: Array

    def quantiles(self, levels: Array) -> Array:
        """Rough quantiles, (rows, levels)."""
        density = np.exp(self.log_density - self.log_density.max(axis=1, keepdims=True))
        return self.spread_out((density[:, 1:] + density[:, :-1]) * np.diff(self.x), levels)

    def spread_out(self, shares: Array, levels: Array) -> Array:
        """The points below which lie the given fractions of the gaps' `shares`."""
        below = np.pad(np.cumsum(shares, axis=1), ((0, 0), (1, 0)))
        return np.array(
            [np.interp(levels * c[-1], c, x) for c, x in zip(below, self.x, strict=True)]
        )

    def peaks(self) -> np.ndarray:
        padded = np.pad(self.log_density, ((0, 0), (1, 1)), constant_values=-np.inf)
        return np.asarray((self.log_density > padded[:, :-2]) & (self.log_density >= padded[:, 2:]))


def survey(dist: Distribution, rows: Index, effort: int = 1) -> Survey:
    """Look at every order of magnitude, then close in on whatever rises."""
    lower, upper = (dist.flat(edge)[rows, None] for edge in dist.support())
    reach = np.geomspace(1e-12, 1e12, 96 * effort + 1)
    even = np.linspace(0, 1, 64 * effort + 1)
    x = np.hstack(
        [
            np.where(np.isfinite(lower), lower + reach, -reach),
            np.where(np.isfinite(upper), upper - reach, reach),
            np.where(np.isfinite(upper - lower), lower + (upper - lower) * even, 32 * even - 16),
            *(
                np.nan_to_num(dist.flat(mark), posinf=0, neginf=0)[rows, None]
                for mark in dist.landmarks()
            ),
        ]
    )

    def look(x: Array) -> tuple[Array, Array]:
        x = np.clip(np.rint(x) if dist.discrete else x, lower, upper)
        values = dist.log_density_at(rows[:, None], x)
        return x, np.where(np.isfinite(values), values, -np.inf)

    x, values = look(np.sort(x, axis=1))
    if not np.isfinite(values).any(axis=1).all():
        if effort < 1000 and len(rows) * effort < 50_000:
            return survey(dist, rows, 32 * effort)
        raise NotAccurateError(
            "the density is zero or NaN wherever it was tried. If it is your own, define "
            "`_logpdf`, or centre it near zero and use `loc` and `scale`"
        )
    found = Survey(x, values)
    for _ in range(12):
        height = np.maximum(found.log_density[:, 1:], found.log_density[:, :-1])
        mass = np.exp(height - height.max(axis=1, keepdims=True)) * np.diff(found.x)
        mass /= mass.sum(axis=1, keepdims=True)
        # A peak that stands well above a neighbour may be the foot of a far higher one.
        peaks = found.peaks()
        steep = (peaks[:, 1:] | peaks[:, :-1]) & (np.abs(np.diff(found.log_density)) > 1)
        steep &= np.diff(found.x) > (1 if dist.discrete else 1e-9 * np.abs(found.x[:, 1:]))
        steep &= np.isfinite(np.diff(found.log_density)) | (height < -30)
        wide = (mass > 0.05) & (np.diff(found.x) > (1 if dist.discrete else 0))
        if not (wide | steep).any():
            break
        shares = mass + steep / np.maximum(steep.sum(axis=1, keepdims=True), 1)
        x, values = look(found.spread_out(shares, (np.arange(64) + 0.5) / 64))
        x, values = np.hstack([found.x, x]), np.hstack([found.log_density, values])
        order = np.argsort(x, axis=1)
        found = Survey(np.take_along_axis(x, order, 1), np.take_along_axis(values, order, 1))
    return found


def quartiles(dist: Distribution) -> Array:
    """(rows, 3) of quartiles. They only place the nodes, so they need not be accurate."""
    known = dist.quartiles()
    result = np.full((dist.size, 3), np.nan) if known is None else known.reshape(3, -1).T.copy()
    if (missing := np.flatnonzero(~np.isfinite(result).all(axis=1))).size:
        result[missing] = survey(dist, missing).quantiles(QUARTILES)
    return result


def _floored(log_density: Array) -> Array:
    """Finite values, so that the start of a stretch with no probability looks like a jump."""
    return np.asarray(np.nan_to_num(log_density, nan=-1e4, neginf=-1e4, posinf=1e4))


def suspects(x: Array, log_density: Array, matters: np.ndarray) -> tuple[Index, Array, Array]:
    """The line and the ends of each stretch that is rougher than its neighbours.

    Each line of `x` is a smooth function of its index. Points that do not matter are passed over.
    """
    values = _floored(log_density)
    rough = np.abs(np.diff(values, 6)) - 1e-12 * (1 + np.abs(values[:, 3:-3]))
    windows = np.lib.stride_tricks.sliding_window_view
    highest = windows(np.pad(rough, ((0, 0), (2, 2)), mode="edge"), 5, axis=1).max(axis=2)
    line, at = np.nonzero(
        (rough > 0) & (rough == highest) & windows(matters, 7, axis=1).any(axis=2)
    )
    return line, x[line, at], x[line, at + 6]


def _evenly(left: Array, right: Array, count: int) -> Array:
    """Points whose gaps are exactly equal. Rounded ones would make a steep line look rough."""
    grain = np.spacing(np.maximum(np.abs(left), np.abs(right)))
    start, gap = np.floor(left / grain), np.ceil((right - left) / grain / (count - 1))
    return np.asarray((start[:, None] + gap[:, None] * np.arange(count)) * grain[:, None])


def locate_kinks(dist: Distribution, rows: Index, left: Array, right: Array) -> Array:
    """Zoom in on the roughest point of each stretch. NaN where it turns out to be smooth.

    Each zoom divides a smooth function's fourth differences by 4,096, but a kink's by only 8.
    """
    left, right = left.copy(), right.copy()
    zooms, index = np.zeros(len(left)), np.arange(len(left))
    for _ in range(20):
        if not index.size:
            break
        x = _evenly(left[index], right[index], 33)
        values = _floored(dist.log_density_at(rows[index, None], x))
        rough = np.abs(np.diff(values, 4))
        line, at = np.arange(len(index)), rough.argmax(axis=1)
        noise = 20 * np.median(rough, axis=1) + 32 * EPS * (1 + np.abs(values[line, at + 2]))
        stands_out = rough[line, at] > np.minimum(noise, 1e-6 * (1 + np.abs(values[line, at + 2])))
        index, line, at = index[stands_out], line[stands_out], at[stands_out]
        left[index], right[index] = x[line, at], x[line, at + 4]
        zooms[index] += 1
        index = index[right[index] - left[index] > 4 * EPS * np.abs(left[index])]
    pinned = right - left <= 4 * EPS * np.abs(left)
    centre = np.where((left <= 0) & (right >= 0), 0, (left + right) / 2)
    return np.where((zooms >= 4) | pinned, centre, np.nan)

"""The one map from the real line onto an interval.

It is u ↦ lower + eᵘ beside one finite end, the logistic curve between two, and sinh with none.
Each turns a power law at an end into an exponential in u, which is easy to integrate and to
extrapolate.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import EPS, Array, Index
from .distributions import Distribution

FARTHEST = 230.0  # in u: a hundred powers of ten
CLEARANCE = 2**12 * EPS  # Closer than this to an end, too few numbers are left to work with.
DISTANT = 1e3  # spreads. Measured from an end so far off, the bulk would be lost in rounding.


class Line(NamedTuple):
    """Intervals, one to a row. What matters lies within a few `spread` of `centre`, in u."""

    lower: Array
    upper: Array
    middle: Array
    unit: Array
    """With no finite end, x = middle + unit × sinh u."""
    centre: Array
    spread: Array

    @staticmethod
    def around(lower: ArrayLike, upper: ArrayLike, quartiles: ArrayLike) -> "Line":
        """Intervals that hold a bulk with these (n, 3) quartiles, which may lie outside them."""
        first, median, third = np.reshape(quartiles, (-1, 3)).T
        lower, upper, median = np.broadcast_arrays(np.ravel(lower), np.ravel(upper), median)
        unit = np.where(third > first, third - first, np.ones_like(median))
        plain = Line(lower, upper, median, unit, np.zeros(len(lower)), np.ones(len(lower)))
        u = plain.u(np.reshape(quartiles, (-1, 3)))
        inside = np.isfinite(u).all(axis=1) & (u[:, 2] > u[:, 0])
        gap = np.log(np.maximum(unit, np.abs(np.where(upper == np.inf, lower, upper) - median)))
        outside = np.where(np.isinf(lower) == np.isinf(upper), 0, np.sign(lower + upper) * gap)
        spread = np.where(inside, u[:, 2] - u[:, 0], 1)
        return plain._replace(centre=np.where(inside, u[:, 1], outside), spread=spread)

    @staticmethod
    def of(dist: Distribution, quartiles: Array) -> "Line":
        """Each member's support, taking an end as infinite where the bulk is nowhere near it."""
        lower, upper = map(dist.flat, dist.support())
        first, _, third = quartiles.T
        crowded = np.minimum(first - lower, upper - third) < third - first
        far = np.where(crowded, np.inf, DISTANT * (third - first))
        lower[first - lower > far], upper[upper - third > far] = -np.inf, np.inf
        return Line.around(lower, upper, quartiles)

    def take(self, rows: Index) -> "Line":
        return Line(*(field[rows] for field in self))

    def x(self, u: Array) -> tuple[Array, Array]:
        """The points for (rows, nodes) values of u, and dx/du there."""
        x, slope = np.empty((2, *u.shape))
        ends = np.isfinite(self.lower) + 2 * np.isfinite(self.upper)
        for kind in np.unique(ends):
            at = ends == kind
            lower, upper, middle, unit = (field[at, None] for field in self[:4])
            if kind == 0:
                x[at], slope[at] = middle + unit * np.sinh(u[at]), unit * np.cosh(u[at])
            elif kind == 3:  # Measure from the nearer end, to keep the digits there.
                odds = np.exp(-np.abs(u[at]))
                gap = (upper - lower) * odds / (1 + odds)
                x[at], slope[at] = np.where(u[at] < 0, lower + gap, upper - gap), gap / (1 + odds)
            else:
                slope[at] = gap = np.exp(u[at] if kind == 1 else -u[at])
                x[at] = lower + gap if kind == 1 else upper - gap
        return x, slope

    def u(self, x: Array) -> Array:
        """The inverse of `x`; NaN outside the interval."""
        lower, upper, middle, unit = (field[:, None] for field in self[:4])
        below = np.where(np.isfinite(lower), np.log(x - lower), 0)
        above = np.where(np.isfinite(upper), np.log(upper - x), 0)
        endless = np.isinf(lower) & np.isinf(upper)
        return np.where(endless, np.arcsinh((x - middle) / unit), below - above)

    def limits(self) -> Array:
        """(rows, 2): the least and greatest u that floating point can use."""
        ends = np.column_stack([self.lower, self.upper])
        nearest = self.u(ends + np.abs(ends) * [CLEARANCE, -CLEARANCE])
        far = self.centre[:, None] + [-FARTHEST, FARTHEST]
        return np.where(np.isfinite(nearest), np.clip(nearest, far[:, :1], far[:, 1:]), far)

"""What the package asks of a distribution. `distribution.adapt` gives SciPy's this form."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[np.float64]
Index: TypeAlias = NDArray[np.intp]

EPS = float(np.finfo(float).eps)
QUARTILES = np.array([0.25, 0.5, 0.75])


class Distribution:
    """One distribution, or an array of them. `rows` number the members of the flattened array."""

    discrete: bool = False
    shape: tuple[int, ...] = ()
    event_shape: tuple[int, ...] = ()
    circular: bool = False
    from_cdf: bool = False
    """Whether SciPy gets the density by differences of the distribution function."""
    atoms: Array | None = None
    """The possible values, for a distribution given as a table."""

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def log_density(self, x: ArrayLike) -> Array:
        """The log of the density, or of the probability when the distribution is discrete."""
        raise NotImplementedError

    def quantile(self, u: ArrayLike, upper: bool = False) -> Array:
        """The value with probability `u` below it or, if `upper`, above it."""
        raise NotImplementedError

    def support(self) -> tuple[Array, Array]:
        """The least and greatest values; NaN where the parameters are outside their domain."""
        raise NotImplementedError

    def valid(self) -> NDArray[np.bool_]:
        return np.full(self.shape, ~np.isnan(self.support()[0]))

    def rounding(self) -> Array:
        """For each row, the error in a log density beyond that of rounding its value."""
        return np.zeros(self.size)

    def has_quantile_formula(self) -> bool:
        """Without one, SciPy finds quantiles by root finding, which is far too slow."""
        return False

    def quartiles(self) -> Array | None:
        """The quartiles, (3, *shape), if they are quick to get."""
        if not self.has_quantile_formula():
            return None
        return self.quantile(QUARTILES.reshape(3, *[1] * len(self.shape)))

    def landmarks(self) -> list[Array]:
        """Places where there may be probability, for a search to start from."""
        quartiles = self.quartiles()
        return [] if quartiles is None else list(quartiles)

    def seams(self) -> list[float]:
        """Places inside the support where the density is known to change its formula."""
        return []

    def fringes(self) -> list[float]:
        """Places across each rare component of a mixture, which may be too narrow to find."""
        return []

    def log_density_at(self, rows: Index, x: Array) -> Array:
        """The log density of member `rows[i]` at `x[i]`."""
        if not self.shape:
            return self.log_density(x)
        # SciPy's objects cannot be indexed, so deal the points into one column for each member.
        column = np.broadcast_to(rows, x.shape).ravel()
        order = np.argsort(column, kind="stable")
        line = np.empty_like(column)
        line[order] = np.arange(column.size) - np.searchsorted(column[order], column[order])
        table = np.full((line.max(initial=0) + 1, self.size), np.nan)
        table[line, column] = x.ravel()
        values = self.log_density(table.reshape(-1, *self.shape)).reshape(table.shape)
        return values[line, column].reshape(x.shape)

    def members(self, shape: tuple[int, ...], rows: Index) -> "Distribution":
        """Some members, in one line, of the array that this broadcasts to."""
        return Members(
            self, np.broadcast_to(np.arange(self.size).reshape(self.shape), shape).ravel()[rows]
        )

    def flat(self, values: ArrayLike) -> Array:
        """One value for each row."""
        return np.full(self.shape, values, dtype=float).ravel()


class Members(Distribution):
    """Chosen members of an array of distributions that SciPy cannot index."""

    def __init__(self, whole: Distribution, rows: Index) -> None:
        self.whole, self.rows, self.shape = whole, rows, rows.shape
        self.discrete, self.atoms, self.from_cdf = whole.discrete, whole.atoms, whole.from_cdf

    def _pick(self, values: Array) -> Array:
        return self.whole.flat(values)[self.rows]

    def log_density_at(self, rows: Index, x: Array) -> Array:
        return self.whole.log_density_at(self.rows[rows], x)

    def support(self) -> tuple[Array, Array]:
        lower, upper = self.whole.support()
        return self._pick(lower), self._pick(upper)

    def quartiles(self) -> Array | None:
        known = self.whole.quartiles()
        return None if known is None else np.array([self._pick(each) for each in known])

    def landmarks(self) -> list[Array]:
        return [self._pick(mark) for mark in self.whole.landmarks()]

    def seams(self) -> list[float]:
        return self.whole.seams()

    def fringes(self) -> list[float]:
        return self.whole.fringes()

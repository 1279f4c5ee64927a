"""What is averaged over a distribution, and what comes back."""

import time
from dataclasses import dataclass

import numpy as np

from .distribution import Array, Distribution, Index

GOOD_ENOUGH = 2e-9
"""An estimated relative error at which no slower method is tried."""
PATIENCE = 3.0
"""CPU seconds for one distribution. Most need milliseconds, but some densities are integrals."""


@dataclass(frozen=True)
class Integral:
    """(rows, columns) of expectations and their absolute errors. A divergent one is infinite."""

    total: Array
    error: Array


class Integrand:
    """Columns of functions of x, to be averaged over each member of `dist`.

    The first column is 1. Columns whose mean is known beforehand check the method: probability
    that it has missed shows as a first column that does not average to 1.
    """

    known: Array
    """The means of the leading columns."""
    columns: int
    negligible = 1e-40
    """A probability too small to be worth evaluating the integrand for."""
    others: tuple[Distribution, ...] = ()
    """Distributions besides `dist` whose kinks are kinks of the integrand."""

    def __init__(self, dist: Distribution) -> None:
        self.dist, self._start = dist, time.thread_time()

    def too_slow(self, patience: float = PATIENCE) -> bool:
        """Whether to settle for the accuracy reached so far."""
        return time.thread_time() - self._start > patience * self.dist.size

    def __call__(
        self, rows: Index, x: Array, log_density: Array, weights: Array | None
    ) -> tuple[Array, Array]:
        """(columns, points) of values and errors. Given `weights`, light points may be rough."""
        raise NotImplementedError

    def sizes(self, total: Array) -> Array:
        """What the error in each entry of `total` is measured against."""
        raise NotImplementedError

    def check_kinks(self, rows: Index, x: Array, spread: Array) -> None:
        """A chance to refuse, once it is known where the density is not smooth."""

    def relative(self, error: Array, total: Array) -> Array:
        """The largest relative error in each row."""
        ratio = np.where(error == 0, 0, error / self.sizes(total)).max(axis=-1)
        return np.where(np.isnan(ratio), np.inf, ratio)

    def judge(self, integral: Integral) -> Array:
        """The relative error of each row, counting its failure to match the known means."""
        error, count = integral.error.copy(), len(self.known)
        error[:, :count] += np.abs(integral.total[:, :count] - self.known)
        return self.relative(error, integral.total)

    def weighted(
        self, rows: Index, x: Array, log_density: Array, weights: Array, rough: bool = True
    ) -> tuple[Array, Array]:
        """Values and errors times their weights; zero where those are negligible."""
        values, errors = np.zeros((2, self.columns, *x.shape))
        # However rare, a discrete outcome may carry most of the information.
        least = 0 if not rough else 1e-290 if self.dist.discrete else self.negligible
        used = weights > least
        if used.any():
            weights, rows = weights[used], np.broadcast_to(rows, x.shape)[used]
            value, error = self(rows, x[used], log_density[used], weights if rough else None)
            if rough and self.dist.discrete:  # Far out, a user's own formula may break down.
                broken = np.isnan(value) & (weights < self.negligible)
                value[broken] = error[broken] = 0
            values[:, used], errors[:, used] = value * weights, error * weights
        return values, errors


def sum_by(labels: Index, values: Array, count: int) -> Array:
    """Totals of (columns, points) values for each label, as (count, columns)."""
    return np.stack([np.bincount(labels, column, count) for column in values], axis=1)

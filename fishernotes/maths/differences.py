"""Finite differences that find their own step and say how wrong they may be.

Many derivatives are taken at once. Each starts from a guessed step, shrinks it while the function
is not yet smooth at that scale (near a kink or an edge, say), then grows it while rounding is the
larger error (as for a parameter near zero). No step size suits every unit, so none is trusted.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from .interface import EPS as EPS
from .interface import Array, Index

# Uneven, so that neither a periodic function nor a staircase of rounding errors can look smooth;
# short binary fractions, so that θ + offset × step is exact.
OFFSETS = np.array([-197, -127, -59, 59, 127, 197]) / 64

# Rows that give the coefficients of the polynomial through the centre and the six offsets. Its
# two highest coefficients are near zero for a smooth function, and measure the noise otherwise.
_POWERS = np.linalg.inv(OFFSETS[:, None] ** np.arange(1, 7))
_ODD, _EVEN = (row / np.linalg.norm(row) for row in _POWERS[4:])
_WEIGHTS = {1: np.array([_POWERS[0], _ODD, _EVEN]), 2: np.array([2 * _POWERS[1], _ODD / 32, _EVEN])}
_NOISE_GAIN = {1: 1.0, 2: 4.0}

Function: TypeAlias = Callable[[Index, Array], Array]
"""Maps n chosen derivatives and their (6, n) displacements to (6, n, width) values."""
Tolerance: TypeAlias = Callable[[Array], Array]
"""Maps the size of every derivative to the error that it may have."""


class Estimate(NamedTuple):
    """Derivatives of n vector functions. The fields after `error` are worst cases over a vector."""

    value: Array
    error: Array
    step: Array
    worst: Array
    size: Array
    misfit: Array
    """How far the values are from a smooth curve."""
    rounding: Array
    change: Array
    hidden: Array
    """How large the derivative of a seemingly constant entry could be."""
    moving: np.ndarray
    """How many entries moved at all."""
    still: np.ndarray
    """Whether every entry moved by no more than its rounding."""

    def adopt(self, index: Index, other: "Estimate", chosen: np.ndarray) -> None:
        for ours, theirs in zip(self, other, strict=True):
            ours[index[chosen]] = theirs[chosen]

    def only_noise(self) -> np.ndarray:
        """Whether the misfit is small enough to be rounding inside the function."""
        return np.asarray(self.misfit < 1e-6 * (1 + self.rounding / EPS))


def power_of_two(x: Array) -> Array:
    return np.asarray(np.exp2(np.rint(np.log2(x))))


def first_step(point: Array) -> Array:
    """A step to start from when nothing is known but the parameter's value."""
    return power_of_two(np.where(point == 0, 1, np.abs(point))) / 1024


def differentiate(
    function: Function,
    centre: Array,
    step: Array,
    tolerance: Tolerance,
    order: int = 1,
    first: Array | None = None,
) -> Estimate:
    """First or second derivatives, at zero displacement, of functions whose value is `centre`.

    `first` holds the values at the starting step, if the caller has them. A derivative that does
    not exist comes back as NaN or with a large error.
    """

    def attempt(index: Index, step: Array) -> Estimate:
        return _estimate(function(index, OFFSETS[:, None] * step), centre[index], step, order)

    if first is None:
        first = function(np.arange(len(step)), OFFSETS[:, None] * step)
    best = _estimate(first, centre, step.copy(), order)
    if not (np.maximum(best.worst, best.hidden) <= tolerance(best.size)).all():
        _shrink(attempt, best, tolerance)
        _grow(attempt, best, tolerance, order)
    # A smooth function whose derivative is lost in rounding is flat there.
    smooth = (best.misfit <= 1e-6 * best.change) | (best.still & (best.step >= step))
    flat = smooth & (np.abs(best.value) <= 2 * best.error).all(axis=1) & (best.worst < np.inf)
    best.value[flat] = 0
    if order == 2:  # A slope may hide any curvature up to the error.
        flat &= best.still
    best.error[flat] = best.worst[flat] = 0
    return best


def _estimate(values: Array, centre: Array, step: Array, order: int) -> Estimate:
    moves = values - centre
    slope, odd, even = (_WEIGHTS[order] @ moves.reshape(6, -1)).reshape(3, *centre.shape)
    moved = np.abs(moves[0]) + np.abs(moves[-1])
    change = moved.max(axis=1)
    misfit = np.abs(odd) + np.abs(even)
    rounding = EPS * (np.abs(centre) + moved)
    moving, still = (moved > 0).sum(axis=1), (moved <= 8 * rounding).all(axis=1)
    # An entry that stays put while others move is taken for a constant, with no error. But it may
    # have rounded the step away, which is reason to try a longer one.
    constant = (moved == 0) & (moving > 0)[:, None]
    hidden = np.minimum((rounding * constant).max(axis=1), 16 * EPS) / step**order
    rounding[constant] = 0
    scale = step[:, None] ** -order
    value, error = slope * scale, (misfit + rounding) * (_NOISE_GAIN[order] * scale)
    size, worst = np.abs(value).max(axis=1), error.max(axis=1)
    worst[np.isnan(worst)] = np.inf
    size[~(worst < 0.01 * size)] = 0
    return Estimate(
        value,
        error,
        step,
        worst,
        size,
        misfit.max(1),
        rounding.max(1),
        change,
        hidden,
        moving,
        still,
    )


def _shrink(
    attempt: Callable[[Index, Array], Estimate], best: Estimate, tolerance: Tolerance
) -> None:
    start = best.step.copy()
    index, last, stalled = np.arange(len(start)), best, np.zeros(len(start), dtype=bool)
    for _ in range(24):
        allowed = tolerance(best.size)[index]
        at_rounding = (last.misfit <= 4 * last.rounding) & (last.worst < np.inf)
        keep = ~(stalled | at_rounding | (last.worst <= allowed))
        if not keep.any():
            return
        factor = np.clip(power_of_two((allowed / last.worst) ** 0.25) / 2, 1 / 32, 1 / 4)
        index, misfit = index[keep], last.misfit[keep]
        last = attempt(index, (last.step * factor)[keep])
        vanished = (last.change == 0) & (last.step < 2.0**-34 * start[index])
        stalled = vanished | ((last.misfit > misfit / 2) & last.only_noise())
        # A step far too long gives a small derivative with a small error, and both are wrong.
        gap = np.abs(last.value - best.value[index]).max(axis=1)
        refuted = gap > 10 * (last.worst + best.worst[index])
        best.adopt(index, last, ~vanished & (refuted | (last.worst < best.worst[index])))


def _grow(
    attempt: Callable[[Index, Array], Estimate], best: Estimate, tolerance: Tolerance, order: int
) -> None:
    limit = np.full(len(best.step), 4096.0)
    tried, ceiling = best.step.copy(), 2.0**30 * np.maximum(best.step, 1)
    for _ in range(20):
        allowed = tolerance(best.size)
        excess = np.maximum(best.worst, best.hidden) / allowed
        index = np.flatnonzero((excess > 1) & (limit >= 4) & (tried < ceiling) & best.only_noise())
        if not index.size:
            return
        factor = np.clip(power_of_two(4 * excess[index] ** (1 / order)), 4, limit[index])
        # While nothing has been seen but noise, go on to longer steps whatever became of the last.
        blind = (best.size[index] == 0) & (best.misfit[index] < 1e-9)
        step = np.where(blind, 1024 * tried[index], factor * best.step[index])
        tried[index] = np.maximum(step, 2.0**-90)
        new = attempt(index, tried[index])

        gap = np.abs(new.value - best.value[index]).max(axis=1)
        bar = np.maximum(best.worst, allowed)[index]
        agrees = (new.worst < bar) & (gap <= 30 * bar)
        resolved = new.misfit + new.rounding < 1e-3 * new.change
        reveals = (new.moving > best.moving[index]) & (new.misfit <= 16 * new.rounding)
        better = reveals | (best.still[index] & resolved) | (agrees & new.only_noise())
        better &= new.worst < np.inf
        best.adopt(index, new, better)
        failed = ~(better | blind)
        limit[index[failed]] = power_of_two(np.sqrt(factor[failed] / 2))

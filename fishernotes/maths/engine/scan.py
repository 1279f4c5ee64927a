"""Finding the features of a model along a path, which a quadrature rule would step over.

The model is called at thousands of steps, which costs far less than its information does. A stretch
of the path is halved until a polynomial follows the model across it. Where the shortest stretch
still holds a leap, the scan closes in, until the leap proves to be a steep rise or a jump.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.polynomial import legendre

from . import BATCH, EPS, Array, Index, Mask
from .features import quartiles
from .model import Model, fingerprint, nudged

RESOLUTION = 4096  # steps, so that a feature as narrow as 1/4,000 of the range is found
SHORTEST = 32  # steps in a stretch
DEGREE = 16  # of the polynomial that must follow the model across a plain stretch
MISFIT = 1e-8  # of the model's range: the most by which that polynomial may miss
ROUNDING = 256 * EPS  # of a value: a misfit that means nothing
LEAP = 1e-5  # of the model's range: the least fourth difference that is worth closing in on
ALONE = 20  # times the lower quartile of its stretch. Noise and ripples do not stand out so far.
PARTS = 4  # into which a stretch is divided, to close in
MOST_CLOSINGS = 18  # after which a stretch is 1e-13 of the range
JUMP = 0.9  # of all that the model moves in so short a stretch, taken in one step
FAINT_COUNT = 1e-3  # The spread of a count. Below this, its changes may be only rounding.
NUDGE = 1e-3  # of a parameter, or from zero
ANCHORS = 5  # places on a path, at whose quartiles a model with no family is followed

Path: TypeAlias = Callable[[Index, Array], Array]
"""Maps n paths' numbers, and a position x on each, to the model's (n, k) parameters."""


class Features(NamedTuple):
    """Positions on any of the paths."""

    stretches: Array
    """(n, 3): the ends and middle of every stretch that is not plain. They overlap."""
    paths: Index
    """The path that each of those is on."""
    jumps: Array
    """Where the model is not continuous. It is for the caller to say whether that matters."""
    outside: Mask
    """Which of the positions that were given are outside the model's domain."""

    @property
    def cuts(self) -> Array:
        """An integral that starts from these misses no feature."""
        return np.unique(self.stretches)


class Stretches(NamedTuple):
    """Rows of positions `x`, and the number of the `path` that each row is on."""

    path: Index
    x: Array
    trace: Array
    """(numbers, rows, positions): a few that follow the model. The last counts what was lost."""

    def take(self, chosen: Mask | np.bool) -> "Stretches":
        return Stretches(self.path[chosen], self.x[chosen], self.trace[:, chosen])

    def split(self, parts: int) -> "Stretches":
        """Each row as so many in turn, which share their ends."""
        steps = (self.x.shape[1] - 1) // parts
        columns = steps * np.arange(parts)[:, None] + np.arange(steps + 1)
        x = self.x[:, columns].reshape(-1, steps + 1)
        trace = self.trace[..., columns].reshape(len(self.trace), *x.shape)
        return Stretches(self.path.repeat(parts), x, trace)


def scan(model: Model, path: Path, x: Array) -> Features:
    """The features on some paths. Each has a row of `x`, in 2ⁿ smoothly spaced steps."""
    rows, columns = np.unravel_index(np.linspace(0, x.size - 1, ANCHORS).astype(int), x.shape)
    anchors = _anchors(model, path(rows, x[rows, columns]))

    def look(numbers: Index, x: Array) -> tuple[Stretches, Mask]:
        trace, outside = _trace(model, path(numbers.repeat(x.shape[1]), x.ravel()), anchors)
        return Stretches(numbers, x, trace.reshape(-1, *x.shape)), outside.reshape(x.shape)

    whole, outside = look(np.arange(len(x)), x)
    # The trace is in units of the distribution's own spread, so a change of 1 is never slight.
    size = np.minimum(np.ptp(whole.trace, axis=2).max(axis=1, keepdims=True), 1)
    found = [whole.take(_is_rough(whole.trace, size))]
    while found[-1].x.size and found[-1].x.shape[1] - 1 > SHORTEST:
        halves = found[-1].split(2)
        found.append(halves.take(_is_rough(halves.trace, size)))
    closest, jumps = _close_in(look, found[-1], size)
    found += closest
    stretches = np.concatenate([each.x[:, :: each.x.shape[1] // 2] for each in found])
    return Features(stretches, np.concatenate([each.path for each in found]), jumps, outside)


def _close_in(
    look: Callable[[Index, Array], tuple[Stretches, Mask]], rough: Stretches, size: Array
) -> tuple[list[Stretches], Array]:
    """The closest stretch around each steep rise in these, and the place of each jump.

    The wider stretches on the way to them are not worth cutting at.
    """
    leaping = rough.take(_has_leap(rough.trace, size))
    closest, jumps = [], []
    for closing in range(MOST_CLOSINGS + 1):
        start, end = leaping.x[:, 0], leaping.x[:, -1]
        last = (np.abs(end - start) < PARTS * ROUNDING * np.abs(end)) | (closing == MOST_CLOSINGS)
        jump = _is_jump(leaping.trace)
        jumps.append((start + end)[last & jump] / 2)
        closest.append(leaping.take(last & ~jump))
        if last.all():
            break
        finer = np.linspace(start[~last], end[~last], PARTS * SHORTEST + 1, axis=1)
        closer, _ = look(leaping.path[~last], finer)
        parts = closer.split(PARTS)
        still = _has_leap(parts.trace, size)
        closest.append(closer.take(~still.reshape(-1, PARTS).any(axis=1)))
        leaping = parts.take(still)
    return closest, np.concatenate(jumps)


def scan_parameter(model: Model, points: Array, axis: int, x: Array) -> Features:
    """The features as one parameter runs through each row of `x`, from each of these `points`.

    Its `paths` number those points. Raises if the parameter leaves the model's domain, at more
    than a lone value such as an end.
    """
    if len(points) > 1 and len(points) * x.size > BATCH:
        half = len(points) // 2
        first, second = (scan_parameter(model, part, axis, x) for part in np.split(points, [half]))
        second = second._replace(paths=second.paths + half)
        return Features._make(map(np.concatenate, zip(first, second, strict=True)))
    starts = points
    # A feature that is multiplied by zero, as by h or by h − 1, still has information about h.
    if model.takes_arrays or np.isin(np.delete(points, axis, axis=1), [0, 1]).any():
        starts = np.vstack([points, nudged(points, NUDGE)])

    def path(numbers: Index, positions: Array) -> Array:
        moved = starts[numbers // len(x)]
        moved[:, axis] = positions
        return moved

    every_x = np.tile(x, (len(starts), 1))
    found = scan(model, path, every_x)
    rows, columns = np.nonzero(found.outside[: len(points) * len(x)])
    if len(np.unique(every_x[rows, columns])) > 2:
        model(path(rows, every_x[rows, columns])[len(rows) // 2])  # raises, naming the cause
    return found._replace(paths=found.paths // len(x) % len(points))


def _is_rough(trace: Array, size: Array) -> Mask:
    """Which stretches no polynomial can follow."""
    basis = _polynomials(trace.shape[2])
    misfit = np.abs(trace - trace @ basis @ basis.T).max(axis=2)
    return np.asarray((misfit > _slack(trace, size, MISFIT)).any(axis=0))


def _has_leap(trace: Array, size: Array) -> Mask:
    """Which stretches have a few steps unlike all the rest, and not because the model is lost."""
    bends = np.sort(np.abs(np.diff(trace, 4)))
    usual, greatest = bends[..., bends.shape[2] // 4], bends[..., -1]
    leaps = greatest > ALONE * usual + _slack(trace, size, LEAP)
    return np.asarray(leaps.any(axis=0) & (np.ptp(trace[-1], axis=1) == 0))


def _is_jump(trace: Array) -> Mask:
    steps = np.abs(np.diff(trace)).sum(axis=0)
    return np.asarray(steps.max(axis=1) > JUMP * steps.sum(axis=1))


def _slack(trace: Array, size: Array, share: float) -> Array:
    """A share of the range of each stretch, or of the whole path's `size`; and its rounding."""
    low, high = trace.min(axis=2), trace.max(axis=2)
    return np.asarray(share * np.maximum(high - low, size) + ROUNDING * np.maximum(high, -low))


@cache
def _polynomials(count: int) -> Array:
    """An orthonormal basis for the polynomials on so many even points."""
    return np.asarray(np.linalg.qr(legendre.legvander(np.linspace(-1, 1, count), DEGREE))[0])


def _anchors(model: Model, points: Array) -> Array:
    """Values at which to follow the log density of a model that has no family."""
    if model.kind is not None:
        return np.zeros(0)
    values = np.concatenate([quartiles(model.nearby(point) or model.first)[0] for point in points])
    return values if model.first.discrete else nudged(values, NUDGE)  # off any kink at a median


def _trace(model: Model, points: Array, anchors: Array) -> tuple[Array, Mask]:
    """A few numbers that follow the model at each point, and whether it is outside its domain."""
    traces, outside = [], []
    for part in np.array_split(points, 1 + len(points) * model.first.size // BATCH):
        if model.kind is None:
            each = [model.nearby(point) for point in part]
            columns = [np.array([fingerprint(dist or model.first, anchors) for dist in each])]
            outside.append(np.array([dist is not None and not dist.valid().all() for dist in each]))
        else:
            coordinates = model.coordinates(part)
            first, found = model.first, model.first.at(coordinates)
            start, units = (a.reshape(first.size, -1) for a in (first.coordinates(), first.units()))
            columns = [coordinates / units, np.log(found.units() + FAINT_COUNT * first.discrete)]
            # What has only overflowed, or underflowed to zero, is not outside.
            invalid = ~found.valid()
            if invalid.any():
                usual = np.isfinite(coordinates) & ((coordinates != 0) | (start == 0))
                invalid &= usual.all(axis=2)
            outside.append(np.asarray(invalid.any(axis=1)))
        entries = np.reshape(columns, (len(columns), len(part), -1))
        lost = ~np.isfinite(entries)
        # A random mixture of all the entries keeps the features of each.
        mixture = np.random.default_rng(0).uniform(1, 2, entries.shape[2])
        traces.append([*np.where(lost, 0, entries) @ mixture, lost.sum(axis=0) @ mixture.round()])
    return np.hstack(traces), np.concatenate(outside)

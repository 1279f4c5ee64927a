"""Finding the features of a model along a path, which a quadrature rule would step over."""

from functools import cache

import numpy as np
from numpy.polynomial import legendre

from ..errors import NotAccurateError
from . import BATCH, EPS, Array, Index, Mask
from .features import quartiles
from .model import Model, fingerprint

RESOLUTION = 4096
"""A range is scanned at so many steps, so a feature as narrow as 1/4,000 of it is found."""
PLAIN_DEGREE, PLAIN_MISFIT, SHORTEST_STRETCH = 12, 1e-8, 16
MOST_LEAPS, MOST_LOOKS, CLOSER = 4, 4, 65  # Each look at a leap divides it at so many points.
FAINT_COUNT = 1e-3  # The spread of a count. Below this, its changes may be only rounding.


def scan(model: Model, points: Array) -> tuple[Index, Index]:
    """Look at a model at RESOLUTION + 1 smoothly spaced points, with one call for each.

    Returns where to cut that path so that a polynomial follows the model between cuts, and the
    points that are outside its domain. An integral started from those cuts misses no feature.
    """
    trace, outside, _ = _trace(model, points)
    return _plain_stretches(trace), np.flatnonzero(outside)


def scan_unbroken(model: Model, points: Array) -> tuple[Array, Index]:
    """The same, closing in on any leap: with cuts between points, or a refusal if it is a jump."""
    trace, outside, lost = _trace(model, points)
    cuts = [_plain_stretches(trace).astype(float)]
    steps = np.where(lost[1:] | lost[:-1], 0, np.abs(np.diff(trace[:, 0])))
    around = np.maximum(np.append(steps[1:], 0), np.append(0, steps[:-1]))
    leaps = np.flatnonzero(steps > 2 * around + PLAIN_MISFIT * np.abs(trace[:, 0]).max())
    for at in (
        leaps[np.argsort(-steps[leaps])[:MOST_LEAPS]] if model.kind and not outside.any() else []
    ):
        shares = np.linspace(0, 1, CLOSER)
        for _ in range(MOST_LOOKS):
            closer, *_ = _trace(model, points[at] + np.outer(shares, points[at + 1] - points[at]))
            if (moves := np.abs(np.diff(closer[:, 0]))).max() < steps[at] / 2:
                break
            shares = np.linspace(shares[moves.argmax()], shares[moves.argmax() + 1], CLOSER)
        else:
            raise NotAccurateError(
                f"the model jumps near {model.describe(points[at])}. Keep to one side of that place"
            )
        away = np.outer([-1, 1], np.geomspace(shares[1] - shares[0], 1, CLOSER // 4)).ravel()
        cuts.append(at + shares[moves.argmax()] + away)
    return np.concatenate(cuts), np.flatnonzero(outside)


def _trace(model: Model, points: Array) -> tuple[Array, Mask, Mask]:
    """Numbers that follow the model along a path; where it is outside its domain; and overflows."""
    rng, first, traces, outside = np.random.default_rng(0), model.first, [], []
    lost = [np.zeros(len(points) * (model.kind is None), dtype=bool)]
    if model.kind is None:
        ends = (model.nearby(point) or first for point in points[:: RESOLUTION // 4])
        anchors = np.concatenate([quartiles(d)[0] for d in ends]) * (1 + rng.random() / 100)
    for part in np.array_split(points, 1 + len(points) * first.size // BATCH):
        if model.kind is None:
            each = [model.nearby(point) for point in part]
            trace = np.array([fingerprint(d or first, anchors) for d in each])[:, None]
            outside.append(np.array([d is not None and not d.valid().all() for d in each]))
        else:
            found = first.at(coordinates := model.coordinates(part))
            start, units = (a.reshape(first.size, -1) for a in (first.coordinates(), first.units()))
            spread = np.log(found.units() + FAINT_COUNT * first.discrete)
            trace = np.stack([coordinates / units, spread], axis=1)
            # What has only overflowed, or underflowed to zero, is not outside.
            usual = np.isfinite(coordinates) & ((coordinates != 0) | (start == 0))
            outside.append((usual.all(axis=2) & ~found.valid()).any(axis=1))
            lost.append(np.ravel((np.isfinite(start) & ~np.isfinite(coordinates)).any(axis=(1, 2))))
        # A random mixture of all the entries keeps the features of each.
        trace = np.nan_to_num(trace, posinf=0, neginf=0).reshape(*trace.shape[:2], -1)
        traces.append(trace @ np.random.default_rng(0).uniform(1, 2, trace.shape[2]))
    return np.vstack(traces), np.concatenate(outside), np.concatenate(lost)


@cache
def _polynomials(count: int) -> Array:
    """An orthonormal basis for the plain functions on so many even points."""
    return np.asarray(np.linalg.qr(legendre.legvander(np.linspace(-1, 1, count), PLAIN_DEGREE))[0])


def _plain_stretches(trace: Array) -> Index:
    starts, length, cuts = np.zeros(1, dtype=np.intp), RESOLUTION, []
    least_size = np.minimum(np.ptp(trace, axis=0), 1)
    while starts.size and length >= SHORTEST_STRETCH:
        stretch = trace[starts[:, None] + np.arange(length + 1)]
        basis = _polynomials(length + 1)
        misfit = np.abs(stretch - basis @ (basis.T @ stretch)).max(axis=1)
        size = np.maximum(np.ptp(stretch, axis=1), least_size)
        rough = misfit > PLAIN_MISFIT * size + 256 * EPS * np.abs(stretch).max(axis=1)
        length, starts = length // 2, starts[rough.any(axis=1)]
        cuts += [starts, starts + length, starts + 2 * length]
        starts = np.append(starts, starts + length)
    return np.setdiff1d(np.concatenate(cuts), [0, RESOLUTION])

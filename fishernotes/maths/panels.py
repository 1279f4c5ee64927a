"""The slow and sure way to an expectation over one continuous distribution.

The support is cut into panels, which are halved until each is accurate. Towards every edge, kink
and infinite end the panels form shells in geometric progression, whose sum is extrapolated. That
reaches probability closer to a point than floating point can, and it shows when a mean is infinite.
"""

from itertools import pairwise

import numpy as np
from numpy.polynomial import Legendre

from .differences import EPS
from .distribution import Array, Index
from .extrapolation import series_limit
from .integrand import GOOD_ENOUGH, Integral, Integrand, sum_by
from .survey import Survey, locate_kinks, survey

# Lobatto's rule includes both ends of a panel, so no jump can hide between two panels.
_NODES = np.concatenate([[-1], Legendre.basis(8).deriv().roots().real, [1]])
_WEIGHTS = 1 / (72 * Legendre.basis(8)(_NODES) ** 2)
_BASIS = np.polynomial.legendre.legvander(_NODES, 8)
_SLOPES = _BASIS[:, :-1] @ np.polynomial.legendre.legder(np.linalg.inv(_BASIS))
_LEVELS = np.array([1e-4, 0.01, *np.arange(1, 8) / 8, 0.99, 1 - 1e-4])
_MAX_PANELS = 600


def integrate_by_panels(integrand: Integrand, row: int, kinks: Array) -> Integral:
    """A one-row integral. A poor first try is repeated with a wider search and deeper shells."""
    dist, rows = integrand.dist, np.array([row])
    tries = []
    for effort, depth in (1, 24), (32, 96):
        found = survey(dist, rows, effort)
        integral, stuck = _integrate(integrand, row, found, kinks, depth)
        tries.append(integral)
        # Too much probability means that the density itself is inexact, which no search will mend.
        inexact = integral.total[0, 0] - 1 > 1e-12 + 10 * integral.error[0, 0]
        if integrand.judge(integral)[0] < (1e-7 if inexact else GOOD_ENOUGH) and not stuck.size:
            break
        # Panels that had to be halved many times hold kinks that were not known.
        for other in dist, *integrand.others:
            for kink in locate_kinks(other, rows.repeat(len(stuck)), stuck[:, 0], stuck[:, 1]):
                near = 1e-11 * abs(kink) + 1e-6 * np.ptp(stuck, axis=1).min()
                if np.isfinite(kink) and (np.abs(kinks - kink) > near).all():
                    kinks, tries = np.append(kinks, kink), []
        spread = np.ptp(found.quantiles(np.array([0.25, 0.75])))
        integrand.check_kinks(rows.repeat(len(kinks)), kinks, np.full(len(kinks), spread))
    tries = tries or [integral]
    best = min(tries, key=lambda integral: integrand.judge(integral)[0])
    if integrand.judge(best)[0] > 1e-6:
        return next((t for t in tries[::-1] if np.isinf(t.total).any()), tries[-1])
    return best


def _integrate(
    integrand: Integrand, row: int, found: Survey, kinks: Array, depth: int
) -> tuple[Integral, Array]:
    lower, upper = (integrand.dist.flat(edge)[row] for edge in integrand.dist.support())
    marks = found.quantiles(_LEVELS)[0]
    peaks = found.x[found.peaks()][np.argsort(-found.log_density[found.peaks()])[:50]]
    series = _shells(np.array([lower, *np.sort(kinks), upper]), marks, peaks, depth)

    # Panels run from the last shell on one side of a piece to the last on the other.
    spans = [
        (first[-1], second[-1]) for first, second in zip(series[::2], series[1::2], strict=True)
    ]
    every = np.unique(np.concatenate([marks, peaks, integrand.dist.fringes(), *series]))
    cuts = [every[(every >= start) & (every <= end)] for start, end in spans]
    left, right = np.concatenate([c[:-1] for c in cuts]), np.concatenate([c[1:] for c in cuts])
    values, errors, stuck = _halve_until_accurate(integrand, row, left, right)

    middle, plain = (left + right) / 2, np.ones(len(left), dtype=bool)
    total, error = np.zeros((2, integrand.columns))
    for bounds in series:
        sign = np.sign(bounds[-1] - bounds[0])
        shell = np.searchsorted(sign * bounds, sign * middle) - 1
        inside = (shell >= 0) & (shell < len(bounds) - 1)
        terms = (
            sum_by(shell[inside], part[inside].T, len(bounds) - 1) for part in (values, errors)
        )
        limit, limit_error = series_limit(*terms)
        total, error, plain = total + limit, error + limit_error, plain & ~inside
    total, error = total + values[plain].sum(axis=0), error + errors[plain].sum(axis=0)
    return Integral(total[None], error[None]), stuck


def _shells(breaks: Array, marks: Array, peaks: Array, depth: int) -> list[Array]:
    """For each end of each piece, the bounds of its shells in order of approach to that end."""
    median, spread = marks[5], marks[7] - marks[3]
    bulk = np.concatenate(
        [marks[2:-2], peaks[np.abs(peaks - median) < 1e9 * spread], breaks[np.isfinite(breaks)]]
    )
    series = []
    for piece in pairwise(breaks):
        for end, inwards in zip(piece, (1, -1), strict=True):
            if np.isinf(end):
                start = max(-inwards * (bulk - median)) + 2 * max(spread, np.ptp(bulk))
                series.append(median - inwards * start * 2.0 ** np.arange(depth + 1))
            else:
                radius = min((piece[1] - piece[0]) / 2, max(spread, abs(end - median)))
                gaps = 2 ** np.floor(np.log2(radius)) * 0.5 ** np.arange(depth + 1)
                usable = max(np.count_nonzero(gaps > 2**12 * EPS * abs(end)), 2)
                series.append(end + inwards * gaps[:usable])
    return series


def _halve_until_accurate(
    integrand: Integrand, row: int, left: Array, right: Array
) -> tuple[Array, Array, Array]:
    """(panels, columns) of integrals and errors, and the ends of stretches that were stubborn."""

    def rule(left: Array, right: Array) -> tuple[Array, Array]:
        width = (right - left)[:, None]
        offsets, rows = width * (1 + _NODES) / 2, np.array([[row]])
        x = left[:, None] + offsets
        log_density = integrand.dist.log_density_at(rows, x)
        weights = np.exp(log_density) * width
        values, errors = integrand.weighted(rows, x, log_density, weights, rough=False)
        # The nodes themselves are rounded, which matters in a narrow panel far from zero.
        correction = (values @ _SLOPES.T) * 2 * (offsets - (x - left[:, None])) / width
        errors += np.abs(correction) * (1e-5 + EPS * np.abs(x) / width)
        return ((values + correction) @ _WEIGHTS).T, np.sqrt(errors**2 @ _WEIGHTS**2).T

    count = len(left)
    origin: Index = np.arange(count)
    whole, _ = rule(left, right)
    total, error = np.zeros((2, *whole.shape))
    stuck, earlier = np.empty((0, 2)), np.full_like(whole, np.inf)
    for level in range(48):
        left, right = np.append(left, (left + right) / 2), np.append((left + right) / 2, right)
        halves, noise = (part.reshape(2, len(origin), -1) for part in rule(left, right))
        finer, noise = halves.sum(axis=0), noise.sum(axis=0)
        gap = np.abs(finer - whole)
        so_far = np.nansum(total, axis=0) + np.nansum(finer, axis=0)
        # A small gap that halving does not close is noise in the density.
        noisy = (gap < 8 * noise) | (
            (gap > earlier / 64) & (gap < 1e-6 * np.abs(halves).sum(axis=0))
        )
        split = ((gap > 1e-12 * integrand.sizes(so_far[None])) & ~noisy).any(axis=1)
        if level == 47 or 2 * split.sum() > _MAX_PANELS:
            split[:] = False
        if level == 10:
            stuck = np.column_stack([2 * left - right, 2 * right - left])[np.tile(split, 2)][:64]
        total += sum_by(origin[~split], finer[~split].T, count)
        # Where the panel is smooth, its halves are thousands of times better than the whole.
        error += sum_by(
            origin[~split], (np.where(gap < earlier / 64, gap / 4, gap) + noise)[~split].T, count
        )
        if not split.any():
            break
        both = np.tile(split, 2)
        left, right, origin = left[both], right[both], np.tile(origin[split], 2)
        whole, earlier = halves[:, split].reshape(len(origin), -1), np.tile(gap[split], (2, 1))
    return total, error, stuck

"""Expectations over a discrete distribution."""

from functools import cache

import numpy as np

from .distribution import Array, Index
from .errors import NotAccurateError
from .extrapolation import series_limit
from .integrand import GOOD_ENOUGH, Integral, Integrand
from .survey import quartiles

MAX_REACH = 2**19
"""How far a sum may run, term by term, on either side of the median."""
_BLOCK = 2**14  # terms held at once


def sum_over_support(integrand: Integrand) -> Integral:
    """Sum outwards from the median, doubling the reach until the tail is spent or smooth."""
    dist = integrand.dist
    rows = np.arange(dist.size)
    if dist.atoms is not None:
        return Integral(*_add_up(integrand, rows, np.zeros(dist.size), dist.atoms)[:2])
    lower, upper = (dist.flat(edge) for edge in dist.support())
    centre, reach = _start(integrand, lower, upper)
    below, above = lower - centre, upper - centre

    result, inner = Integral(*np.zeros((2, dist.size, integrand.columns))), -1
    misses = np.full(dist.size, np.inf)
    while True:
        offsets = np.arange(max(-reach, below[rows].min()), min(reach, above[rows].max()) + 1.0)
        total, error, fringe = _add_up(integrand, rows, centre[rows], offsets[abs(offsets) > inner])
        result.total[rows] += total
        result.error[rows] += error
        total = result.total[rows]
        complete = (below[rows] >= -reach) & (above[rows] <= reach)
        faded = (integrand.relative(fringe, total) < 1e-14) & (total[:, 0] > 1 - 1e-7)
        done = complete | faded | ~np.isfinite(total).all(axis=1)
        if reach >= 2**11:
            for i in np.flatnonzero(~done):
                row = rows[i]
                whole, miss = _with_smooth_tail(integrand, result, row, centre[row], reach)
                # Settle for less once a longer reach has stopped helping.
                settled = miss > misses[row] / 2 or reach >= MAX_REACH
                done[i], misses[row] = miss < (1e-6 if settled else GOOD_ENOUGH), miss
                if done[i]:
                    result.total[row], result.error[row] = whole.total[0], whole.error[0]
        rows, inner, reach = rows[~done], reach, 2 * reach
        if not rows.size:
            return result
        if reach > MAX_REACH:
            raise _too_wide(f", or does not sum to 1 (those give {result.total[rows[0], 0]:.7g})")


def _start(integrand: Integrand, lower: Array, upper: Array) -> tuple[Array, int]:
    """A value near the median of each distribution, and a first reach."""
    if (upper - lower <= 64).all():
        return lower + (upper - lower) // 2, 32
    first, median, third = quartiles(integrand.dist).T
    if (third - first > MAX_REACH / 2).any():
        raise _too_wide()
    reach = 2 ** np.ceil(np.log2(10 * (third - first).min() + 1))
    lattice = np.where(lower > -np.inf, lower, np.where(upper < np.inf, upper, 0)) % 1
    return lattice + np.rint(median - lattice), int(np.clip(reach, 32, 1024))


def _add_up(integrand: Integrand, rows: Index, centre: Array, offsets: Array) -> Array:
    """Totals over `centre + offsets`, their errors, and a rough bound on what lies further out."""
    result = np.zeros((3, len(rows), integrand.columns))
    distance = np.abs(offsets)
    outermost = 8.0 * (distance > 0.875 * distance.max(initial=0))
    height = max(_BLOCK // max(len(offsets), 1), 1)
    for top in range(0, len(rows), height):
        band = slice(top, top + height)
        for start in range(0, len(offsets), _BLOCK):
            part = slice(start, start + _BLOCK)
            x = centre[band, None] + offsets[part]
            log_mass = integrand.dist.log_density_at(rows[band, None], x)
            values, errors = integrand.weighted(rows[band, None], x, log_mass, np.exp(log_mass))
            result[0, band] += values.sum(axis=2).T
            result[1, band] += errors.sum(axis=2).T
            result[2, band] += (np.abs(values) @ outermost[part]).T
    return result


def _with_smooth_tail(
    integrand: Integrand, result: Integral, row: int, centre: float, reach: int
) -> tuple[Integral, float]:
    """One row's whole sum, from a sample of the terms past `reach`, and its relative error.

    A power law needs this: a Zipf distribution has information far beyond any term-by-term sum.
    """
    lengths = [reach << j for j in range(52 - reach.bit_length())]
    rows, sums = np.array([[row]]), []
    for count in 25, 19:
        nodes, weights = np.swapaxes([_sparse_rule(length, count) for length in lengths], 0, 1)
        x = centre + np.hstack([nodes, -nodes])
        log_mass = integrand.dist.log_density_at(rows, x)
        mass = np.exp(log_mass) * np.tile(weights, 2)
        sums.append(np.sum(integrand.weighted(rows, x, log_mass, mass, rough=False), axis=3))
    (terms, noise), (check, _) = sums
    tail, error = series_limit(terms.T, (noise + np.abs(terms - check)).T)
    whole = Integral(result.total[[row]] + tail, result.error[[row]] + error)
    diverges = np.isinf(whole.total).any() and abs(whole.total[0, 0] - 1) < 1e-6
    return whole, 0.0 if diverges else float(integrand.judge(whole)[0])


@cache
def _sparse_rule(length: int, count: int) -> tuple[Array, Array]:
    """Whole numbers and weights that give the sum of a polynomial over length + 1 … 2 × length."""
    offsets = np.rint((length - 1) * np.sin(np.linspace(0, np.pi / 2, count)) ** 2)
    t = (2 * offsets + 1) / length - 1
    # Gram's polynomials are orthogonal over those whole numbers, so all but the first sum to zero.
    gram = [np.ones(count), 2 * t]
    for n in range(1, count - 1):
        gram.append(
            2 * t * gram[n] - 4 * n**2 * (1 - (n / length) ** 2) / (4 * n**2 - 1) * gram[n - 1]
        )
    return length + 1 + offsets, np.linalg.solve(gram, length * np.eye(count)[0])


def _too_wide(detail: str = "") -> NotAccurateError:
    return NotAccurateError(
        f"the distribution spreads over more than {2 * MAX_REACH:,} values, which is the limit "
        f"for a discrete support{detail}"
    )

"""Expectations over many distributions at once, by the quickest method that proves accurate.

Most SciPy families need only 49 quantiles. Any other smooth density takes a double-exponential
rule in x, and one with kinks takes that rule on each piece between them. What is left goes to
adaptive panels, one distribution at a time.
"""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy import special

from .distribution import Array, Classic, Distribution, Index
from .integrand import GOOD_ENOUGH, PATIENCE, Integral, Integrand, sum_by
from .panels import integrate_by_panels
from .sums import sum_over_support
from .survey import locate_kinks, quartiles, suspects

# Off centre, so that a symmetric kink cannot leave the mean of an odd score at zero.
_Z = 0.4 * (np.arange(-24, 25) + 0.3)
_Z_WEIGHTS = 0.4 * np.exp(-(_Z**2) / 2) / np.sqrt(2 * np.pi)
_STEPS = (1 / 24, 1 / 48, 1 / 96, 1 / 192)
_REACH = 5.5  # of the rule's variable t; the tails beyond hold next to nothing


@dataclass(frozen=True)
class Pieces:
    """Intervals of the support, each stretched over the whole line and centred on its bulk."""

    rows: Index
    lower: Array
    upper: Array
    centre: Array
    spread: Array

    @staticmethod
    def around(rows: Index, lower: Array, upper: Array, quartiles: Array) -> "Pieces":
        # Measured from a very distant edge, the bulk would be lost in rounding.
        spread = quartiles[:, 2] - quartiles[:, 0]
        crowded = np.minimum(quartiles[:, 0] - lower, upper - quartiles[:, 2]) < spread
        far = np.where(crowded, np.inf, 1e3 * spread)
        lower = np.where(quartiles[:, 0] - lower > far, -np.inf, lower)
        upper = np.where(upper - quartiles[:, 2] > far, np.inf, upper)
        below = np.where(np.isfinite(lower), np.log(quartiles.T - lower), 0)
        above = np.where(np.isfinite(upper), np.log(upper - quartiles.T), 0)
        y = np.where(np.isinf(lower) & np.isinf(upper), quartiles.T, below - above)
        usable = np.isfinite(y).all(axis=0) & (y[2] > y[0])
        return Pieces(
            rows, lower, upper, np.where(usable, y[1], 0), np.where(usable, y[2] - y[0], 1)
        )

    def of(self, rows: Index) -> "Pieces":
        chosen = np.isin(self.rows, rows)
        return Pieces(*(field[chosen] for field in vars(self).values()))

    def nodes(self, step: float) -> tuple[Array, Array]:
        """(pieces, nodes) of points, and the length that each stands for."""
        t = np.arange(-_REACH, _REACH + step / 2, step)
        u, du = np.sinh(t), step * np.cosh(t)
        x, dx = np.empty((2, len(self.rows), len(t)))
        ends = np.isfinite(self.lower) + 2 * np.isfinite(self.upper)
        for kind in set(ends.tolist()):
            at = ends == kind
            a, b, m, s = (v[at, None] for v in (self.lower, self.upper, self.centre, self.spread))
            if kind == 0:
                x[at], dx[at] = m + s * np.sinh(u), s * (np.cosh(u) * du)
            elif kind == 3:
                small = np.exp(-np.abs(y := m + s * u))
                gap = (b - a) * small / (1 + small)
                x[at], dx[at] = np.where(y < 0, a + gap, b - gap), gap / (1 + small) * s * du
            else:
                gap = np.exp(m + s * u if kind == 1 else -m - s * u)
                x[at], dx[at] = a + gap if kind == 1 else b - gap, gap * s * du
        inside = (x > self.lower[:, None]) & (x < self.upper[:, None]) & (dx < np.inf)
        return x, np.where(inside, dx, 0)


def expectation(integrand: Integrand) -> Integral:
    """The mean of each column of the integrand under each member of its distribution."""
    dist = integrand.dist
    if dist.discrete:
        return sum_over_support(integrand)
    shape, rows = (dist.size, integrand.columns), np.arange(dist.size)
    best = Integral(np.full(shape, np.nan), np.full(shape, np.inf))
    # Quantiles are trusted only if a known mean besides the total probability can vouch for them.
    if isinstance(dist, Classic) and dist.has_quantile_formula() and len(integrand.known) > 1:
        with suppress(ArithmeticError, RuntimeError, ValueError):  # Some fail in the far tails.
            best = _by_quantiles(integrand)
        rows = np.flatnonzero(integrand.judge(best) > GOOD_ENOUGH)
        if not rows.size:
            return best

    middle = quartiles(dist)
    lower, upper = (dist.flat(edge) for edge in dist.support())
    whole = Pieces.around(rows, lower[rows], upper[rows], middle[rows])
    rows = _refine(integrand, whole, best, (1 / 16, 1 / 32))
    # The search for kinks evaluates the density several times as often again.
    if not rows.size or integrand.too_slow(PATIENCE / 4):
        return best

    owners, kinks = _find_kinks(integrand, whole.of(rows), middle)
    integrand.check_kinks(owners, kinks, (middle[:, 2] - middle[:, 0])[owners])
    pieces = _split(whole.of(rows), owners, kinks, middle)
    rows = _refine(integrand, pieces, best, _STEPS if kinks.size else _STEPS[2:])
    for row in [] if integrand.too_slow() else rows.tolist():
        careful = integrate_by_panels(integrand, row, kinks[owners == row])
        if _keep_better(integrand, best, np.array([row]), careful)[0] > 1e-6:
            break  # One failure is enough to refuse, and the rest would be as slow.
    return best


def _by_quantiles(integrand: Integrand) -> Integral:
    """The trapezoid rule in z, where x is the quantile that matches z on a standard normal."""
    dist = integrand.dist
    tail = special.ndtr(-np.abs(_Z)).reshape(-1, *[1] * len(dist.shape))
    x = np.concatenate([dist.quantile(tail[_Z < 0]), dist.quantile(tail[_Z > 0], upper=True)])
    x, rows = x.reshape(len(_Z), -1).T, np.arange(dist.size)[:, None]
    lower, upper = (dist.flat(edge)[:, None] for edge in dist.support())
    log_density = dist.log_density_at(rows, x)
    weights = _Z_WEIGHTS * ((x > lower) & (x < upper) & np.isfinite(log_density))
    values, errors = integrand.weighted(rows, x, log_density, weights)
    total, coarse, error = (part.T for part in _add_up(values, errors, weights, 1 / 4))
    return _trapezoid(integrand, total, coarse, error, power=2)


def _trapezoid(
    integrand: Integrand, total: Array, coarse: Array, error: Array, power: float = 1.5
) -> Integral:
    """The sum with its error, from the gap to the sum over every other node.

    Halving the step should raise the relative error to at least that power. The columns with
    known means show whether it gained as much.
    """
    sizes, count = integrand.sizes(total), len(integrand.known)
    gap = np.nan_to_num(np.abs(total - coarse) / sizes)
    widest = gap.max(axis=1, keepdims=True)
    left = np.nan_to_num(
        (np.abs(total[:, :count] - integrand.known) - error[:, :count] / 100) / sizes[:, :count]
    )
    gain = left.max(axis=1, keepdims=True) / gap[:, :count].max(axis=1, keepdims=True)
    factor = np.fmin(np.fmax(widest ** (power - 1), gain), 1)
    return Integral(total, error + np.abs(total - coarse) * factor)


def _keep_better(integrand: Integrand, best: Integral, rows: Index, new: Integral) -> Array:
    old_miss = integrand.judge(Integral(best.total[rows], best.error[rows]))
    miss = integrand.judge(new)
    better = (miss <= old_miss) | (old_miss > 1e-6)
    best.total[rows[better]], best.error[rows[better]] = new.total[better], new.error[better]
    return np.where(better, miss, old_miss)


def _refine(
    integrand: Integrand, pieces: Pieces, best: Integral, steps: tuple[float, ...]
) -> Index:
    """Try the trapezoid rule in t with finer and finer steps. Returns the rows it cannot do."""
    count = integrand.dist.size
    pending, hopeful = np.zeros(count, dtype=bool), np.ones(count, dtype=bool)
    pending[pieces.rows] = True
    for step in steps:
        x, dx = pieces.nodes(step)
        log_density = integrand.dist.log_density_at(pieces.rows[:, None], x)
        weights = np.exp(log_density) * dx
        weights[~(weights < np.inf)] = 0
        # The density alone is cheap, and shows whether the rule has a chance.
        promising = np.abs(np.bincount(pieces.rows, weights.sum(axis=1), count) - 1) < 2e-11
        if (at := promising[pieces.rows]).any():
            rows, owner = np.flatnonzero(promising), pieces.rows[at]
            values, errors = integrand.weighted(owner[:, None], x[at], log_density[at], weights[at])
            parts = _add_up(values, errors, weights[at], step)
            total, coarse, error = (sum_by(owner, part, count)[rows] for part in parts)
            new = _trapezoid(integrand, total, coarse, error)
            pending[rows] = _keep_better(integrand, best, rows, new) > GOOD_ENOUGH
            # More nodes cannot help with noise, or with a tail that is out of reach.
            hopeful[rows] = integrand.relative(error, total) < 2 * GOOD_ENOUGH
            if not (pending & hopeful).any() or integrand.too_slow():
                break
            pieces = pieces.of(np.flatnonzero(pending & hopeful))
    return np.flatnonzero(pending)


def _add_up(
    values: Array, errors: Array, weights: Array, step: float
) -> tuple[Array, Array, Array]:
    """Each piece's sum, the sum with every other node, and the error from noise and lost nodes."""
    lost = ~np.isfinite(errors.sum(axis=0))
    values[:, lost], errors[:, lost] = 0, weights[lost]
    empty = values[0] == 0
    last = np.ones_like(empty)
    last[:, 1:-1] = empty[:, 2:] | empty[:, :-2]
    # Noise at one node is unrelated to that at the next, so much of it cancels.
    noise = np.minimum(errors.sum(axis=2), 2 * _norm(errors))
    error = noise + (np.abs(values) * last).sum(axis=2) / (4 * step)
    return values.sum(axis=2), 2 * values[..., ::2].sum(axis=2), error


def _norm(errors: Array) -> Array:
    largest = errors.max(axis=2, keepdims=True) + 1e-300  # so that no square underflows
    return np.asarray(np.linalg.norm(errors / largest, axis=2) * largest[..., 0])


def _find_kinks(integrand: Integrand, whole: Pieces, middle: Array) -> tuple[Index, Array]:
    """The row and the place of every kink, cusp and jump inside the support, in order."""
    x, dx = whole.nodes(1 / 64)
    own = integrand.dist.log_density_at(whole.rows[:, None], x)
    # Rounding in x makes anything look rough right beside an edge.
    clear = np.minimum(x - whole.lower[:, None], whole.upper[:, None] - x) > 1e-7 * np.abs(x)
    matters = clear & (np.exp(own) * dx > 1e-16)

    def search(dist: Distribution, log_density: Array) -> list[tuple[Index, Array]]:
        line, left, right = suspects(x, log_density, matters)
        found = locate_kinks(dist, whole.rows[line], left, right)
        return [
            (line, found),
            *((np.arange(len(x)), np.full(len(x), seam)) for seam in dist.seams()),
        ]

    found = search(integrand.dist, own)
    for other in integrand.others:
        found += search(other, other.log_density_at(whole.rows[:, None], x))
    line, kinks = (np.concatenate(part) for part in zip(*found, strict=True))
    order = np.lexsort((kinks, line))
    line, kinks = line[order], kinks[order]
    rows = whole.rows[line]
    near = 1e-11 * (middle[rows, 2] - middle[rows, 0]) + 1e-14 * np.abs(kinks)
    keep = (kinks - whole.lower[line] > near) & (whole.upper[line] - kinks > near)
    keep[1:] &= (np.diff(kinks) > near[1:]) | (np.diff(line) > 0)
    return rows[keep], kinks[keep]


def _split(whole: Pieces, owners: Index, kinks: Array, middle: Array) -> Pieces:
    """Cut the pieces at the kinks."""
    rows = np.concatenate([whole.rows, owners])
    starts, ends = np.concatenate([whole.lower, kinks]), np.concatenate([whole.upper, kinks])
    lower, upper = starts[np.lexsort((starts, rows))], ends[np.lexsort((ends, rows))]
    rows = np.sort(rows)
    first, median, third = middle[rows].T
    reach = np.maximum(third - first, np.abs(np.where(np.isinf(upper), lower, upper) - median))
    centre = np.select([np.isinf(upper), np.isinf(lower)], [np.log(reach), -np.log(reach)], 0)
    spread, uncut = np.full(len(rows), 1.5), ~np.isin(rows, owners)
    same = whole.of(rows[uncut])
    centre[uncut], spread[uncut] = same.centre, same.spread
    return Pieces(rows, lower, upper, centre, spread)

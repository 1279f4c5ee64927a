"""Finding what a quadrature rule would step over: a density's bulk or kinks."""

import numpy as np

from . import BATCH, EPS, Array, Index, Mask
from .distributions import QUARTILES, Distribution

DECADES = 30  # searched on either side of 1, when nothing says where a density lies
LEVELS = np.arange(1.5, 63) / 64  # of probability, at which points are added
COARSEST_CELL = 0.05  # the most probability between two points, once the bulk is found
MOST_ZOOMS, ZOOM_POINTS = 20, 33
ROUGH, PROMINENCE = 1e-7, 100  # the least roughness at a kink, and its ratio to that nearby
KINK_SHARE = 1e-4  # of the first interval: a roughness that is still seen in so little is a kink
BESIDE_EDGE = 1e-9  # relative. So near an edge, the steps of floating point look like jumps.
LARGEST_LOG = 1e3  # stands in for an infinite log density


def quartiles(dist: Distribution) -> Array:
    return quantiles(dist, QUARTILES)


def quantiles(dist: Distribution, shares: Array) -> Array:
    """(rows, shares): SciPy's if it has a formula, or else rough ones from the density."""
    known = dist.quantile(shares.reshape(-1, *[1] * len(dist.shape)))
    if known is not None and np.isfinite(known).all():
        return np.broadcast_to(known, (len(shares), *dist.shape)).reshape(len(shares), -1).T
    lower, upper = (dist.flat(edge)[:, None] for edge in dist.support())
    starts = np.column_stack([lower, upper, *map(dist.flat, [0, *dist.hints()])])
    starts = np.unique(np.nan_to_num(starts, posinf=0, neginf=0), axis=1)
    found, rows = np.full((dist.size, len(shares)), np.nan), np.arange(dist.size)
    for per_decade in 4, 256:
        away = np.logspace(0 if dist.discrete else -DECADES, DECADES, 2 * DECADES * per_decade)
        away = np.concatenate([-away, [0], away])
        for part in np.array_split(rows, 1 + len(rows) * starts.shape[1] * len(away) // BATCH):
            x = (starts[part, :, None] + away).reshape(len(part), starts.shape[1] * len(away))
            found[part] = _close_in(dist, part, np.clip(x, lower[part], upper[part]), shares)
        if not (rows := rows[np.isnan(found[rows, 0])]).size:
            break
    return np.where(np.isnan(found), np.clip(4 * shares - 2, lower, upper), found)


def _close_in(dist: Distribution, rows: Index, x: Array, shares: Array) -> Array:
    """Add points where the probability seems to lie, until no cell between two holds much of it."""
    levels, points, heights = np.append(shares, LEVELS), x[:, :0], x[:, :0]
    for _ in range(MOST_ZOOMS):
        new = dist.log_density_at(rows, x := dist.nearest_values(rows, x))
        heights = np.hstack([heights, np.where(np.isfinite(new), new, -np.inf)])
        order = np.argsort(points := np.hstack([points, x]))
        points, heights = (np.take_along_axis(a, order, 1) for a in (points, heights))
        # A cell is credited with its higher end, so that a peak inside it draws points in.
        log_mass = np.maximum(heights[:, 1:], heights[:, :-1]) + np.log(np.diff(points))
        mass = np.exp(log_mass - log_mass.max(axis=1, keepdims=True))
        mass /= mass.sum(axis=1, keepdims=True)
        below = np.pad(np.cumsum(mass, axis=1), [(0, 0), (1, 0)])
        x = np.array([np.interp(levels, *pair) for pair in zip(below, points, strict=True)])
        x = x.reshape(len(rows), len(levels))
        if not ((mass > COARSEST_CELL) & (np.diff(points) > dist.discrete)).any():
            break
    return np.where(np.isnan(mass[:, :1]), np.nan, dist.nearest_values(rows, x[:, : len(shares)]))


def kinks(
    dist: Distribution, rows: Index, x: Array, log_density: Array, matters: Mask
) -> tuple[Index, Array]:
    """The row and place of each kink, cusp, pole and jump, from (rows, n) smoothly spaced points.

    A high difference of the log density peaks at one. Zooming in keeps that peak, where a smooth
    curve would soon be lost in rounding.
    """
    rough = np.pad(_roughness(log_density, 6), [(0, 0), (3, 3)]) * matters
    line, at = np.nonzero(rough > ROUGH)
    around = np.pad(rough, [(0, 0), (4, 4)])[line[:, None], at[:, None] + np.arange(9)]
    peak = (around.argmax(axis=1) == 4) & (
        around[:, 4] > PROMINENCE * around[:, [0, 8]].min(axis=1)
    )
    rows, left, right = rows[line[peak]], x[line, at - 3][peak], x[line, at + 3][peak]
    start, active = right - left, np.arange(len(rows))
    for _ in range(MOST_ZOOMS):
        if not active.size:
            break
        points = np.linspace(left[active], right[active], ZOOM_POINTS, axis=1)
        rough = _roughness(dist.log_density_at(rows[active], points), 4)
        visible = np.flatnonzero(rough.max(axis=1) > 256 * EPS)
        active, worst = active[visible], rough[visible].argmax(axis=1)
        left[active], right[active] = points[visible, worst], points[visible, worst + 4]
        active = active[right[active] - left[active] > 4 * EPS * np.abs(left[active])]
    real = right - left < KINK_SHARE * start
    place = np.where(left * right <= 0, 0, (left + right) / 2)
    for edge in dist.support():
        real &= np.abs(place - dist.flat(edge)[rows]) >= BESIDE_EDGE * np.abs(place)
    return rows[real], place[real]


def _roughness(log_density: Array, order: int) -> Array:
    """The size of a high difference along each row, beside that of the log density itself."""
    heights = np.fmin(np.fmax(log_density, -LARGEST_LOG), LARGEST_LOG)
    size = 1 + np.abs(heights[:, order // 2 : -order // 2])
    return np.asarray(np.abs(np.diff(heights, order)) / size)

"""The sure way to an integral: through kinks, up to poles, or to finding that it is infinite.

An interval is mapped onto the real line, probed outwards to see how far the integrand matters, and
cut into panels. Each takes the Clenshaw–Curtis rule, and is halved until its highest Chebyshev
coefficients vanish (Trefethen, 2013, chapter 19). Where floating point gives out before the
integrand does, the last panels are the terms of a series, whose sum is extrapolated.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.polynomial import chebyshev

from . import EPS, Array, Index, Mask, relative
from .line import FARTHEST, Line

DEGREE = 16
# Both ends are nodes, so that no jump can hide between panels; but only just inside, so that a jump
# exactly at an end does no harm.
NODES = chebyshev.chebpts2(DEGREE + 1) * (1 - 1e-10)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(NODES, DEGREE))
_TO_AREAS = chebyshev.chebint(_TO_SERIES, lbnd=-1)
WEIGHTS = chebyshev.chebval(1, _TO_AREAS)
_TO_SLOPES = chebyshev.chebval(NODES, chebyshev.chebder(_TO_SERIES))

MOST_HALVINGS, MOST_PANELS = 44, 4000
NOISY = 1e-6  # of a panel's area: roughness that may be the integrand's own noise

PROBE_STEP = 0.4  # Probes lie at sinh(0), sinh(0.4), … spreads from the centre.
OFF_CENTRE = 0.0137  # spreads, since a kink is often at the median
PROBE_BATCHES, CLOSER_PROBES = 4, 8
CLEAR = 1e-5  # the relative error within which a probe can be built on
NEGLIGIBLE = 1e-2  # of the tolerance

SHELLS, WIDEST_SHELL = 24, 2.0  # the last panels at an end that is extrapolated; their width in u
LEVEL = 1e-4  # Terms whose ratio is so near 1 do not fade.
STEADY = 0.05  # A ratio that drifts by less than this is a law.
FAINT_GROWTH, EASING = 1.2, 0.99  # ratios: of one term to the last, and of one growth to another

Function: TypeAlias = Callable[[Index, Array, Array], tuple[Array, Array]]
"""Maps n intervals, (n, j) points and dx/du to (columns, n, j) values × dx/du, and their errors."""
Sizes: TypeAlias = Callable[[Array], Array]
"""Maps (intervals, columns) totals to what their errors are measured against."""


class Integral(NamedTuple):
    """(intervals, columns) totals and errors. A total is infinite if it was seen to diverge."""

    total: Array
    error: Array


class Panels(NamedTuple):
    interval: Index
    left: Array
    right: Array
    area: Array
    roughness: Array
    noise: Array
    heights: Array
    """The first column's values at the nodes."""

    def take(self, chosen: Index | Mask) -> "Panels":
        return Panels._make(field[chosen] for field in self)

    def nodes(self) -> Array:
        return _nodes(self.left, self.right)

    def weights(self) -> Array:
        return np.outer(self.right - self.left, WEIGHTS / 2)

    def running_area(self, count: int) -> tuple[Array, Array]:
        """`count` even values of u in each panel, and the first column's integral up to each."""
        t = np.linspace(-1, 1, count)
        half = (self.right - self.left)[:, None] / 2
        within = half * (self.heights @ chebyshev.chebval(t, _TO_AREAS))
        before = np.cumsum(within[:, -1:]) - within[:, -1]
        return (self.left[:, None] + half * (1 + t)).ravel(), (before[:, None] + within).ravel()


class Outcome(NamedTuple):
    integral: Integral
    panels: Panels
    """In order."""
    beyond: Array
    """(intervals, 2, columns): what was extrapolated past each end."""


def sum_by(groups: Index, values: Array, count: int) -> Array:
    totals = np.zeros((count, *values.shape[1:]))
    np.add.at(totals, groups, values)
    return totals


def integrate(
    integrand: Function, line: Line, cuts: Array, sizes: Sizes, tolerance: float
) -> Outcome:
    """Integrate over each interval. (intervals, n) `cuts`, in x, are places not to step over."""
    count = len(line.lower)
    edges, shells = _survey(integrand, line, line.u(cuts), sizes, tolerance)
    interval, at = np.nonzero(np.diff(edges) > 0)
    panels = _evaluate(integrand, line, interval, edges[interval, at], edges[interval, at + 1])
    for _ in range(MOST_HALVINGS):
        size = sizes(sum_by(panels.interval, np.nan_to_num(panels.area), count))
        rough = panels.roughness > np.maximum(tolerance * size[panels.interval], panels.noise)
        affordable = np.bincount(panels.interval)[panels.interval] < MOST_PANELS
        if not (split := rough.any(axis=1) & affordable).any():
            break
        interval, left, right, area, before, *_ = panels.take(split)
        middle = (left + right) / 2
        ends = np.append(left, middle), np.append(middle, right)
        halves = _evaluate(integrand, line, np.tile(interval, 2), *ends)
        # Slight roughness that both halves keep is the integrand's own noise, and will not go.
        kept = np.minimum(*np.split(halves.roughness, 2)) > before / 8
        noisy = np.tile(kept & (before < NOISY * np.abs(area)), (2, 1))
        halves.noise[noisy] = np.maximum(halves.noise, halves.roughness)[noisy]
        panels = Panels._make(map(np.concatenate, zip(panels.take(~split), halves, strict=True)))
    panels = panels.take(np.lexsort((panels.left, panels.interval)))
    # The highest coefficients bound the error of interpolation. That of the area is far smaller.
    errors = panels.roughness / 4 + panels.noise
    total, error = (sum_by(panels.interval, part, count) for part in (panels.area, errors))

    beyond = np.zeros((count, 2, total.shape[1]))
    for i, end in np.argwhere(np.isfinite(shells[..., 0])):
        outwards = 2 * end - 1
        shell = np.searchsorted(outwards * shells[i, end], outwards * panels.nodes().mean(1)) - 1
        mine = (panels.interval == i) & (shell >= 0)
        terms = (sum_by(shell[mine], part[mine], SHELLS) for part in (panels.area, errors))
        beyond[i, end], doubt = remainder(*terms)
        total[i], error[i] = total[i] + beyond[i, end], error[i] + doubt
    return Outcome(Integral(total, error), panels, beyond)


def _nodes(left: Array, right: Array) -> Array:
    return np.asarray(left[:, None] + np.outer(right - left, (1 + NODES) / 2))


def _evaluate(f: Function, line: Line, interval: Index, left: Array, right: Array) -> Panels:
    u, half, line = _nodes(left, right), (right - left) / 2, line.take(interval)
    x, _ = line.x(u)
    # Beside an end, x is rounded visibly. Evaluate where it fell, and slide back along the slope.
    fell = np.where(np.abs(line.u(x) - u) < half[:, None] / 1000, line.u(x), u)
    values, errors = f(interval, x, line.x(fell)[1])
    lost = ~np.isfinite(values + errors)
    values, errors = np.where(lost, 0, values), np.where(lost, 0, errors)
    values += (values @ _TO_SLOPES) * np.where(u == fell, 0, (u - fell) / half[:, None])
    roughness = np.abs(values @ _TO_SERIES[-3:].T).sum(axis=2)
    noise = (errors + 4 * EPS * np.abs(values)) @ WEIGHTS + np.where(lost.all(axis=2), np.inf, 0)
    areas = ((part * half).T for part in (values @ WEIGHTS, roughness, noise))
    return Panels._make([interval, left, right, *areas, values[0]])


class _Probes:
    """The integrand at some distances, in u, from the centre towards each end of each interval.

    Arrays have a row for each end, and NaN for what was not asked or has no answer.
    """

    def __init__(self, integrand: Function, line: Line, sizes: Sizes) -> None:
        self.integrand, self.sizes = integrand, sizes
        self.interval = np.arange(len(line.lower)).repeat(2)
        self.line = line.take(self.interval)
        self.centre = (self.line.centre + OFF_CENTRE * self.line.spread)[:, None]
        self.outwards = np.resize([-1.0, 1.0], self.centre.shape)
        self.limit = self.outwards * (line.limits().reshape(-1, 1) - self.centre)
        # The largest column's size and error, as shares of its integral:
        self.distance = self.height = self.doubt = self.centre[:, :0]

    def add(self, distance: Array) -> Mask:
        """Probe here too, and say which ends still answer at the last of these distances."""
        asked = np.flatnonzero(np.isfinite(distance).any(axis=1))
        u = (self.centre + self.outwards * np.nan_to_num(distance))[asked]
        found = np.abs(self.integrand(self.interval[asked], *self.line.take(asked).x(u)))
        found[..., np.isnan(distance[asked])] = np.nan
        if not self.distance.size:  # The nearest probes give each integral's rough size.
            areas = np.nansum(found[0] * np.gradient(distance, axis=1), axis=2).T
            self.size = self.sizes(areas[::2] + areas[1::2])[self.interval].T[..., None]
        shares = np.full((2, *distance.shape), np.nan)
        known = np.isfinite(found).all(axis=(0, 1))
        shares[:, asked] = np.where(known, relative(found, self.size[:, asked]).max(axis=1), np.nan)
        old = np.array([self.distance, self.height, self.doubt])
        every = np.concatenate([old, [distance, *shares]], axis=2)
        order = np.argsort(every[:1])
        self.distance, self.height, self.doubt = np.take_along_axis(every, order, axis=2)
        return np.asarray(~np.isnan(shares[0, :, -2:]).all(axis=1))

    def last_that_matters(self, cuts: Array, tolerance: float) -> tuple[Array, Array, Mask]:
        """Its distance, that of the next probe, and whether the next is negligible."""
        distance, height, doubt = self.distance, self.height, self.doubt
        slight = height + doubt <= NEGLIGIBLE * tolerance  # It could be left out.
        clear = doubt <= CLEAR * height  # It is known well beside itself,
        harmless = doubt <= tolerance  # or at least beside the whole integral.
        matters = (clear | harmless) & ~slight
        # Growth at the last answer matters, however slight, and so does the last cut before it.
        answered, before = _farthest(distance, ~np.isnan(height)), height[:, :-1]
        rising = (clear & (distance == answered))[:, 1:] & (before > 0) & (height[:, 1:] > before)
        matters[:, 1:] |= rising
        matters |= (clear | slight) & (distance == _farthest(cuts, cuts < answered))
        reach = _farthest(distance, matters)
        following = np.where(distance > reach, distance, np.inf).min(axis=1, keepdims=True)
        return reach, following, (slight & (distance == following)).any(axis=1, keepdims=True)


def _farthest(distance: Array, chosen: Mask) -> Array:
    return np.asarray(np.where(chosen, distance, 0).max(axis=1, keepdims=True, initial=0))


def _survey(
    integrand: Function, line: Line, cuts: Array, sizes: Sizes, tolerance: float
) -> tuple[Array, Array]:
    """The first panels' (intervals, n) edges, and (intervals, 2, n) edges of any shells.

    Each end is probed at growing distances for as long as there are answers. Fading is no reason to
    stop, since growth may set in further out. The panels then run to where the integrand has faded,
    as a normal tail does. If it is lost in rounding first, as at a beta density's pole at 1, they
    end in equal "shells", whose areas are the series to extrapolate. NaN pads every array.
    """
    probes = _Probes(integrand, line, sizes)
    steps = np.arange(0, np.arcsinh(FARTHEST / line.spread.min()) + PROBE_STEP, PROBE_STEP)
    regular = np.minimum(probes.line.spread[:, None] * np.sinh(steps), probes.limit)
    regular[:, 1:][np.diff(regular) == 0] = np.nan
    cuts = probes.outwards * (cuts[probes.interval] - probes.centre)
    cuts[~((cuts > 0) & (cuts < probes.limit))] = np.nan
    answering = np.ones(len(cuts), dtype=bool)
    for batch in np.array_split(np.sort(np.hstack([regular, cuts])), PROBE_BATCHES, axis=1):
        batch[~answering] = np.nan
        if np.isfinite(batch).any():
            answering = probes.add(batch)

    # The integrand may be lost in noise before it fades, so look more closely past the last.
    reach, following, _ = probes.last_that_matters(cuts, tolerance)
    if np.isfinite(following).any():
        closer = reach + (following - reach) * np.linspace(0, 1, CLOSER_PROBES + 2)[1:-1]
        probes.add(np.where(np.isfinite(closer), closer, np.nan))
    reach, following, faded = probes.last_that_matters(cuts, tolerance)
    reach = np.where(faded, following, np.maximum(reach, regular[:, 1:2] / 2))
    width = np.where(faded, np.nan, np.minimum(reach / (SHELLS + 2), WIDEST_SHELL))
    shells = reach - width * np.arange(SHELLS, -1, -1)
    edges = np.hstack([regular[:, ::2], cuts, shells, reach])
    edges[edges > reach] = np.nan
    edges, shells = (probes.centre + probes.outwards * part for part in (edges, shells))
    count = len(line.lower)
    return np.sort(edges.reshape(count, -1)), shells.reshape(count, 2, -1)


def remainder(terms: Array, errors: Array) -> tuple[Array, Array]:
    """What each column of a series adds after its (n, columns) `terms`, and the error in that.

    A power law makes the terms geometric, and Wynn's (1956) epsilon algorithm sums any mixture of
    geometric series, times polynomials, exactly. It would give a growing series a "sum" too, so
    growth is looked for first: if it is steady or quickening, the remainder is infinite.
    """
    # Copies shaken by the terms' errors show how much each estimate magnifies them.
    shakes = np.random.default_rng(0).standard_normal((len(terms), 5, 1))
    shakes[:, 0] = 0
    sums = np.cumsum(terms[:, None] + shakes * (errors + EPS * np.abs(terms))[:, None], axis=0)
    ratio, columns = terms[-4:] / terms[-5:-1], np.arange(terms.shape[1])
    fading = np.clip(np.nan_to_num(ratio[-1]), 0, 1 - LEVEL)
    sign = np.sign(terms[-1]) * (ratio > 0).all(axis=0)
    # Terms that fade ever faster, as in a normal tail, leave less than a geometric series would.
    quickening = (ratio > 0).all(axis=0) & (np.diff(ratio, axis=0) < 0).all(axis=0)
    geometric = (np.abs(terms[-1]) + errors[-1]) * fading / (1 - fading)
    best, least = sums[-1, 0], np.where(quickening, geometric, np.inf)
    for stride in 1, 2, 4:  # A slow series magnifies errors less when taken in longer strides.
        current = sums[(len(sums) - 1) % stride :: stride]
        previous = np.zeros_like(current)
        for order in range(len(current) - 2):
            if order % 2 == 0:
                error = _scatter(current, 1 / (1 - fading**stride))
                # What is left of terms of one sign has that sign. Early growth suggests otherwise.
                error = np.fmax(error, (sums[-1, 0] - current[:, 0]) * sign)
                at = error.argmin(axis=0), columns
                best = np.where(error[at] < least, current[:, 0][at], best)
                least = np.minimum(error[at], least)
            previous, current = current, previous[1 : len(current)] + 1 / np.diff(current, axis=0)
    growing = (ratio > 1 - LEVEL).all(axis=0) & (np.abs(terms[-1]) > errors[-1])
    diverges = growing & (ratio[-1] > (1 - STEADY) * ratio[0])
    # Faint growth that is easing may be a power of u, on a decay too slow to have shown yet.
    diverges &= ~(
        (ratio[0] > 1 + 20 * LEVEL)
        & (ratio[0] < FAINT_GROWTH)
        & (ratio[-1] - 1 < EASING * (ratio[0] - 1))
    )
    rest = np.where(diverges, np.copysign(np.inf, terms[-1]), best - sums[-1, 0])
    return rest, np.where(growing, np.inf, least)


def _scatter(estimates: Array, slowness: Array) -> Array:
    """An estimate must agree with the two before it and, within their noise, with all after it."""
    values = estimates[:, 0]
    noise = np.abs(estimates[:, 1:] - values[:, None]).max(axis=1)
    drift = np.full_like(values, np.inf)
    drift[2:] = np.maximum(np.abs(values[2:] - values[1:-1]), np.abs(values[2:] - values[:-2]))
    ceiling = np.fmin.accumulate((values + 3 * noise)[::-1])[::-1]
    floor = np.fmax.accumulate((values - 3 * noise)[::-1])[::-1]
    error = noise + np.maximum(slowness * drift, np.maximum(values - ceiling, floor - values))
    return np.where(np.isnan(error), np.inf, error)

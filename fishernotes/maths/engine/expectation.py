"""Means over many distributions at once: one quadrature rule, and one sum.

The rule is the double-exponential one of Takahasi and Mori (1974), on each piece of the support
between kinks. It needs only the density, and whatever it cannot confirm goes to `panels`.
"""

from typing import NamedTuple

import numpy as np

from ..errors import NotAccurateError
from . import ACCURACY, BATCH, Array, Index, relative
from .distributions import Distribution
from .features import kinks
from .line import Line
from .panels import Integral, integrate, sum_by

GOAL = 1e-9  # the relative error that each method aims for
GOOD_ENOUGH = 5e-9  # A mean whose error may be larger goes on to the next method.
# The rule's nodes are even in t, where u = centre + STRETCH × spread × sinh t on the `Line`.
STRETCH, REACH, FIRST_STEP = 1.5, 4.2, 1 / 10
FINE_LEVEL = 2  # halvings of that step: where a few members start, and kinks are looked for
CONVERGENCE = 1.6  # Halving the step about squares the error. We count on this power.
SMOOTH = 1e-5  # If the first step misses more of the probability than this, there may be a kink.
SLIGHT = 1e-22  # the probability of a node that is left out
FINE_CUTS, FINE_REACH = 400, 2.6  # With their nodes, these resolve 1/4,000 of a range.
FEW = 8  # members: so few that a fine look at each costs nothing
TAIL_SCORE = 30  # spreads. A mean score that is not zero may be a lost tail, where scores are big.
PANEL_ROWS = 128  # members that go to panels together
# How far a sum runs on either side of the median: at first, before trying an integral, and at most.
FIRST_REACH, SMOOTH_REACH, MAX_REACH = 2**5, 2**13, 2**19


class Integrand:
    """Functions of x whose means are wanted, as columns. The first few have `known` means."""

    known: Array = np.ones(1)
    other: Distribution | None = None
    """A second distribution, whose features the columns share."""

    def __init__(self, dist: Distribution, quartiles: Array) -> None:
        self.dist, self.quartiles = dist, quartiles

    def terms(self, rows: Index, x: Array, log_density: Array, width: Array) -> tuple[Array, Array]:
        """The (columns, rows, n) values times density times `width`, and their errors."""
        raise NotImplementedError

    def sizes(self, total: Array) -> Array:
        """What the error in each of the (rows, columns) totals is measured against."""
        raise NotImplementedError

    def check_kinks(self, rows: Index, x: Array) -> None:
        """A chance to refuse, once the density's kinks are known."""

    def at(self, rows: Index, x: Array, width: Array) -> tuple[Array, Array]:
        return self.terms(rows, x, self.dist.log_density_at(rows, x), width)

    def summed(self, rows: Index, x: Array) -> Integral:
        """What these values contribute, if each has a probability of its own."""
        return Integral(*(part.sum(axis=2).T for part in self.at(rows, x, np.ones_like(x))))

    def miss(self, integral: Integral) -> Array:
        """Each row's relative error, counting any failure to give the known means."""
        error = integral.error.copy()
        missed = np.abs(integral.total[:, : len(self.known)] - self.known)
        error[:, : len(self.known)] += missed * np.where(self.known == 0, TAIL_SCORE, 1)
        return np.asarray(relative(error, self.sizes(integral.total)).max(axis=1))


class _Pieces(NamedTuple):
    """Intervals that cover the supports of some members, and the row of each."""

    rows: Index
    line: Line

    def of(self, rows: Index) -> "_Pieces":
        chosen = np.flatnonzero(np.isin(self.rows, rows))
        return _Pieces(self.rows[chosen], self.line.take(chosen))


def expectation(f: Integrand) -> Integral:
    """The mean of each column under each member of the distribution."""
    if f.dist.discrete:
        return _sum(f)
    means, rows = _Means(f), np.arange(f.dist.size)
    support = Line.of(f.dist, f.quartiles)
    densities = [dist for dist in (f.dist, f.other) if dist]
    landmarks = np.concatenate([dist.landmarks() for dist in densities])
    unfamiliar = f.dist.size <= FEW and not all(dist.familiar for dist in densities)
    plain = not (f.other or unfamiliar or landmarks.size)
    if plain:
        means.by_trapezoids(_Pieces(rows, support), cut=False)
    if not (rows := means.unsettled(rows)).size:
        return means.best

    kinked, places = find_kinks(f.dist, rows, f.quartiles)
    f.check_kinks(kinked, places)
    pieces = _between(support, rows, kinked, places, f.quartiles)
    if plain:
        means.by_trapezoids(pieces, cut=True)

    rows = means.unsettled(rows)
    for start in range(0, len(rows), PANEL_ROWS):
        batch = rows[start : start + PANEL_ROWS]
        for count in FINE_CUTS if unfamiliar else 0, 16 * FINE_CUTS:
            some = pieces.of(batch)
            means.by_panels(some, _cuts(support.take(some.rows), count, landmarks))
            # Probability that is missing may lie in a peak between the nodes.
            found = (means.best.total + means.best.error)[batch, : len(f.known)]
            batch = batch[(found < 1 - GOAL)[:, f.known == 1].any(axis=1)]
            if not 0 < len(batch) <= FEW:
                break
    return means.best


def _between(support: Line, rows: Index, kinked: Index, places: Array, quartiles: Array) -> _Pieces:
    """The supports of these members, cut at each place."""
    owners = np.append(rows, kinked)
    starts, ends = np.append(support.lower[rows], places), np.append(support.upper[rows], places)
    starts, ends = starts[np.lexsort((starts, owners))], ends[np.lexsort((ends, owners))]
    owners, real = np.sort(owners), starts < ends
    return _Pieces(owners[real], Line.around(starts[real], ends[real], quartiles[owners[real]]))


class _Means:
    """The `best` estimates so far, which each method may improve."""

    def __init__(self, f: Integrand) -> None:
        self.f, self.atoms = f, f.summed(np.arange(f.dist.size), f.dist.atoms())
        self.best = Integral(self.atoms.total + np.nan, self.atoms.total + np.inf)

    def by_member(self, pieces: _Pieces, values: Array) -> Array:
        return sum_by(pieces.rows, values, self.f.dist.size)

    def sizes(self, pieces: _Pieces, totals: Array) -> Array:
        return np.asarray(self.f.sizes(self.by_member(pieces, totals))[pieces.rows])

    def miss(self, rows: Index) -> Array:
        return self.f.miss(Integral(self.best.total[rows], self.best.error[rows]))

    def unsettled(self, rows: Index) -> Index:
        return np.asarray(rows[self.miss(rows) > GOOD_ENOUGH])

    def keep(self, pieces: _Pieces, found: Integral) -> None:
        """Add up the pieces, and keep what is better than before."""
        rows = np.unique(pieces.rows)
        total = (self.atoms.total + self.by_member(pieces, found.total))[rows]
        error = (self.atoms.error + self.by_member(pieces, found.error))[rows]
        old = self.miss(rows)
        better = (self.f.miss(Integral(total, error)) < old) | (old > ACCURACY)
        self.best.total[rows[better]], self.best.error[rows[better]] = total[better], error[better]

    def by_trapezoids(self, pieces: _Pieces, cut: bool) -> None:
        """Halve the step, adding the nodes in between, until the means are good enough.

        Unless the pieces are already `cut` at the kinks, this gives up at the first sign of one.
        """
        first = FINE_LEVEL if self.f.dist.size <= FEW else 0
        coarser = Integral(*np.zeros((2, *self.atoms.total[pieces.rows].shape)))
        for level in range(first, FINE_LEVEL + (2 if cut else 1)):
            step = FIRST_STEP / 2**level
            index = np.arange(-int(REACH / step), int(REACH / step) + 1)
            index = index if level == first else index[index % 2 == 1]
            x, width = _nodes(pieces.line, index * step, step)
            log_density = np.hstack(
                [self.f.dist.log_density_at(pieces.rows, b) for b in _blocks(x)]
            )
            mass = np.exp(log_density) * width
            # A rule that cannot even add up the probability is not worth the cost of the scores.
            found = self.by_member(pieces, coarser.total[:, 0] / 2 + np.nansum(mass, axis=1))
            missing = np.abs(1 - self.atoms.total[:, 0] - found)[pieces.rows]
            hopeless = missing > (np.inf if cut else max(SMOOTH ** (level + 1), GOAL))
            width[~(mass > SLIGHT) | hopeless[:, None]] = 0

            total, noise, gap, left_out = self._add_nodes(
                pieces, coarser, index, x, log_density, width
            )
            sizes = self.sizes(pieces, total)
            coarse_error = relative(gap, sizes).max(axis=1, keepdims=True)
            error = noise + left_out + gap * np.minimum(coarse_error, 1) ** (CONVERGENCE - 1)
            # A column that is zero at every node may have its whole mean between them, or beyond.
            self.keep(pieces, Integral(total, np.where(sizes > 0, error, np.inf)))

            hopeless |= ~np.isfinite(total).all(axis=1)
            rows = np.setdiff1d(self.unsettled(pieces.rows), pieces.rows[hopeless])
            if not (go := np.isin(pieces.rows, rows)).any():
                break
            pieces, coarser = pieces.of(rows), Integral(total[go], noise[go])

    def _add_nodes(
        self,
        pieces: _Pieces,
        coarser: Integral,
        index: Index,
        x: Array,
        log_density: Array,
        width: Array,
    ) -> tuple[Array, Array, Array, Array]:
        """The sum, its noise, its gap from the sum on every other node, and what was left out."""
        total, gap, noise = coarser.total / 2, coarser.total / 2, coarser.error / 2
        # What was left out is taken to be like the outermost terms that were not.
        outermost = ~(np.roll(width > 0, 1, axis=1) & np.roll(width > 0, -1, axis=1))
        left_out = np.zeros_like(total)
        for (at,) in _blocks(np.flatnonzero(width.any(axis=0))[None], len(x)):
            terms, errors = self.f.terms(pieces.rows, x[:, at], log_density[:, at], width[:, at])
            total += terms.sum(axis=2).T
            gap += (terms @ (-1.0) ** index[at]).T
            noise += errors.sum(axis=2).T / 4  # They are bounds, and not all of one sign.
            left_out += np.vecdot(np.abs(terms), outermost[:, at]).T
        return total, noise, np.abs(gap), left_out

    def by_panels(self, pieces: _Pieces, cuts: Array) -> None:
        found = integrate(
            lambda piece, x, slope: self.f.at(pieces.rows[piece], x, slope),
            pieces.line,
            cuts,
            lambda totals: self.sizes(pieces, totals),
            GOAL / 100,
        )
        self.keep(pieces, found.integral)


def find_kinks(dist: Distribution, rows: Index, quartiles: Array) -> tuple[Index, Array]:
    """The row and place of each kink in these members' densities."""
    step = FIRST_STEP / 2**FINE_LEVEL
    x, width = _nodes(Line.of(dist, quartiles).take(rows), np.arange(-REACH, REACH, step), step)
    log_density = dist.log_density_at(rows, x)
    return kinks(dist, rows, x, log_density, np.exp(log_density) * width > SLIGHT)


def _outwards(line: Line, t: Array) -> tuple[Array, Array]:
    """The points for these values of t, and dx/dt there."""
    spread = STRETCH * line.spread[:, None]
    x, slope = line.x(line.centre[:, None] + spread * np.sinh(t))
    return x, slope * spread * np.cosh(t)


def _nodes(line: Line, t: Array, step: float) -> tuple[Array, Array]:
    """The rule's (pieces, n) points, and the length that each stands for."""
    x, slope = _outwards(line, t)
    inside = (x > line.lower[:, None]) & (x < line.upper[:, None]) & (slope < np.inf)
    return x, np.where(inside, slope * step, 0)


def _blocks(x: np.ndarray, rows: int = 1) -> list[np.ndarray]:
    """The columns of `x` in batches, when each of its entries stands for so many `rows`."""
    count = min(round(x.size * rows / (BATCH // 4)) or 1, x.shape[1])
    return np.array_split(x, count, axis=1) if count else []


def _cuts(support: Line, count: int, landmarks: Array) -> Array:
    """The landmarks, and `count` places: even over a finite support, or else thinning outwards."""
    share = np.linspace(0, 1, count + 2)[1:-1]
    thinning, _ = _outwards(support, FINE_REACH * (2 * share - 1))
    even = support.lower[:, None] + np.outer(support.upper - support.lower, share)
    places = np.where(np.isfinite(even), even, thinning)
    return np.hstack([places, np.tile(landmarks, (len(places), 1))])


def _sum(f: Integrand) -> Integral:
    """Sum outwards from the median, doubling the reach until the tail is spent or smooth."""
    dist, rows = f.dist, np.arange(f.dist.size)
    if (atoms := dist.atoms()).size:
        return f.summed(rows, atoms)
    first, median, third = f.quartiles.T
    lower, upper = map(dist.flat, dist.support())
    centre = dist.nearest_values(rows, median[:, None])[:, 0]
    total, error = f.summed(rows, centre[:, None])
    inner, reach, last_miss = 0, FIRST_REACH, np.full(dist.size, np.inf)
    while reach <= MAX_REACH and (third - first).max() < MAX_REACH / 2:
        offsets = np.outer([-1, 1], np.arange(inner, reach) + 1.0).ravel()
        least, most = (lower - centre)[rows].min(), (upper - centre)[rows].max()
        fringe = np.zeros_like(total[rows])  # eight times the outermost eighth
        for part in _blocks(offsets[None, (least <= offsets) & (offsets <= most)], len(rows)):
            x = centre[rows, None] + part
            values, errors = f.at(rows, x, np.ones_like(x))
            total[rows] += values.sum(axis=2).T
            error[rows] += errors.sum(axis=2).T
            fringe += 8 * (np.abs(values) @ (np.abs(part[0]) > 7 / 8 * reach)).T
        faded = relative(fringe, f.sizes(total[rows])).max(axis=1) < GOAL**1.5
        spent = np.maximum(centre - lower, upper - centre)[rows] <= reach
        spent |= faded & (total[rows, 0] > 1 - ACCURACY)
        rows = rows[~spent & np.isfinite(total[rows]).all(axis=1)]
        if rows.size and reach >= SMOOTH_REACH:
            whole = _with_tails(f, rows, centre[rows], reach, Integral(total[rows], error[rows]))
            diverges = np.isinf(whole.total).any(axis=1) & (abs(whole.total[:, 0] - 1) < ACCURACY)
            miss = np.where(diverges, 0, f.miss(whole))
            # Settle for less once a longer reach has stopped helping.
            done = miss < np.where(miss > last_miss[rows] / 2, ACCURACY, GOOD_ENOUGH)
            total[rows[done]], error[rows[done]] = whole.total[done], whole.error[done]
            last_miss[rows], rows = miss, rows[~done]
        if not rows.size:
            return Integral(total, error)
        inner, reach = reach, 2 * reach
    raise NotAccurateError(
        f"the distribution spreads over more than {2 * MAX_REACH:,} values, which is the limit for "
        "a discrete support, or its probabilities do not add up to 1"
    )


def _with_tails(f: Integrand, rows: Index, centre: Array, reach: int, inner: Integral) -> Integral:
    """The terms past `reach` add up to the area under the straight lines that join them."""

    def joined(member: Index, distance: Array, slope: Array) -> tuple[Array, Array]:
        below, share = np.divmod(distance, 1)
        each = [
            f.at(rows[member], centre[member, None] + side * offset, slope * weight)
            for side in (-1, 1)
            for offset, weight in [(below, 1 - share), (below + 1, share)]
        ]
        values, errors = np.sum(each, axis=0)
        return values, errors

    line = Line.around(np.full(len(rows), reach), np.inf, reach * np.array([1.5, 2, 3]))
    uncut = np.zeros((len(rows), 0))
    area = integrate(joined, line, uncut, lambda t: f.sizes(inner.total + t), GOAL).integral
    counted_twice = f.summed(rows, centre[:, None] + [-reach, reach]).total / 2
    return Integral(inner.total + area.total - counted_twice, inner.error + area.error)

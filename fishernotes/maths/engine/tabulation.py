"""A model's information along a design variable, as a Chebyshev series on each of a few panels.

A panel is divided until its highest coefficients vanish (Trefethen, 2013). One that is still rough
when it is very narrow holds a jump, and is left out; or a pole, and is refused.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike

from ..errors import NotAccurateError
from . import EPS, Array, Index
from .matrices import Matrices
from .model import Model
from .scan import RESOLUTION, SHORTEST, scan_parameter
from .scenarios import pooled

DEGREE = 20
NODES = chebyshev.chebpts2(DEGREE + 1)
BETWEEN_NODES = chebyshev.chebpts1(2 * DEGREE)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(NODES, DEGREE))
_TO_SLOPES = np.vstack([chebyshev.chebder(np.eye(DEGREE + 1)), np.zeros(DEGREE + 1)])

TOLERANCE = 1e-6  # for the highest coefficients, beside the mean information
PARTS, MOST_PANELS = 4, 8000  # into which a rough panel is divided; and that are tried at once
FINEST, FINEST_AT_ZERO = 1e-7, 1e-12  # panels, as shares of the setting and of the interval
BESIDE_ENDS = 16.0 ** -np.arange(2, 10)  # shares of the interval, each scanned afresh
JUMP = 1e-4  # a step between panels, beside the information there
NEAR_POLE = 16  # times the finest: panels so narrow may be closing in on a pole
POLE = 1.01  # times the greatest information in all the others: more than a jump can explain
TIE = 1e-9  # Of gains so close, the lowest setting is taken.


def first_edges(model: Model, ends: Array, scenarios: Array) -> Array:
    """Edges for panels that miss no feature of the model, in any of these scenarios."""
    low, high = ends
    points = np.insert(scenarios, 0, low, axis=1)
    # Where an interval is far too wide, all that matters lies beside an end, or zero.
    sides = [(low, high), (high, low), *([(0, low), (0, high)] if low < 0 < high else [])]
    rows = [np.linspace(a, a + BESIDE_ENDS * (b - a), SHORTEST + 1, axis=1) for a, b in sides]
    beside = scan_parameter(model, points, 0, np.concatenate(rows))
    whole = scan_parameter(model, points, 0, np.linspace(low, high, RESOLUTION + 1)[None])
    cuts = np.unique([*whole.cuts, *whole.jumps, *beside.cuts])
    apart = np.minimum(np.diff(cuts, prepend=low), high - cuts) > _finest(cuts, high - low)
    return np.union1d(ends, cuts[apart])


def tabulate(
    information: Callable[..., Matrices], edges: Array, frames_for: Callable[[Matrices], Array]
) -> "Tabulation":
    """`information` maps settings to (settings, scenarios) matrices, and may be `lenient`.

    `frames_for` maps their mean to the coordinates in which that mean is the identity.
    """
    # Each end is a panel too, of no width, since the model may be different there.
    left, right, width = np.append(edges[0], edges), np.append(edges, edges[-1]), np.ptp(edges)
    frames, plain_panels, finished = np.zeros(0), [], []
    while left.size:
        # The nodes stop just short of an edge, where the model may jump or be undefined.
        first = left + np.minimum(_finest(left, width), right - left) / 8
        last = right - np.minimum(_finest(right, width), right - left) / 8
        x, nodes = np.unique(_spread(first, last, NODES), return_inverse=True)
        each = information(x, lenient=True)
        known = np.isfinite(each.error.sum(axis=(1, 2, 3)))
        narrow = right - left <= _finest(right, width)
        blank = ~narrow & ~known[nodes].any(axis=1)
        if blank.any() or len(left) > MOST_PANELS:
            information(x[nodes[blank.argmax()]])  # raises, if it can name the cause
            raise NotAccurateError(
                f"near {left[blank.argmax()]:.6g}, the information is lost in rounding or changes "
                "too often. Narrow the interval"
            )
        if not frames.size:
            frames = frames_for(pooled(known / known.sum(), each))
        roots = each.root @ frames
        values, errors = (roots.mT @ roots)[nodes], each.error_along(frames).sum(axis=2)[nodes]
        sizes = np.linalg.trace(values).max(axis=1)
        highest = np.abs(np.tensordot(_TO_SERIES[-2:], values, (1, 1))).max(axis=(0, 3, 4))
        allowed = TOLERANCE * np.maximum(sizes, 1) + errors.max(axis=1)
        plain = known[nodes].all(axis=1) & (highest <= allowed).all(axis=1)
        plain_panels.append((first[plain], last[plain], values[plain]))
        finished.append((left[plain | narrow], right[plain | narrow], sizes[plain | narrow]))
        parts = np.linspace(left[~plain & ~narrow], right[~plain & ~narrow], PARTS + 1)
        left, right = parts[:-1].ravel(), parts[1:].ravel()

    left, right, sizes = map(np.concatenate, zip(*finished, strict=True))
    close = (left < right) & (right - left < NEAR_POLE * _finest(right, width))
    poles = left[(sizes > POLE * sizes[~close].max(axis=0)).any(axis=1)]
    if poles.size:
        raise ValueError(f"the information may grow without limit at {poles[0]:.4g}: leave it out")
    first, last, values = map(np.concatenate, zip(*plain_panels, strict=True))
    order = np.argsort(first)
    return Tabulation(first[order], last[order], values[order], frames, np.union1d(left, edges))


def _finest(x: Array, width: float) -> Array:
    """The narrowest panel that is worth dividing, at `x` in an interval so wide."""
    size = np.abs(x)
    return np.asarray(FINEST * np.minimum(size, width) + FINEST_AT_ZERO * width + 64 * EPS * size)


def _spread(first: Array, last: Array, t: Array) -> Array:
    """(panels, n): the settings that −1 ≤ t ≤ 1 stands for."""
    return np.asarray(first[:, None] + np.outer(last - first, (1 + t) / 2))


class Tabulation:
    """The (panels, nodes, scenarios, k, k) information, in the coordinates of some `frames`."""

    def __init__(
        self, first: Array, last: Array, values: Array, frames: Array, edges: Array
    ) -> None:
        self.frames, self.edges = frames, edges
        self.ends = first[first == last]
        """Those of the interval's ends at which the model has an answer."""
        sizes = np.linalg.norm(values, axis=(3, 4))
        steps = np.linalg.norm(values[1:, 0] - values[:-1, -1], axis=(2, 3))
        jumps = (steps > JUMP * np.maximum(sizes[1:, 0], 1)).any(axis=1)
        piece = np.append(0, np.cumsum(jumps))  # of the interval, between one jump and the next
        kept = (first < last) | (np.bincount(piece)[piece] == 1)  # An end, only if it is alone.
        self._first, self._last, self._piece = first[kept], last[kept], piece[kept]
        self._series = _TO_SERIES @ values[kept].reshape(kept.sum(), len(NODES), -1)

        self._x = _spread(self._first, self._last, NODES).ravel()
        changes = np.linalg.norm(np.diff(np.concatenate(values[kept]), axis=0), axis=(2, 3))
        moves = (changes / sizes.max(axis=(0, 1))).max(axis=1) + np.diff(self._x) / np.ptp(edges)
        self._distance = np.append(0, np.cumsum(moves))

    def _locate(self, x: Array) -> tuple[Index, Array, Array]:
        """The panel of each setting, dt/dx there, and the Chebyshev polynomials at its t."""
        panel = np.maximum(self._first.searchsorted(x, "right") - 1, 0)
        first, last = self._first[panel], self._last[panel]
        rate = np.where(first < last, 2 / (last - first), 0)
        angles = np.arccos(np.clip((x - first) * rate - 1, -1, 1))
        return panel, rate, np.cos(angles[:, None] * np.arange(DEGREE + 1))

    def total(self, x: Array, weights: Array) -> Array:
        """Σ wⱼI(xⱼ), in each scenario."""
        panel, _, polynomials = self._locate(x)
        terms = (weights[:, None] * polynomials)[:, None] @ self._series[panel]
        return np.reshape(terms.sum(axis=0), self.frames.shape)

    def gain(self, gradient: Array, x: Array) -> tuple[Array, Array]:
        """The sum of every scenario's entries, each times its `gradient`; and its slope in x."""
        panel, rate, polynomials = self._locate(x)
        series = (self._series @ gradient.ravel())[panel]
        return np.vecdot(polynomials, series), np.vecdot(polynomials @ _TO_SLOPES, series) * rate

    def peak(self, gradient: Array) -> tuple[float, float]:
        """Where that gain is greatest, and its value, among thousands of settings in each panel."""
        t, polynomials = _fine_grid()
        gains = self._series @ gradient.ravel() @ polynomials
        panel, at = np.unravel_index(np.argmax(gains >= gains.max() * (1 - TIE)), gains.shape)
        return _spread(self._first, self._last, t[[at]])[panel, 0], gains.max()

    def room(self, x: Array) -> tuple[Array, Array]:
        """The least and greatest that each setting can become, without crossing a jump."""
        piece = self._piece[self._locate(x)[0]]
        start, stop = self._piece.searchsorted(piece), self._piece.searchsorted(piece, "right")
        return self._first[start], self._last[stop - 1]

    def distance(self, x: ArrayLike) -> Array:
        """How much the information, and the setting, change in all on the way to `x`."""
        return np.asarray(np.interp(np.ravel(x), self._x, self._distance))

    def pace(self, x: Array, reach: float) -> Array:
        """How far the setting moves for each unit of distance, within so much on either side."""
        around = np.add.outer([-reach, reach], self.distance(x))
        below, above = np.interp(around, self._distance, self._x)
        return np.asarray((above - below) / reach)

    def evenly(self, count: int) -> Array:
        """Settings that are evenly spaced in distance."""
        return np.interp(np.linspace(0, self._distance[-1], count), self._distance, self._x)

    def between_nodes(self) -> Array:
        """Twice as many settings as the table was made from, and none of the same."""
        return np.unique(_spread(self._first, self._last, BETWEEN_NODES))


@cache
def _fine_grid() -> tuple[Array, Array]:
    t = chebyshev.chebpts2(RESOLUTION)
    return t, np.asarray(chebyshev.chebvander(t, DEGREE).T, dtype=float)

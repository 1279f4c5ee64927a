"""The one differentiator: finite differences that find their own step and know their error.

A polynomial of degree six goes through the centre and six points around it (Fornberg, 1988). Its
low coefficients are the derivatives. Its two highest, the misfit, would vanish for a smooth
function and a short step, so they measure truncation, kinks and noise alike. No step suits every
unit, so each derivative shrinks its step while the function is too rough, and then grows it while
rounding is the larger error.

Rounding inside a function turns a slope into stairs, which a short step takes for flat. So a
derivative of zero is believed only if the function is constant, or its flat part ends in a corner.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from . import EPS, Array, Index, Mask, relative

GRAIN = 1024  # A step is a multiple of this many floating-point spacings, so offsets are exact.
# Uneven, so that neither a periodic function nor a staircase of rounding errors can look smooth.
OFFSETS = np.array([-3153, -2039, -947, 947, 2039, 3153]) / GRAIN
_COEFFICIENTS = np.linalg.inv(OFFSETS[:, None] ** np.arange(1, 7))
_MISFIT = _COEFFICIENTS[4:] / np.linalg.norm(_COEFFICIENTS[4:], axis=1, keepdims=True)

FIRST_STEP = 0.00054321  # of the parameter. A round number would hide rounding in the function.
TOLERANCE = 1e-10  # the relative error at which the search for a step ends
NOISE = 1e-6  # A misfit above this share of the function is not put down to floating point.
SMOOTH = 4  # times the rounding of the result: a misfit that is no more than that
LOUD = 2**12  # times the rounding of the result: more than most arithmetic would leave
UNRESOLVED = 1e-2  # With a larger relative error, an estimate says nothing.
DISAGREEMENT = 30  # times their errors: more than a kink between two steps can explain

MOST_TRIES = 24
LEAST_CHANGE, MOST_SHRINK, MOST_GROWTH = 4, 32, 4096  # factors from one step to the next
PATIENCE = 6  # tries, after which a step shrinks faster
OVERSHOOT = 32  # A step grows this much more than it must, for the sake of ill-conditioned sums.
LONGEST, SHORTEST_GROWN = 2.0**30, 2.0**-64  # steps: the first as a multiple of the parameter
CORNER_SCALES = 4  # A corner, cusp or jump looks the same at so many steps in a row.

FAINT = 1e-9  # When nothing moves more than this, an entry may be still through rounding alone.
# How far to look for any change in a flat function, as multiples of the parameter or of 1:
PROBES = 0.77 * 2.0 ** np.array([[-20, -10, 0], [10, 20, 30], [60, 100, 150]])
END_OF_FLAT, SECTIONS = 1e-4, 8  # Its end is found to this share, by dividing into so many parts.
BEYOND_FLAT = 64  # times as far past that end, a slope has moved that much more, and a stair not
PIECES = 100  # about how many stairs, or rows of a table, to look across
LEAST_STRIDE = 16  # times longer: a step that confirms another

Function: TypeAlias = Callable[[Index, Array], Array]
"""Maps n chosen derivatives and their (j, n) displacements to (j, n, width) values."""


class Derivative(NamedTuple):
    """The derivatives of n functions, each with `width` entries."""

    value: Array
    error: Array
    noise: Array  # the error in each value of the function itself
    change: Array  # how far each entry moved, at the ends of the stencil
    # The rest have one number for each function.
    step: Array
    miss: Array  # the relative error of the whole vector
    misfit: Array  # how far the function is from a smooth curve across the step
    rounding: Array  # how far floating point alone would put it
    bend: Array  # the size of its second difference
    corner: Mask  # There is no derivative, as opposed to none that floating point can show.
    stairs: Mask  # Another step showed that rounding had hidden a part of it.


def first_step(origin: Array) -> Array:
    return np.where(origin == 0, 1, np.abs(origin)) * FIRST_STEP


def differentiate(
    function: Function,
    origin: Array,
    centre: Array,
    *,
    units: Array | float = 1.0,
    floor: Array | float = 0.0,
    step: Array | None = None,
    order: int = 1,
    tolerance: Array | float = TOLERANCE,
    wary: bool = False,
) -> Derivative:
    """First or second derivatives of n functions, whose (n, width) values are `centre`.

    `origin` holds the parameter that each is displaced from. The entries of a vector share a step,
    and are compared in their `units`. A derivative smaller than its `floor` needs no more absolute
    accuracy than one of that size. Without a floor, a derivative of zero is checked to be real.
    A first derivative is confirmed over a longer step if it had to shrink its own, or if `wary`.
    """
    search = _Search(function, origin, centre, units, floor, order, tolerance)
    best = search.estimate(search.every, first_step(origin) if step is None else step)
    first = best.step.copy()
    search.probe_flat(best)
    search.shrink(best)
    search.probe_flat(best)  # A shorter step may have come to rest beside a corner.
    search.grow(best, first)
    if order == 2:  # Its best steps lie in a narrow range, which growth may have overshot.
        search.shrink(best)
    search.judge_flat(best)
    if order == 1:
        search.confirm(best, first, (search.floor == 0) & (wary | (best.step < first)))
        # A smooth curve whose slope is lost in rounding is at a turning point.
        turning = (best.miss < NOISE) & (np.abs(best.value) <= 2 * best.error).all(axis=1)
        best.value[turning] = best.error[turning] = 0
    return best


def rough_slopes(function: Function, step: Array) -> Array:
    """From the two innermost points alone, with no search and no error: only to steer by."""
    before, after = function(np.arange(len(step)), OFFSETS[2:4, None] * step)
    return np.asarray((after - before) / (2 * OFFSETS[3] * step[:, None]))


def _power_of_two(x: Array) -> Array:
    """Steps change by these factors alone, so that many derivatives share few of them."""
    return np.asarray(np.exp2(np.rint(np.log2(x))))


def _some(found: Derivative, index: Index) -> Derivative:
    return Derivative._make(field[index] for field in found)


def _adopt(best: Derivative, index: Index, new: Derivative, chosen: Mask) -> None:
    for ours, theirs in zip(best, new, strict=True):
        ours[index[chosen]] = theirs[chosen]


class _Search:
    """The search for a step. Each stage improves `best` in place, for the `index` that needs it."""

    def __init__(
        self,
        function: Function,
        origin: Array,
        centre: Array,
        units: Array | float,
        floor: Array | float,
        order: int,
        tolerance: Array | float,
    ) -> None:
        self.function, self.centre, self.order = function, centre, order
        self.every = np.arange(len(centre))
        self.tolerance = np.broadcast_to(tolerance, len(centre))
        self.floor = np.broadcast_to(floor, len(centre))
        self.weights = np.broadcast_to(1 / np.asarray(units), centre.shape)
        self.shortest = GRAIN * np.spacing(np.abs(origin))
        self.reach = np.maximum(np.abs(origin), 1)
        self.magnitude = np.where(np.isfinite(centre), np.abs(centre), 0)
        self.most_noise = NOISE * (1 + self.norm(self.every, self.magnitude))
        self.unprobed = self.floor == 0
        self.moved_at = np.zeros(len(centre))  # where a probe found a flat function to move

    def rows(self, index: Index) -> Index | slice:
        """The same as `index`, but sparing large arrays a copy."""
        return slice(None) if index is self.every else index

    def norm(self, index: Index, entries: Array) -> Array:
        return np.asarray((np.abs(entries) * self.weights[self.rows(index)]).max(axis=1))

    def moves(self, index: Index, displacements: Array) -> Array:
        values, centre = self.function(index, displacements), self.centre[self.rows(index)]
        if np.isfinite(centre).all():
            return np.asarray(values - centre)
        return np.where(values == centre, 0, values - centre)

    def estimate(self, index: Index, step: Array) -> Derivative:
        """The derivative and its error from one polynomial, over about this step."""
        rows = self.rows(index)
        grain = np.maximum(self.shortest[rows], np.spacing(step) * GRAIN * 4)
        step = np.maximum(np.rint(step / grain), 1) * grain
        moves = self.moves(index, OFFSETS[:, None] * step)
        fit = np.vstack([self.order * _COEFFICIENTS[self.order - 1], _MISFIT])
        slope, odd, even = (fit @ moves.reshape(len(OFFSETS), -1)).reshape(3, *moves.shape[1:])
        if (lost := ~np.isfinite(slope)).any():  # Infinity has left the domain, as NaN has.
            moves[:, lost] = slope[lost] = odd[lost] = np.nan
        change = np.maximum(np.abs(moves[0]), np.abs(moves[-1]))
        rounding = EPS * (self.magnitude[rows] + change)
        if self.order == 1:  # Its slope may be zero where the function still moves, so go by that.
            misfit, size = np.abs(odd) + np.abs(even), change / OFFSETS[-1]
        else:  # Odd terms cannot disturb it, though they may betray a kink.
            misfit, size = np.abs(odd) / 16 + 2 * np.abs(even), slope
        noise, per_step = misfit + rounding, 1 / step**self.order
        value, error = slope * per_step[:, None], noise * (self.order**2 * per_step)[:, None]
        size = np.fmax(self.norm(index, size) * per_step, self.floor[rows])
        miss = np.where(self.floor[rows] == np.inf, 0, relative(self.norm(index, error), size))
        misfit, rounding = self.norm(index, misfit), self.norm(index, rounding)
        bend = self.norm(index, moves[2] + moves[3])
        corner, stairs = np.zeros((2, len(index)), dtype=bool)
        entries, wholes = (value, error, noise, change), (step, miss, misfit, rounding, bend)
        return Derivative(*entries, *wholes, corner, stairs)

    def shrink(self, best: Derivative) -> None:
        """Shorten the step until the function is smooth across it, or shows why it never will be.

        As the step shrinks, the misfit of a smooth curve falls fast. That of a corner falls only as
        the step does, which leaves the relative error alike. That of noise does not fall at all.
        """
        index, last, stalled = self.every, best, np.zeros(len(self.every), dtype=bool)
        # How many steps in a row left the relative error alike, and what it then was:
        alike, level = np.zeros(len(index)), np.full(len(index), np.inf)
        for tries in range(2 * MOST_TRIES):
            rough = (last.miss > self.tolerance[index]) & ~(last.misfit <= SMOOTH * last.rounding)
            if not (go := rough & ~stalled & (last.step > self.shortest[index])).any():
                break
            index, miss, misfit = index[go], last.miss[go], last.misfit[go]
            # The misfit is of fifth order, so the relative error falls as the fourth power.
            factor = _power_of_two(2 * (miss / self.tolerance[index]) ** 0.25)
            most = MOST_SHRINK if tries < PATIENCE else MOST_SHRINK**2
            factor[(self.order == 2) & (miss < UNRESOLVED)] = LEAST_CHANGE  # Its best is near.
            last = self.estimate(index, last.step[go] / np.clip(factor, LEAST_CHANGE, most))

            same = np.abs(last.miss / miss - 1) < UNRESOLVED
            level[index[same]] = np.minimum(level[index], miss)[same]
            alike[index] = np.where(same | (alike[index] >= CORNER_SCALES), alike[index] + 1, 0)

            # The new estimate wins if it is surer, or found what a longer step had stepped across.
            on_feature = self.compare(best, index, last)
            flat, unresolved = (last.change == 0).all(axis=1), best.miss[index] > UNRESOLVED
            beside_corner = flat & unresolved & (alike[index] < CORNER_SCALES)
            better = (last.miss < best.miss[index]) | on_feature | beside_corner
            _adopt(best, index, last, better & ~best.stairs[index])

            # Loud noise may be a fine ripple, so look for it until rounding would hide any.
            loudness = last.misfit / last.rounding
            ripple = (loudness > LOUD) & (last.miss / loudness < best.miss[index])
            quiet = (last.misfit < self.most_noise[index]) & (best.miss[index] < UNRESOLVED)
            noise = quiet & (last.misfit > misfit / 2) & ~(ripple & (self.floor[index] == 0))
            stalled = noise | best.stairs[index]
        best.corner[:] |= np.isnan(best.misfit)
        best.corner[:] |= (alike >= CORNER_SCALES) & (best.miss > np.maximum(NOISE, level / 8))

    def grow(self, best: Derivative, first: Array) -> None:
        """Lengthen the step while that lessens the error and leaves the answer as it was."""
        most, tried = np.full(len(best.step), float(MOST_GROWTH)), best.step.copy()
        longest = LONGEST * np.maximum(self.reach, np.abs(self.moved_at))
        for _ in range(MOST_TRIES):
            noisy = (best.miss > self.tolerance) & (best.misfit < self.most_noise)
            noisy &= ~(best.corner | best.stairs)
            index = np.flatnonzero(noisy & (most >= LEAST_CHANGE) & (tried < longest))
            if not index.size:
                return
            miss = best.miss[index]
            wanted = (OVERSHOOT * miss / self.tolerance[index]) ** (1 / self.order)
            factor = np.clip(_power_of_two(wanted), LEAST_CHANGE, most[index])
            step, blind = factor * tried[index], miss > UNRESOLVED
            new = self.estimate(index, np.where(blind, np.maximum(step, SHORTEST_GROWN), step))

            before, after = self.norm(index, best.error[index]), self.norm(index, new.error)
            # A short step may have missed noise by luck, unless it shrank to be clear of a feature.
            noise = new.misfit / best.step[index] ** self.order
            doubt = np.where(best.step[index] < first[index], before, np.fmax(before, noise))
            gap = self.norm(index, new.value - best.value[index])
            improves = (gap <= DISAGREEMENT * (doubt + after)) & (new.miss < miss)
            local = new.step < self.reach[index] / 4
            clearer = (new.miss < UNRESOLVED) | ((after < before) & local)
            quiet = new.misfit <= np.maximum(self.most_noise[index], SMOOTH * new.rounding)
            _adopt(best, index, new, better := quiet & np.where(blind, clearer, improves))
            onwards = better | (blind & quiet)
            tried[index[onwards]] = new.step[onwards]
            most[index[~onwards]] = _power_of_two(np.sqrt(factor[~onwards] / 2))

    def confirm(self, best: Derivative, first: Array, chosen: Mask) -> None:
        """A term that is rounded into stairs has a slope on a long step, but none on a short."""
        if not (index := np.flatnonzero(chosen & (best.miss < NOISE) & ~best.corner)).size:
            return
        step, slope = best.step[index], self.norm(index, best.value[index])
        felt = np.minimum(UNRESOLVED / slope, self.reach[index] / LEAST_STRIDE)
        wanted = np.maximum(felt, LEAST_STRIDE * first[index])
        long = self.estimate(index, np.maximum(wanted, LEAST_STRIDE * step))
        self.compare(best, index, long)

    def compare(self, best: Derivative, index: Index, other: Derivative) -> Mask:
        """Where two steps give slopes that disagree, the shorter is on a stair or on a feature.

        A feature bends it far more than the longer, or has other slopes close by. This says where
        there is one, and marks the stairs.
        """
        mine = _some(best, index)
        gap = np.abs(other.value - mine.value)
        allowed = DISAGREEMENT * self.norm(index, other.error + mine.error)
        disagree = (other.miss < UNRESOLVED) & (self.norm(index, gap) > allowed)
        short, long = (other, mine) if (other.step < mine.step).any() else (mine, other)
        least = (short.bend + short.misfit - LOUD * short.rounding) / short.step**2
        on_feature = least > DISAGREEMENT * (long.bend + long.misfit + long.rounding) / long.step**2
        if self.order == 1 and (doubtful := np.flatnonzero(disagree & ~on_feature)).size:
            short, long = (_some(each, doubtful) for each in (short, long))
            on_feature[doubtful] = self.wanders(index[doubtful], short, long)
        stairs = disagree & ~on_feature
        best.error[index[stairs]] += gap[stairs]
        best.change[index[stairs]] = np.maximum(mine.change, other.change)[stairs]
        best.miss[index[stairs]], best.stairs[index[stairs]] = np.inf, True
        return np.asarray(disagree & on_feature)

    def wanders(self, index: Index, short: Derivative, long: Derivative) -> Mask:
        """Whether the slope differs from piece to piece, as in a table. All stairs have one."""
        gap = self.norm(index, long.value - short.value)
        places = OFFSETS[:, None] * np.minimum(PIECES * long.misfit / gap, long.step)
        ahead, behind = places + short.step, places - short.step
        slopes = (self.moves(index, ahead) - self.moves(index, behind)) / (2 * short.step[:, None])
        pairs = (slopes + slopes[::-1]) / 2  # on opposite sides, so that a steady trend cancels
        nearest = np.min([self.norm(index, pair - short.value) for pair in pairs], axis=0)
        return np.asarray(nearest > gap / PIECES)

    def probe_flat(self, best: Derivative) -> None:
        """An entry that is still may be constant, or may have rounded the step away. Look far."""
        still = best.change == 0
        doubtful = (best.miss > self.tolerance) | (self.norm(self.every, best.change) < FAINT)
        probed = index = np.flatnonzero(self.unprobed & doubtful & still.any(axis=1) & ~best.corner)
        if not index.size:
            return
        self.unprobed[index] = False
        varies = ~still
        for distances in PROBES:
            probes = np.outer(distances, [1, -1]).reshape(-1, 1) * self.reach[index]
            moves = np.nan_to_num(np.abs(self.moves(index, probes)), posinf=1)
            varies[index] |= moves.any(axis=0)
            nearest = moves.any(axis=2).argmax(axis=0), np.arange(len(index))
            self.moved_at[index] = np.where(varies[index].any(axis=1), probes[nearest], 0)
            # A still zero may be a difference of larger numbers, whose size shows further off.
            zeros = still[index] & (self.magnitude[index] == 0)
            self.magnitude[index] += zeros * np.minimum(moves.max(axis=0), 1)
            if not (index := index[~varies[index].any(axis=1)]).size:
                break
        self.magnitude[probed] *= varies[probed]  # A constant has no rounding error.
        _adopt(best, probed, self.estimate(probed, best.step[probed]), np.ones(len(probed), bool))

    def judge_flat(self, best: Derivative) -> None:
        """A flat stretch that ends in a jump is a stair, and hides a slope of height / length."""
        index = np.flatnonzero((self.moved_at != 0) & (best.change == 0).all(axis=1))
        if not index.size:
            return
        sign, far = np.sign(self.moved_at[index]), np.abs(self.moved_at[index])
        near = np.minimum(best.step[index], far * PROBES[0, 0] / PROBES[0, 1])
        while (far > near * (1 + END_OF_FLAT)).any():
            tried = np.geomspace(near, far, SECTIONS + 1)
            moved = self.moves(index, sign * tried[1:-1]).any(axis=2)
            at = np.vstack([moved, np.ones(len(index))]).argmax(axis=0)
            near, far = np.take_along_axis(tried, np.array([at, at + 1]), axis=0)
        beyond = far + np.array([[0], [BEYOND_FLAT]]) * (far - near)
        first, later = np.fmax(np.abs(self.moves(index, sign * beyond)), 0)  # NaN is no move.
        stair = self.norm(index, later) / self.norm(index, first) < BEYOND_FLAT / 4
        # Rounding makes many stairs. A lone jump, as 0ᵖ has at p = 0, is the model's own.
        afar = np.abs(self.moves(index, np.outer([*PROBES[1], *-PROBES[1]], far)))
        stair &= ((afar != 0) & (afar != first)).any(axis=(0, 2))
        stair |= (np.isinf(first) & np.isinf(self.centre[index])).any(axis=1)  # It had overflowed.
        best.error[index] = np.where(stair[:, None], first / far[:, None] ** self.order, 0)

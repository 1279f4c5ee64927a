"""The Fisher–Rao length ∫√I dθ from a point inside a parameter's range out to one of its ends.

Each half of the range is stretched into an arm, t ≥ 0, on which the distance to a finite end is
proportional to e⁻ᵗ and the distance travelled towards an infinite one to eᵗ − 1. A power law in θ
is then a straight line in the log of the length gained per unit of t, here called the pace. The
arm is followed as far as the information can be computed, and the slope there decides the rest.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.polynomial import Chebyshev, legendre
from scipy.integrate import fixed_quad
from scipy.special import exprel

from .distribution import Array

_LONGEST = 230.0  # a factor of 1e100, whose square is still far from overflow
_RUNGS = np.append(2.0 ** np.arange(8), _LONGEST)
_NODES, _WEIGHTS = legendre.leggauss(16)
_LAST_TERMS = legendre.legvander(_NODES, 15)[:, -2:] * _WEIGHTS[:, None] * [14.5, 15.5]


@dataclass(frozen=True)
class Arm:
    """The stretch from `start` to `end`.

    `speed` gives √I, or NaN where that cannot be computed. `unit` is a first stride to infinity.
    `ordinary` says that the model has a distribution at the end itself.
    """

    speed: Callable[[Array], Array]
    start: float
    end: float
    unit: float
    ordinary: bool
    limit: float = np.inf  # no t from here on is trusted

    @property
    def finite(self) -> bool:
        return bool(np.isfinite(self.end))

    def parameter(self, t: Array) -> Array:
        if self.finite:
            return self.end - (self.end - self.start) * np.exp(-t)
        return np.asarray(self.start + np.sign(self.end) * self.unit * np.expm1(t))

    def pace(self, t: Array) -> Array:
        theta = self.parameter(t)
        stretch = np.abs(self.end - theta) if self.finite else self.unit * np.exp(t)
        return np.where(t < self.limit, self.speed(theta) * stretch, np.nan)

    def rungs(self) -> Array:
        """Doubling values of t, up to where θ would round onto the end."""
        last = _LONGEST
        if self.finite and self.end != 0:
            last = np.clip(np.log(abs(1 - self.start / self.end) * 1e12), 1, _LONGEST)
        return np.hstack([0, _RUNGS[last > 1.2 * _RUNGS], last])


@dataclass(frozen=True)
class Survey:
    """An arm cut into pieces at `breaks`, and the length `beyond` the last of them.

    `beyond` is infinite if the length diverges, and NaN if the arm stops for a reason that the
    end of the range does not explain. `blocked` is the nearest t that could not be computed.
    From the break `steep` onwards, the pace falls about as fast as exp(−t/2), or faster.
    """

    breaks: Array
    beyond: float
    error: float
    blocked: float | None
    steep: float = np.inf


def survey(arm: Arm) -> Survey:
    """Follow the arm, closing in on the last place where its pace can be computed."""
    t, pace, blocked = _climb(arm)
    if not blocked and _nearly_there(arm, t, pace):
        return Survey(np.append(t, np.inf), 0, 0, None, _steep_from(t, pace))
    if blocked and not arm.ordinary and len(t) > 5 and np.ptp(np.log(pace[-3:])) < 1e-3:
        return Survey(t, np.inf, 0, blocked)  # level over ten or more factors of e
    attempts: list[Survey] = []
    for _ in range(100):
        covered, rest = _rough_lengths(t, pace)
        if rest < 1e-6 * covered:
            needed = np.flatnonzero(pace >= 1e-12 * pace.max())[-1] + 2
            return Survey(t[:needed], rest, rest, blocked, _steep_from(t, pace))

        # The last window: the pace changes by e² in it, and it shrinks after each poor fit.
        stride, fall = (t[-1] - t[-2], np.log(pace[-2] / pace[-1])) if len(t) > 1 else (0, 1)
        window = min(t[-1] / 2, 2 * stride / max(abs(fall), 1e-9)) / 3 ** len(attempts)
        near = window / 3 if abs(fall) < 1e-3 else min(window / 3, 1)
        if blocked and blocked - t[-1] > near:
            trial = (t[-1] + blocked) / 2
        elif blocked and stride > 9 * near:  # too long a stride to judge the slope by
            trial = t[-1] - stride / 2
        else:
            low = t[-1] - window
            beyond, error = _extrapolate(arm, low, t[-1])
            breaks = np.append(t[t < low], low)
            attempts.append(Survey(breaks, beyond, error, blocked, _steep_from(t, pace)))
            if error < 3e-6 * covered or not blocked or len(attempts) == 4:
                break
            continue

        found = arm.pace(np.array([trial]))
        place = np.searchsorted(t, trial)
        if found[0] > 0:
            t, pace = np.insert(t, place, trial), np.insert(pace, place, found)
        else:
            t, pace, blocked = t[:place], pace[:place], trial
    return min(attempts, key=lambda a: a.error, default=Survey(t, np.nan, np.inf, blocked))


def _rough_lengths(t: Array, pace: Array) -> tuple[float, float]:
    """The length so far and the length to come, if the log of the pace runs straight."""
    strides, rises = np.diff(t), np.diff(np.log(pace))
    covered = np.sum(strides * np.maximum(pace[:-1], pace[1:]) * exprel(-np.abs(rises)))
    falling = len(t) > 1 and rises[-1] < 0
    return covered, -pace[-1] * strides[-1] / rises[-1] if falling else np.inf


def _steep_from(t: Array, pace: Array) -> float:
    gentle = np.diff(np.log(pace)) > -0.45 * np.diff(t)
    return float(t[1:][gentle].max(initial=0))


def _nearly_there(arm: Arm, t: Array, pace: Array) -> bool:
    """Whether the pace is falling steeply into an ordinary end, so that quadrature can finish."""
    unhindered = arm.finite and arm.ordinary and arm.limit == np.inf
    return bool(unhindered and t[-1] >= 16 and _steep_from(t, pace) < t[-1])


def _climb(arm: Arm) -> tuple[Array, Array, float | None]:
    """The rungs before the first that fails, the pace at each, and the rung that fails."""
    rungs, pace = arm.rungs(), np.empty(0)
    # A refusal is slow, and slower in company, so try the far rungs one at a time. On the way to
    # an ordinary end, none is likely.
    for group in np.split(rungs, range(6 if arm.finite and arm.ordinary else 3, len(rungs))):
        pace = np.append(pace, arm.pace(group))
        if not (pace > 0).all():
            reached = np.argmin(pace > 0)
            return rungs[:reached], pace[:reached], rungs[reached]
        if _nearly_there(arm, rungs[: len(pace)], pace):
            break
    return rungs[: len(pace)], pace, None


def _extrapolate(arm: Arm, low: float, high: float) -> tuple[float, float]:
    """The length beyond `low` and its error, judged from the pace between `low` and `high`."""
    t = low + (high - low) * (_NODES + 1) / 2
    pace = arm.pace(t)
    known = pace > 0
    if known.sum() < 10:
        return np.nan, np.inf
    log_pace = Chebyshev.fit(t[known], np.log(pace[known]), 7)
    cuts = low + (high - low) * np.array([0.4, 0.85])
    decay, bend = -log_pace.deriv()(cuts), -log_pace.deriv(2)(cuts)

    # Where the decay is heading, if it closes in geometrically (Aitken's extrapolation).
    final = decay[1] + bend[1] * (cuts[1] - cuts[0]) / np.log(bend[0] / bend[1])
    fading = abs(decay[1]) < min(0.02, abs(decay[0]) / 2) and abs(final) < 1e-3
    level = abs(decay[1]) * (high - low) < 1e-5 or fading
    if level or decay[1] < 0:
        # Unsteady growth may be a peak or a pole ahead, and an ordinary end is not infinitely far.
        steady = level or 1.5 * decay[0] < decay[1] < decay[0] / 1.5
        return (np.inf, 0) if steady and not arm.ordinary else (np.nan, np.inf)

    # A pace that falls only as a power of t, well below the first, adds up to infinity too.
    powers = -(decay**2) / bend
    if not arm.ordinary and 0 < 0.95 * powers.max() < powers.min() < 0.7:
        return np.inf, 0

    # The area under a generalised Pareto tail with this value, slope and curvature. It is exact
    # for a power law and, towards infinity, for an exponential too.
    tails = np.exp(log_pace(cuts)) / (decay + bend / (decay + (0 if arm.finite else 1)))
    if not 0 < tails[1] < tails[0]:
        return 0, np.inf
    # The two tails should differ by the area between the cuts. Rescale them so that they do.
    before = [fixed_quad(lambda t: np.exp(log_pace(t)), low, cut, n=16)[0] for cut in cuts]
    tail = tails[1] * (before[1] - before[0]) / (tails[0] - tails[1])
    return before[1] + tail, abs(tail - tails[1])


def measure(arm: Arm, found: Survey, tolerance: float) -> tuple[float, float, Survey]:
    """The length up to the last break, its error, and the survey, redone if it missed a refusal."""
    for _ in range(5):
        length, error, refused = _integrate(arm, found, tolerance)
        if refused is None:
            break
        found = survey(replace(arm, limit=refused))
    return length, error, found


def _integrate(arm: Arm, found: Survey, tolerance: float) -> tuple[float, float, float | None]:
    """The length between the breaks and its error, or else the first t that is refused.

    Pieces are split until their last Legendre terms are small. SciPy's adaptive rules would ask
    for a few points at a time, and a call for the information costs far more than a point.
    """
    breaks = np.union1d(found.breaks[found.breaks <= found.steep], found.breaks[-1])
    low, high = breaks[:-1], breaks[1:]
    length = error = 0.0
    parents = np.empty(0)
    for _ in range(40):
        t, stretch = _nodes(low[:, None], high[:, None], found.steep)
        terms = stretch * arm.pace(t)
        if np.isnan(terms).any():
            return 0, np.inf, t[np.isnan(terms)].min()
        areas, errors = terms @ _WEIGHTS, np.abs(terms @ _LAST_TERMS).sum(axis=1)
        if len(parents) and high[-1] == np.inf and terms[-1, -1] < 1.02 * terms[-1, -2]:
            # Last terms overstate the error of an endless piece that has no pole left in it.
            # Judge it by what splitting changed.
            change = abs(1 - parents[-1] / areas.reshape(2, -1)[:, -1].sum())
            errors[-1] = np.clip(change * areas[-1], errors[-1] / 300, errors[-1])
        # The endless piece has the slowest points, so it may take most of the tolerance.
        rough = errors > tolerance * (length + areas.sum()) / np.where(high == np.inf, 1, 30)
        length, error = length + areas[~rough].sum(), error + errors[~rough].sum()
        if not 0 < rough.sum() < 200:
            break
        parents = areas[rough]
        middle = np.minimum((low + high) / 2, np.maximum(2 * low, 4))[rough]
        low, high = np.append(low[rough], middle), np.append(middle, high[rough])
    return length + areas[rough].sum(), error + errors[rough].sum(), None


def _nodes(low: Array, high: Array, steep: float) -> tuple[Array, Array]:
    """The t of each piece's Gauss nodes, and dt per unit of the rule's own variable.

    Steep pieces are integrated over exp(−t/2). That makes a pole of √I such as a coin's smooth,
    and keeps the nodes back from the end of the range, where the information is slow to find.
    """
    share, drop = (_NODES + 1) / 2, -np.expm1((low - high) / 2)
    t = np.where(low < steep, low + share * (high - low), low - 2 * np.log1p(-share * drop))
    return t, np.where(low < steep, (high - low) / 2, drop / (1 - share * drop))

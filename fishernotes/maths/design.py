"""Where to take observations, so as to learn the most about a model's parameters.

The information is tabulated along the design variable. Points are added where the gain is greatest
(Wynn, 1970), and moved with their weights by SLSQP, until the gain nowhere passes 1. By the
equivalence theorem (Kiefer and Wolfowitz, 1960), that certifies the design.
"""

import inspect
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import interpolate, optimize

from .averaging import refuse_singular
from .engine import EPS, Array, Index, Mask, finite_numbers
from .engine import scenarios as engine
from .engine.chain import measure
from .engine.matrices import Matrices
from .engine.model import Function, Model
from .engine.scan import RESOLUTION
from .engine.scenarios import Prior, Quantity, Scenarios
from .engine.tables import Cells, Table
from .errors import NotAccurateError

TAIL = 1.017e-6  # of a prior, past 4.75 normal scores: it would call for endlessly many points
CERTIFIED_GAIN, WANTED_GAIN, NEARLY = 1 + 1e-4, 1 + 2e-5, 1.01
GAIN_ACCURACY, VALUE_ACCURACY, PROBES = 4e-5, 1e-5, 16
MOST_ROUNDS, MAX_NUMBERS = 200, 20_000_000
CELLS = 20  # to each plain stretch of the model, and to each cell that is divided
# Changes in the information from one setting to another, as shares of the largest matrix:
COARSE, STRIDE, JUMP, FINE, SAME = 0.3, 0.2, 0.01, 0.005, 1e-6
FINEST, FINEST_AT_0 = 1e-7, 1e-12  # cells, as shares of the interval
HEAVY_TAILS = 1.05  # times the mean variance, from the outer ten-thousandths of a prior
OFF_CENTRE = np.array([0.62, 0.38])  # The model is first checked here, away from any symmetry.
RIDGE = 1e-12  # makes a singular trial design very bad, and not an error


@dataclass(frozen=True)
class Problem:
    """A model whose first parameter is the design variable, and a criterion."""

    model: Model
    ends: Array
    criterion: str

    def information(self, x: Array, at: Array, how: Any = measure) -> Matrices:
        """The (settings, scenarios) matrices."""
        if not self.ends[0] <= x.min() <= x.max() <= self.ends[1]:
            raise ValueError(f"the points must lie in the interval, {self.ends.tolist()}")
        if len(x) * at.size * at.shape[1] > MAX_NUMBERS:
            raise ValueError("this needs over 20 million numbers: narrow the interval or the prior")
        points = np.column_stack([x.repeat(len(at)), np.tile(at, (len(x), 1))])
        each: Matrices = how(self.model, points, np.eye(points.shape[1])[1:])
        return each.reshape((len(x), len(at)))

    def worth(self, points: Array, weights: Array, x: Array) -> Quantity:
        """At the design's points and then `x`: tr M⁻¹I(x) for D, or tr M⁻²I(x) for A."""

        def at(scenarios: Array) -> Array:
            each = self.information(np.append(points, x), scenarios)
            root, blind, error = engine.pooled(np.append(weights, 0 * x), each).inverse()
            axes = root @ root.mT if self.criterion == "A" else root
            worth = np.where(blind.any(axis=(1, 2)), np.nan, ((each.root @ axes) ** 2).sum((2, 3)))
            return np.array([worth, each.error_along(axes).sum(axis=2) + 2 * error * worth]).mT

        largest = partial(np.max, axis=1, keepdims=True)
        return Quantity(at, lambda m: 0 * m + largest(m), partial(self.cuts, points), GAIN_ACCURACY)

    def gain(self, points: Array, weights: Array, x: Array, over: Scenarios) -> Array:
        """The gain at each of `x`, above its error."""
        worth = over.weights @ self.worth(points, weights, x).at(over.points)
        return np.asarray(worth[:, len(points) :] / (worth[0, : len(points)] @ weights))

    def merit(self, points: Array, weights: Array) -> Quantity:
        """log det M for D, or tr M⁻¹ for A."""

        def at(scenarios: Array) -> Array:
            total = engine.pooled(weights, self.information(points, scenarios))
            return engine.judged(self.criterion, total)[..., None]

        def sizes(mean: Array) -> Array:
            return np.abs(mean) + (self.criterion == "D")  # A log may well be zero.

        return Quantity(at, sizes, partial(self.cuts, points), VALUE_ACCURACY)

    def cuts(self, points: Array, paths: Iterable[Array]) -> Index:
        whole = (np.insert(path, 0, x, axis=1) for path in paths for x in points)
        return engine.cuts_along(self.model, whole)


class Search:
    """A `table` of the information at settings `x`, in coordinates that make its mean 1."""

    def __init__(self, problem: Problem, over: Scenarios) -> None:
        self.problem, self.over, (low, high) = problem, over, problem.ends
        even = np.linspace(low, high, RESOLUTION + 1)
        paths = (np.column_stack([even, np.tile(at, (len(even), 1))]) for at in over.points)
        cuts = even[np.union1d(engine.cuts_along(problem.model, paths), [0, RESOLUTION])]
        near = (high - low) * np.append(0, 8.0 ** -np.arange(2, 17))  # where fast changes hide
        x = np.linspace(cuts[:-1], cuts[1:], CELLS + 1)
        self.x = np.zeros(0)
        self.include(np.clip(np.append(x, [low + near, high - near, near, -near]), low, high))
        while self.divide(self.steps > COARSE):
            pass

    def divisible(self, x: Array) -> Mask:
        """Which cells are wide enough to divide, beside the interval and beside rounding."""
        width, size = np.ptp(self.problem.ends), np.abs(x[1:])
        return np.diff(x) > FINEST * np.minimum(size, width) + FINEST_AT_0 * width + 64 * EPS * size

    def include(self, x: Array) -> None:
        """Add these settings, but for any lone one that the model refuses, such as an end."""
        each = self.problem.information(x := np.unique(x), self.over.points, engine.measured)
        known = np.isfinite(each.error.sum(axis=(1, 2, 3)))
        if (run := ~known[1:] & ~known[:-1] & self.divisible(x)).any():
            self.problem.information(x[1:][run], self.over.points)  # raises, naming the cause
        if not self.x.size:  # If a design that uses every setting is blind, so is every other.
            mean = engine.pooled(known / known.sum(), each)
            (self.frames, blind, _), self.table = mean.inverse(), each.matrix[:0]
            refuse_singular(mean, blind.any(axis=(1, 2)), self.over, "every design at ")
        self.x, order = np.unique(np.append(self.x, x[known]), return_index=True)
        root = each.root[known] @ self.frames
        self.table = table = np.concatenate([self.table, root.mT @ root])[order]
        sizes, changes = (np.linalg.norm(m, axis=(2, 3)) for m in (table, np.diff(table, axis=0)))
        self.steps = (changes / sizes.max(axis=0)).max(axis=1)
        self.jumps = (self.steps > JUMP) & ~self.divisible(self.x)
        self.length = np.append(0, np.cumsum(self.steps + np.diff(self.x) / np.ptp(self.x)))
        self.curve = interpolate.Akima1DInterpolator(self.x, table)

    def divide(self, cells: Mask) -> bool:
        """Divide these cells, and say whether any could be."""
        if (cells := cells & self.divisible(self.x)).any():
            self.include(np.linspace(self.x[:-1][cells], self.x[1:][cells], CELLS + 1)[1:-1])
        return bool(cells.any())

    def loss(self, points: Array, weights: Array) -> tuple[float, Array]:
        """−E[log det M] / k or log E[tr M⁻¹]; and the G for which the gain is Σ G I(x)."""
        k, prior = self.table.shape[-1], self.over.weights[:, None, None]
        values, vectors = np.linalg.eigh(np.tensordot(weights, self.curve(points), 1))
        values = np.abs(values[:, None]) + RIDGE
        inverse = vectors / values @ vectors.mT
        if self.problem.criterion == "D":
            return -np.sum(prior * np.log(values)) / k, prior * inverse / k
        half = self.frames @ inverse  # The trace is in the user's own parameters.
        trace = np.sum(prior * half * self.frames)
        return np.log(trace), prior * half.mT @ half / trace

    def descend(self, points: Array, weights: Array) -> tuple[Array, Array]:
        """The nearest best points and weights, on a spline through the table."""
        to_length = partial(np.interp, xp=self.x, fp=self.length)
        # Each point stays between its own two jumps, or ends.
        lows, highs = self.x[np.append(True, self.jumps)], self.x[np.append(self.jumps, True)]
        ends = np.array([lows, highs])[:, np.searchsorted(lows, points, "right") - 1]
        # Each variable is scaled so that the loss bends about equally in all.
        sides = np.interp(np.add.outer([-STRIDE, STRIDE], to_length(points)), self.length, self.x)
        scale = np.append(np.ptp(sides, axis=0) / np.sqrt(weights), np.sqrt(weights))
        start = np.append(points, weights)

        def objective(z: Array) -> tuple[float, Array]:
            x, w = np.split(start + scale * z, 2)
            loss, slope = self.loss(x := np.clip(x, *ends), w)
            gain, rise = (np.tensordot(self.curve(x, order), slope, 3) for order in (0, 1))
            # Adding the total weight to the loss makes that total 1, with no constraint.
            return loss + w.sum(), scale * np.append(-w * rise, 1 - gain)

        bounds = ((np.hstack([ends, np.outer([0, 2], weights**0)]) - start) / scale).T
        found = optimize.minimize(objective, 0 * start, (), "SLSQP", True, bounds=bounds, tol=1e-15)
        points, weights = np.split(start + scale * found.x, 2)
        points = np.clip(points, *ends)
        kept = np.flatnonzero(weights > 100 * RIDGE)
        kept = kept[np.argsort(points[kept])]
        # Neighbours that the model can hardly tell apart become one; so do a point and an end or 0.
        starts = np.flatnonzero(np.diff(to_length(points[kept]), prepend=-1) > FINE)
        points, weights = points[kept][starts], np.add.reduceat(weights[kept], starts)
        for mark in np.clip([0, -np.inf, np.inf], self.x[0], self.x[-1]):
            points[np.abs(to_length(points) - to_length(mark)) < SAME] = mark
        return points, weights / weights.sum()

    def doubtful(self, points: Array, gains: Array) -> Mask:
        """The coarse cells beside the design's points, and those where the gain may pass 1."""
        # A peak may rise between two settings by as much as it falls to its neighbours.
        falls = gains - [np.append(gains[1], gains[:-1]), np.append(gains[1:], gains[-2])]
        peaks = (falls >= 0).all(axis=0) & (np.minimum(gains, 1) + falls.max(axis=0) > WANTED_GAIN)
        beside = np.clip(np.searchsorted(self.x, points) - [[0], [1], [2]], 0, len(self.x) - 2)
        coarse = np.isin(np.arange(len(self.steps)), beside[:, (self.steps[beside] > FINE).any(0)])
        return np.asarray(coarse | peaks[1:] | peaks[:-1])

    def run(self) -> tuple[Array, Array, float]:
        """The optimal design, and the greatest that its gain can be."""
        points, weights, k = self.x[:0], self.x[:0], len(self.over.names)
        for turn in range(1, MOST_ROUNDS):
            gains = np.tensordot(self.table, self.loss(points, weights)[1], 3)
            if gains.max() > NEARLY or not self.divide(self.doubtful(points, gains)):
                if gains.max() <= WANTED_GAIN and turn > k:
                    break
                points = np.append(points, self.x[gains.argmax()])
                shares = 4.0 ** -np.arange(12 if weights.size else 1) / len(points)
                trials = (np.append((1 - share) * weights, share) for share in shares)
                weights = min(trials, key=lambda trial: self.loss(points, trial)[0])
            if turn >= k:  # Before that, the design may be singular.
                points, weights = self.descend(points, weights)
        # Jumps that come close together are the sides of a pole.
        if (pole := self.x[1:][np.convolve(self.jumps, [1, 1, 1], "same") > 1]).size:
            raise ValueError(f"the information may grow without limit at {pole[0]:g}: leave it out")
        # The certificate is confirmed on the model itself, at settings that the search never saw.
        between = (self.x[:-1] + np.diff(self.x) / np.e)[self.divisible(self.x)]
        gains = np.append(gains, self.problem.gain(points, weights, between, self.over).sum(axis=0))
        if not gains.max() <= CERTIFIED_GAIN:
            raise NotAccurateError(
                f"no design could be certified: the best found has a gain of {gains.max():.6g}, "
                "not 1. Narrow the prior or the interval, or centre the design variable"
            )
        return points, weights, max(float(gains.max()), 1)


@dataclass(frozen=True, repr=False, eq=False)
class Design(Table):
    """An optimal design: take the share `weights[j]` of the observations at `points[j]`.

    Attributes
    ----------
    points, weights : ndarray
        The points in increasing order, and their shares, which add up to 1.
    efficiency_bound : float
        The certificate: by the equivalence theorem, the efficiency is at least 1 / max `gain`.
    """

    points: Array
    weights: Array
    efficiency_bound: float
    _problem: Problem
    _prior: Prior
    _scenarios: Scenarios

    @cached_property
    @np.errstate(all="ignore")
    def value(self) -> float:
        """E[log det M] for a D-optimal design, or E[tr M⁻¹] for an A-optimal one."""
        self._problem.model.check_unchanged()
        return float(self._prior.mean(self._problem.merit(self.points, self.weights))[0][0])

    @np.errstate(all="ignore")
    def gain(self, x: ArrayLike) -> Array:
        """The worth of one more observation at `x`, relative to the design's own: at most 1."""
        self._problem.model.check_unchanged()
        x = finite_numbers(x, "the points")
        gain, _ = self._problem.gain(self.points, self.weights, x.ravel(), self._scenarios)
        return np.reshape(gain, x.shape)

    @np.errstate(all="ignore")
    def efficiency(self, points: ArrayLike, weights: ArrayLike | None = None) -> float:
        """The observations that this design needs for each one of another, to do as well as it."""
        self._problem.model.check_unchanged()
        points = finite_numbers(points, "the points").ravel()
        rival = self._problem.merit(points, engine.checked_weights(weights, len(points)))
        if not np.isfinite(rival.at(self._scenarios.points)[0]).all():
            return 0.0
        other = self._prior.mean(rival)[0][0]
        if self._problem.criterion == "A":
            return float(self.value / other)
        return float(np.exp((other - self.value) / len(self._scenarios.names)))

    def _table(self) -> Cells:
        problem, over = self._problem, self._scenarios
        scope = "over the prior" if len(over.weights) > 1 else f"at {over.describe(0)}"
        shown = np.vectorize(lambda x: float(f"{x:.4g}"))  # Later digits differ between machines.
        crowded = np.any(np.diff(self.points) < 0.01 * np.abs(self.points[1:]))
        return (
            f"{problem.criterion}-optimal design {scope} (certified at least 99.99% efficient)",
            [str(row + 1) for row in range(len(self.points))],
            [problem.model.names[0], "weight"],
            np.column_stack([self.points if crowded else shown(self.points), shown(self.weights)]),
        )


@np.errstate(all="ignore")
def optimal_design(
    model: Function,
    interval: ArrayLike,
    prior: Mapping[str, Any],
    *,
    weights: ArrayLike | None = None,
    criterion: str = "D",
) -> Design:
    r"""The best settings of one design variable, and the share of the observations for each.

    A design with shares :math:`u_j` at points :math:`x_j` has information
    :math:`M(\theta) = \sum_j u_j I(x_j; \theta)` per observation. A D-optimal design maximises
    :math:`\mathrm{E}[\log\det M]` over the prior, and an A-optimal one minimises
    :math:`\mathrm{E}[\mathrm{tr}\, M^{-1}]`. The number of points is found, not given.

    Parameters
    ----------
    model : callable
        A function from the design variable, and then named parameters, to a SciPy distribution.
    interval : (low, high)
        The allowed settings, scanned at 4,096 steps. The model may be undefined at an end.
    prior, weights
        As for `average_information`: one number for each parameter gives a locally optimal design.
        The outer millionth of each tail is left out. A long tail can still call for points of tiny
        weight, and `Design.efficiency` shows what leaving those out would cost.
    criterion : {"D", "A"}
        Only A depends on units: it adds the variances of the parameters as they are written.

    Raises
    ------
    NotIdentifiedError
        If no design can estimate every parameter, in some scenario.
    ValueError
        If the equivalence theorem does not certify an efficiency of 99.99%, or the search needs
        more than 50,000 scenarios or a table of 20 million numbers.

    Examples
    --------
    >>> import numpy as np
    >>> import fishernotes as fn
    >>> from scipy import stats
    >>> decay = lambda t, k: stats.norm(10 * np.exp(-k * t), 1)
    >>> print(fn.optimal_design(decay, (0, 12), {"k": 0.2}).points.round(3))
    [5.]
    >>> design = fn.optimal_design(decay, (0, 12), {"k": [0.2, 2]})
    >>> print(design.points.round(2), design.weights.round(2))
    [0.53 5.  ] [0.54 0.46]
    """
    ends = finite_numbers(interval, "the interval")
    if ends.shape != (2,) or ends[0] >= ends[1]:
        raise ValueError(f"the interval must be (low, high) with low < high, not {interval!r:.60}")
    if str(criterion).upper() not in ("D", "A"):
        raise ValueError(f'the criterion must be "D" or "A", not {criterion!r}')
    belief = Prior(prior, weights, TAIL)
    first = [*inspect.signature(model).parameters.values()][:1] if callable(model) else []
    if not first or first[0].kind != first[0].POSITIONAL_OR_KEYWORD:
        raise TypeError("the model must be a function of the design variable, then the parameters")
    if (variable := first[0].name) in belief.listed.names:
        raise ValueError(f"`{variable}` comes first, so it is the design variable and has no prior")
    checked = belief.model(model, belief.possible, **{variable: ends @ OFF_CENTRE})
    problem = Problem(checked, ends, criterion.upper())

    rungs = belief.coarsest
    while True:  # until more nodes for the prior would not change the gains
        search = Search(problem, belief.scenarios(rungs))
        points, shares, greatest = search.run()
        probes = np.interp(np.linspace(0, search.length[-1], PROBES), search.length, search.x)
        gains, own_gains = (problem.worth(points, shares, x) for x in (probes, probes[:0]))
        if rungs == (rungs := belief.refined(rungs, gains, own_gains)):
            break
    if problem.criterion == "A" and belief.laws:
        shorter, merit = Prior(prior, weights, 100 * TAIL), problem.merit(points, shares)
        if merit.mean(search.over) > HEAVY_TAILS * merit.mean(shorter.scenarios(rungs)):
            raise ValueError("the prior's far tails rule the mean variance, which may be infinite")
    return Design(points, shares, 1 / greatest, problem, belief, search.over)

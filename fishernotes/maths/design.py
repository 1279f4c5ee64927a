"""Where to take observations, so as to learn the most about a model's parameters.

The information is tabulated along the design variable. Points are added where the gain is greatest
(Wynn, 1970), and moved with their weights by SLSQP, until the gain nowhere passes 1. By the
equivalence theorem (Kiefer and Wolfowitz, 1960), that certifies the design.
"""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize

from .averaging import refuse_singular
from .engine import Array, finite_numbers
from .engine import scenarios as engine
from .engine.chain import measure
from .engine.matrices import Matrices
from .engine.model import Function, Model
from .engine.scenarios import Prior, Quantity, Scenarios
from .engine.tables import Cells, Table
from .engine.tabulation import Tabulation, first_edges, tabulate
from .errors import NotAccurateError

SLSQP = {"ftol": 1e-15, "maxiter": 1000}  # Near its least, the loss is very flat.
CERTIFIED_GAIN = 1 + 1e-4  # which makes a design 99.99% efficient
WANTED_GAIN = 1 + 2e-5  # where the search stops, which leaves room for errors
GAIN_ACCURACY, VALUE_ACCURACY = 4e-5, 1e-5  # of means over the prior
NARROW = 0.01  # of the interval: a panel that may hold a narrow feature
PROBES = 16  # settings at which the gain is compared between rules for the prior
SCANNED = 3  # settings besides the design's own, at which the prior is scanned
MOST_ROUNDS = 200  # each of which adds one point
SHARES = 4.0 ** -np.arange(7)  # of an equal share, to try for that point
MAX_NUMBERS = 20_000_000  # in the matrices that are found at once
TAIL = 1.017e-6  # of a prior, past 4.75 normal scores: it would call for endlessly many points
FAR_TAIL, HEAVY = 1e-4, 0.05  # So little of a prior may not hold so much of the mean variance.
OFF_CENTRE = np.array([0.62, 0.38])  # The model is first checked here, away from any symmetry.
SINGULAR = 0.01  # of a continuous prior: where another design must be blind, to be worth nothing
RIDGE = 1e-12  # makes a singular trial design very bad, and not an error
WEIGHTLESS = 1e-10  # a share that SLSQP meant to be zero
# Distances along the table, where 1 is a change as large as the information itself:
STRIDE = 0.2  # a natural step for a point
NEIGHBOURS = 0.005  # within which two points become one
SAME = 1e-6  # within which a point is at an end of the interval, or at zero


@dataclass(frozen=True)
class Problem:
    """A model whose first parameter is the design variable, and a criterion."""

    model: Model
    ends: Array
    criterion: str

    def information(self, x: Array, scenarios: Array, lenient: bool = False) -> Matrices:
        """The (settings, scenarios) matrices. If `lenient`, a refused one has an infinite error."""
        if not self.ends[0] <= x.min() <= x.max() <= self.ends[1]:
            raise ValueError(f"the points must lie in the interval, {self.ends.tolist()}")
        if len(x) * scenarios.size * scenarios.shape[1] > MAX_NUMBERS:
            raise ValueError("this needs over 20 million numbers: narrow the interval or the prior")
        points = engine.every_pair(x[:, None], scenarios)
        parameters = np.eye(points.shape[1])[1:]
        each = (engine.measure_or_zero if lenient else measure)(self.model, points, parameters)
        return each.reshape((len(x), len(scenarios)))

    def table(self, edges: Array, over: Scenarios) -> Tabulation:
        """The information along the interval, in each scenario."""

        def frames(mean: Matrices) -> Array:
            root, blind, _ = mean.inverse()
            # If a design that uses every setting is blind, so is every other.
            refuse_singular(mean, blind.any(axis=(1, 2)), over, "every design at ")
            return root

        return tabulate(partial(self.information, scenarios=over.points), edges, frames)

    def worth(self, points: Array, weights: Array, x: Array) -> Quantity:
        """At the design's points and then `x`: tr M⁻¹I(x) for D, or tr M⁻²I(x) for A."""

        def at(scenarios: Array) -> Array:
            each = self.information(np.append(points, x), scenarios)
            root, blind, error = engine.pooled(weights, each[: len(points)]).inverse()
            axes = root @ root.mT if self.criterion == "A" else root
            worth = ((each.root @ axes) ** 2).sum(axis=(2, 3))
            worth[:, blind.any(axis=(1, 2))] = np.nan
            return np.array([worth, each.error_along(axes).sum(axis=2) + 2 * error * worth]).mT

        def sizes(mean: Array) -> Array:
            return np.broadcast_to(mean.max(axis=1, keepdims=True), mean.shape)

        return Quantity(at, sizes, GAIN_ACCURACY, self.model, np.append(points, x)[:, None])

    def gain(self, points: Array, weights: Array, x: Array, over: Scenarios) -> Array:
        """The gain at each of `x`, above its error."""
        worth = over.weights @ self.worth(points, weights, x).at(over.points)
        own = worth[0, : len(points)] @ weights
        return np.asarray(worth[:, len(points) :] / own)

    def merit(self, points: Array, weights: Array) -> Quantity:
        """log det M for D, or tr M⁻¹ for A."""

        def at(scenarios: Array) -> Array:
            total = engine.pooled(weights, self.information(points, scenarios))
            return engine.judged(self.criterion, total)[..., None]

        def sizes(mean: Array) -> Array:
            return np.abs(mean) + (self.criterion == "D")  # A log may well be zero.

        return Quantity(at, sizes, VALUE_ACCURACY, self.model, points[:, None])


@dataclass(frozen=True)
class Search:
    """The search for the best design on a table, which never calls the model."""

    table: Tabulation
    chances: Array
    criterion: str

    def loss(self, points: Array, weights: Array) -> tuple[float, Array]:
        """−E[log det M] / k or log E[tr M⁻¹]; and the G for which the gain is Σ G ∘ I(x)."""
        chances, frames = self.chances[:, None, None], self.table.frames
        values, vectors = np.linalg.eigh(self.table.total(points, weights))
        values = np.abs(values[:, None]) + RIDGE
        inverse = vectors / values @ vectors.mT
        if self.criterion == "D":
            k = frames.shape[-1]
            return -np.sum(chances * np.log(values)) / k, chances * inverse / k
        half = frames @ inverse  # The trace is in the user's own parameters.
        trace = np.sum(chances * half * frames)
        return np.log(trace), chances * half.mT @ half / trace

    def run(self, points: Array, weights: Array) -> tuple[Array, Array]:
        """The optimal design, starting from this one, which may be empty."""
        if not points.size:  # With fewer points than parameters, a design may be singular.
            for _ in range(self.table.frames.shape[-1]):
                points, weights = self.add(points, weights)
        for _ in range(MOST_ROUNDS):
            points, weights = self.descend(points, weights)
            if self.table.peak(self.loss(points, weights)[1])[1] <= WANTED_GAIN:
                break
            points, weights = self.add(points, weights)
        return points, weights

    def add(self, points: Array, weights: Array) -> tuple[Array, Array]:
        """One more point, where the gain is greatest.

        Its share is the best of a few, since from too large a one the descent may drop it again.
        """
        best, _ = self.table.peak(self.loss(points, weights)[1])
        points = np.append(points, best)
        shares = SHARES / len(points) if weights.size else [1.0]
        trials = [np.append((1 - share) * weights, share) for share in shares]
        return points, min(trials, key=lambda trial: self.loss(points, trial)[0])

    def descend(self, points: Array, weights: Array) -> tuple[Array, Array]:
        """The nearest best points and weights."""
        table, count = self.table, len(points)
        lows, highs = table.room(points)
        points = np.clip(points, lows, highs)
        start = np.append(points, weights)
        # Each variable is scaled so that the loss bends about equally in all. Where the
        # information is steep, as √x is at 0, its slope at the point itself decides.
        strides = STRIDE * np.minimum(table.pace(points, STRIDE), table.pace(points, SAME))
        scale = np.append(strides / np.sqrt(weights), np.sqrt(weights))

        def design(moves: Array) -> tuple[Array, Array]:
            moved = start + scale * moves
            return np.clip(moved[:count], lows, highs), moved[count:]

        def objective(moves: Array) -> tuple[float, Array]:
            points, weights = design(moves)
            loss, gradient = self.loss(points, weights)
            gains, slopes = table.gain(gradient, points)
            # Adding the total weight to the loss makes that total 1, with no constraint.
            return loss + weights.sum(), scale * np.append(-weights * slopes, 1 - gains)

        least, most = np.append(lows, np.zeros(count)), np.append(highs, np.full(count, 2))
        bounds = optimize.Bounds(*np.nan_to_num((np.array([least, most]) - start) / scale))
        found = optimize.minimize(
            objective, np.zeros(2 * count), method="SLSQP", jac=True, bounds=bounds, options=SLSQP
        )
        return self.tidy(*design(found.x))

    def tidy(self, points: Array, weights: Array) -> tuple[Array, Array]:
        """In order, with no weightless points, and none that the model can hardly tell apart."""
        table, kept = self.table, np.flatnonzero(weights > WEIGHTLESS)
        kept = kept[np.argsort(points[kept])]
        firsts = np.flatnonzero(np.diff(table.distance(points[kept]), prepend=-1) > NEIGHBOURS)
        points, weights = points[kept][firsts], np.add.reduceat(weights[kept], firsts)
        for mark in [*table.ends, *([0.0] if table.edges[0] < 0 < table.edges[-1] else [])]:
            points[np.abs(table.distance(points) - table.distance(mark)) < SAME] = mark
        return points, weights / weights.sum()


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
        singular = ~np.isfinite(rival.at(self._scenarios.points)[0, :, 0])
        # In a continuous prior's tail, a matrix may be singular only by rounding.
        if self._scenarios.weights @ singular > (SINGULAR if self._prior.laws else 0):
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
    return _find(Problem(checked, ends, criterion.upper()), belief)


def _find(problem: Problem, belief: Prior) -> Design:
    """Search with finer and finer rules for the prior, until the next would change nothing."""
    edges = first_edges(problem.model, problem.ends, belief.central())
    points = weights = np.zeros(0)
    rungs = belief.coarsest
    while True:
        over = belief.scenarios(rungs)
        table = problem.table(edges, over)
        search = Search(table, over.weights, problem.criterion)
        points, weights = search.run(points, weights)
        if not belief.laws:
            break
        gains = problem.worth(points, weights, table.evenly(PROBES))
        _, needed = belief.compare(rungs, gains)
        # The prior is scanned at the last design. So it is at the first, which may sit on a narrow
        # feature of the central scenario that the next rule would miss.
        narrow = np.diff(edges).min() < NARROW * np.ptp(edges)
        if needed == rungs or (narrow and rungs == belief.coarsest):
            needed = belief.along_lines(
                needed, problem.worth(points, weights, table.evenly(SCANNED))
            )
        if needed == rungs:
            break
        rungs, edges = needed, table.edges

    greatest = _certify(problem, search, points, weights, over)
    far = belief.in_tails(over, FAR_TAIL)
    if problem.criterion == "A" and far.any():
        variances = over.weights * problem.merit(points, weights).at(over.points)[0, :, 0]
        if variances[far].sum() > HEAVY * variances.sum():
            raise ValueError("the prior's far tails rule the mean variance, which may be infinite")
    return Design(points, weights, 1 / greatest, problem, belief, over)


def _certify(
    problem: Problem, search: Search, points: Array, weights: Array, over: Scenarios
) -> float:
    """The most that the gain can be, by the model itself, at settings that the search never saw."""
    unseen = search.table.between_nodes()
    gains, errors = problem.gain(points, weights, unseen, over)
    _, gradient = search.loss(points, weights)
    # Between those, the table speaks for the model, give or take its worst misfit at them.
    misfit = np.abs(gains - search.table.gain(gradient, unseen)[0]).max()
    _, peak = search.table.peak(gradient)
    greatest = np.max([(gains + errors).max(), peak + misfit, 1])
    if not greatest <= CERTIFIED_GAIN:
        raise NotAccurateError(
            f"no design could be certified: the best found has a gain of {greatest:.6g}, "
            "not 1. Narrow the prior or the interval, or centre the design variable"
        )
    return float(greatest)

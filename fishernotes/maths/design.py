"""Where to take observations, so as to learn the most about a model's parameters."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import results
from .averaging import covariances, log_determinants
from .design_model import DesignModel
from .design_search import Criterion, Plan, search
from .design_table import Table, check_size, first_points, steps, transformed, whitening
from .distribution import Array, Model
from .errors import NotAccurateError
from .scenarios import Prior, Scenarios, checked_weights, real_array

# In normal scores, so one millionth of each tail is left out. An endless tail would call for
# endlessly many points, of vanishing weight.
REACH = 4.75


@dataclass(frozen=True)
class Problem:
    """A model and a criterion, averaged over fixed scenarios."""

    model: DesignModel
    criterion: str
    scenarios: Scenarios
    interval: Array

    def matrices(self, points: ArrayLike) -> Array:
        settings = real_array(points, "the points").ravel()
        low, high = self.interval
        if settings.min() < low or settings.max() > high:
            raise ValueError(f"the points must lie in the design's interval, {low:g} to {high:g}")
        return self.model.matrices(self.scenarios, settings)

    def value(self, plan: Plan) -> Array:
        """E[log det M] or E[tr M⁻¹]."""
        total = np.tensordot(plan.weights, self.matrices(plan.points), 1)
        each = log_determinants(total)
        if self.criterion == "A" and np.isfinite(each).all():
            inverses = covariances(total, self.model.names, self.scenarios.describe)
            each = np.trace(inverses, axis1=1, axis2=2)
        elif self.criterion == "A":
            each = np.abs(each)
        return np.asarray(self.scenarios.weights @ each)

    def gain(self, plan: Plan, points: ArrayLike) -> Array:
        matrices = self.matrices(np.append(plan.points, points))
        white = whitening(matrices)
        support, others = np.split(transformed(matrices, white), [len(plan.points)])
        criterion = Criterion(self.criterion, self.scenarios.weights, white)
        return criterion.assess(plan.weights, support).gain(others)

    def table(self) -> Table:
        """The information over the interval, short of an end at which the model is undefined."""
        cheap = self.model.takes_arrays and len(self.scenarios.weights) <= 30
        points = first_points(self.interval, cells=251 if cheap else 37)
        check_size(len(points), len(self.scenarios.weights) * len(self.model.names) ** 2)
        open_ends = [end for end in (0, -1) if not self.model.is_defined(points[end])]
        points = np.delete(points, open_ends)
        try:
            matrices = self.matrices(points)
        except NotAccurateError as error:
            if open_ends:
                raise self._unbounded(open_ends[0]) from error
            raise
        for end in open_ends:
            if steps(matrices)[end] > 0.01:
                raise self._unbounded(end)
        self.model.anchor(points, matrices)
        table = Table(self.matrices, points, matrices)
        # If a design that uses every point is blind in some direction, so is every other.
        covariances(table.mean, self.model.names, self._every_design)
        return table

    def _unbounded(self, end: int) -> ValueError:
        return ValueError(
            f"the model is undefined at {self.model.variable}={self.interval[end]:g}, and its "
            "information may grow without limit on the way. End the interval sooner"
        )

    def _every_design(self, index: int) -> str:
        return f"every design at {self.scenarios.describe(index)}"


@dataclass(frozen=True, repr=False, eq=False)
class Design(results.Table):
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
    _belief: Prior

    @property
    def value(self) -> float:
        """E[log det M] for a D-optimal design, or E[tr M⁻¹] for an A-optimal one."""

        def over(scenarios: Scenarios) -> Array:
            problem = replace(self._problem, scenarios=scenarios.possible())
            return problem.value(Plan(self.points, self.weights))

        # The search's nodes were enough for the gain, which ignores whatever no design can change.
        belief, floor = copy(self._belief), 1e-5 * (self._problem.criterion == "D")
        with suppress(ValueError):  # Past the limit on nodes, the finest rule reached must do.
            belief.refine(over, partial(np.allclose, rtol=1e-6, atol=floor))
        return float(over(belief.scenarios()))

    def gain(self, x: ArrayLike) -> Array:
        """The worth of one more observation at `x`, relative to the design's own: at most 1."""
        return self._problem.gain(Plan(self.points, self.weights), x).reshape(np.shape(x))

    def efficiency(self, points: ArrayLike, weights: ArrayLike | None = None) -> float:
        """The observations that this design needs for each one of another, to do as well as it."""
        rival = Plan(np.asarray(points), checked_weights(weights, np.size(points)))
        own, other = map(self._problem.value, [Plan(self.points, self.weights), rival])
        if self._problem.criterion == "A":
            return float(own / other)
        return float(np.exp((other - own) / len(self._problem.model.names)))

    def _table(self) -> tuple[str, Sequence[str], Sequence[str], Array]:
        problem = self._problem
        scope = "over the prior"
        if len(problem.scenarios.weights) == 1:
            scope = f"at {problem.scenarios.describe(0)}"
        shown = np.vectorize(lambda x: float(f"{x:.4g}"))  # later digits differ between machines
        crowded = np.any(np.diff(self.points) < 0.01 * np.abs(self.points[1:]))
        return (
            f"{problem.criterion}-optimal design {scope} (certified at least 99.99% efficient)",
            [str(row + 1) for row in range(len(self.points))],
            [problem.model.variable, "weight"],
            np.column_stack([self.points if crowded else shown(self.points), shown(self.weights)]),
        )


def same_verdict(coarse: Array, fine: Array) -> bool:
    """Whether two quadrature rules agree on a design's gains, or at least that it is a bad design.

    A bad design's gain may never settle, being ruled by the scenarios that it is nearly blind to.
    """
    return bool(np.abs(coarse - fine).max() <= 2e-5 or min(coarse.max(), fine.max()) > 1.5)


def optimal_design(
    model: Model,
    interval: ArrayLike,
    prior: Mapping[str, Any],
    *,
    weights: ArrayLike | None = None,
    criterion: str = "D",
) -> Design:
    """The best settings of one design variable, and the share of the observations for each.

    A design with shares :math:`u_j` at points :math:`x_j` has information
    :math:`M(\\theta) = \\sum_j u_j I(x_j; \\theta)` per observation. A D-optimal design maximises
    :math:`\\mathrm{E}[\\log\\det M]` over the prior, and an A-optimal one minimises
    :math:`\\mathrm{E}[\\mathrm{tr}\\, M^{-1}]`. The number of points is found, not given.

    Parameters
    ----------
    model : callable
        A function from the design variable, and then named parameters, to a SciPy distribution.
    interval : (low, high)
        The allowed settings. The model may be undefined at an end.
    prior : dict
        As for `average_information`: one number for each parameter gives a locally optimal design.
        The outer millionth of each tail of a distribution is left out.
    weights : array_like, optional
        The probabilities of the listed scenarios, equal by default.
    criterion : {"D", "A"}
        The units of the design variable matter to neither, and those of the parameters do not
        matter to D. A adds the variances of the parameters as they are written.

    Returns
    -------
    Design
        With `points`, `weights`, and `efficiency(points, weights)` to judge any other design.

    Raises
    ------
    NotIdentifiedError
        If no design can estimate every parameter, in some scenario.
    ValueError
        If the equivalence theorem does not certify an efficiency of 99.99%, or the search needs
        more than 50 points, 50,000 scenarios or a table of 20 million numbers.

    Notes
    -----
    The certificate is checked on a grid that starts with 37 even steps or more, closes in on the
    ends and on zero, and is refined wherever the information changes. A spike that leaves no trace
    on the first grid is missed, so narrow the interval around one.

    A long tail in the prior can call for points of tiny weight, which insure against rare
    scenarios. `Design.efficiency` shows what leaving them out would cost.

    Examples
    --------
    >>> import numpy as np
    >>> import fishernotes as fn
    >>> from scipy import stats
    >>> def decay(t, k):
    ...     return stats.norm(10 * np.exp(-k * t), 1)
    >>> fn.optimal_design(decay, (0, 12), {"k": 0.2}).points.round(3)
    array([5.])
    >>> design = fn.optimal_design(decay, (0, 12), {"k": [0.2, 2]})
    >>> design.points.round(2), design.weights.round(2)
    (array([0.53, 5.  ]), array([0.54, 0.46]))
    """
    ends = real_array(interval, "the interval")
    if ends.shape != (2,) or ends[0] >= ends[1]:
        raise ValueError(f"the interval must be (low, high) with low < high, not {interval!r:.60}")
    if str(criterion).upper() not in ("D", "A"):
        raise ValueError(f'the criterion must be "D" or "A", not {criterion!r}')
    belief = Prior(prior, weights, REACH)
    experiment = DesignModel(model, belief.scenarios(), *ends)

    def posed(scenarios: Scenarios) -> Problem:
        return Problem(experiment, criterion.upper(), scenarios.possible(), ends)

    def gains(plan: Plan, points: Array, scenarios: Scenarios) -> Array:
        return posed(scenarios).gain(plan, points)

    if experiment.takes_arrays and len(belief.continuous) == len(belief.weights) == 1:
        # Eight scenarios cost little more than three, and usually save a second search.
        belief.rungs = {name: rung + 2 for name, rung in belief.rungs.items()}
    plan = None
    while True:  # until more quadrature nodes would not change the certificate
        problem = posed(belief.scenarios())
        table = problem.table()
        loss = Criterion(problem.criterion, problem.scenarios.weights, table.whitening)
        plan, greatest = search(table, loss, plan)
        probes = np.interp(np.linspace(0, table.distances[-1], 25), table.distances, table.points)
        if not belief.refine(partial(gains, plan, probes), same_verdict):
            break
    if problem.criterion == "A" and belief.heavy_tails(
        lambda scenarios: posed(scenarios).value(plan), partial(np.allclose, rtol=0.05, atol=0)
    ):
        raise ValueError(
            "the far tails of the prior dominate the average variance, which may be infinite. "
            "Use a prior with lighter tails, or with bounds"
        )
    return Design(plan.points, plan.weights, 1 / greatest, problem, belief)

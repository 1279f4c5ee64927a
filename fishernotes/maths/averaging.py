"""Information averaged over what a parameter might be."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from .bounds import check_matrix, cramer_rao
from .engine import ACCURACY, Array, Index, entry_sizes, finite_numbers
from .engine import scenarios as engine
from .engine.chain import measure_or_redo
from .engine.matrices import Matrices
from .engine.model import Function, Model
from .engine.regularity import inaccurate
from .engine.scenarios import Prior, Quantity, Scenarios
from .engine.tables import Cells, Table, without_dust
from .results import BOUND_ACCURACY, Information

Criterion: TypeAlias = str | Callable[[Array], ArrayLike]


@dataclass(frozen=True, repr=False, eq=False)
class AverageInformation(Table):
    """The information in each scenario, and its averages. `np.asarray` gives the mean matrix.

    A criterion is "inverse", "det", "D" (log det), "A" (the trace of the inverse), or any function
    of one matrix. Those that invert raise `NotIdentifiedError` for a singular matrix.

    Attributes
    ----------
    matrix : ndarray, shape (k, k)
        The mean matrix, E[I]. It also counts what lies beyond a continuous prior's last node.
    names : tuple of str
        The parameters, in the order of the rows and columns.
    scenarios : Scenarios
        Their `values`, by name, and their `weights`. A continuous prior's are its quadrature nodes.
    observations : int or None
        The size of the sample that the matrices are for, or None if they are per observation.
    """

    matrix: Array
    names: tuple[str, ...]
    scenarios: Scenarios
    observations: float | None
    _source: Matrices | tuple[Model, Prior]

    @cached_property
    @np.errstate(all="ignore")
    def _each(self) -> Matrices:
        if isinstance(self._source, Matrices):
            return self._source
        self._source[0].check_unchanged()
        return engine.measure_or_zero(self._source[0], self.scenarios.points)

    @property
    def matrices(self) -> Array:
        """The (scenarios, k, k) information in each scenario."""
        return self._each.matrix.copy()

    @np.errstate(all="ignore")
    def per_scenario(self, criterion: Criterion) -> Array:
        """g(I) for each scenario."""
        return self._judge(criterion, np.arange(len(self.matrices)))

    @np.errstate(all="ignore")
    def criterion_of_mean(self, criterion: Criterion) -> Any:
        """g(E[I]): average first. For the usual criteria this flatters the design."""
        mean = engine.pooled(self.scenarios.weights, self._each)  # whose root keeps more digits
        slack = ACCURACY / 2 * entry_sizes(self.matrix)
        if (np.abs(mean.matrix - self.matrix) > slack).any():
            mean = Matrices.of(self.matrix, slack)
        one = Scenarios(self.names, np.zeros((1, 0)), np.ones(1))
        return replace(self, scenarios=one, _source=mean.reshape((1,))).per_scenario(criterion)[0]

    @np.errstate(all="ignore")
    def mean_of_criterion(self, criterion: Criterion) -> Any:
        """E[g(I)]: judge each scenario first. A continuous prior is integrated afresh."""
        weights, listed = self.scenarios.weights, isinstance(self._source, Matrices)
        rows = np.flatnonzero(weights if listed else weights == weights.max())
        mean = np.tensordot(weights[rows], self._judge(criterion, rows), 1)[()]
        if isinstance(self._source, Matrices) or np.isinf(mean).any():
            return mean
        self._source[0].check_unchanged()
        # That was one term of the mean, beside which a mean that cancels is judged.
        return _average(*self._source, criterion, np.abs(mean) + (criterion == "D"))[0][()]

    def _judge(self, criterion: Criterion, rows: Index) -> Array:
        each, asked = self._each, np.isin(np.arange(len(self.matrices)), rows)
        faulty = each.relative_error() > BOUND_ACCURACY
        if isinstance(criterion, str):
            _, blind, error = each.inverse()
            singular = blind.any(axis=(1, 2)) & (criterion in ("inverse", "A"))
            faulty |= singular | (error > BOUND_ACCURACY)
        refuse_singular(each, asked & faulty, self.scenarios)
        return np.asarray(engine.judged(criterion, each[rows])[0])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.matrix, dtype=dtype, copy=copy)

    def _table(self) -> Cells:
        count, (i, j) = len(self.scenarios.weights), np.triu_indices(len(self.names))
        shown = list(self.matrices) if count <= 10 else []
        size = f"of n = {self.observations:,}" if self.observations else "per observation"
        entries = without_dust(np.array([*shown, self.matrix]), 0)[:, i, j]
        labels = [f"I[{self.names[a]}, {self.names[b]}]" for a, b in zip(i, j, strict=True)]
        return (
            f"Fisher information {size}, averaged over {count:,} scenario{'s' * (count > 1)}",
            [*map(self.scenarios.describe, range(len(shown))), "mean"],
            ["weight", *labels],
            np.column_stack([[*self.scenarios.weights[: len(shown)], 1], entries]),
        )


@np.errstate(all="ignore")
def average_information(
    model: Function | ArrayLike | Sequence[Information],
    prior: Mapping[str, Any] | None = None,
    *,
    weights: ArrayLike | None = None,
) -> AverageInformation:
    r"""Fisher information averaged over weighted scenarios or a continuous prior.

    .. math:: \bar I = \sum_i w_i I(\theta_i) \quad\text{or}\quad \int I(\theta) \pi(\theta) d\theta

    Parameters
    ----------
    model : callable, or a list of matrices
        A function from named parameters to a SciPy distribution. Or, with no `prior`, the
        scenarios' own information: matrices, numbers or results of `information`.
    prior : dict
        For each unknown parameter, one number, a list with a value for each scenario, or a
        continuous SciPy distribution. Distributions are independent of each other and of the
        lists; for a joint prior, list draws from it. Each is scanned for features, to 1/4,000 of a
        finite range. Over several, a kink or a narrow feature of the model is refused.
    weights : array_like, optional
        The probabilities of the listed scenarios, equal by default.

    Raises
    ------
    ValueError
        If the weights are negative or do not add up to 1, the scenarios differ in their
        parameters, or a matrix is asymmetric or indefinite. Also if an average is infinite, does
        not settle to 1e-6, or needs more than 50,000 scenarios.

    Examples
    --------
    >>> import fishernotes as fn
    >>> from scipy import stats
    >>> average = fn.average_information(stats.poisson, {"mu": [1, 4]})
    >>> print(average.criterion_of_mean("inverse").round(6))
    [[1.6]]
    >>> print(average.mean_of_criterion("inverse").round(6))
    [[2.5]]
    >>> print(fn.average_information(stats.poisson, {"mu": stats.gamma(5)}).matrix.round(5))
    [[0.25]]
    """
    if prior is None and not callable(model):
        return _from_matrices(model, weights)
    belief = Prior(prior, weights)
    names, points, _ = belief.listed
    checked = belief.model(cast(Function, model), belief.listed)
    size = checked.first.size if checked.first.shape else None
    each = measure_or_redo(checked, points)  # Whatever is wrong with the model is said here.
    if belief.laws:
        mean, scenarios = _average(checked, belief, None, np.zeros((len(names), len(names))))
        return AverageInformation(mean, names, scenarios, size, (checked, belief))
    total = engine.pooled(belief.listed.weights, each)
    if not total.relative_error() <= ACCURACY:
        raise inaccurate(float(total.relative_error()))
    return AverageInformation(total.matrix, names, belief.listed, size, each)


def _average(
    model: Model, prior: Prior, criterion: Criterion | None, least: Array
) -> tuple[Array, Scenarios]:
    """E[g(I)], whose entries' errors are judged against themselves, or against `least`."""

    def at(points: Array) -> Array:
        each = engine.measure_or_zero(model, points)
        found = np.full((2, len(points), least.size), np.nan)
        if (known := np.isfinite(each.error[:, 0, 0])).any():
            each = each[known]
            both = engine.judged(criterion, each) if criterion else [each.matrix, each.error]
            found[:, known] = np.reshape(both, (2, -1, least.size))
        return found

    def sizes(totals: Array) -> Array:
        size = np.maximum(np.abs(totals).reshape(-1, *least.shape), least)
        square = least.shape == (len(model.names),) * 2
        return (np.maximum(size, entry_sizes(size)) if square else size).reshape(totals.shape)

    quantity = Quantity(at, sizes, ACCURACY, model, follows_model=not callable(criterion))
    mean, scenarios = prior.mean(quantity)
    return mean.reshape(least.shape), scenarios


def refuse_singular(each: Matrices, faulty: Any, over: Scenarios, lead: str = "") -> None:
    """Raise what `cramer_rao` has against any of these matrices, saying which scenario it is."""
    for row in np.flatnonzero(faulty):
        one = each[row]
        try:
            if one.relative_error() > BOUND_ACCURACY:  # It may be singular only by rounding.
                raise inaccurate(1)
            cramer_rao(Information(one, over.names, dict.fromkeys(over.names, np.zeros(())), {}))
        except ValueError as error:
            raise type(error)(f"for {lead}{over.describe(row)}, {error}") from None


def _from_matrices(given: Any, weights: ArrayLike | None) -> AverageInformation:
    items = given if isinstance(given, list | tuple) else [given]
    results = [item for item in items if isinstance(item, Information)]
    if len({(r.names, r.observations or 1, r.kind) for r in results}) > 1:
        raise ValueError(
            "scenarios must have the same parameters in one order, the same number of "
            "observations, and one kind of information"
        )
    if len({np.shape(item) for item in items}) > 1:
        raise ValueError("the scenarios' matrices must all be the same size")
    matrices = finite_numbers(given, "the matrices")
    matrices = matrices[:, None, None] if matrices.ndim == 1 else matrices
    if matrices.ndim != 3:
        raise ValueError(f"expected a list of square matrices, but got shape {matrices.shape}")
    names = results[0].names if results else tuple(f"θ{j + 1}" for j in range(matrices.shape[1]))
    count, size = len(matrices), results[0].observations if results else None
    scenarios = Scenarios(names, np.zeros((count, 0)), engine.checked_weights(weights, count))
    for index, matrix in enumerate(matrices):
        try:
            check_matrix(matrix)
        except ValueError as error:
            raise ValueError(f"for scenario {index + 1}, {error}") from None
    each = check_matrix(matrices)
    if len(results) == len(items):  # They know their own errors.
        each = Matrices.join([result.matrices.reshape((-1,)) for result in results])
    refuse_singular(each, np.isnan(each.root).any(axis=(1, 2)), scenarios)  # if one is indefinite
    mean = np.tensordot(scenarios.weights, each.matrix, 1)
    return AverageInformation(mean, names, scenarios, size, each)

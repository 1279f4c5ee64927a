"""Information averaged over what a parameter might be."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .bounds import check_information, cramer_rao, without_units
from .distribution import Array, Model
from .errors import NotAccurateError
from .expected import information
from .prior_rules import ENDLESS, LADDER
from .results import Information, Table, without_dust
from .scenarios import Prior, Scenarios, checked_weights, real_array

REACH = 8.0  # normal scores: all but 1e-15 of a continuous prior
Criterion = str | Callable[[Array], ArrayLike]


def log_determinants(matrices: Array) -> Array:
    """log det of each matrix, or −∞ if it is singular, whatever the units."""
    scaled, units = without_units(matrices)
    values = np.linalg.eigvalsh(scaled)
    with np.errstate(divide="ignore"):
        logs = np.log(np.where(values > 1e-14 * values.shape[-1], values, 0))
    return np.asarray((logs + 2 * np.log(units)).sum(axis=-1))


def covariances(matrices: Array, names: tuple[str, ...], label: Callable[[int], str]) -> Array:
    """The inverse of each matrix. An error says which scenario is at fault."""

    def invert(part: Array) -> Array:
        return cramer_rao(Information(part, names, 0.0, {})).covariance

    with suppress(ValueError):
        return invert(matrices)
    inverses = []
    for index, matrix in enumerate(matrices):
        try:
            inverses.append(invert(matrix))
        except ValueError as error:
            raise type(error)(f"for {label(index)}, {error}") from None
    return np.array(inverses)


def _sizes(matrices: Array) -> Array:
    """How large each entry could be, given the diagonal. It may be zero but for rounding."""
    roots = np.sqrt(np.abs(np.diagonal(matrices, axis1=1, axis2=2)))
    return np.asarray(np.maximum(np.abs(matrices), roots[:, :, None] * roots[:, None]))


@dataclass(frozen=True, repr=False, eq=False)
class AverageInformation(Table):
    """The information in each scenario, and its averages. `np.asarray` gives the mean matrix.

    A criterion is "inverse", "det", "D" (log det), "A" (the trace of the inverse), or any function
    of one matrix. Those that invert raise `NotIdentifiedError` for a singular matrix.

    Attributes
    ----------
    matrices : ndarray, shape (scenarios, k, k)
        The information in each scenario. A continuous prior's scenarios are its quadrature nodes.
        Where its far tails matter, the means also count what lies beyond the last node.
    names : tuple of str
        The parameters, in the order of the rows and columns.
    scenarios : Scenarios
        Their `values`, by name, and their `weights`.
    observations : int or None
        The size of the sample that the matrices are for, or None if they are per observation.
    """

    matrices: Array
    names: tuple[str, ...]
    scenarios: Scenarios
    observations: int | None = None
    _refined_for: Callable[[Criterion], "AverageInformation"] | None = None

    @property
    def matrix(self) -> Array:
        """The mean matrix, E[I]."""
        return self.scenarios.mean(self.matrices, _sizes(self.matrices))

    def per_scenario(self, criterion: Criterion) -> Array:
        """g(I) for each scenario."""
        return self._judge(criterion, self.matrices, self.scenarios.describe)

    def criterion_of_mean(self, criterion: Criterion) -> Any:
        """g(E[I]): average first. For the usual criteria this flatters the design."""
        return self._judge(criterion, self.matrix[None], lambda _: "the mean matrix")[0]

    def mean_of_criterion(self, criterion: Criterion) -> Any:
        """E[g(I)]: judge each scenario first. A continuous prior gets nodes until this settles."""
        if self._refined_for:
            return self._refined_for(criterion).mean_of_criterion(criterion)
        return self._mean_and_size(criterion)[0]

    def _mean_and_size(self, criterion: Criterion) -> Array:
        """E[g(I)], and the size against which to measure its error."""
        likely = np.flatnonzero(self.scenarios.weights)
        judged = self._judge(
            criterion, self.matrices[likely], lambda i: self.scenarios.describe(likely[i])
        )
        values = np.zeros((len(self.matrices), *judged.shape[1:]))
        values[likely] = judged
        like_matrices = values.shape == self.matrices.shape
        sizes = _sizes(values) if like_matrices else np.abs(values) + (criterion == "D")
        mean = self.scenarios.mean(values, sizes)
        return np.array(
            [mean, np.maximum(abs(mean), np.tensordot(self.scenarios.weights, sizes, 1))]
        )

    def _judge(self, criterion: Criterion, matrices: Array, label: Callable[[int], str]) -> Array:
        if callable(criterion):
            return np.array([criterion(matrix) for matrix in matrices], dtype=float)
        named: dict[str, Callable[[], Array]] = {
            "inverse": lambda: covariances(matrices, self.names, label),
            "det": lambda: np.exp(log_determinants(matrices)),
            "D": lambda: log_determinants(matrices),
            "A": lambda: np.trace(named["inverse"](), axis1=1, axis2=2),
        }
        if criterion not in named:
            raise ValueError(
                f"a criterion is a function of a matrix or one of {list(named)}, not {criterion!r}"
            )
        return named[criterion]()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.matrix, dtype=dtype)

    def _table(self) -> tuple[str, Sequence[str], Sequence[str], Array]:
        count = len(self.matrices)
        shown = list(range(count)) if count <= 10 else []
        size = "per observation" if self.observations is None else f"of n = {self.observations:,}"
        i, j = np.triu_indices(len(self.names))
        entries = [f"I[{self.names[a]}, {self.names[b]}]" for a, b in zip(i, j, strict=True)]
        matrices = without_dust(np.vstack([self.matrices[shown], self.matrix[None]]), 0)
        return (
            f"Fisher information {size}, averaged over {count:,} scenario{'s' * (count > 1)}",
            [*map(self.scenarios.describe, shown), "mean"],
            ["weight", *entries],
            np.column_stack([[*self.scenarios.weights[shown], 1], matrices[:, i, j]]),
        )


def average_information(
    model: Model | ArrayLike | Sequence[Information],
    prior: Mapping[str, Any] | None = None,
    *,
    weights: ArrayLike | None = None,
) -> AverageInformation:
    """Fisher information averaged over weighted scenarios or a continuous prior.

    .. math:: \\bar I = \\sum_i w_i I(\\theta_i) \\quad\\text{or}\\quad
              \\int I(\\theta)\\, \\pi(\\theta)\\, d\\theta

    Parameters
    ----------
    model : callable, or a list of matrices
        A function from named parameters to a SciPy distribution. Or, with no `prior`, the
        scenarios' own information: matrices, numbers or results of `information`.
    prior : dict
        For each unknown parameter, one number, a list with a value for each scenario, or a
        continuous SciPy distribution. Distributions are independent of each other and of the
        lists; for a joint prior, list draws from it.
    weights : array_like, optional
        The probabilities of the listed scenarios, equal by default.

    Returns
    -------
    AverageInformation
        `matrix` is the mean. `criterion_of_mean(g)` is g(E[I]), `mean_of_criterion(g)` is E[g(I)],
        and `per_scenario(g)` gives each g(I).

    Raises
    ------
    ValueError
        If the weights are negative or do not add up to 1, the scenarios differ in their
        parameters, or a matrix is asymmetric or indefinite. Also if an average over a continuous
        prior is infinite, does not settle to about one part in a million, or needs more than
        50,000 scenarios. The message says which. A tail is followed until 1e-15 of the prior is
        left, and then continued as it began, so growth that sets in further out is not seen.

    Examples
    --------
    >>> import fishernotes as fn
    >>> from scipy import stats
    >>> average = fn.average_information(stats.poisson, {"mu": [1, 4]})
    >>> average.criterion_of_mean("inverse").round(6), average.mean_of_criterion("inverse").round(6)
    (array([[1.6]]), array([[2.5]]))
    >>> fn.average_information(stats.poisson, {"mu": stats.gamma(5)}).matrix.round(5)
    array([[0.25]])
    """
    if prior is None and not callable(model):
        return _from_matrices(model, weights)
    return _from_model(model, Prior(prior, weights, REACH), np.asarray, lazily=True)


def _from_model(
    model: Any, prior: Prior, criterion: Criterion, lazily: bool = False
) -> AverageInformation:
    def average(scenarios: Scenarios) -> Array:
        each = information(model, **scenarios.values)
        return AverageInformation(each.matrix, each.names, scenarios)._mean_and_size(criterion)

    def agree(tolerance: float, old: Array, new: Array) -> bool:
        with np.errstate(invalid="ignore"):  # a log determinant may be −∞ both times
            close = np.abs(old[0] - new[0]) <= tolerance * np.minimum(old[1], new[1])
        return bool(np.all((old[0] == new[0]) | close))

    def refined_for(other: Criterion) -> AverageInformation:
        return _from_model(model, Prior(prior.stated, prior.weights, REACH), other)

    # Heavy tails show early, and Gauss rules would spend many nodes on them in vain.
    for tolerance in 1e-3, 1e-7:
        refine = partial(prior.refine, average, partial(agree, tolerance), len(LADDER))
        try:
            refine()
            heavy = prior.heavy_tails(average, partial(agree, 1e-6))
        except NotAccurateError:  # as for a chance that has all but rounded to 1, far out in a tail
            if not (heavy := [name for name, rung in prior.rungs.items() if rung < ENDLESS]):
                raise
        if heavy:
            prior.rungs |= dict.fromkeys(heavy, ENDLESS)
            refine()
    scenarios = prior.scenarios()
    each = information(model, **scenarios.values)
    lazy = refined_for if lazily and prior.continuous else None
    return AverageInformation(each.matrix, each.names, scenarios, each.observations, lazy)


def _from_matrices(given: Any, weights: ArrayLike | None) -> AverageInformation:
    items = given if isinstance(given, list | tuple) else [given]
    results = [item for item in items if isinstance(item, Information)]
    if len(kinds := {result.names for result in results}) > 1:
        raise ValueError(
            f"scenarios must have the same parameters, in one order; got {sorted(kinds)}"
        )
    if len({(result.observations or 1, result.kind) for result in results}) > 1:
        raise ValueError("scenarios must be for the same number of observations, and of one kind")
    if len({np.shape(item) for item in items}) > 1:
        raise ValueError("the scenarios' matrices must all be the same size")
    matrices = real_array(given, "the matrices")
    if matrices.ndim == 1:
        matrices = matrices[:, None, None]
    if matrices.ndim != 3 or matrices.shape[1] != matrices.shape[2]:
        raise ValueError(f"expected a list of square matrices, but got shape {matrices.shape}")
    names = results[0].names if results else tuple(f"θ{j + 1}" for j in range(matrices.shape[1]))
    scenarios = Scenarios({}, checked_weights(weights, len(matrices)))
    for index, matrix in enumerate(matrices):
        try:
            check_information(matrix)
        except ValueError as error:
            raise ValueError(f"for {scenarios.describe(index)}, {error}") from None
    return AverageInformation(
        matrices, names, scenarios, results[0].observations if results else None
    )

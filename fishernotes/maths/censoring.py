"""Models of data that are seen only in part."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .engine import Array, numbers
from .engine.distributions import Categories, Distribution, adapt
from .engine.likelihood import log_between


@np.errstate(all="ignore")
def censored(
    distribution: Any, /, left: ArrayLike = -np.inf, right: ArrayLike = np.inf
) -> Distribution:
    r"""The distribution of X recorded as `left` if it is below that, and as `right` if above.

    Return it from a model to plan a study, or to fit recorded values. The limits may be arrays, one
    for each observation. A value recorded at the right limit c has the probability P(X ≥ c), so
    (Efron and Johnstone, 1990)

    .. math:: I = \int_{-\infty}^c s(x)^2\,p(x)\,dx + \frac{[\partial P(X \ge c)]^2}{P(X \ge c)}

    Examples
    --------
    >>> import fishernotes as fn
    >>> from scipy import stats
    >>> trial = lambda c, scale: fn.censored(stats.weibull_min(c, scale=scale), right=8)
    >>> print(fn.information(trial, c=1.5, scale=10).matrix.round(4).tolist())
    [[0.3271, 0.0265], [0.0265, 0.0115]]
    """
    whole = _of_one_variable(distribution, "censored")
    lower, upper = numbers(left, "the limits `left`"), numbers(right, "the limits `right`")
    try:
        shape = np.broadcast_shapes(whole.shape, lower.shape, upper.shape)
    except ValueError:
        shapes = f"{whole.shape}, `left` {lower.shape} and `right` {upper.shape}"
        raise ValueError(f"mismatched lengths: the distribution has shape {shapes}") from None
    if not (lower < upper).all():
        raise ValueError("`left` must be below `right`, and neither may be NaN")
    if whole.discrete and any((np.floor(limit) != limit).any() for limit in (lower, upper)):
        raise ValueError("the limits of a count must be whole numbers")
    return Censored(whole, lower, upper, shape)


@np.errstate(all="ignore")
def grouped(distribution: Any, cuts: ArrayLike, /) -> Distribution:
    r"""The distribution of the interval between `cuts` in which X falls.

    With cuts c₁ < … < cₘ, an observation is 0 for X ≤ c₁, 1 for c₁ < X ≤ c₂, and so on up to m:
    `np.searchsorted(cuts, x)`. The cuts may depend on the parameters, as in an ordinal regression.
    With chances πⱼ for the intervals,

    .. math:: I = \sum_j \frac{(\partial \pi_j)^2}{\pi_j}

    Examples
    --------
    A normal's sign keeps 2/π of the information about its mean:

    >>> import fishernotes as fn
    >>> from scipy import stats
    >>> sign = lambda mu: fn.grouped(stats.norm(mu, 1), [0])
    >>> print(f"{fn.information(sign, mu=0)['mu']:.4f}")
    0.6366
    """
    whole = _of_one_variable(distribution, "grouped")
    inner = np.atleast_1d(numbers(cuts, "the cuts"))
    if inner.ndim > 1 or not inner.size or not (np.diff(inner) > 0).all() or np.isnan(inner[0]):
        raise ValueError(f"the cuts must be one list of numbers in increasing order, not {inner}")
    edges = np.concatenate([[-np.inf], inner, [np.inf]]).reshape(-1, *[1] * len(whole.shape))
    logs = np.moveaxis(log_between(whole, edges[:-1], edges[1:]), 0, -1)
    result = Categories(np.exp(logs), values=np.arange(len(inner) + 1.0))
    result.log_chances = logs
    return result


def _of_one_variable(distribution: Any, name: str) -> Distribution:
    whole = adapt(distribution)
    if whole.event_shape or whole.censored or isinstance(whole, Categories):
        raise TypeError(
            f"`{name}` takes a SciPy distribution of one variable, such as stats.norm()"
        )
    return whole


class Censored(Distribution):
    """A density between two limits, and an atom at each."""

    censored = True

    def __init__(
        self, whole: Distribution, left: Array, right: Array, shape: tuple[int, ...]
    ) -> None:
        self.whole, self.left, self.right, self.shape = whole, left, right, shape
        self.discrete, self.familiar = whole.discrete, whole.familiar
        self.by_differences = whole.by_differences

    def log_density(self, x: Array) -> Array:
        inside = (x > self.left) & (x < self.right)
        result = np.where(inside | np.isnan(x), self.whole.log_density(x), -np.inf)
        if (x == self.left).any():
            result = np.where(x == self.left, self.whole.log_tail(self.left), result)
        if (x == self.right).any():  # A count at the limit belongs with those above it.
            beyond = self.whole.log_tail(self.right - self.discrete, upper=True)
            result = np.where(x == self.right, beyond, result)
        return result

    def quantile(self, share: Array, upper: bool = False) -> Array | None:
        """Those of the part that is seen exactly, which is where quadrature needs its points."""
        if self.discrete:
            return None
        low, high = (np.exp(self.whole.log_tail(edge, upper)) for edge in (self.left, self.right))
        start, end = (high, low) if upper else (low, high)
        return self.whole.quantile(start + share * (end - start), upper)

    def support(self) -> tuple[Array, Array]:
        lower, upper = (np.clip(edge, self.left, self.right) for edge in self.whole.support())
        return lower, upper

    def fault(self) -> str:
        return self.whole.fault()

    def hints(self) -> list[Any]:
        return self.whole.hints()

    def landmarks(self) -> Array:
        return self.whole.landmarks()

    def atoms(self) -> Array:
        if self.discrete:
            return super().atoms()
        return np.column_stack([self.flat(self.left), self.flat(self.right)])

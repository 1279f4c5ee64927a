"""One adapter over SciPy's kinds of distribution. Only `classic` also knows how they differ."""

import copy
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from scipy.stats._distribution_infrastructure import (
    DiscreteDistribution,
    ShiftedScaledDistribution,
    UnivariateDistribution,
)
from scipy.stats._multivariate import multivariate_normal_frozen
from scipy.stats.distributions import rv_frozen

from .classic import FAMILIES as FAMILIES
from .classic import Classic as Classic
from .classic import classic as classic
from .classic import has_no_density
from .classic import parameter_names as parameter_names
from .freezing import Deferred
from .interface import Array as Array
from .interface import Distribution as Distribution
from .interface import Index as Index

Model: TypeAlias = Callable[..., Any]
"""A function from named parameters to a SciPy distribution."""

# SciPy's newer classes that are a classic family under other names.
_RENAMED = {
    stats.Normal: (stats.norm, {"loc": "mu", "scale": "sigma"}),
    stats.Binomial: (stats.binom, {"n": "n", "p": "p"}),
}
_SYMMETRIC = {type(stats.Normal()): stats.norm, stats.Logistic: stats.logistic}


class Listed(Distribution):
    """A classic distribution that is not described by a few numbers: a table or a histogram."""

    def __init__(self, source: Any, family: Any) -> None:
        self.source = source
        self.discrete = isinstance(family, stats.rv_discrete)
        self.shape, self.from_cdf = np.shape(source.support()[0]), has_no_density(family)
        if hasattr(family, "xk") and not self.shape:
            self.atoms = np.asarray(family.xk + (source.support()[0] - family.a), dtype=float)

    def log_density(self, x: ArrayLike) -> Array:
        return np.asarray(self.source.logpmf(x) if self.discrete else self.source.logpdf(x))

    def quantile(self, u: ArrayLike, upper: bool = False) -> Array:
        return np.asarray(self.source.isf(u) if upper else self.source.ppf(u))

    def support(self) -> tuple[Array, Array]:
        lower, upper = self.source.support()
        return np.asarray(lower, dtype=float), np.asarray(upper, dtype=float)


class Modern(Listed):
    """One of SciPy's newer random variables, a transformation of one, or a `Mixture`."""

    def __init__(self, source: Any) -> None:
        self.source = source
        self.discrete = isinstance(source, DiscreteDistribution)
        self.shape = source._shape
        self.parts = [Modern(part) for part in getattr(source, "components", [])]

    def quantile(self, u: ArrayLike, upper: bool = False) -> Array:
        return np.asarray(self.source.iccdf(u) if upper else self.source.icdf(u))

    def members(self, shape: tuple[int, ...], rows: Index) -> Distribution:
        if not self.shape:
            return super().members(shape, rows)
        chosen, given = copy.copy(self.source), self.source._original_parameters
        chosen._update_parameters(
            **{n: np.broadcast_to(v, shape).flat[rows] for n, v in given.items()}
        )
        return Modern(chosen)

    def has_quantile_formula(self) -> bool:
        return not self.parts and bool(self.source._overrides("_icdf_formula"))

    def landmarks(self) -> list[Array]:
        if self.parts:
            return [point for part in self.parts for point in part.landmarks()]
        return super().landmarks() or list(self.source._parameters.values())

    def fringes(self) -> list[float]:
        weighted = zip(self.parts, getattr(self.source, "weights", []), strict=True)
        rare = [part for part, weight in weighted if weight < 1e-3 and part.has_quantile_formula()]
        tails = np.array([0.4, 1e-3, 1e-12])
        return [x for part in rare for upper in (False, True) for x in part.quantile(tails, upper)]

    def seams(self) -> list[float]:
        return [float(edge) for part in self.parts for edge in part.support() if np.isfinite(edge)]


class Multinormal(Distribution):
    """The multivariate normal. The last axis of `x` runs over the components."""

    def __init__(self, source: Any) -> None:
        if source.cov_object.rank < source.dim:
            raise ValueError("the covariance matrix is singular, so there is no density")
        self.source = source
        self.event_shape = (source.dim,)
        cov = np.tril(source.cov) + np.tril(source.cov, -1).T  # SciPy reads only this half.
        self.values: dict[str, Array] = {"mean": source.mean, "cov": cov}

    def log_density(self, x: ArrayLike) -> Array:
        return np.reshape(self.source.logpdf(x), np.shape(x)[:-1])

    def quantile(self, u: ArrayLike, upper: bool = False) -> Array:
        raise ValueError("a multivariate normal has no quantiles")

    def support(self) -> tuple[Array, Array]:
        edge = np.asarray(np.inf if np.isfinite(self.values["mean"]).all() else np.nan)
        return -edge, edge


def adapt(dist: Any) -> Distribution:
    """Give any SciPy distribution the same few methods."""
    if isinstance(dist, Distribution):
        return dist
    if isinstance(dist, rv_frozen):
        family = dist.family if isinstance(dist, Deferred) else dist.dist
        if hasattr(family, "xk") or family.name == "poisson_binom":
            return Listed(dist, family)
        return classic(family, *dist.args, **dist.kwds)
    if isinstance(dist, FAMILIES):
        if dist.numargs or dist is getattr(stats, dist.name, None):
            raise TypeError(
                f"{dist.name} is a family, not a distribution: call it with values for "
                + ", ".join(parameter_names(dist))
            )
        return Listed(dist, dist)
    if type(dist) in _RENAMED:
        family, names = _RENAMED[type(dist)]
        return classic(family, **{old: getattr(dist, new) for old, new in names.items()})
    if isinstance(dist, ShiftedScaledDistribution) and type(dist._dist) in _SYMMETRIC:
        return classic(_SYMMETRIC[type(dist._dist)], dist.loc, np.abs(dist.scale))
    if isinstance(dist, (UnivariateDistribution, stats.Mixture)):
        return Modern(dist)
    if isinstance(dist, multivariate_normal_frozen):
        return Multinormal(dist)
    raise TypeError(
        "expected a SciPy distribution of one variable, such as stats.norm(0, 1), or a "
        f"multivariate normal, but got {type(dist).__name__}"
    )


def is_frozen(thing: Any) -> bool:
    """Whether this is one particular distribution, as opposed to a family of them."""
    return isinstance(
        thing, (rv_frozen, UnivariateDistribution, stats.Mixture, multivariate_normal_frozen)
    )

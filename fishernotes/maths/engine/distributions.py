"""The one adapter over SciPy's kinds of distribution. Nothing else knows SciPy's insides.

`adapt` gives each kind the same few methods. `check_arguments` sees what SciPy would drop unseen.
"""

import math
import sys
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from functools import cache
from typing import Any

import numpy as np
from scipy import integrate, stats

from . import ACCURACY, EPS, TINY, Array, Index, Mask, numbers
from .matrices import without_units

FAMILIES = (stats.rv_continuous, stats.rv_discrete)
QUARTILES = np.array([0.25, 0.5, 0.75])
TAILS = np.array([1e-12, 1e-6, 1e-3, 0.1, 0.4])  # of each part of a mixture, marked as landmarks
ENDLESS_SHAPES = ("t", "truncnorm", "truncweibull_min")  # Any other that is infinite overflowed.
MANY_TRIALS = 50  # Past this, SciPy's log of a binomial probability loses digits.
LEAST_LOG = -600.0  # A log density below this may be about to underflow.
# Rounding leaves the distance of a chance from 1, or from 0, this vague when choosing a step.
VAGUE_NEAR_ONE, VAGUE_NEAR_ZERO = 1e-6, 1e-10

_MULTINORMAL, _MULTINOMIAL = type(stats.multivariate_normal()), type(stats.multinomial(1, [1.0]))
_NEW_DISCRETE: Any = stats.Binomial.__base__


class Distribution:
    """One distribution, or an array of them, whose members are numbered by `rows`."""

    discrete: bool = False
    censored: bool = False
    shape: tuple[int, ...] = ()
    event_shape: tuple[int, ...] = ()
    kind: object = None
    """Distributions of one kind differ only in their `coordinates`. None if there are none."""
    familiar: bool = False
    """Whether the density is SciPy's own, and so has no narrow feature away from its landmarks."""
    by_differences: bool = False
    """Whether SciPy gets the density by differencing a distribution function, losing its tails."""

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def flat(self, values: Any) -> Array:
        """One value for each row."""
        return np.full(self.shape, values, dtype=float).ravel()

    def broadcast(self, shape: tuple[int, ...]) -> "Distribution":
        wider = copy(self)
        wider.shape = shape
        return wider

    def coordinates(self) -> Array:
        """(*shape, m): the family's own parameters."""
        raise NotImplementedError

    def at(self, coordinates: Array) -> "Distribution":
        """Distributions of this kind, for an array of coordinates with leading axes."""
        raise NotImplementedError

    def units(self) -> Array:
        """Roughly how far each coordinate must move to change the distribution."""
        raise NotImplementedError

    def room(self) -> Array:
        """How far each coordinate is from the edge of its domain."""
        return np.full(self.coordinates().shape, np.inf)

    def log_density(self, x: Array) -> Array:
        """The log of the density, or of the probability when the distribution is discrete."""
        raise NotImplementedError

    def log_density_at(self, rows: Index, x: Array) -> Array:
        """The log density of member `rows[i]` at each point of `x[i]`."""
        if not self.shape:
            return self.log_density(x)
        # SciPy's objects cannot be indexed, so deal the points into a column for each member.
        order = np.argsort(rows, kind="stable")
        turn = np.empty_like(rows)
        turn[order] = np.arange(len(rows)) - np.searchsorted(rows[order], rows[order])
        table = np.full((turn.max(initial=0) + 1, x.shape[1], self.size), np.nan)
        table[turn, :, rows] = x
        values = self.log_density(table.reshape(-1, *self.shape)).reshape(table.shape)
        return values[turn, :, rows]

    def log_tail(self, x: Array, upper: bool = False) -> Array:
        """log P(X ≤ x) or, if `upper`, log P(X > x)."""
        raise TypeError("this needs a SciPy distribution of one variable")

    def quantile(self, share: Array, upper: bool = False) -> Array | None:
        """The value with that share below it, or above. None if only a slow search could tell."""
        return None

    def support(self) -> tuple[Array, Array]:
        """The least and greatest values; NaN where the parameters are outside their domain."""
        raise NotImplementedError

    def nearest_values(self, rows: Index, x: Array) -> Array:
        """For counts, the values nearest to (rows, n) points; for anything else, the points."""
        if not self.discrete:
            return x
        offset = np.nan_to_num(self.flat(self.support()[0])[rows, None] % 1)
        return np.asarray(np.rint(x - offset) + offset)

    def valid(self) -> Mask:
        return np.full(self.shape, ~np.isnan(self.support()[0]))

    def fault(self) -> str:
        """What is wrong with a distribution that is not valid."""
        return "SciPy does not allow these values"

    def hints(self) -> list[Any]:
        """Places from which to search for the probability."""
        return []

    def landmarks(self) -> Array:
        """Places where the density changes its character, as across a mixture's components."""
        return np.zeros(0)

    def atoms(self) -> Array:
        """(rows, n): single values that have probability, and are not a run of whole numbers."""
        return np.zeros((self.size, 0))


class Classic(Distribution):
    """An `rv_continuous` or `rv_discrete` family, with the `given` values of its parameters."""

    def __init__(self, family: Any, given: dict[str, Array]) -> None:
        self.family, self.given = family, given
        self.discrete = isinstance(family, stats.rv_discrete)
        self.familiar = type(getattr(stats, str(family.name), None)) is type(family)
        self.name = family.name if self.familiar else None
        hooks = ("_pmf", "_logpmf") if self.discrete else ("_pdf", "_logpdf")
        base = FAMILIES[self.discrete]
        self.by_differences = all(getattr(type(family), h) is getattr(base, h) for h in hooks)
        self.shapes = [given[name] for name in shape_names(family)]
        self.loc, self.scale = given.get("loc", np.zeros(())), given.get("scale", np.ones(()))
        try:
            self.shape = np.broadcast_shapes(*(value.shape for value in given.values()))
        except ValueError:
            shapes = ", ".join(f"`{name}` {v.shape}" for name, v in given.items() if v.ndim)
            raise ValueError(
                f"{family.name}'s parameters have mismatched lengths: {shapes}"
            ) from None
        settings = () if self.familiar else family._updated_ctor_param().values()
        if given and all(setting is None or np.isscalar(setting) for setting in settings):
            self.kind = type(family), tuple(given), tuple(map(str, settings))

    def coordinates(self) -> Array:
        return np.stack(np.broadcast_arrays(*self.given.values()), axis=-1)

    def at(self, coordinates: Array) -> "Classic":
        return Classic(
            self.family, dict(zip(self.given, np.moveaxis(coordinates, -1, 0), strict=True))
        )

    def units(self) -> Array:
        def unit(name: str, value: Array) -> Array:
            if name in ("loc", "scale"):
                return self.scale
            if name == "p" and self.discrete:
                return np.sqrt(np.abs((value + VAGUE_NEAR_ZERO) * (1 - value + VAGUE_NEAR_ONE)))
            if name == "mu" and self.discrete:
                return np.sqrt(value + VAGUE_NEAR_ZERO)
            return np.where(_domain(self.name, name)[0] == 0, value, np.hypot(1, value))

        units = [np.broadcast_to(unit(*item), self.shape) for item in self.given.items()]
        return np.maximum(np.stack(units, axis=-1), TINY)

    def room(self) -> Array:
        lower, upper = np.transpose([_domain(self.name, name) for name in self.given])
        return np.asarray(np.fmin(self.coordinates() - lower, upper - self.coordinates()))

    def members(self, rows: Index) -> "Classic":
        """Some members, in a column."""
        pick = {n: self.flat(v)[rows, None] if v.ndim else v for n, v in self.given.items()}
        return Classic(self.family, pick)

    def log_density_at(self, rows: Index, x: Array) -> Array:
        return self.members(rows).log_density(x)

    def log_density(self, x: Array) -> Array:
        if self.familiar:
            # A few of SciPy's formulas need arguments of one shape, which only `logpdf` arranges.
            with suppress(TypeError, ValueError, LookupError):
                return self._by_hook(self._formula, x)
        with suppress(TypeError, ValueError, DeprecationWarning):  # an array where one number goes
            method = self.family.logpmf if self.discrete else self.family.logpdf
            return np.asarray(method(x + np.zeros(self.shape), **self.given))
        return self._by_hook(np.vectorize(self._one_number, otypes=[float]), x)

    def _by_hook(self, formula: Callable[..., Any], x: Array) -> Array:
        # These arrays are large, so none is copied without need.
        z = x - self.loc if "loc" in self.given else np.asarray(x)
        z = z / self.scale if "scale" in self.given else z
        inside = self.family._support_mask(z, *self.shapes)
        if self.discrete:
            inside = inside & (z == np.floor(z))
        result = np.where(inside, formula(np.atleast_1d(z), *self.shapes), -np.inf)
        if "scale" in self.given:
            result -= np.log(self.scale)
        if not self._allowed().all() or np.isnan(z).any():
            result = np.where(self._allowed() & ~np.isnan(z), result, np.nan)
        return result.reshape(np.broadcast_shapes(z.shape, self.shape))

    def _formula(self, z: Array, *shapes: Array) -> Any:
        if self.name == "laplace":  # SciPy takes the log of a density that has underflowed.
            return -np.abs(z) - np.log(2)
        if self.name == "bernoulli":  # SciPy's goes through the binomial, at ten times the cost.
            return np.where(z == 1, np.log(shapes[0]), np.log1p(-shapes[0]))
        result = (self.family._logpmf if self.discrete else self.family._logpdf)(z, *shapes)
        if self.name in ("binom", "nbinom") and (shapes[0] > MANY_TRIALS).any():
            with suppress(OverflowError):  # at a chance near the least float
                return np.where(result > LEAST_LOG, np.log(self.family._pmf(z, *shapes)), result)
        return result

    def _one_number(self, z: float, *shapes: float) -> Any:
        """For a user's density that cannot take arrays. `math` raises far out in a tail."""
        lower, upper = self.family._get_support(*shapes)
        with suppress(ArithmeticError, ValueError):
            if lower <= z <= upper:
                hook = self.family._logpmf if self.discrete else self.family._logpdf
                return hook(int(z) if self.discrete else z, *shapes)
        return np.nan

    def _allowed(self) -> Any:
        bounded = self.shapes if self.familiar and self.name not in ENDLESS_SHAPES else []
        finite = np.isfinite(sum(bounded, self.loc + self.scale))
        family = stats.gamma if self.name == "erlang" else self.family  # which only adds a warning
        return family._argcheck(*self.shapes) & (self.scale > 0) & finite

    def log_tail(self, x: Array, upper: bool = False) -> Array:
        if self.discrete:  # Some of SciPy's formulas would interpolate.
            x = self.loc + np.floor(x - self.loc)
        return np.asarray((self.family.logsf if upper else self.family.logcdf)(x, **self.given))

    def quantile(self, share: Array, upper: bool = False) -> Array | None:
        if any(type(self.family)._ppf is base._ppf for base in FAMILIES):
            return None
        return np.asarray((self.family.isf if upper else self.family.ppf)(share, **self.given))

    def support(self) -> tuple[Array, Array]:
        # SciPy repeats the von Mises density along the whole line.
        circle = self.name == "vonmises"
        lower, upper = (-np.pi, np.pi) if circle else self.family._get_support(*self.shapes)
        start = np.where(self._allowed(), self.loc, np.nan)
        return start + self.scale * lower, start + self.scale * upper

    def fault(self) -> str:
        row = np.argmin(self.valid())
        values = ", ".join(f"{name}={self.flat(v)[row]:.10g}" for name, v in self.given.items())
        text = f"there is no {self.family.name}({values})"
        text += f", for observation {row}" if self.shape else ""
        if not self.familiar and type(self.family)._argcheck is stats.rv_continuous._argcheck:
            text += ". SciPy requires positive shapes unless your class defines `_argcheck`"
        return text

    def hints(self) -> list[Any]:
        # One of the shapes of a user's own family is often its centre.
        return [self.loc, *(self.loc + self.scale * shape for shape in self.shapes)]

    def landmarks(self) -> Array:
        bins = getattr(self.family, "_hbins", np.zeros(0))
        return np.zeros(0) if self.shape else np.asarray(self.loc + self.scale * bins)


class Opaque(Distribution):
    """A distribution known only by its methods: new-style, transformed, or a `Mixture`."""

    def __init__(self, source: Any) -> None:
        self.source, self.shape = source, np.shape(source.support()[0])
        self.parts = [Opaque(part) for part in getattr(source, "components", [])]
        self.familiar = bool(self.parts)
        self.discrete = isinstance(source, _NEW_DISCRETE) or not hasattr(source, "icdf")
        self.discrete |= any(part.discrete for part in self.parts)

    def log_density(self, x: Array) -> Array:
        return np.asarray(self.source.logpmf(x) if self.discrete else self.source.logpdf(x))

    def log_tail(self, x: Array, upper: bool = False) -> Array:
        above = getattr(self.source, "logccdf", None) or self.source.logsf
        return np.asarray(above(x) if upper else self.source.logcdf(x))

    def quantile(self, share: Array, upper: bool = False) -> Array | None:
        if self.parts or self.discrete:
            return None
        return np.asarray(self.source.iccdf(share) if upper else self.source.icdf(share))

    def support(self) -> tuple[Array, Array]:
        lower, upper = self.source.support()
        return np.asarray(lower, dtype=float), np.asarray(upper, dtype=float)

    def hints(self) -> list[Any]:
        return [part.source.median() for part in self.parts or [self]]

    def landmarks(self) -> Array:
        tails = [part.quantile(TAILS, upper) for part in self.parts for upper in (False, True)]
        edges = [np.ravel(part.support()) for part in self.parts]
        marks = np.concatenate([[], *edges, *(tail for tail in tails if tail is not None)])
        return np.unique(marks[np.isfinite(marks)])


class Categories(Distribution):
    """A chance for each category, along the last axis.

    An observation is a row of counts in some `trials`, or one of the categories' `values`.
    """

    discrete = familiar = True
    log_chances: Array | None = None
    """Where they are known better than the chances, which may have underflowed."""

    def __init__(self, chances: Array, trials: Any = 1.0, values: Array | None = None) -> None:
        self.shape = np.broadcast_shapes(chances.shape[:-1], np.shape(trials))
        self.chances = np.broadcast_to(chances, (*self.shape, chances.shape[-1]))
        self.trials, self.values = np.broadcast_to(trials, self.shape), values
        self.event_shape = chances.shape[-1:] if values is None else ()
        self.kind = Categories, chances.shape[-1], None if values is None else tuple(values)

    def coordinates(self) -> Array:
        return np.concatenate([self.chances, self.trials[..., None]], axis=-1)

    def at(self, coordinates: Array) -> "Categories":
        return Categories(coordinates[..., :-1], coordinates[..., -1], self.values)

    def units(self) -> Array:
        return np.sqrt(np.abs(self.coordinates()) + VAGUE_NEAR_ZERO)

    def room(self) -> Array:
        return self.coordinates()

    def log_density(self, x: Array) -> Array:
        if self.values is not None:
            logs = np.log(self.chances) if self.log_chances is None else self.log_chances
            return np.asarray(np.where(x[..., None] == self.values, logs, -np.inf).max(axis=-1))
        from_counts = stats.poisson.logpmf(x, self.trials[..., None] * self.chances).sum(axis=-1)
        given_total = from_counts - stats.poisson.logpmf(self.trials, self.trials)
        return np.where(x.sum(axis=-1) == self.trials, given_total, -np.inf)

    def support(self) -> tuple[Array, Array]:
        whole = (np.abs(self.chances.sum(axis=-1) - 1) < ACCURACY) & (self.trials >= 0)
        start = np.where(whole & (self.chances >= 0).all(axis=-1), 0, np.nan)
        values = np.zeros(1) if self.values is None else self.values
        return start + values.min(), start + values.max()

    def fault(self) -> str:
        return "the chances of the categories must not be negative, and must add up to 1"

    def atoms(self) -> Array:
        return np.tile([] if self.values is None else self.values, (self.size, 1))


class Multinormal(Distribution):
    """The multivariate normal. Its coordinates are the mean, then the covariance."""

    def __init__(self, mean: Array, cov: Array) -> None:
        self.mean, self.cov = mean, cov
        self.shape, self.event_shape = mean.shape[:-1], mean.shape[-1:]
        self.kind = Multinormal, self.event_shape

    def coordinates(self) -> Array:
        return np.concatenate([self.mean, self.cov.reshape(*self.shape, -1)], axis=-1)

    def at(self, coordinates: Array) -> "Multinormal":
        mean, cov = np.split(coordinates, self.event_shape, axis=-1)
        return Multinormal(mean, cov.reshape(*mean.shape, -1))

    def units(self) -> Array:
        spread = np.sqrt(np.diagonal(self.cov, axis1=-2, axis2=-1))
        return Multinormal(spread, spread[..., None] * spread[..., None, :]).coordinates()

    def whitened(self, slopes: Array, errors: Array) -> tuple[Array, Array]:
        """L⁻¹dμ beside L⁻¹dΣL⁻ᵀ/√2, where Σ = LLᵀ: their squares add up to the information."""
        inverse = np.linalg.inv(np.linalg.cholesky(self.cov))[:, None]

        def whiten(by: Array, moved: Multinormal) -> Array:
            mean, cov = (by @ moved.mean[..., None])[..., 0], by @ moved.cov @ by.mT / np.sqrt(2)
            return Multinormal(mean, cov).coordinates()[:, :, 0]

        rounding = EPS * np.linalg.cond(without_units(self.cov))[..., None]
        value = whiten(inverse, self.at(slopes))
        # The entries' errors are independent, so they add as squares.
        return value, np.sqrt(2 * whiten(inverse**2, self.at(errors**2))) + rounding * np.abs(value)

    def log_density(self, x: Array) -> Array:
        spread = stats.Covariance.from_cholesky(np.linalg.cholesky(self.cov))
        return np.reshape(stats.multivariate_normal.logpdf(x, self.mean, spread), x.shape[:-1])

    def support(self) -> tuple[Array, Array]:
        edge = np.where(np.isfinite(self.coordinates()).all(axis=-1), np.inf, np.nan)
        return -edge, edge


def shape_names(family: Any) -> list[str]:
    return str(family.shapes or "").replace(",", " ").split()


def parameter_names(model: Any) -> tuple[list[str], list[str]] | None:
    """The names that one of SciPy's families takes, and those that it needs."""
    if isinstance(model, FAMILIES):
        place = ["loc"] if isinstance(model, stats.rv_discrete) else ["loc", "scale"]
        return shape_names(model) + place, shape_names(model)
    forms = getattr(model, "_parameterizations", [])
    names = list(dict.fromkeys(name for form in forms for name in form.parameters))
    return (names, []) if names else None


@cache
def _domains(name: str) -> dict[str, tuple[float, float]]:
    return {shape.name: shape.endpoints for shape in getattr(stats, name)._shape_info()}


def _domain(family: str | None, name: str) -> tuple[float, float]:
    known = _domains(family) if family else {}
    return known.get(name, (0 if name == "scale" else -np.inf, np.inf))


def classic(family: Any, /, *args: Any, **keywords: Any) -> Classic:
    """`family(*args, **keywords)`, without the cost of freezing it."""
    names = [*shape_names(family), "loc", "scale"]
    given = dict(zip(names, args, strict=False)) | keywords
    what = f"the parameters of {family.name}"
    return Classic(family, {name: numbers(given[name], what) for name in names if name in given})


def is_distribution(thing: Any) -> bool:
    """Whether this is one particular distribution, as opposed to a family of them."""
    if isinstance(thing, Distribution | _MULTINORMAL | _MULTINOMIAL):
        return True
    return not isinstance(thing, type) and (hasattr(thing, "icdf") or hasattr(thing, "kwds"))


def adapt(dist: Any) -> Distribution:
    """Give any SciPy distribution the same few methods."""
    if isinstance(dist, Distribution):
        return dist
    if isinstance(dist, FAMILIES):
        if dist.numargs or dist is getattr(stats, dist.name, None):
            raise TypeError(f"{dist.name} is a family, not a distribution: call it with its values")
        return _table(dist, 0) if hasattr(dist, "xk") else Classic(dist, {})
    if not is_distribution(dist):
        raise TypeError(
            "expected a SciPy distribution of one variable, such as stats.norm(0, 1), a "
            f"multivariate normal or a multinomial, but got {type(dist).__name__}"
        )
    if isinstance(dist, _MULTINORMAL):
        if dist.cov_object.rank < dist.dim:
            raise ValueError("the covariance matrix is singular, so there is no density")
        half = np.tril(dist.cov)  # SciPy reads only this half.
        return Multinormal(np.array(dist.mean), half + np.tril(half, -1).T)
    if isinstance(dist, _MULTINOMIAL):
        return Categories(np.array(dist.p), dist.n)
    if isinstance(dist, stats.Normal):
        return classic(stats.norm, dist.mu, dist.sigma)
    if isinstance(dist, stats.Binomial):
        return classic(stats.binom, dist.n, dist.p)
    if hasattr(dist, "icdf") or dist.dist.name == "poisson_binom":  # whose one shape is a vector
        return Opaque(dist)
    if hasattr(dist.dist, "xk"):
        return _table(dist.dist, dist.support()[0] - dist.dist.a)
    return classic(dist.dist, *dist.args, **dist.kwds)


def _table(family: Any, shift: float) -> Categories:
    return Categories(numbers(family.pk, "the chances"), values=family.xk + float(shift))


def intervals_of(data: Any) -> tuple[Array, Array] | None:
    """The ends of the interval that holds each observation, if these are `CensoredData`."""
    if not isinstance(data, stats.CensoredData):
        return None
    exact, below, above, (low, high) = data._uncensored, data._left, data._right, data._interval.T
    lower = np.concatenate([exact, np.full(len(below), -np.inf), above, low])
    return lower, np.concatenate([exact, below, np.full(len(above), np.inf), high])


_WATCHED = {type(f).__call__.__code__ for f in (stats.multinomial, stats.multivariate_normal)}
_WATCHED |= {stats.Normal.__init__.__code__, stats.Binomial.__init__.__code__}
_WATCHED |= {integrate.solve_ivp.__code__}
_PARAMETERS = "mean", "cov", "n", "p", "mu", "sigma"  # of those families
LOOSEST_SOLVER, USUAL_SOLVER = 1e-5, 1e-3  # `rtol`


def check_arguments(call: Callable[[], Any], vectors: bool) -> None:
    """Refuse what a model hands to SciPy, where the harm would leave no trace in the result.

    Some families drop imaginary parts and masks, or rewrite the last chance; and a loosely solved
    equation is smooth, but has the wrong slope. So a call is watched, in this thread alone.
    """
    given: list[tuple[str, Any]] = []

    def watch(frame: Any, event: str, _: Any) -> None:
        if event == "call" and frame.f_code in _WATCHED:
            given.extend(frame.f_locals.items())

    if (before := sys.getprofile()) is None or callable(before):  # Others could not be put back.
        sys.setprofile(watch)
        try:
            call()
        finally:
            sys.setprofile(before)
    for name, value in given:
        _check_argument(name, value, vectors)


def _check_argument(name: str, value: Any, vectors: bool) -> None:
    if name == "options" and np.max(value.get("rtol", USUAL_SOLVER)) > LOOSEST_SOLVER:
        raise ValueError(
            "the model calls `solve_ivp` with a tolerance too loose to give its slope. Pass "
            "rtol=1e-10, and an `atol` as small beside the solution"
        )
    if name not in _PARAMETERS or isinstance(value, stats.Covariance | None):
        return
    values = np.atleast_1d(numbers(value, f"the values that the model gives as `{name}`"))
    if name == "p" and vectors and (miss := np.abs(values.sum(axis=-1) - 1).max()) > ACCURACY:
        raise ValueError(
            f"the chances must add up to 1 at every value of the parameters, but miss by "
            f"{miss:.3g}. Write the last as 1 minus the rest, or use a softmax"
        )

"""SciPy's `rv_continuous` and `rv_discrete` families, evaluated without freezing them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from .interface import EPS, Array, Distribution, Index

FAMILIES = (stats.rv_continuous, stats.rv_discrete)

_ONE = np.ones(())

_MANY_TRIALS = 1000


def _log_mass(family: Any, z: Array, n: Array, p: Array) -> Array:
    """For many trials SciPy's logarithm loses digits, but the probability itself does not."""
    result = np.asarray(family._logpmf(z, n, p))
    if (n > _MANY_TRIALS).any():
        return np.where(result > -600, np.log(family._pmf(z, n, p)), result)
    return result


# SciPy's Laplace takes the log of a density that has underflowed, and its Bernoulli is slow.
_LOG_DENSITIES: dict[str, Callable[..., Array]] = {
    "laplace": lambda z: -np.abs(z) - np.log(2),
    "bernoulli": lambda z, p: np.where(z == 1, np.log(p), np.log1p(-p)),
    "binom": partial(_log_mass, stats.binom),
    "nbinom": partial(_log_mass, stats.nbinom),
}


@dataclass
class Classic(Distribution):
    """An `rv_continuous` or `rv_discrete` family, with a value for each of its own parameters."""

    family: Any
    values: dict[str, Array]

    def __post_init__(self) -> None:
        self.discrete = isinstance(self.family, stats.rv_discrete)
        self.shape = np.broadcast(*self.values.values()).shape
        # SciPy repeats this density along the whole line.
        self.circular = self.name == "vonmises"
        self.from_cdf = not self.name and has_no_density(self.family)

    @cached_property
    def name(self) -> str | None:
        """The family's name in `scipy.stats`, unless it is a user's own."""
        name = str(self.family.name)
        return name if type(getattr(stats, name, None)) is type(self.family) else None

    def same_family(self, other: Distribution) -> bool:
        """Whether only `values` can tell the two apart."""
        if not isinstance(other, Classic) or type(other.family) is not type(self.family):
            return False
        if other.family is self.family:
            return True
        ours, theirs = (d.family._updated_ctor_param().values() for d in (self, other))
        return all(
            a is b or (np.isscalar(a) and np.isscalar(b) and a == b)
            for a, b in zip(ours, theirs, strict=True)
        )

    def log_density(self, x: ArrayLike) -> Array:
        return self._log_density(np.asarray(x, dtype=float), self.values)

    def log_density_at(self, rows: Index, x: Array) -> Array:
        return self._log_density(x, self.values_at(rows))

    def members(self, shape: tuple[int, ...], rows: Index) -> "Classic":
        return Classic(
            self.family, {n: np.broadcast_to(v, shape).flat[rows] for n, v in self.values.items()}
        )

    def values_at(self, rows: Index) -> dict[str, Array]:
        return {
            n: v.reshape(()) if v.size == 1 else self.flat(v)[rows] for n, v in self.values.items()
        }

    def _split(self, values: dict[str, Array]) -> tuple[list[Array], Array, Array]:
        *shapes, loc, scale = (*values.values(), _ONE) if self.discrete else values.values()
        return shapes, loc, scale

    def _log_density(self, x: Array, values: dict[str, Array]) -> Array:
        shapes, loc, scale = self._split(values)
        if self.name:
            # SciPy's public method costs more than its formula. But a few formulas need all their
            # arguments to have one shape, which only that method arranges.
            with (
                suppress(TypeError, ValueError, LookupError, ArithmeticError),
                np.errstate(all="ignore"),
            ):
                if np.all(self.family._argcheck(*shapes)) and (scale > 0).all():
                    return self._formula(self.name, x, shapes, loc, scale)
        method = self.family.logpmf if self.discrete else self.family.logpdf
        try:
            return np.asarray(method(x, *values.values()))
        except (TypeError, ValueError):
            if self.name:
                raise
            return np.asarray(np.vectorize(self._one_log_density, "d")(x, *values.values()))

    def _formula(self, name: str, x: Array, shapes: list[Array], loc: Array, scale: Array) -> Array:
        z = (x - loc) / scale
        inside = self.family._support_mask(z, *shapes)
        if self.discrete:
            inside = inside & (z == np.floor(z))
        formula = self.family._logpmf if self.discrete else self.family._logpdf
        result = _LOG_DENSITIES.get(name, formula)(np.atleast_1d(z), *shapes) - np.log(scale)
        shape = np.broadcast(z, *shapes).shape
        if result.shape != shape:
            result = np.broadcast_to(result, shape or 1).reshape(shape).copy()
        return np.asarray(
            result if inside.all() else np.where(inside, result, np.where(np.isnan(z), z, -np.inf))
        )

    def _one_log_density(self, x: float, *values: float) -> float:
        """For a user's own density that takes one number at a time, as SciPy's `logpdf` cannot."""
        *shapes, loc, scale = (*values, 1.0) if self.discrete else values
        z = (x - loc) / scale
        if not (self.family._argcheck(*shapes) and scale > 0):
            return np.nan
        lower, upper = self.family._get_support(*shapes)
        if not lower <= z <= upper or (self.discrete and z % 1):
            return -np.inf
        try:
            if self.discrete:
                return float(self.family._logpmf(int(z), *shapes))
            return float(self.family._logpdf(z, *shapes) - np.log(scale))
        except (ArithmeticError, ValueError):  # from the math module, far out in a tail
            return np.nan

    def quantile(self, u: ArrayLike, upper: bool = False) -> Array:
        return np.asarray((self.family.isf if upper else self.family.ppf)(u, *self.values.values()))

    def support(self) -> tuple[Array, Array]:
        return self._support

    @cached_property
    def _support(self) -> tuple[Array, Array]:
        shapes, loc, scale = self._split(self.values)
        valid = self.family._argcheck(*shapes) & (scale > 0) & np.isfinite(loc + scale)
        lower, upper = (-np.pi, np.pi) if self.circular else self.family._get_support(*shapes)
        start = np.where(valid, loc, np.nan)
        return start + scale * lower, start + scale * upper

    def rounding(self) -> Array:
        # Most normalising constants hold terms like log Γ(shape), which cancel in the result.
        sizes = [np.abs(np.where(np.isinf(v), 0, v)) for v in self._split(self.values)[0]]
        if self.name in ("binom", "nbinom"):
            sizes = [np.minimum(sizes[0], _MANY_TRIALS)]
        return self.flat(sum(EPS * size * np.log1p(size) for size in sizes) if self.name else 0)

    def room(self, name: str, value: Array) -> Array:
        """How far a value of one parameter is from the edge of its domain."""
        lower, upper = _parameters(self.family)[name].endpoints
        return np.asarray(np.minimum(value - lower, upper - value))

    def smooth_domain(self, name: str) -> tuple[float, float] | None:
        """The range of a parameter, if it is one of SciPy's own and not a whole number."""
        if not self.name or (known := _parameters(self.family)[name]).integrality:
            return None
        return known.endpoints  # type: ignore[no-any-return]

    def has_quantile_formula(self) -> bool:
        return bool(self.name) and all(type(self.family)._ppf is not f._ppf for f in FAMILIES)

    def landmarks(self) -> list[Array]:
        # One of the shapes of a user's own family is often its centre.
        shapes, loc, scale = self._split(self.values)
        return super().landmarks() or [loc, *(loc + scale * shape for shape in shapes)]


def has_no_density(family: Any) -> bool:
    discrete = isinstance(family, stats.rv_discrete)
    name, base = ("_pmf", stats.rv_discrete) if discrete else ("_pdf", stats.rv_continuous)
    methods = name, name.replace("_", "_log")
    return all(getattr(type(family), method) is getattr(base, method) for method in methods)


@cache
def _parameters(family: Any) -> dict[str, Any]:
    return {each.name: each for each in family._param_info()}


def parameter_names(family: Any) -> list[str]:
    """The parameters of a classic family, in SciPy's order."""
    shapes = (family.shapes or "").replace(",", " ").split()
    return [*shapes, "loc"] if isinstance(family, stats.rv_discrete) else [*shapes, "loc", "scale"]


def classic(family: Any, /, *args: ArrayLike, **keywords: ArrayLike) -> Classic:
    """`family(*args, **keywords)`, without the cost of freezing it."""
    names = parameter_names(family)
    given = {"loc": 0.0, "scale": 1.0, **dict(zip(names, args, strict=False)), **keywords}
    # Copies, since a model may fill the same array at every call.
    values = {name: np.array(given[name], dtype=float) for name in names}
    try:
        return Classic(family, values)
    except ValueError:
        shapes = ", ".join(f"`{name}` {v.shape}" for name, v in values.items() if v.ndim)
        raise ValueError(
            f"the parameters of {family.name} have mismatched lengths: {shapes}"
        ) from None

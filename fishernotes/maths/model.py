"""Checking a model and its parameters, and calling it."""

import inspect
import math
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from .distribution import (
    FAMILIES,
    Array,
    Classic,
    Distribution,
    Model,
    adapt,
    is_frozen,
    parameter_names,
)
from .freezing import call

MAX_GRID = 1_000_000
MAX_TERMS = 100_000_000


@contextmanager
def quietly() -> Iterator[None]:
    """Far tails and trial steps overflow as a matter of course. Results are checked instead."""
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def quoted(names: Sequence[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def numbers(values: ArrayLike, what: str) -> Array:
    """`values` as an array of floats, or an error that says `what` they were."""
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError
        return array.astype(float, copy=False)
    except (TypeError, ValueError):
        raise ValueError(f"{what} must be real numbers, but got {values!r:.60}") from None


@dataclass(frozen=True)
class NamedModel:
    """A model as a function of one vector, whose entries are the parameters in `names`."""

    function: Model
    names: tuple[str, ...]

    def made_at(self, point: Iterable[object]) -> Any:
        """Whatever the user's function returns."""
        return call(self.function, **dict(zip(self.names, point, strict=True)))

    def __call__(self, point: Array) -> Distribution:
        """The distribution at a point that the user asked for."""
        try:
            made = self.made_at(point)
        except (ValueError, ArithmeticError, IndexError) as error:
            raise ValueError(
                f"the model fails at {self.describe(point)}: {str(error).rstrip('.')}. (Each "
                "parameter is one number; an array of values is a grid.)"
            ) from error
        return adapt(made)

    def checked(self, point: Array) -> Distribution:
        """The same, refusing a point outside the model's domain."""
        dist = self(point)
        if dist.size == 0:
            raise ValueError("the model describes no observations: one of its arrays is empty")
        if not dist.valid().all():
            raise ValueError(
                f"{self.describe(point)} is outside the model's domain{_culprit(dist)}"
            )
        return dist

    def check_all(self, points: Array, dist: Distribution) -> None:
        """Refuse a later point that is outside the domain. `dist` has a row for each point."""
        if len(points) > 1 and not (valid := dist.valid()).all():
            for point in points[~valid.all(axis=1)]:
                self.checked(point)

    def nearby(self, point: Array | Sequence[Array]) -> Distribution | None:
        """The distribution at a trial point, or None if the model objects to it in any way."""
        try:
            return adapt(self.made_at(point))
        except Exception:
            return None

    def describe(self, point: Array) -> str:
        return ", ".join(f"{n}={v:.10g}" for n, v in zip(self.names, point, strict=True))


def _culprit(dist: Distribution) -> str:
    if not isinstance(dist, Classic):
        return ""
    row = np.argmin(dist.valid())
    values = ", ".join(f"{name}={dist.flat(v)[row]:.10g}" for name, v in dist.values.items())
    where = f", for observation {row}" if dist.shape else ""
    if not dist.name and type(dist.family)._argcheck is stats.rv_continuous._argcheck:
        where += ". SciPy requires positive shapes unless your class defines `_argcheck`"
    return f": there is no {dist.family.name}({values}){where}"


def prepare(
    model: Model, parameters: Mapping[str, ArrayLike]
) -> tuple[NamedModel, Array, tuple[int, ...]]:
    """Check a call. Returns the model, its points as a (points, k) array, and the grid's shape."""
    _check_names(model, list(parameters))
    values = [numbers(value, f"the values of `{name}`") for name, value in parameters.items()]
    try:
        shape = np.broadcast_shapes(*{value.shape for value in values})
    except ValueError:
        shapes = ", ".join(f"`{n}` {v.shape}" for n, v in zip(parameters, values, strict=True))
        raise ValueError(
            f"the grids of parameter values have mismatched lengths: {shapes}"
        ) from None
    if (size := math.prod(shape)) > MAX_GRID:
        raise ValueError(f"the grid has {size:,.0f} points, and the limit is {MAX_GRID:,}")
    if shape and model is stats.multivariate_normal:
        raise ValueError(
            "an array of values is a grid, not a vector. Name each unknown entry, as in "
            "lambda a, b: stats.multivariate_normal([a, b], cov)"
        )
    points = np.empty((*shape, len(values)))
    for j, (name, value) in enumerate(zip(parameters, values, strict=True)):
        if value.size == 0:
            raise ValueError(f"the grid of values for `{name}` is empty")
        if not np.isfinite(value).all():
            raise ValueError(f"`{name}` must be finite, but has a NaN or infinite value")
        points[..., j] = value
    return NamedModel(model, tuple(parameters)), points.reshape(-1, len(values)), shape


def check_size(points: int, observations: int) -> None:
    if points * observations > MAX_TERMS:
        raise ValueError(
            f"{points:,} grid points × {observations:,} observations is past the limit of "
            f"{MAX_TERMS:,}"
        )


def _check_names(model: Model, given: list[str]) -> None:
    if is_frozen(model):
        raise TypeError(
            "the model is a frozen distribution, whose parameters are already fixed. Pass the "
            "family and name the unknown parameters, as in (stats.norm, loc=0, scale=1)"
        )
    if not callable(model):
        raise TypeError(
            "a model is a SciPy family, or a function from named parameters to a SciPy "
            f"distribution, but got {type(model).__name__}"
        )
    known, required, open_ended = _signature(model)
    if not given:
        raise ValueError(f"give a value to each unknown parameter; the model takes {quoted(known)}")
    if not open_ended and (unknown := [name for name in given if name not in known]):
        own = isinstance(model, FAMILIES) and not (model.shapes or hasattr(stats, model.name))
        hint = ". Name the shapes of your own class with `shapes=`" if own else ""
        raise ValueError(
            f"the model has no parameter {quoted(unknown)}; it takes {quoted(known)}{hint}"
        )
    if missing := [name for name in required if name not in given]:
        raise ValueError(
            f"the model needs a value for {quoted(missing)}. To treat a parameter as known, fix "
            "it in a lambda, as in lambda p: stats.binom(10, p)"
        )


def _signature(model: Model) -> tuple[list[str], list[str], bool]:
    """The names that a model takes, those that it needs, and whether it may take others."""
    if isinstance(model, FAMILIES):
        names = parameter_names(model)
        return names, names[: names.index("loc")], False
    if forms := getattr(model, "_parameterizations", None):
        return list(dict.fromkeys(name for form in forms for name in form.parameters)), [], False
    every = inspect.signature(model).parameters.values()
    named = [p for p in every if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    required = [p.name for p in named if p.default is p.empty]
    return [p.name for p in named], required, any(p.kind is p.VAR_KEYWORD for p in every)

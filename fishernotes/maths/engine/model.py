"""Checking a model, naming its parameters, and calling it."""

import inspect
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import BATCH, EPS, Array, numbers, quoted
from .distributions import (
    FAMILIES,
    Classic,
    Distribution,
    adapt,
    check_arguments,
    classic,
    is_distribution,
    parameter_names,
)

Function: TypeAlias = Callable[..., Any]
Shapes: TypeAlias = dict[str, tuple[int, ...]]

MAX_PARAMETERS, MAX_GRID, MAX_TERMS = 1000, 1_000_000, 100_000_000
MAX_UNMARKED = 8  # arrays whose reading has to be worked out
MOST_CONFIRMED = 64  # parameters, whose derivatives are each taken a second time
NUDGE = 1e-3  # of a parameter: enough to change a model
ALIKE = 1e-9  # of how much two results vary: a difference that may be only rounding
# Where to compare densities that have no coordinates:
_SAMPLE = np.array([-7.3, -0.41, 0, 0.037, 0.37, 1, 2, 7, 53])


@dataclass(frozen=True)
class Marked:
    """An array that the user has said how to read."""

    values: ArrayLike
    whole: bool


def vector(values: ArrayLike) -> Marked:
    """Mark an array, of any shape, as the value of one parameter.

    This is needed only for a model that would also run on a single number.

    Examples
    --------
    >>> import numpy as np
    >>> import fishernotes as fn
    >>> from scipy import stats
    >>> anchors = np.array([[0, 0], [0, 10], [10, 0], [10, 10]])
    >>> ranges = lambda p: stats.norm(np.linalg.norm(anchors - p, axis=1), 0.1)
    >>> print(fn.cramer_rao(fn.information(ranges, p=fn.vector([3, 4])))["p"].round(4))
    [0.0729 0.069 ]
    """
    return Marked(values, whole=True)


def grid(values: ArrayLike) -> Marked:
    """Mark an array as many values of a parameter that is one number, each taken in turn.

    Examples
    --------
    >>> import numpy as np
    >>> import fishernotes as fn
    >>> from scipy import stats
    >>> counts = lambda rate: stats.poisson(rate * np.array([1, 3]))
    >>> print(fn.information(counts, rate=fn.grid([1, 2]))["rate"].round(6))
    [4. 2.]
    """
    return Marked(values, whole=False)


def row_names(name: str, shape: tuple[int, ...]) -> list[str]:
    return [f"{name}{list(index)}" if shape else name for index in np.ndindex(shape)]


def keywords(shapes: Shapes, points: Array) -> dict[str, Any]:
    """(..., k) points as a value for each of the model's keywords."""
    parts = np.split(points, np.cumsum([math.prod(shape) for shape in shapes.values()]), axis=-1)
    pairs = zip(shapes.items(), parts, strict=False)
    return {name: part.reshape(points.shape[:-1] + shape)[()] for (name, shape), part in pairs}


class Model:
    """A user's model as a function of one vector, whose entries are called `names`.

    Making one checks the model at `point`. `first` is its distribution there.
    """

    def __init__(self, function: Function, shapes: Shapes, point: Array) -> None:
        self.function, self.shapes = function, shapes
        self.names = tuple(row for item in shapes.items() for row in row_names(*item))
        if len(self.names) > MAX_PARAMETERS:
            raise ValueError(
                f"{len(self.names):,} parameters is past the limit, {MAX_PARAMETERS:,}"
            )
        self.is_family = isinstance(function, FAMILIES) and not any(shapes.values())
        self.first = self(point)
        self.kind = self.first.kind
        """The kind of family, if the model does nothing but choose the coordinates of one."""
        self.takes_arrays = isinstance(self.first, Classic) and not any(shapes.values())
        """Whether one call may serve many points. That is assumed until such a call fails."""
        self.wary = False
        """Whether to confirm every derivative, at twice the cost, or only those that look odd."""
        self._vouched_for = np.array([point, point])  # the corners within which that was checked
        self._made_at, self._made_as = point.copy(), fingerprint(self.first)
        if not self.is_family:
            self._check_repeatable(point)

    def check_unchanged(self) -> None:
        """For a result that calls the model again, long after it was made."""
        if not np.array_equal(self._made_as, fingerprint(self(self._made_at)), equal_nan=True):
            raise ValueError(
                "the model has changed since this result was made, as a lambda does when a "
                "variable in it is given a new value. Bind that one: lambda mu, s=s: ..."
            )

    def _call(self, values: Mapping[str, Any]) -> Distribution:
        if self.is_family and getattr(self.function, "name", None) != "poisson_binom":
            return classic(self.function, **values)
        return adapt(self.function(**values))

    def __call__(self, point: Array) -> Distribution:
        """The distribution at a point that the user asked for, which must be in the domain."""
        try:
            dist = self._call(keywords(self.shapes, point.copy()))
        except (ValueError, ArithmeticError, IndexError, Warning) as error:
            raise ValueError(f"the model fails at {self.describe(point)}: {error}") from error
        if dist.size == 0:
            raise ValueError("the model describes no observations: one of its arrays is empty")
        if not dist.valid().all():
            raise ValueError(
                f"{self.describe(point)} is outside the model's domain: {dist.fault()}"
            )
        return dist

    def nearby(self, point: Array) -> Distribution | None:
        """The distribution at a trial point, or None if the model objects to it in any way."""
        with suppress(Exception):
            dist = self._call(keywords(self.shapes, point.copy()))
            if (dist.shape, dist.discrete) == (self.first.shape, self.first.discrete):
                return dist
        return None

    def inside(self, point: Array) -> Distribution | None:
        """The same, but None outside the domain too."""
        dist = self.nearby(point)
        return dist if dist is not None and dist.valid().all() else None

    def by_name(self, point: Array) -> dict[str, Any]:
        """The point as a user would give it: a float or an array for each keyword."""
        values = keywords(self.shapes, point.copy())
        return {name: value if value.ndim else float(value) for name, value in values.items()}

    def _check_repeatable(self, point: Array) -> None:
        # A parameter of zero can hide random numbers, so this looks beside the point if it can.
        for other in nudged(point, NUDGE), nudged(point, -NUDGE), nudged(point, NUDGE**3), point:
            if (once := self.nearby(other)) is not None:
                break
        if not np.array_equal(self._made_as, fingerprint(self.first), equal_nan=True):
            raise ValueError(
                "calling the model changes a distribution that it returned earlier. Make a new "
                "one at each call, or pass the parameters to it as shapes"
            )
        twice = self.nearby(other)
        if not (once and twice and np.array_equal(fingerprint(once), fingerprint(twice), True)):
            raise ValueError(
                "the model gives different distributions for the same parameters. If it draws "
                "random numbers, draw them once, outside it"
            )
        for values in point, nudged(point, NUDGE):
            check_arguments(partial(self.nearby, values), bool(once.event_shape))
        if once.kind != self.kind and isinstance(once, Classic):
            self.kind = None

    def coordinates(self, points: Array) -> Array:
        """(n, members, m): the family's coordinates at n points; NaN where there are none."""
        shape = len(points), self.first.size, self.first.coordinates().shape[-1]
        # A call costs as much as a few thousand numbers, so only small samples gain by arrays.
        if self.takes_arrays and len(points) > 2 and math.prod(shape[1:]) < BATCH // 16:
            with suppress(Exception):
                return self._all_at_once(points).reshape(shape)
            self.takes_arrays = False
        result = np.full(shape, np.nan)
        for row, point in zip(result, points, strict=True):
            if (dist := self.nearby(point)) and dist.kind == self.kind:
                row[:] = dist.coordinates().reshape(row.shape)
        return result

    def _all_at_once(self, points: Array) -> Array:
        """One call with a column of values for each parameter. Raises if the model cannot do it.

        A model may take arrays and yet treat them differently, as with `np.mean` or `if any`, so
        the corners of any new range of values are compared with single calls.
        """
        columns = np.empty((len(self.names), len(points) + 2))
        columns[:, :-2], columns[:, -2:] = points.T, self._vouched_for.T
        corners = np.array([columns.min(axis=1), columns.max(axis=1)])
        columns[:, -2:] = corners.T
        columns = columns.reshape(columns.shape + (1,) * len(self.first.shape))
        columns.flags.writeable = False
        dist = self._call(dict(zip(self.names, columns, strict=True)))
        one, result = self.first.coordinates().shape, dist.coordinates()
        if dist.shape == self.first.shape + columns.shape[1:]:  # as a list of means gives
            result = np.moveaxis(result.reshape(*one[:-1], -1, one[-1]), -2, 0)
        result = np.broadcast_to(result, (len(points) + 2, *one))
        if dist.kind != self.kind:
            raise ValueError("the family depends on the parameters")
        if not self.is_family and not np.array_equal(corners, self._vouched_for):
            singly = [self._call(keywords(self.shapes, c)).coordinates() for c in corners.copy()]
            if not _alike(result[-2:], np.array(singly)):
                raise ValueError("arrays are treated differently")
            self._vouched_for = corners
        return result[:-2]

    def describe(self, point: Array) -> str:
        shown = [f"{name}={value:.10g}" for name, value in zip(self.names, point, strict=True)]
        return ", ".join(shown if len(shown) <= 8 else [*shown[:6], "…"])


def fingerprint(dist: Distribution, x: Array = _SAMPLE) -> Array:
    """(members, n): numbers that tell one distribution from another."""
    if dist.event_shape or (dist.kind and dist.familiar):
        return dist.coordinates().reshape(dist.size, -1)
    return dist.log_density_at(np.arange(dist.size), np.tile(x, (dist.size, 1)))


def nudged(values: Array, share: float) -> Array:
    """Nearby values, no two of them moved alike."""
    uneven = np.random.default_rng(0).uniform(0.5, 1, values.shape)
    return np.asarray(values + share * uneven * np.where(values == 0, 1, values))


def _alike(ours: Array, theirs: Array) -> bool:
    """Whether two stacks of results differ only by rounding, compared with how much they vary."""
    allowed = ALIKE * np.fmin(np.ptp(theirs, axis=0), np.abs(theirs)) + 64 * EPS * np.abs(theirs)
    same = (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))
    return bool((same | (np.abs(ours - theirs) <= allowed)).all())


def prepare(
    function: Function, parameters: Mapping[str, Any], grids: bool = True, wary: bool = False
) -> tuple[Model, Array, tuple[int, ...]]:
    """Check a call. Returns the model, its (points, k) values, and the shape of their grid."""
    check_names(function, list(parameters))
    values, whole, unmarked = {}, set(), []
    for name, given in parameters.items():
        marked = isinstance(given, Marked)
        values[name] = numbers(given.values if marked else given, f"the values of `{name}`")
        if values[name].size == 0:
            raise ValueError(f"the array of values for `{name}` is empty")
        if not np.isfinite(values[name]).all():
            raise ValueError(f"`{name}` must be finite, but has a NaN or infinite value")
        if marked and given.whole:
            whole.add(name)
        elif not marked and values[name].ndim and not parameter_names(function):
            unmarked.append(name)
    if unmarked:
        whole |= _taken_whole(function, values, whole, unmarked) if grids else set(unmarked)
    gridded = {name: value.shape for name, value in values.items() if name not in whole}
    try:
        shape = np.broadcast_shapes(*gridded.values())
    except ValueError:
        raise ValueError(f"the grids of values have mismatched lengths: {gridded}") from None
    if shape and not grids:
        raise ValueError("each parameter is one number here, or one array marked with `fn.vector`")
    if (size := math.prod(shape)) > MAX_GRID:
        raise ValueError(f"the grid has {size:,} points, and the limit is {MAX_GRID:,}")
    columns = [
        np.tile(v.ravel(), (size, 1)) if name in whole else np.broadcast_to(v, shape).ravel()
        for name, v in values.items()
    ]
    points = np.column_stack(columns)
    shapes = {name: value.shape if name in whole else () for name, value in values.items()}
    model = Model(function, shapes, points[0])
    model.wary = wary and len(model.names) <= MOST_CONFIRMED
    check_size(size, model.first.size)
    return model, points, shape


def check_size(points: int, observations: int) -> None:
    if points * observations > MAX_TERMS:
        raise ValueError(
            f"{points:,} grid points × {observations:,} observations is past the limit of "
            f"{MAX_TERMS:,}"
        )


def _taken_whole(
    function: Function, values: dict[str, Array], whole: set[str], unmarked: list[str]
) -> set[str]:
    """The fewest unmarked arrays that the model must be given whole. The rest are grids."""
    if len(unmarked) > MAX_UNMARKED:
        raise ValueError(f"mark each of {quoted(unmarked)} with `fn.vector` or `fn.grid`")
    readings = (set(c) for n in range(len(unmarked) + 1) for c in combinations(unmarked, n))
    chosen = next((r for r in readings if _trial(function, values, whole | r)), None)
    if chosen is None:  # Then the model is at fault, and calling it will say how.
        return set(unmarked) if all(v.size <= MAX_PARAMETERS for v in values.values()) else set()
    grids = [name for name in unmarked if name not in chosen]
    # Each grid alone, and all of them together, might have been meant whole.
    for names in dict.fromkeys([*((name,) for name in grids), tuple(grids)]):
        small = names and max(values[name].size for name in names) <= MAX_PARAMETERS
        if small and _has_two_meanings(function, values, whole | chosen, names):
            raise ValueError(
                f"`{names[0]}` is an array, and the model runs both on its entries and on the "
                f"whole, with different meanings. Write {names[0]}=fn.vector(...) for one "
                f"parameter with many entries, or {names[0]}=fn.grid(...) for many values in turn"
            )
    return chosen


def _trial(
    function: Function, values: dict[str, Array], whole: set[str], entry: int = 0
) -> Distribution | None:
    """The model given some arrays whole and one entry of the rest, or None if it objects."""
    given = {n: v.copy() if n in whole else v.flat[entry % v.size] for n, v in values.items()}
    with suppress(Exception):
        return adapt(function(**given))
    return None


def _has_two_meanings(
    function: Function, values: dict[str, Array], whole: set[str], names: tuple[str, ...]
) -> bool:
    """Whether a call on these arrays gives anything but the stack of calls on their entries."""
    arrays = {name: nudged(values[name], NUDGE) for name in names}
    known = {name: v if name in whole else v.ravel()[:1] for name, v in values.items()}
    if (together := _trial(function, known | arrays, whole | set(names))) is None:
        return False
    entries = dict(zip(names, np.broadcast_arrays(*arrays.values()), strict=True))
    count = entries[names[0]].size
    first, last = (_trial(function, known | entries, whole, entry) for entry in (0, count - 1))
    if not (first and last):
        return False
    stack, start, end = (fingerprint(dist).ravel() for dist in (together, first, last))
    size = len(start)
    fits = len(end) == size and len(stack) in (size, count * size)
    fits &= together.event_shape == first.event_shape
    return not (fits and _alike(np.array([stack[:size], stack[-size:]]), np.array([start, end])))


def check_names(function: Function, given: list[str]) -> None:
    if is_distribution(function):
        raise TypeError(
            "the model is a frozen distribution, whose parameters are already fixed. Pass the "
            "family and name the unknown parameters, as in (stats.norm, loc=0, scale=1)"
        )
    if not callable(function):
        raise TypeError(
            "a model is a SciPy family, or a function from named parameters to a SciPy "
            f"distribution, but got {type(function).__name__}"
        )
    known, required = parameter_names(function) or signature(function, given)
    if not given:
        raise ValueError(f"give a value to each unknown parameter; the model takes {quoted(known)}")
    if unknown := [name for name in given if name not in known]:
        raise ValueError(f"the model has no parameter {quoted(unknown)}; it takes {quoted(known)}")
    if missing := [name for name in required if name not in given]:
        raise ValueError(
            f"the model needs a value for {quoted(missing)}. To treat a parameter as known, fix "
            "it in a lambda, as in lambda p: stats.binom(10, p)"
        )


def signature(function: Function, offered: list[str]) -> tuple[list[str], list[str]]:
    """The names that a function takes, counting those `offered` to its **, and those it needs."""
    every = inspect.signature(function).parameters.values()
    named = [p for p in every if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    extra = offered if any(p.kind is p.VAR_KEYWORD for p in every) else []
    return [p.name for p in named] + extra, [p.name for p in named if p.default is p.empty]

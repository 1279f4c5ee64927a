"""Dual numbers: exact derivatives of a NumPy expression, from one evaluation of it.

They allow smooth, elementwise arithmetic, `np.where`, and an `if` away from its corner.
Anything else raises `TypeError`, and the caller takes differences instead.

Each number has a twin whose every result is nudged. The gap between the two shows how much the
expression magnifies rounding errors, as 1 − exp(−x) does for small x.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from types import FunctionType, SimpleNamespace
from typing import Any, NoReturn, cast

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from scipy import special

from .differences import EPS
from .freezing import call
from .interface import Array

_NUDGE = 256  # in rounding errors; large enough not to be rounded away itself

# The derivative with respect to each input, from the result r and the inputs.
_PARTIALS: dict[np.ufunc, list[Callable[..., Any]]] = {
    np.add: [lambda r, x, y: 1, lambda r, x, y: 1],
    np.subtract: [lambda r, x, y: 1, lambda r, x, y: -1],
    np.multiply: [lambda r, x, y: y, lambda r, x, y: x],
    np.divide: [lambda r, x, y: 1 / y, lambda r, x, y: -r / y],
    np.power: [lambda r, x, y: y * x ** (y - 1), lambda r, x, y: special.xlogy(r, x)],
    np.logaddexp: [lambda r, x, y: np.exp(x - r), lambda r, x, y: np.exp(y - r)],
    np.maximum: [lambda r, x, y: _step(x - y), lambda r, x, y: _step(y - x)],
    np.minimum: [lambda r, x, y: _step(y - x), lambda r, x, y: _step(x - y)],
    np.negative: [lambda r, x: -1],
    np.absolute: [lambda r, x: x / r],
    np.square: [lambda r, x: 2 * x],
    np.sqrt: [lambda r, x: 0.5 / r],
    np.exp: [lambda r, x: r],
    np.expm1: [lambda r, x: np.exp(x)],
    np.log: [lambda r, x: 1 / x],
    np.log10: [lambda r, x: 1 / (x * np.log(10))],
    np.log1p: [lambda r, x: 1 / (1 + x)],
    np.sin: [lambda r, x: np.cos(x)],
    np.cos: [lambda r, x: -np.sin(x)],
    np.tanh: [lambda r, x: np.cosh(x) ** -2],
    np.arctan: [lambda r, x: 1 / (1 + x**2)],
    special.expit: [lambda r, x: r * special.expit(-x)],
    special.ndtr: [lambda r, x: np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi)],
    special.gamma: [lambda r, x: r * special.digamma(x)],
}
_COMPARISONS = (np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal)

# The math module's functions take only floats. These of NumPy's take their place.
_LIKE_MATH = {
    ufunc.__name__: ufunc for ufunc in _PARTIALS if ufunc.nin == 1 and ufunc.__name__ in vars(math)
}
_STAND_INS = {id(vars(math)[name]): ufunc for name, ufunc in _LIKE_MATH.items()} | {
    id(math): SimpleNamespace(**vars(math) | _LIKE_MATH)
}


def _step(gap: Array) -> Array:
    return np.asarray(np.heaviside(gap, np.nan))  # A corner has no derivative.


class ForkError(TypeError):
    """An `if` went one way at the `chosen` points, and the other way at the rest."""

    def __init__(self, chosen: np.ndarray) -> None:
        self.chosen = chosen


class Dual(NDArrayOperatorsMixin):
    """Arrays of shape (twins, points, *observations), where any axis may have length 1."""

    __pandas_priority__ = 5000  # Otherwise a pandas column would put one of these in every row.

    def __init__(self, value: Array, slopes: dict[int, Any], steps: Iterator[int]) -> None:
        """`slopes` holds the derivative with respect to each parameter that has had an effect."""
        self._value, self._slopes, self._steps = value, slopes, steps
        self._origin: tuple[Any, ...] = ()

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> "Dual":
        if not (ufunc in _PARTIALS or ufunc in _COMPARISONS) or method != "__call__" or options:
            self._refuse()
        values = [self._values_of(x) for x in inputs]
        result = ufunc(*values)
        if ufunc in _COMPARISONS:
            if np.equal(*values).any() or (result[0] != result[1]).any():  # on a corner
                self._refuse()
            return Dual(result, {}, self._steps)
        # Multiples of the golden ratio keep the nudges unlike, so that two cannot cancel.
        result[1] *= 1 + _NUDGE * EPS * (0.5 + next(self._steps) * 0.618034 % 1)
        slopes: dict[int, Any] = {}
        for x, partial in zip(inputs, _PARTIALS[ufunc], strict=True):
            if isinstance(x, Dual):
                factor = partial(result, *values)
                for j, slope in x._slopes.items():
                    term = slope if isinstance(factor, int) and factor == 1 else factor * slope
                    slopes[j] = slopes[j] + term if j in slopes else term
        made = Dual(result, slopes, self._steps)
        if ufunc in (special.expit, special.ndtr, np.add, np.subtract, np.divide):
            made._origin = ufunc, *inputs
        return made

    def __array_function__(self, function: Any, types: Any, inputs: Any, options: Any) -> "Dual":
        if function is not np.where or getattr(inputs[0], "_slopes", None):
            self._refuse()
        chosen, yes, no = inputs
        return self.choose(self._values_of(chosen), yes, no)

    def choose(self, chosen: np.ndarray, yes: Any, no: Any) -> "Dual":
        first, second = (getattr(x, "_slopes", {}) for x in (yes, no))
        slopes = {j: np.where(chosen, first.get(j, 0), second.get(j, 0)) for j in first | second}
        value = np.where(chosen, self._values_of(yes), self._values_of(no))
        return Dual(value, slopes, self._steps)

    def __bool__(self) -> bool:
        chosen = self._value[0].ravel() != 0
        if self._slopes or len(chosen) > self._value.shape[1]:
            self._refuse()
        # Forks that each peel off a few points would take quadratic time.
        if 1 / 20 < chosen.mean() < 19 / 20:
            raise ForkError(chosen)
        if chosen.any() != chosen.all():
            self._refuse()
        return bool(chosen[0])

    def _values_of(self, x: Any) -> Array:
        if isinstance(x, Dual):
            return x._value
        # Subclasses and pandas columns have arithmetic of their own, with masks or labels.
        plain = type(x) is np.ndarray or isinstance(x, (np.number, int, float))
        if not plain or np.ndim(x) > self._value.ndim - 2:
            self._refuse()
        return np.asarray(x).astype(float, casting="same_kind", copy=False)

    def _refuse(self, *args: Any, **options: Any) -> NoReturn:
        raise TypeError("dual numbers allow only smooth, elementwise arithmetic")

    __array__ = _refuse

    def complement(self) -> "Dual | None":
        """1 minus this, with all its digits, if this is written in a usual way for a chance."""
        match self._origin:
            case special.expit | special.ndtr as link, x:
                return cast(Dual, link(-x))
            case np.subtract, int() | float() as one, Dual() as rest if one == 1:
                return rest
            case np.divide, part, Dual(_origin=(np.add, a, b)) as whole:
                if self._same(part, a) or self._same(part, b):
                    return cast(Dual, (b if self._same(part, a) else a) / whole)
        return None

    def _same(self, x: Any, y: Any) -> bool:
        """Whether two terms are one constant, or agree in their values and slopes."""
        if not (isinstance(x, Dual) and isinstance(y, Dual)):
            return isinstance(x, int | float) and isinstance(y, int | float) and x == y
        ours, theirs = ([d.value(), *d.slopes().values()] for d in (x, y))
        alike = (np.array_equal(a[0], b[0]) for a, b in zip(ours, theirs, strict=True))
        return list(x._slopes) == list(y._slopes) and all(alike)

    def at_first_point(self) -> Array:
        return np.asarray(self._value[0, 0])

    def value(self) -> tuple[Array, Array]:
        """The value and its rounding error."""
        return _with_error(self._value.astype(float, copy=False))

    def slopes(self) -> dict[int, tuple[Array, Array]]:
        """Each derivative and its rounding error."""
        ndim = self._value.ndim
        return {j: _with_error(np.array(s, ndmin=ndim, copy=None)) for j, s in self._slopes.items()}


def _with_error(twins: Array) -> tuple[Array, Array]:
    return twins[0], np.abs(twins[-1] - twins[0]) / _NUDGE


def call_with_duals(
    function: Callable[..., Any], names: Sequence[str], points: Array, ndim: int
) -> Any:
    """Call it with a dual number for each column of `points`. Its arrays have `ndim` axes."""
    columns, steps = np.array([points.T, points.T]), count()
    duals = {
        name: Dual(columns[:, j].reshape(2, -1, *[1] * ndim), {j: 1.0}, steps)
        for j, name in enumerate(names)
    }
    return call(_without_math(function), **duals)


def _without_math(function: Any, depth: int = 2) -> Any:
    """A copy of the function, and of its helpers, in which `math.exp` and the like mean NumPy's."""
    if id(function) in _STAND_INS:
        return _STAND_INS[id(function)]
    if not (isinstance(function, FunctionType) and depth):
        return function
    code, scope = function.__code__, function.__globals__
    swaps = {n: _without_math(scope[n], depth - 1) for n in code.co_names if n in scope}
    if all(swap is scope[name] for name, swap in swaps.items()):
        return function
    copy = FunctionType(code, scope | swaps, None, function.__defaults__, function.__closure__)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy

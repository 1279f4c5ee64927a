"""Dual numbers: exact derivatives of a NumPy expression, from one evaluation of it.

Only smooth, elementwise arithmetic is allowed. Anything else, such as a comparison, a sum or
`math.exp`, raises `TypeError`, and the caller takes differences instead.

Each number has a twin whose every result is nudged. The gap between the two shows how much the
expression magnifies rounding errors, as 1 − exp(−x) does for small x.
"""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from scipy import special

from .differences import EPS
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
    special.expit: [lambda r, x: r * (1 - r)],
    special.ndtr: [lambda r, x: np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi)],
}


class Dual(NDArrayOperatorsMixin):
    """Arrays of shape (twins, points, *observations), where any axis may have length 1."""

    __pandas_priority__ = 5000  # Otherwise a pandas column would put one of these in every row.

    def __init__(self, value: Array, slopes: dict[int, Any], steps: Iterator[int]) -> None:
        """`slopes` holds the derivative with respect to each parameter that has had an effect."""
        self._value, self._slopes, self._steps = value, slopes, steps

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> "Dual":
        if ufunc not in _PARTIALS or method != "__call__" or options:
            self._refuse()
        values = [x._value if isinstance(x, Dual) else self._constant(x) for x in inputs]
        result = ufunc(*values)
        # Multiples of the golden ratio keep the nudges unlike, so that two cannot cancel.
        result[1] *= 1 + _NUDGE * EPS * (0.5 + next(self._steps) * 0.618034 % 1)
        slopes: dict[int, Any] = {}
        for x, partial in zip(inputs, _PARTIALS[ufunc], strict=True):
            if isinstance(x, Dual):
                factor = partial(result, *values)
                for j, slope in x._slopes.items():
                    term = slope if isinstance(factor, int) and factor == 1 else factor * slope
                    slopes[j] = slopes[j] + term if j in slopes else term
        return Dual(result, slopes, self._steps)

    def _constant(self, x: Any) -> Array:
        # Subclasses and pandas columns have arithmetic of their own, with masks or labels.
        plain = type(x) is np.ndarray or isinstance(x, (np.number, int, float))
        if not plain or np.ndim(x) > self._value.ndim - 2:
            self._refuse()
        return np.asarray(x).astype(float, casting="same_kind", copy=False)

    def _refuse(self, *args: Any, **options: Any) -> NoReturn:
        raise TypeError("dual numbers allow only smooth, elementwise arithmetic")

    __array__ = __array_function__ = __bool__ = _refuse

    def at_first_point(self) -> Array:
        return np.asarray(self._value[0, 0])

    def value(self) -> tuple[Array, Array]:
        """The value and its rounding error."""
        return _with_error(self._value)

    def slopes(self) -> dict[int, tuple[Array, Array]]:
        """Each derivative and its rounding error."""
        ndim = self._value.ndim
        return {j: _with_error(np.array(s, ndmin=ndim, copy=None)) for j, s in self._slopes.items()}


def _with_error(twins: Array) -> tuple[Array, Array]:
    return twins[0], np.abs(twins[-1] - twins[0]) / _NUDGE


def variables(points: Array, ndim: int) -> list[Dual]:
    """A dual number for each column of `points`, to meet arrays of up to `ndim` dimensions."""
    columns, steps = np.array([points.T, points.T]), count()
    return [
        Dual(columns[:, j].reshape(2, -1, *[1] * ndim), {j: 1.0}, steps)
        for j in range(points.shape[1])
    ]

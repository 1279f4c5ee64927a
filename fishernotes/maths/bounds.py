"""The Cramér–Rao bound."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .engine import ACCURACY, Array, Index, diagonal, entry_sizes, numbers, quoted, relative
from .engine.differences import differentiate
from .engine.matrices import Matrices, spreads, without_units
from .engine.model import Shapes, keywords, row_names, signature
from .engine.tables import Cells, Table, grid_cells, without_dust
from .errors import NotAccurateError, NotIdentifiedError
from .results import BOUND_ACCURACY, LEAST_ERROR, Information, indefinite, rows_named

INVOLVED = 1e-5  # the least share of a blind direction for which a parameter is named
MOST_NAMED = 8
LEAST_TILT = 1e-10  # the angle by which rounding alone may have turned a blind direction


@dataclass(frozen=True, repr=False, eq=False)
class Bound(Table):
    """The least covariance of unbiased estimators. `np.asarray` gives the covariance.

    `bound["a"]` is the standard error of `a`, or an array of them if `a` is an array.

    Attributes
    ----------
    covariance : ndarray, shape (..., k, k)
    names : tuple of str
        What is estimated, in order.
    basis : str
        The data that the bound is for, in words.
    error : float
        An estimate of the largest relative error of a variance, which is at most 1e-3.
    at : dict
        The value of each thing estimated, unless the bound is from a plain matrix.
    """

    covariance: Array
    names: tuple[str, ...]
    basis: str
    error: float
    at: Mapping[str, Array] = field(default_factory=dict)
    shapes: Shapes = field(default_factory=dict)

    __iter__ = None

    @property
    def standard_errors(self) -> Array:
        """The square roots of the diagonal, of shape (..., k)."""
        return np.sqrt(diagonal(self.covariance))

    @property
    def correlations(self) -> Array:
        """The covariance divided by the standard errors, of shape (..., k, k)."""
        return without_units(self.covariance)

    def __getitem__(self, name: str) -> Any:
        errors = self.standard_errors[..., rows_named(self.names, name)]
        whole = errors.shape[-1] == np.prod(shape := self.shapes.get(name, ()))
        return errors.reshape(errors.shape[:-1] + shape)[()] if whole else errors

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.covariance, dtype=dtype, copy=copy)

    def _table(self) -> Cells:
        title = f"Cramér–Rao bound {self.basis}"
        if self.covariance.ndim > 2:
            columns = [f"SE of {name}" for name in self.names]
            return grid_cells(title, self.covariance.shape[:-2], columns, self.standard_errors)
        columns = ["standard error", *(f"cov {name}" for name in self.names)]
        values = np.column_stack([self.standard_errors, without_dust(self.covariance, 1e-9)])
        return title, self.names, columns, values


@np.errstate(all="ignore")
def cramer_rao(
    information: Information | ArrayLike,
    /,
    n: float | None = None,
    of: Callable[..., ArrayLike] | None = None,
) -> Bound:
    r"""The least covariance that an unbiased estimator can have (Rao, 1945; Cramér, 1946).

    .. math:: \mathrm{Cov}(\hat\theta) \succeq (nI)^{-1}, \qquad
              \mathrm{Cov}(\hat g) \succeq G\,(nI)^{-1} G^\top, \quad
              G = \partial g / \partial\theta

    The whole matrix is inverted, so each standard error allows for the other parameters being
    unknown. The result does not depend on their units.

    Parameters
    ----------
    information : Information or array_like
        A result of `information` or `observed_information`, or a plain (..., k, k) matrix.
    n : float, optional
        The number of independent observations, for information that is per observation; 1 by
        default. Information that is already for a whole sample refuses any other `n`.
    of : callable, optional
        A function g of some of the parameters, taken by name, that returns one number or several.
        The bound is then for estimating g, which may be identified though the parameters are not.

    Raises
    ------
    NotIdentifiedError
        If the information is zero, to within its error, in a direction that matters.
    ValueError
        If the matrix is not symmetric, is negative in some direction, or is so nearly singular
        that a variance may be wrong by more than 1e-3.

    Examples
    --------
    >>> import fishernotes as fn
    >>> from scipy import stats
    >>> info = fn.information(stats.gamma, a=5, scale=2)
    >>> print(fn.cramer_rao(info, n=100).standard_errors.round(4).tolist())
    [0.6848, 0.2882]
    >>> mean = lambda a, scale: a * scale
    >>> print(fn.cramer_rao(info, n=100, of=mean).standard_errors.round(4).tolist())
    [0.4472]
    """
    result = information if isinstance(information, Information) else None
    matrices = result.matrices if result else check_matrix(information)
    k = matrices.matrix.shape[-1]
    names = result.names if result else tuple(f"θ{j + 1}" for j in range(k))
    count, basis = _sample_size(n, result)
    if matrices.indefinite:
        raise indefinite()
    at, shapes = (result.at, result.shapes) if result else ({}, {})
    gradient, gradient_error = np.eye(k), np.zeros((k, k))
    if of is not None:
        if result is None:
            raise ValueError("`of` needs the parameters' values, which a plain matrix lacks")
        at, shapes, gradient, gradient_error = _linearise(of, result)

    inverse = matrices.inverse()
    _check_identified(matrices, inverse.blind, gradient, gradient_error, names)
    root = gradient @ inverse.root
    covariance = root @ root.mT
    drift = np.linalg.norm(gradient_error @ np.abs(inverse.root), axis=-1)
    from_gradient = 2 * relative(drift, np.sqrt(diagonal(covariance))).max()
    if not from_gradient < BOUND_ACCURACY and inverse.error.max() < ACCURACY:
        raise NotAccurateError("`of` is rounded into steps, or loses too many digits for its slope")
    error = float(inverse.error.max() + from_gradient)
    if not (error <= BOUND_ACCURACY and np.isfinite(covariance).all()):
        raise NotAccurateError(
            "the information is so nearly singular that its inverse could not be computed to a "
            "relative error of 1e-3. Centre and scale the covariates, or fix a parameter"
        )
    return Bound(covariance / count, tuple(at) or names, basis, max(error, LEAST_ERROR), at, shapes)


def _check_identified(
    matrices: Matrices, blind: Array, gradient: Array, gradient_error: Array, names: Sequence[str]
) -> None:
    """What is estimated must not change along any blind direction."""
    units = spreads(matrices.matrix)
    size = np.linalg.norm(gradient / units[..., None, :], axis=-1, keepdims=True)
    tilt = np.clip(100 * matrices.relative_error().max(), LEAST_TILT, ACCURACY)
    allowed = 10 * gradient_error @ np.abs(blind) + size * tilt
    # A parameter with no information at all has no units, and its direction is exact.
    allowed *= (diagonal(matrices.matrix)[..., None, :] > 0) @ np.abs(blind) > 0
    if (unseen := (np.abs(gradient @ blind) > allowed).any(axis=-2)).any():
        *point, column = np.argwhere(unseen)[0].tolist()
        raise _not_identified(blind[*point, :, column], units[*point], names, point)


def check_matrix(information: Any) -> Matrices:
    """A user's own (..., k, k) matrices, if they are symmetric."""
    matrix = numbers(information, "the entries of an information matrix")
    matrix = matrix.reshape(1, 1) if matrix.ndim == 0 else matrix
    if matrix.ndim < 2 or matrix.shape[-1] != matrix.shape[-2] or matrix.size == 0:
        raise ValueError(f"an information matrix is square, but this has shape {matrix.shape}")
    if not np.isfinite(matrix).all():
        raise ValueError("the information matrix has a NaN or infinite entry")
    if ((skew := np.abs(matrix - matrix.mT)) > ACCURACY * entry_sizes(matrix)).any():
        raise ValueError("an information matrix is symmetric, but this one is not")
    # Its entries are sums, each of which has been rounded many times.
    return Matrices.of((matrix + matrix.mT) / 2, skew + LEAST_ERROR * entry_sizes(matrix))


def _not_identified(
    direction: Array, units: Array, names: Sequence[str], point: list[int]
) -> NotIdentifiedError:
    involved = np.flatnonzero(np.abs(direction * units) > INVOLVED).tolist()
    direction = direction[involved] * np.sign(direction[involved[0]])
    direction /= np.abs(direction).min()
    where = f" at grid point {point}" if point else ""
    if len(involved) == 1:
        return NotIdentifiedError(
            f"the information about `{names[involved[0]]}` is zero{where}: to first order it does "
            "not change the distribution. Fix it, or change the design"
        )
    more = ", …" * (len(involved) > MOST_NAMED)
    listed = ", ".join(names[j] for j in involved[:MOST_NAMED]) + more
    steps = ", ".join(f"{step:.4g}" for step in direction[:MOST_NAMED]) + more
    return NotIdentifiedError(
        f"the information is zero along the direction ({listed}) = ({steps}){where}: the data "
        "cannot tell apart values that differ that way, or too faintly to compute. Fix one of "
        "these parameters, centre the covariates, or change the design"
    )


def _sample_size(n: float | None, result: Information | None) -> tuple[float, str]:
    if n is not None and not (numbers(n, "`n`").ndim == 0 and 0 < n < np.inf):
        raise ValueError(f"`n` is a number of observations, so one positive number, but got {n!r}")
    if result is not None and result.observations is not None:
        if n not in (None, 1):
            raise ValueError(
                f"this information is already for the whole sample of {result.observations:,} "
                f"observations, so leave out `n`. For {n:g} repeats of that sample, multiply it "
                "by that number, before adding any prior"
            )
        prior = " with a prior" * result.has_prior
        return 1, f"for the whole sample (n = {result.observations:,.10g}){prior}"
    if n is None:
        return 1, "for one observation" if result else "from the matrix as given"
    return n, f"for n = {n:,.10g}"


def _linearise(
    function: Callable[..., ArrayLike], result: Information
) -> tuple[dict[str, Array], Shapes, Array, Array]:
    """A function's values by name, its shape, its (*grid, m, k) gradient, and the error in that."""
    given, grid = result.point, result.matrix.shape[:-2]
    taken, required = signature(function, list(given))
    shapes = {name: result.shapes[name] for name in given if name in taken}
    if (strangers := [name for name in required if name not in given]) or not shapes:
        raise ValueError(
            f"`of` takes {quoted(strangers) or 'none of them'}, but the parameters are "
            f"{quoted(given)}"
        )
    rows = [row for item in shapes.items() for row in row_names(*item)]
    steps = np.equal.outer(result.names, rows).astype(float)
    points = np.concatenate([np.reshape(given[name], (*grid, -1)) for name in shapes], axis=-1)

    def call(point: Array) -> Array:
        return numbers(function(**keywords(shapes, point.copy())), "the values of `of`")

    shape = call(points.reshape(-1, len(rows))[0]).shape
    found = [_gradient(call, point, steps) for point in points.reshape(-1, len(rows))]
    values, gradient, error = (
        np.reshape(each, grid + each[0].shape) for each in zip(*found, strict=True)
    )
    label = getattr(function, "__name__", "g").replace("<lambda>", "g")
    shape = shape if values.shape[-1] > 1 else ()
    return (
        dict(zip(row_names(label, shape), np.moveaxis(values, -1, 0), strict=True)),
        {label: shape},
        gradient,
        error,
    )


def _gradient(
    call: Callable[[Array], Array], point: Array, steps: Array
) -> tuple[Array, Array, Array]:
    """The m values of a function, their (m, k) slopes along `steps`, and the errors in those."""
    centre = call(point).ravel()
    # Each output has its own units, so each finds its own step. Those that agree share calls.
    output, axis = np.divmod(np.arange(len(centre) * len(steps)), len(steps))

    @cache
    def nearby(j: int, shift: float) -> Array:
        with suppress(ValueError, ArithmeticError):
            return call(point + shift * steps[j]).ravel()
        return centre * np.nan

    def moved(index: Index, shifts: Array) -> Array:
        each = np.vectorize(lambda i, shift: nearby(int(axis[i]), shift)[output[i]], otypes=[float])
        return np.asarray(each(index, shifts))[..., None]

    slope = differentiate(
        moved, (steps @ np.nan_to_num(point))[axis], centre[output, None], wary=True
    )
    if slope.corner.any() or not np.isfinite(centre).all():
        raise ValueError("`of` is not finite and differentiable at these parameter values")
    return centre, slope.value.reshape(len(centre), -1), slope.error.reshape(len(centre), -1)

"""Expected Fisher information of any model."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from . import regularity
from .chain import chain_rule
from .distribution import Array, Classic, Distribution, Model, Multinormal
from .dual import ForkError
from .errors import NotAccurateError, NotRegularError, inaccurate
from .model import NamedModel, check_size, prepare, quietly
from .results import Information
from .score_variance import score_variance
from .stencil import linearise_multinormal
from .tangent import linearise
from .variation import ModelVariation

_CHUNK = 20_000  # grid points × observations held at once


def information(model: Model, /, **parameters: ArrayLike) -> Information:
    r"""The expected Fisher information of a model: the variance of its score.

    .. math:: I_{ij}(\theta) = \mathrm{E}\left[\partial_i \log p(X; \theta)\,
              \partial_j \log p(X; \theta)\right]

    Parameters
    ----------
    model : callable
        A `scipy.stats` family, or any function from named parameters to a SciPy distribution:
        classic or new, continuous or discrete, your own subclass, a `Mixture` or a multivariate
        normal. An array-valued distribution is a sample of independent observations, whose
        information adds up.
    **parameters : float or array_like
        The value of each unknown parameter. Arrays broadcast together into a grid. To treat a
        parameter as known, fix it in a lambda.

    Returns
    -------
    Information
        With `matrix`, of shape (..., k, k); the `names` of its rows; and `error`, an estimate of
        its relative error, which is at most 1e-6. It is per observation, or for the whole sample
        if the model is array-valued.

    Raises
    ------
    NotRegularError
        If a parameter moves an edge or jump of the density that holds too much probability, sits
        on the edge of its domain, takes whole numbers only, or has infinite information.
    ValueError
        If a name is unknown, a value is outside its domain, or an error of 1e-6 cannot be reached.
        Also past the limits: 1,000,000 grid points, 100,000,000 grid points × observations, or a
        discrete distribution spread over more than 1,048,576 values (the Poisson, binomial and
        geometric have no such limit, and a power-law tail is extrapolated).
    TypeError
        If `model` is a frozen distribution, or does not return a distribution.

    Examples
    --------
    >>> import fishernotes as fn
    >>> from scipy import stats
    >>> fn.information(stats.gamma, a=5, scale=2)
    Fisher information per observation, at a = 5, scale = 2
                  a  scale
    a      0.221323    0.5
    scale       0.5   1.25

    Any parametrisation is a lambda, and an array of values is a grid.

    >>> coin = lambda odds: stats.bernoulli(odds / (1 + odds))
    >>> fn.information(coin, odds=[1, 3]).matrix.round(4).tolist()
    [[[0.25]], [[0.0208]]]
    """
    named, points, grid = prepare(model, parameters)
    matrix, error, first = _over_grid(named, points, by_term=False)
    k = len(named.names)
    return Information(
        matrix.reshape(*grid, k, k),
        named.names,
        error,
        dict(zip(named.names, points.T.reshape(k, *grid), strict=True)),
        first.size if first.shape else None,
    )


def information_terms(model: Model, /, **parameters: ArrayLike) -> Array:
    """The unsummed terms, (*grid, *observations, k, k), each accurate relative to the sum."""
    named, points, grid = prepare(model, parameters)
    terms, _, first = _over_grid(named, points, by_term=True)
    return terms.reshape(*grid, *first.shape, *terms.shape[-2:])


def information_where_possible(model: Model, parameters: Mapping[str, ArrayLike]) -> Array:
    """The (*grid, k, k) matrices, with NaN at the points that `information` would refuse."""
    named, points, grid = prepare(model, parameters)
    k = len(named.names)

    def attempt(points: Array) -> Array:
        try:
            return _over_grid(named, points, by_term=False, blame=False)[0]
        except ValueError:
            if len(points) == 1:
                return np.full((1, k, k), np.nan)
        return np.concatenate([attempt(half) for half in np.array_split(points, 2)])

    return attempt(points).reshape(*grid, k, k)


def _over_grid(
    model: NamedModel, points: Array, by_term: bool, blame: bool = True
) -> tuple[Array, float, Distribution]:
    with quietly():
        first = model.checked(points[0])
        check_size(len(points), first.size)
        length = max(_CHUNK // first.size, 1)
        solve = _blaming if blame else _at_points
        parts = [
            solve(model, points[start : start + length], by_term, None if start else first)
            for start in range(0, len(points), length)
        ]
    return np.concatenate([matrix for matrix, _ in parts]), max(e for _, e in parts), first


def _blaming(
    model: NamedModel, points: Array, by_term: bool, first: Distribution | None
) -> tuple[Array, float]:
    """As `_at_points`, but a refusal names the first point that causes it."""
    try:
        return _at_points(model, points, by_term, first)
    except (NotRegularError, NotAccurateError) as error:
        if len(points) == 1:
            raise type(error)(f"{error}. (At {model.describe(points[0])}.)") from None
    parts = [
        _blaming(model, part, by_term, None) for part in np.array_split(points, min(len(points), 8))
    ]
    return np.concatenate([matrix for matrix, _ in parts]), max(e for _, e in parts)


def _at_points(
    model: NamedModel, points: Array, by_term: bool, first: Distribution | None
) -> tuple[Array, float]:
    first = first or model.checked(points[0])
    try:
        tangent = linearise(model, points, first)
    except ForkError as fork:
        same = fork.chosen == fork.chosen[0]
        near, error = _at_points(model, points[same], by_term, first)
        far, other_error = _at_points(model, points[~same], by_term, None)
        matrix = np.empty((len(points), *near.shape[1:]))
        matrix[same], matrix[~same] = near, far
        return matrix, max(error, other_error)
    if tangent:
        matrix, errors = chain_rule(tangent, model.names, by_term)
    else:
        dists = (model.checked(point) if i else first for i, point in enumerate(points))
        parts = [_directly(model, point, dist) for point, dist in zip(points, dists, strict=True)]
        matrix = np.array([terms if by_term else terms.sum(axis=0) for terms, _ in parts])
        errors = np.array([error for _, error in parts])
    total = matrix.sum(axis=1) if by_term else matrix
    blank = np.einsum("pii->pi", total) == 0
    if first.discrete or not (isinstance(first, Classic) and first.name):
        for at in np.flatnonzero(blank.any(axis=1)):
            regularity.check_blank(model, points[at], blank[at])
    return matrix, checked_error(total, errors)


def checked_error(matrices: Array, errors: Array) -> float:
    """The largest relative error, from absolute errors of the diagonals. Refuses a large one."""
    if not np.isfinite(matrices).all():
        raise NotAccurateError("the information is too large for floating point; change the units")
    diagonal = np.diagonal(matrices, axis1=-2, axis2=-1)
    error = float(np.where(errors == 0, 0, errors / np.abs(diagonal)).max())
    if not error <= 1e-6:
        raise inaccurate(error)
    return max(error, 1e-15)


def _directly(model: NamedModel, point: Array, dist: Distribution) -> tuple[Array, Array]:
    """The (observations, k, k) terms at a point, with no chain rule, and the diagonal's errors."""
    if isinstance(dist, Multinormal):
        rows, slack = linearise_multinormal(model, point, dist)
        size, drift = np.linalg.norm(rows, axis=1), np.linalg.norm(slack, axis=1)
        spread = np.sqrt(np.diag(dist.values["cov"]))
        rounding = 1e-16 * np.linalg.cond(dist.values["cov"] / np.outer(spread, spread))
        return (rows @ rows.T)[None], size * (2 * drift + rounding * size)
    # Batches bound the memory. Each calls the model on the whole sample, so they must be few.
    count = min(-(-dist.size // 1000), 32)
    batches = np.array_split(np.arange(dist.size), count) if count > 1 else [None]
    parts = [score_variance(ModelVariation(model, point, dist, rows=rows)) for rows in batches]
    matrix, error = (np.concatenate(part, axis=-1) for part in zip(*parts, strict=True))
    return matrix.transpose(2, 0, 1), np.einsum("iir,r->i", matrix, error)

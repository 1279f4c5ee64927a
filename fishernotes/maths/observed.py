"""Observed information, and the check of a user's data."""

import numpy as np
from numpy.typing import ArrayLike

from . import regularity
from .chain import chain_rule
from .derivatives import at_one_point, hessians_at, scores_at
from .distribution import Array, Distribution, Model
from .errors import NotAccurateError, NotRegularError
from .expected import checked_error, information
from .model import NamedModel, check_size, numbers, prepare, quietly
from .results import Information
from .survey import quartiles
from .tangent import linearise
from .variation import ModelVariation

MAX_GRID = 10_000


def check_data(data: ArrayLike, dist: Distribution | None = None) -> Array:
    """The data as floats. Given a distribution, they must be a possible sample of it."""
    if np.ma.is_masked(data):
        raise ValueError("the data have masked values; remove them first")
    values = numbers(data, "the data")
    if values.size == 0:
        raise ValueError("the data are empty")
    if not (finite := np.isfinite(values)).all():
        raise ValueError(
            f"the data have {np.count_nonzero(~finite)} NaN or infinite value(s), the first at "
            f"position {finite.argmin()}; remove them first"
        )
    if dist is None:
        return values
    one = (*dist.shape, *dist.event_shape)
    if values.shape[max(values.ndim - len(one), 0) :] != one:
        raise ValueError(
            f"mismatched lengths: the model describes data of shape {one}, but the data have "
            f"shape {values.shape}"
        )
    with quietly():
        log_density = dist.log_density(values).ravel()
    if not (possible := np.isfinite(log_density)).all():
        at = possible.argmin()
        value = values.reshape(-1, *dist.event_shape)[at]
        problem = (
            "has infinite density" if log_density[at] > 0 else "is impossible (zero probability)"
        )
        raise ValueError(
            f"observation {at}, with value {value}, {problem} under the model at these parameters"
        )
    return values


def observed_information(model: Model, data: ArrayLike, /, **parameters: ArrayLike) -> Information:
    r"""The observed information of a whole sample: the curvature of its log-likelihood.

    .. math:: j_{ab}(\theta) = -\sum_{t=1}^n \partial_a \partial_b \log p(x_t; \theta)

    Away from a maximum of the likelihood it need not be positive definite.

    Parameters
    ----------
    model : callable
        As for `information`.
    data : array_like
        Independent observations. An array-valued model needs one for each of its entries, and a
        multivariate normal one in each row.
    **parameters : float or array_like
        The value of each unknown parameter, usually its estimate. Arrays make a grid, of at most
        10,000 points.

    Returns
    -------
    Information
        For the whole sample, so `cramer_rao` needs no `n`. Near a point of inflection, where the
        curvature passes through zero, its relative `error` may be above 1e-6.

    Raises
    ------
    NotRegularError
        If the support moves with a parameter as a uniform's does, or the log-likelihood has its
        curvature in kinks, as for the location of a Laplace distribution.
    ValueError
        If the data are empty, NaN, impossible under the model or of the wrong length; and for bad
        parameters or an error above 1e-6, as in `information`.

    Examples
    --------
    >>> import fishernotes as fn
    >>> from scipy import stats
    >>> fn.observed_information(stats.norm, [1, 2, 3, 4, 5], loc=3, scale=2**0.5)
    Observed information of the whole sample (n = 5), at loc = 3, scale = 1.41421
           loc  scale
    loc    2.5      0
    scale    0      5
    """
    named, points, grid = prepare(model, parameters)
    if len(points) > MAX_GRID:
        raise ValueError(f"the grid has {len(points):,} points, and the limit is {MAX_GRID:,}")
    check_size(len(points), check_data(data).size)
    with quietly():
        matrices, errors, counts = zip(*(_curvature(named, p, data) for p in points), strict=True)
    k = len(named.names)
    at = dict(zip(named.names, points.T.reshape(k, *grid), strict=True))
    return Information(
        np.reshape(matrices, (*grid, k, k)), named.names, max(errors), at, counts[0], "observed"
    )


def _curvature(model: NamedModel, point: Array, data: ArrayLike) -> tuple[Array, float, int]:
    dist = model.checked(point)
    x = check_data(data, dist)
    if not dist.event_shape:
        regularity.check_edges(ModelVariation(model, point, dist))
    k = len(point)
    terms, errors = (part.reshape(-1, k, k) for part in hessians_at(model, point, dist, x))
    bends = np.abs(np.einsum("tii->ti", terms)).sum(axis=0)
    for j, name in enumerate(model.names):
        if np.isnan(bends[j]):
            raise regularity.not_differentiable(name)
        if bends[j] <= 100 * errors[:, j, j].sum():
            bends[j] = (scores_at(model, point, dist, x, None)[..., j] ** 2).sum()
            rough = errors[:, j, j].sum() > 1e-6 * bends[j] and not dist.discrete
            if rough or _bends_only_at_kinks(model, point, dist, j):
                raise NotRegularError(
                    f"the log-likelihood bends at kinks in `{name}`, so its curvature at one point "
                    "says nothing. Use the expected information, from `information`"
                )
    idle = bends == 0  # a parameter with no effect
    dust = (idle[:, None] | idle) & (np.abs(terms) <= 10 * errors)
    terms[dust] = errors[dust] = 0
    # The terms' errors are each a few times too large, and they do not all have one sign.
    slack = np.maximum(errors.sum(axis=0) / 3, errors.max(axis=0))
    matrix = 0.0 - terms.sum(axis=0)
    net = np.where(np.abs(np.diag(matrix)) > np.diag(slack), np.abs(np.diag(matrix)), 0)
    error = worst = _relative(slack, matrix, net)
    if not error <= 1e-6:
        # Near a point of inflection the terms cancel, and the scores give the natural size.
        squares = (scores_at(model, point, dist, x, None).reshape(-1, k) ** 2).sum(axis=0)
        natural = np.minimum(squares, bends)
        worst = _relative(slack, matrix, np.maximum(net, natural))
        matrix[np.diag(net == 0)] = 0
        error = _relative(slack, matrix, np.where(net == 0, natural, net))
    if not worst <= 1e-6:
        raise NotAccurateError(
            "the observed information could not be computed to a relative error of 1e-6 at "
            f"{model.describe(point)}: the log density has a kink there, or loses too many digits"
        )
    return matrix, max(error, 1e-15), len(terms)


def _relative(slack: Array, matrix: Array, diagonal: Array) -> float:
    size = np.maximum(np.outer(np.sqrt(diagonal), np.sqrt(diagonal)), np.abs(matrix))
    return float(np.where(slack == 0, 0, slack / size).max())


def _bends_only_at_kinks(model: NamedModel, point: Array, dist: Distribution, j: int) -> bool:
    """Whether the log density slopes in parameter j but is straight at typical values of x."""
    if dist.discrete or dist.event_shape:
        return False
    first, _, third = quartiles(dist).T.reshape(3, *dist.shape)
    x = np.array([first + share * (third - first) for share in (0.1, 0.3, 0.8)])
    value, error = hessians_at(model, point, dist, x)
    straight = (np.abs(value) <= 10 * error)[..., j, j].all()
    return bool(straight and scores_at(model, point, dist, x, None)[..., j].any())


def score_and_information(model: Model, data: Array, /, **parameters: float) -> tuple[Array, Array]:
    """The total score and expected information of a checked sample, from one Jacobian."""
    with quietly():
        named, point, dist = at_one_point(model, parameters)
        tangent = linearise(named, point[None], dist)
        each = scores_at(named, point, dist, data, tangent).reshape(-1, len(point))
        if tangent:
            matrices, errors = chain_rule(tangent, named.names, by_term=False)
            checked_error(matrices, errors)
        matrix = matrices[0] if tangent else information(model, **parameters).matrix
    return each.sum(axis=0), matrix * (len(each) // dist.size)

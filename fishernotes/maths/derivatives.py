"""Derivatives of the log density with respect to a model's parameters, at given points x."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from .differences import Estimate, power_of_two
from .distribution import Array, Classic, Distribution, Model
from .formulas import exact_scores, has_exact_scores
from .model import NamedModel, numbers, prepare, quietly
from .tangent import Tangent, linearise
from .variation import ModelVariation


def scores(model: Model, x: ArrayLike, /, **parameters: float) -> Array:
    """The gradient of the log density at each x, (*x.shape, k). NaN where x is impossible."""
    with quietly():
        named, point, dist = at_one_point(model, parameters)
        x = numbers(x, "x")
        tangent = linearise(named, point[None], dist) if has_exact_scores(dist) else None
        return scores_at(named, point, dist, x, tangent)


def hessians(model: Model, x: ArrayLike, /, **parameters: float) -> Array:
    """The second derivatives of the log density at each x, (*x.shape, k, k).

    They are NaN where x is impossible or exactly on a kink.
    """
    with quietly():
        value, error = hessians_at(*at_one_point(model, parameters), numbers(x, "x"))
        scale = np.abs(np.where(error < 0.01 * np.abs(value), value, 0))
        typical = scale.reshape(-1, *value.shape[-2:]).max(axis=0, initial=0)
        vague = (error > 0.01 * np.abs(value)) & (error > 0.01 * typical) & (value != 0)
        return np.where(vague, np.nan, value)


def at_one_point(
    model: Model, parameters: Mapping[str, ArrayLike]
) -> tuple[NamedModel, Array, Distribution]:
    named, points, grid = prepare(model, parameters)
    if grid:
        raise ValueError("each parameter must be one number here, not an array")
    return named, points[0], named.checked(points[0])


def scores_at(
    model: NamedModel, point: Array, dist: Distribution, x: Array, tangent: Tangent | None
) -> Array:
    if tangent and isinstance(dist, Classic) and (own := exact_scores(dist, tangent.moving, x)):
        jacobian = tangent.jacobian.reshape(len(point), len(own), *dist.shape)
        result = np.zeros((len(point), *np.broadcast_shapes(x.shape, dist.shape)))
        for score, slopes in zip(own, jacobian.swapaxes(0, 1), strict=True):
            # An observation that is certain, as when p rounds to 1, has a score of 0 / 0.
            score = np.where(np.isnan(score), 0, score)
            for total, slope in zip(result, slopes, strict=True):
                total += score * slope
        return np.moveaxis(np.where(_possible(dist, x), result, np.nan), 0, -1)
    estimate, shape = _along(ModelVariation(model, point, dist), x, order=1)
    return np.moveaxis(estimate.value.reshape(len(point), *shape), 0, -1)


def _possible(dist: Distribution, x: Array) -> np.ndarray:
    lower, upper = dist.support()
    possible = (x >= lower) & (x <= upper)
    return np.asarray(possible & ((x - lower) % 1 == 0) if dist.discrete else possible)


def hessians_at(
    model: NamedModel, point: Array, dist: Distribution, x: Array
) -> tuple[Array, Array]:
    """Second derivatives and their errors."""
    k = len(point)
    straight, shape = _along(ModelVariation(model, point, dist), x, order=2)
    value, error = np.empty((2, k, k, len(straight.step) // k))
    axis = np.arange(k)
    value[axis, axis], error[axis, axis] = (
        straight.value.reshape(k, -1),
        straight.error.reshape(k, -1),
    )
    if k > 1:
        # Along u + v the curvature is uᵀHu + 2uᵀHv + vᵀHv. These steps give u and v comparable
        # effects, whatever their units.
        steps = np.quantile(straight.step.reshape(k, -1), 0.5, axis=1, method="lower") / 4
        bend = np.nan_to_num(straight.size).reshape(k, -1).mean(axis=1)
        steps = np.minimum(steps, power_of_two(bend**-0.5) / 256)
        i, j = np.triu_indices(k, 1)
        u, v = steps[i, None], steps[j, None]
        floor = np.abs(value[i, i]) * u**2 + np.abs(value[j, j]) * v**2
        directions = np.diag(steps)[i] + np.diag(steps)[j]
        slanted, _ = _along(ModelVariation(model, point, dist, directions), x, 2, floor)
        mixed = slanted.value.reshape(len(i), -1) - value[i, i] * u**2 - value[j, j] * v**2
        noise = slanted.error.reshape(len(i), -1) + error[i, i] * u**2 + error[j, j] * v**2
        value[i, j] = value[j, i] = mixed / (2 * u * v)
        error[i, j] = error[j, i] = noise / (2 * u * v)
    return value.T.reshape(*shape, k, k), error.T.reshape(*shape, k, k)


def _along(
    variation: ModelVariation, x: Array, order: int, floor: Array | float = 0.0
) -> tuple[Estimate, tuple[int, ...]]:
    """Derivatives along each path at every x, each to a fraction of their average size."""
    dist = variation.dist
    log_density = dist.log_density(x)
    shape = log_density.shape
    rows = np.broadcast_to(np.arange(dist.size).reshape(dist.shape), shape).ravel()
    x = np.broadcast_to(x, (*shape, *dist.event_shape)).reshape(-1, *dist.event_shape)
    possible = np.isfinite(log_density.ravel())

    def tolerance(size: Array) -> Array:
        size = np.fmax(size.reshape(len(variation.names), -1), floor)
        allowed = 10.0 ** (order - 11) * np.maximum(size, size.mean(axis=1, keepdims=True))
        return np.where(possible, allowed, np.inf).ravel()

    return variation.derivatives(rows, x, log_density.ravel(), tolerance, order), shape

"""Derivatives of a distribution's own parameters by differences, for a model of any kind."""

import numpy as np

from .differences import OFFSETS, Estimate, differentiate, first_step
from .distribution import Array, Classic, Distribution, Index, Multinormal
from .model import NamedModel
from .regularity import not_differentiable

_TOLERANCE = 2e-11
_LARGEST_CALL = 50_000  # values; past this, separate calls of the model are quicker than one


class FamilyChangedError(Exception):
    """The model does more than pass numbers to one family."""


def by_differences(
    model: NamedModel, points: Array, first: Classic
) -> tuple[dict[str, Array], list[str], Array, Array]:
    """The family's values, those that may move, and their derivatives and errors.

    The last two are (k, m, points, observations).
    """
    count, k = points.shape
    evaluate = _Evaluator(model, points[0], first)
    point, parameter = np.divmod(np.arange(count * k), k)

    def displaced(index: Index, offsets: Array) -> Array:
        return np.asarray(points[point[index]] + offsets[..., None] * np.eye(k)[parameter[index]])

    step = first_step(points.ravel())
    stencil = displaced(np.arange(count * k), OFFSETS[:, None] * step).reshape(-1, k)
    values = evaluate(np.concatenate([points, stencil]))
    centre = {name: value[:count] for name, value in values.items()}
    model.check_all(points, Classic(first.family, centre))

    units = {name: _unit(name, centre) for name in centre}
    moving = _moving(values, units, count, k)
    scales = np.stack([np.broadcast_to(units[name], (count, 1)) for name in moving], axis=1)

    def packed(values: dict[str, Array], owner: Index, start: int = 0) -> Array:
        result = np.empty((owner.size, len(moving), first.size))
        for a, name in enumerate(moving):
            value = values[name] if len(values[name]) == 1 else values[name][start:]
            np.divide(value, scales[owner.ravel(), a], out=result[:, a])
            if np.isinf(centre[name]).any():  # such as a missing bound of a truncation
                result[:, a][np.isinf(result[:, a])] = 0
        return result.reshape(*owner.shape, -1)

    def function(index: Index, offsets: Array) -> Array:
        trial = evaluate(displaced(index, offsets).reshape(-1, k))
        return packed(trial, np.tile(point[index], (6, 1)))

    estimate = differentiate(
        function,
        packed(centre, np.arange(count))[point],
        step,
        lambda size: _TOLERANCE * size,
        first=packed(values, np.tile(point, (6, 1)), start=count),
    )
    _check_smooth(model, estimate)
    jacobian, error = (
        (part.reshape(count, k, len(moving), -1) * scales[:, None]).transpose(1, 2, 0, 3)
        for part in (estimate.value, estimate.error)
    )
    return centre, moving, jacobian, error


def _unit(name: str, centre: dict[str, Array]) -> Array:
    """Errors in unlike parameters are compared in units of their own size, or of the scale."""
    size = np.abs(centre.get("scale", np.ones((1, 1))) if name == "loc" else centre[name])
    size = size.mean(axis=1, keepdims=True)
    return np.where((size > 0) & (size < np.inf), size, 1)


def _moving(values: dict[str, Array], units: dict[str, Array], count: int, k: int) -> list[str]:
    """The family's parameters that may move, judged from the first stencil around each point."""
    changes = {}
    for name, value in values.items():
        if len(value) > 1:
            ends = value[count:].reshape(6, count, k, -1)[[0, -1]]
            change = np.abs(ends - value[:count, None]).max(axis=(0, 3)) / units[name]
            if change.any():
                changes[name] = change
    # A step that has barely moved anything may have been rounded away elsewhere.
    telling = changes and (np.max(list(changes.values()), axis=0) > 1e-5).all()
    return list(changes if telling else values)


def _check_smooth(model: NamedModel, estimate: Estimate) -> None:
    """Refuse a derivative that is uncertain for some reason other than rounding."""
    vague = (estimate.size == 0) & (estimate.worst > 0)
    if (rough := vague & ~(estimate.misfit < 16 * estimate.rounding)).any():
        raise not_differentiable(model.names[rough.argmax() % len(model.names)])


def agree(values: Array, known: Array) -> bool:
    """Whether two calls of a model gave the same numbers, but for rounding."""
    if (same := values == known).all():
        return True
    close = np.abs(values - known) <= 1e-14 * np.abs(known)
    return bool((same | close | (np.isnan(values) & np.isnan(known))).all())


class _Evaluator:
    """The family's parameters at many points, each as a (points or 1, observations or 1) array."""

    def __init__(self, model: NamedModel, origin: Array, first: Classic) -> None:
        self.model, self.origin, self.first = model, origin, first
        self.broadcasts = first.size < _LARGEST_CALL / 8

    def __call__(self, points: Array) -> dict[str, Array]:
        if self.broadcasts:
            if (values := self._at_once(points)) is not None:
                return values
            self.broadcasts = False
        return self._one_by_one(points)

    def _at_once(self, points: Array) -> dict[str, Array] | None:
        """One call with arrays, if the model treats them as it does single numbers.

        A model that sums, tests or indexes across the points is found out by calling it again
        with single numbers, at the extremes of each parameter.
        """
        first, columns = self.first, points.T.copy()
        columns.flags.writeable = False  # `mean += effect` must not change the parameter too.
        dist = self.model.nearby(columns.reshape(*columns.shape, *[1] * len(first.shape)))
        if not (isinstance(dist, Classic) and first.same_family(dist)):
            return None
        if dist.shape != (len(points), *first.shape):
            return None
        values = {}
        for name, value in dist.values.items():
            value = value if value.ndim > len(first.shape) else value[None]
            if value.size > len(value):
                value = np.broadcast_to(value, (len(value), *first.shape))
            values[name] = value.reshape(len(value), -1)
        extremes = np.unique([points.argmin(axis=0), points.argmax(axis=0)])
        for name, known in self._one_by_one(points[extremes]).items():
            check = values[name][extremes % len(values[name])]
            if not agree(np.where(np.isnan(known), known, check), known):
                return None
        return values

    def _one_by_one(self, points: Array) -> dict[str, Array]:
        first = self.first
        dists = [first if (p == self.origin).all() else self.model.nearby(p) for p in points]
        if not all(d is None or (first.same_family(d) and d.shape == first.shape) for d in dists):
            raise FamilyChangedError
        values = {}
        for name, known in first.values.items():
            column = [
                d.values[name] if isinstance(d, Classic) else np.asarray(np.nan) for d in dists
            ]
            if all(value is known or np.array_equal(value, known) for value in column):
                column = [known]
            values[name] = np.concatenate(np.broadcast_arrays(*map(self._row, column)))
        return values

    def _row(self, value: Array) -> Array:
        return (value if value.size == 1 else self.first.flat(value)).reshape(1, -1)


def linearise_multinormal(
    model: NamedModel, point: Array, dist: Multinormal
) -> tuple[Array, Array]:
    """Derivatives of the mean and covariance, in a form whose Gram matrix is the information.

    With Σ = LLᵀ, row i holds L⁻¹ ∂ᵢμ and the entries of L⁻¹ ∂ᵢΣ L⁻ᵀ / √2. Also gives their errors.
    """
    whiten = np.linalg.inv(np.linalg.cholesky(dist.values["cov"]))
    spread = np.sqrt(np.diag(dist.values["cov"]))
    k, d = len(point), len(spread)

    def packed(other: Distribution | None) -> Array:
        if not isinstance(other, Multinormal) or other.event_shape != (d,):
            return np.full(d + d * d, np.nan)
        mean, cov = other.values["mean"], other.values["cov"]
        return np.append(mean / spread, cov / np.outer(spread, spread))

    def function(index: Index, offsets: Array) -> Array:
        trials = point + offsets[..., None] * np.eye(k)[index]
        return np.array([[packed(model.nearby(trial)) for trial in line] for line in trials])

    def whitened(rows: Array, matrix: Array) -> Array:
        cov = matrix @ rows[:, d:].reshape(k, d, d) @ matrix.T / np.sqrt(2)
        return np.hstack([rows[:, :d] @ matrix.T, cov.reshape(k, -1)])

    centre = np.tile(packed(dist), (k, 1))
    estimate = differentiate(function, centre, first_step(point), lambda size: _TOLERANCE * size)
    _check_smooth(model, estimate)
    whiten = whiten * spread
    return whitened(estimate.value, whiten), whitened(estimate.error, np.abs(whiten))

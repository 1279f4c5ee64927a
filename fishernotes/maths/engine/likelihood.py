"""A user's data, and the slope and curvature of their log-likelihood."""

import math
from itertools import combinations
from typing import Any

import numpy as np

from ..errors import NotAccurateError, NotRegularError
from . import ACCURACY, TINY, Array, Index, diagonal, entry_sizes, numbers, relative
from .chain import measure
from .differences import FIRST_STEP, Derivative, differentiate
from .distributions import Classic, Distribution, intervals_of
from .expectation import find_kinks
from .features import quartiles
from .matrices import Matrices, spreads, without_units
from .model import Model, nudged
from .regularity import check_edges, inaccurate, not_differentiable
from .scores import ModelPath, Score, origin_along

ROUGH = 0.01  # the relative error of a slope that only has to steer a climb
CURVATURE_TOLERANCE = 1e-9  # the relative error that second differences aim for
STRAIGHT = 10  # times its error: a curvature that may be zero
ILL_CONDITIONED = 1e-3  # Below this eigenvalue, the curvature is taken again along its own axes.
MOST_EXAMINED = 1000  # observations, if a density of the user's own is to be looked at closely
KINKED_ROWS = 16  # observations, whose densities are searched for kinks
BESIDE_KINK = 1e-7  # interquartile ranges: where the score is taken on each side of one
JUMP = 0.01  # of a typical score: a difference between those sides that is real


def log_between(dist: Distribution, lower: Array, upper: Array) -> Array:
    """log P(lower < X ≤ upper), from whichever tail keeps its digits."""
    below = dist.log_tail(lower), dist.log_tail(upper)
    above = dist.log_tail(upper, upper=True), dist.log_tail(lower, upper=True)
    less, more = np.where(below[1] < above[1], below, above)
    return np.asarray(more + np.where(less == -np.inf, 0, np.log(-np.expm1(less - more))))


class Likelihood:
    """Making one checks that the data are a possible sample of `model.first`."""

    def __init__(self, model: Model, data: Any) -> None:
        dist = model.first
        self.model, self.intervals = model, intervals_of(data)
        self.x = _recorded(data, dist) if self.intervals is None else self.intervals[0]
        if self.x.size == 0:
            raise ValueError("the data are empty")
        if self.intervals is not None and (dist.shape or dist.event_shape or dist.discrete):
            raise ValueError(
                "`CensoredData` does not keep its observations in order, and is for one continuous "
                "distribution. Pass the recorded values, and put `fn.censored` in the model"
            )
        self.size = self.x.size // math.prod(dist.event_shape)
        self.censored = self.intervals is not None or dist.censored
        self._possible_terms(dist)

    def _terms(self, dist: Distribution) -> Array:
        terms = np.array(dist.log_density(self.x), ndmin=1).ravel()
        if self.intervals is not None:
            lower, upper = self.intervals
            inexact = lower < upper
            terms[inexact] = log_between(dist, lower[inexact], upper[inexact])
        return terms

    def _possible_terms(self, dist: Distribution) -> Array:
        terms = self._terms(dist)
        if np.isfinite(terms).all():
            return terms
        at = np.isfinite(terms).argmin()
        fault = (
            "has infinite density" if terms[at] > 0 else "is impossible, or too rare to compute,"
        )
        raise ValueError(
            f"observation {at}, with value {self.x.reshape(-1, *dist.event_shape)[at]}, {fault} "
            "under the model at these parameters"
        )

    def terms(self, point: Array) -> Array:
        """Each observation's log-likelihood at a trial point; NaN outside the model's domain."""
        dist = self.model.inside(point)
        return np.full(self.size, np.nan) if dist is None else self._terms(dist)

    def total(self, point: Array) -> float:
        """The log-likelihood at a trial point; −∞ wherever it is not a finite number."""
        total = float(self.terms(point).sum())
        return total if math.isfinite(total) else -np.inf

    def slopes(
        self, point: Array, total: float, axes: Array, noise: float, length: Any = 1.0
    ) -> Array:
        """Rough slopes of the `total`, along axes of one standard error.

        They are to steer a step of about this `length`, so they need see nothing much shorter.
        Nor can they see anything shorter than √`noise`, where that is the error in the total.
        """

        def moved(index: Index, shifts: Array) -> Array:
            trials = point + shifts[..., None] * axes[index]
            return np.apply_along_axis(self.total, -1, trials)[..., None]

        lengths = np.full(len(axes), max(min(length, 1), np.sqrt(noise) / ROUGH))
        origin, centre = origin_along(point, axes), np.full((len(axes), 1), total)
        found = differentiate(
            moved, origin, centre, floor=lengths, step=ROUGH * lengths, tolerance=ROUGH
        )
        return found.value[:, 0]

    def _along(
        self, point: Array, centre: Array, direction: Array, origin: Any = None, **options: Any
    ) -> Derivative:
        """A derivative of each observation's log-likelihood, whose value is `centre`."""

        def moved(_: Index, shifts: Array) -> Array:
            return np.array([[self.terms(point + shift * direction)] for shift in shifts[:, 0]])

        origin = np.array([origin_along(point, direction) if origin is None else origin])
        return differentiate(moved, origin, centre[None], wary=self.model.wary, **options)

    def scores(self, point: Array, directions: Array) -> Array:
        """Each observation's slope along (d, k) directions, as (size, d), accurate or refused."""
        centre = self._possible_terms(self.model(point))
        scores = np.empty((self.size, len(directions)))
        for j, direction in enumerate(directions):
            slope = self._along(point, centre, direction)
            if slope.corner[0]:
                raise not_differentiable(self.model.names[np.abs(direction).argmax()])
            if slope.error.any() and not slope.miss[0] <= ACCURACY:
                cause = inaccurate(slope.miss[0], "slope of the log-likelihood")
                raise NotAccurateError(f"{cause}. (At {self.model.describe(point)}.)")
            scores[:, j] = slope.value[0]
        return scores

    def curvature(self, point: Array) -> Matrices:
        """Minus the Hessian of the log-likelihood, accurate to 1e-6 or refused."""
        self.check_regular(point)
        self._check_kinks(point)
        axes = np.eye(len(point))
        matrix, error, sizes = self._second_differences(point, axes)
        scale = np.maximum(entry_sizes(np.diag(sizes)), np.abs(matrix))
        if not relative(error, scale).max() <= ACCURACY:
            raise NotAccurateError(
                "the observed information could not be computed to a relative error of 1e-6 at "
                f"{self.model.describe(point)}: the log density has a kink there, or loses too "
                "many digits"
            )
        flat = np.abs(diagonal(matrix)) <= diagonal(error)  # as at a point of inflection
        if flat.any():
            zero = (flat | flat[:, None]) & (np.abs(matrix) <= error)
            return Matrices.of(np.where(zero, 0, matrix), np.where(zero, 0, error))
        return self._along_own_axes(point, matrix) or Matrices.of(matrix, error)

    def _along_own_axes(self, point: Array, matrix: Array) -> Matrices | None:
        """The curvature again, if it is nearly singular and this can be done accurately.

        Its entries then hold too few digits for its inverse, but those along its eigenvectors do.
        """
        values, vectors = np.linalg.eigh(without_units(matrix))
        if abs(values[0]) > ILL_CONDITIONED:
            return None
        lengths = np.sqrt(np.maximum(np.abs(values), CURVATURE_TOLERANCE))
        axes = (vectors / spreads(matrix)[:, None] / lengths).T
        try:
            along, error, _ = self._second_differences(point, axes)
        except (NotRegularError, NotAccurateError):
            return None
        result = Matrices.of(along, error).through(np.linalg.inv(axes).T)
        return result if result.relative_error() <= ACCURACY else None

    def _second_differences(self, point: Array, axes: Array) -> tuple[Array, Array, Array]:
        """The curvature along these axes, its errors, and the size to expect of its diagonal."""
        centre, k = self._possible_terms(self.model(point)), len(axes)
        options: dict[str, Any] = {"order": 2, "tolerance": CURVATURE_TOLERANCE}
        matrix, error = np.zeros((2, k, k))
        uncancelled, steps = np.zeros((2, k))
        for i, axis in enumerate(axes):
            found = self._along(point, centre, axis, **options)
            matrix[i, i], error[i, i] = _summed(found)
            uncancelled[i], steps[i] = np.abs(found.value).sum(), found.step[0]

        # The observations' curvatures may cancel. Then the size is what it would be if they did
        # not, but no more than the squared scores, which also serve if each of them is zero.
        uncancelled[~(uncancelled > STRAIGHT * diagonal(error))] = np.inf
        squared_scores = (self.scores(point, axes) ** 2).sum(axis=0)
        sizes = np.maximum(np.abs(diagonal(matrix)), np.minimum(uncancelled, squared_scores))

        # Along au + bv, the curvature is a²uᵀHu + 2ab uᵀHv + b²vᵀHv. The weights give u and v like
        # shares in it, and are powers of two so that they add no rounding.
        weights = np.exp2(np.rint(np.log2(np.where(sizes > 0, sizes**-0.5, steps / FIRST_STEP))))
        for i, j in combinations(range(k), 2):
            a, b = weights[i], weights[j]
            direction = a * axes[i] + b * axes[j]
            step = np.array([min(steps[i] / a, steps[j] / b)])
            coarsest = np.nan_to_num(np.abs(point / direction), posinf=0).max()
            found = self._along(point, centre, direction, origin=coarsest, step=step, **options)
            both, doubt = _summed(found)
            cross = (both - a**2 * matrix[i, i] - b**2 * matrix[j, j]) / (2 * a * b)
            cross_error = (doubt + a**2 * error[i, i] + b**2 * error[j, j]) / (2 * a * b)
            matrix[i, j] = matrix[j, i] = cross
            error[i, j] = error[j, i] = cross_error

        # A parameter with neither slope nor curvature leaves only rounding in its row.
        idle = sizes == 0
        zero = (idle | idle[:, None]) & (np.abs(matrix) <= STRAIGHT * error)
        return np.where(zero, 0, matrix), np.where(zero, 0, error), sizes

    def check_regular(self, point: Array) -> None:
        """Refuse a support that moves, which no derivative at the data would show."""
        dist = self.model(point)
        if isinstance(dist, Classic) and not dist.familiar and dist.size <= MOST_EXAMINED:
            measure(self.model, point[None])  # A user's density may hide an edge, or not add to 1.
        if dist.event_shape or not np.isfinite(dist.support()).any():
            return
        middle = np.zeros((dist.size, 3)) if dist.discrete else quartiles(dist)
        try:  # One direction that moves every parameter spares trying each.
            check_edges(ModelPath(self.model, point, dist, nudged(point, 1) - point), middle)
        except NotRegularError:
            for axis in np.eye(len(point)):
                check_edges(ModelPath(self.model, point, dist, axis), middle)

    def _check_kinks(self, point: Array) -> None:
        """Refuse a score that jumps at some x, since the curvature there is in no observation."""
        dist = self.model(point)
        if dist.discrete or dist.event_shape or (not dist.kind and dist.size > MOST_EXAMINED):
            return
        middle = quartiles(dist)
        some_rows = np.arange(0, dist.size, 1 + dist.size // KINKED_ROWS)
        rows, kinks = find_kinks(dist, some_rows, middle)
        if not rows.size:
            return
        gaps = BESIDE_KINK * np.ptp(middle[rows], axis=1)
        sides = np.column_stack([kinks - gaps, kinks + gaps])
        log_density = dist.log_density_at(rows, sides)
        for axis in np.eye(len(point)):
            score = Score(ModelPath(self.model, point, dist, axis), middle)
            left, right = (
                score(rows, sides, log_density, np.ones_like(sides)).value.reshape(-1, 2).T
            )
            if (np.abs(right - left) > JUMP * score.size[rows] + TINY).any():
                raise NotRegularError(
                    f"the log-likelihood bends at kinks in `{score.path.name}`, so its curvature "
                    "at one point says nothing. Use the expected information, from `information`"
                )


def _summed(second: Derivative) -> tuple[float, float]:
    """Minus the sum of the observations' second derivatives, and its error."""
    # Their errors are each a few times too large, and do not all have one sign.
    return -second.value.sum(), max(second.error.sum() / 3, second.error.max())


def _recorded(data: Any, dist: Distribution) -> Array:
    """The data as an array, if they are numbers and come in the model's shape."""
    x, shape = numbers(data, "the data"), dist.shape + dist.event_shape
    missing = np.flatnonzero(~np.isfinite(x))
    if missing.size:
        raise ValueError(
            f"the data have {missing.size} NaN or infinite value(s), the first at position "
            f"{missing[0]}; remove them first"
        )
    if x.size and x.shape[max(x.ndim - len(shape), 0) :] != shape:
        raise ValueError(
            f"mismatched lengths: the model describes data of shape {shape}, but the data have "
            f"shape {x.shape}"
        )
    if x.size and dist.censored and (np.float32(x) == x).all():  # kept in single precision
        for limit in dist.atoms().T.reshape(-1, *shape):
            x = np.where(x == np.float32(limit), limit, x)
    return x

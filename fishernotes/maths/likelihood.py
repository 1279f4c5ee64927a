"""A sample's log-likelihood, with its score and expected information, for a fit to climb."""

import numpy as np

from .differences import first_step
from .distribution import Array, Classic, Distribution
from .formulas import exact_information, exact_scores, has_exact_scores
from .model import NamedModel
from .observed import score_and_information


class Likelihood:
    """`dist` is the model at any one point. It fixes the shape of the observations."""

    def __init__(self, model: NamedModel, data: Array, dist: Distribution) -> None:
        self.model, self.data, self.dist = model, data, dist
        self.size = data.size // int(np.prod(dist.event_shape))
        self.repeats = self.size // dist.size  # how many times over the data cover the model
        self._last: tuple[Array, Distribution | None] = np.empty(0), None
        self._slope: tuple[tuple[bytes, bool], tuple[Array, Array]] | None = None

    def terms(self, point: Array) -> Array:
        """Each observation's log density; NaN outside the model's domain."""
        dist = self._at(point)
        return np.array([np.nan]) if dist is None else dist.log_density(self.data)

    def __call__(self, point: Array) -> float:
        """The log-likelihood, or −∞ wherever it is not a finite number."""
        total = float(self.terms(point).sum())
        return total if np.isfinite(total) else -np.inf

    def _at(self, point: Array) -> Distribution | None:
        # The slope is nearly always wanted where the height was last taken.
        if not np.array_equal(point, self._last[0]):
            dist = self.model.nearby(point)
            self._last = point, dist if dist and dist.shape == self.dist.shape else None
        return self._last[1]

    def slope(self, point: Array, rough: bool = False) -> tuple[Array, Array]:
        """The sample's score and expected information, or a `ValueError` if there are none."""
        key = point.tobytes(), rough
        if self._slope is None or self._slope[0] != key:
            self._slope = key, self._find_slope(point, rough)
        return self._slope[1]

    def _find_slope(self, point: Array, rough: bool) -> tuple[Array, Array]:
        if quick := self.quick_slope(point, rough):
            return quick
        named = dict(zip(self.model.names, point, strict=True))
        score, matrix = score_and_information(self.model.function, self.data, **named)
        if not np.isfinite(score).all():
            raise ValueError(f"the likelihood has no slope at {self.model.describe(point)}")
        return score, matrix

    def quick_slope(self, point: Array, rough: bool = False) -> tuple[Array, Array] | None:
        """The same from the family's formulas, or None when in any doubt.

        A large fit spends its time calling the model, and needs fewer digits than `information`
        gives. This takes two calls for each parameter, or one if a `rough` slope will do. It does
        not go through `chain_rule`, whose error bounds would double the time of a large fit.
        """
        dist = self._at(point)
        if not (isinstance(dist, Classic) and has_exact_scores(dist)):
            return None
        rates = [self._rates(dist, point, j, rough) for j in range(len(point))]
        moving = [name for name in dist.values if any(name in rate for rate in rates)]
        inner = exact_information(dist, moving) if all(rates) else None
        slopes = exact_scores(dist, moving, self.data)
        if inner is None or slopes is None:
            return None
        jacobians = [np.array([dist.flat(rate.get(name, 0)) for rate in rates]) for name in moving]
        slopes = [slope.reshape(-1, dist.size).sum(axis=0) for slope in slopes]
        weights = inner[0] * self.repeats
        if dist.discrete:
            # Where a chance has rounded to 0 or 1 the formulas are infinite, but it cannot move.
            certain = np.isinf(weights[0, 0])
            if certain.all():
                return None
            weights[..., certain] = slopes[0][certain] = 0
        else:
            weights /= dist.flat(dist.values["scale"]) ** 2
        score, matrix = np.zeros(len(point)), np.zeros((len(point), len(point)))
        for jacobian, slope, row in zip(jacobians, slopes, weights, strict=True):
            score += jacobian @ slope
            for other, weight in zip(jacobians, row, strict=True):
                matrix += (jacobian * weight) @ other.T
        return (score, matrix) if np.isfinite(score.sum() + matrix.sum()) else None

    def _rates(self, dist: Classic, point: Array, j: int, rough: bool) -> dict[str, Array]:
        """How the family's own parameters move with the j-th; empty if differences cannot tell."""

        def moves(step: Array) -> dict[str, Array]:
            other = self.model.nearby(point + step)
            if not (isinstance(other, Classic) and other.name == dist.name):
                return dict.fromkeys(dist.values, np.array(np.nan))
            return {name: other.values[name] - value for name, value in dist.values.items()}

        step = first_step(point) * (np.arange(len(point)) == j) / (1024 if rough else 16)
        for _ in range(3):
            up = moves(step)
            sizes = {name: size for name, move in up.items() if (size := _largest(move))}
            if all(size < 1e-9 * _largest(dist.values[name]) for name, size in sizes.items()):
                step = step * 4096
            elif rough:
                return {name: up[name] / step[j] for name in sizes}
            else:
                down = moves(-step)
                if all(_largest(up[n] + down[n]) < 3e-4 * size for n, size in sizes.items()):
                    return {name: (up[name] - down[name]) / (2 * step[j]) for name in sizes}
                step = step / 256
        return {}


def _largest(values: Array) -> float:
    return float(max(values.max(), -values.min()))

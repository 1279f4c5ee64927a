"""Fisher information by its definition: the mean squared score."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from . import ACCURACY, TINY, Array, Index, regularity
from .differences import Derivative, differentiate, first_step
from .distributions import Classic, Distribution, classic
from .expectation import Integrand, expectation
from .features import quartiles
from .model import Model
from .regularity import Path

SCORE_TOLERANCE, LOOSEST = 4e-10, 1e-6  # relative errors: of a typical score, and of any
BULK_NODES = 64  # A node with less than 1/64 of the probability may be less accurate.
CACHED = 2**14  # numbers. Larger arrays take SciPy nearly twice as long for each.
UNDERFLOW = -690.0  # Below this log density, a density has few digits left.
# Mixtures of the three quartiles, which avoid a kink or a zero score at the median.
_TYPICAL = np.array([[0.93, 0.07, 0], [0.13, 0.87, 0], [0, 0.21, 0.79]])


def mean_squared_score(paths: Sequence[Path]) -> tuple[Array, Array]:
    """E[s sᵀ] for each member of a distribution, (rows, k, k), and each one's relative error.

    Each of the k paths moves one parameter, and its score s is the slope of the log density.
    """
    dist = paths[0].dist
    middle = quartiles(dist)
    for path in paths:
        regularity.check_edges(path, middle)
    scores = [Score(path, middle) for path in paths]
    for score in scores:
        if score.trial.corner.any():
            raise regularity.not_differentiable(score.path.name)

    moments = Moments(scores, middle)
    means = expectation(moments)
    mass, mean_score, mean_square = moments.parts(means.total)

    # The density must add up to 1, and each score must average to 0.
    mass_error, mean_score_error, _ = moments.parts(means.error)
    regularity.check_mass(mass, mass_error)
    error = moments.miss(means)
    for j, score in enumerate(scores):
        variance = mean_square[:, j, j]
        regularity.check_moments(
            score.path.name, mean_score[:, j], mean_score_error[:, j], variance
        )
        flat = not variance.any() and score.trial.error.any()
        if flat or score.trial.stairs.any():  # Rounding hides all of the score, or a part.
            error[:] = np.inf
    return mean_square, error


class Score:
    """The derivative of the log density along a path, at any points."""

    def __init__(self, path: Path, quartiles: Array, order: int = 1) -> None:
        self.path, self.order, dist = path, order, path.dist
        # A trial at three typical values gives a step and a size to start from everywhere else.
        rows, x = np.arange(dist.size), quartiles if dist.discrete else quartiles @ _TYPICAL.T
        centre = np.nan_to_num(dist.log_density_at(rows, x), neginf=-np.inf)
        groups = rows.reshape(1, -1) if path.shared else rows[:, None]

        def function(index: Index, shifts: Array) -> Array:
            members = groups[index].ravel()
            found = path.log_density(members, x[members], shifts.repeat(groups.shape[1], axis=1))
            return found.reshape(*shifts.shape, -1)

        centre, origin = centre.reshape(len(groups), -1), path.origin[groups[:, 0]]
        self.trial = differentiate(
            function, origin, centre, order=order, tolerance=SCORE_TOLERANCE, wary=path.shared
        )
        self.size = np.nan_to_num(np.abs(self.trial.value)).reshape(dist.size, -1).max(axis=1)
        usable = self.trial.miss < ACCURACY
        self.step = dist.flat(0) + np.where(usable, self.trial.step, first_step(origin))

    def __call__(self, rows: Index, x: Array, log_density: Array, slack: Array) -> Derivative:
        """At (rows, n) points, each allowed `slack` times the error of a typical one."""
        line, flat, count = rows.repeat(x.shape[1]), x.reshape(-1, 1), x.size

        def function(index: Index, shifts: Array) -> Array:
            each = shifts.reshape(len(shifts), *x.shape) if len(index) == count else None
            if each is not None and (each[0] == each[0, :, :1]).all():  # one shift for a whole row
                return self.path.log_density(rows, x, each[..., 0]).reshape(len(shifts), -1, 1)
            return self.path.log_density(line[index], flat[index], shifts)

        floor = np.where(slack == np.inf, np.inf, np.maximum(self.size[rows, None], TINY))
        return differentiate(
            function,
            self.path.origin[line],
            log_density.reshape(-1, 1),
            floor=floor.ravel(),
            step=self.step[line],
            order=self.order,
            tolerance=np.minimum(SCORE_TOLERANCE * slack, LOOSEST).ravel(),
        )


class Moments(Integrand):
    """The columns are 1, each score, and each product of two scores."""

    def __init__(self, scores: Sequence[Score], quartiles: Array) -> None:
        super().__init__(scores[0].path.dist, quartiles)
        self.scores, self.k = scores, len(scores)
        self.pairs = np.triu_indices(self.k)
        self.squares = 1 + self.k + np.flatnonzero(self.pairs[0] == self.pairs[1])
        self.known = np.eye(1 + self.k)[0]

    def terms(self, rows: Index, x: Array, log_density: Array, width: Array) -> tuple[Array, Array]:
        # The probability that each point stands for. NaN marks one whose density is unknown.
        probability = np.exp(log_density) * width
        probability[(width == 0) | (log_density <= UNDERFLOW)] = 0
        live = (log_density > UNDERFLOW) & (width != 0)
        slack = np.where(live, np.maximum((BULK_NODES * probability) ** -0.5, 1), np.inf)

        score, error = np.zeros((2, self.k, *x.shape))
        for j, each in enumerate(self.scores if live.any() else []):
            found = each(rows, x, log_density, slack)
            score[j] = np.where(live, found.value.reshape(x.shape), 0)
            error[j] = np.where(live, (found.error * (found.change != 0)).reshape(x.shape), 0)

        # The probability multiplies first, since the square of a rare value's score may overflow.
        weighted, weighted_error, size = probability * score, probability * error, np.abs(score)
        values, errors = [probability, *weighted], [0 * probability, *weighted_error]
        for a, b in zip(*self.pairs, strict=True):
            values.append(weighted[a] * score[b])
            errors.append(weighted_error[a] * (size[b] + error[b]) + weighted_error[b] * size[a])
        return np.array(values), np.array(errors)

    def parts(self, total: Array) -> tuple[Array, Array, Array]:
        """(rows, columns) as the first column, the next k, and the rest in a k × k matrix."""
        products, (i, j) = np.empty((len(total), self.k, self.k)), self.pairs
        products[:, i, j] = products[:, j, i] = total[:, 1 + self.k :]
        return total[:, 0], total[:, 1 : 1 + self.k], products

    def sizes(self, total: Array) -> Array:
        spread, (i, j) = np.sqrt(total[:, self.squares]), self.pairs
        return np.hstack([np.ones((len(total), 1)), spread, spread[:, i] * spread[:, j]])

    def check_kinks(self, rows: Index, x: Array) -> None:
        for score in self.scores:
            regularity.check_jumps(score.path, score.step, rows, x, self.quartiles)


class FamilyPath(Path):
    """Moves one of a family's own parameters, in all its members at once."""

    def __init__(self, dist: Classic, name: str) -> None:
        self.dist: Classic = dist
        self.name, self.origin = name, dist.flat(dist.given[name])

    def moved(self, shift: Array) -> Distribution:
        return Classic(self.dist.family, self.dist.given | {self.name: self.origin + shift})

    def log_density(self, rows: Index, x: Array, shifts: Array) -> Array:
        given, result = self.dist.members(rows).given, np.empty((len(shifts), *x.shape))
        together = max(CACHED // x.size, 1)
        for start in range(0, len(shifts), together):
            shifted = {self.name: given[self.name] + shifts[start : start + together, :, None]}
            moved = Classic(self.dist.family, given | shifted)
            result[start : start + together] = moved.log_density(x)
        return result


class ModelPath(Path):
    """Moves the user's own parameters in one direction. It suits any model."""

    shared = True

    def __init__(self, model: Model, point: Array, dist: Distribution, direction: Array) -> None:
        self.dist, self.name = dist, model.names[np.abs(direction).argmax()]
        self.origin = np.full(dist.size, origin_along(point, direction))
        self._at = cache(lambda shift: model.nearby(point + shift * direction))

    def moved(self, shift: Array) -> Distribution | None:
        return self._at(shift[0])

    def log_density(self, rows: Index, x: Array, shifts: Array) -> Array:
        result = np.full((len(shifts), *x.shape), np.nan)
        for step in np.unique(shifts[0]):  # Many points share each of a few steps.
            group = np.flatnonzero(shifts[0] == step)
            for line, shift in zip(result, shifts[:, group[0]], strict=True):
                if dist := self._at(shift):
                    line[group] = dist.log_density_at(rows[group], x[group])
        return result


def origin_along(points: Array, directions: Array) -> Array:
    """The size of the parameter that a direction changes fastest, in units of that direction."""
    return np.asarray(np.where(directions == 0, np.inf, np.abs(points / directions)).min(axis=-1))


def of_family(dist: Classic, names: Sequence[str]) -> tuple[Array, Array]:
    """The mean squared score in some of a family's own parameters, at location 0 and scale 1."""
    # Members with the same shapes share one integral. The first column is their location.
    shapes = np.column_stack([np.zeros(dist.size), *map(dist.flat, dist.shapes)])
    distinct, member = np.unique(shapes, axis=0, return_inverse=True)
    place = {"loc": distinct[:, 0]} if "loc" in names or not dist.shapes else {}
    place |= {"scale": distinct[:, 0] + 1} if "scale" in names else {}
    standard = classic(dist.family, *distinct.T[1:], **place)
    matrix, error = mean_squared_score([FamilyPath(standard, name) for name in names])
    member = member.reshape(dist.shape)
    return matrix[member], error[member]

"""Distributions that can be nudged in k directions, and the derivatives of their log densities."""

from collections.abc import Sequence

import numpy as np

from .differences import Estimate, Tolerance, differentiate, first_step, power_of_two
from .distribution import Array, Classic, Distribution, Index
from .model import NamedModel


class Variation:
    """The members of `dist`, each with a path through it for every parameter in `names`."""

    dist: Distribution
    names: Sequence[str]
    steps: Array
    """(k, rows): a first guess at a short step along each path."""

    def log_density(self, path: Index, rows: Index, x: Array, offsets: Array) -> Array:
        """At `x[i]`, after moving member `rows[i]` by each of `offsets[:, i]` along `path[i]`."""
        raise NotImplementedError

    def moved(self, path: int, steps: float) -> Distribution | None:
        """Every member, after so many of its `steps` along one path."""
        raise NotImplementedError

    def suit_steps_to_mixture(self) -> None:
        """Shorten the steps to suit a narrow component, whose tails would pass for noise."""
        if (x := np.array(self.dist.fringes())).size:
            rows = np.zeros(len(x), dtype=np.intp)
            trial = self.derivatives(rows, x, self.dist.log_density(x), lambda size: 1e-6 * size)
            steps = np.where(trial.size > 0, trial.step, np.inf).reshape(len(self.names), -1)
            self.steps = np.minimum(self.steps, steps.min(axis=1, keepdims=True))

    def first_steps(self, rows: Index, x: Array) -> Array:
        """(k, n): the steps to try first at n points."""
        return self.steps[:, rows]

    def derivatives(
        self, rows: Index, x: Array, log_density: Array, tolerance: Tolerance, order: int = 1
    ) -> Estimate:
        """Derivatives at n points along each path in turn: k × n of them."""
        path, node = np.divmod(np.arange(len(self.names) * len(x)), len(x))

        def function(index: Index, offsets: Array) -> Array:
            at = node[index]
            return self.log_density(path[index], rows[at], x[at], offsets)[..., None]

        steps = self.first_steps(rows, x) * (1 if order == 1 else 4)
        return differentiate(function, log_density[node, None], steps.ravel(), tolerance, order)


class FamilyVariation(Variation):
    """Straight paths through a family's own parameters, which cost no call of the user's model."""

    def __init__(self, dist: Classic, velocities: dict[str, Array], names: Sequence[str]) -> None:
        """`velocities` gives a (k, rows) array for each of the family's parameters that moves."""
        self.dist: Classic = dist
        self.velocities, self.names = velocities, names
        speed = np.zeros((len(names), dist.size))
        for name, velocity in velocities.items():
            size = np.abs(dist.values[name])
            speed = np.maximum(
                speed, np.abs(velocity) / np.where((size > 0) & (size < np.inf), size, 1)
            )
        self.steps = power_of_two(1 / np.where(speed > 0, speed, 1)) / 1024

    def log_density(self, path: Index, rows: Index, x: Array, offsets: Array) -> Array:
        # Points on one line of a table share their normalising constant, which may be dear.
        heads, line, column = _lines(path, rows, offsets[0])
        table = np.repeat(x[heads, None], column.max() + 1, axis=1)
        table[line, column] = x
        values = self.dist.values_at(rows[heads, None])
        for name, velocity in self.velocities.items():
            if (speed := velocity[path[heads], rows[heads]]).any():
                values[name] = values[name] + (offsets[:, heads] * speed)[..., None]
        result = Classic(self.dist.family, values).log_density(table)
        result = np.broadcast_to(result, (len(offsets), *table.shape)).reshape(len(offsets), -1)
        return result if table.size == len(x) else result[:, line * table.shape[1] + column]

    def moved(self, path: int, steps: float) -> Distribution:
        values = dict(self.dist.values)
        for name, velocity in self.velocities.items():
            values[name] = values[name] + steps * self.steps[path] * velocity[path]
        return Classic(self.dist.family, values)

    def first_steps(self, rows: Index, x: Array) -> Array:
        """A location steps well short of an edge at zero, which points may approach to 1e-100."""
        steps = self.steps[:, rows]
        if (shifts := self.velocities.get("loc")) is None:
            return steps
        lower, upper = (self.dist.flat(edge)[rows] for edge in self.dist.support())
        gap = np.where((lower == 0) | (upper == 0), np.abs(x), np.inf)
        for path, shift in enumerate(shifts):
            # Any other parameter is not zero, and would round so short a step away.
            if sum(velocity[path].any() for velocity in self.velocities.values()) == 1:
                room = np.fmin(gap / np.abs(128 * steps[path] * shift[rows]), 1)
                steps[path] *= 16 ** np.floor(np.log2(room + 1e-300) / 4)
        return steps


def _lines(*keys: np.ndarray) -> tuple[Index, Index, Index]:
    """Lay runs of equal keys along the lines of a table that wastes little room.

    Gives the first point of each line, and the line and column of each point.
    """
    count = len(keys[0])
    starts = np.flatnonzero(np.append(True, np.any([k[1:] != k[:-1] for k in keys], axis=0)))
    lengths = np.diff(starts, append=count)
    even = lengths.max() * len(starts) <= 1.15 * count
    width = lengths.max() if even else max(count // len(starts) // 4, 1)
    column = (np.arange(count) - starts.repeat(lengths)) % width
    return np.flatnonzero(column == 0), np.cumsum(column == 0) - 1, column


class ModelVariation(Variation):
    """Paths through the user's own parameters, from one point. It suits any model."""

    def __init__(
        self,
        model: NamedModel,
        point: Array,
        dist: Distribution,
        directions: Array | None = None,
        rows: Index | None = None,
    ) -> None:
        """Each row of `directions` is a short step along one path; by default, along an axis.

        `rows` picks some members of an array of distributions, in place of them all.
        """
        self.model, self.point, self.whole, self.rows = model, point, dist, rows
        self.dist = self._chosen(dist)
        self.directions = np.eye(len(point)) if directions is None else directions
        self.names = model.names if directions is None else [""] * len(directions)
        steps = first_step(point) if directions is None else np.ones(len(directions))
        self.steps = np.broadcast_to(steps[:, None], (len(steps), self.dist.size))
        self._made: dict[tuple[int, float], Distribution | None] = {}

    def _chosen(self, dist: Distribution) -> Distribution:
        return dist if self.rows is None else dist.members(dist.shape, self.rows)

    def _at(self, path: int, offset: float) -> Distribution | None:
        if (path, offset) in self._made:
            return self._made[path, offset]
        dist = self.model.nearby(self.point + offset * self.directions[path])
        if dist is not None:
            alike = dist.shape == self.whole.shape and dist.discrete == self.whole.discrete
            dist = self._chosen(dist) if alike else None
        if self.dist.size <= 5000:
            self._made[path, offset] = dist
        return dist

    def log_density(self, path: Index, rows: Index, x: Array, offsets: Array) -> Array:
        result = np.full(offsets.shape, np.nan)
        # Steps are powers of two, so the points share a few trial distributions.
        for j in np.unique(path):
            on_path = np.flatnonzero(path == j)
            for step in np.unique(offsets[0, on_path]):
                group = on_path[offsets[0, on_path] == step]
                for line, offset in zip(result, offsets[:, group[0]], strict=True):
                    if (dist := self._at(j, offset)) is not None:
                        line[group] = dist.log_density_at(rows[group], x[group])
        return result

    def moved(self, path: int, steps: float) -> Distribution | None:
        return self._at(path, steps * self.steps[path, 0])

"""The information in one observation, tabulated along a design variable for every scenario.

Arrays of matrices have the shape (points, scenarios, k, k).
"""

from collections.abc import Callable

import numpy as np

from .bounds import without_units
from .distribution import Array, Index

MAX_POINTS = 20_000
MAX_NUMBERS = 20_000_000
COARSEST_STEP = 0.2  # the largest change between neighbours, as a share of the largest matrix
MAX_SPLITS = 9  # of any one cell, since a jump is never resolved, only pinned down


def first_points(interval: Array, cells: int) -> Array:
    """An even grid, with points closing in on the ends and on zero, where fast changes hide."""
    low, high = interval
    width = high - low
    offsets = width / cells * 4.0 ** -np.arange(1, 13)
    near_zero = [-offsets, np.zeros(1), offsets] if low < 0 < high else []
    points = np.concatenate(
        [np.linspace(low, high, cells + 1), low + offsets, high - offsets, *near_zero]
    )
    return np.unique(points[(low <= points) & (points <= high)])


def split(
    points: Array, values: Array, cells: Index, function: Callable[[Array], Array]
) -> tuple[Array, Array]:
    """A function's points and values, after cutting each of these cells into seven."""
    new = (points[cells, None] + np.diff(points)[cells, None] * np.arange(1, 7) / 7).ravel()
    check_size(len(points) + len(new), values[0].size)
    points, order = np.unique(np.append(points, new), return_index=True)
    return points, np.concatenate([values, function(new)])[order]


def whitening(matrices: Array) -> Array:
    """For each scenario, the W that turns the mean matrix M into Wᵀ M W = 1, as far as it can."""
    scaled, units = without_units(matrices.mean(axis=0))
    values, vectors = np.linalg.eigh(scaled)
    return np.asarray(vectors / np.sqrt(np.maximum(values, 1e-13))[:, None] / units[..., None])


def transformed(matrices: Array, frames: Array) -> Array:
    """Wᵀ M W for each symmetric M. One tall product for each scenario beats many tiny ones."""
    count, scenarios, k, _ = matrices.shape
    product = matrices.swapaxes(0, 1)
    for _ in range(2):
        product = (product.reshape(scenarios, -1, k) @ frames).reshape(scenarios, count, k, k).mT
    return np.ascontiguousarray(product.swapaxes(0, 1))


def steps(matrices: Array) -> Array:
    """The change from each point to the next, relative to the largest matrix of its scenario."""
    sizes, changes = (
        np.einsum("psij,psij->ps", m, m) for m in (matrices, np.diff(matrices, axis=0))
    )
    largest = sizes.max(axis=0)
    return np.asarray(np.sqrt((changes / np.where(largest > 0, largest, 1)).max(axis=1)))


class Table:
    """Matrices at points so close that no matrix differs much from the next.

    They are held in the coordinates that make their mean the identity, and distances along the
    table are measured by how much they change. Nothing that uses the table can then depend on the
    units of the parameters or of the design variable.
    """

    def __init__(self, exact: Callable[[Array], Array], points: Array, raw: Array) -> None:
        for splits in range(MAX_SPLITS + 1):
            self.whitening = whitening(raw)
            self.matrices = transformed(raw, self.whitening)
            change = steps(self.matrices)
            if change.max() <= COARSEST_STEP or splits == MAX_SPLITS:
                break
            points, raw = split(points, raw, np.flatnonzero(change > COARSEST_STEP), exact)
        self.exact, self.points, self.mean = exact, points, raw.mean(axis=0)
        self._changes = np.append(0, np.cumsum(change))
        # Crossing the interval counts too, so that distance grows even where nothing changes.
        self.distances = self._changes + (points - points[0]) / (points[-1] - points[0])
        self._landmarks = np.clip([0, np.inf, -np.inf], points[0], points[-1])

    def at(self, points: Array) -> Array:
        """The model's matrices at any points, in the table's coordinates."""
        return transformed(self.exact(points), self.whitening)

    def reach(self, points: Array) -> Array:
        """How far each point can move, either way, before its matrix changes by about a quarter."""
        sides = np.interp(points, self.points, self.distances) + np.array([[-0.25], [0.25]])
        ends = np.interp(sides, self.distances, self.points, left=np.inf, right=np.inf)
        return np.asarray(np.maximum(np.abs(ends - points).min(axis=0), 1e-11 * np.abs(points)))

    def tidy(self, points: Array) -> Array:
        """Put a point exactly on an end, or on zero, if it is past it or the model cannot tell."""
        changes = np.interp(np.append(self._landmarks, points), self.points, self._changes)
        alike = np.abs(changes[3:, None] - changes[:3]) < 1e-7
        gaps = np.where(alike, np.abs(points[:, None] - self._landmarks), np.inf)
        return np.where(alike.any(axis=1), self._landmarks[gaps.argmin(axis=1)], points)


def check_size(points: int, numbers_per_point: int) -> None:
    if points > MAX_POINTS:
        raise ValueError(
            f"the information varies too fast to follow with {MAX_POINTS:,} points. "
            "Narrow the interval"
        )
    if points * numbers_per_point > MAX_NUMBERS:
        raise ValueError(
            f"the search would hold more than {MAX_NUMBERS:,} numbers. Use fewer scenarios, or "
            "give a distribution to fewer parameters"
        )

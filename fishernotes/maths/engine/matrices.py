"""Information matrices that carry their errors through sums, changes of basis and inversion.

Forming I = AᵀA squares the condition number, so a triangular root of I is kept beside it and
inverted instead (Golub and Van Loan, 2013). That saves a quadratic in calendar years.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from . import EPS, Array, diagonal, entry_sizes, relative

FAINT = 1e-4  # of the largest singular value


class Inverse(NamedTuple):
    root: Array
    """(..., k, k) S, with SSᵀ = I⁻¹ in every direction that is not blind."""
    blind: Array
    """Its columns that are not zero are directions in which I is zero, to within its error."""
    error: Array
    """(...): the largest relative error of a variance."""


def spreads(matrix: Array) -> Array:
    """√Iᵢᵢ, or 1 where that is zero. Dividing by these takes the units out."""
    roots = np.sqrt(np.abs(diagonal(matrix)))
    return np.where(roots > 0, roots, 1)


def without_units(matrix: Array) -> Array:
    units = spreads(matrix)
    return np.asarray(matrix / units[..., :, None] / units[..., None, :])


def square_root(matrix: Array) -> Array:
    """R with RᵀR = I, taking any negative eigenvalue as zero."""
    if np.count_nonzero(matrix) == np.count_nonzero(diagonal(matrix)):
        return np.sqrt(np.maximum(matrix, 0))
    values, vectors = np.linalg.eigh(np.nan_to_num(without_units(matrix)))
    root = np.sqrt(np.maximum(values, 0))[..., None] * vectors.mT
    return np.asarray(root * np.sqrt(np.abs(diagonal(matrix)))[..., None, :])


def triangle(rows: Array) -> Array:
    """A square R with RᵀR = AᵀA, for any number of rows A."""
    *grid, count, k = rows.shape
    padding = np.zeros((*grid, max(k - count, 0), k))
    return np.asarray(np.linalg.qr(np.concatenate([np.nan_to_num(rows), padding], -2), mode="r"))


@dataclass(frozen=True)
class Matrices:
    """(..., k, k) matrices I, with two accounts of their error. The smaller is believed."""

    matrix: Array
    error: Array
    """The first account: a bound for each entry."""
    root: Array
    """R, with RᵀR = I. NaN if I is negative in some direction."""
    root_error: Array
    """The second account: (..., 1, k) bounds for the columns of R, and ..."""
    form_error: Array
    """... a matrix E such that vᵀEv bounds the rest of the error in vᵀIv."""

    @staticmethod
    def of(matrix: Array, error: Array | float = 0.0) -> "Matrices":
        """Matrices that are known only by their entries."""
        error, units = error + 2 * EPS * entry_sizes(matrix), spreads(matrix)
        scaled = error / units[..., :, None] / units[..., None, :]
        reach = scaled.sum(axis=-1)  # Gershgorin's bound on how far an eigenvalue may move
        negative = np.linalg.eigvalsh(without_units(matrix))[..., 0] < -4 * reach.max(axis=-1)
        negative |= ((diagonal(matrix)[..., None] == 0) & (np.abs(matrix) > error)).any((-2, -1))
        root = np.where(negative[..., None, None], np.nan, square_root(matrix))
        form_error = (reach * units**2)[..., None] * np.eye(matrix.shape[-1])
        return Matrices(matrix, error, root, np.zeros_like(matrix[..., :1, :]), form_error)

    @staticmethod
    def unknown(k: int) -> "Matrices":
        """A stack of one matrix, of NaN."""
        return Matrices(*(np.full((1, rows, k), np.nan) for rows in (k, k, k, 1, k)))

    @staticmethod
    def join(parts: Sequence["Matrices"]) -> "Matrices":
        return Matrices(*map(np.concatenate, zip(*(p.fields() for p in parts), strict=True)))

    def fields(self) -> list[Array]:
        return list(vars(self).values())

    def __getitem__(self, index: Any) -> "Matrices":
        return Matrices(*(part[index] for part in self.fields()))

    def __setitem__(self, index: Any, other: "Matrices") -> None:
        for ours, theirs in zip(self.fields(), other.fields(), strict=True):
            ours[index] = theirs

    def reshape(self, grid: tuple[int, ...]) -> "Matrices":
        return Matrices(*(part.reshape(grid + part.shape[-2:]) for part in self.fields()))

    @property
    def indefinite(self) -> bool:
        return bool(np.isnan(self.root).any())

    def __add__(self, other: "Matrices") -> "Matrices":
        matrix, error = self.matrix + other.matrix, self.error + other.error
        if self.indefinite or other.indefinite:
            return Matrices.of(matrix, error)
        root = triangle(np.concatenate(np.broadcast_arrays(self.root, other.root), axis=-2))
        root_error = np.hypot(self.root_error, other.root_error)
        return Matrices(matrix, error, root, root_error, self.form_error + other.form_error)

    def __mul__(self, factor: float) -> "Matrices":
        powers = 1, 1, 0.5, 0.5, 1
        return Matrices(*(a * factor**p for a, p in zip(self.fields(), powers, strict=True)))

    def through(self, jacobian: Array) -> "Matrices":
        """JᵀIJ: the information about new parameters, along which the old move as J's columns."""
        size = np.abs(jacobian)
        matrix, error = jacobian.mT @ self.matrix @ jacobian, size.mT @ self.error @ size
        if self.indefinite:
            return Matrices.of(matrix, error)
        root, form_error = triangle(self.root @ jacobian), jacobian.mT @ self.form_error @ jacobian
        # Where the sum JᵀIJ cancels, the root has kept more digits.
        cancels = entry_sizes(size.mT @ np.abs(self.matrix) @ size) > 2 * entry_sizes(matrix)
        matrix = np.where(cancels, root.mT @ root, matrix)
        return Matrices(matrix, error, root, self.root_error @ size, form_error)

    def error_along(self, directions: Array) -> Array:
        """The error in vᵀIv, for each column v."""
        size = np.abs(directions)
        by_entries = (size * (self.error @ size)).sum(axis=-2)
        length = np.linalg.norm(self.root @ directions, axis=-2)
        drift = (self.root_error @ size)[..., 0, :]
        rest = np.abs((directions * (self.form_error @ directions)).sum(axis=-2))
        return np.asarray(np.fmin(by_entries, drift * (2 * length + drift) + rest))

    def relative_error(self) -> Array:
        """(...): the largest error in an entry Iᵢⱼ, relative to √(Iᵢᵢ Iⱼⱼ) or to itself."""
        sizes = np.maximum(entry_sizes(self.matrix), np.abs(self.matrix))
        by_entries = relative(self.error, sizes).max(axis=(-2, -1))
        drift = relative(self.root_error[..., 0, :], np.sqrt(diagonal(sizes)))
        by_root = 2 * drift + drift**2 + relative(diagonal(self.form_error), diagonal(sizes))
        by_root = np.where(np.isnan(self.root[..., 0, 0]), np.inf, by_root.max(axis=-1))
        return np.asarray(np.minimum(by_entries, by_root))

    def inverse(self) -> Inverse:
        """By the singular values of the root, once the units are taken out."""
        units = spreads(self.matrix)
        _, lengths, turn = np.linalg.svd(self.root / units[..., None, :])
        axes = turn.mT / units[..., :, None]
        errors = self.error_along(axes) + (len(units.T) * 8 * EPS) ** 2
        blind = lengths**2 <= errors
        root = axes / np.where(blind, np.inf, lengths)[..., None, :]
        error = np.asarray(np.where(blind, 0, errors / lengths**2).max(axis=-1))
        # Beside a direction that is merely faint, one that seems blind may only be fainter still.
        error[blind.any(axis=-1) & (~blind & (lengths < FAINT)).any(axis=-1)] = np.inf
        return Inverse(root, axes * blind[..., None, :], error)

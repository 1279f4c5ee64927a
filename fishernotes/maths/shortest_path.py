"""The shortest path between two points under a metric that is known only by its values.

A path x(t), 0 ≤ t ≤ 1, that minimises the energy ∫ ẋᵀG(x)ẋ dt is both shortest and travelled at
constant speed. The path is a chain of polynomial pieces; Newton's method moves it, and the pieces
that are too stiff to follow the geodesic are halved. An error in the path enters its length only
squared, so finite differences of G are good enough.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.polynomial import chebyshev, legendre
from numpy.typing import NDArray
from scipy import linalg

from .distribution import Array

# Points (..., k) to matrices (..., k, k). It raises ValueError outside its domain.
Metric = Callable[[Array], Array]

TOLERANCE = 2e-8
MAX_PIECES = 64
MAX_ROUNDS = 40
NEWTON_STEPS = 8  # in one round, after which finer pieces help more than further steps

# A piece lives on [-1, 1], and is stored as its values at KNOTS.
DEGREE = 12
KNOTS = chebyshev.chebpts2(DEGREE + 1)
TO_LEGENDRE = np.linalg.inv(legendre.legvander(KNOTS, DEGREE))
TO_SLOPE = legendre.legder(TO_LEGENDRE)
NODES, WEIGHTS = legendre.leggauss(DEGREE + 2)
VALUE = legendre.legvander(NODES, DEGREE) @ TO_LEGENDRE
SLOPE = legendre.legvander(NODES, DEGREE - 1) @ TO_SLOPE
HALVES = legendre.legvander(np.array([KNOTS - 1, KNOTS + 1]) / 2, DEGREE) @ TO_LEGENDRE


@dataclass(frozen=True)
class Path:
    """Polynomial pieces: the time that each takes, and their points at the knots."""

    durations: Array
    points: Array

    @property
    def index(self) -> NDArray[np.intp]:
        """The rows of `points` in each piece; neighbours share a row."""
        return DEGREE * np.arange(len(self.durations))[:, None] + np.arange(DEGREE + 1)

    @property
    def weights(self) -> Array:
        """Quadrature weights over time, (pieces, nodes)."""
        return np.outer(self.durations / 2, WEIGHTS)

    @property
    def positions(self) -> Array:
        return VALUE @ self.points[self.index]

    @property
    def velocities(self) -> Array:
        pieces = self.points[self.index]
        return 2 * SLOPE @ (pieces - pieces[:, :1]) / self.durations[:, None, None]

    def __call__(self, t: Array) -> Array:
        ends = np.cumsum(self.durations)
        piece = np.searchsorted(ends[:-1], t)
        local = np.clip(1 - 2 * (ends[piece] - t) / self.durations[piece], -1, 1)
        blend = legendre.legvander(local, DEGREE) @ TO_LEGENDRE
        return np.asarray(np.einsum("na,nak->nk", blend, self.points[self.index[piece]]))

    def halved(self, which: NDArray[np.bool_]) -> "Path":
        """The same curve, with the chosen pieces cut in two."""
        points = [self.points[:1]]
        for piece, cut in zip(self.points[self.index], which, strict=True):
            points += list(piece[0] + HALVES[:, 1:] @ (piece - piece[0])) if cut else [piece[1:]]
        return Path(np.repeat(self.durations / (1 + which), 1 + which), np.vstack(points))


def shortest_path(metric: Metric, start: Array, end: Array) -> tuple[Path, float]:
    """The geodesic and its length. Raises ValueError unless the length has converged."""
    path = Path(np.ones(1), start + np.outer((KNOTS + 1) / 2, end - start))
    for _ in range(MAX_ROUNDS):
        matrices = metric(path.positions)
        # Where the metric is steep between nodes, a path could seem short by dodging them.
        cut = np.ptp(np.log10(np.diagonal(matrices, axis1=2, axis2=3)), axis=1).max(axis=1) > 3
        if not cut.any():
            lengths = piece_lengths(path, matrices)
            path = replace(path, durations=lengths / lengths.sum())
            path, matrices, settled = relax(metric, path, matrices)
            length, errors = audit(metric, path, piece_lengths(path, matrices))
            if settled and errors.sum() < TOLERANCE:
                return path, length
            if errors.sum() < TOLERANCE and abs(lengths.sum() - length) < TOLERANCE * length:
                raise ValueError("the path has stopped moving, but is not the shortest")
            # A path still on the move gains little from cutting any but its worst pieces.
            cut = errors > max(TOLERANCE / len(errors), errors.max() / (1000 if settled else 3))
        path = path.halved(cut)
        if len(path.durations) > MAX_PIECES:
            break
    raise ValueError(f"the path was still changing, in {len(path.durations)} pieces")


def squared_speeds(path: Path, matrices: Array) -> Array:
    velocities = path.velocities
    return np.asarray(np.einsum("pni,pnij,pnj->pn", velocities, matrices, velocities))


def piece_lengths(path: Path, matrices: Array) -> Array:
    return np.sqrt(squared_speeds(path, matrices)) @ WEIGHTS * path.durations / 2


def energy(path: Path, matrices: Array) -> float:
    return float(np.sum(path.weights * squared_speeds(path, matrices)))


def audit(metric: Metric, path: Path, lengths: Array) -> tuple[float, Array]:
    """The length on nodes that the search never saw, and each piece's share of its error."""
    fine = path.halved(np.ones(len(lengths), dtype=bool))
    matrices = metric(fine.positions)
    remeasured = piece_lengths(fine, matrices).reshape(-1, 2).sum(axis=1)
    length = float(remeasured.sum())
    # Legendre terms shrink geometrically, so those that a piece lacks hold far less energy than its
    # two highest. Against closed forms, a tenth is a cautious estimate.
    top = TO_SLOPE[-2:] @ path.points[path.index]
    mean = matrices.reshape(len(lengths), -1, *matrices.shape[2:]).mean(axis=1)
    highest = np.einsum("pai,pij,paj->p", top, mean, top) * 2 / (DEGREE * path.durations)
    return length, np.abs(remeasured - lengths) / length + highest / (10 * length**2)


def relax(metric: Metric, path: Path, matrices: Array) -> tuple[Path, Array, bool]:
    """Newton's method on the energy: the path, the metric on it, and whether it is at rest."""
    for _ in range(NEWTON_STEPS):
        before = energy(path, matrices)
        step, gain, undamped = newton_step(metric, path, matrices)
        for fraction in 0.5 ** np.arange(12):
            trial = replace(path, points=path.points + fraction * step)
            try:
                trial_matrices = metric(trial.positions)
            except ValueError:
                continue
            saved = before - energy(trial, trial_matrices)
            if saved > -TOLERANCE * before:
                path, matrices = trial, trial_matrices
                break
        else:
            return path, matrices, False
        # After a small step that saved what it promised, the next would be negligible. Smallness
        # alone is not enough, since progress is slow near an edge or with rough derivatives.
        as_promised = abs(saved - gain) < TOLERANCE * before
        if undamped and fraction == 1 and gain < 1e-5 * before and as_promised:
            return path, matrices, True
    return path, matrices, False


def newton_step(metric: Metric, path: Path, matrices: Array) -> tuple[Array, float, bool]:
    """The move of each point, the energy that it should save, and whether it is undamped."""
    first, second = metric_derivatives(metric, path, matrices)
    w, v = path.weights, path.velocities
    slope = 2 * SLOPE / path.durations[:, None, None]
    value = np.broadcast_to(VALUE, slope.shape)
    k = v.shape[-1]

    def blocks(left: Array, middle: Array, right: Array) -> Array:
        """Each piece's square block of a second derivative, by knot and then coordinate."""
        weighted = (w[..., None] * left)[..., None, None] * middle[:, :, None]
        summed = weighted.reshape(*w.shape, -1).mT @ right
        return summed.reshape(len(w), -1, k, DEGREE + 1).mT.reshape(len(w), k * (DEGREE + 1), -1)

    def banded(pieces: Array) -> Array:
        """The diagonals of the sum of the overlapping blocks, less the two ends, which stay put."""
        row, column = np.tril_indices(pieces.shape[-1])
        bands = np.zeros((pieces.shape[-1], path.points.size))
        np.add.at(bands, (row - column, k * path.index[:, :1] + column), pieces[:, row, column])
        return bands[:, k:-k]

    # Derivatives of vᵀG(x)v in the velocity v and the position x.
    by_v = 2 * np.einsum("pnij,pnj->pni", matrices, v)
    by_vx = 2 * np.einsum("pnlij,pnj->pnil", first, v)
    by_x = np.einsum("pni,pnil->pnl", v, by_vx) / 2
    by_xx = np.einsum("pni,pnlmij,pnj->pnlm", v, second, v)

    gradient = np.zeros_like(path.points)
    forces = slope.mT @ (w[..., None] * by_v) + value.mT @ (w[..., None] * by_x)
    np.add.at(gradient, path.index, forces)
    stiffness, mixed = blocks(slope, 2 * matrices, slope), blocks(slope, by_vx, value)
    hessian = stiffness + mixed + mixed.mT + blocks(value, by_xx, value)

    # Far from the geodesic the Hessian may be indefinite, which the stiffness never is, or the step
    # may reach to where G is quite different.
    log_slopes = np.einsum("pnlii,pni->pnil", first, 1 / np.einsum("pnii->pni", matrices))
    for damping in (0, *4.0 ** np.arange(-2, 20)):
        try:
            factor = linalg.cholesky_banded(banded(hessian + damping * stiffness), lower=True)
        except linalg.LinAlgError:
            continue
        step = np.zeros_like(gradient)
        step[1:-1] = -linalg.cho_solve_banded((factor, True), gradient[1:-1].ravel()).reshape(-1, k)
        if np.abs(log_slopes @ (VALUE @ step[path.index])[..., None]).max() < 5:
            return step, -float(np.sum(step * gradient)) / 2, damping == 0
    raise ValueError("the information is singular along the way")


def metric_derivatives(metric: Metric, path: Path, matrices: Array) -> tuple[Array, Array]:
    """∂G/∂xₗ and ∂²G/∂xₗ∂xₘ at the nodes, with l and m ahead of the matrix's own axes."""
    k = matrices.shape[-1]
    axes, (row, column) = np.eye(k), np.triu_indices(k, 1)
    stencil = np.vstack([axes, -axes, axes[row] + axes[column], -axes[row] - axes[column]])
    roots = np.sqrt(np.diagonal(matrices, axis1=-2, axis2=-1))
    centre = matrices[:, :, None]
    scale = roots[..., None, :, None] * roots[..., None, None, :]

    # Steps follow directions that the metric finds orthonormal, since along nearly parallel axes
    # rounding would swamp the differences. They are a small part of a piece, and shrink wherever G
    # changes by more than a few per cent across one.
    factor = np.linalg.cholesky(matrices)
    frame = np.linalg.inv(factor)
    h = 2e-3 * np.minimum(piece_lengths(path, matrices), 1)[:, None, None] * np.ones_like(roots)
    for _ in range(12):
        try:
            around = metric(path.positions[:, :, None] + h[:, :, None] * stencil @ frame) - centre
        except ValueError:
            h /= 10
            continue
        up, down, both_up, both_down = np.split(around, [k, 2 * k, 2 * k + len(row)], axis=2)
        change = np.max((np.abs(up) + np.abs(down)) / scale, axis=(-2, -1))
        if change.max() < 0.05:
            break
        h *= np.clip(0.01 / change, 0.01, 1)
    else:
        raise ValueError("the information does not vary smoothly along the way")

    second = np.empty((*h.shape, k, k, k))
    second[:, :, range(k), range(k)] = bend = up + down
    mixed = (both_up + both_down - bend[:, :, row] - bend[:, :, column]) / 2
    second[:, :, row, column] = second[:, :, column, row] = mixed
    to_axes, lead = factor / h[:, :, None], h.shape
    first = to_axes @ (up - down).reshape(*lead, -1) / 2
    by_one = (to_axes @ second.reshape(*lead, -1)).reshape(*lead, k, -1)
    return first.reshape(up.shape), (to_axes[:, :, None] @ by_one).reshape(second.shape)

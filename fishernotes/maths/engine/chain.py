"""From a model to its information: I(θ) = Σ JᵀI(φ)J, over its observations.

φ are the family's own parameters, such as a normal's mean and scale, and J = ∂φ/∂θ comes from
differences. I(φ) comes from a formula, or is the mean squared score. A model with no single family
takes the mean squared score in θ itself. Nothing here refuses a result for its error: each public
function judges that against the whole of what it computes.
"""

from typing import NamedTuple

import numpy as np

from ..errors import NotAccurateError, NotRegularError
from . import ACCURACY, BATCH, EPS, TINY, Array, Index, Mask, diagonal, entry_sizes, relative
from .differences import OFFSETS, differentiate
from .distributions import Categories, Classic, Distribution, Multinormal
from .formulas import by_formula
from .matrices import Matrices, square_root, triangle
from .model import Model
from .regularity import not_differentiable
from .scores import ModelPath, mean_squared_score, of_family, origin_along

CLEARLY = 100  # times its error: a derivative that is certainly not zero
PARTS = 8  # into which points are divided, to find one that is refused


def measure(
    model: Model, points: Array, directions: Array | None = None, lenient: bool = False
) -> Matrices:
    """The information at (n, k) points, about the parameters or along `directions`.

    These are (d, k), or (n, d, k) for a set at each point. If `lenient`, a point that would be
    refused gets a matrix of NaN.
    """
    directions = np.eye(points.shape[1]) if directions is None else directions
    d = directions.shape[-2]
    directions = np.broadcast_to(directions, (len(points), d, points.shape[1]))
    parts = min(len(points), 1 + len(points) * model.first.size * d // BATCH)
    if parts == 1:
        try:
            return _measure(model, points, directions)
        except ValueError as error:
            if len(points) == 1 and lenient:
                blank = np.full((1, d, d), np.nan)
                return Matrices(blank, blank, blank, blank[:, :1], blank)
            if len(points) == 1 and isinstance(error, NotRegularError | NotAccurateError):
                raise type(error)(f"{error}. (At {model.describe(points[0])}.)") from None
            if len(points) == 1:
                raise
        parts = min(len(points), PARTS)
    each = zip(np.array_split(points, parts), np.array_split(directions, parts), strict=True)
    return Matrices.join([measure(model, *part, lenient) for part in each])


def _measure(model: Model, points: Array, directions: Array) -> Matrices:
    if model.kind is not None:
        dist = model.first.at(model.coordinates(points))
        if (valid := dist.valid()).any() and not valid.all() and len(points) > 1:
            raise ValueError("some points are outside the domain")  # `measure` will find which.
        if valid.all():
            try:
                return _chain_rule(dist, _jacobian(model, points, directions, dist))
            except NotRegularError:
                # The model may hold still an edge that each of the family's parameters would move.
                if model.is_family or not isinstance(dist, Classic) or len(points) > 1:
                    raise
    return Matrices.join([_directly(model, *at) for at in zip(points, directions, strict=True)])


def measure_or_redo(model: Model, points: Array) -> Matrices:
    """As `measure`, but directly where JᵀIJ has cancelled, as for a negative binomial's size."""
    result = measure(model, points)
    lost = relative(diagonal(result.form_error), diagonal(result.matrix)).max(axis=1)
    # With no digit left, or at an edge, the cause is another, which the direct route would hide.
    for at in np.flatnonzero((lost > ACCURACY / 2) & (lost < 1) & (not model.is_family)):
        if model.kind and (model(points[at]).room() > np.sqrt(EPS)).all():
            again = _directly(model, points[at], np.eye(points.shape[1]))
            for ours, theirs in zip(result.fields(), again.fields(), strict=True):
                ours[at] = theirs[0]
    return result


def _directly(model: Model, point: Array, directions: Array) -> Matrices:
    dist = model(point)
    if dist.event_shape:
        raise not_differentiable(model.names[0])
    terms, errors = mean_squared_score([ModelPath(model, point, dist, d) for d in directions])
    if not np.isfinite(errors).any():
        return Matrices.of(np.zeros_like(terms[:1]), np.inf)
    # Beside others that have an answer, an observation whose every score is zero adds no error.
    slack = np.where(terms.any(axis=(1, 2)), errors, 0)[:, None, None] * entry_sizes(terms)
    slack = np.nan_to_num(slack, nan=np.inf, posinf=np.inf).sum(axis=0)
    return Matrices.of(np.nan_to_num(terms.sum(axis=0))[None], slack[None])


class Jacobian(NamedTuple):
    """How the family's coordinates move: (points, directions, observations, coordinates)."""

    value: Array
    error: Array
    moving: Mask
    """(coordinates,): which of them move at all."""
    on_edge: Mask
    """(points, observations, coordinates): where no digit tells one from the end of its domain."""
    edge_speed: Array
    """There, how fast the square root of its distance from that end may be moving."""
    names: list[str]


def _jacobian(model: Model, points: Array, directions: Array, dist: Distribution) -> Jacobian:
    centre, room = dist.coordinates(), dist.room()
    names = [model.names[j] for j in np.abs(directions[0]).argmax(axis=1)]
    shape = *directions.shape[:2], *centre.shape[1:]
    value, error, change, noise = np.zeros((4, *shape))
    origin, step = origin_along(points[:, None], directions), np.ones(shape[:2])
    if model.is_family and isinstance(dist, Classic):
        value += directions[:, :, None, [model.names.index(name) for name in dist.given]]
        change = np.abs(value)
    else:
        units, pairs = dist.units(), np.argwhere(step)
        batches = min(len(pairs), 1 + len(pairs) * centre[0].size // BATCH)
        for i, j in (batch.T for batch in np.array_split(pairs, batches)):

            def moved(index: Index, shifts: Array, i: Index = i, j: Index = j) -> Array:
                trial = points[i[index]] + shifts[..., None] * directions[i[index], j[index]]
                return model.coordinates(trial.reshape(-1, points.shape[1])).reshape(
                    *shifts.shape, -1
                )

            start, scale = (part[i].reshape(len(i), -1) for part in (centre, units))
            found = differentiate(moved, origin[i, j], start, units=scale, wary=model.wary)
            if found.corner.any():
                raise not_differentiable(names[j[found.corner.argmax()]])
            parts = found.value, found.error, found.noise, found.change
            for whole, part in zip((value, error, noise, change), parts, strict=True):
                whole[i, j] = part.reshape(len(i), *shape[2:])
            step[i, j] = found.step

    # A coordinate that is still counts only if nothing moved, and rounding may be the reason.
    flat = ~change.any(axis=(2, 3), keepdims=True)
    moves = ((change > 0) | (flat & (error > 0))).any(axis=2, keepdims=True)
    error, noise = error * moves, noise * moves
    # At an edge, as for a Poisson mean of 0, I(φ) is infinite and JᵀIJ has no meaning. A mean of θ
    # at θ = 0 leaves the domain, so is not regular. A mean of θ², or a chance that has rounded to
    # 1, only touches the edge: it is left out, and what it may hold is counted as an error.
    on_edge = (room <= noise.max(axis=1) + TINY) & moves.any(axis=(0, 1))
    size, edge = np.abs(value), on_edge[:, None]
    # On the edge, as opposed to so near it that the difference was rounded away:
    exact = (origin == 0)[..., None, None] | (size * origin[..., None, None] > CLEARLY * noise)
    if (leaves := edge & exact & (room[:, None] == 0) & (size > CLEARLY * error)).any():
        raise not_differentiable(names[leaves.any(axis=(0, 2, 3)).argmax()])
    speed = np.sqrt(change + noise) / (OFFSETS[-1] * step[..., None, None]) if edge.any() else size
    # Information grows towards an edge, so noise in the coordinate itself is an error too.
    error = np.where(edge, 0, error + np.nan_to_num(size * noise / room[:, None]))
    return Jacobian(value, error, moves.any(axis=(0, 1, 2)), on_edge, speed * edge, names)


def _chain_rule(dist: Distribution, jacobian: Jacobian) -> Matrices:
    if isinstance(dist, Multinormal):
        value, error = dist.whitened(jacobian.value, jacobian.error)
        return _add_up(value[..., None], error[..., None], np.ones((1, 1, 1, 1)), EPS)
    value, error, moving, on_edge, speed, names = jacobian
    dropped = np.asarray(on_edge.any(axis=2))
    if isinstance(dist, Categories):  # Each count is a Poisson's, and their total tells nothing.
        if moving[-1]:
            raise not_differentiable(names[value[..., -1].any(axis=(0, 2)).argmax()])
        trials, count = dist.trials[..., None], value.shape[:2]
        family = np.where(on_edge[..., :-1] | (dist.chances < TINY), 0, trials / dist.chances)
        value, error = (part[..., :-1].reshape(*count, -1, 1) for part in (value, error))
        result = _add_up(value, error, family.reshape(count[0], -1, 1, 1), EPS)
    else:
        assert isinstance(dist, Classic)
        family, family_error = _family_information(dist, moving, dropped)
        trials = np.asarray(dist.given.get("n", 1.0))[..., None]
        placed = np.isin(list(dist.given), ["loc", "scale"])
        unit = np.where(placed, dist.scale[..., None], 1) + np.zeros_like(value[:, 0])
        value, error = ((part / unit[:, None])[..., moving] for part in (value, error))
        result = _add_up(value, error, family, family_error)
    if not on_edge.any():
        return result
    # A count whose mean is m has information 4 (d√m)², which is then all that can be said of it.
    unseen = 4 * (trials * np.moveaxis(speed, 1, 0) ** 2).sum(axis=(2, 3)).T
    if isinstance(dist, Classic):  # Its other coordinates were dropped with it.
        others = (jacobian.value != 0) & ~on_edge[:, None] & dropped[:, None, :, None]
        unseen[others.any(axis=(2, 3))] = np.inf
    unseen = np.where(np.eye(len(names), dtype=bool), unseen[..., None], 0)
    error, form_error = result.error + entry_sizes(unseen), result.form_error + unseen
    return Matrices(result.matrix, error, result.root, result.root_error, form_error)


def _family_information(dist: Classic, moving: Mask, on_edge: Mask) -> tuple[Array, Array]:
    """I(φ) at scale 1 for each observation that is not on an edge, and its relative error."""
    names = [name for name, moves in zip(dist.given, moving, strict=True) if moves]
    family, error = np.zeros((*dist.shape, len(names), len(names))), np.zeros(dist.shape)
    if names and not on_edge.all():
        inside = dist.at(dist.coordinates()[~on_edge])
        family[~on_edge], error[~on_edge] = by_formula(inside, names) or of_family(inside, names)
    return family, error[..., None, None]


def _add_up(jacobian: Array, error: Array, family: Array, family_error: Array | float) -> Matrices:
    """Σ JᵀIJ, for (points, d, observations, m) J and (points, observations, m, m) I.

    With A = √I J, that is AᵀA. An error δA in J changes it by at most |A|ᵀδA + δAᵀ|A| + δAᵀδA. A
    relative error ε in I changes it by at most BᵀB, where B = √(mε diag I) J.
    """
    count, d, _, m = jacobian.shape
    jacobian, error = (np.moveaxis(part, 1, -1) for part in (jacobian, error))

    def rows(each: Array) -> Array:
        return each.reshape(count, -1, d)

    matrix = rows(jacobian).mT @ rows(family @ jacobian)
    root, spread = square_root(family), np.sqrt(diagonal(family))[..., None]
    whitened, drift = rows(root @ jacobian), rows(np.abs(root) @ error)
    cross = np.abs(whitened).mT @ drift
    # An error in I(φ) that is unbounded matters only if that observation's φ moves.
    vague = rows(np.where(jacobian == 0, 0, np.sqrt(m * family_error) * spread * jacobian))
    entry_error = cross + cross.mT + drift.mT @ drift + np.abs(vague).mT @ np.abs(vague)
    root_error = np.linalg.norm(drift + 2 * EPS * np.abs(whitened), axis=1, keepdims=True)
    entry_error += 4 * EPS * entry_sizes(matrix)
    matrix = matrix / 2 + matrix.mT / 2
    return Matrices(matrix, entry_error, triangle(whitened), root_error, vague.mT @ vague)

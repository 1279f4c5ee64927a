"""From a model to its information: I(θ) = Σ JᵀI(φ)J, over its observations.

φ are the family's own parameters, such as a normal's mean and scale, and J = ∂φ/∂θ comes from
differences. I(φ) comes from a formula, or is the mean squared score. A model with no single family
takes the mean squared score in θ itself. Nothing here refuses a result for its error: each public
function judges that against the whole of what it computes.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..errors import NotAccurateError, NotRegularError
from . import ACCURACY, BATCH, EPS, TINY, Array, Index, Mask, diagonal, entry_sizes, relative
from .differences import OFFSETS, Derivative, differentiate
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
    count, k = points.shape
    directions = np.eye(k) if directions is None else directions
    d = directions.shape[-2]
    directions = np.broadcast_to(directions, (count, d, k))
    parts = min(count, 1 + count * model.first.size * d // BATCH)
    if parts == 1:
        try:
            return _measure(model, points, directions)
        except ValueError as error:
            if count > 1:
                parts = min(count, PARTS)
            elif lenient:
                return Matrices.unknown(d)
            elif isinstance(error, NotRegularError | NotAccurateError):
                raise type(error)(f"{error}. (At {model.describe(points[0])}.)") from None
            else:
                raise
    each = zip(np.array_split(points, parts), np.array_split(directions, parts), strict=True)
    return Matrices.join([measure(model, *part, lenient) for part in each])


def _measure(model: Model, points: Array, directions: Array) -> Matrices:
    if model.kind is not None:
        dist = model.first.at(model.coordinates(points))
        valid = dist.valid()
        if valid.all():
            try:
                return _chain_rule(dist, _jacobian(model, points, directions, dist))
            except NotRegularError:
                # The model may hold still an edge that each of the family's parameters would move.
                if model.is_family or not isinstance(dist, Classic) or len(points) > 1:
                    raise
        elif valid.any() and len(points) > 1:
            raise ValueError("some points are outside the domain")  # `measure` will find which.
    # The model has no family here, or has another one, or is outside its domain and will say so.
    return Matrices.join([_directly(model, *at) for at in zip(points, directions, strict=True)])


def measure_or_redo(model: Model, points: Array) -> Matrices:
    """As `measure`, but directly where JᵀIJ has cancelled, as for a negative binomial's size."""
    result = measure(model, points)
    lost = relative(diagonal(result.form_error), diagonal(result.matrix)).max(axis=1)
    # With no digit left, or at an edge, the cause is another, which the direct route would hide.
    for at in np.flatnonzero((lost > ACCURACY / 2) & (lost < 1) & (not model.is_family)):
        if model.kind and (model(points[at]).room() > np.sqrt(EPS)).all():
            result[at] = _directly(model, points[at], np.eye(points.shape[1]))[0]
    return result


def _directly(model: Model, point: Array, directions: Array) -> Matrices:
    """The mean squared score in the user's own parameters, added up over the observations."""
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
    moving: Mask  # (coordinates,): which of them move at all
    on_edge: Mask  # (points, observations, coordinates): no digit tells it from its domain's end
    edge_speed: Array  # there, how fast the square root of its distance from the end may be moving
    names: list[str]  # of the parameter that each direction moves most


def _differences(model: Model, points: Array, directions: Array, dist: Distribution) -> Derivative:
    """The slopes of the coordinates, in a row for each point and direction."""
    count, d, k = directions.shape
    starts, directions = points.repeat(d, axis=0), directions.reshape(-1, k)
    centre, units = (part.reshape(count, -1) for part in (dist.coordinates(), dist.units()))

    def slopes(rows: Index) -> Derivative:
        def moved(index: Index, shifts: Array) -> Array:
            trial = starts[rows[index]] + shifts[..., None] * directions[rows[index]]
            return model.coordinates(trial.reshape(-1, k)).reshape(*shifts.shape, -1)

        origin, at = origin_along(starts[rows], directions[rows]), rows // d
        return differentiate(moved, origin, centre[at], units=units[at], wary=model.wary)

    batches = np.array_split(np.arange(count * d), min(count * d, 1 + centre.size * d // BATCH))
    return Derivative._make(map(np.concatenate, zip(*map(slopes, batches), strict=True)))


def _jacobian(model: Model, points: Array, directions: Array, dist: Distribution) -> Jacobian:
    names = [model.names[j] for j in np.abs(directions[0]).argmax(axis=1)]
    room = dist.room()
    shape = *directions.shape[:2], *room.shape[1:]
    if model.is_family and isinstance(dist, Classic):  # The parameters are the coordinates.
        value = directions[:, :, None, [model.names.index(name) for name in dist.given]]
        error, noise, change, step = 0 * value, 0 * value, np.abs(value), np.ones(())
    else:
        found = _differences(model, points, directions, dist)
        if found.corner.any():
            raise not_differentiable(names[found.corner.argmax() % len(names)])
        value, error = found.value.reshape(shape), found.error.reshape(shape)
        noise, change = found.noise.reshape(shape), found.change.reshape(shape)
        step = found.step.reshape(*shape[:2], 1, 1)

    # A coordinate that is still counts only if nothing moved, and rounding may be the reason.
    flat = ~change.any(axis=(2, 3), keepdims=True)
    moves = np.asarray(((change > 0) | (flat & (error > 0))).any(axis=2, keepdims=True))
    moving = np.asarray(moves.any(axis=(0, 1, 2)))
    error *= moves
    noise *= moves
    # Information grows towards an edge, so noise in the coordinate itself is an error too.
    total_error = error + np.nan_to_num(np.abs(value) * noise / room[:, None])
    on_edge = (room <= noise.max(axis=1) + TINY) & moving
    speed = np.zeros(())
    if on_edge.any():
        # There, as for a Poisson mean of 0, I(φ) is infinite and JᵀIJ has no meaning. A mean of θ
        # at θ = 0 leaves the domain, so is not regular. A mean of θ², or a chance that has rounded
        # to 1, only touches the edge: it is left out, and what it may hold counts as an error.
        edge, origin = on_edge[:, None], origin_along(points[:, None], directions)[..., None, None]
        unrounded = (origin == 0) | (np.abs(value) * origin > CLEARLY * noise)
        leaves = edge & unrounded & (room[:, None] == 0) & (np.abs(value) > CLEARLY * error)
        if leaves.any():
            raise not_differentiable(names[leaves.any(axis=(0, 2, 3)).argmax()])
        speed = edge * np.sqrt(change + noise) / (OFFSETS[-1] * step)
        total_error = np.where(edge, 0, total_error)
    return Jacobian(value, total_error, moving, on_edge, speed, names)


def _chain_rule(dist: Distribution, jacobian: Jacobian) -> Matrices:
    value, error, moving, on_edge, _, names = jacobian
    if isinstance(dist, Multinormal):
        value, error = dist.whitened(value, error)
        return _add_up(value[..., None], error[..., None], np.ones((1, 1, 1, 1)), EPS)
    if isinstance(dist, Categories):  # Each count is a Poisson's, and their total tells nothing.
        if moving[-1]:
            raise not_differentiable(names[value[..., -1].any(axis=(0, 2)).argmax()])
        lost = on_edge[..., :-1] | (dist.chances < TINY)
        family = np.where(lost, 0, dist.trials[..., None] / dist.chances)
        value, error = (part[..., :-1].reshape(*part.shape[:2], -1, 1) for part in (value, error))
        result = _add_up(value, error, family.reshape(len(value), -1, 1, 1), EPS)
        return _with_edges(result, jacobian, dist.trials)
    assert isinstance(dist, Classic)
    dropped = np.asarray(on_edge.any(axis=2))
    # I(φ) is taken at scale 1, so the location and scale move in units of the scale.
    in_scales = np.array([name in ("loc", "scale") for name in dist.given])[moving]
    unit = np.where(in_scales, np.broadcast_to(dist.scale, dist.shape)[:, None, :, None], 1)
    value, error = value[..., moving] / unit, error[..., moving] / unit
    result = _add_up(value, error, *_family_information(dist, moving, dropped))
    # What an observation on an edge says through its other coordinates is lost with it.
    others = (jacobian.value != 0) & (~on_edge & dropped[..., None])[:, None]
    return _with_edges(result, jacobian, dist.given.get("n", 1.0), others.any(axis=(2, 3)))


def _with_edges(result: Matrices, jacobian: Jacobian, trials: Any, lost: Any = False) -> Matrices:
    """Count as an error what observations on an edge may hold: 4 (d√m)², for a mean count of m."""
    if not jacobian.on_edge.any():
        return result
    trials = np.broadcast_to(trials, jacobian.on_edge.shape[:2])[:, None, :, None]
    unseen = np.where(lost, np.inf, 4 * (trials * jacobian.edge_speed**2).sum(axis=(2, 3)))
    unseen = np.where(np.eye(len(jacobian.names), dtype=bool), unseen[..., None], 0)
    error, form_error = result.error + entry_sizes(unseen), result.form_error + unseen
    return replace(result, error=error, form_error=form_error)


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

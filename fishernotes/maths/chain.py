"""Information through the chain rule JᵀIJ, from a family's own parameters at unit scale."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from . import regularity
from .distribution import Array, Classic
from .errors import NotAccurateError, NotRegularError
from .formulas import exact_information
from .interpolation import interpolate
from .score_variance import score_variance
from .tangent import Tangent
from .variation import FamilyVariation

BATCH = 256
"""How many distributions are integrated at once. It bounds the memory."""


def chain_rule(tangent: Tangent, names: Sequence[str], by_term: bool) -> tuple[Array, Array]:
    """The information at each point, and the (points, k) absolute errors of its diagonal.

    The matrices are (points, observations, k, k) if `by_term`, and otherwise summed.
    """
    dist, moving = tangent.dist, tangent.moving
    jacobian, slack = tangent.jacobian, tangent.error
    if not moving:
        k = len(names)
        return np.zeros((*dist.shape[: 1 + by_term], k, k)), np.zeros((dist.shape[0], k))
    standard = Classic(
        dist.family, {n: np.asarray(_UNIT.get(n, v)) for n, v in dist.values.items()}
    )
    if "scale" in dist.values and {"loc", "scale"} & set(moving):
        units = np.array([dist.flat(dist.values["scale"] if n in _UNIT else 1) for n in moving])
        jacobian, slack = jacobian / units, slack / units

    if exact := exact_information(standard, moving):
        inner, rounding = exact
        inner = _spread(inner, standard, dist)
        if not np.isfinite(inner).all():
            if not dist.discrete:
                raise regularity.on_the_edge(names[0])
            inner = _without_certainties(inner, jacobian, slack, names, dist.shape)
        return _combine(inner, np.asarray(rounding), jacobian, slack, dist.shape, by_term)

    try:
        axes = np.eye(len(moving))[..., None]
        inner, error = _integrate(standard, moving, axes, moving, dist.shape)
        matrix, errors = _combine(inner, error, jacobian, slack, dist.shape, by_term)
        diagonal = np.einsum("p...ii->p...i", matrix)
        if (
            tuple(names) == moving
            or (errors <= 1e-8 * (diagonal.sum(1) if by_term else diagonal)).all()
        ):
            return matrix, errors
    except (NotRegularError, NotAccurateError):
        if tuple(names) == moving and not slack.any():
            raise
    # The family's parameters may each move an edge that the user's hold still, or nearly cancel.
    inner, error = _integrate(standard, moving, jacobian, names, dist.shape)
    error = error + np.nan_to_num(slack.sum(axis=1) / np.abs(jacobian).sum(axis=1), posinf=0).max(
        axis=0
    )
    axes = np.broadcast_to(np.eye(len(names))[..., None], inner.shape)
    return _combine(inner, error, axes, np.zeros_like(inner), dist.shape, by_term)


_UNIT = {"loc": 0.0, "scale": 1.0}


def _spread(inner: Array, standard: Classic, dist: Classic) -> Array:
    """One matrix for each row of `dist`, from one for each row of `standard`."""
    if standard.size == dist.size:
        return inner
    square = inner.shape[:2]
    inner = inner.reshape(*square, *(standard.shape or (1, 1)))
    return np.broadcast_to(inner, (*square, *dist.shape)).reshape(*square, dist.size)


def _without_certainties(
    inner: Array, jacobian: Array, slack: Array, names: Sequence[str], shape: tuple[int, ...]
) -> Array:
    """An observation that is certain, and stays so, says nothing; as when p rounds to 1."""
    certain = np.asarray(~np.isfinite(inner).all(axis=(0, 1)))
    for name, values, errors in zip(names, jacobian, slack, strict=True):
        if (np.abs(values[:, certain]) > 10 * errors[:, certain] + 1e-290).any():
            raise regularity.on_the_edge(name)
    if certain.reshape(shape).all(axis=1).any():
        raise regularity.on_the_edge(names[0])
    return np.where(certain, 0, inner)


def _integrate(
    standard: Classic,
    moving: Sequence[str],
    directions: Array,
    names: Sequence[str],
    shape: tuple[int, ...],
) -> tuple[Array, Array]:
    """The information along (k, m, rows) directions, computing each distinct case once."""
    k, m, _ = directions.shape
    count = int(np.prod(shape))
    varied = {n: v for n, v in standard.values.items() if n not in _UNIT}
    table = np.vstack(
        [
            *(np.broadcast_to(value, shape).ravel() for value in varied.values()),
            np.broadcast_to(directions, (k, m, count)).reshape(-1, count),
        ]
    )
    if (table == table[:, :1]).all():
        cases, which = table[:, :1], np.zeros(count, dtype=np.intp)
    else:
        cases, which = np.unique(table, axis=1, return_inverse=True)

    def compute(cases: Array) -> tuple[Array, Array]:
        parts = []
        for batch in np.split(cases, range(BATCH, cases.shape[1], BATCH), axis=1):
            # One value must have an entry for every row, even if the family has no shapes.
            rows = dict(zip(varied, batch, strict=False)) or {"loc": np.zeros(batch.shape[1])}
            speeds = batch[len(varied) :].reshape(k, m, -1).swapaxes(0, 1)
            dist = Classic(standard.family, standard.values | rows)
            velocities = dict(zip(moving, speeds, strict=True))
            parts.append(score_variance(FamilyVariation(dist, velocities, names)))
        matrices, errors = zip(*parts, strict=True)
        return np.concatenate(matrices, axis=2), np.concatenate(errors)

    changing, found = (cases != cases[:, :1]).any(axis=1), None
    free = list(compress(varied, changing))
    if len(free) == changing.sum() == 1 and (domain := standard.smooth_domain(free[0])):
        found = interpolate(
            lambda shapes: compute(np.where(changing[:, None], shapes, cases[:, :1])),
            cases[changing][0],
            domain,
        )
    matrices, errors = found or compute(cases)
    return matrices[..., which], errors[which]


def _combine(
    inner: Array, error: Array, jacobian: Array, slack: Array, shape: tuple[int, ...], by_term: bool
) -> tuple[Array, Array]:
    k, m, _ = jacobian.shape
    pulled = np.einsum("abr,jbr->jar", inner, jacobian)
    spread = np.sqrt(np.einsum("aar->ar", inner))
    size = np.sqrt(np.abs(np.einsum("iar,iar->ir", jacobian, pulled)))
    reach, drift = (np.einsum("iar,ar->ir", part, spread) for part in (np.abs(jacobian), slack))
    errors = (error * reach**2 + drift * (2 * size + drift)).reshape(k, *shape).sum(axis=2).T
    left, right = jacobian.reshape(k, m, *shape), pulled.reshape(k, m, *shape)
    matrix = np.einsum("iapn,japn->pnij" if by_term else "iapn,japn->pij", left, right)
    return (matrix + matrix.swapaxes(-1, -2)) / 2, errors

"""How SciPy's own parameters move with the user's: the Jacobian J of the chain rule JᵀIJ."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from .distribution import FAMILIES, Array, Classic, Distribution, classic
from .dual import Dual, ForkError, call_with_duals
from .freezing import Deferred
from .model import NamedModel
from .stencil import FamilyChangedError, agree, by_differences


@dataclass(frozen=True)
class Tangent:
    """A model to first order. Its rows run over the points, then over the observations."""

    dist: Classic
    """For each row, a distribution with the model's information; (points, observations)."""
    moving: tuple[str, ...]
    """The m parameters of the family that depend on the user's k."""
    jacobian: Array
    """(k, m, rows)"""
    error: Array


def linearise(model: NamedModel, points: Array, first: Distribution) -> Tangent | None:
    """The tangent at each point, or None if there is no one family to apply the chain rule in.

    `first` is the distribution at `points[0]`. After a `ForkError`, take each side in turn.
    """
    if not isinstance(first, Classic):
        return None
    count, k = points.shape
    if isinstance(model.function, FAMILIES):
        dist = classic(first.family, **dict(zip(model.names, points.T[..., None], strict=True)))
        model.check_all(points, dist)
        identity = np.eye(k)[..., None].repeat(count, axis=2)
        return Tangent(dist, model.names, identity, np.zeros_like(identity))
    try:
        found = _by_duals(model, points, first) or by_differences(model, points, first)
    except FamilyChangedError:
        return None
    values, moving, jacobian, error = found
    if not (used := np.asarray(jacobian.any(axis=(0, 2, 3)))).all():
        moving, jacobian, error = list(compress(moving, used)), jacobian[:, used], error[:, used]
    dist = Classic(first.family, values)
    if dist.size != count * first.size:  # The model ignores some of its parameters or observations.
        spanning = np.broadcast_to(values["loc"], (count, first.size))
        dist = Classic(first.family, values | {"loc": spanning})
    shape = (k, len(moving), dist.size)
    return Tangent(dist, tuple(moving), jacobian.reshape(shape), error.reshape(shape))


def _by_duals(
    model: NamedModel, points: Array, first: Classic
) -> tuple[dict[str, Array], list[str], Array, Array] | None:
    """As `by_differences`, or None if the model refuses dual numbers or loses many digits."""
    if not first.name:
        return None
    try:
        made = call_with_duals(model.function, model.names, points, len(first.shape))
        if not (isinstance(made, Deferred) and made.family is first.family):
            return None
        given = dict(zip(first.values, made.args, strict=False)) | made.kwds
        # A model that catches our refusal, or looks at types, may have taken another route.
        for name, value in given.items():
            at_first = value.at_first_point() if isinstance(value, Dual) else np.asarray(value)
            if not agree(at_first, first.values[name]):
                return None
    except ForkError:
        raise
    except Exception:
        return None
    moving = [name for name in first.values if isinstance(given.get(name), Dual)]
    values = {name: value[None] for name, value in first.values.items()}
    jacobian, error = np.zeros((2, points.shape[1], len(moving), len(points), *first.shape))
    blur: Array | float = 0.0
    for a, name in enumerate(moving):
        (values[name], drift), slopes = _precisely(given[name], first.name, moving)
        for j, (slope, noise) in slopes.items():
            jacobian[j, a], error[j, a] = slope, noise
        if (missing := np.isinf(values[name])).any():  # such as a bound of a truncation
            for part in jacobian[:, a], error[:, a], drift:
                np.copyto(part, 0, where=missing)
        # Information changes quickly near the edge of the domain, where 1 − p has few digits left.
        if name != "loc":
            blur = blur + drift / np.fmax(first.room(name, values[name]) + drift, 1e-300)
    size = np.abs(jacobian)
    error += size * blur
    jacobian, error, size = (x.reshape(*x.shape[:3], first.size) for x in (jacobian, error, size))
    if not (error.max(axis=3) <= 1e-6 * size.max(axis=3)).all():
        return None
    for name, value in values.items():
        if value.size > len(value) and value.shape[1:] != first.shape:
            value = np.broadcast_to(value, (len(value), *first.shape))
        values[name] = value.reshape(len(value), -1)
    model.check_all(points, Classic(first.family, values))
    return values, moving, jacobian, error


def _precisely(
    dual: Dual, family: str, moving: list[str]
) -> tuple[tuple[Array, Array], dict[int, tuple[Array, Array]]]:
    """A parameter and its slopes, with their errors.

    A coin's information is the same at p and 1 − p, so a chance near 1 is swapped for that of the
    other outcome, which has all its digits.
    """
    value = dual.value()
    nearly_sure = family in ("bernoulli", "binom") and moving == ["p"] and value[0].max() > 0.9999
    if nearly_sure and (other := dual.complement()) is not None:
        likely = value[0] > 0.5
        return dual.choose(likely, other, dual).value(), dual.choose(likely, -other, dual).slopes()
    return value, dual.slopes()

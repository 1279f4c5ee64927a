"""The Fisher–Rao length of a path θ(x) through a model: ∫ √(θ′ᵀ I(θ) θ′) dx."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ..errors import NotAccurateError
from . import Array, Index
from .chain import measure
from .line import Line
from .model import Model
from .panels import Outcome, integrate
from .scan import RESOLUTION, scan

NEAR = 12.0  # in u, or five powers of ten: the part of an endless range that is scanned finely
SHARP = 4.0  # in u: a feature that the integral's own probes could step over
LEAP = 0.005  # in u: a stretch so short comes only from closing in on a leap
STAMPS = 257  # in each panel, for finding the point at a given share of the length

Path: TypeAlias = Callable[[Array], tuple[Array, Array]]
"""Maps n values of x to (n, k) points θ and velocities θ′."""


def speeds(model: Model, points: Array, velocities: Array) -> Array:
    """√(vᵀIv) and its error, for (n, k) points and velocities. NaN where there is none."""
    found = measure(model, points, velocities[:, None], lenient=True)
    speed, most = np.sqrt([found.matrix, found.matrix + found.error])[..., 0, 0]
    return np.array([speed, most - speed])


def path_length(model: Model, path: Path, line: Line, tolerance: float) -> Outcome:
    """The length over the line's one interval, with this relative error in each panel."""

    def integrand(_: Index, x: Array, stretch: Array) -> tuple[Array, Array]:
        speed, error = speeds(model, *path(x.ravel())).reshape(2, 1, *x.shape) * stretch
        return speed, error

    stretches = _stretches(model, path, line)
    found = integrate(integrand, line, np.unique(stretches)[None], np.abs, tolerance)
    u = line.u(stretches)
    reached = (u[:, 1] > found.panels.left[0]) & (u[:, 0] < found.panels.right[-1])
    missed = stretches[~reached & (np.ptp(u, axis=1) < LEAP), 0]
    if missed.size:
        raise _too_abrupt(model, path, missed)
    return found


def milestones(found: Outcome, line: Line) -> tuple[Array, Array]:
    """Rising shares of a length that was found, and the value of x at each."""
    u, covered = found.panels.running_area(STAMPS)
    x, _ = line.x(u[None])
    return covered / covered[-1], x[0]


def _stretches(model: Model, path: Path, line: Line) -> Array:
    """(n, 2): the ends of stretches of x that the integral must not step over."""
    if np.isfinite(line.upper - line.lower):
        return _scan(model, path, _even(line.lower, line.upper, RESOLUTION))
    near, _ = line.x(_even(line.centre - NEAR, line.centre + NEAR, RESOLUTION))
    # A coarser scan goes as far out as the integral may. Only what is sharp there is worth a cut,
    # since each cut draws the integral out to where the model may have few digits left.
    first, last = line.limits().T
    far, _ = line.x(_even(first, last, RESOLUTION // 2))
    close, distant = _scan(model, path, near), _scan(model, path, far)
    return np.vstack([close, distant[np.ptp(line.u(distant), axis=1) < SHARP]])


def _even(first: Array, last: Array, steps: int) -> Array:
    """One row of evenly spaced values, which stop half a step short of each end."""
    return np.asarray(first + (last - first) * (np.arange(steps + 1)[None] + 0.5) / (steps + 1))


def _scan(model: Model, path: Path, x: Array) -> Array:
    """The stretches that are not plain. Raises if the path jumps, or leaves the model."""
    features = scan(model, lambda _, x: path(x)[0], x)
    for point in path(x[0])[0][features.outside[0]]:
        model(point)  # raises, and says what is wrong there
    if features.jumps.size:
        raise _too_abrupt(model, path, features.jumps)
    return features.stretches[:, [0, 1, 1, 2]].reshape(-1, 2)  # each half


def _too_abrupt(model: Model, path: Path, x: Array) -> NotAccurateError:
    points, _ = path(x)
    return NotAccurateError(
        f"the model jumps near {model.describe(points[0])}, or changes too fast there for floating "
        "point. Keep to one side of that place"
    )

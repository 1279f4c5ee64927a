"""The Fisher–Rao length of a path θ(x) through a model: ∫ √(θ′ᵀ I(θ) θ′) dx."""

from collections.abc import Callable

import numpy as np

from ..errors import NotAccurateError
from . import Array, Index
from .chain import measure
from .line import Line
from .model import Model, fingerprint
from .panels import Outcome, integrate
from .scan import RESOLUTION, scan

SCANNED = 12.0  # in u, on either side of the centre of an endless range: five powers of ten
FALLING = 0.999  # across the last panel: an integrand that is not on its way to infinity
STAMPS = 257  # in each panel, for finding the point at a given length
UNSEEN = 1e-3  # the most of a length that may be extrapolated to where the model is undefined


def speeds(model: Model, points: Array, velocities: Array) -> Array:
    """√(vᵀIv) and its error, for (n, k) points and velocities. NaN where there is none."""
    found = measure(model, points, velocities[:, None], lenient=True)
    speed, most = np.sqrt([found.matrix, found.matrix + found.error])[..., 0, 0]
    return np.array([speed, most - speed])


def path_length(
    model: Model, path: Callable[[Array], tuple[Array, Array]], line: Line, tolerance: float
) -> Outcome:
    """The length over the line's one interval. `path` maps n values of x to (n, k) θ and θ′."""
    shares, span = (np.arange(RESOLUTION + 1) + 0.5) / (RESOLUTION + 1), line.upper - line.lower
    endless, _ = line.x(line.centre + SCANNED * (2 * shares[None] - 1))
    points, _ = path(x := line.lower + span * shares if np.isfinite(span) else endless[0])
    features = scan(model, lambda _, x: path(x)[0], x[None])
    for point in features.outside:
        model(point)  # raises, and says what is wrong there
    if features.jumps.size:
        place = model.describe(path(features.jumps[:1])[0][0])
        raise NotAccurateError(f"the model jumps near {place}. Keep to one side of that place")

    def integrand(_: Index, x: Array, stretch: Array) -> tuple[Array, Array]:
        speed, error = speeds(model, *path(x.ravel())).reshape(2, 1, *x.shape) * stretch
        return speed, error

    found = integrate(integrand, line, features.cuts[None], np.abs, tolerance)
    for end in points[[0, -1]][found.beyond.ravel() > UNSEEN * found.panels.area.sum()]:
        if not (dist := model.nearby(end)) or np.isnan(fingerprint(dist)).any():
            model(end)
    outer, inner = found.panels.heights[[0, -1], [[0, -1], [-1, 0]]]
    if (np.isinf(found.beyond.ravel()) & (outer < FALLING * inner)).any():
        found.integral.total[:] = np.nan  # What grew was a peak, just before the last node.
    return found

"""The conditions under which Fisher information exists, and what to say when one fails."""

import numpy as np

from .differences import EPS, first_step
from .distribution import Array, Classic, Distribution, Index
from .errors import NotRegularError
from .model import NamedModel
from .survey import quartiles
from .variation import Variation


def refusal(name: str, cause: str) -> NotRegularError:
    return NotRegularError(
        f"{cause}. No Cramér–Rao bound applies. Treat `{name}` as known by fixing it in a lambda, "
        'or see "When the bound fails" in chapter 5'
    )


def not_differentiable(name: str) -> NotRegularError:
    return refusal(
        name,
        f"the model is not differentiable in `{name}` here: the value is on the edge of its "
        "domain, takes whole numbers only, or sits where the model has a corner or a jump",
    )


def on_the_edge(name: str) -> NotRegularError:
    return refusal(
        name,
        f"`{name}` puts the model on the edge of its domain, or rounds onto it, where the "
        "information is infinite or undefined",
    )


def infinite(name: str) -> NotRegularError:
    return refusal(name, f"the information about `{name}` is infinite: the score has no variance")


def check_blank(model: NamedModel, point: Array, blank: np.ndarray) -> None:
    """Refuse if the `blank` parameters show no information only by accident."""
    dist, name = model(point), model.names[blank.argmax()]
    if isinstance(dist, Classic) and dist.name:
        if np.any(dist.values.get("p", 0) == 1):
            raise on_the_edge(name)  # The information may all be in that observation.
    elif not dist.event_shape:
        rows, x = np.arange(dist.size)[:, None], quartiles(dist)
        x = np.rint(x) if dist.discrete else x
        before = dist.log_density_at(rows, x)
        model.nearby(point + first_step(point))
        if not np.array_equal(before, dist.log_density_at(rows, x), equal_nan=True):
            raise ValueError(
                "calling the model changes a distribution that it returned earlier. Make a new "
                "one at each call, or pass the parameters to it as shapes"
            )
    if blank.all() and dist.discrete and (dist.log_density(dist.quantile(0.5)) > -4 * EPS).all():
        raise on_the_edge(name)


def check_edges(variation: Variation) -> bool:
    """Refuse an edge that moves, unless the probability within d of it falls faster than d².

    Tells whether any edge moves.
    """
    dist = variation.dist
    edges = _edges(dist)
    if dist.circular or np.isinf(edges).all():
        return False
    median, moves = None, False
    for path, name in enumerate(variation.names):
        shift = np.abs(_shift(variation, path, edges)) - 16 * EPS * np.abs(edges)
        if not (shift > 0).any():
            continue
        if dist.discrete:
            raise refusal(name, f"the support moves with `{name}`, so values appear and vanish")
        median = quartiles(dist)[:, 1] if median is None else median
        side, rows = np.nonzero(shift > 1e-11 * np.abs(median - edges))
        if not rows.size:
            continue
        moves = True
        power = _power_at_edge(dist, rows, edges[side, rows], median[rows])
        if (power < 1e-3).any():
            raise refusal(
                name,
                f"the support moves with `{name}`, and the density does not vanish at that edge, "
                "so the score does not average to zero",
            )
        if (power < 1 + 1e-6).any():
            raise refusal(
                name,
                f"the support moves with `{name}`, and the density vanishes too slowly at that "
                f"edge (as distance^{np.nanmin(power):.3g}; the power must exceed 1), so the "
                "information is infinite",
            )
    return moves


def _edges(dist: Distribution) -> Array:
    return np.array([dist.flat(edge) for edge in dist.support()])


def _shift(variation: Variation, path: int, edges: Array) -> Array:
    """How far the edges move in a step, leaving out movement of the second to fourth order."""

    def across(steps: float) -> Array:
        before, after = variation.moved(path, -steps), variation.moved(path, steps)
        if before is None or after is None:
            return np.full_like(edges, np.nan)
        return np.where(np.isinf(edges), 0, _edges(after) - _edges(before))

    shift = np.full_like(edges, np.nan)
    for steps in 1, 2.0**-10, 2.0**-20:  # shorter, if a step leaves the domain
        near = across(steps)
        if not near.any():
            return near
        shift = np.where(np.isnan(shift), (8 * near - across(2 * steps)) / 12, shift)
        if not np.isnan(shift).any():
            break
    return shift


def _power_at_edge(dist: Distribution, rows: Index, edge: Array, median: Array) -> Array:
    """The α for which the density is like distance^α; NaN or large if it falls faster than any."""
    gap = np.maximum(1e-12 * np.abs(median - edge), 1e-10 * np.abs(edge))
    x = edge[:, None] + (np.sign(median - edge) * gap)[:, None] * np.array([1, 16, 256])
    log_density = dist.log_density_at(rows[:, None], x)
    near, far = (np.diff(log_density) / np.diff(np.log(np.abs(x - edge[:, None])))).T
    # A power that has not settled proves nothing; the integral will show whether it is finite.
    return np.where(np.abs(near - far) < 1e-3, near, np.nan)


def check_jumps(variation: Variation, rows: Index, x: Array, spread: Array) -> None:
    """Refuse a jump in the density that a parameter moves."""
    if not rows.size:
        return
    gap = np.maximum(1e-11 * spread, 64 * EPS * np.abs(x))
    sides = x + gap * np.array([[-1], [1], [-100], [100]])
    density = np.exp(variation.dist.log_density_at(rows[None], sides))
    jump = np.abs(density[1] - density[0])
    real = (jump > 1e-7 * density[:2].max(axis=0)) & (jump > 0.9 * np.abs(density[3] - density[2]))
    real &= (jump * spread > 1e-12) & (jump < 1.1 * np.abs(density[3] - density[2]))
    if not real.any():
        return
    rows, sides, jump = np.tile(rows[real], 2), sides[:2, real].ravel(), jump[real]
    for path, name in enumerate(variation.names):
        # If the jump has moved away, both points lie on the same side of it.
        offsets = np.array([[-1], [1]]) * variation.steps[path, rows] / 128
        moved = np.exp(variation.log_density(np.full_like(rows, path), rows, sides, offsets))
        below, above = np.split(moved, 2, axis=1)
        if (np.abs(above - below) < jump / 2).all(axis=0).any():
            raise refusal(
                name,
                f"the density has a jump that moves with `{name}`, as at the edge of a uniform's "
                "support, so the score misses part of the change",
            )

"""The conditions under which Fisher information exists, and what to say when one fails."""

import numpy as np

from ..errors import NotAccurateError, NotRegularError
from . import ACCURACY, EPS, Array, Index
from .differences import first_step
from .distributions import Distribution

NEARBY = 1e-11  # spreads: as close to an edge or a jump as it is safe to look
SETTLED = 1e-3  # Two estimates of a power that differ by less are taken as its limit.
SHORTER = 1, 2.0**-10, 2.0**-20  # shares of the first step, for when a longer leaves the domain
LEAST_JUMP = ACCURACY / 10  # of the density
SAME_JUMP = 0.1  # A jump changes by less than this share when it is seen from further off.
PLAINLY = 100  # times its error: a mean score that is certainly not zero


class Path:
    """A way of moving the members of `dist`, by shifting a parameter from its `origin`."""

    dist: Distribution
    name: str
    origin: Array
    shared = False
    """Whether one shift must serve every member."""

    def moved(self, shift: Array) -> Distribution | None:
        raise NotImplementedError

    def log_density(self, rows: Index, x: Array, shifts: Array) -> Array:
        """(j, n, points): at `x[i]`, after moving member `rows[i]` by each of `shifts[:, i]`."""
        raise NotImplementedError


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


def inaccurate(error: float, what: str = "information") -> NotAccurateError:
    reached = f" (the best was {error:.0e})" if error < 1 else ""
    return NotAccurateError(
        f"the {what} could not be computed to a relative error of 1e-6{reached}. The model "
        "may lose digits at these values, as 1 − exp(−x) and a chance near 1 do (use `np.expm1`, "
        "or model the rarer outcome); be rounded into steps; or be at or near the edge of its "
        "domain, as a mean count of 0 is. A class of your own needs `_pdf`, `a` and `b`"
    )


def check_edges(path: Path, quartiles: Array) -> None:
    """Refuse an edge that moves, unless the probability within d of it falls faster than d²."""
    dist, name = path.dist, path.name
    edges = np.array([dist.flat(edge) for edge in dist.support()])
    if np.isinf(edges).all() or getattr(dist, "name", None) == "vonmises":  # A circle has no edge.
        return

    shift = _edge_shifts(path, edges)
    depth = np.abs(quartiles[:, 1] - edges)
    side, rows = np.nonzero(np.abs(shift) - 16 * EPS * np.abs(edges) > NEARBY * depth)
    if not rows.size:
        return
    if dist.discrete:
        raise refusal(name, f"the support moves with `{name}`, so values appear and vanish")

    # The density is like distance^power. If that has not settled, the integral will decide.
    edge = edges[side, rows, None]
    gap = np.maximum(NEARBY * depth[side, rows, None] / 10, 10 * NEARBY * np.abs(edge))
    x = edge + (1 - 2 * side[:, None]) * gap * [1, 16, 256]
    near, far = (np.diff(dist.log_density_at(rows, x)) / np.diff(np.log(np.abs(x - edge)))).T
    power = np.where(np.abs(near - far) < SETTLED, near, np.inf).min()
    if power < SETTLED:
        raise refusal(
            name,
            f"the support moves with `{name}`, and the density does not vanish at that edge, so "
            "the score does not average to zero",
        )
    if power < 1 + ACCURACY:
        raise refusal(
            name,
            f"the support moves with `{name}`, and the density vanishes too slowly at that edge "
            f"(as distance^{power:.3g}; the power must exceed 1), so the information is infinite",
        )


def _edge_shifts(path: Path, edges: Array) -> Array:
    """How far each edge moves over a short step, leaving out movement of order two to four."""

    def across(steps: float) -> Array:
        ends = [path.moved(sign * steps * first_step(path.origin)) for sign in (1, -1)]
        after, before = (np.array([*map(d.flat, d.support())]) if d else np.nan for d in ends)
        return np.where(np.isinf(edges), 0, after - before)

    shift = np.full_like(edges, np.nan)
    for steps in SHORTER:
        if np.isnan(shift).any():
            shift = np.where(np.isnan(shift), (8 * across(steps) - across(2 * steps)) / 12, shift)
    return shift


def check_jumps(path: Path, step: Array, rows: Index, x: Array, quartiles: Array) -> None:
    """Refuse a jump in the density that a parameter moves."""
    spread = np.ptp(quartiles[rows], axis=1)
    gap = np.maximum(NEARBY * spread, 64 * EPS * np.abs(x))
    sides = x[:, None] + np.outer(gap, [-1, 1, -100, 100])
    density = np.exp(path.dist.log_density_at(rows, sides))
    jump, wider = np.abs(density[:, 1::2] - density[:, ::2]).T
    real = (jump > LEAST_JUMP * density.max(axis=1)) & (np.abs(jump / wider - 1) < SAME_JUMP)
    real &= jump * spread > NEARBY  # Far out, a density that has lost its digits is all jumps.
    if real.any():  # If the jump has moved away, both points lie on the same side of it.
        shifts = np.outer([-1, 1], step[rows[real]] / 128)
        moved = np.exp(path.log_density(rows[real], sides[real, :2], shifts))
        if (np.ptp(moved, axis=2) < jump[real] / 2).all(axis=0).any():
            raise refusal(
                path.name,
                f"the density has a jump that moves with `{path.name}`, as at the edge of a "
                "uniform's support, so the score misses part of the change",
            )


def check_mass(mass: Array, error: Array) -> None:
    if (wrong := np.abs(mass - 1) > ACCURACY + 10 * error).any():
        raise NotAccurateError(
            f"the probabilities add up to {mass[wrong][0]:.7g}, not 1: the density is not "
            "normalised, or has a peak too narrow to find"
        )


def check_moments(name: str, mean: Array, mean_error: Array, variance: Array) -> None:
    """Refuse a score whose variance was seen to diverge, or whose mean is plainly not zero."""
    if ((variance == np.inf) & np.isfinite(mean_error)).any():
        raise refusal(
            name, f"the information about `{name}` is infinite: the score has no variance"
        )
    if (np.abs(mean) > PLAINLY * (ACCURACY * np.sqrt(variance) + mean_error)).any():
        raise refusal(
            name,
            f"the score for `{name}` does not average to zero: the support moves with it, or the "
            "density does not stay normalised",
        )

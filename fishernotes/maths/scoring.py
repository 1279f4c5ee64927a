"""Maximum likelihood by Fisher scoring, or the reason that there is no estimate.

Lengths here are in standard errors, so that units do not matter. The rows of `axes` are k
uncorrelated steps of that length: AᵀA = I⁻¹. The `slopes` of the log-likelihood along them are AS,
so the scoring step I⁻¹S is `slopes @ axes`.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .bounds import cramer_rao
from .engine import ACCURACY, Array, relative
from .engine.chain import measure
from .engine.features import quantiles
from .engine.likelihood import ROUGH, Likelihood
from .engine.matrices import Matrices, spreads
from .engine.model import Function, Marked, Model, prepare
from .engine.tables import Cells, Table
from .errors import NotAccurateError, NotRegularError
from .information import named
from .results import Information

MAX_STEPS = 1000  # in one climb. A smooth peak takes tens, and one made of kinks more.
MAX_EVALUATIONS = 2500  # of the likelihood, for each parameter. The information counts as ten.
MAX_CLIMBS = 5  # after the first, to confirm where it ended
ROUNDING = 1e-14  # the relative error of a log-likelihood
GOLDSTEIN = 0.25  # A step must gain from this share to 1 minus it of what its slope promised.
FAR = 0.02  # A step that gains this much for each observation has changed the information ...
MOST_CHANGE = 10  # ... and is too long if it has changed a standard error by this factor.
MINOR = 0.1  # Far from the peak, a parameter that wants a shorter step than this is held still.
NUDGE = 0.01  # the distance from a peak at which it is tested
SAME_HEIGHT = 1e-6  # Two climbs whose log-likelihoods are this close have found one peak.
CLIFF = 1  # The log-likelihood drops this much within a nudge only beside an edge ...
LEVEL, DISTANT = 1e-3, 10  # ... and this little, so far away on both sides, only on a plateau.
NEIGHBOURHOODS = np.array([1e-3, 1e-5])  # or more, to clear rounding. A corner shows in both.
STRAIGHT = 1e-3  # the relative change of slope that shows
SAME_BEND = 0.1  # A curve keeps less than this share of its bend in the smaller neighbourhood.
PROBES = np.array([0.31, 0.73])  # quantiles at which a density is unlikely to have its own kink
DUST = 1e-7  # An estimate so near zero is shown as zero.


class Iteration(NamedTuple):
    """One place on the way to the estimate."""

    estimate: dict[str, Any]
    log_likelihood: float


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Table):
    """A maximum likelihood estimate, with its uncertainty and the steps that led to it.

    Attributes
    ----------
    estimate : dict
        The value of each parameter, by name: a number, or an array shaped like its start.
    standard_errors, covariance, error : ndarray (k,), ndarray (k, k), float
        Those of `cramer_rao(information)`, in the order of `names`.
    information : Information
        The whole sample's, at the estimate: observed if the data are censored, or else expected.
    iterations : tuple of (estimate, log_likelihood)
        The start, then the place reached by each step. The last is the fit's own pair.
    """

    estimate: dict[str, Any]
    standard_errors: Array
    covariance: Array
    information: Information
    log_likelihood: float
    iterations: tuple[Iteration, ...]
    error: float

    @property
    def names(self) -> tuple[str, ...]:
        return self.information.names

    def _table(self) -> Cells:
        info, height = self.information, self.log_likelihood
        title = f"Maximum likelihood fit (n = {info.observations:,}), log-likelihood {height:.6g}"
        if info.kind == "observed":
            title += ", errors from the observed information"
        values, errors = np.array(list(info.at.values())), self.standard_errors
        values[np.abs(values) < DUST * errors] = 0
        return title, self.names, ["estimate", "standard error"], np.column_stack([values, errors])


@np.errstate(all="ignore")
def fisher_scoring(model: Function, data: Any, /, **start: ArrayLike | Marked) -> Fit:
    r"""Fit a model by maximum likelihood, with the steps of Fisher's (1925) method of scoring.

    .. math:: \theta \leftarrow \theta + I_n(\theta)^{-1} S_n(\theta)

    Sₙ is the sample's score and Iₙ its expected information. A step that gains less than it
    promised is damped. Near the peak, Iₙ is not taken afresh, but corrected by the curvature met on
    the way (BFGS), which also serves at the kinks of a Laplace likelihood (Lewis and Overton,
    2013). The estimate is a local maximum: if there may be several, compare several starts.

    The standard errors come from the expected information, as in R's ``glm``, or from the observed
    if the data are censored. A normal scale is estimated with divisor n, so a curve with k
    parameters has errors smaller by √((n − k) / n) than those of least-squares software.

    Parameters
    ----------
    model, data
        As for `observed_information`, so the data may be `scipy.stats.CensoredData`.
    **start : float or array_like
        A rough guess for each unknown parameter, at which the data are possible.

    Raises
    ------
    NotRegularError
        If the estimate is at a corner of the model, as when a broken stick's knot falls on an
        observation.
    ValueError
        If the data are separated, the maximum is on the boundary of the parameter space, or the
        climb does not converge; and as `information` and `cramer_rao` do. The message says which.

    Examples
    --------
    >>> import fishernotes as fn
    >>> from scipy import stats
    >>> print(fn.fisher_scoring(stats.norm, [1, 2, 3, 4, 5], loc=0, scale=1))
    Maximum likelihood fit (n = 5), log-likelihood -8.82756
           estimate  standard error
    loc           3        0.632456
    scale   1.41421        0.447214
    """
    checked, (point,), _ = prepare(model, start, grids=False)
    path, confirmed = _find_peak(_Place(_Sample(checked, data, point), point))
    top = path[-1]
    still_rising = _is_spent(path) and top.height > path[-10:][0].height + LEVEL
    information = None if still_rising else _information_at_peak(path, confirmed)
    if information is None or not confirmed:
        raise ValueError(
            f"the fit did not converge: after {len(path) - 1} steps, there is no peak at "
            f"{checked.describe(top.point)}. Start nearer to the data, or reparametrise"
        )
    bound = cramer_rao(information)
    return Fit(
        estimate=checked.by_name(top.point),
        standard_errors=bound.standard_errors,
        covariance=bound.covariance,
        information=information,
        log_likelihood=top.height,
        iterations=tuple(Iteration(checked.by_name(at.point), at.height) for at in path),
        error=bound.error,
    )


class _Sample(Likelihood):
    """Data to be fitted. If they are censored, the information of exact data steers the climb."""

    def __init__(self, model: Model, data: Any, start: Array) -> None:
        super().__init__(model, data)
        self.uncensored, self.evaluations_left = model, MAX_EVALUATIONS * len(start)
        if model.first.censored:
            self.uncensored = Model(lambda **at: model.function(**at).whole, model.shapes, start)

    def total(self, point: Array) -> float:
        self.evaluations_left -= 1
        return super().total(point)

    def expected(self, point: Array, axes: Array | None = None, lenient: bool = False) -> Matrices:
        self.evaluations_left -= 10
        once = measure(self.uncensored, point[None], axes, lenient).reshape(())
        return once * (self.size / self.model.first.size)


class _Place:
    """A point and its `height`, the log-likelihood. The information is found only if asked for."""

    def __init__(self, sample: _Sample, point: Array) -> None:
        self.sample, self.point = sample, point
        self.height = sample.total(point)
        self.rounding = ROUNDING * (sample.size + abs(self.height))

    def moved(self, step: Array) -> "_Place":
        return _Place(self.sample, self.point + step)

    def drops(self, step: Array) -> list[float]:
        """How much lower it is on either side."""
        return [self.height - self.moved(sign * step).height for sign in (1, -1)]

    def is_far_from(self, last: "_Place", promise: float) -> bool:
        """Whether the step here gained much, or promised something and remade a parameter."""
        remade = promise > LEVEL and (abs(self.point - last.point) > abs(last.point)).any()
        return bool(remade or self.height - last.height > FAR * self.sample.size)

    @cached_property
    def information(self) -> Matrices:
        return self.sample.expected(self.point, lenient=True)

    @cached_property
    def axes(self) -> Array | None:
        return _axes(self.information)

    def steering(self) -> Array:
        """Axes to climb along. Without standard errors, the sizes of the parameters must do."""
        return np.diag(np.where(self.point == 0, 1, self.point)) if self.axes is None else self.axes

    @cached_property
    def grain(self) -> float:
        """The noise in the height from the last bit of each parameter and datum, as of a date."""
        model, x = self.sample.uncensored, self.sample.x
        dist, nearby = model(self.point), model.inside(np.nextafter(self.point, 0))
        rounded = (nearby or dist).log_density(x if dist.discrete else x + np.spacing(x))
        shifts = np.nan_to_num(np.abs(rounded - dist.log_density(x)), posinf=0)
        return float(np.median(shifts) * np.sqrt(self.sample.size))


def _axes(information: Matrices) -> Array | None:
    """None unless the information is finite, and positive in every direction."""
    if information.indefinite or not np.isfinite(information.matrix).all():
        return None
    inverse = information.inverse()
    return None if inverse.blind.any() or not np.isfinite(inverse.root).all() else inverse.root.T


def _find_peak(start: _Place) -> tuple[list[_Place], bool]:
    """The way to a peak, and whether a climb from a nudge away came back to it.

    That climb leads off a minimum, a saddle, or a kink at which the first one stuck. Where the
    information vanishes, as at a skew-normal's a = 0, the ground may rise again on the far side.
    """
    path = _climb(start, start)
    top = path[-1]
    lower = [place for place in path if place.height < top.height - LEVEL]
    if top.axes is None and lower:
        beyond = top.moved(top.point - lower[-1].point)
        path += [place for place in _climb(beyond, beyond) if place.height > top.height]
    random = np.random.default_rng(1)  # Any direction will do that shares no symmetry of the model.
    for _ in range(MAX_CLIMBS):
        if _is_spent(path):
            break
        top = path[-1]
        axes, direction = top.steering(), random.normal(size=len(top.point))
        again = _climb(_beside(top, direction / np.linalg.norm(direction) @ axes), top)
        path += [place for place in again if place.height > top.height + top.rounding]
        if abs(again[-1].height - top.height) < SAME_HEIGHT + top.grain:
            # What is left of the nudge points along the ground that is most nearly level.
            return path, not _is_level(top, axes, again[-1].point - top.point)
    return path, False


def _is_spent(path: list[_Place]) -> bool:
    return len(path) > MAX_STEPS or path[-1].sample.evaluations_left < 0


def _is_level(top: _Place, axes: Array, direction: Array) -> bool:
    length = np.linalg.norm(np.linalg.solve(axes.T, direction))
    return bool(length > 0) and abs(sum(top.drops(DISTANT * direction / length))) < LEVEL


def _beside(top: _Place, axis: Array) -> _Place:
    """A nudge away, or less if that is over a cliff."""
    for distance in np.geomspace(NUDGE, ROUNDING, 7):
        place = top.moved(distance * axis)
        if place.height > top.height - CLIFF:
            return place
    return top


def _climb(here: _Place, guide: _Place) -> list[_Place]:
    """The places visited, until what is left to gain is lost in noise. The `guide` gives axes."""
    path, sample, axes = [here], here.sample, guide.steering()
    if here.height == -np.inf:
        return path
    slopes = sample.slopes(here.point, here.height, axes, guide.grain)
    scales = np.linalg.norm(np.linalg.inv(axes), axis=1)  # √diag I, at its largest so far
    while not _is_spent(path) and np.isfinite(slopes).all():
        noise = here.rounding + guide.grain
        # SᵀI⁻¹S is twice the gain to expect. If none would show, the step still adds digits.
        if slopes @ slopes <= noise:
            last = here.moved(slopes @ axes)
            return [*path, last] if last.height > here.height - noise else path
        there, step = _search(here, axes, slopes, scales, noise)
        if there is here:
            break
        if there.is_far_from(here, float(step @ slopes)) and there.axes is not None:
            guide, axes = there, there.axes
            scales = np.maximum(scales, spreads(there.information.matrix))
            slopes = sample.slopes(there.point, there.height, axes, guide.grain)
        else:
            length = np.linalg.norm(step)
            after = sample.slopes(there.point, there.height, axes, guide.grain, length)
            correction = _bfgs(step, slopes, after)
            axes, slopes = correction @ axes, correction @ after
        here = there
        path.append(here)
    return path


def _search(
    here: _Place, axes: Array, slopes: Array, scales: Array, noise: float
) -> tuple[_Place, Array]:
    """The next place and the step to it: a share of the scoring step, doubled and then bisected.

    A share below 1 is Levenberg and Marquardt's (I + λ diag(scales²))⁻¹S, so that a fading axis
    cannot run a mixture's weight into 0. A step must meet Goldstein's conditions, unless an
    obstacle keeps it short. So it crosses any kink that is in the way, and BFGS learns of it.
    """
    turn, lengths, _ = np.linalg.svd(axes * scales)
    damping = lengths**2 / ((axes * scales) ** 2).sum(axis=1).min()
    share, too_short, too_long = 1.0, 0.0, np.inf
    best, obstacle = (here, slopes), False
    while share < too_long and (share - too_short) * (slopes @ slopes) > noise:
        damped = turn @ (slopes @ turn / (1 + (1 / share - 1) * damping))
        step, move = _without_minor(here, axes, slopes, damped if share < 1 else share * slopes)
        there, promise = here.moved(move), float(step @ slopes)
        kept = np.divide(there.height - here.height, promise)
        if there.height == -np.inf or (kept >= GOLDSTEIN and _outruns(here, there, promise)):
            too_long, obstacle = share, True
        elif kept < GOLDSTEIN:
            too_long = share
        elif kept > 1 - GOLDSTEIN and not obstacle:
            best, too_short = (there, step), share
        else:
            return there, step
        share = min(2 * share, (too_short + too_long) / 2)
    return best


def _without_minor(here: _Place, axes: Array, slopes: Array, step: Array) -> tuple[Array, Array]:
    """The step along the axes, and in parameters. A curve waits while huge noise would hide it."""
    if slopes @ slopes > FAR * here.sample.size:
        inverse = np.linalg.inv(axes)
        wanted = np.abs(slopes @ axes) * np.linalg.norm(inverse, axis=1)
        move = np.where(wanted < MINOR * min(1, wanted.max()), 0, step @ axes)
        if move @ inverse @ slopes > (1 - GOLDSTEIN) * step @ slopes:
            return move @ inverse, move
    return step, step @ axes


def _outruns(here: _Place, there: _Place, promise: float) -> bool:
    """A step that outruns its information is apt to have leapt a pole or landed on a plateau."""
    if not there.is_far_from(here, promise) or here.axes is None:
        return False
    if there.axes is None:
        return True
    ratios = np.linalg.norm(there.axes, axis=0) / np.linalg.norm(here.axes, axis=0)
    return bool(max(ratios.max(), 1 / ratios.min()) > MOST_CHANGE)


def _bfgs(step: Array, before: Array, after: Array) -> Array:
    """M, such that the axes MA would have foreseen these slopes before and after this step.

    With s for the step and y for the fall in the slopes, MᵀM is the BFGS update of the identity,
    (1 − syᵀ/sᵀy)(1 − ysᵀ/sᵀy) + ssᵀ/sᵀy. There is none unless the slope has clearly fallen.
    """
    fall, identity = before - after, np.eye(len(step))
    curvature = step @ fall
    if not curvature > ROUGH * step @ before:
        return identity
    return identity - np.outer(fall / curvature - step / np.sqrt(curvature * step @ step), step)


def _information_at_peak(path: list[_Place], confirmed: bool) -> Information:
    """The information where the path ends, unless standard errors would mean nothing there."""
    top, sample = path[-1], path[-1].sample
    if top.axes is None:
        information = _named(top, sample.expected(top.point))  # A model that is not regular raises.
        if all(place.axes is None for place in path[:2]):
            cramer_rao(information)  # So does one that never was identified.
        raise _edge(path)
    if _is_at_edge(top, top.axes):
        raise _edge(path)
    if confirmed and any(_has_corner(top, axis) for axis in top.axes):
        raise NotRegularError(
            f"the estimate is at a corner of the model ({sample.model.describe(top.point)}), which "
            "is not differentiable there, so standard errors mean nothing. Fix that parameter in a "
            "lambda, or smooth the corner off. A model that is rounded into steps is all corners"
        )
    try:
        matrices = sample.curvature(top.point) if sample.censored else _refined(top, top.axes)
    except NotAccurateError as error:
        if any(min(top.drops(axis)) < LEVEL for axis in top.axes):  # as if a study saw no event
            raise _edge(path) from error
        raise
    axes = _axes(matrices)
    if axes is None or (sample.censored and _is_at_edge(top, axes)):
        raise _edge(path)
    return _named(top, matrices)


def _named(top: _Place, matrices: Matrices) -> Information:
    kind = "observed" if top.sample.censored else "expected"
    return named(matrices, top.sample.model, top.point[None], (), top.sample.size, kind)


def _refined(top: _Place, axes: Array) -> Matrices:
    """The information, taken again along its own axes if collinearity has cost it digits."""
    if top.information.inverse().error <= ACCURACY:
        return top.information
    along = top.sample.expected(top.point, axes)
    return Matrices.of(along.matrix, along.error).through(np.asarray(np.linalg.inv(axes).T))


def _is_at_edge(top: _Place, axes: Array) -> bool:
    """Whether a standard error has shrunk to nothing, or the ground gives way within a nudge."""
    if (np.linalg.norm(axes, axis=0) < ROUNDING * np.abs(top.point)).any():
        return True
    return any(max(top.drops(NUDGE * axis)) > CLIFF for axis in axes)


def _has_corner(top: _Place, axis: Array) -> bool:
    """Whether the distribution itself changes course. A kink in a Laplace density is harmless."""
    model, point = top.sample.uncensored, top.point
    dist, bends = model(point), []
    for distance in NEIGHBOURHOODS * max(1, top.grain / STRAIGHT / NEIGHBOURHOODS[-1]):
        points = point + np.outer([-distance, 0, distance], axis)
        if model.kind and (dist.familiar or dist.event_shape):
            course = model.coordinates(points) / dist.units().reshape(dist.size, -1)
        else:
            rows, x = np.arange(dist.size), quantiles(dist, PROBES)
            course = np.array([model(each).log_density_at(rows, x) for each in points])
        before, after = np.diff(course, axis=0)
        bends.append(relative(np.abs(after - before).max(), np.abs([before, after]).max()))
        if bends[-1] < max(STRAIGHT + top.grain / distance / SAME_BEND, SAME_BEND * bends[0]):
            return False
    return True


def _edge(path: list[_Place]) -> ValueError:
    sample, point = path[-1].sample, path[-1].point
    where = f"(stopped at {sample.model.describe(point)})"
    dist = sample.model.first
    regression = dist.discrete and dist.size > 1 and np.ptp(sample.x) > 0
    further = sample.terms(point + NUDGE * (point - path[0].point))  # NaN if the domain ends
    if regression and further.max() > -SAME_HEIGHT:
        return ValueError(
            "the data are separated, so there is no finite estimate. Some outcomes can be "
            "predicted with certainty, and the likelihood rises for ever as the parameters "
            f"grow {where}. Drop or merge the terms responsible, or use a prior"
        )
    return ValueError(
        "the estimate runs to the edge of the parameter space. The likelihood rises all the "
        f"way to the boundary {where}, where standard errors mean nothing. Fit the simpler "
        "model that lies there, or try another start in case of a peak elsewhere. A corner of the "
        "model, as from `abs` or `np.clip`, is such a boundary too"
    )

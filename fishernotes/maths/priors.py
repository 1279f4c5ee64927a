"""Jeffreys' prior for a model with one parameter."""

import time
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .arc_length import Arm, Survey, measure, survey
from .distribution import Array, Model
from .errors import NotAccurateError
from .expected import information, information_where_possible
from .model import NamedModel, numbers, prepare, quietly

TOLERANCE = 1e-5
PATIENCE = 30.0  # CPU seconds


@dataclass(frozen=True, repr=False)
class JeffreysPrior:
    """Jeffreys' prior on a range of one parameter.

    Attributes
    ----------
    model : callable
    name : str
        The parameter's name.
    bounds : tuple of float
        The ends of its range.
    length : float
        The Fisher–Rao length ∫√I dθ of the range, which is infinite for an improper prior.
    proper : bool
        Whether the prior can be normalised.
    """

    model: Model
    name: str
    bounds: tuple[float, float]
    length: float

    @property
    def proper(self) -> bool:
        return bool(np.isfinite(self.length))

    def density(self, x: ArrayLike) -> Array:
        """√I(x) divided by `length`, or √I(x) itself if improper; zero outside the range.

        Raises as `information` does where there is no finite information, as for a coin at 0.
        """
        x = numbers(x, f"the values of `{self.name}`")
        inside = ~((x < self.bounds[0]) | (x > self.bounds[1]))
        density = np.zeros(x.shape)
        if inside.any():
            matrix = information(self.model, **{self.name: x[inside]}).matrix
            density[inside] = np.sqrt(matrix[:, 0, 0])
        return density / (self.length if self.proper else 1)

    def __repr__(self) -> str:
        low, high = (f"{end:.12g}".replace("inf", "∞") for end in self.bounds)
        verdict = f"proper, length {self.length:.5g}" if self.proper else "improper"
        return f"Jeffreys prior for {self.name} on ({low}, {high}): {verdict}"


def jeffreys_prior(model: Model, /, **parameter: ArrayLike) -> JeffreysPrior:
    r"""Jeffreys' prior, normalised if it can be.

    .. math:: \pi(\theta) = \sqrt{I(\theta)} \Big/ \int_a^b \sqrt{I(t)} \, dt

    Parameters
    ----------
    model : callable
        A SciPy family, or a function from one named parameter to a SciPy distribution.
    **parameter
        The parameter by name, with its range ``(a, b)``. Either end may be infinite.

    Returns
    -------
    JeffreysPrior
        With ``density(x)``, ``proper``, and ``length``, the integral above, to about five
        figures. The density of an improper prior is √I, and its length is infinite.

    Raises
    ------
    NotRegularError
        If the model has no Fisher information.
    ValueError
        If the range reaches outside the model, or if the integral can be neither found nor seen
        to diverge, as for a tail like 1/(θ log θ). Also after 30 CPU seconds without an answer.

    Notes
    -----
    √I is followed towards each end for as long as it can be computed, over at most a hundred
    powers of ten, and is taken to keep to the law that it has there. The prior is improper if
    that law is 1/distance or worse, and the model has no ordinary distribution at that end.
    The information is found at a hundred or two values, which takes seconds for a `Mixture`, or
    for a discrete model as wide as a Zipf distribution with exponent near 1.

    Examples
    --------
    >>> import numpy as np
    >>> import fishernotes as fn
    >>> from scipy import stats
    >>> prior = fn.jeffreys_prior(stats.bernoulli, p=(0, 1))
    >>> prior
    Jeffreys prior for p on (0, 1): proper, length 3.1416
    >>> prior.density([0.1, 0.5]).round(4)
    array([1.061 , 0.6366])
    >>> fn.jeffreys_prior(stats.poisson, mu=(0, np.inf)).proper
    False
    """
    name, low, high = _checked_range(parameter)
    named, _, _ = prepare(model, {name: 0})
    with quietly():
        meter = _Meter(named)
        start, speed = _foothold(meter, _trials(low, high))
        unit = min(start - low, high - start)
        if np.isinf(unit):
            unit = min(1 / speed, abs(start) or 1)
        arms = [Arm(meter.speed, start, end, unit, _is_ordinary(named, end)) for end in (low, high)]
        return JeffreysPrior(model, name, (low, high), _length(named, arms))


def _checked_range(parameter: dict[str, ArrayLike]) -> tuple[str, float, float]:
    if len(parameter) != 1:
        raise ValueError(
            f"give one parameter with its range, as in mu=(0, np.inf), but got {list(parameter)}. "
            "Fix any others in a lambda, as in lambda p: stats.binom(10, p)"
        )
    ((name, given),) = parameter.items()
    ends = numbers(given, f"the ends of the range of `{name}`")
    if ends.shape != (2,) or not ends[0] < ends[1]:
        raise ValueError(
            f"`{name}` must be a range (low, high) with low < high, but got {given!r:.60}"
        )
    return name, float(ends[0]), float(ends[1])


class _Meter:
    """Finds √I, and gives up on a model that is too slow for the many values that are needed."""

    def __init__(self, model: NamedModel) -> None:
        self.model, self.deadline = model, time.thread_time() + PATIENCE
        self.slowest = 0.0  # seconds for each value

    def check_time(self, theta: Array) -> None:
        if time.thread_time() > self.deadline:
            raise NotAccurateError(
                f"gave up after {PATIENCE:g} CPU seconds, at {self.model.describe(theta[:1])}: the "
                "information is too slow to compute. Give a shorter range, or call `information` "
                "on a grid of your own"
            )

    def speed(self, theta: Array) -> Array:
        """√I, or NaN where it cannot be computed."""
        left, parts = theta.ravel(), []
        while left.size:
            self.check_time(left)
            # Aim at a fifth of a second: a batch cannot be interrupted, and one refusal in it means
            # doing the rest again.
            batch, left = np.split(left, [1 + int(0.2 / max(self.slowest, 1e-4))])
            began = time.thread_time()
            found = information_where_possible(self.model.function, {self.model.names[0]: batch})
            self.slowest = max(self.slowest, (time.thread_time() - began) / len(batch))
            parts.append(np.sqrt(found[:, 0, 0]))
        return np.concatenate(parts).reshape(theta.shape)


def _trials(low: float, high: float) -> list[float]:
    """Values to start from. The units are unknown, so after the obvious ones come all sizes."""
    ends = np.array([end for end in (low, high) if np.isfinite(end)])
    middle = low / 2 + high / 2 if len(ends) else 0
    powers = np.append(np.arange(0, 12, 0.5), np.arange(12, 100, 4))
    offsets = np.exp(np.outer(powers, [1, -1]))[..., None] * [1, -1]
    trials = np.hstack([middle, 2 * ends, np.add.outer(offsets, np.append(ends, 0)).ravel(), 0])
    return list(dict.fromkeys(trials[(low < trials) & (trials < high)].tolist()))


def _foothold(meter: _Meter, trials: list[float]) -> tuple[float, float]:
    """A value with some information, well clear of rounding trouble, and √I there."""
    (name,) = meter.model.names
    found, refusals = [], []
    for theta in trials:
        meter.check_time(np.array([theta]))
        try:
            info = information(meter.model.function, **{name: theta})
        except ValueError as refusal:
            refusals.append(refusal)
            continue
        if info.matrix[0, 0] > 0:
            found.append((info.error, theta, float(np.sqrt(info.matrix[0, 0]))))
            if info.error < 1e-9 or len(found) == 16:
                break
    if found:
        return min(found)[1:]
    if refusals:
        raise refusals[0]
    raise ValueError(f"the distribution does not change with `{name}` at any value tried")


def _length(model: NamedModel, arms: list[Arm]) -> float:
    surveys = [survey(arm) for arm in arms]
    for arm, found in zip(arms, surveys, strict=True):
        if np.isnan(found.beyond):
            raise _undecided(model, arm, found)
    if any(np.isinf(found.beyond) for found in surveys):
        return np.inf

    parts = [measure(arm, found, TOLERANCE / 2) for arm, found in zip(arms, surveys, strict=True)]
    length = sum(inner + found.beyond for inner, _, found in parts)
    for arm, (_, _, found) in zip(arms, parts, strict=True):
        # Past a refusal the model is unseen, so only a small remainder is taken on trust.
        unseen = found.beyond if found.blocked else 0
        if not (found.error <= TOLERANCE * length and unseen < length / 10):
            raise _undecided(model, arm, found)
    if not sum(error for _, error, _ in parts) <= TOLERANCE * length:
        raise NotAccurateError(
            f"cannot tell whether the prior is proper: the information about `{model.names[0]}` "
            "is unbounded, erratic or undefined inside the range. Split the range there"
        )
    return float(length)


def _is_ordinary(model: NamedModel, end: float) -> bool:
    """Whether the end itself is a distribution, rather than a limit that is never reached."""
    dist = model.nearby(np.array([end]))
    if dist is None or not dist.valid().all():
        return False
    if dist.event_shape or np.isfinite(end):
        return True
    if (quartiles := dist.quartiles()) is None:
        return False
    lower, _, upper = quartiles
    return bool(np.all(np.isfinite(upper - lower) & (dist.discrete | (lower < upper))))


def _undecided(model: NamedModel, arm: Arm, found: Survey) -> NotAccurateError:
    reached, reason = model.describe(arm.parameter(found.breaks[-1:])), ""
    if found.blocked is not None:
        try:
            information(model.function, **{model.names[0]: arm.parameter(np.array(found.blocked))})
        except ValueError as refusal:
            reason = f". Further on, {refusal}"
    return NotAccurateError(
        f"cannot tell whether the prior is proper: on the way to {arm.end:g}, √I has not settled "
        f"to a simple law by {reached}. Give a shorter range, inside the model's domain{reason}"
    )

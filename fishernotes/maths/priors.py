"""Jeffreys' prior: equal mass for equal changes in the distribution."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .bounds import cramer_rao
from .engine import Array, numbers, quoted
from .engine.distributions import QUARTILES
from .engine.length import NEAR, milestones, path_length
from .engine.line import Line
from .engine.model import Function, Model, check_names, fingerprint, grid
from .engine.panels import Outcome
from .errors import NotAccurateError, NotRegularError
from .information import information

TOLERANCE = 1e-5  # the relative error allowed in a length
AIM = 3e-7  # and in each of its panels
LOG_DISTANCES = np.append(np.arange(0, 12, 0.5), np.arange(12, 100, 4))  # at which to seek a start
MOST_CORNERS = 4  # such values at which a model may be irregular by bad luck
UNSEEN = 1e-3  # the most of a length that may be extrapolated to where the model is undefined
FALLING = 0.999  # across the last panel: an integrand that is not on its way to infinity
UNCHANGED = "the distribution does not change with `{}` at any value tried"


@dataclass(frozen=True, repr=False)
class JeffreysPrior:
    """Jeffreys' prior on a range of one parameter, or jointly on ranges of several.

    Attributes
    ----------
    model, name, bounds
        As given. A joint prior has a tuple of names, and a pair of bounds for each.
    length : float
        The Fisher–Rao length ∫√I dθ of the range: infinite if improper, NaN for a joint prior.
    """

    model: Function
    name: str | tuple[str, ...]
    bounds: tuple[float, float] | tuple[tuple[float, float], ...]
    length: float
    _checked: Model | None = None

    @property
    def proper(self) -> bool | None:
        """Whether the prior can be normalised; None for a joint prior, where nothing is claimed."""
        return None if np.isnan(self.length) else bool(np.isfinite(self.length))

    def density(self, x: ArrayLike | None = None, **values: ArrayLike) -> Array:
        """√det I, divided by `length` if that is finite; zero outside the range.

        Give the values by name, or just `x` for one parameter. Arrays broadcast together. Raises
        as `information` does, as for a coin at 0, and as `cramer_rao` does for a joint prior.
        """
        if self._checked:
            self._checked.check_unchanged()
        names, (low, high) = np.ravel(self.name).tolist(), np.transpose(self.bounds)
        values |= {} if x is None else {names[0] if len(names) == 1 else "x": x}
        if set(values) != set(names):
            raise ValueError(f"give the density a value for each of {quoted(names)}, by name")
        given = np.broadcast_arrays(*(numbers(values[n], f"the values of `{n}`") for n in names))
        points, density = np.stack(given, axis=-1), np.zeros(given[0].shape)
        if (inside := ~((points < low) | (points > high)).any(axis=-1)).any():
            grids = dict(zip(names, map(grid, points[inside].T), strict=True))
            found = information(self.model, **grids)
            if len(names) > 1 and cramer_rao(found).error > TOLERANCE:
                raise NotAccurateError("the information is nearly singular; centre the covariates")
            density[inside] = np.abs(np.linalg.det(found.matrices.root))
        return density / (self.length if self.proper else 1)

    def __repr__(self) -> str:
        bounds = (f"({a:.12g}, {b:.12g})" for a, b in np.reshape(self.bounds, (-1, 2)))
        names, ranges = ", ".join(np.ravel(self.name)), " × ".join(bounds).replace("inf", "∞")
        verdict = {True: f"proper, length {self.length:.5g}", False: "improper", None: "joint"}
        return f"Jeffreys prior for {names} on {ranges}: {verdict[self.proper]}"


@np.errstate(all="ignore")
def jeffreys_prior(model: Function, /, **ranges: ArrayLike) -> JeffreysPrior:
    r"""Jeffreys' (1946) prior, normalised if it has one parameter and is proper.

    .. math:: \pi(\theta) \propto \sqrt{\det I(\theta)}

    It is called like `information`, with a range ``(a, b)`` for each value; an end may be infinite.

    Returns
    -------
    JeffreysPrior
        With ``density``, ``proper``, and ``length``, which is ∫√I dθ to a relative error of 1e-5.
        √I is followed towards each end for up to a hundred powers of ten, and is taken to keep to
        the law that it has there. A feature as narrow as 1/4,000 of a finite range is found. On an
        endless range, a step is found or refused wherever it is, but a bump must be as wide as
        1/150 of its distance from the middle or the finite end, or 1/4 beyond five powers of ten.

    Raises
    ------
    NotRegularError
        If the model has no Fisher information.
    ValueError
        If the range reaches outside the model, or the integral can be neither found nor seen to
        diverge, as for a tail like 1/(θ log θ).

    Examples
    --------
    >>> import numpy as np
    >>> import fishernotes as fn
    >>> from scipy import stats
    >>> prior = fn.jeffreys_prior(stats.bernoulli, p=(0, 1))
    >>> print(prior)
    Jeffreys prior for p on (0, 1): proper, length 3.1416
    >>> print(prior.density([0.1, 0.5]).round(4))
    [1.061  0.6366]
    >>> joint = fn.jeffreys_prior(stats.t, df=(0, np.inf), scale=(0, np.inf))
    >>> print(joint.density(df=[1, 4], scale=1).round(4))
    [0.4015 0.0645]
    """
    check_names(model, list(ranges))
    bounds = {}
    for name, given in ranges.items():
        ends = numbers(given, f"the ends of the range of `{name}`")
        if ends.shape != (2,) or not ends[0] < ends[1]:
            raise ValueError(f"`{name}` needs a range (low, high) with low < high: {given!r:.60}")
        bounds[name] = float(ends[0]), float(ends[1])
    if len(bounds) > 1:
        return JeffreysPrior(model, tuple(bounds), tuple(bounds.values()), np.nan)
    checked, line = _foothold(model, name, ends)
    return JeffreysPrior(model, name, bounds[name], _length(checked, line, ends), checked)


def _foothold(function: Function, name: str, ends: Array) -> tuple[Model, Line]:
    """The model, and its range as a line that is centred on a value with some information."""
    refusals = []
    for theta in _trial_values(ends):
        try:
            found = information(function, **{name: theta}).matrix[0, 0]
        except ValueError as refusal:  # Another value may do.
            refusals.append(refusal)
            if sum(isinstance(each, NotRegularError) for each in refusals) > MOST_CORNERS:
                raise
            continue
        if found > 0 or np.isfinite(ends).all():  # The scan searches a finite range anyway.
            unit = min(found**-0.5, abs(theta) or 1)  # a standard error, unless that is huge
            line = Line.around(ends[0], ends[1], quartiles=theta + unit * (QUARTILES - 0.5))
            return Model(function, {name: ()}, np.array([theta])), line._replace(spread=np.ones(1))
    raise refusals[0] if refusals else ValueError(UNCHANGED.format(name))


def _trial_values(ends: Array) -> list[float]:
    """The middle, zero, then values ever nearer to zero or an end, and ever farther from them."""
    distances = np.exp(np.outer(LOG_DISTANCES, [1, -1])).ravel()
    offsets = np.outer(distances, [1, -1]).ravel()
    values = np.append([ends.mean(), 0], np.add.outer(offsets, np.union1d(ends, [0])))
    return list(dict.fromkeys(values[(ends[0] < values) & (values < ends[1])]))  # each once


def _length(model: Model, line: Line, ends: Array) -> float:
    """∫√I dθ, which is infinite if the prior is improper."""
    found = path_length(model, lambda x: (x[:, None], np.ones((len(x), 1))), line, AIM)
    seen = found.panels.area.sum()  # a lower bound, since none of it was extrapolated
    length, error = found.integral.total.item(), found.integral.error.item()
    if seen == error == 0:
        raise ValueError(UNCHANGED.format(*model.names))
    _check_defined(model, line, found)
    if np.isinf(ends).any() and not (
        error <= TOLERANCE * length and _ends_hold(model, ends, found)
    ):
        found = _with_exponential_tails(model, ends, np.interp(QUARTILES, *milestones(found, line)))
        length, error = found.integral.total.item(), found.integral.error.item()
    if not (max(error, seen - length) <= TOLERANCE * length and _ends_hold(model, ends, found)):
        raise NotAccurateError(
            f"cannot tell whether the prior is proper: √I for `{model.names[0]}` follows no simple "
            "law towards an end, or is unbounded or inaccurate on the way. Give a shorter range"
        )
    return length


def _with_exponential_tails(model: Model, ends: Array, quartiles: Array) -> Outcome:
    """The length in x = sinh θ, which makes such a tail a power law, and so fit to extrapolate."""
    origin = ends[np.isfinite(ends)][0] if np.isfinite(ends).any() else quartiles[1]
    unit = np.abs(quartiles - origin).max()

    def path(x: Array) -> tuple[Array, Array]:
        return origin + unit * np.arcsinh(x[:, None]), unit / np.hypot(1, x[:, None])

    lower, upper = ends - origin
    line = Line.around(lower, upper, quartiles=np.sinh((quartiles - origin) / unit))
    return path_length(model, path, line, AIM)


def _check_defined(model: Model, line: Line, found: Outcome) -> None:
    """Raises if the length was extrapolated towards an end because the model is undefined there."""
    near_ends, _ = line.x(line.centre + np.array([[-NEAR, NEAR]]))
    extrapolated = found.beyond.ravel() > UNSEEN * found.panels.area.sum()
    for point in near_ends.T[extrapolated]:
        dist = model.nearby(point)
        if dist is None or np.isnan(fingerprint(dist)).any():  # An overflow is no fault.
            model(point)  # raises, and says what is wrong there


def _ends_hold(model: Model, ends: Array, found: Outcome) -> bool:
    """Whether each end that seems infinitely far away can be so."""
    heights = found.panels.heights
    last_panels = heights[0, ::-1], heights[-1]  # each running outwards
    for end, beyond, panel in zip(ends, found.beyond.ravel(), last_panels, strict=True):
        if np.isfinite(beyond):
            continue
        if panel[-1] < FALLING * panel[0]:  # What grew was a peak, just before the last node.
            return False
        if np.isfinite(end) and model.inside(np.array([end])):  # That is at a finite distance.
            return False
    return True

"""The six-panel score animation for any model."""

from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import product
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d
from scipy.special import expit

from fishernotes.figures.drawing.score_layout import (
    HOW_TO_READ,
    MOST_SETTINGS,
    NEARLY_ALL,
    Limits,
    Population,
    Range,
    add_six_panels,
    share_in_view,
)
from fishernotes.figures.drawing.tools import Array, Curve
from fishernotes.maths.engine.differences import UNRESOLVED
from fishernotes.maths.engine.distributions import FAMILIES, Distribution, adapt, classic
from fishernotes.maths.engine.features import quantiles, quartiles
from fishernotes.maths.engine.model import Function as Model
from fishernotes.maths.engine.model import prepare
from fishernotes.maths.engine.scores import ModelPath, Score
from fishernotes.maths.information import information
from fishernotes.scene.controls import Choice, Slider
from fishernotes.scene.scene import Scene

# The grid over x: a few quantiles, given by their log odds, and the cells between each pair.
_LOG_ODDS = np.array([-16, -12, -9, -6.5, -4.5, -3, -1.5, 0, 1.5, 3, 4.5, 6.5, 9, 12, 16])
_CELLS = (20, 20, 30, 60, 120, 300, 400, 400, 300, 120, 60, 30, 20, 20)
_MOST_PASSES = 4
_MOST_STEMS = 150
_SLACK = 1000  # times the error of a score that goes into the information
_SMOOTH = 16  # times the rounding: a misfit that hides nothing, even from a derivative of zero


def score_panels(
    model: Model,
    /,
    *,
    wrt: str | Sequence[str] | None = None,
    name: str = "score-panels",
    title: str | None = None,
    **parameters: Any,
) -> Scene:
    """Animate the log density, score and curvature of any model, beside their distributions.

    Nothing is simulated: the histograms weight a fine grid of observations by their probability.
    The variance of the score and minus the mean curvature are worked out on that grid, and shown
    beside the Fisher information that they should equal.

    Parameters
    ----------
    model
        A SciPy family, or a function from named parameters to the distribution of one number.
    wrt
        The parameter that is unknown; the others are held known. By default it is the first
        with a slider. Several names give the reader a choice.
    name, title
        The scene's name and heading.
    **parameters
        A number holds a parameter still, and a sequence gives it a slider. Play moves the first.
        There may be at most 300 combinations of the controls.

    Raises
    ------
    NotRegularError
        If the model has no Fisher information at one of the settings.

    Examples
    --------
    >>> import fishernotes as fn
    >>> from scipy import stats
    >>> print(fn.figures.score_panels(stats.gamma, a=[2, 3, 4], scale=2).title)
    The score and information for a
    """
    if not parameters:
        raise ValueError("Give the parameters as keywords: score_panels(stats.poisson, mu=[1, 2]).")
    stops = {key: _stops(key, value) for key, value in parameters.items()}
    moving = [key for key in stops if len(stops[key]) > 1]
    if wrt is None:
        wrt = (moving or list(stops))[0]
    unknowns = [wrt] if isinstance(wrt, str) else list(wrt)
    if not unknowns or not set(unknowns) <= set(stops):
        raise ValueError(f"wrt={wrt!r} must name one of the parameters given: {', '.join(stops)}.")
    if (count := len(unknowns) * prod(map(len, stops.values()))) > MOST_SETTINGS:
        raise ValueError(
            f"The controls have {count:,} combinations, and the limit is {MOST_SETTINGS}. "
            "Give the sliders fewer stops, or hold a parameter at one value."
        )
    first = {key: values[0] for key, values in stops.items()}
    with np.errstate(all="ignore"):
        dist = prepare(model, first)[0].first
    if dist.shape or dist.event_shape or dist.censored:
        raise ValueError(
            "score_panels plots against one x, but this model describes several, or is censored."
        )
    if isinstance(model, FAMILIES):
        model = partial(classic, model)  # spares SciPy's slow freezing, many times a frame

    controls: list[Slider | Choice] = [
        Slider(key, stops[key], value=stops[key][len(stops[key]) // 3]) for key in moving
    ]
    if len(unknowns) > 1:
        controls.append(Choice("wrt", unknowns, label="unknown"))
    subject = " or ".join(unknowns)
    scene = Scene(
        name,
        title=title or f"The score and information for {subject}",
        caption=f"The log density and its first two derivatives in {subject}. The variance of the "
        "score is the information I. In a smooth model, so is minus the mean curvature. "
        f"{HOW_TO_READ}",
        alt=f"Six panels: the log density, and its slope and curvature in {subject}, each plotted "
        "against the observation and as a histogram.",
        controls=controls,
        columns=2,
    )
    return _fill(scene, model, [c.stops for c in controls], {**first, "wrt": unknowns[0]})


def _fill(scene: Scene, model: Model, stops: list[list[Any]], fixed: dict[str, Any]) -> Scene:
    """Add the panels, on axes that hold every setting. `fixed` supplies what has no control."""

    @lru_cache(MOST_SETTINGS)
    def population(**setting: Any) -> Population:
        return _population(model, **(fixed | setting))

    settings = product(*stops)
    limits = _limits([population(**dict(zip(scene.controls, s, strict=True))) for s in settings])

    def curves(**setting: Any) -> list[Curve]:
        x, rows = _rows(model, _curve_points(population(**setting), limits), **(fixed | setting))
        return [(x, row) for row in rows]

    return add_six_panels(scene, population, curves, limits)


def _stops(name: str, value: Any) -> list[float]:
    values = np.asarray(value)
    if values.dtype.kind not in "iuf" or values.ndim > 1 or not values.size:
        raise ValueError(f"`{name}` must be a number or a flat sequence of numbers, not {value!r}.")
    if not np.isfinite(values).all():
        raise ValueError(f"Every value of `{name}` must be finite.")
    return list(np.unique(values).tolist())


def _one_unknown(model: Model, wrt: str, values: dict[str, float]) -> Model:
    return partial(model, **{key: value for key, value in values.items() if key != wrt})


def _slopes(score: Score, x: Array) -> Array:
    """The values at `x`, good enough to draw. NaN where there is none."""
    log_density = score.path.dist.log_density(x)
    found = score(np.zeros(1, np.intp), x[None], log_density[None], np.full((1, len(x)), _SLACK))
    known = (found.miss < UNRESOLVED) | (found.misfit <= _SMOOTH * found.rounding)
    return np.where(known, found.value[:, 0], np.nan)


@np.errstate(all="ignore")
def _rows(model: Model, x: Array, /, wrt: str, **values: float) -> Curve:
    """Those `x` that are possible, and their log density, score and curvature."""
    checked, (point,), _ = prepare(_one_unknown(model, wrt, values), {wrt: values[wrt]})
    path, middle = ModelPath(checked, point, checked.first, np.ones(1)), quartiles(checked.first)
    log_density = checked.first.log_density(x)
    rows = np.array([log_density, *(_slopes(Score(path, middle, n), x) for n in (1, 2))])
    possible = np.isfinite(rows[:2]).all(axis=0)
    x, rows = x[possible], rows[:, possible]
    # Curvature is NaN on a kink, or where it is lost in rounding: take the neighbours' value.
    known = np.isfinite(rows[2])
    rows[2] = np.interp(x, x[known], rows[2, known]) if known.any() else 0
    return x, rows


@np.errstate(all="ignore")
def _population(model: Model, /, wrt: str, **values: float) -> Population:
    """A fine grid over the distribution, in place of a sample, so that no frame is noisy."""
    expected = information(_one_unknown(model, wrt, values), **{wrt: values[wrt]}).matrix.item()
    dist = adapt(model(**values))
    grid, spans = _grid(dist)
    for _ in range(_MOST_PASSES):
        x, rows = _rows(model, grid, wrt, **values)
        widths = np.interp(x, grid, spans)
        if dist.discrete or not (coarse := _too_coarse(rows, widths, expected)).any():
            break
        parts = np.where(coarse, 16, 1)
        grid, spans = np.repeat(x, parts), np.repeat(widths / parts, parts)
        grid[np.repeat(coarse, parts)] += np.outer(widths[coarse] / 16, np.arange(-7.5, 8)).ravel()
    weights = np.exp(rows[0]) * widths
    return Population(x, weights / weights.sum(), rows, expected, dist.discrete)


def _too_coarse(rows: Array, widths: Array, information: float) -> NDArray[np.bool_]:
    """The cells that may hold over 1% of an average, as beside a narrow peak or a cusp."""
    terms = 1 + (rows[1] ** 2 + np.abs(rows[2])) / (information or np.inf)
    return np.asarray(maximum_filter1d(np.exp(rows[0]) * terms, 3) * widths > 0.01)


def _grid(dist: Distribution) -> Curve:
    """Values of x that cover the distribution, and the length that each stands for."""
    if (atoms := dist.atoms()[0]).size:
        return atoms, np.ones_like(atoms)
    knots = quantiles(dist, expit(_LOG_ODDS))[0]
    below, middle, above = knots[np.abs(_LOG_ODDS) < 2]
    unit = above - below or 1
    # Even steps in arcsinh are even near the middle and geometric along a heavy tail.
    edges = middle + unit * np.sinh(
        np.interp(
            np.arange(sum(_CELLS) + 1), np.cumsum([0, *_CELLS]), np.arcsinh((knots - middle) / unit)
        )
    )
    if dist.discrete:
        x = middle + np.unique(np.rint(np.hstack([knots[0] - 1, edges, knots[-1] + 1]) - middle))
        return x, np.gradient(x)
    for end, nearest, far in zip(dist.support(), knots[[0, -1]], (above, below), strict=True):
        if np.isfinite(end):  # a density may pile up against it over many decades
            start = np.clip(abs((nearest - end) / (far - end)), 1e-100, 1e-9)
            edges = np.union1d(edges, end + (far - end) * np.exp(np.arange(np.log(start), 0, 0.08)))
    return (edges[:-1] + edges[1:]) / 2, np.diff(edges)


def _curve_points(population: Population, limits: Limits) -> Array:
    x, (low, high) = population.x, limits.x
    if population.discrete:
        steps = np.linspace(low - x[0], high - x[0], _MOST_STEMS + 50)
        return np.asarray(x[0] + np.unique(np.rint(steps)))
    # The dots' neighbourhood keeps a narrow density smooth, and a jump in the score stays upright.
    bulk = np.searchsorted(np.cumsum(population.weights), np.linspace(0.005, 0.995, 24))
    jump = np.argmax(np.abs(np.diff(population.rows[1])) * (population.weights[1:] > 1e-5))
    return np.union1d(np.linspace(low, high, 60), x[[*bulk, jump, jump + 1]])


def _usual(values: Array, population: Population) -> Range:
    """The range of nearly all the values, cut short where a heavy tail would squash the rest."""
    weights = population.weights
    low, lower, upper, high = np.quantile(
        values, [0.002, 0.1, 0.9, 0.998], weights=weights, method="inverted_cdf"
    )
    reach = 1.5 * (upper - lower) or np.inf
    # One outcome may be too common to cut, or rare and yet hold much of the information.
    votes = weights * population.rows[1] ** 2
    kept = values[(weights > 0.02) | (votes > 0.1 * votes.sum())]
    return min([max(low, lower - reach), *kept]), max([min(high, upper + reach), *kept])


def _informative(population: Population) -> Range:
    """The observations that give the middle half of the information."""
    votes = np.cumsum(population.weights * population.rows[1] ** 2)
    low, high = population.x[np.searchsorted(votes, votes[-1] * np.array([0.25, 0.75]))]
    return low, high


def _padded(values: Sequence[Any]) -> Range:
    low, high = float(np.min(values)), float(np.max(values))
    margin = 0.06 * (high - low) if high - low > 1e-12 * abs(high) else 1.0
    return low - margin, high + margin


def _limits(populations: list[Population]) -> Limits:
    most = max(each.information for each in populations)
    landmarks = [[], [(-(most**0.5), most**0.5)], [(-most, 0)]]
    informative = [_informative(each) for each in populations if each.information]
    x = _padded([*informative, *(_usual(each.x, each) for each in populations)])
    counts = populations[0].discrete and x[1] - x[0] <= _MOST_STEMS
    rows = tuple(
        _padded([*marks, *(_usual(each.rows[row], each) for each in populations)])
        for row, marks in enumerate(landmarks)
    )
    heavy_tails = any(share_in_view(each.x, each.weights, x) < NEARLY_ALL for each in populations)
    return Limits(x, rows, counts, heavy_tails)

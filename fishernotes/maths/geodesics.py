"""Shortest paths through a model, with length measured by its Fisher information.

A path of least energy ∫ θ′ᵀI θ′ dt is a shortest one, walked at a steady speed. It is sought by the
Ritz method: write the path as a Legendre series, lower the energy by damped Newton steps, and add
terms until the last ones vanish. The length is then measured afresh, on other and finer points.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial.legendre import legder, leggauss, legval
from numpy.typing import ArrayLike
from scipy import linalg

from .bounds import cramer_rao
from .engine import ACCURACY, EPS, Array, Index
from .engine.chain import measure
from .engine.differences import rough_slopes
from .engine.length import milestones, path_length, speeds
from .engine.line import Line
from .engine.model import Function, Model, keywords, prepare
from .errors import NotAccurateError
from .information import accurate, named

FIRST_TERMS, MOST_TERMS = 6, 250  # of the series
GROWTH = 1.5  # of the number of terms, each time that they are too few
NODES_PER_TERM = 1.25  # With fewer, a path could hide its speed between the nodes.
MOST_COEFFICIENTS = 5000  # terms × parameters: the order of a matrix to be factorised
CONVERGED = 1e-8  # of the energy: a saving that is not worth another step
DIED_AWAY = 3e-7  # of the energy: what the last terms may hold when the search ends
MOST_STEPS, MOST_HALVINGS = 200, 40
SUFFICIENT = 0.5  # of the saving expected: the least for which a step is taken (Armijo's rule)
LONGEST_STRIDE = 16  # times Newton's step
BEND = 0.05  # of its length: how far the first path is bent
SLIGHT = 0.2  # of its energy: the most that this may change
NUDGE = 1e-4  # of the path's length: the step of a difference
EDGES = (-1, 0, 1)  # where the domain of a scale, a chance or a correlation ends
MARGIN = 1e-2  # of the way from an edge to an end of the path: where the model is tried
LINEAR = 2.0**100  # A `Line` with no ends and so large a unit is straight.
AIM = 1e-8  # the relative error allowed in each panel of the length


class _Segment(NamedTuple):
    """The straight path θ(t) = origin + t × gap, between the two values of t in `span`."""

    origin: Array
    gap: Array
    span: tuple[float, float]

    def at(self, t: Array) -> tuple[Array, Array]:
        """The (n, k) points and velocities at n times."""
        return self.origin + np.outer(t, self.gap), np.tile(self.gap, (len(t), 1))


class _Curve(NamedTuple):
    """A path θ(t) whose coordinates u in a `chart` have these (terms, k) Legendre series."""

    chart: Line
    series: Array
    span: tuple[float, float] = (-1.0, 1.0)

    def at(self, t: Array) -> tuple[Array, Array]:
        """The (n, k) points and velocities at n times."""
        points, stretch = self.chart.x(np.asarray(legval(t, self.series)))
        return points.T, (stretch * legval(t, legder(self.series))).T

    def plus(self, change: Array) -> "_Curve":
        return _Curve(self.chart, self.series + change)

    def lengthened(self, terms: int) -> "_Curve":
        """The same path, with room for so many terms."""
        return _Curve(self.chart, np.pad(self.series, [(0, terms - len(self.series)), (0, 0)]))


@dataclass(frozen=True, repr=False)
class Geodesic:
    """The shortest path from `start` to `end`. Its `length` is their Fisher–Rao distance."""

    length: float
    start: dict[str, Any]
    end: dict[str, Any]
    _route: _Segment | _Curve = field(compare=False)
    _milestones: tuple[Array, Array] = field(compare=False)  # shares of the length, and their times

    def path(self, t: ArrayLike) -> dict[str, Array]:
        """The parameters, by name, a fraction `t` of the length from the start.

        `t` is a number or an array, from 0 to 1, and its axes come before a parameter's own.
        ``model(**geodesic.path(0.5))`` is the distribution halfway along.
        """
        t = np.asarray(t, dtype=float)
        if not np.all((t >= 0) & (t <= 1)):
            raise ValueError("`t` is a fraction of the path's length, so must lie from 0 to 1")
        points, _ = self._route.at(np.interp(t.ravel(), *self._milestones))
        for share, end in (0, self.start), (1, self.end):  # exactly as they were given
            points[t.ravel() == share] = np.concatenate(list(end.values()), axis=None)
        shapes = {name: np.shape(value) for name, value in self.start.items()}
        return keywords(shapes, points.reshape(*t.shape, points.shape[1]))

    def __repr__(self) -> str:
        start, end = _show(self.start), _show(self.end)
        return f"Geodesic of length {self.length:.6g} from ({start}) to ({end})"


def _show(point: dict[str, Any]) -> str:
    style: Any = {"separator": ", ", "formatter": {"all": "{:.6g}".format}}
    return ", ".join(f"{name}={np.array2string(np.array(v), **style)}" for name, v in point.items())


@np.errstate(all="ignore")
def geodesic(model: Function, start: Mapping[str, Any], end: Mapping[str, Any]) -> Geodesic:
    r"""The shortest path between two members of a model, and their distance (Rao, 1945).

    .. math:: d = \min_{\theta(\cdot)} \int_0^1 \sqrt{\dot\theta^\top I(\theta)\, \dot\theta}\; dt

    Parameters
    ----------
    model : callable
        As for `information`. If it is array-valued, the distance is that of the whole sample.
    start, end : dict
        A number or an array for each parameter that may vary: up to 500 numbers in all.

    Returns
    -------
    Geodesic
        With ``length``, to a relative error of 1e-6, and ``path(t)``. A direct path is bent until
        no nearby one is shorter, so an angle that could go either way round keeps to that side.

    Raises
    ------
    NotRegularError, NotIdentifiedError
        If the information at either end is undefined or singular.
    ValueError
        If an end is outside the model, or the search does not converge, as when ever shorter
        paths run to the edge of the model.

    Examples
    --------
    >>> import fishernotes as fn
    >>> from scipy import stats
    >>> route = fn.geodesic(stats.norm, {"loc": -2, "scale": 1}, {"loc": 2, "scale": 1})
    >>> print(route)
    Geodesic of length 3.24199 from (loc=-2, scale=1) to (loc=2, scale=1)
    >>> print(route.path([0, 0.5, 1])["scale"].round(3))
    [1.    1.732 1.   ]
    """
    checked, ends = _check_ends(model, start, end)
    start, end = map(checked.by_name, ends)
    route = _first_guess(checked, ends)
    if np.array_equal(*ends):
        return Geodesic(0.0, start, end, route, (np.zeros(1), np.zeros(1)))
    try:
        expected = None
        if isinstance(route, _Curve):
            route, expected = _shortest(checked, route)
        length, marks = _confirmed_length(checked, route, expected)
    except ValueError as cause:
        raise NotAccurateError(
            f"the search for a geodesic did not converge: {cause}. The route may run to the edge "
            "of the model, or past a singular point. Try closer ends, or hold a parameter fixed"
        ) from None
    return Geodesic(length, start, end, route, marks)


def _check_ends(
    function: Function, start: Mapping[str, Any], end: Mapping[str, Any]
) -> tuple[Model, Array]:
    """The model, and its (2, k) ends."""
    if not (hasattr(start, "keys") and hasattr(end, "keys")):
        raise ValueError("give each end as a dictionary of parameters, such as {'a': 2, 'b': 3}")
    model, first, _ = prepare(function, dict(start), grids=False)
    other, last, _ = prepare(function, dict(end), grids=False)
    if model.shapes != other.shapes:
        raise ValueError(f"the ends need the same parameters: {model.shapes}, {other.shapes}")
    order = [other.names.index(name) for name in model.names]
    return model, np.vstack([first, last[:, order]])


def _first_guess(model: Model, ends: Array) -> _Segment | _Curve:
    """A direct path. With one parameter there is no other."""
    at_ends, gap = measure(model, ends), ends[1] - ends[0]
    # A blind direction makes detours free. One parameter has none, so its ends may be vague.
    if len(gap) > 1 or at_ends.relative_error().max() <= ACCURACY:
        cramer_rao(named(accurate(at_ends, model, ends), model, ends, (2,), None))
    if len(gap) == 1:  # Measuring from the end nearer to zero keeps the digits of both.
        if abs(ends[0]) <= abs(ends[1]):
            return _Segment(ends[0], gap, (0.0, 1.0))
        return _Segment(ends[1], gap, (-1.0, 0.0))
    close = np.linalg.norm(at_ends.root @ gap) < ACCURACY  # Then logs would only lose digits.
    chart = _chart(model, ends, () if close else EDGES)
    first, last = chart.u(ends.T).T
    return _Curve(chart, np.array([last + first, last - first]) / 2)


def _chart(model: Model, ends: Array, edges: tuple[int, ...]) -> Line:
    """Coordinates u: the log or logit of a parameter that stops at these edges, or else itself."""
    k = ends.shape[1]
    lower, upper = np.full(k, -np.inf), np.full(k, np.inf)
    for j in range(k):
        for edge in edges:
            if edge < ends[:, j].min() and _stops_at(model, ends, j, edge):
                lower[j] = edge
            elif edge > ends[:, j].max() and _stops_at(model, ends, j, edge):
                upper[j] = edge
    return Line(lower, upper, ends[0], np.full(k, LINEAR), np.zeros(k), np.ones(k))


def _stops_at(model: Model, ends: Array, j: int, edge: int) -> bool:
    """Whether, from both ends, parameter j can come close to this edge but not cross it."""

    def allowed(point: Array, side: int) -> bool:
        moved = point.copy()
        moved[j] = edge + side * MARGIN * (point[j] - edge)
        return model.inside(moved) is not None

    return all(allowed(end, 1) and not (allowed(end, 0) and allowed(end, -1)) for end in ends)


class _Nodes:
    """A curve at the n nodes of Gauss's rule, in the coordinates of its chart."""

    def __init__(self, model: Model, curve: _Curve) -> None:
        self.curve = curve
        self.weights, self.values, self.slopes = _gauss_rule(len(curve.series))
        self.places, self.velocities = self.values @ curve.series, self.slopes @ curve.series
        points, stretch = curve.chart.x(self.places.T)
        self.roots = measure(model, points.T).root * stretch.T[:, None]  # R, where RᵀR = I
        self.speeds = np.linalg.norm(self.whiten(self.velocities), axis=1)
        self.energy = float(self.weights @ self.speeds**2)
        self.length = float(np.sqrt(2 * self.energy))  # at a steady speed, for two units of time

    def whiten(self, velocities: Array) -> Array:
        """(n, k) Rv, whose squares add up to vᵀIv."""
        return np.asarray(np.einsum("nij,nj->ni", self.roots, velocities))

    def share_of_last_terms(self, series: Array) -> float:
        """Their part of the energy. There are two, as symmetry may make every other one zero."""
        whitened = self.whiten(self.slopes[:, -2:] @ series[-2:])
        return float(self.weights @ np.sum(whitened**2, axis=1) / self.energy)


@cache
def _gauss_rule(terms: int) -> tuple[Array, Any, Any]:
    """The n weights; and the (n, terms) Legendre polynomials at the nodes, and their slopes."""
    times, weights = leggauss(int(NODES_PER_TERM * terms))
    each = np.eye(terms)
    return weights, legval(times, each).T, legval(times, legder(each)).T


def _shortest(model: Model, curve: _Curve) -> tuple[_Curve, float]:
    """The geodesic and its length, once a step has nothing to save and the series has died away."""
    nodes = _slightly_bent(model, _Nodes(model, curve.lengthened(FIRST_TERMS)))
    stride = 1.0
    for _ in range(MOST_STEPS):
        step, saving = _newton_step(model, nodes)
        tail = nodes.share_of_last_terms(nodes.curve.series + step)
        level = saving * max(stride, 1) < CONVERGED  # A long stride saves as many times more.
        if level and tail < DIED_AWAY:
            return nodes.curve.plus(step), nodes.length
        if not level:
            nodes, stride = _take(model, nodes, step, saving, stride)
        if tail > max(saving, DIED_AWAY):  # More terms now have more to offer than more steps.
            terms = int(GROWTH * len(step))
            if terms > min(MOST_TERMS, MOST_COEFFICIENTS / len(model.names)):
                break
            nodes = _Nodes(model, nodes.curve.lengthened(terms))
    raise ValueError("the path kept changing")


def _slightly_bent(model: Model, nodes: _Nodes) -> _Nodes:
    """Symmetry could hold a straight path on top of a ridge, so the search starts beside it."""
    terms, k = nodes.curve.series.shape
    direction = np.random.default_rng(0).normal(size=k) / np.sqrt(k)
    aside = np.linalg.solve(nodes.roots[len(nodes.roots) // 2], BEND * nodes.length * direction)
    step = np.outer(_bends(terms)[:, 0], aside)
    for _, trial in _trials(model, nodes.curve, step, stride=1):
        if abs(trial.energy / nodes.energy - 1) < SLIGHT:
            return trial
    return nodes


def _bends(terms: int) -> Array:
    """As columns, the series of each Pₙ₊₂ − Pₙ. Adding these to a path leaves its ends alone."""
    return np.eye(terms, terms - 2, k=-2) - np.eye(terms, terms - 2)


def _newton_step(model: Model, nodes: _Nodes) -> tuple[Array, float]:
    """A change to the series, and the share of the energy that it is expected to save.

    Move a node by δu and its velocity by δv, and let g be the gradient of its log speed. Then
    vᵀIv = |Rv|² becomes about |Rv + Rδv + Rv gᵀδu|² + (speed × gᵀδu)², so the step solves a linear
    least-squares problem. That has the exact gradient. Its Hessian is the one that a speed growing
    exponentially would give, since the true one needs k² more derivatives of the information.
    """
    terms, k = nodes.curve.series.shape
    bends, root_weights = _bends(terms), np.sqrt(nodes.weights)[:, None]
    by_place, by_velocity = root_weights * nodes.values @ bends, root_weights * nodes.slopes @ bends
    whitened, g = nodes.whiten(nodes.velocities), _gradient_of_log_speed(model, nodes)

    # The indices are n for a node, i for an entry of Rv, b for a bend, and j for a parameter.
    first = np.einsum("nb,nij->nibj", by_velocity, nodes.roots)
    first += np.einsum("nb,ni,nj->nibj", by_place, whitened, g)
    second = np.einsum("nb,n,nj->nbj", by_place, nodes.speeds, g)
    jacobian = np.vstack([first.reshape(whitened.size, -1), second.reshape(len(g), -1)])
    residuals = np.append(root_weights * whitened, np.zeros(len(g)))

    explained, triangle = linalg.qr_multiply(jacobian, residuals)
    amounts = linalg.solve_triangular(triangle, -explained)
    return bends @ amounts.reshape(-1, k), float(explained @ explained / nodes.energy)


def _gradient_of_log_speed(model: Model, nodes: _Nodes) -> Array:
    """(n, k): how log √(vᵀIv) changes with each node's place, while its velocity is held."""
    n, k = nodes.places.shape
    axes = np.linalg.inv(nodes.roots).mT.reshape(n * k, k)  # For each node, k of unit length.
    reach = min(nodes.length, nodes.length**0.5)  # A long path may be only a poor guess.

    def log_speed(axis: Index, shifts: Array) -> Array:
        node = axis // k
        places = nodes.places[node] + shifts[..., None] * axes[axis]
        points, stretch = nodes.curve.chart.x(places.reshape(-1, k).T)
        velocities = stretch.T * np.tile(nodes.velocities[node], (len(shifts), 1))
        speed, _ = speeds(model, points.T, velocities)
        return np.asarray(np.log(speed).reshape(*shifts.shape, 1))

    # Rough slopes will do, since an error in the path enters its length only squared.
    along_axes = rough_slopes(log_speed, np.full(n * k, NUDGE * reach)).reshape(n, k)
    if not np.isfinite(along_axes).all():
        raise ValueError("the path touches the edge of the model")
    return np.asarray(np.einsum("nij,ni->nj", nodes.roots, along_axes))


def _take(
    model: Model, nodes: _Nodes, step: Array, saving: float, stride: float
) -> tuple[_Nodes, float]:
    """The curve after `stride` times the step, halved until that helps; and the next stride."""
    for taken, trial in _trials(model, nodes.curve, step, stride):
        achieved = (1 - trial.energy / nodes.energy) / (taken * saving)
        if achieved > SUFFICIENT:
            # The Hessian is rough, so go on with the stride that a parabola says was best.
            return trial, min(taken / max(2 - achieved, EPS), LONGEST_STRIDE)
    raise ValueError("no step shortens the path")


def _trials(
    model: Model, curve: _Curve, step: Array, stride: float
) -> Iterator[tuple[float, _Nodes]]:
    """Ever shorter strides along a step, and where each leads, unless that is outside the model."""
    for _ in range(MOST_HALVINGS):
        with suppress(ValueError):
            yield stride, _Nodes(model, curve.plus(stride * step))
        stride /= 2


def _confirmed_length(
    model: Model, route: _Segment | _Curve, expected: float | None
) -> tuple[float, tuple[Array, Array]]:
    """The length, which must be what the search expected; and shares of it, with their times."""
    line = Line.around(*route.span, quartiles=np.full(3, np.nan))
    found = path_length(model, route.at, line, AIM)
    length, error = found.integral.total.item(), found.integral.error.item()
    if expected is not None:
        error += abs(length - expected)
    if not error < ACCURACY * length:
        raise ValueError("its length was not confirmed on finer points")
    return length, milestones(found, line)

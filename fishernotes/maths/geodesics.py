"""Shortest paths through a model, with length measured by its Fisher information."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from .bounds import cramer_rao
from .chain import chain_rule
from .chart import Chart, find_edges, without_moving_edges
from .distribution import FAMILIES, Array, Model, classic
from .expected import checked_error, information
from .model import NamedModel, quietly
from .shortest_path import shortest_path
from .tangent import linearise


@dataclass(frozen=True)
class Geodesic:
    """The shortest path between two members of a model.

    Attributes
    ----------
    length : float
        The Fisher–Rao distance between the two.
    start, end : dict
        The parameters at each end, by name.
    """

    length: float
    start: dict[str, float]
    end: dict[str, float]
    _curve: Callable[[Array], Array] = field(compare=False)

    def path(self, t: ArrayLike) -> dict[str, Array]:
        """The parameters, by name, a fraction `t` of the length from the start.

        `t` is a number or an array, from 0 to 1. ``model(**geodesic.path(0.5))`` is the
        distribution halfway along.
        """
        t = np.asarray(t, dtype=float)
        if not np.all((t >= 0) & (t <= 1)):
            raise ValueError("`t` is a fraction of the path's length, so must lie from 0 to 1.")
        values = self._curve(t.ravel())
        values[t.ravel() == 0] = list(self.start.values())
        values[t.ravel() == 1] = list(self.end.values())
        return {name: values[:, j].reshape(t.shape)[()] for j, name in enumerate(self.start)}

    def __repr__(self) -> str:
        start, end = (
            ", ".join(f"{name}={value:.6g}" for name, value in point.items())
            for point in (self.start, self.end)
        )
        return f"Geodesic of length {self.length:.6g} from ({start}) to ({end})"


def geodesic(model: Model, start: Mapping[str, float], end: Mapping[str, float]) -> Geodesic:
    r"""The shortest path between two members of a model, and their Fisher–Rao distance.

    .. math::

        d = \min_{\theta(\cdot)} \int_0^1 \sqrt{\dot\theta^\top I(\theta)\, \dot\theta}\; dt

    Parameters
    ----------
    model : callable
        A function from named parameters to a SciPy distribution. If that is array-valued, the
        distance is that of all its observations together.
    start, end : dict
        One number for each parameter that may vary, with the same names in both.

    Returns
    -------
    Geodesic
        ``.length``, to a relative error of 1e-7 or that of `information` if it is larger, and
        ``.path(t)``, the parameters a fraction ``t`` of the way along.

    Raises
    ------
    NotRegularError, NotIdentifiedError
        If the information at either end is undefined or singular.
    ValueError
        If an end lies outside the model, or the search does not converge within 64 polynomial
        pieces, as when ever shorter paths run to the edge of the model.

    Notes
    -----
    The search bends a direct path until no nearby path is shorter. Where several geodesics join
    the ends, as for an angle that can go either way round, it finds the one on that side.

    Examples
    --------
    >>> from scipy import stats
    >>> route = geodesic(stats.norm, {"loc": -2, "scale": 1}, {"loc": 2, "scale": 1})
    >>> route
    Geodesic of length 3.24199 from (loc=-2, scale=1) to (loc=2, scale=1)
    >>> print(route.path([0, 0.5, 1])["scale"].round(3))
    [1.    1.732 1.   ]
    """
    start, end = checked_ends(start, end)
    names, ends = tuple(start), np.array([list(start.values()), list(end.values())])
    at_ends = information(model, **dict(zip(names, ends.T, strict=True)))
    cramer_rao(at_ends)  # refuses a blind direction, along which any detour would be free
    if start == end:
        return Geodesic(0.0, start, end, partial(stand_still, ends[0]))

    def metric(chart: Chart, x: Array) -> Array:
        points, slopes = chart.parameters(x).reshape(-1, len(names)), chart.slopes(x)
        matrices = information_at(named, points)
        return matrices.reshape(*x.shape, -1) * slopes[..., None] * slopes[..., None, :]

    named = NamedModel(model, names)
    # An edge that moves with another parameter can mislead the chart, so the second try is without.
    with quietly():
        found = find_edges(named, ends, at_ends.matrix)
        for edges in dict.fromkeys([found, ((-np.inf, np.inf),) * len(names)]):
            chart = Chart(ends[0], *np.transpose(edges))
            try:
                path, length = shortest_path(partial(metric, chart), *chart.coordinates(ends))
            except ValueError as error:
                failure = error
                continue
            # A path held back by an edge that is not there would converge, and be too long.
            if without_moving_edges(named, edges, chart.parameters(path.points)) == edges:
                return Geodesic(length, start, end, partial(chart.follow, path))
    raise ValueError(
        "The search for a geodesic did not converge. The shortest route may run to the edge of the "
        "model, or through a point where the information is singular or undefined; try ends that "
        f"are closer together, or hold a parameter fixed. It stopped because: {failure}"
    ) from failure


def information_at(model: NamedModel, points: Array) -> Array:
    """`information` at each row. For a SciPy family, checking the call would slow the search."""
    if isinstance(model.function, FAMILIES):
        first = classic(model.function, **dict(zip(model.names, points[0], strict=True)))
        if tangent := linearise(model, points, first):
            matrices, errors = chain_rule(tangent, model.names, by_term=False)
            checked_error(matrices, errors)
            return matrices
    return information(model.function, **dict(zip(model.names, points.T, strict=True))).matrix


def stand_still(point: Array, t: Array) -> Array:
    return np.tile(point, (len(t), 1))


def checked_ends(*ends: Mapping[str, float]) -> list[dict[str, float]]:
    """Both ends as dictionaries of finite floats, in the first one's order."""
    if not all(hasattr(point, "keys") and len(point) for point in ends):
        raise ValueError("Give each end as a dictionary of parameters, such as {'a': 2, 'b': 3}.")
    start, end = (dict(point) for point in ends)
    if start.keys() != end.keys():
        raise ValueError(
            f"Both ends must name the same parameters, but the start has {list(start)} and the "
            f"end has {list(end)}. To hold one fixed, put it in a lambda."
        )
    for name, value in (*start.items(), *end.items()):
        number = np.asarray(value)
        if number.ndim or number.dtype.kind not in "iuf" or not np.isfinite(number):
            raise ValueError(f"`{name}` must be one finite number at each end, not {value!r}.")
    return [{name: float(point[name]) for name in start} for point in (start, end)]

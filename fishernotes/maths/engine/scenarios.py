"""A prior as weighted scenarios, and the mean of any quantity over it.

One continuous prior is integrated by adaptive panels, cut where a scan finds features. Several take
a product of Gauss rules (Golub and Welsch, 1969), each grown until it agrees with the next. Rules
can agree and yet both miss a feature or a tail. So the model is scanned along lines through the
prior, and on the roughest of them each rule must agree with panels too.
"""

import math
from collections.abc import Callable
from itertools import islice, product
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ..errors import NotAccurateError
from . import ACCURACY, EPS, Array, Mask, entry_sizes, finite_numbers, quoted
from .chain import measure
from .laws import TYPICAL, Law
from .matrices import Matrices, triangle
from .model import Function, Marked, Model, prepare
from .panels import DEGREE, Sizes
from .scan import RESOLUTION, Features, scan_parameter

MAX_SCENARIOS = 50_000
LADDER = (3, 4, 7, 10, 15, 22, 33, 48, 71, 104, 151)  # odd and even, lest two rules err alike
PANEL_NODES = 48  # what a lone continuous prior counts as, against the limit on scenarios
NODES_IN_STRETCH = 8  # With so many in every rough stretch, a rule has missed nothing.
ENDLESS_STEPS = 1024  # for the scan of an endless range, if each step costs a call
CORNERS, MOST_CORNERS = (1e-3, 1 - 1e-3), 8  # quantiles, at which lines are scanned too
ROUGH_WEIGHT = 0.1  # of the roughest lines together, beside the typical one
FINE_NET_OBSERVATIONS = 200  # in all the listed scenarios: the most that can afford the fine net
NO_ARRAYS = (
    "here a list holds scenarios, so {} cannot be an array. Give each of its entries a name of its "
    "own, or average the results of `information`"
)

Rungs: TypeAlias = tuple[int, ...]
"""For each continuous prior, the place of its Gauss rule on the `LADDER`."""


class Net(NamedTuple):
    """How closely to look at several priors at once."""

    lines: int
    """How many to scan along each parameter, besides the typical one."""
    steps: int
    roughest: int
    """How many of those lines to integrate along."""
    least_scenarios: int
    """For a quantity whose own features no scan can find."""


FINE_NET, COARSE_NET = Net(128, 512, 8, 5000), Net(8, 128, 1, 70)


class Scenarios(NamedTuple):
    """(n, k) values of the named parameters, and their probabilities."""

    names: tuple[str, ...]
    points: Array
    weights: Array

    @property
    def values(self) -> dict[str, Array]:
        return dict(zip(self.names, self.points.T, strict=False))

    def describe(self, index: Any) -> str:
        values = ", ".join(f"{name}={column[index]:.4g}" for name, column in self.values.items())
        return values or (f"scenario {index + 1}" if len(self.weights) > 1 else "the matrix")

    def times(self, axis: int, nodes: Array, weights: Array) -> "Scenarios":
        """Each of these scenarios, with one parameter at each of its nodes."""
        points = np.tile(self.points, (len(nodes), 1))
        points[:, axis] = nodes.repeat(len(self.points), axis=0)
        return Scenarios(self.names, points, np.outer(weights, self.weights).ravel())


class Quantity(NamedTuple):
    """Something to average, which depends on a model's information."""

    at: Callable[[Array], Array]
    """Maps n scenarios to (2, n, columns): the values, and their errors."""
    sizes: Sizes
    tolerance: float
    model: Model
    settings: Array = np.zeros((1, 0))
    """A row for each value of the model's first parameters, which have no prior."""
    follows_model: bool = True
    """Whether it has no features but the model's."""

    def allows(self, error: Array, mean: Array) -> bool:
        return bool((np.abs(error) <= self.tolerance * self.sizes(mean[None])).all())

    def features(self, lines: Array, axis: int, x: Array) -> Features:
        """The model's, as one parameter runs through `x` from each of these scenarios."""
        points = every_pair(self.settings, lines)
        found = scan_parameter(self.model, points, self.settings.shape[1] + axis, x[None])
        return found._replace(paths=found.paths % len(lines))


def every_pair(first: Array, second: Array) -> Array:
    """Each row of one array, followed by each row of another."""
    return np.hstack([first.repeat(len(second), axis=0), np.tile(second, (len(first), 1))])


def measure_or_zero(model: Model, points: Array, directions: Array | None = None) -> Matrices:
    """The information at these points. Where it is refused, it is zero with an infinite error."""
    found = measure(model, points, directions, lenient=True)
    lost = ~np.isfinite(found.matrix + found.error).all(axis=(1, 2), keepdims=True)
    return Matrices(
        matrix=np.where(lost, 0, found.matrix),
        error=np.where(lost, np.inf, found.error),
        root=np.where(lost, 0, found.root),
        root_error=np.where(lost, 0, found.root_error),
        form_error=np.where(lost, np.inf, found.form_error),
    )


def pooled(weights: Array, each: Matrices) -> Matrices:
    """Σ wᵢIᵢ, over the first axis."""

    def total(part: Array) -> Array:
        return np.tensordot(weights[weights > 0], part[weights > 0], 1)

    stacked_roots = np.concatenate(list((each.root.T * np.sqrt(weights)).T), axis=-2)
    return Matrices(
        matrix=total(each.matrix),
        error=total(each.error),
        root=triangle(stacked_roots),
        root_error=np.sqrt(total(each.root_error**2)),
        form_error=total(each.form_error),
    )


def judged(criterion: str | Callable[[Array], ArrayLike], each: Matrices) -> Array:
    """A criterion of each matrix, above its error. NaN if there is none, or it cannot be told."""
    if callable(criterion):
        stacks = each.matrix, each.matrix + np.nan_to_num(each.error, posinf=0)
        values, moved = np.array([[criterion(m) for m in stack] for stack in stacks], dtype=float)
        return np.array([values, np.abs(moved - values)])
    root, blind, error = each.inverse()
    singular, k = np.asarray(blind.any(axis=(1, 2))), root.shape[-1]
    error = np.maximum(error, each.relative_error())  # A matrix may be singular only by rounding.
    inverse = np.where(singular[:, None, None], np.nan, root @ root.mT)
    log_det = np.where(singular, -np.inf, -2 * np.linalg.slogdet(root)[1])
    named = {
        "inverse": (inverse, error[:, None, None] * entry_sizes(inverse)),
        "det": (np.exp(log_det), k * error * np.exp(log_det)),
        "D": (log_det, k * error),
        "A": (trace := np.linalg.trace(inverse), error * trace),
    }
    if criterion not in named:
        raise ValueError(f"a criterion is a function or one of {list(named)}, not {criterion!r}")
    return np.array(named[criterion])


class Prior:
    """What is believed of each parameter: a number, a list of scenarios or a distribution."""

    def __init__(self, stated: Any, weights: ArrayLike | None, tail: float = 0) -> None:
        names = tuple(stated.keys()) if hasattr(stated, "keys") else ()
        if not names:
            raise ValueError(
                "give each unknown parameter a value, a list of values or a distribution, as in "
                '{"k": 0.2}, {"k": [0.2, 0.8]} or {"k": stats.uniform(0.2, 0.6)}'
            )
        self.laws: dict[int, Law] = {}
        self.unmarked_lists, columns = set(), []
        for axis, name in enumerate(names):
            given, marked = stated[name], isinstance(stated[name], Marked)
            if marked and given.whole:
                raise ValueError(NO_ARRAYS.format(quoted([name])))
            if hasattr(given, "cdf"):
                self.laws[axis] = Law(name, given, tail)
                given = self.laws[axis].quantile(TYPICAL)[0]
            values = given.values if marked else given
            columns.append(finite_numbers(values, f"the values of `{name}`"))
            if columns[-1].ndim and not marked:
                self.unmarked_lists.add(name)
        shapes = {column.shape for column in columns} - {()}
        if len(shapes) > 1 or any(len(shape) > 1 for shape in shapes):
            raise ValueError(f"lists must be flat, with one value for each scenario; got {shapes}")
        points = np.column_stack(np.broadcast_arrays(*columns))
        chances = checked_weights(weights, len(points))
        self.listed = Scenarios(names, points, chances)
        self.possible = Scenarios(names, points[chances > 0], chances[chances > 0])
        self.coarsest: Rungs = (0,) * len(self.laws)
        self._check_count(PANEL_NODES if len(self.laws) == 1 else LADDER[0] ** len(self.laws))

    def _check_count(self, nodes: int) -> None:
        if len(self.possible.points) * nodes > MAX_SCENARIOS:
            raise ValueError(
                f"this prior needs more than {MAX_SCENARIOS:,} scenarios. Hold some parameters at "
                "one value, or list a few hundred random draws of them all"
            )

    def model(self, function: Function, over: Scenarios, **known: float) -> Model:
        """The checked model, provided that it takes each list as scenarios and not as an array."""
        values: dict[str, Any] = {
            name: column if name in self.unmarked_lists else column[0]
            for name, column in over.values.items()
        }
        checked, _, _ = prepare(function, known | values)
        if whole := [name for name, shape in checked.shapes.items() if shape]:
            raise ValueError(NO_ARRAYS.format(quoted(whole)))
        return checked

    def scenarios(self, rungs: Rungs) -> Scenarios:
        """The product of the Gauss rules on these rungs, and of the listed values."""
        self._check_count(math.prod(LADDER[rung] for rung in rungs))
        result = self.possible
        for (axis, law), rung in zip(self.laws.items(), rungs, strict=True):
            result = result.times(axis, *law.gauss(LADDER[rung]))
        return result

    def central(self) -> Array:
        """The listed scenarios, with each continuous prior at the middle node of its first rule."""
        points = self.possible.points.copy()
        for axis, law in self.laws.items():
            points[:, axis] = np.median(law.gauss(LADDER[0])[0])
        return points

    def in_tails(self, over: Scenarios, share: float) -> Mask:
        """Which scenarios are in that outer share of any prior's tails."""
        far = np.zeros(len(over.points), dtype=bool)
        for axis, law in self.laws.items():
            below = law.share_below(over.points[:, axis])
            far |= law.has_tails & (np.minimum(below, 1 - below) < share)
        return far

    def mean(self, quantity: Quantity) -> tuple[Array, Scenarios]:
        """The mean of each column, and the scenarios that gave it."""
        if len(self.laws) == 1:
            (axis,) = self.laws
            return self._by_panels(axis, self.possible, quantity, self._scan(axis, quantity).cuts)
        observations = quantity.model.first.size * len(self.possible.points)
        cheap = quantity.model.takes_arrays and observations <= FINE_NET_OBSERVATIONS
        net = FINE_NET if cheap else COARSE_NET
        rungs = self.coarsest
        if self.laws and not quantity.follows_model:
            nodes = (net.least_scenarios / len(self.possible.points)) ** (1 / len(self.laws))
            rungs = (max(int(np.searchsorted(LADDER, nodes)) - 1, 0),) * len(self.laws)
        rungs = self.along_lines(rungs, quantity, net)
        while True:
            mean, better = self.compare(rungs, quantity)
            if better == rungs:
                return mean, self.scenarios(rungs)
            rungs = better

    def compare(self, rungs: Rungs, quantity: Quantity) -> tuple[Array, Rungs]:
        """The mean on these rungs; and the same rungs, but one higher for any that falls short."""
        finer = [tuple(rungs + step) for step in np.eye(len(rungs), dtype=int)]
        rules = [self.scenarios(each) for each in [rungs, *finer]]
        found = quantity.at(np.concatenate([rule.points for rule in rules]))
        parts = np.split(found, np.cumsum([len(rule.points) for rule in rules])[:-1], axis=1)
        (mean, error), *others = (r.weights @ part for r, part in zip(rules, parts, strict=True))
        # The rules stop somewhere, so they could agree on a mean that is ruled from beyond.
        far = [law.remote(rules[0].points[:, axis]) for axis, law in self.laws.items()]
        remote = (rules[0].weights * np.any(far, axis=0)) @ parts[0][0]
        if not (quantity.allows(error, mean) and quantity.allows(remote, mean)):
            raise _unsettled(*self.laws.values())
        better = [
            rung if quantity.allows(2 * (other - mean), mean) else _higher(rung, law)
            for law, rung, (other, _) in zip(self.laws.values(), rungs, others, strict=True)
        ]
        return mean, tuple(better)

    def along_lines(self, rungs: Rungs, quantity: Quantity, net: Net = COARSE_NET) -> Rungs:
        """These rungs, each raised until its rule is right along the scanned lines."""
        better = []
        for (axis, law), rung in zip(self.laws.items(), rungs, strict=True):
            lines, stretches = self._roughest_lines(axis, quantity, net)
            nodes = np.searchsorted(law.gauss(LADDER[rung])[0], stretches)
            if law.has_tails or (nodes[:, -1] - nodes[:, 0] < NODES_IN_STRETCH).any():
                exact, _ = self._by_panels(axis, lines, quantity, np.unique(stretches))
                while True:
                    rule = lines.times(axis, *law.gauss(LADDER[rung]))
                    if quantity.allows(rule.weights @ quantity.at(rule.points)[0] - exact, exact):
                        break
                    rung = _higher(rung, law)
            better.append(rung)
        return tuple(better)

    def _roughest_lines(self, axis: int, quantity: Quantity, net: Net) -> tuple[Scenarios, Array]:
        """The typical scenarios and a few unusually rough ones; and their rough stretches."""
        typical, stretches = self.possible, self._scan(axis, quantity).stretches
        if len(self.laws) == 1:
            return typical, stretches
        others, rng = [other for other in self.laws if other != axis], np.random.default_rng(0)
        hypercube = np.transpose([(rng.permutation(net.lines) + 0.5) / net.lines for _ in others])
        corners = islice(product(CORNERS, repeat=len(others)), MOST_CORNERS)
        shares = np.vstack([hypercube, *corners])
        points = np.tile(typical.points, (len(shares), 1))
        for other, column in zip(others, shares.T, strict=True):
            points[:, other] = self.laws[other].quantile(column).repeat(len(typical.points))
        found = quantity.features(points, axis, self.laws[axis].steps(net.steps))
        counts = np.bincount(found.paths, minlength=len(points))
        roughest = np.argsort(-counts)[: net.roughest]
        roughest = roughest[counts[roughest] > counts.min()]
        weights = np.append(typical.weights, np.full(len(roughest), ROUGH_WEIGHT / net.roughest))
        lines = np.vstack([typical.points, points[roughest]])
        stretches = np.vstack([stretches, found.stretches[np.isin(found.paths, roughest)]])
        return Scenarios(typical.names, lines, weights / weights.sum()), stretches

    def _scan(self, axis: int, quantity: Quantity) -> Features:
        """Along one prior, from each listed scenario, with any other priors at a typical value."""
        law = self.laws[axis]
        steps = RESOLUTION if law.finite or quantity.model.takes_arrays else ENDLESS_STEPS
        return quantity.features(self.possible.points, axis, law.steps(steps))

    def _by_panels(
        self, axis: int, lines: Scenarios, quantity: Quantity, cuts: Array
    ) -> tuple[Array, Scenarios]:
        """The mean over one parameter's prior, and over these scenarios for the rest."""
        law = self.laws[axis]

        def at(x: Array) -> Array:
            found = quantity.at(lines.times(axis, x, x).points)
            return lines.weights @ found.reshape(2, len(x), len(lines.weights), -1)

        if not quantity.follows_model and quantity.model.takes_arrays:
            cuts = np.append(cuts, law.steps(RESOLUTION // DEGREE))  # Their nodes make a scan.
        integral, panels, _ = law.mean(at, cuts, quantity.sizes, quantity.tolerance)
        mean, error = integral.total[0, 1:], integral.error[0, 1:]
        if not quantity.allows(error, mean):
            raise _unsettled(law)
        x, mass = law.x(panels.nodes()), (panels.weights() * panels.heights).ravel()
        return mean, lines.times(axis, x[mass > EPS], mass[mass > EPS])


def _higher(rung: int, law: Law) -> int:
    if rung == len(LADDER) - 2:  # The top rung is only for confirming that one.
        raise _unsettled(law)
    return rung + 1


def _unsettled(*laws: Law) -> NotAccurateError:
    names = quoted(law.name for law in laws) or "the scenarios"
    return NotAccurateError(
        f"the average over {names} does not settle. It may be infinite, "
        "or ruled by values where the information is lost in rounding, or where the model has a "
        "kink or a narrow feature. Keep the prior away from those, or list random draws from it"
    )


def checked_weights(weights: ArrayLike | None, count: int) -> Array:
    """The probabilities of `count` scenarios, equal by default."""
    given = np.ones(count) / count if weights is None else finite_numbers(weights, "the weights")
    if given.shape != (count,):
        raise ValueError(f"there are {count} scenarios, but the weights have shape {given.shape}")
    if given.min() < 0:
        raise ValueError(f"weights are probabilities and cannot be negative; got {given.min():g}")
    if abs(given.sum() - 1) > ACCURACY:
        raise ValueError(
            f"the weights add up to {given.sum():.7g}, not 1. Check that no scenario is missing, "
            "then divide them by their sum"
        )
    return np.asarray(given / given.sum())

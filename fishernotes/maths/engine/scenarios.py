"""A prior as weighted scenarios, and the mean of any quantity over it.

One continuous prior is integrated by adaptive panels. Several take a product of Gauss rules (Golub
and Welsch, 1969), which must agree with finer rules, and with panels along lines through the prior.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ..errors import NotAccurateError
from . import ACCURACY, EPS, Array, Index, entry_sizes, finite_numbers, quoted
from .chain import measure
from .distributions import adapt
from .features import quartiles
from .line import Line, without_distant_ends
from .matrices import Matrices, triangle
from .model import Function, Marked, Model, prepare
from .panels import Outcome, Sizes, integrate
from .scan import RESOLUTION, scan_parameter

MAX_SCENARIOS, LINE_RUNG = 50_000, 7  # A line of panels counts as that rung of the ladder.
LADDER = (3, 4, 7, 10, 15, 22, 33, 48, 71, 104, 151)  # odd and even, lest two rules err alike
GAUSS_CUTS = 64  # so that the panels, from which those rules are made, are finer than any of them
FAR = 1e-12  # of a prior, in each tail: beyond this it is integrated, but not scanned
LINES, LINE_WEIGHTS = (0.001, 0.41, 0.999), np.array([0.01, 0.98, 0.01])  # of the other priors
OUTWARDS, FAINTEST, VAST = np.arange(0, 16, 0.4), -3000, 100  # u; and logs of a density and a ratio
NUDGE, NUDGE_FROM_ZERO = 1e-6, 1e-3
UNSETTLED = (
    "the average{} does not settle, and may be infinite. Keep the prior away from values where "
    "the model has a kink or a narrow feature, or the information is zero, unbounded or lost in "
    "rounding; or list random draws from it"
)
NO_ARRAYS = (
    "here a list holds scenarios, so {} cannot be an array. Give each of its entries a name of its "
    "own, or average the results of `information`"
)

Rungs: TypeAlias = tuple[int, ...]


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

    def times(self, axis: int | list[int], nodes: Array, weights: Array) -> "Scenarios":
        """Each of these scenarios, with one parameter at each of its nodes."""
        points = np.tile(self.points, (len(nodes), 1))
        points[:, axis] = nodes.repeat(len(self.points), axis=0)
        return Scenarios(self.names, points, np.outer(weights, self.weights).ravel())


class Quantity(NamedTuple):
    """Something to average. `at` gives its values and errors as a (2, points, columns) array."""

    at: Callable[[Array], Array]
    sizes: Sizes
    cuts: Callable[[Iterable[Array]], Index]
    tolerance: float = ACCURACY
    affordable: int = 0
    """How many scenarios may be spent on looking between the nodes of several priors."""

    def mean(self, scenarios: Scenarios) -> Array:
        mean, error = scenarios.weights @ self.at(scenarios.points)
        if not self.allows(error, mean):
            raise NotAccurateError(UNSETTLED.format(""))
        return np.asarray(mean)

    def allows(self, error: Array, mean: Array) -> bool:
        return bool((np.abs(error) <= self.tolerance * self.sizes(mean[None])).all())


def measured(model: Model, points: Array, directions: Array | None = None) -> Matrices:
    """The information at these points. Where it is refused, it is zero with an infinite error."""
    found = measure(model, points, directions, lenient=True)
    lost = ~np.isfinite(found.matrix + found.error).all(axis=(1, 2), keepdims=True)
    return Matrices(*map(np.where, [lost] * 5, [0, np.inf, 0, 0, np.inf], found.fields()))


def pooled(weights: Array, each: Matrices) -> Matrices:
    """Σ wᵢIᵢ, over the first axis."""
    rows = np.concatenate(list((each.root.T * np.sqrt(weights)).T), axis=-2)
    parts, used = (each.matrix, each.error, each.root_error**2, each.form_error), weights > 0
    matrix, error, drift, rest = (np.tensordot(weights[used], p[used], 1) for p in parts)
    return Matrices(matrix, error, triangle(rows), np.sqrt(drift), rest)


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


def cuts_along(model: Model, paths: Iterable[Array]) -> Index:
    """Where the model has features, on any of some paths that must stay inside its domain."""
    found = []
    for path in paths:
        axis = int(np.ptp(path, axis=0).argmax())
        cuts = scan_parameter(model, path[:1], axis, path[None, :, axis]).cuts
        found.append(np.searchsorted(path[:, axis], cuts))
    return np.unique(np.concatenate(found))


class Law:
    """One parameter's continuous prior, with a share `tail` cut from each end."""

    def __init__(self, name: str, given: Any, tail: float) -> None:
        self.name, self.dist = name, (dist := adapt(given))
        if dist.discrete or dist.shape or dist.event_shape or not dist.valid():
            raise ValueError(
                f"the prior of `{name}` is not a valid distribution of one continuous number. "
                "For a discrete prior, list its values and give their `weights`"
            )
        middle, (lower, upper) = quartiles(dist), map(dist.flat, dist.support())
        self.line = Line.around(*without_distant_ends(lower, upper, middle), middle)
        self.ends, self.marks, self.mass = np.append(lower, upper), dist.landmarks(), 1.0
        inner = self.ends + np.abs(self.ends) * [FAR, -FAR]  # An end itself may round outwards.
        self.abrupt = bool(np.isfinite(dist.log_density(inner)).all())  # as a uniform ends
        (total, _), panels, _ = self.integrate(middle[0])
        if not abs(total.item() - 1) < ACCURACY:
            raise ValueError(f"the prior of `{name}` does not add up to 1, or has too fine a peak")
        u, below = panels.running_area(65)
        shares = tail or FAR, *LINES, 1 - (tail or FAR)
        first, *lines, last = np.interp(shares, below / below[-1], u)
        self.lines, self.path = self.x(lines), self.x(np.linspace(first, last, RESOLUTION + 1))
        if tail and not self.abrupt:
            self.ends, self.mass = self.path[[0, -1]], 1 - 2 * tail
        cuts = self.path[:: RESOLUTION // GAUSS_CUTS]
        if np.isfinite(upper - lower):  # An odd number of steps avoids kinks at round numbers.
            self.path = np.linspace(self.path[0], self.path[-1], RESOLUTION + 2)[:-1]
        self.panels = self.integrate(
            np.union1d(cuts, self.path[:: RESOLUTION // GAUSS_CUTS])
        ).panels

    def x(self, u: ArrayLike) -> Array:
        return self.line.x(np.reshape(u, (1, -1)))[0].ravel()

    def log_density(self, x: Array) -> Array:
        inside = (self.ends[0] <= x) & (x <= self.ends[1])
        return np.where(inside, self.dist.log_density(x) - np.log(self.mass), -np.inf)

    def overflows(self, of: Quantity, side: int) -> bool:
        """Whether π(x) g(x) rises again far out in a tail, just before g is too large to hold."""
        x = self.x(self.line.centre + side * OUTWARDS)
        x = x[(self.log_density(x) > FAINTEST) | (OUTWARDS == 0)]
        logs = np.log(np.abs(of.at(x)[0]).max(axis=1))
        x, logs = x[np.isfinite(logs)], logs[np.isfinite(logs)]
        rises = np.diff(self.log_density(x) + logs) > 0
        return bool((rises & (logs[1:] > logs[:1] + VAST))[-1:].any())

    def integrate(self, cuts: Array, of: Quantity | None = None) -> Outcome:
        """∫ π(x) dx, and then ∫ π(x) g(x) dx for each column of a quantity."""
        width = of.at(self.lines[1:2]).shape[-1] if of else 0

        def integrand(_: Index, x: Array, stretch: Array) -> tuple[Array, Array]:
            mass = np.exp(self.log_density(x)) * stretch
            both = np.zeros((2, *x.shape, 1 + width))
            both[0, ..., 0] = 1
            if of and (mass > 0).any():
                both[:, mass > 0, 1:] = of.at(x[mass > 0])
            values, errors = np.moveaxis(both, -1, 1) * mass
            return values, errors

        def sizes(totals: Array) -> Array:
            return np.hstack([totals[:, :1], of.sizes(totals[:, 1:])]) if of else totals

        cuts = np.concatenate([cuts, self.marks, self.ends])[None]
        return integrate(integrand, self.line, cuts, sizes, of.tolerance / 30 if of else FAR)

    def gauss(self, count: int) -> tuple[Array, Array]:
        """The nodes and weights that share 2 × count − 1 moments with the prior."""
        t, mass = self.panels.nodes().ravel(), (self.panels.weights() * self.panels.heights).ravel()
        # They are moments of u, which tames tails; or, if there are none, of x or its log.
        logs = self.abrupt and self.ends[0] > 0
        t = np.log(self.x(t)) if logs else self.x(t) if self.abrupt else t
        centre, basis, vector = mass @ t, np.zeros((count, len(t))), np.sqrt(np.abs(mass))
        for degree in range(count):  # Lanczos' orthonormal polynomials
            for _ in range(2):  # A second pass removes the rounding of the first.
                vector = vector - (basis[:degree] @ vector) @ basis[:degree]
            basis[degree] = vector / np.linalg.norm(vector)
            vector = (t - centre) * basis[degree]
        t, vectors = np.linalg.eigh((basis * t) @ basis.T)
        return np.exp(t) if logs else t if self.abrupt else self.x(t), vectors[0] ** 2


class Prior:
    """What is believed of each parameter: a number, a list of scenarios or a distribution."""

    def __init__(self, stated: Any, weights: ArrayLike | None, tail: float = 0) -> None:
        if not hasattr(stated, "keys") or not (names := tuple(stated.keys())):
            raise ValueError(
                "give each unknown parameter a value, a list of values or a distribution, as in "
                '{"k": 0.2}, {"k": [0.2, 0.8]} or {"k": stats.uniform(0.2, 0.6)}'
            )
        self.marked = {name for name in names if isinstance(stated[name], Marked)}
        if whole := [name for name in self.marked if stated[name].whole]:
            raise ValueError(NO_ARRAYS.format(quoted(whole)))
        given = [stated[name].values if name in self.marked else stated[name] for name in names]
        self.laws = {j: Law(names[j], g, tail) for j, g in enumerate(given) if hasattr(g, "cdf")}
        given = [self.laws[j].lines[1] if j in self.laws else g for j, g in enumerate(given)]
        columns = [*map(finite_numbers, given, (f"the values of `{name}`" for name in names))]
        if len(shapes := {c.shape for c in columns} - {()}) > 1 or max(c.ndim for c in columns) > 1:
            raise ValueError(f"lists must be flat, with one value for each scenario; got {shapes}")
        points = np.column_stack(np.broadcast_arrays(*columns))
        chances = checked_weights(weights, len(points))
        self.lists = {name for name, column in zip(names, columns, strict=True) if column.ndim}
        self.listed = Scenarios(names, points, chances)
        self.possible = Scenarios(names, points[chances > 0], chances[chances > 0])
        self.coarsest = (0,) * len(self.laws)
        self.scenarios((LINE_RUNG,) if len(self.laws) == 1 else self.coarsest)  # if not too many

    def model(self, function: Function, over: Scenarios, **known: float) -> Model:
        """The checked model, provided that it takes each list as scenarios and not as an array."""
        values: dict[str, Any] = {
            name: column if name in self.lists - self.marked else column[0]
            for name, column in over.values.items()
        }
        checked, _, _ = prepare(function, known | values)
        if whole := [name for name, shape in checked.shapes.items() if shape]:
            raise ValueError(NO_ARRAYS.format(quoted(whole)))
        return checked

    def scenarios(self, rungs: Rungs) -> Scenarios:
        """The product of the Gauss rules on these rungs of the ladder, and of the listed values."""
        result, count = self.possible, math.prod(LADDER[rung] for rung in rungs)
        if len(result.points) * count > MAX_SCENARIOS:
            raise ValueError(
                f"this prior needs more than {MAX_SCENARIOS:,} scenarios. Hold some parameters at "
                "one value, or list a few hundred random draws of them all"
            )
        for (axis, law), rung in zip(self.laws.items(), rungs, strict=True):
            result = result.times(axis, *law.gauss(LADDER[rung]))
        return result

    def mean(self, quantity: Quantity) -> tuple[Array, Scenarios]:
        """The mean of each column, and the scenarios that gave it."""
        if len(self.laws) == 1:
            return self._along(min(self.laws), self.possible, quantity)
        rungs = self.coarsest
        while rungs != (rungs := self.refined(rungs, quantity, quantity)):
            pass
        mean, each = quantity.mean(scenarios := self.scenarios(rungs)), len(self.possible.points)
        most = (quantity.affordable / each) ** (1 / max(len(rungs), 1))
        if rungs and (finest := int(np.searchsorted(LADDER, most)) - 1) > min(rungs):
            fine = self.scenarios((finest,) * len(rungs)) if finest >= max(rungs) else scenarios
            kept = fine.weights > FAR
            values, errors = fine.weights[kept] @ quantity.at(fine.points[kept])
            # A feature of two parameters at once may lie off every line that was scanned.
            if not quantity.allows(np.fmax(np.abs(values - mean) - errors, 0) / 10, mean):
                raise NotAccurateError(UNSETTLED.format(""))
        return mean, scenarios

    def refined(self, rungs: Rungs, quantity: Quantity, on_lines: Quantity) -> Rungs:
        """The same rungs if they are confirmed; or else one higher, for those that are not."""
        mean = quantity.mean(self.scenarios(rungs)) if rungs else np.zeros(0)
        finer = (self.scenarios(tuple(rungs + step)) for step in np.eye(len(rungs), dtype=int))
        short = [not quantity.allows(2 * (quantity.mean(each) - mean), mean) for each in finer]
        for i, (axis, law) in enumerate(self.laws.items()):
            last = rungs[i] == len(LADDER) - 2
            if last or not any(short):  # Rules that agree can both miss a feature, or a tail.
                lines, others = self.possible, [j for j in self.laws if j != axis]
                if others:  # They are all low, all in the middle, and all high.
                    levels = np.transpose([self.laws[j].lines for j in others])
                    lines = lines.times(others, levels, LINE_WEIGHTS)
                exact, _ = self._along(axis, lines, on_lines)
                rough = on_lines.mean(lines.times(axis, *law.gauss(LADDER[rungs[i]])))
                short[i] |= not on_lines.allows(rough - exact, exact)
            if last and short[i]:
                raise NotAccurateError(UNSETTLED.format(f" over `{law.name}`"))
        return tuple(rung + up for rung, up in zip(rungs, short, strict=True))

    def _along(self, axis: int, lines: Scenarios, quantity: Quantity) -> tuple[Array, Scenarios]:
        """The mean over one parameter's prior, and over these scenarios for the rest."""
        law, moving = self.laws[axis], np.arange(len(lines.names)) == axis
        cuts = law.path[quantity.cuts(np.where(moving, law.path[:, None], p) for p in lines.points)]

        def at(x: Array) -> Array:
            found = quantity.at(lines.times(axis, x, x).points)
            return lines.weights @ found.reshape(2, len(x), len(lines.weights), -1)

        (mean, error), panels, beyond = law.integrate(cuts, along := quantity._replace(at=at))
        for side, tail, rest in zip((-1, 1), ("lower", "upper"), beyond[0], strict=True):
            if np.isinf(rest).any() or (np.isinf(law.ends).any() and law.overflows(along, side)):
                raise ValueError(
                    f"this average is infinite, or too large to compute: in the {tail} tail of "
                    f"`{law.name}`, what is averaged outgrows the prior. Give the prior bounds"
                )
        if not quantity.allows(error[0, 1:], mean[0, 1:]):
            raise NotAccurateError(UNSETTLED.format(f" over `{law.name}`"))
        x, mass = law.x(panels.nodes()), (panels.weights() * panels.heights).ravel()
        return mean[0, 1:], lines.times(axis, x[mass > EPS], mass[mass > EPS])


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

"""One parameter's continuous prior: where to scan it, its Gauss rules, and means over it."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import ACCURACY, Array, Index, Mask
from .distributions import adapt
from .features import quartiles
from .line import Line
from .panels import NODES, WEIGHTS, Outcome, Sizes, integrate

GAUSS_PANELS = 64  # from which the Gauss rules are made: far more nodes than any of them has
FAR = 1e-12  # of a prior, in each tail: beyond this it is integrated, but not scanned
REACH = 0.15  # of the scanned range: how far beyond it a Gauss rule may go
REMOTE = 0.05  # of that range, beyond it: so far out, little of a mean may lie
TYPICAL = 0.41  # the quantile at which a parameter waits for another's scan: off any symmetry
WARP = 0.0137  # bends the even steps of a scan off round numbers, where kinks lie
OUTWARDS = np.arange(0, 16, 0.4)  # in u: where a tail is probed for overflow
FAINTEST = -3000  # the log density out to which it is probed
VAST = 100  # the log of a growth that ends in overflow
PANEL_SHARE = 1 / 30  # of the tolerance, for each panel


class Law:
    """One parameter's continuous prior, with a share `tail` cut from each end."""

    def __init__(self, name: str, given: Any, tail: float) -> None:
        self.name, self.dist = name, adapt(given)
        if self.dist.discrete or self.dist.shape or self.dist.event_shape or not self.dist.valid():
            raise ValueError(
                f"the prior of `{name}` is not a valid distribution of one continuous number. "
                "For a discrete prior, list its values and give their `weights`"
            )
        middle = quartiles(self.dist)
        self.line = Line.of(self.dist, middle)
        self.ends, self.mass = np.ravel(self.dist.support()), 1.0
        self.finite = bool(np.isfinite(self.ends).all())
        just_inside = self.ends + np.abs(self.ends) * [FAR, -FAR]  # An end may round outwards.
        self.has_tails = not np.isfinite(self.dist.log_density(just_inside)).all()

        integral, self.panels, _ = self._integrate(self._mass, middle[0], np.abs, FAR)
        if not abs(integral.total.item() - 1) < ACCURACY:
            raise ValueError(f"the prior of `{name}` does not add up to 1, or has too fine a peak")
        self._u, below = self.panels.running_area(GAUSS_PANELS)
        self._below = below / below[-1]
        left_out = tail or FAR
        self._range = np.interp([left_out, 1 - left_out], self._below, self._u)
        if tail and self.has_tails:
            self.ends, self.mass = self.x(self._range), 1 - 2 * tail
        self._rules: dict[int, tuple[Array, Array]] = {}

    def x(self, u: ArrayLike) -> Array:
        return self.line.x(np.reshape(u, (1, -1)))[0].ravel()

    def quantile(self, share: ArrayLike) -> Array:
        return self.x(np.interp(np.ravel(share), self._below, self._u))

    def share_below(self, x: Array) -> Array:
        return np.asarray(np.interp(x, self.x(self._u), self._below))

    def remote(self, x: Array) -> Mask:
        """Which values are almost as far out in a tail as any Gauss rule can reach."""
        low, high = self.x(self._across(np.array([-REMOTE, 1 + REMOTE])))
        return np.asarray(self.has_tails & ((x < low) | (x > high)))

    def _across(self, shares: Array) -> Array:
        """The values of u that lie these shares of the way across the scanned range."""
        return np.asarray(self._range[0] + shares * np.ptp(self._range))

    def log_density(self, x: Array) -> Array:
        inside = (self.ends[0] <= x) & (x <= self.ends[1])
        return np.where(inside, self.dist.log_density(x) - np.log(self.mass), -np.inf)

    def steps(self, count: int) -> Array:
        """Where to scan: evenly across a finite range, or else in steps that widen outwards."""
        even = np.linspace(0, 1, count + 1)
        shares = even + WARP * even * (1 - even)
        if self.finite:
            return np.asarray(np.interp(shares, [0, 1], self.x(self._range)))
        return self.x(self._across(shares))

    def _mass(self, _: Index, x: Array, stretch: Array) -> tuple[Array, Array]:
        """π(x) dx/du as an integrand of one column, and its error."""
        mass = np.exp(self.log_density(x))[None] * stretch
        return mass, np.zeros_like(mass)

    def _integrate(self, integrand: Any, cuts: Array, sizes: Sizes, tolerance: float) -> Outcome:
        cuts = np.concatenate([cuts, self.dist.landmarks(), self.ends])
        return integrate(integrand, self.line, cuts[None], sizes, tolerance)

    def mean(
        self, g: Callable[[Array], Array], cuts: Array, sizes: Sizes, tolerance: float
    ) -> Outcome:
        """∫ π dx, and then ∫ π g dx for each column of g. Raises if one is infinite.

        `g` maps n values to (2, n, columns): its own values, and their errors.
        """
        columns = g(self.quantile(TYPICAL)).shape[-1]

        def integrand(_: Index, x: Array, stretch: Array) -> tuple[Array, Array]:
            mass = np.exp(self.log_density(x)) * stretch
            both = np.zeros((2, *x.shape, 1 + columns))
            both[0, ..., 0] = 1
            if (mass > 0).any():
                both[:, mass > 0, 1:] = g(x[mass > 0])
            values, errors = np.moveaxis(both, -1, 1) * mass
            return values, errors

        def all_sizes(totals: Array) -> Array:
            return np.hstack([totals[:, :1], sizes(totals[:, 1:])])

        found = self._integrate(integrand, cuts, all_sizes, tolerance * PANEL_SHARE)
        for outwards, tail, rest in zip((-1, 1), ("lower", "upper"), found.beyond[0], strict=True):
            if np.isinf(rest).any() or (not self.finite and self._overflows(g, outwards)):
                raise ValueError(
                    f"this average is infinite, or too large to compute: in the {tail} tail of "
                    f"`{self.name}`, what is averaged outgrows the prior. Give the prior bounds"
                )
        return found

    def _overflows(self, g: Callable[[Array], Array], outwards: int) -> bool:
        """Whether π(x) g(x) rises again far out in a tail, just before g is too large to hold."""
        x = self.x(self.line.centre + outwards * OUTWARDS)
        x = x[(self.log_density(x) > FAINTEST) | (OUTWARDS == 0)]
        logs = np.log(np.abs(g(x)[0]).max(axis=1))
        x, logs = x[np.isfinite(logs)], logs[np.isfinite(logs)]
        if len(x) < 2:
            return False
        before, last = (self.log_density(x) + logs)[-2:]
        return bool(last > before and logs[-1] > logs[0] + VAST)

    @cached_property
    def _fine_rule(self) -> tuple[Array, Array]:
        """Thousands of nodes in u, and their probabilities."""
        own = np.append(self.panels.left, self.panels.right)
        even = self._across(
            np.linspace(-REACH, 1 + REACH, round(GAUSS_PANELS * (1 + 2 * REACH)) + 1)
        )
        edges = np.unique([*own, *even, *self.line.u(self.steps(GAUSS_PANELS)[None])[0]])
        halves = np.diff(edges)[:, None] / 2
        u = (edges[:-1, None] + halves * (1 + NODES)).ravel()
        x, stretch = (part[0] for part in self.line.x(u[None]))
        mass = np.exp(self.log_density(x)) * stretch * (halves * WEIGHTS).ravel()
        kept = np.isfinite(mass) & (mass > 0)
        return u[kept], mass[kept]

    def gauss(self, count: int) -> tuple[Array, Array]:
        """The nodes and weights that share 2 × count − 1 moments with the prior."""
        if count not in self._rules:
            u, mass = self._fine_rule
            if self.has_tails:  # Moments of u tame them.
                nodes, weights = _gauss_rule(u, mass, count)
                self._rules[count] = self.x(nodes), weights
            elif self.ends[0] > 0:  # A positive range may span many powers of ten.
                nodes, weights = _gauss_rule(np.log(self.x(u)), mass, count)
                self._rules[count] = np.exp(nodes), weights
            else:
                self._rules[count] = _gauss_rule(self.x(u), mass, count)
        return self._rules[count]


def _gauss_rule(t: Array, mass: Array, count: int) -> tuple[Array, Array]:
    """For these point masses: the eigenvalues of t, among their orthonormal polynomials."""
    centred = t - mass @ t
    basis, vector = np.zeros((count, len(t))), np.sqrt(mass)
    for degree in range(count):  # Lanczos' method
        for _ in range(2):  # A second pass removes the rounding of the first.
            vector = vector - (basis[:degree] @ vector) @ basis[:degree]
        basis[degree] = vector / np.linalg.norm(vector)
        vector = centred * basis[degree]
    nodes, vectors = np.linalg.eigh((basis * t) @ basis.T)
    return nodes, vectors[0] ** 2

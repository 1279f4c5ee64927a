"""Exact results for the commonest families, at location 0 and scale 1.

They are shortcuts for speed and for extreme parameters. The tests hold each to the general route.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from scipy import special

from .distribution import Array, Classic

Entries: TypeAlias = dict[str, Array | float]


def _trigamma(x: Array) -> Array:
    return np.asarray(special.zeta(2, x))


def _trigamma_drop(x: Array, step: Array) -> Array:
    """ψ′(x) − ψ′(x + step), as an integral of −ψ″ where the two would cancel."""
    drop = _trigamma(x) - _trigamma(x + step)
    if (short := step < 0.01 * x).any():
        nodes, weights = special.roots_sh_legendre(4)
        integral = 2 * step * (special.zeta(3, x[..., None] + step[..., None] * nodes) @ weights)
        drop = np.where(short, integral, drop)
    return drop


def _student(df: Array) -> Entries:
    direct = _trigamma_drop(df / 2, np.asarray(0.5)) / 4 - (df + 5) / (2 * df * (df + 1) * (df + 3))
    # For large df those two terms cancel. This is their difference, expanded in 1 / df.
    tail = np.polyval([38227, -2073, 155, -17, 3, -1], df**-2) / (2 * df**5)
    expanded = (7 * df + 3) / (2 * df**3 * (df + 1) * (df + 3)) + tail
    return {
        "df df": np.where(df < 30, direct, expanded),
        "df scale": -2 / ((df + 1) * (df + 3)),
        "loc loc": 1 - 2 / (df + 3),
        "scale scale": 2 / (1 + 3 / df),
    }


_LOGISTIC = (np.pi**2 + 3) / 9
_GUMBEL = (1 - np.euler_gamma) ** 2 + np.pi**2 / 6


def _weibull(c: Array) -> Entries:
    return {"c c": _GUMBEL / c**2, "c scale": np.euler_gamma - 1, "scale scale": c**2}


def _gamma(a: Array) -> Entries:
    return {"a a": _trigamma(a), "a scale": 1.0, "scale scale": a}


def _generalised_pareto(c: Array) -> Entries:
    if (c <= -0.5).any():
        return {}
    cross = 1 / ((1 + c) * (1 + 2 * c))
    return {"c c": 2 * cross, "c scale": cross, "scale scale": 1 / (1 + 2 * c)}


def _generalised_normal(beta: Array) -> Entries:
    a = 1 / beta  # |x|^β has a gamma distribution with this shape.
    psi = special.digamma(a + 1)
    entries: Entries = {
        "beta beta": a**3 * (psi * (psi + 2) + (a + 1) * _trigamma(a + 1)),
        "beta scale": -a * (psi + 1),
        "scale scale": beta,
    }
    if (beta > 0.501).all():
        entries["loc loc"] = beta**2 * special.gamma(2 - a) / special.gamma(a)
    return entries


def _trapezoid(c: Array, d: Array) -> Entries:
    if (c == d).any():
        return {}
    base = (1 + d - c) ** 2
    return {
        "c c": (1 - c + (d - c)) / (c * base),
        "c d": 1 / base,
        "d d": (2 * d - c) / ((1 - d) * base),
    }


# The entries of the information matrix that are not zero. A parameter with no diagonal entry is
# left to the general route, which also decides whether it is regular.
_INFORMATION: dict[str, Callable[..., Entries]] = {
    "norm": lambda: {"loc loc": 1.0, "scale scale": 2.0},
    "laplace": lambda: {"loc loc": 1.0, "scale scale": 1.0},
    "cauchy": lambda: {"loc loc": 0.5, "scale scale": 0.5},
    "logistic": lambda: {"loc loc": 1 / 3, "scale scale": _LOGISTIC},
    "gumbel_r": lambda: {"loc loc": 1.0, "loc scale": np.euler_gamma - 1, "scale scale": _GUMBEL},
    "weibull_min": _weibull,
    "lognorm": lambda s: {"s s": 2 / s**2, "scale scale": 1 / s**2},
    "pareto": lambda b: {"b b": 1 / b**2},
    "chi2": lambda df: {"df df": _trigamma(df / 2) / 4, "df scale": 0.5, "scale scale": df / 2},
    "expon": lambda: {"scale scale": 1.0},
    "t": _student,
    "gamma": _gamma,
    "genpareto": _generalised_pareto,
    "beta": lambda a, b: {
        "a a": _trigamma_drop(a, b),
        "a b": -_trigamma(a + b),
        "b b": _trigamma_drop(b, a),
    },
    # SciPy's densities for these lose their digits near the edges.
    "cosine": lambda: {"loc loc": 1.0, "scale scale": np.pi**2 / 3 + 1},
    "rdist": lambda c: {"c c": _trigamma_drop(c / 2, np.asarray(0.5)) / 4},
    # Densities with a kink, which the general route must first find.
    "dgamma": _gamma,
    "dweibull": _weibull,
    "gennorm": _generalised_normal,
    "loglaplace": lambda c: {"c c": 1 / c**2, "scale scale": c**2},
    "trapezoid": _trapezoid,
    "triang": lambda c: {"c c": 1 / (c * (1 - c))},
    "laplace_asymmetric": lambda kappa: {
        "kappa kappa": 1 / kappa**2 + 4 / (1 + kappa**2) ** 2,
        "kappa loc": -2 / (1 + kappa**2),
        "kappa scale": (1 - kappa**2) / (1 + kappa**2) / -kappa,
        "loc loc": 1.0,
        "scale scale": 1.0,
    },
    "skewcauchy": lambda a: {
        "a a": 1.5 / ((1 - a) * (1 + a)),
        "a loc": 2 / np.pi / ((1 - a) * (1 + a)),
        "loc loc": 0.5 / ((1 - a) * (1 + a)),
        "scale scale": 0.5,
    },
    "poisson": lambda mu: {"mu mu": 1 / mu},
    "bernoulli": lambda p: {"p p": 1 / (p * (1 - p))},
    "binom": lambda n, p: {"p p": n / (p * (1 - p))},
    "geom": lambda p: {"p p": 1 / (p**2 * (1 - p))},
    "nbinom": lambda n, p: {"p p": n / (p**2 * (1 - p))},
}
_ROUNDING = {"t": 1e-12, "beta": 1e-13, "gennorm": 1e-13, "rdist": 1e-13}

_SCORES: dict[str, Callable[..., Entries]] = {
    "norm": lambda z: {"loc": z, "scale": z**2 - 1},
    "poisson": lambda x, mu: {"mu": x / mu - 1},
    "bernoulli": lambda x, p: {"p": (x - p) / (p * (1 - p))},
    "binom": lambda x, n, p: {"p": (x - n * p) / (p * (1 - p))},
}


def _shapes(dist: Classic) -> list[Array]:
    return [value for name, value in dist.values.items() if name not in ("loc", "scale")]


def exact_information(dist: Classic, names: Sequence[str]) -> tuple[Array, float] | None:
    """The (m, m, rows) information about the named parameters and its relative error, if known."""
    if dist.name not in _INFORMATION:
        return None
    entries = _INFORMATION[dist.name](*_shapes(dist))
    if not all(f"{name} {name}" in entries for name in names):
        return None
    matrix = np.empty((len(names), len(names), *dist.shape))
    for i, a in enumerate(names):
        for j, b in enumerate(names):
            matrix[i, j] = entries.get(f"{a} {b}", entries.get(f"{b} {a}", 0.0))
    return matrix.reshape(len(names), len(names), dist.size), _ROUNDING.get(dist.name, 1e-15)


def has_exact_scores(dist: object) -> bool:
    return isinstance(dist, Classic) and dist.name in _SCORES


def exact_scores(dist: Classic, names: Sequence[str], x: Array) -> list[Array] | None:
    """The score of each named parameter at x, in the distribution's own units, if known."""
    if dist.name not in _SCORES:
        return None
    scale = dist.values.get("scale", 1.0)
    entries = _SCORES[dist.name]((x - dist.values["loc"]) / scale, *_shapes(dist))
    if not all(name in entries for name in names):
        return None
    return [np.asarray(entries[name] / scale) for name in names]

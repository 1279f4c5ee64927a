"""`optimal_design` against the SciPy that a user would write, to within 0.1% in each point.

There are two baselines: a global search, and a local one from evenly spaced points. Each is given
the gradient of the mean by hand, the right number of points, equal weights where those are known to
be optimal, and a quadrature rule that is just large enough. Neither certifies its answer, so
each is checked against ours, and reported as failed if it misses a point or 99.99% efficiency.
"""

from functools import partial

import numpy as np
from scipy import optimize, special, stats

import fishernotes as fn
from benchmarks.measure import Row, report, side_by_side


def compartments(t, a, k, s):
    return stats.norm(s * (np.exp(-k * t) - np.exp(-a * t)), 1)


def compartments_gradient(t, a, k, s):
    return s * t * np.exp(-a * t), -s * t * np.exp(-k * t), np.exp(-k * t) - np.exp(-a * t)


def logistic(x, a, b):
    return stats.bernoulli(special.expit(a + b * x))


def logistic_gradient(x, a, b):
    spread = 0.5 / np.cosh((a + b * x) / 2)
    return spread, spread * x


def hill(dose, base, top, half, power):
    return stats.norm(base + top * dose**power / (half**power + dose**power), 1)


def hill_gradient(dose, base, top, half, power):
    share = dose**power / (half**power + dose**power)
    slope = top * share * (1 - share)
    return 1, share, -slope * power / half, special.xlogy(slope, dose / half)


def two_phases(t, a, fast, b, slow):
    return stats.norm(a * np.exp(-fast * t) + b * np.exp(-slow * t), 1)


def two_phases_gradient(t, a, fast, b, slow):
    early, late = np.exp(-fast * t), np.exp(-slow * t)
    return early, -a * t * early, late, -b * t * late


def emax(dose, base, top, half):
    return stats.norm(base + top * dose / (half + dose), 1)


def emax_gradient(dose, base, top, half):
    return 1, dose / (half + dose), -top * dose / (half + dose) ** 2


def counts(x, a, b, c):
    return stats.poisson(np.exp(a + b * x + c * x**2))


def counts_gradient(x, a, b, c):
    spread = np.exp((a + b * x + c * x**2) / 2)
    return spread, spread * x, spread * x**2


def nodes(prior, count):
    """Gauss–Legendre nodes for the uniform parts of a prior, as columns, and their weights."""
    x, w = special.roots_sh_legendre(count)
    rules = [(p.ppf(x), w) if hasattr(p, "ppf") else ([p], [1]) for p in prior.values()]
    values, weights = (np.meshgrid(*part) for part in zip(*rules, strict=True))
    return [v.reshape(-1, 1) for v in values], np.prod(weights, axis=0).ravel()


def by_hand(gradient, interval, prior, criterion, count, node_count):
    """The loss of `count` points followed by their weights, and the bounds on those variables."""
    values, chances = nodes(prior, node_count)
    equal = criterion == "D" and count == len(prior)

    def loss(x):
        weights = np.ones(count) if equal else x[count:]
        rows = np.stack(np.broadcast_arrays(*gradient(x[:count], *values)), axis=-1)
        matrices = rows.mT * (weights / weights.sum()) @ rows
        eigenvalues = np.maximum(np.linalg.eigvalsh(matrices), 1e-100)
        if criterion == "D":
            return -chances @ np.log(eigenvalues).sum(axis=1)
        return np.log(chances @ (1 / eigenvalues).sum(axis=1))

    return loss, [interval] * count + ([] if equal else [(0.01, 1)] * count)


def descend(loss, start, bounds):
    return optimize.minimize(loss, start, bounds=bounds, tol=1e-11)


def search_globally(loss, bounds):
    rough = optimize.differential_evolution(loss, bounds, tol=0, atol=1e-2, polish=False, rng=0)
    return descend(loss, rough.x, bounds)


def search_locally(loss, bounds, count):
    low, high = np.transpose(bounds)
    shares = np.full(len(bounds), 0.5)
    shares[:count] = np.linspace(0, 1, count + 2)[1:-1]
    return descend(loss, low + (high - low) * shares, bounds)


LOCAL = {"a": 4.298, "k": 0.05884, "s": 21.8}
DOUBT = LOCAL | {"a": stats.uniform(3.298, 2), "k": stats.uniform(0.04884, 0.02)}
SIGMOID = {"base": 1, "top": 5, "half": 30, "power": 2.5}
WIDE = {"a": stats.uniform(-3, 6), "b": stats.uniform(0.7, 0.6)}
PHASES = {"a": 12, "fast": 1.7, "b": 4, "slow": 0.11}
POTENCY = {"base": 0, "top": 1, "half": stats.uniform(10, 50)}
PEAKED = {"a": 2, "b": 0.8, "c": -0.3}
CASES = {
    "logistic, local": (logistic, logistic_gradient, (-5, 9), {"a": -2, "b": 1.3}, "D", 1),
    "two compartments, local": (compartments, compartments_gradient, (0, 48), LOCAL, "D", 1),
    "two compartments, A": (compartments, compartments_gradient, (0, 48), LOCAL, "A", 1),
    "two compartments, prior": (compartments, compartments_gradient, (0, 48), DOUBT, "D", 3),
    "sigmoid Emax, local": (hill, hill_gradient, (0, 200), SIGMOID, "D", 1),
    "logistic, wide prior": (logistic, logistic_gradient, (-10, 10), WIDE, "D", 10),
    "two phases, local": (two_phases, two_phases_gradient, (0, 72), PHASES, "D", 1),
    "Emax, prior": (emax, emax_gradient, (0, 300), POTENCY, "D", 4),
    "peaked counts, A": (counts, counts_gradient, (-4, 8), PEAKED, "A", 1),
}


def shortfall(design, found):
    """How a baseline's points, followed by any weights, fall short of our design, if they do."""
    points, weights = np.split(found, [len(design.points)])
    efficiency = design.efficiency(points, weights / weights.sum() if weights.size else None)
    if efficiency < 0.9999:
        return f"**failed**: {efficiency:.2%} efficient"
    if not np.allclose(np.sort(points), design.points, rtol=1e-3, atol=1e-6):
        return "**failed**: a point is over 0.1% out"
    return None


def run() -> list[Row]:
    rows = []
    for name, (model, gradient, interval, prior, criterion, node_count) in CASES.items():
        ours = partial(fn.optimal_design, model, interval, prior, criterion=criterion)
        design = ours()
        points = design.points
        loss, bounds = by_hand(gradient, interval, prior, criterion, len(points), node_count)
        baselines = {
            "`differential_evolution`": partial(search_globally, loss, bounds),
            "`minimize` from one start": partial(search_locally, loss, bounds, len(points)),
        }
        cost, *costs = side_by_side(ours, *baselines.values(), repeats=5)
        for (search, theirs), their_cost in zip(baselines.items(), costs, strict=True):
            failure = shortfall(design, theirs().x)
            against = f"{search}, gradient by hand, {failure or 'no certificate'}"
            goal = None if failure else 1
            rows.append(Row(f"`optimal_design`: {name}", cost, against, their_cost, goal))
    return rows


if __name__ == "__main__":
    report(run())

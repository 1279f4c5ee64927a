"""`jeffreys_prior` against the normalising integral that a SciPy user would write."""

from functools import partial

import numpy as np
from scipy import integrate, special, stats

import fishernotes as fn
from benchmarks.measure import Row, cpu_seconds, report

ACCURACY = 1e-6


def plain_length(log_density, expect, low, high):
    """`quad` over √I, where I is the mean square of a central difference."""

    def speed(theta):
        step = 1e-4 * min(theta - low, high - theta, max(1, abs(theta)))

        def squared_score(x):
            change = log_density(x, theta + step) - log_density(x, theta - step)
            return np.nan_to_num(change / (2 * step), posinf=0, neginf=0) ** 2

        return np.sqrt(expect(squared_score, theta))

    with np.errstate(all="ignore"):
        return integrate.quad(speed, low, high, epsabs=0, epsrel=ACCURACY, limit=200)[0]


def discrete(family, argument, outcomes):
    """Sum over outcomes that the user knows to be enough, without freezing the family."""
    return (
        lambda x, theta: family.logpmf(x, *argument(theta)),
        lambda f, theta: family.pmf(outcomes, *argument(theta)) @ f(outcomes),
    )


def continuous(family):
    """Integrate over quantiles with SciPy's vectorised rule."""

    def expect(f, theta):
        return integrate.tanhsinh(lambda u: f(family.ppf(u, theta)), 0, 1, rtol=ACCURACY).integral

    return family.logpdf, expect


def odds(psi):
    return psi / (1 + psi)


SIDES = np.arange(2)
CASES = {
    "coin, chance": (stats.bernoulli, "p", (0, 1), discrete(stats.bernoulli, lambda p: [p], SIDES)),
    "coin, odds": (
        lambda psi: stats.bernoulli(odds(psi)),
        "psi",
        (0, np.inf),
        discrete(stats.bernoulli, lambda psi: [odds(psi)], SIDES),
    ),
    "coin, log-odds": (
        lambda eta: stats.bernoulli(special.expit(eta)),
        "eta",
        (-np.inf, np.inf),
        discrete(stats.bernoulli, lambda eta: [special.expit(eta)], SIDES),
    ),
    "binomial, 5,000 trials": (
        lambda p: stats.binom(5000, p),
        "p",
        (0, 1),
        discrete(stats.binom, lambda p: [5000, p], np.arange(5001)),
    ),
    "Poisson mean up to 50": (
        stats.poisson,
        "mu",
        (0, 50),
        discrete(stats.poisson, lambda mu: [mu], np.arange(150)),
    ),
    "coin, probit": (
        lambda z: stats.bernoulli(special.ndtr(z)),
        "z",
        (-np.inf, np.inf),
        discrete(stats.bernoulli, lambda z: [special.ndtr(z)], SIDES),
    ),
    "survivors of 20, by hazard": (
        lambda rate: stats.binom(20, np.exp(-3 * rate)),
        "rate",
        (0, np.inf),
        discrete(stats.binom, lambda rate: [20, np.exp(-3 * rate)], np.arange(21)),
    ),
    "negative binomial size, 1 to 40": (
        lambda n: stats.nbinom(n, 0.4),
        "n",
        (1, 40),
        discrete(stats.nbinom, lambda n: [n, 0.4], np.arange(250)),
    ),
    "gamma shape, 0.5 to 20": (stats.gamma, "a", (0.5, 20), continuous(stats.gamma)),
    "Student's t, 1 to 30 degrees": (stats.t, "df", (1, 30), continuous(stats.t)),
}


def run() -> list[Row]:
    rows = []
    for what, (model, name, bounds, by_hand) in CASES.items():
        ours = partial(fn.jeffreys_prior, model, **{name: bounds})
        plain = partial(plain_length, *by_hand, *bounds)
        np.testing.assert_allclose(ours().length, plain(), rtol=10 * ACCURACY)
        rows.append(
            Row(f"`jeffreys_prior`, {what}", cpu_seconds(ours), "`quad`", cpu_seconds(plain), 1)
        )
    return rows


if __name__ == "__main__":
    report(run())

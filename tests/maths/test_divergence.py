"""KL divergence against closed forms: ordinary, tiny, huge and infinite."""

import numpy as np
import pytest
from numpy import log
from scipy import special, stats
from scipy.stats import (
    Mixture,
    Normal,
    Uniform,
    bernoulli,
    beta,
    binom,
    cauchy,
    expon,
    gamma,
    geom,
    laplace,
    norm,
    poisson,
    t,
    uniform,
    zipf,
)

import fishernotes as fn
from fishernotes.maths import divergence


def table(values, probabilities):
    return stats.rv_discrete(values=(values, probabilities))


def gammas(a, b, scale):
    """From gamma(a) to gamma(b, scale=scale)."""
    return (
        (a - b) * special.digamma(a)
        - special.gammaln(a)
        + special.gammaln(b)
        + b * log(scale)
        + a * (1 / scale - 1)
    )


class Spiked(stats.rv_continuous):
    def _logpdf(self, x, m, s):
        return np.logaddexp(log(0.9) + norm.logpdf(x), log(0.1) + norm.logpdf(x, m, s))

    def _pdf(self, x, m, s):
        return np.exp(self._logpdf(x, m, s))


class Logistic(stats.rv_continuous):
    def _pdf(self, x):
        return special.expit(x) * (1 - special.expit(x))


class OneSided(stats.rv_continuous):
    def _pdf(self, x):
        return np.where(x > 0, np.exp(-np.abs(x)), 0)


def against_spike(m, s):
    x = m + s * np.linspace(-12, 12, 4001)
    return -log(0.9) - np.trapezoid(norm.pdf(x) * np.log1p(norm.pdf(x, m, s) / norm.pdf(x) / 9), x)


def histogram(counts):
    return stats.rv_histogram((counts, np.linspace(0, 1, len(counts) + 1)), density=False)


BINS = np.random.default_rng(0).integers(1, 50, (2, 100))
FINITE = {
    "tiny": (norm(), norm(1e-9), 5e-19),
    "tiny, by quadrature": (cauchy(), cauchy(1e-6), np.log1p(1e-12 / 4)),
    "a narrow part of q": (
        Normal(),
        Mixture([Normal(), Normal(mu=1.3, sigma=0.01)], weights=[0.9, 0.1]),
        against_spike(1.3, 0.01),
    ),
    "the same in one's own class": (norm(), Spiked()(0.7, 1e-3), against_spike(0.7, 1e-3)),
    "one zero of q": (norm(), stats.dweibull(2), (1 + np.euler_gamma - log(np.pi)) / 2),
    "histograms": (histogram(BINS[0]), histogram(BINS[1]), stats.entropy(*BINS)),
    "counts in categories": (
        stats.multinomial(9, [0.5, 0.25, 0.25]),
        stats.multinomial(9, [0.25, 0.25, 0.5]),
        9 * log(2) / 4,
    ),
    "a chance that underflows": (
        fn.grouped(norm(), [-1, 1]),
        fn.grouped(norm(0, 0.02), [-1, 1]),
        2 * norm.sf(1) * (norm.logsf(1) - norm.logsf(50))
        + special.xlogy(*[1 - 2 * norm.sf(1)] * 2),
    ),
    "a q that loses its digits": (norm(), Logistic()(), fn.kl_divergence(norm(), stats.logistic())),
    "nearly Poisson": (binom(1000, 0.001), poisson(1), 2.5025025e-7),
    "censored": (
        fn.censored(expon(), right=1),
        fn.censored(expon(scale=2), right=1),
        (log(2) - 0.5) * (1 - np.exp(-1)),
    ),
    "a log that overflows far out": (
        norm(0, 9),
        stats.gumbel_r(),
        np.exp(40.5) - norm(0, 9).entropy(),
    ),
    "the same": (gamma(2), gamma(2), 0),
    "two kinks": (laplace(), laplace(0.1), np.exp(-0.1) - 0.9),
    "far apart": (laplace(), laplace(1000), 999),
    "far apart, heavy tails": (cauchy(), cauchy(1e6), np.log1p(1e12 / 4)),
    "a narrow q": (cauchy(), cauchy(0.3, 1e-6), log(((1 + 1e-6) ** 2 + 0.09) / 4e-6)),
    "far from zero": (cauchy(1e6, 1e-3), cauchy(1e6, 2e-3), log(9 / 8)),
    "barely finite": (t(2.1), norm(), log(2 * np.pi) / 2 + 10.5 - t(2.1).entropy()),
    "nested supports": (uniform(0.1, 0.2), uniform(0, 0.1 + 0.2), log(1.5)),
    "a pole": (gamma(0.05), gamma(5, scale=2), gammas(0.05, 5, 2)),
    "q vanishes at the edges": (uniform(), beta(2, 2), 2 - log(6)),
    "separated modes": (Mixture([Normal(), Normal() + 100]), Normal(), 2500 - log(2)),
    "q has mass elsewhere": (Normal(), Mixture([Normal(), Normal() + 100]), log(2)),
    "p's first bin is empty": (histogram([0, 1]), uniform(0.5, 1), log(2)),
    "p's own formula stops short": (OneSided()(), expon(scale=2), log(2) - 0.5),
    "angles": (
        stats.vonmises(2),
        stats.vonmises(2, loc=1),
        2 * special.i1(2) / special.i0(2) * (1 - np.cos(1)),
    ),
    "a certainty": (bernoulli(0), bernoulli(0.5), log(2)),
    "a long discrete tail": (geom(0.01), geom(0.9), log(0.01 / 0.9) + 99 * log(9.9)),
    "tables": (table([0, 1, 2], [0, 0.5, 0.5]), table([1, 2, 3], [0.25, 0.25, 0.5]), log(2)),
    "arrays": (
        gamma(2),
        gamma([[1], [3]], scale=[1, 2]),
        gammas(2, np.array([[1], [3]]), np.array([1, 2])),
    ),
    "multivariate": (
        stats.multivariate_normal([0, 0]),
        stats.multivariate_normal([1, 0], [[2, 1], [1, 2]]),
        log(3) / 2,
    ),
}
INFINITE = {
    "a shorter support": (uniform(), uniform(0, 0.99)),
    "a sliver": (expon(), expon(1e-12)),
    "a gap": (uniform(0, 3), Mixture([Uniform(a=0, b=1), Uniform(a=1.001, b=3)])),
    "an empty bin": (beta(2, 2), histogram(np.arange(100) != 37)),
    "a gap where p is tiny": (
        stats.truncnorm(-1, 40),
        Mixture([Uniform(a=-1, b=30), Uniform(a=30.01, b=40)]),
    ),
    "growth that sets in late": (stats.lognorm(0.2), stats.gompertz(1)),
    "no variance": (t(2), norm()),
    "no mean": (cauchy(), laplace()),
    "q overflows": (t(5), stats.gumbel_r()),
    "a remote discrete tail": (poisson(2), binom(1000, 0.002)),
    "no discrete mean": (zipf(1.5), geom(0.5)),
    "a missing value": (binom(2, 0.5), table([0, 1, 2], [0.5, 0, 0.5])),
    "a long tail against one value": (zipf(2.5), poisson(0)),
    "level up to an overflow": (laplace(0.2), stats.gumbel_r()),
    "a certain q": (bernoulli(0.5), bernoulli(1)),
}


@pytest.mark.parametrize("name", FINITE)
def test_finite(name):
    p, q, truth = FINITE[name]
    np.testing.assert_allclose(fn.kl_divergence(p, q), truth, rtol=1e-8)


@pytest.mark.parametrize("name", INFINITE)
def test_infinite(name):
    assert fn.kl_divergence(*INFINITE[name]) == np.inf


def test_some_pairs_infinite():
    values = fn.kl_divergence(t([1, 3]), norm())
    np.testing.assert_allclose(values, [np.inf, log(2 * np.pi) / 2 + 1.5 - t(3).entropy()])


@pytest.mark.parametrize(
    ("p", "q"),
    [(norm(1, 2), norm(-1, 0.7)), (poisson(2), poisson(2.001)), (binom(9, 0.2), binom(9, 0.7))],
)
def test_each_formula_agrees_with_the_general_route(p, q, monkeypatch):
    exact = fn.kl_divergence(p, q)
    monkeypatch.setattr(divergence, "_exact", lambda p, q: None)
    assert fn.kl_divergence(p, q) == pytest.approx(exact, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("p", "q", "error", "message"),
    [
        (norm(), poisson(1), ValueError, "discrete and the other continuous"),
        (gamma(0.001), gamma(1), ValueError, "could not be computed"),
        (
            fn.censored(expon(), right=[1, 2]),
            fn.censored(expon(), right=[2, 1]),
            ValueError,
            "limits",
        ),
        (norm(), norm(0, -1), ValueError, "q has a parameter"),
        (norm([0, 1]), norm([0, 1, 2]), ValueError, "mismatched lengths"),
        (norm(), stats.hypsecant(1000), ValueError, "underflow"),
        (gamma(0.5), stats.gompertz(1), ValueError, "overflow"),
        (norm(), Spiked()(1.1, 1e-7), ValueError, "too narrow"),
        (norm, norm(), TypeError, "a family"),
        ([0.5, 0.5], [0.2, 0.8], TypeError, "expected a SciPy distribution"),
    ],
)
def test_refusals(p, q, error, message):
    with pytest.raises(error, match=message):
        fn.kl_divergence(p, q)


@pytest.mark.parametrize("n", [10**5, 10**7, 10**9])
def test_the_poisson_limit(n):
    for pair in (binom(n, 3 / n), poisson(3)), (poisson(3), stats.nbinom(n, n / (n + 3))):
        assert fn.kl_divergence(*pair) == pytest.approx(2.25 / n**2, rel=10 / n, abs=1e-15)


def test_extreme_pairs_are_answered_or_refused_but_not_called_infinite():
    assert fn.kl_divergence(binom(0, 0.5), binom(0, 0)) == 0
    assert fn.kl_divergence(norm(0, 1e-200), norm(0, 1e200)) == pytest.approx(400 * log(10) - 0.5)
    assert fn.kl_divergence(laplace(0, 2), stats.gumbel_r()) == np.inf
    for p, q in (norm(0, 30), stats.gumbel_r()), (stats.lognorm(0.05), stats.gompertz(1)):
        with pytest.raises(ValueError, match="overflow"):
            fn.kl_divergence(p, q)
    with pytest.raises(ValueError, match="relative error"):
        fn.kl_divergence(gamma(1e8), norm(1e8, 1e4))


def test_underflow_in_a_q_without_quantiles_is_not_a_zero():
    k = np.arange(1, 600)
    plain = special.rel_entr(geom.pmf(k, 0.1), stats.logser.pmf(k, 0.3)).sum()
    assert fn.kl_divergence(geom([0.1]), stats.logser(0.3)) == pytest.approx(plain)
    with pytest.raises(ValueError, match="underflow"):
        fn.kl_divergence(geom(0.02), stats.logser(0.3))


def test_a_tail_that_still_matters_where_log_q_overflows_is_refused():
    truth = 1 / (1 - 0.9**2) - 1 - log(1.8)
    assert fn.kl_divergence(laplace(0, 0.9), stats.gumbel_r()) == pytest.approx(truth, rel=1e-9)
    for scale in 0.99, 0.999:
        with pytest.raises(ValueError, match="overflow"):
            fn.kl_divergence(laplace(0, scale), stats.gumbel_r())

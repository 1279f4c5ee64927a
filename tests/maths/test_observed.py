"""Observed information, the derivatives beneath it, and the check of data."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import fishernotes as fn

DATA = np.arange(1.0, 6.0)
HIDDEN_UNIFORM = type("Own", (stats.rv_continuous,), {"_pdf": lambda _, x, t: (x < t) / t})(a=0)
DOSE = np.array([-1.0, 0, 0.5, 2])


def assay(a, b):
    return stats.binom(20, special.expit(a + b * DOSE))


@pytest.mark.parametrize(("shift", "unit"), [(0, 1), (0, 1e-6), (1e9, 1), (-3, 1e-9), (0, 1e9)])
def test_sign_and_size_in_any_units(shift, unit):
    info = fn.observed_information(
        stats.norm, (DATA + shift) * unit, loc=(3 + shift) * unit, scale=2**0.5 * unit
    )
    np.testing.assert_allclose(info.matrix * unit**2, np.diag([2.5, 5]), atol=3e-8)
    assert info.observations == 5
    np.testing.assert_allclose(
        fn.cramer_rao(info).standard_errors / unit, [0.632456, 0.447214], rtol=1e-6
    )


def test_a_slope_near_zero():
    x = np.linspace(-1, 1, 8)
    info = fn.observed_information(lambda a, b: stats.norm(a + b * x, 0.1), np.ones(8), a=1, b=3e-9)
    np.testing.assert_allclose(
        fn.cramer_rao(info).standard_errors, [0.0353553, 0.0540062], rtol=2e-6
    )


@pytest.mark.parametrize("container", [list, np.array, pd.Series])
def test_a_canonical_link_makes_observed_equal_expected(container):
    observed = fn.observed_information(assay, container([3, 9, 12, 20]), a=0.1, b=1.3)
    np.testing.assert_allclose(observed, fn.information(assay, a=0.1, b=1.3), rtol=1e-8)


def test_three_kinds_of_information_differ_away_from_the_estimate():
    flips = [1, 1, 1, 0]
    assert fn.information(stats.bernoulli, p=0.1).matrix.item() == pytest.approx(11.1111, rel=1e-5)
    assert (fn.scores(stats.bernoulli, flips, p=0.1) ** 2).mean() == pytest.approx(
        75.3086, rel=1e-5
    )
    observed = fn.observed_information(stats.bernoulli, flips, p=0.1)
    assert observed.matrix.item() == pytest.approx(3 / 0.01 + 1 / 0.81, rel=1e-8)


def test_a_grid_through_an_inflection():
    info = fn.observed_information(stats.cauchy, [1], loc=[0, 1, 3])
    np.testing.assert_allclose(info.matrix.ravel(), [0, 2, -6 / 25], atol=1e-8)


def test_no_curvature_is_not_an_error():
    assert fn.observed_information(stats.poisson, [0, 0], mu=1).matrix.item() == 0
    idle = fn.observed_information(lambda a, b: stats.norm(a), DATA, a=1, b=2)
    np.testing.assert_allclose(idle.matrix, np.diag([5, 0]), rtol=1e-8)


def test_multivariate_normal():
    cov = np.array([[2, 1], [1, 3]])
    info = fn.observed_information(
        lambda a, b: stats.multivariate_normal([a, b], cov), [[0, 1], [1, 2], [5, 0]], a=0, b=1
    )
    np.testing.assert_allclose(info.matrix, 3 * np.linalg.inv(cov), rtol=1e-8)


@pytest.mark.parametrize(
    ("model", "point", "message"),
    [
        (stats.uniform, {"scale": 6}, "support moves with `scale`"),
        (stats.laplace, {"loc": 1.5, "scale": 2}, "kinks in `loc`"),
        (stats.laplace, {"loc": 3}, "kinks in `loc`"),
        (lambda m: stats.laplace(np.exp(m) * DATA), {"m": 0.1}, "kinks in `m`"),
        (lambda c: stats.triang(c, scale=6), {"c": 0.3}, "kinks in `c`"),
        (HIDDEN_UNIFORM, {"t": 6}, "jump that moves with `t`"),
    ],
)
def test_curvature_that_would_mislead_is_refused(model, point, message):
    with pytest.raises(fn.NotRegularError, match=message):
        fn.observed_information(model, DATA, **point)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "empty"),
        ([1, np.nan, 2, 3], "NaN or infinite value.*position 1"),
        (pd.Series([1, None, 2, 3], dtype="Int64"), "NaN"),
        (np.ma.masked_equal([1, 2, 3, 4], 2), "masked"),
        ([1, 2, 21, 3], "observation 2, with value 21.0, is impossible"),
        ([1, 2.5, 2, 3], "impossible"),
        ([1, 2, 3], "mismatched lengths"),
        ([[1], [2], [3], [4]], "mismatched lengths"),
        (list("abcd"), "real numbers"),
    ],
)
def test_bad_data(data, message):
    with pytest.raises(ValueError, match=message):
        fn.observed_information(assay, data, a=0, b=1)


@pytest.mark.parametrize(
    ("model", "x"),
    [
        (lambda a, b: stats.norm(a, np.exp(b)), [-1, 0.4, 7]),
        (lambda a, b: stats.poisson(a + b**2), [0, 1, 7]),
        (lambda a, b: stats.bernoulli(a * b), [0, 1]),
        (assay, [3, 9, 12, 20]),
        (lambda a, b: stats.gamma(a, scale=b), [0.01, 1, 30]),
    ],
)
def test_scores_match_plain_differences(model, x):
    def log_density(a, b):
        dist = model(a, b)
        return dist.logpmf(x) if hasattr(dist, "logpmf") else dist.logpdf(x)

    plain = [
        (log_density(0.5 + u, 0.8 + v) - log_density(0.5 - u, 0.8 - v)) / 2e-6
        for u, v in 1e-6 * np.eye(2)
    ]
    np.testing.assert_allclose(
        fn.scores(model, x, a=0.5, b=0.8), np.transpose(plain), rtol=1e-6, atol=1e-8
    )


def test_scores_beside_a_kink_and_on_it():
    beside = fn.scores(stats.laplace, [-1e-7, 1e-3], loc=0)
    np.testing.assert_allclose(beside.ravel(), [-1, 1], rtol=1e-6)
    with pytest.raises(fn.NotRegularError, match="not differentiable in `loc`"):
        fn.scores(stats.laplace, [0, 1], loc=0)


@pytest.mark.parametrize("far", [15, 17, 21])
def test_an_outlier_whose_curvature_is_lost_in_rounding_is_not_dropped(far):
    x = np.array([1, far])
    with pytest.raises(ValueError, match="digits"):
        fn.observed_information(lambda b: stats.bernoulli(special.expit(b * x)), [1, 0], b=1)


def test_curvature_is_zero_at_an_inflection_and_honest_beside_it():
    assert fn.observed_information(stats.expon, [1, 2, 3, 4, 5], scale=6).matrix == 0
    for scale in 5, 5.999, 6.00001:
        info = fn.observed_information(stats.expon, [1, 2, 3, 4, 5], scale=scale)
        assert info.matrix.item() == pytest.approx((30 - 5 * scale) / scale**3, rel=info.error)


def test_a_late_sample_of_a_drug_that_has_gone_is_harmless():
    t, y = np.array([1, 2, 4, 8, 24]), [0.6, 0.4, 0.1, 0, 0]
    info = fn.observed_information(
        lambda a, k: stats.norm(a / (a - k) * (np.exp(-k * t) - np.exp(-a * t))), y, a=2, k=1
    )
    truth = [[0.01008145, 0.01256516], [0.01256516, 0.05268161]]
    np.testing.assert_allclose(info.matrix, truth, rtol=1e-6)


def test_a_density_that_is_not_normalised_is_refused():
    bell = type("Own", (stats.rv_continuous,), {"_pdf": lambda self, x, a: np.exp(-a * x**2)})()
    for function in fn.scores, fn.observed_information:
        with pytest.raises(ValueError, match="not normalised"):
            function(bell, DATA, a=1)


def test_a_kink_that_stays_still_is_harmless():
    info = fn.observed_information(lambda s: stats.laplace(2.5, s), DATA, s=1.3)
    assert info["s"] == pytest.approx(5 / 1.3**2)


def test_too_many_terms_are_refused():
    with pytest.raises(ValueError, match="past the limit"):
        fn.observed_information(stats.norm, np.ones(100_000), loc=np.zeros(2000))


@pytest.mark.parametrize("size", [2, 10])
def test_large_overdispersed_counts(size):
    y = np.random.default_rng(0).negative_binomial(size, size / (size + 1000), 300)
    info = fn.observed_information(lambda k: stats.nbinom(k, k / (k + 1000)), y, k=size)
    terms = special.polygamma(1, size) - special.polygamma(1, y + size) - 1 / size
    terms += 2 / (size + 1000) - (size + y) / (size + 1000) ** 2
    assert info["k"] == pytest.approx(terms.sum(), rel=1e-6)

"""Censored and grouped data, against closed forms."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import fishernotes as fn

N = stats.norm


def tobit(z):
    """The information about a unit normal's mean, censored below at z."""
    return N.sf(z) + z * N.pdf(z) + N.pdf(z) ** 2 / N.cdf(z)


@pytest.mark.parametrize("limit", [-30, -3, 0, 1.7, 6])
def test_a_censored_normal_on_either_side(limit):
    left = fn.information(lambda m: fn.censored(N(m), left=limit), m=0)
    right = fn.information(lambda m: fn.censored(stats.Normal(mu=m), right=-limit), m=0)
    assert [left["m"], right["m"]] == pytest.approx([tobit(limit)] * 2, rel=1e-8, abs=0)


def test_a_weibull_trial_that_stops():
    info = fn.information(
        lambda c, s: fn.censored(stats.weibull_min(c, scale=s), right=8), c=1.5, s=10
    )
    np.testing.assert_allclose(info, [[0.3271174, 0.0265439], [0.0265439, 0.0114991]], atol=1e-7)


def test_each_patient_may_have_their_own_limit_and_covariate():
    ends, x = np.array([0.1, 1, 2, np.inf, 1e4]), np.arange(5.0)
    info = fn.information(
        lambda b: fn.censored(stats.expon(scale=np.exp(b * x)), right=ends), b=0.2
    )
    assert info["b"] == pytest.approx(x**2 @ -np.expm1(-ends / np.exp(0.2 * x)), rel=1e-8)
    assert info.observations == 5


def test_a_count_that_saturates():
    info = fn.information(lambda m: fn.censored(stats.poisson(m), right=1), m=2)
    assert info["m"] == pytest.approx(1 / np.expm1(2), rel=1e-8)


def test_grouping():
    for mu in 0, 2, -6, 6:
        sign = fn.information(lambda mu: fn.grouped(N(mu), [0]), mu=mu)
        assert sign["mu"] == pytest.approx(N.pdf(mu) ** 2 / N.cdf(mu) / N.sf(mu), rel=1e-7, abs=0)
    cuts, x = np.array([-1, 0.5, 2]), np.linspace(-2, 2, 9)
    below = np.pad(expit(cuts - 0.7 * x[:, None]), [(0, 0), (1, 1)], constant_values=(0, 1))
    truth = x**2 @ (np.diff(below * (1 - below)) ** 2 / np.diff(below)).sum(axis=1)
    ordinal = fn.information(
        lambda b, c: fn.grouped(stats.logistic(b * x), c), b=0.7, c=fn.vector(cuts)
    )
    assert ordinal["b"] == pytest.approx(truth, rel=1e-8)


def test_cuts_between_counts_and_far_out():
    assert fn.information(lambda a: fn.grouped(stats.yulesimon(a), [1.5]), a=2)[
        "a"
    ] == pytest.approx(1 / 18)
    fine = fn.information(lambda m: fn.grouped(N(m), np.arange(-50, 50, 0.1)), m=0.03)
    assert fine["m"] == pytest.approx(1 / (1 + 0.01 / 12))  # Sheppard's correction


@pytest.mark.parametrize("precision", ["f4", "f8"])
def test_a_limit_recorded_in_any_precision(precision):
    times = np.array([1, 0.5, 2.1, 2.1], precision)
    info = fn.observed_information(
        lambda s: fn.censored(stats.expon(scale=s), right=2.1), times, s=2
    )
    assert info["s"] == pytest.approx(0.925)


def test_censored_data_of_every_kind():
    data = stats.CensoredData(uncensored=[1, 2], left=[0.5], right=[3], interval=[[1, 2]])

    def lifetime(rate):
        return stats.expon(scale=1 / rate)

    expected = [0, -1, 0.5 / np.expm1(0.5), -3, 1 / np.expm1(1) - 1]
    np.testing.assert_allclose(fn.scores(lifetime, data, rate=1).ravel(), expected, atol=1e-9)
    bends = 2 + 0.25 * np.exp(0.5) / np.expm1(0.5) ** 2 + np.e / np.expm1(1) ** 2
    assert fn.observed_information(lifetime, data, rate=1)["rate"] == pytest.approx(bends)


def test_recorded_values_agree_with_censored_data():
    def trial(c, scale):
        return fn.censored(stats.weibull_min(c, scale=scale), right=10)

    data = stats.CensoredData(uncensored=[2, 3, 5, 8], right=[10] * 60)
    point = {"c": 1.093370, "scale": 122.0973}
    for model, seen in (stats.weibull_min, data), (trial, [2, 3, 5, 8] + [10] * 60):
        bound = fn.cramer_rao(fn.observed_information(model, seen, **point))
        np.testing.assert_allclose(bound.standard_errors, [0.541058, 162.1772], rtol=1e-5)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda m: fn.grouped(N(m), [1, 0]), "increasing order"),
        (lambda m: fn.grouped(N(m), []), "increasing order"),
        (lambda m: fn.censored(N(m), left=2, right=1), "`left` must be below `right`"),
        (lambda m: fn.censored(N([m, m]), right=[1, 2, 3]), "mismatched lengths"),
        (lambda m: fn.censored(N(0, m - 2), right=1), "outside the model's domain"),
        (lambda m: fn.grouped(N(0, m - 2), [1]), "domain"),
        (lambda m: fn.censored(stats.poisson(m), right=0.5), "whole numbers"),
        (lambda m: fn.censored(N(), right=m), "support moves with `m`"),
    ],
)
def test_bad_input_names_its_cause(model, message):
    with pytest.raises(ValueError, match=message):
        fn.information(model, m=1)


@pytest.mark.parametrize("start", [0, 1.7e9])
def test_values_near_a_large_limit_are_not_taken_for_it(start):
    times = np.array([-150, -80, -20, 10, 45, 60, 75, 90, 100, 100.0])

    def model(m, s):
        return fn.censored(stats.norm(m, s), right=start + 100)

    found = fn.fisher_scoring(model, start + times, m=start, s=80).estimate
    expected = stats.norm.fit(stats.CensoredData.right_censored(times, times == 100))
    assert [found["m"] - start, found["s"]] == pytest.approx(expected, rel=1e-4)


def test_a_limit_that_was_stored_in_single_precision():
    def model(scale):
        return fn.censored(stats.expon(scale=scale), right=0.7)

    fit = fn.fisher_scoring(model, np.float32([0.2, 0.4, 0.7, 0.7]), scale=1)
    assert fit.estimate["scale"] == pytest.approx(1, rel=1e-6)


def test_censoring_does_not_hide_that_a_density_comes_from_differences():
    own = type("Own", (stats.rv_continuous,), {"_cdf": lambda self, x: stats.norm.cdf(x)})()
    with pytest.raises(ValueError, match="define `_logpdf`"):
        fn.kl_divergence(fn.censored(stats.norm(0, 2), left=-1), fn.censored(own(), left=-1))

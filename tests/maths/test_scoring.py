import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import optimize, special, stats
from statsmodels.miscmodels.ordinal_model import OrderedModel

import fishernotes as fn
from fishernotes.figures.theophylline import CONCENTRATION, TIME, concentration
from fishernotes.maths import scoring

DOSE = np.array([1.6907, 1.7242, 1.7552, 1.7842, 1.8113, 1.8369, 1.8610, 1.8839])
EXPOSED = np.array([59, 60, 62, 56, 63, 59, 62, 60])
KILLED = np.array([6, 13, 18, 28, 52, 53, 61, 60])
X = np.arange(8.0)


def beetles(a, b):
    return stats.binom(EXPOSED, special.expit(a + b * DOSE))


def blood(log_ke, log_ka, log_cl, sigma):
    return stats.norm(concentration(TIME, log_ke, log_ka, log_cl), sigma)


def counts(mean, size):
    return stats.nbinom(size, size / (size + mean))


def extra_variance(v):
    return stats.norm(0, np.hypot(1, np.sqrt(v)))


def mixture(w):
    return stats.Mixture(
        [stats.Normal(mu=0, sigma=1), stats.Normal(mu=3, sigma=1)], weights=[1 - w, w]
    )


def values(fit):
    return np.hstack([np.ravel(value) for value in fit.estimate.values()])


@pytest.mark.parametrize("start", [(0, 0), (10, 0), (-20, 1), (5, -10), (-200, 110)])
def test_beetles_match_r(start):
    fit = fn.fisher_scoring(beetles, KILLED, a=start[0], b=start[1])
    assert values(fit) == pytest.approx([-60.717, 34.270], abs=5e-4)
    assert fit.standard_errors == pytest.approx([5.181, 2.912], abs=5e-4)


@pytest.mark.parametrize(
    "start", [(-2, 0, -3, 1), (-1, 1, -2, 10), (-4, 2, -5, 0.1), (-5.2, 1.9, -2.8, 0.4)]
)
def test_theophylline_matches_r(start):
    names = ["log_ke", "log_ka", "log_cl", "sigma"]
    fit = fn.fisher_scoring(blood, CONCENTRATION, **dict(zip(names, start, strict=True)))
    assert values(fit)[:3] == pytest.approx([-2.9196, 0.5752, -3.9159], abs=1e-4)
    # R divides the residual sum of squares by 8, and maximum likelihood by 11.
    errors = fit.standard_errors[:3] * np.sqrt(11 / 8)
    assert errors == pytest.approx([0.1709, 0.1728, 0.1273], abs=1e-4)


SUBSTRATE = 2.0 ** (X - 6)
RATE = 200 * SUBSTRATE / (0.07 + SUBSTRATE) + np.random.default_rng(4).normal(0, 8, 8)


def saturating(v, k, s):
    return stats.norm(v * SUBSTRATE / (k + SUBSTRATE), s)


@pytest.mark.parametrize("start", [(1, 1, 1), (2e4, 9, 0.06), (9, 7, 2)])
def test_a_saturating_curve_from_a_start_that_is_far_off(start):
    best, _ = optimize.curve_fit(lambda x, v, k: v * x / (k + x), SUBSTRATE, RATE, [200, 0.07])
    fit = fn.fisher_scoring(saturating, RATE, **dict(zip("vks", start, strict=True)))
    assert values(fit)[:2] == pytest.approx(best, rel=1e-4)


def test_a_wild_start_is_refused_with_a_remedy():
    with pytest.raises(ValueError, match="try another start"):
        fn.fisher_scoring(saturating, RATE, v=1, k=10, s=1000)
    with pytest.raises(ValueError, match=r"did not converge.*Start nearer"):
        fn.fisher_scoring(stats.cauchy, [-3, 3], loc=1e10)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_a_normal_sample_in_any_units(unit):
    fit = fn.fisher_scoring(stats.norm, unit * np.arange(1, 6), loc=0, scale=1)
    assert values(fit) / unit == pytest.approx([3, np.sqrt(2)], rel=1e-7)
    assert fit.standard_errors / unit == pytest.approx([0.632456, 0.447214], rel=1e-5)


@pytest.mark.parametrize(("unit", "origin"), [(1e-9, 0), (1e9, 0), (1, 2000), (1, 2e4), (1, 6e4)])
def test_a_covariate_in_any_units(unit, origin):
    def model(a, b):
        return stats.binom(EXPOSED, special.expit(a + b * (origin + unit * DOSE)))

    fit = fn.fisher_scoring(model, KILLED, a=0, b=0)
    assert unit * fit.estimate["b"] == pytest.approx(34.270, abs=5e-4)
    assert unit * fit.standard_errors[1] == pytest.approx(2.912, abs=5e-4)


@pytest.mark.parametrize("origin", [2000, 2e4, 1e6])
@pytest.mark.parametrize("family", [stats.poisson, lambda mean: stats.gamma(3, scale=mean / 3)])
def test_an_offset_changes_only_the_intercept(origin, family):
    data = family(np.exp(1 + 0.3 * X)).rvs((2, 8), random_state=np.random.default_rng(6))

    def fitted(x):
        design = np.column_stack([np.ones(8), x])
        return fn.fisher_scoring(lambda a, b: family(np.exp(design @ [a, b])), data, a=0, b=0)

    centred, offset, shift = fitted(X), fitted(X + origin), np.array([[1, -origin], [0, 1]])
    assert values(offset) == pytest.approx(shift @ values(centred), rel=1e-5)
    assert offset.covariance == pytest.approx(shift @ centred.covariance @ shift.T, rel=1e-5)
    assert offset.iterations[0].estimate == {"a": 0, "b": 0}


def test_a_cubic_in_calendar_years():
    data = np.random.default_rng(7).normal(size=30)
    years = np.arange(1995, 2025)

    def cubic(a, b, c, d):
        return stats.norm(a + b * years + c * years**2 + d * years**3, 1)

    fit = fn.fisher_scoring(cubic, data, a=0, b=0, c=0, d=0)
    best, covariance = np.polyfit(years - 2010, data, 3, cov="unscaled")
    assert fit.estimate["d"] == pytest.approx(best[0], rel=1e-4)
    assert fit.covariance[3, 3] == pytest.approx(covariance[0, 0], rel=1e-5)


@pytest.mark.parametrize(
    ("family", "truth", "fixed"),
    [
        (stats.gamma, {"a": 0.4, "scale": 3e4}, {"floc": 0}),
        (stats.gamma, {"a": 60, "scale": 1e-3}, {"floc": 0}),
        (stats.weibull_min, {"c": 4, "scale": 50}, {"floc": 0}),
        (stats.beta, {"a": 0.6, "b": 12}, {"floc": 0, "fscale": 1}),
        (stats.cauchy, {"loc": 1000, "scale": 0.1}, {}),
        (stats.gumbel_r, {"loc": 20, "scale": 4}, {}),
        (stats.t, {"df": 3, "loc": -40, "scale": 5}, {}),
        (stats.laplace, {"loc": 7, "scale": 2}, {}),
    ],
)
def test_no_worse_than_scipy_from_a_start_of_ones(family, truth, fixed):
    data = family(**truth).rvs(101, random_state=np.random.default_rng(1))
    fit = fn.fisher_scoring(family, data, **dict.fromkeys(truth, 1))
    best = family(*family.fit(data, **fixed)).logpdf(data).sum()
    assert fit.log_likelihood == pytest.approx(family(**fit.estimate).logpdf(data).sum())
    assert fit.log_likelihood > best - 1e-6
    bound = fn.cramer_rao(fn.information(family, **fit.estimate), n=101)
    assert fit.standard_errors == pytest.approx(bound.standard_errors, rel=1e-6)


def test_repeats_of_an_array_valued_model():
    def model(a, b, c):
        return stats.norm(a + b * X, np.exp(c * X))

    data = model(1, 2, 0.2).rvs((3, 8), random_state=np.random.default_rng(2))
    fit = fn.fisher_scoring(model, data, a=0, b=0, c=0)
    assert fit.information.matrix == pytest.approx(
        3 * fn.information(model, **fit.estimate).matrix, rel=1e-6, abs=1e-6
    )
    found = optimize.minimize(lambda p: -model(*p).logpdf(data).sum(), [1, 2, 0.2])
    assert values(fit) == pytest.approx(found.x, abs=1e-4)


def test_a_bivariate_normal():
    data = np.random.default_rng(3).normal(size=(30, 2))
    fit = fn.fisher_scoring(lambda a, b: stats.multivariate_normal([a, b]), data, a=5, b=5)
    assert values(fit) == pytest.approx(data.mean(axis=0))
    assert fit.standard_errors == pytest.approx([30**-0.5] * 2)


def test_a_binomial_takes_one_step_and_the_iterations_are_kept():
    fit = fn.fisher_scoring(stats.bernoulli, pd.Series([1] * 7 + [0] * 3), p=0.5)
    assert fit.iterations[0] == ({"p": 0.5}, pytest.approx(10 * np.log(0.5)))
    assert fit.iterations[1].estimate["p"] == pytest.approx(0.7)
    assert fit.iterations[-1] == (fit.estimate, fit.log_likelihood)


def test_every_step_climbs():
    heights = [h for _, h in fn.fisher_scoring(beetles, KILLED, a=10, b=0).iterations]
    assert (np.diff(heights) > -1e-10).all()


@pytest.mark.parametrize("start", [0, 0.01, -50, 1e6])
def test_a_minimum_is_never_the_estimate(start):
    fit = fn.fisher_scoring(stats.cauchy, [-3, 3], loc=start)
    assert abs(fit.estimate["loc"]) == pytest.approx(np.sqrt(8))


def test_a_saddle_is_never_the_estimate():
    def model(a, b):
        return stats.cauchy([a + b, a + b, a - b])

    fit = fn.fisher_scoring(model, [-3, 3, 0], a=0, b=0)
    assert abs(values(fit)) == pytest.approx([np.sqrt(2)] * 2)


def test_a_saddle_that_shows_along_no_one_parameter():
    def model(a, b, c, d):
        return stats.norm([a, b, c, d, a * b])

    fit = fn.fisher_scoring(model, [0, 0, 0, 0, 5], a=0, b=0, c=0, d=0)
    assert abs(values(fit)) == pytest.approx([2, 2, 0, 0], abs=1e-5)


def test_a_logistic_regression_with_many_coefficients():
    rng = np.random.default_rng(5)
    design, y = rng.normal(size=(200, 6)), rng.integers(2, size=200)

    def model(**beta):
        return stats.bernoulli(special.expit(design @ list(beta.values())))

    fit = fn.fisher_scoring(model, y, **dict.fromkeys("abcdef", 1))
    p = special.expit(design @ values(fit))
    assert design.T @ (y - p) == pytest.approx(0, abs=1e-6)
    assert fit.covariance == pytest.approx(np.linalg.inv(design.T * p * (1 - p) @ design), abs=1e-7)


def test_a_peak_that_repels_plain_scoring():
    assert fn.fisher_scoring(stats.cauchy, [5, 5], loc=4).estimate["loc"] == pytest.approx(5)


def test_a_start_with_no_information_about_one_parameter():
    data = 10 * np.exp(-0.3 * X)
    fit = fn.fisher_scoring(lambda a, k: stats.norm(a * np.exp(-k * X), 1), data, a=0, k=1)
    assert values(fit) == pytest.approx([10, 0.3])


@pytest.mark.parametrize("link", [special.expit, special.ndtr])
@pytest.mark.parametrize(
    ("x", "y"),
    [
        (X, X > 3),
        (1e6 * X, X < 2),
        (X + 1e5, X < 2),
        ([1, 2, 3, 4, 4, 5, 6, 7], X > 3),
        ([0, 0, 0, 0, 1, 1, 1, 1], [0, 1, 0, 1, 1, 1, 1, 1]),
    ],
)
def test_separated_data_are_named(x, y, link):
    with pytest.raises(ValueError, match="data are separated"):
        fn.fisher_scoring(lambda a, b: stats.bernoulli(link(a + b * np.array(x))), y, a=0, b=0)


def test_a_group_of_zero_counts_is_separated():
    def model(a, b):
        return stats.poisson(np.exp(a + b * (X > 3)))

    with pytest.raises(ValueError, match="data are separated"):
        fn.fisher_scoring(model, [2, 5, 3, 4, 0, 0, 0, 0], a=0, b=0)


def test_nearly_separated_data_are_fitted():
    x = np.array([-300, -2, -1, 0.001, -0.001, 1, 2, 300])
    fit = fn.fisher_scoring(lambda a, b: stats.bernoulli(special.expit(a + b * x)), X > 3, a=0, b=0)
    chance = special.expit(fit.estimate["a"] + fit.estimate["b"] * x)
    assert x @ ((X > 3) - chance) == pytest.approx(0, abs=1e-7)


@pytest.mark.parametrize(
    ("model", "data", "start"),
    [
        (stats.nbinom, [2, 3] * 4, {"n": 5, "p": 0.5}),
        (stats.nbinom, [2, 3] * 4, {"n": 1, "p": 0.1}),
        (counts, [2, 3] * 4, {"mean": 1, "size": 1}),
        (lambda m, s: counts(np.exp(m), np.exp(s)), [2, 3] * 4, {"m": 0, "s": 0}),
        (lambda mean, excess: counts(mean, 1 / excess), [2, 3] * 4, {"mean": 1, "excess": 1}),
        (stats.poisson, [0] * 5, {"mu": 1.3}),
        (lambda a: stats.poisson(np.exp(a)), [0] * 5, {"a": 0}),
        (stats.bernoulli, [1] * 9, {"p": 0.3}),
        (lambda a: stats.bernoulli(special.expit(a)), [1] * 9, {"a": 0}),
        (lambda p: stats.binom(10, p), [10], {"p": 0.5}),
        (stats.norm, [3, 3, 3], {"loc": 0, "scale": 1}),
        (lambda a, b, s: stats.norm(a + b * X, s), 0.1 + 0.3 * X, {"a": 0, "b": 0, "s": 1}),
        (extra_variance, [-1, 0, 0.5, -0.3], {"v": 0.5}),
        (mixture, [-1, 0, 0.5, -0.3], {"w": 0.5}),
        (stats.t, np.linspace(-1, 1, 20), {"df": 4, "loc": 0, "scale": 1}),
    ],
)
def test_an_estimate_on_the_boundary_is_named(model, data, start):
    with pytest.raises(ValueError, match=r"runs to the edge.*boundary"):
        fn.fisher_scoring(model, data, **start)


def test_overdispersed_counts_are_fitted_in_either_coordinates():
    data = [0, 1, 1, 2, 3, 3, 5, 8]
    usual = fn.fisher_scoring(stats.nbinom, data, n=1, p=0.5)
    orthogonal = fn.fisher_scoring(counts, data, mean=1, size=1)
    assert values(orthogonal) == pytest.approx([np.mean(data), usual.estimate["n"]], rel=1e-5)


def test_a_peak_that_is_barely_above_the_boundary_is_found():
    data = [0, 1, 1, 2, 2, 3, 3, 4, 5, 6] * 3 + [3] * 4
    assert 1 < np.var(data) / np.mean(data) < 1.1
    fit = fn.fisher_scoring(counts, data, mean=30, size=0.01)
    assert fit.log_likelihood > stats.poisson(np.mean(data)).logpmf(data).sum()


def test_running_out_of_steps_is_named(monkeypatch):
    monkeypatch.setattr(scoring, "MAX_STEPS", 2)
    with pytest.raises(ValueError, match="did not converge: after 2 steps"):
        fn.fisher_scoring(beetles, KILLED, a=0, b=0)


def test_models_without_information_are_refused():
    with pytest.raises(fn.NotRegularError, match="scale"):
        fn.fisher_scoring(stats.uniform, [0.2, 1.4], scale=2)
    with pytest.raises(fn.NotIdentifiedError):
        fn.fisher_scoring(lambda a, b: stats.norm(a + b), [1, 2, 4], a=0, b=0)
    with pytest.raises(fn.NotIdentifiedError):
        fn.fisher_scoring(lambda a, b: stats.poisson(a * b), [1, 2, 4], a=1, b=3)


@pytest.mark.parametrize(
    ("data", "start", "message"),
    [
        ([], {"mu": 1}, "empty|no observations"),
        ([1, np.nan], {"mu": 1}, "NaN"),
        ([1, -2], {"mu": 1}, "impossible"),
        ([1, 2], {"mu": -1}, "domain"),
        ([1, 2], {"rate": 1}, "`mu`"),
        ([1, 2], {"mu": [1, 2]}, "one number"),
    ],
)
def test_bad_input_is_named(data, start, message):
    with pytest.raises(ValueError, match=message):
        fn.fisher_scoring(stats.poisson, data, **start)


def test_a_fit_reads_well():
    fit = fn.fisher_scoring(beetles, KILLED, a=0, b=0)
    title, header, a, _ = repr(fit).splitlines()
    assert "n = 8" in title
    assert header.split() == ["estimate", "standard", "error"]
    assert a.split() == ["a", "-60.7175", "5.18071"]
    assert ">34.2703</td>" in fit._repr_html_()


def regression(rows, k, seed):
    rng = np.random.default_rng(seed)
    return rng, rng.normal(size=(rows, k)), rng.uniform(-1, 1, k)


def test_an_array_of_weights_matches_statsmodels():
    rng, design, truth = regression(300, 4, 8)
    y = rng.poisson(np.exp(design @ truth))
    fit = fn.fisher_scoring(lambda w: stats.poisson(np.exp(design @ w)), y, w=np.zeros(4))
    theirs = sm.GLM(y, design, family=sm.families.Poisson()).fit(tol=1e-12)
    assert fit.estimate["w"] == pytest.approx(theirs.params, abs=1e-7)
    assert fit.covariance == pytest.approx(theirs.cov_params(), rel=1e-5)
    assert fit.names == ("w[0]", "w[1]", "w[2]", "w[3]")
    assert fn.cramer_rao(fit.information)["w"] == pytest.approx(fit.standard_errors)
    assert repr(pickle.loads(pickle.dumps(fit))) == repr(fit)


def test_a_softmax_with_a_matrix_of_weights_matches_statsmodels():
    rng, design, _ = regression(150, 2, 9)
    y = rng.integers(3, size=150)

    def model(W):
        return stats.multinomial(1, special.softmax(np.c_[np.zeros(150), design @ W], axis=1))

    fit = fn.fisher_scoring(model, np.eye(3)[y], W=np.zeros((2, 2)))
    theirs = sm.MNLogit(y, design).fit(disp=False)
    assert fit.estimate["W"] == pytest.approx(theirs.params, abs=1e-6)
    assert fit.standard_errors == pytest.approx(theirs.bse.ravel(), rel=1e-5)
    assert fit.information.observations == 150


def test_one_multinomial_solves_its_quadratic():
    def linkage(t):
        return stats.multinomial(197, np.array([2 + t, 1 - t, 1 - t, t]) / 4)

    fit = fn.fisher_scoring(linkage, [125, 18, 20, 34], t=0.5)
    assert fit.estimate["t"] == pytest.approx(np.roots([197, -15, -68]).max())


def test_an_ordinal_regression_matches_statsmodels():
    rng, design, truth = regression(200, 2, 10)
    y = np.searchsorted([-1, 0.2, 1.5], design @ truth + rng.logistic(size=200))

    def model(w, cuts):
        return fn.grouped(stats.logistic(design @ w), cuts)

    fit = fn.fisher_scoring(model, y, w=[0, 0], cuts=[-2, 0, 0.1])
    ordered = OrderedModel(y, design, distr="logit")
    theirs = ordered.fit(method="newton", disp=False)
    cuts = ordered.transform_threshold_params(theirs.params)[1:-1]
    assert values(fit) == pytest.approx([*theirs.params[:2], *cuts], abs=1e-5)


def stopped(c, scale):
    return fn.censored(stats.weibull_min(c, scale=scale), right=10)


@pytest.mark.parametrize(
    ("model", "data"),
    [
        (stats.weibull_min, stats.CensoredData([2, 3, 5, 8], right=[10] * 60)),
        (stopped, [2, 3, 5, 8] + [10] * 60),
    ],
)
def test_a_censored_fit_says_that_its_errors_are_observed(model, data):
    fit = fn.fisher_scoring(model, data, c=1, scale=50)
    assert values(fit) == pytest.approx([1.093370, 122.0973], rel=1e-6)
    assert fit.standard_errors == pytest.approx([0.541058, 162.1772], rel=1e-5)
    assert fit.information.kind == "observed"
    assert "errors from the observed information" in repr(fit)


@pytest.mark.parametrize("family", [stats.norm, stats.gumbel_r, stats.logistic])
def test_every_kind_of_censoring_matches_scipy(family):
    x = family(20, 4).rvs(60, random_state=np.random.default_rng(11))
    ends = np.floor(x[40:, None]) + np.array([0, 1])
    data = stats.CensoredData(x[:20], left=x[20:30] + 2, right=x[30:40] - 2, interval=ends)
    fit = fn.fisher_scoring(family, data, loc=10, scale=10)
    assert values(fit) == pytest.approx(family.fit(data), abs=1e-3)


def test_a_censored_regression_has_its_closed_form():
    rng, treated = np.random.default_rng(12), np.arange(80) % 2
    limits = rng.uniform(1, 4, 80)
    times = np.minimum(rng.exponential(2 + 3 * treated), limits)

    def model(mean):
        return fn.censored(stats.expon(scale=mean[treated]), right=limits)

    fit = fn.fisher_scoring(model, times, mean=[1, 1])
    events = np.bincount(treated, times < limits)
    assert fit.estimate["mean"] == pytest.approx(np.bincount(treated, times) / events)
    assert fit.standard_errors == pytest.approx(fit.estimate["mean"] / np.sqrt(events), rel=1e-5)


@pytest.mark.parametrize(
    ("model", "data", "start"),
    [
        (stats.expon, stats.CensoredData(right=[10] * 9), {"scale": 5}),
        (stats.weibull_min, stats.CensoredData(right=[10] * 9), {"c": 1, "scale": 5}),
        (lambda mu: stats.norm(mu), stats.CensoredData(left=[0, 1]), {"mu": 0}),
        (stopped, [10] * 9, {"c": 1, "scale": 5}),
    ],
)
def test_a_study_with_no_event_has_no_estimate(model, data, start):
    with pytest.raises(ValueError, match="runs to the edge"):
        fn.fisher_scoring(model, data, **start)


def test_a_maximum_where_kinks_meet_matches_linear_programming():
    rng, design, truth = regression(41, 2, 13)
    y = design @ truth + rng.laplace(size=41)
    fit = fn.fisher_scoring(lambda w: stats.laplace(design @ w), y, w=[0, 0])
    constraints, bounds = np.c_[design, np.eye(41), -np.eye(41)], [(None, None)] * 2
    best = optimize.linprog(
        [0, 0] + [1] * 82, A_eq=constraints, b_eq=y, bounds=bounds + [(0, None)] * 82
    )
    assert (np.abs(values(fit) - best.x[:2]) < 1e-3 * fit.standard_errors).all()


@pytest.mark.parametrize(("rows", "k", "decimals"), [(10, 1, 9), (30, 3, 0), (200, 3, 9)])
def test_a_laplace_regression_does_not_stop_at_a_lower_kink(rows, k, decimals):
    rng, design, truth = regression(rows, k, 16)
    design, y = design.round(decimals), (design @ truth + rng.laplace(size=rows)).round(decimals)
    fit = fn.fisher_scoring(lambda w: stats.laplace(design @ w), y, w=np.zeros(k))
    least = -optimize.linprog(y, A_eq=design.T, b_eq=np.zeros(k), bounds=(-1, 1)).fun
    assert np.abs(y - design @ fit.estimate["w"]).sum() == pytest.approx(least, abs=1e-7)


@pytest.mark.parametrize(
    ("model", "data"),
    [
        (lambda a: stats.norm(abs(a)), [-1, -0.5, 0.2]),
        (lambda a: stats.norm(abs(a)), [-1, 0, 1]),
        (lambda a: stats.norm(np.maximum(a, 0)), [-1, -0.5, 0.2]),
        (lambda a: stats.norm(np.clip(a, 0, 2)), [1, 2, 4]),
        (lambda a: stats.norm([abs(a), a]), [-3, 0.5]),
        (lambda a: stats.poisson(2 + abs(a - 3)), [1, 2, 1]),
        (lambda a: stats.multivariate_normal([abs(a), 0]), [[-1, 1], [0, 2]]),
        (lambda a: mixture(0.5 + abs(a - 0.9)), [-1, 0, 0.5, 3]),
        (lambda a: fn.censored(stats.norm(abs(a)), right=1), [-1, -2, 1, 0]),
    ],
)
def test_an_estimate_at_a_corner_of_the_model_is_refused(model, data):
    with pytest.raises(ValueError, match="corner"):
        fn.fisher_scoring(model, data, a=1)


def test_an_estimate_just_clear_of_a_corner_is_fitted():
    fit = fn.fisher_scoring(lambda a: stats.norm(abs(a)), [-1, 1.001], a=1)
    assert [abs(fit.estimate["a"]), *fit.standard_errors] == pytest.approx([5e-4, 0.5**0.5])


def stick(level, slope, knot):
    return stats.norm(level + slope * np.maximum(X - knot, 0))


def test_a_broken_stick_has_errors_only_if_its_knot_is_between_observations():
    fit = fn.fisher_scoring(stick, 1 + 2 * np.maximum(X - 3.4, 0), level=0, slope=0, knot=3)
    jacobian = np.column_stack([np.ones(8), np.maximum(X - 3.4, 0), -2 * (X > 3.4)])
    assert values(fit) == pytest.approx([1, 2, 3.4])
    assert fit.covariance == pytest.approx(np.linalg.inv(jacobian.T @ jacobian), abs=1e-6)
    with pytest.raises(fn.NotRegularError, match="corner"):
        fn.fisher_scoring(stick, [1, 1, 1, 0, 3, 5, 7, 9], level=0, slope=1, knot=3.5)


@pytest.mark.parametrize("start", [(-1, 3, 2), (-2, 4, 0.5), (0.5, 2, 3)])
def test_overlapping_components_from_a_rough_start(start):
    def model(w, mu, sigma):
        parts = [stats.Normal(mu=m, sigma=s) for m, s in zip(mu, sigma, strict=True)]
        return stats.Mixture(parts, weights=[w, 1 - w])

    truth = {"w": 0.3, "mu": [0, 2.5], "sigma": [1, 1]}
    data = model(**truth).sample(300, rng=np.random.default_rng(0))
    fit = fn.fisher_scoring(model, data, w=0.5, mu=start[:2], sigma=[start[2]] * 2)
    best = fn.fisher_scoring(model, data, **truth)
    assert fit.log_likelihood == pytest.approx(best.log_likelihood, abs=1e-8)


def test_a_large_regression_takes_few_calls_of_the_model():
    rng, design, truth = regression(20_000, 2, 17)
    y, calls = rng.random(20_000) < special.expit(design @ truth), []

    def model(w):
        calls.append(w)
        return stats.bernoulli(special.expit(design @ w))

    fn.fisher_scoring(model, y, w=[0, 0])
    assert len(calls) < 300


@pytest.mark.parametrize("first", [1900, 2015])
def test_a_quadratic_in_calendar_years_has_an_honest_error(first):
    years, data = first + np.arange(11.0), np.random.default_rng(14).normal(size=11)
    fit = fn.fisher_scoring(lambda c: stats.norm(np.polyval(c, years)), data, c=np.zeros(3))
    assert fit.estimate["c"][0] == pytest.approx(np.polyfit(years - first, data, 2)[0], rel=1e-5)
    assert abs(858 * fit.covariance[0, 0] - 1) <= fit.error < 1e-4


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda b: stats.norm(np.exp(1j * b * X)), "real and imaginary"),
        (lambda b: stats.norm(b * np.ma.masked_equal(X, 3)), "masked"),
        (lambda b: stats.norm(b * np.random.default_rng().normal(size=8)), "random"),
    ],
)
def test_a_faulty_model_is_named(model, message):
    with pytest.raises(ValueError, match=message):
        fn.fisher_scoring(model, X, b=1)


def test_memory_is_linear_in_the_rows():
    def peak(rows):
        rng, design, truth = regression(rows, 2, 15)
        y = design @ truth + rng.normal(size=rows)
        tracemalloc.start()
        fn.fisher_scoring(lambda w: stats.norm(design @ w), y, w=[0, 0])
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(40_000) < 2.2 * peak(20_000)


@pytest.mark.parametrize("limits", [([1, 2], [3, 4]), ([3, 4], [1, 2])])
def test_censored_data_with_no_peak_run_to_the_edge(limits):
    with pytest.raises(ValueError, match="runs to the edge"):
        fn.fisher_scoring(
            stats.norm, stats.CensoredData(left=limits[0], right=limits[1]), loc=2, scale=1
        )


def test_a_peak_where_the_model_is_not_regular():
    data = stats.genpareto(-0.6).ppf((np.arange(200) + 0.5) / 200)
    with pytest.raises(fn.NotRegularError, match="support moves"):
        fn.fisher_scoring(lambda c, s: stats.genpareto(c, scale=s), data, c=0.1, s=1)


@pytest.mark.parametrize("jitter", [1e-3, 1e-5])
@pytest.mark.parametrize("epoch", [0, 2459000])
def test_rounding_in_julian_dates_is_not_a_corner(jitter, epoch):
    orbits = np.arange(0, 3000, 100.0)
    times = 2459000.5 + 3.52474859 * orbits + jitter * np.sin(orbits**2)

    def model(t, period, s):
        return stats.norm(epoch + t + period * orbits, s)

    fit = fn.fisher_scoring(model, times, t=2459000 - epoch, period=3.5, s=1)
    period, t = np.polyfit(orbits, times - 2459000, 1)
    misses = values(fit)[:2] - [t + 2459000 - epoch, period]
    assert (np.abs(misses) < 0.02 * fit.standard_errors[:2]).all()


@pytest.mark.parametrize("unit", [1e-16, 1e-6, 1e6])
def test_a_start_for_the_noise_in_the_wrong_units(unit):
    waves = np.linspace(6540, 6590, 200)

    def line(c, a, m, d):
        return c + a * np.exp(-0.5 * ((waves - m) / d) ** 2)

    def model(c, a, m, d, s):
        return stats.norm(line(c, a, m, d), s)

    flux = unit * (line(1, 5, 6563, 2) + 0.4 * np.sin(np.arange(200.0) ** 2))
    fit = fn.fisher_scoring(model, flux, c=unit, a=3 * unit, m=6562, d=1, s=1)
    assert fit.estimate["m"] == pytest.approx(6562.9428, abs=1e-4)


def test_boxbod_from_the_far_start_matches_nist():
    def model(a, b, s):
        return stats.norm(a * (1 - np.exp(-b * np.array([1, 2, 3, 5, 7, 10]))), s)

    fit = fn.fisher_scoring(model, [109, 149, 149, 191, 213, 224], a=1, b=1, s=1)
    assert values(fit)[:2] == pytest.approx([213.80941, 0.5472375])


@pytest.mark.parametrize("seed", [0, 1])
def test_a_narrow_peak_from_a_start_in_its_tail(seed):
    x, truth = np.r_[400:436:5, 436.5:464:1.5, 465:501:5], [1.5544, 4.0888, 451.54]

    def peak(x, area, width, centre):
        return area / width * np.exp(-0.5 * ((x - centre) / width) ** 2)

    y = np.random.default_rng(seed).normal(peak(x, *truth), 0.0067)
    fit = fn.fisher_scoring(lambda b, s: stats.norm(peak(x, *b), s), y, b=[1, 10, 500], s=1)
    assert fit.estimate["b"] == pytest.approx(optimize.curve_fit(peak, x, y, truth)[0], rel=1e-5)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_skew_normal_passes_through_symmetry(seed):
    data = np.random.default_rng(seed).normal(size=100)
    fit = fn.fisher_scoring(stats.skewnorm, data, a=1, loc=0, scale=1)
    assert values(fit) == pytest.approx(stats.skewnorm.fit(data), abs=1e-2)


def test_an_inaccurate_curvature_at_a_peak_is_not_called_an_edge(monkeypatch):
    def curvature(self, point):
        raise scoring.NotAccurateError("too few digits")

    monkeypatch.setattr(scoring.Likelihood, "curvature", curvature)
    with pytest.raises(scoring.NotAccurateError, match="too few digits"):
        fn.fisher_scoring(stats.expon, stats.CensoredData([1, 2, 4], right=[5]), scale=1)


def test_a_crawl_along_a_ridge_is_cut_short_and_named(monkeypatch):
    monkeypatch.setattr(scoring, "MAX_EVALUATIONS", 300)
    years, calls = np.arange(1990, 2021), []

    def model(a, b, s):
        calls.append(a)
        return stats.norm(a * np.exp(b * years), s)

    y = 100 * np.exp(0.03 * (years - 2000)) + 3 * np.sin(7 * years)
    with pytest.raises(ValueError, match="did not converge"):
        fn.fisher_scoring(model, y, a=1, b=0, s=1)
    assert len(calls) < 3000

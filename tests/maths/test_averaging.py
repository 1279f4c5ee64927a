"""Averages of information against closed forms and adaptive quadrature."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

import fishernotes as fn

COUPLED = [[[4, 2], [2, 4]], [[1, 0], [0, 9]]]


def decay(k):
    return stats.norm(10 * np.exp(-k), 1)


def test_the_two_orders_of_averaging():
    average = fn.average_information(decay, {"k": [0.2, 0.8]})
    assert_allclose(average.matrices.ravel(), [67.0320046035639, 20.1896517994655])
    assert_allclose(np.asarray(average), [[43.6108282015147]])
    assert_allclose(average.criterion_of_mean("inverse"), 0.0229300850554649)
    assert_allclose(average.mean_of_criterion("inverse"), 0.0322242856101819)


def test_coupled_matrices():
    average = fn.average_information(COUPLED)
    assert_allclose(average.per_scenario("det"), [12, 9])
    assert_allclose(average.criterion_of_mean("det"), 15.25)
    assert_allclose(average.mean_of_criterion("D"), np.log(108) / 2)
    assert_allclose(average.mean_of_criterion("A"), 2 / 3 + 2 / 9)
    assert_allclose(np.diag(average.criterion_of_mean("inverse")), [26 / 61, 10 / 61])
    assert_allclose(average.mean_of_criterion(np.trace), 9)


def test_weights_and_table_columns():
    table = pd.DataFrame({"mu": [1, 2, 4], "weight": [0.5, 0.25, 0.25]}, index=[7, 8, 9])
    average = fn.average_information(stats.poisson, table[["mu"]], weights=table["weight"])
    assert_allclose(average.matrix, 0.5 + 0.25 / 2 + 0.25 / 4)


def test_results_of_information_can_be_averaged():
    each = [fn.information(stats.poisson, mu=mu) for mu in (1, 4)]
    for results in each, fn.information(stats.poisson, mu=[1, 4]):
        average = fn.average_information(results)
        assert average.names == ("mu",)
        assert_allclose(average.matrix, 0.625)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 2**32 - 1), st.integers(1, 4), st.integers(1, 5))
def test_averaging_first_flatters_in_any_units(seed, size, count):
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(count, size, size + 3)) * 10.0 ** rng.integers(-9, 9, (size, 1))
    average = fn.average_information(factors @ factors.mT, weights=rng.dirichlet(np.ones(count)))
    assert average.mean_of_criterion("D") <= average.criterion_of_mean("D") + 1e-9
    assert average.mean_of_criterion("A") >= average.criterion_of_mean("A") * (1 - 1e-9)


@pytest.mark.parametrize(
    "prior",
    [
        stats.uniform(0.2, 0.6),
        stats.norm(0.5, 0.3),
        stats.gamma(3, scale=0.1),
        stats.beta(2, 5),
        stats.triang(0.3),
        stats.laplace(0.5, 0.1),
        stats.loguniform(0.01, 3),
    ],
)
def test_continuous_priors(prior):
    average = fn.average_information(decay, {"k": prior})
    low, high = prior.ppf([1e-15, 1 - 1e-15])
    for sign, ours in (-1, average.matrix), (1, average.mean_of_criterion("inverse")):
        expected = prior.expect(lambda k, s=sign: (np.exp(2 * k) / 100) ** s, lb=low, ub=high)
        assert_allclose(ours, expected, rtol=1e-6)


def test_heavy_tails_and_singular_edges():
    average = fn.average_information(stats.norm, {"scale": stats.lognorm(1)})
    assert_allclose(average.matrix, 2 * np.exp(2), rtol=1e-6)
    assert_allclose(fn.average_information(stats.bernoulli, {"p": stats.beta(2, 2)}), 6, rtol=1e-6)


@pytest.mark.parametrize(("a", "b"), [(1.5, 1.5), (1.1, 1.1), (1.05, 3), (4, 1.25), (1.8, 1.8)])
@pytest.mark.parametrize("unit", [1, 100])
def test_a_finite_mean_of_unbounded_information(a, b, unit):
    average = fn.average_information(
        lambda p: stats.bernoulli(p / unit), {"p": stats.beta(a, b, scale=unit)}
    )
    expected = (a + b - 1) * (a + b - 2) / ((a - 1) * (b - 1))
    assert_allclose(average.matrix * unit**2, expected, rtol=1e-6)
    assert_allclose(average.mean_of_criterion("det") * unit**2, expected, rtol=1e-6)


def test_means_that_are_barely_finite():
    assert_allclose(fn.average_information(stats.poisson, {"mu": stats.gamma(1.2)}), 5, rtol=1e-6)
    average = fn.average_information(stats.poisson, {"mu": stats.pareto(1.2)})
    assert_allclose(average.mean_of_criterion("inverse"), 6, rtol=1e-6)
    prior = {"a": stats.gamma(1.5), "c": [1, 3]}
    average = fn.average_information(lambda a, c: stats.poisson(a * c), prior, weights=[0.75, 0.25])
    assert_allclose(average, [[3, 1], [1, 1.25]], rtol=1e-6)


@pytest.mark.parametrize(
    ("model", "prior", "tail"),
    [
        (stats.bernoulli, {"p": stats.uniform()}, "lower tail of `p`"),
        (stats.bernoulli, {"p": stats.beta(0.5, 0.5)}, "lower tail of `p`"),
        (stats.bernoulli, {"p": stats.beta(3, 1)}, "upper tail of `p`"),
        (stats.bernoulli, {"p": stats.beta(3, 0.9)}, "upper tail of `p`"),
        (stats.poisson, {"mu": stats.expon()}, "lower tail of `mu`"),
        (stats.norm, {"loc": stats.norm(), "scale": stats.halfnorm()}, "lower tail of `scale`"),
    ],
)
def test_an_infinite_mean_is_called_infinite(model, prior, tail):
    with pytest.raises(ValueError, match=f"is infinite, .*: in the {tail}"):
        fn.average_information(model, prior)


def test_lists_and_distributions_combine():
    prior = {"loc": stats.Normal(), "scale": stats.Uniform(a=1, b=2)}
    assert_allclose(fn.average_information(stats.norm, prior), np.diag([0.5, 1]), atol=1e-6)
    average = fn.average_information(
        lambda a, k: stats.norm(a * k, 1), {"a": [1, 3], "k": stats.uniform()}, weights=[0.9, 0.1]
    )
    assert_allclose(average, [[1 / 3, 0.6], [0.6, 1.8]])


def test_a_finite_mean_may_have_an_infinite_criterion():
    average = fn.average_information(decay, {"k": stats.expon(scale=0.5)})
    assert_allclose(average.matrix, 50, rtol=1e-6)
    with pytest.raises(ValueError, match="infinite"):
        average.mean_of_criterion("inverse")


def test_an_invertible_mean_does_not_hide_blind_scenarios():
    average = fn.average_information(
        lambda a, k: stats.norm(a * np.exp(-k), 1), {"a": [5, 15], "k": 0.2}
    )
    assert average.criterion_of_mean("det") == pytest.approx(25 * np.exp(-0.8))
    assert average.per_scenario("det").tolist() == [0, 0]
    assert average.mean_of_criterion("D") == -np.inf
    with pytest.raises(fn.NotIdentifiedError, match="a=5"):
        average.mean_of_criterion("inverse")


def test_a_scenario_without_weight_does_not_count():
    average = fn.average_information([0, 4], weights=[0, 1])
    assert_allclose(average.mean_of_criterion("inverse"), 0.25)


def test_the_result_shows_each_scenario():
    lines = repr(fn.average_information(decay, {"k": [0.2, 0.8]})).splitlines()
    assert "per observation" in lines[0]
    assert lines[2].split() == ["k=0.2", "0.5", "67.032"]
    assert lines[-1].split() == ["mean", "1", "43.6108"]


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([0.5, 0.6], "add up to 1.1"),
        ([1.5, -0.5], "negative"),
        ([1], "2 scenarios"),
        ([np.nan, 1], "finite"),
        (["a", "b"], "real numbers"),
    ],
)
def test_bad_weights(weights, message):
    with pytest.raises(ValueError, match=message):
        fn.average_information(COUPLED, weights=weights)


@pytest.mark.parametrize(
    ("matrices", "message"),
    [
        ([np.eye(2), [[1, 0.5], [0, 1]]], "scenario 2.*symmetric"),
        ([9 * np.eye(2), [[1, 2], [2, 1]]], "scenario 2.*(indefinite|semidefinite)"),
        ([np.diag([1e20, -1e-20])], "indefinite|semidefinite"),
        ([np.eye(2), np.eye(3)], "same size"),
        (np.eye(2), "list of square matrices"),
        ([], "empty"),
        ([1, np.inf], "finite"),
    ],
)
def test_bad_matrices(matrices, message):
    with pytest.raises(ValueError, match=message):
        fn.average_information(matrices)


def test_mismatched_results():
    first = fn.information(stats.norm, loc=0, scale=1)
    with pytest.raises(ValueError, match="same parameters"):
        fn.average_information([first, fn.information(stats.norm, scale=1, loc=0)])
    sample = fn.information(lambda loc, scale: stats.norm([loc, loc], scale), loc=0, scale=1)
    with pytest.raises(ValueError, match="observations"):
        fn.average_information([first, sample])


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        (None, "each unknown parameter"),
        ({"mean": 1}, "no parameter `mean`"),
        ({"loc": [0, 1], "scale": [1, 2, 3]}, "one value for each scenario"),
        ({"scale": stats.norm(1, 1)}, "domain"),
        ({"scale": stats.poisson(3)}, "continuous"),
        ({"scale": stats.uniform(1, -1)}, "not a valid distribution"),
    ],
)
def test_bad_priors(prior, message):
    with pytest.raises(ValueError, match=message):
        fn.average_information(stats.norm, prior)


def test_an_unknown_criterion_lists_the_known_ones():
    with pytest.raises(ValueError, match="inverse"):
        fn.average_information(COUPLED).mean_of_criterion("volume")


def test_a_wide_prior_on_the_log_odds():
    prior, t = stats.norm(0, 5), np.linspace(-60, 60, 2001)
    average = fn.average_information(lambda t: stats.bernoulli(special.expit(t)), {"t": prior})
    truth = np.trapezoid(prior.pdf(t) / (2 * np.cosh(t / 2)) ** 2, t)
    assert average.matrix.item() == pytest.approx(truth, rel=1e-6)


def log_odds(b):
    return stats.bernoulli(special.expit(b))


@pytest.mark.parametrize(
    "prior",
    [
        stats.cauchy(0, 2.5),
        stats.cauchy(3, 100),
        stats.norm(0, 100),
        stats.norm(-2, 1e4),
        stats.uniform(-500, 1000),
        stats.Mixture([stats.Normal(mu=-2, sigma=0.5), stats.Normal(mu=9)], weights=[0.3, 0.7]),
    ],
)
def test_chances_that_round_in_the_far_tails(prior):
    b = np.linspace(-60, 60, 4001)
    truth = np.trapezoid(prior.pdf(b) / (2 * np.cosh(b / 2)) ** 2, b)
    assert_allclose(fn.average_information(log_odds, {"b": prior}), truth, rtol=1e-6)


def test_a_criterion_whose_far_tail_is_rounded():
    prior = stats.norm(0, 3)
    expected = prior.expect(lambda b: special.log_expit(b) + special.log_expit(-b))
    average = fn.average_information(log_odds, {"b": prior})
    assert average.mean_of_criterion("D") == pytest.approx(expected, rel=1e-6)


def test_a_wide_prior_on_a_probit():
    average = fn.average_information(
        lambda b: stats.bernoulli(stats.norm.cdf(b)), {"b": stats.norm(0, 5)}
    )
    assert_allclose(average, 0.140727, rtol=5e-6)


def test_a_rounded_scenario_is_refused_only_where_it_matters():
    average = fn.average_information(log_odds, {"b": [0, 40]})
    assert_allclose(average.matrix, 1 / 8)
    for criterion in "D", "inverse", np.linalg.inv:
        with pytest.raises(ValueError, match="b=40"):
            average.mean_of_criterion(criterion)
    with pytest.raises(ValueError, match="rounding"):
        fn.average_information(
            lambda k: stats.bernoulli(np.round(special.expit(k), 4)), {"k": stats.norm()}
        )


@pytest.mark.parametrize(
    "prior",
    [stats.uniform(1, 6), stats.uniform(3.3, 9), stats.uniform(2, 16), stats.norm(7, 3)],
)
def test_kinks(prior):
    x = np.array([0, 5, 10, 20])
    average = fn.average_information(lambda c: stats.norm(np.maximum(x - c, 0), 1), {"c": prior})
    assert_allclose(average, prior.cdf(x).sum(), rtol=1e-6)


@pytest.mark.parametrize(("place", "width"), [(370, 1), (611.3, 0.1), (0.9, 0.1)])
@pytest.mark.parametrize("height", [0, 1])
def test_narrow_features(place, width, height):
    average = fn.average_information(
        lambda h, c: stats.norm(h * np.exp(-(((c - place) / width) ** 2) / 2), 1),
        {"h": height, "c": stats.uniform(0, 1000)},
    )
    expected = np.sqrt(np.pi) / 1000 * np.array([width, height / width / 2])
    assert_allclose(np.diag(average.matrix), expected, rtol=1e-6)


@pytest.mark.parametrize("shape", [lambda c: np.exp(-((c - 370) ** 2)), lambda c: abs(c - 480)])
def test_a_feature_that_gauss_rules_miss_is_refused(shape):
    prior = {"h": stats.uniform(1, 1), "c": stats.uniform(0, 1000)}
    with pytest.raises(ValueError, match="over `c`"):
        fn.average_information(lambda h, c: stats.norm(h + c / 1000 + shape(c), 1), prior)


@pytest.mark.parametrize(
    "prior", [stats.t(10, 0, 0.1), stats.t(30, 0, 0.01), stats.t(100, 1, 0.03), stats.lognorm(0.2)]
)
def test_growth_that_sets_in_far_out(prior):
    with pytest.raises(ValueError, match=r"is infinite.*upper tail"):
        fn.average_information(lambda b: stats.poisson(np.exp(b)), {"b": prior})


def test_a_histogram_as_a_prior():
    counts, edges = np.arange(100) % 7, np.linspace(1, 2, 101)
    prior = stats.rv_histogram((counts, edges), density=False)
    expected = 100 * counts @ np.diff(np.log(edges)) / counts.sum()
    assert_allclose(fn.average_information(stats.poisson, {"mu": prior}), expected, rtol=1e-6)


def test_a_graded_test_item():
    def item(theta):
        above = special.expit(4 * (theta - np.array([-1.2, 0, 0.9, 2])))
        return stats.rv_discrete(values=(range(5), -np.diff([1, *above, 0])))

    assert_allclose(fn.average_information(item, {"theta": stats.norm()}), 3.2352903, rtol=1e-6)


def test_two_continuous_priors():
    x = np.array([-1, 0.5, 2])
    average = fn.average_information(
        lambda a, b: stats.bernoulli(special.expit(a + b * x)),
        {"a": stats.norm(0, 2), "b": stats.norm(1, 1)},
    )
    odds = stats.norm(x, np.hypot(2, x))
    each, _ = integrate.quad_vec(lambda z: odds.pdf(z) / (2 * np.cosh(z / 2)) ** 2, -50, 50)
    rows = np.array([x**0, x])
    assert_allclose(average, rows * each @ rows.T, rtol=1e-6)


def test_a_quadratic_in_calendar_years():
    years = np.arange(2015, 2026)
    average = fn.average_information(
        lambda a, b, c, s: stats.norm(a + b * years + c * years**2, s),
        {"a": 1, "b": 0.1, "c": 0.001, "s": stats.uniform(1, 1)},
    )
    assert average.criterion_of_mean("inverse")[2, 2] == pytest.approx(2 / 858, rel=1e-5)


@pytest.mark.parametrize(
    ("model", "prior"), [(stats.poisson, stats.gamma(5)), (lambda mu: stats.poisson(mu), [4, 6])]
)
def test_results_can_be_pickled(model, prior):
    average = pickle.loads(pickle.dumps(fn.average_information(model, {"mu": prior})))
    assert_allclose(average.mean_of_criterion("inverse"), 5, rtol=1e-6)
    assert_allclose(average.matrices.ravel(), 1 / average.scenarios.values["mu"])


def test_uniform_priors_need_few_nodes_however_their_ends_round():
    prior = {"loc": stats.uniform(0.1, 0.2), "scale": stats.uniform(0.2, 0.6)}
    average = fn.average_information(stats.norm, prior)
    assert_allclose(np.diag(average.matrix), [6.25, 12.5], rtol=1e-6)
    assert len(average.scenarios.weights) < 30


def test_a_list_that_could_be_an_array_is_refused():
    anchors = np.array([[0, 0], [0, 10], [10, 0]])

    def ranges(p):
        return stats.norm(np.linalg.norm(anchors - p, axis=1), 0.1)

    with pytest.raises(ValueError, match="different meanings"):
        fn.average_information(ranges, {"p": [3, 4]})
    with pytest.raises(ValueError, match="cannot be an array"):
        fn.average_information(ranges, {"p": fn.vector([3, 4])})
    with pytest.raises(ValueError, match="cannot be an array"):
        fn.optimal_design(lambda x, b: stats.norm(np.polyval(b, x)), (-1, 1), {"b": [1, 2]})
    each = fn.information(ranges, p=fn.grid([3, 4])).matrix
    assert fn.average_information(ranges, {"p": fn.grid([3, 4])}).matrices == pytest.approx(each)


def test_a_narrow_feature_of_the_criterion_is_found():
    average = fn.average_information(stats.poisson, {"mu": stats.gamma(3)})
    chance = average.mean_of_criterion(lambda m: 0.5 < m[0, 0] < 0.51)
    assert chance == pytest.approx(stats.gamma(3).cdf(2) - stats.gamma(3).cdf(1 / 0.51), rel=1e-5)


def test_a_bump_in_two_parameters_at_once_is_not_stepped_over():
    def model(a, b):
        bump = np.exp(-((a - 0.3) ** 2 + (b - 0.7) ** 2) / (2 * 0.02**2))
        return stats.norm(a * np.array([1, 0, 0]) + b * np.array([0, 1, 0]) + bump * np.eye(3)[2])

    average = fn.average_information(model, {"a": stats.uniform(), "b": stats.uniform()})
    assert_allclose(np.diag(average.matrix), 1 + np.pi / 2, rtol=1e-6)


@pytest.mark.parametrize(
    "shape",
    [
        lambda a, b: np.exp(-((a - 0.313) ** 2 + (b - 0.77) ** 2) / (2 * 0.002**2)),
        lambda a, b: np.exp(-((a - 0.2535) ** 2 + (b - 0.5729) ** 2) / (2 * 0.0045**2)) / 4,
        lambda a, b: np.exp(-((a - 0.6043) ** 2) / (2 * 0.0012**2)) / 800,
        lambda a, b: np.maximum(a - b - 0.8, 0),
    ],
)
def test_a_feature_between_the_nodes_of_two_priors_is_refused(shape):
    with pytest.raises(ValueError, match="narrow feature"):
        fn.average_information(
            lambda a, b: stats.norm(a + b + shape(a, b)),
            {"a": stats.uniform(), "b": stats.uniform()},
        )


def test_a_mean_that_is_infinite_only_in_two_tails_at_once():
    with pytest.raises(ValueError, match="infinite"):
        fn.average_information(
            lambda a, b: stats.poisson(np.exp(a * b)), {"a": stats.norm(), "b": stats.norm(0, 1.2)}
        )


def test_several_priors_reach_far_into_their_tails():
    average = fn.average_information(
        lambda a, b: stats.poisson(np.exp(a + b)), {"a": stats.norm(0, 4), "b": stats.norm()}
    )
    assert_allclose(average.matrix, np.exp(17 / 2), rtol=1e-6)


def test_three_chances_with_beta_priors():
    first, second, third = np.eye(3)
    average = fn.average_information(
        lambda p, q, r: stats.bernoulli(p * first + q * second + r * third),
        {"p": stats.beta(3, 3), "q": stats.beta(3, 4), "r": stats.beta(8, 2)},
    )
    assert_allclose(np.diag(average.matrix), [5, 5, 72 / 7], rtol=1e-6)


@pytest.mark.parametrize(
    ("height", "rate", "place"), [(1, 1e5, 3), (1e-3, 1e7, 3), (1, 1e9, 9.9999), (1, 1e6, 5)]
)
def test_a_rise_far_steeper_than_the_scan(height, rate, place):
    average = fn.average_information(
        lambda c: stats.norm(c + height * special.expit(rate * (c - place))),
        {"c": stats.uniform(0, 10)},
    )
    assert_allclose(average, 1 + height / 5 + height**2 * rate / 60, rtol=1e-6)


def test_two_steep_rises_within_one_step_of_the_scan():
    def model(c):
        return stats.norm(c + special.expit(1e6 * (c - 3)) + special.expit(1e6 * (c - 3.001)))

    average = fn.average_information(model, {"c": stats.uniform(0, 10)})
    assert_allclose(average, 1.4 + 1e6 / 30, rtol=1e-6)


def test_jumps_of_the_model_leave_the_mean_information_well_defined():
    average = fn.average_information(
        lambda a: stats.norm(a + np.floor(a), 1 + (a > 5)), {"a": stats.uniform(0, 10)}
    )
    assert_allclose(average, 5 / 8, rtol=1e-6)


def test_a_model_of_single_numbers_is_called_sparingly():
    calls = []

    def model(k):
        calls.append(k)
        return stats.norm(10 * math.exp(-k))

    average = fn.average_information(model, {"k": stats.norm(0.5, 0.3)})
    assert_allclose(average, 100 * np.exp(-1 + 0.18), rtol=1e-6)
    assert len(calls) < 6000


def test_narrow_peaks_under_two_priors_are_right_or_refused():
    x, y = np.array([[0, 0, 1, 1, 0.3], [0, 1, 0, 1, 0.7]])

    def model(a, b):
        return stats.norm(np.exp(-((a - x) ** 2 + (b - y) ** 2) / (2 * 0.02**2)))

    try:
        average = fn.average_information(model, {"a": stats.uniform(), "b": stats.uniform()})
    except ValueError as refusal:
        assert "narrow feature" in str(refusal)
    else:
        assert np.diag(average.matrix) == pytest.approx(np.pi)


def test_a_model_that_changes_after_its_result_was_made_is_refused():
    noise = 1

    def model(m, t=1):
        return stats.norm(m * t, noise)

    average, prior = (
        fn.average_information(model, {"m": stats.norm()}),
        fn.jeffreys_prior(model, m=(0, 1)),
    )
    design = fn.optimal_design(lambda t, m: model(m, t), (0, 1), {"m": 1})
    noise = 2
    for later in (
        lambda: average.mean_of_criterion("A"),
        lambda: average.matrices,
        lambda: prior.density(0.5),
        lambda: design.efficiency([0.5]),
    ):
        with pytest.raises(ValueError, match="has changed since"):
            later()


def test_a_criterion_of_a_regression_over_a_wide_prior():
    x = np.linspace(-2, 2, 9)
    average = fn.average_information(
        lambda a, b: stats.bernoulli(special.expit(a + b * x)), {"a": stats.norm(0, 3), "b": 1}
    )
    a, rows = np.linspace(-40, 40, 801), np.array([x**0, x])
    each = rows / (2 + 2 * np.cosh(a[:, None, None] + x)) @ rows.T
    expected = np.trapezoid(stats.norm(0, 3).pdf(a) * np.linalg.trace(np.linalg.inv(each)), a)
    assert average.mean_of_criterion("A") == pytest.approx(expected, rel=1e-6)


def test_a_mean_that_is_infinite_only_off_the_typical_line():
    with pytest.raises(ValueError, match="infinite"):
        fn.average_information(
            lambda a, b: stats.norm(a ** (b**4 / 2 + 1)),
            {"a": stats.pareto(20), "b": stats.uniform(0, 2.15)},
        )


def test_listed_scenarios_are_answered_wherever_the_information_is():
    def counts(mu, r):
        return stats.nbinom(r, r / (r + mu))

    average = fn.average_information(counts, {"mu": 2, "r": 300})
    assert_allclose(average.matrix, fn.information(counts, mu=2, r=300).matrix, atol=1e-20)


@pytest.mark.parametrize("prior", [stats.expon(), stats.gamma(1.05)])
def test_a_pole_where_two_tails_meet_is_given_no_number(prior):
    with pytest.raises(ValueError, match="does not settle"):
        fn.average_information(lambda a, b: stats.norm(0, a + b), {"a": prior, "b": prior})


def test_a_kink_in_a_corner_of_three_priors_is_not_stepped_over():
    def model(a, b, c):
        return stats.norm(a + np.maximum(a + b + c - 2.95, 0))

    with pytest.raises(ValueError, match="does not settle"):
        fn.average_information(model, dict.fromkeys("abc", stats.uniform()))


def test_a_list_of_chances_is_called_with_many_values_at_once():
    calls = []

    def two_arms(p, q):
        calls.append(p)
        return stats.bernoulli([p, q])

    average = fn.average_information(two_arms, {"p": stats.beta(3, 7), "q": stats.beta(5, 5)})
    assert_allclose(np.diag(average.matrix), [6, 4.5], rtol=1e-6)
    assert len(calls) < 4096

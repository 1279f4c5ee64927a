import pickle

import numpy as np
import pytest
from scipy import integrate, special, stats

import fishernotes as fn

INF, PI = np.inf, np.pi
LINE, HALF = (-INF, INF), (0, INF)
DOSES = np.array([-1, 0.5, 2, 3])


def coin(link):
    return lambda x: stats.bernoulli(link(x))


def shift(link):
    """A unit normal with mean link(x), for which √I is |link′|."""
    return lambda x: stats.norm(link(x), 1)


def correlated(x):
    return stats.multivariate_normal([0, 0], [[1, x], [x, 1]])


def mixture(x):
    return stats.Mixture([stats.Normal(), stats.Normal(mu=1)], weights=[x, 1 - x])


def speed_of_mixture(weight):
    y = np.linspace(-12, 13, 501)
    f, g = stats.norm.pdf(y), stats.norm.pdf(y, 1)
    return np.sqrt(np.trapezoid((f - g) ** 2 / (weight * f + (1 - weight) * g), y))


def area(function, low, high):
    return integrate.quad(function, low, high, epsrel=1e-10)[0]


def speed_of_t(df):
    trigammas = special.polygamma(1, df / 2) - special.polygamma(1, (df + 1) / 2)
    return np.sqrt(trigammas / 4 - (df + 5) / (2 * df * (df + 1) * (df + 3)))


PROPER = {
    "chance": (coin(lambda x: x), (0, 1), PI),
    "per cent": (coin(lambda x: x / 100), (0, 100), PI),
    "odds": (coin(lambda x: x / (1 + x)), HALF, PI),
    "tiny odds": (coin(lambda x: x / (1e-20 + x)), HALF, PI),
    "huge odds": (coin(lambda x: x / (1e20 + x)), HALF, PI),
    "log-odds": (coin(special.expit), LINE, PI),
    "log-odds in large units": (coin(lambda x: special.expit(1e9 * x)), LINE, PI),
    "log-odds in small units": (coin(lambda x: special.expit(1e-9 * x)), LINE, PI),
    "log-odds far from zero": (coin(lambda x: special.expit(x - 300)), LINE, PI),
    "log-odds on a wide range": (coin(special.expit), (-1e3, 1e6), PI),
    "probit": (coin(special.ndtr), LINE, PI),
    "probit in small units": (coin(lambda x: special.ndtr(x / 1e6 - 0.8)), LINE, PI),
    "survival": (coin(lambda x: np.exp(-x / 15)), HALF, PI),
    "complementary log-log": (coin(lambda x: -np.expm1(-np.exp(x))), LINE, PI),
    "slope of a logistic regression": (
        coin(lambda x: special.expit(x * DOSES)),
        LINE,
        2 * area(lambda x: np.sqrt(DOSES**2 @ stats.logistic.pdf(x * DOSES)), 0, INF),
    ),
    "failure by a time": (coin(lambda x: 1 - np.exp(-x / 15)), HALF, PI),
    "log-odds from a floor": (coin(lambda x: special.expit(x - 300)), HALF, PI),
    "a limit of slopes": (shift(np.tanh), LINE, 2),
    "log chance": (coin(np.exp), (-INF, 0), PI),
    "correlation of two signs": (coin(lambda x: (1 + x) / 2), (-1, 1), PI),
    "sixteen flips": (lambda x: stats.binom(16, x), (0, 1), 4 * PI),
    "bounded rate": (lambda x: stats.poisson(x), (0, 9), 6),
    "twenty decades": (lambda x: stats.expon(scale=x), (1e-10, 1e10), np.log(1e20)),
    "narrow and far away": (shift(lambda x: x), (1e6, 1e6 + 0.5), 0.5),
    "slow tail": (shift(lambda x: x**-0.05), (1, INF), 1),
    "strong pole": (shift(lambda x: x**0.02), (0, 1), 1),
    "zero at the middle": (shift(lambda x: x**3), (-1, 1), 2),
    "there and back": (shift(lambda x: x**2), (-1, 2), 5),
    "bounded variance component": (
        lambda x: stats.norm(0, np.sqrt(x + 1e-12)),
        (0, 1),
        np.log(1e12) / np.sqrt(2),
    ),
    "bounded correlation": (
        correlated,
        (-0.5, 0.9),
        area(lambda r: np.sqrt(1 + r**2) / (1 - r**2), -0.5, 0.9),
    ),
    "mixture weight": (mixture, (0, 1), area(speed_of_mixture, 0, 1)),
    "sharp turn beside an end": (shift(lambda x: x + 1e-3 * x / (x + 1e-6)), (0, 1), 1.001),
    "two poles at one end": (shift(lambda x: x**0.5 + 1e-3 * x**0.1), (0, 1), 1.001),
    "a second step, far out": (shift(lambda x: np.tanh(x) + np.tanh(x / 1e5 - 30)), LINE, 4),
    "a second step, close to an end": (
        shift(lambda x: x / (1 + x) + special.expit(1e13 * (x - 1e-9))),
        HALF,
        2,
    ),
    "degrees of freedom": (lambda x: stats.t(x), (1, 30), area(speed_of_t, 1, 30)),
}

IMPROPER = {
    "location": (shift(lambda x: x), LINE),
    "scale": (lambda x: stats.norm(0, x), HALF),
    "small scales": (lambda x: stats.cauchy(0, x), (0, 1)),
    "large scales": (lambda x: stats.laplace(0, x), (1, INF)),
    "log scale": (lambda x: stats.norm(0, np.exp(x)), LINE),
    "rate": (lambda x: stats.poisson(x), HALF),
    "log rate": (lambda x: stats.poisson(np.exp(x)), LINE),
    "waiting for heads": (lambda x: stats.geom(x), (0, 1)),
    "correlation": (correlated, (-1, 1)),
    "gamma shape": (lambda x: stats.gamma(x), HALF),
    "beta shape": (lambda x: stats.beta(x, 1), (1, INF)),
    "variance component": (lambda x: stats.norm(0, np.sqrt(x + np.array([1, 4, 9]))), HALF),
    "faint divergence": (shift(lambda x: 1e-8 * np.log(x)), (1, INF)),
    "concentration": (lambda x: stats.vonmises(x), HALF),
    "slow growth": (shift(lambda x: x**0.01), (1, INF)),
}

UNDECIDED = {
    "diverges as log log": (shift(lambda x: np.log(np.log(x))), (3, INF)),
    "converges as 1/log": (shift(lambda x: 1 / np.log(x)), (3, INF)),
    "past certainty": (coin(lambda x: x), (0, 2)),
    "far past certainty": (coin(lambda x: x), HALF),
    "negative rates": (lambda x: stats.poisson(x), LINE),
    "negative scales": (lambda x: stats.norm(0, x), (-1, 5)),
    "undefined below zero": (shift(np.sqrt), (-1, 5)),
    "undefined past one": (shift(lambda x: np.where(x < 1, x, np.nan)), (0, 2)),
    "undefined on most of the line": (shift(np.arcsin), LINE),
    "a hole": (shift(lambda x: np.where(abs(x - 0.3) < 0.01, np.nan, x)), (0, 1)),
    "levels off too near the end to see": (lambda x: stats.norm(0, 1 - x + 1e-15), (0, 1)),
    "levels off past the last node": (lambda x: stats.norm(0, x + 1e-120), (0, 1)),
    "pole inside": (lambda x: stats.norm(0, np.abs(x)), (-1, 2)),
}


@pytest.mark.parametrize("case", PROPER)
def test_a_proper_prior_has_the_known_length(case):
    model, bounds, length = PROPER[case]
    prior = fn.jeffreys_prior(model, x=bounds)
    assert prior.proper is True
    assert prior.length == pytest.approx(length, rel=5e-6)


@pytest.mark.parametrize("case", IMPROPER)
def test_an_improper_prior_says_so(case):
    model, bounds = IMPROPER[case]
    prior = fn.jeffreys_prior(model, x=bounds)
    assert prior.proper is False
    assert repr(prior).endswith("improper")


@pytest.mark.parametrize("case", UNDECIDED)
def test_it_raises_rather_than_guess(case):
    model, bounds = UNDECIDED[case]
    with pytest.raises(ValueError, match=r"cannot tell|outside the model's domain"):
        fn.jeffreys_prior(model, x=bounds)


@pytest.mark.parametrize(("place", "width"), [(1e6, 1), (-3e9, 1), (1e12, 100), (1e20, 1)])
def test_a_step_too_far_out_to_measure_is_not_ignored(place, width):
    model = shift(lambda x: special.expit(x) + special.expit((x - place) / width))
    with pytest.raises(ValueError, match=r"cannot tell|jumps near"):
        fn.jeffreys_prior(model, x=LINE)


def test_rounding_towards_an_end_is_not_taken_for_a_pole():
    with pytest.raises(ValueError, match="floating point"):
        fn.jeffreys_prior(shift(lambda x: (1 - np.exp(-x)) / x), x=HALF)


def test_a_power_law_has_an_improper_prior():
    assert fn.jeffreys_prior(stats.zipf, a=(1, INF)).proper is False


def test_a_divergence_that_is_too_slow_to_see_is_refused():
    with pytest.raises(ValueError, match="cannot tell"):
        fn.jeffreys_prior(stats.logser, p=(0, 1))


def test_the_coin_has_one_prior_in_three_coordinates():
    theta = np.array([[0.001, 0.3], [0.5, 0.99]])
    expected = stats.beta.pdf(theta, 0.5, 0.5)
    chance = fn.jeffreys_prior(stats.bernoulli, p=[0, 1])
    odds = fn.jeffreys_prior(coin(lambda x: x / (1 + x)), x=HALF)
    log_odds = fn.jeffreys_prior(coin(special.expit), x=LINE)
    assert chance.density(theta) == pytest.approx(expected)
    assert odds.density(theta / (1 - theta)) == pytest.approx(expected * (1 - theta) ** 2)
    assert log_odds.density(special.logit(theta)) == pytest.approx(expected * theta * (1 - theta))


def test_an_improper_density_is_the_root_of_the_information_inside_the_range():
    prior = fn.jeffreys_prior(stats.poisson, mu=(1, INF))
    assert prior.density([-3, 0, 1, 4]) == pytest.approx([0, 0, 1, 0.5])
    assert float(prior.density(4)) == float(prior.density(mu=4)) == pytest.approx(0.5)
    with pytest.raises(ValueError, match="NaN"):
        prior.density(np.nan)


@pytest.mark.parametrize("place", [0.4, 123.4, 370, 500, 999])
def test_a_narrow_step_is_found_anywhere(place):
    model = shift(lambda x: x / 1000 + special.expit(12 * (x - place)))
    rise = np.ptp(special.expit(12 * (np.array([0, 1000]) - place)))
    assert fn.jeffreys_prior(model, x=(0, 1000)).length == pytest.approx(1 + rise, rel=1e-5)


@pytest.mark.parametrize("place", [15.09, 135.06, 370, 777])
def test_a_bump_is_found_where_all_else_is_flat(place):
    model = shift(lambda x: np.exp(-8 * (x - place) ** 2))
    assert fn.jeffreys_prior(model, x=(0, 1000)).length == pytest.approx(2, rel=1e-5)


@pytest.mark.parametrize("low", [1, 1.37, 4.99])
def test_kinks_are_found_anywhere(low):
    model = shift(lambda x: np.maximum(np.array([0, 5, 10, 20]) - x, 0))
    length = (5 - low) * np.sqrt(3) + 5 * np.sqrt(2) + (low + 1)
    assert fn.jeffreys_prior(model, x=(low, low + 11)).length == pytest.approx(length, rel=1e-5)


def test_a_joint_prior_is_the_root_of_the_determinant():
    prior = pickle.loads(pickle.dumps(fn.jeffreys_prior(stats.t, df=HALF, scale=HALF)))
    expected = np.array([0.567862, 0.0912651, 0.00251039]) / np.sqrt(2)
    found = prior.density(scale=[[1], [2], [-1]], df=[1, 4, 30])
    assert found == pytest.approx(np.outer([1, 0.5, 0], expected), rel=1e-5)
    assert prior.proper is None
    assert repr(prior) == "Jeffreys prior for df, scale on (0, ∞) × (0, ∞): joint"
    with pytest.raises(ValueError, match="each of `df`, `scale`"):
        prior.density(4)


def test_a_joint_prior_follows_a_change_of_coordinates():
    prior = fn.jeffreys_prior(lambda x, v: stats.norm(x, np.sqrt(v)), x=LINE, v=HALF)
    assert float(prior.density(x=3, v=4)) == pytest.approx(np.sqrt(2) / 4 / (2 * np.sqrt(4)))


def test_a_joint_prior_needs_its_parameters_to_be_identified():
    with pytest.raises(fn.NotIdentifiedError):
        fn.jeffreys_prior(lambda a, b: stats.norm(a + b), a=LINE, b=LINE).density(a=1, b=2)


def test_a_model_without_information_is_refused():
    with pytest.raises(fn.NotRegularError, match="scale"):
        fn.jeffreys_prior(stats.uniform, scale=HALF)
    with pytest.raises(ValueError, match="does not change with `x`"):
        fn.jeffreys_prior(lambda x: stats.norm(), x=(0, 1))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({}, "each unknown parameter"),
        ({"loc": LINE, "scale": 2}, "`scale` needs a range"),
        ({"scale": 2}, "low < high"),
        ({"scale": (2, 1)}, "low < high"),
        ({"scale": (0, np.nan)}, "low < high"),
        ({"scale": ("a", "b")}, "real numbers"),
        ({"sigma": HALF}, "no parameter `sigma`"),
        ({"scale": (-2, -1)}, "outside the model's domain"),
    ],
)
def test_bad_input_is_named(parameters, message):
    with pytest.raises(ValueError, match=message):
        fn.jeffreys_prior(stats.norm, **parameters)

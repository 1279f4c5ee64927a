"""Optimal designs against published and textbook answers, and the equivalence theorem by hand."""

import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

import fishernotes as fn

PUBLISHED = {"a": 4.298, "k": 0.05884, "s": 21.80}


def compartments(t, a, k, s):
    return stats.norm(s * (np.exp(-k * t) - np.exp(-a * t)), 1)


def decay(t, k):
    return stats.norm(10 * np.exp(-k * t), 1)


def quadratic(x, a, b, c):
    return stats.norm(a + b * x + c * x**2, 1)


def logistic(x, a, b):
    return stats.bernoulli(special.expit(a + b * x))


def emax(dose, base, top, half):
    return stats.norm(base + top * dose / (half + dose), 1)


ONES = {"a": 1, "b": 1, "c": 1}


def assert_design(design, points, weights=None, scale=1.0):
    assert_allclose(design.points / scale, points, rtol=2e-5, atol=2e-6)
    assert_allclose(design.weights, weights or [1 / len(points)] * len(points), rtol=2e-5)
    assert 0.9999 <= design.efficiency_bound <= 1


def test_published_local_design():
    design = fn.optimal_design(compartments, (0, 48), PUBLISHED)
    assert [f"{t:.4g}" for t in design.points] == ["0.2288", "1.389", "18.42"]
    assert_allclose(design.weights, 1 / 3, rtol=1e-6)
    assert design.value == pytest.approx(7.3887, abs=5e-5)


def test_published_design_under_a_prior():
    prior = PUBLISHED | {"a": stats.uniform(3.298, 2), "k": stats.uniform(0.04884, 0.02)}
    design = fn.optimal_design(compartments, (0, 48), prior)
    assert [f"{t:.4g}" for t in design.points] == ["0.2288", "1.417", "18.45"]
    assert_allclose(design.weights, 1 / 3, rtol=1e-6)


@pytest.mark.parametrize("half", [1e-9, 1e-3, 1, 1e6])
def test_quadratic_on_any_interval(half):
    guess = {"a": 1, "b": 1 / half, "c": 1 / half**2}
    assert_design(fn.optimal_design(quadratic, (-half, half), guess), [-1, 0, 1], scale=half)


def test_no_absolute_tolerance():
    assert_design(fn.optimal_design(quadratic, (-1e-3, 1e-3), ONES), [-1, 0, 1], scale=1e-3)


@pytest.mark.parametrize(("hour", "level"), [(1e-8, 1e9), (3600, 1e-9), (1e9, 1)])
def test_units_change_nothing(hour, level):
    def model(t, a, k, s):
        return stats.norm(s * (np.exp(-k * t) - np.exp(-a * t)), level)

    guess = {"a": 4.298 / hour, "k": 0.05884 / hour, "s": 21.8 * level}
    design = fn.optimal_design(model, (0, 48 * hour), guess)
    assert_design(design, [0.228772, 1.388585, 18.41684], scale=hour)


@pytest.mark.parametrize("degree", [1, 3, 6])
def test_polynomials_use_the_turning_points_of_legendre(degree):
    def model(x, **terms):
        return stats.norm(sum(b * x**j for j, b in enumerate(terms.values())), 2)

    design = fn.optimal_design(model, (-1, 1), {f"b{j}": 1 for j in range(degree + 1)})
    assert_design(design, [-1, *np.polynomial.Legendre.basis(degree).deriv().roots(), 1])


@pytest.mark.parametrize(("a", "b", "end"), [(0, 1, 5), (-60.7, 34.3, 4), (-30, 1, 1000)])
def test_logistic_regression(a, b, end):
    design = fn.optimal_design(logistic, (-end, end), {"a": a, "b": b})
    assert_allclose(a + b * design.points, [-1.543405, 1.543405], rtol=1e-5)


def test_poisson_regression():
    design = fn.optimal_design(
        lambda x, a, b: stats.poisson(np.exp(a + b * x)), (0, 10), {"a": 1, "b": -0.5}
    )
    assert_design(design, [0, 4])


def test_michaelis_menten_and_emax():
    design = fn.optimal_design(
        lambda x, v, k: stats.norm(v * x / (k + x), 0.1), (0, 10), {"v": 3, "k": 2}
    )
    assert_design(design, [2 * 10 / (2 * 2 + 10), 10])
    design = fn.optimal_design(emax, (0, 150), {"base": 0, "top": 0.4, "half": 25})
    assert_design(design, [0, 25 * 150 / (2 * 25 + 150), 150])


def test_a_family_without_a_formula():
    design = fn.optimal_design(
        lambda t, k: stats.logistic(np.exp(-k * t), 0.1), (0, 12), {"k": 0.2}
    )
    assert_design(design, [5])


def test_unknown_noise_needs_no_point_of_its_own():
    design = fn.optimal_design(lambda x, a, b, c: stats.norm(a + b * x, c), (2, 5), ONES)
    assert_design(design, [2, 5])


def test_a_optimal_weights_are_unequal():
    design = fn.optimal_design(quadratic, (-1, 1), ONES, criterion="A")
    assert_design(design, [-1, 0, 1], [0.25, 0.5, 0.25])
    assert design.value == pytest.approx(8)


@pytest.mark.parametrize("end", [1, 1e-3, 1e4])
def test_a_optimal_line(end):
    design = fn.optimal_design(
        lambda x, a, b: stats.norm(a + b * x, 1), (0, end), {"a": 1, "b": 1}, criterion="a"
    )
    far = 1 / (1 + np.hypot(1, end))
    assert_design(design, [0, 1], [1 - far, far], scale=end)


def test_two_scenarios():
    assert_design(fn.optimal_design(decay, (0, 12), {"k": [0.2, 0.8]}), [2])
    assert_design(fn.optimal_design(decay, (0, 12), {"k": [0.2, 0.8]}, criterion="A"), [1.414242])
    design = fn.optimal_design(decay, (0, 12), {"k": [0.2, 0.4, 9]}, weights=[0.75, 0.25, 0])
    assert_design(design, [4])


@pytest.mark.parametrize(
    "prior",
    [
        stats.loguniform(0.05, 20),
        stats.loguniform(0.01, 100),
        stats.uniform(0.05, 5),
        stats.lognorm(0.8, scale=0.5),
    ],
)
def test_a_wide_prior_needs_more_points_than_parameters(prior):
    design = fn.optimal_design(decay, (0, 30), {"k": prior})
    assert len(design.points) > 1
    t = np.geomspace(0.01, 30, 200)

    def ratio(score):
        k = prior.ppf(special.ndtr(score))
        total = design.weights @ (design.points * np.exp(-k * design.points)) ** 2
        return (t * np.exp(-k * t)) ** 2 / total * stats.norm.pdf(score)

    gain, _ = integrate.quad_vec(ratio, -4.75, 4.75, epsrel=1e-7)
    assert 0.999 < gain.max() < 1.0002
    assert_allclose(design.gain(t), gain, atol=1e-3)


def test_a_long_tail_gets_no_needless_point():
    design = fn.optimal_design(decay, (0, 30), {"k": stats.lognorm(1, scale=0.5)})
    # From BFGS on the exact information, with 3,001 even steps in the prior's normal score.
    assert_allclose(design.points, [0.0887, 0.2131, 0.4765, 1.0888, 2.7242], rtol=5e-3)


def test_efficiency_of_another_design():
    design = fn.optimal_design(quadratic, (-1, 1), ONES)
    assert design.efficiency([-1, 0, 1], [0.25, 0.5, 0.25]) == pytest.approx((27 / 32) ** (1 / 3))
    assert design.efficiency([-1, 0, 0, 1]) == pytest.approx((27 / 32) ** (1 / 3))
    assert design.efficiency([-1, 1]) == 0
    with pytest.raises(ValueError, match="interval"):
        design.efficiency([-1, 0, 2])


def test_a_kink_in_the_design_variable():
    design = fn.optimal_design(
        lambda x, a, b, c: stats.norm(a + b * x + c * np.maximum(x - 0.37, 0), 1), (0, 1), ONES
    )
    assert_design(design, [0, 0.37, 1])


def test_jumps_in_the_design_variable():
    design = fn.optimal_design(
        lambda t, a, k: stats.norm(a * np.exp(-k * t), 1 + 0.05 * (t > 0.9)),
        (0, 9),
        {"a": 1, "k": 1},
    )
    assert_design(design, [0, 0.9])
    design = fn.optimal_design(
        lambda x, a, b: stats.norm(a + b * np.floor(x), 1), (0, 5.5), {"a": 1, "b": 1}
    )
    assert np.floor(design.points).tolist() == [0, 5]


def test_equally_good_designs_give_way_to_the_smallest():
    design = fn.optimal_design(
        lambda x, a, b, c: stats.norm(a + b * np.sin(x) + c * np.cos(x), 1), (0, 25), ONES
    )
    assert_allclose(design.weights, [1 / 3] * 3, rtol=1e-3)
    assert design.value == pytest.approx(np.log(1 / 4), abs=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_the_certificate_holds_between_the_tables_points(seed):
    rng = np.random.default_rng(seed)
    speeds, corner = rng.uniform(0.3, 3, 3), rng.uniform(1, 5)

    def curve(x, a, b):
        return stats.norm(np.sin(a * x) + b * np.abs(x - corner), 1)

    design = fn.optimal_design(curve, (0, 6), {"a": speeds, "b": 1})
    x = np.append(design.points, np.linspace(0, 6, 50_001))
    rows = np.stack(np.broadcast_arrays(x * np.cos(speeds[:, None] * x), np.abs(x - corner)), -1)
    chosen = rows[:, : len(design.points)]
    inverses = np.linalg.inv(chosen.mT * design.weights @ chosen)
    assert (rows @ inverses * rows).mean(axis=(0, 2)).max() < 1.0001


@pytest.mark.parametrize(
    "model",
    [
        lambda t, k: stats.norm(10 * math.exp(-k * t), 1),
        lambda t, k: stats.norm(np.exp(-k * t) if t > 0 else 1 + 0 * k, 1),
        lambda t, k: stats.norm(np.mean([np.exp(-k * t)] * 2), 1),
        lambda t, k: stats.norm(np.exp(-k * t) * np.array([1, 2]), 1),
        lambda t, k: stats.multivariate_normal([np.exp(-k * t), 0], np.eye(2)),
    ],
)
def test_models_written_for_one_point_at_a_time(model):
    assert_design(fn.optimal_design(model, (0, 12), {"k": 0.2}), [5])


def test_a_model_that_is_certain_at_one_end():
    design = fn.optimal_design(lambda t, k: stats.bernoulli(np.exp(-k * t)), (0, 10), {"k": 1})
    assert_design(design, [2 + special.lambertw(-2 * np.exp(-2)).real])
    design = fn.optimal_design(lambda t, k: stats.poisson(t * np.exp(-k * t)), (0, 10), {"k": 1})
    assert_design(design, [3])


def test_a_model_that_is_undefined_at_one_end():
    design = fn.optimal_design(
        lambda x, a, b: stats.bernoulli(special.expit(a + b * np.log(x))), (0, 50), {"a": 0, "b": 1}
    )
    assert_design(design, np.exp([-1.543405, 1.543405]))
    design = fn.optimal_design(lambda t, k: stats.norm(np.exp(-k * t), t**0.5), (0, 9), {"k": 1})
    assert_design(design, [0.5])


def test_unbounded_information_has_no_best_design():
    with pytest.raises(ValueError, match="without limit"):
        fn.optimal_design(lambda x, a, b: stats.norm(a + b * x, x), (0, 1), {"a": 1, "b": 1})


def test_an_unidentifiable_model_names_the_direction():
    with pytest.raises(fn.NotIdentifiedError, match=r"\(a, b\)"):
        fn.optimal_design(lambda x, a, b: stats.norm(a * b * x, 1), (0, 1), {"a": 1, "b": 2})
    with pytest.raises(fn.NotIdentifiedError, match="top=0"):
        fn.optimal_design(emax, (0, 150), {"base": 0, "top": [1, 0], "half": 25})


def test_a_model_that_is_not_regular():
    with pytest.raises(fn.NotRegularError):
        fn.optimal_design(lambda x, b: stats.uniform(0, b * x), (1, 2), {"b": 1})


def test_an_infinite_average_variance_is_refused():
    with pytest.raises(ValueError, match=r"tails|settle"):
        fn.optimal_design(decay, (1, 12), {"k": stats.expon()}, criterion="A")


def test_the_result_reads_well():
    text = repr(fn.optimal_design(decay, (0, 12), {"k": 0.2}))
    assert "D-optimal" in text
    assert text.splitlines()[1].split() == ["t", "weight"]
    assert text.splitlines()[2].split() == ["1", "5", "1"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"interval": (12, 0)}, "low < high"),
        ({"interval": (0, np.inf)}, "finite"),
        ({"interval": (0, 1, 2)}, "low < high"),
        ({"prior": {"rate": 0.2}}, "no parameter `rate`.*`k`"),
        ({"prior": {"k": 0.2, "t": 1}}, "design variable"),
        ({"prior": {}}, "each unknown parameter"),
        ({"prior": {"k": np.nan}}, "finite"),
        ({"prior": {"k": [1, 2]}, "weights": [1, 1]}, "add up to 2"),
        ({"prior": {"k": np.linspace(0.1, 1, 60_000)}}, "50,000 scenarios"),
        ({"criterion": "E"}, '"D" or "A"'),
        ({"model": lambda t, k: stats.poisson(k * (t - 3))}, "t=.*domain"),
        ({"model": stats.norm(0, 1)}, "design variable"),
        ({"model": lambda t, k: k * t}, "SciPy distribution"),
    ],
)
def test_bad_input(change, message):
    arguments = {"model": decay, "interval": (0, 12), "prior": {"k": 0.2}} | change
    with pytest.raises((ValueError, TypeError), match=message):
        fn.optimal_design(**arguments)


def test_rounding_in_a_saturated_tail_does_not_matter():
    design = fn.optimal_design(
        lambda x, a, b: stats.bernoulli(1 / (1 + np.exp(-b * (x - a)))),
        (-50, 50),
        {"a": 0, "b": 1},
    )
    assert_design(design, [-1.543405, 1.543405])


def test_features_far_smaller_than_the_interval():
    assert_design(fn.optimal_design(decay, (0, 1e9), {"k": 0.2}), [5])
    design = fn.optimal_design(
        lambda t, b: stats.norm(b * (1 + 3 * np.exp(-((t - 412.3) ** 2) / 2)), 1),
        (0, 1000),
        {"b": 1},
    )
    assert_design(design, [412.3])


def test_a_prior_on_linear_parameters_changes_nothing():
    prior = {"base": stats.norm(), "top": stats.uniform(1, 2), "half": 25}
    assert_design(fn.optimal_design(emax, (0, 150), prior), [0, 18.75, 150])


def test_the_value_is_right_where_the_design_needs_few_nodes():
    prior = {"base": stats.norm(), "top": stats.uniform(0.2, 2), "half": 25}
    unit = fn.optimal_design(emax, (0, 150), prior | {"top": 1})
    expected = unit.value + prior["top"].expect(lambda top: 2 * np.log(top))
    assert fn.optimal_design(emax, (0, 150), prior).value == pytest.approx(expected, abs=3e-5)


def test_a_design_that_is_not_optimal_is_never_returned(monkeypatch):
    monkeypatch.setattr("fishernotes.maths.design.Search.descend", lambda _, *design: design)
    monkeypatch.setattr("fishernotes.maths.design.MOST_ROUNDS", 5)
    with pytest.raises(ValueError, match="could be certified"):
        fn.optimal_design(quadratic, (0, 1), ONES, criterion="A")


def test_a_probit_whose_tail_underflows():
    design = fn.optimal_design(
        lambda x, a, b: stats.bernoulli(stats.norm.cdf(a + b * x)), (-50, 50), {"a": 0, "b": 1}
    )
    assert_design(design, [-1.1381, 1.1381])


@pytest.mark.parametrize("a", [3e-12, 1e-9, 1])
def test_arrhenius_whatever_the_size_of_the_rate(a):
    design = fn.optimal_design(
        lambda t, a, e: stats.norm(a * np.exp(-e / t), 1), (212, 422), {"a": a, "e": 1500}
    )
    assert_design(design, [1 / (1 / 422 + 1 / 1500), 422])


def test_a_hundred_cycles():
    def wave(x, m, a, b):
        return stats.norm(m + a * np.cos(2 * np.pi * x) + b * np.sin(2 * np.pi * x))

    design = fn.optimal_design(wave, (0, 100), {"m": 1, "a": 1, "b": 1})
    assert design.value == pytest.approx(np.log(1 / 4), abs=1e-4)


@pytest.mark.parametrize(("life", "end", "best"), [(50, 250, 50.25), (130, 600, 130.25)])
def test_the_best_of_many_peaks(life, end, best):
    design = fn.optimal_design(
        lambda t, w: stats.bernoulli((1 + np.exp(-t / life) * np.cos(w * t)) / 2),
        (0.01, end),
        {"w": 2 * np.pi},
    )
    assert_design(design, [best])


@pytest.mark.parametrize("b", [0, 1])
@pytest.mark.parametrize("place", [3.21, 412.37, 987.6])
def test_a_spike_a_four_thousandth_of_the_interval_wide(place, b):
    def model(t, b):
        return stats.norm(b * (t / 1000 + 3 * np.maximum(1 - abs(t - place) / 0.126, 0)), 1)

    assert_design(fn.optimal_design(model, (0, 1000), {"b": b}), [place])


@pytest.mark.parametrize(
    "shape", [lambda x: 1 / (x - 0.31), lambda x: np.log(abs(x - 0.618)), np.log]
)
def test_a_pole_anywhere_is_refused(shape):
    with pytest.raises(ValueError, match="without limit"):
        fn.optimal_design(lambda x, b: stats.norm(b * shape(x), 1), (0, 1), {"b": 1})


def test_a_quadratic_in_calendar_years():
    design = fn.optimal_design(quadratic, (2015, 2025), ONES)
    assert_design(design, [2015, 2020, 2025])
    assert design.value == pytest.approx(np.log(4 / 27 * 5**6), abs=1e-4)


def test_a_design_can_be_pickled():
    design = pickle.loads(
        pickle.dumps(fn.optimal_design(decay, (0, 12), {"k": stats.uniform(0.2, 0.6)}))
    )
    assert design.efficiency([2]) == pytest.approx(1)


@pytest.mark.parametrize("teeth", [2.3, 13.8])
def test_points_on_the_edges_of_many_jumps(teeth):
    def rows(x):
        return np.stack([teeth * x % 1 * (1 + x / 5), (x > 0.6) * (2 - x), np.exp(-3 * x)], -1)

    def model(x, a, b, c):
        first, second, third = np.moveaxis(rows(x), -1, 0)
        return stats.norm(a * first + b * second + c * third, 1)

    design = fn.optimal_design(model, (0, 1), ONES)
    chosen, every = rows(design.points), rows(np.linspace(0, 1, 100_001))
    inverse = np.linalg.inv(chosen.T * design.weights @ chosen)
    assert (every @ inverse * every).mean(axis=1).max() < 1.0001


def test_an_end_where_the_model_is_different():
    design = fn.optimal_design(
        lambda x, a, b: stats.norm(a + b * np.floor(x), 1), (0, 5), {"a": 1, "b": 1}
    )
    assert design.points.tolist() == [0, 5]


@pytest.mark.parametrize("c", [0.5, 0.3141])
def test_a_point_just_past_a_change_of_slope(c):
    design = fn.optimal_design(
        lambda x, a, b, c: stats.norm(a + b * np.maximum(x - c, 0)), (0, 1), ONES | {"c": c}
    )
    assert_design(design, [0, c, 1])


def test_a_rise_far_steeper_than_the_scan():
    design = fn.optimal_design(
        lambda x, c: stats.norm(special.expit(1e5 * (x - c))), (0, 10), {"c": 3}
    )
    assert design.points == pytest.approx([3], abs=1e-7)


def test_a_narrow_feature_that_moves_with_the_prior_is_refused():
    def model(x, b, c):
        return stats.norm(b * x / 1000 + np.exp(-20 * (x - c) ** 2))

    with pytest.raises(ValueError, match="over `c`"):
        fn.optimal_design(model, (0, 1000), {"b": 1, "c": stats.uniform(300, 100)})


def test_a_point_where_the_information_is_infinitely_steep():
    def model(x, a, b, k):
        return stats.norm(a * np.exp(-k * x) + b * (x + 2.2 * np.sqrt(x)))

    design = fn.optimal_design(model, (0, 1), {"a": 1, "b": 1, "k": [1.5, 0.5]}, criterion="A")
    assert design.points[[0, -1]].tolist() == [0, 1]
    assert design.gain(np.geomspace(1e-9, 1, 1000)).max() < 1.0001


def test_a_power_that_is_flat_at_zero():
    design = fn.optimal_design(
        lambda x, a, b, c: stats.norm(a + b * x**c), (0, 5), ONES | {"c": 0.3}
    )
    assert_design(design, [0, 5 * np.exp(-1 / 0.3), 5])


def test_a_feature_of_the_prior_that_shows_only_away_from_the_design():
    def model(x, a):
        return stats.norm(a * x + 0.1 * (1 - x) * np.exp(-(((a - 1.83) / 0.005) ** 2)))

    with pytest.raises(ValueError, match="does not settle"):
        fn.optimal_design(model, (0, 1), {"a": stats.uniform(1, 1)})


def test_a_rival_that_is_singular_only_by_rounding_in_a_far_tail_is_not_worthless():
    def blood(t, ka, ke, volume):
        return stats.norm(100 * ka / (volume * (ka - ke)) * (np.exp(-ke * t) - np.exp(-ka * t)))

    prior = {"ka": stats.lognorm(0.5, scale=1.5), "ke": 0.1, "volume": 30}
    with pytest.raises(ValueError, match="lost in rounding"):
        fn.optimal_design(blood, (0, 24), prior).efficiency([2, 4, 8, 12, 24])


def test_a_prior_whose_middle_node_is_almost_zero():
    def cloglog(x, a, b):
        return stats.bernoulli(1 - np.exp(-np.exp(a + b * x)))

    prior = {"a": stats.uniform(-1, 2), "b": stats.uniform(0.5, 1)}
    design = fn.optimal_design(cloglog, (-5, 5), prior)
    assert design.gain(np.linspace(-5, 5, 501)).max() < 1.0001


def test_a_hill_curve_that_divides_by_a_placebo_dose():
    def hill(x, base, top, half, power):
        return stats.norm(base + top / (1 + (half / x) ** power))

    design = fn.optimal_design(hill, (0, 100), {"base": 0, "top": 100, "half": 10, "power": 1})
    np.testing.assert_allclose(design.points, [0, 2.55092, 17.1157, 100], rtol=1e-4)


def test_a_chance_that_rounds_to_1_in_a_far_tail_is_not_called_unidentified():
    with pytest.raises(ValueError, match=r"lost in rounding|lose digits") as caught:
        fn.optimal_design(
            lambda x, a: stats.bernoulli(special.expit(a + x)), (-1, 1), {"a": stats.norm(0, 10)}
        )
    assert not isinstance(caught.value, fn.NotIdentifiedError)


@pytest.mark.parametrize("fast", np.arange(0.74, 0.9, 0.01).round(2))
def test_a_design_that_is_just_splitting_in_two(fast):
    design = fn.optimal_design(
        lambda t, k: stats.norm(10 * np.exp(-k * t)), (0, 24), {"k": [0.2, fast]}
    )
    assert design.gain(np.linspace(0, 24, 2001)).max() < 1.0001

"""Models that would give a wrong number if they were taken at their word."""

import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
from scipy import stats
from scipy.integrate import solve_ivp
from scipy.special import expit

import fishernotes as fn
from fishernotes.maths.errors import NotAccurateError

N = stats.norm
MASKED = np.ma.array([1, 2, -999.0], mask=[0, 0, 1])
TIMES = np.arange(1.0, 10)
RANDOM = np.random.default_rng(0)


def decay(rate, **options):
    return solve_ivp(lambda t, y: -rate * y, (0, 9), [5], t_eval=TIMES, **options).y[0]


REFUSED = {
    "a complex mean": (lambda t: N(np.exp(1j * t), 1), 0.3, "real and imaginary"),
    "a complex scale": (lambda t: stats.laplace(0, np.sqrt(t + 0j)), 2, "real and imaginary"),
    "a masked covariate": (lambda t: N(t * MASKED, 1), 2, "masked"),
    "a masked vector": (lambda t: stats.multivariate_normal(t * MASKED), 2, "masked"),
    "digits lost": (lambda t: stats.bernoulli(1 - np.exp(-t)), 1e-14, "lose digits"),
    "all digits lost": (lambda t: stats.poisson(np.log(1 + t)), 1e-20, "rounds onto"),
    "rounded to 4 places": (lambda t: stats.bernoulli(round(expit(t), 4)), 1, "rounded"),
    "rounded to whole numbers": (lambda t: stats.poisson(np.rint(t * 10)), 1.02, "rounded"),
    "stairs beside a slope": (lambda t: N([t, np.round(np.exp(t), 4)], 1), 0.51234, "rounded"),
    "stairs on a slope": (lambda t: N(t + np.round(t**2, 5), 1e-3), 2, "rounded"),
    "single precision": (lambda t: N(t + np.exp(np.float32(t)).item() / 100), 1e-5, "rounded"),
    "stairs, with no family": (lambda t: stats.Logistic() + t + np.round(t, 4), 0.3, "rounded"),
    "too narrow for its place": (
        lambda t: N(np.exp(-((t - 1e9 - 1e-3) ** 2) * 5e5)),
        1e9,
        "digits",
    ),
    "an overflow": (lambda t: stats.poisson(np.exp(t)), 720, "mu=inf"),
    "a new-style mask": (lambda t: stats.Normal(mu=t * MASKED, sigma=1), 2, "masked"),
    "zero to rounding": (lambda t: N(t + np.log(1 + t)), -2.2e-17, "lose digits"),
    "a loose solver": (lambda t: N(decay(t), 0.1), 0.3, "rtol=1e-10"),
    "flat by rounding": (lambda t: N(N.cdf(t), 1), 8, "lose digits"),
    "flatter": (lambda t: N(np.tanh(t), 1), 25, "lose digits"),
    "random": (lambda t: N(t * RANDOM.normal(size=20), 1), 0, "random numbers"),
    "random noise level": (lambda t: N(t, 1 + RANDOM.random()), 1, "random numbers"),
    "a dark pixel": (lambda t: stats.poisson(100 * np.sin(np.arange(3) - t) ** 2), 0, "edge"),
    "a certain click": (lambda t: stats.bernoulli(np.cos(np.arange(3) - t) ** 2), 1, "edge"),
    "a chance that rounds to 1": (lambda t: stats.bernoulli(expit(t)), 40, "rounds onto"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refused_for_its_cause_and_not_as_irregular(name):
    model, value, cause = REFUSED[name]
    with pytest.raises(ValueError, match=cause) as caught:
        fn.information(model, t=value)
    assert not isinstance(caught.value, fn.NotRegularError)


@pytest.mark.parametrize("t", np.linspace(0.3, 9, 12))
@pytest.mark.parametrize(("height", "rate"), [(1e-6, 1e6), (1e-9, 1e7), (1e-4, 1e4)])
def test_a_fine_ripple_on_a_slope_is_not_taken_for_noise(t, height, rate):
    with suppress(NotAccurateError):
        info = fn.information(lambda t: N(t + height * np.sin(rate * t)), t=t)
        assert info["t"] == pytest.approx((1 + height * rate * np.cos(rate * t)) ** 2, rel=1e-6)


@pytest.mark.parametrize("z", np.linspace(0, 7, 15))
def test_the_flank_of_a_faint_narrow_bump(z):
    def model(t):
        return N([t, 0.02 * np.exp(-(((t - 0.6) / 1e-3) ** 2) / 2)])

    slope = 20 * z * np.exp(-(z**2) / 2)
    assert fn.information(model, t=0.6 + z / 1000)["t"] == pytest.approx(1 + slope**2, rel=1e-8)


@pytest.mark.parametrize("rows", [300, 3000, 30_000, 300_000])
def test_a_template_that_is_interpolated_in_a_fine_table(rows):
    knots, x = np.linspace(0, 4, rows), np.linspace(0, 1, 200) + 1.234567
    heights = np.sin(3 * knots)
    slopes = (np.diff(heights) / np.diff(knots))[np.searchsorted(knots, x + 1) - 1]
    info = fn.information(lambda t: N(np.interp(x + t, knots, heights)), t=1)
    assert info["t"] == pytest.approx(slopes @ slopes, rel=1e-6)


def test_a_density_that_loses_its_digits_at_a_moving_edge():
    assert fn.information(stats.cosine, scale=1)["scale"] == pytest.approx(np.pi**2 / 3 + 1, 2e-7)


def test_an_equation_that_is_solved_closely():
    info = fn.information(lambda k: N(decay(k, rtol=1e-10, atol=1e-12)), k=0.3)
    assert info["k"] == pytest.approx(25 * TIMES**2 @ np.exp(-0.6 * TIMES), rel=1e-7)


def test_a_parameter_at_zero_in_huge_units():
    assert fn.information(lambda m: N(1e30 + m, 1e29), m=0)["m"] * 1e58 == pytest.approx(1)


@pytest.mark.parametrize(
    ("model", "data", "t"),
    [
        (lambda t: stats.bernoulli(1 - np.exp(-t)), [1], 1e-14),
        (lambda t: stats.bernoulli(t), [0, 0, 0], 1e-17),
        (lambda t: stats.bernoulli(expit(t)), [1, 1], 35),
        (lambda t: N(N.cdf(t)), [1], 8),
    ],
)
def test_curvature_that_is_lost_is_not_zero(model, data, t):
    with pytest.raises(NotAccurateError):
        fn.observed_information(model, data, t=t)


def test_stairs_are_refused_wherever_a_slope_is_taken():
    def coin(a):
        return stats.bernoulli(round(expit(a), 4))

    for function in fn.observed_information, fn.scores:
        with pytest.raises(ValueError, match="rounded into steps"):
            function(coin, [0, 1, 1], a=1)
    with pytest.raises(ValueError, match="`of` is rounded"):
        fn.cramer_rao(
            fn.information(N, loc=1, scale=2), of=lambda loc, scale: round(loc / scale, 4)
        )


@pytest.mark.parametrize("seed", range(5))
def test_kinks_nearby_are_not_taken_for_stairs(seed):
    random = np.random.default_rng(seed)
    knots, heights, x = np.arange(400) / 100, random.normal(size=400), random.uniform(0, 1, 3)
    slopes = np.diff(heights)[np.searchsorted(knots, x + 1.5) - 1] * 100
    info = fn.information(lambda t: N(np.interp(x + t, knots, heights)), t=1.5)
    assert info["t"] == pytest.approx(slopes @ slopes, rel=1e-8)


@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
def test_a_complex_vector_is_refused():
    with pytest.raises(ValueError, match="real and imaginary"):
        fn.information(lambda t: stats.multivariate_normal(np.exp([1j * t, 0])), t=0.3)


@pytest.mark.parametrize("t", np.geomspace(1e-10, 1e-3, 15))
def test_lost_digits_are_owned_up_to(t):
    try:
        info = fn.information(lambda t: stats.bernoulli(1 - np.exp(-t)), t=t)
    except ValueError:
        assert t < 1e-8
    else:
        assert info["t"] == pytest.approx(1 / np.expm1(t), rel=3 * info.error)


def test_rows_that_are_almost_certain_do_not_refuse_a_sample():
    x = np.linspace(-60, 60, 1201)
    info = fn.information(lambda a, b: stats.bernoulli(expit(a + b * x)), a=0.5, b=1)
    design, weight = np.vander(x, 2, increasing=True), expit(0.5 + x) * expit(-0.5 - x)
    np.testing.assert_allclose(info, design.T * weight @ design, rtol=1e-7)


def test_a_chirp_whose_phase_turns_many_times():
    f = np.linspace(2, 500, 200)

    def chirp(mass, time, phase, size):
        turn = 2 * np.pi * f * time - phase + 3 / 128 * (np.pi * mass * 4.925491e-6 * f) ** (-5 / 3)
        h = size * f ** (-7 / 6) * np.exp(1j * turn)
        return N(np.concatenate([h.real, h.imag]), 1e-23)

    bound = fn.cramer_rao(fn.information(chirp, mass=1.2, time=0, phase=0.3, size=1e-20))
    expected = [7.74268e-9, 3.00827e-5, 5.65108e-3, 1.97401e-23]
    np.testing.assert_allclose(bound.standard_errors, expected, rtol=5e-6)


@pytest.mark.parametrize("centre", [0, 1e3, 1e6, 1e8])
def test_the_curvature_of_a_line_far_from_zero_has_an_honest_error(centre):
    z = np.linspace(-5, 5, 21)
    line = np.exp(-(z**2) / 2)
    info = fn.observed_information(
        lambda c: N(np.exp(-((centre + z - c) ** 2) / 2)), line, c=centre
    )
    assert info["c"] == pytest.approx(z**2 @ line**2, rel=info.error)


def test_the_curvature_of_a_network_whose_output_weight_is_zero():
    x = np.linspace(-2, 2, 50)
    y, hidden = x > 0.5, np.tanh(x)
    info = fn.observed_information(
        lambda a, v: stats.bernoulli(expit(v * np.tanh(a * x))), y, a=1, v=0
    )
    across = -(y - 0.5) @ (x * (1 - hidden**2))
    np.testing.assert_allclose(info, [[0, across], [across, hidden @ hidden / 4]], rtol=1e-7)


def test_threads_agree_and_leave_the_warning_filters_alone():
    before = list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda c: fn.information(stats.fisk, c=c)["c"], range(1, 25)))
    np.testing.assert_allclose(found, (np.pi**2 + 3) / 9 / np.arange(1, 25) ** 2, rtol=1e-8)
    assert warnings.filters == before


def test_results_can_be_pickled():
    info = fn.information(lambda w: N(w[0], w[1]), w=[1, 2])
    for result in info, fn.cramer_rao(info):
        assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


def test_a_flat_stretch_that_ends_in_an_overflow_is_not_a_stair():
    assert fn.information(lambda k: N(np.exp(-k * 7.5e8)), k=1)["k"] == 0
    assert fn.information(lambda p: N(1 + np.float64(0) ** p), p=2)["p"] == 0

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, linalg, special, stats

import fishernotes as fn

KNOWN = [
    (stats.norm, ("loc", "scale"), (0, 0.1), (10, 0.1), 12.045695640447),
    (stats.gamma, ("a", "scale"), (2, 1), (5, 2), 2.603079491080),
    (stats.gamma, ("a", "scale"), (0.3, 1), (20, 0.1), 3.794666422581),
    (stats.gamma, ("a", "scale"), (50, 0.02), (50, 2), 9.172769908730),
    (stats.gamma, ("a", "scale"), (0.1, 0.01), (100, 10), 8.922623060290),
    (stats.beta, ("a", "b"), (2, 3), (5, 1), 2.166661127237),
    (stats.beta, ("a", "b"), (0.5, 0.5), (20, 5), 2.634499875835),
    (stats.beta, ("a", "b"), (1, 50), (50, 1), 6.370757727845),
    (stats.beta, ("a", "b"), (0.1, 100), (100, 0.1), 5.821712332085),
]


def between(model, names, start, end):
    return fn.geodesic(model, *(dict(zip(names, point, strict=True)) for point in (start, end)))


def half_plane(start, end, across=1, up=2):
    """The distance under the metric (across dμ² + up dσ²) / σ²."""
    (mu1, sigma1), (mu2, sigma2) = start, end
    squared = across / up * (mu2 - mu1) ** 2 + (sigma2 - sigma1) ** 2
    return 2 * np.sqrt(up) * np.arcsinh(np.sqrt(squared / (4 * sigma1 * sigma2)))


def coins(a, b):
    return 2 * abs(np.arcsin(np.sqrt(b)) - np.arcsin(np.sqrt(a)))


@pytest.mark.parametrize(("model", "names", "start", "end", "distance"), KNOWN)
def test_known_distances(model, names, start, end, distance):
    assert between(model, names, start, end).length == pytest.approx(distance, abs=1e-7)


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ((0, 1), (0, 50)),
        ((0, 1), (1e-9, 1)),
        ((5, 2), (5, 2 + 1e-9)),
        ((3e-12, 1e-12), (-1e-12, 2e-12)),
        ((1e9, 1e8), (2e9, 3e7)),
        ((1e6, 0.5), (1e6 + 3, 1)),
        ((0, 1e-3), (100, 10)),
        ((0, 1), (1000, 1)),
    ],
)
def test_normals_near_and_far_in_any_units(start, end):
    route = between(stats.norm, ("loc", "scale"), start, end)
    assert route.length == pytest.approx(half_plane(start, end), rel=1e-7, abs=0)


@pytest.mark.parametrize(("family", "across", "up"), [("cauchy", 0.5, 0.5), ("laplace", 1, 1)])
def test_other_half_planes(family, across, up):
    start, end = np.random.default_rng(7).uniform([-5, 0.1], [5, 3], (2, 2))
    route = between(getattr(stats, family), ("loc", "scale"), start, end)
    assert route.length == pytest.approx(half_plane(start, end, across, up), rel=1e-7)


@pytest.mark.parametrize(
    ("model", "start", "end", "distance"),
    [
        (lambda x: stats.bernoulli(x), 1e-6, 0.999, coins(1e-6, 0.999)),
        (lambda x: stats.binom(25, x / 100), 99, 20, 5 * coins(0.2, 0.99)),
        (lambda x: stats.bernoulli(x / (1 + x)), 0.25, 99, coins(0.2, 0.99)),
        (lambda x: stats.bernoulli(special.expit(x)), -np.log(4), np.log(99), coins(0.2, 0.99)),
        (lambda x: stats.poisson(x), 0.01, 100, 19.8),
        (lambda x: stats.expon(scale=-1 / x), -1e-3, -1e3, np.log(1e6)),
        (lambda x: stats.expon(scale=x + 273), -272, 727, np.log(1000)),
        (lambda x: stats.norm(0, math.sqrt(x)), 1, 100, np.sqrt(2) * np.log(10)),
        (lambda x: stats.Normal(mu=x, sigma=2), -3, 5, 4),
    ],
)
def test_one_parameter_with_any_edges(model, start, end, distance):
    assert between(model, "x", [start], [end]).length == pytest.approx(distance, rel=1e-7)


def test_a_correlation():
    def pair(rho):
        return stats.multivariate_normal([0, 0], [[1, rho], [rho, 1]])

    distance, _ = integrate.quad(lambda rho: np.hypot(1, rho) / (1 - rho**2), -0.5, 0.95)
    assert between(pair, ["rho"], [-0.5], [0.95]).length == pytest.approx(distance, rel=1e-7)


def test_an_edge_that_moves_with_another_parameter():
    def ordered(low, high):
        return stats.norm((low + high) / 2, (high - low) / 2)

    route = between(ordered, ("low", "high"), (-3, -1), (1, 3))
    assert route.length == pytest.approx(half_plane((-2, 1), (2, 1)), rel=1e-7)


def test_an_edge_at_both_ends_that_is_not_there_in_between():
    def notched(mu, sigma):  # the geodesic peaks at √3, just above the cap
        return stats.norm(mu, np.where((sigma < 1.73) | (abs(mu) < 0.3), sigma, np.nan))

    route = between(notched, ("mu", "sigma"), (-2, 1), (2, 1))
    assert route.length == pytest.approx(half_plane((-2, 1), (2, 1)), rel=1e-7)


@pytest.mark.parametrize(
    ("start", "end"),
    [((3.68, 2.58, 0.26), (0.28, 0.54, -0.367)), ((1.51, 2.84, -1.85), (3.92, 0.51, 0.4))],
)
def test_covariance_matrices_whose_entries_are_strongly_coupled(start, end):
    def pair(a, b, c):
        return stats.multivariate_normal([0, 0], [[a, c], [c, b]])

    ratios = linalg.eigvalsh(pair(*start).cov, pair(*end).cov)
    distance = np.linalg.norm(np.log(ratios)) / np.sqrt(2)
    assert between(pair, "abc", start, end).length == pytest.approx(distance, rel=1e-7)


def test_a_straight_path_along_a_ridge_is_not_taken_for_the_shortest():
    def ridge(x, y):
        return stats.norm(np.where([True, False], x, y), 1 + y**2)

    on, beside = (between(ridge, "xy", (-5, y), (5, y)).length for y in (0, 1e-4))
    assert on == pytest.approx(beside, abs=1e-3)
    assert on < 8


def test_a_gentle_ridge_is_left_however_precise_the_data():
    def ridge(x, y):
        return stats.norm(np.where([True, False], x, y), 1e-4 * (1 + 0.03 * y**2))

    assert between(ridge, "xy", (-7, 0), (7, 0)).length < 0.98 * 14e4


def test_ends_almost_opposite_on_a_sphere():
    def sphere(east, north):  # Every way round is nearly as short, so the energy is almost level.
        level = np.cos(north) * np.where([False, True, False], np.cos(east), np.sin(east))
        return stats.norm(np.where([True, False, False], np.sin(north), level))

    route = between(sphere, ("east", "north"), (0, 0.02), (3.12, 0))
    assert route.length == pytest.approx(np.arccos(np.cos(0.02) * np.cos(3.12)), rel=1e-6)


def test_a_faint_model_is_still_curved():
    def polar(r, angle):
        return stats.norm(r * np.cos(angle - np.array([0, np.pi / 2])), 1e9)

    route = between(polar, ("r", "angle"), (1, 0), (1, np.pi / 2))
    assert route.length == pytest.approx(np.sqrt(2) / 1e9, rel=1e-7, abs=0)


@pytest.mark.parametrize(("start", "end"), [(0, 1000), (1000, 1), (-3000, 371.5)])
def test_a_narrow_step_on_the_way(start, end):
    def mean(c):
        return c / 1000 + special.expit(3 * (c - 370))

    route = between(lambda c: stats.norm(mean(c)), "c", [start], [end])
    assert route.length == pytest.approx(abs(mean(end) - mean(start)), rel=1e-7)
    t = np.linspace(0, 1, 9)
    assert mean(route.path(t)["c"]) == pytest.approx(
        np.interp(t, [0, 1], mean(np.r_[start, end])), abs=1e-4
    )


def test_a_narrow_wall_is_never_stepped_over():
    def walled(a, b):
        return stats.norm(np.where([True, False], a / 1000 + special.expit(3 * (a - 370)), b))

    with pytest.raises(ValueError, match="did not converge"):
        between(walled, "ab", (0, 0), (1000, 1))


def test_a_normal_with_nine_parameters():
    def normal(mean, entries):
        half = np.zeros((3, 3))
        half[np.tril_indices(3)] = entries
        return stats.multivariate_normal(mean, half + np.tril(half, -1).T)

    unit = np.eye(3)[np.tril_indices(3)]
    route = between(normal, ("mean", "entries"), ([0] * 3, 0.3 * unit), ([0.5] * 3, 0.6 * unit))
    assert route.length == pytest.approx(1.5303358, abs=2e-7)


def test_arrays_keep_their_shapes():
    start, end = np.array([[1, 4], [9, 16]]), np.array([[4, 4], [1, 25]])
    route = fn.geodesic(stats.poisson, {"mu": fn.vector(start)}, {"mu": fn.vector(end)})
    route = pickle.loads(pickle.dumps(route))
    assert route.length == pytest.approx(2 * np.sqrt(6), rel=1e-7)
    assert route.path([0, 0.5, 1])["mu"].shape == (3, 2, 2)
    assert route.path(0.5)["mu"] == pytest.approx(np.array([[2.25, 4], [4, 20.25]]), rel=1e-3)


@pytest.mark.parametrize("end", [0.1 + 0.2, 0.3 + 1e-12, 0.3 - 1e-5])
def test_one_parameter_that_barely_moves(end):
    route = between(stats.norm, ["loc"], [0.3], [end])
    assert route.length == pytest.approx(abs(end - 0.3), rel=1e-7, abs=0)


@pytest.mark.parametrize("year", [0, 2020])
def test_a_regression_with_three_parameters(year):
    x, intercept = year + np.array([0, 1, 2, 5]), 2 + 1.5 * year
    route = between(
        lambda a, b, s: stats.norm(a + b * x, s), "abs", (0, 1, 1), (intercept, -0.5, 2)
    )
    shift = np.sqrt(np.mean((intercept - 1.5 * x) ** 2))
    assert route.length == pytest.approx(2 * half_plane((0, 1), (shift, 2)), rel=1e-7)


def test_distance_ignores_direction_and_coordinates():
    def by_moments(mean, sd):
        return stats.gamma((mean / sd) ** 2, scale=sd**2 / mean)

    route = between(by_moments, ("mean", "sd"), (10, np.sqrt(20)), (2, np.sqrt(2)))
    assert route.length == pytest.approx(2.603079491080, rel=1e-7)


def test_the_path_is_the_half_ellipse_at_constant_speed():
    route = fn.geodesic(stats.norm, {"loc": -2, "scale": 1}, {"scale": 1, "loc": 2})
    t = np.linspace(0, 1, 21)
    mu, sigma = route.path(t).values()
    assert mu**2 / 2 + sigma**2 == pytest.approx(3, abs=1e-4)
    assert half_plane((-2, 1), (mu, sigma)) == pytest.approx(t * route.length, abs=1e-4)
    assert (route.path(0), route.path(1)) == (route.start, route.end)
    assert route.path([[0, 1]])["loc"].tolist() == [[-2, 2]]
    assert route.path([])["loc"].shape == (0,)
    assert stats.norm(**route.path(0.5)).std() == pytest.approx(np.sqrt(3), abs=1e-4)
    assert repr(route) == "Geodesic of length 3.24199 from (loc=-2, scale=1) to (loc=2, scale=1)"


def test_equal_ends():
    route = fn.geodesic(stats.gamma, {"a": 2, "scale": 3}, pd.Series({"scale": 3, "a": 2}))
    assert route.length == 0
    assert route.path([0, 0.3])["scale"].tolist() == [3, 3]


@pytest.mark.parametrize("t", [-0.1, [0.5, 2], np.nan])
def test_the_path_ends_at_its_ends(t):
    with pytest.raises(ValueError, match="from 0 to 1"):
        fn.geodesic(stats.norm, {"loc": 0}, {"loc": 1}).path(t)


def test_a_geodesic_that_leaves_the_model_does_not_converge():
    def capped(mu, sigma):
        return stats.norm(mu, np.where(sigma < 1.2, sigma, np.nan))

    with pytest.raises(ValueError, match="did not converge"):
        between(capped, ("mu", "sigma"), (-2, 1), (2, 1))


def test_ends_in_separate_parts_of_a_model_do_not_converge():
    with pytest.raises(ValueError, match="did not converge"):
        between(lambda x: stats.norm(0, x**2 - 1), "x", [-2], [2])


def test_a_model_that_is_not_regular():
    with pytest.raises(fn.NotRegularError):
        fn.geodesic(stats.uniform, {"scale": 1}, {"scale": 2})


def test_a_model_that_is_not_identified():
    with pytest.raises(fn.NotIdentifiedError):
        between(lambda a, b: stats.norm(a + b), "ab", (0, 0), (1, 2))


@pytest.mark.parametrize(
    ("start", "end", "message"),
    [
        ((2, 1), (5, 2), "dictionary"),
        ({}, {}, "give a value"),
        ({"a": 2, "scale": 1}, {"a": 5}, "same parameters"),
        ({"a": 2}, {"a": fn.vector([3, 4])}, "same parameters"),
        ({"a": np.nan}, {"a": 3}, "`a` must be finite"),
        ({"a": "2"}, {"a": 3}, "`a` must be real numbers"),
        ({"a": 2}, {"a": -1}, "-1"),
        ({"a": 2, "rate": 1}, {"a": 3, "rate": 2}, "rate"),
    ],
)
def test_bad_ends(start, end, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fn.geodesic(stats.gamma, start, end)


@pytest.mark.parametrize("place", [0.4, 0.123456])
def test_a_jump_on_the_way_is_refused(place):
    def model(c):
        return stats.norm(c + (c > place) / 10)

    with pytest.raises(ValueError, match="jumps near"):
        fn.geodesic(model, {"c": 0}, {"c": 1})
    with pytest.raises(ValueError, match="jumps near"):
        fn.jeffreys_prior(model, c=(0, 1))


@pytest.mark.parametrize("width", [1e-5, 1e-8])
def test_a_steep_rise_is_not_a_jump(width):
    def model(c):
        return stats.norm(c + np.tanh((c - 0.4321) / width))

    assert fn.geodesic(model, {"c": 0}, {"c": 1}).length == pytest.approx(3)


def test_a_jump_on_an_endless_range_is_refused():
    with pytest.raises(ValueError, match="jumps near"):
        fn.jeffreys_prior(lambda t: stats.norm(np.arctan(t) + (t > 1)), t=(0, np.inf))


def test_an_end_where_a_chance_has_few_digits():
    route = fn.geodesic(lambda b: stats.bernoulli(1 / (1 + np.exp(-b))), {"b": 0}, {"b": 25})
    assert route.length == pytest.approx(np.pi / 2 - 2 * np.exp(-12.5))

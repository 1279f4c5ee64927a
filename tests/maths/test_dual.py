"""Dual numbers give the same information as differences, or step aside."""

import math
from math import exp

import numpy as np
import pytest
from scipy import special, stats

import fishernotes as fn
from fishernotes.maths import dual, tangent

X = np.array([0.5, 1, 2])


@pytest.mark.parametrize("ufunc", dual._PARTIALS, ids=lambda ufunc: ufunc.__name__)
def test_each_derivative_agrees_with_differences(ufunc, monkeypatch):
    def model(a, b):
        return stats.norm(ufunc(*[a * X, b + X][: ufunc.nin]) + a + 2 * b)  # so that signs matter

    grid = {"a": [0.3, 1.7], "b": 0.8}
    with monkeypatch.context() as patch:
        patch.delattr(tangent, "by_differences")
        exact = fn.information(model, **grid)
    monkeypatch.setattr(tangent, "_by_duals", lambda *_: None)
    np.testing.assert_allclose(exact.matrix, fn.information(model, **grid).matrix, rtol=1e-9)


def forgiving(t):
    try:
        scale = np.exp(float(t))
    except Exception:
        scale = 5.0
    return stats.norm(0, scale)


@pytest.mark.parametrize(
    ("model", "truth"),
    [
        (forgiving, [2, 2]),
        (lambda t: stats.norm(t if t else 0 * t + t), [1, 1]),
        (lambda t: stats.norm(t if t < 0.5 else 3 * t), [1, 9]),
        (lambda t: stats.norm(math.log(2 + t, 2)), (np.log(2) * np.array([2, 3])) ** -2),
        (lambda t: stats.norm(np.where(t * X > 0.7, t, 2 * t)), [12, 6]),
        (lambda t: stats.norm(t * ((t > -1) + (t > 0.5))), [1, 1]),
        (lambda t: stats.norm(t, t > -1), [1, 1]),
        (lambda t: stats.norm(np.sum(t * X)), [3.5**2] * 2),
        (lambda t: stats.norm(np.where(X > 1, t, 2 * t)), [9, 9]),
        (lambda t: stats.norm(t * X[:, None], X), [(X**2).sum() * (X**-2).sum()] * 2),
    ],
)
def test_other_models_are_still_answered(model, truth):
    np.testing.assert_allclose(fn.information(model, t=[0, 1]).matrix.ravel(), truth, rtol=1e-9)


def careful(t, *, rate=2):
    if t <= -1:
        raise ValueError("too small")
    return stats.norm(0, max(math.exp(rate * t), 1e-9) * exp(t) * math.pi)


def grown(t):
    return math.exp(t)


def test_the_math_module_and_plain_branches_need_no_differences(monkeypatch):
    monkeypatch.delattr(tangent, "by_differences")
    np.testing.assert_allclose(fn.information(careful, t=[0, 1, 2]).matrix, 18, rtol=1e-14)
    bent = fn.information(lambda t: stats.norm(np.where(t > 0, t, 3 * t)), t=[-1, 1])
    assert bent.matrix.ravel().tolist() == [9, 1]
    forked = fn.information(lambda t: stats.norm(t if t < 0 else grown(t)), t=[1, -1, 2, -2])
    np.testing.assert_allclose(forked.matrix.ravel(), np.exp([2, 0, 4, 0]), rtol=1e-14)
    assert careful.__globals__["math"] is math


@pytest.mark.parametrize(
    "mean", [lambda t: max(t, 1), lambda t: np.minimum(t, 1), lambda t: t if t < 1 else 2 * t - 1]
)
def test_a_corner_anywhere_in_a_grid_is_refused(mean):
    with pytest.raises(fn.NotRegularError, match=r"not differentiable.*At t=1\."):
        fn.information(lambda t: stats.norm(mean(t)), t=[3, 2, 1])


@pytest.mark.parametrize(
    ("chance", "truth", "values"),
    [
        (special.expit, lambda t: 0.25 / np.cosh(t / 2) ** 2, np.linspace(5, 20, 16)),
        (lambda t: t / (1 + t), lambda t: 1 / t / (1 + t) ** 2, np.geomspace(10, 1e8, 16)),
        (lambda t: 1 - np.exp(-t), lambda t: 1 / np.expm1(t), np.geomspace(1e-9, 1, 16)),
        (lambda t: 1 - t, lambda t: 1 / t / (1 - t), np.geomspace(1e-8, 0.1, 16)),
    ],
)
def test_the_error_counts_the_digits_that_a_model_loses(chance, truth, values):
    for t in values:
        info = fn.information(lambda t: stats.bernoulli(chance(t)), t=t)
        assert abs(info.matrix.item() / truth(t) - 1) <= max(info.error, 1e-14)


@pytest.mark.parametrize(
    "chance",
    [
        special.expit,
        lambda t: 1 / (1 + np.exp(-t)),
        lambda t: np.exp(t) / (1 + np.exp(t)),
        lambda t: 1 - special.expit(-t),
    ],
)
def test_a_chance_near_one_keeps_its_digits(chance):
    t = np.array([-3, 0.1, 20, 37, 200])
    info = fn.information(lambda t: stats.binom(4, chance(t)), t=t)
    np.testing.assert_allclose(info.matrix.ravel(), np.cosh(t / 2) ** -2, rtol=1e-11)


def test_a_ratio_that_only_looks_like_odds_is_not_turned_round():
    info = fn.information(lambda a, b: stats.bernoulli(a / (b + 1)), a=1e5, b=1e5)
    assert info.matrix[0, 0] == pytest.approx(1e-5)


def test_a_mean_that_has_rounded_to_its_limit_still_has_a_slope():
    info = fn.information(lambda t: stats.norm(special.expit(t)), t=40)
    np.testing.assert_allclose(info.matrix, np.exp(-80))

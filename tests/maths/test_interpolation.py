"""Interpolation takes few values of a smooth function, and declines any other."""

import numpy as np
import pytest

from fishernotes.maths.interpolation import interpolate

SHAPES = np.linspace(0.05, 0.9, 1000)


def matrices(function, counts):
    def compute(a):
        counts.append(len(a))
        return np.array([[function(a), -a], [-a, 9 + a]]), np.full(len(a), 1e-12)

    return compute


@pytest.mark.parametrize("domain", [(0, 1), (0, np.inf), (-np.inf, np.inf)])
def test_a_smooth_function_is_matched_from_a_few_values(domain):
    counts = []
    compute = matrices(lambda a: 1 + np.sin(a), counts)
    found, errors = interpolate(compute, SHAPES, domain)
    assert sum(counts) <= 41
    assert np.abs(found / compute(SHAPES)[0] - 1).max() < errors.max() < 1e-8


@pytest.mark.parametrize(
    "function", [lambda a: 1 + abs(a - 0.3), lambda a: 1 + 1e-6 * (a > 0.5), lambda a: 0 * a]
)
def test_a_kink_a_step_or_a_zero_is_declined(function):
    with np.errstate(all="ignore"):
        assert interpolate(matrices(function, []), SHAPES, (0, 1)) is None

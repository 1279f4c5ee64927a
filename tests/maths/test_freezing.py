"""Deferred freezing changes nothing that a model, or anyone else, can see."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats

import fishernotes as fn
from fishernotes.maths.freezing import call


@pytest.mark.parametrize(
    ("family", "args"), [(stats.genpareto, (-0.5, 1)), (stats.binom, (9, 0.2))]
)
def test_a_deferred_distribution_behaves_as_a_frozen_one(family, args):
    frozen = family(*args)
    for use in lambda d: d, copy.deepcopy, lambda d: pickle.loads(pickle.dumps(d)):
        deferred = use(call(family, *args))
        assert isinstance(deferred, type(frozen))
        assert (deferred.a, deferred.b, deferred.mean()) == (frozen.a, frozen.b, frozen.mean())
        assert deferred.dist is not family
        assert not hasattr(deferred, "missing")


def test_scipy_is_left_as_it_was_even_if_the_model_fails():
    before = type(stats.norm()), type(stats.poisson(1))
    with pytest.raises(TypeError, match="unexpected keyword"):
        fn.information(lambda m: stats.norm(mean=m), m=1)
    assert (type(stats.norm()), type(stats.poisson(1))) == before


def test_another_thread_freezes_as_usual_while_a_model_runs():
    with ThreadPoolExecutor(1) as pool:
        assert type(call(lambda: pool.submit(stats.norm).result())) is type(stats.norm())


def test_a_model_may_use_a_frozen_distribution_in_its_own_sums():
    probit = fn.information(lambda t: stats.bernoulli(stats.norm(0, 2).cdf(t)), t=0)
    np.testing.assert_allclose(probit.matrix, 1 / (2 * np.pi))

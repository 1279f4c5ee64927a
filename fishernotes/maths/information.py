"""Fisher information: the mean squared score, which is also the expected curvature.

`mean_squared_score`, at the top of `engine/scores.py`, carries out that definition. `measure`, in
`engine/chain.py`, applies it to the family's own parameters and carries the result to the user's.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .engine import ACCURACY, Array
from .engine.chain import measure_or_redo
from .engine.likelihood import Likelihood
from .engine.matrices import Matrices
from .engine.model import Function, Marked, Model, check_size, prepare
from .engine.regularity import inaccurate
from .errors import NotAccurateError
from .results import Information

MAX_OBSERVED_GRID = 10_000


@np.errstate(all="ignore")
def information(model: Function, /, **parameters: ArrayLike | Marked) -> Information:
    r"""The expected Fisher information of a model: the mean squared score (Fisher, 1925).

    .. math:: I_{ij}(\theta) = \mathrm{E}\left[\partial_i \log p(X; \theta)\,
              \partial_j \log p(X; \theta)\right]

    Parameters
    ----------
    model : callable
        A `scipy.stats` family, or any function from named parameters to a SciPy distribution:
        classic or new, your own subclass, a `Mixture`, a multivariate normal, a multinomial, or
        one that is `censored` or `grouped`. An array-valued distribution is a sample of
        independent observations, whose information adds up.
    **parameters : float or array_like
        The value of each unknown parameter. To treat one as known, fix it in a lambda. An array is
        one parameter if the model only takes it whole (`X @ w`, `w[0]`), and a grid if the model
        takes single numbers; grids broadcast together. If it could be either, mark it with
        `vector` or `grid`.

    Returns
    -------
    Information
        With `matrix`, of shape (..., k, k); the `names` of its rows; and `error`, an estimate of
        its relative error, which is at most 1e-6. It is per observation, or for the whole sample
        if the model is array-valued.

    Raises
    ------
    NotRegularError
        If a parameter moves an edge or jump of the density that holds too much probability, sits
        on the edge of its domain, takes whole numbers only, or has infinite information.
    ValueError
        If a name is unknown, a value is outside its domain, or an error of 1e-6 cannot be reached.
        Also past the limits: 1,000 parameters, 1,000,000 grid points, 100,000,000 grid points ×
        observations, or a discrete distribution spread over more than 1,048,576 values (the
        Poisson, binomial and geometric have no such limit, and a power-law tail is extrapolated).
    TypeError
        If `model` is a frozen distribution, or does not return a distribution.

    Examples
    --------
    >>> import numpy as np
    >>> import fishernotes as fn
    >>> from scipy import stats
    >>> print(fn.information(stats.gamma, a=5, scale=2))
    Fisher information per observation, at a = 5, scale = 2
                  a  scale
    a      0.221323    0.5
    scale       0.5   1.25
    >>> # Any parametrisation is a lambda, and an array of values is a grid.
    >>> coin = lambda odds: stats.bernoulli(odds / (1 + odds))
    >>> print(fn.information(coin, odds=[1, 3]).matrix.round(4).tolist())
    [[[0.25]], [[0.0208]]]
    >>> # An array that the model takes whole is one parameter.
    >>> X = np.array([[1, 0], [1, 1], [1, 2]])
    >>> print(fn.information(lambda w: stats.norm(X @ w, 1), w=[0, 1]))
    Fisher information of the whole sample (n = 3), at w[0] = 0, w[1] = 1
          w[0]  w[1]
    w[0]     3     3
    w[1]     3     5
    """
    checked, points, grid = prepare(model, parameters, wary=True)
    matrices = accurate(measure_or_redo(checked, points), checked, points)
    size = checked.first.size if checked.first.shape else None
    return named(matrices, checked, points, grid, size)


@np.errstate(all="ignore")
def observed_information(
    model: Function, data: Any, /, **parameters: ArrayLike | Marked
) -> Information:
    r"""The observed information of a whole sample: the curvature of its log-likelihood.

    .. math:: j_{ab}(\theta) = -\sum_{t=1}^n \partial_a \partial_b \log p(x_t; \theta)

    Away from a maximum of the likelihood it need not be positive definite (Efron and Hinkley,
    1978). Its cost grows as the square of the number of parameters.

    Parameters
    ----------
    model : callable
        As for `information`.
    data : array_like or scipy.stats.CensoredData
        Independent observations. An array-valued model needs one for each of its entries, and a
        multivariate normal or a multinomial one in each row.
    **parameters : float or array_like
        As for `information`, and usually the estimates. A grid has at most 10,000 points.

    Returns
    -------
    Information
        For the whole sample, so `cramer_rao` needs no `n`. Where the curvature passes through
        zero, its `error` is below 1e-6 only beside the squared scores, and not beside itself.

    Raises
    ------
    NotRegularError
        If the support moves with a parameter as a uniform's does, or the log-likelihood has its
        curvature in kinks, as for the location of a Laplace distribution.
    ValueError
        If the data are empty, NaN, impossible under the model or of the wrong length; and for bad
        parameters or an error above 1e-6, as in `information`.

    Examples
    --------
    >>> import fishernotes as fn
    >>> from scipy import stats
    >>> print(fn.observed_information(stats.norm, [1, 2, 3, 4, 5], loc=3, scale=2**0.5))
    Observed information of the whole sample (n = 5), at loc = 3, scale = 1.41421
           loc  scale
    loc    2.5      0
    scale    0      5
    """
    checked, points, grid = prepare(model, parameters, wary=True)
    if len(points) > MAX_OBSERVED_GRID:
        raise ValueError(f"the grid has {len(points):,} points; the limit is {MAX_OBSERVED_GRID:,}")
    likelihood = Likelihood(checked, data)
    check_size(len(points), likelihood.size)
    matrices = Matrices.join([likelihood.curvature(point).reshape((1,)) for point in points])
    return named(matrices, checked, points, grid, likelihood.size, "observed")


@np.errstate(all="ignore")
def scores(model: Function, data: Any, /, **parameters: ArrayLike | Marked) -> Array:
    r"""Each observation's score, as an array of shape (observations, k).

    .. math:: s_{ta} = \partial_a \log p(x_t; \theta)

    The arguments and refusals are those of `observed_information`, with no grids. The columns are
    in the order of its `names`, and each is accurate to 1e-6 of its largest entry. The rows of
    `CensoredData` run exact, left-censored, right-censored, then intervals.

    Examples
    --------
    The empirical information, and the sandwich's standard error, which survives a wrong model:

    >>> import numpy as np
    >>> import fishernotes as fn
    >>> from scipy import stats
    >>> counts = [0, 0, 1, 2, 7]
    >>> s = fn.scores(stats.poisson, counts, mu=2)
    >>> print((s.T @ s).round(6))
    [[8.5]]
    >>> bread = fn.cramer_rao(fn.observed_information(stats.poisson, counts, mu=2)).covariance
    >>> print(np.sqrt(bread @ s.T @ s @ bread).round(4))
    [[1.1662]]
    """
    checked, (point,), _ = prepare(model, parameters, grids=False, wary=True)
    likelihood = Likelihood(checked, data)
    likelihood.check_regular(point)
    return likelihood.scores(point, np.eye(len(point)))


def accurate(matrices: Matrices, model: Model, points: Array) -> Matrices:
    """The information at these points, unless it breaks the promise of 1e-6 at one of them."""
    errors = matrices.relative_error()
    if not (good := np.isfinite(matrices.matrix).all(axis=(1, 2)) & (errors <= ACCURACY)).all():
        at = good.argmin()
        cause = str(inaccurate(errors[at]))
        if np.isinf(matrices.matrix[at]).any():
            cause = "the information is too large for floating point; change the units"
        elif model.kind and (edge := (model(points[at]).room() == 0).any(axis=-1).ravel()).any():
            cause = (
                f"observation {edge.argmax()} has a chance or mean that is on the edge of its "
                "domain, or rounds onto it, and so its information cannot be found. Move the "
                "parameters a little, add a background, or model the rarer outcome"
            )
        raise NotAccurateError(f"{cause}. (At {model.describe(points[at])}.)")
    return matrices


def named(
    matrices: Matrices,
    model: Model,
    points: Array,
    grid: tuple[int, ...],
    observations: int | None,
    kind: str = "expected",
) -> Information:
    values = dict(zip(model.names, points.T.reshape(-1, *grid), strict=True))
    return Information(
        matrices.reshape(grid), model.names, values, model.shapes, observations, kind
    )

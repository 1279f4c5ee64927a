"""Maximum likelihood for any model, or the reason that there is no estimate."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .ascent import LARGE, Ascent, climb
from .bounds import cramer_rao
from .distribution import Array, Model
from .expected import information
from .likelihood import Likelihood
from .model import prepare, quietly
from .observed import check_data
from .results import Information, Table
from .untangling import TANGLED, Frame, least_eigenvalue, untangle


class Iteration(NamedTuple):
    """One place on the way to the estimate."""

    estimate: dict[str, float]
    log_likelihood: float


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Table):
    """A maximum likelihood estimate, with its uncertainty and the steps that led to it.

    Attributes
    ----------
    estimate : dict
        The value of each parameter, by name.
    standard_errors : ndarray, shape (k,)
        In the same order, each allowing for the other parameters being unknown.
    covariance : ndarray, shape (k, k)
        The inverse of `information`.
    information : Information
        The whole sample's expected information at the estimate.
    log_likelihood : float
        The sample's, at the estimate.
    iterations : tuple of (estimate, log_likelihood)
        The start, then the place reached by each step.
    """

    estimate: dict[str, float]
    standard_errors: Array
    covariance: Array
    information: Information
    log_likelihood: float
    iterations: tuple[Iteration, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return self.information.names

    def _table(self) -> tuple[str, Sequence[str], Sequence[str], Array]:
        title = (
            f"Maximum likelihood fit (n = {self.information.observations:,}), "
            f"log-likelihood {self.log_likelihood:.6g}"
        )
        values = np.array(list(self.estimate.values()))
        values[np.abs(values) < 1e-7 * self.standard_errors] = 0  # all that is left is rounding
        columns = ["estimate", "standard error"]
        return title, self.names, columns, np.column_stack([values, self.standard_errors])


def fisher_scoring(model: Model, data: ArrayLike, /, **start: float) -> Fit:
    """Fit a model by maximum likelihood, with the steps θ ← θ + Iₙ(θ)⁻¹ Sₙ(θ).

    Sₙ is the sample's score and Iₙ its expected information. A step is shortened, lengthened or
    damped when the likelihood does not rise as promised. Where scoring slows down, Newton steps
    finish the climb; where it sticks, on a saddle or a kink, a simplex search takes a turn. If
    no peak is found, two warier climbs from the same start check that none was leapt over.

    Nearly collinear parameters are untangled before the climb, so a covariate needs no centring
    until its offset is a million times its spread.

    The estimate is a local maximum. If there may be several, compare fits from several starts.

    Parameters
    ----------
    model
        A SciPy family, or a function from named parameters to a SciPy distribution.
    data
        Independent observations. An array-valued model needs one for each of its members.
    **start
        A rough guess, one number, for each unknown parameter. The data must be possible there.

    Returns
    -------
    Fit
        With `estimate`, `standard_errors`, `covariance`, `information`, `log_likelihood` and
        `iterations`. The standard errors come from the expected information, as in R's ``glm``.
        A normal scale is estimated with divisor n, so a curve with k parameters has standard
        errors smaller by √((n − k) / n) than those of least-squares software.

    Raises
    ------
    ValueError
        If the data are separated, the maximum is on the boundary of the parameter space, or 200
        steps do not converge. The message says which.
    NotRegularError
        If the model has no Fisher information.
    NotIdentifiedError
        If the data cannot tell some of the parameters apart.

    Examples
    --------
    >>> import fishernotes as fn
    >>> from scipy import stats
    >>> fit = fn.fisher_scoring(stats.norm, [1, 2, 3, 4, 5], loc=0, scale=1)
    >>> fit
    Maximum likelihood fit (n = 5), log-likelihood -8.82756
           estimate  standard error
    loc           3        0.632456
    scale   1.41421        0.447214
    >>> round(fit.estimate["scale"] ** 2, 6)
    2.0
    """
    with quietly():
        named, points, grid = prepare(model, start)
        if grid:
            raise ValueError("a starting value is one number; give each unknown its own name")
        dist = named.checked(points[0])
        likelihood = Likelihood(named, check_data(data, dist), dist)
        ascent, frame = _climb(likelihood, points[0])
        path = [(frame.parameters(z), height) for z, height in ascent.path]
        if ascent.blind():
            cramer_rao(_information(likelihood, path[-1][0]))  # raises, naming the direction
        if not ascent.peak:
            failure = _failure(ascent, named.describe(path[-1][0]))
            if ascent.likelihood is not likelihood:
                failure.add_note("The parameters are also nearly collinear. Centre the covariates.")
            raise failure
        info = _information(likelihood, path[-1][0])
        covariance = _covariance(likelihood, path[-1][0], info)
    iterations = tuple(
        Iteration(dict(zip(named.names, point.tolist(), strict=True)), height)
        for point, height in path
    )
    estimate, height = iterations[-1]
    return Fit(dict(estimate), np.sqrt(np.diag(covariance)), covariance, info, height, iterations)


def _climb(likelihood: Likelihood, start: Array) -> tuple[Ascent, Frame]:
    """A climb, and the coordinates that it was made in."""
    zero = np.zeros(len(start))

    def untangled(point: Array, matrix: Array) -> tuple[Ascent, Frame] | None:
        if frame := untangle(likelihood, point, matrix):
            model = frame.model(likelihood.model)
            return climb(Likelihood(model, likelihood.data, likelihood.dist), zero), frame
        return None

    found = None
    with suppress(ValueError):  # The climb knows how to leave a start that has no information.
        _, matrix = likelihood.slope(start, rough=likelihood.size >= LARGE)
        if least_eigenvalue(matrix) < TANGLED**2:
            found = untangled(start, matrix)
    if found and found[0].peak:
        return found
    # The tangle may be only that of a bad start, and a start such as zero amplitude may hide one.
    plain = climb(likelihood, start)
    if plain.blind():
        found = found or untangled(plain.here.point, plain.matrices[-1])
    if found and not plain.peak and found[0].here.height > plain.here.height - 1:
        return found
    return plain, Frame(zero, np.eye(len(start)))


def _information(likelihood: Likelihood, point: Array) -> Information:
    """The whole sample's expected information."""
    model, size = likelihood.model, likelihood.size
    at = dict(zip(model.names, point, strict=True))
    quick = likelihood.quick_slope(point)
    # Nearly collinear parameters magnify the quick route's error, so they take the careful one.
    if quick and least_eigenvalue(quick[1]) > TANGLED:
        return Information(quick[1], model.names, 1e-7, at, size)
    info = information(model.function, **at)
    return replace(info, matrix=info.matrix * likelihood.repeats, observations=size)


def _covariance(likelihood: Likelihood, point: Array, info: Information) -> Array:
    if least_eigenvalue(info.matrix) < TANGLED and (
        frame := untangle(likelihood, point, info.matrix)
    ):
        return frame.axes @ frame.axes.T / frame.information
    return cramer_rao(info).covariance


def _failure(ascent: Ascent, where: str) -> ValueError:
    """Why a climb did not end on a peak."""
    likelihood, path = ascent.likelihood, ascent.path
    runaway = ascent.running_away()
    if runaway and not ascent.at_wall(1e-4) and _separated(likelihood, ascent.here.point):
        return ValueError(
            "the data are separated, so there is no finite estimate. Some outcomes can be "
            "predicted with certainty, and the likelihood rises for ever as the parameters grow "
            f"(stopped at {where}). Drop or merge the terms responsible, or use a prior"
        )
    if runaway or ascent.at_wall(1e-2):
        return ValueError(
            "the estimate runs to the edge of the parameter space. The likelihood rises all the "
            f"way to the boundary (stopped at {where}), where standard errors mean nothing. Fit "
            "the simpler model that lies there, or try another start in case of a peak elsewhere"
        )
    return ascent.refusal or ValueError(
        f"the fit did not converge: after {len(path) - 1} steps, {where} is not a maximum. "
        "Start nearer to the data, and check that the model is smooth in its parameters"
    )


def _separated(likelihood: Likelihood, point: Array) -> bool:
    """Whether a regression on counts has come to be certain of some of them."""
    regression = likelihood.dist.discrete and likelihood.dist.size > 1
    varied = np.ptp(likelihood.data) > 0
    return bool(regression and varied and likelihood.terms(point).max() > -1e-6)

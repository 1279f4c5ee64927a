"""Fisher information by its definition, the variance of the score."""

import numpy as np

from . import regularity
from .distribution import Array, Index
from .errors import NotAccurateError, inaccurate
from .integrand import Integrand
from .quadrature import expectation
from .survey import survey
from .variation import Variation


class ScoreMoments(Integrand):
    """The columns are 1, each score, and each product of two scores."""

    def __init__(self, variation: Variation) -> None:
        super().__init__(variation.dist)
        self.variation, self.k = variation, len(variation.names)
        self.pairs = np.array([(i, j) for i in range(self.k) for j in range(i, self.k)]).T
        self.squares = 1 + self.k + np.flatnonzero(self.pairs[0] == self.pairs[1])
        self.known = np.eye(1 + self.k)[0]
        self.columns = 1 + self.k + self.pairs.shape[1]
        self.undefined = np.zeros(self.k, dtype=bool)
        """Which scores did not exist where it matters."""
        self.overflowed = False

    def __call__(
        self, rows: Index, x: Array, log_density: Array, weights: Array | None
    ) -> tuple[Array, Array]:
        def tolerance(size: Array) -> Array:
            if self.too_slow():
                return np.full(size.shape, np.inf)
            size = size.reshape(self.k, -1)
            if weights is None:
                typical = np.sort(size[:, ::13])[:, size.shape[1] // 26, None]  # a quick median
                return np.asarray(3e-11 * np.maximum(size, typical / 16)).ravel()
            # Each point may take an equal share of the error in its distribution's variance.
            variance = np.array([np.bincount(rows, weights * s**2)[rows] for s in size])
            size = np.maximum(size, np.sqrt(variance))
            share = variance / (np.bincount(rows)[rows] * weights * size)
            return np.asarray(4e-10 * np.fmax(size, np.minimum(share, 2e8 * size))).ravel()

        if self.dist.discrete and (log_density == np.inf).any():
            raise NotAccurateError("the formula for the probabilities overflows; define `_logpmf`")
        estimate = self.variation.derivatives(rows, x, log_density, tolerance)
        score, error = estimate.value.reshape(self.k, -1), estimate.error.reshape(self.k, -1)
        if weights is not None and (lost := np.isnan(score)).any():
            # A continuous distribution loses a few points that round onto its edge.
            allowed = 1e-9 if self.dist.discrete else 0.5
            self.undefined |= [np.bincount(rows, weights * line).max() > allowed for line in lost]
        if weights is not None and not self.dist.discrete:
            # Right beside a cusp no step is short enough, and the error bounds nothing.
            spread = np.sqrt(
                [np.bincount(rows, weights * np.nan_to_num(s) ** 2)[rows] for s in score]
            )
            error[error > 0.1 * np.maximum(np.abs(score), spread)] = np.nan
        self.overflowed |= bool((np.abs(score) > 1e154).any())
        i, j = self.pairs
        product_error = (np.abs(score[i]) + error[i]) * error[j] + np.abs(score[j]) * error[i]
        return (
            np.vstack([np.ones_like(x), score, score[i] * score[j]]),
            np.vstack([np.zeros_like(x), error, product_error]),
        )

    def sizes(self, total: Array) -> Array:
        spread = np.sqrt(total[:, self.squares])
        i, j = self.pairs
        return np.hstack([np.ones((len(total), 1)), spread, spread[:, i] * spread[:, j]])

    def check_kinks(self, rows: Index, x: Array, spread: Array) -> None:
        self.check_defined()
        regularity.check_jumps(self.variation, rows, x, spread)

    def check_defined(self) -> None:
        if self.undefined.any():
            raise regularity.not_differentiable(self.variation.names[int(self.undefined.argmax())])


def score_variance(variation: Variation) -> tuple[Array, Array]:
    """The (k, k, rows) information along the variation's paths, and each row's relative error."""
    moments = ScoreMoments(variation)
    if regularity.check_edges(variation):  # The score grows without limit towards a moving edge.
        moments.negligible = 1e-200
    variation.suit_steps_to_mixture()
    integral = expectation(moments)
    error = moments.judge(integral)
    if variation.dist.from_cdf:  # Such a density is only noise in its tails.
        if (error > 1e-7).any():
            raise NotAccurateError(
                "a density that SciPy works out from `_cdf` keeps too few digits here. Define "
                "`_pdf` or `_pmf` too"
            )
        error = np.maximum(error, 1e-7)
    if (failed := error > 1e-6).any():
        _explain(moments, integral.total[failed.argmax()], integral.error[failed.argmax()])
        raise inaccurate(float(error.max()))
    for path, variances in enumerate(integral.total[:, moments.squares].T):
        if not variances.all():
            _confirm_no_information(variation, path, np.flatnonzero(variances == 0))
    i, j = moments.pairs
    matrix = np.empty((moments.k, moments.k, len(error)))
    matrix[i, j] = matrix[j, i] = integral.total[:, 1 + moments.k :].T
    return matrix, error


def _confirm_no_information(variation: Variation, path: int, rows: Index) -> None:
    """A score that was zero at every node must be zero in the farthest corners too."""
    if variation.dist.atoms is not None:
        return
    found = survey(variation.dist, rows)
    line, at = np.nonzero(np.isfinite(found.log_density))
    estimate = variation.derivatives(
        rows[line], found.x[line, at], found.log_density[line, at], lambda size: 1e-4 * size
    )
    if estimate.size.reshape(len(variation.names), -1)[path].any():
        raise NotAccurateError(
            f"the information about `{variation.names[path]}` is not zero, but lies wholly in "
            "outcomes too rare to integrate over"
        )


def _explain(moments: ScoreMoments, total: Array, error: Array) -> None:
    """Raise the error that says why an integral failed, if its columns show the cause."""
    moments.check_defined()
    if abs(total[0] - 1) > 1e-6 + 10 * error[0]:
        raise NotAccurateError(
            f"the probabilities add up to {total[0]:.7g}, not 1: the density is not normalised, "
            "or has a peak too narrow to find"
        )
    for j, name in enumerate(moments.variation.names):
        mean, variance = total[1 + j], total[moments.squares[j]]
        if variance == np.inf and moments.overflowed:
            raise NotAccurateError(
                f"the score for `{name}` is too large for floating point; change the units"
            )
        if variance == np.inf:
            raise regularity.infinite(name)
        if abs(mean) > 1e-4 * np.sqrt(variance) + 100 * error[1 + j]:
            raise regularity.refusal(
                name,
                f"the score for `{name}` does not average to zero: the support moves with it, or "
                "the density does not stay normalised",
            )

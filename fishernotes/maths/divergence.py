"""Kullback–Leibler divergence."""

from typing import Any

import numpy as np
from scipy import linalg, special

from .differences import EPS
from .distribution import Array, Classic, Distribution, Index, Multinormal, adapt
from .errors import NotAccurateError
from .integrand import Integrand
from .model import quietly
from .quadrature import expectation
from .survey import quartiles

_BATCH = 128


def kl_divergence(p: Any, q: Any) -> float | Array:
    r"""The Kullback–Leibler divergence from p to q, in nats.

    .. math:: \mathrm{KL}(p \,\|\, q) = \mathrm{E}_p\left[\log p(X) - \log q(X)\right]

    Parameters
    ----------
    p, q : SciPy distributions
        With their parameters given: both continuous, both discrete, or both multivariate normal.
        Array-valued ones broadcast together.

    Returns
    -------
    float or ndarray
        One divergence for each pair. It is infinite if p gives probability to values that q rules
        out, or if the mean above diverges. The relative error is usually below 1e-9, and never
        knowingly above 1e-6 (or 1e-15 in absolute terms, for laws that are almost the same).

    Raises
    ------
    ValueError
        If the two are of different kinds, a parameter is outside its domain, the accuracy cannot
        be reached, or a discrete p is spread over more than 1,048,576 values.
    TypeError
        If either is a family whose parameters have not been given.

    Examples
    --------
    >>> import fishernotes as fn
    >>> from scipy import stats
    >>> round(fn.kl_divergence(stats.poisson(2), stats.poisson(3)), 6)
    0.18907
    >>> fn.kl_divergence(stats.cauchy(), stats.norm())
    inf
    """
    with quietly():
        p, q = adapt(p), adapt(q)
        shape = _check_pair(p, q)
        if isinstance(p, Multinormal):
            return _multinormal(p, q)
        result = _exact(p, q)
        if result is None and not shape and (quick := _short_sum(p, q)):
            return quick
        if result is None:
            rows = np.arange(np.prod(shape, dtype=int))
            batches = np.split(rows, range(_BATCH, len(rows), _BATCH))
            result = np.concatenate([_integrate(*_pair(p, q, shape, b)) for b in batches]).reshape(
                shape
            )
    return np.array(np.broadcast_to(result, shape)) if shape else float(result)


def _check_pair(p: Distribution, q: Distribution) -> tuple[int, ...]:
    for name, dist in ("p", p), ("q", q):
        if np.isnan(dist.support()[0]).any():
            raise ValueError(f"{name} has a parameter that is NaN or outside its domain")
        if dist.size == 0:
            raise ValueError(f"{name} is an empty array of distributions")
    if p.discrete != q.discrete:
        raise ValueError(
            "one distribution is discrete and the other continuous; they must be alike"
        )
    if p.event_shape != q.event_shape:
        raise ValueError("p and q have different numbers of dimensions")
    try:
        return p.shape if p.shape == q.shape else np.broadcast_shapes(p.shape, q.shape)
    except ValueError:
        raise ValueError(f"p and q have mismatched lengths: {p.shape} and {q.shape}") from None


def _excess(t: Array) -> Array:
    """eᵗ − 1 − t, which is never negative, without cancellation near zero."""
    series = t**2 * np.polyval([1 / 5040, 1 / 720, 1 / 120, 1 / 24, 1 / 6, 1 / 2], t)
    return np.where(np.abs(t) < 0.01, series, np.expm1(t) - t)


def _counts(a: Array, b: Array, gap: Array) -> Array:
    """a log(a / b) − a + b, given b − a."""
    return np.where(np.abs(gap) < a / 2, a * _excess(np.log1p(gap / a)), special.kl_div(a, b))


def _exact(p: Distribution, q: Distribution) -> Array | None:
    """Formulas for the commonest pairs."""
    if not (isinstance(p, Classic) and isinstance(q, Classic) and p.name == q.name):
        return None
    a, b = p.values, q.values
    if p.name == "norm":
        ratio = a["scale"] / b["scale"]
        far = np.log(a["scale"]) - np.log(b["scale"])  # in case the ratio underflows
        spread = _excess(2 * np.where(ratio > 1e-300, np.log(ratio), far))
        return np.asarray((spread + ((a["loc"] - b["loc"]) / b["scale"]) ** 2) / 2)
    if (a["loc"] != b["loc"]).any():
        return None
    if p.name == "poisson":
        return _counts(a["mu"], b["mu"], b["mu"] - a["mu"])
    if p.name in ("bernoulli", "binom") and np.all(a.get("n", 1) == b.get("n", 1)):
        gap = b["p"] - a["p"]
        each = _counts(a["p"], b["p"], gap) + _counts(1 - a["p"], 1 - b["p"], -gap)
        return np.where(a.get("n", 1) == 0, 0, a.get("n", 1) * each)
    return None


def _short_sum(p: Distribution, q: Distribution) -> float | None:
    """The plain sum, if p has few likely values and there is nothing to be careful about."""
    if not (p.discrete and isinstance(p, Classic) and isinstance(q, Classic)):
        return None
    (lower, upper), (q_lower, q_upper) = p.support(), q.support()
    if not (-np.inf < q_lower <= lower and upper <= q_upper):
        return None
    for length in 512, 4096:
        x = lower + np.arange(min(length, float(upper - lower) + 1))
        log_p = p.log_density(x)
        mass = np.exp(log_p)
        if abs(mass.sum() - 1) < 1e-12:
            terms = mass * (log_p - q.log_density(x))
            spent = x[-1] == upper or np.abs(terms[-16:]).sum() < 1e-16
            if spent and 1e-3 + 1e9 * q.rounding() < (total := float(terms.sum())) < np.inf:
                return total
    return None


def _multinormal(p: Multinormal, q: Multinormal) -> float:
    root_p, root_q = (np.linalg.cholesky(dist.values["cov"]) for dist in (p, q))
    ratio = linalg.solve_triangular(root_q, root_p, lower=True)
    shift = linalg.solve_triangular(root_q, p.values["mean"] - q.values["mean"], lower=True)
    spread = _excess(2 * np.log(np.diag(ratio))).sum() + (np.tril(ratio, -1) ** 2).sum()
    return float(spread + shift @ shift) / 2


def _pair(
    p: Distribution, q: Distribution, shape: tuple[int, ...], rows: Index
) -> tuple[Distribution, Distribution]:
    """Some of the pairs, moved so that p has location 0 and scale 1 where that is possible."""
    p, q = (dist.members(shape, rows) for dist in (p, q))
    if not (isinstance(p, Classic) and isinstance(q, Classic)):
        return p, q
    loc, scale = p.values["loc"], p.values.get("scale", 1.0)

    def moved(dist: Classic) -> Classic:
        values = {**dist.values, "loc": (dist.values["loc"] - loc) / scale}
        if not dist.discrete:
            values["scale"] = dist.values["scale"] / scale
        return Classic(dist.family, values)

    return moved(p), moved(q)


class _LogRatio(Integrand):
    """The columns are 1, log(p / q), and that plus q / p − 1.

    The last has the same mean if q lies within p's reach, and does not cancel when q is near p.
    """

    columns, known = 3, np.ones(1)

    def __init__(self, p: Distribution, q: Distribution) -> None:
        super().__init__(p)
        self.others, self.rounding = (q,), p.rounding() + q.rounding()
        self.ruled_out = np.zeros(p.size, dtype=bool)
        """Rows in which q gives no probability to a value that p allows."""

    def __call__(
        self, rows: Index, x: Array, log_density: Array, weights: Array | None
    ) -> tuple[Array, Array]:
        other = self.others[0].log_density_at(rows, x)
        t = other - log_density
        noise = (EPS * (np.abs(other) + np.abs(log_density)) + self.rounding[rows]) * (t != 0)
        if (zero := other == -np.inf).any():
            self._look_into(rows[zero], x[zero], log_density[zero])
            # Where q has only underflowed, its log is unknown but matters little if p is tiny too.
            t[zero], noise[zero] = 0, 1e6
        near = np.minimum(t, 1)
        values = np.array([np.ones_like(t), -t, _excess(near)])
        return values, np.array([0 * t, noise, noise * np.where(zero, 1, np.abs(np.expm1(near)))])

    def _look_into(self, rows: Index, x: Array, log_density: Array) -> None:
        """Tell true zeros of q from underflow, by how its density behaves on the way to them."""
        q = self.others[0]
        order = np.argsort(-log_density)
        rows, first = np.unique(rows[order], return_index=True)
        if self.ruled_out[rows].all():
            return
        median = quartiles(q)[rows, 1]
        outside = x[order][first]
        inside = median = outside - np.rint(outside - median) if q.discrete else median
        lower, upper = (q.flat(edge)[rows] for edge in q.support())
        on_edge = (
            np.zeros(len(rows), dtype=bool)
            if q.discrete
            else np.isclose(outside, lower, 1e-14, 1e-300)
            | np.isclose(outside, upper, 1e-14, 1e-300)
        )
        for _ in range(4 if q.atoms is not None else 100):
            middle = inside + (np.trunc if q.discrete else np.asarray)((outside - inside) / 2)
            finite = q.log_density_at(rows, middle) > -np.inf
            inside, outside = np.where(finite, middle, inside), np.where(finite, outside, middle)
        last = q.log_density_at(rows, inside)
        overflows = (last < -1e300) & (self.dist.log_density_at(rows, inside) > -np.log(-last) - 5)
        # The mean is infinite only if p log q is not already levelling off where log q overflows.
        path = median + (inside - median) * np.array([[0.5], [0.75], [1]])
        heights = self.dist.log_density_at(rows, path) + np.log(-q.log_density_at(rows, path))
        if (overflows & (np.diff(heights, 2, axis=0)[0] < -1)).any():
            raise NotAccurateError("the log density of q overflows where p has probability")
        sudden = (last > (-10 if q.from_cdf else -600)) | (last == -np.inf)
        self.ruled_out[rows] |= ~on_edge & (overflows | sudden)

    def sizes(self, total: Array) -> Array:
        # Rounding in log p − log q leaves about 1e-16, however small the divergence.
        size = np.abs(total[:, 1:2])
        gentle = np.where(size < 1e-4, size + 1e-12, np.inf)  # It is needed only when small.
        return np.hstack([np.ones_like(size), size + 1e-5, gentle])


def _integrate(p: Distribution, q: Distribution) -> Array:
    (p_lower, p_upper), (q_lower, q_upper) = ([d.flat(e) for e in d.support()] for d in (p, q))
    slack = 8 * EPS * np.nan_to_num(np.abs([p_lower, p_upper]), posinf=0).max(axis=0)
    beyond = (p_lower < q_lower - slack) | (p_upper > q_upper + slack)
    if p.discrete:  # SciPy's support may include values of probability zero.
        tried = np.column_stack([p_lower, q_lower - 1, q_upper + 1, p_upper])
        outside = (tried < q_lower[:, None]) | (tried > q_upper[:, None])
        possible = (
            p.log_density_at(np.arange(p.size)[:, None], np.nan_to_num(tried, posinf=0, neginf=0))
            > -np.inf
        )
        beyond = (outside & possible & np.isfinite(tried)).any(axis=1)
    result = np.full(p.size, np.inf)
    if (rows := np.flatnonzero(~(beyond & (not q.circular)))).size:
        integrand = _LogRatio(p.members(p.shape, rows), q.members(q.shape, rows))
        integral = expectation(integrand)
        _, plain, gentle = integral.total.T
        infinite = integrand.ruled_out | ((plain == np.inf) & (not p.from_cdf))
        use_gentle = np.abs(plain - gentle) < np.minimum(10 * integral.error[:, 1], 1e-12) + 1e-14
        use_gentle &= plain < 1e-4
        value = np.where(use_gentle, gentle, plain)
        error = np.where(use_gentle, integral.error[:, 2], integral.error[:, 1])
        error = error + np.abs((integral.total[:, 0] - 1) * value)
        if (failed := ~infinite & ~((error <= 1e-6 * value + 1e-15) & (value < np.inf))).any():
            if len(rows) > 1:  # The integrator stops at the first pair that is infinite or fails.
                singles = [
                    _integrate(*(d.members(d.shape, rows[i : i + 1]) for d in (p, q)))
                    for i in np.flatnonzero(failed)
                ]
                value[failed] = np.concatenate(singles)
            else:
                raise NotAccurateError(
                    "the divergence could not be computed to a relative error of 1e-6. SciPy's "
                    "density for q may underflow where p has probability, or p is not normalised. "
                    "In a class of your own, define `_logpdf` or `_logpmf`"
                )
        result[rows] = np.where(infinite, np.inf, value)
    return result

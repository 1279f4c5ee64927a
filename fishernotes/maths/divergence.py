"""Kullback–Leibler divergence: a formula for the commonest pairs, or else the mean of log(p / q).

Where q seems to be zero and p is not, there are three cases. If q really stops, the divergence is
infinite. If q has only underflowed, its unknown log counts as an error. If log q has overflowed,
the trend of the integrand up to that place says whether the rest is negligible or infinite.
"""

from typing import Any

import numpy as np
from scipy import special

from .engine import ACCURACY, EPS, TINY, Array, Index, Mask
from .engine.distributions import LEAST_LOG, Categories, Classic, Distribution, Multinormal, adapt
from .engine.expectation import Integrand, expectation
from .engine.features import quartiles
from .errors import NotAccurateError

ROUNDING = 1e-15  # what subtracting two log densities leaves, however small the divergence
SMALL = 1e-4  # a divergence that needs the form which does not cancel
SERIES_BELOW = 0.01  # where eᵗ − 1 − t is summed, up to t⁷
BESIDE = 1e-12  # relative: how far to look for a value of q next to a zero
UNKNOWN_LOG = 1e6  # the error allowed for in a log density that has underflowed
OVERFLOWING = -1e290  # a log density that is about to become −inf
STRAIGHT = 1.0  # the largest second difference of a log that is not taken for a bend
LEVEL = 1e-10  # a fall in a log that may be only rounding
NEAREST = 1e-100  # to an edge of the support: as far as an integral goes
MOST_HALVINGS = 400  # enough to come back from the farthest node


@np.errstate(all="ignore")
def kl_divergence(p: Any, q: Any) -> float | Array:
    r"""The divergence of Kullback and Leibler (1951) from p to q, in nats.

    .. math:: \mathrm{KL}(p \,\|\, q) = \mathrm{E}_p\left[\log p(X) - \log q(X)\right]

    Parameters
    ----------
    p, q : SciPy distributions
        With their parameters given: both continuous, both discrete, both multivariate normal or
        both multinomial. Array-valued ones broadcast together.

    Returns
    -------
    float or ndarray
        One divergence for each pair. It is infinite if p gives probability to values that q rules
        out, or if the mean above diverges. The relative error is usually below 1e-9, and at most
        1e-6 (or 1e-15 in absolute terms, for laws that are almost the same).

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
    >>> print(round(fn.kl_divergence(stats.poisson(2), stats.poisson(3)), 6))
    0.18907
    >>> print(fn.kl_divergence(stats.cauchy(), stats.norm()))
    inf
    """
    p, q = adapt(p), adapt(q)
    shape = _check_pair(p, q)
    result = _exact(p, q)
    if result is None:
        result = _integrate(*_side_by_side(p, q, shape)).reshape(shape)
    return np.array(np.broadcast_to(result, shape)) if shape else float(result)


def _check_pair(p: Distribution, q: Distribution) -> tuple[int, ...]:
    for name, dist in ("p", p), ("q", q):
        if not (dist.size and dist.valid().all()):
            raise ValueError(f"{name} has a parameter that is empty, NaN or outside its domain")
    if p.discrete != q.discrete:
        raise ValueError("one distribution is discrete and the other continuous; make them alike")
    if p.event_shape != q.event_shape:
        raise ValueError("p and q have different numbers of dimensions")
    try:
        shape = np.broadcast_shapes(p.shape, q.shape)
    except ValueError:
        raise ValueError(f"p and q have mismatched lengths: {p.shape} and {q.shape}") from None
    if not (p.discrete or np.array_equal(p.broadcast(shape).atoms(), q.broadcast(shape).atoms())):
        raise ValueError("p and q must be censored at the same limits")
    return shape


def _exact(p: Distribution, q: Distribution) -> Array | None:
    """Formulas for the commonest pairs, in forms that do not cancel when q is near p."""
    if isinstance(p, Multinormal) and isinstance(q, Multinormal):
        root = np.linalg.cholesky(q.cov)
        ratio = np.linalg.solve(root, np.linalg.cholesky(p.cov))
        shift = np.linalg.solve(root, p.mean - q.mean)
        spread = _excess(2 * np.log(np.diag(ratio))).sum() + (np.tril(ratio, -1) ** 2).sum()
        return np.asarray((spread + shift @ shift) / 2)
    if isinstance(p, Categories) and isinstance(q, Categories) and p.event_shape:
        each = _poissons(p.chances, q.chances, q.chances - p.chances).sum(axis=-1)
        return np.where(p.trials == q.trials, p.trials * each, np.inf)
    if not (isinstance(p, Classic) and isinstance(q, Classic) and p.name == q.name):
        return None
    if p.name == "norm":
        ratio = p.scale / q.scale
        log_ratio = np.where(ratio > 0, np.log(ratio), np.log(p.scale) - np.log(q.scale))
        return np.asarray((_excess(2 * log_ratio) + ((p.loc - q.loc) / q.scale) ** 2) / 2)
    trials = p.given.get("n", 1)
    alike = np.all(p.loc == q.loc) and np.all(trials == q.given.get("n", 1))
    if not (alike and p.name in ("poisson", "bernoulli", "binom")):
        return None
    a, b = p.shapes[-1], q.shapes[-1]
    if p.name == "poisson":
        return _poissons(a, b, b - a)
    each = _poissons(a, b, b - a) + _poissons(1 - a, 1 - b, a - b)
    return np.where(trials == 0, 0, trials * each)


def _excess(t: Array) -> Array:
    """eᵗ − 1 − t, which is never negative, by its series where that would cancel."""
    series = t**2 * np.polyval(1 / special.factorial(np.arange(7, 1, -1)), t)
    return np.where(np.abs(t) < SERIES_BELOW, series, np.expm1(t) - t)


def _poissons(a: Array, b: Array, gap: Array) -> Array:
    """a log(a / b) − a + b, the divergence between Poisson means a and b, given b − a."""
    return np.where(np.abs(gap) < a / 2, a * _excess(np.log1p(gap / a)), special.kl_div(a, b))


def _side_by_side(
    p: Distribution, q: Distribution, shape: tuple[int, ...]
) -> tuple[Distribution, Distribution]:
    """Both with one shape, and moved if possible so that p has location 0 and scale 1."""
    if not (isinstance(p, Classic) and isinstance(q, Classic)):
        return p.broadcast(shape), q.broadcast(shape)

    def moved(dist: Classic) -> Distribution:
        place = {"loc": (dist.loc - p.loc) / p.scale}
        place |= {} if dist.discrete else {"scale": dist.scale / p.scale}
        return Classic(dist.family, dist.given | place).broadcast(shape)

    return moved(p), moved(q)


def _integrate(p: Distribution, q: Distribution) -> Array:
    """Each row's divergence, as a mean under p."""
    ratio, outside = _LogRatio(p, q), _beyond_support(p, q)
    if np.all(outside | np.isinf(_past_zeros(p, q, ratio.likeliest_zero))):
        return np.full(p.size, np.inf)  # whether or not p can be integrated
    total, errors = expectation(ratio)
    p_mass, q_mass, plain, gentle = total.T
    _, _, plain_error, gentle_error = errors.T

    plain_error = plain_error + np.abs(p_mass - 1)  # A bias in log p shows in its total.
    use_gentle = (plain < SMALL) & (np.abs(plain - gentle) < 10 * (plain_error + ROUNDING))
    value = np.where(use_gentle, gentle, plain)
    error = np.where(use_gentle, gentle_error, plain_error) + np.abs((p_mass - 1) * value)
    accurate = np.isfinite(value) & (error <= ACCURACY * value + ROUNDING)
    accurate &= np.abs(q_mass - 1) <= ACCURACY / 100

    # Growth proves nothing if a tail is only noise, or p goes on where floating point cannot.
    grows = (plain == np.inf) & ~_crowds_an_edge(p) & (not (p.by_differences or q.by_differences))
    rest = _past_zeros(p, q, ratio.likeliest_zero)
    infinite = outside | np.isinf(rest) | (grows & (rest == 0))
    if not np.all(infinite | (accurate & (rest == 0))):
        raise NotAccurateError(
            "the divergence could not be computed to a relative error of 1e-6. The density of q "
            "may underflow, or its log overflow, where p has probability; or one is not "
            "normalised, or has a peak too narrow to find. In a class of your own, define "
            "`_logpdf` or `_logpmf`"
        )
    return np.where(infinite, np.inf, np.maximum(value, 0))


class _LogRatio(Integrand):
    """With t = log(q / p), the columns are 1, eᵗ, −t and eᵗ − 1 − t.

    The third is the plain divergence. The last is its gentle form, which does not cancel when q is
    near p, and has the same mean if q lies within p's reach. The second then has mean 1, unless a
    peak of q was stepped over; it is wanted only where nothing says where q's peaks are.
    """

    known = np.ones(2)

    def __init__(self, p: Distribution, q: Distribution) -> None:
        super().__init__(p, quartiles(p))
        self.other: Distribution = q
        (p_lower, p_upper), (q_lower, q_upper) = _support(p), _support(q)
        within = np.all((p_lower <= q_lower) & (q_upper <= p_upper))
        charted = q.familiar or q.discrete or q.quantile(np.array(0.5)) is not None
        self.adds_up_q = within and not charted
        self.likeliest_zero = np.full(p.size, np.nan)
        """For each row, p's likeliest value among those at which q has been seen to be zero."""
        self._log_p_there = np.full(p.size, -np.inf)
        # A gap in q matters however unlikely p makes it, so look where an integral might not.
        x = np.hstack([self.quartiles, _one_in_each_stretch(p, q)])
        self.at(np.arange(p.size), x, np.ones_like(x))

    def terms(self, rows: Index, x: Array, log_density: Array, width: Array) -> tuple[Array, Array]:
        log_p, possible = log_density, (log_density > -np.inf) & (width != 0)
        log_q = self._log_q(rows, x, possible)
        zero = possible & ~(log_q > -np.inf)
        for i in np.flatnonzero(zero.any(axis=1)):
            self._note_zeros(rows[i], x[i, zero[i]], log_p[i, zero[i]])

        def weighted(values: Array | float) -> Array:
            size = np.exp(log_p + np.log(np.abs(values)))  # log q may be huge where p is tiny.
            return np.where(possible, np.sign(values) * size * width, 0)

        t = np.where(zero, 0, log_q - log_p)
        rounding = np.where(t == 0, 0, 2 * EPS * (np.abs(log_q) + np.abs(log_p)))
        t_error = np.where(zero, UNKNOWN_LOG, rounding)
        small_t = np.minimum(t, 1)  # The gentle form is of no use past that, and must not overflow.
        gentle_error = np.where(zero, UNKNOWN_LOG, rounding * np.abs(np.expm1(small_t)))

        p_mass = weighted(1.0)
        q_mass = np.where(width == 0, 0, np.exp(log_q) * width) if self.adds_up_q else p_mass
        values = [p_mass, q_mass, weighted(-t), weighted(_excess(small_t))]
        errors = [0 * p_mass, 0 * p_mass, weighted(t_error), weighted(gentle_error)]
        return np.array(values), np.array(errors)

    def sizes(self, total: Array) -> Array:
        """A small divergence is held to account in its gentle form, and any other in the plain."""
        plain = np.abs(total[:, 2])
        gentle = np.where(plain < SMALL, plain + ROUNDING / ACCURACY / 1000, np.inf)
        return np.column_stack([np.ones_like(total[:, :2]), plain + SMALL / 10, gentle])

    def _log_q(self, rows: Index, x: Array, possible: Mask) -> Array:
        """A lone zero of a density has no probability, so it takes the value beside it."""
        log_q = self.other.log_density_at(rows, x)
        zero = possible & (log_q == -np.inf)
        if self.dist.discrete or not zero.any():
            return log_q
        gap = BESIDE * x + TINY
        left, right = (self.other.log_density_at(rows, beside) for beside in (x - gap, x + gap))
        return np.where(zero, np.fmax(left, right), log_q)

    def _note_zeros(self, row: int, x: Array, log_p: Array) -> None:
        if log_p.max() > self._log_p_there[row]:
            self.likeliest_zero[row], self._log_p_there[row] = x[log_p.argmax()], log_p.max()


def _support(dist: Distribution) -> Array:
    """(2, rows, 1): the least and greatest values."""
    return np.array([dist.flat(edge)[:, None] for edge in dist.support()])


def _one_in_each_stretch(p: Distribution, q: Distribution) -> Array:
    """(rows, n): a value in each bin of a histogram, each part of a mixture, or gap of a table."""
    marks = np.unique(np.concatenate([p.landmarks(), q.landmarks(), q.atoms().ravel()]))
    values = np.append(marks, marks + 1) if q.discrete else (marks[1:] + marks[:-1]) / 2
    return np.tile(values, (p.size, 1))


def _beyond_support(p: Distribution, q: Distribution) -> Mask:
    """Whether p has probability past an end of q's support."""
    rows, (p_lower, p_upper), (q_lower, q_upper) = np.arange(p.size), _support(p), _support(q)
    ends = np.hstack([q_lower, q_upper])
    size = np.nan_to_num(np.abs([p_lower, p_upper]), posinf=0).max(axis=0) + np.abs(ends)
    step = 1 if p.discrete else 8 * EPS * size + TINY  # Ends that differ by less are the same.
    x = np.hstack([ends + step * np.array([-1, 1]), _one_in_each_stretch(p, q)])
    x[np.isinf(x)] = np.nan
    if p.familiar and not (p.discrete or p.landmarks().size):  # Its zeros are only underflow.
        possible = (p_lower < x) & (x < p_upper)
    else:
        possible = p.log_density_at(rows, x) > -np.inf
    # q is asked too, because a von Mises density repeats itself outside its support.
    ruled_out = ((x < q_lower) | (x > q_upper)) & (q.log_density_at(rows, x) == -np.inf)
    return np.asarray((possible & ruled_out).any(axis=1))


def _crowds_an_edge(p: Distribution) -> Mask:
    """Whether much of p lies nearer to an end of its support than an integral can go."""
    lower, upper = _support(p)
    log_p = p.log_density_at(np.arange(p.size), np.hstack([lower + NEAREST, upper - NEAREST]))
    return np.asarray((np.isfinite(log_p) & (log_p > np.log(SMALL / NEAREST))).any(axis=1))


def _past_zeros(p: Distribution, q: Distribution, zeros: Array) -> Array:
    """What each row gains past its zero of q: infinity, nothing, or NaN if that cannot be told."""
    gain, rows = np.zeros(p.size), np.flatnonzero(~np.isnan(zeros))
    if not rows.size:
        return gain
    zeros, median = zeros[rows, None], quartiles(q)[rows, 1:2]
    brink = _last_before_zero(q, rows, median, zeros)
    usual, last = q.log_density_at(rows, np.hstack([median, brink])).T

    # A user's own formula may lose its digits long before it underflows.
    faint = LEAST_LOG if q.familiar else usual + np.log(EPS) / 2
    stops = ((last > faint) | (last == -np.inf)) & (not q.by_differences)
    lower, upper = _support(q)[:, rows]
    stops |= ((zeros < lower) | (zeros > upper))[:, 0]

    # Up to an overflow, follow the log of the integrand −p log q. Its rise or fall is taken to go
    # on, unless it is bending the other way.
    x = median + (brink - median) * [0.5, 0.75, 1]
    heights = p.log_density_at(rows, x) + np.log(-q.log_density_at(rows, x))
    earlier, later = np.diff(heights).T
    endless = (later > -LEVEL) & (later > earlier - STRAIGHT)
    spent = (later < 0) & (later < earlier + STRAIGHT) & (heights[:, -1] < np.log(ROUNDING))
    past_overflow = np.select([endless, spent], [np.inf, 0], np.nan)
    gain[rows] = np.select([stops, last < OVERFLOWING], [np.inf, past_overflow], 0)
    return gain


def _last_before_zero(q: Distribution, rows: Index, inside: Array, outside: Array) -> Array:
    """By bisection, where q ceases to be positive on the way from `inside` to `outside`."""
    for _ in range(MOST_HALVINGS):
        half = (outside - inside) / 2
        middle = inside + (np.trunc(half) if q.discrete else half)
        if ((middle == inside) | (middle == outside)).all():
            break
        positive = q.log_density_at(rows, middle) > -np.inf
        inside, outside = np.where(positive, middle, inside), np.where(positive, outside, middle)
    return inside

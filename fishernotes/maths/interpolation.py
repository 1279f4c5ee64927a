"""Information at many values of one shape parameter, from its values at a few.

The information of a SciPy family is a smooth function of its shape, so a polynomial through
Chebyshev's nodes soon matches it to the last digits. The polynomial's highest coefficients show
whether it has.
"""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev
from scipy import fft

from .errors import NotAccurateError, NotRegularError
from .interface import Array

_DEGREES = (20, 40, 80)  # Each includes the nodes of the one before.
_SETTLED = 2e-10


def interpolate(
    compute: Callable[[Array], tuple[Array, Array]], shapes: Array, domain: tuple[float, float]
) -> tuple[Array, Array] | None:
    """What `compute(shapes)` would give: (k, k, n) matrices and their relative errors.

    None if the shapes are too few to gain by it, or the information is not smooth enough.
    """
    stretch, restore = _unbounded(*domain)
    t = stretch(shapes)
    middle, radius = (t.max() + t.min()) / 2, np.ptp(t) / 2
    values, noise = np.empty(0), 0.0
    for degree in _DEGREES:
        if not (3 * degree <= len(shapes) and 0 < radius < np.inf):
            return None
        nodes = restore(middle + radius * np.cos(np.pi * np.arange(degree + 1) / degree))
        try:
            matrices, errors = compute(nodes[1::2] if values.size else nodes)
        except (NotRegularError, NotAccurateError):
            return None  # The fault may lie between the shapes that were asked for.
        new, noise = _tamed(matrices), max(noise, errors.max())
        values = np.insert(values, range(1, degree // 2 + 1), new, axis=2) if values.size else new
        coefficients = fft.dct(values, type=1) / degree
        coefficients[..., [0, -1]] /= 2
        if (tail := np.abs(coefficients[..., -4:]).max()) < _SETTLED:
            basis = chebyshev.chebvander((t - middle) / radius, degree)
            # Between its nodes the polynomial may magnify their errors about threefold.
            return _untamed(coefficients @ basis.T), np.full(len(shapes), 3 * noise + 10 * tail)
    return None


def _unbounded(lower: float, upper: float) -> tuple[Callable[[Array], Array], ...]:
    """A map of the domain onto the whole line, where its edges do no harm, and the map back."""
    if np.isinf(lower):
        return np.arcsinh, np.sinh
    if np.isinf(upper):
        return lambda x: np.log(x - lower), lambda t: lower + np.exp(t)
    return (
        lambda x: np.log((x - lower) / (upper - x)),
        lambda t: lower + (upper - lower) / (1 + np.exp(-t)),
    )


def _tamed(matrices: Array) -> Array:
    """Correlations, with the log of the diagonal: an error in any of these is a relative one."""
    spread, result = np.sqrt(np.einsum("iin->in", matrices)), matrices.copy()
    result /= spread * spread[:, None]
    np.einsum("iin->in", result)[:] = 2 * np.log(spread)
    return result


def _untamed(values: Array) -> Array:
    spread, result = np.exp(np.einsum("iin->in", values) / 2), values.copy()
    np.einsum("iin->in", result)[:] = 1
    return np.asarray(result * spread * spread[:, None])

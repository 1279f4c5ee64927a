"""New parameters for a model whose own are nearly collinear, as with a covariate far from zero.

Forming the information matrix squares the near-collinearity: with an intercept beside a covariate
that is offset by a million times its spread, rounding leaves the inverse four digits. Centring it
would cure that. Differentiating along uncorrelated directions does the same for any model.
"""

from typing import Any, NamedTuple

import numpy as np

from .bounds import without_units
from .distribution import Array
from .expected import information
from .likelihood import Likelihood
from .model import NamedModel

TANGLED = 1e-4  # the least eigenvalue at unit diagonal, below which an inverse loses needed digits
FAINTEST = 1e-19  # below this, a direction's information may be only the rounding of its derivative


class Frame(NamedTuple):
    """The coordinates z of the parameters θ = origin + axes z."""

    origin: Array
    axes: Array
    information: float = 1.0
    """The sample's information about z is this times the identity."""

    def parameters(self, z: Array) -> Array:
        return self.origin + self.axes @ z

    def model(self, model: NamedModel) -> NamedModel:
        def function(**z: Any) -> Any:
            # Sums of products, not a matrix product, so that z may hold arrays or dual numbers.
            moves = (sum(v * a for a, v in zip(row, z.values(), strict=True)) for row in self.axes)
            return model.made_at(move + at for at, move in zip(self.origin, moves, strict=True))

        return NamedModel(function, model.names)


def least_eigenvalue(matrix: Array) -> float:
    return float(np.linalg.eigvalsh(without_units(matrix)[0])[0])


def untangle(likelihood: Likelihood, point: Array, matrix: Array) -> Frame | None:
    """A frame at `point` whose axes are uncorrelated, or None if some direction really is blind.

    `matrix` is the sample's information, roughly. Each axis is a few standard errors of one
    observation long, so that differences along it stand clear of the model's own rounding.
    """
    model, size = likelihood.model, 64 * likelihood.size
    scaled, units = without_units(matrix / size)
    values, vectors = np.linalg.eigh(scaled)
    floor = 1e-12  # about the error of the eigenvalues
    rough = Frame(point, vectors / np.sqrt(np.maximum(values, floor)) / units[:, None])
    try:
        inner = information(rough.model(model).function, **dict.fromkeys(model.names, 0)).matrix
    except ValueError:
        return None
    values, vectors = np.linalg.eigh(inner * likelihood.repeats / size)
    if values[0] * floor < FAINTEST:
        return None
    return Frame(point, rough.axes @ vectors / np.sqrt(values), size)

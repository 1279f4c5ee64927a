"""A model with a design variable: its information at many settings, in many scenarios."""

import inspect
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from .distribution import Array, Classic, Distribution, Model, adapt
from .errors import NotAccurateError, NotRegularError
from .expected import information, information_terms
from .freezing import call
from .model import NamedModel, prepare, quietly
from .scenarios import Scenarios


class DesignModel:
    """`model(x, **parameters)`, called with an array of x when that is safe."""

    def __init__(self, model: Model, scenarios: Scenarios, low: float, high: float) -> None:
        arguments = list(inspect.signature(model).parameters.values()) if callable(model) else []
        if not arguments or arguments[0].kind > inspect.Parameter.POSITIONAL_OR_KEYWORD:
            raise TypeError(
                "the model must be a function of the design variable and then the parameters, "
                "as in lambda t, k: stats.norm(np.exp(-k * t), 1)"
            )
        self.model, self.variable, self.names = model, arguments[0].name, tuple(scenarios.values)
        if self.variable in self.names:
            raise ValueError(
                f"the model's first argument, `{self.variable}`, is the design variable, so it "
                "cannot be given a value in the prior"
            )
        _, values, _ = prepare(partial(model, low), scenarios.values)
        self.likeliest, self.anchors = values[scenarios.weights.argmax()], np.empty(0)
        points = low + (high - low) * np.array([0.03, 0.38, 0.91])
        with quietly():
            alone = [self._distribution(x) for x in points]
            self.takes_arrays = _same_members(self._distribution(points), alone)
        typical: Any = alone[1]
        self.typical = typical
        self.batches = self.takes_arrays or all(
            isinstance(dist, Classic) and dist.same_family(typical) and dist.shape == typical.shape
            for dist in alone
        )

    def _distribution(self, x: Array) -> Distribution | None:
        return NamedModel(partial(self.model, x), self.names).nearby(self.likeliest)

    @quietly()
    def is_defined(self, x: Array) -> bool:
        dist = self._distribution(x)
        return dist is not None and bool(dist.valid().all())

    def matrices(self, scenarios: Scenarios, points: Array) -> Array:
        """The information in one observation, with shape (points, scenarios, k, k)."""
        if not self.batches:
            return np.array([self._at(scenarios, x) for x in points])
        batch = np.append(points, self.anchors)
        model = self.model if self.takes_arrays else self._joined
        try:
            terms = information_terms(lambda **p: model(batch, **p), **scenarios.values)
        except (NotAccurateError, NotRegularError):
            raise
        except ValueError:
            for x in points:  # Name the setting that is to blame.
                with suppress(NotAccurateError, NotRegularError):
                    self._at(scenarios, x)
            raise
        count, *_, width, k, _ = terms.shape
        terms = terms.reshape(count, -1, len(batch), width // len(batch), k, k).sum(axis=(1, 3))
        return np.asarray(terms.swapaxes(0, 1)[: len(points)])

    def anchor(self, points: Array, matrices: Array) -> None:
        """Add some of the most informative of these points to every later batch.

        Accuracy is judged against a batch's total. A batch from a far tail would otherwise be
        refused for the rounding error in information too small to matter.
        """
        best = np.unique(np.diagonal(matrices, axis1=2, axis2=3).argmax(axis=0))
        self.anchors = points[best[:: 1 + len(best) // 12]]

    def _joined(self, points: Array, /, **parameters: Array) -> Distribution:
        """One array-valued distribution, from a separate call of the model at each point."""
        parts: list[Any] = [adapt(call(self.model, x, **parameters)) for x in points]
        if not all(self.typical.same_family(p) and p.size == parts[0].size for p in parts):
            raise ValueError(f"the family, or its length, changes with `{self.variable}`")
        shape = parts[0].shape or (1,)
        values = {
            name: np.concatenate([np.broadcast_to(part.values[name], shape) for part in parts], -1)
            for name in parts[0].values
        }
        return Classic(parts[0].family, values)

    def _at(self, scenarios: Scenarios, x: Array) -> Array:
        try:
            return information(partial(self.model, x), **scenarios.values).matrix
        except ValueError as error:
            raise type(error)(f"at {self.variable}={x:.6g}, {error}") from None


def _same_members(together: Distribution | None, alone: list[Distribution | None]) -> bool:
    """Whether an array of settings gave the same distributions as each setting by itself."""
    if together is None or together.shape != (len(alone),):
        return False
    singles: list[Any] = [
        dist for dist in alone if not (dist is None or dist.shape or dist.event_shape)
    ]
    if len(singles) < len(alone):
        return False
    if isinstance(together, Classic):  # Comparing their parameters is quicker.
        ours = np.array([together.flat(value) for value in together.values.values()]).T
        theirs = [
            list(dist.values.values()) if together.same_family(dist) else np.nan * ours[0]
            for dist in singles
        ]
    else:
        x = together.quantile(0.7)
        ours = together.log_density(x)
        theirs = [dist.log_density(value) for dist, value in zip(singles, x, strict=True)]
    return np.allclose(ours, theirs, rtol=1e-12, atol=0)

"""Calling a model without paying for SciPy to freeze its distribution.

`stats.norm(0, 1)` makes a private copy of the whole family, docstrings and all, which takes a
hundred times longer than the rest of a typical model. We call models thousands of times and read
only the arguments, so during those calls the copy is put off until something asks for it.
"""

from collections.abc import Callable
from typing import Any

from scipy import stats
from scipy.stats import _distn_infrastructure as scipy_internals
from scipy.stats._distn_infrastructure import rv_continuous_frozen, rv_discrete_frozen, rv_frozen


class Deferred:
    """Behaves as a frozen distribution does, so another thread that is handed one cannot tell."""

    def __init__(self, family: Any, /, *args: Any, **kwds: Any) -> None:
        self.family, self.args, self.kwds = family, args, kwds
        family._parse_args(*args, **kwds)  # Wrong names are refused now, in SciPy's words.
        if family is not getattr(stats, family.name, None):
            self._freeze()  # A user's own family may change before the copy is made.

    def _freeze(self) -> None:
        rv_frozen.__init__(self, self.family, *self.args, **self.kwds)
        self.family = self.dist

    def __getattr__(self, name: str) -> Any:
        if name in ("dist", "a", "b"):
            self._freeze()
        return object.__getattribute__(self, name)


class _Continuous(Deferred, rv_continuous_frozen):  # type: ignore[misc]
    pass


class _Discrete(Deferred, rv_discrete_frozen):  # type: ignore[misc]
    pass


def call(model: Callable[..., Any], /, *args: Any, **parameters: Any) -> Any:
    """`model(*args, **parameters)`, with any freezing in it deferred."""
    names = vars(scipy_internals)
    names.update(rv_continuous_frozen=_Continuous, rv_discrete_frozen=_Discrete)
    try:
        return model(*args, **parameters)
    finally:
        names.update(
            rv_continuous_frozen=rv_continuous_frozen, rv_discrete_frozen=rv_discrete_frozen
        )

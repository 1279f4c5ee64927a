"""Calling a model without paying for SciPy to freeze its distribution.

`stats.norm(0, 1)` makes a private copy of the whole family, docstrings and all, which takes a
hundred times longer than the rest of a typical model. We call models thousands of times and read
only the arguments, so during those calls the copy is put off until something asks for it.
Outside them, and in other threads, SciPy freezes as it always does.
"""

from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import Any

from scipy import stats
from scipy.stats._distn_infrastructure import (
    rv_continuous_frozen,
    rv_discrete_frozen,
    rv_frozen,
    rv_generic,
)


class Deferred:
    """A frozen distribution that copies its family on first use, so a model cannot tell."""

    def __init__(self, family: Any, /, *args: Any, **kwds: Any) -> None:
        self.family, self.args, self.kwds = family, args, kwds
        family._parse_args(*args, **kwds)  # Wrong names are refused now, in SciPy's words.

    def __getattr__(self, name: str) -> Any:
        if name in ("dist", "a", "b"):
            rv_frozen.__init__(self, self.family, *self.args, **self.kwds)
        return object.__getattribute__(self, name)


class _Continuous(Deferred, rv_continuous_frozen):  # type: ignore[misc]
    pass


class _Discrete(Deferred, rv_discrete_frozen):  # type: ignore[misc]
    pass


_deferring = ContextVar("deferring", default=False)
_scipy_freeze = rv_generic.freeze


@wraps(_scipy_freeze)
def _freeze(family: Any, /, *args: Any, **kwds: Any) -> Any:
    if not (_deferring.get() and family is getattr(stats, family.name, None)):
        return _scipy_freeze(family, *args, **kwds)
    kind = _Continuous if isinstance(family, stats.rv_continuous) else _Discrete
    return kind(family, *args, **kwds)


rv_generic.freeze = _freeze


def call(model: Callable[..., Any], /, *args: Any, **parameters: Any) -> Any:
    """`model(*args, **parameters)`, with the freezing of SciPy's own families deferred."""
    token = _deferring.set(True)
    try:
        return model(*args, **parameters)
    finally:
        _deferring.reset(token)

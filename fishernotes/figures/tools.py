"""Small things that several chapters' figures use."""

from collections.abc import Callable, Sequence
from typing import Any

from matplotlib.axes import Axes

from fishernotes.scene.formula import Symbol


def plain_ticks(ax: Axes, x: Sequence[float], y: Sequence[float] = ()) -> None:
    """Label logarithmic axes with ordinary numbers."""
    for axis, ticks in ((ax.xaxis, x), (ax.yaxis, y)):
        if ticks:
            axis.set_ticks(ticks, [f"{tick:g}" for tick in ticks])


def remembered(run: Callable[..., Any]) -> Callable[..., Any]:
    """Let marks, and the frames of an animation, share a result, even one that is being recorded."""
    results: dict[Any, Any] = {}

    def recall(*arguments: Any) -> Any:
        key = _key(arguments)
        if key not in results:
            if len(results) == 8:
                del results[next(iter(results))]
            results[key] = run(*arguments)
        return results[key]

    return recall


def _key(value: Any) -> Any:
    """A symbol cannot be hashed, as its ``==`` records a comparison; its place on the tape can."""
    if isinstance(value, Symbol):
        return value.tape, value.index
    return tuple(map(_key, value)) if isinstance(value, tuple) else value

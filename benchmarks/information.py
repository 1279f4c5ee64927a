"""`information` beside the SciPy that a user would write, and how its cost grows."""

import math
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy import special, stats

import fishernotes as fn

from .baselines.scipy_information import everyday, expert
from .measure import Row, cpu_seconds, report

# Each family's free parameters, with the range that its grid covers.
WITH_FORMULA = {
    "norm": {"loc": (-3, 3), "scale": (0.5, 4)},
    "cauchy": {"loc": (-3, 3), "scale": (0.5, 4)},
    "gamma": {"a": (0.7, 20), "scale": (0.5, 4)},
    "beta": {"a": (1.5, 9), "b": (6, 2)},
    "t": {"df": (1, 30)},
    "weibull_min": {"c": (0.7, 5), "scale": (0.5, 4)},
    "triang": {"c": (0.1, 0.9)},
}
BY_QUADRATURE = {
    "fisk": {"c": (1, 8)},
    "invgamma": {"a": (1, 9), "scale": (0.5, 4)},
    "skewnorm": {"a": (0.5, 5)},
    "burr12": {"c": (1, 6), "d": (4, 0.5)},
    "genextreme": {"c": (-0.3, 0.25), "loc": (-3, 3), "scale": (0.5, 4)},
    "nakagami": {"nu": (0.6, 12), "scale": (0.5, 4)},
    "crystalball": {"beta": (0.5, 2.5), "m": (4, 4)},
}
SAMPLED = slice(77, 78)  # `everyday` takes the points one at a time, so one gives its cost for 200


def _family(name: str, ranges: dict[str, tuple[float, float]]) -> dict[str, float]:
    """CPU seconds for each way of getting one family's information."""
    family, names = getattr(stats, name), list(ranges)
    grid = np.linspace(*np.transpose(list(ranges.values())), 200)
    many, one = dict(zip(names, grid.T, strict=True)), dict(zip(names, grid[77], strict=True))
    return {
        "grid": cpu_seconds(lambda: fn.information(family, **many)),
        "point": cpu_seconds(lambda: fn.information(family, **one), 7),
        "lambda grid": cpu_seconds(lambda: fn.information(lambda **p: family(**p), **many)),
        "lambda point": cpu_seconds(lambda: fn.information(lambda **p: family(**p), **one), 7),
        "expert grid": cpu_seconds(lambda: expert(family, names, grid), 2),
        "expert point": cpu_seconds(lambda: expert(family, names, grid[77]), 5),
        "everyday grid": cpu_seconds(lambda: everyday(family, names, grid[SAMPLED]), 1) * 200,
    }


def _lambdas() -> Iterator[Row]:
    t = np.linspace(-2, 2, 200)
    bare = cpu_seconds(lambda: fn.information(stats.norm, loc=t, scale=t + 3), 9)
    models = {
        "np.exp": lambda m, t: stats.norm(m, np.exp(t)),
        "math.exp": lambda m, t: stats.norm(m, math.exp(t)),
        "np.where": lambda m, t: stats.norm(m, np.where(t > 0, 1 + t, 1 / (1 - t))),
        "if": lambda m, t: stats.norm(m, 1 + t if t > 0 else 1 / (1 - t)),
        "float": lambda m, t: stats.norm(m, 3 + float(t)),
    }
    for name, model in models.items():
        cost = cpu_seconds(partial(fn.information, model, m=t, t=t), 9)
        yield Row(f"A normal's scale by `{name}`, 200 points", cost, "the bare family", bare, 1 / 3)


def _peak_megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def _on_grid(points: int) -> None:
    fn.information(stats.burr12, c=np.linspace(0.7, 5, points), d=np.linspace(3, 1, points))


def _regression(rows: int) -> None:
    x = np.linspace(-2, 2, rows)
    fn.information(lambda a, b: stats.binom(10, special.expit(a + b * x)), a=0.3, b=1.2)


def _growth() -> list[Row]:
    rows = []
    for what, work, small in ("grid points", _on_grid, 200), ("observations", _regression, 10_000):
        few, many = partial(work, small), partial(work, 10 * small)
        label, against = f"`information`, {10 * small:,} {what}", f"10 × {small:,}"
        rows.append(Row(label, cpu_seconds(many), against, 10 * cpu_seconds(few)))
        memory = _peak_megabytes(many), f"{small:,}", _peak_megabytes(few)
        rows.append(Row(f"{label}, peak memory", *memory, unit="MB"))
    return rows


def run() -> list[Row]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The baselines overflow freely.
        times = {name: _family(name, r) for name, r in (WITH_FORMULA | BY_QUADRATURE).items()}

    def compare(
        what: str, ours: str, against: str, theirs: str, goal: float, least: float | None
    ) -> list[Row]:
        def mean(key: str, names: list[str]) -> float:
            return float(stats.gmean([times[name][key] for name in names]))

        worst = min(times, key=lambda name: times[name][theirs] / times[name][ours])
        groups = [
            (f"geometric mean of {len(times)} families", list(times), goal),
            (f"the {len(BY_QUADRATURE)} with no formula", list(BY_QUADRATURE), None),
            (f"worst ({worst})", [worst], least),
        ]
        return [
            Row(
                f"`information`, {what}, {label}",
                mean(ours, names),
                against,
                mean(theirs, names),
                aim,
            )
            for label, names, aim in groups
        ]

    return [
        *compare("200 points", "grid", "`expert`", "expert grid", 2, 1),
        *compare("200 points", "grid", "`everyday`", "everyday grid", 50, None),
        *compare("one point", "point", "`expert`", "expert point", 2, None),
        *compare("a lambda, 200 points", "lambda grid", "the bare family", "grid", 1 / 3, 1 / 3),
        *compare("a lambda, one point", "lambda point", "the bare family", "point", 1 / 3, 1 / 3),
        *_lambdas(),
        *_growth(),
    ]


if __name__ == "__main__":
    report(run())

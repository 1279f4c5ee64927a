"""`information` beside `expert` on a grid of every SciPy family that `expert` can do in a second.

Each family is tried with its shapes free, and again with its scale and (if that is regular) its
location free too. The grid has 200 points, within 15% of the shapes in SciPy's own tests.
"""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import stats

import fishernotes as fn
from fishernotes.maths.distribution import adapt

from .baselines.scipy_information import expert
from .measure import Row, report, side_by_side
from .sweep import SLOW, cases

SPREAD = np.linspace(0.85, 1.15, 200)
SLOW_QUANTILES = {"ncf", "nct", "invgauss", "wald"}  # or, for `ncf`, ones that raise an error


def _grids() -> Iterator[tuple[stats.rv_continuous, dict[str, np.ndarray]]]:
    for case in cases():
        if case.discrete or case.family in SLOW | SLOW_QUANTILES:
            continue
        if not adapt(case.model()).has_quantile_formula():
            continue  # `expert` would find each quantile by root finding, and take minutes.
        family = getattr(stats, case.family)
        grid = {name: (value or 1) * SPREAD for name, value in case.values.items()}
        for free in grid, {name: values for name, values in grid.items() if name != "loc"}:
            try:
                fn.information(family, **free)
            except ValueError:
                continue
            yield family, free
            break


def run() -> list[Row]:
    rows = []
    for family, grid in _grids():
        points = np.column_stack(list(grid.values()))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # The baseline overflows freely.
            ours, theirs = side_by_side(
                partial(fn.information, family, **grid), partial(expert, family, list(grid), points)
            )
        rows.append(Row(f"{family.name}({', '.join(grid)})", ours, "`expert`", theirs, 1))
    ours, theirs = stats.gmean([(row.ours, row.baseline) for row in rows])
    rows.sort(key=lambda row: row.baseline / row.ours)
    return [Row(f"Geometric mean of {len(rows)} grids", ours, "`expert`", theirs, 2), *rows[:6]]


if __name__ == "__main__":
    report(run())

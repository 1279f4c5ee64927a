"""Moving each control, on the site and in JupyterLab, against an ``ipywidgets.interact`` redraw.

Ours is the page's main thread for one move of a figure's dearest control, as `moves` measures it.
The baseline is only Python's share of a redraw, a new matplotlib figure made into a PNG. Run it on
a quiet machine: when cores are short, Chromium's throttle is much more than 4×.
"""

import time
from collections.abc import Iterator
from functools import cache

import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks import jupyterlab
from benchmarks.figures import plain_display, ranked_rows
from benchmarks.measure import Row, cpu_seconds, report
from benchmarks.moves import calibrate, costs_ms
from benchmarks.website import SETTLED, build
from fishernotes.figures.catalogue import CHAPTERS, entries, find
from fishernotes.publish.browser import launch

FRAME_MS = 1000 / 60
KINDS = {"A slider or point": "input, .fn-handle", "A menu": "select"}
BARE_IN = "07-geometry"  # the page on which controls that move nothing are timed too
BARE = """figure => figure.insertAdjacentHTML("afterend",
    "<p id=bare><input type=range style=width:30em>" +
    "<select data-lm-suppress-shortcuts=true><option>a<option>b</select>")"""

Costs = dict[tuple[str, str], list[float]]  # by kind and figure: at full speed, and throttled


@cache
def redraw_ms(name: str) -> float:
    scene = find(name).make()
    return 1000 * cpu_seconds(lambda: plain_display(scene), repeats=2)


def time_figures(page: Page, chapter: str, settle: float) -> Costs:
    """For each of the chapter's figures, the costs of its dearest control of each kind."""
    names = [entry.name for entry in entries() if entry.chapter.page == chapter]
    if chapter == BARE_IN:
        page.locator(f".fn-live[id='{names[-1]}']").first.evaluate(BARE)
        names.append("bare")
    costs = {}
    for name in names:
        figure = page.query_selector(f":is(.fn-live, p)[id='{name}']")
        figure.evaluate("figure => figure.scrollIntoView({block: 'center', behavior: 'instant'})")
        time.sleep(settle)
        for kind, selector in KINDS.items():
            if controls := figure.query_selector_all(selector):
                costs[kind, name] = np.max([costs_ms(page, c) for c in controls], axis=0).tolist()
    return costs


def on_site(browser: Browser) -> Costs:
    site, costs = build(), {}
    for chapter in CHAPTERS:
        with browser.new_page(viewport={"width": 1280, "height": 1000}) as page:
            page.goto((site / "chapters" / f"{chapter.page}.html").as_uri())
            page.evaluate(SETTLED)
            costs |= time_figures(page, chapter.page, settle=0.2)
    return costs


def in_jupyterlab(browser: Browser) -> Costs:
    costs = {}
    with jupyterlab.serve() as address:
        for chapter in CHAPTERS:
            with jupyterlab.run_all(browser, address, chapter.page) as page:
                # Editors that scroll into view animate their hidden cursors for over a second.
                costs |= time_figures(page, chapter.page, settle=1.5)
    return costs


def rows(where: str, costs: Costs) -> Iterator[Row]:
    for kind in KINDS:
        figures = {name: pair for (each, name), pair in costs.items() if each == kind}
        bare = figures.pop("bare")[1]
        usual = {name: (pair[0], redraw_ms(name)) for name, pair in figures.items()}
        slowed = {name: (pair[1], FRAME_MS) for name, pair in figures.items()}
        what = f"{kind} {where}"
        yield from ranked_rows(what, usual, "`interact`", 20, "ms")
        yield from ranked_rows(f"{what}, 4× throttle", slowed, "a frame", 1, "ms")
        yield Row(f"{what}, 4× throttle, that moves nothing", bare, "a frame", FRAME_MS, unit="ms")


def run() -> list[Row]:
    with sync_playwright() as playwright, launch(playwright) as browser:
        idle, busy = calibrate(browser, 0)[1], calibrate(browser, 2)[1]
        return [
            Row(
                "Check, 4× throttle: a slider on an empty page",
                idle,
                "a frame",
                FRAME_MS,
                unit="ms",
            ),
            Row("Check, 4× throttle: 2 ms of work more", busy - idle, "4 × 2 ms", 8, unit="ms"),
            *rows("on the site", on_site(browser)),
            *rows("in JupyterLab", in_jupyterlab(browser)),
        ]


if __name__ == "__main__":
    report(run())

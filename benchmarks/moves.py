"""What one move of a control costs a page's main thread.

The mouse and keys are real input, one move to a frame. The cost is the CPU time of every task that
the thread runs meanwhile, over the number of moves: hit testing, script, style, layout, paint and
commit, and also garbage collection and any message from a kernel. Chromium throttles by spinning
the thread, and the spinning between tasks is not counted: `calibrate` checks that.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from playwright.sync_api import Browser, CDPSession, ElementHandle, Page

MOVES = 12
REPEATS = 2
SLOWDOWNS = (1, 4)
LAST_FRAME = 0.04  # seconds to wait for a move to be drawn
TAKE_HOLD = 0.15  # and for JupyterLab to make the cell active

Move = Callable[[int], None]


def costs_ms(page: Page, control: ElementHandle) -> list[float]:
    """The cost of a move at each of `SLOWDOWNS`: the least of a few runs' means."""
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy() -> float:
        metrics = devtools.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

    def mean(move: Move) -> float:
        before = busy()
        for number in range(MOVES):
            move(number)
        time.sleep(LAST_FRAME)
        return 1000 * (busy() - before) / MOVES

    costs = []
    hold = _keys if control.evaluate("control => control.matches('select')") else _mouse
    with hold(page, devtools, control) as move:
        for slowdown in SLOWDOWNS:
            devtools.send("Emulation.setCPUThrottlingRate", {"rate": slowdown})
            costs.append(min(mean(move) for _ in range(REPEATS)))
        devtools.send("Emulation.setCPUThrottlingRate", {"rate": 1})
    devtools.detach()
    return costs


@contextmanager
def _keys(page: Page, _: CDPSession, menu: ElementHandle) -> Iterator[Move]:
    """Down and up between a menu's first two options."""

    def move(number: int) -> None:
        page.keyboard.press("ArrowUp" if number % 2 else "ArrowDown")
        time.sleep(LAST_FRAME)  # keys, unlike the mouse, do not wait for a frame

    menu.select_option(index=0)
    menu.focus()
    time.sleep(TAKE_HOLD)
    yield move


@contextmanager
def _mouse(page: Page, devtools: CDPSession, control: ElementHandle) -> Iterator[Move]:
    """To and fro over a slider or a point's diagonal, in strides that each reach a new stop."""
    stops = control.evaluate("control => control.type && Number(control.max || 100) + 1")
    control.hover()
    box = (control if stops else control.query_selector("xpath=..")).bounding_box()
    outward = np.linspace(0.03, 0.97, max(n for n in (2, 3, 4, 7) if n <= (stops or 7))).tolist()
    shares = outward + outward[-2:0:-1]

    def move(number: int) -> None:
        share = shares[number % len(shares)]
        at = {"x": box["x"] + share * box["width"], "y": box["y"] + (1 - share) * box["height"]}
        # Playwright's own mouse would run scripts in the page at each move of a drag.
        devtools.send("Input.dispatchMouseEvent", {"type": "mouseMoved", "button": "left", **at})

    page.mouse.down()
    move(-1)
    time.sleep(TAKE_HOLD)
    yield move
    page.mouse.up()


def calibrate(browser: Browser, work_ms: float) -> list[float]:
    """`costs_ms` for a bare slider that does a known amount of arithmetic at each move."""
    with browser.new_page() as page:
        page.set_content("<input type=range max=100>")
        page.evaluate(
            """ms => {
                function spin(n) {
                    for (var x = 1; n-- > 0; ) x = (31 * x + n) % 1009;
                    self.result = x;
                }
                function time() {
                    const began = performance.now();
                    spin(1e6);
                    return performance.now() - began;
                }
                const count = Math.round(1e6 * ms / Math.min(...Array.from({length: 50}, time)));
                oninput = () => spin(count);
            }""",
            work_ms,
        )
        return costs_ms(page, page.query_selector("input"))

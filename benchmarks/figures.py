"""Every figure's GIF and first display, each in a fresh process so that nothing is cached."""

import io
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from matplotlib.animation import FuncAnimation, PillowWriter
from matplotlib.figure import Figure

import fishernotes as fn
from benchmarks.measure import Row, cpu_seconds, report
from fishernotes.figures.catalogue import entries, find
from fishernotes.scene.controls import Setting
from fishernotes.scene.options import Options
from fishernotes.scene.scene import Scene
from fishernotes.scene.slide import open_slide, spread

SAMPLED_FRAMES = 5

Work = Callable[[Scene], float | None]
"""Returns the CPU seconds, if any, to add for what it left undone."""


def our_gif(scene: Scene) -> None:
    scene.gif()


def redrawn_gif(scene: Scene, frames: int = SAMPLED_FRAMES) -> float:
    """The same artists, updated in place and wholly redrawn for each frame.

    Every frame's data are computed, but only a sample is drawn and encoded, and its cost scaled up.
    """
    settings = scene.settings(Options.frames)
    moving = []
    with open_slide(scene, Options(), settings) as slide, TemporaryDirectory() as folder:
        for setting in settings:
            slide.move(setting)
        # What the first draw puts in caches must not be scaled up.
        warming = cpu_seconds(slide.canvas.draw, repeats=1)

        def move(setting: Setting) -> None:
            moving.append(cpu_seconds(lambda: slide.move(setting), repeats=1))

        animation = FuncAnimation(slide.figure, move, spread(settings, frames))
        path, writer = Path(folder, "a.gif"), PillowWriter(fps=10)
        saving = cpu_seconds(lambda: animation.save(path, writer=writer), repeats=1)
    return (saving - sum(moving)) * len(settings) / frames - saving - warming


def our_display(scene: Scene) -> None:
    scene._repr_mimebundle_()


def plain_display(scene: Scene) -> None:
    """One setting in plain matplotlib, made into a PNG as a notebook would."""
    rows, columns = scene.grid
    figure = Figure((4 * columns, 3 * rows), layout="constrained")
    figure.suptitle(scene.title)
    for number, panel in enumerate(scene.panels, 1):
        ax = figure.add_subplot(rows, columns, number, xscale=panel.xscale, yscale=panel.yscale)
        for draw in panel.backgrounds:
            draw(ax)
        for mark in panel.marks:
            plot = {"line": ax.plot, "fill": ax.fill, "points": ax.scatter}[mark.kind]
            x, y = mark.at(scene.setting)
            plot(x + 0 * y, y + 0 * x, color=mark.color, alpha=mark.alpha, label=mark.label)
        ax.set(xlim=panel.xlim, ylim=panel.ylim, xlabel=panel.xlabel, ylabel=panel.ylabel)
        ax.set_title("\n".join([panel.title, *(r.at(scene.setting) for r in panel.readouts)]))
        if any(mark.label for mark in panel.marks):
            ax.legend()
    figure.savefig(io.BytesIO(), format="png", bbox_inches="tight")


def _timed(work: Work, name: str) -> float:
    start = time.process_time()
    undone = work(find(name).make()) or 0
    return time.process_time() - start + undone


def _fresh(work: Work, name: str) -> float:
    with ProcessPoolExecutor(1, get_context("fork")) as process:
        return process.submit(_timed, work, name).result()


def ranked_rows(
    what: str, costs: dict[str, tuple[float, float]], against: str, goal: float, unit: str = "s"
) -> list[Row]:
    """The worst, median and best figure, from each one's cost and its baseline's."""
    ranked = sorted(costs, key=lambda name: costs[name][1] / costs[name][0])
    met = sum(theirs / mine >= goal for mine, theirs in costs.values())
    chosen = {
        f"worst ({met} of {len(costs)} meet the goal)": ranked[0],
        "median": ranked[len(ranked) // 2],
        "best": ranked[-1],
    }
    return [
        Row(f"{what}, {rank}: `{name}`", costs[name][0], against, costs[name][1], goal, unit)
        for rank, name in chosen.items()
    ]


def run(names: list[str] | None = None) -> list[Row]:
    everything = [entry.name for entry in entries()]
    # Load every module, font and parser before forking, for both sides alike.
    warm = fn.Scene(controls=[fn.Slider("x", [0, 1])])
    warm.panel(xlim=(0, 1), ylim=(0, 1), xlabel="$x$").vline(lambda x: x)
    for work in (our_display, plain_display, our_gif):
        work(warm)
    names = names or everything
    gifs = {name: (_fresh(our_gif, name), _fresh(redrawn_gif, name)) for name in names}
    displays = {
        name: tuple(
            min(_fresh(work, name) for _ in (1, 2)) for work in (our_display, plain_display)
        )
        for name in names
    }
    return [
        *ranked_rows("`scene.gif()`", gifs, "`FuncAnimation`, Pillow", 4),
        *ranked_rows("First display", displays, "one matplotlib still", 1),
    ]


if __name__ == "__main__":
    report(run(sys.argv[1:]))

"""Every figure's GIF and first display, each in a fresh process so that nothing is cached."""

import io
import sys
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
from fishernotes.scene.options import Options
from fishernotes.scene.scene import Scene
from fishernotes.scene.slide import open_slide


def our_gif(scene: Scene) -> None:
    scene.gif()


def redrawn_gif(scene: Scene) -> None:
    """The same artists, updated in place and wholly redrawn for each frame."""
    settings = scene.settings(Options.frames)
    with open_slide(scene, Options(), settings) as slide, TemporaryDirectory() as folder:
        animation = FuncAnimation(slide.figure, slide.move, settings)
        animation.save(Path(folder, "a.gif"), writer=PillowWriter(fps=10))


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


def _timed(work: Callable[[Scene], None], name: str) -> float:
    return cpu_seconds(lambda: work(find(name).make()), repeats=1)


def _fresh(work: Callable[[Scene], None], name: str) -> float:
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
    displays = {name: (_fresh(our_display, name), _fresh(plain_display, name)) for name in names}
    return [
        *ranked_rows("`scene.gif()`", gifs, "`FuncAnimation`, Pillow", 4),
        *ranked_rows("First display", displays, "one matplotlib still", 1),
    ]


if __name__ == "__main__":
    report(run(sys.argv[1:]))

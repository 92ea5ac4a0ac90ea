"""The charts of the Markdown pages, drawn by Matplotlib as SVG text."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import StringIO

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
GREY = "#777777"
_STYLE = {
    "svg.fonttype": "none",  # text stays text
    "svg.hashsalt": "backtester",  # or else the file's ids are random
    "text.parse_math": False,  # a league's name may hold dollar signs
    "font.sans-serif": ["DejaVu Sans"],
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    "xtick.bottom": False,
    "ytick.left": False,
}


@dataclass(frozen=True)
class Series:
    """A line to draw. One without a name stays out of the legend."""

    name: str
    x: ArrayLike
    y: ArrayLike
    dashed: bool = False
    colour: str | None = None  # by default, the next of COLOURS


def cumulative(
    name: str, values: ArrayLike, dashed: bool = False, colour: str | None = None
) -> Series:
    """The share of the values at or below each one, as steps."""
    given = np.asarray(values, dtype=float)
    distinct, counts = np.unique(given[np.isfinite(given)], return_counts=True)
    shares = np.append(0, counts.cumsum() / counts.sum()).repeat(2)[1:-1]
    return Series(name, distinct.repeat(2), shares, dashed, colour)


def chart(title: str, series: Sequence[Series], x_label: str, y_label: str) -> str:
    """A whole SVG file, which is the same for the same lines."""
    svg = StringIO()
    with _drawing(svg) as axes:
        axes.set(title=title, xlabel=x_label, ylabel=y_label)
        for index, each in enumerate(series):
            colour = each.colour or COLOURS[index % len(COLOURS)]
            axes.plot(each.x, each.y, "--" if each.dashed else "-", color=colour, label=each.name)
        if any(each.name for each in series):
            axes.figure.legend(loc="outside lower center", ncols=3)
    return svg.getvalue()


@contextmanager
def _drawing(svg: StringIO) -> Iterator[Axes]:
    """Axes in our style, whatever the user's own settings are, saved when the block ends."""
    with style.context(_STYLE, after_reset=True):
        figure = Figure(figsize=(7.5, 4.2), layout="constrained")
        yield figure.subplots()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})

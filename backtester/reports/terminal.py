"""Printing a `Report` in the terminal."""

from typing import assert_never

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from backtester.reports.console import out, plain
from backtester.reports.labels import labelled
from backtester.reports.report import (
    BetListing,
    Block,
    CalibrationChart,
    Facts,
    MoneyChart,
    Note,
    Report,
    Section,
)
from backtester.reports.terminal_tables import fitted

_COLOURS = ("blue", "red", "green", "magenta", "cyan")
_MARKS = "•x+o*"  # so that curves can be told apart without colour
_CHART_HEIGHT, _WIDEST_CHART, _TICKS = 14, 120, 5


def print_report(report: Report, console: Console = out) -> None:
    """Print the passages in order, with a blank line between them."""
    passages = [passage.shown for passage in labelled(report).passages if passage.shown]
    for place, blocks in enumerate(passages):
        if place:
            console.print()
        for block in blocks:
            print_block(block, console)


def print_block(block: Block, console: Console = out) -> None:
    match block:
        case Note():
            _print_note(block, console)
        case Facts() if any(2 * len(name) > console.width for name, _ in block.rows):
            for name, text in block.rows:
                _print_note(Note(text, label=name), console)
        case Facts():
            console.print(_grid(block))
        case Section():
            if block.title:
                console.print(plain(block.title, "bold"))
            for part in fitted(block, console.width):
                console.print(part)
            if block.caption:
                console.print(plain(block.caption, "dim"))
        case MoneyChart():
            console.print(_chart(block, min(console.width, _WIDEST_CHART)))
        case CalibrationChart() | BetListing():
            pass  # these need a browser
        case _:
            assert_never(block)


def _print_note(note: Note, console: Console) -> None:
    text = plain(note.text, note.style)
    if note.label:
        text = Text.assemble(plain(note.label, "bold"), ": ", text)
    if note.indented:
        console.print(Padding(text, (0, 0, 0, 2), expand=False))
    else:
        console.print(text, soft_wrap=note.unbroken)


def _grid(facts: Facts) -> Table:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for name, text in facts.rows:
        grid.add_row(plain(name, "bold"), plain(text))
    return grid


def _chart(chart: MoneyChart, width: int) -> Text:
    """The first few curves, one for each colour."""
    # Imported here, since most commands draw nothing.
    import numpy as np
    import plotext

    curves = chart.curves[: len(_COLOURS)]
    first = min(curve.days[0] for curve in curves).astype(int) - 1
    last = max(curve.days[-1] for curve in curves).astype(int)
    days = np.unique(np.linspace(first, last, 2 * width).round().astype(int))
    plotext.clear_figure()
    plotext.limit_size(False, False)
    plotext.plot_size(width, _CHART_HEIGHT)
    plotext.theme("clear")
    legend = Text()
    for curve, colour, mark in zip(curves, _COLOURS, _MARKS, strict=False):
        days_passed = curve.days.astype(int).searchsorted(days, "right")
        amounts = np.append(curve.start, curve.amounts)[days_passed]
        marker = mark if len(curves) > 1 else "braille"
        plotext.plot(days.tolist(), amounts.tolist(), marker=marker, color=colour)
        legend += plain(f"{mark} {curve.name}  ", colour)
    ticks = np.linspace(first, last, _TICKS).round().astype("datetime64[D]")
    plotext.xticks(ticks.astype(int).tolist(), [str(tick) for tick in ticks])
    drawing = Text.from_ansi(plotext.build().rstrip("\n"))
    if len(curves) == 1:
        return plain(chart.title, "bold") + plain(f": {curves[0].name}\n") + drawing
    return plain(f"{chart.title}\n", "bold") + drawing + "\n" + legend

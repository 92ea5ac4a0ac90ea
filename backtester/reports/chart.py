"""The equity chart in the terminal."""

import numpy as np
import plotext
from rich.text import Text

from backtester.analysis.records import OWN_WORD
from backtester.reports.console import plain
from backtester.runs.comparison import Comparison

_COLOURS = ("blue", "red", "green", "magenta", "cyan")
_MARKS = "•x+o*"  # so that lines can be told apart without colour
_HEIGHT, _TICKS = 14, 5


def equity_chart(results: Comparison, stake: str, width: int) -> Text | None:
    """The profit over time of the first few runs under one plan."""
    runs = results.betting_at(stake)[: len(_COLOURS)]
    if not runs:
        return None
    first = min(result.equity[0][0] for _, result in runs).astype(int) - 1
    last = max(result.equity[0][-1] for _, result in runs).astype(int)
    days = np.unique(np.linspace(first, last, 2 * width).round().astype(int))
    plotext.clear_figure()
    plotext.limit_size(False, False)
    plotext.plot_size(width, _HEIGHT)
    plotext.theme("clear")
    legend = Text()
    for place, (label, result) in enumerate(runs):
        dates, bank = result.equity
        profit = np.append(0, bank - result.start_bank)[
            dates.astype(int).searchsorted(days, "right")
        ]
        mark = _MARKS[place] if len(runs) > 1 else "braille"
        plotext.plot(days.tolist(), profit.tolist(), marker=mark, color=_COLOURS[place])
        legend += plain(f"{_MARKS[place]} {label}  ", _COLOURS[place])
    ticks = np.linspace(first, last, _TICKS).round().astype("datetime64[D]")
    plotext.xticks(ticks.astype(int).tolist(), [str(tick) for tick in ticks])
    at = "at " * (runs[0][1].settings.odds != OWN_WORD)  # the journal's stakes are "as struck"
    title = plain(f"Profit {at}{stake}\n", "bold")
    return title + Text.from_ansi(plotext.build().rstrip("\n")) + "\n" + legend

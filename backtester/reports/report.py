"""A result as a headline, tables, charts and notes, worded once for the terminal and the page.

A builder, such as `runs.run_report`, chooses the words and figures. A renderer,
`terminal.print_report` or `html.page.write_page`, only lays them out.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING, Any

from rich.text import Text

if TYPE_CHECKING:
    from backtester.analysis.forecasts import Band
    from backtester.market.arrays import Floats, Times

Cell = str | Text
Row = Sequence[Cell]


@dataclass(frozen=True)
class Note:
    """A sentence or a few."""

    text: str
    style: str = ""  # bold, dim or a colour
    label: str = ""  # what the note is about, shown first in bold
    indented: bool = False  # under the note before
    unbroken: bool = False  # never wrapped, so that the text can be copied


@dataclass(frozen=True)
class Facts:
    """Pairs of a name and a value, in two columns."""

    rows: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Section:
    """A table with its title and caption. Text columns come first, and figures follow."""

    title: str
    headers: Sequence[str]
    rows: Sequence[Row]
    caption: str = ""
    text_columns: int = 1
    unwrapped_columns: int = 0  # how many of the first text columns never wrap
    ends_in_text: bool = False  # whether the last column is text too
    count_column: int | None = None  # a column of figures among the text columns
    is_grid: bool = False  # whether it is read down its columns as well as along its rows

    def is_text(self, column: int) -> bool:
        if self.ends_in_text and column == len(self.headers) - 1:
            return True
        return column < self.text_columns and column != self.count_column


@dataclass(frozen=True)
class Curve:
    """An amount of money over time."""

    name: str
    colour: int  # curves with the same number get the same colour on a page
    start: float  # the amount before the first day
    days: Times
    amounts: Floats  # at the end of each day
    worst_fall: tuple[str, str, float] | None = None  # first day, last day and size
    dash: int = 0  # tells apart curves of one colour on a page


@dataclass(frozen=True)
class MoneyChart:
    title: str
    curves: Sequence[Curve]


@dataclass(frozen=True)
class CalibrationCurve:
    name: str
    colour: int
    bands: Sequence[Band]
    dash: int = 0


@dataclass(frozen=True)
class CalibrationChart:
    """Stated probabilities against how often things happened. Only a page can show it."""

    curves: Sequence[CalibrationCurve]


@dataclass(frozen=True)
class BetListing:
    """Every bet, by column, to be filtered and sorted. Only a page can show it."""

    title: str
    columns: Mapping[str, Sequence[Any]]


Block = Note | Facts | Section | MoneyChart | CalibrationChart | BetListing


class Topic(Enum):
    """What a passage is about. A page shows the topics in this order."""

    HEADLINE = auto()
    SUMMARY = auto()
    SETUP = auto()  # which data, prices and stakes
    BANK = auto()
    CALIBRATION = auto()
    LUCK = auto()
    GENERAL = auto()
    BREAKDOWNS = auto()


@dataclass(frozen=True)
class Passage:
    """Blocks that are read together, such as a table and the notes under it."""

    blocks: Sequence[Block]
    topic: Topic = Topic.GENERAL
    run: str = ""  # the label of the run that a breakdown belongs to

    @property
    def shown(self) -> list[Block]:
        """The blocks, without any table that has no rows."""
        return [each for each in self.blocks if not isinstance(each, Section | Facts) or each.rows]


@dataclass(frozen=True)
class Report:
    """The passages are in the terminal's order, which ends with the conclusion so that it stays in
    view. A page sorts them by topic, and so begins with the conclusion.
    """

    title: str
    passages: Sequence[Passage]
    names: Sequence[str] = ()  # of its strategies, so that the terminal can label the long rules

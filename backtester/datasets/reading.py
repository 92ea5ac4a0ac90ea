"""A user's choices about what to load, and how to read it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, get_args

from backtester.datasets.files import Input, Progress
from backtester.errors import unknown

DateOrder = Literal["dmy", "mdy", "ymd"]
OddsFormat = Literal["decimal", "fractional", "american"]
Renames = tuple[tuple[str, str], ...]  # what a column is, and its name in the file
Aliases: TypeAlias = "Input | Mapping[str, str]"


@dataclass(frozen=True)
class Reading:
    columns: Renames = ()
    date_order: DateOrder | None = None
    odds_format: OddsFormat | None = None
    aliases: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.date_order not in (None, *get_args(DateOrder)):
            raise unknown("date order", self.date_order, get_args(DateOrder))
        if self.odds_format not in (None, *get_args(OddsFormat)):
            raise unknown("odds format", self.odds_format, get_args(OddsFormat))


@dataclass(frozen=True)
class Request:
    """What one load is asked for."""

    paths: list[str | None]  # as the user gave them; None for a DataFrame
    reading: Reading
    leagues: list[str]
    other_headings: list[str]  # those of the extra files, which `columns` may be meant for
    progress: Progress | None

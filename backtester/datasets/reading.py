"""A user's choices about what to load, and how to read it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta, timezone, tzinfo
from functools import cache
from typing import Literal, TypeAlias, get_args
from zoneinfo import ZoneInfo, available_timezones

from backtester.datasets.files import Input, Progress
from backtester.errors import BacktestError, unknown

DateOrder = Literal["dmy", "mdy", "ymd"]
OddsFormat = Literal["decimal", "fractional", "american"]
Renames = tuple[tuple[str, str], ...]  # what a column is, and its name in the file
Aliases: TypeAlias = "Input | Mapping[str, str]"


_WINTER_ONLY = {"EST", "MST"}  # to the tz database, though people say them all year


@dataclass(frozen=True)
class Reading:
    columns: Renames = ()
    date_order: DateOrder | None = None
    odds_format: OddsFormat | None = None
    aliases: Mapping[str, str] = field(default_factory=dict)
    zone: str | None = None  # of the times that do not state their own

    def __post_init__(self) -> None:
        if self.date_order not in (None, *get_args(DateOrder)):
            raise unknown("date order", self.date_order, get_args(DateOrder))
        if self.odds_format not in (None, *get_args(OddsFormat)):
            raise unknown("odds format", self.odds_format, get_args(OddsFormat))
        if self.zone:
            zone_named(self.zone)


@cache
def zone_named(name: str) -> tzinfo:
    """A zone like Europe/Berlin or UTC, in any case, or an offset like UTC+2."""
    if offset := re.fullmatch(r"(?i)(?:utc|gmt)?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", name):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(ahead if offset[1] == "+" else -ahead)
    zones = {each.casefold(): each for each in available_timezones() - _WINTER_ONLY}
    if (known := zones.get(name.strip().replace(" ", "_").casefold())) is None:
        raise BacktestError(f'"{name}" is not a time zone. Write one like Europe/Berlin or UTC+2.')
    return ZoneInfo(known)


@dataclass(frozen=True)
class Request:
    """What one load is asked for."""

    paths: list[str | None]  # as the user gave them; None for a DataFrame
    reading: Reading
    leagues: list[str]
    other_headings: list[str]  # those of the extra files, which `columns` may be meant for
    progress: Progress | None

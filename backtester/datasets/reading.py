"""A user's choices about how to read their files."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias, get_args

from backtester.datasets.files import Input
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

    @classmethod
    def of(
        cls,
        columns: Mapping[str, str] | None = None,
        date_order: DateOrder | None = None,
        odds_format: OddsFormat | None = None,
        aliases: Aliases | None = None,
    ) -> Reading:
        """From the keywords of `load`. The parsers are imported only to check a choice."""
        reading = cls(date_order=date_order, odds_format=odds_format)
        if columns:
            from backtester.datasets.parsing.header.columns import renames

            reading = replace(reading, columns=renames(columns))
        if aliases is not None:
            from backtester.datasets.merging.aliases import read_aliases

            reading = replace(reading, aliases=read_aliases(aliases))
        return reading

    def __post_init__(self) -> None:
        if self.date_order not in (None, *get_args(DateOrder)):
            raise unknown("date order", self.date_order, get_args(DateOrder))
        if self.odds_format not in (None, *get_args(OddsFormat)):
            raise unknown("odds format", self.odds_format, get_args(OddsFormat))

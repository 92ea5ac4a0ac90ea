"""Files in, matches out."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from backtester.datasets.faults import Fault, left_out
from backtester.datasets.files import (
    FRAME,
    File,
    Frame,
    Input,
    Progress,
    as_list,
    expand,
    fetched_seasons,
)
from backtester.datasets.reading import Aliases, DateOrder, OddsFormat, Reading
from backtester.datasets.request import Request
from backtester.errors import BacktestError
from backtester.market.matches import Matches


@dataclass(frozen=True, eq=False)
class Dataset:
    """Matches, and everything that was dropped or settled on the way to them."""

    matches: Matches
    faults: list[Fault]


def load(
    data: Input | Iterable[Input] | None = None,
    *,
    league: str | Iterable[str] | None = None,
    columns: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    odds_format: OddsFormat | None = None,
    extra: Input | Iterable[Input] | None = None,
    known: Mapping[str, str] | str | None = None,
    aliases: Aliases | None = None,
    progress: Progress | None = None,
) -> Matches:
    """Read files, folders, globs or DataFrames; without any, what `fetch` has saved.

    `columns` says which column holds what, like `{"home": "Heim"}`. `extra` joins a user's own
    values to the matches, and `known` says when each was known, like `{"missing": "at-kickoff"}`.
    `aliases` maps other spellings of teams to the names to use.
    """
    return read_dataset(**locals()).matches


def read_dataset(
    data: Input | Iterable[Input] | None = None,
    *,
    league: str | Iterable[str] | None = None,
    extra: Input | Iterable[Input] | None = None,
    known: Mapping[str, str] | str | None = None,
    progress: Progress | None = None,
    **choices: Any,
) -> Dataset:
    """What `load` does, with the faults that it found."""
    reading = Reading.of(**choices)
    sources = as_list(data)
    inputs: list[File | Frame] = expand(sources) if data is not None else [*fetched_seasons()]
    if not inputs:
        raise BacktestError(
            'There is no data. Download some with "backtest fetch E0", name your own with --data, '
            "or try the simulated league with --demo."
        )
    wanted = sorted(
        {str(n).strip() for n in ([league] if isinstance(league, str) else league or ())}
    )
    tables = []
    if extras := as_list(extra):  # a load from the cache imports no parser otherwise
        from backtester.datasets.extras import with_extras
        from backtester.datasets.parsing.side_table import side_tables

        tables = side_tables(extras, reading)
    if known and not tables:
        raise BacktestError(
            "--known says when extra columns were known, but there is no --extra file."
        )
    beside = sorted({name for table in tables for name in table.rows.table.header})
    names = [os.fspath(s) if isinstance(s, str | os.PathLike) else FRAME for s in sources]
    matches, faults = Request(names, reading, wanted, beside, progress).answer(inputs)
    if tables:
        matches, unmatched = with_extras(matches, tables, known)
        faults += unmatched
    matches = replace(
        matches, left_out=left_out(faults), aliases=reading.aliases, of_chosen_leagues=bool(wanted)
    )
    return Dataset(matches, faults)

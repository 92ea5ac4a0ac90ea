"""Joining files of coming fixtures to matches that are already loaded."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from backtester.datasets.faults import notices
from backtester.datasets.file_parts import read_parts
from backtester.datasets.files import Input, as_list, expand
from backtester.datasets.merging.league_names import with_league_names
from backtester.datasets.merging.match_identity import match_numbers
from backtester.datasets.merging.merger import Merger
from backtester.datasets.merging.snapshots import ended_by
from backtester.datasets.merging.stacked_rows import StackedRows
from backtester.datasets.parsing.part import Part
from backtester.datasets.parsing.values.season_labels import seasons
from backtester.datasets.reading import Reading
from backtester.datasets.teams.letter_case import with_one_spelling
from backtester.datasets.teams.likeness import nearest
from backtester.errors import some
from backtester.market.arrays import Array, Bools, Ints, Times
from backtester.market.clock import result_times
from backtester.market.matches import Extra, Matches
from backtester.market.selections import STATISTICS
from backtester.runs.live.current_time import begun

_MOST_GUESSES = 6


def with_fixtures(
    history: Matches, sources: Input | Iterable[Input], reading: Reading, now: np.datetime64
) -> tuple[Matches, Bools]:
    """History and the files' fixtures together, and which of those matches the files list.

    Where both have a match, its prices and kick-off are the files' until it begins.
    """
    parts, said = _read(sources, reading)
    rows = StackedRows(with_league_names(with_one_spelling([_as_part(history), *parts])))
    match, in_files = match_numbers(rows), rows.part > 0
    known, timed = match[~in_files], rows.column("timed")
    over = known[history.played & (result_times(history) <= now)]
    ahead = in_files & ~begun(rows.kickoff, timed, now) & ~np.isin(match, over)
    since = _first_times(rows, match, now)[known]
    since[~np.isin(known, match[ahead])] = np.datetime64("NaT")
    past = _superseded(rows.parts[0], since)
    past = past.with_columns(timed=past.timed & ~np.isin(known, match[ahead & timed]))
    used = np.split(ahead | ~np.isin(match, known), rows.starts[1:])[1:]
    fixtures = [
        part.where(own) for part, own in zip(rows.parts[1:], used, strict=True) if own.any()
    ]

    merger = Merger([past, *fixtures])
    joined, (old, new) = merger.matches(), np.split(merger.match_of_row, [len(history)])
    named = {name for part in parts for name in (*part.leagues, part.usual_league)}
    said += _without_league(joined, history, named)
    joined = replace(
        joined,
        extras=_extras(history, old, len(joined)),
        origin=history.origin,
        left_out=history.left_out,
        aliases=reading.aliases,
        of_chosen_leagues=history.of_chosen_leagues,
        notices=(*said, *notices(merger.conflicts())),
    )
    listed = np.union1d(new, old[np.isin(known, match[in_files])])
    return joined, np.isin(np.arange(len(joined)), listed)


def _without_league(joined: Matches, history: Matches, named: set[str]) -> Iterator[str]:
    """Fixtures that got their file's name for a league, as when their teams are misspelt."""
    lost = ~np.isin(joined.leagues, [*history.leagues, *named])[joined.league]
    if lost.any():
        sides = zip(joined.home[lost], joined.away[lost], strict=True)
        fixtures = [f"{joined.teams[home]} v {joined.teams[away]}" for home, away in sides]
        strange = sorted(joined.teams_in(lost) - {*history.teams})[:_MOST_GUESSES]
        guesses = "".join(
            f' "{name}" may be "{team}".'
            for name in strange
            if (team := nearest(name, history.teams))
        )
        yield (
            f"Fixtures that name no league, and whose teams share none lately: {some(fixtures)}."
            f"{guesses} Give the teams' other names with --aliases, or add a column for the league."
        )


def _read(sources: Input | Iterable[Input], reading: Reading) -> tuple[list[Part], list[str]]:
    """The files' fixtures, without any results. Between rounds a file may list none."""
    read = read_parts(expand(as_list(sources)), reading, may_be_empty=True)
    said = notices([*read.faults, *(fault for part in read.parts for fault in part.faults)])
    # What a table lacks is no news in a list of fixtures, but what a history leaves unread is.
    said += [notice.text for part in read.parts if part.usual_league for notice in part.notices]
    return [_without_results(part) for part in read.parts], said


def _without_results(part: Part) -> Part:
    table = part.table.without(STATISTICS).with_columns({"goals": part.goals * np.nan})
    return replace(part, table=table)


def _as_part(matches: Matches) -> Part:
    columns: dict[str, Array] = {
        "lines": np.arange(len(matches)) + 1,
        "sides": np.column_stack([matches.home, matches.away]),
        "season": seasons(matches.season, matches.two_years),
        "goals": np.column_stack([matches.home_goals, matches.away_goals]),
    }
    # In a part, `odds_time` would mark the rows as snapshots.
    table = matches.table.without(["odds_time"]).with_columns(columns, sides=matches.teams)
    return Part(matches.origin, "match", table, matches.quotes)


def _first_times(rows: StackedRows, match: Ints, now: np.datetime64) -> Times:
    """For each match, when the files' prices begin. Those with no time are of the present."""
    first = np.full(match.max() + 1, "NaT", "datetime64[s]")
    for start, part in list(rows.each_part())[1:]:
        for quotes in part.quotes.values():
            if quotes.times is not None:
                np.fmin.at(first, match[start + quotes.rows], quotes.times)
    return np.where(np.isnat(first), now, first)


def _superseded(past: Part, since: Times) -> Part:
    """History without the prices that give way to the files', from each match's time on."""
    if (stays := np.isnat(since)).all():
        return past
    quotes = {
        key: each.take(stays[each.rows]) if each.times is None else ended_by(each, since)
        for key, each in past.quotes.items()
    }
    return replace(past, quotes=quotes).with_columns(averaged=past.averaged & stays)


def _extras(history: Matches, rows: Ints, count: int) -> dict[str, Extra]:
    """History's extra columns, moved to its matches' new rows."""

    def moved(values: Array, blank: object) -> Array:
        column = np.full(count, blank, values.dtype)
        column[rows] = values
        return column

    return {
        name: Extra(
            moved(extra.values, np.nan),
            extra.known if isinstance(extra.known, str) else moved(extra.known, "NaT"),
            extra.labels,
        )
        for name, extra in history.extras.items()
    }

"""Reading the matches in one table of text."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePath

import numpy as np

from backtester.datasets.faults import Fault, Kind, Notice, by_kind, summary
from backtester.datasets.parsing.checks.bad_rows import without_bad_rows
from backtester.datasets.parsing.checks.stray_dates import refuse_stray_dates
from backtester.datasets.parsing.endings import flags
from backtester.datasets.parsing.formats.tables import (
    NothingToRead,
    TextTable,
    marked_cells,
    shown,
    tidy,
)
from backtester.datasets.parsing.header.column_meanings import file_columns
from backtester.datasets.parsing.header.suggestions import check_headings, column_notices
from backtester.datasets.parsing.headings import squash
from backtester.datasets.parsing.keyed_rows import KeyedRows, keyed_rows
from backtester.datasets.parsing.part import Part, fixture_table
from backtester.datasets.parsing.quote_reader import read_quotes
from backtester.datasets.parsing.scores import read_scores
from backtester.datasets.parsing.values import dates
from backtester.datasets.parsing.values.numbers import number
from backtester.datasets.parsing.values.season_labels import UNKNOWN, folder_seasons, stated_seasons
from backtester.datasets.parsing.values.team_names import team_name
from backtester.datasets.reading import Reading
from backtester.datasets.site_names import EXTRA_LEAGUES, LEAGUES, MAIN_DIVISIONS, is_site_file
from backtester.market.arrays import Array, Bools, Floats, Ints, Times
from backtester.market.matches import TEXT_COLUMNS
from backtester.market.selections import STATISTICS
from backtester.market.sources import CONSENSUS

_CODES = {country.casefold(): code for code, country in EXTRA_LEAGUES.items()}


def read_part(
    table: TextTable, reading: Reading, path: PurePath | None = None, found: bool = False
) -> Part:
    check_headings(table, reading.columns)
    part, bad_rows = without_bad_rows(table, lambda rest: _read_part(rest, reading, path, found))
    return replace(part, faults=[*bad_rows, *part.faults])


def _read_part(table: TextTable, reading: Reading, path: PurePath | None, found: bool) -> Part:
    rows = keyed_rows(table, reading)
    if reading.zone and rows.layout.site and path and is_site_file(path):  # which is in UK time
        rows = keyed_rows(table, replace(reading, zone=None))
    table, fields = rows.table, rows.layout.fields
    if not len(table):
        why = f": {rows.faults[0].detail}" if rows.faults else " under its header."
        raise NothingToRead(f"{table.name} has no matches{why}")
    scores = read_scores(rows)
    if not scores.given and found and not rows.layout.prices:
        raise NothingToRead(f"{table.name} has neither scores nor prices.")
    odds_time, late = _odds_times(rows)
    played = ~np.isnan(scores.goals[:, 0])
    past = rows.kickoff <= rows.kickoff[played].max() if played.any() else played
    quotes, quote_faults = read_quotes(rows, reading.odds_format, odds_time, late, past)
    statistics, statistic_faults = _statistics(table, fields)
    leagues, league = _leagues(rows, path)
    refuse_stray_dates(table, rows.layout, rows.kickoff, league)
    season = UNKNOWN.repeat(len(table))
    if "season" in fields:
        season = stated_seasons(table, fields["season"], rows.kickoff, league, rows.layout.site)
    elif path and leagues == [path.stem] and path.stem in MAIN_DIVISIONS:
        season = folder_seasons(path.parent.name, rows.kickoff)
    late_faults = [
        Fault(Kind.LATE_QUOTE, table.place(row), f"{shown(table.text(row, fields['odds_time']))}.")
        for row in np.flatnonzero(late).tolist()
    ]
    notices = _notices(rows, scores.given, quote_faults + statistic_faults)
    # A football-data file with averages gets no others made up, say from one closing price.
    averaged = rows.layout.site and any(p.key.source in CONSENSUS for p in rows.layout.prices)
    columns: dict[str, Array] = {
        "league": league,
        "season": season,
        "timed": rows.timed,
        "neutral": flags(rows, "neutral")[0],
        "status": scores.status,
        "goals": scores.goals,
        "averaged": np.full(len(table), averaged),
        **scores.in_normal_time(statistics),
    }
    if not np.isnat(odds_time).all():
        columns["odds_time"] = odds_time
    names = {"league": leagues}
    for name in TEXT_COLUMNS.keys() & fields:
        texts, columns[name] = table.distinct(fields[name])
        names[name] = list(map(team_name, texts))
    fixtures = fixture_table(table.lines, rows.teams, rows.sides, rows.kickoff)
    return Part(
        name=table.name,
        line_word="line" if table.separator else "row",
        table=fixtures.with_columns(columns, **names),
        quotes=quotes,
        faults=[
            *rows.faults,
            *scores.faults,
            *late_faults,
            *quote_faults,
            *statistic_faults,
        ],
        notices=notices,
        columns=file_columns(rows.layout, frozenset(quotes), averaged),
    )


def _odds_times(rows: KeyedRows) -> tuple[Times, Bools]:
    """When the prices were on offer, and where that was after kick-off."""
    if (column := rows.layout.fields.get("odds_time")) is None:
        times = np.full(len(rows.table), "NaT", "datetime64[s]")
    else:
        times, _ = dates.moments(rows.table, column, rows.date_order, rows.zone, exact=True)
    return times, times > rows.kickoff + np.where(rows.timed, 0, dates.DAY - 1)


def _statistics(
    table: TextTable, fields: Mapping[str, int]
) -> tuple[dict[str, Floats], list[Fault]]:
    names = [name for name in STATISTICS if name in fields]
    columns = [fields[name] for name in names]
    texts, index = table.distinct(columns)
    distinct = np.array([value if (value := number(text)) >= 0 else np.nan for text in texts])
    wrong = np.isnan(distinct) & np.array([bool(tidy(text)) for text in texts], bool)
    faults = [
        Fault(Kind.STATISTIC, table.place(row), f"{names[n]} {shown(tidy(texts[index[row, n]]))}.")
        for row, n in marked_cells(wrong.take(index))
    ]
    values = distinct.take(index.T)
    given = np.flatnonzero(~np.isnan(values).all(axis=1)).tolist()
    return {names[n]: values[n] for n in given}, faults


def _leagues(rows: KeyedRows, path: PurePath | None) -> tuple[list[str], Ints]:
    table, fields = rows.table, rows.layout.fields
    if rows.layout.known.extra_league and "country" in fields:
        # Their League changes with the sponsor.
        countries, league = table.distinct(fields["country"])
        if all(codes := [_CODES.get(squash(country), "") for country in countries]):
            return codes, league
    names, league = [""], np.zeros(len(table), int)
    naming = ("league",) if _country_is_venue(rows) else ("country", "league")
    for column in (fields[name] for name in naming if name in fields):
        texts, index = table.distinct(column)
        joined = league * len(texts) + index
        pairs = np.array(sorted(set(joined.tolist())))
        league = pairs.searchsorted(joined)
        names = [
            _league_name(names[p // len(texts)], team_name(texts[p % len(texts)]))
            for p in pairs.tolist()
        ]
    if names == [""] and path and path.stem.upper() in LEAGUES:
        names = [path.stem.upper()]
    return names, league


def _country_is_venue(rows: KeyedRows) -> bool:
    """Whether the country column is the venue, as it is where the sides are countries too."""
    if (column := rows.layout.fields.get("country")) is None:
        return False
    countries, index = rows.table.distinct(column)
    teams = set(rows.teams)
    plays = np.array([team_name(country) in teams for country in countries])[index]
    return bool(plays.any() if "neutral" in rows.layout.fields else plays.mean() > 0.5)


def _league_name(country: str, name: str) -> str:
    """Several countries have a Premier League, so a name keeps its country; a code needs none."""
    if name.upper() in LEAGUES:
        return name.upper()
    return name if name.casefold().startswith(country.casefold()) else f"{country} {name}".strip()


def _notices(rows: KeyedRows, scored: bool, dropped: list[Fault]) -> list[Notice]:
    table, found = rows.table, rows.layout
    notices = []
    if not found.site:  # in football-data's files, dropped values are routine
        notices += [Notice(summary(alike)) for alike in by_kind(dropped).values()]
    if found.known.caution:
        notices.append(Notice(f"{table.name} {found.known.caution}"))
    return [*notices, *column_notices(table, found, scored)]

"""One table's matches."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

import numpy as np

from backtester.datasets import dates
from backtester.datasets.aliases import team_name
from backtester.datasets.columns import squash
from backtester.datasets.faults import Fault, Kind, by_kind, summary
from backtester.datasets.keyed_rows import KeyedRows, Reading, keyed_rows
from backtester.datasets.numbers import number, small_numbers
from backtester.datasets.quote_reader import read_quotes, taken
from backtester.datasets.season_labels import UNKNOWN, folder_seasons, stated_seasons
from backtester.datasets.site import EXTRA_LEAGUES, MAIN_DIVISIONS
from backtester.datasets.tables import NothingToRead, Table, shown, tidy
from backtester.errors import BacktestError
from backtester.market.arrays import Bools, Floats, Ints, Times
from backtester.market.matches import STATISTICS
from backtester.market.quotes import QuoteKey, Quotes

_MOST_GOALS = 50
_NOT_PLAYED = re.compile(
    r"|vs?\.?|p|pp|p ?[-:] ?p|[-?] ?: ?[-?]|tb[acd]|(post|canc|aban|susp|void).*"
)
_SCORE = re.compile(r"'?(\d\d?) ?[-–:] ?(\d\d?)(?: ?\(\d+ ?[-–:] ?\d+\))?")
_CODES = {country.casefold(): code for code, country in EXTRA_LEAGUES.items()}
_SITE_CODES = {*MAIN_DIVISIONS, *EXTRA_LEAGUES}


@dataclass(frozen=True, eq=False)
class Part:
    """The matches of one table, in its order, perhaps with repeats."""

    name: str
    line_word: str
    lines: Ints
    leagues: list[str]  # an empty name where the table does not say
    league: Ints
    teams: list[str]
    sides: Ints
    season: Ints  # twice the first year, plus one for a season of two years; or UNKNOWN
    kickoff: Times
    timed: Bools
    odds_time: Times
    goals: Floats
    statistics: Mapping[str, Floats]
    quotes: Mapping[QuoteKey, Quotes]
    price_keys: list[QuoteKey]  # those that have columns, though perhaps nothing usable in them
    site: bool
    faults: list[Fault]
    notices: list[str]

    def where(self, keep: Bools) -> "Part":
        if keep.all():
            return self
        new_row = np.cumsum(keep) - 1
        kept = {key: taken(quotes, keep[quotes.rows]) for key, quotes in self.quotes.items()}
        columns: dict[str, Any] = {
            n: v[keep] for n, v in vars(self).items() if isinstance(v, np.ndarray)
        }
        gone = {self.place(row) for row in np.flatnonzero(~keep).tolist()}
        return replace(
            self,
            **columns,
            statistics={name: values[keep] for name, values in self.statistics.items()},
            quotes={
                key: replace(q, rows=new_row[q.rows]) for key, q in kept.items() if len(q.rows)
            },
            faults=[fault for fault in self.faults if fault.place not in gone],
        )

    def place(self, row: int) -> str:
        return f"{self.name}, {self.line_word} {self.lines[row]}"


def read_part(
    table: Table, reading: Reading, path: PurePath | None = None, found: bool = False
) -> Part:
    rows = keyed_rows(table, reading)
    table, fields = rows.table, rows.layout.fields
    if not len(table):
        why = f": {rows.faults[0].detail}" if rows.faults else " under its header."
        raise NothingToRead(f"{table.name} has no matches{why}")
    goals = _goals(rows)
    if goals is None and found and not rows.layout.prices:
        raise NothingToRead(f"{table.name} has neither scores nor prices.")
    odds_time, late = _odds_times(rows)
    quotes, quote_faults = read_quotes(rows, reading.odds_format, late)
    statistics, statistic_faults = _statistics(table, fields)
    leagues, league = _leagues(rows, path)
    season = np.full(len(table), UNKNOWN)
    if "season" in fields:
        season = stated_seasons(table, fields["season"], rows.kickoff, league, rows.layout.site)
    elif path and leagues == [path.stem] and path.stem in MAIN_DIVISIONS:
        season = folder_seasons(path.parent.name, rows.kickoff)
    late_faults = [
        Fault(Kind.LATE_QUOTE, table.place(row), f"{shown(table.text(row, fields['odds_time']))}.")
        for row in np.flatnonzero(late).tolist()
    ]
    notices = _notices(rows, goals is not None, quote_faults + statistic_faults)
    goals = np.full((len(table), 2), np.nan) if goals is None else goals
    return Part(
        name=table.name,
        line_word="line" if table.separator else "row",
        lines=table.lines,
        leagues=leagues,
        league=league,
        teams=rows.teams,
        sides=rows.sides,
        season=season,
        kickoff=rows.kickoff,
        timed=rows.timed,
        odds_time=odds_time,
        goals=goals,
        statistics=statistics,
        quotes=quotes,
        price_keys=[*quotes, *(each.key for each in rows.layout.prices)],
        site=rows.layout.site,
        faults=[
            *rows.faults,
            *_score_faults(rows, goals),
            *late_faults,
            *quote_faults,
            *statistic_faults,
        ],
        notices=notices,
    )


def _goal_count(text: str) -> float:
    if _NOT_PLAYED.fullmatch(tidy(text).lower()):
        return np.nan
    if (goals := number(text)) not in range(_MOST_GOALS + 1):
        raise ValueError(text)
    return goals


def _score(text: str) -> tuple[float, float]:
    if score := _SCORE.fullmatch(text := tidy(text).lower()):
        return _goal_count(score[1]), _goal_count(score[2])
    if not _NOT_PLAYED.fullmatch(text):
        raise ValueError(text)
    return np.nan, np.nan


def _goals(rows: KeyedRows) -> Floats | None:
    """Home and away goals; None if the table has no column for them."""
    table, fields = rows.table, rows.layout.fields
    columns = [fields[name] for name in ("home_goals", "away_goals") if name in fields]
    if len(columns) == 2:
        fault = "is not a number of goals. Leave it empty for a match that was not played."
        parsed = [table.parse(column, _goal_count, fault) for column in columns]
        goals = np.column_stack([np.array(values)[index] for values, index in parsed])
        for row, side in np.argwhere(np.isnan(goals) & ~np.isnan(goals[:, ::-1]))[:1]:
            raise table.error(
                row, columns[1 - side], "is half of a score. Give both sides' goals, or neither."
            )
        return goals
    if columns:
        lacking = "away_goals" if "home_goals" in fields else "home_goals"
        raise BacktestError(
            f"{table.name} has only one side's goals. Pass --column {lacking}=NAME."
        )
    column = fields.get("score", fields.get("result"))
    if column is None or (
        "score" not in fields and not any(_SCORE.match(t) for t in table.distinct(column)[0])
    ):
        return None
    scores, index = table.parse(column, _score, "is not a score after normal time, like 2-1.")
    return np.array(scores)[index]


def _score_faults(rows: KeyedRows, goals: Floats) -> list[Fault]:
    table, fields = rows.table, rows.layout.fields
    played = ~np.isnan(goals[:, 0])
    passed = ~played & (rows.kickoff < rows.kickoff[played].max()) if played.any() else played
    faults = [
        Fault(
            Kind.NO_SCORE,
            table.place(row),
            " v ".join(shown(rows.teams[n]) for n in rows.sides[row]) + ".",
        )
        for row in np.flatnonzero(passed).tolist()
    ]
    if "result" in fields:
        texts, index = table.distinct(fields["result"])
        signs = {"H": 1, "D": 0, "A": -1}
        stated = np.array([signs.get(text.strip().upper(), np.nan) for text in texts])[index]
        for row in np.flatnonzero(abs(stated - np.sign(goals[:, 0] - goals[:, 1])) > 0).tolist():
            detail = (
                f"{goals[row, 0]:.0f}-{goals[row, 1]:.0f} is marked {texts[index[row]].strip()}."
            )
            faults.append(Fault(Kind.RESULT, table.place(row), detail))
    return faults


def _odds_times(rows: KeyedRows) -> tuple[Times, Bools]:
    """When the prices were on offer, and where that was after kick-off."""
    if (column := rows.layout.fields.get("odds_time")) is None:
        times = np.full(len(rows.table), "NaT", "datetime64[s]")
    else:
        times, _ = dates.moments(rows.table, column, rows.date_order)
    return times, times > rows.kickoff + np.where(rows.timed, 0, dates.DAY - 1)


def _statistics(table: Table, fields: Mapping[str, int]) -> tuple[dict[str, Floats], list[Fault]]:
    names = [name for name in STATISTICS if name in fields]
    columns = [fields[name] for name in names]
    values = small_numbers(table, columns)
    faults = [
        Fault(Kind.STATISTIC, table.place(row), f"{names[n]} {shown(text)}.")
        for row, n in np.argwhere(~(values >= 0) & (table.cells[:, columns] != 0)).tolist()
        if (text := tidy(table.text(row, columns[n])))
    ]
    values[values < 0] = np.nan
    given = np.flatnonzero((values >= 0).any(axis=0)).tolist()
    return {names[n]: values[:, n] for n in given}, faults


def _leagues(rows: KeyedRows, path: PurePath | None) -> tuple[list[str], Ints]:
    table, fields = rows.table, rows.layout.fields
    if rows.layout.extra_league and "country" in fields:
        # Their League changes with the sponsor.
        countries, league = table.distinct(fields["country"])
        if all(codes := [_CODES.get(squash(country), "") for country in countries]):
            return codes, league
    names, league = [""], np.zeros(len(table), int)
    for column in (fields[name] for name in ("country", "league") if name in fields):
        texts, index = table.distinct(column)
        pairs, league = np.unique(league * len(texts) + index, return_inverse=True)
        names = [
            _league_name(names[p // len(texts)], team_name(texts[p % len(texts)]))
            for p in pairs.tolist()
        ]
    if names == [""] and path and path.stem.upper() in _SITE_CODES:
        names = [path.stem.upper()]
    return names, league


def _league_name(country: str, name: str) -> str:
    """Several countries have a Premier League, so a name keeps its country; a code needs none."""
    if name.upper() in _SITE_CODES:
        return name.upper()
    return name if name.casefold().startswith(country.casefold()) else f"{country} {name}".strip()


def _notices(rows: KeyedRows, scored: bool, dropped: list[Fault]) -> list[str]:
    table, found = rows.table, rows.layout
    if found.site:
        return []
    used = {*found.fields.values(), *(column for each in found.prices for column in each.columns)}
    unread = ", ".join(
        [shown(name) for n, name in enumerate(table.header) if name and n not in used][:12]
    )
    notices = list(map(summary, by_kind(dropped).values()))
    if not scored and (unread or "result" in found.fields):
        notices.append(
            f"{table.name} has no scores, so its matches count as not played yet. "
            "To name their columns, pass --column home_goals=NAME --column away_goals=NAME."
        )
    if found.partial_prices:
        names = ", ".join(shown(table.header[n]) for n in sorted(set(found.partial_prices)))
        notices.append(
            f"{table.name}: {names} cannot be read as prices without a column for every outcome "
            "and, for totals or a handicap, one for the line. Name it with --column, "
            "as in odds_draw=NAME, totals_line=NAME or handicap_line=NAME."
        )
    elif unread and not found.prices:
        notices.append(
            f"{table.name} has no prices. If they are among {unread}, "
            "pass --column odds_home=NAME, and the same for odds_draw and odds_away."
        )
    return notices

"""Betfair's tables, which have a row for each runner."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from backtester.datasets.faults import Fault, Kind, Notice
from backtester.datasets.histories.betfair.events import (
    BetfairEvent,
    part_of,
    passed_over,
    teams_in,
)
from backtester.datasets.histories.betfair.prices import believable
from backtester.datasets.histories.betfair.results import SettledMarket, result_of
from backtester.datasets.histories.betfair.runners import (
    Score,
    market_type,
    meaning,
    runner_word,
    sided_code,
    type_code,
)
from backtester.datasets.parsing.checks.bad_rows import without_bad_rows
from backtester.datasets.parsing.formats.tables import NothingToRead, TextTable, shown
from backtester.datasets.parsing.header.columns import layout, named_columns
from backtester.datasets.parsing.headings import squash
from backtester.datasets.parsing.part import Part
from backtester.datasets.parsing.reshaping import texts
from backtester.datasets.parsing.values import dates
from backtester.datasets.parsing.values.numbers import number, prices
from backtester.datasets.parsing.values.team_names import team_name
from backtester.datasets.reading import Reading
from backtester.errors import BacktestError
from backtester.market.arrays import Floats, Times
from backtester.market.market import Market
from backtester.market.matches import Status
from backtester.market.quotes import QuoteKey, Quotes, When
from backtester.market.selections import Selection
from backtester.market.sources import EXCHANGE

# The half-time columns are prices in play, and so match nothing here.
_PRICE = re.compile(r"best(back|lay)(?:price)?(?:kickoff|(\d{1,5})mins?prior)")
_MOST_GOALS = 50
_Teams = tuple[str, str]


class _Runner(NamedTuple):
    row: int
    name: str
    handicap: float
    status: str
    volume: float


class _Book(NamedTuple):
    """One market at one line."""

    event: int
    line: float
    rows: list[int]  # of the table, for each outcome; −1 where it has none
    asian: bool
    volume: float


@lru_cache(256)
def is_runner_table(header: tuple[str, ...]) -> bool:
    return any(map(_PRICE.fullmatch, map(squash, header)))


def read_runner_table(table: TextTable, reading: Reading) -> Part:
    part, bad_rows = without_bad_rows(table, partial(_read, reading=reading))
    return replace(part, faults=[*bad_rows, *part.faults])


def _read(table: TextTable, reading: Reading) -> Part:
    rows = _Rows(table, reading)
    table, by_event = rows.table, rows.by_event()
    events: list[BetfairEvent] = []
    books: dict[Market, list[_Book]] = defaultdict(list)
    faults, unsettled = list(rows.faults), set[str]()
    for (_, teams), markets in by_event.items():
        own = [runner.row for runners in markets.values() for runner in runners]
        first, settled = own[0], []
        place, match, score = table.place(first), shown(" v ".join(teams)), rows.score(first)
        if score is None and not rows.priced[own].any():  # as is left when a match is moved
            faults.append(Fault(Kind.ROW, place, f"{match} has neither a score nor prices."))
            continue
        for (code, _), runners in markets.items():
            meanings = _meanings(code, runners, teams)
            statuses = [runner.status for runner in runners]
            settled.append(SettledMarket.of(code, list(zip(meanings, statuses, strict=True))))
            if kind := market_type(code):
                for market, book in _books(len(events), runners, meanings, kind.asian):
                    books[market].append(book)
                unknown = (r.name for r, m in zip(runners, meanings, strict=True) if m is None)
                unsettled.update(f"{name} in {code}" for name in unknown)
            else:
                unsettled.add(code)
        result = result_of(settled, score)
        if score is None and result.status != Status.VOID:
            faults.append(Fault(Kind.NO_SCORE, place, f"{match}."))
        events.append(
            BetfairEvent(table.lines[first], teams, rows.dates[first], rows.timed[first], result)
        )
    if not events:
        why = f": {faults[0].detail}" if faults else " under its header."
        raise NothingToRead(f"{table.name} has no matches{why}")
    kickoff = np.array([event.kickoff for event in events])
    quotes: dict[QuoteKey, Quotes] = {}
    for market, each in books.items():
        quotes |= _quotes(market, each, rows, kickoff, faults)
    notices = passed_over("Betfair's markets that are not settled here", sorted(unsettled))
    if unscored := sum(fault.kind is Kind.NO_SCORE for fault in faults):
        text = (
            f"{table.name} has no possible score for {unscored:,} of its {len(events):,} matches. "
            "Their winning runners settle what they can. For the rest, give a file of results."
        )
        notices.append(Notice(text))
    part = part_of(
        table.name, "line" if table.separator else "row", events, quotes, reading.aliases
    )
    return replace(part, faults=faults + part.faults, notices=notices, relative_times=True)


class _Rows:
    """The parsed columns of a table of runners."""

    def __init__(self, table: TextTable, reading: Reading) -> None:
        fields = layout(tuple(table.header), reading.columns).fields
        self._columns = named_columns(tuple(table.header), reading.columns) | dict(fields)
        if "runnername" not in self._columns:
            raise BacktestError(f"{table.name} has Betfair's prices, but no column RUNNER_NAME.")
        self.table = table
        names = self._texts("runnername")
        self.faults = [
            Fault(Kind.ROW, table.place(row), f"{table.quoted(row)} names no runner.")
            for row, name in enumerate(names)
            if not name
        ]
        # Files that were joined end to end repeat their header.
        real = np.array([squash(name) not in ("", "runnername") for name in names], bool)
        table = self.table = table.where(real)
        order = dates.date_order(table, [fields["date"]], reading.date_order)
        self.dates, self.timed = dates.moments(table, fields["date"], order, reading.zone)
        dates.unswap(table, fields["date"], self.dates)
        self._goals = [self._texts(f"{side}_goals") for side in ("home", "away")]
        # By the minutes before kick-off, or None at it: a row of back prices, and one of lay.
        self.prices: dict[int | None, Floats] = {}
        for name, column in self._columns.items():
            if found := _PRICE.fullmatch(name):
                values, index = prices(table, [column], "decimal")
                minutes = int(found[2]) if found[2] else None
                # The last place is for an outcome that has no row.
                both = self.prices.setdefault(minutes, np.full((2, len(table) + 1), np.nan))
                both[int(found[1] == "lay"), :-1] = values[index[:, 0]]
        self.priced = np.any([(both > 1).any(axis=0) for both in self.prices.values()], axis=0)

    def _texts(self, name: str) -> list[str]:
        if name not in self._columns:
            return [""] * len(self.table)
        return texts(self.table, self._columns[name])

    def score(self, row: int) -> tuple[int, int] | None:
        home, away = (number(goals[row]) for goals in self._goals)
        whole = all(count in range(_MOST_GOALS) for count in (home, away))
        return (int(home), int(away)) if whole else None

    def by_event(self) -> dict[tuple[object, _Teams], dict[tuple[str, str], list[_Runner]]]:
        """The runners, by their match's date and teams, and by their market's type and id."""
        events: dict[tuple[object, _Teams], dict[tuple[str, str], list[_Runner]]] = {}
        names = "home away path markettype marketname marketid runnername handicap runnerstatus"
        columns = map(self._texts, [*names.split(), "totalmatchedvolume"])
        for row, (date, *cells) in enumerate(zip(self.dates.tolist(), *columns, strict=True)):
            home, away, path, code, market, market_id, name, handicap, status, volume = cells
            if not (date and (teams := _teams(home, away, path))):
                why = f"{self.table.quoted(row)} does not give a date and two teams."
                self.faults.append(Fault(Kind.BAD_ROW, self.table.place(row), why))
                continue
            runner = _Runner(row, name, number(handicap or "0"), status.upper(), number(volume))
            key = (
                sided_code(code.upper() or type_code(market) or "no type", market, teams),
                market_id,
            )
            events.setdefault((date, teams), {}).setdefault(key, []).append(runner)
        return events


def _teams(home: str, away: str, path: str) -> _Teams | None:
    """Some rows have a piece of PATH in place of a team."""
    if home and " v " not in away:
        return teams_in(f"{home} v {away}")
    return next(filter(None, map(teams_in, [away.lstrip("/"), *path.split("/")])), None)


def _meanings(code: str, runners: list[_Runner], teams: _Teams) -> list[Selection | Score | None]:
    places: dict[str, int] = {}
    if (kind := market_type(code)) and kind.of_teams:
        sides = {squash(team): place for place, team in enumerate(teams)}
        names = {r.name: squash(team_name(r.name).removesuffix("(HT)")) for r in runners}
        places = {name: sides[spelt] for name, spelt in names.items() if spelt in sides}
        others = [name for name in names if name not in places and runner_word(name) != "draw"]
        if len(places) == len(others) == 1:  # one side goes by a shorter name here
            places[others[0]] = 1 - sum(places.values())
    return [meaning(code, r.name, places.get(r.name), r.handicap) for r in runners]


def _books(
    event: int, runners: list[_Runner], meanings: list[Selection | Score | None], asian: bool
) -> Iterable[tuple[Market, _Book]]:
    lines: dict[tuple[Market, float], dict[int, _Runner]] = defaultdict(dict)
    for runner, each in zip(runners, meanings, strict=True):
        if isinstance(each, Selection):
            lines[each.market, each.line or 0.0][each.outcome] = runner
    for (market, line), own in lines.items():
        rows = [own[n].row if n in own else -1 for n in range(len(market.outcomes))]
        volume = sum(runner.volume for runner in own.values() if runner.volume > 0)
        yield market, _Book(event, line, rows, asian, volume)


def _quotes(
    market: Market, books: list[_Book], rows: _Rows, kickoff: Times, faults: list[Fault]
) -> dict[QuoteKey, Quotes]:
    event, line, cells, asian, volume = map(np.array, zip(*books, strict=True))
    moments = {}
    for minutes, both in rows.prices.items():
        back, lay = both[:, cells]
        times = None if minutes is None else kickoff[event] - np.timedelta64(minutes, "m")
        given = Quotes(event, back, line if market.lines else None, lay, times=times)
        moments[minutes] = believable(market, given)
        detail = f"{market.name} {'at kick-off' if minutes is None else f'{minutes}m before'}."
        faults += [
            Fault(Kind.QUOTE, rows.table.place(cells[n].max()), detail)
            for n in np.flatnonzero(moments[minutes].blank & ~given.blank)
        ]
    # Of two markets at one line, the one that has prices and money counts.
    priced = np.any([~quotes.blank for quotes in moments.values()], axis=0)
    best = np.lexsort((-volume, asian))
    best = best[priced[best]]
    pieces: dict[When, list[Quotes]] = defaultdict(list)
    for minutes, quotes in moments.items():
        pieces[When.CLOSING if minutes is None else When.TIMED].append(quotes.take(best))
    found = {when: Quotes.joined(each).distinct() for when, each in pieces.items()}
    return {
        QuoteKey(EXCHANGE, market.name, when): (
            quotes.take(~quotes.blank) if when is When.CLOSING else quotes
        )
        for when, quotes in found.items()
        if not quotes.blank.all()
    }

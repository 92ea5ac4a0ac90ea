"""Finding the match, the market's prices and the result of a recorded bet's legs."""

from __future__ import annotations

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from backtester.analysis.records import closing_probabilities
from backtester.datasets.bets.recorded_bet import MOVES_BY, WINDOWS, Leg
from backtester.datasets.site_names import EXTRA_LEAGUES, MAIN_DIVISIONS
from backtester.engine.execution import exit_odds
from backtester.market.arrays import Floats, Ints
from backtester.market.matches import Matches, Status
from backtester.market.offers import Offers
from backtester.market.prices import terms_of
from backtester.market.selections import CODES, by_code
from backtester.market.settlement import shares_won
from backtester.market.sources import Source

_ROUND = 2  # a round's matches are within so many days of any one of them
# Competitions that are no men's league, though their sides have the names of its clubs.
_OTHER_COMPETITION = re.compile(
    r"(?i)\b(wom[ae]n|ladies|wsl|femenin|feminin|frauen|u-?\d\d|youth|reserve|premier league 2\b"
    r"|cup|copa|coppa|coupe|pokal|trophy|friendl)"
)


class LegResult(NamedTuple):
    """What became of a leg, as the journal stores it. It is empty if the match was off."""

    share: float | None = None  # of a backer's stake that won or lost
    kickoff: str | None = None
    league: str | None = None
    season: str | None = None
    home: str | None = None
    away: str | None = None
    home_goals: int | None = None
    away_goals: int | None = None
    margin: float | None = None
    market_odds: float | None = None
    market_probability: float | None = None
    closing_probability: float | None = None
    exit_odds: float | None = None


CALLED_OFF = LegResult()
Results = dict[str, LegResult]


def key(leg: Leg) -> str:
    """Legs share a result if they differ only in their price."""
    on = f"{leg.date}|{leg.home}|{leg.away}|{leg.selection}|{leg.line}"
    whole = f"{on}|{leg.side}|{leg.close_at}|{leg.dated}"
    return f"{whole}|{leg.league}" if leg.league and _is_other_competition(leg.league) else whole


@cache
def _is_other_competition(league: str) -> bool:
    return bool(_OTHER_COMPETITION.search(league))


class MatchFinder:
    """Finds legs' matches. A bet stands if its match is put back by up to `void_after` days."""

    def __init__(self, matches: Matches, void_after: int = MOVES_BY) -> None:
        self.matches, self._void_after = matches, void_after
        self._days = matches.date.astype(np.int64)
        numbers = {team.casefold(): n for n, team in enumerate(matches.teams)}
        self.team = cache(
            lambda name: numbers.get(matches.aliases.get(name.casefold(), name).casefold(), -1)
        )
        self._day = cache(lambda date: (dt.date.fromisoformat(date) - dt.date(1970, 1, 1)).days)
        pairs = matches.home.astype(np.int64) * len(numbers) + matches.away
        self._by_pair = np.argsort(pairs, kind="stable")
        self._pairs, self._teams = pairs[self._by_pair], len(numbers)
        self._meetings = cache(self._find_meetings)
        self.called_off = cache(self._called_off)

    def _find_meetings(self, home: str, away: str) -> list[tuple[int, int, bool]]:
        """Each one's row and day, and whether it was played."""
        if -1 in (sides := (self.team(home), self.team(away))):
            return []
        pair = sides[0] * self._teams + sides[1]
        rows = self._by_pair[slice(*self._pairs.searchsorted([pair, pair + 1]))]
        columns = rows, self._days[rows], self.matches.played[rows]
        return list(zip(*(column.tolist() for column in columns), strict=True))

    def row(self, leg: Leg) -> int | None:
        """Its sides' first meeting within its window of days, and a played one before any other."""
        day, (before, after) = self._day(leg.date), WINDOWS[leg.dated]
        if leg.dated == "match":
            before, after = min(before, self._void_after), self._void_after
        unplayed, elsewhere = None, bool(leg.league and _is_other_competition(leg.league))
        for row, when, played in self._meetings(leg.home, leg.away):
            if -before <= when - day <= after and not (elsewhere and self._in_mens_league(row)):
                if played:
                    return row
                unplayed = row if unplayed is None else unplayed
        return unplayed

    def _in_mens_league(self, row: int) -> bool:
        league = self.matches.leagues[self.matches.league[row]]
        return league in MAIN_DIVISIONS or league in EXTRA_LEAGUES

    def rows_near(self, leg: Leg) -> Ints:
        """Every match within its window of days, the nearest first."""
        since, (before, after) = self._days - self._day(leg.date), WINDOWS[leg.dated]
        rows = np.flatnonzero((-before <= since) & (since <= after))
        return rows[np.argsort(abs(since[rows]), kind="stable")]

    def _called_off(self, date: str, home: str, away: str) -> bool:
        """Whether the data shows that it was not played in time, and does not just lack it."""
        matches, day, sides = self.matches, self._day(date), [self.team(home), self.team(away)]
        if -1 in sides:
            return False
        since, meetings = self._days - day, self._meetings(home, away)
        ours = np.isin(matches.home, sides) | np.isin(matches.away, sides)
        earlier = np.flatnonzero(ours & (since <= 0))
        later = ours & matches.played & (since > self._void_after)
        if not len(earlier) or not set(sides) <= {*matches.home[later], *matches.away[later]}:
            return False
        if any(when == day and matches.status[row] == Status.VOID for row, when, _ in meetings):
            return True
        near = matches.played & (np.abs(since) <= _ROUND)
        if (ours & near).any():  # perhaps this very match, under another name
            return False
        last = earlier[-1]
        season = (matches.league == matches.league[last]) & (matches.season == matches.season[last])
        if 4 * (near & season).sum() >= len(matches.teams_in(season)):
            return True  # the rest of its round is there
        # A later meeting is this match if it has a day to itself, or if no pairing comes twice.
        season &= matches.played
        pairs = (matches.home.astype(np.int64) * self._teams + matches.away)[season]
        once = len(np.unique(pairs)) == len(pairs)
        return any(
            season[row] and later[row] and (once or (self._days[season] == when).sum() == 1)
            for row, when, _ in meetings
        )


def find_results(
    schedule: MatchFinder, legs: Iterable[Leg], offers: Offers | None = None
) -> Results:
    """The results of those legs that the matches decide, by the engine's own rules.

    The market's prices are those of `offers`, and by default the average.
    """
    matches, found = schedule.matches, {}
    by_source: dict[str | None, list[tuple[str, Leg, int]]] = defaultdict(list)
    for name, leg in {key(leg): leg for leg in legs}.items():
        if (row := schedule.row(leg)) is not None and matches.played[row]:
            by_source[leg.close_at].append((name, leg, row))
        elif leg.league and _is_other_competition(leg.league) and row is None:
            continue  # the league's own round says nothing of this match
        elif leg.dated == "match" and schedule.called_off(leg.date, leg.home, leg.away):
            found[name] = CALLED_OFF
    for source, played in by_source.items():
        names, these, rows = zip(*played, strict=True)
        priced = offers or Offers(matches, Source.parse(source or "avg"))
        results = _played(priced, these, np.array(rows))
        # A match without the statistic that a leg needs, such as corners, does not decide it.
        found |= {
            name: result
            for name, leg, result in zip(names, these, results, strict=True)
            if result.share is not None or leg.selection is None
        }
    return found


def _margins(matches: Matches, row: Ints, selection: Ints, line: Floats) -> Floats:
    """By how much each selection won after its line, or ±1 where it only wins or loses."""
    margins = np.empty(len(row))
    for each, these in by_code(selection):
        home, away = (counts[row[these]] for counts in matches.tally(each.market.tally.name))
        won = np.asarray(each.market.margins[each.name](home, away, line[these]))
        margins[these] = np.where(won, 1, -1) if won.dtype == bool else won
    return margins


def _played(offers: Offers, legs: Sequence[Leg], row: Ints) -> Iterable[LegResult]:
    matches, (seasons, season) = offers.matches, offers.matches.seasons()
    selection = np.array([CODES.get(leg.selection or "", 0) for leg in legs])
    line, lay = (
        np.array([leg.line for leg in legs], float),
        np.array([g.side == "lay" for g in legs]),
    )
    on = row, selection, line
    figures: Mapping[str, Floats] = {
        "share": shares_won(matches, *on),
        "margin": _margins(matches, *on),
        "market_odds": terms_of(offers.book, *on, lay).odds,
        "market_probability": offers.chances().of(*on),
        "closing_probability": closing_probabilities(offers, *on),
        "exit_odds": exit_odds(offers, *on, lay) if legs[0].close_at else np.full(len(row), np.nan),
    }
    unknown = np.array([leg.selection is None for leg in legs])
    columns = {
        **{n: np.where(np.isnan(v) | unknown, np.array(None), v) for n, v in figures.items()},
        "kickoff": matches.kickoff[row].astype(str),
        "league": np.array(matches.leagues, object)[matches.league[row]],
        "season": np.array(seasons, object)[season[row]],
        "home": np.array(matches.teams, object)[matches.home[row]],
        "away": np.array(matches.teams, object)[matches.away[row]],
        "home_goals": matches.home_goals[row].astype(int),
        "away_goals": matches.away_goals[row].astype(int),
    }
    return map(LegResult, *(columns[name].tolist() for name in LegResult._fields))

"""Means and shares of whole matches: a league's in its season so far, and a referee's."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from backtester.datasets.site_names import LEAGUES
from backtester.features.feature import ColumnFeature
from backtester.features.records.counted import (
    LINE_EVENTS,
    MATCH_COUNTS,
    MATCH_EVENTS,
    Counted,
    Entries,
)
from backtester.features.records.history import EVERY, FormHistory
from backtester.features.records.summaries import MOST_MATCHES, whole_matches
from backtester.features.result_index import ResultIndex, Results
from backtester.features.texts import own_text
from backtester.market.arrays import Floats, Ints, Times
from backtester.market.offers import Offers


def _shares(events: Mapping[str, Counted]) -> dict[str, Counted]:
    return {f"{name}_share": happened for name, happened in events.items()}


_WITHOUT_LINE, _WITH_LINE = MATCH_COUNTS | _shares(MATCH_EVENTS), _shares(LINE_EVENTS)


def _league_history(offers: Offers) -> FormHistory:
    index = ResultIndex.of(offers)
    results = index.by_division
    return FormHistory(results.latest(index.division, index.known), results.previous())


def _referees(offers: Offers, moments: Times) -> Ints:
    """Each match's referee as known at its moment, or −1. Namesakes in two countries differ."""
    countries = [
        LEAGUES[name].country if name in LEAGUES else "" for name in offers.matches.leagues
    ]
    country = np.unique(countries, return_inverse=True)[1][offers.matches.league]
    referee = own_text(offers, "referee").known_by(moments)
    return np.asarray(np.nan_to_num(referee * len(countries) + country, nan=-1), np.int64)


def _referee_history(offers: Offers) -> FormHistory:
    index, clock = ResultIndex.of(offers), offers.clock
    results = Results(_referees(offers, clock.known)[index.results])
    named = _referees(offers, clock.offered)
    latest = np.where(named < 0, -1, results.latest(named, index.known))
    return FormHistory(latest, results.previous())


_HISTORIES = {"league": _league_history, "referee": _referee_history}


def _history(offers: Offers, whose: str) -> FormHistory:
    """An entry is a whole result here, not one of its sides."""
    return offers.cached((_history, whose), partial(_HISTORIES[whose], offers))


class _Average(ColumnFeature):
    one_by_one = True
    whose: str
    counted: Mapping[str, Counted]
    fewest: int  # matches with the count, before which a mean is mostly chance
    matches, line = EVERY, np.nan

    def __init_subclass__(cls) -> None:
        cls.names = tuple(f"{cls.whose}_{what}" for what in cls.counted)
        words = _WITH_LINE if cls.counted is _WITH_LINE else ("TOTAL", "OUTCOME_share")
        cls.pattern = ", ".join(f"{cls.whose}_{word}" for word in words)

    def columns(self, offers: Offers) -> Sequence[Floats]:
        history, found = _history(offers, self.whose), []
        for name in self.names:
            # The hosts' entries, which are every other one.
            values = self.counted[name.partition("_")[2]](Entries(offers, self.line))[::2]
            count = history.total(~np.isnan(values), self.matches)
            enough = np.where(count >= min(self.fewest, self.matches), count, np.nan)
            found.append(history.total(np.nan_to_num(values), self.matches) / enough)
        return found


class LeagueAverage(_Average):
    """A league's mean or share in this season so far, once ten matches have the count."""

    whose, counted, fewest = "league", _WITHOUT_LINE, 10


class LeagueLineShare(LeagueAverage):
    """The share of a league's matches this season whose goals were over or under a line."""

    counted = _WITH_LINE

    def __init__(self, line: float = 2.5) -> None:
        self.line = line


class RefereeAverage(_Average):
    """A mean or share of the referee's earlier matches, once five of them have the count."""

    whose, counted, fewest = "referee", _WITHOUT_LINE, 5

    def __init__(self, matches: int = MOST_MATCHES) -> None:
        self.matches = whole_matches(matches)


class RefereeLineShare(RefereeAverage):
    """The share of the referee's earlier matches whose goals were over or under a line."""

    counted = _WITH_LINE

    def __init__(self, matches: int = MOST_MATCHES, line: float = 2.5) -> None:
        super().__init__(matches)
        self.line = line


class MatchesSoFar(ColumnFeature):
    """How many results the league has in this season, and how many the referee has in all."""

    names = ("league_matches", "referee_matches")
    pattern = ", ".join(names)

    def columns(self, offers: Offers) -> Sequence[Floats]:
        league, referee = (_history(offers, whose).played() for whose in _HISTORIES)
        return league, np.where(_referees(offers, offers.clock.offered) < 0, np.nan, referee)

"""The feed hands out the offers' fixtures and results."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import repeat
from typing import Any

import numpy as np

from backtester.engine.bulk_tuples import Pages, tuples
from backtester.market.arrays import Array, Floats, Ints, distinct_rows
from backtester.market.fixtures import Fixture, Link, Result
from backtester.market.lookup import Lookup
from backtester.market.markets.match_result import Odds
from backtester.market.offers import Offers

_DAY = np.timedelta64(1, "D")


class FixtureFeed(Lookup):
    def __init__(
        self,
        offers: Offers,
        names: Sequence[str] = (),
        table: Floats | None = None,
        labels: Mapping[str, Sequence[str]] | None = None,
    ):
        super().__init__(offers, names, table, labels or {})
        self._fixtures = Pages(offers.clock.offer_order, self.fixtures)
        self._results = Pages(offers.clock.result_order, self._build_results)

    @classmethod
    def plain(cls, offers: Offers) -> FixtureFeed:
        """The feed without features, which any number of strategies can share."""
        return offers.cached(cls, partial(cls, offers))

    def events(
        self, with_results: bool, until: np.datetime64 | None = None, at_once: int = 1
    ) -> Iterator[tuple[list[Result], list[Fixture], slice]]:
        """The newly known results, then the next slate and its place in the order of offers.

        The last slate is empty, and follows the last results. For a reader that takes no results
        and goes fixture by fixture, several slates can come `at_once`.
        """
        clock = self.offers.clock
        until = clock.known.max() if until is None else until
        times = clock.slate_times[clock.slate_times < until]
        given = np.arange(len(times))[::-at_once][::-1]
        known = (clock.results_known(np.append(times[given], until)) * with_results).tolist()
        ends = clock.slate_ends[given].tolist()
        results, fixtures = self._results.between, self._fixtures.between
        told = start = 0
        for now_known, end in zip(known, [*ends, ends[-1]], strict=True):
            yield results(told, now_known), fixtures(start, end), slice(start, end)
            told, start = now_known, end

    def fixtures(self, rows: Ints) -> list[Fixture]:
        return tuples(Fixture, [*self._columns(rows), repeat(Link(self), len(rows))])

    def _build_results(self, rows: Ints) -> list[Result]:
        matches = self.matches
        goals = [g[rows].astype(int).tolist() for g in (matches.home_goals, matches.away_goals)]
        return tuples(Result, [*self._columns(rows), *goals, repeat(Link(self), len(rows))])

    def _columns(self, rows: Ints) -> list[Sequence[Any]]:
        labels = (values.take(index[rows]).tolist() for values, index in self._labels)
        return [rows.tolist(), *labels, self._odds(rows)]

    def _odds(self, rows: Ints) -> list[Odds | None]:
        """A bookmaker repeats a few thousand sets of prices, so equal sets share one object."""
        book = self.offers.book()
        priced = np.flatnonzero(book.priced[rows])
        distinct, places = distinct_rows(book.prices.take(rows[priced], 0))
        odds = np.empty(len(rows), object)
        odds[priced] = np.fromiter(tuples(Odds, distinct.T.tolist()), object)[places]
        listed: list[Odds | None] = odds.tolist()
        return listed

    @cached_property
    def _labels(self) -> list[tuple[Array, Ints]]:
        """For home, away, league, season and date: the distinct values, and each match's index."""
        matches, date = self.matches, self.matches.date
        labelled = [
            (matches.teams, matches.home),
            (matches.teams, matches.away),
            (matches.leagues, matches.league),
            matches.seasons(),
            (np.arange(date[0], date[-1] + _DAY, _DAY), (date - date[0]).view(np.int64)),
        ]
        return [(np.array(values, object), index) for values, index in labelled]

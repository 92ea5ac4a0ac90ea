"""Which of a source's quotes stand at a moment."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from backtester.market.arrays import Bools, Times, firsts
from backtester.market.clock import (
    At,
    collection_times,
    previous_matches,
    price_times,
    result_times,
    usual_times,
)
from backtester.market.matches import Matches
from backtester.market.quotes import QuoteKey, Quotes, When

LONGEST_STANDING = np.timedelta64(24, "h")  # after which a timed quote lapses
_CLOSING_WITHIN = np.timedelta64(1, "h")  # of kick-off, for a timed quote to be the closing one


@dataclass(frozen=True, eq=False)
class QuotesAt:
    """The quotes of the moment `at`, as seen from an offer made at the moment `offer`."""

    matches: Matches
    at: At
    offer: At
    to_strike: bool = False  # whether bets are placed at them, or they are only read

    @cached_property
    def until(self) -> Times:
        return self._offered if self.at == "open" else price_times(self.matches, self.at)

    @cached_property
    def _offered(self) -> Times:
        return price_times(self.matches, self.offer)

    @cached_property
    def _since(self) -> Times:
        """A quote lapses with age, and once a result of either side has made it out of date."""
        since = self.until - (_CLOSING_WITHIN if self.at == "closing" else LONGEST_STANDING)
        if self.at == "closing":  # with no time of kick-off, an offer can come after `until`
            since = np.where(self._offered > self.until, self._offered, since)
        known = result_times(self.matches)
        for previous in previous_matches(self.matches).T:
            since = np.where(
                (previous >= 0) & (known[previous] <= self.until),
                np.maximum(since, known[previous]),
                since,
            )
        return since

    @cached_property
    def _collected(self) -> Times:
        """When untimed prices can first be read.

        The hour matters only against a time before kick-off. The usual offer is made at those very
        prices, and the close is always later.
        """
        by_the_hour = isinstance(self.at, int) or isinstance(self.offer, int)
        return (collection_times if by_the_hour else usual_times)(self.matches)

    def of(self, market: str, source: str) -> list[Quotes]:
        """Sets of quotes. For each match, the first set that has any counts."""
        every = self.matches.quotes
        key = QuoteKey(source, market, When.CLOSING if self.at == "closing" else When.PRE_MATCH)
        plain = [self._untimed(every[key])] if key in every else []
        if (timed := key._replace(when=When.TIMED)) not in every:
            return plain
        if self.at == "open":
            return [self._earliest(every[timed], plain), *plain]
        if isinstance(self.at, int):
            return [self._latest(every[timed]), *plain]
        if plain and len(firsts(plain[0].rows)) == len(self.matches):
            return plain  # so that a long history is not gone through for nothing
        return [*plain, self._latest(every[timed])]

    @cached_property
    def _untimed_stand(self) -> Bools:
        """The matches whose untimed prices count."""
        # At another time than their own, Friday's prices would be bet with Saturday's results.
        due: Bools = np.isnat(self.matches.odds_time) & (self.at == "usual")
        return due if self.to_strike or due.all() else self._collected <= self.until

    def _untimed(self, quotes: Quotes) -> Quotes:
        if self.at == "closing" or self._untimed_stand.all():
            return quotes
        return quotes.take(self._untimed_stand[quotes.rows])

    def _latest(self, quotes: Quotes) -> Quotes:
        assert quotes.times is not None
        known = np.flatnonzero(quotes.times <= self.until[quotes.rows])
        last = known[::-1][firsts(quotes.slots[known][::-1])][::-1]
        latest = quotes.take(last[quotes.times[last] >= self._since[quotes.rows[last]]])
        return latest.take(~latest.blank)

    def _earliest(self, quotes: Quotes, untimed: list[Quotes]) -> Quotes:
        assert quotes.times is not None
        until = self.until.copy()
        for each in untimed:
            until[each.rows] = self._collected[each.rows]
        early: Bools = (quotes.times <= until[quotes.rows]) & ~quotes.blank
        known = np.flatnonzero(early)
        return quotes.take(known[firsts(quotes.slots[known])])

"""From the gathered replies to matches with timed quotes."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from backtester.datasets.faults import Fault, Kind, Notice
from backtester.datasets.histories.odds_api.outcomes import Quote
from backtester.datasets.merging.snapshots import endings, feeds, lapse_times
from backtester.datasets.merging.swapped_sides import with_sides_swapped
from backtester.datasets.parsing.part import Part, fixture_table
from backtester.datasets.parsing.values.date_spellings import uk_time
from backtester.market.arrays import Floats, Ints, Times, firsts, groups
from backtester.market.quotes import QuoteKey, Quotes, When, slots

NAME = "The Odds API's replies"
_HOUR = 3600


class EventKey(NamedTuple):
    """An event, with its sides in order of name, since replies may change who is at home."""

    league: str
    first: str
    second: str
    id: str


class SavedReply(NamedTuple):
    file: str
    time: int
    of_scores: bool


class ReplyHistory:
    """A listing is an event in one reply, and a row is a quote in one listing. Times are in UTC."""

    def __init__(
        self,
        events: list[EventKey],
        sources: list[str],
        quotes: list[Quote],
        replies: list[SavedReply],
        listings: Ints,
        rows: Ints,
    ) -> None:
        self._events, self._quotes, self._replies = events, quotes, replies
        self._taken = np.array([reply.time for reply in replies], "datetime64[s]")
        self._event, self._reply, self._start, swapped = listings
        self._listing, bookmaker, self._time, self._quote = rows
        order = np.lexsort((self._start, self._taken[self._reply], self._event))[::-1]
        latest = order[firsts(self._event[order])][::-1]
        self._kickoff, self._swapped = self._start[latest], swapped[latest].astype(bool)

        self._markets = list(dict.fromkeys(quote.market for quote in quotes))
        market = np.array([self._markets.index(quote.market) for quote in quotes], np.int32)
        self._lines = np.array([quote.line for quote in quotes], float)
        self._values, self._place = [], np.zeros(len(quotes), int)
        self._usable = np.zeros(len(quotes), bool)
        for each, these in zip(self._markets, groups(market), strict=True):
            self._values.append(values := np.array([quotes[n].values for n in these.tolist()]))
            self._place[these] = np.arange(len(these))
            self._usable[these] = each.usable(values[:, 0], self._lines[these], values[:, 1])
        self._sources, source = np.unique(sources, return_inverse=True)
        self._key = source.astype(np.int32)[bookmaker] * len(self._markets) + market[self._quote]
        # Replies go on in play, and nothing in them says so.
        start = np.minimum(self._start, self._kickoff[self._event])
        self._early = self._time <= start[self._listing]

    def parts(self, scores: dict[int, list[int]]) -> list[Part]:
        """A part for each league. `scores` has the goals of the events that were completed."""
        count = len(self._events)
        teams, sides = np.unique([each[1:3] for each in self._events], return_inverse=True)
        kickoff = _in_uk(self._kickoff.astype("datetime64[s]"))
        table = fixture_table(np.arange(count) + 1, teams.tolist(), sides.reshape(-1, 2), kickoff)
        usable = np.flatnonzero(self._early & self._usable[self._quote])
        whole = Part(NAME, "event", table, dict(self._timed_quotes(usable)))
        goals = np.array([scores.get(event, [np.nan] * 2) for event in range(count)], float)
        whole = with_sides_swapped(whole.with_columns(goals=goals), self._swapped)
        leagues = np.array([each.league for each in self._events])
        first, *others = (
            replace(whole.where(leagues == name), usual_league=name)
            for name in np.unique(leagues).tolist()
        )
        if late := int((~self._early).sum()):
            text = f"Quotes in {NAME} from after kick-off, which are dropped: {late:,}."
            first = replace(first, notices=[Notice(text)])
        return [first, *others]

    def _timed_quotes(self, rows: Ints) -> Iterator[tuple[QuoteKey, Quotes]]:
        ends = self._lapse_times(rows)
        for places in groups(self._key[rows]):
            source, market = divmod(int(self._key[rows[places[0]]]), len(self._markets))
            found = self._quotes_of(rows[places], self._values[market])
            found = found if self._markets[market].lines else replace(found, lines=None)
            seen = self._taken[self._reply[self._listing[rows[places]]]]
            found = _with_endings(found, seen, ends[places])
            assert found.times is not None
            early = found.times.view(np.int64) <= self._kickoff[found.rows]
            key = QuoteKey(str(self._sources[source]), self._markets[market].name, When.TIMED)
            yield key, replace(found, times=_in_uk(found.times)).take(early).distinct()

    def _quotes_of(self, rows: Ints, values: Floats) -> Quotes:
        quote = self._quote[rows]
        prices, *others = (column[self._place[quote]] for column in values.swapaxes(0, 1))
        lay, sizes, lay_sizes = (None if np.isnan(each).all() else each for each in others)
        events = self._event[self._listing[rows]].astype(np.int32)
        times = self._time[rows].astype("datetime64[s]")
        return Quotes(events, prices, self._lines[quote], lay, sizes, lay_sizes, times)

    def _lapse_times(self, rows: Ints) -> Times:
        listing, key = self._listing[rows], self._key[rows]
        # Replies of scores are a feed of their own, so that they end no quote.
        keys = [{-1} if reply.of_scores else set[int]() for reply in self._replies]
        for places in groups(self._reply[listing]):
            keys[self._reply[listing[places[0]]]].update(key[places].tolist())
        feed = feeds(keys)
        # A reply without any price is taken to be of the commonest feed.
        feed[feed < 0] = np.bincount(feed[feed >= 0], minlength=1).argmax()
        listed = np.column_stack([self._event, self._reply]).astype(int)
        event, reply = np.vstack([listed, *self._withdrawals(feed)]).T
        series = slots(key, self._lines[self._quote[rows]])
        match = feed[reply] * len(self._events) + event
        return lapse_times(match, self._taken[reply], listing, series)

    def _withdrawals(self, feed: Ints) -> Iterator[tuple[int, int]]:
        """Each event that a reply no longer lists, though it has others of the last one's."""
        listed: dict[tuple[int, str], dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
        for event, reply in zip(self._event.tolist(), self._reply.tolist(), strict=True):
            listed[feed[reply], self._events[event].league][reply].add(event)
        for events in listed.values():
            for last, reply in pairwise(sorted(events, key=self._taken.__getitem__)):
                if not events[last].isdisjoint(events[reply]):
                    yield from ((event, reply) for event in events[last] - events[reply])

    def faults(self) -> list[Fault]:
        """Each bad quote once, however many replies repeat it."""
        rows = np.flatnonzero(self._early & ~self._usable[self._quote])
        which = [self._event[self._listing[rows]], self._key[rows], self._quote[rows]]
        faults = []
        for row in rows[np.unique(which, axis=1, return_index=True)[1]].tolist():
            listing, quote = self._listing[row], self._quotes[self._quote[row]]
            _, first, second, _ = self._events[self._event[listing]]
            source = self._sources[self._key[row] // len(self._markets)]
            prices = ", ".join(f"{price:.4g}" for price in quote.values[0])
            detail = f"{source}'s {quote.market.name} prices on {first} and {second}: {prices}."
            faults.append(Fault(Kind.QUOTE, self._replies[self._reply[listing]].file, detail))
        return faults


def _with_endings(quotes: Quotes, seen: Times, ends: Times) -> Quotes:
    """A quote that comes back under a time from before it lapsed counts from when it was seen."""
    assert quotes.times is not None
    order = np.lexsort((seen, quotes.slots))
    times, quotes, seen, ends = quotes.times[order], quotes.take(order), seen[order], ends[order]
    back = np.append(False, (np.diff(quotes.slots) == 0) & (times[1:] <= ends[:-1]))
    return Quotes.joined(
        [replace(quotes, times=np.where(back, seen, times)), endings(quotes, ends)]
    )


def _in_uk(times: Times) -> Times:
    hours, index = np.unique(times.view(np.int64) // _HOUR, return_inverse=True)
    local = [uk_time(datetime.fromtimestamp(hour * _HOUR, UTC)) for hour in hours.tolist()]
    return np.asarray(np.array(local, "datetime64[s]")[index] + times.view(np.int64) % _HOUR)

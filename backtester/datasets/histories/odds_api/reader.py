"""Gathering replies into rows of small numbers, so that a long history takes little memory."""

from array import array
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from backtester.datasets.archives import Member
from backtester.datasets.faults import Fault, Notice, first_few
from backtester.datasets.histories.odds_api.history import NAME, EventKey, ReplyHistory, SavedReply
from backtester.datasets.histories.odds_api.names import league_name, source_code
from backtester.datasets.histories.odds_api.outcomes import LAY, NotUnderstood, Quote, quotes_of
from backtester.datasets.histories.odds_api.replies import (
    ListedEvent,
    Reply,
    Sides,
    holds_replies,
    read_replies,
    seconds,
)
from backtester.datasets.parsing.formats.tables import NothingToRead, shown
from backtester.datasets.parsing.part import Part
from backtester.datasets.parsing.values.team_names import team_name
from backtester.datasets.reading import Reading

_REMEMBERED = 2**14  # lists of outcomes; far more than one reply has
_NAMED = 12


class OddsApiReader:
    def __init__(self, reading: Reading) -> None:
        self.faults: list[Fault] = []
        self._aliases = reading.aliases
        self._events: dict[EventKey, int] = {}
        self._bookmakers: dict[str, int] = {}
        self._quotes: dict[Quote, int] = {}
        self._replies: list[SavedReply] = []
        self._scores: dict[int, tuple[int, list[int]]] = {}  # by event: the time, and the goals
        self._listings, self._rows = array("I"), array("I")
        self._unread: Counter[str] = Counter()
        self._numbers = lru_cache(_REMEMBERED)(self._quote_numbers)

    def recognises(self, member: Member) -> bool:
        return holds_replies(member)

    def add(self, member: Member) -> None:
        before, replies = len(self._listings), read_replies(member, self.faults)
        for reply in replies:
            self._add_reply(reply, member.name)
        if len(self._listings) == before and any(reply.events for reply in replies):
            raise NothingToRead(f"{member.name} lists other events than football matches.")

    def parts(self) -> list[Part]:
        if not self._events:
            return []
        self._numbers.cache_clear()
        history = ReplyHistory(
            list(self._events),
            list(map(source_code, self._bookmakers)),
            list(self._quotes),
            self._replies,
            np.frombuffer(self._listings, np.uint32).reshape(-1, 4).T,
            np.frombuffer(self._rows, np.uint32).reshape(-1, 4).T,
        )
        self.faults += history.faults()
        first, *others = history.parts({n: goals for n, (_, goals) in self._scores.items()})
        notices = [*map(Notice, self._notices()), *first.notices]
        return [replace(first, notices=notices), *others]

    def _add_reply(self, reply: Reply, name: str) -> None:
        latest = seconds(reply.timestamp)
        for event in reply.events:
            if pairing := self._pairing(event):
                listing = len(self._listings) // 4
                swapped = self._name(event.home_team) != pairing.first
                number = self._events.setdefault(pairing, len(self._events))
                start = seconds(event.commence_time)
                self._listings.extend((number, len(self._replies), start, swapped))
                teams = event.home_team, event.away_team
                sides, time = teams[::-1] if swapped else teams, seconds(event.last_update)
                if goals := event.goals(sides):
                    self._scores[number] = max(self._scores.get(number, (0, [])), (time, goals))
                latest = max(latest, time, self._add_quotes(event, listing, sides, reply))
        of_scores = any(event.completed is not None for event in reply.events)
        self._replies.append(SavedReply(name, latest, of_scores))

    def _name(self, text: str | None) -> str:
        name = _team_name(text or "")
        return self._aliases.get(name.casefold(), name)

    def _pairing(self, event: ListedEvent) -> EventKey | None:
        first, second = sorted(map(self._name, (event.home_team, event.away_team)))
        is_match = first and first != second and seconds(event.commence_time)
        if is_match and event.sport_key.startswith("soccer"):
            league = league_name(event.sport_key, _team_name(event.sport_title or ""))
            return EventKey(league, first, second, event.id or str(event.commence_time))
        self._unread[f"events of {event.sport_key} that are no football match"] += 1
        return None

    def _add_quotes(self, event: ListedEvent, listing: int, sides: Sides, reply: Reply) -> int:
        """Add an event's quotes, and return the time of the latest quote."""
        latest = 0
        for bookmaker in event.bookmakers:
            source = self._bookmakers.setdefault(bookmaker.key, len(self._bookmakers))
            markets = {listed.key: listed for listed in bookmaker.markets}
            for key, listed in markets.items():
                time = seconds(listed.last_update or bookmaker.last_update or reply.timestamp)
                if lay := markets.get(key + LAY):
                    time = max(time, seconds(lay.last_update))
                if time > latest:
                    latest = time
                found = self._numbers(
                    key, bytes(listed.outcomes), lay and bytes(lay.outcomes), sides, reply.american
                )
                if isinstance(found, tuple) and time:
                    for number in found:
                        self._rows.extend((listing, source, time, number))
                elif not (key.endswith(LAY) and key.removesuffix(LAY) in markets):
                    self._unread[found if isinstance(found, str) else f"{key} with no time"] += 1
        return latest

    def _quote_numbers(
        self, key: str, back: bytes, lay: bytes | None, sides: Sides, american: bool
    ) -> tuple[int, ...] | str:
        """The numbers of a market's quotes, or the name of a market that was not understood."""
        try:
            quotes = quotes_of(key, back, lay, sides, american)
        except NotUnderstood as fault:
            return str(fault)
        return tuple(self._quotes.setdefault(quote, len(self._quotes)) for quote in quotes)

    def _notices(self) -> Iterator[str]:
        if unread := sorted(self._unread.items(), key=lambda each: (-each[1], each[0])):
            named = first_few([f"{shown(what)} ({count:,})" for what, count in unread], _NAMED)
            yield f"Not read from {NAME}, and so never bet: {named}."
        if self._scores:
            yield (
                f"The scores in {NAME} do not say whether they count extra time. "
                "For cup ties, give a file of results after normal time instead."
            )


_team_name = lru_cache(_REMEMBERED)(team_name)

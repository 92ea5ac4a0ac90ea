"""The reader of Betfair's stream files, which gathers their markets into events."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain
from pathlib import PurePath

import numpy as np

from backtester.datasets.faults import Fault, Kind
from backtester.datasets.files import MARKET_FILE
from backtester.datasets.histories.betfair.events import Event, part_of, passed_over
from backtester.datasets.histories.betfair.recordings import (
    Block,
    Priced,
    Recording,
    Recordings,
    read_blocks,
    read_files,
)
from backtester.datasets.histories.betfair.results import result_of
from backtester.datasets.histories.betfair.runners import MATCH_ODDS
from backtester.datasets.histories.betfair.stream_quotes import HOUR, SECOND
from backtester.datasets.members import Member
from backtester.datasets.parsing.date_spellings import uk_time
from backtester.datasets.parsing.keyed_rows import Reading
from backtester.datasets.parsing.reader import Part
from backtester.errors import BacktestError
from backtester.market.quotes import QuoteKey, Quotes, When
from backtester.market.sources import EXCHANGE
from backtester.processes import Pool

_NAME = "Betfair's stream"
_MESSAGE = re.compile(rb'\A\W*\{.*"op" ?: ?"(mcm|connection)"', re.DOTALL)
# An event's id has eight digits, and unlike a date does not begin with 19 or 20.
_PACKED_NAME = re.compile(
    rf"((.*/)?{MARKET_FILE.pattern}|(?P<event>[3-9]\d{{7}}|2[1-9]\d{{6}})/(?P=event))\.bz2"
)
BATCH_BYTES = 2**24  # of messages, for a worker at a time
_LONG_FILE = 2**22  # past which one that is being unpacked here is also read here
_PACKING = 16  # about how many times smaller a packed file is


def is_named_as_stream(path: PurePath) -> bool:
    """Whether it is a market's file or an event's, as Betfair packs and names them."""
    return bool(_PACKED_NAME.fullmatch("/".join(path.parts[-2:])))


class StreamReader:
    def __init__(self, reading: Reading) -> None:
        self.faults: list[Fault] = []
        self._aliases = reading.aliases
        self._pool = Pool(read_files)
        self._batch: list[tuple[str, bytes]] = []
        self._bytes = 0
        self._long: list[Recordings] = []  # of the files that were read here, as they came
        self._asked_for: set[str] = set()

    def recognises(self, member: Member) -> bool:
        return is_named_as_stream(member.path) or bool(_MESSAGE.match(member.head))

    def add(self, member: Member) -> None:
        if not member.found:
            self._asked_for.add(member.name)
        if is_named_as_stream(member.path):
            content = member.read()
            self._bytes += _PACKING * len(content)
        else:
            content, blocks = b"", member.blocks()
            for block in blocks:
                if len(content := content + block) > _LONG_FILE:
                    self._long.append(read_blocks(chain([content], blocks), member.name))
                    return
            self._bytes += len(content)
        self._batch.append((member.name, content))
        if self._bytes >= BATCH_BYTES:
            self._pool.submit(self._batch)
            self._batch, self._bytes = [], 0

    def parts(self) -> list[Part]:
        last = read_files(self._batch)
        found = [*self._long, *self._pool.results(), last]
        self.faults = [fault for each in found for fault in each.faults]
        for fault in self.faults:
            if fault.kind is Kind.BAD_FILE and fault.place in self._asked_for:
                raise BacktestError(fault.detail)
        sports = sorted({name for each in found for name in each.other_sports})
        markets = sorted({name for each in found for name in each.other_markets})
        notices = [
            *passed_over("Betfair's other sports", sports),
            *passed_over("Betfair's markets that are not settled here", markets),
        ]
        events, starts, countries = self._events([m for each in found for m in each.markets])
        if not events:
            self.faults += [Fault(Kind.FILE, _NAME, notice) for notice in notices]
            return []
        blocks = [block for each in found for block in each.blocks]
        del found, last
        part = part_of(_NAME, "event", events, _quotes(blocks, events, starts), self._aliases)
        leagues, league = np.unique(
            [f"Betfair {c}".strip() for c in countries], return_inverse=True
        )
        return [replace(part, leagues=leagues.tolist(), league=league, mixed=True, notices=notices)]

    def _events(self, markets: list[Recording]) -> tuple[list[Event], list[int], list[str]]:
        """The matches, their kick-offs in UTC, and their countries."""
        by_event: dict[int, dict[str, Recording]] = defaultdict(dict)
        for market in sorted(markets, key=lambda each: (each.last, each.id)):
            by_event[market.event][market.id] = market  # the last that is heard of it stands
        events, starts, countries = [], [], []
        for number, own in sorted(by_event.items()):
            main = max(own.values(), key=_authority)
            if not main.teams:
                why = f"Market {main.id} names no teams. Give its event's Match Odds with it."
                self.faults.append(Fault(Kind.ROW, f"{_NAME}, event {number}", why))
                continue
            kickoff = np.datetime64(
                uk_time(datetime.fromtimestamp(main.kickoff / SECOND, UTC)), "s"
            )
            result = result_of([market.settled for market in own.values()])
            events.append(Event(number, main.teams, kickoff, True, result))
            starts.append(main.kickoff)
            countries.append(main.country)
        return events, starts, countries


def _authority(market: Recording) -> tuple[bool, bool, bool, bool, int]:
    """Which of an event's markets says who played, and when."""
    settled = market.settled
    return (
        bool(market.teams),
        market.named,
        not settled.void,
        settled.code == MATCH_ODDS,
        market.last,
    )


def _quotes(blocks: list[Block], events: list[Event], starts: list[int]) -> dict[QuoteKey, Quotes]:
    """It empties `blocks`, so that no price is held twice."""
    row_of = {event.number: row for row, event in enumerate(events)}
    kickoff = np.array([event.kickoff for event in events])
    # A match's times all move as its kick-off does, so a change of the clocks alters no interval.
    shift = kickoff - np.array(starts, "datetime64[ms]").astype("datetime64[s]")
    live = set(_live_books(blocks))
    pieces: dict[QuoteKey, list[Quotes]] = defaultdict(list)
    while blocks:
        market, books, timed, closing = blocks.pop()
        rows = np.array([row_of.get(book.recording.event, -1) for book in books], np.int32)
        rows[[(len(blocks), n) not in live for n in range(len(books))]] = -1
        assert timed.times is not None
        own = rows[timed.rows]
        times = timed.times + shift[own]
        pieces[QuoteKey(EXCHANGE, market.name, When.TIMED)].append(
            replace(timed, rows=own, times=times).take((own >= 0) & (times <= kickoff[own]))
        )
        # A market that was left behind when its match was moved did not close with it.
        moved = np.array(
            [b.recording.kickoff - starts[r] for b, r in zip(books, rows, strict=True)]
        )
        own = np.where(abs(moved) > HOUR, -1, rows)[closing.rows]
        pieces[QuoteKey(EXCHANGE, market.name, When.CLOSING)].append(
            replace(closing, rows=own).take(own >= 0)
        )
    joined = ((key, Quotes.joined(pieces.pop(key)).distinct()) for key in sorted(pieces))
    return {key: quotes for key, quotes in joined if len(quotes)}


def _live_books(blocks: Sequence[Block]) -> Iterator[tuple[int, int]]:
    """The block and place of each book that counts.

    Of an event's markets at one line, the busiest does. It may be in several files: those that
    carry on from each other all count, and of those that overlap, the busiest.
    """
    rivals: dict[object, list[tuple[Priced, tuple[int, int]]]] = defaultdict(list)
    for number, block in enumerate(blocks):
        for place, book in enumerate(block.books):
            rivals[book.recording.event, block.market, book.line].append((book, (number, place)))
    for books in rivals.values():
        books.sort(key=lambda pair: (pair[0].worth, pair[0].recording.id), reverse=True)
        kept: list[Recording] = []
        for (recording, *_), where in books:
            if all(
                recording.id == other.id
                and (recording.last < other.first or other.last < recording.first)
                for other in kept
            ):
                kept.append(recording)
                yield where

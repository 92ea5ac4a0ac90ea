"""The markets of many stream files, gathered into their events."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from backtester.datasets.faults import Fault, Kind
from backtester.datasets.histories.betfair.events import (
    BetfairEvent,
    part_of,
    passed_over,
    teams_in,
)
from backtester.datasets.histories.betfair.messages import HOUR, SECOND
from backtester.datasets.histories.betfair.recordings import (
    Priced,
    QuoteBlock,
    Recording,
    Recordings,
)
from backtester.datasets.histories.betfair.results import result_of
from backtester.datasets.histories.betfair.runners import MATCH_ODDS
from backtester.datasets.merging.snapshots import ended_by
from backtester.datasets.parsing.part import Part
from backtester.datasets.parsing.values.date_spellings import uk_time
from backtester.market.quotes import QuoteKey, Quotes, When
from backtester.market.sources import EXCHANGE, EXCHANGE_COMMISSION

_NAME = "Betfair's stream"


def parts_of(
    found: list[Recordings], names: dict[str, str], aliases: Mapping[str, str], faults: list[Fault]
) -> list[Part]:
    """The recordings' matches. Empties `found`, to hold no price twice, and adds to `faults`.

    `names` has the event's name for each market that has a catalogue.
    """
    sports = sorted({name for each in found for name in each.other_sports})
    markets = sorted({name for each in found for name in each.other_markets})
    notices = [
        *passed_over("Betfair's other sports", sports),
        *passed_over("Betfair's markets that are not settled here", markets),
    ]
    recordings = [_named(m, names.get(m.id, "")) for each in found for m in each.markets]
    events, starts, countries = _events(recordings, faults)
    if not events:
        faults += [Fault(Kind.FILE, _NAME, notice.text) for notice in notices]
        return []
    blocks = [block for each in found for block in each.blocks]
    found.clear()
    part = part_of(_NAME, "event", events, _quotes(blocks, events, starts), aliases)
    part = part.with_leagues([f"Betfair {country}".strip() for country in countries])
    return [replace(part, mixed=True, notices=notices)]


def _named(market: Recording, event_name: str) -> Recording:
    return market._replace(teams=teams, named=True) if (teams := teams_in(event_name)) else market


def _events(
    markets: list[Recording], faults: list[Fault]
) -> tuple[list[BetfairEvent], list[int], list[str]]:
    """The matches, their kick-offs in UTC, and their countries."""
    by_event: dict[int, dict[str, Recording]] = defaultdict(dict)
    for market in sorted(markets, key=lambda each: (each.last, each.id)):
        by_event[market.event][market.id] = market  # the last that is heard of it stands
    events, starts, countries = [], [], []
    for number, own in sorted(by_event.items()):
        main = max(own.values(), key=_authority)
        if not main.teams:
            why = f"Market {main.id} names no teams. Give its event's Match Odds with it."
            faults.append(Fault(Kind.ROW, f"{_NAME}, event {number}", why))
            continue
        kickoff = np.datetime64(uk_time(datetime.fromtimestamp(main.kickoff / SECOND, UTC)), "s")
        result = result_of([market.settled for market in own.values()])
        events.append(BetfairEvent(number, main.teams, kickoff, True, result))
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


def _quotes(
    blocks: list[QuoteBlock], events: list[BetfairEvent], starts: list[int]
) -> dict[QuoteKey, Quotes]:
    """The events' quotes. Empties `blocks` as it goes."""
    row_of = {event.number: row for row, event in enumerate(events)}
    kickoff = np.array([event.kickoff for event in events])
    # A match's times all move as its kick-off does, so a change of the clocks alters no interval.
    shift = kickoff - np.array(starts, "datetime64[ms]").astype("datetime64[s]")
    live = set(_live_books(blocks))
    recordings = (book.recording for block in blocks for book in block.books)
    reconnected = dict(sorted((each.id, each.first) for each in recordings if each.connected))
    pieces: dict[QuoteKey, list[Quotes]] = defaultdict(list)
    while blocks:
        market, books, timed, closing = blocks.pop()
        rows = np.array([row_of.get(book.recording.event, -1) for book in books], np.int32)
        rows[[(len(blocks), n) not in live for n in range(len(books))]] = -1
        # A recording says nothing of the gap between its end and a later file's new connection.
        stops = [(b.recording.until + SECOND, reconnected.get(b.recording.id, 0)) for b in books]
        if any(ends := [stop + SECOND - 1 if stop < again else None for stop, again in stops]):
            timed = ended_by(timed, np.array(ends, "datetime64[ms]").astype("datetime64[s]"))
        rates = np.array([book.recording.commission for book in books], float)
        rates[rates == EXCHANGE_COMMISSION] = np.nan  # so that the usual rate takes no column
        if not np.isnan(rates).all():
            timed, closing = (replace(q, commission=rates[q.rows]) for q in (timed, closing))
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


def _live_books(blocks: Sequence[QuoteBlock]) -> Iterator[tuple[int, int]]:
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

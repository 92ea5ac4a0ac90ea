"""What stream files hold, market by market. This is the work that is spread over the cores."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC
from typing import NamedTuple

import numpy as np

from backtester.datasets.archives import unpacked
from backtester.datasets.faults import Fault, Kind
from backtester.datasets.histories.betfair.events import teams_in
from backtester.datasets.histories.betfair.messages import HOUR, SECOND, MarketLog, Runner, replay
from backtester.datasets.histories.betfair.results import SettledMarket
from backtester.datasets.histories.betfair.runners import SCORE_TYPES, market_type, meaning
from backtester.datasets.histories.betfair.stream_quotes import LineLog, quotes_of
from backtester.datasets.parsing.values.team_names import team_name
from backtester.errors import BacktestError
from backtester.market.market import Market
from backtester.market.quotes import Quotes
from backtester.market.selections import Selection


class Recording(NamedTuple):
    """One market, as one file has it. Times are milliseconds in UTC."""

    id: str
    event: int
    country: str
    teams: tuple[str, str] | None
    named: bool  # whether the teams have names, and not just their runners' ids
    kickoff: int
    first: int
    last: int
    until: int  # the end of its file
    connected: bool  # whether it begins with a new connection
    commission: float | None
    settled: SettledMarket


class Priced(NamedTuple):
    """A recording's prices at one line."""

    recording: Recording
    line: float
    worth: tuple[bool, int]  # whether they are offers, and how often they changed


class QuoteBlock(NamedTuple):
    market: Market
    books: list[Priced]  # which the quotes' rows are places in
    timed: Quotes
    closing: Quotes


@dataclass
class Recordings:
    markets: list[Recording] = field(default_factory=list)
    blocks: list[QuoteBlock] = field(default_factory=list)
    other_sports: set[str] = field(default_factory=set)
    other_markets: set[str] = field(default_factory=set)
    faults: list[Fault] = field(default_factory=list)


def read_files(files: Sequence[tuple[str, bytes]]) -> Recordings:
    """Some files by name and content, packed or not. A bad one becomes a fault."""
    gatherer = _Gatherer()
    for name, content in files:
        try:
            gatherer.add(unpacked(name, content).blocks(), name)
        except BacktestError as error:
            gatherer.found.faults.append(Fault(Kind.BAD_FILE, name, str(error)))
    return gatherer.finish()


def read_blocks(blocks: Iterable[bytes], name: str) -> Recordings:
    gatherer = _Gatherer()
    gatherer.add(blocks, name)
    return gatherer.finish()


class _Gatherer:
    def __init__(self) -> None:
        self.found = Recordings()
        self._books: dict[tuple[Market, bool], list[tuple[Priced, LineLog]]] = defaultdict(list)

    def add(self, blocks: Iterable[bytes], name: str) -> None:
        logs, end = replay(blocks, name)
        if not any(log.definition.market_time for log in logs.values()):
            why = f"{name} defines no market. Record a stream with its market definitions."
            self.found.faults.append(Fault(Kind.FILE, name, why))
        useful = []
        for market_id, log in logs.items():
            definition, code = log.definition, log.definition.code
            if not definition.market_time:
                continue
            if not definition.football:
                self.found.other_sports.add(f"eventTypeId {definition.event_type_id}")
                continue
            if not market_type(code):
                self.found.other_markets.add(code or "no type")
            if market_type(code) or code in SCORE_TYPES:
                useful.append((market_id, log, definition.runners_in_order(name)))
        for market in useful:  # now that the whole file is known to be good
            self._add_market(*market, end)

    def _add_market(self, market_id: str, log: MarketLog, runners: list[Runner], end: int) -> None:
        code, start = log.definition.code, log.definition.market_time
        assert start
        kickoff = int(start.replace(tzinfo=start.tzinfo or UTC).timestamp()) * SECOND
        places = {each: n for n, each in enumerate(dict.fromkeys(r.id for r in runners))}
        meanings = [meaning(code, r.name or "", places[r.id], r.hc or 0.0) for r in runners]
        kind, definition = market_type(code), log.definition
        teams, rate = definition.teams, definition.market_base_rate
        named = bool(teams or (runners and runners[0].name))
        if not teams and kind and kind.of_teams and len(runners) > 1:
            teams = teams_in(" v ".join(team_name(r.name or str(r.id)) for r in runners[:2]))
        recording = Recording(
            market_id,
            definition.event_id,
            definition.country_code or "",
            teams,
            named,
            kickoff,
            log.first,
            log.last,
            end,
            log.connected,
            None if rate is None else rate / 100,
            SettledMarket.of(code, [(m, r.status) for m, r in zip(meanings, runners, strict=True)]),
        )
        self.found.markets.append(recording)
        if not (kind and log.states and log.numbers):
            return
        unknown = (r.name or r.id for r, m in zip(runners, meanings, strict=True) if m is None)
        self.found.other_markets.update(f"{runner} in {code}" for runner in unknown)
        lines: dict[tuple[Market, float], int] = {}
        slots = [(-1, -1)] * len(log.numbers)  # each runner's place in `lines`, and its outcome
        for runner, each in zip(runners, meanings, strict=True):
            number = log.numbers.get((runner.id, runner.hc or 0.0))
            if isinstance(each, Selection) and number is not None:
                place = lines.setdefault((each.market, each.line or 0.0), len(lines))
                slots[number] = place, each.outcome
        traded, closed = not log.offers, _close(log, kickoff)
        changes = np.frombuffer(log.offers or log.trades).reshape(-1, 3 if traded else 6)
        line_of, changes[:, 1] = np.array(slots)[changes[:, 1].astype(int)].T
        for (market, line), place in lines.items():
            if len(own := changes[line_of == place]):
                book = LineLog(line, kind.asian, traded, own, log.states, kickoff, end, closed)
                priced = Priced(recording, line, (not traded, len(own)))
                self._books[market, traded].append((priced, book))

    def finish(self) -> Recordings:
        for (market, _), pairs in self._books.items():
            priced, books = zip(*pairs, strict=True)
            self.found.blocks.append(QuoteBlock(market, list(priced), *quotes_of(market, books)))
        return self.found


def _close(log: MarketLog, kickoff: int) -> int | None:
    """When a market last ceased to be open before the match, if that was at about kick-off.

    Only one that then went in play shows that a match began late.
    """
    time, is_open = log.states[-1]
    if log.definition.in_play and not is_open:
        return time if time >= kickoff - HOUR else None
    if is_open and log.last < kickoff:
        return None
    time = kickoff + 1 if is_open else min(time, kickoff + 1)
    return time if time >= kickoff - HOUR else None

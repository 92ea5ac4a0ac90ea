"""The messages of Betfair's stream, replayed into a log of each market's best prices."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain, takewhile
from math import nan
from struct import Struct
from typing import Annotated

import msgspec

from backtester.datasets.histories.betfair.events import teams_in
from backtester.datasets.histories.betfair.runners import market_type, sided_code
from backtester.errors import BacktestError

FOOTBALL = "1"
SECOND, HOUR = 1000, 3_600_000  # times are in milliseconds
TIME_BITS = 42  # hold the milliseconds from 1970 to 2109
_Offers = list[tuple[float, float]]  # price and size
_Levels = list[tuple[float, float, float]]  # level, price and size
_NO_OFFER = nan, nan
_TRADE = Struct("3d").pack  # time, runner's number and price
_OFFER = Struct("6d").pack  # time, runner's number, back, its size, lay and its size
_SUBSCRIBED = ("SUB_IMAGE", "RESUB_DELTA")  # the kinds of a subscription's first message
_IN_SEGMENTS: dict[str | None, bool] = {"SEG_START": True, "SEG_END": False}


class Runner(msgspec.Struct, rename="camel", gc=False):
    id: int
    sort_priority: int = 0
    hc: float | None = None
    name: str | None = None
    status: str = ""


class Definition(msgspec.Struct, rename="camel", gc=False):
    event_id: int = 0
    event_type_id: str | int = ""
    event_name: str | None = None
    country_code: str | None = None
    market_type: str | None = None
    name: str | None = None
    market_time: datetime | None = None
    status: str = ""
    in_play: bool = False
    version: int = 0
    market_base_rate: Annotated[float, msgspec.Meta(ge=0, lt=100)] | None = None  # per cent
    # They are most of a file's bytes, and only the last definition's are needed.
    runners: msgspec.Raw = msgspec.Raw(b"[]")

    @property
    def football(self) -> bool:
        return str(self.event_type_id) == FOOTBALL

    @property
    def teams(self) -> tuple[str, str] | None:
        return teams_in(self.event_name or "")

    @property
    def code(self) -> str:
        return sided_code(self.market_type or "", self.name or "", self.teams)

    def runners_in_order(self, name: str) -> list[Runner]:
        try:
            return sorted(_RUNNERS.decode(self.runners), key=lambda runner: runner.sort_priority)
        except _MALFORMED as error:
            raise BacktestError(f"{name} lists runners that cannot be read ({error}).") from None


class _RunnerChange(msgspec.Struct, gc=False):
    id: int
    hc: float | None = None
    ltp: float | None = None
    atb: _Offers | None = None
    atl: _Offers | None = None
    batb: _Levels | None = None
    batl: _Levels | None = None
    bdatb: _Levels | None = None
    bdatl: _Levels | None = None


class _MarketChange(msgspec.Struct, rename="camel", gc=False):
    id: str
    img: bool | None = None
    market_definition: Definition | None = None
    rc: list[_RunnerChange] | None = None


class _Message(msgspec.Struct, rename="camel", gc=False):
    op: str = ""
    ct: str | None = None  # the kind of change, unless it is an ordinary one
    segment_type: str | None = None  # of the first and last pieces of a long message
    pt: Annotated[int, msgspec.Meta(ge=0, lt=2**TIME_BITS)] = 0
    mc: list[_MarketChange] | None = None


class _Event(msgspec.Struct):
    name: str = ""


class _Catalogue(msgspec.Struct, rename="camel"):
    market_id: str
    event: _Event | None = None


_CATALOGUES = msgspec.json.Decoder(_Catalogue | list[_Catalogue])
_MESSAGES = msgspec.json.Decoder(_Message, strict=False)
_RUNNERS = msgspec.json.Decoder(list[Runner], strict=False)
_MALFORMED = msgspec.DecodeError, UnicodeDecodeError, RecursionError


def event_names(content: bytes, name: str) -> dict[str, str]:
    """By market, from a catalogue that a recorder saved, since the live stream has no names."""
    try:
        found = _CATALOGUES.decode(content.removeprefix(BOM_UTF8))
    except _MALFORMED as error:
        raise BacktestError(f"{name} is not a whole market catalogue ({error}).") from None
    listed = found if isinstance(found, list) else [found]
    return {each.market_id: each.event.name for each in listed if each.event}


class _Ladder:
    """One side of a runner's offers, in whichever forms the tier gives them."""

    def __init__(self, lay: bool) -> None:
        self.best = self._top = _NO_OFFER
        self._lay = lay
        self._sizes: dict[float, float] = {}
        self._best_price: float | None = None  # among the sizes
        self._displayed: tuple[float, float] | None = None

    def update(
        self, offers: _Offers | None, levels: _Levels | None, displayed: _Levels | None
    ) -> None:
        """The displayed offers come first: they have those that Betfair makes from the others'."""
        sizes, best = self._sizes, self._best_price
        for price, size in offers or ():
            if size > 0:
                sizes[price] = size
                if best is None or (price < best if self._lay else price > best):
                    best = price
            elif sizes.pop(price, None) and price == best:
                best = (min if self._lay else max)(sizes) if sizes else None
        if levels:
            self._top = _level_0(levels, self._top)
        if displayed:
            self._displayed = _level_0(displayed, self._displayed or _NO_OFFER)
        self._best_price = best
        self.best = self._displayed or (self._top if best is None else (best, sizes[best]))


def _level_0(levels: _Levels, best: tuple[float, float]) -> tuple[float, float]:
    for level, price, size in levels:
        if level == 0:
            best = (price, size) if size > 0 else _NO_OFFER
    return best


class MarketLog:
    """What one file says of one market. Nothing in play is logged."""

    def __init__(self, time: int, connected: bool) -> None:
        self.definition = Definition()
        self.connected = connected  # whether the file showed a new connection before this market
        self.heard = True  # whether the present connection has told how it stands
        self.subscribed = True  # whether the latest subscription has it
        self.first = self.last = time
        self.wanted = True  # whether its prices are
        self.states: list[tuple[int, bool]] = []  # each time that it opened, or ceased to be open
        self.numbers: dict[tuple[int, float], int] = {}  # of the runners, by id and handicap
        self.trades, self.offers = bytearray(), bytearray()  # packed, end to end
        self._ladders: dict[int, tuple[_Ladder, _Ladder]] = {}

    def apply(self, time: int, change: _MarketChange) -> None:
        definition = change.market_definition
        older = definition and definition.version < self.definition.version
        if older and (change.img or time <= self.last):
            # A market that was moved to another event comes twice.
            if time - self.last > HOUR:
                return  # which vouches for no offer that old
            change, definition = _MarketChange(change.id), None
        if time > self.last:  # a message that is out of order was not known any sooner
            self.last = time
        if change.img:
            self._forget()
        if definition:
            self._define(definition)
        if definition or not self.heard:
            self.subscribed = True
            self.mark(self.last, heard=True)
        if not (self.wanted and change.rc):
            return
        for runner in change.rc:
            if (number := self.numbers.get(key := (runner.id, runner.hc or 0.0))) is None:
                number = self.numbers[key] = len(self.numbers)
            if runner.ltp and not self.offers:
                self.trades += _TRADE(self.last, number, runner.ltp)
            backs = runner.atb or runner.batb or runner.bdatb
            lays = runner.atl or runner.batl or runner.bdatl
            if not (backs or lays):
                continue
            if new := number not in self._ladders:
                self._ladders[number] = _Ladder(lay=False), _Ladder(lay=True)
            back, lay = self._ladders[number]
            best_back, best_lay = back.best, lay.best
            if backs:
                back.update(runner.atb, runner.batb, runner.bdatb)
            if lays:
                lay.update(runner.atl, runner.batl, runner.bdatl)
            if new or back.best != best_back or lay.best != best_lay:
                self.offers += _OFFER(self.last, number, *back.best, *lay.best)

    def _define(self, definition: Definition) -> None:
        if definition.in_play and self.wanted:
            self._forget()
        self.definition = definition
        coming = not definition.in_play and definition.football
        self.wanted = coming and bool(market_type(definition.code))

    def mark(self, time: int, heard: bool) -> None:
        """Log whether the market is known to be open from this time on."""
        self.heard = heard
        is_open = heard and self.wanted and self.definition.status == "OPEN"
        if is_open != bool(self.states and self.states[-1][1]):
            if self.states and time < self.states[-1][0]:
                self.states.pop()  # a gap of under a second is none
            else:
                self.states.append((time, is_open))

    def _forget(self) -> None:
        self._ladders.clear()
        for number in self.numbers.values():
            if self.offers:
                self.offers += _OFFER(self.last, number, nan, nan, nan, nan)
            else:
                self.trades += _TRADE(self.last, number, nan)


def replay(blocks: Iterable[bytes], name: str) -> tuple[dict[str, MarketLog], int]:
    """Each market's log under its id, and the time of the last message."""
    logs: dict[str, MarketLog] = {}
    end, connected, in_segments = 0, False, False
    for message in chain.from_iterable(_messages(blocks, name)):
        time = message.pt
        # flumine's recorder saves no sign of a new connection but the image that it brings.
        resent = time - end > HOUR and any(c.img and c.id in logs for c in message.mc or ())
        if resent or message.op == "connection" or message.ct in _SUBSCRIBED:
            if not (in_segments and time):
                _reconnect(logs.values(), end, message)
            connected = True
            in_segments = bool(time) and _IN_SEGMENTS.get(message.segment_type, in_segments)
        if time > end:
            end = time
        elif message.mc and not time:
            raise BacktestError(f"{name} has a message without its time, pt.")
        for change in message.mc or ():
            if (log := logs.get(change.id)) is None:
                log = logs[change.id] = MarketLog(time, connected)
            if log.wanted or change.market_definition:
                log.apply(time, change)
    return logs, end


def _reconnect(logs: Iterable[MarketLog], end: int, message: _Message) -> None:
    """Nothing is known of a market from the last message until the new connection tells of it."""
    for log in logs:
        log.mark(end + SECOND, heard=False)
        if message.ct == "SUB_IMAGE":
            log.subscribed = False
        elif message.ct == "RESUB_DELTA" and log.subscribed:  # it sends all that changed
            log.mark(message.pt, heard=True)


def _messages(blocks: Iterable[bytes], name: str) -> Iterator[list[_Message]]:
    line, previous = 1, b""
    for block in blocks:
        line += previous.count(b"\n")
        previous = block = block.removeprefix(BOM_UTF8)
        try:
            yield _MESSAGES.decode_lines(block)
        except _MALFORMED as error:
            line += sum(1 for _ in takewhile(_is_message, block.split(b"\n")))
            raise BacktestError(
                f"{name}, line {line} is not a message of Betfair's stream ({error}). "
                "Download the file again."
            ) from None


def _is_message(line: bytes) -> bool:
    try:
        _MESSAGES.decode_lines(line)
    except _MALFORMED:
        return False
    return True

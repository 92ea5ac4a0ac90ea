"""The messages of Betfair's stream, replayed into a log of each market's best prices."""

from array import array
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain, takewhile
from math import nan
from typing import Annotated

import msgspec

from backtester.datasets.histories.betfair.events import teams_in
from backtester.datasets.histories.betfair.runners import market_type, sided_code
from backtester.errors import BacktestError

FOOTBALL = "1"
TIME_BITS = 42  # hold the milliseconds from 1970 to 2109
_Offers = list[tuple[float, float]]  # price and size
_Levels = list[tuple[float, float, float]]  # level, price and size
_NO_OFFER = nan, nan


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


class _Message(msgspec.Struct, gc=False):
    pt: Annotated[int, msgspec.Meta(ge=0, lt=2**TIME_BITS)] = 0
    mc: list[_MarketChange] | None = None


_MESSAGES = msgspec.json.Decoder(_Message, strict=False)
_RUNNERS = msgspec.json.Decoder(list[Runner], strict=False)
_MALFORMED = msgspec.DecodeError, UnicodeDecodeError, RecursionError


class _Ladder:
    """One side of a runner's offers, in whichever forms the tier gives them."""

    def __init__(self, lay: bool) -> None:
        self._best_of = min if lay else max
        self._sizes: dict[float, float] = {}
        self._top = self._displayed = _NO_OFFER

    def best_after(
        self, offers: _Offers | None, levels: _Levels | None, displayed: _Levels | None
    ) -> tuple[float, float]:
        for price, size in offers or ():
            if size > 0:
                self._sizes[price] = size
            else:
                self._sizes.pop(price, None)
        if levels:
            self._top = _level_0(levels, self._top)
        if displayed:
            self._displayed = _level_0(displayed, self._displayed)
        if self._sizes:
            return (price := self._best_of(self._sizes)), self._sizes[price]
        return self._displayed if self._top is _NO_OFFER else self._top


def _level_0(levels: _Levels, best: tuple[float, float]) -> tuple[float, float]:
    for level, price, size in levels:
        if level == 0:
            best = (price, size) if size > 0 else _NO_OFFER
    return best


class MarketLog:
    """What one file says of one market. Nothing in play is logged."""

    def __init__(self, time: int) -> None:
        self.definition = Definition()
        self.first = self.last = time
        self.wanted = True  # whether its prices are
        self.states: list[tuple[int, bool]] = []  # each time that it opened, or ceased to be open
        self.numbers: dict[tuple[int, float], int] = {}  # of the runners, by id and handicap
        self.trades = array("d")  # time, runner's number and price, end to end
        self.offers = array("d")  # time, runner's number, back, its size, lay and its size
        self._ladders: dict[int, tuple[_Ladder, _Ladder]] = {}
        self._best: dict[int, tuple[float, ...]] = {}

    def apply(self, time: int, change: _MarketChange) -> None:
        if time > self.last:  # a message that is out of order was not known any sooner
            self.last = time
        if change.img:
            self._forget()
        if change.market_definition:
            self._define(change.market_definition)
        if not (self.wanted and change.rc):
            return
        for runner in change.rc:
            number = self.numbers.setdefault((runner.id, runner.hc or 0.0), len(self.numbers))
            if runner.ltp and not self.offers:
                self.trades.extend((self.last, number, runner.ltp))
            if (
                runner.atb
                or runner.atl
                or runner.batb
                or runner.batl
                or runner.bdatb
                or runner.bdatl
            ):
                self._offer(number, runner)

    def _define(self, definition: Definition) -> None:
        if definition.in_play and self.wanted:
            self._forget()
        self.definition = definition
        settled = definition.football and market_type(definition.code)
        self.wanted = bool(settled) and not definition.in_play
        is_open = self.wanted and definition.status == "OPEN"
        if is_open != bool(self.states and self.states[-1][1]):
            self.states.append((self.last, is_open))

    def _offer(self, number: int, runner: _RunnerChange) -> None:
        if number not in self._ladders:
            self._ladders[number] = _Ladder(lay=False), _Ladder(lay=True)
        back, lay = self._ladders[number]
        best = back.best_after(runner.atb, runner.batb, runner.bdatb)
        both = best + lay.best_after(runner.atl, runner.batl, runner.bdatl)
        if both != self._best.get(number):
            self._best[number] = both
            self.offers.extend((self.last, number, *both))

    def _forget(self) -> None:
        self._ladders.clear()
        self._best.clear()
        for number in self.numbers.values():
            if self.offers:
                self.offers.extend((self.last, number, nan, nan, nan, nan))
            else:
                self.trades.extend((self.last, number, nan))


def replay(blocks: Iterable[bytes], name: str) -> tuple[dict[str, MarketLog], int]:
    """Each market's log under its id, and the time of the last message."""
    logs: dict[str, MarketLog] = {}
    end = 0
    for message in chain.from_iterable(_messages(blocks, name)):
        if (time := message.pt) > end:
            end = time
        elif message.mc and not time:
            raise BacktestError(f"{name} has a message without its time, pt.")
        for change in message.mc or ():
            if (log := logs.get(change.id)) is None:
                log = logs[change.id] = MarketLog(time)
            if log.wanted or change.market_definition:
                log.apply(time, change)
    return logs, end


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

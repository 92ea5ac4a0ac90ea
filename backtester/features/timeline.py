"""The matches, prices and clock that a `ColumnFeature` is shown."""

from collections.abc import Callable
from typing import Literal, Protocol, TypeVar

from backtester.market.arrays import Floats, Ints, Times
from backtester.market.books import Book
from backtester.market.chances import Chances
from backtester.market.market import Market
from backtester.market.matches import Matches
from backtester.market.selections import Selection
from backtester.market.sources import Source

T = TypeVar("T")
Moment = Literal["usual", "closing", "open"] | int


class ClockView(Protocol):
    """Protocol for `engine.Clock`, so that features need not import the engine."""

    @property
    def offered(self) -> Times: ...
    @property
    def known(self) -> Times: ...
    @property
    def offer_order(self) -> Ints: ...
    @property
    def result_order(self) -> Ints: ...
    def results_known(self, moments: Times) -> Ints: ...


class Timeline(Protocol):
    """Protocol for `engine.Offers`, so that features need not import the engine."""

    @property
    def matches(self) -> Matches: ...
    @property
    def clock(self) -> ClockView: ...
    def cached(self, key: object, make: Callable[[], T]) -> T: ...
    def book(
        self, market: Market = ..., source: Source | None = None, at: Moment | None = None
    ) -> Book: ...
    def benchmark(self, market: Market = ...) -> Book: ...
    def odds(
        self,
        selection: Selection,
        lines: Floats,
        lay: bool = False,
        source: Source | None = None,
        at: Moment | None = None,
    ) -> Floats: ...
    def chances(self, source: Source | None = None, at: Moment | None = None) -> Chances: ...

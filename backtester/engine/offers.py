"""The board: matches on the clock at one source's prices, shared by all the strategies of a run."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from backtester.engine.clock import Clock
from backtester.errors import BacktestError
from backtester.market.matches import Matches
from backtester.market.quotes import Market
from backtester.market.sources import Book, Source, sources_in


@dataclass(frozen=True, eq=False)
class Board:
    matches: Matches
    source: Source
    closing: bool
    memo: dict[object, Any] = field(default_factory=dict)  # fixtures and features, once built

    @classmethod
    def of(cls, matches: Matches, source: Source | str = "avg", closing: bool = False) -> Board:
        """The board for these prices. The latest one is kept with the matches, for the next run."""
        if isinstance(source, str):
            source = Source.parse(source)
        board: Board | None = matches.memo.get(cls)
        if board is None or (board.source, board.closing) != (source, closing):
            if not len(matches):
                raise BacktestError("There are no matches to replay.")
            # Results without any prices are replayed for accuracy alone.
            if source.codes != ("avg",) or sources_in(matches, True) or sources_in(matches, False):
                source.check(matches, closing)
            board = matches.memo[cls] = cls(matches, source, closing)
        return board

    @cached_property
    def clock(self) -> Clock:
        return Clock.of(self.matches, self.closing)

    def book(self, market: Market = "1x2") -> Book:
        """The prices that bets are struck at."""
        return self.source.book(self.matches, market, self.closing)

    def benchmark(self, market: Market = "1x2") -> Book:
        """The closing prices that bets are judged against."""
        return Source(("benchmark",)).book(self.matches, market, True)

"""The event loop."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from inspect import isgeneratorfunction
from itertools import compress
from operator import itemgetter

import numpy as np

from backtester.engine.bets import Bet, Forecast
from backtester.engine.features import feature_table
from backtester.engine.fixture_feed import Desk
from backtester.engine.fresh_copies import fresh
from backtester.engine.offers import Board
from backtester.engine.seeding import seeded
from backtester.engine.strategy import Strategy
from backtester.engine.user_errors import blaming
from backtester.errors import BacktestError
from backtester.market.arrays import Bools, Ints
from backtester.market.fixtures import Fixture

Progress = Callable[[int, int], None]
_HOOKS = ("on_start", "on_result", "on_slate", "on_fixture", "on_end", "forecast")


@dataclass(frozen=True, eq=False)
class Decisions:
    """All that a strategy said about the scored matches. No money has been staked yet."""

    strategy: Strategy  # the copy that ran, in its final state
    bet_rows: Ints
    bets: list[Bet]
    forecast_rows: Ints
    forecasts: list[Forecast]


def replay(
    template: Strategy,
    board: Board,
    scored: Bools,
    seed: int = 0,
    progress: Progress | None = None,
) -> Decisions:
    """Play the matches to a fresh copy of a strategy. It bets only on the `scored` ones."""
    with blaming(type(template).__name__), seeded(seed), fresh(template) as strategy:
        _start(strategy, seed)
        listed = strategy.features
        desk = Desk(board, *feature_table(board, listed)) if listed else Desk.plain(board)
        order = board.clock.offer_order
        on_offer = scored & (board.book().priced | strategy.takes_unpriced)
        is_open = on_offer[order].tobytes()
        learns, prepares, forecasts = (
            _overrides(strategy, hook) for hook in ("on_result", "prepare", "forecast")
        )
        said: list[Forecast | None] = []
        backed: list[int] = []
        bets: list[Bet] = []
        bets_so_far: list[int] = []

        for results, offered, slate in desk.events(learns, until=board.clock.known[scored].max()):
            for result in results:
                strategy.on_result(result)
            if prepares and offered:
                strategy.prepare(tuple(offered))
            if forecasts:
                said += map(strategy.forecast, offered)
            if offered := list(compress(offered, is_open[slate])):
                _collect(strategy.on_slate(offered) or (), backed, bets)
            bets_so_far.append(len(bets))
            if progress:
                progress(slate.stop, len(order))
        strategy.on_end()

        rows = _bet_rows(backed, bets_so_far, board, on_offer)
        kept = list(_scored_forecasts(said, order[: len(said)], scored))
    forecast_rows = np.fromiter(map(itemgetter(0), kept), int, len(kept))
    return Decisions(strategy, rows, bets, forecast_rows, [f for _, f in kept])


def _overrides(strategy: Strategy, hook: str) -> bool:
    return getattr(getattr(strategy, hook), "__func__", None) is not getattr(Strategy, hook)


def _start(strategy: Strategy, seed: int) -> None:
    # A mistyped hook would never be called, and the run would look like one without bets.
    for name in vars(type(strategy)):
        if name.startswith("on") and name not in _HOOKS and callable(getattr(strategy, name)):
            for hook in get_close_matches(name, _HOOKS, n=1, cutoff=0.85):
                if not _overrides(strategy, hook):
                    raise BacktestError(f'Nothing calls its "{name}". Did you mean "{hook}"?')
    if not any(_overrides(strategy, hook) for hook in ("on_fixture", "on_slate", "forecast")):
        raise BacktestError("It needs a method on_fixture(self, fixture) that yields bets.")
    for hook in ("on_start", "on_result", "prepare", "on_end"):
        if isgeneratorfunction(getattr(strategy, hook)):
            raise BacktestError(
                f"Its {hook} must not yield. Bets come from on_fixture or on_slate."
            )
    if strategy.seed == Strategy.seed:
        vars(strategy)["seed"] = seed
    strategy.on_start()


def _collect(pairs: Iterable[tuple[Fixture, Bet]], backed: list[int], bets: list[Bet]) -> None:
    for pair in pairs:
        if type(pair) is not tuple:
            raise BacktestError('on_slate must yield pairs, like: yield fixture, Bet("home").')
        fixture, bet = pair
        if not isinstance(bet, Bet):
            kind = type(bet).__name__
            raise BacktestError(f'It gave a {kind} where a Bet is due: yield Bet("home").')
        backed.append(fixture.id)
        bets.append(bet)


def _bet_rows(backed: list[int], bets_so_far: list[int], board: Board, on_offer: Bools) -> Ints:
    """The match of each bet, which must be one of those on offer when the bet was made."""
    rows = np.array(backed, int)
    slate = np.repeat(np.arange(len(bets_so_far)), np.diff(bets_so_far, prepend=0))
    for late in np.flatnonzero(~on_offer[rows] | (board.clock.slate[rows] != slate))[:1]:
        matches, row = board.matches, rows[late]
        sides = f"{matches.teams[matches.home[row]]} v {matches.teams[matches.away[row]]}"
        raise BacktestError(f"It bet on {sides}, which was not on offer in that slate.")
    return rows


def _scored_forecasts(
    said: list[Forecast | None], rows: Ints, scored: Bools
) -> Iterator[tuple[int, Forecast]]:
    for row, forecast in compress(zip(rows.tolist(), said, strict=True), scored[rows].tolist()):
        if isinstance(forecast, Forecast):
            yield row, forecast
        elif forecast is not None:
            raise BacktestError(f"forecast must return a Forecast or None, not {forecast!r}.")

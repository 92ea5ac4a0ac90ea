"""The event loop."""

from __future__ import annotations

from collections import Counter
from copy import copy
from dataclasses import dataclass, replace
from difflib import get_close_matches
from inspect import isgeneratorfunction
from itertools import compress

import numpy as np

from backtester.engine.bet_slip import BetSlip
from backtester.engine.bets import Bet, Forecast
from backtester.engine.candidates import Chosen
from backtester.engine.decision_columns import BetColumns, ForecastColumns
from backtester.engine.execution import lacks_line, priced, strike
from backtester.engine.features import feed_with
from backtester.engine.fixture_feed import FixtureFeed
from backtester.engine.orders import Orders, StatedBets
from backtester.engine.reasons import Reason
from backtester.engine.schedule import ModelColumns, Schedule
from backtester.engine.schedule import Progress as Progress
from backtester.engine.strategy import ColumnStrategy, Strategy
from backtester.engine.user_code import blaming, changed_on_class, fresh, seeded
from backtester.errors import BacktestError
from backtester.market.arrays import Bools, Ints
from backtester.market.offers import Offers
from backtester.market.seasons import Seasons

_NO_FORECASTS = ForecastColumns.of([])
_HOOKS = ("on_start", "on_result", "on_slate", "on_fixture", "on_end", "forecast")


@dataclass(frozen=True, eq=False)
class Decisions:
    """All that a strategy said about the scored matches. No money has been staked yet."""

    strategy: Strategy  # the copy that ran, in its final state
    leg_rows: Ints  # the match of each leg
    legs: list[Bet] | BetColumns
    bet_starts: Ints  # each bet's first leg, which carries its weight
    forecast_rows: Ints
    forecasts: ForecastColumns
    stated: StatedBets | None = None
    chosen: Chosen | None = None  # a rule's singles, which are then all its bets

    def on(self, matches: Bools) -> Decisions:
        """The forecasts of some matches, and the bets whose legs are all on those matches."""
        sizes = np.diff(self.bet_starts, append=len(self.legs))
        kept = np.logical_and.reduceat(matches[self.leg_rows], self.bet_starts)
        these, forecast = np.repeat(kept, sizes), matches[self.forecast_rows]
        return replace(
            self,
            leg_rows=self.leg_rows[these],
            legs=BetColumns.of(self.legs).take(these),
            bet_starts=sizes[kept].cumsum() - sizes[kept],
            forecast_rows=self.forecast_rows[forecast],
            forecasts=self.forecasts.take(forecast),
            chosen=self.chosen and self.chosen.on(matches),
        )

    def strike(self, offers: Offers) -> tuple[Orders, Counter[Reason]]:
        """The bets that can be struck, in fixture order, and a count of the rest by reason."""
        if self.chosen:
            return self.chosen.strike()
        return strike(offers, self.leg_rows, self.legs, self.bet_starts)

    def unquoted(self, offers: Offers) -> Orders:
        """The singles and dutches that have no price, but a line if they need one."""
        if self.chosen:
            rows, given = self.chosen.singles()
            starts: Ints = np.arange(len(rows))
        else:
            rows, given, starts = self.leg_rows, BetColumns.of(self.legs), self.bet_starts
        bets, _, counted = priced(offers, rows, given, starts)
        bets = bets.take(counted[Reason.NO_QUOTE] & ~bets.is_multiple & (bets.weight > 0))
        legs = bets.legs
        left_out = legs.close | lacks_line(legs.selection, legs.line)
        return bets.take(~left_out[bets.starts])


def replay(
    template: Strategy,
    offers: Offers,
    scored: Bools,
    seed: int = 0,
    progress: Progress | None = None,
    seasons: Seasons | None = None,
) -> Decisions:
    """Play the matches to a fresh copy of a strategy. It bets only on the `scored` ones."""
    if isinstance(template, ColumnStrategy):
        selector = copy(template)
        on_offer = scored if selector.takes_unpriced else scored & offers.priced
        rows, bets, stated, starts, chosen = selector.select(offers, on_offer, seasons)
        starts = np.arange(len(rows)) if starts is None else starts
        return Decisions(selector, rows, bets, starts, rows[:0], _NO_FORECASTS, stated, chosen)
    with blaming(type(template).__name__), seeded(seed), fresh(template) as strategy:
        _start(strategy, seed)
        feed = feed_with(offers, strategy.features)
        on_offer = scored & (offers.priced | strategy.takes_unpriced)
        until = offers.clock.known[scored].max()
        strategy._take_schedule(
            Schedule(feed, on_offer, int(offers.clock.slate_times.searchsorted(until)))
        )
        if columns := strategy._play_in_columns(progress):
            said = _from_columns(strategy, columns, scored)
        else:
            said = _slate_by_slate(strategy, feed, scored, on_offer, until, progress)
        strategy.on_end()
        strategy._drop_schedule()
    if changed := ", ".join(changed_on_class(strategy)):
        strategy.note(
            f"It changed {changed} on the class. What it read through self did not change."
        )
    return said


def _slate_by_slate(
    strategy: Strategy,
    feed: FixtureFeed,
    scored: Bools,
    on_offer: Bools,
    until: np.datetime64,
    progress: Progress | None,
) -> Decisions:
    order = feed.offers.clock.offer_order
    is_open = on_offer[order].tobytes()
    hooks = [_overrides(strategy, n) for n in ("on_result", "prepare", "forecast", "on_slate")]
    learns, prepares, forecasts, takes_slates = hooks
    # A strategy with no hook but on_fixture cannot tell where one slate ends.
    events = feed.events(learns, until, 1 if any(hooks) else 100)
    said: list[Forecast | None] = []
    slip = BetSlip()

    for results, offered, slate in events:
        for result in results:
            strategy.on_result(result)
        if prepares and offered:
            strategy.prepare(tuple(offered))
        if forecasts:
            said += map(strategy.forecast, offered)
        if offered := list(compress(offered, is_open[slate])):
            slip.add(strategy.on_slate(offered) or ())
        slip.slate_ends.append(len(slip.legs))
        if progress:
            progress(slate.stop, len(order))

    rows = slip.checked_rows(feed.offers, on_offer) if takes_slates else slip.rows()
    return Decisions(
        strategy, rows, slip.legs, slip.starts(), *_scored_forecasts(said, order, scored)
    )


def _from_columns(strategy: Strategy, columns: ModelColumns, scored: Bools) -> Decisions:
    rows, bets, forecast_rows, forecasts = columns
    kept = scored[forecast_rows]
    starts = np.arange(len(rows))
    return Decisions(strategy, rows, bets, starts, forecast_rows[kept], forecasts.take(kept))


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


def _scored_forecasts(
    said: list[Forecast | None], order: Ints, scored: Bools
) -> tuple[Ints, ForecastColumns]:
    """The forecasts of scored matches, and their rows. `said` is in the `order` of the offers."""
    rows, kept = [], []
    for row, forecast in zip(order[: len(said)].tolist(), said, strict=True):
        if forecast is None or not scored[row]:
            continue
        if not isinstance(forecast, Forecast):
            raise BacktestError(f"forecast must return a Forecast or None, not {forecast!r}.")
        rows.append(row)
        kept.append(forecast)
    return np.array(rows, int), ForecastColumns.of(kept) if kept else _NO_FORECASTS

"""What the engine gives a model, which works on whole columns of matches, and what it gets back."""

from collections.abc import Callable
from typing import NamedTuple

from backtester.engine.decision_columns import BetColumns, ForecastColumns
from backtester.engine.fixture_feed import FixtureFeed
from backtester.market.arrays import Bools, Ints

Progress = Callable[[int, int], None]


class Schedule(NamedTuple):
    """The matches that a model is to play."""

    feed: FixtureFeed
    on_offer: Bools  # the matches that may be bet on
    slates: int  # how many slates will be played


class ModelColumns(NamedTuple):
    """All of a model's bets and forecasts, in the order of the offers."""

    bet_rows: Ints  # each bet's match
    bets: BetColumns
    forecast_rows: Ints
    forecasts: ForecastColumns

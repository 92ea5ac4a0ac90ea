"""What the engine asks of a model, which forecasts and bets on whole columns of matches."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, runtime_checkable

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


@runtime_checkable
class ColumnModel(Protocol):
    """Protocol for `ModelStrategy`, so that the engine need not import the strategies.

    A model is shown every match, so the model itself must use only what the clock has revealed by
    each offer. The tests of look-ahead hold every built-in model to that.
    """

    def _open(self, schedule: Schedule) -> None:
        """Take the matches."""

    def _needs_events(self) -> bool:
        """Whether a subclass has hooks of its own, which must be called slate by slate."""

    def _play(self, progress: Progress | None) -> ModelColumns:
        """Work through every slate without calling the hooks."""

    def _close(self) -> None:
        """Let go of the matches, which must not be kept or pickled with a result."""

"""What the engine asks of a model, which forecasts and bets on whole columns of matches."""

from collections.abc import Callable

from backtester.engine.decision_columns import BetColumns, ForecastColumns
from backtester.engine.fixture_feed import FixtureFeed
from backtester.engine.strategy import Strategy
from backtester.market.arrays import Bools, Ints

Progress = Callable[[int, int], None]
# If a subclass has any of these of its own, the strategy is played slate by slate like any other.
EVENT_HOOKS = ("on_result", "prepare", "forecast", "chances", "on_slate", "on_fixture")


class ColumnModel(Strategy):
    """It is shown the whole record, so it must itself use only what the clock has revealed by each
    offer. The tests of look-ahead hold every one of them to that.

    Its hooks read the same columns that it hands over whole, so both ways give the same bets.
    """

    def _open(self, feed: FixtureFeed, on_offer: Bools, slates: int) -> None:
        """Take the matches, those that may be bet on, and how many slates will be played."""
        raise NotImplementedError

    def _play(self, progress: Progress | None) -> None:
        """Work through every slate."""
        raise NotImplementedError

    def _all_bets(self) -> tuple[Ints, BetColumns]:
        """Each bet's match, and the bets, in the order of the offers."""
        raise NotImplementedError

    def _all_forecasts(self) -> tuple[Ints, ForecastColumns]:
        raise NotImplementedError

    def _close(self) -> None:
        """Let go of the matches, which must not be kept or pickled with a result."""
        raise NotImplementedError

    def _needs_events(self) -> bool:
        """Whether a hook comes from another class than the one that gives the columns."""
        whole = next(kind for kind in type(self).__mro__ if "_all_bets" in vars(kind))
        return any(
            getattr(getattr(self, hook, None), "__func__", None) is not getattr(whole, hook, None)
            for hook in EVENT_HOOKS
        )

"""The base class of strategies."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from types import GeneratorType
from typing import ClassVar, NamedTuple

from backtester.engine.bets import Bet, Forecast, Multiple
from backtester.engine.candidates import Chosen
from backtester.engine.decision_columns import BetColumns
from backtester.engine.features import Listed
from backtester.engine.orders import StatedBets
from backtester.engine.parameters import Configurable
from backtester.engine.schedule import ModelColumns, Progress, Schedule
from backtester.market.arrays import Bools, Ints
from backtester.market.fixtures import Fixture, Result
from backtester.market.offers import Offers
from backtester.market.seasons import Seasons


def _several(given: Iterable[Bet] | Bet) -> Iterable[Bet]:
    return (given,) if isinstance(given, Bet) else given


class Strategy(Configurable):
    """Chooses bets. It never sees the bank: a staking plan sizes them, and the engine settles.

    Public class attributes are its parameters. Every run works on a fresh copy.
    """

    features: Sequence[Listed] = ()
    # The run's seed, for strategies that draw random numbers.
    seed: ClassVar[int] = 0
    # Whether fixtures without a 1X2 quote are offered too, for bets that bring their own price.
    takes_unpriced: ClassVar[bool] = False
    _is_real_bets: ClassVar[bool] = False  # a record of bets that somebody placed
    _notes: list[str] = []
    _doubts: list[str] = []  # its own reasons not to trust its run
    _lacks_record = False  # whether it has too few earlier forecasts to calibrate any

    def on_start(self) -> None:
        """Set up the state for one run."""

    def on_result(self, result: Result) -> None:
        """Learn from a result, which is given as soon as it is known."""

    def prepare(self, fixtures: Sequence[Fixture]) -> None:
        """See a whole slate, unpriced fixtures and history too, before forecasting any of it."""

    def forecast(self, fixture: Fixture) -> Forecast | None:
        """Predict a fixture. Called before betting for all of them, priced or not."""
        return None

    def on_slate(self, fixtures: Sequence[Fixture]) -> Iterator[tuple[Fixture, Bet] | Multiple]:
        """Yield pairs of a fixture and a bet, or multiples, for the priced fixtures of a slate."""
        on_fixture = self.on_fixture
        for fixture in fixtures:
            if bets := on_fixture(fixture):
                # Most hooks are generators, and asking that is quicker than asking what else.
                for bet in bets if type(bets) is GeneratorType else _several(bets):
                    yield fixture, bet

    def on_fixture(self, fixture: Fixture) -> Iterable[Bet] | Bet | None:
        """Yield the bets on one priced fixture."""
        return None

    def on_end(self) -> None:
        """Finish, after the last result."""

    def note(self, text: str) -> None:
        """Have the report print a line under this strategy's name."""
        self._notes = [*self._notes, text]

    # The engine's calls for models. A model is shown every match, so the model itself must use only
    # what the clock has revealed by each offer. The tests of look-ahead check every built-in model.

    def _take_schedule(self, schedule: Schedule) -> None:
        """Take the matches."""

    def _play_in_columns(self, progress: Progress | None) -> ModelColumns | None:
        """All the bets and forecasts at once, or None to have the hooks called slate by slate."""
        return None

    def _drop_schedule(self) -> None:
        """Let go of the matches, which must not be kept or pickled with a result."""


class Selected(NamedTuple):
    """All the bets of a ColumnStrategy."""

    rows: Ints  # the match of each leg
    bets: list[Bet] | BetColumns
    stated: StatedBets | None = None
    starts: Ints | None = None  # each bet's first leg, unless they are all singles
    chosen: Chosen | None = None  # in place of all the above


class ColumnStrategy(Strategy):
    """A rule or a list of bets, which gives all its bets at once and needs no replay."""

    def select(self, offers: Offers, on_offer: Bools, seasons: Seasons | None) -> Selected:
        """`seasons` are those that were asked for, for bets on events that the matches lack."""
        raise NotImplementedError

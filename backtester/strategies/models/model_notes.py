"""A walk-forward strategy whose report describes each model that bet."""

from collections.abc import Iterator

from backtester.engine.bets import Bet
from backtester.market.fixtures import Fixture
from backtester.strategies.models.history import Past
from backtester.strategies.models.model import ModelStrategy


class NotingModels(ModelStrategy):
    """Models that were fitted for the seasons before the scored ones go unreported."""

    _unreported: dict[str, str] = {}

    def note_model(self, past: Past, text: str) -> None:
        """Describe the model being fitted. The report prints that if it meets a scored fixture."""
        first, league = past.upcoming, self._pool(past.upcoming.league)
        when = first.season if self.refit == "season" else first.date
        self._unreported[league] = f"{league} {when}: {text}".strip()

    def on_fixture(self, fixture: Fixture) -> Iterator[Bet]:
        if text := self._unreported.pop(self._pool(fixture.league), None):
            self.note(text)
        return super().on_fixture(fixture)

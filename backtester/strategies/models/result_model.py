"""The base of the built-in models that know only who wins."""

from collections.abc import Sequence
from typing import ClassVar

from backtester.errors import BacktestError
from backtester.strategies.models.model import ModelStrategy
from backtester.strategies.models.targets import GOALS, TARGETS, Target


class ResultModel(ModelStrategy):
    # Not parameters here.
    line: ClassVar[None] = None  # type: ignore[misc]
    markets: ClassVar[Sequence[str]] = ()  # type: ignore[misc]

    @property
    def question(self) -> Target:
        if self.target == GOALS or not (question := super().question).label:
            raise BacktestError(
                f"It forecasts only the result, so its target is one of {', '.join(TARGETS)}, not "
                f"{self.target}. For other markets, use dixon-coles or a ModelStrategy."
            )
        return question

"""The parameters of `ModelStrategy` that a built-in model lacks, or takes only some values of."""

import inspect
from collections.abc import Callable
from typing import ClassVar, TypeVar

from backtester.errors import BacktestError
from backtester.strategies.models.model import ModelStrategy
from backtester.strategies.models.questions import GOALS, TARGETS

Model = TypeVar("Model", bound=type[ModelStrategy])


def without_parameters(*names: str) -> Callable[[Model], Model]:
    """A class decorator that makes inherited parameters constants, by marking them ClassVar."""

    def decorate(kind: Model) -> Model:
        kind.__annotations__ = inspect.get_annotations(kind) | dict.fromkeys(names, ClassVar)
        return kind

    return decorate


def refuse_estimator(strategy: ModelStrategy) -> None:
    if strategy.estimator is not None:
        raise BacktestError("It brings its own estimator. For yours, subclass ModelStrategy.")


def require_result_target(strategy: ModelStrategy) -> None:
    """Refuse a target that the goal difference does not decide."""
    if strategy.target == GOALS or not strategy.question.label:
        raise BacktestError(
            f"It forecasts only the result, so its target is one of {', '.join(TARGETS)}, not "
            f"{strategy.target}. For other markets, use hybrid, dixon-coles or a ModelStrategy."
        )

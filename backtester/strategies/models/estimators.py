"""Fitting a scikit-learn estimator on the past, and asking it about fixtures."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from backtester.errors import BacktestError
from backtester.market.arrays import Array, Floats, Ints
from backtester.strategies.models.history import NO_LABEL, Past, named
from backtester.strategies.models.questions import GOALS, Question


class GoalModels(NamedTuple):
    """A regressor of each side's goals."""

    home: Any
    away: Any


def by_name(use: Callable[[Any], Any], features: Floats, names: tuple[str, ...]) -> Any:
    """Hand over a DataFrame, or the bare array to code that picks columns like `X[:, 0]`."""
    from pandas.errors import InvalidIndexError

    try:
        return use(named(features, names))
    except InvalidIndexError:
        return use(features)


@contextmanager
def names_optional() -> Iterator[None]:
    """A user's own `predict` may hand the bare array to a model that was fitted with names."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        yield


def fitted(estimator: Any, seed: int, past: Past, question: Question | None) -> Any:
    """A fitted copy, or None if these matches cannot teach it. With no question it learns goals."""
    from sklearn.base import clone, is_regressor

    from backtester.learning.classifier import weight_keyword

    def fit(kept: Array, answers: Array, **options: Floats) -> Any:
        model = clone(estimator)
        unseeded = [k for k, v in model.get_params().items() if "random_state" in k and v is None]
        model.set_params(**dict.fromkeys(unseeded, seed))
        features = past.features[kept]
        return by_name(lambda X: model.fit(X, answers[kept], **options), features, past.headings)

    if estimator is None:
        raise BacktestError("It needs an estimator, like: estimator = LogisticRegression().")
    if question is None:
        if not is_regressor(estimator):
            raise BacktestError(f"target={GOALS} needs a regressor, like PoissonRegressor().")
        every = np.ones(len(past.lead), bool)
        return GoalModels(fit(every, past.home_goals), fit(every, past.away_goals))
    if is_regressor(estimator):
        counted = ~np.isnan(past.counts[0] + past.counts[1])
        return fit(counted, question.quantity(*past.counts)) if counted.any() else None
    decided = past.labels != NO_LABEL
    if len(np.unique(past.labels[decided])) < 2:
        return None
    keyword = (past.weights[decided] < 1).any() and weight_keyword(estimator)
    return fit(decided, past.labels, **({keyword: past.weights[decided]} if keyword else {}))


def classified(model: Any, features: Any, answers: int) -> tuple[Ints, Floats]:
    """A classifier's picks, and its probabilities or else its scores."""
    picks = np.ravel(model.predict(features))
    if hasattr(model, "predict_proba"):
        probabilities = np.zeros((len(features), answers))
        probabilities[:, model.classes_] = model.predict_proba(features)
        return picks, probabilities
    binary = answers == 2 and hasattr(model, "decision_function")
    return picks, model.decision_function(features) if binary else picks.astype(float)


def goes_row_by_row(part: Any) -> bool:
    """Whether an estimator is sure to predict each row without a look at the others.

    scikit-learn's own are, and ours, unless they were given a function or a class of the user's.
    """
    if isinstance(part, list | tuple):
        return all(map(goes_row_by_row, part))
    if not hasattr(part, "get_params"):
        return not callable(part) or type(part).__module__.startswith("sklearn.")
    ours = type(part).__module__.startswith(("sklearn.", "backtester."))
    return ours and goes_row_by_row([*part.get_params(deep=False).values()])

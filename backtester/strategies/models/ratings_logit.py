"""The ordered logit with which elo, hybrid and blend turn ratings into 1X2 probabilities."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from backtester.engine.features import Listed
from backtester.errors import BacktestError
from backtester.features.neutral import Neutral
from backtester.features.rated.fitted import FITTED
from backtester.learning.ordered_logit import Inputs, OrderedLogit
from backtester.market.arrays import Floats, Ints
from backtester.strategies.models.history import Past
from backtester.strategies.models.model import ModelStrategy
from backtester.strategies.models.questions import Question
from backtester.strategies.models.restrictions import refuse_estimator, require_result_target

USUAL_DRAW = -0.49  # the logarithm of the draw's width in an average match
_UNFITTED_PRIOR_MATCHES = 2000  # what an added feature's starting weight, of zero, is worth
Terms = dict[str, Floats | float]  # inputs, by the names of their weights


class FittedLogit(NamedTuple):
    logit: OrderedLogit
    columns: dict[str, int]
    added: dict[str, float]  # the features that the user added, and their means

    def by_name(self, features: Floats) -> dict[str, Floats]:
        return _by_name(features, self.columns)


def logit_features(strategy: ModelStrategy, any_target: bool = False) -> tuple[Listed, ...]:
    """Check a strategy's parameters, and return its features with `neutral` added."""
    refuse_estimator(strategy)
    if not any_target:
        require_result_target(strategy)
        if not strategy.question.exclusive:
            raise BacktestError(f"Its target is result, home, draw or away, not {strategy.target}.")
    listed = [strategy.features] if isinstance(strategy.features, str) else strategy.features
    return (*listed, Neutral())


def results(past: Past) -> Floats:
    """For each past match, 1 for whichever of home, draw and away happened, and 0 for the rest."""
    return np.array([past.lead > 0, past.lead == 0, past.lead < 0], float).T


def _by_name(features: Floats, columns: dict[str, int]) -> dict[str, Floats]:
    return {name: features[:, place] for name, place in columns.items()}


@dataclass(frozen=True)
class RatingsLogit:
    """The weights start from values that suit most leagues, so that the logit is sound on a short
    history. Features beyond `inputs` start without weight, and must earn it.
    """

    name: str  # the starting weights are in FITTED, under this + _lean and + _draw
    inputs: tuple[str, ...]  # the features that `terms` reads
    # From features to the terms of the lean to the home side, and those of the draw's width.
    # On neutral ground, swapping the sides must negate the lean and leave the width.
    terms: Callable[[Mapping[str, Floats]], tuple[Terms, Terms]]
    prior_matches: float  # what the starting weights are worth

    def fit(self, past: Past, outcomes: Floats, unused: Sequence[Listed] = ()) -> FittedLogit:
        """`outcomes` are each past match's shares of home, draw and away to learn from.

        `unused` names the features that the strategy lists for another purpose.
        """
        if lacking := [name for name in self.inputs if name not in past.names]:
            raise BacktestError(
                f"It needs {', '.join(lacking)} among its features. To add one to those that it "
                "has, write features=+name."
            )
        columns, added = {name: place for place, name in enumerate(past.names)}, {}
        for name in (
            name for name in columns if name not in (*self.inputs, *Neutral.names, *unused)
        ):
            values = past.features[:, columns[name]]
            known = values[np.isfinite(values)]
            added[name] = float(known.mean()) if len(known) else np.nan
        inputs, prior = self.inputs_and_prior(_by_name(past.features, columns), added)
        worth = np.where(prior == 0, _UNFITTED_PRIOR_MATCHES, self.prior_matches)
        return FittedLogit(OrderedLogit(prior).refined(inputs, outcomes, worth), columns, added)

    def probabilities(self, model: FittedLogit, features: Floats) -> Floats:
        """A column each for home, draw and away."""
        inputs, _ = self.inputs_and_prior(model.by_name(features), model.added)
        return model.logit.probabilities(inputs)

    def predict(
        self, model: FittedLogit, features: Floats, question: Question
    ) -> tuple[Ints, Floats]:
        chances = self.probabilities(model, features) @ question.covers.T
        return chances.argmax(axis=1), chances

    def prior_view(self, features: Mapping[str, Floats]) -> tuple[Floats, Floats]:
        """The lean, and the logarithm of the draw's width, by the starting weights."""
        inputs, prior = self.inputs_and_prior(features, {})
        return OrderedLogit(prior).sums(inputs)

    def inputs_and_prior(
        self, features: Mapping[str, Floats], added: dict[str, float]
    ) -> tuple[Inputs, Floats]:
        """The logit's inputs, and their weights before any evidence."""
        lean, width = (
            [(values, FITTED[f"{self.name}_{part}"][name]) for name, values in terms.items()]
            for part, terms in zip(("lean", "draw"), self.terms(features), strict=True)
        )
        for name, mean in added.items():
            if name.endswith(("_gap", "_lean")):  # it changes sign if the sides are swapped
                lean.append((features[name], 0.0))
                width.append((features[name] * (1 - features["neutral"]), 0.0))
            else:
                lean.append((features[name] - mean, 0.0))
                width.append((features[name] - mean, 0.0))
        table = np.empty((len(features["neutral"]), len(lean + width)), order="F")
        for place, (values, _) in enumerate(lean + width):
            table[:, place] = values
        prior = np.array([weight for _, weight in lean + width], float)
        return Inputs(table[:, : len(lean)], table[:, len(lean) :]), prior

"""What the models that turn ratings into 1X2 probabilities share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np

from backtester.errors import BacktestError
from backtester.features.neutral import Neutral
from backtester.features.rated.fitted import FITTED
from backtester.learning.ordered_logit import Inputs, OrderedLogit
from backtester.market.arrays import Floats
from backtester.strategies.models.history import Past
from backtester.strategies.models.value_model import OutcomeModel

USUAL_DRAW = -0.49  # the logarithm of the draw's width in an average match
_UNFITTED_PRIOR_MATCHES = 2000  # what an added feature's starting weight, of zero, is worth
Terms = dict[str, Floats | float]  # inputs, by the names of their weights


class _Fitted(NamedTuple):
    logit: OrderedLogit
    columns: dict[str, int]
    added: dict[str, float]  # the features that the user added, and their means


def _named(features: Floats, columns: dict[str, int]) -> dict[str, Floats]:
    return {name: features[:, place] for name, place in columns.items()}


class RatedModel(OutcomeModel):
    """An ordered logit. Its weights start from values that suit most leagues, so that it is sound
    on a short history. Features beyond `inputs` start without weight, and must earn it.
    """

    inputs: ClassVar[tuple[str, ...]]  # the features that `terms` reads
    fitted_as: ClassVar[str]  # its starting weights are in FITTED, under this + _lean and + _draw
    prior_matches: ClassVar[float] = 2000  # what the starting weights are worth

    def on_start(self) -> None:
        super().on_start()
        self.bring(Neutral())

    def terms(self, features: Mapping[str, Floats]) -> tuple[Terms, Terms]:
        """The inputs of the lean to the home side, and of the draw's width.

        On neutral ground, swapping the sides must negate the first and leave the second.
        """
        raise NotImplementedError

    def lessons(self, past: Past) -> Floats:
        """For each past match, the shares of home, draw and away to learn from."""
        return np.equal(np.sign(past.lead)[:, None], (1, 0, -1)).astype(float)

    def fit(self, past: Past) -> Any:
        if lacking := [name for name in self.inputs if name not in past.names]:
            raise BacktestError(
                f"It needs {', '.join(lacking)} among its features. To add one to those that it "
                "has, write features=+name."
            )
        columns, added = {name: place for place, name in enumerate(past.names)}, {}
        for name in (name for name in columns if name not in (*self.inputs, *Neutral.names)):
            values = past.features[:, columns[name]]
            known = values[np.isfinite(values)]
            added[name] = float(known.mean()) if len(known) else np.nan
        inputs, prior = self.weighed(_named(past.features, columns), added)
        worth = np.where(prior == 0, _UNFITTED_PRIOR_MATCHES, self.prior_matches)
        logit = OrderedLogit(prior).refined(inputs, self.lessons(past), worth)
        return _Fitted(logit, columns, added)

    def outcomes(self, model: _Fitted, features: Floats) -> Floats:
        return model.logit.probabilities(
            self.weighed(_named(features, model.columns), model.added)[0]
        )

    def first_view(self, named: Mapping[str, Floats]) -> tuple[Floats, Floats]:
        """The lean, and the logarithm of the draw's width, by the starting weights."""
        inputs, prior = self.weighed(named, {})
        return OrderedLogit(prior).sums(inputs)

    def weighed(
        self, named: Mapping[str, Floats], added: dict[str, float]
    ) -> tuple[Inputs, Floats]:
        """The logit's inputs, and their weights before any evidence."""
        lean, width = (
            [(values, FITTED[f"{self.fitted_as}_{part}"][name]) for name, values in terms.items()]
            for part, terms in zip(("lean", "draw"), self.terms(named), strict=True)
        )
        for name, mean in added.items():
            sided = name.endswith(("_gap", "_lean"))  # it changes sign if the sides are swapped
            own = named[name] if sided else named[name] - mean
            lean.append((own, 0.0))
            width.append((own * (1 - sided * named["neutral"]), 0.0))
        table = np.empty((len(named["neutral"]), len(lean + width)), order="F")
        for place, (values, _) in enumerate(lean + width):
            table[:, place] = values
        prior = np.array([weight for _, weight in lean + width], float)
        return Inputs(table[:, : len(lean)], table[:, len(lean) :]), prior

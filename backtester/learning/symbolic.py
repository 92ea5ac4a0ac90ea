"""Symbolic regression: the genetic algorithm's expressions, bred to fit a target."""

from collections.abc import Sequence

import numpy as np

from backtester.learning.arrays import Floats
from backtester.learning.evaluation import Evaluator, bounded, usable
from backtester.learning.expressions import to_text
from backtester.learning.genetic import Evolution, Individual, evolve
from backtester.learning.scaled import ScaledRegressor

_PARSIMONY = 1e-3  # the share of the target's variance that each operator must explain


def _operators(expression: object) -> int:
    return 1 + sum(map(_operators, expression[1:])) if isinstance(expression, tuple) else 0


def _least_squares(values: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    """For each individual's rows of values: their weights, a constant, and the squared error."""
    values[~usable(values)] = 0  # a formula that overflows explains nothing
    means = values.mean(axis=2)
    centred = values - means[..., None]
    # An expression such as x / x varies only by rounding, which must not be taken for a signal.
    deviations = np.sqrt(np.vecdot(centred, centred) / len(y))
    centred[deviations <= 1e-9 * np.maximum(np.abs(means), 1)] = 0
    moments = np.vecdot(centred, y - y.mean())
    inverse = np.linalg.pinv(np.einsum("ian,ibn->iab", centred, centred), hermitian=True)
    weights = np.einsum("iab,ib->ia", inverse, moments)
    error = y.var() - (weights * moments).sum(axis=1) / len(y)
    return weights, y.mean() - (weights * means).sum(axis=1), error


class SymbolicRegressor(ScaledRegressor):
    """A weighted sum of evolved expressions. They hold no constants: least squares gives those.

    Args:
        population: How many individuals each generation has.
        generations: How many generations are bred, counting the random first one.
        expressions: How many expressions an individual adds up.
        random_state: The seed of the evolution.
    """

    def __init__(
        self,
        population: int = 100,
        generations: int = 50,
        expressions: int = 1,
        random_state: int | None = 0,
    ):
        self.population, self.generations = population, generations
        self.expressions, self.random_state = expressions, random_state

    def _fit(self, X: Floats, y: Floats) -> None:
        evaluator = Evaluator(X)

        def fitness(individuals: Sequence[Individual]) -> Floats:
            size = np.array([sum(map(_operators, individual)) for individual in individuals])
            errors = [_least_squares(values, y)[2] for values in evaluator.batches(individuals)]
            return np.asarray(-np.concatenate(errors) - price * size)

        price = _PARSIMONY * y.var()
        evolution = Evolution(self.population, self.generations, self.expressions)
        self.best_ = evolve(fitness, X.shape[1], evolution, self.random_state or 0).best
        weights, constants, _ = _least_squares(evaluator.values(self.best_)[None], y)
        self.coef_, self.intercept_ = weights[0], constants[0]

    def _predict(self, X: Floats) -> Floats:
        # A formula can explode between training rows, so it is held to the target's range.
        values = bounded(Evaluator(X).values(self.best_))
        return np.asarray(np.clip(self.coef_ @ values + self.intercept_, -1, 1))

    def formula(self, names: Sequence[str]) -> str:
        """The estimate in the target's own units, from inputs scaled to [−1, 1]."""
        terms = (
            f"{'-' if weight < 0 else '+'} {abs(weight):.3g} * ({to_text(expression, names)})"
            for weight, expression in zip(self.coef_ * self.target_.reach, self.best_, strict=True)
        )
        return " ".join([f"{self.target_.restore(self.intercept_):.3g}", *terms])

"""Regressors that work on inputs and a target scaled to [−1, 1], as Tsakonas et al. do."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from backtester.learning.arrays import Floats


@dataclass(frozen=True, eq=False)
class Range:
    """Maps each column's least and greatest training value to −1 and 1, and a constant to 0.

    scikit-learn's MinMaxScaler sends a constant to −1, and its checks at every slate make an `svm`
    run about a quarter slower.
    """

    middle: Floats
    reach: Floats

    @classmethod
    def of(cls, values: Floats) -> "Range":
        least, greatest = values.min(axis=0), values.max(axis=0)
        return cls((least + greatest) / 2, np.where(greatest > least, (greatest - least) / 2, 1))

    def scale(self, values: Floats) -> Floats:
        return (values - self.middle) / self.reach

    def restore(self, scaled: Floats) -> Floats:
        return scaled * self.reach + self.middle


class ScaledRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Checks input, and scales by the training rows alone. A subclass sees only scaled values."""

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        y = y.astype(float)
        self.inputs_, self.target_ = Range.of(X), Range.of(y)
        self._fit(self.inputs_.scale(X), self.target_.scale(y))
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self.estimate(validate_data(self, X, dtype=np.float64, reset=False))

    def estimate(self, X: Floats) -> Floats:
        """`predict` without its checks, which take far longer than a slate's arithmetic."""
        return self.target_.restore(self._predict(self.inputs_.scale(X)))

    def _fit(self, X: Floats, y: Floats) -> None:
        raise NotImplementedError

    def _predict(self, X: Floats) -> Floats:
        raise NotImplementedError

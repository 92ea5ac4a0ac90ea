"""The support vector machines of Tsakonas et al.: ε-regression, and the ±1 classifier."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.svm import SVC, SVR

from backtester.errors import unknown
from backtester.learning.arrays import Array, Floats
from backtester.learning.classifier import Classifier
from backtester.learning.limits import check_between
from backtester.learning.linear_svr import LinearSvr
from backtester.learning.scaled import Range, ScaledRegressor

KERNELS = ("linear", "rbf", "poly", "sigmoid")
_CAPACITY = (1e-6, 1e6)  # the solver's time grows with the capacity
_TOLERANCE = 1e-5  # the default leaves the weights wrong in their fourth decimal place
_MOST_FOR_LIBSVM = 250  # rows of a linear regression. Its time grows with their square.


def _settings(model: Any, rows: int) -> dict[str, Any]:
    if model.kernel not in KERNELS:
        raise unknown("kernel", model.kernel, KERNELS)
    check_between(model, capacity=_CAPACITY)
    constant = float(model.kernel == "poly")  # without it, a cubic would have no linear term
    # The paper's solver, mySVM, shares its capacity among the training rows.
    return {"kernel": model.kernel, "C": model.capacity / rows, "coef0": constant}


def _scores(machine: Any, X: Floats) -> Floats:
    if machine.kernel == "linear":
        return np.asarray(X @ machine.coef_[0] + machine.intercept_[0])
    return np.asarray(getattr(machine, "decision_function", machine.predict)(X))


class SupportVectorRegressor(ScaledRegressor):
    """ε-regression. Errors within `epsilon` of the scaled target cost nothing.

    Args:
        kernel: "linear", "rbf", "poly" or "sigmoid".
        capacity: The penalty C on errors. It is divided by the number of training rows.
        epsilon: The largest error that costs nothing, from 0 to 1, on a target scaled to [−1, 1].
    """

    def __init__(self, kernel: str = "linear", capacity: float = 1000, epsilon: float = 0.01):
        self.kernel, self.capacity, self.epsilon = kernel, capacity, epsilon

    def machine(self, rows: int) -> SVR:
        """The unfitted solver for that many training rows."""
        check_between(self, epsilon=(0, 1))
        return SVR(epsilon=self.epsilon, tol=_TOLERANCE, **_settings(self, rows))

    def _fit(self, X: Floats, y: Floats) -> None:
        machine = self.machine(len(X))
        if self.kernel == "linear" and len(X) > _MOST_FOR_LIBSVM:
            machine = LinearSvr(machine.C, machine.epsilon)
        self.machine_ = machine.fit(X, y)

    def _predict(self, X: Floats) -> Floats:
        return _scores(self.machine_, X)


class SupportVectorClassifier(Classifier):
    """The soft-margin classifier of two classes, on inputs scaled to [−1, 1].

    Args:
        kernel: "linear", "rbf", "poly" or "sigmoid".
        capacity: The penalty C on errors. It is divided by the number of training rows.
    """

    def __init__(self, kernel: str = "linear", capacity: float = 1000):
        self.kernel, self.capacity = kernel, capacity

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        X, labels = self._training(X, y)
        if len(self.classes_) > 2:
            raise ValueError("Only binary classification is supported.")
        self.inputs_ = Range.of(X)
        self.machine_ = SVC(**_settings(self, len(X))).fit(self.inputs_.scale(X), labels)
        return self

    def decision_function(self, X: Any) -> Floats:
        return self.estimate(self._unseen(X))

    def estimate(self, X: Floats) -> Floats:
        """`decision_function` without its checks."""
        return _scores(self.machine_, self.inputs_.scale(X))

    def predict(self, X: Any) -> Array:
        second = self.decision_function(X) >= 0
        return np.asarray(self.classes_[second.astype(int)])


@dataclass(frozen=True)
class Hyperplane:
    """A fitted linear machine, in the terms of the paper's Table 1 and in scaled units."""

    support_vectors: int
    bounded: int  # those whose coefficient has reached its limit
    least_alpha: float
    greatest_alpha: float
    norm: float
    vc_bound: float
    weights: tuple[float, ...]
    constant: float

    @classmethod
    def of(cls, model: SupportVectorRegressor, X: Floats) -> "Hyperplane":
        """Describe a model that was fitted on X."""
        machine = model.machine_
        alphas, weights = machine.dual_coef_[0], machine.coef_[0]
        norm = float(np.linalg.norm(weights))
        # Vapnik's bound R²|w|² + 1, with the ball about the origin that holds the training rows.
        squared_radius = float((model.inputs_.scale(X) ** 2).sum(axis=1).max())
        return cls(
            len(alphas),
            int(np.isclose(np.abs(alphas), machine.C).sum()),
            float(alphas.min(initial=0)),
            float(alphas.max(initial=0)),
            norm,
            squared_radius * norm**2 + 1,
            tuple(weights.tolist()),
            float(machine.intercept_[0]),
        )

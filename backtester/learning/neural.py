"""A small neural network that stops early.

It trains as scikit-learn's `MLPRegressor` does on one batch, without the checks at each pass that
take most of that class's time.
"""

import math
from collections.abc import Iterator

import numpy as np
from sklearn.utils import check_random_state

from backtester.errors import BacktestError
from backtester.learning.arrays import Floats
from backtester.learning.limits import check_between
from backtester.learning.scaled import ScaledRegressor

_HELD_OUT = 0.2
_FEWEST_ROWS = 6  # of which two are held out
_MOST_PASSES = 1000
_PROGRESS = 1e-4  # of the held-out rows' variance: a smaller fall in the error is no progress
_PENALTY = 1e-4  # on the squared weights
_LEARNING_RATE, _MEAN_DECAY, _SQUARE_DECAY = 0.05, 0.9, 0.999  # Adam's


def _forward(layers: list[Floats], columns: Floats) -> tuple[Floats, Floats]:
    """The hidden units' values, and the estimates. A layer's last row holds its biases."""
    first, second = layers
    hidden = np.tanh(first[:-1].T @ columns + first[-1:].T)
    return hidden, second[:-1, 0] @ hidden + second[-1]


def _gradient(layer: Floats, inputs: Floats, errors: Floats) -> Floats:
    slopes = inputs @ errors.T + _PENALTY * layer[:-1]
    return np.asarray(np.vstack([slopes, errors.sum(axis=1)]) / inputs.shape[1])


def _descent(layers: list[Floats], columns: Floats, y: Floats) -> Iterator[list[Floats]]:
    """The layers after each of Adam's steps on all the rows."""
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    for step in range(1, _MOST_PASSES + 1):
        hidden, estimates = _forward(layers, columns)
        errors = (estimates - y)[None]
        gradients = (
            _gradient(layers[0], columns, layers[1][:-1] * errors * (1 - hidden**2)),
            _gradient(layers[1], hidden, errors),
        )
        rate = _LEARNING_RATE * math.sqrt(1 - _SQUARE_DECAY**step) / (1 - _MEAN_DECAY**step)
        layers = layers.copy()
        for at, gradient in enumerate(gradients):
            means[at] += (1 - _MEAN_DECAY) * (gradient - means[at])
            squares[at] += (1 - _SQUARE_DECAY) * (gradient**2 - squares[at])
            layers[at] = layers[at] - rate * means[at] / (np.sqrt(squares[at]) + 1e-8)
        yield layers


class NeuralRegressor(ScaledRegressor):
    """One layer of tanh units. It keeps the weights that did best on held-out rows.

    Args:
        hidden: How many tanh units the layer has.
        patience: How many passes without progress on the held-out rows end the training.
        random_state: The seed of the first weights, and of the choice of held-out rows.
    """

    def __init__(self, hidden: int = 5, patience: int = 20, random_state: int | None = 0):
        self.hidden, self.patience, self.random_state = hidden, patience, random_state

    def _fit(self, X: Floats, y: Floats) -> None:
        check_between(self, hidden=(1, 1000), patience=(1, 1000))
        if len(X) < _FEWEST_ROWS:
            raise BacktestError(f"A network needs {_FEWEST_ROWS} rows, and n_samples={len(X)}.")
        random, layers = check_random_state(self.random_state), []
        for inputs, outputs in ((X.shape[1], self.hidden), (self.hidden, 1)):
            reach = math.sqrt(6 / (inputs + outputs))  # Glorot's
            layers.append(random.uniform(-reach, reach, (inputs + 1, outputs)))
        held, learnt = np.split(random.permutation(len(X)), [math.ceil(_HELD_OUT * len(X))])
        held_columns, held_y = X[held].T.copy(), y[held]
        least, idle, progress = math.inf, 0, _PROGRESS * held_y.var()
        for trained in _descent(layers, X[learnt].T.copy(), y[learnt]):
            error = np.mean((_forward(trained, held_columns)[1] - held_y) ** 2)
            idle = 0 if error < least - progress else idle + 1
            if error < least:
                least, self.layers_ = error, trained
            if idle > self.patience:
                break

    def _predict(self, X: Floats) -> Floats:
        return _forward(self.layers_, X.T)[1]

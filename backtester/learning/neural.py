"""A small neural network that stops early."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from backtester.errors import BacktestError
from backtester.learning.arrays import Floats
from backtester.learning.limits import check_between
from backtester.learning.scaled import ScaledRegressor

_HELD_OUT = 0.2
_FEWEST_ROWS = 6  # of which two are held out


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
        network = MLPRegressor(
            hidden_layer_sizes=(self.hidden,),
            activation="tanh",
            batch_size=int(len(X) * (1 - _HELD_OUT)),
            learning_rate_init=0.05,
            max_iter=1000,
            early_stopping=True,
            validation_fraction=_HELD_OUT,
            n_iter_no_change=self.patience,
            random_state=self.random_state,
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # the best weights are kept anyway
            # Training catches Ctrl-C and only warns, which would leave a half-trained network.
            warnings.filterwarnings("error", "Training interrupted")
            try:
                network.fit(X, y)
            except UserWarning as warning:
                raise warning.__context__ or warning from None
        self.coefs_, self.intercepts_ = network.coefs_, network.intercepts_

    def _predict(self, X: Floats) -> Floats:
        hidden = np.tanh(X @ self.coefs_[0] + self.intercepts_[0])
        return np.asarray(hidden @ self.coefs_[1][:, 0] + self.intercepts_[1][0])

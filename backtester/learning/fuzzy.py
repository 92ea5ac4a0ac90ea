"""A Mamdani fuzzy system whose rules are learnt from the data."""

import numpy as np
from sklearn.cluster import KMeans
from threadpoolctl import ThreadpoolController

from backtester.learning.arrays import Floats
from backtester.learning.limits import check_between
from backtester.learning.scaled import ScaledRegressor

_OUTPUTS = np.linspace(-1.5, 1.5, 61)  # wider than the target, so that no term is cut off
_NARROWEST = 0.05
_THREADS = ThreadpoolController()


class MamdaniRegressor(ScaledRegressor):
    """Each rule is a cluster of the training rows, with a Gaussian term for every variable.

    A rule fires as strongly as its weakest term, times its share of the rows. Each rule's output
    term is cut off at that strength, and the answer is the centroid of their upper envelope.

    Args:
        rules: How many rules, and so clusters, to make at most.
        random_state: The seed of the clustering.
    """

    def __init__(self, rules: int = 16, random_state: int | None = 0):
        self.rules, self.random_state = rules, random_state

    def _fit(self, X: Floats, y: Floats) -> None:
        check_between(self, rules=(1, 1000))
        rows = np.column_stack([X, y])
        count = min(self.rules, len(np.unique(rows, axis=0)))
        with _THREADS.limit(limits=1):  # more are slower at this size, and change the rounding
            labels = KMeans(count, n_init=1, random_state=self.random_state).fit_predict(rows)
        _, rule, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        centres = np.array([rows[rule == each].mean(axis=0) for each in range(len(sizes))])
        # A cluster of a few rows cannot tell its own width, so a variable's terms share one.
        widths = np.maximum((rows - centres[rule]).std(axis=0), _NARROWEST)
        self.centres_, self.widths_, self.weights_ = centres, widths, sizes / len(rows)

    def _predict(self, X: Floats) -> Floats:
        centres, widths = self.centres_, self.widths_
        distance = np.abs((X[:, None] - centres[:, :-1]) / widths[:-1]).max(axis=2)
        firing = np.log(self.weights_) - distance**2 / 2
        # Relative to the strongest rule, so that a row far from every rule still has an answer.
        strength = np.exp(firing - firing.max(axis=1, keepdims=True))
        terms = np.exp(-(((_OUTPUTS - centres[:, -1:]) / widths[-1]) ** 2) / 2)
        envelope = np.zeros((len(X), len(_OUTPUTS)))
        for fired, term in zip(strength.T, terms, strict=True):
            np.maximum(envelope, np.minimum(fired[:, None], term), out=envelope)
        return np.asarray((envelope * _OUTPUTS).sum(axis=1) / envelope.sum(axis=1))

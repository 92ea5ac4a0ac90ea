"""The base learners of Talattinis et al. by name, set as near to WEKA's defaults as they go."""

from collections.abc import Callable
from typing import Any

# Each learner is imported when it is asked for: together they take a good part of a second.


def _bayes(columns: int) -> Any:
    from backtester.learning.naive_bayes import NaiveBayes

    return NaiveBayes()


def _scaled(learner: Any) -> Any:
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MinMaxScaler

    return make_pipeline(MinMaxScaler(), learner)


def _tree(columns: int) -> Any:
    from sklearn.tree import DecisionTreeClassifier

    # C4.5 charges a cut the bits that name it, about 8 in 1,600 rows, and stops where none pays.
    return DecisionTreeClassifier(
        criterion="entropy", min_samples_leaf=2, min_impurity_decrease=0.005, random_state=0
    )


def _ripper(columns: int) -> Any:
    from backtester.learning.ripper import Ripper

    return Ripper()


def _table(columns: int) -> Any:
    from backtester.learning.decision_table import DecisionTable

    return DecisionTable()


def _svm(columns: int) -> Any:
    from sklearn.svm import LinearSVC

    # The tolerance is LIBLINEAR's own default for this solver.
    machine = LinearSVC(C=1, loss="hinge", tol=0.1, max_iter=100_000, random_state=0)
    return _scaled(machine)


def _forest(columns: int) -> Any:
    from sklearn.ensemble import RandomForestClassifier

    return RandomForestClassifier(100, max_features=columns.bit_length(), random_state=0)


def _neighbour(columns: int) -> Any:
    from sklearn.neighbors import KNeighborsClassifier

    return _scaled(KNeighborsClassifier(1, algorithm="brute"))


# Each makes an unfitted learner for a table of so many columns.
LEARNERS: dict[str, Callable[[int], Any]] = {
    "nb": _bayes,
    "j48": _tree,
    "jrip": _ripper,
    "table": _table,
    "smo": _svm,
    "rf": _forest,
    "ibk": _neighbour,
}

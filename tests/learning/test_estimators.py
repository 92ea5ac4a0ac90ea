import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import check_estimator

from backtester.errors import BacktestError
from backtester.learning.cost_sensitive import CostSensitiveClassifier, MetaCost
from backtester.learning.costs import bootstrap_counts, checked_costs, row_weights
from backtester.learning.decision_table import DecisionTable
from backtester.learning.naive_bayes import NaiveBayes
from backtester.learning.ripper import Ripper

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(600, 3))
NOISY = (X[:, 0] + RANDOM.normal(size=600) > 0.8).astype(int)
THREE = np.digitize(X[:, 0] + RANDOM.normal(size=600), [-0.5, 0.5])
COST_SENSITIVE = [MetaCost(), CostSensitiveClassifier(), CostSensitiveClassifier(mode="min-cost")]


@pytest.mark.parametrize(
    "estimator",
    [
        *COST_SENSITIVE,
        MetaCost(LogisticRegression(), bags=2),
        NaiveBayes(),
        Ripper(),
        DecisionTable(),
    ],
    ids=repr,
)
def test_estimators_keep_scikit_learns_rules(estimator):
    check_estimator(estimator, on_skip=None)


@pytest.mark.parametrize("labels", [NOISY, THREE])
def test_naive_bayes_agrees_with_scikit_learns(labels):
    weights = np.linspace(0, 2, len(X))
    ours, theirs = (kind().fit(X, labels, weights) for kind in (NaiveBayes, GaussianNB))
    assert ours.predict_proba(3 * X) == pytest.approx(theirs.predict_proba(3 * X), abs=1e-7)


def test_a_huge_or_constant_feature_does_not_silence_the_others():
    wider = np.column_stack([X[:, 0], np.full(len(X), 0.1), 1e20 * X[:, 1]])
    expected = NaiveBayes().fit(X[:, :2], NOISY).predict_proba(X[:, :2])
    assert NaiveBayes().fit(wider, NOISY).predict_proba(wider) == pytest.approx(expected)


def test_metacost_is_the_published_algorithm():
    costs = np.array([[0, 1, 4], [2, 0, 1], [1, 3, 0]])
    bags = [np.repeat(np.arange(len(X)), counts) for counts in bootstrap_counts(len(X), 10, 0)]
    votes = np.mean([GaussianNB().fit(X[bag], THREE[bag]).predict_proba(X) for bag in bags], axis=0)
    expected = GaussianNB().fit(X, (votes @ costs).argmin(axis=1)).predict_proba(X)
    assert MetaCost(costs=costs).fit(X, THREE).predict_proba(X) == pytest.approx(expected, abs=1e-6)


def test_metacost_may_empty_a_class():
    model = MetaCost(LogisticRegression(), costs=[[0, 0], [1, 0]]).fit(X, NOISY)
    assert model.predict_proba(X).tolist() == [[0, 1]] * len(X)


@pytest.mark.parametrize(
    "model", [*COST_SENSITIVE, CostSensitiveClassifier(KNeighborsClassifier(15))], ids=repr
)
def test_a_class_that_is_costlier_to_miss_is_predicted_more(model):
    shares = [
        type(model)(**{**model.get_params(deep=False), "costs": costs})
        .fit(X, NOISY)
        .predict(X)
        .mean()
        for costs in ([[0, 1], [1, 0]], None, [[0, 1], [8, 0]])
    ]
    assert shares[0] < shares[1] < shares[2]


def test_each_row_may_have_its_own_costs():
    model = CostSensitiveClassifier(mode="min-cost").fit(X, NOISY)
    costs = [[[0, 1], [1e6, 0]], [[0, 1e6], [1, 0]]]
    assert model.predict(X[[0, 0]], costs).tolist() == [1, 0]


def test_row_weights_follow_the_rows_of_the_matrix():
    weights = row_weights(np.array([1, 0, 0]), checked_costs([[0, 1], [4, 0]], 2, 3))
    assert weights == pytest.approx([2, 0.5, 0.5])


def test_row_weights_and_cheapest_classes_match_wekas(formulas):
    weka = formulas["weka"]
    labels, costs = np.array(weka["y"]), weka["cost_rows_true_cols_predicted"]
    weights = row_weights(labels, checked_costs(costs, 2, len(labels)))
    assert weights == pytest.approx(weka["weights"], abs=1e-8)
    model = CostSensitiveClassifier(costs=costs, mode="min-cost").fit(weka["X"], labels)
    assert model.predict(weka["test"]).tolist() == np.argmax(weka["csc_mincost_nb"], 1).tolist()


@pytest.mark.parametrize("costs", [[[0, 1]], [[0, 1], [2]], [[0, -1], [1, 0]], "odds", np.eye(3)])
def test_bad_costs_are_refused(costs):
    with pytest.raises(BacktestError, match="osts must be"):
        MetaCost(costs=costs).fit(X, NOISY)


def test_ripper_finds_planted_rules_through_noise():
    truth = ((X[:, 0] > 0.5) & (X[:, 1] < 0)) | (X[:, 2] > 1.2)
    model = Ripper().fit(X, truth ^ (np.arange(len(X)) % 20 == 0))
    assert len(model.rules_) == 2
    assert (model.predict(X) == truth).mean() > 0.98


def test_the_decision_table_keeps_only_the_features_that_matter():
    truth = (X[:, 0] > 0) & (X[:, 2] > -0.5)
    model = DecisionTable().fit(X, truth)
    assert model.schema_ == [0, 2]
    assert (model.predict(X) == truth).all()


@pytest.mark.parametrize("model", [Ripper(), DecisionTable()], ids=repr)
def test_rule_learners_find_nothing_in_noise(model):
    assert not model.fit(X, np.arange(len(X)) % 3 == 0).predict(X).any()

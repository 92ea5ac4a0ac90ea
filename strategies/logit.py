"""A scikit-learn estimator as a walk-forward strategy."""

from sklearn.linear_model import LogisticRegression

from backtester import ModelStrategy


class Logit(ModelStrategy):
    """Back the outcome that a logistic regression on form finds likeliest."""

    estimator = LogisticRegression()
    features = ["form_gap", "rank_gap", "venue_gap"]

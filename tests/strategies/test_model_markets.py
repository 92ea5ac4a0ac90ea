import pickle
import warnings
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from backtester import BacktestError, Forecast, ModelStrategy, Strategy, run, simulate
from backtester.market.matches import Extra
from backtester.market.offers import Offers
from backtester.market.selections import MARKETS


@cache
def league():
    matches = simulate(seasons=3, teams=14, edge=0.15)
    noise = np.random.default_rng(0).normal(size=len(matches))
    return replace(matches, extras={"noise": Extra(noise, "at-offer")})


class Model(ModelStrategy):
    estimator = LogisticRegression()
    features = ["odds_home", "noise"]
    min_history = 100


class ByFixture(Model):
    def on_fixture(self, fixture):
        yield from super().on_fixture(fixture)


@pytest.mark.parametrize("market", sorted(MARKETS.keys() - {"double-chance"}))
def test_a_classifier_bets_any_market_with_calibrated_probabilities(market):
    result = run(Model(target=market, estimator=DummyClassifier()), league())
    assert set(result.ledger["market"]) == {market}
    late = result.ledger.tail(50)
    assert (late["probability"] - late["market_probability"]).abs().mean() < 0.04


def test_totals_are_learnt_and_scored_at_the_line_and_pushes_answer_nothing():
    frame = league().to_frame()
    total = frame.home_goals + frame.away_goals
    result = run(Model(target="over", line=3, estimator=DummyClassifier()), league())
    forecasts, latest = result.forecasts, result.strategy.fitted_models[-1]
    assert set(forecasts["line"]) == {3}
    assert (forecasts["true_over"] == (total[forecasts["match"]] > 3).to_numpy()).all()
    assert (total[forecasts["match"]] != 3).all()
    decided = total[(frame.season < latest.season) & (total != 3)]
    assert forecasts["p_over"].iloc[-1] == pytest.approx((decided > 3).mean())


def test_half_a_win_counts_for_half():
    frame = league().to_frame()
    model = run(Model(target="over", line=2.75, estimator=DummyClassifier()), league())
    latest = model.strategy.fitted_models[-1]
    total = (frame.home_goals + frame.away_goals)[frame.season < latest.season]
    won, lost = (total > 3).sum() + (total == 3).sum() / 2, (total < 3).sum()
    assert latest.model.class_prior_[1] == pytest.approx(won / (won + lost))


@pytest.mark.parametrize(("target", "line"), [("totals", 2.5), ("under", 2.5), ("handicap", None)])
def test_a_regressor_picks_the_side_of_the_line_that_its_estimate_is_on(target, line):
    estimator = DummyRegressor(strategy="constant", constant=0.4 if line is None else 2.4)
    forecasts = run(Model(target=target, line=line, estimator=estimator), league()).forecasts
    sides = np.where(forecasts["line"] + 0.4 > 0, "handicap-home", "handicap-away")
    assert (forecasts["pick"] == (sides if line is None else "under")).all()


def test_two_expected_goals_price_every_market():
    class Even(Model):
        target, markets, calibrate = "goals", ["btts", "totals"], False

        def predict(self, model, features, odds):
            return np.full(len(features), 2.0), np.full(len(features), 1.0)

    result = run(Even(estimator=LinearRegression(), line=2.5), league())
    chances = result.ledger.groupby("selection", observed=True)["probability"].mean()
    both = (1 - np.exp(-2)) * (1 - np.exp(-1))
    assert dict(chances) == pytest.approx({"btts-yes": both, "over": 1 - 8.5 * np.exp(-3)})
    assert set(result.forecasts["pick"]) == {"btts-yes"}


def test_dixon_coles_bets_every_quoted_line_of_every_market_of_goals():
    result = run(
        "dixon-coles:markets=all,min_edge=none", league(), seasons=league().seasons()[0][-1]
    )
    offers, counts = Offers.of(league()), result.ledger.groupby("market", observed=True).size()
    last = league().season == league().season.max()
    books = {name: offers.book(m) for name, m in MARKETS.items() if m.tally.follows_goals}
    assert dict(counts) == {n: last[book.rows].sum() for n, book in books.items() if len(book)}
    assert counts["totals"] > result.matches
    assert not result.counts
    assert result.ledger["probability"].notna().all()


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"target": "handicap", "min_edge": 0, "refit": "month", "pooled": False},
        {"target": "goals", "estimator": LinearRegression(), "markets": "all", "min_edge": 0},
    ],
)
def test_a_hook_of_ones_own_gives_the_same_bets_and_forecasts(parameters):
    whole, one_by_one = (run(k(**parameters), league(), odds="max") for k in (Model, ByFixture))
    assert whole.bets
    assert whole.notes == one_by_one.notes
    pd.testing.assert_frame_equal(whole.ledger, one_by_one.ledger)
    pd.testing.assert_frame_equal(whole.forecasts, one_by_one.forecasts)


def test_a_forecast_of_ones_own_is_what_is_bet_on():
    class Contrary(Model):
        def forecast(self, fixture):
            return Forecast("draw") if super().forecast(fixture) else None

    result = run(Contrary(), league())
    assert list(result.ledger["selection"]) == ["draw"] * run(Model(), league()).bets


def test_any_strategy_may_forecast_at_a_line():
    class Market(Strategy):
        def forecast(self, fixture):
            over = fixture.chance("over", 1.5, None)
            return Forecast(probabilities={"over": over, "under": 1 - over}, line=1.5)

    result = run(Market(), league())
    assert result.scores.log_loss == pytest.approx(result.scores.market_log_loss)
    assert result.accuracy == result.market_accuracy > 0.65


def test_columns_are_picked_by_name_or_by_place():
    by_name = ColumnTransformer([("price", StandardScaler(), ["odds_home"])])
    by_place = make_pipeline(FunctionTransformer(lambda X: X[:, :1]), StandardScaler())
    with warnings.catch_warnings(action="error"):
        first, second = (
            run(Model(estimator=make_pipeline(step, LogisticRegression())), league())
            for step in (by_name, by_place)
        )
    assert first.rps == pytest.approx(second.rps)


@pytest.mark.parametrize("target", ["result", "goals", "double-chance"])
def test_a_feature_that_knows_something_is_more_important_than_noise(target):
    estimator = LogisticRegression() if target == "result" else LinearRegression()
    result = run(Model(target=target, estimator=estimator), league())
    table = pickle.loads(pickle.dumps(result)).strategy.importances(repeats=3)
    assert list(table["feature"]) == ["odds_home", "noise"]
    assert table["importance"][0] > 0.02 > abs(table["importance"][1])
    assert set(table["matches"]) == {len(result.forecasts)}


def test_a_market_without_prices_is_forecast_and_said_to_have_none():
    result = run(
        Model(target="totals", line=7.5), league().with_columns(home_goals=league().home_goals * 3)
    )
    assert (result.bets, len(result.forecasts) > 0) == (0, True)
    assert "no prices to bet on for totals at 7.5" in result.notes[-1]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Model(target="total"), '"totals"'),
        (Model(target="btts", line=2.5), "has none"),
        (Model(target="totals", line=2.6), "quarters"),
        (Model(markets=["totals"]), "target=goals"),
        (Model(target="goals"), "needs a regressor"),
        (Model(target="ht-1x2", estimator=LinearRegression()), "Use a classifier"),
        ("dixon-coles:markets=corners", "say nothing about corners"),
        ("dixon-coles:line=2.5", "has none"),
        ("elo:target=totals", "only the result"),
        ("svm:target=goals", "only the result"),
    ],
)
def test_a_question_that_it_cannot_answer_is_refused(model, message):
    with pytest.raises(BacktestError, match=message):
        run(model, league())


class Fussy(DummyClassifier):
    """Refuses the names that LightGBM and XGBoost refuse."""

    def fit(self, X, y):
        assert not set("".join(X.columns)) & set('",:<[]{}')
        assert X.columns.is_unique
        return super().fit(X, y)


def test_a_name_with_quotes_or_commas_suits_any_estimator_and_can_be_picked_as_written():
    features = ['odds_home("max")', "odds_home('max')", "elo_gap(20, 80)", "elo_gap(20,80)"]
    assert run(Model(estimator=Fussy(), features=features), league()).bets
    picked = ColumnTransformer([("price", StandardScaler(), features[:1])])
    by_name = Model(estimator=make_pipeline(picked, LogisticRegression()), features=features)
    alone = make_pipeline(StandardScaler(), LogisticRegression())
    expected = run(Model(estimator=alone, features=features[:1]), league()).rps
    assert run(by_name, league()).rps == pytest.approx(expected)


def test_an_own_fit_picks_names_as_written_from_the_frame():
    class Picks(Model):
        def fit(self, past):
            return LogisticRegression().fit(past.frame[list(self.features)], past.labels)

    features = ['odds_home("max")', "form_gap"]
    expected = run(Model(estimator=LogisticRegression(), features=features), league()).rps
    assert run(Picks(features=features), league()).rps == pytest.approx(expected)


def test_an_error_that_is_not_about_a_name_is_the_one_reported():
    class Fails(Model):
        def fit(self, past):
            Fussy().fit(past.frame, past.labels)
            raise ValueError("the real cause")

    with pytest.raises(BacktestError, match="the real cause"):
        run(Fails(features=['odds_home("max")']), league())

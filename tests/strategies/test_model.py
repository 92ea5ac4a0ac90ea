from functools import cache

import pytest
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.tree import DecisionTreeClassifier

from backtester import BacktestError, ModelStrategy, run, simulate
from backtester.strategies.models.questions import TARGETS


class Model(ModelStrategy):
    estimator = LogisticRegression()
    features = ["form_gap", "venue_gap"]


class Fits(Model):
    estimator = DummyClassifier()

    def on_start(self):
        self.pasts = []

    def fit(self, past):
        self.pasts.append(past)
        return super().fit(past)


@cache
def league(seasons=3):
    return simulate(seasons=seasons)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("estimator", [LogisticRegression(), RidgeClassifier(), LinearRegression()])
def test_any_estimator_forecasts_any_target_and_backs_its_picks(estimator, target):
    result = run(Model(estimator=estimator, target=target), league())
    picks = result.forecasts["pick"]
    assert len(picks) > 800
    assert result.bets + sum(result.counts.values()) == picks.isin(TARGETS[target].backed).sum()
    picked = picks.set_axis(result.forecasts["match"])[result.ledger["match"]]
    assert list(result.ledger["selection"]) == list(picked)
    assert result.accuracy > 1 / len(TARGETS[target].among)


def test_it_waits_for_history_and_says_when_it_began():
    result = run(Model(min_history=380), league())
    assert result.forecasts["season"][0] == league().seasons()[0][1]
    assert f"began on {result.forecasts['date'][0].date()}" in result.notes[0]
    assert "never began" in run(Model(min_history=5000), league()).notes[0]


def test_each_season_is_fitted_on_the_window_before_it():
    pasts = run(Fits(window=2, min_history=380), league(5)).strategy.pasts
    assert [len(past.lead) for past in pasts] == [380, 760, 760, 760]
    assert all(past.season.max() == int(past.upcoming.season[:4]) - 1 for past in pasts)


def test_refit_sets_how_often_it_is_fitted():
    periods = ("never", "season", "month", "week", "slate")
    fits = [len(run(Fits(refit=refit), league()).strategy.pasts) for refit in periods]
    assert fits[0] == 1
    assert fits == sorted(set(fits))


def test_limiting_the_seasons_changes_no_bet_within_them():
    whole, last = (
        run(Model(), league(), seasons=s).ledger for s in (None, league().seasons()[0][-1])
    )
    columns = ["home", "selection", "probability"]
    assert whole[columns].tail(len(last)).reset_index(drop=True).equals(last[columns])


def test_calibration_saves_an_overconfident_model_from_kelly():
    tree = {"estimator": DecisionTreeClassifier(), "target": "home"}
    raw, calibrated = (
        run(Model(calibrate=c, **tree), league(8), stake="kelly") for c in (False, True)
    )
    assert raw.final_bank < 100
    assert calibrated.final_bank > 800
    assert "Few bets" in " ".join(calibrated.remarks)


def test_an_unseeded_estimator_takes_the_runs_seed():
    forest = Model(estimator=ExtraTreesClassifier(3))
    first, again, other = (run(forest, league(), seed=seed).profit for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"target": "hom"}, '"home"'),
        ({"refit": "weak"}, '"week"'),
        ({"estimator": None}, "estimator"),
        ({"features": ()}, "features"),
        ({"window": -1}, "window"),
    ],
)
def test_a_mistaken_parameter_is_named(parameters, message):
    with pytest.raises(BacktestError, match=message):
        run(Model(**parameters), league())

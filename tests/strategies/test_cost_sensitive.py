import datetime as dt
import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from backtester import BacktestError, compare, run, simulate
from backtester.learning.candidates import METHODS, Recipe
from backtester.learning.expressions import parse
from backtester.learning.learners import LEARNERS
from backtester.market.matches import Extra
from backtester.strategies.builtin.cost_sensitive import CostSensitive
from backtester.strategies.loading.evolved_file import evolved_strategy, save_evolved
from backtester.strategies.loading.specs import load_strategy, name_of
from backtester.strategies.models.cost_design import CostedModel, Design
from backtester.strategies.models.fitness import BettingFitness, Goal, Judge, Sample
from backtester.strategies.models.questions import TARGETS

MATCHES = simulate(seasons=3, teams=14)
SMALL_GA = "ga:population=12,generations=3"


def bets(spec, matches=MATCHES, **settings):
    ledger = run(spec, matches, **settings).ledger
    return set(zip(ledger.date, ledger.home, ledger.selection, strict=True))


def selections(spec):
    return {selection for _, _, selection in bets(spec)}


def sample(seed=0):
    random = np.random.default_rng(seed)
    features, odds = random.uniform(1, 34, (200, 2)), random.uniform(1.5, 5, (200, 3))
    odds[::17] = np.nan
    return Sample(features, odds, np.round(random.normal((features[:, 0] - 17) / 20)))


@pytest.mark.parametrize(
    ("target", "backed"),
    [("binary", {"home"}), ("away", {"away"}), ("ternary", {"home", "draw", "away"})],
)
def test_a_model_backs_only_what_its_target_names(target, backed):
    assert selections(f"cost-sensitive:target={target}") == backed


@pytest.mark.parametrize("more", ["", ",method=min-cost,costs=odds", ",pooled=false"])
def test_the_portfolio_is_the_three_binary_models_together(more):
    two = simulate(leagues=2, seasons=3, teams=14)
    alone = [bets(f"cost-sensitive:target={name}{more}", two) for name in ("home", "draw", "away")]
    assert bets(f"cost-sensitive:target=portfolio{more}", two) == set.union(*alone)


@pytest.mark.parametrize("method", METHODS)
def test_a_costlier_miss_brings_more_bets_unless_costs_are_ignored(method):
    few, many = (
        len(bets(f"cost-sensitive:method={method},costs={costs}"))
        for costs in ("[[0,3],[1,0]]", "[[0,1],[3,0]]")
    )
    assert few == many if method == "none" else few < many


def test_least_cost_by_the_odds_backs_exactly_the_value_bets():
    spec = "cost-sensitive:calibrate=false,method="
    assert bets(f"{spec}min-cost,costs=odds") == bets(f"{spec}none,min_edge=0.0")


def test_odds_costs_add_the_missed_winnings_to_the_lost_stake():
    odds = np.array([[2, 3, 5], [np.nan] * 3])
    priced, unpriced = Design("result", "odds").matrices(TARGETS["result"], np.arange(3), odds)
    assert priced.tolist() == [[0, 2, 2], [3, 0, 3], [5, 5, 0]]
    assert unpriced.tolist() == (1 - np.eye(3)).tolist()


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner_bets(learner):
    spec = f"cost-sensitive:learner={learner},bags=1,refit=never,min_history=480"
    assert selections(spec) == {"home"}


def test_any_classifier_can_be_the_learner():
    own = bets(CostSensitive(estimator=LinearDiscriminantAnalysis(), bags=2))
    assert own
    assert own != bets("cost-sensitive:bags=2")


def test_kelly_stakes_on_calibrated_probabilities_unless_told_not_to():
    specs = ["cost-sensitive", "cost-sensitive:calibrate=false"]
    calibrated, raw = compare(specs, simulate(seasons=4), stake="unit-kelly")
    assert calibrated.ledger.stake.mean() < 0.15 < 0.7 < raw.ledger.stake.mean()


def test_ga_reports_the_formula_of_each_scored_season_and_bets_with_it():
    result = run(SMALL_GA, MATCHES, seasons=2024)
    (note,) = [note for note in result.notes if ": " in note]
    season, formula = note.split(": ")
    assert season == "2024/25"
    fixed = CostSensitive(formula=formula)
    assert bets(fixed, seasons=2024) == bets(SMALL_GA, seasons=2024)


def test_ga_repeats_for_a_seed():
    notes = [run(SMALL_GA, MATCHES, seed=seed).notes for seed in (1, 1, 2)]
    assert notes[0] == notes[1] != notes[2]


def test_ga_takes_a_users_column_by_name():
    tip = Extra((MATCHES.home_goals > MATCHES.away_goals) * 1.0, "at-offer")
    result = run(f"{SMALL_GA},features=+my tip", replace(MATCHES, extras={"my tip": tip}))
    assert result.accuracy > 0.99


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("cost-sensitive:method=metacots", 'Did you mean "metacost"'),
        ("cost-sensitive:target=portfolo", 'Did you mean "portfolio"'),
        ("cost-sensitive:costs=[[0,1,1],[1,0,1]]", "2 by 2 matrix"),
        ("cost-sensitive:formula=ln(odds_hom)", 'Did you mean "odds_home"'),
        ("ga:fitness=sharp", 'Did you mean "sharpe"'),
        ("ga:generations=0", "generations is 0"),
        ("ga:formula=odds_home", "evolves its formula"),
    ],
)
def test_mistakes_are_explained(spec, message):
    with pytest.raises(BacktestError, match=message):
        run(spec, MATCHES)


@given(
    st.integers(0, 99),
    st.sampled_from(["home", "result", "portfolio"]),
    st.sampled_from(["balanced", "odds"]),
    st.sampled_from(METHODS),
    st.sampled_from([Goal(), Goal(stake="fixed"), Goal("accuracy")]),
)
def test_fitness_is_the_fitted_models_record(seed, target, costs, method, goal):
    design, matches = Design(target, costs, Recipe(method, bags=2)), sample(seed)
    training, validation = goal.split(matches)
    individuals = [(parse(text, "ab"),) for text in ("a / b", "exp(exp(b))", "sin(a)")]
    for formulas, fitness in zip(
        individuals, BettingFitness(design, goal, matches)(individuals), strict=True
    ):
        answers = CostedModel(design, formulas, *training).predict(*validation[:2])
        figures = Judge(design, goal, validation).figures(answers)
        rating = figures.rating if figures.bets >= 3 and figures.rating is not None else np.nan
        expected = figures.accuracy if goal.measure == "accuracy" else rating
        assert fitness == pytest.approx(expected, abs=1e-6, nan_ok=True)


def test_a_formula_that_overflows_or_never_bets_has_no_fitness():
    huge, plain = (parse(text, "ab") for text in ("exp(exp(a)) * exp(exp(b))", "a * b"))
    scores = BettingFitness(Design(), Goal(), sample())([(huge,), (plain,)])
    assert np.isnan(scores).tolist() == [True, False]
    assert np.isnan(BettingFitness(Design(), Goal(), sample())([(huge,)])).all()
    timid = Design(costs=[[0, 1], [0, 0]])
    assert np.isnan(BettingFitness(timid, Goal(), sample())([(plain,)])).all()


@pytest.fixture
def saved(tmp_path):
    saturday = dt.date(2024, 10, 5)
    strategy = evolved_strategy("x", {"formula": "odds_home * odds_away", "bags": 2}, saturday)
    save_evolved(strategy, tmp_path / "mine.json", {})
    return tmp_path / "mine.json"


def test_a_saved_formula_bets_from_the_first_prices_after_its_last_date(saved):
    result = run(str(saved), simulate(seasons=3))
    assert result.name == "mine"
    assert dt.date(2024, 10, 8) <= result.ledger.date.min().date() < dt.date(2024, 10, 20)
    # Two hundred later matches must pass before any can calibrate it.
    calibrated = result.ledger.dropna(subset="probability")
    assert calibrated.date.min().date() > dt.date(2025, 1, 1)


def test_a_saved_formula_says_why_it_has_no_bets(saved):
    result = run(str(saved), MATCHES, seasons=2023)
    assert result.bets == 0
    assert "bets only from 2024-10-08" in result.notes[-1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "other"}, "not a strategy"),
        ({"version": 2}, "version 2"),
        ({"learnt_until": None}, "must be a date"),
        ({"parameters": {"bags": "many"}}, "whole number"),
        ({"parameters": {"fit": 1}}, 'called "fit"'),
        ({"parameters": {"formula": "open('x')"}}, 'no function "open"'),
    ],
)
def test_a_damaged_file_is_refused(saved, change, message):
    saved.write_text(json.dumps(json.loads(saved.read_text("utf-8")) | change))
    with pytest.raises(BacktestError, match=f"mine.json: .*{message}"):
        run(str(saved), MATCHES)


def test_a_file_that_is_missing_or_not_json_is_refused(saved):
    saved.write_bytes(b"\x80\x04")
    with pytest.raises(BacktestError, match="not JSON"):
        run(str(saved), MATCHES)
    with pytest.raises(BacktestError, match="cannot be read"):
        run(str(saved.with_name("absent.json")), MATCHES)


def test_a_saved_formula_pickles_and_is_named_for_what_differs_from_its_file(saved):
    strategy = pickle.loads(pickle.dumps(load_strategy(f"{saved}:bags=10")))
    assert (name_of(strategy), strategy.learnt_until) == ("mine:bags=10", dt.date(2024, 10, 5))
    assert name_of(load_strategy(f"{saved}:bags=2")) == "mine"


def test_features_are_added_to_those_of_the_file(tmp_path):
    parameters = {"formula": "odds_home", "features": ("odds_home",)}
    save_evolved(evolved_strategy("x", parameters, dt.date.min), tmp_path / "a.json", {})
    added = load_strategy(f"{tmp_path / 'a.json'}:features=+odds_away")
    assert added.features == ("odds_home", "odds_away")

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtester import BacktestError, load, run, simulate
from backtester.market.offers import Offers
from backtester.market.score_grids import ScoreGrids
from backtester.market.selections import selection_named
from backtester.market.settlement import payout
from backtester.market.tallies import COUNTS
from backtester.strategies.models.answer_sheet import from_goals
from backtester.strategies.models.questions import question_named

MODELS = ("elo", "dixon-coles", "hybrid", "blend")
EVERY_MARKET = "dixon-coles:markets=1x2+totals+handicap"
HYBRID_GOALS = "hybrid:markets=1x2+totals+btts"


@pytest.fixture(scope="module")
def league():
    return simulate(seasons=5, teams=16, edge=0.1)


def chances(result):
    return np.column_stack([result.forecast_table[f"probability_{n}"] for n in (1, 2, 3)])


def error(result, matches):
    return np.abs(chances(result) - matches.truth[result.forecast_table["match"]]).mean()


def test_the_more_a_model_knows_the_nearer_it_comes_to_the_truth(league):
    errors = {model: error(run(model, league), league) for model in MODELS}
    knowing_nothing = np.abs(league.truth - league.truth.mean(axis=0)).mean()
    assert errors["blend"] < errors["hybrid"] < min(errors["elo"], errors["dixon-coles"])
    assert max(errors.values()) < 0.75 * knowing_nothing


@pytest.mark.parametrize("model", [*MODELS, HYBRID_GOALS])
def test_bare_results_and_new_teams_still_get_a_forecast_for_every_fixture(league, model):
    newcomer = (league.home == 0) & (league.season == 2024)
    home = np.where(newcomer, len(league.teams), league.home)
    teams = (*league.teams, "Zed")
    table = league.table.without(league.statistics).with_columns(
        {"home": home}, home=teams, away=teams
    )
    bare = replace(league, table=table, quotes={})
    result = run(model, bare, seasons="2021-")
    assert len(result.forecast_table) == result.matches
    assert error(result, league) < 0.08


@pytest.mark.parametrize("model", [*MODELS[:3], "hybrid:target=totals"])
def test_prices_play_no_part_in_the_forecast(league, model):
    priced, unpriced = (chances(run(model, m)) for m in (league, replace(league, quotes={})))
    np.testing.assert_array_equal(priced, unpriced)


@pytest.mark.parametrize("model", ["elo", "hybrid", "blend", EVERY_MARKET, HYBRID_GOALS])
def test_later_matches_change_no_forecast_or_bet(league, model):
    clock = Offers.of(league).clock
    now = clock.offered[len(league) * 2 // 3]
    later = clock.known > now
    cut = league.with_columns(home_goals=np.where(later, 7, league.home_goals))
    whole, part = run(model, league), run(model, cut.where(clock.offered <= now))
    np.testing.assert_array_equal(chances(whole)[: len(part.forecast_table)], chances(part))
    columns = ["home", "selection", "probability"]
    assert part.ledger.probability.notna().any()
    assert whole.ledger[columns][: part.bets].equals(part.ledger[columns])


@pytest.mark.parametrize("model", ["elo:min_edge=0.05", "hybrid:min_edge=0.05", EVERY_MARKET])
def test_calibration_keeps_kelly_from_ruin(model):
    fair = simulate(seasons=5, teams=16)
    assert run(model, fair, stake="kelly").final_bank > 950
    assert run(f"{model},calibrate=false", fair, stake="kelly").max_drawdown > 0.5


def test_own_probabilities_choose_the_bets_and_calibrated_ones_can_confirm_them(league):
    specs = ("hybrid:calibrate=false", "hybrid", "hybrid:confirm=true")
    raw, usual, confirmed = (run(spec, league, odds="max").ledger for spec in specs)
    assert (raw.probability * raw.odds > 1.05).all()
    assert usual[["match", "selection"]].equals(raw[["match", "selection"]])
    assert len(confirmed) == (usual.probability * usual.odds > 1).sum() > 0


def test_without_a_least_edge_it_backs_its_pick_in_each_market(league):
    result = run(f"{EVERY_MARKET},min_edge=none", league, seasons=2024)
    assert list(result.ledger.groupby("market").size()) == [result.matches] * 3


def test_a_two_way_target_is_the_same_forecast(league):
    both, home = (chances(run(spec, league)) for spec in ("elo", "elo:target=home"))
    assert home[:, 1] == pytest.approx(both[:, 0])


@pytest.mark.parametrize("added", ["", ",features=+pi_gap", ",features=+openness_play"])
def test_hybrids_grid_of_scores_keeps_its_1x2(league, added):
    alone, grid = (run(f"hybrid:{how}{added}", league) for how in ("target=result", "markets=all"))
    np.testing.assert_allclose(chances(grid), chances(alone), atol=1e-8)
    assert {"1x2", "totals", "handicap", "btts"} <= set(grid.ledger.market)


@pytest.mark.parametrize("model", [*MODELS, HYBRID_GOALS])
def test_a_results_strategy_forecasts_the_same_when_it_is_run_again(league, model):
    first = run(model, league)
    np.testing.assert_array_equal(chances(run(first.strategy, league)), chances(first))


def test_hybrids_markets_agree(league):
    home, _, away = chances(run("hybrid", league)).T
    for line, expected in ((-0.5, home), (0.5, 1 - away)):
        handicap = chances(run(f"hybrid:target=handicap,line={line}", league))
        np.testing.assert_allclose(handicap[:, 0], expected, atol=1e-8)


@pytest.mark.parametrize("with_statistics", [True, False])
def test_hybrids_totals_follow_the_sharp_prices(league, with_statistics):
    table = league.table if with_statistics else league.table.without(league.statistics)
    forecasts = run("hybrid:target=totals", replace(league, table=table), odds="PS").forecast_table
    own, sharp = forecasts["probability_1"], forecasts["market_1"]
    assert np.corrcoef(own, sharp)[0, 1] > 0.4
    assert own.mean() == pytest.approx(sharp.mean(), abs=0.03)


@given(st.floats(-3.5, 3.5), st.floats(-0.8, -0.1), st.floats(0.25, 0.85))
def test_a_matching_grid_gives_the_1x2_even_where_the_total_cannot_be_met(lean, log_width, over):
    home, away = (1 / (1 + np.exp(np.exp(log_width) - side)) for side in (lean, -lean))
    results = np.array([[home, 1 - home - away, away]])
    grids = ScoreGrids.matching(results, np.array([over]))
    found = [grids.chance(selection_named(name)) for name in ("home", "draw", "away")]
    np.testing.assert_allclose(np.transpose(found), results, atol=1e-7)


def test_a_matching_grid_recovers_the_grid_that_gave_its_probabilities():
    grids = ScoreGrids.of(np.array([1.5, 3.1, 0.7]), np.array([1.1, 0.6, 1.0]), np.full(3, -0.1))
    results = np.transpose([grids.chance(selection_named(n)) for n in ("home", "draw", "away")])
    found = ScoreGrids.matching(results, grids.chance(selection_named("over", 2.5)))
    np.testing.assert_allclose(found.dense(), grids.dense(), atol=1e-4)


def test_blend_finds_a_planted_edge(league):
    result = run("blend", league)
    assert result.bets > 50
    assert result.clv > 0.05


def test_blend_finds_no_edge_where_there_is_none_and_says_so():
    result = run("blend", simulate(seasons=2))
    assert result.bets == 0
    assert "no edge at these prices" in result.notes[-1]


def test_an_added_feature_earns_its_weight(league):
    assert error(run("elo:features=sharp_lean", league), league) < error(run("elo", league), league)


@given(st.sampled_from(["totals", "handicap"]), st.integers(1, 16), st.floats(1.1, 5))
def test_probability_times_price_gives_the_expected_profit_despite_pushes(market, quarters, price):
    line = quarters / 4 - 2 * (market == "handicap")
    grids = ScoreGrids.of(np.array([1.7]), np.array([1.0]), np.array([-0.08]))
    home, away = COUNTS[:, None], COUNTS
    margin = home + away - line if market == "totals" else home - away + line
    at_risk = (grids.dense()[0] * np.abs(payout(np.clip(2 * margin, -1, 1), 2.0))).sum()
    chance = from_goals(question_named(market), np.array([line]), *vars(grids.take([0])).values())[
        1
    ][0, 0]
    expected = (grids.dense()[0] * payout(np.clip(2 * margin, -1, 1), price)).sum()
    assert at_risk * (chance * price - 1) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("dixon-coles:markets=total", 'Did you mean "totals"'),
        ("dixon-coles:decay=-1", "decay is from 0 to 1"),
        ("dixon-coles:matches=0", "matches is 1 or more"),
        ("dixon-coles:features=elo_gap", "takes no features"),
        ("elo:k=0", "k is above 0"),
        ("elo:min_history=0", "min_history is 1 or more"),
        ("hybrid:features=elo_gap", r"features=\+name"),
        ("hybrid:target=corners", "say nothing about corners"),
        ("hybrid:line=2.5", "line"),
        ("blend:target=double-chance", "Its target is result"),
        ("elo:target=totals", "use hybrid"),
        ("blend:estimator=1", "its own estimator"),
    ],
)
def test_a_bad_parameter_is_explained(league, spec, message):
    with pytest.raises(BacktestError, match=message):
        run(spec, league)


def test_on_real_seasons_that_chose_no_constant_each_model_keeps_its_place(shared):
    matches = load(str(shared / "data/site/mmz4281/[12]???/[ED]?.csv"))
    scores = {model: run(model, matches, seasons="2019-").scores for model in MODELS}
    gaps = {model: s.compared_rps - s.market_rps for model, s in scores.items()}
    assert gaps["blend"] < 0 < gaps["hybrid"] < 0.003 < gaps["dixon-coles"] < gaps["elo"] < 0.007
    totals = (run(f"{model}:target=totals", matches, seasons="2019-") for model in MODELS[1:3])
    dixon_coles, hybrid = (r.scores.log_loss - r.scores.market_log_loss for r in totals)
    assert 0 < hybrid < 0.7 * dixon_coles


def test_a_run_on_the_seasons_that_chose_the_settings_says_so():
    league = simulate()
    real = replace(league, table=league.table.select(set(league.table.columns) - {"truth"}))
    whole, later = (run("elo", real, seasons=seasons).notes for seasons in (None, "2019-"))
    assert "flatters" not in " ".join(run("elo", league).notes)
    assert "flatters" in " ".join(whole)
    assert "flatters" not in " ".join(later)

from dataclasses import replace

import numpy as np
import pytest

from backtester.datasets.simulated.league import simulate
from backtester.errors import BacktestError
from backtester.market.matches import Extra
from backtester.runs.run import run

LEVEL = simulate(seasons=4, teams=14)
# The later a side comes in the alphabet, the more it scores.
LEAGUE = LEVEL.with_columns(
    home_goals=LEVEL.home_goals + LEVEL.home // 4,
    away_goals=LEVEL.away_goals + LEVEL.away // 4,
)
QUICK_GP = "gp:population=30,generations=8"


@pytest.mark.parametrize("spec", ["svm", "svm:classifier=true", "svm:kernel=rbf"])
def test_the_machine_backs_a_double_chance_and_beats_always_backing_the_host(spec):
    result = run(spec, LEAGUE, seasons="2023-2025")
    assert set(result.ledger.selection) == {"home-or-draw", "draw-or-away"}
    forecasts = result.forecasts
    assert result.accuracy > (forecasts.home_goals >= forecasts.away_goals).mean()


@pytest.mark.parametrize("spec", ["fuzzy", "neural", QUICK_GP])
def test_the_rivals_pick_all_three_results_and_follow_the_seed(spec):
    runs = [run(spec, LEAGUE, seed=seed) for seed in (1, 1, 2)]
    first, again, other = (each.ledger for each in runs)
    assert set(first.selection) == {"home", "draw", "away"}
    lead = (first.home_goals - first.away_goals).groupby(first.selection).mean()
    assert lead["home"] > lead["draw"] > lead["away"]
    assert first.equals(again)
    assert runs[0].notes == runs[1].notes
    # Two of gp's searches may bet alike, but it notes the formulas that they found.
    assert (runs[0].notes != runs[2].notes) if spec == QUICK_GP else not first.equals(other)


def test_each_league_has_a_model_of_its_own():
    both = simulate(leagues=2, seasons=3, teams=14)
    together, alone = run("svm", both).ledger, run("svm", both.where(both.league == 0)).ledger
    assert together[together.league == "SIM1"].selection.tolist() == alone.selection.tolist()


def test_gp_reports_the_formula_of_each_scored_season():
    notes = run(QUICK_GP, LEAGUE, seasons=2024).notes
    assert [note[:12] for note in notes if "*" in note] == ["SIM 2024/25:"]


@pytest.mark.parametrize("missing", ["gap", "host+guest"])
def test_players_missing_come_from_the_columns_that_the_user_names(missing):
    """Here the absences decide every match, so a model that reads them is never wrong."""
    columns = {"host": LEAGUE.away_goals, "guest": LEAGUE.home_goals}
    columns["gap"] = columns["host"] - columns["guest"]
    told = replace(LEAGUE, extras={name: Extra(v, "at-offer") for name, v in columns.items()})
    assert run(f"svm:missing={missing}", told).accuracy == 1
    assert run("svm", told).accuracy < 0.95


def test_a_column_that_is_known_too_late_is_refused():
    late = replace(LEAGUE, extras={"out": Extra(np.zeros(len(LEAGUE)), "at-kickoff")})
    with pytest.raises(BacktestError, match="not known yet"):
        run("svm:missing=out", late)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("svm:missing=a+b+c", "missing names one extra column"),
        ("svm:missing=injured", 'no feature "injured"'),
        ("svm:classifier=true,target=result", "only target=double-chance"),
        ("fuzzy:estimator=tree", "its own estimator"),
    ],
)
def test_mistaken_parameters_are_explained(spec, message):
    with pytest.raises(BacktestError, match=message):
        run(spec, LEAGUE)

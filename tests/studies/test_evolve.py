import csv
import json
from dataclasses import replace

import numpy as np
import pytest

from backtester import BacktestError, run, simulate
from backtester.learning.genetic import evolve as evolve_once
from backtester.market.matches import Extra
from backtester.studies import search
from backtester.studies.evolve import evolve

MATCHES = simulate(seasons=3)
SMALL = {"population": 16, "generations": 4, "runs": 3}
FLAGS = ("--demo", "--seasons", "2022-2025", "--population", 10, "--generations", 3, "--runs", 2)


def test_a_planted_formula_is_found_and_pays_afterwards():
    random = np.random.default_rng(0)
    hint = np.where(MATCHES.home_goals > MATCHES.away_goals, 1, -1) + random.normal(size=1140)
    # Each column alone is as likely to be positive as negative, whoever wins.
    key = random.choice([-1, 1], 1140) * random.uniform(0.5, 2, 1140)
    extras = {"lock": Extra(hint / key, "at-offer"), "key": Extra(key, "at-offer")}
    found = evolve(replace(MATCHES, extras=extras), features=["lock", "key"], top=1, generations=10)
    (best,) = found.winners
    assert "lock * key" in best.formula
    assert best.later.rating > 3


def test_without_an_edge_winners_look_good_only_where_they_were_chosen():
    winners = [
        evolve(simulate(seasons=4, seed=seed), holdout=0.5, runs=2, generations=20, top=1).winners[
            0
        ]
        for seed in range(8)
    ]
    chosen = np.mean([winner.chosen.rating for winner in winners])
    assert chosen > 0.5 > 0 > np.mean([winner.later.rating for winner in winners])


def test_later_results_do_not_affect_the_search():
    later = MATCHES.season == 2024
    scrambled = MATCHES.with_columns(home_goals=np.where(later, 0, MATCHES.home_goals))
    before, after = (evolve(each, top=1, **SMALL).winners[0] for each in (MATCHES, scrambled))
    assert (before.formula, before.chosen) == (after.formula, after.chosen)
    assert before.later.roi != after.later.roi


def test_evaluated_counts_each_formula_once_and_progress_moves_within_a_run(monkeypatch):
    met, seen = set(), []

    def watched(*arguments):
        met.update((evolved := evolve_once(*arguments)).scores)
        return evolved

    monkeypatch.setattr(search, "evolve", watched)
    found = evolve(MATCHES, holdout=0, progress=lambda done, of: seen.append(done / of), **SMALL)
    assert found.evaluated == len(met)
    assert sorted(set(seen)) == pytest.approx(np.linspace(0, 1, 13))
    assert found.later is found.winners[0].later is None


@pytest.mark.parametrize(
    "spec",
    ["ga", "ga:target=portfolio,costs=[[0,1],[2,0]],expressions=2", "ga:fitness_stake=fixed"],
)
def test_the_saved_winner_replays_to_the_same_bets(spec, tmp_path):
    found = evolve(MATCHES, spec, top=1, features=["form_gap"], **SMALL)
    found.save(path := tmp_path / "best.json")
    (best,) = found.winners
    raw = run(f"{path}:calibrate=false", MATCHES, stake=found.stake)
    assert raw.ledger.equals(best.later.ledger)
    usual = run(str(path), MATCHES)
    assert (usual.bets, usual.profit) == (best.later_fixed.bets, best.later_fixed.profit)
    assert raw.ledger.date.min().date() >= found.later.first > found.validation.last


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strategy": "favourite"}, "Only ga evolves"),
        ({"seasons": 2024}, "needs 300 matches"),
        ({"holdout": 1}, "holdout is 1"),
        ({"runs": 0}, "runs is 0"),
        ({"features": ["form_gp"]}, 'Did you mean "form_gap"'),
        ({"costs": [[0, 1], [0, 0]]}, "No formula led to enough bets"),
    ],
)
def test_mistakes_are_explained(options, message):
    with pytest.raises(BacktestError, match=message):
        evolve(MATCHES, **SMALL | options)


def test_features_that_the_data_lacks_are_named():
    with pytest.raises(BacktestError, match="None of these matches has odds_home"):
        evolve(replace(MATCHES, quotes={}))


def test_the_command_shows_both_periods_and_saves_a_strategy(backtest, tmp_path):
    path = tmp_path / "best.json"
    report = json.loads(backtest("evolve", *FLAGS, "--format", "json", "--save", path).out)
    best = report["formulas"][0]
    assert report["evaluated"] >= 10
    assert (
        json.loads(path.read_text("utf-8"))["learnt_until"] == report["periods"]["chosen"]["last"]
    )
    replayed = json.loads(backtest("run", path, "--demo", "--format", "json").out)["strategies"][0]
    assert best["later_fixed"].items() <= replayed.items()

    shown = backtest("evolve", *FLAGS).out
    assert best["formula"] in shown
    assert f"{best['chosen']['roi']:+.1%}" in shown
    assert f"{best['later']['roi']:+.1%}" in shown
    first = next(csv.DictReader(backtest("evolve", *FLAGS, "--format", "csv").out.splitlines()))
    assert float(first["later_roi"]) == best["later"]["roi"]


def test_a_file_that_run_would_not_take_is_refused_before_the_search(backtest, tmp_path):
    assert "NAME.json" in backtest("evolve", "--save", tmp_path / "best.txt", status=1).err


def test_a_winner_that_asks_for_an_edge_replays_as_it_was_reported(tmp_path):
    found = evolve(MATCHES, **SMALL | {"min_edge": 0.1})
    found.save(tmp_path / "best.json")
    best = found.winners[0]
    assert run(str(tmp_path / "best.json"), MATCHES).bets == best.later_fixed.bets < best.later.bets

import json
import random
import shutil

import numpy as np
import pytest

from backtester import Bet, Strategy, compare, discover, picks, run, saved_run, simulate, sweep
from backtester.runs import tries
from backtester.runs.saved_runs import saved_runs
from tests.runs.test_format_1 import FOLDER
from tests.small import LOST, WON, matches, weekly


def lucky(league="E0"):
    return weekly(*({"Div": league} | row for row in [WON] * 15 + [LOST] * 6))


def test_the_best_of_many_runs_in_one_process_is_not_an_edge():
    best = run("home", lucky())
    assert best.verdict.startswith("Unlikely")
    for seed in range(5):
        run("random", lucky(), seed=seed)
    assert best.tried == 6
    assert not best.verdict.startswith("Unlikely")


def test_a_repeat_is_no_new_try():
    assert [run("home", lucky(), stake=f"fixed:{n}").tried for n in (1, 1, 5)] == [1, 1, 1]


def test_the_same_strategy_counts_in_other_leagues_and_another_does_not():
    run("home", matches({"Div": "D1"}))
    run("draw", matches({"Div": "I1"}))
    assert run("home", lucky()).tried == 2


def test_saving_keeps_the_unsaved_tries_and_an_unsaved_run_counts_the_saved():
    run("home", matches({"Div": "D1"}))
    run("home", lucky(), save=True)
    tries._noted.clear()  # as in a new process
    assert saved_run(1).tried == 2
    assert run("home", matches({"Div": "I1", "B365H": 2.1})).tried == 3


def test_tries_of_format_1_count_in_other_leagues(home):
    shutil.copy(FOLDER / "runs.sqlite", home)
    assert run("home", matches({"Div": "D1"})).tried == 2


def test_a_search_counts_as_its_number_of_tries():
    result = run("home", lucky())
    for _ in range(2):
        tries.note(tries.Subject.of("search", result.scope), {"its digest": 3_000_000})
    run("home", lucky(), save=True)
    tries._noted.clear()
    assert "after 3,000,001 tries" in saved_run(1).verdict


def test_real_bets_answer_only_for_other_lists(tmp_path):
    lists = []
    for pick in ("home", "away"):
        path = tmp_path / f"{pick}.csv"
        path.write_text(f"date,home,away,selection\n2023-08-05,Home 00,Away 00,{pick}\n")
        lists.append(f"tips:file={path}")
    tips, draw, _ = compare([lists[0], "draw", "home"], lucky(), save=True)
    assert (tips.compared, tips.tried, draw.tried) == (1, 1, 3)
    assert run(lists[1], lucky()).tried == 2


class Cautious(Strategy):
    top = 2.0

    def on_start(self):
        self.note("Mind the tuning.")

    def on_fixture(self, fixture):
        if fixture.odds.home < self.top:
            yield Bet("home")


def test_a_sweep_counts_its_settings_and_caveats_reach_every_view():
    league = simulate(seasons=2, teams=10)
    found = sweep(Cautious, league, {"top": [2.0, 3.0, 4.0]})
    assert (found.best.tried, found.walk_forward.tried, run("draw", league).tried) == (3, 1, 4)
    both = compare([Cautious, "home"], league)
    views = [found, found.walk_forward, both, both._repr_html_(), both[0], both[0]._repr_html_()]
    assert all("Mind the tuning." in str(view) for view in views)


class Dice(Strategy):
    def on_fixture(self, fixture):
        yield Bet("home", weight=1 + random.random() + np.random.random())


def test_the_seed_reaches_the_global_generators_and_leaves_them_as_they_were():
    before = random.getstate()
    first, again, other = (run(Dice, lucky(), seed=seed).staked for seed in (1, 1, 2))
    assert first == again != other
    assert random.getstate() == before


def test_the_runs_of_an_optuna_search_are_counted():
    import optuna

    league = simulate(seasons=2, teams=6)
    early, late = sorted(set(league.season.tolist()))

    def objective(trial):
        limit = trial.suggest_categorical("max_odds", [2, 2.5, 9])
        return run(f"strategies/short_home.py:max_odds={limit}", league, seasons=early).profit

    sampler = optuna.samplers.GridSampler({"max_odds": [2, 2.5, 9]})
    optuna.create_study(sampler=sampler).optimize(objective)
    assert run("strategies/short_home.py:max_odds=3", league, seasons=late).tried == 4


def test_the_list_of_saved_runs_allows_for_the_tries_as_their_verdicts_do():
    best = run("home", lucky(), save=True)
    for seed in range(3):
        run("random", lucky(), seed=seed, save=True)
    listed = saved_runs()[0]
    assert listed["p_value"] == best.p_value < 0.05
    assert listed["p_tried"] == saved_run(best.id).p_tried > 0.1


def test_a_breakdowns_rows_count_against_later_runs_on_its_matches_only():
    league = simulate(seasons=2, teams=10)
    first, earlier = run("home", league), run("draw", league)
    for _ in range(2):
        first.by("team"), first.by("market")
    assert (first.tried, earlier.tried, run("home", league).tried) == (2, 2, 2)
    assert run("away", league).tried == 3 + 10
    assert run("home", lucky()).tried == 2


def test_a_breakdown_of_a_saved_run_is_remembered(backtest):
    backtest("run", "home", "--demo", "--by", "season", "--no-save")
    tries._noted.clear()
    backtest("run", "home", "--demo")
    found = json.loads(backtest("show", 1, "--by", "team", "--format", "json").out)
    tries._noted.clear()
    assert found["strategies"][0]["best_rows"]["team"]["among"] == 20
    assert (saved_run(1).tried, run("away", simulate(), save=True).tried) == (1, 22)
    assert [row["p_tried"] for row in saved_runs()] == [saved_run(n).p_tried for n in (1, 2)]


def test_the_best_row_of_a_breakdown_allows_for_the_other_rows():
    rows = [{"Div": "E0"} | row for row in [WON] * 9 + [LOST]] + [{"Div": "D1"}, {"Div": "I1"}]
    best = run("home", weekly(*rows)).best_group("league")
    assert (best.name, best.among) == ("E0", 3)
    assert best.p_value == pytest.approx(1 - (1 - 11 / 1024) ** 3, rel=0.2)


def copying(result):
    """A class that places the bets of a run."""
    rows, selection = set(result.bet_table["match"].tolist()), result.name.split()[1]

    class Copy(Strategy):
        def on_fixture(self, fixture):
            if fixture.id in rows and fixture.id % 10:
                yield Bet(selection)

    return Copy


def test_a_search_counts_in_full_against_rules_and_copies_and_once_against_the_rest():
    league, search = simulate(seasons=3), {"selections": ["home", "away"], "top": 3}
    found = discover(league, features=["odds_home", "place_away"], save=True, **search)
    tries._noted.clear()
    assert run("draw", league, save=True).tried == 2
    rule = run(found.rules[2].rule, league, save=True)
    assert rule.tried == found.evaluated + 2
    assert run(copying(rule), league, save=True).tried == found.evaluated + 3
    tries._noted.clear()
    assert [row["p_tried"] for row in saved_runs()] == [saved_run(n).p_tried for n in range(1, 6)]


def test_picks_are_a_try_and_each_weeks_are_the_same_try():
    league = simulate(seasons=2, teams=10)
    for day in ("2024-10-04", "2024-10-11", "2024-10-18", "2024-10-04"):
        assert picks("home", league, as_of=day, save=True).backtest.tried == 1
        tries._noted.clear()
    assert picks("draw", league).backtest.tried == 2
    tries._noted.clear()
    assert run("away", league).tried == 2

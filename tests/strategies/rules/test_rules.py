import json
import pickle
import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtester import BacktestError, Bet, Strategy, compare, picks, run, simulate, sweep
from backtester.errors import NotKnownError
from backtester.market.matches import Extra
from backtester.runs.saved_runs import saved_source
from backtester.strategies.loading.specs import load_strategies, name_of
from tests.small import matches

SYSTEMS = Path(__file__).parents[3] / "strategies/systems.rules"


@cache
def league():
    return simulate(leagues=2, seasons=3, teams=8)


class Coded(Strategy):
    features = ["losing_run_away", "form_scored_home(10)", "form_scored_away(10)", "elo_gap(k=30)"]
    bet: Bet
    test = None

    def on_fixture(self, fixture):
        if self.test(fixture, fixture.features):
            yield self.bet


@pytest.mark.parametrize(
    ("rule", "bet", "test"),
    [
        (
            "back away if losing_run_away >= 2 and odds_away > 3",
            Bet("away"),
            lambda f, x: x["losing_run_away"] >= 2 and f.odds.away > 3,
        ),
        (
            'lay draw if 3 <= odds_draw < 4 and league in ("sim1", "D1")',
            Bet("draw", side="lay"),
            lambda f, x: 3 <= f.odds.draw < 4 and f.league == "SIM1",
        ),
        (
            "back over 2.5 if form_scored_home(10) + form_scored_away(10) > 3",
            Bet("over", line=2.5),
            lambda f, x: x["form_scored_home(10)"] + x["form_scored_away(10)"] > 3,
        ),
        (
            'Back DNB_Home IF weekday != "sun" and not (month in [8,9] or abs(elo_gap(k=30)) > 40)',
            Bet("dnb-home"),
            lambda f, x: (
                f.date.weekday() != 6
                and not (f.date.month in (8, 9) or abs(x["elo_gap(k=30)"]) > 40)
            ),
        ),
        (
            'lay btts-yes if odds > 1.9 and odds_home("PS") * chance_home < max(0.97, -1)',
            Bet("btts-yes", side="lay"),
            lambda f, x: (
                f.price("btts-yes", side="lay") > 1.9
                and f.prices("PS").home * f.chance("home") < 0.97
            ),
        ),
        ("back handicap-away", Bet("handicap-away"), lambda f, x: True),
    ],
)
def test_a_rule_bets_as_the_same_logic_in_a_class(rule, bet, test):
    ruled, coded = compare([rule, Coded(bet=bet, test=test)], league(), seasons="2023-")
    assert ruled.bets > 5
    assert ruled.name == rule
    pd.testing.assert_frame_equal(ruled.ledger, coded.ledger)


@pytest.mark.parametrize(
    "condition",
    ["x > 0", "not x < 0", "x != 5", "x not in (5, 6)", "x > 0 or odds > 1", "1 / y > 0"],
)
def test_a_missing_value_never_bets(condition):
    columns = {"x": [1, np.nan], "y": [1.0, 0]}
    extras = {name: Extra(np.array(values), "at-offer") for name, values in columns.items()}
    found = run(f"back home if {condition}", replace(matches({}, {}), extras=extras))
    assert list(found.ledger.home) == ["Home 00"]


def test_it_says_why_it_could_not_bet():
    found = run('back home if form_xg_home > 1 and home == "Home 0"', matches({}))
    assert "form_xg_home is missing for every one" in found.notes[0]
    assert found.notes[1] == 'These matches have no team "Home 0". Did you mean "Home 00"?'


@pytest.mark.parametrize(
    ("rule", "place", "message"),
    [
        ("bak home if odds < 2", "bak", "begins with back or lay"),
        ("back hom if odds < 2", "hom", 'Did you mean "home"'),
        ("back home if odds_btts-yes > 2", "odds_btts", "Write _ for the -"),
        ("back home provided odds < 2", "provided", 'then comes "if"'),
        ("back over 2.6", "2.6", "in quarters"),
        ('back home if home != "Köln" and los_run_away', "los_run_away", '"losing_run_away"'),
        ("back home if home_odds < 2", "home_odds", 'Did you mean "odds_home"'),
        ("back home if odds < 2,5", "odds < 2,5", "like 2.5"),
        ("back home if (odds < 2", "(", "never closed"),
        ('back home if league == "E0" or "E1"', '"E1"', "no condition by itself"),
        ("back home if weekday == 5", "5", 'like "Monday"'),
        ('back home if weekday == "Satruday"', '"Satruday"', '"Saturday"'),
        ('back home if odds == "2"', '"2"', "a number is due"),
        ("back home if form_scored_home(0) > 1", "form_scored_home(0)", "from 1 to"),
        ("back home if odds.real > 1", "odds.real", "cannot hold this"),
        ('back home if open("x") > 1', 'open("x")', 'no feature "open"'),
        ("back home if odds < {top}", "{top}", "--param top="),
        ("back home if odds > 5/2", "5/2", "as 3.5"),
        ("back home if 4/5 <= odds_home < 3", "4/5", "as 1.8"),
    ],
)
def test_a_mistake_is_marked(rule, place, message):
    with pytest.raises(BacktestError, match=message) as raised:
        run(rule, matches({}))
    *_, line, marks = str(raised.value).splitlines()
    assert line[marks.index("^") : len(marks)] == place


@pytest.mark.parametrize(
    "name", ["home_goals", "score", "away_shots", "FTHG", "closing_odds_home", "mood"]
)
def test_what_comes_later_is_not_known_yet(name):
    data = replace(matches({}), extras={"mood": Extra(np.ones(1), "after")})
    with pytest.raises(NotKnownError, match="not known yet"):
        run(f"back home if {name} > 1", data)


@pytest.mark.parametrize(
    "condition", ["odds > 1 and " * 400 + "odds", "-" * 3000 + "1", "(" * 900, "odds+" * 200 + "1"]
)
def test_a_huge_rule_is_refused(condition):
    with pytest.raises(BacktestError, match=r"at most|over 100|too many"):
        run(f"back home if {condition}", matches({}))


WORDS = "odds home league weekday 1 0 1e999 'E0' ( ) , < == in not and or - / ** min { } : é None"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=6))
def test_any_text_runs_or_is_refused_in_words(words):
    try:
        assert run("back home if " + " ".join(words), league()).bets <= len(league())
    except BacktestError as error:
        assert "Error" not in str(error)


def test_a_file_gives_a_strategy_for_each_line(tmp_path):
    path = tmp_path / "back up.rules"
    lines = ["# Mine", "", "short: back home if odds < 2  # the usual", 'lay draw if home != "#1"']
    path.write_text("\r\n".join(lines), encoding="utf-16")
    assert list(map(name_of, load_strategies(str(path)))) == ["short", lines[-1]]
    found = run(f"{path}:short", league(), save=True)
    assert saved_source(found.id) == "short: back home if odds < 2\n"
    assert pickle.loads(pickle.dumps(found)).bets == found.bets > 0
    with pytest.raises(BacktestError, match=r"Choose one, as FILE\.rules:NAME"):
        run(path, league())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: back home\nb: back home if odds <", "line 2: This cannot be read"),
        ("a: back home\n\nb: back home if ods < 2", "line 3: There is no feature"),
        ("a: back home\na: back away", 'line 2: "a" is there already'),
        ("# nothing", "holds no rule"),
    ],
)
def test_a_fault_in_a_file_has_its_line(tmp_path, text, message):
    (path := tmp_path / "my.rules").write_text(text)
    with pytest.raises(BacktestError, match=message):
        compare(str(path), league())


def test_a_name_may_be_any_words(tmp_path):
    (path := tmp_path / "my.rules").write_bytes("Köln's dogs (away):\tback away".encode("cp1252"))
    assert run(path, league()).name == "Köln's dogs (away)"


def test_a_sweep_fills_in_parameters_here_and_in_workers():
    rule, grid = "back home if odds_home < {top} and league == {code}", {"top": "1.5:3:0.5"}
    here, there = (sweep(f"{rule}:code=SIM1", league(), grid, jobs=jobs) for jobs in (1, 2))
    assert here.rows == there.rows
    assert here.rows[1]["bets"] == run('back home if odds < 2 and league == "SIM1"', league()).bets
    assert run(here.best.name, league()).profit == here.best.profit
    with pytest.raises(BacktestError, match='Did you mean "top"'):
        sweep(rule, league(), {"tip": [2]})


def test_other_thresholds_are_tries_of_one_strategy_on_any_matches():
    first, second = (league().where(league().league == n) for n in range(2))
    run('back home if odds < 2 and league in ("SIM1", "SIM2")', first)
    assert run('back home if odds<2.5 and league in ("SIM2")', second).tried == 2
    assert run("back away if odds < 3", first).tried == 2


def test_picks_take_a_rule():
    data = league()
    now = (data.kickoff[-1] - np.timedelta64(1, "D")).item()
    assert {pick.selection for pick in picks("back away if odds > 1", data, as_of=now).bets} == {
        "away"
    }


def test_the_shipped_systems_run(backtest):
    printed = backtest("run", SYSTEMS, "--demo", "--seasons", "2024", "--format", "json").out
    assert len(json.loads(printed)["strategies"]) == 22


def test_a_rule_needs_no_heavy_library():
    code = (
        "import sys; from backtester import run, simulate\n"
        "run('back away if losing_run_away > 1 and odds > 3', simulate(seasons=1, teams=6))\n"
        "assert not {'pandas', 'scipy', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, cwd=SYSTEMS.parents[1])


@pytest.mark.parametrize(
    ("rule", "profit", "notes"),
    [
        ("back away +1.5", 0.9, []),
        ("back home -1.5", -1, []),
        (
            "back handicap-away -1.5",
            0.9,
            ["Its line is the home side's, so this is back away +1.5."],
        ),
    ],
)
def test_a_handicap_may_be_worded_as_on_a_slip(rule, profit, notes):
    result = run(rule, matches({"AHh": -1.5, "B365AHH": 2.0, "B365AHA": 1.9}))
    assert (result.profit, result.notes) == (pytest.approx(profit), notes)


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        (
            "back home if odds_home > 60",
            "none of these matches. In them, odds_home runs from 2 to 2.",
        ),
        ("back home if league == 'Serie A'", "They have: E0."),
        ("back btts-yes", "There are no avg prices for its market"),
    ],
)
def test_a_rule_that_never_bets_says_why(rule, said):
    result = run(rule, matches({}))
    assert said in " ".join(result.notes + result.cautions)


@pytest.mark.parametrize(
    ("rule", "stake", "said"),
    [
        ("back away 1.5", "fixed", "its sign, like: back away +1.5"),
        ("lay Roma", "fixed", "score-0-0, …, score-other-away"),
        ("lay Roma", "fixed", 'back team if team == "Roma"'),
        ("back home if month == 'Aug'", "fixed", "like 8 for August"),
        ("back home", "£10", "fixed:10"),
        ("back home", "2%", "percent:2"),
    ],
)
def test_what_a_bettor_may_type_gets_the_way_to_write_it(rule, stake, said):
    with pytest.raises(BacktestError) as error:
        run(rule, matches({}), stake=stake)
    assert said in str(error.value)


def test_picks_refuse_a_stop_loss_with_no_bets_to_go_by():
    with pytest.raises(BacktestError, match="stop-loss on picks"):
        picks("back home", league(), stop_loss=10)

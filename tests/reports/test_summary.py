"""A report's labels, notes and conclusion."""

import io
import json

import numpy as np
import pytest
from rich.console import Console

from backtester import Bet, compare, report, run, simulate
from backtester.reports import summary
from backtester.runs.comparison import Comparison
from tests.small import DREW, LOST, WON, always, weekly

LONG_RULE = (
    "back home if odds_home >= 1.8 and odds_home <= 3.5 and form_points_home > 1.2 and "
    "form_points_away < 1.8 and rest_days_home >= 3 and rest_days_away <= 14 and place_home <= 14 "
    "and place_away >= 4 and played_home >= 6 and form_scored_home > 0.9 and "
    "form_conceded_away > 0.8 and games_left_home > 2"
)


def words(results, **options):
    report(results, console=Console(file=(stream := io.StringIO()), width=80), **options)
    return " ".join(stream.getvalue().split())


def test_a_long_rule_is_printed_once_and_its_report_fits_55_lines(backtest):
    assert len(LONG_RULE) == 295
    printed = backtest("run", LONG_RULE, "--demo")
    assert len((printed.err + printed.out).splitlines()) <= 55
    for text in (printed.out, backtest("show", 1, "--details").out, backtest("runs").out):
        assert text.count("back home if") == 1
        assert " ".join(text.split()).startswith(f"Rule A {LONG_RULE} ")
    document = json.loads(backtest("show", 1, "--format=json").out)
    assert document["strategies"][0]["name"] == LONG_RULE


@pytest.mark.parametrize("together", [False, True])
def test_a_rule_that_begins_another_has_its_own_label(backtest, together):
    first = "back home if odds < 2 and place_home < 1"
    rules = first + "2", first + "2 and place_away > 3", first + "2.5", "back away"
    printed = backtest("run", *rules, "--demo", *["--together"] * together).out
    key = "Rule A {} Rule B {} Rule C {} Data".format(*rules)
    assert " ".join(printed.split()).startswith(key)
    assert printed.count("place_home") == 3
    for name in ("Rule A", "Rule B", "Rule C", "back away"):
        assert f"\n{name} " in printed


def test_the_strike_rate_leaves_out_pushes_and_the_drawdown_is_money():
    matches = weekly(WON, LOST, DREW, LOST, LOST)
    results = Comparison.of(run(always(Bet("dnb-home")), matches, stake="fixed:10"))
    table = summary.drawdowns(results, [0])
    row = dict(zip(table.headers, table.rows[0], strict=True))
    assert (row["Strike\nrate"], row["Drawdown"]) == ("25.0%", "30.00")


@pytest.mark.parametrize("names", [("home", "draw", "away"), ("away", "draw", "home")])
@pytest.mark.parametrize(
    ("scores", "start"),
    [
        ((WON,) * 120 + (DREW, LOST) * 40, "Best of 3: home, with ROI +20.0%"),
        (
            (WON,) * 25 + (DREW,) * 11 + (LOST,) * 10,
            "None of the 3 runs shows an edge. Nearest: home",
        ),
    ],
)
def test_the_conclusion_names_the_run_that_gained(names, scores, start):
    matches = weekly(*np.random.default_rng(0).permutation(scores))
    assert summary.conclusion(compare(names, matches)).startswith(start)


@pytest.mark.parametrize("seed", range(4))
def test_a_run_that_lost_is_never_the_best(seed):
    league = simulate(seasons=3, seed=seed)
    for odds in ("avg", "max"):
        results = compare(["elo", "dixon-coles", "favourite", "sharp-value"], league, odds=odds)
        best, said = results[summary.leader(results)], summary.conclusion(results)
        assert said.startswith("Best of") == any(r.shows_edge and r.profit > 0 for r in results)
        if said.startswith("Best of"):
            assert best.profit > 0
            assert f": {best.name}, with" in said


def test_a_note_that_runs_share_is_said_once_under_the_fewest_words(backtest):
    plans = "--stake=fixed:10", "--stake=kelly"
    text = " ".join(backtest("run", "home", "away", "--demo", *plans).out.split())
    assert text.count("The starting bank was raised") == text.count("It gives no probability") == 1
    assert "All at fixed:10: The starting bank was raised" in text


def test_routine_notes_wait_for_the_details():
    results = compare(["elo", "home"], simulate(seasons=3))
    assert "calibrated probabilities" not in words(results)
    assert words(results, details=True).count("It stakes on calibrated probabilities") == 1


def test_four_strategies_on_real_seasons_end_in_few_notes(backtest, shared):
    data = f"--data={shared / 'data/site'}", "--league=E0", "--seasons=2016-", "--odds=max"
    printed = backtest("run", "favourite", "elo", "home", "sharp-value", *data).out
    table = next(part for part in printed.split("\n\n") if "Verdict" in part)
    assert len(table.splitlines()) <= 2 + 4 + 8
    assert " ".join(table.split()).count("It rests on max prices") == 1


def test_accuracy_is_set_beside_the_odds_only_where_the_two_differ(backtest):
    assert "odds alone" in " ".join(backtest("run", "draw", "--demo").out.split())
    assert "odds alone" not in " ".join(backtest("run", "favourite", "--demo").out.split())


def test_a_sweep_prints_its_rule_once(backtest):
    rule = "back home if odds < {top} and elo_gap > 0"
    text = " ".join(backtest("sweep", rule, "--param=top=1.5,2", "--demo").out.split())
    assert (text.count(rule), text.count("elo_gap")) == (1, 1)


def test_the_picks_of_two_systems_have_a_backtest_of_both(backtest):
    assert "Backtest of both on one bank" in backtest("picks", "home", "draw", "--demo").out

"""A journal of format 2 and saved runs of format 3, beside the figures printed of them."""

import json
import shutil
from pathlib import Path

import pytest

from backtester import run, saved_run, simulate
from backtester.runs.journal import deposit, import_bets, journal, undo
from backtester.runs.saved_runs import saved_runs
from tests.small import WON, matches

HERE = Path(__file__).parent
LISTS = HERE.parent / "datasets/bet_lists"
CORNERS = {15: 10, 16: -10, 17: 10}  # which were settled on goals, against their file


def opened(folder, name, home):
    shutil.copy(HERE / folder / name, home)
    return json.loads((HERE / folder / "figures.json").read_text("utf-8"))


@pytest.mark.parametrize("migrated", [False, True])
def test_a_journal_opens_whole_and_only_its_files_figures_change_it(home, migrated):
    before = opened("journal_format_2", "journal.sqlite", home)
    if migrated:
        deposit(1)
        undo()
    now = {each.bet.id: each.to_dict() for each in journal().outcomes}
    assert sorted(now) == [bet["id"] for bet in before["bets"]]
    for bet in before["bets"]:
        bet["profit"] = CORNERS.get(bet["id"], bet["profit"])
        assert {name: now[bet["id"]][name] for name in bet} == pytest.approx(bet)
    assert journal().bank.cash == pytest.approx(before["bank"]["cash"] + 20)


def test_a_journal_still_knows_its_files_and_its_history(home):
    opened("journal_format_2", "journal.sqlite", home)
    profit = journal().total["profit"]
    undo(redo=True)  # the voiding of a bet that won 30
    done = [
        import_bets(LISTS / "spreadsheet.csv", system="sheet"),
        import_bets(LISTS / "betfair-settled.csv", commission="5%"),
        import_bets(LISTS / "logs/corners-as-goals.csv"),
        import_bets(HERE / "imports/long-ids-resaved.csv"),
    ]
    assert [each.added for each in done] == [0] * 4
    assert journal().total["profit"] == pytest.approx(profit - 30)


@pytest.mark.parametrize("migrated", [False, True])
def test_a_saved_list_of_bets_keeps_its_figures_and_loses_its_made_up_exits(home, migrated):
    before = opened("format_3", "runs.sqlite", home)
    if migrated:
        run("home", matches(WON), save=True)
    result = saved_run(1)
    assert result.suspect == before.pop("suspect")
    assert {name: getattr(result, name) for name in before} == pytest.approx(before)
    assert (result.ledger["stated"].sum(), result.ledger["exit_odds"].count()) == (2, 0)


@pytest.mark.parametrize("migrated", [False, True])
def test_a_saved_search_counts_in_full_against_its_rule_and_once_against_the_rest(home, migrated):
    before = opened("format_3_search", "runs.sqlite", home)
    if migrated:
        run("home", matches(WON), save=True)
    for listed, figures in zip(saved_runs(), before, strict=False):
        result = saved_run(listed["id"])
        assert {name: getattr(result, name) for name in figures} == pytest.approx(figures)
        assert (listed["p_tried"], result.outlook < 0) == (result.p_tried, True)
    assert (saved_runs()[2]["bets"], saved_run(3).grade) == (0, "no bets")
    assert saved_run(2).scope.simulated
    # The search, its walk-forward run and this one.
    assert run("draw", simulate(seasons=2, teams=10)).tried == 3

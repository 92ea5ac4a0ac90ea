"""A journal that 0.1.0 wrote, beside the JSON that it printed of it."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from backtester import load, picks
from backtester.runs.journal import add_bet, deposit, journal, record
from backtester.runs.storage.journal_format import FILE

OLD = Path(__file__).parent / "journal_format_1"
EXAMPLES = Path(__file__).parents[2] / "datasets"


@pytest.fixture(autouse=True)
def old(home):
    return Path(shutil.copy(OLD / FILE, home))


def sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchone()


@pytest.mark.parametrize("migrated", [False, True])
def test_it_opens_whole_with_the_same_figures(old, migrated):
    if migrated:
        deposit(100)
    before = json.loads((OLD / "figures.json").read_text("utf-8"))["accounts"]
    for then, account in zip(before, journal(), strict=True):
        now = account.to_dict()
        assert now["backtest"] == then.pop("backtest")
        for pick, same in zip(then.pop("picks"), now["picks"], strict=True):
            assert {name: same[name] for name in pick} == pytest.approx(pick)
        # The chance of luck is now drawn from whole scores.
        figures = then.keys() - {"p_value", "verdict"}
        assert {n: now[n] for n in figures} == pytest.approx({n: then[n] for n in figures})
    assert sql(old, "PRAGMA user_version") == (3 if migrated else 1,)


def test_its_live_picks_count_as_struck_and_the_others_do_not(old):
    assert (journal().total["bets"], journal().unconfirmed.sums()["bets"]) == (0, 8)
    sql(old, "UPDATE accounts SET kind = 'live' WHERE id = 1")
    assert (journal().total["bets"], journal().total["profit"]) == (8, pytest.approx(3.928127))


def test_its_accounts_go_on_and_no_number_is_used_twice(old):
    sql(old, "DELETE FROM picks WHERE id = 11")
    history = load(EXAMPLES / "own_matches.csv")
    reading = {"aliases": EXAMPLES / "aliases.csv", "as_of": "2024-10-11"}
    assert list(record(picks("favourite", history, EXAMPLES / "fixtures.csv", **reading))) == [12]
    assert len(journal()) == 2
    assert add_bet(("A v B", "draw"), odds=3, stake=1).id == 13

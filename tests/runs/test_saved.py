import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import cache

import pandas as pd
import pytest

from backtester import BacktestError, Forecast, compare, run, saved_run, simulate
from backtester.runs import saved_runs as saved
from backtester.runs.comparison import Comparison
from backtester.runs.storage.runs_format import FILE, MIGRATIONS
from backtester.runs.storage.sqlite import StoreError, sql_transaction, transaction
from backtester.strategies.builtin.favourite import Favourite
from tests.platforms import not_on_windows
from tests.small import WON, matches

SAVE = "from backtester import *; run('random', simulate(seasons=1), seed={seed}, save=True)"
KILLED_MIDWAY = """
import os
from backtester import *
from backtester.runs import saved_runs as saved
saved.write_tries = lambda *_: os._exit(9)
run("draw", simulate(leagues=12), save=True)  # large enough to spill into the file
"""
FULL_DISK = """
import resource, signal
from backtester.cli.main import main
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))
main()
"""


class Forecaster(Favourite):
    def forecast(self, fixture):
        return Forecast(probabilities=fixture.fair("PS"))


@cache
def league():
    return simulate(seasons=2)


def ids():
    return [row["id"] for row in saved.saved_runs()]


def test_the_library_saves_only_when_asked(home):
    assert run("home", league()).id is None
    assert ids() == []
    assert not (home / saved.FILE).exists()


@pytest.mark.parametrize("plan", ["percent:1", "kelly"])
def test_a_saved_run_comes_back_whole(plan):
    result = run(
        Forecaster(), league(), stake=plan, max_stake=9, seed=4, odds=["PS", "avg"], save=True
    )
    again = saved_run(result.id)
    assert again.to_dict() == result.to_dict()
    assert (again.scope, again.settings) == (result.scope, result.settings)
    pd.testing.assert_frame_equal(again.ledger, result.ledger)
    pd.testing.assert_frame_equal(again.forecasts, result.forecasts)
    assert "class Forecaster" in saved.saved_source(result.id)


def test_different_tries_on_the_same_matches_are_counted_and_outlive_deletion():
    first = [run(name, league(), save=True) for name in ("home", "home", "draw")]
    assert [result.tried for result in first] == [2, 2, 2]
    assert run("favourite", matches(WON), save=True).tried == 1
    saved.delete_runs(ids())
    last = run("away", league(), seasons=league().seasons()[0][-1], save=True)
    assert (last.id, last.tried) == (5, 3)
    assert last.p_tried == pytest.approx(1 - (1 - last.p_value) ** 3)


def test_the_verdict_shows_the_figure_corrected_for_earlier_tries():
    compare(["draw", "away"], matches(WON), save=True)
    assert "after 3 tries" in run("home", matches(WON), save=True).verdict


def test_deleting_an_unknown_run_deletes_nothing():
    run("home", league(), save=True)
    with pytest.raises(BacktestError, match="no saved run 7"):
        saved.delete_runs([1, 7])
    assert ids() == [1]


def test_runs_say_when_they_differ_in_data_or_prices():
    usual = run("home", matches(WON))

    def mismatch(*arguments, **settings):
        return " ".join(Comparison([usual, run(*arguments, **settings)]).mismatches)

    assert mismatch("draw", matches(WON)) == ""
    assert "data" in mismatch("home", matches({"FTHG": 2}))
    assert "prices" in mismatch("home", matches({"B365H": 2.1}))
    assert "prices" in mismatch("home", matches(WON), slippage=0.01)


def test_a_store_from_a_newer_version_is_refused_untouched(home):
    run("home", league(), save=True)
    with closing(sqlite3.connect(home / saved.FILE)) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = (home / saved.FILE).read_bytes()
    for use in (ids, lambda: run("draw", league(), save=True), lambda: saved.delete_runs([1])):
        with pytest.raises(StoreError, match="newer version"):
            use()
    assert (home / saved.FILE).read_bytes() == before


def test_a_migration_keeps_the_runs_and_a_failed_one_changes_nothing():
    run("home", league(), save=True)
    add_column = [*saved.MIGRATIONS, lambda db: db.execute("ALTER TABLE runs ADD COLUMN more")]
    broken = [*add_column, lambda db: db.execute("nonsense")]
    with pytest.raises(StoreError), transaction(saved.FILE, broken, write=True):
        pass
    assert ids() == [1]
    with transaction(saved.FILE, add_column, write=True) as db:
        assert list(db.query("SELECT name, more FROM runs")) == [{"name": "home", "more": None}]


def test_being_killed_while_saving_leaves_earlier_runs_and_no_part_of_the_new_one(home):
    first = run("home", league(), save=True)
    assert subprocess.run([sys.executable, "-c", KILLED_MIDWAY]).returncode == 9
    assert (home / f"{saved.FILE}-journal").exists()
    assert ids() == [1]
    assert saved_run(1).to_dict() == first.to_dict()


@not_on_windows("limit on a process's file sizes")
def test_a_full_disk_still_prints_the_result(home):
    first = run("home", league(), save=True)
    code = FULL_DISK.format(size=(home / saved.FILE).stat().st_size + 20_000)
    ended = subprocess.run(
        [sys.executable, "-c", code, "run", "draw", "--demo"], capture_output=True, text=True
    )
    assert (ended.returncode, "Not saved" in ended.stderr, "ROI" in ended.stdout) == (0, True, True)
    assert ids() == [1]
    assert saved_run(1).to_dict() == first.to_dict()


def test_eight_processes_can_save_at_once():
    savers = [subprocess.Popen([sys.executable, "-c", SAVE.format(seed=seed)]) for seed in range(8)]
    assert [saver.wait() for saver in savers] == [0] * 8
    runs = list(map(saved_run, ids()))
    assert sorted(result.settings.seed for result in runs) == list(range(8))
    assert {(result.bets, result.tried) for result in runs} == {(380, 8)}


def test_a_store_can_be_read_while_its_first_write_is_under_way():
    with sql_transaction(FILE, MIGRATIONS, write=True):
        assert saved.saved_runs() == []

import json
import subprocess
import sys
from dataclasses import dataclass
from functools import cache

import pytest

from backtester import BacktestError, Bet, Strategy, run, saved_run, simulate, sweep
from backtester.studies.grid import settings_of
from tests.platforms import import_dask
from tests.small import LOST, WON, matches

WITH_NEIGHBOUR = """
from backtester import Bet, Strategy
from beside import short

class Mine(Strategy):
    limit = 2.0

    def on_fixture(self, fixture):
        if short(fixture, self.limit):
            yield Bet("home")
"""


class Backs(Strategy):
    side = "home"
    max_odds: float = 99
    count: int = 1

    def on_fixture(self, fixture):
        if fixture.price(self.side) < self.max_odds:
            yield Bet(self.side)


@cache
def league():
    return simulate(seasons=4)


def test_a_printed_sweep_names_its_best_setting_even_if_that_is_the_default():
    assert "Best in hindsight: side=home." in str(sweep(Backs, league(), {"side": ["home"]}))


def test_lists_and_ranges_make_a_grid():
    grid = settings_of(Backs(), {"max-odds": "1.1:1.3:0.1,2,2", "count": "1:2", "side": ["draw"]})
    assert [(s["max_odds"], s["count"]) for s in grid] == [
        (o, c) for o in (1.1, 1.2, 1.3, 2) for c in (1, 2)
    ]


@pytest.mark.parametrize("values", ["3:1", "1:2:0", "1:2:1e-30", "1:inf", "", "low,high"])
def test_an_impossible_range_is_refused(values):
    with pytest.raises(BacktestError):
        settings_of(Backs(), {"max_odds": values})


def test_the_headline_chooses_on_past_seasons_and_hindsight_comes_second():
    def season(year, rows):
        return [row | {"Date": f"{1 + n % 28:02}/10/{year}"} for n, row in enumerate(rows)]

    played = matches(
        *season(2021, [WON] * 28 + [LOST] * 2),
        *season(2022, [LOST] * 59 + [WON]),
        *season(2023, [LOST] * 5),
    )
    found = sweep(Backs, played, {"side": "home,away"})
    assert [(step.season, step.setting, step.profit) for step in found.steps] == [
        ("2022/23", {"side": "home"}, -58),
        ("2023/24", {"side": "away"}, 15),
    ]
    assert (found.walk_forward.bets, found.walk_forward.profit) == (65, -43)
    assert found.best_setting == {"side": "away"}
    assert found.best.profit == run(Backs(side="away"), played).profit


def test_worthless_settings_are_luck_and_a_real_edge_is_not():
    assert "luck alone" in sweep(Backs, league(), {"max_odds": "1.5:4:0.25"}).verdict
    real = sweep("sharp-value", simulate(edge=0.4), {"min_edge": "0.05,0.1,0.3"})
    assert real.hindsight.spa_p_value < 0.01
    assert real.hindsight.deflated_sharpe > 0.95
    assert real.walk_forward.roi > 0.2


def test_one_season_gives_hindsight_alone():
    assert sweep(Backs, simulate(seasons=1), {"max_odds": [2, 3]}).walk_forward is None


def test_workers_give_the_same_result_for_a_class_and_for_a_file_with_a_neighbour(
    tmp_path, monkeypatch
):
    (tmp_path / "mine.py").write_text(WITH_NEIGHBOUR)
    (tmp_path / "beside.py").write_text("def short(f, limit): return f.odds.home < limit")
    monkeypatch.chdir(tmp_path)
    for spec, name in (("mine.py", "limit"), (Backs(), "max_odds")):
        one, two = (sweep(spec, league(), {name: "1.5:3:0.25"}, jobs=jobs) for jobs in (1, 2))
        assert (one.rows, one.steps, one.hindsight) == (two.rows, two.steps, two.hindsight)


def test_a_file_with_a_neighbour_runs_on_dask(tmp_path):
    distributed = import_dask()
    (tmp_path / "mine.py").write_text(WITH_NEIGHBOUR)
    (tmp_path / "beside.py").write_text("def short(f, limit): return f.odds.home < limit")
    arguments = str(tmp_path / "mine.py"), league(), {"limit": "1.5:3:0.25"}
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        assert sweep(*arguments, scheduler=cluster.scheduler_address).rows == sweep(*arguments).rows


def test_the_command_reports_both_and_counts_every_setting_as_a_try(backtest):
    command = ("sweep", "strategies/short_home.py", "--param", "max_odds=1.5,2,2.5", "--demo")
    printed = backtest(*command).out
    assert (
        printed.index("would have earned")
        < printed.index("hindsight")
        < printed.index("Chance by luck")
    )
    found = json.loads(backtest(*command, "--format=json").out)
    assert (found["best"]["tried"], found["walk_forward"]["tried"]) == (4, 1)
    assert backtest(*command, "--format=csv").out.startswith("max_odds,bets,roi")


class OwnInit(Strategy):
    def __init__(self, max_odds=2.0):
        self.least = 1 / max_odds

    def on_fixture(self, fixture):
        if 1 / fixture.odds.home > self.least:
            yield Bet("home")


@dataclass(frozen=True, slots=True)
class Frozen(Backs):
    max_odds: float = 2.0


class Derives(OwnInit):
    max_odds = 2.0

    def __init__(self):
        super().__init__(self.max_odds)


@pytest.mark.parametrize("strategy", [OwnInit(9), Frozen(9), Derives()], ids=type)
def test_a_setting_reaches_a_strategys_own_constructor(strategy):
    found = sweep(strategy, league(), {"max_odds": "1.5,2.5"})
    assert [t.bets for t in found.trials] == [
        run(Backs(max_odds=o), league()).bets for o in (1.5, 2.5)
    ]


def test_a_strategy_that_remembers_earlier_runs_is_refused():
    winners = set()

    class Leaks(Backs):
        def on_result(self, result):
            winners.add((result.id, result.outcome))

        def on_fixture(self, fixture):
            yield Bet("home" if (fixture.id, "home") in winners else "away")

    with pytest.raises(BacktestError, match="bet differently"):
        sweep(Leaks, league(), {"count": "1:3"})


def test_an_error_names_its_setting():
    with pytest.raises(BacktestError, match=r"max_odds=0.*ZeroDivisionError"):
        sweep(OwnInit, league(), {"max_odds": [2, 0]})


def test_a_stopped_sweep_is_not_resumed_after_a_file_that_it_reads_has_changed(tmp_path):
    side = tmp_path / "side.txt"

    class ReadsFile(Backs):
        def on_start(self):
            self.side = side.read_text("utf-8")

    def stop(done, total):
        if done == 3:
            raise KeyboardInterrupt

    side.write_text("home")
    options = {"grid": {"count": "1:9"}, "jobs": 2, "resume": True}
    with pytest.raises(KeyboardInterrupt):
        sweep(ReadsFile, league(), progress=stop, **options)
    side.write_text("away")
    assert {t.roi for t in sweep(ReadsFile, league(), **options).trials} == {
        run("away", league()).roi
    }


def test_a_saved_headline_keeps_its_verdict():
    found = sweep("sharp-value", simulate(edge=0.1), {"min_edge": "0:0.1:0.02"}, save=True)
    assert saved_run(found.walk_forward.id).verdict == found.walk_forward.verdict


def test_workers_import_nothing_from_the_current_folder(tmp_path):
    command = [sys.executable, "-P", "-m", "backtester"]
    subprocess.run([*command, "new", "signal"], cwd=tmp_path, check=True)
    sweeping = ["sweep", "signal.py", "--param=min_gap=1:5", "--demo", "--jobs=2"]
    assert subprocess.run([*command, *sweeping], cwd=tmp_path).returncode == 0

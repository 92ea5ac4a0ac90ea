import csv
import io
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from backtester.strategies.loading.specs import built_in_names
from tests.platforms import not_on_windows
from tests.small import LOST, WON, frame

COMMAND = [sys.executable, "-m", "backtester"]
AWKWARD = ["[bold]", "<script>", "=1+1", ":fire:"]
SLOW = """
import time
from backtester import Strategy

class Slow(Strategy):
    def on_fixture(self, fixture):
        print("started", flush=True)
        time.sleep(600)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame(WON, LOST, {"B365H": None}).to_csv("E0.csv", index=False)


def test_the_table_fits_80_columns_and_says_what_was_run(backtest):
    printed = backtest(
        "run", "home", "favourite", "--data=E0.csv", "--stake=fixed:2", "--stake=kelly", "--details"
    )
    assert max(map(len, printed.out.splitlines())) <= 80
    assert "…" not in printed.out
    for text in (
        "E0 2023/24: 3 matches",
        "average, pre-match",
        "fixed:2, kelly:0.25",
        "√K·Sharpe",
        "no probability",
        "Left out  1 fixture with no price",
        "Profit at fixed:2",
        "by season",
        "confusion",
        "Risk",
    ):
        assert text in printed.out
    assert "vote" not in printed.out
    assert "Saved as runs 1, 2, 3, 4" in printed.err


def test_json_and_csv_give_the_same_figures_and_null_for_what_is_undefined(backtest):
    command = ("run", "away", "--data=E0.csv", "--no-save")
    found = json.loads(backtest(*command, "--format=json", "--by=price", "--risk").out)
    (row,) = csv.DictReader(io.StringIO(backtest(*command, "--format=csv").out))
    (away,) = found["strategies"]
    assert (found["matches"], away["roi"], away["clv"], away["rps"], away["id"]) == (
        3,
        1,
        None,
        None,
        None,
    )
    assert (row["matches"], row["roi"], row["clv"]) == ("3", "1.0", "")
    assert away["by_price"][0]["name"] == "4"


def test_a_team_name_stays_text_in_the_terminal_and_in_csv(backtest):
    frame(*({"HomeTeam": name} for name in AWKWARD)).to_csv("odd.csv", index=False)
    printed = backtest("run", "away", "--data=odd.csv", "--by=team", "--bets=bets.csv").out
    assert all(name in printed for name in AWKWARD)
    rows = list(csv.DictReader(Path("bets.csv").read_text("utf-8").splitlines()))
    assert {row["home"] for row in rows} == {"[bold]", "<script>", "'=1+1", ":fire:"}
    assert (rows[0]["date"], rows[0]["selection"], rows[0]["profit"]) == (
        "2023-08-05",
        "away",
        "-1.0",
    )


def test_the_header_names_both_kinds_of_season(backtest):
    Path("BRA.csv").write_text(
        "Country,League,Season,Date,Time,Home,Away,HG,AG,Res\n"
        "Brazil,Serie A,2023,05/05/2023,20:00,A,B,1,0,H\n"
    )
    assert "BRA 2023; E0 2023/24" in backtest("run", "home", "--data=.", "--seasons=2023").out


def test_what_a_strategy_prints_stays_out_of_the_results(backtest):
    Path("loud.py").write_text(SLOW.replace("time.sleep(600)", ""))
    printed = backtest("run", "loud.py", "--data=E0.csv", "--format=json")
    assert json.loads(printed.out)["matches"] == 3
    assert "started" in printed.err


def test_new_writes_a_starter_that_runs_and_never_overwrites(backtest):
    backtest("new", "my_idea")
    (result,) = json.loads(backtest("run", "my_idea.py", "--demo", "--format=json").out)[
        "strategies"
    ]
    assert (result["name"], result["bets"] > 100) == ("MyIdea", True)
    assert "exists already" in backtest("new", "my_idea", status=1).err


def test_the_built_in_strategies_and_features_are_listed(backtest):
    printed = backtest("strategies").out
    assert set(built_in_names()) <= set(printed.splitlines())
    assert "window=4" in printed
    assert "form_gap" in backtest("features").out


def test_saved_runs_are_listed_shown_compared_and_deleted_without_their_data(backtest):
    first = backtest("run", "home", "--data=E0.csv").out
    Path("E0.csv").unlink()
    assert backtest("show", 1).out == first
    backtest("run", "home", "--demo")
    assert "differ in their data" in backtest("compare", 1, 2).out
    assert "class Home" in backtest("show", 2, "--source").out
    assert "E0 2023/24" in backtest("runs").out
    backtest("runs", "--delete", 1)
    assert [row["id"] for row in json.loads(backtest("runs", "--format=json").out)] == [2]
    assert "no saved run 1" in backtest("show", 1, status=1).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--data=missing.csv"], "missing.csv"),
        ([], "backtest fetch"),
        (["--demo", "--data=E0.csv"], "Leave out"),
        (["--data=E0.csv", "--odds=PS"], "B365"),
        (["--data=E0.csv", "--bets=nowhere/bets.csv"], "Cannot write"),
        (["--data=E0.csv", "--bets=E0.csv"], "not written by"),
        (["--data=.", "--html=E0.csv"], "not written by"),
        (["--data=E0.csv", "--bets=z", "--html=z"], "its own file"),
        (["--data=E0.csv", "--odds=avg", "--odds", "max"], "Give it once"),
        (["--data=E0.csv", "--by=teams"], 'Did you mean "team"'),
    ],
)
def test_bad_input_ends_with_one_message(backtest, arguments, message):
    printed = backtest("run", "home", *arguments, status=1)
    assert printed.out == ""
    assert message in printed.err.splitlines()[-1]


def test_a_report_may_replace_an_earlier_one(backtest):
    for name in ("home", "draw"):
        backtest("run", name, "--data=E0.csv", "--bets=bets.csv", "--html=report.html")
    assert "draw" in Path("bets.csv").read_text("utf-8")


def test_an_unusable_home_costs_only_the_save(backtest, monkeypatch):
    monkeypatch.setenv("BACKTESTER_HOME", "E0.csv/home")
    printed = backtest("run", "home", "--data=E0.csv")
    assert "ROI" in printed.out
    assert "Not saved" in printed.err


@not_on_windows("way to send Ctrl-C to one process")
def test_ctrl_c_ends_with_one_word():
    Path("slow.py").write_text(SLOW)
    with subprocess.Popen(
        [*COMMAND, "run", "slow.py", "--demo"], stderr=subprocess.PIPE, text=True
    ) as child:
        assert child.stderr.readline() == "started\n"
        child.send_signal(signal.SIGINT)
        assert (child.stderr.read().strip(), child.wait()) == ("Stopped.", 130)


@pytest.mark.parametrize("format", ["table", "json"])
def test_a_closed_pipe_ends_quietly_and_the_files_are_still_written(format):
    read, write = os.pipe()
    os.close(read)
    arguments = ["run", "home", "--demo", "--no-save", "--bets=bets.csv", f"--format={format}"]
    ended = subprocess.run([*COMMAND, *arguments], stdout=write, stderr=subprocess.PIPE)
    os.close(write)
    assert (ended.stderr, Path("bets.csv").exists()) == (b"", True)


def test_a_rule_runs_without_the_heavy_libraries():
    arguments = [sys.executable, "-X", "importtime", *COMMAND[1:], "run", "home", "--data=E0.csv"]
    lines = subprocess.run(
        arguments, capture_output=True, encoding="utf-8", errors="replace", check=True
    ).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "numpy" in imported
    assert not imported & {"pandas.core", "scipy", "sklearn", "numba", "httpx", "jinja2"}


def test_details_come_once_for_each_strategy_in_the_order_of_the_table(backtest):
    plans = ("--stake=fixed:1", "--stake=fixed:2")
    shown = backtest("run", "home", "away", "--demo", *plans, "--details").out
    assert re.findall(r"^(\w+), confusion", shown, re.MULTILINE) == ["home", "away"]


def test_the_help_says_that_a_plan_may_be_a_file(backtest):
    assert "or FILE.py. Repeat" in " ".join(backtest("run", "--help").out.split())


def test_an_export_is_in_the_format_of_its_name_or_is_refused_before_the_run(backtest, tmp_path):
    import openpyxl
    import pandas as pd

    from tests.small import frame

    frame({"HomeTeam": "=1+1"}, {}).to_csv(data := tmp_path / "matches.csv", index=False)
    for name in ("bets.xlsx", "bets.csv"):
        backtest("run", "home", "--data", data, "--bets", tmp_path / name, "--no-save")
    sheet, text = pd.read_excel(tmp_path / "bets.xlsx"), pd.read_csv(tmp_path / "bets.csv")
    assert list(sheet) == list(text) and sheet.profit.tolist() == text.profit.tolist() == [1, 1]
    cell = openpyxl.load_workbook(tmp_path / "bets.xlsx").active["F2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
    for option, name in (("--bets", "out.json"), ("--bets", "out.xls"), ("--html", "out.pdf")):
        refused = backtest("run", "home", "--data", data, option, tmp_path / name, status=1)
        assert f"cannot be written as {name[3:]}" in refused.err and not refused.out

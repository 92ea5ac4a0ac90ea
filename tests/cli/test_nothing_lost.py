"""No command replaces a user's file, or loses what it was asked to store."""

import csv
import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from backtester import BacktestError, run, simulate, write_html
from backtester.datasets import overwriting
from backtester.reports.papers import cost_sensitive_page, svm_page
from backtester.reports.papers.markdown import Figure, save_page
from backtester.runs.journal import journal
from backtester.runs.saved_runs import saved_runs
from tests.platforms import not_on_windows

ROOT = Path(__file__).parents[2]
RUN = ("run", "home", "--demo", "--no-chart")
EVOLVE = ("evolve", "--demo", "--runs=1", "--population=4", "--generations=1", "--jobs=1")
WRITERS = [(*RUN, "--html", "a.html"), (*RUN, "--bets", "a.csv"), (*EVOLVE, "--save", "a.json")]
PICKS = ("picks", "home", "--data=E0.csv", "--fixtures=next.csv", "--as-of=2020-09-18", "--record")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    header = "Div,Date,HomeTeam,AwayTeam,B365H,B365D,B365A"
    Path("E0.csv").write_text(f"{header},FTHG,FTAG\nE0,12/09/2020,A,B,2,3.4,3.8,1,0\n")
    Path("next.csv").write_text(f"{header}\nE0,19/09/2020,B,A,2,3.4,3.8\n")


def strategy(name, on_import="", on_start="pass"):
    Path(name).write_text(
        f"import os\nfrom backtester import Bet, Strategy\n{on_import}\nclass Mine(Strategy):\n"
        f"    def on_start(self): {on_start}\n    def on_fixture(self, f): yield Bet('home')\n"
    )


@pytest.mark.parametrize("command", WRITERS, ids=lambda command: command[-2])
def test_a_file_is_replaced_only_while_it_is_ours_and_unchanged(backtest, command):
    path = Path(command[-1])
    backtest(*command)
    backtest(*command)
    ours, runs = path.read_bytes(), saved_runs()
    for theirs in (ours + b"my note\n", ours.replace(b"1", b"2", 1), b"<!doctype html>mine"):
        path.write_bytes(theirs)
        refused = backtest(*command, status=1)
        assert "--force" in refused.err
        assert (path.read_bytes(), refused.out, saved_runs()) == (theirs, "", runs)
    backtest(*command, "--force")
    assert b"mine" not in path.read_bytes()[:30]
    backtest(*command)


def test_an_export_is_plain_csv_and_no_page_takes_its_place(backtest):
    backtest(*RUN, "--bets=a.csv")
    assert len({len(row) for row in csv.reader(Path("a.csv").read_text("utf-8").splitlines())}) == 1
    assert "--force" in backtest(*RUN, "--html=a.csv", status=1).err


@not_on_windows("file modes, nor links for ordinary users")
def test_python_follows_the_same_rule_and_a_link_and_its_mode_are_kept():
    result, page = run("home", simulate(seasons=1)), Path("mine.html")
    page.write_text("mine")
    page.chmod(0o600)
    Path("link.html").symlink_to(page)
    with pytest.raises(BacktestError, match="force=True"):
        write_html(result, "link.html")
    assert page.read_text("utf-8") == "mine"
    write_html(result, "link.html", force=True)
    assert page.read_text("utf-8").startswith("<!doctype html>")
    assert page.stat().st_mode & 0o777 == 0o600


def test_a_file_that_appears_during_the_run_is_kept_and_so_is_the_result(backtest, home):
    strategy("mine.py", on_start="open('a.csv', 'w').write('mine')")
    printed = backtest("run", "mine.py", "--data=E0.csv", "--bets=a.csv", "--html=a.html", status=1)
    (aside,) = home.glob("unsaved/*/a.csv")
    assert Path("a.csv").read_text("utf-8") == "mine"
    assert str(aside.parent) in printed.err
    assert "Mine" in printed.out
    assert "Mine" in aside.read_text("utf-8")
    assert "Mine" in Path("a.html").read_text("utf-8")


def test_a_full_disk_does_not_cost_an_evolution_its_result(backtest, monkeypatch):
    def full(path):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(overwriting, "replacing", full)
    printed = backtest(*EVOLVE, "--save=a.json", "--format=json", status=1)
    assert "a.json: No space left" in printed.err
    assert '"formula"' in printed.out


@pytest.mark.parametrize(
    ("paper", "name"),
    [
        ("svm", "svm.md"),
        ("svm", "svm-1-windows.svg"),
        ("cost-sensitive", "cost-sensitive.md"),
        ("cost-sensitive", "cost-sensitive-roc.svg"),
    ],
)
def test_reproduce_refuses_a_users_page_or_chart_before_it_starts(backtest, paper, name):
    Path(name).write_text("mine")
    refused = backtest("reproduce", paper, "--data=absent.csv", "--output=.", status=1)
    assert f"{name} was not written by backtest" in refused.err


def test_a_page_and_its_charts_are_written_together_or_not_at_all():
    parts = ["Text", Figure("chart", "<svg/>", "A chart")]
    Path("page.md").write_text("mine")
    with pytest.raises(BacktestError, match="--force"):
        save_page(Path(), "page", "Title", [], parts)
    assert not Path("chart.svg").exists()
    page = save_page(Path(), "page", "Title", [], parts, force=True)
    assert "![A chart](chart.svg)" in page.read_text("utf-8")
    assert ElementTree.parse("chart.svg").getroot().tag == "svg"


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_the_shipped_reports_can_be_written_again_in_a_fresh_clone(ending):
    clone = Path(shutil.copytree(ROOT / "reports", "reports"))
    for path in clone.iterdir():
        path.write_bytes(path.read_bytes().replace(b"\n", ending))
    svm_page.check_folder(clone)
    cost_sensitive_page.check_folder(clone, [3, 4, 5, 6])


def test_paths_mean_what_they_did_before_a_strategy_changed_folder(backtest, tmp_path, monkeypatch):
    Path("away").mkdir()
    strategy("moves.py", on_import="os.chdir('away')")
    strategy("stays.py")
    monkeypatch.setenv("BACKTESTER_HOME", "store")
    backtest("run", "moves.py", "stays.py", "--data=E0.csv", "--bets=a.csv", "--html=a.html")
    os.chdir(tmp_path)
    backtest("picks", "moves.py", *PICKS[2:])
    os.chdir(tmp_path)
    Path("plan.py").write_text((ROOT / "strategies/square_root.py").read_text("utf-8"))
    backtest("sweep", "moves.py", "--data=E0.csv", "--param=features=()", "--stake=plan.py")
    assert not list((tmp_path / "away").iterdir())
    assert all((tmp_path / name).exists() for name in ("a.csv", "a.html", "store/journal.sqlite"))


@pytest.mark.parametrize(
    ("command", "stored"),
    [
        (PICKS, journal),
        (("run", "home", "--data=E0.csv", "--bets=a.csv"), lambda: Path("a.csv").exists()),
        (("sweep", "random", "--data=E0.csv", "--param=features=()"), saved_runs),
    ],
    ids=["picks", "run", "sweep"],
)
def test_a_closed_pipe_loses_nothing(command, stored):
    reader, writer = os.pipe()
    os.close(reader)
    subprocess.run([sys.executable, "-m", "backtester", *command], stdout=writer, stderr=writer)
    os.close(writer)
    assert stored()


@pytest.mark.parametrize("mistake", ["--void-after=999", "--data=absent.csv", "--delete=7"])
def test_a_journal_command_with_a_mistake_deletes_nothing(backtest, mistake):
    backtest(*PICKS)
    backtest("journal", "--delete=1", mistake, status=1)
    assert len(journal()[0].picks) == 1
    backtest("journal", "--delete=1")
    assert journal() == []

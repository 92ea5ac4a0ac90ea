"""A text column is declared before the parsers are imported, so each script has its own process."""

import json
import subprocess
import sys

import pytest

from backtester import load

DECLARATION = """
import json, sys
from backtester.market.matches import TEXT_COLUMNS
TEXT_COLUMNS["referee"] += ("Match Official",)
from backtester import load, run, saved_run
"""
HEADER = "date,home,away,home_goals,away_goals,odds_home,odds_draw,odds_away"
FILES = {
    "a.csv": f"{HEADER},Referee\n2023-08-05,A,B,1,0,2,3.5,4, M Dean\n2023-08-12,B,C,1,1,2,3.5,4,\n",
    "b.csv": f"{HEADER},match_official\n2023-08-12,B,C,1,1,2,3.5,4,H Webb\n",
    "c.csv": f"{HEADER}\n2023-08-19,C,A,0,2,2,3.5,4\n",
}
REFEREES = ["M Dean", "H Webb", ""]


@pytest.fixture
def folder(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def declared(folder, expression):
    script = f"{DECLARATION}\nmatches = load(sys.argv[1])\nprint(json.dumps({expression}))"
    done = subprocess.run([sys.executable, "-c", script, folder], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_declared_column_reaches_the_matches_and_the_cache(folder):
    parsed = "'backtester.datasets.parsing.reader' in sys.modules"
    asked = f"[list(matches.to_frame().referee), {parsed}]"
    assert declared(folder, asked) == [REFEREES, True]
    assert declared(folder, asked) == [REFEREES, False]


def test_a_declared_column_reaches_the_ledger_and_a_saved_run(folder):
    assert declared(folder, "list(run('home', matches, save=True).ledger.referee)") == REFEREES
    assert declared(folder, "list(saved_run(1).ledger.referee)") == REFEREES


def test_the_order_of_files_does_not_choose_between_two_texts(tmp_path):
    chosen = []
    for number, names in enumerate([("Dean", "Webb"), ("Webb", "Dean")]):
        (folder := tmp_path / str(number)).mkdir()
        for file, name in zip(("a.csv", "b.csv"), names, strict=True):
            (folder / file).write_text(f"{HEADER},referee\n2023-08-05,A,B,1,0,2,3.5,4,{name}\n")
        chosen += declared(folder, "list(matches.to_frame().referee)")
    assert chosen == ["Dean", "Dean"]


def test_a_heading_that_is_not_declared_is_not_read(folder):
    assert list(load(folder).to_frame().referee) == ["M Dean", "", ""]

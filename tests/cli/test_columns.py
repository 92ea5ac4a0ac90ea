"""What the commands say of the data's columns."""

import json
import shlex

import pytest

from backtester import Bet, load, run
from tests.small import always, matches, prices

ROWS = "2023-09-16,Ashwick,Brindle,2,0,2,3.5,4\n2023-09-23,Brindle,Ashwick,1,1,2.5,3.2,2.9\n"
HEAD = "date,home,away,home_goals,away_goals,odds_home,odds_draw,odds_away"


@pytest.fixture
def own(tmp_path):
    more = ",my_odds_home,my_odds_draw,my_odds_away,over_1.5,over_2.5,under_2.5,lay_over_2.5\n"
    (tmp_path / "own.csv").write_text(HEAD + more + ROWS.replace("\n", ",3,3,3,1.3,2,1.8,2.1\n"))
    return tmp_path / "own.csv"


def test_data_shows_how_each_column_was_read(backtest, own):
    printed = backtest("data", "--data", own)
    assert "not read as prices: my_odds_home, my_odds_draw, my_odds_away" in printed.err
    text = " ".join(printed.out.split())
    assert "OWN totals over_1.5 = over 1.5" in text and "Not read my_odds_home" in text
    columns = json.loads(backtest("data", "--data", own, "--format=json").out)["columns"]
    read_as = {each["heading"]: each["read_as"] for each in columns}
    assert read_as["lay_over_2.5"] == "OWN's lay price of over 2.5"
    assert (read_as["home_goals"], read_as["my_odds_home"]) == ("home_goals", None)


def test_the_header_names_the_columns_that_were_bet_also_once_saved(backtest, own):
    for command in (("run", "home", "--data", own), ("show", "1")):
        assert "Columns odds_home, odds_draw, odds_away Stakes" in " ".join(
            backtest(*command).out.split()
        )


@pytest.mark.parametrize(
    ("bet", "columns"),
    [
        (Bet("over", line=1.5), ["over_1.5"]),
        (Bet("over", side="lay"), ["lay_over_2.5"]),
        (Bet("home-or-draw"), ["odds_home", "odds_draw", "odds_away"]),
    ],
)
def test_only_the_lines_and_sides_that_were_bet_are_named(own, bet, columns):
    assert run(always(bet), load(own)).columns == columns


def test_an_average_names_its_own_columns_or_those_that_it_is_made_from():
    row = prices("WH", 2, 3.4, 4) | prices("PSC", 2, 3.5, 4)
    assert run("home", matches(row)).columns == [*prices("B365", 0, 0, 0), *prices("WH", 0, 0, 0)]
    stated = matches(row | prices("Avg", 2, 3.4, 4))
    assert run("home", stated).columns == ["AvgH", "AvgD", "AvgA"]
    assert run("home", stated, odds="sharp", closing=True).columns == ["PSCH", "PSCD", "PSCA"]


@pytest.mark.parametrize(
    "head",
    [
        "Tag,Heim,Gast,Tore H,Tore G,Quote 1,Quote X,Quote 2",
        "date,home,Gast,home_goals,away_goals,acme_home,acme_draw,acme_away",
        "date,home,away,home_goals,away_goals,acme's home,acme's draw,acme's away",
    ],
)
def test_the_options_in_a_message_can_be_pasted(backtest, tmp_path, head, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    (path := tmp_path / "de.csv").write_text(f"{head}\n{ROWS}")
    said = backtest("data", "--data", path, status=int("Gast" in head)).err
    options = shlex.split(said.partition("try:\n")[2].splitlines()[0])
    printed = json.loads(backtest("run", "draw", "--data", path, *options, "--format=json").out)
    assert printed["strategies"][0]["profit"] == pytest.approx(1.2)

import csv
import json
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "datasets"
OWN = ("--data", EXAMPLES / "own_matches.csv", "--fixtures", EXAMPLES / "fixtures.csv")
FRIDAY = ("--as-of", "2024-10-11")


def test_the_demo_shows_picks_that_the_journal_then_settles(backtest):
    assert "journal is empty" in backtest("journal").out
    shown = backtest("picks", "svm", "--demo", "--record")
    assert "10 picks from 10 fixtures" in shown.out
    assert "not worth their price" in shown.out
    assert "Recorded 10 picks" in shown.err
    assert "Recorded 0 picks" in backtest("picks", "svm", "--demo", "--record").err
    assert "no results to settle by" in backtest("journal").err

    settled = backtest("journal", "--demo").out
    assert "at stake" not in settled
    assert "(simulated)" in settled
    assert max(map(len, (shown.out + settled).splitlines())) <= 80
    (account,) = json.loads(backtest("journal", "--format", "json", "--delete", 1).out)["accounts"]
    assert account["bets"] == 9
    assert account["profit"] == pytest.approx(sum(pick["profit"] for pick in account["picks"]))
    assert account["backtest"]["clv"] < 0


def test_picks_name_a_forecast_whose_team_is_misspelt(backtest, tmp_path):
    (file := tmp_path / "mine.csv").write_text(
        "date,home,away,p_home\n2025-03-29,Dunbury,Alderford,0.9\n2025-03-29,Fen,Hazelbury,0.9\n"
    )
    shown = " ".join(backtest("picks", f"predictions:file={file}", "--demo").out.split())
    assert "1 pick from 10 fixtures" in shown
    assert "Rows that match no fixture in the data: 1" in shown


def test_an_import_says_when_old_bets_have_changed_the_bank(backtest, tmp_path):
    (file := tmp_path / "old.csv").write_text(
        "date,match,bet,odds,stake,profit\n2020-09-19,Ajax v Bury,draw,4,10,30\n"
    )
    assert "journal balance" not in backtest("journal", "import", file).err
    backtest("journal", "undo")
    backtest("journal", "deposit", 500)
    assert "backtest journal balance AMOUNT" in " ".join(
        backtest("journal", "import", file).err.split()
    )


def test_the_example_fixtures_need_the_example_aliases(backtest):
    shown = backtest("picks", "favourite", *OWN, *FRIDAY)
    assert 'Did you mean "Alderford"?' in shown.err
    assert "lowest" not in shown.out.lower()  # it gives no probability
    more = ("--aliases", EXAMPLES / "aliases.csv", "--extra", EXAMPLES / "extra_columns.csv")
    stakes = ("--stake", "percent:2", "--bank", 500, "--format", "json")
    document = json.loads(backtest("picks", "favourite", *OWN, *FRIDAY, *more, *stakes).out)
    first = document["picks"][0]
    assert len(document["picks"]) == 3
    assert (first["home"], first["odds"], first["stake"]) == ("Alderford", 1.8, 10)


def test_csv_keeps_its_header_when_every_match_has_begun(backtest):
    shown = backtest("picks", "favourite", *OWN, "--format", "csv")
    assert shown.out.startswith("date,time,league,home,away,selection")
    assert len(shown.out.splitlines()) == 1
    assert "--as-of" in shown.err


def test_names_stay_text(backtest, tmp_path):
    data = tmp_path / "league.csv"
    data.write_text(
        "date,home,away,home_goals,away_goals,odds_home,odds_draw,odds_away\n"
        "2024-03-02,[bold],=1+1,1,0,2,3.4,4\n2099-03-07,=1+1,[bold],,,2,3.4,4\n"
    )
    assert "=1+1 v [bold]" in backtest("picks", "home", "--data", data, "--record").out
    assert "=1+1 v [bold]" in backtest("journal").out
    for command in (("picks", "home", "--data", data), ("journal",)):
        (row,) = csv.DictReader(backtest(*command, "--format", "csv").out.splitlines())
        assert row["home"] == "'=1+1"


def test_mistakes_get_one_message(backtest):
    assert "not a moment" in backtest("picks", "home", "--demo", "--as-of", "soon", status=1).err
    assert "no history" in backtest("picks", "home", *OWN, "--as-of", "1990-01-01", status=1).err
    assert "0 to 365" in backtest("journal", "--void-after", "-1", status=1).err


def test_priced_picks_on_an_unpriced_history_do_not_deny_their_prices(backtest, tmp_path):
    data, coming = tmp_path / "league.csv", tmp_path / "coming.csv"
    data.write_text("date,home,away,home_goals,away_goals\n2024-03-02,Ash,Birch,1,0\n")
    coming.write_text(
        "date,home,away,odds_home,odds_draw,odds_away\n2024-10-12,Birch,Ash,2,3.4,4\n"
    )
    shown = backtest("picks", "home", "--data", data, "--fixtures", coming, *FRIDAY).out
    assert "1 pick from 1 fixture" in shown
    assert "Prices    average, pre-match" in shown

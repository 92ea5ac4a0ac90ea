"""What a bettor types from week to week."""

import json
from pathlib import Path

import pytest

from backtester import Bet, Strategy, load, picks, run
from backtester.runs.journal import add_bet, confirm, journal, record

LEAGUE = """date,home,away,home_goals,away_goals,odds_home,odds_draw,odds_away
2024-02-24,Chelsea,Everton,1,0,2,3.5,4
2024-02-24,Fulham,Tottenham,0,0,2,3.5,4
2024-03-02,Tottenham,Chelsea,2,0,2,3.5,4
2024-03-02,Everton,Fulham,1,1,2,3.5,4
2024-03-23,Fulham,Chelsea,3,1,2,3.5,4
2024-03-23,Everton,Tottenham,0,1,2,3.5,4
"""
DATA = "--data=league.csv"
TERMS = ("--odds=2", "--stake=10", "--date=2024-03-01")


@pytest.fixture(autouse=True)
def league(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("league.csv").write_text(LEAGUE)
    return load("league.csv")


@pytest.fixture
def total(backtest):
    def figures(*names, options=()):
        whole = json.loads(backtest("journal", DATA, *options, "--format=json").out)
        return tuple((whole["total"] | (whole["bank"] or {}))[name] for name in names)

    return figures


@pytest.mark.parametrize("match", ["Spurs v Chelsea", "Chelsea v Tottenham", "Totenham v Chelsey"])
def test_add_asks_about_a_match_that_the_data_has_otherwise(backtest, total, match):
    asked = backtest("journal", "add", match, "draw", *TERMS, DATA, status=1).err
    assert 'Did you mean "Tottenham v Chelsea", on 2024-03-02?' in asked
    assert total("open") == (0,)
    assert "held back" in backtest("journal", "add", match, "draw", *TERMS, DATA, "--force").err


def test_add_checks_the_fetched_fixtures_too(backtest, home):
    from backtester.datasets.files import fetched_folder

    fetched_folder().mkdir(parents=True)
    fixtures = "Div,Date,HomeTeam,AwayTeam\nE0,02/03/2024,Tottenham,Chelsea"
    (fetched_folder() / "fixtures.csv").write_text(fixtures)
    assert "Tottenham" in backtest("journal", "add", "Spurs v Chelsea", "X", *TERMS, status=1).err


@pytest.mark.parametrize(
    ("match", "selection", "profit"),
    [
        ("Spurs v Chelsea", "Spurs", 10),
        ("Spurs v Chelsea", "Tottenham", 10),
        ("Chelsea v Spurs", "Chelsea +2.5", 10),
        ("Chelsea v Tottenham", "home", -10),
    ],
)
def test_amend_changes_the_match_and_keeps_the_team(backtest, total, match, selection, profit):
    backtest("journal", "add", match, selection, *TERMS)
    assert "held back" in backtest("picks", "home", DATA, "--as-of=2024-03-22").err
    backtest("journal", "amend", "last", "--match=Tottenham v Chelsea")
    assert total("open", "profit") == (0, profit)


def test_confirm_takes_a_range_or_all_the_latest_picks(backtest):
    for friday in ("2024-03-01", "2024-03-22"):
        backtest("picks", "home", "draw", DATA, f"--as-of={friday}", "--record")
    assert backtest("journal", "confirm", "2-3").out.count("Bet ") == 2
    backtest("journal", "confirm", "all")
    assert sorted(each.bet.id for each in journal().struck.outcomes) == [2, 3, 5, 6, 7, 8]
    assert "waiting" in backtest("journal", "confirm", "all", status=1).err
    assert "no pick 9" in backtest("journal", "void", "7-9", status=1).err


def test_last_is_the_latest_bet_or_run(backtest):
    backtest("journal", "add", "Everton v Fulham", "draw", *TERMS)
    backtest("journal", DATA)
    assert "+10.00" in backtest("journal", "show", "last").out
    assert "No run" in backtest("show", "last", status=1).err
    backtest("run", "home", "draw", DATA)
    assert json.loads(backtest("show", "last", "--format=json").out)["strategies"][0]["id"] == 2


@pytest.mark.parametrize(("selection", "profit"), [("home", 10), ("away", 0)])
def test_a_free_bet_risks_nothing(backtest, total, selection, profit):
    backtest("journal", "deposit", 100)
    assert (
        "10.00 free"
        in backtest("journal", "add", "Tottenham v Chelsea", selection, *TERMS, "--free").out
    )
    assert journal().bank.cash == 100
    assert total("staked", "cash") == (0, 100 + profit)
    assert "Free bets alone" in backtest("journal", "--details", "--html=page.html").out


@pytest.mark.parametrize(
    ("last", "figures"), [("Fulham +0.5", (0, 65)), ("Fulham", (0, -10)), ("Fulham DNB", (1, 0))]
)
def test_a_multiple_at_the_slips_price_is_never_repriced(backtest, total, last, figures):
    legs = "Chelsea v Everton", "Chelsea", "Tottenham v Chelsea", "1", "Everton v Fulham", last
    backtest("journal", "add", *legs, "--odds=7.5", "--stake=10", "--date=2024-02-23", DATA)
    assert total("open", "profit") == pytest.approx(figures)


def test_a_period_has_its_own_bets_and_deposits_and_the_bank_is_todays(backtest, total):
    backtest("journal", "deposit", 100, "--date=2024-02-01")
    backtest("journal", "deposit", 50, "--date=2024-03-05")
    backtest(
        "journal", "add", "Chelsea v Everton", "X", "--odds=3.5", "--stake=4", "--date=2024-02-23"
    )
    backtest("journal", "add", "Tottenham v Chelsea", "1", *TERMS)
    assert total("profit", options=["--until=2024-02"]) == (6,)  # the bank's
    shown = backtest("journal", "--since=2024-03", "--until=2024").out
    for words in (
        "Bank: 156.00",
        "50.00 deposited, 0.00",
        "1 settled, 10.00 staked, profit +10.00",
    ):
        assert words in shown
    assert "not a day" in backtest("journal", "--since=March", status=1).err
    assert "still to come" in backtest("journal", "deposit", 5, "--date=2999-01-01", status=1).err


def test_the_journal_fits_one_screen(backtest):
    backtest("journal", "deposit", 1000)
    for friday in ("2024-03-01", "2024-03-22"):
        backtest(
            "picks", "home", "draw", "away", "favourite", DATA, f"--as-of={friday}", "--record"
        )
        backtest("journal", "confirm", "all")
    shown = backtest("journal").out
    assert len(shown.splitlines()) <= 24
    assert (shown.count(" open"), "Bank: " in shown, "Too few bets" in shown) == (9, True, True)
    assert backtest("journal", "--all").out.count("2024-03-") >= 16


def test_a_system_has_the_same_backtest_in_picks_and_in_the_journal(backtest):
    given = ("picks", "home", "away", DATA, "--stake=percent:20")
    first = json.loads(backtest(*given, "--as-of=2024-03-08", "--record", "--format=json").out)
    assert [each["roi"] for each in first["systems"]] == [a.backtest["roi"] for a in journal()]
    assert "Those that differ" not in backtest(*given, "--as-of=2024-03-08").err
    Path("league.csv").write_text(f"{LEAGUE}2024-03-30,Chelsea,Fulham,0,1,2,3.5,4\n")
    assert (
        "Those that differ: 1 (away, -100.0% on 4 bets)"
        in backtest(*given, "--as-of=2024-03-29").err
    )


class Keen(Strategy):
    chance: float = 0.6

    def on_fixture(self, fixture):
        yield Bet("home", self.chance)


def staked(strategies, league, **options):
    options = {"as_of": "2024-03-22", "stake": "kelly", "bank": 1000} | options
    chosen = picks(strategies, league, standing=lambda known: journal(known).standing, **options)
    return sum(pick.stake for pick in chosen if pick.home == "Fulham"), chosen


@pytest.mark.parametrize("plan", ["kelly", "unit-kelly", "joint-kelly"])
def test_two_strategies_share_one_kelly_stake(league, plan):
    alone, pair = (
        staked(each, league, stake=plan)[0] for each in (Keen, [Keen, Keen(chance=0.55)])
    )
    assert 0 < pair <= alone * 1.0001
    together = run([Keen, Keen], league, together=True, stake=plan)
    assert together.staked == pytest.approx(run(Keen, league, stake=plan).staked, rel=1e-4)
    assert staked([Keen, Keen], league, stake="fixed:1")[0] == 2


def test_an_open_bet_of_another_system_is_part_of_the_kelly_stake(league):
    add_bet(("Fulham v Chelsea", "home"), odds=2, stake=20, date="2024-03-22")
    stake, chosen = staked(Keen, league)
    assert stake == pytest.approx(50 - 20)
    confirm(*record(chosen))
    assert (staked(Keen, league)[0], staked(Keen(chance=0.58), league)[0]) == pytest.approx((30, 0))


def test_several_strategies_share_what_an_open_bet_leaves(league):
    add_bet(("Fulham v Chelsea", "home"), odds=2, stake=30, date="2024-03-22")
    assert staked([Keen, Keen(chance=0.59), Keen(chance=0.58)], league)[0] == pytest.approx(20)


def test_amend_never_moves_a_bet_to_another_team(backtest, total):
    backtest("journal", "add", "Everton v Fulham", "Fulham", *TERMS)
    moved = "journal", "amend", 1, "--match=Tottenham v Chelsea"
    assert "--selection" in backtest(*moved, status=1).err
    assert "Did you mean" in backtest(*moved[:3], "--match=Fulham v Everton", DATA, status=1).err
    backtest(*moved, "--selection=Tottenham")
    assert total("profit") == (10,)
    assert "own" in backtest("journal", "--by=system").out
    assert "Deleted bet 1" in backtest("journal", "--delete=last").err

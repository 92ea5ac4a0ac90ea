"""The journal as a bettor keeps it, from the command line."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

LISTS = Path(__file__).parents[1] / "datasets/bet_lists"
DATA = ("--data", LISTS / "results.csv")
HEADER = "date,home,away,home_goals,away_goals,odds_home,odds_draw,odds_away"
ROUNDS = {
    "2024-02-24": ("A,B,1,0", "C,D,0,0", "E,F,0,1"),
    "2024-03-02": ("B,C,2,0", "D,E,1,1", "F,A,3,1"),
    "2024-03-09": ("A,C,1,0", "B,E,0,2", "D,F,2,2"),
    "2024-03-16": ("E,A,1,0", "C,F,0,1", "D,B,2,1"),
}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def book(backtest):
    return lambda *more: json.loads(backtest("journal", *more, "--format=json").out)


def write_league(change=("", "")):
    rows = [f"{day},{match},2,3.5,4" for day, matches in ROUNDS.items() for match in matches]
    Path("league.csv").write_text("\n".join([HEADER, *rows]).replace(*change))


def test_the_bank_balances_to_the_penny_through_several_weeks(backtest, book):
    def week(friday):
        given = ("--data=league.csv", f"--as-of={friday}", "--stake=percent:2", "--record")
        return json.loads(backtest("picks", "my.rules", *given, "--format=json").out)

    def bank(*more):
        return tuple(book(*more)["bank"][name] for name in ("balance", "cash"))

    write_league()
    Path("my.rules").write_text("homes: back home\ndraws: lay draw\n")
    backtest("journal", "deposit", 1000)
    first = week("2024-03-01")
    assert [(p["strategy"], p["side"], p["stake"]) for p in first["picks"]] == 3 * [
        *(("homes", "back", 20), ("draws", "lay", 20))
    ]
    assert bank() == (1000, 1000)  # nothing is struck yet

    backtest("journal", "confirm", 1, "--odds=2.1", "--stake=25", "--bookmaker=Ash")
    backtest("journal", "confirm", 4, "--odds=3.6", "--stake=10", "--commission=2%")  # lay, 1-1
    backtest("journal", "confirm", 6, "--odds=4", "--liability=30", "--commission=2%")
    backtest("journal", "confirm", 5)
    assert bank() == (1000, 1000 - 25 - 26 - 30 - 20)
    backtest("journal", "cash-out", 5, "--returned=17.5")
    assert bank() == (997.5, 916.5)

    second = week("2024-03-08")  # +27.50 −26.00 +9.80, and nothing of the coming results
    assert (second["bank"], second["picks"][0]["stake"]) == (1008.8, pytest.approx(20.176))
    backtest("journal", "confirm", 7, 9)  # A v C and B v E, each 20.18 as shown
    double = ("A v C", "A", "D v F", "over 2.5", "--odds=2", "--odds=1.9", "--stake=5")
    backtest("journal", "add", *double, "--date=2024-03-08")
    backtest("journal", "withdraw", 100)
    assert bank() == (908.8, 863.44)

    write_league(("2024-03-09,B,E,0,2", "2024-03-27,B,E,0,2"))  # postponed
    assert bank("--data=league.csv") == (942.98, 942.98)  # +20.18, void, +14.00
    write_league(("2024-03-02,D,E,1,1", "2024-03-02,D,E,2,1"))  # corrected, and B v E was on time
    whole = book("--data=league.csv")
    assert whole["bank"]["cash"] == pytest.approx(942.98 + 26 + 9.8 - 20.18)
    assert whole["total"]["profit"] == pytest.approx(whole["bank"]["balance"] - 900)
    assert (whole["total"]["bets"], whole["unconfirmed"]["bets"]) == (7, 6)
    homes = whole["accounts"][0]
    assert (homes["struck"], homes["price_against_advice"]) == (True, pytest.approx(0.05 / 4))
    assert [part["name"] for part in whole["report"]["parts"]] == ["homes", "draws", "own"]

    shown = backtest("journal", "--details", "--html=page.html", "--bets=bets.csv").out
    for words in ("not confirmed", "by bookmaker", "by month", "Total: 7 settled", "58.60 won"):
        assert words in shown
    assert max(map(len, shown.splitlines())) <= 80
    assert "Ash" in Path("page.html").read_text("utf-8")
    assert len(Path("bets.csv").read_text("utf-8").splitlines()) == 8


def test_picks_show_a_lays_two_stakes_and_a_multiples_legs(backtest):
    write_league()
    Path("kinds.py").write_text(
        "from backtester import Bet, Multiple, Strategy\n"
        "class Kinds(Strategy):\n"
        "    def on_slate(self, fixtures):\n"
        "        yield fixtures[0], Bet('draw', 0.2, odds=4, side='lay')\n"
        "        yield fixtures[1], Bet('home', close=True)\n"
        "        yield Multiple(*((fixture, Bet('home')) for fixture in fixtures))\n"
    )
    given = ("picks", "kinds.py", "--data=league.csv", "--as-of=2024-03-08", "--stake=fixed:30")
    shown = backtest(*given).out
    for words in ("lay draw", "≤5.00", "10.00", "(30.00)", "trade out", "Multiple of 3", "+ D v F"):
        assert words in shown
    treble, lay, trade = json.loads(backtest(*given, "--format=json").out)["picks"]
    assert (lay["backers_stake"], lay["liability"], lay["max_odds"]) == pytest.approx((10, 30, 5))
    assert (treble["odds"], len(treble["legs"]), trade["close"]) == (8, 3, True)


def test_every_change_can_be_taken_back_and_brought_back(backtest, book):
    backtest("journal", "import", LISTS / "spreadsheet.csv", *DATA)
    totals = [book()["total"]["profit"]]
    for change in (
        ("amend", 3, "--odds=2"),
        ("void", 2),
        ("amend", 6, "--profit=0"),
        ("--delete=1",),
    ):
        backtest("journal", *change)
        totals.append(book()["total"]["profit"])
    assert totals == pytest.approx([47.8, 49.8, 59.8, 41.8, 32])
    assert "Undo that first" in backtest("journal", "undo", 1, status=1).err
    for total in [*totals[-2::-1], 0]:
        backtest("journal", "undo")
        assert book()["total"]["profit"] == pytest.approx(total)
    assert backtest("journal", "history").out.count("undone") == 5
    for total in totals:
        backtest("journal", "redo")
        assert book()["total"]["profit"] == pytest.approx(total)


def test_bets_of_other_kinds_pass_through_every_report(backtest):
    reports = (*DATA, "--details", "--html=page.html", "--bets=bets.csv", "--force")
    tips = [f"tips:file={LISTS / name}" for name in ("spreadsheet.csv", "betfair-settled.csv")]
    assert "+2.80" in backtest("run", *tips, "--together", *reports).out
    backtest("journal", "import", LISTS / "spreadsheet.csv", "--system=sheet")
    assert "+2.80" in backtest("journal", "import", LISTS / "betfair-settled.csv", *reports).out


def test_the_journals_own_csv_replays_as_tips(backtest):
    given = ("journal", "import", LISTS / "betfair-settled.csv", *DATA, "--format=csv")
    Path("kept.csv").write_text(backtest(*given).out)
    replayed = json.loads(backtest("run", "tips:file=kept.csv", *DATA, "--format=json").out)
    assert replayed["strategies"][0]["profit"] == pytest.approx(-45)


def test_importing_again_adds_only_what_is_new(book):
    lines = (LISTS / "betfair-settled.csv").read_text(encoding="utf-8").splitlines()
    for length, bets in ((4, 3), (4, 3), (7, 6), (5, 6)):
        Path("bets.csv").write_text("\n".join(lines[:length]), encoding="utf-8")
        assert book("import", "bets.csv")["total"]["bets"] == bets
    assert book("--delete=1")["total"]["bets"] == book("import", "bets.csv")["total"]["bets"] == 5


def test_a_file_updates_its_own_bets_and_does_not_repeat_those_added_by_hand(backtest, book):
    backtest(
        "journal", "add", "Corley v Dunmere", "X", "--odds=3.5", "--stake=2", "--date=2023-09-15"
    )
    sheet = (
        "date,event,pick,odds,stake,profit\n2023-09-16,Corley v Dunmere,draw,3.5,2,\n"
        "2023-09-16,Ashwick v Brindle,home,{},10,\n2023-09-16,Ashwick v Brindle,A Striker,6,5,{}\n"
    )
    for cells, bets, profit in (((2.5, ""), 2, 20), ((2.1, 25), 3, 41)):
        Path("bets.csv").write_text(sheet.format(*cells))
        total = book("import", "bets.csv", "--update", *DATA)["total"]
        assert (total["bets"], total["profit"]) == (bets, pytest.approx(profit))


def test_where_the_file_settles_otherwise_both_are_shown(backtest, book):
    Path("bets.csv").write_text("date,event,pick,odds,result\n2023-09-16,Corley v Dunmere,1,2,Won")
    assert "Settled differently" in backtest("journal", "import", "bets.csv", *DATA).out
    assert book()["differences"] == [{"id": 1, "profit": -1, "stated_profit": 1}]
    assert (book()["total"]["profit"], book()["total"]["clv"]) == (1, None)


def test_the_balance_can_be_set_after_a_history_was_imported(backtest, book):
    backtest("journal", "import", LISTS / "betfair-settled.csv")
    backtest("journal", "balance", 500)
    assert (book()["bank"]["deposits"], book()["bank"]["cash"]) == (545, 500)


KILLED_MIDWAY = """
import os, sys
from backtester.runs.journal import importing
write = importing.write_change
importing.write_change = lambda *given: (write(*given), os._exit(9))
importing.import_bets(sys.argv[1])
"""


def test_a_killed_import_leaves_none_of_it(backtest, book):
    backtest("journal", "import", LISTS / "spreadsheet.csv")
    killed = subprocess.run([sys.executable, "-c", KILLED_MIDWAY, LISTS / "betfair-settled.csv"])
    assert (killed.returncode, book()["total"]["bets"]) == (9, 8)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (("confirm", 9), "no pick 9"),
        (("amend", 1, "--odds=0.5"), "decimal price"),
        (("amend", 1, "--stake=nan"), "amount above 0"),
        (("amend", 1, "--liability=3"), "for a lay"),
        (("cash-out", 1, "--profit=-11"), "cannot make"),
        (("add", "A v B", "over", "--odds=2", "--stake=1"), "needs its line"),
        (("withdraw", 5), "has 0.00"),
        (("--demo", "void", 1), "after"),
    ],
)
def test_a_mistake_gets_one_message_and_changes_nothing(backtest, words, said):
    backtest("journal", "add", "A v B", "A", "--odds=2", "--stake=10")
    assert said in backtest("journal", *words, status=1).err
    assert len(json.loads(backtest("journal", "history", "--format=json").out)) == 1


def week_after_losing_30(backtest, *options):
    write_league()
    backtest("journal", "deposit", 1000)
    backtest("journal", "add", "E v F", "home", "--odds=2", "--stake=100", "--date=2024-02-24")
    backtest("journal", "add", "B v C", "away", "--odds=4", "--stake=30", "--date=2024-03-02")
    backtest("journal", "add", "E v A", "home", "--odds=2", "--stake=50", "--date=2024-03-16")
    given = ("--data=league.csv", "--as-of=2024-03-08", "--format=json")
    return json.loads(backtest("picks", "back home", *given, *options).out)


@pytest.mark.parametrize(("most", "picks"), [("30", 0), ("31", 3), ("3.3%", 0), ("3.4%", 3)])
def test_a_stop_loss_on_picks_goes_by_this_months_struck_bets(backtest, most, picks):
    week = week_after_losing_30(backtest, f"--stop-loss={most}")  # March began with 900
    assert len(week["picks"]) == picks
    assert week["counts"] == ({} if picks else {"refused: the month's stop-loss": 3})


def test_a_progression_goes_on_from_the_struck_bets(backtest):
    plan = Path(__file__).parents[2] / "strategies/martingale.py"
    week = week_after_losing_30(backtest, f"--stake={plan}")
    assert [pick["stake"] for pick in week["picks"]] == [4, 4, 4]


@pytest.mark.parametrize(("plan", "stake"), [("martingale:5", 20), ("fibonacci:5", 10)])
def test_a_built_in_progression_goes_on_from_the_journals_lost_slates(backtest, plan, stake):
    week = week_after_losing_30(backtest, f"--stake={plan}")
    assert [pick["stake"] for pick in week["picks"]] == [stake] * 3


def test_recorded_picks_show_the_numbers_that_confirm_takes(backtest):
    write_league()
    backtest("journal", "add", "E v F", "home", "--odds=2", "--stake=1")
    shown = backtest("picks", "back home", "--data=league.csv", "--as-of=2024-03-08", "--record")
    (row,) = [line for line in shown.out.splitlines() if "B v E" in line]
    assert "B v E" in backtest("journal", "confirm", row.split()[0]).out


def test_the_bank_needed_is_what_the_struck_bets_took(backtest, book):
    week_after_losing_30(backtest)  # 100 and 30 were lost before the 50 was staked
    assert book("--data=league.csv")["report"]["bank_needed"] == 180


@pytest.mark.parametrize(
    ("terms", "profit"),
    [
        (("away", "--lay", "--bookmaker=Betfair"), 9.5),
        (("away", "--lay", "--bookmaker=Betfair", "--commission=0"), 10),
        (("home", "--bookmaker=Betfair Exchange"), 7.6),
        (("home", "--bookmaker=Betfair"), 8),
    ],
)
def test_betfairs_exchange_takes_its_usual_commission(backtest, book, terms, profit):
    write_league()
    backtest("journal", "add", "A v B", *terms, "--odds=4/5", "--stake=£10", "--date=2024-02-24")
    assert book("--data=league.csv")["total"]["profit"] == pytest.approx(profit)


def test_a_bookmaker_is_one_in_any_spelling_and_btts_alone_is_yes(backtest, book):
    write_league()
    for name in ("B365", "bet 365"):
        terms = ("--odds=evens", "--stake=5", "--date=2024-03-02", f"--bookmaker={name}")
        backtest("journal", "add", "D v E", "Both teams to score", *terms)
    shown = backtest("journal", "--data=league.csv", "--by=bookmaker").out
    (row,) = [line.split() for line in shown.splitlines() if "365" in line]
    assert row[:5] == ["B365", "2", "2", "10.00", "+10.00"]


def test_what_the_journal_says_fits_the_terminal(backtest, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    said = backtest(
        "journal", "add", "A v B", "Somebody to score first", "--odds=9", "--stake=5"
    ).out
    said += backtest("journal", "deposit", 100_000).out
    assert "Bank: 100,000.00 (100,000.00 deposited)." in said
    assert max(map(len, said.splitlines())) <= 80


def test_a_stated_profit_is_exported_as_it_is_with_no_exit_price(backtest):
    for number, profit in enumerate((-10, 20, 5), 1):
        backtest("journal", "add", "A v B", "home", "--odds=3", "--stake=10")
        backtest("journal", "amend", number, f"--profit={profit}")
    backtest("journal", "--bets=bets.csv")
    rows = csv.DictReader(Path("bets.csv").read_text("utf-8").splitlines())
    assert [(row["exit_odds"], float(row["profit"])) for row in rows] == [
        ("", -10),
        ("", 20),
        ("", 5),
    ]

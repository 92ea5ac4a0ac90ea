import sqlite3

import pandas as pd
import pytest

from backtester import Bet, Strategy, load, run
from backtester.datasets.simulated.league import simulate
from backtester.errors import BacktestError
from backtester.runs.journal import FILE, delete_picks, journal, overdue, record
from backtester.runs.live.picks import picks

HEADER = ["Date", "HomeTeam", "AwayTeam", "FTHG", "FTAG"]
PRICES = {"Div": "L", "B365H": 2.0, "B365D": 3.4, "B365A": 4.0}


def results(*rows):
    past = [("2023-10-07", "Ajax", "Bury", 0, 3), ("2024-03-02", "Bury", "Ajax", 1, 1)]
    return load(pd.DataFrame([*past, *rows], columns=HEADER).assign(**PRICES))


def recorded(strategy="favourite", date="2024-03-09", **prices):
    fixture = pd.DataFrame([(date, "Ajax", "Bury")], columns=HEADER[:3]).assign(**PRICES | prices)
    return record(picks(strategy, results(), fixture, as_of="2024-03-08", stake="fixed:10"))


def outcome(matches=None, **options):
    (pick,) = journal(matches, **options)[0].picks
    return pick["status"], pick["profit"]


def test_a_pick_is_recorded_once_however_prices_or_the_kick_off_move():
    assert len(recorded()) == 1
    assert not recorded()
    assert not recorded(B365H=2.1)
    assert not recorded(B365H=4.0, B365A=2.0)
    assert not recorded(date="2024-03-10")
    assert len(recorded("draw")) == 1
    assert [(p["selection"], p["odds"]) for p in journal()[0].picks] == [("home", 2.0)]


def test_a_pick_settles_at_its_recorded_price_and_follows_a_corrected_score():
    recorded(B365H=2.2)
    assert outcome(results()) == ("open", None)
    assert outcome(results(("2024-03-09", "Ajax", "Bury", 2, 0))) == ("settled", pytest.approx(12))
    assert outcome() == outcome(results()) == ("settled", pytest.approx(12))
    assert outcome(results(("2024-03-09", "Ajax", "Bury", 0, 0))) == ("settled", -10)


def test_a_match_that_moves_by_a_day_or_two_still_settles():
    recorded()
    assert outcome(results(("2024-03-11", "Ajax", "Bury", 2, 0))) == ("settled", 10)


def test_a_postponed_match_is_void_unless_the_bet_is_said_to_stand():
    recorded()
    replayed = results(("2024-04-17", "Ajax", "Bury", 2, 0))
    assert outcome(results(), void_after=365) == ("open", None)
    assert outcome(replayed) == ("void", 0)
    assert journal()[0].evidence.bets == 0
    assert outcome(replayed, void_after=60) == ("settled", 10)


def test_a_match_that_is_only_spelt_differently_is_not_made_void():
    recorded()
    renamed = results(("2024-03-09", "Ajax FC", "Bury", 2, 0), ("2024-03-16", "Bury", "Cork", 1, 0))
    assert outcome(renamed) == ("open", None)
    assert overdue(journal(), renamed) == 1


def test_the_journal_pays_what_the_backtest_pays_in_every_market_with_commission():
    class Everything(Strategy):
        def on_fixture(self, fixture):
            return map(Bet, ("home", "draw", "draw-or-away", "over", "handicap-away"))

    league, options = simulate(seasons=1, teams=10), {"commission": "5%", "stake": "fixed:7"}
    ledger = run(Everything, league, **options).ledger
    days = sorted(set(ledger.offered))[5:11]
    for day in days:
        record(picks(Everything, league, as_of=day, **options))
    (account,) = journal(league)
    placed = ledger[ledger.offered.isin(days)]
    assert sorted(pick["profit"] for pick in account.picks) == pytest.approx(sorted(placed.profit))
    value = (1 + (placed.odds - 1) * 0.95) * placed.closing_probability - 1
    assert account.evidence.clv == pytest.approx(value.mean())
    before = ledger[ledger.offered < days[0]]
    assert account.backtest["roi"] == pytest.approx(before.profit.sum() / before.stake.sum())


def test_backdated_picks_are_kept_apart_from_live_ones():
    fixture = pd.DataFrame([("2099-03-07", "Ajax", "Bury")], columns=HEADER[:3]).assign(**PRICES)
    for as_of in (None, "2024-03-08"):
        record(picks("home", results(), fixture, as_of=as_of))
    assert [(each.kind, len(each.picks)) for each in journal()] == [("live", 1), ("backdated", 1)]


def test_picks_are_deleted_all_or_none():
    recorded()
    with pytest.raises(BacktestError, match="no pick 99999999999999999999"):
        delete_picks([1, 99999999999999999999])
    assert journal()
    delete_picks([1])
    assert not journal()


def test_reading_makes_no_file_and_a_newer_file_is_left_alone(home):
    assert journal(results()) == []
    assert not (home / FILE).exists()
    connection = sqlite3.connect(home / FILE)
    connection.execute("PRAGMA user_version = 99")
    connection.close()
    with pytest.raises(BacktestError, match="newer version"):
        recorded()

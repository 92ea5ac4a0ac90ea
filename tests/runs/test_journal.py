import sqlite3

import numpy as np
import pandas as pd
import pytest

from backtester import Bet, Strategy, load, run
from backtester.datasets.simulated.league import simulate
from backtester.errors import BacktestError
from backtester.runs.journal import delete_picks, journal, record
from backtester.runs.live.picks import picks
from backtester.runs.storage.journal_format import FILE
from tests.small import Wild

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
    assert "Open bets from before the latest result: 1" in next(journal().notices(renamed))


def test_a_missing_round_leaves_its_picks_open_and_a_missing_match_voids_its_own():
    league = simulate(seasons=1, teams=8)
    friday = league.date[league.date.astype(int) % 7 == 2][5] - 1
    record(picks("home", league, as_of=friday))
    weekend = (league.date >= friday) & (league.date < friday + 4)

    def statuses(keep):
        return sorted(pick["status"] for pick in journal(league.where(keep))[0].picks)

    assert statuses(~weekend) == ["open"] * 4
    assert statuses(~weekend | (weekend.cumsum() > 1)) == ["settled"] * 3 + ["void"]
    assert statuses(weekend) == ["settled"] * 4


def test_two_files_whose_classes_share_a_name_are_two_accounts(tmp_path):
    for side in ("home", "away"):
        (tmp_path / f"{side}.py").write_text(
            "from backtester import Bet, Strategy\n"
            f"class Mine(Strategy):\n    def on_fixture(self, fixture): yield Bet('{side}')\n"
        )
        assert len(recorded(str(tmp_path / f"{side}.py"))) == 1
    assert not recorded([str(tmp_path / "away.py"), str(tmp_path / "home.py")])
    assert [account.picks[0]["selection"] for account in journal()] == ["home", "away"]
    assert len({account.label for account in journal()}) == 2


@pytest.mark.parametrize("odds", ["avg", "BFE"])
def test_lays_trades_and_multiples_make_in_the_journal_what_they_make_in_the_backtest(odds):
    league = simulate(seasons=1, teams=6)
    options = {"odds": odds, "stake": "fixed:3", "slippage": "1%"}
    backtest = run(Wild, league, **options)
    days = sorted(set(backtest.ledger.offered))[1:]
    for day in days:
        record(picks(Wild, league, as_of=day, **options))
    (account,) = journal(league)
    placed = backtest.ledger[backtest.ledger.offered.isin(days)]
    assert {"multiple", "lay"} <= {*placed.selection, *placed.side}
    assert placed.exit_odds.notna().any()
    assert sorted(account.table["profit"]) == pytest.approx(sorted(placed.profit))
    assert np.nansum(account.table["closing_probability"]) == pytest.approx(
        placed.closing_probability.sum()
    )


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

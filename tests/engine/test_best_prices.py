"""Bets at the best of several bookmakers' prices."""

from dataclasses import replace

import numpy as np
import pytest

from backtester import Bet, Multiple, Strategy, load, run, saved_run, simulate
from backtester.analysis.best_prices import roi_at_average, underround_bets
from backtester.analysis.ledger import Ledger
from backtester.runs.live.picks import picks
from tests.small import LOST, WON, Wild, always, frame, matches, prices

NONE = None, None, None
NO_B365 = prices("B365", *NONE)
FILES_OWN = prices("Max", 2.4, 3.8, 4.4) | prices("Avg", 1.9, 3.3, 3.9)  # Max sums to 0.91
# B365 has 2 for both home sides.
FIRST, SECOND = FILES_OWN | prices("BW", 2.2, 3.3, 3.6), FILES_OWN | prices("BW", 1.9, 3.6, 4.2)
NO_ONE = {"refused: no one bookmaker quotes every leg": 1}


class Double(Strategy):
    first: Bet = Bet("home")
    second: Bet = Bet("home")

    def on_slate(self, fixtures):
        if len(fixtures) == 2:
            yield Multiple((fixtures[0], self.first), (fixtures[1], self.second))


def struck(result):
    return list(zip(result.legs["bookmaker"], result.legs["odds"].round(4), strict=True))


@pytest.mark.parametrize("odds", ["max", "best:B365,BW", "best:max,B365"])
def test_a_multiple_goes_to_the_one_bookmaker_that_pays_most_for_it(odds):
    result = run(Double(), matches(FIRST, SECOND), odds=odds)
    assert struck(result) == [("BW", 2.2), ("BW", 1.9)]
    assert result.profit == pytest.approx(2.2 * 1.9 - 1)


def test_a_bookmaker_that_lacks_a_leg_cannot_take_the_multiple():
    result = run(Double(), matches(FIRST, FILES_OWN), odds="max")
    assert struck(result) == [("B365", 2), ("B365", 2)]


@pytest.mark.parametrize("odds", ["max", "best:B365,BW", "B365,BW"])
def test_a_multiple_that_no_one_bookmaker_quotes_is_refused(odds):
    result = run(Double(), matches(FIRST | NO_B365, FILES_OWN), odds=odds)
    assert (result.bets, result.counts) == (0, NO_ONE)


def test_sharp_does_not_join_a_leg_at_pinnacle_to_one_at_the_exchange():
    played = matches(prices("PS", 2.1, 3.5, 4), prices("BFE", 2.1, 3.5, 4))
    assert run(Double(), played, odds="sharp").counts == NO_ONE


def test_a_multiple_at_a_mean_keeps_the_mean_prices():
    assert struck(run(Double(), matches(FIRST, SECOND))) == [("avg", 1.9)] * 2
    mean = run(Double(), matches(FIRST, SECOND), odds="B365,BW")
    assert struck(mean) == [("B365,BW", 2.1), ("B365,BW", 1.95)]


def test_built_legs_are_built_at_the_same_bookmaker_and_stated_legs_keep_their_price():
    played = matches(FIRST, SECOND)
    built = run(Double(second=Bet("away", side="lay")), played, odds="max")
    assert struck(built) == [("BW", 2.2), ("BW", round(1 / (1 - 1 / 1.9 - 1 / 3.6), 4))]
    stated = run(Double(first=Bet("home", odds=2.3)), played, odds="max")
    assert struck(stated) == [("stated", 2.3), ("B365", 2)]


def test_a_leg_keeps_the_line_that_was_on_offer():
    lines = {"MaxAHH": 2.1, "MaxAHA": 1.9, "AHh": -0.5, "B365AH": -1.0}
    played = matches(FIRST | lines | {"B365AHH": 2.6, "B365AHA": 1.5}, SECOND)
    assert run(Double(first=Bet("handicap-home")), played, odds="max").counts == NO_ONE


def test_the_exchange_takes_a_multiple_after_commission_and_under_max_only_alone():
    close, far = prices("BFE", 2.02, 3.6, 4.2), prices("BFE", 2.2, 3.6, 4.2)
    assert struck(run(Double(), matches(close, close), odds="best:B365,BFE"))[0][0] == "B365"
    assert struck(run(Double(), matches(far, far), odds="best:B365,BFE"))[0][0] == "BFE"
    assert struck(run(Double(), matches(far, far), odds="max"))[0][0] == "B365"
    assert struck(run(Double(), matches(*[far | NO_B365] * 2), odds="max"))[0][0] == "BFE"


def test_max_passes_over_pinnacle_once_it_is_stale():
    row = FILES_OWN | prices("PS", 2.3, 3.5, 3.6)
    assert struck(run(Double(), matches(row, row), odds="max"))[0][0] == "PS"
    late = row | {"Date": "09/08/2025"}
    assert struck(run(Double(), matches(late, late), odds="max"))[0][0] == "B365"


def test_no_multiple_of_any_kind_mixes_bookmakers():
    result = run(Wild(), simulate(seasons=1, teams=8), odds="max")
    legs = result.legs[result.legs.duplicated("bet", keep=False)]
    assert len(legs) > 30
    assert (legs.groupby("bet")["bookmaker"].nunique() == 1).all()
    assert set(legs["bookmaker"]) <= {"B365", "BW", "WH", "PS"}


def test_a_pick_of_a_multiple_names_its_bookmaker():
    history = frame(FIRST, SECOND)
    fixtures = history.drop(columns=["FTHG", "FTAG"]).assign(Date="12/08/2023")
    (pick,) = picks(Double(), load(history), fixtures, odds="max", as_of="2023-08-11 18:00")
    assert (pick.bookmaker, pick.odds) == ("BW", pytest.approx(2.2 * 1.9))


CLOSE = prices("MaxC", 2.4, 3.8, 4.4) | prices("AvgC", 1.9, 3.3, 3.9)
CLOSE |= prices("B365C", 2, 3.5, 4) | prices("BWC", 2, 3.6, 3.8)


def test_a_trade_at_max_enters_and_leaves_at_named_bookmakers():
    result = run(always(Bet("home", close=True), Bet("away")), matches(FIRST | CLOSE), odds="max")
    assert struck(result) == [("BW", 2.2), ("max", 4.4)]
    assert result.ledger["exit_odds"][0] == pytest.approx(1 / (1 - 1 / 3.6 - 1 / 4))


@pytest.mark.parametrize("strategy", [Double(), always(Bet("home", close=True))])
def test_a_file_that_names_no_bookmaker_takes_no_multiple_or_trade_at_max(strategy):
    result = run(strategy, matches(*[FILES_OWN | NO_B365] * 2), odds="max")
    assert (result.bets, len(result.counts)) == (0, 1)
    assert "bookmakers that the data names" in " ".join(result.cautions)


@pytest.mark.parametrize("selection", ["home", "draw", "away"])
@pytest.mark.parametrize("side", ["back", "lay"])
def test_blind_trades_at_max_lose_on_real_prices(shared, selection, side):
    played = load([shared / f"data/site/mmz4281/{y}{y + 1}/E0.csv" for y in range(19, 23)])
    result = run(always(Bet(selection, side=side, close=True)), played, odds="max")
    assert result.bets > 1500
    assert result.roi < -0.02


FAIR = prices("Max", 2.1, 3.5, 4) | prices("Avg", 1.8, 3.3, 3.9)


def test_a_profit_at_max_says_what_average_prices_return_and_counts_the_books_under_one():
    result = run("home", matches(FILES_OWN, FAIR, FAIR | LOST), odds="max", save=True)
    for each in (result, saved_run(result.id)):
        assert roi_at_average(each.bet_table) == pytest.approx((0.9 + 0.8 - 1) / 3)
        assert underround_bets(each.bet_table) == 1
        said = " ".join(each.cautions)
        assert "the same bets return +23.3%. Bets on books that sum to under 1: 1 of 3." in said


def test_a_positive_clv_is_a_claim_too_and_a_plain_loss_is_none():
    beaten = FIRST | LOST | prices("PSC", 1.8, 4, 5)
    assert "return -100.0%" in " ".join(run("home", matches(beaten), odds="best:B365,BW").cautions)
    assert not run("home", matches(FIRST | LOST), odds="max").cautions


def test_bets_without_an_average_price_are_set_apart():
    lacking = FILES_OWN | prices("Avg", *NONE)
    said = " ".join(run("home", matches(FAIR, lacking), odds="max").cautions)
    assert "Bets with an average price: 1. They return +80.0% at it, and +110.0% as struck" in said
    assert "no average prices" in " ".join(run("home", matches(lacking), odds="max").cautions)


@pytest.mark.parametrize("terms", [{}, {"slippage": "1%", "commission": "2%"}, {"at": "24h"}])
def test_the_return_at_average_prices_is_that_of_the_same_bets_struck_there(terms):
    class Mixed(Strategy):
        def on_slate(self, fixtures):
            for each in fixtures:
                yield each, Bet("dnb-home", weight=2)
                yield each, Bet("draw", side="lay")
                yield each, Bet("over", line=2.5, close=True)
            if len(fixtures) > 1:
                yield Multiple((fixtures[0], Bet("home")), (fixtures[1], Bet("btts-yes")))

    league = simulate(seasons=1, teams=8)
    best, average = (run(Mixed(), league, odds=odds, **terms) for odds in ("max", "avg"))
    assert best.roi > average.roi
    assert roi_at_average(best.bet_table) == pytest.approx(average.roi, abs=2e-4)
    assert roi_at_average(average.bet_table) is underround_bets(average.bet_table) is None


def test_a_stated_price_has_no_average_and_no_book():
    ledger = run(always(Bet("home", odds=2.3)), matches(FILES_OWN), odds="max").ledger
    assert np.isnan(ledger["profit_at_average"][0])
    assert not ledger["underround"][0]


def test_a_run_that_was_saved_without_average_prices_says_so():
    result = run("home", matches(FILES_OWN | WON), odds="max")
    older = result.bet_table.without(["profit_at_average", "underround", "sharp_probability"])
    result = replace(result, bet_table=Ledger(older.columns, older.names))
    assert "saved without the average prices" in " ".join(result.cautions)
    assert not result.suspect

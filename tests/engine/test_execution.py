import pytest

from backtester import BacktestError, Bet, run
from tests.small import DREW, LOST, WON, always, matches, prices

BOOKS = prices("BW", 2.1, 3.3, 3.8) | prices("WH", 1.9, 3.6, 4.2)
TOTALS = {"B365>2.5": 2.0, "B365<2.5": 1.85}
HANDICAP = {"AHh": -0.75, "B365AHH": 2.0, "B365AHA": 1.9}
EXCHANGE = prices("BFE", 3.0, 3.0, 3.0)


def test_several_sources_give_the_mean_of_those_with_a_usable_quote():
    played = matches(BOOKS, BOOKS | {"WHH": 1.0})
    assert list(run("home", played, odds="B365,BW,WH,SB").ledger["odds"]) == pytest.approx(
        [2, 2.05]
    )


def test_the_best_price_is_taken_and_its_bookmaker_recorded():
    bets = always(Bet("home"), Bet("away"), Bet("home-or-draw"))
    ledger = run(bets, matches(BOOKS), odds="best:B365,BW,WH").ledger
    assert list(ledger["bookmaker"]) == ["BW", "WH", "BW+WH"]
    assert list(ledger["odds"]) == pytest.approx([2.1, 4.2, 1 / (1 / 2.1 + 1 / 3.6)])


def test_the_best_price_is_judged_after_commission():
    played = matches(prices("BFE", 2.04, 3.9, 4))
    ledger = run(always(Bet("home"), Bet("draw")), played, odds="best:B365,BFE").ledger
    assert list(ledger["bookmaker"]) == ["B365", "BFE"]
    assert list(ledger["commission"]) == [0, 0.05]


def test_a_source_that_is_not_there_is_an_error_that_lists_those_that_are():
    with pytest.raises(BacktestError, match=r'"PS".*B365, BW, WH'):
        run("home", matches(BOOKS), odds="PS")
    with pytest.raises(BacktestError, match='Did you mean "B365"'):
        run("home", matches(BOOKS), odds="BW,B356")
    with pytest.raises(BacktestError, match="Add --closing"):
        run("home", matches(prices("PSC", 2, 3.5, 4)), odds="PS")
    with pytest.raises(BacktestError, match='"BW"'):
        run("home", matches(BOOKS | {"Date": "06/08/2022"}, WON), odds="BW", seasons=2023)


@pytest.mark.parametrize("price", [None, 0, 1.0])
def test_a_missing_or_impossible_price_leaves_the_fixture_unpriced(price):
    result = run("home", matches({"B365A": price}, WON), odds="B365")
    assert (result.bets, result.scope.unpriced, result.final_bank) == (1, 1, 1001)


def test_the_exchange_charges_commission_by_default():
    settings = {"odds": "BFE", "stake": "fixed:10", "bank": 100}
    assert run("home", matches(EXCHANGE), **settings).final_bank == pytest.approx(119)
    assert run("home", matches(EXCHANGE), commission="2%", **settings).profit == pytest.approx(19.6)
    assert run("home", matches(EXCHANGE), commission=0, **settings).profit == pytest.approx(20)


def test_commission_is_charged_once_on_the_net_winnings_of_a_market():
    played = matches(EXCHANGE | {"BFE>2.5": 2.0, "BFE<2.5": 2.0})
    bets = always(Bet("home"), Bet("draw"), Bet("over"))
    assert run(bets, played, odds="BFE", stake="fixed:10").profit == pytest.approx(10 * 0.95 - 10)


def test_slippage_cuts_the_price_and_can_leave_none():
    result = run("home", matches(WON, prices("B365", 1.01, 15, 41)), slippage="2%")
    assert result.profit == pytest.approx(0.96)
    assert result.counts == {"refused: a price of 1 or less": 1}


def test_the_break_even_cut_wipes_out_the_profit():
    played = matches(WON, WON, LOST, {"B365H": 2.2})
    cut = run("home", played).break_even_cut
    assert run("home", played, slippage=cut).profit == pytest.approx(0, abs=1e-9)


def test_a_profit_at_max_prices_says_what_it_rests_on():
    assert "rests on max prices" in " ".join(run("home", matches(BOOKS), odds="max").remarks)
    assert "rests on" not in " ".join(run("home", matches(BOOKS)).remarks)


def test_a_bet_without_a_quote_or_at_another_line_is_refused_and_counted():
    result = run(always(Bet("over"), Bet("under", line=3.5)), matches(TOTALS, WON))
    assert (result.bets, result.counts) == (1, {"refused: no usable quote": 3})


def test_a_quarter_line_can_lose_half():
    bet = Bet("over", odds=2.0, line=2.25)
    assert run(always(bet), matches(DREW), stake="fixed:10").profit == -5


def test_a_push_is_a_bet_that_makes_nothing():
    result = run(always(Bet("handicap-home")), matches(HANDICAP | {"AHh": -1}, HANDICAP))
    assert (result.bets, result.wins, result.profit) == (2, 1, 0.5)


def test_the_order_of_bets_does_not_matter_even_when_cash_is_short():
    bets, played = [Bet("home"), Bet("over")], matches(TOTALS)
    first, second = (run(always(*b), played, bank=1) for b in (bets, bets[::-1]))
    assert first.profit == second.profit == 1


def test_a_bet_on_a_match_without_a_score_is_void():
    result = run("home", matches({"FTHG": None, "FTAG": None}, WON))
    assert (result.bets, result.final_bank, result.matches) == (1, 1001, 1)
    assert result.counts == {"void: no score": 1}


def test_closing_line_value_uses_pinnacle_until_it_went_stale_and_then_the_exchange():
    closing = prices("PSC", 2, 4, 4) | prices("BFEC", 2.5, 2.5, 5) | prices("AvgC", 4, 4, 2)
    rows = [closing, closing | {"Date": "09/08/2025"}, prices("AvgC", 4, 4, 2), WON]
    result = run("home", matches(*rows), odds="B365")
    assert result.clv == pytest.approx((0 - 0.2 - 0.5) / 3)
    assert result.clv_coverage == 0.75
    assert run("home", matches(*rows), closing=True).clv is None


def test_closing_line_value_counts_bets_whose_line_moved():
    closing = {"PCAHH": 2.0, "PCAHA": 2.0}
    rows = [HANDICAP | closing | {"AHCh": line} for line in (-0.5, -0.75, -1)]
    against, level, towards = run(always(Bet("handicap-home")), matches(*rows)).ledger[
        "closing_probability"
    ]
    assert level == pytest.approx(0.5)
    assert 0.42 < against < 0.46 and 0.54 < towards < 0.58


def test_closing_line_value_gives_the_known_value(formulas):
    known = formulas["clv"]
    played = matches({"B365H": known["taken"]} | prices("PSC", *known["closing"]))
    assert run("home", played).clv == pytest.approx(known["fair_power"])

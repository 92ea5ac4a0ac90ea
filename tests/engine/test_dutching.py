"""One stake that is split over outcomes of one market, from its price to the journal."""

import numpy as np
import pytest

from backtester import Bet, compare, picks, run, saved_run, simulate
from backtester.analysis.break_even import BreakEven
from backtester.analysis.metrics import break_even_cut
from backtester.market.matches import Status
from backtester.reports.export import bet_columns
from backtester.reports.picks import picks_document, picks_report
from backtester.runs.journal import journal, record
from tests.engine.test_kinds_of_bet import NAN, quoted
from tests.small import DREW, LOST, WON, always, matches, prices, weekly

EITHER = "dutch home, away"  # at the usual 2 and 4, which is 4/3
BEST = prices("BW", 1.9, 3.4, 5.0)


def test_a_dutch_is_one_bet_that_returns_the_same_on_each_outcome():
    result = run(EITHER, weekly(WON, DREW, LOST), stake="fixed:15")
    ledger, legs = result.ledger, result.legs
    assert (result.bets, result.wins, result.accuracy) == (3, 2, pytest.approx(2 / 3))
    assert ledger["profit"].tolist() == [pytest.approx(5), -15, pytest.approx(5)]
    assert ledger["odds"].tolist() == pytest.approx([4 / 3] * 3)
    assert (set(ledger["market"]), set(ledger["selection"])) == ({"1x2"}, {"dutch"})
    assert legs["bet"].tolist() == [0, 0, 1, 1, 2, 2]
    assert legs["part"].tolist() == pytest.approx([2 / 3, 1 / 3] * 3)
    assert (
        bet_columns(result.bet_table)["bet"][0]
        == "66.7% on Home 00 at 2.00; 33.3% on Away 00 at 4.00"
    )
    assert break_even_cut(run(EITHER, weekly(WON)).bet_table) == pytest.approx(0.25)


def test_a_dutch_needs_every_price_and_a_gain():
    played = quoted(matches(WON), "correct-score", [[NAN] * 4 + [7] + [NAN] * 14])
    assert run("dutch score-1-0, score-2-0", played).counts == {"refused: no usable quote": 1}
    no_gain = {"refused: a price of 1 or less": 1}
    assert run("dutch home, draw, away", played).counts == no_gain
    assert run("dutch home, draw, away", matches(prices("B365", 2, 3, 6))).counts == no_gain
    assert run(EITHER, played, slippage=0.3).counts == no_gain


def test_a_dutch_without_prices_has_a_strike_rate():
    result = run("dutch score-1-0, score-1-1", weekly(WON, DREW, LOST, WON))
    assert (result.strike_rate, result.break_even_odds) == pytest.approx((3 / 4, 4 / 3))


def test_a_dutch_is_void_unless_the_data_decides_every_outcome():
    played = quoted(matches(DREW), "correct-score", [[9.0] * 6 + [NAN] * 13])
    level = played.with_columns(status=np.array([Status.LEVEL]))
    result = run("dutch score-1-0, score-1-1", level)
    assert (result.bets, result.counts) == (0, {"void: no score": 1})


def test_each_outcome_takes_its_own_best_price_and_is_split_anew_at_the_average():
    played = matches(BEST | prices("Avg", 1.8, 3.4, 4.5))
    result = run(EITHER, played, odds="best:B365,BW")
    assert result.legs["bookmaker"].tolist() == ["B365", "BW"]
    assert result.ledger["bookmaker"].tolist() == ["B365+BW"]
    assert result.roi == pytest.approx(1 / (1 / 2 + 1 / 5) - 1)
    assert result.roi_at_average == pytest.approx(1 / (1 / 1.8 + 1 / 4.5) - 1)


def test_commission_is_netted_with_the_other_bets_in_the_market():
    played, terms = matches(WON), {"stake": "fixed:15", "commission": 0.1}
    assert run(EITHER, played, **terms).profit == pytest.approx(4.5)
    both = [EITHER, always(Bet("draw", weight=0.2))]
    assert compare(both, played, together=True, **terms)[0].profit == pytest.approx(1.8)


@pytest.mark.parametrize("score", [WON, LOST])
def test_outcomes_at_different_firms_return_the_same_after_commission(score):
    result = run(EITHER, matches(score | prices("BFE", 1.9, 3.4, 6)), odds="best:B365,BFE")
    net = 1 + 5 * (1 - result.legs["commission"][1])
    assert net < 6
    assert result.roi == pytest.approx(1 / (1 / 2 + 1 / net) - 1)
    assert result.ledger["odds"][0] == pytest.approx(1 + result.roi)


def test_limits_go_by_the_parts_of_the_stake():
    def staked(played, **limits):
        return run(EITHER, played, stake="fixed:15", **limits).ledger["stake"].tolist()

    played = matches(WON)
    assert staked(played, max_match=12) == pytest.approx([12])
    assert (staked(played, min_stake=5), staked(played, min_stake=6)) == ([15], [])
    thin = quoted(played, "1x2", [[2, 3.5, 4]], sizes=[[100, 1, 2]])
    assert staked(thin) == pytest.approx([6])


def test_kelly_sizes_a_dutch_by_its_whole_probability_and_joint_kelly_says_it_cannot():
    rule, played = f"{EITHER} with probability 0.8", matches(WON)
    ledger = run(rule, played, stake="kelly:1", bank=100).ledger
    assert [ledger["probability"][0], ledger["stake"][0]] == pytest.approx([0.8, 20])
    joint = run(rule, played, stake="joint-kelly")
    assert joint.counts == {"not staked: the plan cannot size a dutch": 1}
    assert any("cannot size a dutch" in remark for remark in joint.remarks)


def test_a_dutch_is_judged_as_the_double_chance_that_it_is():
    league = simulate(seasons=2)
    dutch, built = (run(rule, league) for rule in ("dutch home, draw", "back home-or-draw"))
    assert dutch.bets == built.bets > 500
    for figure in ("profit", "clv", "outlook", "accuracy"):
        assert getattr(dutch, figure) == pytest.approx(getattr(built, figure), abs=1e-3), figure
    ours, theirs = (BreakEven(r.bet_table, r.bet_table["stake"]) for r in (dutch, built))
    assert ours.variance == pytest.approx(theirs.variance, rel=0.01)
    assert ours.tail(25) == pytest.approx(theirs.tail(25), rel=0.03)


@pytest.mark.parametrize("outcomes", ["home, away", "score-1-0, score-2-0, score-2-1"])
@pytest.mark.parametrize("bets", [50, 350])
def test_dutches_at_break_even_are_called_an_edge_once_in_twenty(outcomes, bets):
    ledger = run(f"dutch {outcomes}", simulate(seasons=1)).bet_table.take(np.arange(bets))
    odds, random = ledger["odds"], np.random.default_rng(0)
    profits = ((random.random((10_000, bets)) < 1 / odds) * odds - 1).sum(axis=1)
    p_value = BreakEven(ledger, ledger["stake"]).tail(np.quantile(profits, 0.95))
    assert p_value == pytest.approx(0.05, abs=0.01)


def test_a_dutch_that_never_loses_at_usual_prices_is_suspect_and_an_arbitrage_is_not():
    assert run(EITHER, matches(*[WON, WON, LOST] * 60)).suspect
    rows = [WON, WON, DREW, LOST] * 45
    sure = matches(*(row | prices("BW", 1.8, 4.4, 5) for row in rows))
    assert run("dutch home, draw, away", sure, odds="best:B365,BW").grade == "arbitrage"


def test_a_pick_says_what_to_place_on_each_outcome_and_where():
    played = weekly(BEST, {"HomeTeam": "Home 00", "AwayTeam": "Away 00"} | BEST)
    chosen = picks(EITHER, played, as_of="2023-08-11 18:00", stake="fixed:14", odds="best:B365,BW")
    assert chosen.to_frame()["legs"].tolist() == [
        "10.00 on Home 00 at 2.00 (B365); 4.00 on Away 00 at 5.00 (BW)"
    ]
    table = picks_report(chosen, record(chosen)).passages[1].blocks[0]
    assert [[row[0], *row[3:]] for row in table.rows] == [
        ["", "Dutch of 2:", "1.43", "14.00"],
        ["1", "+ Home 00 at B365", "2.00", "10.00"],
        ["2", "+ Away 00 at BW", "5.00", "4.00"],
    ]


def test_a_saved_dutch_opens_whole():
    result = run(EITHER, weekly(WON, DREW | BEST), odds="best:B365,BW", save=True)
    saved = saved_run(result.id)
    assert saved.ledger.equals(result.ledger)
    assert saved.legs.equals(result.legs)


@pytest.mark.parametrize("odds", ["B365", "BFE", "best:B365,BFE"])
@pytest.mark.parametrize("score", [WON, DREW, LOST])
def test_the_journal_settles_a_picked_dutch_as_the_backtest_does(odds, score):
    again = {"HomeTeam": "Home 00", "AwayTeam": "Away 00"}
    exchange = prices("BFE", 1.9, 4.2, 5.5)
    played = weekly(exchange, again | score | exchange)
    rule, terms = "dutch draw, away with probability 0.6", {"stake": "fixed:15", "odds": odds}
    if odds.startswith("best"):
        rule = f"{EITHER} with probability 0.8"
    chosen = picks(rule, played, as_of="2023-08-11 18:00", **terms)
    row = run(rule, played, **terms).ledger.iloc[-1]
    (pick,) = picks_document(chosen)["picks"]
    assert (pick["selection"], pick["odds"]) == ("dutch", pytest.approx(row["odds"]))
    assert sum(leg["stake"] for leg in pick["legs"]) == pytest.approx(15)
    assert all(leg["min_odds"] < leg["odds"] for leg in pick["legs"])
    assert (len(record(chosen)), len(record(chosen))) == (2, 0)
    assert sum(each.profit for each in journal(played).outcomes) == pytest.approx(row["profit"])

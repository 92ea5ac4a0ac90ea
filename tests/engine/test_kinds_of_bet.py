"""Lays, trades, multiples and every market, on prices that can be worked with by eye."""

import pickle
import sys
from dataclasses import replace

import numpy as np
import pytest

from backtester import BacktestError, Bet, Multiple, Strategy, compare, run, saved_run, simulate
from backtester.market.matches import Status
from backtester.market.quotes import QuoteKey, Quotes, When
from tests.small import DREW, LOST, WON, Wild, always, matches, prices, weekly

NAN = np.nan


def quoted(played, market, back, source="B365", when=When.PRE_MATCH, **columns):
    """The matches with these quotes for the first of them, a row for each line."""
    arrays = {name: np.array(values, float) for name, values in columns.items()}
    quotes = Quotes(np.zeros(len(back), int), np.array(back, float), **arrays)
    return replace(played, quotes={**played.quotes, QuoteKey(source, market, when): quotes})


def made(bet, played, **settings):
    return run(always(bet), played, stake="fixed:10", **settings).profit


@pytest.mark.parametrize(
    ("market", "back", "selection", "score", "profit"),
    [
        ("btts", [1.8, 2.0], "btts-yes", (2, 1), 8),
        ("btts", [1.8, 2.0], "btts-no", (2, 0), 10),
        ("dnb", [1.5, 2.6], "dnb-away", (1, 1), 0),
        ("dnb", [1.5, 2.6], "dnb-away", (0, 1), 16),
        ("double-chance", [1.3, 1.8, 1.3], "draw-or-away", (1, 1), 8),
        ("correct-score", [NAN] * 9 + [9] + [NAN] * 9, "score-2-1", (2, 1), 80),
        ("correct-score", [NAN] * 16 + [15, NAN, NAN], "score-other-home", (4, 3), 140),
        ("correct-score", [NAN] * 16 + [15, NAN, NAN], "score-other-home", (3, 0), -10),
        ("ht-1x2", [2.6, 2.1, 4.6], "ht-away", (2, 1), 36),
    ],
)
def test_each_market_is_settled_on_its_own_count(market, back, selection, score, profit):
    played = matches({"FTHG": score[0], "FTAG": score[1], "HTHG": 0, "HTAG": min(score[1], 1)})
    assert made(Bet(selection), quoted(played, market, [back])) == pytest.approx(profit)


def test_a_bet_whose_count_the_data_lacks_is_void():
    corners = {"market": "corners", "back": [[1.9, 1.9]], "lines": [9.5]}
    assert made(Bet("corners-over"), quoted(matches({"HC": 6, "AC": 4}), **corners)) == 9
    result = run(always(Bet("corners-over")), quoted(matches(WON), **corners))
    assert (result.bets, result.counts) == (0, {"void: no score": 1})


def test_a_level_match_of_unknown_score_settles_only_what_any_draw_would():
    played = quoted(matches(DREW), "btts", [[1.8, 2.0]])
    level = played.with_columns(status=np.array([Status.LEVEL]))
    result = run(always(Bet("draw"), Bet("dnb-home"), Bet("btts-yes")), level)
    assert (result.ledger["profit"].tolist(), result.counts) == ([2.5, 0], {"void: no score": 1})


def test_a_line_picks_among_those_quoted_and_the_main_one_is_the_default():
    lines = quoted(
        matches(DREW), "totals", [[1.3, 3.5], [2, 1.8], [3.5, NAN]], lines=[1.5, 2.5, 3.5]
    )
    assert [made(Bet("over", line=line), lines) for line in (1.5, None, 3.5)] == pytest.approx(
        [3, -10, -10]
    )
    refused = always(
        Bet("over", line=4.5), Bet("under", line=3.5), Bet("over", line=3.5, side="lay")
    )
    assert run(refused, lines).counts == {"refused: no usable quote": 3}
    even = quoted(matches(WON), "handicap", [[3, 1.4], [2, 1.9], [1.5, 2.6]], lines=[-1, -0.5, 0])
    assert run(always(Bet("handicap-home")), even).ledger["line"].tolist() == [-0.5]


def test_draw_no_bet_is_split_over_the_result_without_a_quote_of_its_own():
    ledger = run(always(Bet("dnb-home")), weekly(WON, DREW, LOST)).ledger
    assert ledger["profit"].tolist() == pytest.approx([2 * (1 - 1 / 3.5) - 1, 0, -1])


def test_a_lay_risks_its_stake_and_without_a_lay_price_backs_the_other_outcomes():
    result = run(always(Bet("draw", side="lay")), weekly(WON, DREW), stake="fixed:30")
    assert result.ledger["odds"].tolist() == pytest.approx([4, 4])  # 1 / (1 − 1/2 − 1/4)
    assert result.ledger["profit"].tolist() == pytest.approx([10, -30])
    assert (result.staked, result.accuracy) == (60, 0.5)
    to_win = run(always(Bet("draw", side="lay")), matches(WON), stake="to-win:10")
    assert (to_win.staked, to_win.profit) == pytest.approx((30, 10))
    assert made(Bet("home-or-draw", side="lay"), matches(LOST)) == pytest.approx(30)


def exchange(played=None, **columns):
    return quoted(
        played or matches(WON), "1x2", [[2, 3.5, 4]], "BFE", lay=[[2.1, 3.6, 4.2]], **columns
    )


def test_a_lay_is_struck_at_the_lay_price_and_commission_is_on_the_markets_net():
    bets = always(Bet("draw", side="lay", weight=2.6), Bet("away"), Bet("home"))
    assert run(bets, exchange(), odds="BFE").profit == pytest.approx((1 - 1 + 1) * 0.95)
    slipped = run(always(Bet("draw", side="lay")), exchange(), odds="BFE", slippage="10%")
    assert slipped.ledger["odds"][0] == pytest.approx(3.96)


def test_where_the_exchange_is_the_only_source_the_average_pays_its_commission():
    alone = exchange(replace(matches(WON), quotes={}))
    assert (made(Bet("home"), alone), made(Bet("home"), exchange())) == (9.5, 10)


def test_kelly_sizes_a_lay_by_the_chance_that_its_selection_does_not_happen():
    for plan in ("kelly:1", "joint-kelly:1"):
        lay = always(Bet("draw", 0.2, side="lay"))
        # At 4, a liability wins a third of itself, four times in five.
        assert run(lay, matches(WON), stake=plan).staked == pytest.approx(200, abs=0.1)


def test_joint_kelly_knows_that_two_markets_hang_on_one_score():
    played = quoted(matches(WON), "totals", [[1.07, 12]], lines=[0.5])
    played = quoted(played, "correct-score", [[12] + [NAN] * 18])
    twins = always(Bet("under", 0.15), Bet("score-0-0", 0.15))
    once = run(always(Bet("under", 0.15)), played, stake="joint-kelly").staked
    assert run(twins, played, stake="joint-kelly").staked == pytest.approx(once, rel=1e-3)


def test_a_stake_is_cut_to_the_money_on_offer():
    played = exchange(sizes=[[4, 50, 50]], lay_sizes=[[50, 2, 50]])
    bets = always(Bet("home"), Bet("home"), Bet("draw", side="lay"), Bet("away"))
    result = run(bets, played, odds="BFE", stake="fixed:10")
    assert result.ledger["stake"].tolist() == pytest.approx([2, 2, 2 * 2.6, 10])
    assert result.counts == {"cut: the money on offer": 3}


def closed(row):
    return quoted(
        exchange(matches(row)), "1x2", [[1.55, 4, 7]], "BFE", When.CLOSING, lay=[[1.6, 4.2, 7.4]]
    )


@pytest.mark.parametrize("row", [WON, DREW, LOST])
def test_a_trade_makes_the_same_whatever_the_result(row):
    terms = {"odds": "BFE", "commission": 0}
    assert made(Bet("home", close=True), closed(row), **terms) == pytest.approx(10 * (2 / 1.6 - 1))
    # A liability of 10 at 4.2 is a backer's 3.125, which 1.875 at 7 covers.
    assert made(Bet("away", side="lay", close=True), closed(row), **terms) == pytest.approx(1.25)


def test_without_a_closing_quote_a_trade_runs_to_its_result_and_is_counted():
    result = run(always(Bet("home", close=True)), matches(WON))
    assert (result.profit, result.counts) == (1, {"not traded out: no closing price": 1})


class Doubles(Strategy):
    def on_slate(self, fixtures):
        yield Multiple((fixtures[0], Bet("home", 0.6)), (fixtures[1], Bet("dnb-home", 0.8)))


@pytest.mark.parametrize(
    ("second", "returned"),
    [(WON, 2 * 10 / 7), (DREW, 2), (LOST, 0), ({"FTHG": None, "FTAG": None}, 2)],
)
def test_a_multiple_returns_the_product_of_its_legs_and_a_void_leg_returns_one(second, returned):
    result = run(Doubles(), matches(WON, second))
    assert (result.bets, result.profit) == (1, pytest.approx(returned - 1))
    assert result.legs["selection"].tolist() == ["home", "dnb-home"]
    void = second.get("FTAG", 0) is None
    terms = result.ledger[["odds", "probability"]].iloc[0].tolist()
    assert terms == pytest.approx([2, 0.6] if void else [2 * 10 / 7, 0.48])
    assert result.counts == ({"void legs of multiples: no score": 1} if void else {})
    assert len(result.by("team")) == 4
    assert result.by("league")["bets"].tolist() == [1]


def test_a_multiple_pays_out_only_with_its_last_leg_and_counts_in_each_matchs_cap():
    class Both(Doubles):
        def on_slate(self, fixtures):
            yield from super().on_slate(fixtures)
            yield fixtures[1], Bet("away")

    result = run(Both(), matches(WON, {"Date": "07/08/2023"}), stake="fixed:10", max_match=10)
    assert result.ledger["stake"].tolist() == [5, 5]
    assert result.ledger["date"].dt.day.tolist() == [7, 7]


def test_a_plan_that_cannot_size_a_kind_of_bet_says_so():
    kelly, joint = compare(Doubles(), matches(WON, WON), stake=["kelly", "joint-kelly"])
    assert (kelly.bets, joint.bets) == (1, 0)
    assert "cannot size a multiple" in " ".join(joint.remarks)
    trade = run(always(Bet("home", 0.9, close=True)), closed(WON), stake="kelly")
    assert "cannot size a trade" in " ".join(trade.remarks)


@pytest.mark.parametrize(
    ("legs", "message"),
    [
        (lambda a, b: [(a, Bet("home"))], "2 to 50 legs"),
        (lambda a, b: [Bet("home"), Bet("away")], "each a fixture and a bet"),
        (lambda a, b: [(a, Bet("home")), (a, Bet("over"))], "on different matches"),
        (lambda a, b: [(a, Bet("home")), (b, Bet("home", close=True))], "cannot be traded"),
        (lambda a, b: [(a, Bet("home")), (b, Bet("home", side="sell"))], "side of a bet"),
        (lambda a, b: [(a, Bet("home")), (b, Bet("btts-yes", line=1))], "has none"),
    ],
)
def test_a_bet_that_cannot_be_had_is_refused(legs, message):
    class Odd(Strategy):
        def on_slate(self, fixtures):
            yield Multiple(*legs(*fixtures))

    with pytest.raises(BacktestError, match=message):
        run(Odd(), matches(WON, WON))


def test_the_closing_line_judges_lays_and_multiples():
    rows = [prices("PSC", 2.5, 2.5, 5)] * 2
    assert run(always(Bet("home", side="lay")), matches(*rows)).clv == pytest.approx(
        0.6 / (1 / 3.5 + 1 / 4) - 1
    )
    assert run(Doubles(), matches(*rows)).clv == pytest.approx(2 * 0.4 * 10 / 7 * 2 / 3 - 1)


def test_every_kind_of_bet_is_saved_and_pickled_whole():
    result = run(Wild(), simulate(seasons=1, teams=6), odds="BFE", save=True)
    for again in (saved_run(result.id), pickle.loads(pickle.dumps(result))):
        assert again.ledger.equals(result.ledger)
        assert again.legs.equals(result.legs)
        assert again.to_dict() == result.to_dict()
    assert {"multiple", "correct-score"} <= set(result.by("market").index)
    assert result.by("side")["bets"].sum() == result.bets


def test_a_result_pickles_without_a_strategy_whose_class_cannot_be_found(tmp_path):
    class Local(Doubles):
        pass

    local, known = compare([Local, Doubles], matches(WON, WON))
    assert isinstance(local.strategy, Local)
    assert isinstance(pickle.loads(pickle.dumps(known)).strategy, Doubles)
    (path := tmp_path / "mine.py").write_text(
        "from tests.small import Wild\nclass Mine(Wild): pass\n"
    )
    filed = run(str(path), matches(WON, WON))
    packed = {local: pickle.dumps(local), filed: pickle.dumps(filed)}
    del sys.modules[type(filed.strategy).__module__]  # as in another process
    for result, again in zip(packed, map(pickle.loads, packed.values()), strict=True):
        assert (again.strategy, again.to_dict()) == (None, result.to_dict())


def test_repeating_a_multiple_does_not_bring_the_answer_sooner():
    class Tenfold(Doubles):
        def on_slate(self, fixtures):
            return list(super().on_slate(fixtures)) * 10

    once, often = compare([Doubles, Tenfold], matches(WON, LOST))
    assert often.bets_to_settle == pytest.approx(10 * once.bets_to_settle, rel=0.25)


def test_a_grids_own_error_is_not_taken_for_a_move_of_the_market():
    """Nothing moves, and both teams to score is priced far from what the grid makes it."""
    totals = {f"{source}{side}2.5": 1.9 for source in ("B365", "PC") for side in "><"}
    row = totals | prices("PSC", 2, 3.5, 4) | {"btts_yes": 2.3, "btts_no": 1.55}
    result = run(always(Bet("btts-yes")), weekly(*[row] * 8))
    assert result.clv > 0.1
    assert result.clv_placebo == pytest.approx(result.clv)
    assert "suggests an edge" not in result.verdict


def test_the_break_even_cut_holds_for_every_kind_of_bet():
    played = matches(WON | prices("B365C", 1.5, 4.5, 7), WON)

    class Mixed(Doubles):
        def on_fixture(self, fixture):
            return Bet("away", side="lay"), Bet("home", close=True), Bet("draw", weight=1.5)

        def on_slate(self, fixtures):
            return [*Strategy.on_slate(self, fixtures[:1]), *super().on_slate(fixtures)]

    cut = run(Mixed(), played).break_even_cut
    assert run(Mixed(), played, slippage=cut).profit == pytest.approx(0, abs=1e-5)


def test_matches_cannot_be_changed_under_the_runs_that_have_used_them():
    played = matches({"HS": 9, "AS": 3})
    quotes = next(iter(played.quotes.values()))
    for each in (played, pickle.loads(pickle.dumps(played)), played.where(np.ones(1, bool))):
        for column in (each.home_goals, each.statistics["home_shots"], quotes.prices):
            with pytest.raises(ValueError, match="read-only"):
                column[0] = 7
        with pytest.raises(TypeError):
            each.statistics["home_shots"] = np.zeros(1)


def test_a_fixture_needs_a_1x2_quote_unless_the_data_has_none():
    only = quoted(replace(matches(WON, WON), quotes={}), "btts", [[1.8, 2.0]])
    assert made(Bet("btts-no"), only) == 10
    unpriced = quoted(matches(prices("B365", None, None, None), WON), "btts", [[1.8, 2.0]])
    assert run(always(Bet("btts-no")), unpriced).bets == 0

import datetime as dt
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtester import BacktestError, Bet, StakingPlan, compare, run, simulate
from backtester.engine.staking import Fixed
from backtester.market.clock import result_times
from tests.small import LOST, WON, Wild, always, matches, prices, weekly

SURE = always(Bet("home", probability=0.6))


def stakes(strategy, played, **settings):
    return pytest.approx(list(run(strategy, played, **settings).ledger["stake"]))


@pytest.mark.parametrize(
    ("plan", "stake"),
    [
        ("fixed:3", 3),
        ("kelly", 50),
        ("kelly:0.5", 100),
        ("unit-kelly", 0.2),
        ("percent:2", 20),
        ("to-win:5", 5),
    ],
)
def test_each_plan_sizes_a_bet(plan, stake):
    assert stakes(SURE, matches(WON), stake=plan) == [stake]


def test_a_whole_slate_is_sized_from_the_cash_before_it():
    assert stakes("home", matches(*[WON] * 10), stake="percent:10", bank=100) == [10] * 10


def test_a_slate_that_asks_for_too_much_is_scaled_down():
    slate = matches(*[WON] * 4)
    assert stakes("home", slate, stake="percent:50", bank=100) == [25] * 4
    assert stakes(SURE, slate, stake="kelly:1") == [62.5] * 4
    assert stakes(SURE, slate, stake="kelly:1", max_slate="50%") == [125] * 4


def test_open_stakes_stay_out_of_the_bank():
    late_monday = {"Date": "07/08/2023", "Time": "23:00"}
    played = matches(late_monday, {"Date": "08/08/2023", "Time": "20:00"})
    assert stakes("home", played, stake="percent:10") == [100, 90]


def test_a_return_that_is_known_just_as_a_slate_is_offered_is_in_its_cash():
    monday, tuesday = {"Date": "07/08/2023"}, {"Date": "08/08/2023"}
    assert stakes("home", matches(monday, tuesday), stake="percent:10") == [100, 110]


@pytest.mark.parametrize("bank", [None, 25])
def test_a_plan_gives_the_same_ledger_in_one_batch_as_slate_by_slate(bank):
    class SlateBySlate(Fixed):
        """A subclass may read the bank, so it is asked about each slate."""

    played, terms = simulate(seasons=1, teams=8), {"commission": "5%", "bank": bank}
    batch, slates = (run(Wild(), played, stake=plan(), **terms) for plan in (Fixed, SlateBySlate))
    assert batch.counts == slates.counts
    assert {type(reason) for reason in batch.counts} == {str}
    for column in ("stake", "profit", "cash"):
        assert list(batch.ledger[column]) == pytest.approx(list(slates.ledger[column]))


def test_a_stake_of_just_the_minimum_is_placed_and_a_plan_may_stake_nothing():
    assert stakes("home", matches(WON), stake="fixed:2", min_stake=2) == [2]
    no_edge = always(Bet("home", probability=0.4))
    assert run(no_edge, matches(WON), stake="kelly").bets == 0


def test_a_bank_that_is_spent_exactly_is_never_overdrawn_nor_grown():
    assert run("home", weekly(LOST, LOST, LOST), stake="fixed:0.1", bank=0.3).profit == -0.3
    assert run("home", weekly(LOST, LOST), stake="fixed:500.0000001").start_bank == 1000


def test_weights_and_shrinking_change_the_stake():
    assert stakes(always(Bet("home", weight=2.5)), matches(WON)) == [2.5]
    market = run(SURE, matches(WON)).ledger["market_probability"][0]
    assert stakes(SURE, matches(WON), stake="unit-kelly", shrink=0.5) == [0.6 + market - 1]


@pytest.mark.parametrize(
    ("limit", "placed", "reason"),
    [
        ({"max_stake": 50}, [50, 50], "cut: the maximum stake"),
        ({"min_stake": 2000}, [], "refused: under the minimum stake"),
        ({"stake_step": 300}, [900, 900], "cut: the stake step"),
        ({"max_match": 100}, [50, 50], "cut: the cap on a match"),
        ({"max_match": "1%"}, [25, 25], "cut: the cap on a match"),
        ({"max_slate": 500}, [250, 250], "cut: the cap on a slate"),
    ],
)
def test_each_limit_is_applied_and_counted(limit, placed, reason):
    result = run(
        always(Bet("home"), Bet("draw")), matches(WON), stake="fixed:1000", bank=5000, **limit
    )
    assert (list(result.ledger["stake"]), result.counts) == (placed, {reason: 2})


def test_stakes_that_cannot_be_paid_are_refused_in_order_and_a_bust_is_dated():
    result = run(
        "home", matches(LOST, LOST, WON, {"Date": "12/08/2023"}), stake="fixed:10", bank=25
    )
    assert list(result.ledger["home"]) == ["Home 00", "Home 01"]
    assert (result.final_bank, result.bust) == (5, dt.date(2023, 8, 5))
    assert result.counts == {"refused: not enough cash": 2}


def test_the_default_bank_grows_to_pay_for_every_bet():
    result = run("home", weekly(LOST, LOST, LOST), stake="fixed:400")
    assert (result.bets, result.start_bank, result.bust) == (3, 10_000, None)


def test_drawdown_is_the_largest_fall_from_a_peak():
    played = weekly(LOST, {"B365H": 1.2, "B365D": 7, "B365A": 15})
    result = run("home", played, stake="fixed:50", bank=100)
    assert (result.final_bank, result.max_drawdown) == (pytest.approx(60), 0.5)


def test_the_size_of_the_bank_does_not_change_roi():
    small, large = (run("home", league(), stake="percent:1", bank=bank) for bank in (1e3, 1e5))
    assert (small.roi, small.sharpe) == pytest.approx((large.roi, large.sharpe))


def test_a_strategy_without_probabilities_says_so_and_the_other_rows_run():
    fixed, kelly = compare("home", matches(WON), stake=["fixed:1", "kelly"])
    assert (fixed.bets, kelly.bets, kelly.roi, kelly.lacks_probability) == (1, 0, None, True)


def test_comparing_plans_replays_the_strategy_once():
    first, second = compare(SURE, matches(WON), stake=["fixed:1", "kelly"])
    assert first.strategy is second.strategy


def test_a_users_plan_sizes_bets_and_its_mistakes_are_named():
    class Root(StakingPlan):
        def stakes(self, slate, cash):
            return cash**0.5 / slate.odds

    class Negative(StakingPlan):
        def stakes(self, slate, cash):
            return -slate.odds

    assert stakes("home", matches(WON), stake=Root, bank=100) == [5]
    with pytest.raises(BacktestError, match=r"Negative.*0 or more"):
        run("home", matches(WON), stake=Negative())


@pytest.mark.parametrize(
    "settings",
    [
        *({"stake": plan} for plan in ("fixed:0", "fixed:nan", "kelly:25", "unit-kelly:2", "kely")),
        *({"bank": bank} for bank in (0, -1, float("nan"), float("inf"))),
        *({name: 5} for name in ("commission", "slippage", "shrink")),
        {"min_stake": 5, "max_stake": 2},
        {"max_slate": "120%"},
        *({"seed": seed} for seed in (-1, 1.5, None)),
        {"odds": None},
        {"seasons": 1990},
    ],
)
def test_impossible_settings_are_refused(settings):
    with pytest.raises(BacktestError):
        run("home", matches(WON), **settings)


@cache
def league():
    return simulate(leagues=2, seasons=1, teams=6)


def returned(leg):
    """What a unit at risk on a leg gave back, worked out from the backer's stake."""
    odds, out, share = leg["odds"], leg["exit_odds"], leg["share"]
    if leg["side"] == "back":
        return odds / out if out == out else 1 + share * (odds - 1 if share > 0 else 1)
    backers = 1 / (odds - 1)
    return 1 + (
        backers - backers * odds / out if out == out else share * (backers if share > 0 else 1)
    )


@given(
    st.sampled_from(
        [
            "fixed:7",
            "to-win:9",
            "kelly:1",
            "unit-kelly",
            "percent:30",
            "joint-kelly:1",
            "martingale:3",
            "fibonacci:3",
        ]
    ),
    st.fixed_dictionaries(
        {"seed": st.integers(0, 9999), "closing": st.booleans()},
        optional={
            "odds": st.sampled_from(["max", "best:PS,avg", "PS,avg", "BFE"]),
            "bank": st.floats(1, 500),
            "commission": st.floats(0, 0.1),
            "slippage": st.floats(0, 0.1),
            "shrink": st.floats(0, 1),
            "min_stake": st.floats(0.1, 3),
            "max_stake": st.floats(3, 30),
            "stake_step": st.sampled_from([0.01, 0.5]),
            "max_match": st.sampled_from([12, "10%"]),
            "max_slate": st.sampled_from([40, "60%"]),
        },
    ),
)
def test_the_ledger_balances_at_every_moment(plan, settings):
    result = run(Wild(), league(), stake=plan, **settings)
    legs = result.legs.assign(known=result_times(league())[result.legs["match"]])
    ledger = result.ledger.assign(known=legs.groupby("bet")["known"].max())
    for offered, slate in ledger.groupby("offered"):
        earlier = ledger[ledger["offered"] < offered]
        settled = earlier["known"] <= offered
        cash = (
            result.start_bank + earlier["profit"][settled].sum() - earlier["stake"][~settled].sum()
        )
        assert list(slate["cash"]) == pytest.approx([cash] * len(slate), abs=1e-6)
        caps = {40: 40, "60%": 0.6 * cash, 12: 12, "10%": 0.1 * cash, None: cash}
        assert slate["stake"].sum() <= min(cash, caps[settings.get("max_slate")]) + 1e-6
        its_legs = legs[legs["bet"].isin(slate.index)]
        on_matches = its_legs["bet"].map(slate["stake"]).groupby(its_legs["match"]).sum()
        assert on_matches.max() <= caps[settings.get("max_match")] + 1e-6

    gross = (
        ledger["stake"] * (legs.apply(returned, axis=1).groupby(legs["bet"]).prod() - 1)
        if len(legs)
        else ledger["stake"]
    )
    # A double chance is placed in the 1X2 market here, and each multiple stands alone.
    market = ledger["market"].replace({"double-chance": "1x2"})
    alone = np.where(market == "multiple", ledger.index, -1)
    line = ledger["line"].where(market != "handicap").fillna(0)  # whose lines are one market
    markets = gross.groupby([ledger["match"], market, line, alone]).sum()
    rate = settings.get("commission", 0.05 * (settings.get("odds") == "BFE"))
    expected = markets.sum() - rate * markets.clip(lower=0).sum()
    assert result.final_bank == pytest.approx(result.start_bank + expected, abs=1e-6)
    backers = ledger["stake"] / (ledger["odds"] - 1).where(ledger["side"] == "lay", 1)
    assert (backers >= settings.get("min_stake", 0) - 1e-6).all()
    assert (ledger["stake"] <= settings.get("max_stake", np.inf) + 1e-6).all()
    steps = ledger["stake"] / settings.get("stake_step", ledger["stake"])
    assert list(steps) == pytest.approx(list(steps.round()))
    dropped = sum(
        n for reason, n in result.counts.items() if not reason.startswith(("cut", "not traded"))
    )
    assert result.bets + dropped == result.strategy.made
    assert all(count > 0 for count in result.counts.values())


def test_one_stake_that_is_too_large_is_no_bust():
    result = run("home", weekly(WON, prices("B365", 1.05, 12, 26)), stake="to-win:10", bank=100)
    assert (result.final_bank, result.bust, result.counts) == (
        110,
        None,
        {"refused: not enough cash": 1},
    )


def test_a_compounding_bank_is_bust_from_the_day_that_next_to_nothing_is_left():
    assert run("home", weekly(*[LOST] * 9), stake="percent:95").bust == dt.date(2023, 8, 19)


def test_the_minimum_stake_is_on_a_lays_backers_stake():
    lays = always(Bet("home", odds=1.2, side="lay"), Bet("away", odds=9, side="lay"))
    assert run(lays, weekly(WON), min_stake=2).ledger["odds"].tolist() == [1.2]


def test_commission_is_netted_across_handicap_lines_but_not_across_totals():
    handicaps = (Bet("handicap-home", odds=2, line=line) for line in (-0.5, -1.5))
    totals = (Bet("over", odds=2, line=line) for line in (0.5, 1.5))
    made = [run(always(*bets), weekly(WON), commission="5%").profit for bets in (handicaps, totals)]
    assert made == pytest.approx([0, -0.05])

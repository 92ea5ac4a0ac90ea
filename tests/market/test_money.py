from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import simpson

from backtester.market.joint_kelly import joint_kelly
from backtester.market.money import kelly, net_odds, sharpe
from backtester.market.selections import CODES, NAMES, selection_at
from backtester.market.settlement import payout


def profit(selection, home, away, line, odds=1.9):
    return payout(selection_at(CODES[selection], line).share(home, away), odds)


def test_handicaps_and_totals_pay_the_known_amounts(formulas):
    for case in formulas["asian_handicap"]["cases"]:
        for side in ("home", "away"):
            found = profit(f"handicap-{side}", *case["score"], case["AHh"])
            assert found == pytest.approx(case[f"{side}_profit"])
    for case in formulas["totals"]["cases"]:
        for side in ("over", "under"):
            assert profit(side, case["goals"], 0, case["line"]) == pytest.approx(
                case[f"{side}_profit"]
            )


@given(st.integers(0, 6), st.integers(0, 6), st.integers(-12, 12), st.sampled_from(NAMES[6:10]))
def test_a_quarter_line_is_half_the_stake_on_each_neighbour(home, away, halves, selection):
    line = halves / 2 + 0.25
    parts = [profit(selection, home, away, line + shift) for shift in (-0.25, 0.25)]
    assert profit(selection, home, away, line) == pytest.approx(np.mean(parts))


@pytest.mark.parametrize(
    ("score", "outcome"), [((2, 0), "home"), ((1, 1), "draw"), ((0, 3), "away")]
)
def test_a_selection_wins_on_the_outcomes_that_it_names(score, outcome):
    for selection in NAMES[:6]:
        assert profit(selection, *score, np.nan, 3.0) == (2 if outcome in selection else -1)


def test_kelly_gives_the_known_fractions(formulas):
    for case in formulas["kelly_single"]["cases"]:
        odds = net_odds(np.array(case["odds"]), case["commission"])
        assert kelly(np.array(case["p"]), odds) == pytest.approx(case["fraction"])


def test_sharpe_is_undefined_without_variation():
    assert sharpe(np.array([1.0, -1, 3])) == pytest.approx(0.5)
    assert np.isnan([sharpe(np.array([1.0])), sharpe(np.full(7, 0.1))]).all()


def joint(match, selections, probability, odds):
    codes = np.array([CODES[name] for name in selections])
    line, lay = np.full(len(codes), np.nan), np.zeros(len(codes), bool)
    return joint_kelly(
        np.array(match), codes, line, lay, np.array(probability), np.array(odds, float)
    )


def test_joint_kelly_gives_the_known_fractions(formulas):
    for case in formulas["kelly_exclusive"]["cases"]:
        found = joint([0, 0, 0], NAMES[:3], case["p"], case["odds"])
        assert found == pytest.approx(case["fractions"], abs=1e-4)
    for case in formulas["kelly_independent"]["cases"]:
        count = len(case["p"])
        found = joint(range(count), ["home"] * count, case["p"], case["odds"])
        assert found == pytest.approx(case["fractions"], abs=1e-4)


@given(
    st.lists(st.tuples(st.floats(0.05, 0.95), st.floats(1.1, 8)), min_size=1, max_size=6),
    st.integers(0, 99),
)
def test_no_nearby_stakes_grow_the_bank_faster_than_joint_kelly(bets, seed):
    p, odds = np.array(bets).T
    won = np.array(list(product((0, 1), repeat=len(p))))
    chance = np.where(won, p, 1 - p).prod(axis=1)

    def growth(shares):
        return chance @ np.log(1 + (won * odds - 1) @ shares)

    best = joint(range(len(p)), ["away"] * len(p), p, odds)
    assert best.min() >= 0
    assert best.sum() < 1
    for other in np.abs(best + np.random.default_rng(seed).normal(0, 0.01, (20, len(p)))):
        assert growth(other / max(1, other.sum() / 0.999)) <= growth(best) + 1e-5


@pytest.mark.parametrize("edge", [0.02, 0.2])
def test_on_a_large_slate_every_stake_is_worth_the_same_at_the_margin(edge):
    random, count = np.random.default_rng(0), 3000
    odds = random.uniform(1.3, 6, count)
    p = (1 + random.uniform(-edge, edge, count)) / odds
    shares = joint(range(count), ["home"] * count, p, odds)
    # E[pay / wealth] is 1 for a staked bet, and no more for any other. 1/w is ∫ exp(−tw) dt.
    t = np.linspace(0, 30, 601)[:, None]
    won = p * np.exp(-t * shares * odds)
    whole = np.exp(-t * (1 - shares.sum())) * (won + 1 - p).prod(axis=1, keepdims=True)
    worth = simpson(whole * odds * won / (won + 1 - p), x=t[:, 0], axis=0)
    assert worth[shares > 0] == pytest.approx(1, abs=1e-4)
    assert worth.max() < 1 + 1e-4


def test_joint_kelly_does_not_double_a_bet_that_is_made_twice():
    assert joint([0, 0], ["home", "home"], [0.6, 0.6], [2, 2]).sum() == pytest.approx(0.2, abs=1e-4)


def test_joint_kelly_keeps_some_cash_even_for_certainties():
    shares = joint([0, 1], ["home", "draw"], [1.0, 0.0], [1.5, 3])
    assert 0.999 < shares[0] < 1
    assert shares[1] == 0

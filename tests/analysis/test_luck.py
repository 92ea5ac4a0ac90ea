import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from backtester import Bet, compare, run, simulate
from backtester.analysis.break_even import BreakEven
from backtester.analysis.luck import after_trying
from backtester.analysis.resampling import ratio_interval
from backtester.market.scenarios import scenarios
from backtester.market.score_grids import ScoreGrids
from backtester.market.selections import CODES, selection_named
from backtester.runs.comparison import Comparison
from benchmarks.calibration import (
    KINDS,
    LONG,
    SHORT,
    bet_table,
    called_beyond_luck,
    kind_called_an_edge,
    p_value,
    power_in_theory,
)
from tests.small import LOST, WON, always, weekly

MANY_SEASONS = simulate(seasons=5)


def level(bets, odds, wins):
    return p_value(bet_table(np.arange(bets), odds), wins * odds - bets)


@pytest.mark.parametrize(
    ("bets", "odds", "wins"),
    [
        (1, 2, 1),
        (3, 2, 0),
        (20, 2, 14),
        (20, 2, 20),
        (60, 1.2, 59),
        (100, 10, 25),
        (500, 2, 250),
        (500, 2, 270),
        (900, 8, 90),
        (5000, 1.3, 4000),
    ],
)
def test_at_one_price_the_p_value_is_the_binomial_tail(bets, odds, wins):
    assert level(bets, float(odds), wins) == pytest.approx(
        binom.sf(wins - 1, bets, 1 / odds), rel=0.08
    )


@pytest.mark.parametrize("prices", [SHORT, LONG])
@pytest.mark.parametrize("bets", [50, 2000])
def test_about_one_fair_history_in_twenty_is_called_an_edge(bets, prices):
    assert 0.025 <= called_beyond_luck(400, bets, prices) <= 0.075


def test_a_planted_edge_is_found_as_often_as_theory_says():
    assert called_beyond_luck(300, 2000, SHORT, 0.03) == pytest.approx(
        power_in_theory(2000, SHORT, 0.03), abs=0.07
    )


@pytest.mark.parametrize("matches", [30, 400])
def test_repeating_a_bet_on_the_same_match_is_no_new_evidence(matches):
    wins = matches * 6 // 10
    match = np.repeat(np.arange(matches), 4)
    profit = 4 * (2 * wins - matches)
    repeated = p_value(bet_table(match, 2.0), profit)
    assert repeated == pytest.approx(level(matches, 2.0, wins), rel=0.1)


@pytest.mark.parametrize("kind", KINDS)
def test_lays_several_markets_and_multiples_are_as_well_calibrated(kind):
    assert 0.015 <= kind_called_an_edge(150, 40, kind) <= 0.095


def test_a_double_is_as_lucky_as_both_its_legs_and_no_luckier_for_being_repeated():
    twice = bet_table(np.array([0, 1, 0, 1]), 2.0, bet=np.array([0, 0, 1, 1]))
    assert p_value(twice, 6.0) == pytest.approx(0.25, abs=0.015)


def redraw(*legs):
    """The cells of one match with these legs: (selection, line, probability)."""
    names, lines, probability = zip(*legs, strict=True)
    codes, lines = np.array([CODES[name] for name in names]), np.array(lines, float)
    (found,) = scenarios(0 * codes, codes, lines, np.array(probability), sweeps=200)
    return found.shares[:, found.legs[0].argsort()], found.chances[0]


@given(st.floats(0.5, 3), st.floats(0.5, 2), st.integers(0, 999))
def test_in_the_redraw_every_bet_keeps_its_own_chance(home, away, seed):
    grid = ScoreGrids.of(*np.array([[home], [away], [-0.1]]))
    wanted = [
        ("over", 2.25),
        ("handicap-away", -1),
        ("ht-home", None),
        ("btts-no", None),
        ("draw", None),
    ]
    chosen = [wanted[n] for n in np.random.default_rng(seed).permutation(5)[:3]]
    legs = [(*each, grid.chance(selection_named(*each))[0]) for each in chosen]
    shares, chances = redraw(*legs)
    assert chances.sum() == pytest.approx(1)
    won, decided = chances @ shares.clip(0), chances @ abs(shares)
    assert won / decided == pytest.approx([leg[2] for leg in legs], abs=1e-4)


def test_in_the_redraw_one_score_settles_every_market_of_a_match():
    shares, _ = redraw(("score-0-0", None, 0.08), ("under", 2.5, 0.5), ("ht-draw", None, 0.4))
    assert shares[shares[:, 0] > 0].tolist() == [[1, 1, 1]]
    shares, _ = redraw(("home", None, 0.5), ("draw", None, 0.3), ("away", None, 0.2))
    assert ((shares > 0).sum(axis=1) == 1).all()


def test_the_interval_resamples_whole_slates():
    returns = np.random.default_rng(0).normal(size=200)
    once = ratio_interval(np.arange(200), returns, np.ones(200))
    tenfold = ratio_interval(np.repeat(np.arange(200), 10), np.repeat(returns, 10), np.ones(2000))
    assert once == pytest.approx(tenfold)
    assert once[1] - once[0] == pytest.approx(2 * 1.96 * returns.std() / 200**0.5, rel=0.1)


def test_few_bets_are_said_to_show_little():
    result = run("home", weekly(WON, WON, WON, LOST))
    assert result.verdict.startswith("Too few bets to tell.")
    assert "4 bets show very little" in result.verdict
    assert (result.roi_low, result.p_value) == (None, pytest.approx(5 / 16, abs=0.02))


def test_a_comparison_allows_for_its_size():
    played = weekly(*[WON] * 15, *[LOST] * 6)
    alone = run("home", played)
    assert alone.verdict.startswith("Unlikely")
    among = compare(["home", "draw", "away"], played)[0]
    assert alone.p_value == among.p_value < 0.05 < among.p_compared
    assert among.p_compared == pytest.approx(1 - (1 - alone.p_value) ** 3)
    assert not among.verdict.startswith("Unlikely")
    assert after_trying(1.0, 5) == 1


def test_differences_are_tested_on_the_same_slates_and_the_vote_ranks_the_runs():
    played = weekly(*[WON, WON, WON, LOST] * 10)
    results = compare(["draw", "home", always(Bet("home", weight=2))], played)
    twin, loser = results.differences
    assert (twin.roi_gap, twin.p_value) == (0, 1)
    assert (loser.other, loser.roi_gap) == ("draw", pytest.approx(1.5))
    assert loser.p_value < 0.001
    assert list(results.vote)[-1] == "draw"
    assert sum(results.vote.values()) == 15


def test_risk_spreads_round_the_result_and_grows_with_the_stake():
    small, large = compare("home", simulate(seasons=2), stake=["percent:0.1", "percent:5"])
    assert small.risk.final_bank[0] < small.final_bank < small.risk.final_bank[2]
    assert small.risk.final_bank[1] == pytest.approx(small.final_bank, rel=0.01)
    assert small.risk.max_drawdown[2] < large.risk.max_drawdown[0]
    assert small.risk.chance_of_halving == 0
    assert large.risk.chance_of_halving > 0.5


def test_the_same_bets_are_one_try_and_comparing_leaves_the_results_alone():
    played = weekly(WON, LOST, WON)
    assert compare(["home", "home"], played, stake=["fixed:1", "fixed:10"])[0].compared == 1
    home, draw = run("home", played), run("draw", played)
    assert (Comparison([home, draw])[0].compared, home.compared) == (2, 1)


@given(
    st.sampled_from(["back team", "lay team", "back dnb-team", "back home"]),
    st.floats(0.3, 1.4),
)
def test_drawing_alike_matches_once_changes_no_figure(bet, least):
    bets = run(f"{bet} if form_points_home > {least}", MANY_SEASONS).bet_table
    stakes = bets["stake"].copy()
    stakes[0] += 1e-12  # so that they are not level, and every match is drawn
    once, each = BreakEven(bets, bets["stake"]), BreakEven(bets, stakes)
    assert len(bets) > 300
    assert (once.variance, once.tail(20)) == pytest.approx((each.variance, each.tail(20)), 1e-4)

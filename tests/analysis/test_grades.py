"""The words that given evidence gets, and the evidence that small ledgers give."""

from dataclasses import replace
from math import sqrt

import numpy as np
import pytest
from scipy.stats import binom

from backtester import run
from backtester.analysis.break_even import BreakEven
from backtester.analysis.evidence import Evidence, weigh
from backtester.analysis.verdict import Verdict, chance
from benchmarks.calibration import bet_table
from tests.small import LOST, WON, weekly

LUCKY = Evidence(bets=100, roi=0.03, p_value=0.2, bets_to_settle=7000)
LOSING = replace(LUCKY, roi=-0.2, p_value=0.99, p_loss=0.01)
CLOSE = replace(LUCKY, roi_error=0.03, clv=0.03, clv_low=0.02, clv_high=0.04, clv_coverage=1.0)
CLOSE = replace(CLOSE, p_clv=0.01, outlook=0.03)
AGAINST = replace(CLOSE, p_value=0.01, clv=-0.02, clv_low=-0.03, clv_high=-0.01, p_clv=1.0)


def verdict(*terms):
    return str(Verdict(*terms))


@pytest.mark.parametrize(
    ("evidence", "tries", "lost", "grade"),
    [
        (Evidence(), 1, 0, "no bets"),
        (Evidence(bets=3), 1, 0, "too few bets"),
        (LUCKY, 1, 0, "could be luck"),
        (replace(LUCKY, bets=99), 1, 0, "too few bets"),
        (replace(LUCKY, p_value=0.049), 1, 0, "beyond luck"),
        (replace(LUCKY, p_value=0.05), 1, 0, "could be luck"),
        (replace(LUCKY, p_value=0.049), 2, 0, "could be luck"),
        (replace(LUCKY, p_value=0.049, bets=99), 1, 0, "edge? few bets"),
        (replace(LUCKY, p_value=0.049, roi=0.0), 1, 0, "no edge seen"),
        (LOSING, 1, 0.49, "loses"),
        (LOSING, 1, 0.5, "ruinous"),
        (replace(LOSING, bets=99), 1, 0, "too few bets"),
        (replace(LOSING, p_loss=0.05), 1, 0, "no edge seen"),
        (replace(LOSING, p_loss=0.05), 1, 0.5, "ruinous"),
        (CLOSE, 5, 0, "beats the close"),
        (CLOSE, 6, 0, "could be luck"),
        (CLOSE, 1, 0.5, "ruinous"),
        (replace(CLOSE, p_value=0.01), 1, 0, "beyond luck"),
        (replace(CLOSE, roi=-0.028), 1, 0, "beats the close"),
        (replace(CLOSE, roi=-0.03), 1, 0, "no edge seen"),
        (replace(CLOSE, roi=-0.01, p_loss=0.04), 1, 0, "loses"),
        (AGAINST, 1, 0, "disputed"),
        (replace(AGAINST, bets=50), 1, 0, "disputed"),
        (AGAINST, 6, 0, "could be luck"),
        (replace(AGAINST, clv_high=0.0), 1, 0, "beyond luck"),
        (replace(LUCKY, p_value=0.001, p_repeated=0.05), 1, 0, "could be luck"),
        (replace(LUCKY, p_value=0.001, p_repeated=0.049), 1, 0, "beyond luck"),
    ],
)
def test_each_grade_and_its_bounds(evidence, tries, lost, grade):
    assert Verdict(evidence, tried=tries, lost=lost).headline.grade == grade


def test_a_suspect_or_disputed_run_has_no_outlook():
    assert Verdict(AGAINST).outlook is Verdict(CLOSE, suspect=["A leak."]).outlook is None
    assert "outlook" not in verdict(AGAINST)
    lifted = Verdict(AGAINST, disputable=False)
    assert (lifted.headline.grade, lifted.outlook) == ("beyond luck", 0.03)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({}, "suggests an edge"),
        ({"roi": -0.1}, "promises more than the profit bears out"),
        ({"p_clv": 0.4, "clv_placebo": 0.029}, "credits its prices, not its picks"),
        ({"p_clv": 0.05}, "favours it, but by too little to show an edge"),
        ({"p_clv": 0.5, "clv_low": 0.0}, "is not clear"),
        ({"p_clv": 1, "clv_low": -0.03, "clv_high": 0.0}, "is not clear"),
        ({"p_clv": 1, "clv_low": -0.03, "clv_high": -0.01}, "is against it"),
    ],
)
def test_what_the_closing_line_says(changes, words):
    assert f"The closing line {words}:" in verdict(replace(CLOSE, **changes))


def test_only_a_profit_is_set_against_other_tries():
    assert "no edge is 20%; 36% for the best of these 2; 49% after 3 tries." in verdict(LUCKY, 2, 3)
    assert "no edge is 20%; 36% for the best of these 2." in verdict(LUCKY, 2, 2)
    assert "no edge is 20%." in verdict(LUCKY)
    assert "no edge is 99%." in verdict(LOSING, 2, 3)


def test_few_bets_are_pointed_out():
    assert "very little" not in verdict(LUCKY)
    assert "99 bets show very little" in verdict(replace(LUCKY, bets=99))
    assert "One bet shows very little" in verdict(replace(LUCKY, bets=1))


def test_a_chance_has_as_many_digits_as_it_needs():
    shown = list(map(chance, (0.00009, 0.0001, 0.01, 0.1, 0.99, 0.991)))
    assert shown == ["under 0.01%", "0.01%", "1.0%", "10%", "99%", "over 99%"]


@pytest.mark.parametrize(("wins", "edge", "bets"), [(20, 0.02, 15_000), (30, 0.05, 2500)])
def test_the_bets_needed_follow_from_the_variance_and_the_edge(wins, edge, bets):
    """At evens the variance is 1, so it takes (1.645 + 0.842)² / edge² bets, to two digits."""
    result = run("home", weekly(*[WON] * wins, *[LOST] * (40 - wins)), stake="fixed:3")
    evidence = weigh(result.bet_table, compounds=False)
    assert (evidence.edge_to_settle, evidence.bets_to_settle) == (edge, bets)


def stated(profits, odds):
    bets = bet_table(np.arange(len(profits)), odds)
    settled = {"stated": np.ones(len(profits), bool), "profit": np.array(profits, float)}
    return BreakEven(replace(bets, columns={**bets.columns, **settled}), np.ones(len(profits)))


def test_bets_at_stated_profits_are_redrawn_at_their_prices():
    assert stated([3] * 8 + [-1] * 12, 4.0).tail(12) == pytest.approx(binom.sf(7, 20, 0.25), 0.1)


def test_a_stated_loss_beyond_the_stake_widens_the_spread():
    assert sqrt(stated([-1], 2.0).variance) == pytest.approx(1)
    assert sqrt(stated([-3], 2.0).variance) == pytest.approx(3)


def test_a_free_bets_winnings_are_no_sign_of_skill():
    bets = run("home", weekly(*[WON] * 10, *[LOST] * 10, WON)).bet_table
    free = replace(bets, columns={**bets.columns, "stake": np.append(np.ones(20), 0)})
    assert weigh(free, compounds=False).p_value == pytest.approx(binom.sf(9, 20, 0.5), abs=0.02)


def test_the_variance_is_that_of_a_fair_bet_and_a_multiple_is_never_certain():
    assert BreakEven(bet_table(np.arange(3), 5.0), np.ones(3)).variance == pytest.approx(3 * 4)
    double = BreakEven(bet_table(np.arange(2), 2.0, bet=np.zeros(2, int)), np.ones(1))
    assert double.tail(100) == pytest.approx(1 / 10_001)


def test_a_trades_profit_was_as_likely_to_be_a_loss():
    bets = bet_table(np.arange(4), 2.0)
    traded = {"exit_odds": np.full(4, 1.6), "profit": np.full(4, 0.25)}
    fair = BreakEven(replace(bets, columns={**bets.columns, **traded}), np.ones(4))
    assert fair.tail(1) == pytest.approx(1 / 16, abs=0.01)


def test_the_variance_of_a_lay_a_double_and_a_book_that_cannot_break_even():
    lay = bet_table(np.arange(1), 5.0, lay=True)  # wins a quarter, four times in five
    assert BreakEven(lay, np.ones(1)).variance == pytest.approx(0.25)
    double = bet_table(np.arange(2), 2.0, bet=np.zeros(2, int))
    assert BreakEven(double, np.ones(1)).variance == pytest.approx(3)
    sure_loss = bet_table(np.zeros(3, int), 2.5, selection=np.arange(3))
    assert BreakEven(sure_loss, np.ones(3)).variance == pytest.approx(0, abs=1e-9)


def test_winning_every_bet_has_the_product_of_their_chances():
    assert BreakEven(bet_table(np.arange(30), 2.0), np.ones(30)).tail(30) == pytest.approx(0.5**30)
    lays = bet_table(np.arange(20), 5.0, lay=True)
    assert BreakEven(lays, np.ones(20)).tail(5) == pytest.approx(0.8**20, abs=0.004)

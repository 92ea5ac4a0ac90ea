import numpy as np
import pytest
from scipy.stats import binom

from backtester import Bet, run
from benchmarks.calibration import LONG, bet_table, called_beyond_luck, p_value
from tests.small import DREW, LOST, WON, always, matches, prices, weekly


@pytest.mark.parametrize("bets", [40, 1000])
def test_the_lower_tail_is_the_binomials(bets):
    wins = int(binom.ppf(0.03, bets, 0.2))
    found = p_value(bet_table(np.arange(bets), 5.0), 5.0 * wins - bets, lower=True)
    assert found == pytest.approx(binom.cdf(wins, bets, 0.2), rel=0.1)


def test_fair_histories_at_long_prices_are_seldom_called_losers():
    assert 0.02 < called_beyond_luck(400, 310, LONG, lower=True) < 0.07


def test_a_sure_loss_and_a_lost_bank_are_said():
    assert run("home", weekly(*[WON, DREW, LOST] * 40)).verdict.startswith("It loses, by more")
    ruined = run("home", weekly(*[WON, DREW, WON, LOST] * 30), stake="percent:23")
    assert ruined.verdict.startswith("It lost 96% of its bank.")


def test_an_arbitrage_is_not_asked_for_more_bets_but_a_partial_cover_is():
    played = weekly(*(row | prices("B365", 2.1, 4.2, 4.2) for row in [WON, DREW, LOST, WON]))
    sure = run(always(Bet("home", weight=2), Bet("draw"), Bet("away")), played)
    assert sure.verdict.startswith("Not luck: it is an arbitrage")
    assert sure.bets_to_settle is None
    for bets in ([Bet("home", weight=2), Bet("draw")], [Bet("home"), Bet("draw"), Bet("away")]):
        assert "arbitrage" not in run(always(*bets), played).verdict


def test_a_bust_bank_stops_betting():
    result = run("home", weekly(*[LOST] * 9), stake="percent:95")
    assert (result.bets, result.counts) == (3, {"refused: not enough cash": 6})


def test_a_default_bank_that_grew_says_so_with_the_largest_stake():
    played = weekly(LOST, LOST, LOST)
    assert "largest stake was 400.00" in str(run("home", played, stake="fixed:400"))
    assert "grew" not in str(run("home", played, stake="fixed:400", bank=10_000))


@pytest.mark.parametrize(("date", "stale"), [("19/07/2025", False), ("26/07/2025", True)])
def test_stale_prices_of_pinnacle_get_a_caution(date, stale):
    played = matches({"Date": date} | prices("PS", 2.1, 3.6, 4.0))
    assert ("stale" in str(run("home", played, odds="PS"))) == stale
    assert "stale" not in str(run("home", played, odds="B365"))


def test_a_compounding_plan_is_judged_by_shares_of_its_bank():
    """The late losses are far larger in money than the early wins, but no larger as shares."""
    played = weekly(*[WON] * 14, *[LOST] * 6)
    level, compounding = run("home", played), run("home", played, stake="percent:30")
    assert level.p_value == pytest.approx(binom.sf(13, 20, 0.5), abs=0.01)
    assert compounding.p_value == level.p_value


def test_break_even_is_at_the_price_after_commission():
    result = run("home", weekly(*[WON] * 15, *[LOST] * 5), commission="50%")
    assert result.p_value == pytest.approx(binom.sf(14, 20, 1 / 1.5), abs=0.015)

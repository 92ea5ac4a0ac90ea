"""The terms on which a pick is confirmed."""

import pytest

from backtester.datasets.bets.recorded_bet import ADVISED, Leg, RecordedBet
from backtester.runs.journal.terms import Terms


@pytest.mark.parametrize(
    ("bookmaker", "rate"), [("Kalshi", 0.02), ("Polymarket", 0.02), ("BFE", 0.02), ("Bet365", 0)]
)
def test_a_pick_keeps_its_commission_at_any_exchange(bookmaker, rate):
    leg = Leg("2024-01-06", "A", "B", "home", None, "back", 2.0)
    pick = RecordedBet((leg,), 10, 0.02, "KALSHI", ADVISED)
    assert Terms(bookmaker=bookmaker).on(pick).commission == rate

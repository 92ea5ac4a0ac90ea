"""A market that no other source file knows of is read, bet, settled and judged."""

import pandas as pd
import pytest

from backtester import Bet, load, run, simulate
from tests.small import always


def test_its_prices_are_read_and_its_bets_settled_and_judged():
    rows = pd.DataFrame(
        {"date": pd.date_range("2023-08-05", periods=4, freq="7D"), "home": "A", "away": "B"}
    )
    prices = {"odds_home": 2.0, "odds_draw": 3.5, "odds_away": 4.0}
    prices |= {
        "odds_home_over_1.5": 2.1,
        "odds_home_under_1.5": 1.7,
        "away_over_0.5": 1.5,
        "away_under_0.5": 2.5,
    }
    prices |= {"closing_odds_home_over_1.5": 1.9, "closing_odds_home_under_1.5": 1.9}
    played = load(rows.assign(home_goals=[2, 3, 2, 1], away_goals=[0, 1, 4, 1], **prices))
    over = run(always(Bet("home-over")), played)
    assert over.ledger["profit"].tolist() == pytest.approx([1.1, 1.1, 1.1, -1])
    assert over.clv == pytest.approx(0.05)
    chance = 1 / 2.1
    assert over.p_value == pytest.approx(chance**4 + 4 * chance**3 * (1 - chance), abs=0.02)
    assert run(always(Bet("away-under", line=0.5)), played).profit == pytest.approx(-1.5)


def test_the_simulated_league_prices_it():
    result = run(always(Bet("away-over")), simulate(seasons=2))
    assert (result.bets, result.clv_coverage) == (760, 1)
    assert -0.07 < result.clv < -0.04

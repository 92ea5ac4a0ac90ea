import math

import numpy as np
import pytest

from backtester import BacktestError, Forecast, Strategy, run, simulate
from backtester.analysis.breakdowns import BREAKDOWNS
from backtester.analysis.forecasts import calibration, confusion, rps
from tests.small import DREW, LOST, WON, matches


class Steady(Strategy):
    def forecast(self, fixture):
        return Forecast(probabilities=(0.2, 0.3, 0.5), among=("away", "draw", "home"))


def test_rps_gives_the_known_values(formulas):
    for case in formulas["rps"]["cases"]:
        assert rps(np.array(case["p"]), np.eye(3)[case["outcome"]]) == pytest.approx(case["rps"])


def test_scores_are_compared_with_the_markets_on_priced_matches_alone():
    result = run(Steady(), matches(WON, DREW, LOST | {"B365H": None}))
    assert result.rps == pytest.approx((0.145 + 0.145 + 0.445) / 3)
    assert result.compared_rps == pytest.approx(0.145)
    assert result.log_loss == pytest.approx(-math.log(0.5 * 0.3) / 2)
    assert confusion(result.forecast_table, "pick") == {"home": {"home": 1, "draw": 1, "away": 1}}
    bands = [(band.stated, band.happened) for band in calibration(result.forecast_table)]
    assert bands == [(0.2, 0), (0.3, 0.5), (0.5, 0.5)]


def test_echoing_the_market_scores_as_the_market_does():
    class Echo(Strategy):
        def forecast(self, fixture):
            return Forecast(probabilities=fixture.fair())

    result = run(Echo(), simulate(seasons=1))
    own, market = (
        (getattr(result, p + n) for n in ("rps", "log_loss", "accuracy")) for p in ("", "market_")
    )
    assert list(own) == pytest.approx(list(market))


@pytest.mark.parametrize("by", BREAKDOWNS)
def test_every_breakdown_adds_up_to_the_whole(by):
    result = run("random", simulate(leagues=2, seasons=2, teams=8), odds="best:PS,avg")
    totals = result.by(by)[["bets", "wins", "profit"]].sum() / (2 if by == "team" else 1)
    assert list(totals) == pytest.approx([result.bets, result.wins, result.profit])


def test_a_breakdown_puts_each_bet_in_its_group():
    result = run("favourite", matches(WON, LOST | {"B365H": 4, "B365A": 1.99}))
    assert result.by("price:1.5,2,3")["profit"].to_dict() == pytest.approx(
        {"1.5 to 2": 0.99, "2 to 3": 1}
    )
    with pytest.raises(BacktestError, match='Did you mean "season"'):
        result.by("seasons")

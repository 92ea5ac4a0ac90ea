import io

import pytest
from matplotlib.figure import Figure

from backtester import BacktestError, Bet, Forecast, compare, run
from tests.small import LOST, WON, Always, always, weekly


def axes():
    return Figure().subplots()


def test_a_result_draws_its_profit_and_drawdown():
    result = run("home", weekly(WON, WON, LOST), bank=8)
    assert result.plot(ax=axes()).lines[0].get_ydata().tolist() == [0, 1, 2, 1]
    assert result.plot("drawdown", axes()).lines[0].get_ydata() == pytest.approx([0, 0, 0, -0.1])


def test_a_comparison_draws_each_run_that_bet_and_names_stay_text():
    odd = type(r"_$\nonsense{$", (Always,), {"bets": (Bet("draw"),)})
    drawn = compare(["home", odd, always()], weekly(WON, LOST)).plot()
    assert [text.get_text() for text in drawn.get_legend().get_texts()] == ["home", odd.__name__]
    drawn.figure.savefig(io.BytesIO())


def test_calibration_needs_probabilities():
    class Sure(Always):
        def forecast(self, fixture):
            return Forecast("home", (0.75, 0.125, 0.125))

    played = weekly(WON, LOST)
    line = run(Sure, played).plot("calibration", axes()).lines[0]
    assert line.get_xydata().tolist() == [[0.125, 0.25], [0.75, 0.5]]
    with pytest.raises(BacktestError, match="no forecasts with probabilities"):
        run("home", played).plot("calibration")
    with pytest.raises(BacktestError, match="profit"):
        run("home", played).plot("profits")

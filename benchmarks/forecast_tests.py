"""How often the tests of forecasts find a difference on simulated leagues where there is none."""

from collections import Counter
from dataclasses import replace

import numpy as np

from backtester import simulate
from backtester.analysis.forecast_tests import added_to_market, gap_p_value
from backtester.analysis.forecasts import Stated
from backtester.market.offers import Offers
from backtester.market.table import Table


def noisy(chances, noise, random):
    blurred = chances * np.exp(random.normal(0, noise, chances.shape))
    return blurred / blurred.sum(axis=1, keepdims=True)


def truth_of(league):
    """The league's matches, with the truth as both the forecast and the market."""
    outcome = (1 - np.sign(league.home_goals - league.away_goals)).astype(int)
    slates = Table({"offered": Offers.of(league).clock.offered}, {})
    answers = np.tile(np.arange(3), (len(league), 1))
    return Stated(slates, answers, league.truth, league.truth, np.eye(3, dtype=bool)[outcome])


def false_alarms(known, histories, market_noise=0.0):
    """Redraw the results, for two equally noisy models and a market that knows all they do."""
    random, alarms, slates = np.random.default_rng(0), Counter(), known.table["offered"]
    for _ in range(histories):
        true = random.multinomial(1, known.own).astype(bool)
        market = noisy(known.own, market_noise, random)
        one, other = (
            replace(known, own=noisy(known.own, 0.2, random), market=market, true=true)
            for _ in range(2)
        )
        alarms["RPS"] += gap_p_value(slates, one.rps() - other.rps()) < 0.05
        alarms["log loss"] += gap_p_value(slates, one.log_loss() - other.log_loss()) < 0.05
        alarms["adds to the market"] += added_to_market(one)[1] < 0.05
    return {name: count / histories for name, count in alarms.items()}


def main():
    for seasons in (1, 5):
        known = truth_of(simulate(seasons=seasons))
        print(f"{len(known):,} matches:", false_alarms(known, 2000))
        found = false_alarms(known, 500, market_noise=0.1)["adds to the market"]
        print(f"  found where the market has half the model's noise: {found:.1%}")


if __name__ == "__main__":
    main()

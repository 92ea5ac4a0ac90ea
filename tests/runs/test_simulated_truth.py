"""On the simulated league the truth is known, so the right answers are too."""

import numpy as np
import pytest

from backtester import Bet, Strategy, compare, run, simulate


def oracle(league):
    class Oracle(Strategy):
        def on_fixture(self, fixture):
            chances = zip(fixture.odds._fields, league.truth[fixture.id], fixture.odds, strict=True)
            for selection, probability, odds in chances:
                if probability * odds > 1:
                    yield Bet(selection, probability)

    return Oracle()


def test_the_true_probabilities_profit_where_an_edge_is_planted():
    league = simulate(leagues=20, edge=0.1)
    result = run(oracle(league), league)
    assert result.roi_low < 0.1 < result.roi_high
    assert result.claimed_edge == pytest.approx(0.1, abs=0.01)
    assert result.clv_low > 0
    assert result.verdict.startswith("Unlikely to be luck")


def test_the_baselines_lose_about_the_margin():
    league = simulate(leagues=20)
    for result in compare(["home", "draw", "away", "favourite", "random"], league):
        margin = 1 - (result.ledger["odds"] * result.ledger["market_probability"]).mean()
        assert 0.02 < margin < 0.1
        assert result.roi == pytest.approx(-margin, abs=0.025)


def test_joint_kelly_grows_the_bank_at_least_as_fast_as_any_other_plan():
    plans = [
        "joint-kelly:1",
        "kelly:1",
        "kelly:0.5",
        "kelly",
        "percent:2",
        "fixed:10",
        "to-win:20",
        "unit-kelly",
    ]
    growth = []
    for seed in range(30):
        league = simulate(leagues=4, seasons=1, edge=0.2, seed=seed)
        results = compare(oracle(league), league, stake=plans, bank=1000)
        growth.append([np.log(max(result.final_bank, 1e-9) / 1000) for result in results])
    assert np.mean(growth, axis=0).argmax() == 0

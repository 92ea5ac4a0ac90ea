import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtester import Strategy, load, run, simulate
from backtester.market.score_grids import GridTarget, ScoreGrids, fit_grids
from backtester.market.selections import MARKETS, selection_named
from benchmarks.implied_grid import handicap_gaps
from tests.small import matches, prices

FITTED = [selection_named(*each) for each in (("home",), ("draw",), ("over", 2.5))]


@given(st.floats(0.4, 3.5), st.floats(0.3, 3), st.floats(-0.2, 0.05))
def test_three_probabilities_give_their_grid_back(home, away, rho):
    grid = ScoreGrids.of(*np.array([[home], [away], [rho]]))
    found = fit_grids(1, [GridTarget(each, np.arange(1), grid.chance(each)) for each in FITTED])
    assert found.dense() == pytest.approx(grid.dense(), abs=1e-4)


def asked(played, question, **settings):
    class Asks(Strategy):
        def on_fixture(self, fixture):
            self.answer = question(fixture)

    return run(Asks(), played, **settings).strategy.answer


def test_a_chance_is_the_sources_own_where_it_quotes_and_its_grids_elsewhere():
    played = matches(prices("PS", 2, 4, 4) | {"P>2.5": 2, "P<2.5": 2})
    wanted = [
        ("home",),
        ("dnb-home",),
        ("over",),
        ("over", 1.5),
        ("under", 1.5),
        ("handicap-home", -0.5),
    ]
    home, dnb, over, more, fewer, half = asked(played, lambda f: [f.chance(*w) for w in wanted])
    assert (home, dnb, over, half, more + fewer) == pytest.approx(
        (0.5, 2 / 3, 0.5, 0.5, 1), abs=1e-4
    )
    assert 0.72 < more < 0.78
    scores = asked(played, lambda f: [f.chance(n) for n in MARKETS["correct-score"].outcomes])
    assert sum(scores) == pytest.approx(1)
    assert 0.38 < asked(played, lambda f: f.chance("ht-draw")) < 0.46
    assert np.isnan(
        asked(played, lambda f: [f.chance("corners-over", 9.5), f.chance("home", source="WH")])
    ).all()


def test_the_net_price_is_after_slippage_and_commission():
    def question(fixture):
        return (
            fixture.price("home"),
            fixture.net_price("home"),
            fixture.net_price("draw", side="lay"),
        )

    found = asked(matches({}), question, slippage="5%", commission="10%")
    assert found == pytest.approx((2, 1 + 0.9 * 0.9, 1 + 3.2 / 0.9))


@pytest.mark.parametrize("name", ["blend:min_edge=0", "sharp-value:min_edge=0,markets=all"])
def test_value_strategies_measure_their_edge_after_costs(name):
    league = simulate(seasons=2, teams=12, edge=0.1)
    ledger = run(name, league, odds="max", commission="5%", slippage="1%").ledger
    assert len(ledger) > 3
    assert (ledger["probability"] * (1 + 0.95 * (ledger["odds"] - 1)) > 1).all()


def test_sharp_value_bets_any_quoted_market_and_line():
    ledger = run("sharp-value:markets=all,min_edge=0", simulate(seasons=4), odds="max").ledger
    assert {"totals", "handicap", "correct-score"} <= set(ledger["market"])
    assert ledger[ledger["market"] == "totals"]["line"].nunique() > 1


def test_the_grid_prices_pinnacles_closing_handicap(shared):
    gaps = handicap_gaps(load(shared / "data/site/mmz4281/2[34]??/*.csv"))
    assert len(gaps) > 8000
    assert gaps.mean() < 0.005

import pickle
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from backtester import Bet, Forecast, Strategy, compare, run, saved_run, simulate, sweep
from backtester.analysis import too_good
from backtester.analysis.price_fit import misfit
from backtester.market.quotes import QuoteKey
from tests.small import WON, always, matches, weekly

OUTCOMES = ("home", "draw", "away")


@cache
def league(seasons=3):
    return simulate(seasons=seasons)


def misread(change, seasons=3):
    """The league, with other average prices in its last season."""
    good = league(seasons)
    quotes, last = good.quotes[QuoteKey("avg")], good.season == good.season.max()
    prices = np.where(last[:, None], change(quotes.prices), quotes.prices)
    return replace(good, quotes={**good.quotes, QuoteKey("avg"): replace(quotes, prices=prices)})


def with_draws_at(chance):
    def change(prices):
        sides = 1 / prices * (1, 0, 1)
        return 0.95 / (sides / sides.sum(axis=1, keepdims=True) * (1 - chance) + (0, chance, 0))

    return change


@pytest.mark.parametrize(
    ("change", "cause"),
    [(with_draws_at(0.1), "corners"), (with_draws_at(0.42), "half-time"), (np.fliplr, "swapped")],
)
def test_one_misread_season_among_many_is_named_with_its_cause(change, cause):
    (reason,) = run("home", misread(change, seasons=12)).suspect
    assert "2024/25" in reason
    assert cause in reason


def test_a_suspect_run_says_so_first_in_every_view_and_after_saving(backtest, tmp_path):
    both = compare(["draw", "home"], misread(with_draws_at(0.1), seasons=1), save=True)
    draw = both[0]
    assert draw.p_value < 0.001
    assert draw.verdict.startswith(f"Do not trust this run. {draw.suspect[0]}")
    assert (
        saved_run(1).to_dict()["suspect"]
        == pickle.loads(pickle.dumps(draw)).suspect
        == draw.suspect
    )
    shown = backtest("show", 1, "--html", tmp_path / "page.html").out
    swept = sweep("strategies/short_home.py", misread(np.fliplr), {"max_odds": [3, 9]})
    page = (tmp_path / "page.html").read_text("utf-8")
    for view in (draw, draw._repr_html_(), both, both._repr_html_(), shown, page, swept.verdict):
        assert "Do not trust this run." in str(view)
        assert "nlikely to be luck" not in str(view)


def test_small_samples_of_honest_prices_fit():
    random = np.random.default_rng(0)
    for size in (1, 5, 20, 50, 200):
        fair = random.dirichlet((4, 3, 3), size * 200)
        outcome = (random.random((len(fair), 1)) > fair.cumsum(axis=1)).sum(axis=1)
        assert misfit(fair, outcome, np.arange(len(fair)) // size, str) is None
    assert run("home", weekly(*[WON] * 8)).suspect == []


class Hindsight(Strategy):
    """Its probabilities are the market's, moved a little towards the result."""

    betting = True
    results: tuple = ()

    def chances(self, fixture):
        return 0.9 * np.array(fixture.fair()) + 0.1 * (np.arange(3) == self.results[fixture.id])

    def forecast(self, fixture):
        return None if self.betting else Forecast(probabilities=tuple(self.chances(fixture)))

    def on_fixture(self, fixture):
        value = self.chances(fixture) * fixture.odds
        if self.betting and value.max() > 1:
            yield Bet(OUTCOMES[value.argmax()])


def without_closing_prices(full):
    return replace(
        full, quotes={k: full.quotes[k] for k in full.quotes if k[1:] == ("1x2", "pre-match")}
    )


@pytest.mark.parametrize("betting", [True, False])
@pytest.mark.parametrize("prices", ["both", "pre-match", "closing"])
def test_look_ahead_is_suspect_with_or_without_bets_or_a_closing_line(betting, prices):
    data = without_closing_prices(league(1)) if prices == "pre-match" else league(1)
    results = tuple((1 - np.sign(data.home_goals - data.away_goals)).tolist())
    result = run(Hindsight(betting=betting, results=results), data, closing=prices == "closing")
    (reason,) = result.suspect
    assert "look-ahead" in reason
    assert ("bets made" if betting else "forecasts") in reason


@pytest.mark.parametrize("edge", [0.05, 0.3])
@pytest.mark.parametrize("closed", [True, False])
def test_a_planted_edge_is_not_suspect(edge, closed):
    planted = simulate(leagues=3, edge=edge)
    result = run("sharp-value", planted if closed else without_closing_prices(planted))
    assert result.roi > 0
    assert result.suspect == []


@pytest.mark.parametrize(("odds", "far"), [(205, True), (3.2, True), (1.2, True), (2.3, False)])
def test_a_stated_price_far_from_the_markets_is_suspect(odds, far):
    suspect = run(always(Bet("home", odds=odds)), matches(WON)).suspect
    assert [f"{odds:.2f} for home in Home 00 v Away 00" in s for s in suspect] == [True] * far


def test_one_lost_lay_of_a_long_shot_does_not_hide_a_leak():
    shock = {"B365H": 60, "B365D": 17, "B365A": 1.08}

    class Knowing(Strategy):
        def on_fixture(self, fixture):
            yield Bet("home", side="lay") if fixture.odds.home > 50 else Bet("home")

    rows = [shock, *[WON] * 60]
    result = run(Knowing, weekly(*rows))
    assert result.bets == len(rows)
    assert "look-ahead" in too_good.profit_beyond_skill(result.bet_table, too_good.Skill())

import pickle
from dataclasses import replace

import numpy as np
import pytest

from backtester import Bet, run
from backtester.datasets.inventory import inventory
from backtester.datasets.simulated.league import simulate
from backtester.errors import BacktestError
from backtester.market.offers import Offers
from backtester.market.quotes import QuoteKey
from backtester.market.selections import MARKETS, NAMES
from tests.small import always


@pytest.fixture(scope="module")
def large():
    return simulate(leagues=10)


def expectations(matches, source="avg", closing=False):
    quotes = matches.quotes[QuoteKey(source, "1x2", "closing" if closing else "pre-match")]
    return quotes.prices * matches.truth[quotes.rows] - 1


@pytest.mark.parametrize("teams", [2, 3, 5, 20, 24, 39, 40])
def test_every_side_hosts_every_other_once_a_season_and_never_plays_twice_a_day(teams):
    matches = simulate(leagues=2, seasons=2, teams=teams)
    pairings = set(zip(matches.season, matches.home, matches.away, strict=True))
    assert len(pairings) == len(matches) == 4 * teams * (teams - 1)
    assert (matches.home != matches.away).all()
    outings = set(zip(np.tile(matches.date, 2), [*matches.home, *matches.away], strict=True))
    assert len(outings) == 2 * len(matches)
    assert matches.date.max() < np.datetime64("2025-07-01")


def test_matches_and_names_are_in_order(large):
    order = np.lexsort((large.away, large.home, large.league, large.kickoff))
    assert (order == np.arange(len(large))).all()
    assert list(large.teams) == sorted(set(large.teams))
    assert list(large.leagues) == sorted(set(large.leagues))
    assert "simulated" in large.origin


def test_a_seed_fixes_the_prices_whatever_order_they_are_read_in():
    first, second = (
        simulate(seasons=1, teams=4),
        pickle.loads(pickle.dumps(simulate(seasons=1, teams=4))),
    )
    for key in list(first.quotes)[::-7]:
        assert (first.quotes[key].prices == second.quotes[key].prices).all()
        quotes = first.quotes[key]
        assert MARKETS[key.market].usable(quotes.prices, quotes.lines, quotes.lay).all()
    assert (first.home_goals != simulate(seasons=1, teams=4, seed=1).home_goals).any()


@pytest.mark.parametrize(("seed", "edge"), [(0, 0), (1, 0.15), (2, 1)])
def test_the_inventory_needs_no_prices_to_count_the_quotes(seed, edge):
    matches = simulate(seasons=2, teams=10, seed=seed, edge=edge)
    latest = matches.where(matches.season == 2024)
    assert inventory(latest) == inventory(replace(latest, quotes=dict(latest.quotes)))


def test_results_follow_the_true_probabilities(large):
    happened = np.sign(large.home_goals - large.away_goals)[:, None] == [1, 0, -1]
    assert large.truth.sum(axis=1) == pytest.approx(1)
    for rows in (large.truth[:, 0] < 0.3, large.truth[:, 0] > 0.6):
        assert happened[rows].mean(axis=0) == pytest.approx(
            large.truth[rows].mean(axis=0), abs=0.015
        )


def test_without_an_edge_average_prices_are_not_worth_taking(large):
    assert -0.07 < expectations(large).mean() < -0.045
    assert expectations(large).clip(0).mean() < 0.0005


def test_a_planted_edge_has_its_size_and_leaves_the_sharp_bookmaker_alone():
    planted = simulate(edge=0.15)
    best = expectations(planted).max(axis=1)
    assert (abs(best - 0.15) < 0.005).mean() == pytest.approx(0.2, abs=0.03)
    assert expectations(planted).mean() < -0.04
    assert (expectations(planted, "PS") == expectations(simulate(), "PS")).all()


def test_the_sharp_bookmaker_and_the_close_are_nearer_the_truth(large):
    def error(source, closing):
        implied = (
            1 / large.quotes[QuoteKey(source, "1x2", "closing" if closing else "pre-match")].prices
        )
        return abs(implied / implied.sum(axis=1, keepdims=True) - large.truth).mean()

    assert error("PS", True) < error("PS", False) < error("B365", False)


@pytest.mark.parametrize(
    "selection", [name for name in NAMES if "score" not in name] + ["score-1-1"]
)
def test_every_market_is_priced_and_loses_about_the_margin(large, selection):
    result = run(always(Bet(selection)), large)
    assert result.bets > 0.95 * len(large)
    assert -0.11 < result.roi < -0.02


def test_the_exchange_lays_a_little_above_its_back_prices(large):
    backs, lays = (
        run(always(Bet("draw", side=s)), large, odds="BFE").ledger for s in ("back", "lay")
    )
    assert (lays["odds"] / backs["odds"]).between(1.001, 1.1).all()


def test_its_history_of_prices_sharpens_towards_kick_off():
    league = simulate(leagues=2)
    books = (Offers.of(league, "B365", hours * 3600).book() for hours in (96, 24, 1))
    errors = [abs(book.fair - league.truth[book.rows]).mean() for book in books]
    assert errors == sorted(errors, reverse=True)


@pytest.mark.parametrize("option", [{"teams": 1}, {"seasons": 0}, {"edge": -1}, {"seed": -1}])
def test_impossible_settings_are_refused(option):
    with pytest.raises(BacktestError, match=next(iter(option))):
        simulate(**option)

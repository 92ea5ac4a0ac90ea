"""A run that beats the closing line by far more than the sharp prices promised is suspect."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from backtester import Bet, Multiple, Strategy, run, saved_run, simulate
from backtester.analysis.too_good import clv_beyond_skill
from tests.small import DREW, LOST, WON, always, prices, weekly

FORESAW = "foresaw the market's moves"
SIDES = {">2.5": 1.95, "<2.5": 1.95, "AHH": 1.95, "AHA": 1.95}


def moving(gain, count=120, spread=0.02, sharp=True, **others):
    """Matches in which the chances of home, over and the home handicap rise by that share."""
    rows = []
    for n in range(count):
        chance = 0.5 * (1 + gain + spread * (-1) ** n)
        pair = 1 / chance, 1 / (1 - chance)
        row = [WON, DREW, WON | {"FTHG": 3}, LOST][n % 4] | {"AHh": -0.5, "AHCh": -0.5}
        row |= prices("B365", 1.95, 3.9, 3.9) | prices("PSC", pair[0], 2 * pair[1], 2 * pair[1])
        row |= {f"B365{name}": price for name, price in SIDES.items()}
        row |= {f"PC{name}": price for name, price in zip(SIDES, pair * 2, strict=True)}
        if sharp:
            row |= prices("PS", 2, 4, 4) | {f"P{name}": 2 for name in SIDES}
        rows.append(row | others | {"Date": f"{1 + n % 28:02}/{1 + n // 28:02}/2023"})
    return weekly(*rows)


def foresaw(strategy, played, **terms):
    return FORESAW in " ".join(run(strategy, played, odds="B365", **terms).suspect)


@pytest.mark.parametrize(
    "bet",
    [
        *(Bet("home"), Bet("over"), Bet("handicap-home"), Bet("dnb-home"), Bet("home", close=True)),
        *(Bet("under", side="lay"), Bet("draw-or-away", side="lay")),
    ],
)
def test_foreseeing_the_close_is_suspect_in_every_market_and_a_small_gain_is_not(bet):
    assert foresaw(always(bet), moving(0.14))
    assert not foresaw(always(bet), moving(0.04))


def test_the_reason_gives_both_figures_and_is_saved():
    result = run("home", moving(0.14, **prices("Avg", 2, 3.7, 3.7)), odds="B365", save=True)
    (reason,) = saved_run(result.id).suspect
    assert "worth +11.2%, where the sharp prices at the offer promised -2.5%" in reason


def test_it_takes_a_hundred_bets_and_a_clear_gain():
    assert foresaw("home", moving(0.14, 100))
    assert not foresaw("home", moving(0.14, 99))
    assert not foresaw("home", moving(0.07, spread=0.2))


def test_the_best_of_many_must_be_clearer():
    result = run("home", moving(0.08, spread=0.1), odds="B365")
    assert result.suspect
    assert not replace(result, best_of=100).suspect


def test_there_is_no_check_without_a_sharp_price_or_a_known_moment():
    assert not foresaw("home", moving(0.14, sharp=False))
    assert not foresaw(always(Bet("home", odds=1.95)), moving(0.14))


def test_siding_with_the_average_against_a_mistaken_sharp_price_is_not_suspect():
    assert not foresaw("home", moving(0.14, **prices("Avg", 1.7, 4.4, 4.4)))


def test_a_multiple_is_judged_by_its_legs():
    class Doubles(Strategy):
        def on_slate(self, fixtures):
            for pair in pairwise(fixtures):
                yield Multiple(*((each, Bet("home")) for each in pair))

    assert not foresaw(Doubles(), moving(0.04, 168))
    assert foresaw(Doubles(), moving(0.14, 168))


def test_the_others_on_a_bank_do_not_hide_it():
    (reason,) = run(["home", "away"], moving(0.14), odds="B365", together=True).suspect
    assert reason.startswith("home: ")
    assert FORESAW in reason


@pytest.mark.parametrize("terms", [{}, {"at": "72h"}])
def test_an_edge_that_the_sharp_prices_show_is_not_suspect(terms):
    result = run("sharp-value", simulate(seasons=4, edge=0.2), odds="B365", **terms)
    assert result.bets > 100
    assert result.clv > 0.1
    assert not np.isnan(result.bet_table["sharp_probability"]).any()
    assert clv_beyond_skill(result.bet_table) is None

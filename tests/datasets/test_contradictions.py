"""Quotes that the rest of their match shows to be back to front."""

import numpy as np
import pytest

from backtester.datasets.faults import Kind
from backtester.datasets.loading import load, read_dataset
from backtester.datasets.merging import contradictions
from tests.small import book

HEAD = "date,home,away,home_goals,away_goals"
MATCH = "2023-09-16,A,B,2,0"
RIGHT, SWAPPED = "2,3.5,4", "4,3.5,2"


def kept(write, **books):
    head = ",".join(f"{code}H,{code}D,{code}A" for code in books)
    dataset = read_dataset(write(f"{HEAD},{head}", ",".join([MATCH, *books.values()])))
    assert {fault.kind for fault in dataset.faults} <= {Kind.CONTRADICTED}
    assert len(dataset.faults) + len(dataset.matches.quotes) == len(books)
    return {key.source for key in dataset.matches.quotes}


def test_a_bookmaker_that_mirrors_the_others_is_dropped(write):
    assert kept(write, B365=RIGHT, WH=RIGHT, BW=SWAPPED) == {"B365", "WH"}


def test_of_two_that_mirror_each_other_neither_is_trusted(write):
    assert kept(write, B365=RIGHT, BW=SWAPPED) == set()


def test_a_mere_difference_or_a_move_by_the_close_is_kept(write):
    assert len(kept(write, B365="1.3,5.5,9", WH="1.3,5.5,9", BW="2.9,3.2,2.5")) == 3
    assert len(kept(write, B365=RIGHT, WHC=SWAPPED, BWC=SWAPPED)) == 3


def test_a_swapped_bookmaker_is_found_in_a_row_for_each(write):
    rows = (f"{MATCH},{n},{SWAPPED if n == 'C' else RIGHT}" for n in "ABC")
    matches = load(write(f"{HEAD},bookmaker,odds_home,odds_draw,odds_away", *rows))
    assert book(matches, "max").prices.tolist() == [[2, 3.5, 4]]


@pytest.mark.parametrize("quote", ["1.9,1.95", "1.9,", ",1.95"])
def test_a_handicap_that_contradicts_the_1x2_prices_is_dropped(write, quote):
    rows = (f"2023-09-16,A{line},B{line},2,0,1.15,7.5,17,{line},{quote}" for line in (2, -2))
    head = f"{HEAD},odds_home,odds_draw,odds_away,handicap_line,ah_home,ah_away"
    matches = load(write(head, *rows))
    assert matches.quotes["OWN", "handicap", "pre-match"].lines.tolist() == [-2]
    assert matches.left_out == {"quotes": 1}
    assert "line 2" in matches.notices[0]


def test_the_handicaps_constants_fit_real_prices(shared):
    matches = load(shared / "data/site")
    result, handicap = book(matches).prices, book(matches, market="handicap")
    home, _, away = result[handicap.rows].T
    known = ~np.isnan(home)
    terms = np.column_stack([np.log(away / home), handicap.lines])[known]
    log_odds = np.log(handicap.back.price[:, 1] / handicap.back.price[:, 0])[known]
    constants = contradictions.PER_SUPREMACY, contradictions.PER_GOAL
    assert np.linalg.lstsq(terms, log_odds)[0] == pytest.approx(constants, abs=0.03)

"""Prices from one file and scores from another as one match, and never two matches as one."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtester.datasets.faults import Kind
from backtester.datasets.loading import load, read_dataset
from backtester.datasets.merging.merger import Merger
from backtester.datasets.merging.swapped_sides import with_sides_swapped
from backtester.datasets.parsing.formats.tables import read_tables
from backtester.datasets.parsing.reader import read_part
from backtester.datasets.reading import Reading
from backtester.errors import BacktestError
from backtester.market.quotes import QuoteKey, Quotes, When
from backtester.market.selections import MARKETS

SCORES = "date,home,away,home_goals,away_goals"
PRICES = "date,home,away,odds_home,odds_draw,odds_away"


def part_of(*lines):
    import pandas as pd

    header, *rows = (line.split(",") for line in lines)
    (table,) = read_tables(pd.DataFrame(rows, columns=header), lambda _: [])
    return read_part(table, Reading())


@pytest.mark.parametrize("day", ["12", "13", "14"])
def test_sources_join_within_a_day_in_either_order_of_sides(write, day):
    scores = write(SCORES, "2022-08-13,A,B,2,0", name="scores.csv")
    prices = write(
        f"{PRICES},handicap_line,ah_home,ah_away,home_shots,away_shots",
        f"2022-08-{day} 01:00,B,A,4,3.5,2,0.5,1.8,2.1,3,9",
        name="prices.csv",
    )
    dataset = read_dataset([scores, prices])
    matches = dataset.matches
    assert (len(matches), matches.describe(0), dataset.faults) == (1, "A v B", [])
    assert str(matches.kickoff[0]) == f"2022-08-{day}T01:00:00"
    assert (matches.home_goals[0], matches.statistics["home_shots"][0]) == (2, 9)
    assert matches.quotes["OWN", "1x2", "pre-match"].prices.tolist() == [[2, 3.5, 4]]
    handicap = matches.quotes["OWN", "handicap", "pre-match"]
    assert (handicap.lines.tolist(), handicap.prices.tolist()) == ([-0.5], [[2.1, 1.8]])


@pytest.mark.parametrize(
    ("files", "count"),
    [
        ([["13,A,B,1,0"], ["14,B,A,0,1"]], 1),
        ([["13,A,B,1,0"], ["14,B,A,1,0"]], 2),  # two scores
        ([["13,A,B,1,0"], ["15,A,B,,"]], 2),  # two days
        ([["13,A,B,1,0", "14,A,B,1,0"]], 2),  # one file has both
        ([["13,A,B,1,0", "14,B,A,,"], ["14,B,A,,"]], 2),
        ([["13,A,B,1,0", "15,A,B,1,0"], ["14,A,B,,"]], 3),  # it could be either
    ],
)
def test_two_real_matches_are_never_joined(write, files, count):
    paths = [
        write(SCORES, *(f"2022-08-{row}" for row in rows), name=f"{n}.csv")
        for n, rows in enumerate(files)
    ]
    assert len(load(paths)) == count


def test_another_league_of_the_same_clubs_stays_apart_and_another_name_for_one_does_not(write):
    days, pairs = ["13", "20", "27"], ["A,B", "A,C", "B,C"]
    men = [f"2022-08-{day},{pair},1,0,Men" for day, pair in zip(days, pairs, strict=True)]
    men = write(f"{SCORES},league", *men, name="men.csv")
    for others, count in ((["B,A", "B,C", "C,A"], 6), (pairs, 3)):
        rows = [f"2022-08-{int(d) + 1},{p},2,3.5,4,X" for d, p in zip(days, others, strict=True)]
        assert len(load([men, write(f"{PRICES},league", *rows)])) == count


@given(
    market=st.sampled_from(list(MARKETS.values())),
    home=st.integers(0, 6),
    away=st.integers(0, 6),
    quarters=st.integers(1, 14),
)
def test_a_swapped_price_still_pays_on_what_it_paid_on(market, home, away, quarters):
    prices = np.arange(len(market.outcomes))[None] + 2.0
    lines = np.array([quarters / 4]) if market.lines else None
    quotes = {QuoteKey("OWN", market.name): Quotes(np.array([0]), prices, lines, lay=prices + 1)}
    part = replace(part_of(SCORES, f"2022-08-13,A,B,{home},{away}"), quotes=quotes)

    def shares(part):
        ((key, quotes),) = part.quotes.items()
        line = np.nan if quotes.lines is None else quotes.lines
        return {
            (price, quotes.lay[0, n]): MARKETS[key.market].share(n, *part.goals.T, line).item()
            for n, price in enumerate(quotes.prices[0])
        }

    assert shares(with_sides_swapped(part, np.array([True]))) == shares(part)


def test_a_matchs_lines_all_come_from_its_best_file(write):
    header = f"{SCORES},totals_line,odds_over,odds_under"
    old = write(header, "2022-08-13,A,B,,,1.5,1.3,3.5", "2022-08-13,C,D,,,1.5,1.3,3.5", name="a")
    rows = ["A,B,1,0,2.5,1.9,1.9", "A,B,1,0,3.5,3.5,1.3", "C,D,1,0,,,"]
    new = write(header, *(f"2022-08-13,{row}" for row in rows), name="b")
    quotes = load([old, new]).quotes["OWN", "totals", "pre-match"]
    assert (quotes.rows.tolist(), quotes.lines.tolist()) == ([0, 0, 1], [2.5, 3.5, 1.5])


def test_prices_labelled_by_minutes_before_move_with_the_real_kick_off():
    times = np.array(["2022-08-12T23:00"], "datetime64[s]")
    key = QuoteKey("BFE", "1x2", When.TIMED)
    quotes = {key: Quotes(np.array([0]), np.array([[2, 3.5, 4]]), times=times)}
    labelled = replace(part_of(SCORES, "2022-08-13,A,B,1,0"), quotes=quotes, relative_times=True)
    matches = Merger([labelled, part_of(SCORES, "2022-08-12 22:00,A,B,,")]).matches()
    assert str(matches.quotes[key].times[0]) == "2022-08-12T21:00:00"


def test_names_that_differ_only_in_case_are_one_club(write):
    rows = ["13,M'gladbach,B,1,0", "20,B,M'gladbach,1,0", "27,M'Gladbach,C,1,0"]
    matches = load([write(SCORES, f"2022-08-{row}", name=f"{n}.csv") for n, row in enumerate(rows)])
    assert (matches.teams, matches.notices) == (("B", "C", "M'gladbach"), ())


@pytest.mark.parametrize(
    "lines",
    [
        ["league,alias,name", "V1,A,A Town"],
        ["Name;Notes;Alias", "A Town;since 1990;A"],
        ["country,theirs,ours", "Vale,A,A Town"],
        ["A,A Town"],
    ],
)
def test_an_alias_file_may_have_other_columns(write, lines):
    matches = load(write(SCORES, "2022-08-13,A,B,1,0"), aliases=write(*lines, name="names.csv"))
    assert (matches.teams, matches.aliases["a"]) == (("A Town", "B"), "A Town")


@pytest.mark.parametrize("lines", [["V1,A,A Town"], ["league,alias", "V1,A"]])
def test_a_league_is_never_taken_for_a_name(write, lines):
    with pytest.raises(BacktestError, match='Head two columns "alias" and "name"'):
        load(write(SCORES, "2022-08-13,A,B,1,0"), aliases=write(*lines, name="names.csv"))


def test_an_extra_column_finds_its_match_under_either_sources_date(write):
    data = [
        write(SCORES, "2022-08-13,A,B,1,0", "2022-08-13,C,D,1,0", name="scores.csv"),
        write(PRICES, "2022-08-14 01:00,A,B,2,3.5,4", name="prices.csv"),
    ]
    extra = write("date,home,away,home_votes", "2022-08-13,A,B,7", "2022-08-13,D,C,5", name="x")
    dataset = read_dataset(data, extra=extra)
    assert str(dataset.matches.extras["home_votes"].values.tolist()) == "[nan, 7.0]"
    assert [fault.kind for fault in dataset.faults] == [Kind.UNMATCHED]


def test_what_another_file_makes_good_is_not_said_to_be_lacking(write):
    scores = write(f"{SCORES},city", "2022-08-13,A,B,2,0,Ely", name="scores.csv")
    prices = write(f"{PRICES},city", "2022-08-13,A,B,2,3.5,4,Ely", name="prices.csv")
    assert "has no prices" in " ".join(load(scores).notices)
    assert "has no scores" in " ".join(load(prices).notices)
    assert load([scores, prices]).notices == ()


def test_a_wanted_league_keeps_the_prices_of_a_file_that_names_it_otherwise(write):
    scores = write(f"league,{SCORES}", "E0,2022-08-13,A,B,1,0", "E1,2022-08-13,C,D,1,1")
    prices = write(
        f"league,{PRICES}",
        "EPL,2022-08-13,A,B,2,3.5,4",
        "Championship,2022-08-13,C,D,3,3,3",
        name="prices.csv",
    )
    matches = load([scores, prices], league="e0")
    assert (matches.leagues, matches.teams) == (("E0",), ("A", "B"))
    assert [each.prices.tolist() for each in matches.quotes.values()] == [[[2, 3.5, 4]]]


def test_a_wanted_league_takes_nothing_from_another_with_the_same_clubs(write):
    men = ["2022-08-13,A,B,1,0", "2022-08-20,B,C,1,0", "2022-08-27,C,A,1,0"]
    women = ["2022-08-13,A,B,5,5", "2022-08-20,C,A,1,0", "2022-08-27,B,C,1,0"]
    path = write(f"league,{SCORES}", *(f"M,{m}" for m in men), *(f"W,{w}" for w in women))
    dataset = read_dataset(path, league="W")
    assert (dataset.matches.home_goals.tolist(), dataset.faults) == ([5, 1, 1], [])

"""A column is a price only when all of its heading says so, and then in any market."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtester import Bet, load, run
from backtester.datasets.faults import Kind
from backtester.datasets.loading import read_dataset
from backtester.datasets.parsing import price_names
from backtester.datasets.parsing.price_names import price_name, source_code
from backtester.errors import BacktestError
from backtester.market.market import Lines, Market
from backtester.market.selections import SELECTIONS
from tests.small import always

HEAD = "date,home,away,home_goals,away_goals,odds_home,odds_draw,odds_away"
MATCH = "2023-09-16,A,B,2,1,2,3.5,4"


def meaning(heading):
    if (name := price_name(heading)) is None:
        return None
    marks = sorted(name.marks & {"closing", "lay"})
    line = [] if name.line is None else [f"{name.line:g}"]
    return " ".join(
        [source_code(name.bookmaker), name.market.outcomes[name.outcome], *line, *marks]
    )


@pytest.mark.parametrize(
    ("heading", "expected"),
    [
        ("odds_ft_home_team_win", "OWN home"),
        ("ODDSHOME", "OWN home"),
        ("Odd_X_HT", "OWN ht-draw"),
        ("Odd_Over05_HT", "OWN ht-over 0.5"),
        ("Under_FT_2_5", "OWN under 2.5"),
        ("over 2,25", "OWN over 2.25"),
        ("over-1.5", "OWN over 1.5"),
        ("Odd_Corners_Over105", "OWN corners-over 10.5"),
        ("corners_under_10", "OWN corners-under 10"),
        ("AH_Home_neg_1_5", "OWN handicap-home -1.5"),
        ("ah_home_+0.25", "OWN handicap-home 0.25"),
        ("Odd_CS_1x2_Lay", "OWN score-1-2 lay"),
        ("CS_2_1", "OWN score-2-1"),
        ("CS_Goleada_H", "OWN score-other-home"),
        ("Odd_DC_12", "OWN home-or-away"),
        ("Double_Chance_Draw_or_Away_Back", "OWN draw-or-away"),
        ("draw_no_bet_2", "OWN dnb-away"),
        ("odds_away_kickoff", "OWN away closing"),
        ("pinnacle_btts_no_close", "PS btts-no closing"),
        ("B365C>2.5", "B365 over 2.5 closing"),
        ("Bet365 1", "B365 home"),
    ],
)
def test_headings_that_name_a_price(heading, expected):
    assert meaning(heading) == expected


@pytest.mark.parametrize(
    "heading",
    [
        *("Odd_Corners_H", "EH_Home_1", "my_odds_home", "ID_Home", "p_home", "odds_home_live"),
        *("over_25_percentage_pre_match", "odds_2nd_half_home", "odds_ht_ft_home", "CS_4_0"),
        *(
            "odds_cards_over_3.5",
            "ah_home_ht_0.5",
            "over_2.3",
            "odds_home_1h",
            "ah-home-1",
            "ah" * 50,
        ),
    ],
)
def test_headings_that_name_something_else(heading):
    assert meaning(heading) is None


@given(
    selection=st.sampled_from(SELECTIONS),
    form=st.sampled_from(["odds_{}", "{}", "closing_odds_{}", "B365_{}", "{} lay", "ACME_{}"]),
    spell=st.sampled_from([str, str.upper, lambda text: text.replace("-", "_")]),
    quarters=st.integers(2, 12),
)
def test_every_selection_is_read_under_its_own_name(selection, form, spell, quarters):
    line = quarters / 4 if selection.market.lines else None
    name = price_name(form.format(spell(selection.name) + (f"_{line}" if line else "")))
    assert (name and name[:3]) == (None if "ACME" in form else selection._replace(line=line))


def test_a_new_market_needs_no_word_of_its_own_here(monkeypatch):
    sides = Market(
        "away-cards", {"away-cards-over": max, "away-cards-under": min}, lines=Lines(0.5, 8)
    )
    monkeypatch.setitem(price_names.MARKETS, sides.name, sides)
    assert meaning("B365_away_cards_o15_close") == "B365 away-cards-over 1.5 closing"


def quotes(write, head, *rows, **options):
    lines = [f"{MATCH.replace('A,B', f'A{n},B{n}')},{row}" for n, row in enumerate(rows)]
    matches = load(write(f"{HEAD},{head}", *lines), **options)
    return {
        key: found for key, found in matches.quotes.items() if key != ("OWN", "1x2", "pre-match")
    }


def test_lines_lays_and_markets_that_lack_an_outcome(write):
    head = "odds_over_1.5,odds_over_2.5,odds_under_2.5,lay_over_2.5,odds_over_3.5,cs_2_1"
    dataset = read_dataset(write(f"{HEAD},{head}", f"{MATCH},1.3,2,1.9,2.1,0,9"))
    totals = dataset.matches.quotes["OWN", "totals", "pre-match"]
    assert (totals.lines.tolist(), dataset.faults) == ([1.5, 2.5], [])
    np.testing.assert_equal(totals.prices, [[1.3, np.nan], [2, 1.9]])
    np.testing.assert_equal(totals.lay, [[np.nan, np.nan], [2.1, np.nan]])
    bets = always(Bet("over", line=1.5), Bet("score-2-1"), Bet("score-0-0"))
    assert run(bets, dataset.matches).profit == pytest.approx(8.3)


def test_a_lay_price_under_the_back_price_costs_the_quote(write):
    dataset = read_dataset(write(f"{HEAD},lay_home,lay_draw,lay_away", f"{MATCH},1.9,3.6,4.2"))
    assert (dict(dataset.matches.quotes), dataset.faults[0].kind) == ({}, Kind.QUOTE)


def test_football_datas_layout_needs_whole_quotes(write):
    head = "Div,Date,HomeTeam,AwayTeam,FTHG,FTAG,B365>2.5,B365<2.5,P>2.5,FAIRH,FAIRD,FAIRA"
    dataset = read_dataset(write(head, "E0,13/09/2022,A,B,1,0,1.9,,1.9,2,3.5,4"))
    assert (dict(dataset.matches.quotes), len(dataset.faults)) == ({}, 1)


@pytest.mark.parametrize(
    "head",
    [
        "ah_home_-1,ah_away_-1,ah_home_+1,ah_away_+1",
        "ah_home_-1,ah_away_+1,ah_home_+1,ah_away_-1",
    ],
)
def test_an_away_handicap_is_headed_by_either_sides_line(write, head):
    (found,) = quotes(write, head, "3,1.4,1.2,4.5").values()
    assert (found.lines.tolist(), found.prices.tolist()) == ([-1, 1], [[3, 1.4], [1.2, 4.5]])


def test_flags_chances_and_counts_are_no_prices(write):
    head = "btts_yes,over_2.5,under_3.5,ht_home,ht_away,handicap_line,away_handicap"
    assert quotes(write, head, "1,55.5,0.7,2,2,-1.5,1.5", "0,48,0.6,3,2,0.5,-0.5") == {}


@pytest.mark.parametrize("head", [HEAD, "Date,HomeTeam,AwayTeam,FTHG,FTAG,B365H,B365D,B365A"])
def test_prices_that_are_not_read_are_named(write, head):
    matches = load(write(f"{head},ah_home,ah_away,odds_red_card", f"{MATCH},1.9,1.9,5"))
    assert "not read as prices: ah_home, ah_away, odds_red_card." in matches.notices[0]


def test_any_price_can_be_named_with_column(write):
    columns = {"ACME_odds_btts_yes": "a", "closing_odds_corners_over": "b", "corners_line": "c"}
    columns |= {"odds_handicap_home_+1": "x +1", "odds_score_2_1": "x -1"}
    found = quotes(write, "a,b,c,x -1,x +1", "1.8,1.9,9.5,9,1.2", columns=columns)
    assert {key: np.nanmax(each.prices) for key, each in found.items()} == {
        ("ACME", "btts", "pre-match"): 1.8,
        ("OWN", "corners", "closing"): 1.9,
        ("OWN", "correct-score", "pre-match"): 9,
        ("OWN", "handicap", "pre-match"): 1.2,
    }
    with pytest.raises(BacktestError, match="no kind of column"):
        quotes(write, "a", "1.8", columns={"corners_home_odds": "a"})


def test_an_old_extra_league_file_holds_closing_prices(write):
    head = "Country,League,Season,Date,Time,Home,Away,HG,AG,Res,PH,PD,PA"
    rows = [
        f"Brazil,Serie A,2012,{day}/05/2012,22:30,{rest},2,3.5,4"
        for day, rest in [(19, "A,B,1,1,D"), (26, "B,A,,,")]
    ]
    found = {key.when: each.rows.tolist() for key, each in load(write(head, *rows)).quotes.items()}
    assert found == {"closing": [0], "pre-match": [1]}

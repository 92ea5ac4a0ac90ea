"""Tables with a row for each price."""

import random

import pytest

from backtester import BacktestError, load

WIDE = "date,home,away,home_goals,away_goals"
MATCH = "2024-08-17,Alder,Birch,2,1"
THREE = ("home,2.1", "draw,3.4", "away,3.6")


def priced(write, head, rows):
    return load(write(f"{WIDE},{head}", *(f"{MATCH},{row}" for row in rows)))


@pytest.mark.parametrize(
    ("head", "rows", "wide_head", "wide_row"),
    [
        ("selection,price", THREE, "odds_home,odds_draw,odds_away", "2.1,3.4,3.6"),
        (
            "bookmaker_key,market_key,outcome_name,price",
            ["pinnacle,h2h,Birch,3.6", "pinnacle,h2h,Alder,2.1", "pinnacle,h2h,Draw,3.4"],
            "pinnacle_home,pinnacle_draw,pinnacle_away",
            "2.1,3.4,3.6",
        ),
        (
            "outcome,pinnacle,closing_odds",
            ["1,2.1,2", "X,3.4,3.5", "2,3.6,4"],
            "pinnacle_1,pinnacle_x,pinnacle_2,closing_odds_1,closing_odds_x,closing_odds_2",
            "2.1,3.4,3.6,2,3.5,4",
        ),
        (
            "market,selection,line,odds",
            ["totals,Over,1.5,1.3", "totals,Under,1.5,3.4", "ou_2.5,over,,1.9", "BTTS,Yes,,1.8"],
            "odds_over_1.5,odds_under_1.5,odds_over_2.5,odds_btts_yes",
            "1.3,3.4,1.9,1.8",
        ),
        (
            "selection,side,price",
            ["over 2.5,back,1.9", "over 2.5,lay,1.95"],
            "odds_over_2.5,lay_over_2.5",
            "1.9,1.95",
        ),
        (
            "price_type,selection,price",
            [f"closing,{row}" for row in THREE],
            "closing_odds_1,closing_odds_x,closing_odds_2",
            "2.1,3.4,3.6",
        ),
    ],
)
def test_the_rows_are_the_same_as_a_wide_table(write, contents, head, rows, wide_head, wide_row):
    assert contents(priced(write, head, rows)) == contents(priced(write, wide_head, [wide_row]))


@pytest.mark.parametrize("heading", ["line", "point"])
@pytest.mark.parametrize("sign", [1, -1])
def test_an_away_handicap_may_be_its_own_or_the_home_sides(write, contents, heading, sign):
    rows = [
        "Alder,-0.5,2.1",
        f"Birch,{-0.5 * sign},1.8",
        "Alder,0.5,1.3",
        f"Birch,{0.5 * sign},3.6",
    ]
    found = priced(write, f"market,selection,{heading},price", [f"spreads,{row}" for row in rows])
    wide = priced(write, "handicap_line,ah_home,ah_away", ["-0.5,2.1,1.8", "0.5,1.3,3.6"])
    assert contents(found) == contents(wide)


def test_a_quote_has_the_time_of_its_latest_price_in_any_order_of_rows(write, contents):
    rows = [f"{row},2024-08-16 {h}:00:0{n}" for h in (10, 12) for n, row in enumerate(THREE)]
    times = [f"2.1,3.4,3.6,2024-08-16 {hour}:00:02" for hour in (10, 12)]
    wide = contents(priced(write, "odds_home,odds_draw,odds_away,odds_time", times))
    for seed in range(5):
        random.Random(seed).shuffle(rows)
        assert contents(priced(write, "selection,price,captured_at", rows)) == wide


def test_one_column_of_teams_does_not_make_the_prices_closing(write, contents):
    rows = (f"2024-08-17,Alder v Birch,2-1,{row}" for row in THREE)
    found = load(write("date,match,score,selection,price", *rows))
    assert contents(found) == contents(priced(write, "selection,price", THREE))


def test_two_prices_for_one_selection_ask_what_tells_them_apart(write):
    rows = [f"{row}{n},2024-08-1{n} 10:00" for n in range(1, 5) for row in THREE]
    with pytest.raises(BacktestError, match=r"second price.*odds_time=NAME"):
        priced(write, "selection,price,wann", rows)
    path = write(f"{WIDE},Tipp,Kurs,wann", *(f"{MATCH},{row}" for row in rows))
    found = load(path, columns={"selection": "Tipp", "odds": "Kurs", "odds_time": "wann"})
    assert {len(quotes.rows) for quotes in found.quotes.values()} == {4}


def test_prices_of_another_period_or_market_are_named_and_not_read(write, contents):
    rows = [*(f"1x2,,{row}" for row in THREE), "1x2,2nd half,home,2.6", "To qualify,,home,1.5"]
    found = priced(write, "market,period,selection,price", rows)
    assert contents(found) == contents(priced(write, "selection,price", THREE))
    assert "2nd half 1x2: home, To qualify: home" in " ".join(found.notices)


def test_the_case_of_a_bookmakers_name_does_not_split_its_quote(write):
    rows = [f"{name},{row}" for name, row in zip(("bwin", "Bwin", "BWIN"), THREE, strict=True)]
    assert "BWIN" in {key.source for key in priced(write, "book,selection,price", rows).quotes}


def test_a_list_of_bets_gives_no_prices(write):
    assert not priced(write, "selection,odds,stake", [f"{row},10" for row in THREE]).quotes
    assert not priced(write, "selection,odds", ["over 2.5,1.9"]).quotes


def test_a_real_log(shared):
    found = load(shared / "data/exports/row-per-price.csv")
    assert len(found) == 76
    assert {key.when.name for key in found.quotes} == {"TIMED"}


@pytest.mark.parametrize(
    ("heading", "early", "late"), [("is_closing", "false", "true"), ("type", "open", "closing")]
)
def test_a_flag_or_a_word_under_any_heading_marks_closing_prices(write, heading, early, late):
    def moments(*marks):
        rows = [f"{price},{mark}" for mark in marks for price in THREE]
        return {key.when.name for key in priced(write, f"selection,odds,{heading}", rows).quotes}

    assert moments(late) == {"CLOSING"}
    assert moments(early, late) == {"PRE_MATCH", "CLOSING"}


def test_selections_are_named_even_where_none_is_understood(write):
    matches = priced(write, "selection,odds", ["thuis,2.1", "gelijk,3.4"])
    assert "are not read: thuis, gelijk" in " ".join(map(str, matches.notices))


def test_a_score_under_the_heading_result_is_kept(write):
    rows = (f"2024-08-17,Alder,Birch,2-1,{price}" for price in THREE)
    assert list(load(write("date,home,away,result,selection,odds", *rows)).home_goals) == [2]


def test_a_phase_of_the_competition_does_not_cost_the_prices(write):
    assert len(priced(write, "selection,odds,phase", [f"{p},Group A" for p in THREE]).quotes) == 1


@pytest.mark.parametrize("heading", ["seen_at", "time"])
def test_times_that_were_not_read_are_named(write, heading):
    rows = [f"{price},2024-08-17 15:50" for price in THREE]
    notices = priced(write, f"selection,odds,{heading}", rows).notices
    assert f"--column odds_time=NAME, choose from: {heading} (" in " ".join(map(str, notices))

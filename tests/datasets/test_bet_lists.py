"""The one reader of bets, and what its files come to through `tips` and through the journal."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtester import BacktestError, load, run
from backtester.datasets.bets.reader import read_bets
from backtester.datasets.bets.slip_words import understood, with_sides
from backtester.market.selections import SELECTIONS
from backtester.market.wording import in_words
from backtester.runs.journal import import_bets, journal

LISTS = Path(__file__).parent / "bet_lists"
RESULTS = load(LISTS / "results.csv")
ALIASES = {"Ashwick Town": "Ashwick", "Brindle Utd": "Brindle"}


def both(path, matches=RESULTS):
    import_bets(path)
    return run(f"tips:file={path}", matches), journal(matches).result


@pytest.fixture
def listed(tmp_path):
    def write(*lines):
        (tmp_path / "bets.csv").write_text("\n".join(lines), encoding="utf-8")
        return tmp_path / "bets.csv"

    return write


def test_a_spreadsheet_counts_what_cannot_be_settled_at_its_own_figures():
    for result in both(LISTS / "spreadsheet.csv"):
        assert (result.bets, result.staked) == (8, 105)
        assert result.profit == pytest.approx(47.8)
        ledger = result.ledger.set_index("odds")
        assert ledger.loc[[2.6, 6.0], "profit"].tolist() == pytest.approx([-3, -5])
        assert ledger.loc[[2.6, 6.0], "closing_probability"].isna().all()
        assert (ledger.loc[6.0, "selection"], ledger.loc[4.5, "side"]) == ("other", "lay")
    assert not journal().differences


def test_betfairs_statement_has_lays_twins_and_another_sport():
    tips, kept = both(LISTS / "betfair-settled.csv")
    assert (tips.bets, tips.profit) == (6, pytest.approx(-45))
    assert "line 7, A Server v B Returner" in tips.notes[0]
    assert (kept.bets, kept.profit) == (6, pytest.approx(-45))


def test_betfairs_statement_is_read_in_other_languages():
    lay, back, strange = read_bets(LISTS / "betfair-italian.csv").bets
    assert lay.legs[0][:7] == ("2023-10-07", "Elmstow", "Saint-Lô 04", "draw", None, "lay", 3.6)
    assert lay.stake == pytest.approx(26)
    assert back.legs[0][3:7] == ("under", 2.5, "back", 1.8)
    assert (strange.away, strange.legs[0].selection, strange.stated_profit) == ("Farrow", None, -5)


def test_a_statement_may_be_rearranged_and_a_sheet_of_its_shape_is_not_one(listed):
    lines = (LISTS / "betfair-settled.csv").read_text(encoding="utf-8-sig").splitlines()
    found = read_bets(listed(*(",".join([*line.split(",")[::-1], "Note"]) for line in lines)))
    assert (sum(bet.stated_profit for bet in found.bets), found.notices[0][-5:]) == (-45, "Note.")
    with pytest.raises(BacktestError, match="no row"):
        read_bets(listed(lines[0]))
    sheet = "Date,Event,Market,Selection,Odds,Stake (£),Liability (£),P/L,Result"
    (bet,) = read_bets(listed(sheet, "2023-09-16,A v B,1X2,A,3,10,10,20,Won")).bets
    assert bet.legs[0][3:7] == ("home", None, "back", 3)


def test_a_bet_that_gains_its_day_of_settlement_is_the_same_bet(listed):
    for settled in ("", "2023-09-16"):
        import_bets(listed("placed,settled,event,pick,odds", f"2023-09-12,{settled},A v B,X,3"))
    assert journal().total["open"] == 1


def test_a_handicap_column_is_not_passed_over():
    assert [result.profit for result in both(LISTS / "handicap-column.csv")] == [-1, -1]


def test_a_mistyped_price_is_named_and_not_paid():
    for result in both(LISTS / "price-typo.csv"):
        assert result.profit == pytest.approx(1.05)
        assert "line 2" in result.suspect[0]
        assert "205 against the market's 2.00" in result.suspect[0]


def test_other_spellings_are_suggested_and_the_aliases_of_the_data_apply():
    path = LISTS / "other-spellings.csv"
    tips, _ = both(path)
    for said in (tips.notes[-1], next(journal().notices(RESULTS))):
        assert '"Ashwick Town" may be "Ashwick"' in said
    renamed = load(LISTS / "results.csv", aliases=ALIASES)
    assert [result.profit for result in both(path, renamed)] == [2, 2]


@pytest.mark.parametrize(
    ("market", "selection", "meant"),
    [
        ("Match Result", "Leeds", ("home", None)),
        ("", "Hull City to win", ("away", None)),
        ("Double Chance", "Draw/Hull City", ("draw-or-away", None)),
        ("Double chance", "1X", ("home-or-draw", None)),
        ("Over/Under 2.5 Goals", "Over", ("over", 2.5)),
        ("", "U2.5", ("under", 2.5)),
        ("First Half Goals 0.5", "Over 0.5 Goals", ("ht-over", 0.5)),
        ("Asian Handicap", "Hull City +0.5 & +1.0", ("handicap-away", -0.75)),
        ("", "Leeds (-1)", ("handicap-home", -1)),
        ("", "Leeds 0", ("handicap-home", 0)),
        ("", "Hull City DNB", ("dnb-away", None)),
        ("Both teams to Score?", "No", ("btts-no", None)),
        ("Correct Score", "Any Other Away Win", ("score-other-away", None)),
        ("Correct Score", "2 - 1", ("score-2-1", None)),
        ("Team total", "Leeds over 1.5", ("home-over", 1.5)),
        ("Half Time/Full Time", "Leeds/Leeds", None),
        ("HT/FT", "Draw/Leeds", None),
        ("Half Time Score", "1 - 0", None),
        ("Correct Score", "4-1", None),
        ("Correct Score", "Hull City 2-1", None),
        ("Second half", "Leeds", None),
        ("Handicap Result", "Leeds -1", None),
        ("Leeds -1", "Leeds -1", None),
        ("Match Odds", "Leeds -1", None),
        ("Cards", "Over 3.5", None),
        ("Corners", "Leeds", None),
        ("Double chance", "Leeds", None),
        ("Over/Under 2.5 Goals", "Over 3.5", None),
        ("To Qualify", "Leeds", None),
        ("", "Leeds to win to nil", None),
        ("", "Leeds & over 2.5", None),
        ("", "Leeds win over 2.5", None),
        ("Result/Total goals", "Leeds/Over 2.5", None),
        ("", "Yes", None),
    ],
)
def test_a_slip_is_understood_whole_or_not_at_all(market, selection, meant):
    texts = (with_sides(text, ["Leeds"], ["Hull City"]) for text in (selection, market))
    assert understood(*texts) == meant


@given(st.sampled_from(SELECTIONS), st.integers(1, 20))
def test_every_selection_is_read_by_its_own_name_and_as_we_word_it(selection, quarters):
    line = selection.market.lines and 0.25 + quarters / 4
    for market in ("", selection.market.name):
        texts = (with_sides(text, ["A"], ["B"]) for text in (selection.name, market))
        assert understood(*texts, None, line) == (selection.name, line)
    said = in_words(selection.name, line, "back", "Leeds", "Hull")
    assert understood(with_sides(said, ["Leeds"], ["Hull"])) == (selection.name, line)


def test_other_kinds_of_bet_are_named_and_never_bet_as_a_single(listed):
    found = read_bets(
        listed(
            "Date,Match,Bet,Bet type,Sport,Free bet,Price,Stake,Result,Mood",
            "2023-09-16,Ashwick v Brindle,Ashwick,Double,Football,,4,10,Lost,sad",
            "2023-09-16,Ashwick v Brindle,Ashwick,Single,Hockey,,2,10,Won,",
            "2023-09-16,Ashwick v Brindle,Ashwick,Single,Football,yes,2,10,,",
            "2023-09-16,Ashwick v Brindle,Lay Ashwick,Single,Football,no,3,10,,",
            "Total,,,,,,,40,,",
        )
    )
    assert [bet.legs[0].selection for bet in found.bets] == [None, None, "home", "home"]
    assert [(bet.stake, bet.stated_profit) for bet in found.bets] == [
        *((10, -10), (10, 10), (0, None), (20, None))
    ]
    assert [n.split(": ")[1][:3] for n in found.notices] == ["Moo", "1 (", "2 ("]


@pytest.mark.parametrize(
    ("header", "cells", "stake", "commission"),
    [
        ("Stake (£),Commission", "£10,2", 20, 0.02),
        ("Liability,Commission", "10,0.05", 10, 0.05),
        ("Stake,Commission", "12,0.24", 24, 0.02),
        ("Stake,Liability", ",7", 7, None),
        ("Stake,Exit Odds", "10,", 20, None),
        ("Stake,Commission (£)", "20,1.00", 40, 0.05),
        ("Stake,Commission", "4,£0.08", 8, 0.02),
        ("Stake,Commission Rate", "10,1.8", 20, 0.018),
        ("Stake,Commission,Result", "12,0.12,Half won", 24, 0.02),
    ],
)
def test_a_lays_stake_is_the_backers_unless_it_says_liability(
    listed, header, cells, stake, commission
):
    path = listed(f"date,event,pick,side,odds,{header}", f"2023-09-16,A v B,draw,lay,3,{cells}")
    (bet,) = read_bets(path).bets
    assert (bet.stake, bet.commission) == (stake, pytest.approx(commission))


@pytest.mark.parametrize(
    ("header", "cell", "stake"),
    [
        *(("Free Bet", no, 10) for no in ("0.00", "£0.00", "0.00 GBP", "F", "no", "")),
        *(("Free Bet", yes, 0) for yes in ("10.00", "T", "yes")),
        ("Bet Type", "Risk free bet", 10),
        ("Bet Type", "Free bet", 0),
    ],
)
def test_only_a_free_bet_risks_nothing(listed, header, cell, stake):
    path = listed(
        f"date,event,pick,odds,stake,result,{header}", f"2023-09-16,A v B,draw,3,10,Lost,{cell}"
    )
    (bet,) = read_bets(path).bets
    assert (bet.stake, bet.stated_profit) == (stake, -stake)


@pytest.mark.parametrize(("each_way", "profit"), [("Yes", 4), ("No", 0)])
def test_p_is_a_place_for_an_each_way_bet_and_otherwise_a_push(listed, each_way, profit):
    path = listed(
        "date,event,pick,odds,stake,result,profit,each way",
        f"2023-09-16,A v B,draw,9,10,P,4,{each_way}",
    )
    assert read_bets(path).bets[0].stated_profit == profit


def test_a_void_bet_is_void_whatever_the_score(listed):
    path = listed(
        "date,event,pick,odds,result,profit",
        "2023-09-16,Ashwick v Brindle,home,2,Void,",
        "2023-09-23,Brindle v Corley,away,4,Lost,-£1.00",
    )
    assert [(result.bets, result.profit) for result in both(path)] == [(1, -1), (1, -1)]


def test_a_cash_out_needs_its_profit(listed):
    with pytest.raises(BacktestError, match=r"line 2.*needs its profit"):
        read_bets(listed("date,event,pick,odds,result", "2023-09-16,A v B,home,2,Cashed out"))

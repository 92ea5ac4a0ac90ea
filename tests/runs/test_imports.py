"""An import never overwrites, drops or doubles a bet."""

import os
import tempfile
from collections import Counter
from contextlib import suppress
from itertools import count
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backtester import BacktestError, load, picks
from backtester.runs.journal import (
    add_bet,
    amend,
    confirm,
    delete_picks,
    history,
    import_bets,
    journal,
    record,
    undo,
)

FILES = Path(__file__).parent / "imports"
RESULTS = load(FILES / "results.csv")
HEAD = "Date,Event,Selection,Odds,Stake"
BET = "Fenford v Dunford,Fenford"


def bring(name, **options):
    return import_bets(FILES / f"{name}.csv", matches=RESULTS, **options)


def total(*names):
    figures = journal(RESULTS).total
    return tuple(figures[name] for name in names or ("bets", "open"))


@pytest.fixture
def sheet(tmp_path):
    numbers = count()

    def imported(*lines, name=None, matches=RESULTS, **options):
        path = tmp_path / (name or f"{next(numbers)}.csv")
        path.write_text("\n".join(lines), encoding="utf-8")
        return import_bets(path, matches=matches, **options)

    return imported


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("names", "profit"),
    [
        (("morning", "evening"), 160.5),
        (("long-ids", "long-ids-resaved"), 48),
        (("first", "system-added"), 48),
        (("first", "reworded"), 48),
    ],
)
def test_each_pair_of_files_holds_three_bets(names, profit, order):
    for name in names[::order] * 2:
        bring(name)
    assert total("bets", "open", "profit") == (3, 0, profit)


def test_two_tipsters_bets_stay_apart():
    bring("tipster-a", system="a")
    bring("tipster-b", system="b")
    assert total("bets", "staked") == (5, 9)


def test_the_time_of_a_bet_ties_a_corrected_spelling_and_the_old_file_does_not_undo_it():
    for name in ("misspelt", "first", "misspelt"):
        bring(name)
    assert total() == (3, 0)


@pytest.mark.parametrize(("choice", "bets", "staked"), [("add", 3, 70), ("update", 2, 60)])
def test_a_row_that_may_be_either_stops_the_import_until_the_user_says(choice, bets, staked):
    bring("undecidable-1")
    with pytest.raises(BacktestError, match=r"(?s)line 3.*bet 1.*--update.*--add"):
        bring("undecidable-2")
    assert len(history()) == 1
    bring("undecidable-2", **{choice: True})
    bring("undecidable-2")
    assert total("bets", "staked") == (bets, staked)


def test_update_does_not_choose_between_two_bets(sheet):
    sheet(HEAD, f"2023-08-11,{BET},3.2,10", f"2023-08-11,{BET},3.3,20")
    with pytest.raises(BacktestError, match="not clear"):
        sheet(HEAD, f"2023-08-11,{BET},3.4,30", update=True)
    sheet(HEAD, f"2023-08-11,{BET},3.4,20", update=True)
    assert [each.bet.odds for each in journal().outcomes] == [3.2, 3.4]


def test_redo_does_not_bring_back_bets_that_were_imported_again():
    for _ in range(2):
        bring("first")
        undo()
    undo(1, redo=True)
    with pytest.raises(BacktestError, match="3 of its bets again"):
        undo(2, redo=True)
    assert total() == (3, 0)


def test_undo_does_not_take_bets_that_a_later_file_had_too():
    bring("morning")
    bring("evening")
    with pytest.raises(BacktestError, match="Undo that first"):
        undo(1)
    undo(2)
    undo(1)
    with pytest.raises(BacktestError, match="Redo that first"):
        undo(2, redo=True)


@pytest.mark.parametrize(("bookmaker", "bets"), [("Unibet", 4), ("B365", 3), (None, 3)])
def test_a_bet_added_by_hand_is_the_files_unless_its_bookmaker_is_another(bookmaker, bets):
    add_bet(
        ("Fenford v Dunford", "home"), odds=3.25, stake=10, date="2023-08-11", bookmaker=bookmaker
    )
    bring("first")
    assert total() == (bets, 0)


@pytest.mark.parametrize(
    ("heading", "first", "second", "bets"),
    [
        ("Bet ID", "0048213377", "48213377", 1),
        ("Bet ID", "310245678901", "310246000000", 1),
        ("Bet ID", "3102456789012345678", "3102456789012340000", 1),
        ("Bet ID", "310245678901", "310245678902", 2),
        ("Bet ID", "O/123/0001", "O/123/0002", 2),
        ("Bet ID", "1", "2", 1),
        ("Bet ID", "001", "002", 1),
        ("Bet ID", "4815162342108150", "4815162399887766", 2),
        ("ID", "1204", "1305", 1),
        ("Bookmaker", "William Hill", "WH", 1),
        ("Bookmaker", "Betfair", "Betfair Exchange", 1),
        ("Bookmaker", "", "Bet365", 1),
        ("Bookmaker", "Unibet", "Bet365", 2),
        ("System", "imported", "Value", 1),
        ("System", "value", "Value", 1),
        ("System", "Form", "Value", 2),
        ("Placed", "2023-08-11 18:22:41", "11/08/2023 18:22", 1),
        ("Placed", "2023-08-11 18:22:41", "", 1),
        ("Placed", "2023-08-11 18:22", "2023-08-11 18:23", 2),
        ("Time", "09:00", "20:30", 2),
        ("Time placed", "09:00", "20:30", 2),
    ],
)
def test_what_two_rows_state_makes_them_one_bet_or_two(sheet, heading, first, second, bets):
    for cell in (first, second, first, second):
        sheet(f"{HEAD},{heading}", f"2023-08-11,{BET},3.25,10,{cell}", date_order="dmy")
    assert total() == (bets, 0)


def test_a_vague_bet_stands_for_only_one_of_two_exact_ones(sheet):
    sheet(HEAD, f"2023-08-11,{BET},3.25,10")
    for bookmaker in ("Bet365", "Unibet"):
        sheet(f"{HEAD},Bookmaker", f"2023-08-11,{BET},3.25,10,{bookmaker}")
    sheet(f"{HEAD},Bookmaker", f"2023-08-11,{BET},3.25,10,", f"2023-08-11,{BET},3.25,10,Bet365")
    assert total() == (2, 0)


def test_a_sheet_dated_by_the_match_and_a_statement_dated_by_the_bet_are_one(sheet):
    sheet(HEAD, f"2023-08-12,{BET},3.25,10")
    sheet("Placed,Event,Selection,Odds,Stake", f"2023-08-11 18:22:41,{BET},3.25,10")
    assert total() == (1, 0)


def test_a_rounded_price_is_the_same_bet_and_does_not_reprice_it(sheet):
    for price in (1.625, 1.63):
        sheet(HEAD, f"2023-08-18,Dunford v Craneford,Dunford,{price},20")
    assert total("bets", "profit") == (1, 12.5)


@pytest.mark.parametrize(
    "changed", [f"{BET},3.3,10", f"{BET},3.25,12", "Fenfrod v Dunford,home,3.25,10"]
)
@pytest.mark.parametrize(
    ("head", "cells", "tied"),
    [
        ("Bet ID,Date", "310245678901,2023-08-11", True),
        ("Placed", "2023-08-12 12:00", True),
        ("Date", "2023-08-11 09:00", True),
        ("Bet ID,Date", "7,2023-08-11", False),
        ("Bet ID,Date", "3.10246E+11,2023-08-11", False),
        ("Kick-off", "2023-08-12 12:30", False),
        ("Date", "2023-08-12 12:30", False),
        ("Date", "2023-08-12 13:30", False),  # the kick-off, in another time zone
    ],
)
def test_only_an_id_or_the_time_of_the_bet_ties_a_correction(sheet, head, cells, tied, changed):
    head = f"{head},Event,Selection,Odds,Stake"
    sheet(head, f"{cells},{changed}")
    if tied:
        assert sheet(head, f"{cells},{BET},3.25,10").updated == 1
        assert total("bets", "profit") == (1, 22.5)
    else:
        with pytest.raises(BacktestError, match="Nothing was imported"):
            sheet(head, f"{cells},{BET},3.25,10")


def test_other_bets_of_the_same_minute_correct_nothing(sheet):
    for bet in (BET, "Fenford v Dunford,Over 2.5", "Alderford v Elderford,Draw"):
        sheet(HEAD, f"2023-08-11 18:22:41,{bet},3.25,10")
    assert len(journal().outcomes) == 3


@pytest.mark.parametrize("edited", [f"2023-08-10,{BET}", "2023-08-11,Fenford v Dunford,Draw"])
def test_a_date_or_selection_that_was_edited_in_a_known_file_is_asked_about(sheet, edited):
    other = "2023-08-11,Alderford v Elderford,Draw,3.5,10"
    sheet(HEAD, other, f"2023-08-11,{BET},3.25,10", name="log.csv")
    with pytest.raises(BacktestError, match="Nothing was imported"):
        sheet(HEAD, other, f"{edited},3.25,10", name="log.csv")
    assert sheet(HEAD, f"{edited},3.25,10").added == 1


def test_two_bare_dates_of_which_one_is_the_matchs_are_asked_about(sheet):
    sheet(HEAD, f"2023-08-12,{BET},3.25,10")
    with pytest.raises(BacktestError, match="Nothing was imported"):
        sheet(HEAD, f"2023-08-11,{BET},3.25,10")


def test_a_time_without_its_seconds_does_not_tie_quite_another_bet(sheet):
    first, second = f"2023-08-11 10:11:12,{BET},3.25,10", f"2023-08-11 10:11:40,{BET},3.2,25"
    sheet(HEAD, first)
    with pytest.raises(BacktestError, match="Nothing was imported"):
        sheet(HEAD, second.replace(":40", ""))
    sheet(HEAD, second.replace(":40", ""), update=True)
    sheet(HEAD, first, second)
    assert total("bets", "staked") == (2, 35)


def test_a_reworded_bet_that_we_do_not_understand_is_asked_about(sheet):
    sheet(HEAD, "2023-08-11,Fenford v Dunford,A Striker to score,4,5")
    assert sheet(HEAD, "2023-08-11,Fenford v Dunford,a striker to score,4,5").known == 1
    with pytest.raises(BacktestError, match="Nothing was imported"):
        sheet(HEAD, "2023-08-11,Fenford v Dunford,Anytime: A. Striker,4,5")


def test_a_multiple_added_by_hand_is_not_doubled_by_its_row(sheet):
    add_bet(
        ("Fenford v Dunford", "1"),
        ("Alderford v Elderford", "1"),
        odds=6,
        stake=5,
        date="2023-08-11",
    )
    lines = f"{HEAD},Type,P/L", f"2023-08-11,{BET},6,5,Double,25.5"
    with pytest.raises(BacktestError, match="may be bet 1"):
        sheet(*lines)
    sheet(*lines, update=True)
    sheet(*lines)
    assert total("bets", "profit") == (1, 25.5)


def test_an_older_file_takes_back_neither_a_result_nor_an_edit(sheet):
    def imported(result):
        return sheet(
            f"{HEAD},Result", f"2023-08-11,Elm v Fir,Elm,3,10,{result}", f"2023-08-11,{BET},3,10,"
        )

    for result in ("", "Lost", "Won"):
        done = imported(result)
    assert "from -10.00 to +20.00" in done.notices[-1]
    amend(2, stake=20)
    for result in ("", "Lost"):
        assert imported(result).known == 2
    assert total("bets", "profit") == (2, 60)
    delete_picks([2])
    assert "you deleted" in imported("Won").notices[-1]
    assert total("bets", "profit") == (1, 20)


def test_names_from_aliases_stay_when_the_file_is_read_without_them(sheet):
    lines = HEAD, "2023-08-11,The Fen v Dunford,The Fen,3.25,10"
    for aliases in (None, {"The Fen": "Fenford"}, None):
        sheet(*lines, aliases=aliases)
    assert total() == (1, 0)


def test_a_row_without_a_stake_or_a_selection_states_less(sheet):
    sheet("Date,Event,P/L", "2023-08-11,Fenford v Dunford,112.5")
    sheet(f"Bet ID,{HEAD}", f"88812345,2023-08-11,{BET},3.25,50")
    sheet("Bet ID,Date,Event,Selection,Odds,Result", f"88812345,2023-08-11,{BET},3.25,won")
    assert total("bets", "staked", "profit") == (1, 50, 112.5)


@pytest.mark.parametrize("ending", ["Cashed out,4", "Won,28.13"])
def test_the_word_won_does_not_replace_the_bookmakers_figure(sheet, ending):
    sheet(f"{HEAD},Result,P/L", f"2023-08-11,{BET},3.25,10,{ending}")
    sheet(f"{HEAD},Result", f"2023-08-11,{BET},3.25,10,won")
    assert total("profit") == (float(ending.split(",")[1]),)


def test_a_new_settlement_counts_after_an_amendment_and_update_restores_an_old_one(sheet):
    def profit(result, **options):
        sheet(f"{HEAD},Result", f"2023-08-11,{BET},3.25,10,{result}", **options)
        return total("profit")[0]

    assert [profit("won"), profit("lost"), profit("won")] == [22.5, -10, -10]
    assert profit("won", update=True) == 22.5
    amend(1, odds=3.3)
    assert [profit("won"), profit("void")] == pytest.approx([23, 0])


@pytest.mark.parametrize("dated", ["2023-08-12", "2023-08-12 12:30"])
def test_a_bet_dated_by_its_match_is_the_one_dated_by_its_placing(sheet, dated):
    for date in ("2023-08-11 18:22:41", dated, dated):
        sheet(HEAD, f"{date},{BET},3.25,10")
    assert total() == (1, 0)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Arsenal v Chelsea,Arsenal,1.9,10", "Arsenal v Porto,Arsenal,1.4,50"),
        ("Spurs v Wolves,X,3.4,10", "Tottenham v Wolverhampton,X,3.4,10"),
    ],
)
def test_the_time_alone_does_not_say_that_two_matches_are_one(sheet, first, second):
    sheet(HEAD, f"2023-08-11 18:22:41,{first}")
    with pytest.raises(BacktestError, match="Nothing was imported"):
        sheet(HEAD, f"2023-08-11 18:22:41,{second}")


def test_a_deleted_bet_stands_for_one_row_only_and_does_not_come_back_as_a_double(sheet):
    add_bet(("Fenford v Dunford", "home"), odds=3.25, stake=10, date="2023-08-11")
    delete_picks([1])
    sheet(HEAD, f"2023-08-11,{BET},3.25,10")
    with pytest.raises(BacktestError, match="not undone"):
        undo(2)
    delete_picks([2])
    for bookmaker in ("Bet365", "Unibet"):
        sheet(f"{HEAD},Bookmaker", f"2023-08-11,{BET},3.25,10,{bookmaker}")
    assert total() == (1, 0)


def test_a_pick_is_not_confirmed_after_its_statement_nor_recorded_twice_by_redo(sheet):
    chosen = picks("home", RESULTS, as_of="2023-08-18", stake="fixed:10")
    record(chosen)
    undo()
    record(chosen)
    with pytest.raises(BacktestError, match="not redone"):
        undo(1, redo=True)
    sheet(HEAD, "2023-08-18,Dunford v Craneford,Dunford,1.6,10")
    with pytest.raises(BacktestError, match="imported as bet 7"):
        confirm("all")
    assert confirm(4, odds=1.65)[0].odds == 1.65


# Real bets: few enough kinds that many are alike in all but their time, bookmaker or id.
MATCHES = [("Fenford", "Dunford"), ("Alderford", "Elderford")]
REAL_BETS = st.lists(
    st.tuples(
        st.sampled_from(MATCHES),
        st.sampled_from(["home", "over 2.5"]),
        st.sampled_from([2.25, 2.375]),
        st.sampled_from([10, 25]),
        st.sampled_from(["Bet365", "Unibet"]),
    ),
    min_size=1,
    max_size=6,
)
STEPS = st.lists(
    st.one_of(
        st.tuples(
            st.sets(st.integers(0, 5), min_size=1), st.sampled_from(["plain", "excel", "vague"])
        ),
        st.tuples(st.sampled_from(["undo", "redo"]), st.none() | st.integers(1, 4)),
    ),
    min_size=2,
    max_size=8,
)


def saved_as(style, bets, numbers):
    """A file of some of the bets. Each was placed in a minute of its own, and has its own id."""
    lines = ["Bet ID,Date,Event,Selection,Odds,Stake,Bookmaker"]
    for row, n in enumerate(sorted(numbers, reverse=style == "excel"), 1):
        (home, away), selection, odds, stake, bookmaker = bets[n]
        reference, placed = f"31024567890{n}", f"2023-08-11 18:2{n}:41"
        if style == "excel":
            reference, placed, odds = "3.10246E+11", f"11/08/2023 18:2{n}", f"{odds:.2f}"
        elif style == "vague":
            reference, bookmaker, selection = row, "", selection.replace("home", home).upper()
        lines.append(
            f"{reference},{placed},{home} vs {away},{selection},{odds},{stake},{bookmaker}"
        )
    return "\n".join(lines)


@settings(max_examples=120)
@given(REAL_BETS, STEPS)
def test_every_bet_is_there_once_after_any_imports_undos_and_redos(bets, steps):
    with tempfile.TemporaryDirectory() as home, mock.patch.dict(os.environ, BACKTESTER_HOME=home):
        files = {}  # the bets of the file behind each change
        for what, how in steps:
            if what in ("undo", "redo"):
                with suppress(BacktestError):
                    undo(how, redo=what == "redo")
            else:
                numbers = {n % len(bets) for n in what}
                (path := Path(home) / "bets.csv").write_text(saved_as(how, bets, numbers))
                import_bets(path, matches=RESULTS, date_order="dmy")
                files.setdefault(len(history()), numbers)
            standing = [files[change["id"]] for change in history() if not change["undone"]]
            kept = Counter(int((o.bet.placed or o.bet.row_date)[15]) for o in journal().outcomes)
            assert kept == Counter(set().union(*standing))
            assert what in ("undo", "redo") or numbers <= kept.keys()
            assert sum(o.bet.stake for o in journal().outcomes) == sum(bets[n][3] for n in kept)

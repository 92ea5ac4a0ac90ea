"""Many timed quotes for a match, from a user's own files."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backtester.datasets.faults import Kind
from backtester.datasets.loading import load, read_dataset
from backtester.market.quote_times import QuotesAt

HEADER = "date,home,away,home_goals,away_goals,odds_time,bookmaker,odds_home,odds_draw,odds_away"
KICKOFF = datetime(2024, 8, 18, 20)


def row(time, bookmaker="bet365", price=2.0, kickoff="18 20:00", score="1,0"):
    prices = f"{price},3.5,4" if price else ",,"
    return f"2024-08-{kickoff},A,B,{score},2024-08-18 {time},{bookmaker},{prices}"


def standing(matches, time, source="B365", market="1x2"):
    lead = (matches.kickoff[0] - np.datetime64(f"2024-08-18T{time}")).item().seconds
    found = QuotesAt(matches, lead, lead, True).of(market, source)
    column = "prices" if market == "1x2" else "lines"
    return [np.ravel(each)[0] for quotes in found for each in getattr(quotes, column)]


def test_rows_at_different_times_are_a_history_and_no_conflict(write):
    rows = [row("08:00", kickoff="18 19:30"), row("12:00", price=2.1), row("19:00", price=2.1)]
    dataset = read_dataset(write(HEADER, *rows, row("20:30", price=1.9)))
    matches = dataset.matches
    assert [fault.kind for fault in dataset.faults] == [Kind.LATE_QUOTE]
    assert matches.kickoff.tolist() == [KICKOFF]
    assert [standing(matches, time) for time in ("07:59", "11:59", "12:00")] == [[], [2], [2.1]]
    assert matches.quotes["B365", "1x2", "timed"].times[-1].item().hour == 19


@settings(max_examples=25)
@given(
    snapshots=st.lists(st.sets(st.sampled_from(["B365", "PS"])), min_size=2, max_size=4),
    minutes=st.sampled_from([5, 120]),
    stagger=st.sampled_from([0, 3, 50]),
    file_each=st.booleans(),
)
def test_a_quote_stands_just_while_the_latest_snapshot_has_it(
    write, snapshots, minutes, stagger, file_each
):
    def clock(snapshot, seconds):
        return (KICKOFF - timedelta(0, 36_000 - 60 * minutes * snapshot - seconds)).time()

    tables = [
        [row(clock(n, k * stagger), name) for k, name in enumerate(["WH", *sorted(names)])]
        for n, names in enumerate(snapshots)
    ]
    tables = tables if file_each else [[line for lines in tables for line in lines]]
    matches = load([write(HEADER, *lines, name=f"{n}.csv") for n, lines in enumerate(tables)])
    for n, names in enumerate(snapshots):
        assert {name for name in ("B365", "PS") if standing(matches, clock(n, 200), name)} == names
        assert standing(matches, clock(n, 0), "WH")


def test_a_bookmaker_that_is_read_minutes_later_does_not_lapse_meanwhile(write):
    rows = [row("10:00"), row("10:09", "PS"), row("14:00"), row("14:09", "PS", 2.1)]
    matches = load(write(HEADER, *rows))
    assert (standing(matches, "14:05", "PS"), standing(matches, "14:30")) == ([2], [2])


def test_a_file_for_each_bookmaker_says_nothing_of_the_others(write):
    files = [write(HEADER, row("10:00"), name="a"), write(HEADER, row("12:00", "PS"), name="b")]
    assert standing(load(files), "13:00") == [2]


@pytest.mark.parametrize("time", ["10:05", "15:00"])
def test_a_row_without_prices_ends_the_quote(write, time):
    matches = load(write(HEADER, row("10:00"), row(time, price=None)))
    assert (standing(matches, "10:04"), standing(matches, time)) == ([2], [])


def test_a_line_that_has_moved_is_gone(write):
    rows = ["10:00:00,2.5", "10:00:02,3.5", "12:00:00,2.75", "12:00:02,3.5"]
    header = "date,home,away,odds_time,totals_line,odds_over,odds_under"
    matches = load(write(header, *(f"2024-08-18 20:00,A,B,2024-08-18 {r},1.9,1.9" for r in rows)))
    lines = [standing(matches, time, "OWN", "totals") for time in ("11:00", "12:00:01")]
    assert lines == [[2.5, 3.5], [2.75, 3.5]]


def test_prices_from_after_the_kick_off_that_another_file_gives_are_dropped(write):
    prices = write(HEADER, *(row(time, kickoff="18", score=",") for time in ("10:00", "20:10")))
    dataset = read_dataset([prices, write(HEADER[:36], "2024-08-18 20:00,A,B,1,0", name="b.csv")])
    assert len(dataset.matches.quotes["B365", "1x2", "timed"]) == 1
    assert dataset.matches.left_out == {"quotes": 1}


def test_a_fixture_that_was_moved_by_a_day_keeps_its_history(write):
    matches = load(write(HEADER, row("10:00", score=","), row("12:00", kickoff="19 15:00")))
    assert matches.kickoff.tolist() == [datetime(2024, 8, 19, 15)]
    assert len(matches.quotes["B365", "1x2", "timed"]) == 2

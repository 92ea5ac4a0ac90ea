"""A bad row costs that row, and a bad file that file. Rows that contradict the rest are bad."""

import datetime
import json
from itertools import permutations

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtester.datasets.faults import Kind
from backtester.datasets.football_data.site_files import SiteFile
from backtester.datasets.loading import load, read_dataset
from backtester.errors import BacktestError

HEAD = "date,home,away,home_goals,away_goals,referee,HS,AS,B365H,B365D,B365A,WHH,WHD,WHA"
DAYS = [datetime.date(2023, 9, 2) + datetime.timedelta(7 * n) for n in range(12)]


def season(spelling="%Y-%m-%d"):
    return [
        f"{day:{spelling}},{home},{away},2,1,Whistle,12,9,2.1,3.5,4.0,2.2,3.4,3.9"
        for day, (home, away) in zip(DAYS, permutations("ABCD", 2), strict=True)
    ]


def edited(row, old, new, rows=None):
    rows = rows or season()
    assert old in rows[row]
    return [*rows[:row], rows[row].replace(old, new, 1), *rows[row + 1 :]]


DAMAGE = [
    ("2023-", "2023-4"),
    ("2023", "2020"),
    (",2,1,", ",#REF!,1,"),
    (",2,1,", ",2,,"),
    ("Whistle", "Whistle, A"),
    (",12,", ","),
    (",3.5,", ","),
    ("2.1", "2,1"),
]


@given(row=st.integers(1, 10), damage=st.sampled_from(DAMAGE), spare=st.sampled_from([0, 3]))
def test_a_bad_row_costs_that_row_and_no_other(write, contents, row, damage, spare):
    head = HEAD + ",BWH,BWD,BWA" * bool(spare)
    rows = [line + "," * spare for line in edited(row, *damage)]
    dataset = read_dataset(path := write(head, *rows, "Total,,,24,12"))
    named = [fault.place for fault in dataset.faults if fault.kind is Kind.BAD_ROW]
    assert named == [f"{path}, line {row + 2}"]
    assert dataset.matches.left_out == {"rows": 1}
    assert f"line {row + 2}" in dataset.matches.notices[0]
    assert contents(dataset.matches) == contents(load(write(head, *rows[:row], *rows[row + 1 :])))


@pytest.mark.parametrize("stray", [",,,,3,0,,2,0", ",,B,C,1,1", ",see note", ",,,"])
def test_stray_cells_past_the_header_cost_nothing(write, contents, stray):
    matches = load(write(HEAD, *edited(4, "3.9", f"3.9{stray}")))
    assert (contents(matches), matches.left_out) == (contents(load(write(HEAD, *season()))), {})


def test_rows_that_leave_off_their_empty_cells_are_sound(write):
    rows = [*season(), "2023-12-02,A,B", "2023-12-02,C,D,1,1,Whistle,3,4,2.1,3.5,4.0"]
    assert len(load(write(HEAD, *rows))) == 14


def test_a_download_with_stray_cells_is_accepted():
    rows = [f"I2,{row}" for row in edited(10, "3.9", "3.9,,,3,0", season("%d/%m/%y"))]
    content = "\n".join([f"Div,{HEAD}", *rows]).encode()
    assert SiteFile("I2.csv", "I2", 2023).check(content, None) == "12 matches"


def test_too_many_bad_rows_stop_the_load_with_their_cause(write):
    rows = [row.replace(",2,1,", ",two,1,") for row in season()[:5]] + season()[5:]
    with pytest.raises(BacktestError, match=r'line 2: "two" is not a number.* 5 of the 12 rows'):
        load(write(HEAD, *rows))


def test_a_bad_file_in_a_folder_costs_that_file(write, tmp_path):
    write(HEAD, *season(), name="a.csv")
    bad = write(HEAD, "soon,X,Y,1,0", name="b.csv")
    matches = load(tmp_path)
    assert (len(matches), matches.left_out) == (12, {"files": 1})
    assert matches.notices[0].startswith(f'Left out: {bad}, line 2: "soon" is not a date')
    with pytest.raises(BacktestError, match="not a date"):
        load([tmp_path, bad])
    (tmp_path / "c.csv.gz").write_bytes(b"\x1f\x8b cut")
    with pytest.raises(BacktestError, match=r"not a date.* 2 of the 3 files"):
        load(tmp_path)


@pytest.mark.parametrize("label", ["2023/24", "2024"])
def test_a_date_far_from_its_seasons_others_is_left_out(write, label):
    rows = [f"{label},{row}" for row in edited(0, "2023", "2022")]
    assert load(write(f"season,{HEAD}", *rows)).date.tolist() == DAYS[1:]


def test_a_season_of_several_years_keeps_its_dates(write):
    rows = [f"2026,{2020 + n // 3}{row[4:]}" for n, row in enumerate(season())]
    assert len(load(write(f"season,{HEAD}", *rows))) == 12


def test_the_only_order_that_fits_is_taken_even_in_football_datas_layout(write):
    head = HEAD.replace("home,away,home_goals", "HomeTeam,AwayTeam,FTHG")
    assert load(write(head, *season("%m/%d/%Y"))).date.tolist() == DAYS


def test_one_date_in_the_other_order_costs_its_row(write):
    rows = edited(2, "16/09", "09/16", season("%d/%m/%Y"))
    assert load(write(HEAD, *rows)).date.tolist() == DAYS[:2] + DAYS[3:]


@pytest.mark.parametrize("rows", [season("%y-%m-%d"), season("%y/%m/%d"), ["23-08-12,A,B,1,0"]])
def test_a_year_that_may_come_first_is_not_guessed(write, rows):
    with pytest.raises(BacktestError, match=r"line 2.*year first.*--date-order ymd"):
        load(write(HEAD, *rows))
    assert load(write(HEAD, *rows), date_order="ymd").date[0].item().year == 2023


@given(
    moment=st.datetimes(datetime.datetime(1950, 1, 1), datetime.datetime(2049, 12, 31)),
    day=st.sampled_from(["%Y-%m-%d", "%d/%m/%y", "%d.%m.%Y", "%d-%b-%y", "%a %B %d %Y", "%Y%m%d"]),
    clock=st.sampled_from([" %H:%M", " - %I:%M%p", " at %H.%M", " %Hh%M"]),
)
def test_a_moment_is_read_back_however_it_is_spelt(write, moment, day, clock):
    matches = load(write(HEAD, f"{moment:{day}{clock}},A,B"), date_order="dmy")
    assert matches.kickoff[0] == np.datetime64(moment, "m")


@pytest.mark.parametrize(
    "text", ["Sep 2023", "16 Sep", "Saturday", "2023-16-09", "1 May 2023 3pm IST"]
)
def test_no_part_of_a_date_is_made_up(write, text):
    with pytest.raises(BacktestError, match="is not a date"):
        load(write(HEAD, f"{text},A,B"))


@pytest.mark.parametrize("swapped", [True, False])
def test_dates_that_a_spreadsheet_swapped_are_put_back(tmp_path, swapped):
    book = openpyxl.Workbook()
    book.active.append(HEAD.split(","))
    for day, row in zip(DAYS, season("%d/%m/%Y"), strict=True):
        text, *rest = row.split(",")
        if day.day <= 12:
            text = datetime.date(day.year, day.day, day.month) if swapped else day
        book.active.append([text, *rest])
    book.save(tmp_path / "a.xlsx")
    matches = load(tmp_path / "a.xlsx")
    assert matches.date.tolist() == DAYS
    assert ("swapped" in " ".join(matches.notices)) == swapped


def test_the_count_is_in_the_report_and_is_saved_with_the_run(write, backtest, tmp_path):
    path = write(HEAD, *edited(3, ",2,1,", ",x,1,"))
    line = "1 row (see "
    assert line in backtest("run", "home", "--data", path, "--html", tmp_path / "a.html").out
    assert line in (tmp_path / "a.html").read_text(encoding="utf-8")
    assert line in backtest("show", "1").out
    printed = backtest("run", "home", "--data", path, "--format=json").out
    assert json.loads(printed)["left_out"] == {"rows": 1}


def test_a_moved_match_keeps_its_later_row(write):
    again = season()[0].replace("2023-09-02", "2023-11-22")
    matches = load(write(HEAD, *season(), again))
    assert matches.date.tolist() == [*DAYS[1:], datetime.date(2023, 11, 22)]
    assert "line 2: A v B is there twice" in matches.notices[0]
    assert matches.left_out == {"rows": 1}
    for other in (again.replace(",2,1,", ",3,1,"), again.replace("2.1", "2.15")):
        assert len(load(write(HEAD, *season(), other))) == 13


def test_both_rows_stay_where_pairings_repeat(write):
    rows = [f"2023-12-{n + 1:02}{row[10:]}" for n, row in enumerate(season())]
    assert len(load(write(HEAD, *season(), *rows))) == 24


def test_many_results_without_a_date_stop_the_load_but_many_fixtures_do_not(write):
    with pytest.raises(BacktestError, match=r"line 4: .* has no date.* 10 of the 12 rows"):
        load(write(HEAD, *season()[:2], *(row[10:] for row in season()[2:])))
    assert len(load(write(HEAD, *season()[:2], *["TBD,A,B"] * 10))) == 2


@pytest.mark.parametrize("line", [1, 3, 6])
def test_a_broken_line_of_json_costs_that_row(write, line):
    lines = [f'{{"date": "2022-08-1{n}", "home": "A{n}", "away": "B{n}"}}' for n in range(6)]
    lines[line - 1] = lines[line - 1][:-9]
    dataset = read_dataset(write(*lines, name="a.jsonl"))
    assert len(dataset.matches) == 5
    assert [(f.kind, f.place[-5:]) for f in dataset.faults] == [(Kind.BAD_ROW, f"row {line}")]

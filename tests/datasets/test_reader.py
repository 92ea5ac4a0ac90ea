"""Users' own files: each way of saving one gives the clean file's matches, or names the cause."""

import datetime
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backtester.datasets import files
from backtester.datasets.faults import Kind
from backtester.datasets.loading import load, read_dataset
from backtester.datasets.parsing.formats import tables
from backtester.errors import BacktestError
from tests.small import book

HEAD = "date,home,away,home_goals,away_goals"
PRICED = f"{HEAD},odds_home,odds_draw,odds_away"
CLEAN = [
    PRICED,
    "2020-09-05,Köln,Mainz,2,1,2.1,3.4,3.6",
    "2020-09-19,Mainz,Bremen,0,0,1.75,3.8,4.5",
    "2020-10-03,Bremen,Köln,,,2.5,3.25,2.9",
]
TEXT = "\n".join(CLEAN)


def test_a_clean_file_is_read_as_written(write):
    matches = load(write(*CLEAN))
    assert matches.teams == ("Bremen", "Köln", "Mainz")
    assert (matches.home.tolist(), matches.away.tolist()) == ([1, 2, 0], [2, 0, 1])
    assert matches.home_goals[:2].tolist() == [2, 0]
    assert matches.played.tolist() == [True, True, False]
    assert book(matches).prices[1].tolist() == [1.75, 3.8, 4.5]
    assert not matches.timed.any()


@pytest.mark.parametrize(
    "text",
    [
        TEXT.replace(",", ";").replace(".", ","),
        TEXT.replace(",", "\t"),
        TEXT.replace(",", " | "),
        TEXT.replace("\n", "\r\n,,,\r\n\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace("\n", ",,,\n"),
        f"sep=,\nMy league, autumn 2020\n\n{TEXT}\nTotal,,,2,1",
        TEXT.replace(PRICED, PRICED.upper()),
        TEXT.replace(PRICED, "Match Date,Home Team,Away Team,Home Score,Away Score,1,X,2"),
        TEXT.replace(PRICED, "Date,home_team,away_team,HG,AG,Home,Draw,Away"),
        TEXT.replace(PRICED, f"{HEAD},home_odds,draw_odds,away_odds"),
        TEXT.replace("Köln,M", '" Ko\u0308ln\xa0",M').replace(",,,", ",NA,NA,"),
        TEXT.replace(",2,1,", ",2.0,1.0,").replace(",,,", ",P,P,"),
        TEXT.replace("home_goals,away_goals", "score")
        .replace(",2,1,", ",2-1,")
        .replace(",0,0,", ",0:0 (0:0),")
        .replace(",,,", ",,"),
        "\n".join([*CLEAN[:2], CLEAN[0], *CLEAN[:0:-1]]),
    ],
)
def test_other_ways_of_saving_give_the_same_matches(write, contents, text):
    assert contents(load(write(text))) == contents(load(write(*CLEAN)))


@given(
    name=st.text("abéüßñ€#=*[", min_size=1, max_size=8),
    title=st.sampled_from(["", "# notes", "```"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_names_survive_each_encoding(write, name, title, encoding):
    path = write(title, HEAD, f"2020-09-05,Köln,X{name},1,0", encoding=encoding)
    assert load(path).teams == ("Köln", f"X{name}")


def test_workbooks_and_dataframes_give_the_same_matches(write, contents, tmp_path):
    clean = write(*CLEAN)
    frame = pd.read_csv(clean, parse_dates=["date"])
    book = openpyxl.Workbook()
    book.active.append(["Notes about the data"])
    sheet = book.create_sheet("matches")
    for row in (
        ["My league"],
        [],
        list(frame),
        *frame.astype(object).where(frame.notna(), None).to_numpy().tolist(),
    ):
        sheet.append(row)
    book.save(tmp_path / "matches.xlsx")
    narrow = frame.astype({"odds_home": "float32", "home_goals": "Int64", "home": "category"})
    for source in (
        tmp_path / "matches.xlsx",
        frame,
        frame.set_index("date"),
        narrow,
        [frame[:1], frame[1:]],
    ):
        assert contents(load(source)) == contents(load(clean))


def test_other_columns_do_not_pass_for_prices_or_rows(write, contents):
    rows = [f'1,0,0,"A note\nwith 2, or 3, commas",{row}' for row in CLEAN[1:]]
    matches = load(write(f"home_win,draw,away_win,note,{PRICED}", *rows))
    assert contents(matches) == contents(load(write(*CLEAN)))


def test_columns_can_be_named(write, contents):
    path = write("Tag,Heim,Gast,home,Tore G,Q1,QX,Q2", *CLEAN[1:], name="de/matches.csv")
    with pytest.raises(BacktestError, match=r"--column \w+=NAME.*Tag, Heim"):
        load(path)
    fields = PRICED.split(",")
    columns = dict(
        zip(fields, ["tag", "Heim", "Gast", "home", "Tore G", "Q1", "QX", "Q2"], strict=True)
    )
    assert contents(load(path, columns=columns)) == contents(load(write(*CLEAN)))
    with pytest.raises(BacktestError, match='Did you mean "home_goals"'):
        load(path, columns={"home_gaols": "x"})
    with pytest.raises(BacktestError, match='no column "Q22"'):
        load(path, columns=columns | {"odds_away": "Q22"})


def test_columns_that_were_not_understood_are_pointed_out(write):
    notices = " ".join(
        load(write("date,home,away,Tore1,Tore2,Quote", "2020-09-05,A,B,1,0,2")).notices
    )
    assert "--column home_goals=Tore1 --column away_goals=Tore2" in notices
    assert "has no prices" in notices


def kickoffs(write, *dates, head="date", **options):
    rows = [f"{date},A{n},B{n},1,0" for n, date in enumerate(dates)]
    return [str(k)[:16] for k in load(write(HEAD.replace("date", head), *rows), **options).kickoff]


@pytest.mark.parametrize(
    "date",
    [
        *("2020-09-19", "2020/9/19", "20200919", "19/09/2020", "9/19/20", "19.09.2020", "44093"),
        *("19-Sep-20", "19SEP2020", '"Sat, 19th September 2020"', '"Sept. 19, 2020"'),
        "2020-09-19T00:00:00Z",
    ],
)
def test_date_spellings(write, date):
    assert kickoffs(write, date) == ["2020-09-19T00:00"]


@pytest.mark.parametrize(
    "time",
    ["19:30", "19:30:00", "7:30 PM", "19.30", "19.3", "19h30", "1930", "0.8125", "18:30 UTC"],
)
def test_time_spellings(write, time):
    assert kickoffs(write, f"2020-09-19,{time}", head="date,time") == ["2020-09-19T19:30"]


@pytest.mark.parametrize(
    ("time", "meant"), [("12.30pm", "12:30"), ("4.30pm", "16:30"), ("11.45 AM", "11:45")]
)
def test_a_time_with_a_point_and_pm_keeps_its_minutes(write, time, meant):
    assert kickoffs(write, f"2020-09-19,{time}", head="date,time") == [f"2020-09-19T{meant}"]
    assert kickoffs(write, f"19/09/2020 {time}") == [f"2020-09-19T{meant}"]
    assert kickoffs(write, f"19 Sep 2020 {time}") == [f"2020-09-19T{meant}"]


@pytest.mark.parametrize("moment", ["2020-09-19 19:30", "2020-09-19T20:30:00+02:00", "1600540200"])
def test_a_stated_zone_is_turned_into_uk_time(write, moment):
    assert kickoffs(write, moment) == ["2020-09-19T19:30"]


def test_day_and_month_are_never_guessed(write):
    with pytest.raises(BacktestError, match=r'line 2: "01/09/2022".*--date-order'):
        kickoffs(write, "01/09/2022")
    assert kickoffs(write, "01/09/2022", date_order="mdy") == ["2022-01-09T00:00"]
    assert kickoffs(write, "01/09/2022", "13/09/2022")[0] == "2022-09-01T00:00"
    with pytest.raises(BacktestError, match=r"line 3.*month first.*line 2 is day first"):
        kickoffs(write, "13/09/2022", "09/14/2022")


def price_rows(write, *books, **options):
    rows = [f"2020-09-19,A{n},B{n},1,0,{book}" for n, book in enumerate(books)]
    return load(write(PRICED, *rows), **options).quotes["OWN", "1x2", "pre-match"].prices


@pytest.mark.parametrize(
    ("book", "options", "expected"),
    [
        ("5/2,+150,-110", {}, [3.5, 2.5, 1 + 10 / 11]),
        ("evens,5/2,11/4", {}, [2, 3.5, 3.75]),
        ("-110,250,300", {}, [1 + 10 / 11, 3.5, 4]),
        ("150,230,190", {"odds_format": "american"}, [2.5, 3.3, 2.9]),
        ("6/4,2,2", {"odds_format": "fractional"}, [2.5, 3, 3]),
        ("1.01,26,101", {}, [1.01, 26, 101]),
        ('1.01,26,"1,000.0"', {}, [1.01, 26, 1000]),
        ("2,3,4", {}, [2, 3, 4]),
    ],
)
def test_price_spellings(write, book, options, expected):
    assert price_rows(write, book, **options)[0] == pytest.approx(expected)


@pytest.mark.parametrize("books", [["150,230,190"], ["6/4,2,2"], ["0.5,0.3,0.25"] * 5])
def test_a_kind_of_price_that_cannot_be_told_names_the_option(write, books):
    with pytest.raises(BacktestError, match=r"line 2.*--odds-format"):
        price_rows(write, *books)


@pytest.mark.parametrize(
    "quote", ["2.1,,3.6", "0,3.4,3.6", "1.0,3.4,3.6", "21,3.4,3.6", "x,3.4,3.6"]
)
def test_an_unusable_quote_is_dropped_and_its_match_kept(write, quote):
    dataset = read_dataset(write(*CLEAN, f"2020-10-10,A,B,,,{quote}"))
    assert len(dataset.matches) == 4
    assert book(dataset.matches).rows.tolist() == [0, 1, 2]
    assert [fault.kind for fault in dataset.faults] == [Kind.QUOTE]
    assert "line 5" in dataset.matches.notices[0]


def test_other_markets_closing_prices_and_the_time_of_offer(write):
    head = (
        f"{PRICED},time,OddsTime,closing_odds_home,closing_odds_draw,closing_odds_away,odds_over,"
        "odds_under,totals_line,odds_handicap_home,odds_handicap_away,handicap_line,"
        "pinnacle_home,pinnacle_draw,pinnacle_away,prob_home,prob_draw,prob_away"
    )
    rest = "2,3.5,3.8,1.9,1.95,2.25,1.85,2,-0.25,2.2,3.5,3.5,.4,.3,.3"
    matches = load(
        write(
            head,
            f"{CLEAN[1]},15:00,2020-09-04 09:00,{rest}",
            f"{CLEAN[2]},15:00,2020-09-19 15:20,{rest}",
        )
    )
    quotes = matches.quotes
    assert {key.source for key in quotes} == {"OWN", "PS"}
    assert matches.odds_time[0] == np.datetime64("2020-09-04T09:00")
    assert book(matches, at="closing").prices.tolist() == [[2, 3.5, 3.8]] * 2
    assert book(matches, "max").back.price.tolist() == [[2.2, 3.5, 3.6]]  # none after kick-off
    assert book(matches, market="totals").lines.tolist() == [2.25]
    assert book(matches, market="handicap").lines.tolist() == [-0.25]
    assert any("after kick-off" in notice for notice in matches.notices)


def test_a_row_for_each_bookmaker_gives_each_its_own_prices(write):
    rows = ["2020-09-05,A,B,1,0,2,3.4,3.6,Bet365", "2020-09-05,A,B,1,0,2.2,3.4,3.4,Unibet"]
    dataset = read_dataset(write(f"{PRICED},bookmaker", *rows))
    assert (len(dataset.matches), dataset.faults) == (1, [])
    assert dataset.matches.quotes["UNIBET", "1x2", "pre-match"].prices.tolist() == [[2.2, 3.4, 3.4]]
    assert book(dataset.matches).prices[0] == pytest.approx([2.1, 3.4, 3.5])


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([HEAD, "31/02/2020,A,B,1,0"], 'line 2: "31/02/2020" is not a date'),
        ([HEAD, "", "2020-09-05,A,B,one,0"], 'line 3: "one" is not a number of goals'),
        ([HEAD, "2020-09-05,A,B,-1,0"], "not a number of goals"),
        ([HEAD, "2020-09-05,A,B,1,"], "half of a score"),
        ([HEAD, "2020-09-05,Brighton, Hove,B,1,0"], "line 2: .* has a cell too many"),
        ([HEAD, '2020-09-05,"A,B,1,0', "2020-09-06,C,D,1,0"], "line 2: a quotation mark"),
        ([HEAD, "2020-09-05,A,B,1,0", "date,away,home,x,y"], "line 3 is a second header"),
        ([f"{HEAD},home_goals", "2020-09-05,A,B,1,0,3"], "two columns named"),
        (["date,home,away,score", "2020-09-05,A,B,2-1*"], "is not a score"),
        ([f"{HEAD},time", "2020-09-05,A,B,1,0,25:00"], "not a time of day"),
        (["date,home,away,home_goals", "2020-09-05,A,B,1"], "--column away_goals"),
        ([HEAD], "no matches"),
        ([], "is empty"),
        (["<!DOCTYPE html>"], "web page"),
        (["a\0b"], "not text"),
        (["PK\x03\x04"], "archive"),
        ([HEAD + ",x" * tables.MOST_COLUMNS], "more than 2,000 columns"),
        ([HEAD, f"2020-09-05,{'A' * 10_001},B,1,0"], "line 2: a cell is longer"),
        ([HEAD, f"2020-09-05,{'A' * 200_000},B,1,0"], "line 2: a cell is longer"),
    ],
)
def test_a_file_that_cannot_be_read_safely_is_refused(write, lines, message):
    with pytest.raises(BacktestError, match=message):
        load(write(*lines))


def test_oversized_files_are_refused_unread(tmp_path):
    with (tmp_path / "big.csv").open("wb") as stream:
        stream.truncate(files.MOST_BYTES + 1)
    with pytest.raises(BacktestError, match="larger than 256 MB"):
        load(tmp_path / "big.csv")


def test_excels_own_dates_and_times_are_read(tmp_path):
    book = openpyxl.Workbook()
    book.active.append([*HEAD.split(","), "time"])
    book.active.append([datetime.date(2020, 9, 5), 1860, "B", 1, 0, datetime.time(15, 30)])
    book.save(tmp_path / "a.xlsx")
    matches = load(tmp_path / "a.xlsx")
    assert (matches.kickoff[0], matches.teams) == (np.datetime64("2020-09-05T15:30"), ("1860", "B"))


def test_reading_files_does_not_import_pandas(write):
    code = "import sys, backtester.datasets.loading as loading; loading.load(sys.argv[1])"
    code += "; assert 'pandas' not in sys.modules"
    subprocess.run([sys.executable, "-c", code, write(*CLEAN)], check=True)


RICH = [
    f"Div,Season,Time,OddsTime,FTR,HS,{PRICED},B365>2.5,B365<2.5,AHh,PAHH,PAHA".split(","),
    *(f"E0,2020/21,15:00,2020-09-01,H,9,{row},1.9,1.9,-0.5,2,1.9".split(",") for row in CLEAN[1:]),
]
ODD = [
    *(
        "",
        " ",
        '"',
        "0",
        "-1",
        "1e99",
        "9" * 30,
        "inf",
        "nan",
        "1/0",
        "+100",
        "²",
        "٣",
        "24:00",
        "Date",
    ),
    *(
        "0001-01-01",
        "9999-12-31",
        "1850-01-01",
        "13/13/13",
        "1 foo 2020",
        "2020-01-01 10:00+99",
        "HG",
        "\n",
    ),
]


@settings(max_examples=600)
@given(
    edits=st.lists(
        st.tuples(
            st.integers(0, 3),
            st.integers(0, len(RICH[0]) - 1),
            st.sampled_from([*ODD, *RICH[0], *RICH[1]]) | st.text(max_size=6),
        ),
        max_size=5,
    ),
    splice=st.none() | st.tuples(st.integers(0, 450), st.integers(0, 450), st.binary(max_size=3)),
)
def test_a_damaged_file_gives_sound_matches_or_our_own_error(tmp_path, edits, splice):
    rows = [list(row) for row in RICH]
    for row, column, text in edits:
        rows[row][column] = text
    content = "\n".join(map(",".join, rows)).encode()
    if splice:
        content = content[: splice[0]] + splice[2] + content[splice[1] :]
    (path := tmp_path / "fuzz.csv").write_bytes(content)
    try:
        matches = load(path)
    except BacktestError:
        return
    assert (np.diff(matches.kickoff).astype(int) >= 0).all()
    assert (matches.home != matches.away).all()
    for quotes in matches.quotes.values():
        assert not (quotes.prices <= 1).any() and not quotes.blank.any()
        assert (np.diff(quotes.slots) > 0).all()


def test_midnight_in_another_zone_is_a_time_only_among_other_times(write):
    midnight = "2022-08-14T00:00:00+09:00,A,B"
    others = [f"2022-08-2{n}T19:00:00+09:00,A,B" for n in (1, 4, 7)]
    among = load(write("date,home,away", midnight, *others))
    assert (str(among.kickoff[0]), among.timed[0]) == ("2022-08-13T16:00:00", True)
    alone = load(write("date,home,away", midnight))
    assert (str(alone.kickoff[0]), alone.timed[0]) == ("2022-08-14T00:00:00", False)


def test_prices_taken_at_midnight_in_another_zone_are_not_known_sooner(write):
    head = "date,home,away,odds_time,odds_home,odds_draw,odds_away"
    matches = load(write(head, "2022-08-14 15:00,A,B,2022-08-13T00:00:00-05:00,2,3.5,4"))
    assert str(matches.odds_time[0]) == "2022-08-13T06:00:00"

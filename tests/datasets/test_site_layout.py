"""football-data.co.uk's layouts, in files written here and in the real ones."""

import csv
import shutil

import numpy as np
import pytest

from backtester.datasets.faults import Kind
from backtester.datasets.football_data.site_files import SiteFile
from backtester.datasets.loading import load, read_dataset
from backtester.datasets.merging.season_breaks import fill_seasons
from backtester.datasets.parsing.values.season_labels import UNKNOWN
from backtester.errors import BacktestError
from tests.small import book

HEAD = "Div,Date,HomeTeam,AwayTeam,FTHG,FTAG,FTR"
MATCH = "E0,01/09/2022,A,B,1,0,H"


def prices(matches, source, market="1x2"):
    return book(matches, source, market).prices.tolist()


def test_dates_are_day_first_whatever_users_files_need(write):
    path = write(HEAD, MATCH, "E0,02/09/2022,C,D,1,0,H")
    assert load(path).date.astype(str).tolist() == ["2022-09-01", "2022-09-02"]
    with pytest.raises(BacktestError, match="day first by this file's layout"):
        load(path, date_order="mdy")
    path = write(HEAD, MATCH, "E0,13/09/2022,C,D,1,0,H")
    assert str(load(path, date_order="mdy").date[0]) == "2022-09-01"


def test_a_file_saved_again_month_first_is_read_so_if_no_other_order_fits(write):
    path = write(HEAD, "E0,9/13/2022,A,B,1,0,H")
    assert str(load(path).date[0]) == "2022-09-13"


def test_two_digit_years_find_their_century(write):
    dates = ("14/08/10", "10/08/2018", "14/08/93")
    paths = [write(HEAD, f"E0,{date},A,B,1,0,H", name=f"{n}.csv") for n, date in enumerate(dates)]
    assert load(paths).seasons()[0] == ("1993/94", "2010/11", "2018/19")


def test_ragged_rows_blank_headings_and_old_names_are_read(write):
    matches = load(
        write(
            "Div,Date,HT,AT,FTHG,FTAG,FTR,HC,AC,,",
            f"{MATCH},5,3,,,,,,",
            ",,,,",
            "E0,02/09/22,C ,A,0,0",
        )
    )
    assert matches.teams == ("A", "B", "C")
    assert matches.statistics["home_corners"][0] == 5


def test_bookmakers_are_found_from_the_header_with_closing_prices_apart(write):
    codes = ["VC", "VCC", "CL", "CLC", "PSC", "BF", "BFD", "BFEC", "1XB", "BbAv", "MaxC", "NEW"]
    head = ",".join(f"{code}H,{code}D,{code}A" for code in codes)
    books = ",".join(f"2.{n + 10},3.3,3.4" for n in range(len(codes)))
    matches = load(write(f"{HEAD},{head}", f"{MATCH},{books}"))
    assert {(k.source, k.when == "closing"): q.prices[0, 0] for k, q in matches.quotes.items()} == {
        ("VC", False): 2.10,
        ("VC", True): 2.11,
        ("CL", False): 2.12,
        ("CL", True): 2.13,
        ("PS", True): 2.14,
        ("BF", False): 2.15,
        ("BFD", False): 2.16,
        ("BFE", True): 2.17,
        ("1XB", False): 2.18,
        ("avg", False): 2.19,
        ("max", True): 2.20,
        ("NEW", False): 2.21,
    }


def test_each_handicap_takes_its_own_line(write):
    head = "AHh,PAHH,PAHA,AHCh,PCAHH,PCAHA,BbAH,BbAHh,BbAvAHH,BbAvAHA,"
    head += "GBAHH,GBAHA,GBAH,LBAHH,LBAHA,LBAH,P>2.5,P<2.5"
    row = "-0.25,1.9,2,-0.5,2,1.9,17,1,1.8,2,1.9,1.9,0,1.9,1.9,-225,1.7,2.2"
    matches = load(write(f"{HEAD},{head}", f"{MATCH},{row}"))
    assert {key: quotes.lines[0] for key, quotes in matches.quotes.items()} == {
        ("PS", "handicap", "pre-match"): -0.25,
        ("PS", "handicap", "closing"): -0.5,
        ("avg", "handicap", "pre-match"): 1,
        ("GB", "handicap", "pre-match"): 0,
        ("PS", "totals", "pre-match"): 2.5,
    }


def test_avg_and_max_are_derived_only_where_the_file_has_neither(write):
    books = "WHH,WHD,WHA,IWH,IWD,IWA,LBH,LBD,LBA"
    row = f"{MATCH},2,3,4,2.2,3.2,3,20,3,4"
    derived = load(write(f"{HEAD},{books}", row))
    assert prices(derived, "avg") == [pytest.approx([2.1, 3.1, 3.5])]
    assert prices(derived, "max") == [[2.2, 3.2, 4]]
    assert "mean and the best" in derived.notices[0]
    stated = load(write(f"{HEAD},{books},AvgH,AvgD,AvgA", f"{row},0,3,4"))
    assert not len(book(stated, "avg")) and not len(book(stated, "max"))


def test_a_derived_handicap_mixes_no_lines(write):
    head = ",".join(f"{code}AHH,{code}AHA,{code}AH" for code in ("B365", "GB", "LB"))
    matches = load(write(f"{HEAD},{head}", f"{MATCH},2.3,1.6,-1,1.8,2,-0.5,1.9,1.9,-0.5"))
    average = book(matches, "avg", "handicap")
    assert average.lines[average.main].tolist() == [-0.5]
    assert prices(matches, "max", "handicap") == [[1.9, 2]]


def test_the_score_overrules_the_result(write):
    dataset = read_dataset(write(HEAD, "E0,01/09/2022,A,B,1,0,A"))
    assert dataset.matches.home_goals.tolist() == [1]
    assert [fault.kind for fault in dataset.faults] == [Kind.RESULT]


def test_extra_leagues_and_their_fixtures_get_the_files_code(write):
    season = write(
        "Country,League,Season,Date,Time,Home,Away,HG,AG,Res,PSCH,PSCD,PSCA",
        "Brazil,Serie A,2020,09/08/2020,00:00,Santos,Bahia,1,1,D,2,3.3,4",
        "Brazil,Betano Serie A,2020,26/02/2021,00:30,Bahia,Santos,2,0,H,2,3.3,4",
        name="BRA.csv",
    )
    fixtures = write(
        "Country,League,Date,Time,Home,Away,PSH,PSD,PSA",
        "Brazil,Serie A,29/05/2021,23:00,Bahia,Santos FC,2,3.3,4",
        "Denmark,Superliga,30/05/2021,15:00,Aarhus,Vejle,2,3.3,4",
        name="new_league_fixtures.csv",
    )
    matches = load([season, fixtures])
    assert matches.leagues == ("BRA", "DNK")
    assert matches.to_frame().season.tolist() == ["2020", "2020", "2021", "2020/21"]
    assert matches.timed.all()
    assert matches.quotes["PS", "1x2", "pre-match"].rows.tolist() == [2, 3]
    assert '"Santos FC" (like "Santos")' in matches.notices[-1]


def test_every_real_file_has_its_known_totals(shared):
    with (shared / "known-answers/files.csv").open() as stream:
        answers = list(csv.DictReader(stream))
    assert len(answers) > 300
    for answer in answers:
        matches = load(shared / "data/site" / answer.pop("file"))
        matches = matches.where(matches.played)
        lead = matches.home_goals - matches.away_goals
        b365 = matches.quotes.get(("B365", "1x2", "pre-match"))
        found = (
            *(len(matches), (lead > 0).sum(), (lead == 0).sum(), (lead < 0).sum()),
            int((matches.home_goals + matches.away_goals).sum()),
            *(matches.date[0], matches.date[-1], len(b365.rows) if b365 else 0),
        )
        assert list(map(str, found)) == list(answer.values())


def test_the_breaks_in_play_give_every_real_season(shared):
    matches = load(shared / "data/site")
    for n, league in enumerate(matches.leagues):
        rows = matches.league == n
        sides = np.column_stack([matches.home, matches.away])[rows]
        found = fill_seasons(league, np.full(rows.sum(), UNKNOWN), matches.kickoff[rows], sides)
        assert (found["year"] == matches.season[rows]).all(), league


def test_a_real_season_keeps_its_name_outside_its_folder(shared, tmp_path):
    for path in (shared / "data/site/mmz4281/1920").iterdir():
        assert load(shutil.copy(path, tmp_path)).seasons()[0] == ("2019/20",)


def test_a_league_that_rests_longer_in_winter_still_turns_over_in_summer(shared):
    matches = load(shared / "data/ukraine-1992-2002.csv")
    assert np.bincount(matches.seasons()[1]).tolist() == [
        182,
        240,
        306,
        306,
        306,
        240,
        240,
        240,
        240,
        182,
        182,
    ]


def test_real_replies_are_told_from_wrong_ones(shared):
    for path in (shared / "data/site/mmz4281").glob("*/[BD]*.csv"):
        year = int(path.parent.name[:2])
        file = SiteFile("", path.stem, year + (1900 if year > 90 else 2000))
        assert file.mistaken_for(path.read_bytes()) is None
        assert file.check(path.read_bytes(), None).endswith("matches")
    wrong = (shared / "data/wrong-replies/asked-9394-P1-got-SP1.csv").read_bytes()
    assert SiteFile("", "P1", 1993).mistaken_for(wrong) == "matches of SP1"

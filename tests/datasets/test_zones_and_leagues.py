"""Time zones, the names of leagues, placeholder prices and matches that are listed twice."""

import datetime as dt
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtester import BacktestError, load, run
from backtester.datasets.football_data.site_files import site_files
from backtester.datasets.site_names import LEAGUES, league_code
from tests.small import book, frame, matches


def own(*rows, **options):
    usual = {"home": "A", "away": "B", "home_goals": 1, "away_goals": 0}
    usual |= {"date": "2024-08-17", "odds_home": 2.0, "odds_draw": 3.5, "odds_away": 4.0}
    return load(pd.DataFrame([usual | row for row in rows]), **options)


@pytest.mark.parametrize(
    ("cells", "zone", "kickoff"),
    [
        ({"date": "2024-08-17 15:30"}, "Europe/Berlin", "2024-08-17T14:30"),
        ({"time": "15:30"}, "europe/berlin", "2024-08-17T14:30"),
        ({"time": "21:00"}, "America/New York", "2024-08-18T02:00"),
        ({"time": "15:30"}, "UTC", "2024-08-17T16:30"),
        ({"date": "2024-01-17 15:30"}, "UTC+5:30", "2024-01-17T10:00"),
        ({"date": "2024-08-17T15:30Z"}, "Asia/Tokyo", "2024-08-17T16:30"),
        ({}, "Asia/Tokyo", "2024-08-17T00:00"),
    ],
)
def test_a_zone_moves_the_times_that_state_none_to_the_uk(cells, zone, kickoff):
    assert own(cells, zone=zone).kickoff[0] == np.datetime64(kickoff)


@given(
    st.datetimes(dt.datetime(2000, 1, 1), dt.datetime(2030, 1, 1)),
    st.timezone_keys(allow_prefix=False),
)
def test_a_date_with_its_time_and_two_columns_are_read_alike(moment, zone):
    moment = moment.replace(hour=max(moment.hour, 5), second=0, microsecond=0, fold=0)
    apart = {"date": f"{moment:%Y-%m-%d}", "time": f"{moment:%H:%M}"}
    in_uk = moment.replace(tzinfo=ZoneInfo(zone)).astimezone(ZoneInfo("Europe/London"))
    for cells in ({"date": str(moment)}, apart):
        assert own(cells, zone=zone).kickoff[0].item() == in_uk.replace(tzinfo=None)


def test_a_zone_leaves_the_sites_own_files_alone_and_a_bad_one_is_refused(tmp_path):
    for name, hour in (("E0.csv", 15), ("mine.csv", 14)):
        frame({"Time": "15:00"}).to_csv(tmp_path / name, index=False)
        assert load(tmp_path / name).kickoff[0].item().hour == 15
        assert load(tmp_path / name, zone="CET").kickoff[0].item().hour == hour
    with pytest.raises(BacktestError, match="not a time zone"):
        load(tmp_path / "E0.csv", zone="Mars")


def test_every_name_of_a_league_is_its_own():
    for code, league in LEAGUES.items():
        assert {league_code(name.upper()) for name in (code, *league.names)} == {code}
    assert list(map(league_code, ("spain", "Super Lig", "brazil serie a", "super league"))) == [
        *("SP1", "T1", "BRA", None)
    ]


@pytest.mark.parametrize(
    "typed", [["premier league", "la liga 2", "E1"], ["premier", "league,la", "liga", "2", "e1"]]
)
def test_fetch_takes_names_quoted_or_not(typed):
    files = site_files(typed, 2020, False, dt.date(2024, 1, 1))
    assert [each.league for each in files] == ["E0", "SP2", "E1"]


def test_a_league_is_chosen_by_its_name_unless_the_data_has_its_own_of_that_name(
    backtest, tmp_path
):
    frame({}, {"Div": "D1"}).to_csv(path := tmp_path / "both.csv", index=False)
    printed = backtest("run", "home", "--data", path, "--league", "premier league").out
    assert "E0 2023/24: 1 match," in printed and "E0 Premier League" in printed
    rows = {"league": "Premier League"}, {"league": "E0", "home": "C", "away": "D"}
    assert own(*rows, league="premier league").leagues == ("Premier League",)


@pytest.mark.parametrize(
    ("yes", "no", "kept"),
    [
        (1.01, 1.01, []),
        (1.01, 3.5, [3.5]),
        (1.01, None, []),
        (1.01, 17, [1.01, 17]),
        (None, 1000, []),
    ],
)
def test_a_placeholder_is_no_price(yes, no, kept):
    found = book(own({"odds_btts_yes": yes, "odds_btts_no": no}), market="btts").prices.ravel()
    assert found[~np.isnan(found)].tolist() == kept


def test_no_correct_score_is_struck_at_a_placeholder(shared):
    ledger = run("back score-1-0", load(shared / "data/exports/exchange-wide.csv")).ledger
    assert len(ledger) > 5000 and ledger.odds.min() > 1.01


def test_a_match_that_is_listed_again_the_next_day_at_the_same_prices_is_one():
    again = {"date": "2024-08-18"}
    assert len(own({}, again)) == 1
    assert len(own({}, again | {"odds_home": 2.1})) == 2


def test_a_repeat_without_prices_stays_and_is_named():
    pairs = [(home, away) for home in "ABCD" for away in "ABCD" if home != away]
    days = pd.date_range("2023-08-05", periods=13, freq="7D").strftime("%d/%m/%Y")
    rows = [
        {
            "HomeTeam": home,
            "AwayTeam": away,
            "Date": day,
            "B365H": None,
            "B365D": None,
            "B365A": None,
        }
        for (home, away), day in zip([*pairs, pairs[1]], days, strict=True)
    ]
    found = matches(*rows)
    assert len(found) == 13 and any("A v C is there twice" in each for each in found.notices)


@pytest.mark.parametrize("typed", ["premier league", "E0", "EPL"])
def test_a_league_is_found_under_another_source_s_name_for_it(write, typed):
    path = write(
        "league,date,home,away,score",
        "England Premier League,2024-08-17,Alder,Birch,2-1",
        "Egypt Premier League,2024-08-17,Cedar,Damson,0-0",
    )
    assert list(load(path, league=typed).leagues) == ["England Premier League"]


def test_a_zone_that_would_miss_summer_time_is_refused(write):
    with pytest.raises(BacktestError, match="not a time zone"):
        load(write("date,home,away", "2024-08-17 14:00,Alder,Birch"), zone="EST")

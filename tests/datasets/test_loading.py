"""Many files as one set of matches: overlaps, leagues, seasons and the cache."""

import os
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtester.datasets import cache, many_files
from backtester.datasets.faults import Kind
from backtester.datasets.files import fetched_fixtures
from backtester.datasets.loading import load, read_dataset
from backtester.datasets.simulated.league import simulate
from backtester.errors import BacktestError
from tests.small import book

SITE = "Div,Date,HomeTeam,AwayTeam,FTHG,FTAG,B365H,B365D,B365A"
OWN = "date,home,away,home_goals,away_goals"
FIRST, SECOND = "E0,13/08/22,A,B,1,0,2,3.4,3.6", "E0,20/08/22,B,A,2,2,2,3.4,3.6"


def test_the_later_download_settles_a_conflict_whatever_the_files_are_called(write):
    for half, whole in permutations(["a.csv", "b.csv"]):
        paths = [
            write(SITE, FIRST.replace("1,0", "3,0"), name=half),
            write(SITE, FIRST, SECOND, name=whole),
        ]
        dataset = read_dataset(paths)
        assert dataset.matches.home_goals.tolist() == [1, 2]
        (fault,) = dataset.faults
        assert (fault.kind, fault.place) == (Kind.CONFLICT, f"{paths[0]}, line 2")
        assert "(3-0 against 1-0)" in dataset.matches.notices[0]


ROWS = st.builds(
    "E0,{}/08/22,{},{},{},3.4,3.6".format,
    st.sampled_from([13, 20]),
    st.sampled_from(["A,B", "C,D"]),
    st.sampled_from(["1,0", "0,1", ","]),
    st.sampled_from(["2", "2.1", ""]),
)


@given(
    tables=st.lists(st.lists(ROWS, min_size=1, max_size=4), min_size=1, max_size=3), data=st.data()
)
def test_no_order_of_files_or_rows_changes_the_matches(write, contents, tables, data):
    def loaded(tables):
        return load([write(SITE, *rows, name=f"{n}.csv") for n, rows in enumerate(tables)])

    shuffled = [data.draw(st.permutations(rows)) for rows in data.draw(st.permutations(tables))]
    matches = loaded(tables)
    assert contents(loaded(shuffled)) == contents(matches)
    assert len(matches) == len({row[:15] for rows in tables for row in rows})


def test_a_fixture_that_has_since_been_played_is_no_conflict(write):
    rows = ["E0,20/08/22,B,A,2.1,3.3,3.5", "E0,27/08/22,A,B,2,3.4,3.6"]
    fixtures = write("Div,Date,HomeTeam,AwayTeam,B365H,B365D,B365A", *rows, name="fixtures.csv")
    dataset = read_dataset([fixtures, write(SITE, FIRST, SECOND)])
    assert dataset.faults == []
    assert dataset.matches.played.tolist() == [True, True, False]
    assert dataset.matches.quotes["B365", "1x2", "pre-match"].prices[:, 0].tolist() == [2, 2, 2]


def test_prices_are_not_moved_to_another_rows_time_of_offer(write):
    early = write(
        f"{OWN},OddsTime,WHH,WHD,WHA", "2022-08-13,A,B,1,0,2022-08-10,2,3.4,3.6", name="a.csv"
    )
    late = write(
        f"{OWN},OddsTime,IWH,IWD,IWA", "2022-08-13,A,B,1,0,2022-08-12,2,3.4,3.6", name="b.csv"
    )
    matches = load([early, late])
    assert matches.odds_time[0] == np.datetime64("2022-08-12")
    assert [len(book(matches, source)) for source in ("WH", "IW")] == [0, 1]


def test_two_spellings_are_pointed_out_and_joined_only_by_an_alias(write):
    path = write(OWN, "2022-08-13,Villareal,B,1,0", "2022-08-13,Villarreal,B,1,0")
    assert len(load(path)) == 2
    assert "counted twice" in load(path).notices[0]
    assert load(path, aliases={"villareal": "Villarreal"}).teams == ("B", "Villarreal")
    assert (
        '"B" and "b."' in load(write(OWN, "2022-08-13,A,B,1,0", "2022-08-20,b.,A,1,0")).notices[0]
    )


def test_a_folder_passes_over_other_files_with_a_notice(write, tmp_path):
    write(SITE, FIRST, name="deep/er/E0.csv")
    write("<html>", name="B1.csv")
    write("date,home,away,tip", "2022-08-14,X,Y,home", name="tips.csv")
    matches = load(tmp_path)
    assert len(matches) == len(load(f"{tmp_path}/**/E?.csv")) == 1
    assert matches.origin == f"1 file in {tmp_path}"
    assert "B1.csv is a web page" in matches.notices[0]
    assert "tips.csv has neither scores nor prices" in matches.notices[1]
    with pytest.raises(BacktestError, match=r"No file holds any matches.*web page"):
        load(f"{tmp_path}/B*")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (None, "backtest fetch"),
        ("nowhere/*.csv", "no file or folder"),
        (3, "not a int"),
        ([], "no data"),
    ],
)
def test_missing_data_is_explained(data, message):
    with pytest.raises(BacktestError, match=message):
        load(data)


def test_fetched_seasons_are_the_default_and_fetched_fixtures_are_not(home):
    (home / "data/mmz4281/2223").mkdir(parents=True)
    (home / "data/mmz4281/2223/E0.csv").write_text(f"{SITE}\n{FIRST}\n")
    (home / "data/fixtures.csv").write_text(f"{SITE}\n{SECOND}\n")
    assert (len(load()), load().origin) == (1, "1 fetched file")
    assert fetched_fixtures() == [home / "data/fixtures.csv"]


def test_leagues_are_chosen_by_content_not_by_file_name(write, tmp_path):
    write(SITE, FIRST, name="E0.csv")
    write(SITE, "SP1,13/08/22,C,D,1,0", "I1,13/08/22,E,F,1,0,0,0,0", name="P1.csv")
    dataset = read_dataset(tmp_path, league="sp1")
    assert (dataset.matches.leagues, dataset.matches.teams, dataset.faults) == (
        ("SP1",),
        ("C", "D"),
        [],
    )
    assert load(tmp_path, league=["E0", "I1"]).leagues == ("E0", "I1")
    with pytest.raises(BacktestError, match='Did you mean "SP1"'):
        load(tmp_path, league="SP")
    with pytest.raises(BacktestError, match=r'"D1".*E0'):
        load(tmp_path, league="D1")


def test_files_that_name_no_league_are_grouped_by_their_teams(write, tmp_path):
    write(OWN, "2021-08-14,A,B,1,0", name="north_2021-22.csv")
    write(OWN, "2022-08-13,B,A,,", name="upcoming.csv")
    write(OWN, "2021-08-15,X,Y,1,0", name="south.csv")
    assert load(tmp_path).to_frame().league.tolist() == ["north", "south", "north"]


def test_leagues_of_one_name_in_two_countries_stay_apart(write):
    rows = ["2022-08-13,A,B,1,0,England,Premier", "2022-08-13,C,D,1,0,Russia,Premier"]
    assert load(write(f"{OWN},country,league", *rows)).leagues == (
        "England Premier",
        "Russia Premier",
    )


@pytest.mark.parametrize(
    "label", ["2015/16", "2015-2016", "15/16", "1516", "2015", "2016", "first"]
)
def test_a_stated_season_is_understood(write, label):
    rows = [f"{day},A,B,1,0,{label}" for day in ("2015-10-03", "2016-03-05")]
    assert load(write(f"{OWN},season", *rows)).seasons()[0] == ("2015/16",)


def weekly(first, last, visitor="D"):
    days = np.arange(np.datetime64(first), np.datetime64(last), np.timedelta64(7, "D"))
    return [f"{day},{pair},1,0" for day in days for pair in ("A,B", f"C,{visitor}")]


@pytest.mark.parametrize(
    ("spells", "seasons"),
    [
        (  # a long stoppage, and then a short summer
            [
                ("2019-08-10", "2020-03-10"),
                ("2020-06-20", "2020-08-03"),
                ("2020-09-12", "2021-05-20", "E"),
            ],
            ["2019/20", "2019/20", "2020/21"],
        ),
        (  # a winter that is longer than the summer
            [
                ("1999-07-12", "1999-11-10"),
                ("2000-03-15", "2000-06-22"),
                ("2000-07-12", "2000-11-10", "E"),
            ],
            ["1999/00", "1999/00", "2000/01"],
        ),
        (  # calendar years, with a pause for a World Cup
            [
                ("2018-04-01", "2018-06-01"),
                ("2018-07-14", "2018-11-20"),
                ("2019-03-30", "2019-05-01"),
            ],
            ["2018", "2018", "2019"],
        ),
        ([("2021-02-01", "2021-05-20"), ("2021-08-14", "2021-09-01")], ["2020/21", "2021/22"]),
    ],
)
def test_seasons_follow_the_breaks_in_play(write, spells, seasons):
    rows = [weekly(*spell) for spell in spells]
    found = load(write(OWN, *(row for spell in rows for row in spell))).to_frame().season.tolist()
    assert found == [season for spell, season in zip(rows, seasons, strict=True) for _ in spell]


def test_a_simulation_comes_back_from_its_own_frame():
    matches = simulate(leagues=2, seasons=3)
    frame = matches.to_frame()
    assert load(frame.drop(columns="season")).to_frame()[list(frame)].equals(frame)


def test_a_second_load_comes_from_the_cache_unchanged(write, contents, monkeypatch):
    path = write(f"{SITE},HS,AS", f"{FIRST},9,4", SECOND.replace("3.4", "0"))
    first = read_dataset(path)
    monkeypatch.setattr(many_files, "read_parts", None)
    second = read_dataset(path)
    assert contents(second.matches) == contents(first.matches)
    assert (second.faults, second.matches.notices) == (first.faults, first.matches.notices)


def test_an_edit_that_keeps_the_size_and_the_date_is_seen(write):
    status = (path := write(SITE, FIRST)).stat()
    load(path)
    write(SITE, FIRST.replace("1,0", "5,0"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert load(path).home_goals[0] == 5


def test_a_new_version_of_the_reader_has_new_entries(tmp_path, monkeypatch):
    (source := tmp_path / "package/datasets/reader.py").parent.mkdir(parents=True)
    monkeypatch.setattr(cache, "__file__", str(source))
    source.write_text("old")
    before = cache.entry(["same"])
    source.write_text("new")
    assert cache.entry(["same"]) != before


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-9], lambda b: bytes(400) + b[400:]]
)
def test_a_damaged_entry_is_read_afresh(write, contents, home, damage):
    expected = contents(load(path := write(SITE, FIRST)))
    (entry,) = (home / "cache/matches").iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert contents(load(path)) == expected


def test_the_cache_is_bounded_and_not_needed(write, home, monkeypatch):
    monkeypatch.setattr(cache, "MOST_ENTRIES", 2)
    for n in range(4):
        load(path := write(SITE, FIRST, name=f"{n}.csv"))
    assert len(list((home / "cache/matches").iterdir())) == 2
    monkeypatch.setenv("BACKTESTER_HOME", str(path))  # a file, so nothing can be made in it
    assert len(load(path)) == 1


def season_of(prefix, year=2023):
    teams = [f"{prefix}{n}" for n in range(4)]
    pairs = [(home, away) for home in teams for away in teams if home != away]
    return [f"{year}-09-{n + 13},{home},{away},1,0" for n, (home, away) in enumerate(pairs)]


def test_unrelated_leagues_whose_files_name_none_stay_apart(write):
    files = [
        write(OWN, *season_of(prefix, year), name=f"{prefix}/{year}.csv")
        for prefix in ("North", "South")
        for year in (2022, 2023)
    ]
    frame = load(files).to_frame()
    assert frame.groupby("league")["home"].agg(
        lambda homes: len({h[:5] for h in homes})
    ).tolist() == [1, 1]


def test_a_weekends_list_without_leagues_is_split_by_its_teams(write):
    history = [write(OWN, *season_of(name), name=f"{name}.csv") for name in ("upper", "lower")]
    weekend = write(OWN, "2023-10-07,upper0,upper1,,", "2023-10-07,lower2,lower3,,")
    assert load([*history, weekend]).to_frame()["league"].tolist()[-2:] == ["lower", "upper"]


def test_prices_noted_moments_apart_are_one_offer_and_old_ones_have_lapsed(write):
    header = "date,home,away,bookmaker,odds_home,odds_draw,odds_away,odds_time"
    times = {"bet365": "16 10:00:01", "pinnacle": "16 10:00:05", "bwin": "14 09:00:00"}
    rows = [f"2024-08-18,C,D,{name},2,3.4,3.6,2024-08-{time}" for name, time in times.items()]
    matches = load(write(header, *rows))
    assert [len(book(matches, source)) for source in ("B365", "PS", "BWIN")] == [1, 1, 0]
    assert str(matches.odds_time[0]) == "2024-08-16T10:00:05"


def test_a_score_with_a_future_date_is_pointed_out(write):
    assert "future date" in " ".join(load(write(OWN, "24/08/49,A,B,1,0")).notices)


def test_a_time_that_lost_its_last_zero_in_a_spreadsheet_is_restored(write):
    assert str(load(write("date,time,home,away", "2024-08-18,7.3,A,B")).kickoff[0]).endswith(
        "07:30:00"
    )


def test_a_league_without_a_name_takes_that_of_its_sheet_or_file(tmp_path):
    def season(home, away):
        return pd.DataFrame([{"date": "2023-08-05", "home": home, "away": away, "score": "1-0"}])

    with pd.ExcelWriter(tmp_path / "Europe 2023.xlsx") as book:
        season("Ajax", "PSV").to_excel(book, sheet_name="Eredivisie 2023", index=False)
        season("Gent", "Genk").to_excel(book, sheet_name="2023", index=False)
    assert load(tmp_path / "Europe 2023.xlsx").leagues == ("Eredivisie", "Europe")
    season("Ajax", "PSV").to_csv(tmp_path / "Cup, sheet two.csv", index=False)
    assert load(tmp_path / "Cup, sheet two.csv").leagues == ("Cup, sheet two",)
    assert load(season("Ajax", "PSV")).leagues == ("matches",)

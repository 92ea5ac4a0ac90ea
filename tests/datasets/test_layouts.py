"""Other sites' and tools' files: small ones written here, and real ones."""

import json
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from backtester import load, run
from backtester.datasets.faults import Kind
from backtester.datasets.loading import read_dataset
from backtester.errors import BacktestError
from tests.platforms import not_on_windows
from tests.small import book

# Each holds Ashwick 2-1 Brindle on 16 September 2023. After its lines stand its league, the source
# and moment of its 1X2 prices of 2, 3.5 and 4, and its statistics.
LAYOUTS = {
    "footystats": (
        "timestamp,date_GMT,status,home_team_name,away_team_name,home_team_goal_count,"
        "away_team_goal_count,home_team_goal_count_half_time,home_team_corner_count,team_a_xg,"
        "over_25_percentage_pre_match,odds_ft_home_team_win,odds_ft_draw,odds_ft_away_team_win",
        "1694872800,Sep 16 2023 - 2:00pm,complete,Ashwick,Brindle,2,1,1,-1,1.5,55,2,3.5,4",
        ("vale", "OWN pre-match", {"home_half_time_goals": 1, "home_xg": 1.5}),
    ),
    "wide": (
        "League,Date,Home,Away,Goals_H_HT,Goals_H_FT,Goals_A_FT,Corners_A_FT,XG_Home_Pre,"
        "Odd_Corners_H,Odd_Corners_D,Odd_Corners_A,Odd_H_FT,Odd_D_FT,Odd_A_FT",
        "Vale,2023-09-16,Ashwick,Brindle,0,2,1,7,1.4,1.7,9,2.6,2,3.5,4",
        ("Vale", "OWN pre-match", {"home_half_time_goals": 0, "away_corners": 7}),
    ),
    "exchange": (
        "Date,Home,Away,Goals_H,Goals_A,Odd_H_Back,Odd_H_Lay,Odd_A_Back,Odd_D_Back,ID_Home",
        "2023-09-16,Ashwick,Brindle,2,1,2,2.04,4,3.5,7001",
        ("vale", "BFE pre-match", {}),
    ),
    "flashscore": (
        "Country,Season,Div,Date,Home,Away,Home_Score,Away_Score,Bookie_1X2_FT,Odd_1_FT,Odd_X_FT,"
        "Odd_2_FT,Bookie_EH_1,EH_Home_1,EH_Draw_1,EH_Away_1,Total_Shots_Home_FT,xG_Home_HT",
        "VALE,2023-2024,Liga 2023 2024,16/09/2023,Ashwick,Brindle,2,1,Acme,2,3.5,4,B,1.3,5,8,9,1",
        ("VALE Liga", "ACME closing", {"home_shots": 9}),
    ),
    "oddsportal": (
        "Season,Home_id,Away_id,Date,Score_home,Score_away,Acme Bet_H,Acme Bet_D,Acme Bet_A",
        "2023-2024,Ashwick,Brindle,2023-09-16,2,1,2,3.5,4",
        ("vale", "ACMEBET closing", {}),
    ),
    "oddsportal, a row for each bookmaker": (
        "Home_id;Away_id;Bookmaker;OddHome;OddDraw;OddAway;Date;Score",
        "Ashwick;Brindle;Pinnacle;2;3.5;4;16 Sep 2023;2:1 (1:0, 1:1)",
        ("vale", "PS closing", {}),
    ),
    "betexplorer": (
        "fts,home_team,away_team,kick_off,score,odd1,oddX,odd2,area_name,competition_name,datetime",
        '"(1:0, 1:1, 1:0)",Ashwick,Brindle,15:00,3:1 ET,2,3.5,4,Vale, Cup,2023-09-16 15:00:00',
        ("Vale Cup", "OWN closing", {}),
    ),
    "one column for both teams": (
        "Match,Result,1,X,2,Date",
        "Ashwick - Brindle,2:1,2,3.5,4,16.09.2023",
        ("vale", "OWN closing", {}),
    ),
    "one's own, with headings like an extra league's": (
        "Country,League,Date,Time,Home,Away,HG,AG,Res,odds_home,odds_draw,odds_away",
        "Vale,Liga,16/09/2023,15:00,Ashwick,Brindle,2,1,H,2,3.5,4",
        ("Vale Liga", "OWN pre-match", {}),
    ),
    "sports-betting": (
        "date,league,division,year,home_team,away_team,"
        + "".join(
            f"odds__acme_closing__{s}__full_time_goals," for s in ("home_win", "draw", "away_win")
        )
        + "target__home_team__full_time_goals,target__away_team__full_time_goals,"
        "target__home_team__corners",
        "2023-09-16,Vale,2,2024,Ashwick,Brindle,2,3.5,4,2.0,1.0,5.0",
        ("Vale 2", "ACME closing", {"home_corners": 5}),
    ),
    "club football": (
        "Division,MatchDate,HomeTeam,AwayTeam,FTHome,FTAway,FTResult,HTHome,HomeTarget,OddHome,"
        "OddDraw,OddAway",
        "V1,2023-09-16,Ashwick,Brindle,2,1,H,0,4,2,3.5,4",
        ("V1", "OWN pre-match", {"home_half_time_goals": 0, "home_shots_on_target": 4}),
    ),
    "fbref": (
        "Wk,Day,Date,Time,Home,xG,Score,xG,Away,Venue,Match Report,Notes",
        "1,Sat,2023-09-16,15:00 (16:00),Ashwick eng,1.5,2–1,0.5,es Brindle,Park,Match Report,",
        ("vale", None, {"home_xg": 1.5, "away_xg": 0.5}),
    ),
    "a row for each team": (
        "date,comp,venue,result,gf,ga,opponent,xg,xga,sh,team",
        "2023-09-16,Vale,Away,L,1,2,Ashwick,0.5,1.5,7,Brindle",
        ("Vale", None, {"home_xg": 1.5, "away_xg": 0.5, "away_shots": 7}),
    ),
    "engsoccerdata": (
        "Date,Season,home,visitor,FT,hgoal,vgoal,tier,leg,hgoalaet,vgoalaet,hpen,vpen",
        "2023-09-16,2023,Ashwick,Brindle,2-1,2,1,1,2,3,1,NA,NA",
        ("vale 1", None, {}),
    ),
    "prediction challenge": (
        "Sea,Lge,Date,HT,AT,HS,AS,GD,WDL",
        "23-24,VAL1,16/09/2023,Ashwick,Brindle,2,1,1,W",
        ("VAL1", None, {}),
    ),
    "understat": (
        "id,isResult,h,a,goals,xG,datetime",
        "1,True,{'title': 'Ashwick'},{'title': 'Brindle'},\"{'h': '2', 'a': '1'}\","
        "\"{'h': '1.5', 'a': '0.5'}\",2023-09-16 15:00:00",
        ("vale", None, {"home_xg": 1.5, "away_xg": 0.5}),
    ),
    "world cup": (
        "tournament_name,knockout_stage,match_date,country_name,home_team_name,away_team_name,"
        "home_team_score,away_team_score,home_team_win,away_team_win,draw",
        "2023 Vale Cup,0,2023-09-16,Corley,Ashwick,Brindle,2,1,1,0,0",
        ("Vale Cup", None, {}),
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_is_read_with_no_option(write, name):
    *lines, (league, prices, statistics) = LAYOUTS[name]
    dataset = read_dataset(write(*lines, name="vale.csv"))
    (match,) = dataset.matches.to_frame().to_dict("records")
    assert str(match.pop("date")).startswith("2023-09-16") and match.pop("season")[:4] == "2023"
    sides = {"home": "Ashwick", "away": "Brindle", "home_goals": 2, "away_goals": 1}
    assert match == {"league": league, **sides, **statistics}
    quotes = {f"{k.source} {k.when}": q.prices.tolist() for k, q in dataset.matches.quotes.items()}
    assert quotes == ({prices: [[2, 3.5, 4]]} if prices else {})
    assert (dataset.faults, dataset.matches.neutral[0]) == ([], name == "world cup")


@pytest.mark.parametrize(
    ("name", "column"), [("wide", "Odd_Corners_H"), ("flashscore", "EH_Home_1")]
)
def test_a_market_that_we_do_not_settle_is_named(write, name, column):
    assert f"not read as prices: {column}, " in load(write(*LAYOUTS[name][:2])).notices[0]


def test_footystats_times_are_put_on_the_uk_clock(write):
    assert str(load(write(*LAYOUTS["footystats"][:2])).kickoff[0]) == "2023-09-16T15:00:00"


@pytest.mark.parametrize(
    ("head", "rows", "seasons"),
    [
        ("game,date,home_team,away_team,FTHG,FTAG", ["2021,x,2021-03-06"], ("2020/21",)),
        ("n,date,home_team,away_team,FTHG,FTAG", ["2021,x,2020-10-03"], ("2020/21",)),
        (
            "n,date,home,away,HG,AG",
            ["2021,x,2021-03-06", "2122,x,2021-09-04"],
            ("2020/21", "2021/22"),
        ),
        ("game,date,home,away,HG,AG", ["2021,x,2021-03-06", "2021,x,2021-10-02"], ("2021",)),
        ("n,date,home,away,HG,AG", ["2021,x,2021-03-06"], ("2021",)),
    ],
)
def test_soccerdatas_season_2021_is_2020_21(write, head, rows, seasons):
    path = write(f"season,{head}", *(f"{row},A,B,1,0" for row in rows))
    assert load(path).seasons()[0] == seasons


def test_the_top_of_the_exchanges_ladder_is_no_price_for_a_score(write):
    head = "Date,Home,Away,Odd_H,Odd_D,Odd_A,CS_1x0,CS_1x1,CS_Goleada_H"
    matches = load(write(head, "2023-09-16,A,B,2,3.5,4,8,990,14"))
    prices = matches.quotes["BFE", "correct-score", "pre-match"].prices
    assert prices[prices > 1].tolist() == [8, 14]


def harvested(day, score, **markets):
    return {
        "scraped_date": "2023-09-22 10:00:00 UTC",
        "match_date": f"2023-09-{day} 14:00:00 UTC",
        "home_team": f"Home {day}",
        "away_team": f"Away {day}",
        "league_name": "Vale League 2023/2024",
        "home_score": score,
        "away_score": score,
        **{
            f"{market}_market": [{"bookmaker_name": "Acme", "period": "FullTime"} | q for q in each]
            for market, each in markets.items()
        },
    }


def test_nested_prices_are_read_in_every_market_that_we_settle(write, contents, tmp_path):
    result = {"1": "2.00", "X": "3.50", "2": "4.00"}
    markets = {
        "1x2": [result, result | {"period": "FirstHalf"}, {"1": "9", "period": "SecondHalf"}],
        "over_under_1_5": [{"odds_over": "1.3", "odds_under": "3.5", "history": [{"at": 1}]}],
        "btts": [{"btts_yes": "1.8", "btts_no": "2"}],
        "double_chance": [{"1X": "1.25", "12": "1.3", "X2": "1.8"}],
        "dnb": [{"dnb_team1": "1.45", "dnb_team2": "2.8"}],
        "asian_handicap_-0_5": [{"team1_handicap": "2", "team2_handicap": "1.85"}],
        "european_handicap_-1": [{"team1_handicap": "4", "team2_handicap": "1.85"}],
    }
    coming = {"1x2": [result | {"bookmaker_name": "ACME"}]}
    records = [harvested(16, "1", **markets), harvested(23, None, **coming)]
    matches = load(write(json.dumps(records), name="vale.json"))
    assert (matches.leagues, matches.seasons()[0]) == (("Vale League",), ("2023/24",))
    assert {key[1:]: each.prices.tolist() for key, each in matches.quotes.items()} == {
        ("1x2", "closing"): [[2, 3.5, 4]],
        ("1x2", "timed"): [[2, 3.5, 4]],
        ("ht-1x2", "closing"): [[2, 3.5, 4]],
        ("totals", "closing"): [[1.3, 3.5]],
        ("btts", "closing"): [[1.8, 2]],
        ("double-chance", "closing"): [[1.25, 1.8, 1.3]],
        ("dnb", "closing"): [[1.45, 2.8]],
        ("handicap", "closing"): [[2, 1.85]],
    }
    assert book(matches, "ACME", "handicap", "closing").lines.tolist() == [-0.5]
    assert "european_handicap_-1" in " ".join(matches.notices)
    pd.DataFrame(records).to_csv(tmp_path / "vale.csv", index=False)
    assert contents(load(tmp_path / "vale.csv")) == contents(matches)


ONE_X_TWO = {"1": "2.00", "X": "3.50", "2": "4.00"}


@pytest.mark.parametrize("name", ["vale.json", "vale.csv"])
def test_live_scores_and_withdrawn_prices_are_left_out(tmp_path, name):
    gone = {"bookmaker_name": "Gone", "1": "2.60", "X": "3.30", "2": "2.70"}
    totals = [{"odds_over": "1.3", "odds_under": "3.5", "blocked_outcomes": ["odds_over"]}]
    markets = {"1x2": [ONE_X_TWO, gone | {"blocked_outcomes": ["1", "X", "2"]}]}
    live = {"live_period": "63'", "live_score_home": 1, "partial_results": "(1:0, 0:0)"}
    records = pd.DataFrame(
        [
            harvested(16, "1", **markets) | live,
            harvested(17, "1", **markets, over_under_1_5=totals),
        ]
    )
    records.to_csv(tmp_path / "vale.csv", index=False)
    records.to_json(tmp_path / "vale.json", orient="records")
    matches = load(tmp_path / name)
    assert matches.played.tolist() == [False, True]
    assert {
        key: (q.rows.tolist(), str(q.prices.tolist())) for key, q in matches.quotes.items()
    } == {
        ("ACME", "1x2", "closing"): ([1], "[[2.0, 3.5, 4.0]]"),
        ("ACME", "totals", "closing"): ([1], "[[nan, 3.5]]"),
    }


@pytest.mark.parametrize(("year", "trusted"), [("2023", 1), ("2025", 0)])
@pytest.mark.parametrize(("score", "at"), [(None, "usual"), ("1", "closing")])
def test_oddsportals_pinnacle_is_not_sharp_once_it_went_stale(write, year, trusted, score, at):
    record = harvested(23, score, **{"1x2": [ONE_X_TWO | {"bookmaker_name": "Pinnacle"}]})
    text = json.dumps([record | {"league_name": "Vale"}]).replace("2023", year)
    matches = load(write(text, name="vale.json"))
    assert [len(book(matches, name, "1x2", at)) for name in ("PS", "sharp")] == [1, trusted]


def test_a_damaged_list_of_prices_costs_its_row(write):
    records = [harvested(day, "1", btts=[{"btts_yes": "1.8"}]) for day in (14, 15, 16)]
    records[1]["btts_market"] = "[{'btts_yes'"
    dataset = read_dataset(write(json.dumps(records), name="vale.json"))
    assert (len(dataset.matches), [fault.kind for fault in dataset.faults]) == (2, [Kind.BAD_ROW])


def test_rows_for_each_team_are_paired_though_opponents_are_spelt_otherwise(write):
    rows = [
        "2023-09-16,Home,2,0,Brindle,Ashwick United",
        "2023-09-16,Away,0,2,Ashwick Utd,Brindle Town",
        # The same day and score, but other matches, each against a club without rows of its own.
        "2023-09-16,Home,2,0,Dunmere,Corley",
        "2023-09-16,Away,0,2,Farrow,Elmstow",
        "2023-09-23,Neutral,1,3,Ashwick Utd,Corley",
        "2023-09-23,Neutral,3,1,Corley,Ashwick United",
    ]
    matches = load(write("date,venue,gf,ga,opponent,team", *rows))
    assert [matches.describe(row) for row in range(len(matches))] == [
        "Ashwick United v Brindle Town",
        "Corley v Dunmere",
        "Farrow v Elmstow",
        "Ashwick United v Corley",
    ]
    assert matches.home_goals.tolist() == [2, 2, 2, 3]
    assert matches.neutral.tolist() == [False, False, False, True]


def test_the_european_soccer_database_gives_teams_and_leagues_their_names(tmp_path, contents):
    match = {"id": 1, "country_id": 7, "league_id": 7, "season": "2015/2016", "stage": 1}
    match |= {"date": "2015-09-19 00:00:00", "match_api_id": 5, "home_team_api_id": 100}
    match |= {"away_team_api_id": 101.0, "home_team_goal": 2, "away_team_goal": 1}
    match |= {"home_player_X1": 1, "shoton": f"<shoton>{'x' * 20_000}</shoton>"}
    teams = {"id": [1, 2], "team_api_id": [100, 101], "team_fifa_api_id": [3, None]}
    tables = {
        "Match": [match | {"B365H": 2, "B365D": 3.5, "B365A": 4, "PSH": None}],
        "Team": teams | {"team_long_name": ["Ashwick", "Brindle"], "team_short_name": ["A", "B"]},
        "League": [{"id": 7, "country_id": 7, "name": "Vale League"}],
    }
    (tmp_path / "csv").mkdir()
    with closing(sqlite3.connect(tmp_path / "database.sqlite")) as database:
        for name, rows in tables.items():
            pd.DataFrame(rows).to_sql(name, database, index=False)
            pd.DataFrame(rows).to_csv(tmp_path / "csv" / f"{name}.csv", index=False, sep=";")
    matches = load(tmp_path / "database.sqlite")
    assert (matches.leagues, matches.describe(0)) == (("Vale League",), "Ashwick v Brindle")
    assert run("home", matches, odds="B365").profit == 1
    assert contents(load(tmp_path / "csv")) == contents(matches)
    assert load(tmp_path / "csv/Match.csv").teams == ("100", "101")


LINKED = [
    pytest.param(given, marks=not_on_windows("symbolic links without special rights"))
    for given in ("../links", "../links/a.sqlite")
]


@pytest.mark.parametrize("given", ["", "matches.sqlite", "*.sqlite", *LINKED])
def test_a_database_in_wal_mode_is_read_with_its_log_and_left_as_it_was(tmp_path, given):
    (folder := tmp_path / "data").mkdir()
    if "links" in given:
        (tmp_path / "links").mkdir()
        (tmp_path / "links/a.sqlite").symlink_to(folder / "matches.sqlite")

    def files():
        return {path.name: path.read_bytes() for path in folder.iterdir()}

    with closing(sqlite3.connect(folder / "matches.sqlite", isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("CREATE TABLE Match (date, home, away, home_goals, away_goals)")
        for count in (1, 2):  # only the log changes, which the cache must notice
            database.execute(f"INSERT INTO Match VALUES ('2015-09-1{count}', 'A', 'B', {count}, 0)")
            before = files()
            assert (len(load(folder / given)), files()) == (count, before)
        packed = shutil.make_archive(tmp_path / "packed", "zip", folder)
    before = files()
    assert (len(load(folder / given)), len(load(packed)), files()) == (2, 2, before)


def test_another_database_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.sqlite")) as database:
        database.execute("CREATE TABLE Match (x)")
    with pytest.raises(BacktestError, match="Save its table of matches as CSV"):
        load(tmp_path / "other.sqlite")


@pytest.mark.parametrize(
    ("name", "played", "favourite"),
    [
        ("footystats-finished.csv", 380, 2.92),
        ("footystats-mid-season.csv", 121, None),
        ("footystats-wide.xlsx", 380, -1.8),
        ("flashscore-wide.csv", 321, -7.1),
        ("exchange-fixtures.csv", 0, None),
        ("exchange-wide.csv", 10_827, None),
        ("internationals.csv", 49_519, None),
        ("world-cup.csv", 1_248, None),
        ("oddsportal-wide.csv", 3_374, None),
        ("oddsharvester.csv", 227, None),
        ("oddsharvester.json", 1, None),
        ("betexplorer.csv", 38, None),
        ("prediction-challenge.xlsx", 714, None),
        ("sports-betting-1.csv", 380, 14.06),
        ("sports-betting-2.csv", 552, None),
        ("fbref-team-logs.csv", 711, None),  # as many as it has pairs of date and referee
        ("engsoccerdata.csv", 4_994, None),
        ("understat.csv", 3_420, None),
        ("transfermarkt.csv", 1_000, None),
    ],
)
def test_real_exports(shared, name, played, favourite):
    matches = load(shared / "data/exports" / name)
    assert np.count_nonzero(matches.played) == played
    if favourite:
        assert run("favourite", matches).profit == pytest.approx(favourite)


def test_real_exports_give_the_known_answers(shared):
    answers = json.loads((shared / "known-answers/markets.json").read_text("utf-8"))
    answers = [each for each in answers if each["needs"] == "exports"]
    assert len(answers) == 6
    for each in answers:
        matches = load([shared / "data" / name for name in each["data"]])
        result = run(str(shared / "known-answers" / each["strategy"]), matches, **each["options"])
        assert {"bets": result.bets, "profit": result.profit} == pytest.approx(each["expected"])

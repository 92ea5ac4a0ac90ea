"""Nested JSON, and the replies of the sources that send it."""

import json

import pandas as pd
import pytest

from backtester import load, run
from backtester.errors import BacktestError
from tests.datasets.test_normal_time import outcome


@pytest.fixture
def saved(write):
    return lambda document: write(json.dumps(document), name="vale.json")


def sides(score, names=("home", "away")):
    return dict(zip(names, score or (None, None), strict=True))


def api_football(status="FT", goals=(2, 1), normal=None, home="Ashwick"):
    return {
        "fixture": {"date": "2023-09-16T14:00:00+00:00", "status": {"short": status}},
        "league": {"name": "Cup", "country": "Vale", "season": 2023},
        "teams": {"home": {"id": 1, "name": home}, "away": {"id": 2, "name": f"{home} Town"}},
        "goals": sides(goals),
        "score": {"halftime": sides((1, 0)), "fulltime": sides(normal), "penalty": sides(None)},
        "events": [{"team": {"name": home}, "type": "Goal"}],
    }


def football_data_org(status="FINISHED", goals=(2, 1), duration="REGULAR", **others):
    scores = {name: sides(score) for name, score in others.items()}
    return {
        "area": {"name": "Vale"},
        "competition": {"name": "Cup"},
        "season": {"startDate": "2023-08-11"},
        "utcDate": "2023-09-16T14:00:00Z",
        "status": status,
        "homeTeam": {"name": "Ashwick"},
        "awayTeam": {"name": "Brindle"},
        "score": {"duration": duration, "fullTime": sides(goals), "halfTime": sides((1, 0))}
        | scores,
        "odds": {"msg": "Activate the package."},
    }


def openfootball(score, **others):
    match = {"date": "2023-09-16", "time": "15:00", "team1": "Ashwick", "team2": "Brindle"}
    return {"name": "Vale Cup 2023/24", "matches": [match | {"score": score} | others]}


def sofascore(code=100, kind="finished", goals=(2, 1), normal=(None, None), **others):
    return {
        "tournament": {
            "name": "Cup, Group A",
            "category": {"name": "Vale"},
            "uniqueTournament": {"name": "Cup"},
        },
        "season": {"year": "23/24"},
        "status": {"code": code, "type": kind},
        "homeTeam": {"name": "Ashwick", "subTeams": []},
        "awayTeam": {"name": "Brindle", "subTeams": []},
        "homeScore": {"current": goals[0], "normaltime": normal[0], "period1": 1},
        "awayScore": {"current": goals[1], "normaltime": normal[1], "period1": 0},
        "time": {"injuryTime1": 2},
        "startTimestamp": 1694872800,
    } | others


@pytest.mark.parametrize(
    "reply",
    [
        {"errors": [], "results": 1, "response": [api_football()]},
        {"filters": {}, "matches": [football_data_org()]},
        football_data_org(),
        openfootball({"ht": [1, 0], "ft": [2, 1]}),
        {"events": [sofascore()], "hasNextPage": False},
        {"event": sofascore()},
    ],
)
def test_each_sources_reply_is_read_with_no_option(saved, reply):
    matches = load(saved(reply))
    assert (matches.leagues, matches.teams[0], outcome(matches)) == (
        ("Vale Cup",),
        "Ashwick",
        "2-1",
    )
    assert (str(matches.kickoff[0]), matches.season[0]) == ("2023-09-16T15:00:00", 2023)
    assert matches.statistics["home_half_time_goals"].tolist() == [1]
    assert [text.rpartition(".json ")[2] for text in matches.notices] in ([], ["has no prices."])


ENDINGS = [
    *((api_football(s), "unplayed") for s in ("NS", "1H", "HT", "P", "SUSP", "INT", "PST", "NEW")),
    *((api_football(s, normal=(1, 1)), "unplayed") for s in ("ET", "BT")),
    *((api_football(s, normal=(2, 1)), "void") for s in ("CANC", "ABD", "AWD", "WO")),
    (api_football("AET", (3, 2), (2, 2)), "2-2"),
    (api_football("PEN", (2, 2)), "2-2 level"),
    *(
        (football_data_org(s), "unplayed")
        for s in ("IN_PLAY", "PAUSED", "EXTRA_TIME", "PENALTY_SHOOTOUT", "SUSPENDED", "POSTPONED")
    ),
    *((football_data_org(s), "void") for s in ("AWARDED", "CANCELLED")),
    (football_data_org(duration="EXTRA_TIME"), "1-1 level"),
    (football_data_org(duration="EXTRA_TIME", regularTime=(0, 0)), "0-0"),
    (football_data_org(goals=(5, 3), duration="PENALTY_SHOOTOUT", penalties=(4, 2)), "1-1 level"),
    (openfootball({}), "unplayed"),
    (openfootball([0, 0]), "0-0"),
    (openfootball({"ft": [1, 1], "et": [2, 2], "p": [4, 2]}), "1-1"),
    (openfootball({"et": [2, 1]}), "1-1 level"),
    *((openfootball({"ft": [3, 0]}, status=s), "void") for s in ("awarded", "abandoned")),
    (openfootball({"ft": [1, 0]}, status="postponed"), "unplayed"),
    (sofascore(7, "inprogress", normal=(2, 1)), "unplayed"),
    (sofascore(60, "postponed"), "unplayed"),
    (sofascore(80, "interrupted"), "unplayed"),
    (sofascore(90, "canceled"), "void"),
    (sofascore(91), "void"),
    (sofascore(isAwarded=True), "void"),
    (sofascore(110), "1-1 level"),
    (sofascore(120, goals=(5, 3), normal=(1, 1)), "1-1"),
]


@pytest.mark.parametrize(("reply", "expected"), ENDINGS)
def test_only_a_finished_matchs_normal_time_settles(saved, reply, expected):
    assert outcome(load(saved([reply]))) == expected


FIRST, SECOND = api_football(), api_football("NS", None, home="Corley")


@pytest.mark.parametrize(
    "document",
    [
        {"date": "2024-01-01", "data": {"page": {"items": [FIRST, SECOND]}}},
        {"teams": [{"id": n, "name": "x", "city": "y"} for n in range(9)], "x": [FIRST, SECOND]},
        [{"response": [FIRST]}, {"response": []}, {"response": [SECOND]}],
        [[FIRST], [SECOND]],
        {"rounds": [{"name": "1", "games": [FIRST]}, {"name": "2", "games": [SECOND]}]},
        {"11": FIRST, "12": SECOND},
        {"count": 2, "results": [FIRST], "fixtures": [SECOND]},
        {"2023-09-16": [FIRST], "2023-09-17": [], "2023-09-18": [SECOND]},
        [FIRST | {"earlier": [api_football(home=name) for name in "XYZ"]}, SECOND],
    ],
)
def test_the_matches_are_found_wherever_they_sit(saved, contents, document):
    assert contents(load(saved(document))) == contents(load(saved([FIRST, SECOND])))


def test_lines_frames_and_their_csv_files_are_flattened_alike(saved, write, contents, tmp_path):
    frame = pd.DataFrame([FIRST, SECOND])
    frame.to_csv(tmp_path / "cells.csv")
    pd.json_normalize([FIRST, SECOND]).to_csv(tmp_path / "columns.csv")
    log = write(*(json.dumps({"response": [each]}) for each in (FIRST, SECOND)), name="log.jsonl")
    for source in (frame, tmp_path / "cells.csv", tmp_path / "columns.csv", log):
        assert contents(load(source)) == contents(load(saved([FIRST, SECOND])))


def test_a_frames_pairs_of_goals_are_flattened():
    frame = pd.json_normalize(openfootball({"ft": [2, 1]})["matches"])
    assert outcome(load(frame)) == "2-1"


def test_an_unknown_file_lists_names_that_work_as_columns(saved):
    clubs = [{"club": {"title": "Ashwick"}, "n": 2}, {"club": {"title": "Brindle"}, "n": 1}]
    game = {"info": {"begins": "2023-09-16", "id": 4}, "state": "over", "sides": clubs}
    path = saved({"cups": [{"title": "Vale Cup", "games": [game]}]})
    with pytest.raises(BacktestError, match=r"--column date=NAME.*info\.begins.*sides\.1\.club"):
        load(path)
    columns = {"date": "info.begins", "league": "outer.cups.title"}
    for n, side in enumerate(("home", "away")):
        columns |= {side: f"sides.{n}.club.title", f"{side}_goals": f"sides.{n}.n"}
    matches = load(path, columns=columns)
    assert (matches.leagues, matches.describe(0)) == (("Vale Cup",), "Ashwick v Brindle")
    assert outcome(matches) == "2-1"


def test_each_runs_report_says_that_scores_hide_shoot_outs(write, backtest):
    path = write(
        "competition_id,date,home_club_goals,away_club_goals,home_club_manager_name,"
        "away_club_manager_name,home_club_name,away_club_name,odds_home,odds_draw,odds_away",
        "SC1,2023-09-16,7,5,Ann,Bob,Ashwick,Brindle,2,3.5,4",
    )
    for _ in ("read", "cached"):
        assert "Transfermarkt counts extra time" in backtest("run", "home", "--data", path).out
    matches = load(path)
    assert (matches.leagues, matches.teams) == (("Scotland Premiership",), ("Ashwick", "Brindle"))


@pytest.mark.parametrize(
    ("name", "played", "draws", "unplayed"),
    [
        ("api-football.json", 380, 82, 0),
        ("football-data-org.json", 291, 76, 89),
        ("openfootball.json", 380, 82, 0),
    ],
)
def test_real_replies(shared, name, played, draws, unplayed):
    matches = load(shared / "data/exports" / name)
    assert matches.leagues in (("England Premier League",), ("English Premier League",))
    assert (matches.played.sum(), (~matches.played).sum()) == (played, unplayed)
    assert (matches.home_goals == matches.away_goals).sum() == draws


@pytest.mark.parametrize("name", ["api-football", "football-data-org", "openfootball", "sofascore"])
def test_shared_replies(shared, name):
    matches = load(shared / f"cases/files/{name}.json")
    assert [outcome(matches, row) for row in range(len(matches))] == ["2-1", "1-1"]


@pytest.mark.parametrize(
    ("name", "profit"), [("duration-column", 3.8), ("shoot-out-added", 1.4), ("score-marks", 4.2)]
)
def test_shared_endings(shared, name, profit):
    assert run("draw", load(shared / f"cases/files/{name}.csv")).profit == pytest.approx(profit)

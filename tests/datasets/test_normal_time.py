"""Only normal time settles a bet, by whichever columns or marks a file says how a match ended."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtester.datasets.loading import load
from backtester.market.matches import Status

GOALS = "home_goals,away_goals"


def outcome(matches, row=0):
    if not matches.played[row]:
        return "void" if matches.status[row] == Status.VOID else "unplayed"
    score = f"{matches.home_goals[row]:.0f}-{matches.away_goals[row]:.0f}"
    return score + " level" * int(matches.status[row] == Status.LEVEL)


@pytest.mark.parametrize(
    ("head", "cells", "expected"),
    [
        ("score", '"2:1 (1:0, 1:1)"', "2-1"),
        ("score", "2-1 FT", "2-1"),
        ("score", "2-1 a.e.t.", "1-1 level"),
        ("score", "3:2 ET", "2-2 level"),
        ("score", "2:1 pen.", "1-1 level"),
        ("score", "1-1 (4-2 pens)", "1-1 level"),
        ("score", "1-1 aet (4-2p)", "1-1 level"),
        ("score", "(4) 1–1 (2)", "1-1 level"),
        ("score", "(4) 1–0 (2)", "void"),
        ("score", '"4-3 pen. 1-1 a.e.t. (1-1, 0-1)"', "1-1 level"),
        ("score", "1-1 pen. 4-3", "1-1 level"),
        ("score", '"2-2 aet, 4-3 on penalties"', "2-2 level"),
        ("score", "3:0 AWA.", "void"),
        ("score", "1-0 (abandoned)", "void"),
        ("score", "CAN.", "void"),
        ("score", "POSTP.", "unplayed"),
        ("score", "P-P", "unplayed"),
        ("score", "-:-", "unplayed"),
        (GOALS, "1 (4),1 (2)", "1-1 level"),
        (f"{GOALS},status", "0,0,incomplete", "unplayed"),
        (f"{GOALS},status", "1,0,IN_PLAY", "unplayed"),
        (f"{GOALS},status", "1,0,Match Finished", "1-0"),
        (f"{GOALS},status", "1,0,checked", "1-0"),
        (f"{GOALS},status", "2,1,After Extra Time", "1-1 level"),
        (f"{GOALS},status", "3,0,AWD", "void"),
        (f"{GOALS},notes", "3,0,Match awarded to A", "void"),
        (f"{GOALS},notes", "3,0,Penalty awarded late; replay of an abandoned match", "3-0"),
        (f"{GOALS},notes", "1,1,A won on penalty kicks following normal time", "1-1"),
        (f"{GOALS},notes", "2,1,Leg 2 of 2; Required Extra Time", "void"),
        (f"{GOALS},extra_time", "2,1,0", "2-1"),
        (f"{GOALS},extra_time", "2,1,TRUE", "1-1 level"),
        (f"{GOALS},extra_time,leg", "2,1,yes,1", "1-1 level"),
        (f"{GOALS},extra_time,leg", "2,1,yes,2", "void"),
        (f"{GOALS},extra_time,shootout", "2,2,0,1", "2-2"),
        (f"{GOALS},home_pens,away_pens", "2,2,5,4", "2-2 level"),
        (f"{GOALS},home_pens,away_pens", "2,1,0,0", "2-1"),
        (f"{GOALS},home_pens,away_pens", "1,0,4,2", "void"),
        (f"{GOALS},home_pens,away_pens,leg", "7,5,4,2,2", "void"),
        (f"{GOALS},home_penalties,away_penalties", "2,1,1,0", "2-1"),
        (f"{GOALS},penalties", "2,1,1", "2-1"),
        (f"{GOALS},penalties", "5,4,yes", "4-4 level"),
        (f"{GOALS},status,duration", "2,1,FINISHED,REGULAR", "2-1"),
        (f"{GOALS},status,duration", "2,1,FINISHED,EXTRA_TIME", "1-1 level"),
        (f"{GOALS},duration", "2,1,94", "2-1"),
        (f"{GOALS},hgoalaet,agoalaet,hpen,apen", "2,3,2,3,2,3", "2-2 level"),
        (f"{GOALS},aet,leg,score_90", "3,1,1,2,1-0", "1-0"),
        (f"{GOALS},home_goals_90,away_goals_90", "3,2,2,2", "2-2"),
        (f"{GOALS},home_goals_90,away_goals_90", "3,2,,", "3-2"),
        (f"{GOALS},aet,home_goals_aet,away_goals_aet", "2,2,1,3,2", "2-2"),
        (f"{GOALS},partial_results", '3,2,"1:0, 0:1, 1:1, 4:2"', "1-1"),
    ],
)
def test_how_a_match_ended(write, head, cells, expected):
    assert outcome(load(write(f"date,home,away,{head}", f"2023-09-16,A,B,{cells}"))) == expected


@pytest.mark.parametrize(
    "heading",
    [
        *("{}_pens", "{}_penalties", "penalties_{}", "score.penalty.{}", "{}_shootout_goals"),
        *("{}_team_penalty_score", "pso_{}", "{}_pk", "{}Score.penalties", "pen_{}_score"),
        *("penalties", "shootout", "penalty_shootout", "pens", "shootout_score", "penalty_score"),
    ],
)
def test_a_shoot_outs_goals_are_taken_out_of_the_score(write, heading):
    head = ",".join(dict.fromkeys(map(heading.format, ("home", "away"))))
    kicks = "4,2" if "," in head else "4-2"
    matches = load(write(f"date,home,away,{GOALS},{head}", f"2023-09-16,A,B,7,5,{kicks}"))
    assert outcome(matches) == "3-3 level"


@given(
    level=st.integers(0, 4),
    later=st.tuples(st.integers(0, 2), st.integers(0, 2)),
    mark=st.sampled_from(["{} aet", "AET {}", "{} (pens)", "{} ET (1-0)", "{} aet (5-4 p)"]),
)
def test_no_goal_of_extra_time_decides_a_match(write, level, later, mark):
    score = mark.format(f"{level + later[0]}-{level + later[1]}")
    matches = load(write("date,home,away,score", f"2023-09-16,A,B,{score}"))
    assert (matches.home_goals[0], matches.status[0]) == (matches.away_goals[0], Status.LEVEL)


def test_an_unknown_status_among_known_ones_costs_its_row(write):
    rows = [f"2023-09-16,A{n},B{n},1,0,{word}" for n, word in enumerate(["FT", "FT", "replayed"])]
    matches = load(write(f"date,home,away,{GOALS},status", *rows))
    assert len(matches) == 2
    assert '"replayed" is not a status' in matches.notices[0]


def test_statistics_that_are_not_normal_times_are_dropped(write):
    rows = [f"2023-09-16,A{n},B{n},1,1,{word},5,0" for n, word in enumerate(["FT", "AET", "NS"])]
    statistics = load(write(f"date,home,away,{GOALS},status,HC,HTHG", *rows)).statistics
    assert np.isnan(statistics["home_corners"]).tolist() == [False, True, True]
    assert np.isnan(statistics["home_half_time_goals"]).tolist() == [False, False, True]


def test_a_draw_is_paid_after_extra_time_and_an_awarded_match_is_not(write, backtest):
    rows = ["2023-09-16,A,B,2-1 aet,2,3.5,4", "2023-09-23,B,A,3-0 awarded,2,3.5,4"]
    path = write("date,home,away,score,odds_home,odds_draw,odds_away", *rows)
    printed = backtest("run", "draw", "home", "--data", path, "--format=json").out
    assert [each["profit"] for each in json.loads(printed)["strategies"]] == [2.5, -1]


def test_among_national_teams_the_country_is_the_venue(write):
    rows = ["2023-09-16,Ash,Elm,1,0,Friendly,Ash,FALSE", "2023-09-23,Elm,Ash,1,0,Friendly,Oak,TRUE"]
    matches = load(write(f"date,home,away,{GOALS},tournament,country,neutral", *rows))
    assert (matches.leagues, matches.neutral.tolist()) == (("Friendly",), [False, True])


def test_leagues_may_be_numbers(write):
    rows = ["2023-09-16,A,B,1,0,7", "2023-09-16,C,D,1,0,9"]
    assert load(write(f"date,home,away,{GOALS},league_id", *rows)).leagues == ("7", "9")

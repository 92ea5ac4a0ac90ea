"""A column or a team is suggested only once it has passed a test."""

import json

import pandas as pd
import pytest

from backtester import BacktestError, load, run, simulate
from backtester.datasets.bets.reader import read_bets
from backtester.datasets.teams.likeness import nearest

GAMES = ["17,Alder,Birch", "18,Cedar,Damson", "24,Birch,Cedar", "25,Damson,Alder"]
GAMES = [f"2024-08-{game}" for game in GAMES]
RESULTS = "date,home,away,score,odds_home,odds_draw,odds_away"


def beside(*cells):
    return [f"{game},{cell}" for game, cell in zip(GAMES, cells, strict=False)]


def refusal(read, source):
    with pytest.raises(BacktestError) as raised:
        read(source)
    return str(raised.value)


@pytest.fixture
def results(write):
    return load(
        write(RESULTS, *beside(*(f"{s},2.1,3.4,3.6" for s in ("2-1", "1-1", "0-2", "3-0"))))
    )


def test_of_two_pairs_that_could_be_the_teams_neither_is_chosen(write):
    rows = beside("Ay,Bee", "Cee,Dee", "Bee,Cee", "Dee,Ay")
    said = refusal(load, write("date,k1,k2,t1,t2", *rows))
    assert "k1 (Alder; Cedar), k2 (Birch; Damson), t1 (Ay; Cee), t2 (Bee; Dee)" in said
    assert "try:" not in said
    named = write("date,home_club_name,away_club_name,home_club_manager,away_club_manager", *rows)
    assert list(load(named).teams) == ["Alder", "Birch", "Cedar", "Damson"]


def test_headings_say_which_side_is_at_home(write):
    said = refusal(load, write("date,Gast,Heim", *GAMES))
    assert "--column home=Heim --column away=Gast" in said


@pytest.mark.parametrize("heading", ["Timestamp", "date"])
def test_the_time_of_a_scrape_is_not_the_date(write, heading):
    path = write(f"Aftrap,home,away,{heading}", *beside(*["2024-08-12 09:10:11"] * 4))
    assert f"Aftrap (2024-08-17; 2024-08-18), {heading} (2024-08-12" in refusal(load, path)
    assert str(load(path, columns={"date": "Aftrap"}).date[-1]) == "2024-08-25"


def test_a_date_that_fits_is_not_questioned_for_a_later_column(write):
    assert len(load(write("date,home,away,updated", *beside(*["2024-09-01"] * 4)))) == 4


def test_prices_headed_home_and_away_are_not_the_teams(write):
    rows = beside(*["2.1,3.4,3.6"] * 4)
    assert "--column home=a1 --column away=a2" in refusal(
        load, write("date,a1,a2,Home,Draw,Away", *rows)
    )
    found = load(write("date,Match,Home,Draw,Away", "2024-08-17,Alder v Birch,2.1,3.4,3.6"))
    assert list(found.teams) == ["Alder", "Birch"] and found.quotes


def test_goals_that_favour_the_away_side_are_not_chosen():
    frame = simulate(seasons=2, seed=1).to_frame()[
        ["date", "home", "away", "away_goals", "home_goals"]
    ]
    said = " ".join(load(frame.rename(columns={"away_goals": "n", "home_goals": "m"})).notices)
    assert "choose from: n (" in said and "home_goals=n" not in said


@pytest.mark.parametrize(
    "name", ["transfermarkt", "understat", "world-cup", "engsoccerdata", "fbref-team-logs"]
)
def test_real_files_without_their_headings_get_no_wrong_team(shared, name):
    frame = pd.read_csv(shared / f"data/exports/{name}.csv", dtype=str)
    said = refusal(load, frame.set_axis([f"k{n}z" for n in range(frame.shape[1])], axis=1))
    assert ("--column home=k2z --column away=k3z" in said) == (name == "engsoccerdata")
    assert ("--column home=k" in said) == (name == "engsoccerdata")


@pytest.mark.parametrize(
    ("typed", "team"),
    [
        ("Wolverhampton Wanderers", "Wolves"),
        ("Manchester Utd", "Man United"),
        ("Nottingham Forest", "Nott'm Forest"),
        ("Atlético Madrid", "Atletico Madrid"),
        ("Totenham", "Tottenham"),
        ("Holanda", "Holland"),
        ("Queens Park Rangers", "QPR"),
        ("Arsenal FC", "Arsenal"),
    ],
)
def test_a_likely_spelling_is_suggested(typed, team):
    assert nearest(typed, [team, "Man City", "Scotland"]) == team


@pytest.mark.parametrize(
    ("typed", "team"),
    [
        ("Holanda", "Scotland"),
        ("A Server", "Ashwick"),
        ("Iceland", "Ireland"),
        ("Austria", "Australia"),
        ("Northampton", "Southampton"),
        ("Manchester City", "Man United"),
        ("Real Madrid", "Real Betis"),
        ("North Korea", "South Korea"),
        ("Arsenal Women", "Arsenal"),
    ],
)
def test_another_team_is_never_suggested(typed, team):
    assert nearest(typed, [team]) is None


def test_a_list_of_bets_gets_options_for_its_columns(write):
    rows = ["2024-08-17,Alder v Birch,Alder,2.1,10", "2024-08-18,Cedar v Damson,Over 2.5,1.9,20"]
    said = refusal(read_bets, write("Tag,Spiel,Tipp,Quote,Einsatz", *rows))
    assert "date=Tag --column event=Spiel --column selection=Tipp --column odds=Quote" in said
    assert "stake=NAME, choose from: Einsatz (10; 20)" in said


def test_a_bet_of_another_sport_gets_no_advice_on_spellings(write, results):
    rows = [
        "2024-08-17,Football,Alder v Birch,1,2.1,1.1",
        "2024-08-17,Tennis,Aldera v Birche,1,2,1",
    ]
    path = write("date,sport,event,selection,odds,profit", *rows, name="tips.csv")
    said = " ".join(run(f"tips:file={path}", results).notes)
    assert "match no fixture" in said and "may be" not in said and "--aliases" not in said


@pytest.mark.parametrize(
    ("head", "cells"),
    [
        ("p1,px,p2", ("0.6,0.2,0.2", "0.3,0.5,0.2")),
        ("Home %,Draw %,Away %", ("60,20,20", "30,50,20")),
        ("prob_home_win,prob_draw,prob_away_win", ("60,20,20", "30,50,20")),
        ("Home %,Draw %,Away %", ("60%,20%,20%", "30%,50%,20%")),
    ],
)
def test_probabilities_may_be_headed_otherwise(write, results, head, cells):
    path = write(f"date,home,away,{head},xg", *beside(*(f"{c},1" for c in cells)), name="p.csv")
    result = run(f"predictions:file={path}", results)
    assert result.profit == pytest.approx(3.5)
    assert "that were not used: xg." in result.notes[0]


def test_predictions_get_options_for_their_columns(write, results):
    path = write("date,home,away,a,b,c", *beside("0.6,0.2,0.2", "0.5,0.3,0.2"), name="p.csv")
    said = refusal(lambda file: run(f"predictions:file={file}", results), path)
    assert "--column p_home=a --column p_draw=b --column p_away=c" in said
    assert run(f"predictions:file={path},columns=p_home:a+p_draw:b+p_away:c", results).bets == 3


def test_a_column_that_numbers_the_matches_does_not_cost_the_advice(write):
    said = refusal(load, write("date,Heim,Gast,match", *beside(1, 2, 3, 4)))
    assert "--column home=Heim --column away=Gast" in said


def test_ids_are_not_offered_as_goals(write):
    said = refusal(load, write("date,Heim,Gast,h.teamId,g_id", *beside("1,2", "3,0", "2,3", "0,1")))
    assert "goals" not in said


def test_a_status_under_a_strange_heading_is_suggested(write):
    rows = beside("2-1,FT", "1-1,FT", "0-0,HT", "0-0,Postponed")
    assert "--column status=Stand" in refusal(load, write("date,Heim,Gast,score,Stand", *rows))
    loaded = load(write("date,home,away,score,Stand", *rows))
    assert "--column status=Stand" in " ".join(map(str, loaded.notices))


def test_the_score_of_a_match_that_is_not_finished_is_no_result(write):
    rows = beside("2-1,true", "0-0,false")
    assert list(load(write("date,home,away,score,status.finished", *rows)).played) == [True, False]


def test_items_of_a_list_can_be_named_but_are_never_chosen_for_the_user(write):
    events = [
        {"date": day, "title": f"{home} v {away}", "sides": [{"goals": n}, {"goals": 1}]}
        for n, (day, home, away) in enumerate(game.split(",") for game in GAMES)
    ]
    path = write(json.dumps(events))
    said = refusal(load, path)
    assert "--column event=title\n" in said
    assert "choose from: sides.0.goals (0; 1), sides.1.goals (1)" in said
    named = {"event": "title", "home_goals": "sides.0.goals", "away_goals": "sides.1.goals"}
    assert list(load(path, columns=named).home_goals) == [0, 1, 2, 3]


def test_a_column_of_the_times_at_which_matches_finished_is_no_flag(write):
    assert load(write("date,home,away,score,finished", *beside("2-1,16:52"))).played.all()


def test_winners_are_not_offered_as_home_sides_nor_cards_as_goals(write):
    rows = beside("2,1", "3,2", "1,1", "2,3")
    said = refusal(load, write("date,winner,loser,yellow_1,yellow_2", *rows))
    assert "try:" not in said
    assert "goals" not in said

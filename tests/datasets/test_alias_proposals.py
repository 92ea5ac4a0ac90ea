"""Proposing aliases from who played whom on which days."""

import random

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backtester import load, propose_aliases, simulate

COLUMNS = ["date", "home", "away", "home_goals", "away_goals"]
SEASON = simulate(seasons=1, teams=10).to_frame()[COLUMNS]
TEAMS = sorted(set(SEASON.home))


def frame(*rows):
    return pd.DataFrame([row.split(",") for row in rows], columns=COLUMNS[:3])


def respelt(table, names):
    return table.assign(home=table.home.replace(names), away=table.away.replace(names))


@settings(max_examples=20)
@given(
    count=st.sampled_from([1, 4, len(TEAMS)]),
    scores=st.booleans(),
    days=st.integers(-1, 1),
    share=st.sampled_from([0.6, 1]),
    seed=st.integers(0, 99),
)
def test_changed_spellings_are_mapped_back_though_they_look_like_other_teams(
    count, scores, days, share, seed
):
    changed = random.Random(seed).sample(TEAMS, count)
    names = {team: f"{TEAMS[TEAMS.index(team) - 1]} FC" for team in changed}
    copy = respelt(SEASON, names).sample(frac=share, random_state=seed)
    copy = copy.assign(date=copy.date + pd.Timedelta(days=days))
    found = propose_aliases([SEASON, copy if scores else copy[COLUMNS[:3]]])
    assert found == {alias: team for team, alias in names.items()}


def test_another_league_that_plays_on_the_same_days_gives_no_pair():
    other = simulate(seasons=1, teams=10, seed=5).to_frame()[COLUMNS]
    other = respelt(other, {team: f"{team} II" for team in other.home})
    assert propose_aliases([SEASON, other]) == {}


def test_likeness_only_breaks_a_tie():
    ours = frame("2024-08-17,Man United,Wolves", "2024-08-17,Sheffield United,Leeds")
    theirs = frame("2024-08-17,Manchester United,Wolverhampton", "2024-08-17,Sheffield Weds,Hull")
    found = propose_aliases([ours, theirs])
    assert found == {"Manchester United": "Man United", "Wolverhampton": "Wolves"}
    assert propose_aliases([frame("2024-08-17,Leipzig,A"), frame("2024-08-24,RB Leipzig,A")]) == {}


def test_a_third_spelling_and_a_single_slip_are_found():
    slip = SEASON.copy()
    slip.loc[40, "home"] = "Typo"
    copies = [respelt(SEASON, {TEAMS[0]: name}) for name in ("Second", "Third")]
    found = propose_aliases([SEASON, slip, *copies])
    assert found == {"Second": TEAMS[0], "Third": TEAMS[0], "Typo": SEASON.home[40]}


def test_the_command_writes_a_file_that_joins_them_and_replaces_none(tmp_path, backtest):
    data = [tmp_path / "z.csv", tmp_path / "a.csv"]
    SEASON.to_csv(data[0], index=False)
    respelt(SEASON, {TEAMS[0]: "Other, The"}).to_csv(data[1], index=False)
    command, out = ("aliases", "--data", data[0], "--data", data[1]), tmp_path / "names.csv"
    assert backtest(*command).out == f'alias,name,matches\n"Other, The",{TEAMS[0]},18\n'
    backtest(*command, "--out", out)
    assert len(load(data, aliases=out)) == len(SEASON)
    assert backtest(*command, "--aliases", out).out == "alias,name,matches\n"
    out.write_text("mine")
    assert "never replaces" in backtest(*command, "--out", out, status=1).err
    assert out.read_text("utf-8") == "mine"
    assert "two or more" in backtest(*command[:3], status=1).err


@pytest.mark.parametrize("step", [1, 3])
def test_a_real_season_is_mapped_back_among_other_leagues(shared, step):
    folder = shared / "data/site/mmz4281/1819"
    copy = pd.read_csv(folder / "E0.csv")[["Date", "HomeTeam", "AwayTeam"]]
    names = {team: f"Club {n}" for n, team in enumerate(sorted(set(copy.HomeTeam))[::step])}
    found = propose_aliases([folder, copy.replace(names)])
    assert found == {alias: team for team, alias in names.items()}


def test_the_world_cups_two_are_found(shared):
    assert propose_aliases(shared / "data/histories/odds-api") == {
        "Bosnia & Herzegovina": "Bosnia and Herzegovina",
        "USA": "United States",
    }

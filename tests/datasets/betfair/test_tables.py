"""Betfair's tables, with a row for each runner."""

import numpy as np
import pandas as pd
import pytest

from backtester import BacktestError, load, run
from backtester.market.matches import Status

HEAD = "EVENT_DATE,PATH,MARKET_TYPE,MARKET_ID,MARKET_NAME,RUNNER_NAME,HANDICAP,RUNNER_STATUS"
HEAD += ",HOME_TEAM,AWAY_TEAM,HOME_SCORE,AWAY_SCORE,TOTAL_MATCHED_VOLUME"
AT_KICK_OFF = f"{HEAD},BEST_BACK_KICK_OFF,BEST_LAY_KICK_OFF,BEST_BACK_PRICE_HALF_TIME"
BEFORE = HEAD + "".join(f",BEST_{s}_PRICE_{n}_MIN_PRIOR" for n in (60, 1) for s in ("BACK", "LAY"))


def rows(market, *runners, teams="Ashwick,Brindle", score="2,0", volume=100, path=""):
    """Each runner is its name, handicap and status, and then its prices."""
    day = "2023-09-16 00:00:00.000 Z"
    return [f"{day},{path},{market},{who},{teams},{score},{volume},{p}" for who, p in runners]


def match_odds(home="2.0,2.1,1.1", market="MATCH_ODDS,1,Match Odds", away="Brindle", **fields):
    tail = home.split(",", 2)[2]
    draw, other = ("The Draw,0,LOSER", f"3.5,3.6,{tail}"), (f"{away},0,LOSER", f"4,4.2,{tail}")
    return rows(market, draw, other, ("Ashwick,0,WINNER", home), **fields)


def test_kick_off_prices_are_the_exchanges_closing_back_and_lay(write, contents):
    path = write(AT_KICK_OFF, *match_odds())
    matches = load(path)
    ((key, quotes),) = matches.quotes.items()
    assert (key, quotes.sizes) == (("BFE", "1x2", "closing"), None)
    assert (quotes.prices.tolist(), quotes.lay.tolist()) == ([[2, 3.5, 4]], [[2.1, 3.6, 4.2]])
    assert run("home", matches, closing=True, stake="fixed:1").profit == pytest.approx(0.95)
    assert matches.notices == ()
    assert contents(load(pd.read_csv(path))) == contents(matches)


@pytest.mark.parametrize(
    "lines",
    [
        match_odds(market=",1,Match Odds"),
        match_odds(away="Brindle Rovers"),
        match_odds(teams="Ashwick,/Ashwick v Brindle"),
        match_odds(teams=",ixtures 16 Sep", path="Soccer/Ashwick v Brindle/Fixtures 16 Sep"),
        [*match_odds("1.9,2.3,", "MATCH_ODDS,2,", volume=3), *match_odds()],
        [*match_odds(",,", "MATCH_ODDS,2,", volume=999), AT_KICK_OFF, *match_odds()],
    ],
    ids=["no type", "other name", "path as a team", "no teams", "twice", "twice and joined"],
)
def test_the_faults_of_real_tables_change_nothing(write, contents, lines):
    clean = contents(load(write(AT_KICK_OFF, *match_odds())))
    assert contents(load(write(AT_KICK_OFF, *lines))) == clean


@pytest.mark.parametrize("score", [",", "5.625,1.375"])
def test_a_match_without_a_possible_score_is_settled_by_its_winner(write, score):
    matches = load(write(AT_KICK_OFF, *match_odds(score=score)))
    assert "no possible score for 1 " in str(matches.notices)
    assert run("home", matches, closing=True, commission=0).profit == 1


def totals(under, over, **fields):
    runners = (f"Under 2.5 Goals,0,{under}", "2,2.1,"), (f"Over 2.5 Goals,0,{over}", "1.8,1.9,")
    return rows("OVER_UNDER_25,2,", *runners, **fields)


@pytest.mark.parametrize("files", [1, 2])
def test_a_lost_bet_counts_though_its_match_has_no_score(write, files):
    lines = match_odds(score=","), totals("LOSER", "WINNER", score=",")
    paths = [write(AT_KICK_OFF, *each, name=f"{n}.csv") for n, each in enumerate(lines)]
    matches = load(paths if files == 2 else write(AT_KICK_OFF, *lines[0], *lines[1]))
    result = run("back under 2.5", matches, closing=True)
    assert (result.profit, result.suspect) == (-1, [])
    assert (matches.home_goals[0], matches.away_goals[0]) == (2, 1)


def test_a_market_with_two_winners_settles_nothing(write):
    lines = *match_odds(score=","), *totals("WINNER", "WINNER", score=",")
    matches = load(write(AT_KICK_OFF, *lines))
    assert [run(f"back {on}", matches, closing=True).bets for on in ("home", "under 2.5")] == [1, 0]


def test_a_score_that_the_winner_contradicts_leaves_only_the_result(write):
    matches = load(write(AT_KICK_OFF, *match_odds(score="0,2")))
    assert matches.status[0] == Status.PARTIAL
    assert run("home", matches, closing=True).profit > 0


def test_a_crossed_market_is_dropped_and_counted(write):
    matches = load(write(AT_KICK_OFF, *match_odds("2.04,1.01,")))
    assert (dict(matches.quotes), matches.left_out) == ({}, {"quotes": 1})


def test_a_row_without_a_date_or_teams_costs_that_row(write):
    undated = match_odds(teams="Corley,Dunmere")[0].replace("2023-09-16", "someday")
    matches = load(write(AT_KICK_OFF, *match_odds(), undated, match_odds(teams=",")[0]))
    assert (len(matches), matches.left_out) == (1, {"rows": 2})


def test_a_listing_with_neither_a_score_nor_prices_is_no_match(write):
    moved = rows("MATCH_ODDS,9,", ("Corley,0,LOSER", ",,"), teams="Corley,Dunmere", score=",")
    assert load(write(AT_KICK_OFF, *match_odds(), *moved)).teams == ("Ashwick", "Brindle")


def test_labelled_prices_serve_their_time_or_less_with_or_without_a_kick_off(write):
    lines = [
        *rows("MATCH_ODDS,1,", ("Ashwick,0,WINNER", "2,2.1,1.9,2"), ("Brindle,0,LOSER", "4,5,4,5")),
        *rows("MATCH_ODDS,1,", ("The Draw,0,LOSER", "3.5,4,3.5,4")),
    ]
    table = write(BEFORE, *lines)
    times = write("date,time,home,away", "2023-09-16,15:00,Ashwick,Brindle", name="times.csv")
    for matches in (load(table), load([table, times])):
        odds = [run("home", matches, at=at).ledger["odds"][0] for at in ("60m", "30m", "1m")]
        assert odds == [2, 2, 1.9]


def test_other_markets_are_read_by_their_runners_or_named(write):
    prices = "1.9,2,1.9,2"
    handicap = [("Brindle,-0.5,LOSER", "4,4.5,,"), ("Brindle,0.5,LOSER", "2,2.1,,")]
    lines = [
        *rows("ASIAN_HANDICAP,2,", *handicap, ("Ashwick,-0.5,WINNER", "1.9,2,,")),
        *rows("HALF_TIME,3,", ("Brindle (HT),0,WINNER", prices), score="2,1"),
        *rows("HALF_TIME_SCORE,4,", ("0 vs 1,0,WINNER", prices)),
        *rows("CORRECT_SCORE,5,", ("2 vs 1,0,WINNER", "9,10,9,10")),
        *rows(",6,Over/Under 2.5 Goals", ("Over 2.5 Goals,0,WINNER", prices)),
        *rows("TEAM_A_1,7,", ("Ashwick +1,0,WINNER", prices)),
    ]
    matches = load(write(BEFORE, *(line.replace(",2,0,100", ",2,1,100") for line in lines)))
    first = {key.market: quotes.take(~quotes.blank) for key, quotes in matches.quotes.items()}
    assert first["handicap"].lines.tolist() == [-0.5, 0.5]
    np.testing.assert_array_equal(first["handicap"].prices, [[1.9, 2], [np.nan, 4]])
    assert (first["totals"].lines[0], first["totals"].prices[0, 0]) == (2.5, 1.9)
    assert (first["ht-1x2"].prices[0, 2], first["correct-score"].prices[0, 9]) == (1.9, 9)
    assert [each[0] for each in matches.tally("half_time_goals")] == [0, 1]
    assert "TEAM_A_1" in str(matches.notices)


def test_runners_that_are_unknown_or_unnamed_are_said_to_be(write):
    odd = rows("CORRECT_SCORE,5,", ("Any Unquoted,0,LOSER", "9,10,"))
    matches = load(write(AT_KICK_OFF, *match_odds(), *odd, "Total,,,300"))
    assert ("Any Unquoted in CORRECT_SCORE" in str(matches.notices), matches.left_out) == (True, {})
    with pytest.raises(BacktestError, match="no column RUNNER_NAME"):
        load(write(AT_KICK_OFF.replace("RUNNER_NAME", "WHO"), *match_odds()))

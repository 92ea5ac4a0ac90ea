"""Betting at a chosen time, and reading earlier prices."""

import json

import pandas as pd
import pytest

from backtester import BacktestError, Bet, Strategy, load, run
from tests.small import Watcher, always, frame, matches, prices


def history(*snapshots, kickoff="2023-08-05 15:00", others=()):
    """One home win, with the home side's price at each of some times."""
    match = {"date": kickoff, "home": "A", "away": "B", "home_goals": 1, "away_goals": 0}
    rest = {"odds_draw": 3.5, "odds_away": 4.0}
    rows = [match | rest | {"odds_time": f"2023-08-{t}", "odds_home": o} for t, o in snapshots]
    return load(pd.DataFrame([*rows, *others]))


MOVES = ("03 12:00", 2.2), ("04 14:00", 2.1), ("05 13:00", 2.0), ("05 14:30", 1.9)


@pytest.mark.parametrize(
    ("terms", "odds", "offered"),
    [
        ({"at": "2d"}, 2.2, "03 15:00"),
        ({"at": "24h"}, 2.1, "04 15:00"),
        ({"at": "1h30m"}, 2.0, "05 13:30"),
        ({"at": "120m"}, 2.0, "05 13:00"),
        ({"closing": True}, 1.9, "05 15:00"),
        ({}, 1.9, "05 14:30"),
    ],
)
def test_a_match_is_offered_once_at_the_latest_prices_by_then(terms, odds, offered):
    ledger = run("home", history(*MOVES), **terms).ledger
    assert (ledger["odds"].tolist(), f"{ledger['offered'][0]:%d %H:%M}") == ([odds], offered)


def test_the_last_quote_is_the_closing_line_but_never_for_itself():
    assert run("home", history(*MOVES), at="24h").clv > 0.03
    assert run("home", history(*MOVES)).clv is None
    assert run("home", history(*MOVES[:3]), at="24h").clv is None


def test_nor_does_it_judge_a_bet_that_is_built_from_it():
    assert run(always(Bet("dnb-home")), history(*MOVES), at="24h").clv > 0
    assert run(always(Bet("dnb-home")), history(*MOVES)).clv is None


def test_a_bet_is_never_traded_out_at_a_price_from_before_its_own():
    drifted = history(("04 23:30", 1.8), ("05 12:00", 2.2), kickoff="2023-08-05")
    result = run(always(Bet("home", close=True)), drifted)
    assert result.profit == pytest.approx(1.2)
    assert result.counts == {"not traded out: no closing price": 1}


def test_a_quote_lapses_after_a_day_or_a_result_of_either_side():
    earlier = {
        "date": "2023-08-04 19:00",
        "home": "C",
        "away": "A",
        "home_goals": 0,
        "away_goals": 0,
    }
    for played in (history(("04 13:00", 2.1)), history(("04 18:00", 2.1), others=[earlier])):
        with pytest.raises(BacktestError, match="no timed prices by then"):
            run("home", played, at="60m")
    assert run("home", history(("04 18:00", 2.1)), at="60m").bets == 1


def test_prices_without_a_time_cannot_be_struck_at_another():
    with pytest.raises(BacktestError, match=r"Leave out --at.*needs a history of prices"):
        run("home", matches({}), at="60m")


def read(played, when, source=None, **terms):
    class Reads(Strategy):
        def on_fixture(self, fixture):
            self.seen = fixture.prices(source, at=when)

    return run(Reads(), played, **terms).strategy.seen


def test_earlier_prices_can_be_read_and_later_ones_cannot():
    assert [read(history(*MOVES), when, at="60m").home for when in ("open", "24h")] == [2.2, 2.1]
    with pytest.raises(BacktestError, match="not known yet"):
        read(history(*MOVES), "60m", at="24h")


def site_and_history(day):
    """Pinnacle's untimed 2.4 for a match at 20:00, and another bookmaker's price every hour."""
    kickoff = pd.Timestamp(f"2023-08-{day} 20:00")
    site = frame({"Date": f"{day}/08/2023", "Time": "20:00"} | prices("PS", 2.4, 3.4, 3.2))
    match = {"date": kickoff, "league": "E0", "home": "Home 00", "away": "Away 00"}
    quote = {"bookmaker": "WH", "odds_home": 2.0, "odds_draw": 3.5, "odds_away": 4.0}
    times = pd.date_range(end=kickoff, periods=60, freq="h")
    return load([site, pd.DataFrame(match | quote | {"odds_time": times})])


@pytest.mark.parametrize(
    ("day", "before", "collected"),
    [("04", "181m", "3h"), ("05", "1621m", "27h"), ("08", "421m", "7h"), ("09", "1861m", "31h")],
)
def test_untimed_prices_cannot_be_read_before_friday_at_five_or_tuesday_at_one(
    day, before, collected
):
    played = site_and_history(day)
    for at, known in ((before, False), (collected, True)):
        (fixture,) = run(Watcher(), played, odds="WH", at=at).strategy.fixtures
        (later,) = run(Watcher(), played, odds="WH", closing=True).strategy.fixtures
        read = fixture.prices("PS"), fixture.prices("PS", at="open"), later.prices("PS", at=at)
        assert [each is not None for each in read] == [known] * 3
        for value in ('odds_home("PS")', 'opening_odds_home("PS")', "chance_home", "sharp_draw"):
            rule = f"back home if abs({value}) > 0"
            assert run(rule, played, odds="WH", at=at).bets == known


def test_the_usual_offer_reads_the_prices_that_it_is_made_at():
    (fixture,) = run(Watcher(), site_and_history("05"), odds="B365").strategy.fixtures
    assert fixture.prices("PS").home == fixture.prices("PS", at="open").home == 2.4


def test_at_closing_prices_fridays_can_be_read():
    played = matches({"Time": "15:00"} | prices("B365C", 1.9, 3.6, 4.2))
    assert [read(played, at, "B365", closing=True).home for at in (None, "open", "6h")] == [
        1.9,
        2,
        2,
    ]
    assert read(played, "3d", "B365", closing=True) is None


@pytest.mark.parametrize(
    "terms", [{"at": "soon"}, {"at": "24"}, {"at": "-1h"}, {"at": "1h", "closing": True}]
)
def test_a_time_that_is_none_is_refused(terms):
    with pytest.raises(BacktestError, match=r"before kick-off|Give one of them"):
        run("home", history(*MOVES), **terms)


def test_repeating_at_compares_the_times(backtest):
    command = "run", "favourite", "--demo", "--seasons=2024", "--at=72h", "--at=60m"
    early, late = json.loads(backtest(*command, "--format=json").out)["strategies"]
    assert (early["settings"]["at"], late["settings"]["at"]) == ("72h", "60m")
    assert early["profit"] != late["profit"]
    assert 0.02 < late["margin"] < 0.07
    table = backtest(*command).out.split("When to bet")[1]
    assert "favourite at 60m" in table
    assert f"{late['margin']:.1%}" in table


def test_pinnacles_timed_prices_never_went_stale():
    match = {"date": "2026-06-13 15:00", "home": "A", "away": "B", "home_goals": 1, "away_goals": 0}
    quote = {"bookmaker": "pinnacle", "odds_home": 2.0, "odds_draw": 4.0, "odds_away": 4.0}
    played = load(pd.DataFrame([match | quote | {"odds_time": "2026-06-13 12:00"}]))
    assert read(played, None, "sharp", at="60m").home == 2
    assert "stale" not in " ".join(run("home", played, odds="PS", at="60m").remarks)

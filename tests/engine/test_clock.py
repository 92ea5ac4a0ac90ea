import datetime as dt

import pytest

from backtester import load, run, simulate
from backtester.market.clock import offer_times, previous_matches
from tests.small import Watcher, matches, prices

CLOSING = prices("B365C", 1.9, 3.6, 4.2)


def calls(*rows, **settings):
    seen = run(Watcher(), matches(*rows), **settings).strategy.seen
    return " ".join(f"{kind}{home[-1]}" for kind, home in seen if kind != "forecast")


@pytest.mark.parametrize(
    ("day", "offered"), [(4, 4), (5, 4), (6, 4), (7, 4), (8, 8), (9, 8), (10, 8)]
)
def test_prices_are_on_offer_from_friday_or_tuesday(day, offered):
    ledger = run("home", matches({"Date": f"{day:02}/08/2023"})).ledger
    assert ledger["offered"][0] == dt.datetime(2023, 8, offered)


def test_a_weekend_is_bet_before_any_of_its_results():
    days = ("05/08/2023", "07/08/2023", "08/08/2023")
    assert calls(*({"Date": day} for day in days)) == "offer0 offer1 result0 result1 offer2 result2"


@pytest.mark.parametrize("side", ["HomeTeam", "AwayTeam"])
def test_a_sides_second_match_of_a_round_waits_for_its_first(side):
    friday, saturday = {"Date": "04/08/2023", side: "Busy"}, {"HomeTeam": "Busier"}
    monday = {"Date": "07/08/2023", "HomeTeam": "Busy", "AwayTeam": "Busier"}
    offered = run("home", matches(friday, saturday, monday, {"Date": "07/08/2023"})).ledger
    assert offered["offered"].dt.day.tolist() == [4, 4, 4, 6]


def test_a_files_own_time_of_prices_overrides_the_wait():
    monday = {"Date": "07/08/2023", "HomeTeam": "Busy", "OddsTime": "05/08/2023 09:00"}
    ledger = run("home", matches({"HomeTeam": "Busy"}, monday)).ledger
    assert ledger["offered"][1] == dt.datetime(2023, 8, 5, 9)


def test_a_match_without_a_time_is_offered_before_its_result_whatever_the_file_says():
    assert offer_times(matches({"OddsTime": "05/08/2023 23:30"}))[0] == dt.datetime(2023, 8, 5, 22)


@pytest.mark.parametrize(("hours", "day"), [(1, 5), (23, 5), (24, 4), (72, 2)])
def test_a_match_without_a_time_is_offered_whole_days_before_its_day(hours, day):
    assert offer_times(matches({}), hours * 3600)[0] == dt.datetime(2023, 8, day)


def test_each_side_has_its_own_previous_match():
    rounds = [("05/08/2023", "A", "B"), ("05/08/2023", "C", "D"), ("07/08/2023", "A", "C")]
    played = matches(*({"Date": d, "HomeTeam": h, "AwayTeam": a} for d, h, a in rounds))
    assert previous_matches(played).tolist() == [[-1, -1], [-1, -1], [0, 1]]
    twice = [("03/08/2023", "B", "A"), ("05/08/2023", "B", "C"), ("05/08/2023", "D", "B")]
    played = matches(*({"Date": d, "HomeTeam": h, "AwayTeam": a} for d, h, a in twice))
    assert previous_matches(played).tolist() == [[-1, -1], [0, -1], [-1, 0]]


def test_no_price_of_a_second_match_gives_the_first_away(shared):
    site = load(shared / "data/site/mmz4281")
    assert run(str(shared / "cases/early_prices.py"), site).bets == 0


def test_a_late_monday_match_is_not_known_for_tuesdays_prices():
    monday, tuesday = (
        {"Date": "07/08/2023", "Time": "22:30"},
        {"Date": "08/08/2023", "Time": "20:00"},
    )
    assert calls(monday, tuesday) == "offer0 offer1 result0 result1"


def test_at_closing_prices_a_result_comes_two_hours_after_kick_off_and_before_offers():
    rows = [{"Time": time} | CLOSING for time in ("12:00", "13:59", "14:00")]
    assert calls(*rows, closing=True) == "offer0 offer1 result0 offer2 result1 result2"


def test_without_times_a_days_results_are_known_only_the_next_day():
    rows = [{"Date": day} | CLOSING for day in ("05/08/2023", "05/08/2023", "06/08/2023")]
    assert calls(*rows, closing=True) == "offer0 offer1 result0 result1 offer2 result2"


def test_a_file_may_say_when_its_prices_were_on_offer():
    sunday = {"Date": "06/08/2023", "Time": "15:00", "OddsTime": "06/08/2023 09:00"}
    assert calls({"Time": "15:00"}, sunday) == "offer0 result0 offer1 result1"


def test_fixtures_come_in_order_of_kick_off_league_and_home_side():
    rows = ({"Time": "17:00"}, {"Time": "15:00", "Div": "E1"}, {"Time": "15:00"}, {"Time": "15:00"})
    assert calls(*rows).startswith("offer2 offer3 offer1 offer0")


def test_history_and_unpriced_fixtures_reach_forecast_and_on_result_but_are_not_offered():
    rows = ({"Date": "06/08/2022"}, {"B365H": None}, {}, {"Date": "10/08/2024"})
    result = run(Watcher(), matches(*rows), seasons=2023)
    assert [f"{kind}{home[-1]}" for kind, home in result.strategy.seen] == [
        *("forecast0", "result0", "forecast1", "forecast2", "offer2", "result1", "result2")
    ]
    assert (result.matches, result.scope.unpriced, result.scope.history) == (2, 1, 1)


def test_building_fixtures_a_page_at_a_time_changes_nothing(monkeypatch):
    whole = run(Watcher(), simulate(seasons=1)).strategy
    monkeypatch.setattr("backtester.engine.bulk_tuples.PAGE", 7)
    paged = run(Watcher(), simulate(seasons=1)).strategy
    assert (paged.seen, paged.fixtures, paged.results) == (
        whole.seen,
        whole.fixtures,
        whole.results,
    )

"""Saved replies of The Odds API."""

import json
import tarfile
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backtester import run
from backtester.datasets.faults import Kind
from backtester.datasets.loading import load, read_dataset
from backtester.errors import BacktestError
from tests.odds_api import event, h2h, market, save
from tests.small import book

HOUR = 3600


def prices(matches, source="PS", name="1x2", hours=0):
    return book(matches, source, name, hours * HOUR).back.price.tolist()


def test_every_market_is_read_as_ours_and_the_rest_are_named(tmp_path):
    markets = [
        h2h(),
        market("h2h_lay", ("Draw", 3.6), ("A", 2.02), ("B", 4.1)),
        market("totals", ("Under", 1.8, 2.5), ("Over", 2.0, 2.5)),
        market("alternate_totals", ("Over", 1.3, 1.5), ("Under", 3.5, 1.5), ("Over", 101, 7.5)),
        market("spreads", ("B", 1.9, 0.5), ("A", 2.0, -0.5)),
        market("btts", ("No", 2.1), ("Yes", 1.7)),
        market("draw_no_bet", ("B", 3.0), ("A", 1.4)),
        market("to_qualify", ("A", 1.5), ("B", 2.5)),
    ]
    markets[0]["outcomes"][0]["bet_limit"] = 25
    two_way = market("h2h", ("A", 1.4), ("B", 3.0))
    matches = load(save(tmp_path, [event(betfair_ex_uk=markets, some_book=[two_way])]))
    quotes = {key.market: found for key, found in matches.quotes.items()}
    assert {key.source for key in matches.quotes} == {"BFE"}
    assert {name: str(found.prices.tolist()) for name, found in quotes.items()} == {
        "1x2": "[[2.0, 3.5, 4.0]]",
        "totals": "[[1.3, 3.5], [2.0, 1.8], [101.0, nan]]",
        "handicap": "[[2.0, 1.9]]",
        "btts": "[[1.7, 2.1]]",
        "dnb": "[[1.4, 3.0]]",
    }
    assert (quotes["1x2"].lay.tolist(), quotes["1x2"].sizes[0, 2]) == ([[2.02, 3.6, 4.1]], 25)
    assert quotes["handicap"].lines.tolist() == [-0.5]
    assert "never bet: h2h with two outcomes (1), to_qualify (1)." in matches.notices[0]
    assert (matches.leagues, matches.kickoff.tolist()) == (("E0",), [datetime(2024, 8, 18, 20)])


@pytest.mark.parametrize(
    ("given", "read"),
    [
        ((-125, 250, 400), [1.8, 3.5, 5]),
        ((100, 250, 300), [2, 3.5, 4]),
        (("2", "3.5", "4"), [2, 3.5, 4]),
    ],
)
def test_american_prices_are_told_from_decimal_ones(tmp_path, given, read):
    assert prices(load(save(tmp_path, [event(pinnacle=[h2h(*given)])])), hours=9) == [read]


def test_every_way_of_saving_replies_gives_the_same_matches(tmp_path, contents):
    early, late = event("10:00", pinnacle=[h2h()]), event("14:00", pinnacle=[h2h(2.1)])
    wrapped = [{"timestamp": "2024-08-18T10:01:00Z", "data": [early]}]
    wrapped += [{"timestamp": "2024-08-18T14:01:00Z", "data": late}]
    expected = contents(load(save(tmp_path / "live", [early], [], [late])))
    assert contents(load(save(tmp_path / "backwards", late, early))) == expected
    assert contents(load(save(tmp_path / "historical", *wrapped))) == expected
    with tarfile.open(tmp_path / "all.tar.xz", "w:xz") as archive:
        archive.add(tmp_path / "live", "live")
    (tmp_path / "lines.jsonl").write_text(f"{json.dumps([early])}\n\n{json.dumps([late])}\n")
    (tmp_path / "list.json").write_text(json.dumps(wrapped, indent=4, sort_keys=True), "utf-16")
    for name in ("all.tar.xz", "lines.jsonl", "list.json"):
        assert contents(load(tmp_path / name)) == expected


def test_the_latest_reply_says_when_a_match_began_and_who_was_at_home(tmp_path):
    replies = [
        event("10:00", start="19:30", pinnacle=[h2h()]),
        event("19:10", start="19:30", pinnacle=[h2h(2.1)]),
        event("19:20", sides="BA", pinnacle=[h2h(1.9)]),
    ]
    matches = load(save(tmp_path, *replies))
    assert (matches.describe(0), matches.kickoff[0].item().hour) == ("B v A", 20)
    assert matches.quotes["PS", "1x2", "timed"].prices.tolist() == [[4, 3.5, 2]]
    assert "after kick-off, which are dropped: 2." in matches.notices[0]


@settings(max_examples=25)
@given(st.lists(st.none() | st.sets(st.sampled_from(["pinnacle", "coral"])), max_size=4))
def test_a_quote_stands_just_while_the_latest_reply_has_it(tmp_path_factory, listed):
    listed = [{"pinnacle", "coral"}, *listed]
    replies = [
        [event(f"1{n}:00", sides="CD", skybet=[h2h(sides="CD")])]
        + [event(f"1{n}:00", **{name: [h2h()] for name in names or ()})] * (names is not None)
        for n, names in enumerate(listed)
    ]
    matches = load(save(tmp_path_factory.mktemp("replies"), *replies))
    for n, names in enumerate(listed):
        for name, code in (("pinnacle", "PS"), ("coral", "CL")):
            assert bool(prices(matches, code, hours=9 - n)) == (name in (names or ()))


def test_replies_about_other_markets_or_events_end_nothing(tmp_path):
    btts = event("12:00", pinnacle=[market("btts", ("No", 2.1), ("Yes", 1.7))])
    other = event("13:00", sides="CD", pinnacle=[h2h(2.1, sides="CD")])
    matches = load(save(tmp_path, [event(pinnacle=[h2h()])], btts, [other]))
    assert [quote[0] for quote in prices(matches, hours=1)] == [2, 2.1]


def test_a_quote_that_returns_under_its_old_time_was_gone_meanwhile(tmp_path):
    replies = [event(time, pinnacle=[h2h()], coral=[h2h()]) for time in ("10:00", "12:00", "14:00")]
    del replies[1]["bookmakers"][0]
    replies[2]["bookmakers"][0] = replies[0]["bookmakers"][0]
    matches = load(save(tmp_path, *replies))
    assert [len(prices(matches, hours=hours)) for hours in (8, 6, 4)] == [1, 0, 1]


def test_a_bad_reply_costs_that_file_and_a_bad_price_that_quote(tmp_path):
    replies = [[event(pinnacle=[h2h()], coral=[h2h(20)])]] * 3
    cut = save(tmp_path, *replies) / "0.json"
    cut.write_text(cut.read_text("utf-8")[:-40])
    assert [fault.kind for fault in read_dataset(tmp_path).faults] == [Kind.BAD_FILE, Kind.QUOTE]
    with pytest.raises(BacktestError, match=r"0\.json is not a whole reply of The Odds API"):
        load(cut)


def test_replies_without_football_or_without_prices(tmp_path):
    tennis = save(tmp_path / "tennis", [event() | {"sport_key": "tennis_atp"}])
    with pytest.raises(BacktestError, match="other events than football"):
        load(tennis)
    with pytest.raises(BacktestError, match="No file holds any matches"):
        load(save(tmp_path / "empty", []))
    assert len(load(save(tmp_path / "bare", [event()]))) == 1


def test_double_chances_and_each_sides_goals_are_read_whoever_is_at_home(tmp_path):
    chances = market("double_chance", ("B or Draw", 1.8), ("A or B", 1.3), ("Draw or A", 1.25))
    goals = market("team_totals", ("Over", 2.1, 1.5), ("Under", 1.7, 1.5), ("Over", 1.4, 0.5))
    for outcome, team in zip(goals["outcomes"], "AAB", strict=True):
        outcome["description"] = team
    for sides, first, second in (("AB", "home", "away"), ("BA", "away", "home")):
        matches = load(save(tmp_path / sides, [event(sides=sides, pinnacle=[chances, goals])]))
        assert {key.market: str(each.prices.tolist()) for key, each in matches.quotes.items()} == {
            "double-chance": "[[1.25, 1.8, 1.3]]" if sides == "AB" else "[[1.8, 1.25, 1.3]]",
            f"{first}-totals": "[[2.1, 1.7]]",
            f"{second}-totals": "[[1.4, nan]]",
        }


@pytest.mark.parametrize(
    ("key", "league"),
    [("efl_champ", "E1"), ("germany_bundesliga", "D1"), ("usa_mls", "USA"), ("fa_cup", "A Cup")],
)
def test_a_league_has_football_datas_code_or_else_its_title(tmp_path, key, league):
    listed = event() | {"sport_key": f"soccer_{key}", "sport_title": "A Cup"}
    assert load(save(tmp_path, [listed])).leagues == (league,)


def scored(sides, time, completed=True, **goals):
    listed = event(sides=sides)
    del listed["bookmakers"]
    scores = [{"name": name, "score": count} for name, count in goals.items()] or None
    updated = scores and f"2024-08-18T{time}:00Z"
    return listed | {"completed": completed, "scores": scores, "last_update": updated}


def test_replies_of_scores_settle_completed_matches_and_end_no_quote(tmp_path):
    odds = [event(sides=each, pinnacle=[h2h(sides=each)]) for each in ("BA", "CD", "EF")]
    early = [scored("BA", "", False), scored("GH", "12:00", False, G="0", H="0")]
    late = [scored("BA", "21:00", A="1", B="2"), scored("CD", "21:00", False, C="1", D="0")]
    corrected = [scored("BA", "22:00", A="1", B="3"), scored("EF", "22:00")]
    matches = load(save(tmp_path, odds, early, corrected, late))
    assert (matches.describe(0), matches.home_goals[0], matches.away_goals[0]) == ("B v A", 3, 1)
    assert (matches.played.sum(), len(prices(matches, hours=1))) == (1, 3)
    assert run("home", matches, at="60m").profit == 1
    assert load(tmp_path / "3.json").home_goals[0] == 2


QUOTA = json.dumps({"message": "Usage quota has been reached", "error_code": "OUT_OF_CREDITS"})


@pytest.mark.parametrize(
    "errors", [[QUOTA], [QUOTA] * 50, ['{"message": "Too many"}'], ["<h1>502</h1>"], ['[{"id":']]
)
def test_an_error_in_a_log_is_passed_over_with_a_notice(write, errors):
    early, late = (json.dumps([event(time, pinnacle=[h2h()])]) for time in ("10:00", "14:00"))
    matches = load(write(*errors, early, *errors, late, name="log.jsonl"))
    assert len(matches.quotes["PS", "1x2", "timed"]) == 2
    assert f"{2 * len(errors)}, such as" in matches.notices[0]
    assert "log.jsonl, line 1: It is" in matches.notices[0]


@pytest.mark.parametrize("name", ["log.jsonl", "log.json", "log.txt"])
def test_a_log_may_have_any_name_and_begin_with_many_errors(write, name):
    errors = ['{"message": "Too many requests"}'] * 300
    assert len(load(write(*errors, json.dumps([event(pinnacle=[h2h()])]), name=name))) == 1


def test_another_sources_error_code_is_no_error_of_the_api(write):
    reply = {"error_code": 0, "data": [{"date": "2024-01-06", "home": "A", "away": "B"}]}
    assert load(write(json.dumps(reply), name="reply.json")).describe(0) == "A v B"


def test_an_error_that_was_saved_as_a_reply_is_quoted(tmp_path):
    save(tmp_path, [event(pinnacle=[h2h()])], json.loads(QUOTA))
    assert "Usage quota" in load(tmp_path).notices[0]
    with pytest.raises(BacktestError, match=r"an error from The Odds API.*Usage quota"):
        load(tmp_path / "1.json")


@pytest.mark.parametrize("key", ["smarkets", "matchbook", "kalshi", "polymarket", "betfair_ex_eu"])
def test_an_exchange_is_never_free_of_charge(tmp_path, key):
    won, exchange = [scored("AB", "21:00", A="1", B="0")], {key: [h2h(2.2)]}
    beside = load(save(tmp_path / "beside", [event(coral=[h2h()], **exchange)], won))
    alone = load(save(tmp_path / "alone", [event(**exchange)], won))
    code = next(iter(alone.quotes)).source
    for odds in ("avg", "max"):
        assert run("home", beside, odds=odds).profit == 1
        assert run("home", alone, odds=odds).profit == pytest.approx(1.2 * 0.95)
    for rate, roi in ((None, 1.2 * 0.95), ("2%", 1.2 * 0.98)):
        assert run("home", alone, odds="max", commission=rate).roi_at_average == pytest.approx(roi)
    assert run("home", beside, odds=code).profit == pytest.approx(1.2 * 0.95)
    best = (run("home", beside, odds=f"best:CL,{code}", commission=c) for c in ("2%", "20%"))
    assert [each.profit for each in best] == pytest.approx([1.2 * 0.98, 1])


def test_the_world_cup_is_one_backtest_at_any_time(shared):
    aliases = {"USA": "United States", "Bosnia & Herzegovina": "Bosnia and Herzegovina"}
    matches = load(shared / "data/histories/odds-api", aliases=aliases)
    # One more is a final that bookmakers priced, and that never came about.
    assert (len(matches), matches.played.sum()) == (105, 104)
    assert matches.timed.all()
    assert matches.leagues == ("FIFA World Cup",)
    assert all((q.times <= matches.kickoff[q.rows]).all() for q in matches.quotes.values())
    early, late = (run("draw", matches, at=at) for at in ("24h", "60m"))
    assert (early.bets, late.bets) == (104, 104)
    assert early.profit != late.profit

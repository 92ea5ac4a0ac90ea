"""Betfair's stream files, from messages to bets."""

import bz2
import tarfile
from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtester import BacktestError, Bet, Strategy, load, processes, run
from backtester.datasets.histories.betfair import streams
from backtester.datasets.histories.betfair.prices import around_last_traded
from backtester.datasets.reading import Reading
from backtester.market.matches import Status
from backtester.market.offers import Offers
from backtester.market.quotes import QuoteKey, When
from backtester.market.selections import MARKETS
from backtester.market.sources import Source
from backtester.runs.live.fixture_files import with_fixtures
from tests.streams import KICKOFF, Market, save, scored, text


class Always(Strategy):
    selection: str = "home"
    line: float | None = None
    side: str = "back"

    def on_fixture(self, fixture):
        yield Bet(self.selection, line=self.line, side=self.side)


@pytest.fixture
def read(tmp_path):
    return lambda *markets: load(save(tmp_path / "event.bz2", *markets))


def backs(matches, minutes, market="1x2"):
    at = minutes if minutes == "closing" else round(60 * minutes)
    book = Offers(matches, Source(("BFE",)), at).book(MARKETS[market])
    return [[None if np.isnan(p) else p for p in row] for row in book.back.price.tolist()]


def bet(matches, selection, line=None, side="back", **terms):
    strategy = Always(selection=selection, line=line, side=side)
    return run(strategy, matches, **{"at": "60m", "commission": 0, "stake": "fixed:1"} | terms)


def home_win():
    return Market().offer(90, 2.0, 4.0, 3.5).settle(1)


@pytest.mark.parametrize(
    ("traded", "asian", "back", "lay"),
    [
        (2.0, False, 1.99, 2.02),
        (3.0, False, 2.98, 3.05),
        (4.0, False, 3.95, 4.1),
        (6.0, False, 5.9, 6.2),
        (10, False, 9.8, 10.5),
        (20, False, 19.5, 21),
        (30, False, 29, 32),
        (50, False, 48, 55),
        (100, False, 95, 110),
        (3.33, False, 3.3, 3.35),
        (1000, False, 990, np.nan),
        (1.01, False, np.nan, 1.02),
        (10.54, True, 10.53, 10.55),
    ],
)
def test_a_last_traded_price_is_a_tick_worse_each_way(traded, asian, back, lay):
    found = around_last_traded(np.array([traded]), np.array([asian]))
    np.testing.assert_array_equal(np.ravel(found), [back, lay])


def test_last_traded_prices_lapse_at_an_hour_old_each_on_its_own(read):
    result = Market().trade(200, 2.0, 4.0, 3.5).trade(100, 2.1, 3.9, 3.4)
    both = Market("BOTH_TEAMS_TO_SCORE", "1.2").trade(200, 1.8, 2.2).trade(150, 1.9)
    matches = read(result.settle(1), both.settle(1))
    assert backs(matches, 141) == [[1.99, 3.45, 3.95]]
    assert backs(matches, 140) == backs(matches, "closing") == []
    assert backs(matches, 100) == [[2.08, 3.35, 3.85]]
    assert backs(matches, 120, "btts") == [[1.89, None]]


def test_the_report_says_that_last_traded_prices_are_not_offers(tmp_path, backtest):
    traded = save(tmp_path / "1.100000001.bz2", Market().trade(70, 2.0, 4.0, 3.5).settle(1))
    offered = save(tmp_path / "ladder.json", home_win())
    said = [
        backtest("run", "home", "--at", "60m", "--data", each).out for each in (traded, offered)
    ]
    assert ["are not offers" in " ".join(each.split()) for each in said] == [True, False]
    assert bet(load(traded), "home", commission=None).profit == pytest.approx(0.99 * 0.95)
    assert bet(load(traded), "away", side="lay").profit == pytest.approx(1 / 3.1)


def test_a_stake_is_cut_to_the_money_on_offer(read):
    matches = read(Market().offer(90, 2.0, 4.0, 3.5, size=7).settle(1))
    backed, laid = (bet(matches, "away", side=side, stake="fixed:50") for side in ("back", "lay"))
    assert (backed.profit, laid.profit) == pytest.approx((-7, 7))
    assert backed.counts["cut: the money on offer"] == laid.counts["cut: the money on offer"] == 1
    assert "cut: the money on offer" not in bet(matches, "away").counts


def test_a_ladder_is_changed_by_size_and_discarded_by_an_image(read):
    market = Market("BOTH_TEAMS_TO_SCORE")
    market.send(50, rc=[{"id": 1, "atb": [[1.8, 5], [1.9, 6]], "atl": [[2.1, 7], [2.0, 8]]}])
    market.send(40, rc=[{"id": 1, "atb": [[1.9, 0], [1.8, 9]], "ltp": 5}])
    market.send(30, img=True, rc=[{"id": 2, "bdatb": [[1, 1.9, 4], [0, 2.2, 3]]}])
    market.send(20, rc=[{"id": 2, "bdatb": [[0, 0, 0]]}])
    quotes = read(market).quotes[QuoteKey("BFE", "btts", When.TIMED)]
    columns = (quotes.prices[:, 0], quotes.sizes[:, 0], quotes.lay[:, 0], quotes.lay_sizes[:, 0])
    assert np.nan_to_num(np.column_stack([*columns, quotes.prices[:, 1]])).tolist() == [
        [1.9, 6, 2.0, 8, 0],
        [1.8, 9, 2.0, 8, 0],
        [0, 0, 0, 0, 2.2],
        [0, 0, 0, 0, 0],
    ]


def test_crossed_suspended_and_placeholder_states_are_no_quote(read):
    market = Market("BOTH_TEAMS_TO_SCORE")
    market.send(90, rc=[{"id": n, "batb": [[0, 1.01, 2]], "batl": [[0, 1000, 2]]} for n in (1, 2)])
    market.offer(80, 1.9, 2.0).define(70, status="SUSPENDED").define(60, status="OPEN")
    matches = read(market.send(50, rc=[{"id": 1, "batl": [[0, 1.8, 5]]}]))
    quoted = [bool(backs(matches, minutes, "btts")) for minutes in (85, 75, 65, 55, 45)]
    assert quoted == [False, True, False, True, False]


def test_a_ladder_stands_for_as_long_as_the_stream_shows_it(read):
    days = Market().offer(9000, 2.0, 4.0, 3.5)
    assert backs(read(days), 60) == backs(read(days), "closing") == []  # the recording stopped
    matches = read(days.settle(1))
    assert backs(matches, 60) == backs(matches, 3000.5) == backs(matches, "closing") != []


def test_closing_is_the_last_state_before_play_and_nothing_later_is_kept(read):
    market = Market().offer(90, 2.0, 4.0, 3.5).offer(-2, 2.1).define(-3, inPlay=True)
    matches = read(market.offer(-4, 1.5, 8.0, 4.0).settle(1, late=5))
    assert (backs(matches, 0), backs(matches, "closing")) == ([[2, 3.5, 4]], [[2.1, 3.5, 4]])
    assert matches.quotes["BFE", "1x2", "timed"].times.max() <= matches.kickoff[0]
    never_in_play = Market().offer(90, 2.0, 4.0, 3.5).offer(-30, 1.5, 8.0, 4.0)
    assert backs(read(never_in_play.define(-99, status="CLOSED")), "closing") == [[2, 3.5, 4]]


@given(st.lists(st.tuples(st.integers(0, 9_000_000), st.sampled_from([1.9, 2.0, 2.1])), max_size=8))
def test_the_price_at_any_time_is_the_last_that_was_sent_by_then(tmp_path, moves):
    moves = sorted(moves, key=lambda move: -move[0])
    market = Market().offer(200, 1.8, 4.0, 3.5)
    for milliseconds, price in moves:
        market.offer(milliseconds / 60_000, price)
    matches = load(save(tmp_path / "event.json", market.settle(1, late=1)))
    for second in {before // 1000 + step for before, _ in moves for step in (0, 1)}:
        sent = [1.8, *(price for before, price in moves if before >= second * 1000)]
        assert backs(matches, second / 60)[0][0] == sent[-1]


def test_the_last_stated_kick_off_counts_in_uk_time(read):
    summer = KICKOFF.replace(month=7)
    market = Market(kickoff=summer, marketTime=(summer - timedelta(hours=2)).isoformat())
    market.offer(90, 2.0, 4.0, 3.5).define(80, marketTime=summer.isoformat()).offer(59, 2.1)
    matches = read(market.settle(1))
    assert (str(matches.kickoff[0]), backs(matches, 60)) == ("2024-07-06T16:00:00", [[2, 3.5, 4]])


HANDICAPS = [(1, "Ashwick", -0.25), (2, "Brindle", 0.25), (1, "Ashwick", -1.5), (2, "Brindle", 1.5)]


def handicaps():
    return Market("ASIAN_HANDICAP", "1.3", lines=HANDICAPS).offer(90, 1.8, 2.1, 3.0, 1.4)


def test_every_market_is_bet_at_its_own_prices_and_settled_from_the_score(read):
    or_more = [(5, "2 goals or more", -2), (6, "3 goals or more", -3)]
    goal_lines = [(7, "Under", 3.75), (8, "Over", 3.75)]
    matches = read(
        Market().offer(90, 2.0, 4.0, 3.5).settle(3),
        Market("CORRECT_SCORE", "1.1").offer(90, *[None] * 10, 14).settle(11),
        Market("HALF_TIME_SCORE", "1.2").settle(2),
        handicaps().settle(2, 4),
        Market("HALF_TIME", "1.4").offer(90, 2.6, 4.5, 2.2).settle(1),
        Market("DRAW_NO_BET", "1.5").offer(90, 1.5, 2.8).define(-120, ["REMOVED"] * 2),
        Market("DOUBLE_CHANCE", "1.6").offer(90, 1.3, 1.9, 1.35).settle(1, 2),
        Market("BOTH_TEAMS_TO_SCORE", "1.7").offer(90, 1.7, 2.3).settle(1),
        Market("OVER_UNDER_25", "1.8").offer(90, 1.75, 2.2).settle(2),
        Market("ALT_TOTAL_GOALS", "1.9", lines=goal_lines).offer(90, 1.25, 4.4).settle(2),
        Market("TEAM_A_OVER_UNDER_15", "1.12").offer(90, 1.55, 2.7).settle(2),
        Market("TEAM_TOTAL_GOALS", "1.13", lines=or_more, name="Brindle Total Goals")
        .offer(90, 5.0, 9.0)
        .settle(1),
        Market("FIRST_HALF_GOALS_15", "1.10").offer(90, 1.45, 3.0).settle(1),
        Market("OVER_UNDER_105_CORNR", "1.11").offer(90, 1.6, 2.5).settle(2),
    )
    profits = {
        ("draw", None): 2.5,
        ("score-2-2", None): 13,
        ("handicap-home", -0.25): -0.5,
        ("handicap-away", -0.25): 0.55,
        ("ht-home", None): 1.6,
        ("dnb-away", None): 0,
        ("draw-or-away", None): 0.9,
        ("btts-yes", None): 0.7,
        ("over", 2.5): 1.2,
        ("over", 3.75): 1.7,
        ("home-over", 1.5): 1.7,
        ("away-over", 1.5): 4,
        ("away-over", 2.5): -1,
        ("ht-under", 1.5): 0.45,
        ("corners-over", 10.5): 1.5,
        ("corners-under", 10.5): -1,
    }
    assert {each: bet(matches, *each).profit for each in profits} == pytest.approx(profits)


def over(line, wins):
    code = f"OVER_UNDER_{10 * line:02.0f}"
    return Market(code, f"1.5{line}").offer(90, 1.9, 2.0).settle(2 if wins else 1)


def test_a_score_that_is_any_other_is_worked_out_from_the_other_markets(read):
    totals = over(4.5, True), over(5.5, False)
    matches = read(
        home_win(), scored(4, 1), *totals, Market("BOTH_TEAMS_TO_SCORE", "1.7").settle(1)
    )
    assert (matches.home_goals[0], matches.away_goals[0], matches.status[0]) == (
        4,
        1,
        Status.NORMAL,
    )


def test_a_score_known_in_part_settles_what_it_decides(read):
    high = read(home_win(), scored(4, 0), over(2.5, True), handicaps().settle())
    assert high.status[0] == Status.PARTIAL
    bets = ("home", None), ("over", 2.5), ("handicap-home", -0.25), ("handicap-home", -1.5)
    assert [bet(high, *each).profit for each in bets] == pytest.approx([1, 1, 0.8, 0])  # 4-3 fits
    assert any("only in part" in notice for notice in high.notices)


def test_a_run_gets_no_verdict_where_results_decide_which_bets_are_void(read):
    other = {"eventId": "30000002", "eventName": "Corley v Dunmere"}
    lines = [(1, "Corley", -1.5), (2, "Dunmere", 1.5)]
    matches = read(
        *(home_win(), scored(4, 0), handicaps().settle()),
        Market(id="1.7", **other).offer(90, 2.0, 4.0, 3.5).settle(1),
        Market("CORRECT_SCORE", "1.8", **other).settle(5),
        Market("ASIAN_HANDICAP", "1.9", lines=lines, **other).offer(90, 3.0, 1.4).settle(2),
    )
    assert "known only in part: 1" in bet(matches, "handicap-home", -1.5).suspect[0]
    assert (bet(matches, "home").bets, bet(matches, "home").suspect) == (2, [])


@pytest.mark.parametrize(("goals", "profit"), [(True, 1), (False, -1)])
def test_one_market_alone_settles_its_own_bets_either_way(read, goals, profit):
    assert bet(read(over(0.5, goals)), "over", 0.5).profit == profit


def test_the_winner_alone_does_not_settle_only_a_handicaps_losses(read):
    lost = read(Market().offer(90, 2.0, 4.0, 3.5).settle(2), handicaps().settle(2, 4))
    assert [bet(lost, "handicap-home", line).profit for line in (-0.25, -1.5)] == [-1, 0]


def test_a_partial_score_stays_so_in_the_cache_and_beside_fixtures(tmp_path, write):
    path = save(tmp_path / "event.bz2", home_win(), handicaps().settle())
    coming = write(
        "date,home,away,odds_home,odds_draw,odds_away", "2024-01-13,Brindle,Ashwick,2,3,4"
    )
    first, again = load(path), load(path)
    joined, _ = with_fixtures(again, coming, Reading(), np.datetime64("2024-01-10T00:00:00"))
    assert [bet(each, "handicap-home", -1.5).profit for each in (first, again, joined)] == [0, 0, 0]


def test_a_whole_score_that_the_markets_rule_out_is_a_conflict(tmp_path, write):
    results = write("date,home,away,home_goals,away_goals", "2024-01-06,Ashwick,Brindle,0,1")
    assert "differs in the score" in str(
        load([save(tmp_path / "e.bz2", home_win()), results]).notices
    )


def test_a_file_of_results_gives_the_score_and_the_league(tmp_path, write):
    other = Market(id="1.9", eventId="30000002", eventName="Corley v Dunmere").settle(1)
    stream = save(tmp_path / "event.bz2", home_win(), handicaps().settle(), other)
    results = write(
        "date,league,home,away,home_goals,away_goals", "2024-01-06,E0,Ashwick,Brindle,3,0"
    )
    assert load([stream, results]).leagues == ("Betfair GB", "E0")
    matches = load([stream, results], league="E0")
    assert (matches.home_goals.tolist(), matches.status[0]) == ([3], Status.NORMAL)
    assert bet(matches, "handicap-home", -1.5).profit == 2
    assert not any("differs" in notice for notice in matches.notices)


def test_what_is_known_of_a_score_turns_round_with_its_sides(tmp_path, write):
    half_time = Market("HALF_TIME", "1.4").offer(90, 2.6, 4.5, 2.2).settle(1)
    results = write("date,home,away,home_goals,away_goals", "2024-01-06,Brindle,Ashwick,0,3")
    matches = load([save(tmp_path / "event.bz2", home_win(), half_time), results])
    assert matches.describe(0) == "Brindle v Ashwick"
    assert bet(matches, "ht-away").profit == pytest.approx(1.6)


def test_a_voided_match_is_void_and_markets_that_disagree_leave_the_result(read):
    called_off = Market().offer(90, 2.0, 4.0, 3.5).define(-99, ["REMOVED"] * 3, status="CLOSED")
    assert read(called_off).status[0] == Status.VOID
    matches = read(home_win(), scored(0, 2))
    assert (matches.status[0], bet(matches, "home").profit) == (Status.PARTIAL, 1)
    assert any("contradicts" in notice for notice in matches.notices)


def test_the_busier_of_two_markets_counts(read):
    live = Market(id="1.1").trade(80, 2.0, 4.0, 3.5).trade(70, 2.0).settle(1)
    dead = Market(id="1.2").trade(61, 3.0, 3.0, 3.0).settle(1)
    assert backs(read(dead, live), 60) == [[1.99, 3.45, 3.95]]


def test_a_recording_without_names_goes_by_ids_and_order(tmp_path):
    markets = home_win(), over(2.5, True)
    for message in (message for market in markets for message in market.messages):
        if definition := message["mc"][0].get("marketDefinition"):
            del definition["eventName"]
            for runner in definition["runners"]:
                del runner["name"]
    matches = load(save(tmp_path / "recording.jsonl", *markets), aliases={"1": "Ashwick"})
    assert (matches.describe(0), bet(matches, "over", 2.5).profit) == ("Ashwick v 2", 1)


def test_a_market_may_carry_on_in_another_file(tmp_path):
    later = Market()
    later.messages.clear()
    save(tmp_path / "friday.json", Market().offer(2000, 2.2, 4.0, 3.5))
    save(tmp_path / "saturday.json", later.define(100).offer(90, 2.0, 4.0, 3.5).settle(1))
    assert [backs(load(tmp_path), minutes)[0][0] for minutes in (1500, 60)] == [2.2, 2.0]


def test_other_sports_and_markets_are_named(read):
    race = Market("WIN", "1.7", eventTypeId="7", eventId="5").trade(90, 2, 2)
    matches = read(home_win(), race, Market("OVER_UNDER_45_CARDS", "1.8").offer(90, 1.9, 1.9))
    assert (len(matches), {key.market for key in matches.quotes}) == (1, {"1x2"})
    assert all(name in str(matches.notices) for name in ("eventTypeId 7", "OVER_UNDER_45_CARDS"))
    with pytest.raises(BacktestError, match=r"No file holds any matches.*eventTypeId 7"):
        read(race)


def season(folder, events=6):
    """As Betfair lays it out, with each market in a file of its own and again in its event's."""
    for n in range(events):
        event, kickoff = 30_000_001 + n, KICKOFF + timedelta(weeks=n)
        fields = {"eventId": str(event), "kickoff": kickoff}
        result = Market(id=f"1.20000000{n}", **fields).trade(70, 2 + n / 10, 4.0, 3.5).settle(1)
        score = scored(2, 0, **fields)
        score.id = f"1.30000000{n}"
        save(folder / f"{event}/{event}.bz2", result, score)
        for market in (result, score):
            save(folder / f"{event}/{market.id}.bz2", market)
    return folder


def test_a_folder_a_tar_unpacked_files_and_workers_agree(tmp_path, contents, monkeypatch):
    folder = season(tmp_path / "BASIC")
    expected = contents(matches := load(folder))
    assert (len(matches), bet(matches, "home").bets) == (6, 6)
    with tarfile.open(tmp_path / "data.tar", "w") as archive:
        archive.add(folder, "BASIC")
    for path in folder.glob("*/1.*.bz2"):
        path.with_suffix("").write_bytes(bz2.decompress(path.read_bytes()))
    for path in folder.glob("*/*.bz2"):
        path.unlink()
    monkeypatch.setattr(streams, "_LONG_FILE", 3000)
    assert contents(load(folder)) == expected
    monkeypatch.setattr(streams, "BATCH_BYTES", 20_000)
    monkeypatch.setattr(processes, "cores", lambda: 2)
    monkeypatch.setattr(processes, "_SECONDS_BEFORE_WORKERS", 0)
    monkeypatch.setattr(processes.SpareCores, "_ready", lambda self: 10**6)
    assert contents(load(tmp_path / "data.tar")) == expected


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (bz2.compress(text(home_win()))[:-20], "damaged"),
        (bz2.compress(text(home_win())[:-20]), "line 4 is not a message"),
        (bz2.compress(text(Market().trade(9, "high"))), "line 2 .*ltp"),
        (bz2.compress(b'{"op":"mcm","mc":[{"id":"1.1"}]}'), "without its time"),
    ],
    ids=["cut archive", "cut line", "no price", "no time"],
)
def test_a_bad_file_costs_that_file(tmp_path, content, why):
    bad = season(tmp_path, 2) / "1.999999999.bz2"
    bad.write_bytes(content)
    matches = load(tmp_path)
    assert (len(matches), matches.left_out) == (2, {"files": 1})
    with pytest.raises(BacktestError, match=f"1.999999999.bz2.*{why}"):
        load(bad)

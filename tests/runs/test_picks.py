import datetime as dt
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backtester import Bet, Strategy, load, run
from backtester.datasets.files import fetched_folder
from backtester.datasets.simulated.league import simulate
from backtester.errors import BacktestError
from backtester.market.clock import offer_times
from backtester.market.matches import Extra
from backtester.runs.live.current_time import uk_time
from backtester.runs.live.picks import picks
from backtester.strategies.loading.specs import built_in_names

LEAGUE = simulate(seasons=5, teams=14, edge=0.2)
OFFERED = offer_times(LEAGUE)
FRIDAY, AUTUMN = "2024-03-08", "2023-11-10"
HISTORY = load(
    pd.DataFrame(
        [
            ("2023-10-07", "L", "Ajax", "Bury", 1, 0, 2, 3.4, 4),
            ("2024-03-02", "L", "Cork", "Manchester United", 1, 1, 2, 3.4, 4),
            ("2024-03-02", "L", "Bury", "Ajax", 0, 2, 2, 3.4, 4),
        ],
        columns=["Date", "Div", "HomeTeam", "AwayTeam", "FTHG", "FTAG", "B365H", "B365D", "B365A"],
    )
)


def listing(*rows, **columns):
    """Fixtures from (kick-off, home, away), all at the same prices."""
    frame = pd.DataFrame(rows, columns=["Date", "HomeTeam", "AwayTeam"])
    return frame.assign(**{"Div": "L", "B365H": 2.5, "B365D": 3.4, "B365A": 3.0} | columns)


WEEKEND = listing(
    ("2024-03-09 12:30", "Ajax", "Cork"), ("2024-03-09 15:00", "Manchester United", "Bury")
)


def fixtures_file(matches):
    """The matches as football-data lists them beforehand: no season, score or closing price."""
    frame = matches.to_frame()[["date", "league", "home", "away"]]
    for key in matches.quotes:
        if key[1:] == ("1x2", "pre-match"):
            quotes = matches.quotes[key]
            frame.loc[quotes.rows, [key.source + outcome for outcome in "HDA"]] = quotes.prices
    return frame


class Evens(Strategy):
    def on_fixture(self, fixture):
        yield Bet("home", probability=0.5)


def terms(frame):
    return frame[["home", "away", "selection", "odds"]].to_numpy().tolist()


@pytest.mark.parametrize("name", built_in_names())
def test_with_history_cut_at_a_friday_the_picks_are_the_backtests_bets(name, tmp_path):
    tips = tmp_path / "tips.csv"
    said = {"selection": "draw", "p_draw": 0.4}
    LEAGUE.to_frame()[["date", "home", "away"]].assign(**said).to_csv(tips, index=False)
    small, file = ":population=10,generations=2", f":file={tips}"
    spec = name + {"tips": file, "predictions": file, "ga": small, "gp": small}.get(name, "")
    options = {"stake": "percent:1", "odds": "max"}
    ledger = run(spec, LEAGUE, **options).ledger
    friday = ledger.offered[ledger.offered.dt.day_name() == "Friday"].max().to_datetime64()
    placed = ledger[ledger.offered == friday]

    history, slate = LEAGUE.where(LEAGUE.kickoff < friday), LEAGUE.where(friday == OFFERED)
    now = {"as_of": friday, "bank": placed.cash.iloc[0], **options}
    chosen = picks(spec, history, fixtures_file(slate), **now).to_frame()
    assert len(placed)
    assert terms(chosen) == terms(placed)
    assert chosen.stake.tolist() == pytest.approx(placed.stake.tolist())
    stated = chosen.probability.astype(float).tolist()
    assert stated == pytest.approx(placed.probability.tolist(), nan_ok=True)


def test_hybrid_picks_the_totals_that_its_backtest_bets():
    spec = "hybrid:markets=totals,min_edge=none"
    ledger = run(spec, LEAGUE, odds="B365").ledger
    friday = ledger.offered[ledger.offered.dt.day_name() == "Friday"].max().to_datetime64()
    placed, slate = ledger[ledger.offered == friday], LEAGUE.where(friday == OFFERED)
    totals, listed = slate.quotes["B365", "totals", "pre-match"], fixtures_file(slate)
    listed[["B365>2.5", "B365<2.5"]] = totals.prices[totals.lines == 2.5]
    history = LEAGUE.where(LEAGUE.kickoff < friday)
    chosen = picks(spec, history, listed, as_of=friday, odds="B365").to_frame()
    assert len(placed) == len(slate)
    assert terms(chosen) == terms(placed)
    assert chosen.probability.tolist() == pytest.approx(placed.probability.tolist())


class Tally(Strategy):
    """Its stakes give away everything that it has been told."""

    features = ["rank_gap", "home_season_goals"]
    goals = 0

    def on_result(self, result):
        self.goals += result.home_goals + np.nan_to_num(result.home_shots)

    def on_fixture(self, fixture):
        yield Bet("home", weight=1 + (self.goals + sum(fixture.features.values()) ** 2) / 1e5)


@settings(max_examples=15)
@given(row=st.integers(50, len(LEAGUE) - 20), hours=st.integers(-30, 3))
def test_nothing_after_the_stated_moment_is_used(row, hours):
    now = LEAGUE.kickoff[row] + np.timedelta64(hours, "h")
    later = LEAGUE.kickoff + np.timedelta64(2, "h") > now
    statistics = {name: values + later for name, values in LEAGUE.statistics.items()}
    changed = LEAGUE.with_columns(home_goals=LEAGUE.home_goals + 5 * later, **statistics)
    two_weeks = fixtures_file(LEAGUE.where(abs(np.arange(len(LEAGUE)) - row - 5) < 12))
    first, second = (picks(Tally, each, two_weeks, as_of=now) for each in (LEAGUE, changed))
    assert first.bets
    assert first.bets == second.bets
    assert first.backtest.profit == second.backtest.profit


def test_a_finished_record_offers_the_slate_of_that_day_and_the_backtest_up_to_it():
    chosen, ledger = picks(Tally, LEAGUE, as_of=AUTUMN), run(Tally, LEAGUE).ledger
    assert chosen.to_frame().stake.tolist() == ledger[ledger.offered == AUTUMN].stake.tolist() != []
    assert chosen.backtest.profit == pytest.approx(ledger[ledger.date < AUTUMN].profit.sum())


def test_the_files_prices_and_list_stand_over_those_of_later_history():
    one = fixtures_file(LEAGUE.where(np.datetime64(AUTUMN) == OFFERED))[:1].assign(avgH=2.5)
    (pick,) = picks("home", LEAGUE, one.assign(avgD=3.4, avgA=3), as_of=AUTUMN)
    assert (pick.home, pick.odds) == (one.home[0], 2.5)


def test_the_first_fixtures_after_the_summer_open_a_new_season():
    class Season(Strategy):
        def on_fixture(self, fixture):
            return Bet("home") if fixture.season == "2024/25" else None

    assert len(picks(Season, HISTORY, listing(("2024-08-17", "Ajax", "Cork")), as_of="2024-08-16"))
    assert not picks(Season, HISTORY, WEEKEND, as_of=FRIDAY)


@pytest.mark.parametrize(
    ("now", "left"),
    [
        ("2024-03-09 12:29", 2),
        ("2024-03-09 12:30", 1),
        ("2024-03-09T13:29+01:00", 2),
        ("2024-03-09 16:00", 0),
        (None, 0),
    ],
)
def test_matches_that_have_begun_are_passed_over(now, left):
    chosen = picks("home", HISTORY, WEEKEND, as_of=now)
    assert (len(chosen), chosen.passed_over.get("begun", 0)) == (left, 2 - left)
    assert any("Every fixture has begun" in text for text in chosen.notices) == (not left)


def test_a_match_without_a_time_is_taken_to_begin_at_noon():
    untimed = listing(("2024-03-09", "Ajax", "Cork"))
    morning = picks("home", HISTORY, untimed, as_of="2024-03-09 09:00")
    assert len(morning) == 1
    assert "may have begun" in morning.notices[0]
    assert not picks("home", HISTORY, untimed, as_of="2024-03-09 12:00")


def test_the_present_is_in_uk_time_with_its_summer_hour():
    assert uk_time(dt.datetime(2024, 8, 1, 14, tzinfo=dt.UTC)) == np.datetime64("2024-08-01T15:00")
    with pytest.raises(BacktestError, match='"friday" is not a moment'):
        uk_time("friday")


def test_a_choice_among_the_slate_stands_after_its_match_has_begun():
    class First(Strategy):
        def on_slate(self, fixtures):
            yield fixtures[0], Bet("home")

    assert [pick.home for pick in picks(First, HISTORY, WEEKEND, as_of=FRIDAY)] == ["Ajax"]
    assert not picks(First, HISTORY, WEEKEND, as_of="2024-03-09 14:00")


def test_a_second_slate_is_early_and_is_staked_from_what_the_first_leaves():
    both = pd.concat([WEEKEND, listing(("2024-03-12 19:45", "Cork", "Bury"))])
    chosen = picks("home", HISTORY, both, as_of=FRIDAY, stake="percent:10", bank=100)
    assert [(pick.stake, pick.early) for pick in chosen] == [(10, False), (10, False), (8, True)]


def test_the_bank_and_the_limits_bind_the_picks_but_the_bank_does_not_end_the_backtest():
    chosen = picks("away", HISTORY, WEEKEND, as_of=FRIDAY, stake="fixed:9", max_stake=5, bank=6)
    assert [pick.stake for pick in chosen] == [5]
    assert chosen.counts == {"cut: the maximum stake": 2, "refused: not enough cash": 1}
    assert chosen.backtest.bets == 3


def test_the_lowest_price_breaks_even_after_commission():
    plain, charged = (
        picks(Evens, HISTORY, WEEKEND, as_of=FRIDAY, stake="kelly:0.5", commission=rate).bets[0]
        for rate in (0, "20%")
    )
    assert (plain.min_odds, plain.stake) == pytest.approx((2, 1000 / 12))
    assert (charged.min_odds, charged.stake) == pytest.approx((2.25, 1000 / 24))


def test_without_a_probability_there_is_no_lowest_price_and_no_kelly_stake():
    assert picks("home", HISTORY, WEEKEND, as_of=FRIDAY).bets[0].min_odds is None
    chosen = picks("home", HISTORY, WEEKEND, as_of=FRIDAY, stake="kelly")
    assert not chosen
    assert "gives no probability" in chosen.notices[0]


def test_an_unmatched_team_is_reported_with_a_suggestion_and_not_bet_on():
    spelt = WEEKEND.replace("Manchester United", "Man United")
    chosen = picks("home", HISTORY, spelt, as_of=FRIDAY)
    assert [pick.home for pick in chosen] == ["Ajax"]
    assert chosen.unmatched == {"Man United": "Manchester United"}
    joined = picks("home", HISTORY, spelt, as_of=FRIDAY, aliases=chosen.unmatched)
    assert joined.bets[1].home == "Manchester United"
    assert len(picks("home", HISTORY, spelt, as_of=FRIDAY, new_teams=["man united"])) == 2


def test_a_short_form_is_suggested_before_a_name_that_only_ends_alike():
    frame = HISTORY.to_frame().replace({"Cork": "Wolves", "Bury": "Southampton"})
    coming = listing(("2024-03-09 15:00", "Wolverhampton", "Spurs"))
    unmatched = picks("home", load(frame), coming, as_of=FRIDAY).unmatched
    assert unmatched == {"Wolverhampton": "Wolves", "Spurs": None}


def test_a_spelling_from_years_ago_is_unmatched_once_the_season_is_under_way():
    frame = LEAGUE.to_frame()
    old = frame.date < "2021"
    frame[old] = frame[old].replace("Dunford", "Dunforde")
    coming = listing(("2024-03-09 15:00", "Dunforde", "Fenford"), Div="SIM")
    assert picks("home", load(frame), coming, as_of=FRIDAY).unmatched == {"Dunforde": "Dunford"}


def test_a_league_without_history_is_passed_over_as_a_whole():
    abroad = pd.concat([WEEKEND, listing(("2024-03-09 15:00", "Roma", "Lazio"), Div="I1")])
    chosen = picks("home", HISTORY, abroad, as_of=FRIDAY)
    assert (len(chosen), chosen.unmatched) == (2, {})
    assert "No history is loaded for I1" in chosen.notices[0]


def test_a_fixture_with_no_league_and_misspelt_teams_is_named_with_the_likely_spelling():
    typed = listing(("2024-03-09", "Ajax", "Bury"), ("2024-03-09", "Man United", "Cork City"))
    chosen = picks("home", HISTORY, typed.drop(columns="Div"), as_of=FRIDAY)
    assert "1 (Man United v Cork City)" in chosen.notices[0]
    assert '"Man United" may be "Manchester United"' in chosen.notices[0]


def test_fixtures_that_name_no_league_join_that_of_their_teams():
    assert len(picks("home", HISTORY, WEEKEND.drop(columns="Div"), as_of=FRIDAY)) == 2


def test_stale_history_is_said():
    assert not picks("home", HISTORY, WEEKEND, as_of=FRIDAY).notices
    later = listing(("2024-03-16 15:00", "Ajax", "Bury"))
    assert "2024-03-02, 13 days ago" in picks("home", HISTORY, later, as_of="2024-03-15").notices[0]
    both = picks("home", HISTORY, pd.concat([WEEKEND, later]), as_of="2024-03-11")
    assert "lacks the results of 2 of the listed" in both.notices[0]


def test_extra_columns_reach_the_coming_fixtures():
    class Informed(Strategy):
        features = ["out", "past_crowd"]

        def on_fixture(self, fixture):
            if fixture.features["out"] > 0:
                yield Bet("away", weight=fixture.features["past_crowd"])

    history = replace(HISTORY, extras={"crowd": Extra(np.full(3, 7.0))})
    news = WEEKEND.iloc[:, :3].assign(out=[3, 0])
    (pick,) = picks(Informed, history, WEEKEND, as_of=FRIDAY, extra=news, known="at-offer")
    assert (pick.away, pick.stake) == ("Cork", 7)


def test_with_closing_the_latest_prices_stand_in():
    slate = fixtures_file(LEAGUE.where(np.datetime64(AUTUMN) == OFFERED))
    chosen = picks("home", LEAGUE, slate, as_of=AUTUMN, closing=True)
    assert [pick.odds for pick in chosen] == slate.avgH.tolist()


def test_fetched_fixtures_are_the_default_and_may_be_empty():
    with pytest.raises(BacktestError, match="fetch --fixtures"):
        picks("home", HISTORY, as_of=FRIDAY)
    fetched_folder().mkdir(parents=True)
    WEEKEND.to_csv(fetched_folder() / "fixtures.csv", index=False)
    (fetched_folder() / "new_league_fixtures.csv").write_text("Country,League,Date,Home,Away\n")
    assert len(picks("home", HISTORY, as_of=FRIDAY)) == 2


def test_a_source_that_prices_no_fixture_is_an_error_that_lists_those_that_do():
    others = WEEKEND.rename(columns=lambda name: name.replace("B365", "WH"))
    with pytest.raises(BacktestError, match="WH"):
        picks("home", HISTORY, others, as_of=FRIDAY, odds="B365")


def test_on_real_matches_every_kind_of_friday_gives_the_backtests_bets(shared):
    matches = load(str(shared / "data/site/mmz4281/[12][890][129][901]/E[01].csv"))
    ledger, offered = run(Tally, matches).ledger, offer_times(matches)
    # An opening day, the restart after the pandemic, its last round in July, and midwinter.
    for day in ("2019-08-02", "2020-06-19", "2020-07-24", "2020-09-11", "2021-01-01"):
        friday = np.datetime64(day)
        history, slate = matches.where(matches.kickoff < friday), matches.where(offered == friday)
        new = set(matches.teams) - {*history.to_frame().home}
        chosen = picks(Tally, history, fixtures_file(slate), as_of=day, new_teams=new).to_frame()
        placed = ledger[ledger.offered == day]
        assert terms(chosen) == terms(placed) != []
        assert chosen.stake.tolist() == placed.stake.tolist()

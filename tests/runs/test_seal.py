"""Sealed seasons, and validation on them."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from backtester import (
    BacktestError,
    Bet,
    Strategy,
    compare,
    discover,
    evolve,
    feature_table,
    picks,
    run,
    saved_run,
    seal,
    simulate,
    sweep,
    validate,
)
from backtester.market.matches import Extra
from backtester.market.offers import Offers
from backtester.runs import tries
from tests.small import DREW, LOST, WON, matches, prices

RULE = "back home if odds < 2"


@cache
def league():
    return simulate(seasons=6, teams=14)  # from 2019/20 to 2024/25


@pytest.fixture
def sealed():
    seal("2023-", demo=True)


def seasons_of(table):
    return {season[:4] for season in table.readable("season")}


def test_a_seal_is_kept_shown_replaced_and_ended():
    assert [seal(), seal("2022-"), seal(), seal(2020), seal(open=True), seal()] == [
        *(None, "2022-", "2022-", "2020", None, None)
    ]


def test_a_bad_seal_changes_nothing():
    seal("2022-")
    for bad in ({"seasons": "latest"}, {"seasons": "2020-", "open": True}):
        with pytest.raises(BacktestError):
            seal(**bad)
    assert seal() == "2022-"


def test_a_damaged_seal_stops_a_run_and_can_be_ended(home):
    (home / "seal.txt").write_text("soon")
    with pytest.raises(BacktestError, match="seal --open"):
        run("home", matches(WON))
    seal(open=True)
    assert run("home", matches(WON)).bets == 1


def test_simulated_and_real_matches_have_a_seal_each():
    seal("2019-")
    assert run("home", league()).sealed is None
    seal(open=True), seal("2019-", demo=True)
    assert run("home", matches(WON)).bets == 1
    with pytest.raises(BacktestError, match=r"Every match is sealed.*--open --demo"):
        run("home", league())


def test_no_study_bets_on_sealed_seasons_or_scores_them(sealed):
    found = discover(league(), features=["odds_home"], min_bets=20)
    swept = sweep("back home if odds < {top}", league(), {"top": [2, 3, 4, 5]}, jobs=2)
    evolved = evolve(league(), "ga:min_history=100", runs=1, population=6, generations=1, top=1)
    results = [
        *compare([RULE, "elo"], league()),
        run([RULE, "draw"], league(), together=True),
        *found.runs,
        *(swept.best, swept.walk_forward, evolved.winners[0].later),
    ]
    for result in results:
        assert max(seasons_of(result.bet_table)) == "2022"
        assert not len(result.forecast_table) or max(seasons_of(result.forecast_table)) == "2022"
        assert "2023-, are left out" in str(result)
    assert [trial.bets for trial in swept.trials] == [
        run(f"back home if odds < {top}", league()).bets for top in (2, 3, 4, 5)
    ]


def test_a_table_of_features_keeps_the_sealed_rows_without_their_results():
    whole = feature_table(league(), ["form_points_home"])
    seal("2023-", demo=True)
    table = feature_table(league(), ["form_points_home"])
    after, late = ["home_goals", "away_goals", "result_known"], whole.season.astype(str) >= "2023"
    assert table.drop(columns=after).equals(whole.drop(columns=after))
    assert table[after][late].isna().all().all()
    assert (table[after][~late] == whole[after][~late]).all().all()


def test_picks_are_the_same_under_a_seal_and_their_backtest_leaves_it_out():
    before = picks("elo", league())
    seal("2023-", demo=True)
    after = picks("elo", league())
    assert len(after) and after.to_frame().equals(before.to_frame())
    for table in (after.backtest.bet_table, after.backtest.forecast_table):
        assert max(seasons_of(table)) == "2022"
    seal("2019-", demo=True)
    assert (len(picks("elo", league())), picks("elo", league()).backtest.bets) == (len(after), 0)


def test_picks_as_of_a_sealed_day_are_refused(sealed):
    assert len(picks("home", league(), as_of="2022-10-07"))
    for day in ("2023-10-06", "2023-07-20"):
        with pytest.raises(BacktestError, match="inside the sealed seasons"):
            picks("home", league(), as_of=day)


def test_lists_of_real_bets_and_earlier_runs_are_not_affected(tmp_path):
    path = tmp_path / "tips.csv"
    path.write_text("date,home,away,selection\n2023-08-05,Home 00,Away 00,home\n")
    two = matches(WON, {"Date": "05/08/2022"})
    run("home", two, save=True)
    seal("2023-")
    assert [each.bets for each in compare([f"tips:file={path}", "home"], two)] == [1, 1]
    assert saved_run(1).bets == 2
    with pytest.raises(BacktestError, match="never sealed"):
        validate(f"tips:file={path}", two)


def test_a_validation_is_the_run_on_the_sealed_seasons_and_is_always_saved():
    same = run("elo", league(), seasons="2023-", odds="max")
    seal("2023-", demo=True)
    result = validate("elo", league(), odds="max", save=False)
    assert result.ledger.equals(same.ledger)
    opened = run("elo", league(), odds="max")
    assert (result.open_seasons["bets"], result.open_seasons["roi"]) == (opened.bets, opened.roi)
    tries._noted.clear()
    assert saved_run(result.id).to_dict() == result.to_dict()


def test_a_validation_answers_only_for_validations_and_earlier_looks_at_its_seasons():
    run("draw", league())
    seal("2023-", demo=True)
    for top in range(2, 6):
        run(f"back home if odds < {top}", league(), save=True).by("team")
    discover(league(), features=["odds_home"], min_bets=20, save=True)
    assert [validate(each, league()).tried for each in (RULE, RULE, "away")] == [2, 2, 3]
    assert validate("favourite", simulate(leagues=2, seasons=3, teams=6)).tried == 3
    seal("2023-")
    assert validate("home", matches(WON)).tried == 1


def test_a_validation_needs_sealed_matches():
    with pytest.raises(BacktestError, match="backtest seal 2023- --demo"):
        validate(RULE, league())
    seal("2023-", demo=True)
    with pytest.raises(BacktestError, match="Leave out --seasons"):
        validate(RULE, league(), seasons=2020)
    assert validate(RULE, league(), seasons=2024).open_seasons is None
    seal("2030-", demo=True)
    with pytest.raises(BacktestError, match="run from 2019/20 to 2024/25"):
        validate(RULE, league())


def test_a_validation_that_cannot_be_saved_is_not_shown(sealed, home):
    (home / "runs.sqlite").write_text("not a database" * 20)
    with pytest.raises(BacktestError, match="Could not write"):
        validate(RULE, league())


def won_against_the_close():
    """Home wins 58% at evens, and closes at about 2.2."""
    days = np.datetime64("2023-08-05") + np.arange(150) // 5 * 7
    rows = (
        {"Date": str(day)}
        | prices("PSC", 2.2 + n % 7 / 100, 3.6, 3.6)
        | (WON if n % 50 < 29 else (DREW, LOST)[n % 2])
        for n, day in enumerate(days)
    )
    found = matches(*rows)
    return replace(found, extras={"hunch": Extra(np.ones(len(found)), "at-offer")})


class Homer(Strategy):
    def on_fixture(self, fixture):
        yield Bet("home")


@pytest.mark.parametrize(
    ("strategy", "grade"),
    [
        ("home", "beyond luck"),
        ("back home if odds < 3", "beyond luck"),
        ("back home if hunch > 0", "disputed"),
        (Homer, "disputed"),
    ],
)
def test_validation_lifts_a_dispute_unless_a_users_values_or_code_take_part(strategy, grade):
    before = run(strategy, won_against_the_close())
    assert (before.grade, before.outlook) == ("disputed", None)
    seal("2023-")
    result = validate(strategy, won_against_the_close())
    assert (result.grade, saved_run(result.id).grade) == (grade, grade)
    assert (result.outlook is None) == (grade == "disputed")


def test_a_promising_run_says_how_to_validate_until_that_is_done():
    planted, value = simulate(seasons=4, edge=0.1), "sharp-value"
    assert run("draw", planted).advice == []
    assert "backtest seal 2024- --demo" in run(value, planted).advice[0]
    seal("2023-", demo=True)
    assert "backtest validate" in str(run(value, planted))
    assert validate(value, planted).advice == []
    assert "Not validated" not in str(run(value, planted))


def test_a_promising_run_and_its_picks_say_what_each_validation_found(backtest):
    planted, value = simulate(seasons=4, edge=0.1), "sharp-value"
    seal("2023-", demo=True)
    run(value, planted, save=True)
    validate("draw", planted)
    assert not validate(value, planted, slippage=0.3).bets
    validate(value, planted)  # the repeat below stands for it
    both = [validate(value, planted, odds=odds) for odds in ("avg", "max")]
    said = run(value, planted).advice
    for sentence, each in zip(said, both, strict=True):
        assert f"{each.scope.describe()}, at {each.settings.odds} prices and fixed:1" in sentence
        assert f"{each.roi:+.1%} on {each.bets:,} bets" in sentence
        assert sentence.endswith(f"backtest show {each.id}")
    assert picks(value, planted).backtest.advice == saved_run(1).advice == said
    shown = backtest("picks", value, "draw", "--demo").out
    assert "sharp-value: In validation on" in shown and "draw: In validation on" in shown


def test_a_validation_is_of_a_rules_text_and_not_of_its_name():
    league, both = simulate(seasons=4), ["back home", "back draw"]
    seal("2023-", demo=True)
    alone, together = validate("mine: back home", league), validate(both, league, together=True)
    assert run("mine: back away", league).validations == []
    assert [each.run for each in run("renamed: back home", league).validations] == [alone.id]
    assert [each.run for each in run(both, league, together=True).validations] == [together.id]
    validate(["elo:k=20", "home"], league, together=True)
    assert run(["elo:k=30", "home"], league, together=True).validations == []


def test_a_validation_in_some_leagues_leaves_the_others_to_validate():
    planted = simulate(leagues=2, seasons=4, edge=0.1)
    seal("2023-", demo=True)
    validate("sharp-value", planted.where(planted.league == planted.league[0]))
    found, to_do = run("sharp-value", planted).advice
    assert found.startswith("In validation") and to_do.startswith("Not validated in every league.")


def with_leak(since):
    """A column that is the home side's chance at the close over that at the offer."""
    found = simulate(seasons=6)
    offers = Offers.of(found, "sharp")
    move = offers.benchmark().fair[:, 0] / offers.book().fair[:, 0]
    leak = Extra(np.where(found.season >= since, move, np.nan), "at-offer")
    return replace(found, extras={"steam": leak})


def test_picks_stake_nothing_on_a_suspect_backtest_even_if_only_sealed_seasons_show_it():
    rule = "back home if steam > 0.5"  # which hardly chooses, so no figure of the run is too good
    assert len(picks("home", with_leak(2023)))
    chosen = picks([rule, "draw"], with_leak(2023))
    assert {pick.strategy for pick in chosen} == {"draw"}
    assert "foresees how the sharp prices moved" in chosen.notices[-1]
    seal("2023-", demo=True)
    chosen = picks(rule, with_leak(2023))
    assert (len(chosen), chosen.backtest.suspect) == (0, [])
    assert "only with the sealed seasons" in chosen.notices[-1]
    assert chosen.counts["refused: the backtest is suspect"] > 0


def test_an_evolution_is_one_try_that_a_later_validation_answers_for(backtest):
    backtest("evolve", "--demo", "--population", 6, "--generations", 1, "--runs", 2, "--jobs", 1)
    tries._noted.clear()
    seal("2023-", demo=True)
    assert validate(RULE, league()).tried == 2


def test_the_commands(backtest):
    assert "Nothing is sealed" in backtest("seal", "--demo").out
    assert "2022-" in backtest("seal", "2022-", "--demo").out
    assert json.loads(backtest("seal", "--format", "json").out) == {"sealed": None}
    assert "2022-, so those seasons are left out" in backtest("run", "home", "--demo").out
    found = json.loads(backtest("validate", "home", "draw", "--demo", "--format", "json").out)
    assert [(each["bets"], each["tried"]) for each in found["strategies"]] == [(3 * 380, 2)] * 2
    shown = backtest("show", "last").out
    assert "Open and sealed seasons" in shown and "1,900" in shown and "1,140" in shown
    assert "validation" in backtest("runs").out
    table = backtest("feature-table", "--demo")
    assert "results are blank" in table.err and table.out.endswith(",,,\n")
    moved = " ".join(backtest("seal", "2022-2023", "--demo").out.split())
    assert "2022/23 only" in moved and "replaces the seal on 2022-." in moved
    assert "Nothing is sealed" in backtest("seal", "--open", "--demo").out

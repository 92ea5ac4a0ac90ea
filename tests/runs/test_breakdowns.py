import json
import pickle

import numpy as np
import pandas as pd
import pytest

from backtester import BacktestError, load, run, saved_run, seal, simulate, validate
from backtester.analysis.groupings import bands
from backtester.reports.breakdowns import grid
from backtester.reports.html.page import templates
from backtester.runs.breakdown_by import each_of
from backtester.strategies.rules.parsing import without_each_condition

RULE = "back home if odds < 2.5 and elo_gap > 0 and weekday != 'Monday'"


@pytest.fixture(scope="module")
def league():
    return simulate(leagues=2, seasons=4, teams=12)


def strategy_of(printed):
    return json.loads(printed.out)["strategies"][0]


@pytest.mark.parametrize("what", ["price", "odds", "elo_gap", "odds * chance_home"])
def test_numbers_are_cut_into_bands_of_about_equal_size(league, what):
    result = run("back home if odds < 2", league)
    bets = result.by(what)["bets"]
    assert bets.sum() == result.bets
    assert len(bets) >= 6
    assert bets.max() < result.bets / 4


@pytest.mark.parametrize(
    ("values", "cuts", "names"),
    [
        ([1.4, 1.5, 2, 9], (1.5, 2), ["under 1.5", "1.5 to 2", "2 and up", "2 and up"]),
        ([3, 4, 9, 10, 11], (4, 10, 11), ["under 4", "4 to 9", "4 to 9", "10", "11 and up"]),
        ([2, 0.1 + 0.2, 0.3, -0.0], (), ["2", "0.3", "0.3", "0"]),
        ([1e299, 1], (2,), ["2 and up", "under 2"]),
    ],
)
def test_a_band_holds_its_lower_end_and_few_values_are_a_band_each(values, cuts, names):
    found, band = bands(values := np.array(values, float), cuts, values)
    assert [found[each] for each in band] == names


@pytest.mark.parametrize(
    ("bet", "what", "row", "condition"),
    [
        ("back home", "odds:1.5,2,3", "2 to 3", "2 <= odds < 3"),
        ("lay away", "odds:3", "under 3", "odds < 3"),
        ("back draw", "weekday", "Saturday", "weekday == 'Saturday'"),
        ("back draw", "month_of_year", "September", "month == 9"),
        ("back draw", "month:9,11", "under 9", "month < 9"),
        ("back away", "elo_gap > 50", "yes", "elo_gap > 50"),
        ("back away", "form_points_home(3):1", "under 1", "form_points_home(3) < 1"),
        ("back team", "place_team:4,8", "4 to 7", "4 <= place_team < 8"),
        ("lay favourite", "place_opponent:4", "under 4", "place_opponent < 4"),
        ("back outsider", "at_home", "1", "at_home"),
        ("dutch team, draw", "place_team:4", "under 4", "place_team < 4"),
        ("dutch home, draw", "odds:1.3", "under 1.3", "odds < 1.3"),
    ],
)
def test_a_row_has_the_bets_of_the_rule_with_that_condition(league, bet, what, row, condition):
    found, same = run(bet, league).by(what).loc[row], run(f"{bet} if {condition}", league)
    assert (found["bets"], found["profit"]) == pytest.approx((same.bets, same.profit))


def test_team_is_the_side_that_any_strategy_bets_on(league):
    rows = run("away", league).by("place_team")
    assert rows.to_dict() == run("back away", league).by("place_away").to_dict()
    assert rows.index[-1] == "no value"
    with pytest.raises(BacktestError, match="none of these bets names one side"):
        run("draw", league).by("place_team")


def test_a_multiple_counts_once_wherever_any_of_its_legs_falls(league):
    result = run("back home top 3 by -odds as multiple", league)
    short = (result.legs["odds"] < 1.5).groupby(result.legs["bet"])
    assert result.by("odds:1.5")["bets"].tolist() == [short.any().sum(), (~short.all()).sum()]
    assert result.by("price")["bets"].sum() == result.bets


def test_a_progression_has_the_bands_of_its_picks_at_level_stakes(league):
    chasing = run("draw", league, stake="martingale:1", bank=50).by("elo_gap")
    assert set(chasing.index) <= set(run("draw", league).by("elo_gap").index)


def test_picks_without_a_price_have_strike_rates_by_a_feature_and_in_a_grid(league):
    result = run("back home-over 7.5", league)
    assert result.by("elo_gap")["strike_matches"].sum() == result.strike_matches > 0
    assert result.grid("league", "weekday")["strike_matches"].sum() == result.strike_matches


@pytest.mark.parametrize(
    ("what", "message"),
    [
        ("home_goals", "not known yet"),
        ("elo_gap + total_goals", "not known yet"),
        ("elo_gapp", 'Did you mean "elo_gap"'),
        ("odds:3,2", "rising numbers"),
        ("odds:", "rising numbers"),
        ("odds,2", "colon"),
        ("weekday:2", "only numbers are cut"),
        ("league:2", "only numbers are cut"),
        ("season,", "Say what"),
    ],
)
def test_a_bad_breakdown_is_refused_before_the_run_is_spent(backtest, what, message):
    assert message in backtest("run", "home", "--demo", "--by", what, status=1).err
    assert json.loads(backtest("runs", "--format=json").out) == []


def test_commas_part_breakdowns_but_not_cuts_settings_or_text():
    typed = ["Season, odds:1.5, 2,min(odds_home, 3):-1,2", "home == 'A, B: 1',season"]
    assert each_of(typed) == ["season", "odds:1.5,2", "min(odds_home, 3):-1,2", "home == 'A, B: 1'"]


def test_a_cell_of_a_grid_has_the_bets_that_are_in_its_row_and_its_column(league):
    result = run("back home", league)
    expected = result.ledger.groupby(["league", "season"])["profit"].sum()
    assert result.grid("league", "season")["profit"].to_dict() == pytest.approx(expected.to_dict())
    by_team = result.grid("odds:2", "team")["bets"].groupby("team").sum()
    assert by_team.to_dict() == result.by("team")["bets"].to_dict()
    with pytest.raises(BacktestError, match="crosses two"):
        result.grid("league")


def test_a_run_without_bets_has_empty_tables(league):
    result = run("back team if odds < 1", league)
    assert result.by("place_team").empty
    assert result.grid("league", "price").empty


def test_each_cell_is_a_try_and_the_best_allows_for_the_others(league):
    first = run("home", league)
    assert len(first.grid("league", "season")) == first.best_group("league,season").among == 8
    first.grid("season", "league")
    assert run("draw", league).tried == 10


def test_a_grid_keeps_a_side_that_is_called_like_a_figure(backtest, tmp_path):
    (path := tmp_path / "mine.csv").write_text(
        "date,home,away,home_goals,away_goals,odds_home,odds_draw,odds_away\n"
        "2023-08-12,Avon,Brent,1,0,2,3.4,3.8\n"
    )
    (extra := tmp_path / "extra.csv").write_text(
        "date,home,away,name\n2023-08-12,Avon,Brent,derby\n"
    )
    data = "--data", path, "--extra", extra, "--known=name=at-offer"
    printed = backtest("run", "home", *data, "--grid=name,season", "--format=json")
    (cell,) = strategy_of(printed)["grid"]
    assert (cell["by_name"], cell["season"], cell["bets"]) == ("derby", "2023/24", 1)


def test_the_command_gives_breakdowns_a_grid_and_conditions_in_every_view(backtest, tmp_path):
    command = "run", RULE, "--demo", "--by=odds:1.5,2,weekday", "--grid=league,season"
    found = strategy_of(backtest(*command, "--format=json", "--html", tmp_path / "page.html"))
    assert [row["name"] for row in found["by_odds"]] == ["under 1.5", "1.5 to 2", "2 and up"]
    assert sum(cell["bets"] for cell in found["grid"]) == found["bets"]
    assert {"league", "season", "roi"} <= found["grid"][0].keys()
    assert found["best_rows"].keys() == {"odds", "weekday", "grid"}
    assert found["conditions"][1].keys() == {"condition", "bets", "roi"}
    for shown in (backtest(*command).out, (tmp_path / "page.html").read_text("utf-8")):
        assert all(w in shown for w in ("1.5 to 2", "Saturday", "Each cell", "without each"))


def test_a_saved_run_has_what_its_bets_hold_and_says_how_to_get_the_rest(league):
    result = run(RULE, league, save=True)
    for kept in (saved_run(result.id), pickle.loads(pickle.dumps(result))):
        for what in ("weekday", "odds:2", "price", "month_of_year", "home", "referee"):
            assert kept.by(what).equals(result.by(what))
        assert kept.conditions().equals(result.conditions())
        with pytest.raises(BacktestError, match="same --by or --grid to backtest run"):
            kept.by("elo_gap")


@pytest.mark.parametrize(
    ("rule", "parts"),
    [
        ("back home", {}),
        ("back home when a or b top 1 by c", {"a or b": "back home top 1 by c"}),
        ("lay draw if (a && b)", {"a": "lay draw if b", "b": "lay draw if a"}),
        (
            "back home if a between 1 and 5% AND (b == 'x and y' or c and d)",
            {
                "a between 1 and 5%": "back home if (b == 'x and y' or c and d)",
                "(b == 'x and y' or c and d)": "back home if a between 1 and 5%",
            },
        ),
    ],
)
def test_conditions_are_the_parts_that_and_joins_as_they_were_typed(rule, parts):
    assert {part: rest.strip() for part, rest in without_each_condition(rule)} == parts


@pytest.mark.parametrize("end", ["", " top 2 by elo_gap", " top 2 by -odds as multiple"])
@pytest.mark.parametrize("stake", ["fixed:10", "percent:1"])
def test_a_condition_has_the_figures_of_a_run_without_it(league, end, stake):
    terms = {"stake": stake, "odds": "max", "seasons": league.seasons()[0][-1]}
    rows = run(f"back team if odds < 3 and place_team < 9{end}", league, **terms).conditions()
    same = run(f"back team if odds < 3{end}", league, **terms)
    assert list(rows.loc["place_team < 9"]) == pytest.approx([same.bets, same.roi])


def test_a_condition_that_the_rule_cannot_do_without_has_no_figures(league):
    result = run("back home if odds < 2 with probability odds / 2", league)
    assert result.conditions().isna().all(axis=None)


def test_conditions_count_as_tries_only_against_a_run_that_drops_one(backtest):
    def tried(rule):
        return strategy_of(backtest("run", rule, "--demo", "--format=json"))["tried"]

    assert tried("back home if odds < 2.5 and elo_gap > 0 and month < 6") == 1
    assert tried("back draw") == 2
    assert tried("back home if odds < 2.5 and elo_gap > 0") == 5  # three runs, and two other rows


def test_conditions_never_score_sealed_seasons(league):
    seal(f"{league.seasons()[0][-1][:4]}-", demo=True)
    rule = "back home if odds < 2"
    assert run(rule, league).conditions()["bets"].tolist() == [run("back home", league).bets]
    assert validate(rule, league).conditions().empty


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Weekday", "weekday"),
        ("ODDS < 2 AND Home == 'Fenford'", "odds < 2 and home == 'Fenford'"),
        ("Month of the year", "month_of_year"),
        ("month-of-year", "month_of_year"),
        ("Rain MM:1", "rain_mm:1"),
        ("not at_home", "not at_home"),
        ("odds_home-odds_away", "odds_home-odds_away"),
        ("chance_home:50%, 60%", "chance_home:0.5,0.6"),
        ("elo_gap:-1e2,1e2", "elo_gap:-100,100"),
        ("elo_gap:0,0.00001", "elo_gap:0,1e-05"),
    ],
)
def test_a_breakdown_is_read_in_any_case_and_as_a_heading_is_written(typed, meant):
    assert each_of(typed) == each_of(meant) == [meant]


@pytest.mark.parametrize("bet", ["back home", "lay away", "dutch home, draw"])
def test_odds_are_those_that_a_rule_reads_before_slippage(league, bet):
    result = run(bet, league, slippage="5%", save=True)
    same = run(f"{bet} if odds < 2", league, slippage="5%")
    for each in (result, saved_run(result.id)):
        assert each.by("odds:2").loc["under 2", "bets"] == same.bets
        assert each.by("odds < 2").loc["yes", "bets"] == same.bets
    assert result.by("price:2").loc["under 2", "bets"] != same.bets


def test_a_dutch_at_exactly_a_limit_is_not_under_it():
    match = {"date": "2024-01-06", "home": "A", "away": "B", "home_goals": 1, "away_goals": 0}
    matches = load(pd.DataFrame([match | {"B365H": 2.4, "B365D": 4.0, "B365A": 2.6}]))
    assert run("dutch home, draw if odds == 1.5", matches).bets == 1


def test_a_multiple_counts_in_a_cell_only_if_one_leg_is_in_both_its_row_and_its_column(league):
    result = run("back home top 3 by -odds as multiple", league)
    expected = result.legs.groupby(["home", "league"], observed=True)["bet"].nunique()
    assert result.grid("home", "league")["bets"].to_dict() == expected.to_dict()


@pytest.mark.parametrize("both", ["season,system", "system,season"])
def test_a_grid_by_the_systems_of_a_single_strategy_is_empty(league, both):
    assert run("home", league).grid(both).empty


def test_the_systems_on_one_bank_are_rows_that_count_as_tries(backtest):
    backtest("run", "home", "away", "draw", "--demo", "--together")
    assert strategy_of(backtest("run", "home", "--demo", "--format=json"))["tried"] == 5


def test_the_best_cell_names_a_long_rule_by_its_label(backtest):
    rules = "back home if odds < 2 and elo_gap > 0", "back away if odds > 5 and elo_gap > 0"
    text = backtest("run", *rules, "--demo", "--together", "--grid=system,season").out
    assert "The best cell, Rule" in " ".join(text.split())


def test_a_band_has_the_bets_of_the_rule_where_a_mean_price_is_at_the_cut(league):
    source = "B365,PS"
    prices = run("back home", league, odds=source).ledger["odds"]
    inexact = prices[prices < prices.round(10)].round(10).unique()[:5]
    assert len(inexact)
    for cut in inexact:
        rows = run("back home", league, odds=source).by(f"odds:{cut}")
        assert rows["bets"].iloc[0] == run(f"back home if odds < {cut}", league, odds=source).bets


def test_csv_says_that_it_has_no_breakdowns(backtest):
    assert "--format json" in backtest("run", "home", "--demo", "--format=csv", "--by=season").err


def test_a_grid_keeps_its_columns_on_a_phone():
    (table,) = grid(run("home", simulate(seasons=8)), "home", "league,season")
    assert "cards" not in templates().get_template("blocks.html").module.table(table)

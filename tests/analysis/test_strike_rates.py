import json
import re

import pytest

from backtester import Bet, report, run, saved_run, seal, sweep, validate, write_html
from backtester.errors import BacktestError
from backtester.reports.breakdowns import by
from backtester.reports.export import document
from backtester.runs.comparison import Comparison
from tests.small import DREW, LOST, WON, always, matches, weekly


@pytest.fixture
def four():
    """Totals of 1, 2, 3 and 3 goals."""
    return weekly(WON, DREW, LOST, LOST)


@pytest.mark.parametrize(
    ("side", "selection", "line", "rate", "price"),
    [
        ("back", "btts-yes", None, 3 / 4, 4 / 3),
        ("lay", "btts-yes", None, 1 / 4, 4 / 3),
        ("back", "over", 2, 2 / 3, 3 / 2),
        ("back", "over", 2.25, 2 / 3.5, 3.5 / 2),
        ("lay", "over", 1.75, 1 / 3.5, 3.5 / 2.5),
    ],
)
def test_picks_without_a_price_have_a_strike_rate_and_a_price_that_breaks_even(
    four, side, selection, line, rate, price
):
    for strategy in (
        f"{side} {selection} {line or ''}",
        always(Bet(selection, line=line, side=side)),
    ):
        result = run(strategy, four)
        assert (result.bets, result.strike_matches, result.grade) == (0, 4, "no price")
        assert (result.strike_rate, result.break_even_odds) == pytest.approx((rate, price))
        assert result.break_even_odds_low < price < result.break_even_odds_high
    priced = run(always(Bet(selection, line=line, side=side, odds=price)), four)
    assert (priced.profit, priced.strike_rate) == (pytest.approx(0), None)


def test_the_interval_is_wilsons(four):
    result = run("back btts-yes", four)
    assert (result.strike_rate_low, result.strike_rate_high) == pytest.approx(
        (0.3006, 0.9544), 1e-3
    )


def test_a_selection_that_never_came_in_has_no_price(four):
    result = run("back over 5.5", four)
    assert (result.strike_rate, result.break_even_odds) == (0, None)
    assert "no price breaks even" in result.verdict


def test_a_pick_at_the_main_line_has_no_rate_where_no_line_is_quoted(four):
    assert run(always(Bet("handicap-home")), four).grade == "no bets"


def test_a_rule_ranks_its_picks_even_if_none_has_a_price():
    result = run("back btts-yes top 1 by odds_home", matches(WON, DREW | {"B365H": 2.05}))
    assert (result.strike_matches, result.strike_rate) == (1, 1)


def test_backs_and_lays_are_given_apart(four):
    found = run(["back btts-yes", "lay over 2.5"], four, together=True).to_dict()
    rates = {each["bet"]: each["strike_rate"] for each in found["strike_rates"]}
    assert (found["strike_rate"], rates) == (None, {"back btts-yes": 0.75, "lay over 2.5": 0.5})


def test_a_run_with_bets_has_no_strike_rate(four):
    result = run(always(Bet("home"), Bet("btts-yes")), four)
    assert (result.bets, result.strike_rate, result.strikes_by("selection")) == (4, None, {})


def test_a_run_without_prices_is_saved_whole_and_counts_as_a_try(four):
    result = run("back btts-yes", four, save=True)
    assert json.dumps(saved_run(result.id).to_dict()) == json.dumps(result.to_dict())
    run("back btts-yes", four)
    assert run("back home", four).tried == 2


def test_the_report_and_the_page_show_the_rate_and_the_price(four, capsys, tmp_path):
    report(result := run("back btts-yes", four))
    write_html(result, tmp_path / "page.html")
    for shown in (capsys.readouterr().out, (tmp_path / "page.html").read_text("utf-8")):
        assert all(words in shown for words in ("Picks without a price", "75.0%", "1.33"))


def test_a_breakdown_gives_each_groups_strike_rate_and_counts_as_tries(capsys):
    played = weekly(WON, DREW, LOST, LOST, WON, DREW)  # four in August
    result = run("back btts-yes", played, save=True)
    report(result, by="month")
    assert re.search(r"2023-08 +4 +75.0% +1.33", capsys.readouterr().out)
    assert saved_run(result.id).by("month")["strike_rate"].tolist() == [0.75, 0.5]
    rows = document(Comparison.of(result), ["month"])["strategies"][0]["by_month"]
    assert {row["name"]: row["strike_matches"] for row in rows} == {"2023-08": 4, "2023-09": 2}
    assert run("back home", played).tried == 4


def test_different_dutches_are_given_apart_by_their_outcomes(four):
    rules = ["dutch score-1-0, score-1-1", "dutch score-1-0, score-2-0"]
    rates = run(rules, four, together=True).strikes_by("selection")
    assert [(bet, rate.strike_rate) for bet, rate in rates.items()] == [
        (rules[0], 0.5),
        (rules[1], 0.25),
    ]


def test_a_ranked_dutch_without_prices_has_a_strike_rate():
    rule = "dutch score-1-1, score-2-0 top 1 by odds_home"
    result = run(rule, matches(WON, DREW | {"B365H": 2.05}))
    assert (result.strike_matches, result.strike_rate) == (1, 1)


def test_a_sweep_without_prices_gives_the_command_for_strike_rates(four):
    with pytest.raises(BacktestError, match="no avg price") as refused:
        sweep("back btts-yes if odds_home < {most}", four, {"most": [1.1, 2.5, 3]}, jobs=1)
    assert str(refused.value).endswith(
        "backtest run 'back btts-yes if odds_home < 2.5' 'back btts-yes if odds_home < 3'"
    )


def test_a_table_of_many_teams_keeps_the_highest_and_lowest_strike_rates(four):
    table = by(run("back btts-yes", four), "btts", "team", most_teams=2)
    assert [row[2] for row in table.rows] == ["100.0%", "0.0%"]


def test_a_validation_sets_the_open_seasons_strike_rate_beside_its_own(capsys):
    seal("2024-")
    played = matches(WON, DREW, DREW | {"Date": "17/08/2024"})
    report(saved_run(validate("back btts-yes", played).id))
    shown = capsys.readouterr().out
    assert re.search(r"back btts-yes +1 +100.0%", shown)
    assert re.search(r"all, in the open.* 2 +50.0%", shown)
    assert "Open and sealed seasons" not in shown

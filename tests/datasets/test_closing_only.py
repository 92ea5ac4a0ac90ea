"""Pages of results hold closing prices, and data with no others is bet at the close."""

import pytest

from backtester import BacktestError, feature_table, load, picks, run, seal, validate
from tests.small import frame, matches, prices

BETEXPLORER = "home_team,away_team,score,odd1,oddX,odd2,area_name,competition_name,datetime"
PLAYED = "Home 00,Away 00,1:0,1.5,4.5,7,England,Premier League,2023-08-05 15:00:00"
COMING = "Away 00,Home 00,,2,3.5,4,England,Premier League,2023-08-12 15:00:00"


def test_a_page_of_results_is_not_known_when_pre_match_prices_are_bet(write):
    both = load([frame({}), write(BETEXPLORER, PLAYED)])
    assert run("sharp-value:sharp=OWN", both, odds="B365").bets == 0
    assert run("home", both, odds="OWN", closing=True).profit == 0.5


@pytest.mark.parametrize("rows", [[PLAYED], [PLAYED, COMING]])
def test_closing_prices_alone_are_bet_with_no_option_and_the_run_says_so(write, rows):
    result = run("home", load(write(BETEXPLORER, *rows)))
    assert (result.profit, result.settings.closing, result.clv) == (0.5, True, None)
    assert result.notes == ["The data has closing prices only, so bets are struck at the close."]


def test_a_table_of_features_has_closing_prices_where_there_are_no_others(write):
    assert list(feature_table(load(write(BETEXPLORER, PLAYED))).odds_home) == [1.5]


def test_a_closing_price_never_stands_in_where_a_moment_is_named_or_others_exist(write):
    with pytest.raises(BacktestError, match="no timed prices"):
        run("home", load(write(BETEXPLORER, PLAYED)), at="24h")
    result = run("home", matches(prices("B365C", 1.5, 4.5, 7)))
    assert (result.profit, result.notes) == (1, [])


def test_a_copied_page_that_says_when_its_prices_were_taken_is_believed(write):
    page = write(
        "Match,Score,1,X,2,Date,odds_time", "A - B,2:1,2,3.5,4,2023-09-16,2023-09-15 09:00"
    )
    assert not run("home", load(page)).settings.closing


def test_a_coming_fixture_on_a_page_of_results_is_still_picked(write):
    chosen = picks("home", load(write(BETEXPLORER, PLAYED, COMING)), as_of="2023-08-11 12:00")
    assert [bet.odds for bet in chosen.bets] == [2]


def test_closing_prices_alone_are_validated_with_no_option(write):
    page = load(write(BETEXPLORER, PLAYED, PLAYED.replace("2023-08-05", "2024-08-10")))
    seal("2024-")
    result = validate("home", page)
    assert (result.bets, result.open_seasons["bets"]) == (1, 1)

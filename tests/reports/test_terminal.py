import datetime as dt

import numpy as np
import pytest

from backtester import Bet, run, simulate
from backtester.market.wording import in_words
from backtester.reports import console
from tests.small import DREW, LOST, WON, always, weekly

DEMO = "run ga cost-sensitive svm favourite --demo --stake fixed:1 --stake kelly"


def test_the_demo_fits_a_screen_and_ends_with_the_table_and_the_conclusion(backtest):
    printed = backtest(*DEMO.split())
    lines = (printed.err + printed.out).splitlines()
    assert len(lines) <= 45
    assert max(map(len, lines)) <= 80
    table, sentence = printed.out.split("\n\n")[-2:]
    assert " ".join(table.split()).startswith("Strategy Bets ROI √K·Sharpe Accuracy CLV Outlook")
    assert sentence.startswith("None of the 8 runs shows an edge.")
    assert "Left out" not in printed.out
    assert "The chance of doing" not in printed.out


def test_the_paragraphs_are_for_details_and_for_a_single_run(backtest):
    season = "--demo", "--seasons=2024", "--no-chart"
    assert backtest("run", "home", "away", *season, "--details").out.count("ROI -") >= 2
    alone = backtest("run", "home", *season, "--by=month").out
    assert "The chance of doing this well" in " ".join(alone.split())
    assert "\n2024-10 " in alone


def test_what_it_was_like_to_bet():
    result = run(always(Bet("dnb-home")), weekly(WON, LOST, DREW, LOST, LOST, WON), stake="fixed:7")
    assert (result.worst_fall, result.losing_run) == (pytest.approx(21), 3)
    assert (result.fall_from, result.fall_to) == (dt.date(2023, 8, 5), dt.date(2023, 9, 2))
    assert (result.bank_needed, result.average_odds) == pytest.approx((25, 10 / 7))
    assert run(always(Bet("dnb-home")), weekly(WON, LOST), stake="percent:1").bank_needed is None


@pytest.mark.parametrize(("bets", "selection"), [(200, "home"), (1000, "away")])
def test_the_losing_run_to_expect_is_the_mean_longest(bets, selection):
    result = run(selection, weekly(*[WON] * bets))
    won = np.random.default_rng(0).random((300, bets)) < result.ledger["market_probability"][0]
    longest = [np.diff(np.flatnonzero([1, *row, 1])).max() - 1 for row in won]
    assert result.expected_losing_run == pytest.approx(np.mean(longest), abs=1)


@pytest.mark.parametrize(
    ("bet", "words"),
    [
        (("handicap-away", -2, "back"), "Forest +2"),
        (("handicap-home", -0.75, "back"), "Leeds -0.75"),
        (("handicap-away", 0, "lay"), "lay Forest 0"),
        (("home-or-draw", None, "back"), "Leeds or draw"),
        (("dnb-away", None, "back"), "Forest, draw no bet"),
        (("score-2-1", None, "lay"), "lay score 2-1"),
        (("ht-over", 0.5, "back"), "over 0.5 at half-time"),
        (("corners-under", 9.5, "back"), "under 9.5 corners"),
        (("away-over", 1.5, "back"), "Forest over 1.5"),
    ],
)
def test_a_bet_is_shown_in_the_bettors_words(bet, words):
    assert in_words(*bet, "Leeds", "Forest") == words


def test_notices_wrap_at_words_and_leave_paths_whole(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "30")
    monkeypatch.setattr(console.err, "width", 30)
    console.notice(text := f"Some words that go on and on about {'a-folder/' * 6}file.csv and more")
    lines = capsys.readouterr().err.splitlines()
    assert (" ".join(lines), len(lines)) == (text, 4)


def test_a_model_says_when_it_began_only_if_that_was_in_the_seasons_reported():
    league = simulate(seasons=4, teams=12)
    whole, later = (" ".join(run("elo", league, seasons=s).notes) for s in (None, 2024))
    assert "It began on 202" in whole
    assert later.startswith("It stakes on calibrated probabilities; its forecasts are raw.")

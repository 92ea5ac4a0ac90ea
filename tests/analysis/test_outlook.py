"""The outlook, the grade from the closing line, and the test of a journal that grows."""

from math import sqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm, ttest_1samp

from backtester import Bet, Strategy, compare, run, simulate, sweep
from backtester.analysis import repeated_looks
from backtester.analysis.foresight import foreseen
from backtester.analysis.ledger import Ledger
from backtester.analysis.resampling import z_score
from backtester.runs.journal import import_bets, journal
from benchmarks import verdicts
from benchmarks.calibration import bet_table


def moved(start, result):
    """From `start` towards the ROI, for level singles on different matches."""
    error = sqrt((result.ledger.odds - 1).sum()) / result.bets
    return start + (result.roi - start) * 0.02**2 / (0.02**2 + error**2)


def test_the_outlook_is_the_clv_moved_towards_the_roi_or_else_starts_from_the_margin():
    league = simulate(seasons=3)
    early, late = (run("favourite", league, closing=closing) for closing in (False, True))
    assert early.outlook == pytest.approx(moved(early.clv, early))
    assert late.outlook == pytest.approx(moved(-late.margin, late))


def test_a_row_of_a_breakdown_has_the_outlook_of_a_run_on_its_bets():
    league = simulate(seasons=3)
    rows = run("draw", league).by("season")
    assert rows.outlook["2023/24"] == pytest.approx(run("draw", league, seasons=2023).outlook)


def test_the_outlook_of_a_plan_that_compounds_goes_by_the_stakes_themselves():
    result = run("draw", simulate(seasons=3), stake="percent:2")
    stake, odds = result.ledger.stake, result.ledger.odds
    assert result.roi_error == pytest.approx(sqrt((stake**2 * (odds - 1)).sum()) / stake.sum())


def test_a_sweep_gives_the_outlooks_of_its_runs_also_for_trades():
    class Trader(Strategy):
        top = 2.0

        def on_fixture(self, fixture):
            if fixture.odds.home < self.top:
                yield Bet("home", close=True)

    league = simulate(seasons=2)
    rows = sweep(Trader, league, {"top": [2.0, 3.0, 9.0]}, jobs=1).rows
    runs = [run(Trader(**row["setting"]), league).outlook for row in rows]
    assert [row["outlook"] for row in rows] == pytest.approx(runs)


@pytest.mark.parametrize(("noise", "found"), [(0.01, True), (0.08, False)])
def test_a_column_is_known_to_foresee_the_close_as_a_move_or_as_a_price(noise, found):
    random = np.random.default_rng(0)
    offered = random.uniform(0.3, 0.7, 500)
    closing = offered + random.normal(0, 0.02, 500)
    seen = (closing + random.normal(0, noise, 500)).clip(0.05)
    for column in (seen - offered, 1 / seen):
        assert bool(foreseen(column, offered, closing)) == found
    assert (
        foreseen(1 / offered, offered, closing) is foreseen(offered * 0, offered, closing) is None
    )


def test_a_planted_edge_beats_the_close_after_many_tries():
    assert verdicts.planted_edge_after_tries(seed=0)[0] == "beats the close"


def test_the_best_price_alone_does_not_beat_the_close():
    league = simulate(leagues=2, edge=0.03)
    assert "beats the close" not in {r.grade for r in compare(["home", "draw"], league, odds="max")}


@given(st.lists(st.integers(-50, 80), min_size=10, max_size=60, unique=True))
def test_a_z_score_is_students_t(values):
    values = np.array(values) / 100
    exact = ttest_1samp(values, 0).pvalue
    own = 2 * norm.sf(abs(z_score(np.arange(len(values)), values)))
    assert own == pytest.approx(exact, abs=0.002)


def record(match, odds, profit, bet=None):
    bets = bet_table(np.asarray(match), odds, bet=bet)
    return Ledger({**bets.columns, "profit": np.array(profit, float)}, {}, bets.leg_table)


def test_the_chance_of_a_growing_record_is_one_over_the_gamblers_wealth():
    wealth = np.mean([(1 + f) ** 70 * (1 - f) ** 30 for f in (0.025, 0.05, 0.1, 0.2)])
    won, lost = (record(range(100), 2.0, [sign] * 70 + [-sign] * 30) for sign in (1, -1))
    assert repeated_looks.of_profit(won) == pytest.approx(1 / wealth)
    assert repeated_looks.of_profit(lost, lower=True) == pytest.approx(1 / wealth)
    assert repeated_looks.of_profit(lost) == 1


@given(st.lists(st.booleans(), min_size=1, max_size=80), st.integers(2, 4))
def test_like_bets_on_a_match_are_no_more_evidence_than_one(won, times):
    profit, match = np.where(won, 0.5, -1), np.arange(len(won))
    once, again = (record(match.repeat(n), 1.5, profit.repeat(n)) for n in (1, times))
    assert repeated_looks.of_profit(again) == pytest.approx(repeated_looks.of_profit(once))


@given(st.permutations(range(12)))
def test_multiples_that_are_chained_by_their_legs_count_as_one(order):
    chain = np.array([(n, n + 1) for n in order]).ravel()
    doubles = record(chain, 2.0, [1] * 12, bet=np.arange(24) // 2)
    assert repeated_looks.of_profit(doubles) == repeated_looks.of_profit(record([0], 2.0, [1]))


def test_a_journal_that_is_checked_weekly_is_seldom_called_an_edge_without_one():
    assert sum(map(verdicts.journal_ever_called_an_edge, range(40))) <= 3
    assert sum(verdicts.journal_ever_called_an_edge(seed, 0.05) for seed in range(10)) == 10


@pytest.mark.parametrize(
    ("price", "wins", "bets", "grade"),
    [
        (1.02, 120, 120, "could be luck"),
        (2, 114, 200, "could be luck"),
        (2, 125, 200, "beyond luck"),
    ],
)
def test_a_journal_is_graded_as_a_record_that_grows(tmp_path, price, wins, bets, grade):
    days = np.datetime64("2023-08-01") + np.arange(bets)
    rows = (
        f"{day},Tennis,P{n} v Q{n},P{n},{price},10,{'Won' if n * wins % bets < wins else 'Lost'}"
        for n, day in enumerate(days)
    )
    path = tmp_path / "bets.csv"
    path.write_text("\n".join(["Date,Sport,Event,Selection,Odds,Stake,Result", *rows]))
    import_bets(path)
    total = journal().total
    assert total["p_value"] < 0.1 and total["profit"] == pytest.approx(10 * (wins * price - bets))
    assert total["grade"] == journal()[0].to_dict()["grade"] == grade

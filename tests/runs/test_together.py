import json

import numpy as np
import pytest

from backtester import Bet, StakingPlan, Strategy, compare, load, run, saved_run, simulate
from tests.small import LOST, WON, always, matches, weekly


def test_strategies_share_one_bank_and_its_limits():
    result = run(
        ["home", "favourite", "away"],
        weekly(WON, LOST),
        together=True,
        stake="percent:10",
        max_match="15%",
    )
    assert (result.name, result.bets) == ("together", 6)
    assert result.ledger["stake"].tolist() == pytest.approx([50] * 3 + [52.5] * 3)
    assert [(p.name, round(p.profit, 6)) for p in result.parts] == [
        ("home", -2.5),
        ("favourite", -2.5),
        ("away", 107.5),
    ]


def test_it_says_how_they_move_together_and_where_they_oppose_each_other():
    lay = always(Bet("away", side="lay"))
    result = run(["home", lay, "away"], weekly(WON, LOST, WON), together=True, save=True)
    found = [(round(o.correlation, 6), o.same_side, o.opposite_sides) for o in result.overlaps]
    assert found == [(1, 3, 0), (-1, 0, 3), (-1, 0, 3)]
    assert saved_run(result.id).overlaps == result.overlaps


def test_the_command_reports_each_ones_part(backtest, tmp_path):
    command = "run", "home", "favourite", "--demo", "--seasons=2024", "--together"
    (found,) = json.loads(backtest(*command, "--format=json", "--bets", tmp_path / "b.csv").out)[
        "strategies"
    ]
    assert found["profit"] == pytest.approx(sum(part["profit"] for part in found["parts"]))
    assert (tmp_path / "b.csv").read_text("utf-8").count("\nfavourite,") == 380
    assert "Same side" in backtest(*command).out


def test_a_plan_sees_the_date_and_only_the_bets_settled_by_then():
    seen = []

    class Looks(StakingPlan):
        def stakes(self, slate, cash):
            seen.append((slate.date.day, slate.settled.profit.tolist()))
            return 1

    late = {"Date": "14/08/2023", "Time": "23:00"}
    rows = (
        WON,
        {"FTHG": None, "FTAG": None},
        late | LOST,
        {"Date": "15/08/2023"},
        {"Date": "19/08/2023"},
    )
    run("home", matches(*rows), stake=Looks(), bank=100)
    assert seen == [(4, []), (11, [1]), (15, [1]), (18, [1, -1, 1])]


def test_the_martingale_doubles_until_it_wins():
    result = run("home", weekly(LOST, LOST, WON, LOST), stake="strategies/martingale.py")
    assert result.ledger["stake"].tolist() == [1, 2, 4, 1]


def test_a_stop_loss_refuses_no_bet_that_had_no_stake():
    strategy = always(Bet("home"), Bet("draw", weight=0))
    counts = run(strategy, weekly(LOST, WON), stake="fixed:10", stop_loss=10).counts
    assert counts["refused: the month's stop-loss"] == 1


def test_a_stop_loss_is_a_share_of_the_bank_as_the_month_began():
    august, september = [WON] * 4, [LOST] * 5
    result = run("home", weekly(*august, *september), stake="fixed:10", bank=60, stop_loss="25%")
    assert result.bets == 4 + 3  # a quarter of 100 is lost by the third bet


@pytest.mark.parametrize("stop", [20, "2%"])
def test_a_stop_loss_ends_the_month(stop):
    result = run("home", weekly(LOST, LOST, WON, WON, WON), stake="fixed:10", stop_loss=stop)
    assert result.ledger["date"].dt.strftime("%d/%m").tolist() == ["05/08", "12/08", "02/09"]
    assert result.counts == {"refused: the month's stop-loss": 2}


class Noise(Strategy):
    def on_fixture(self, fixture):
        for selection, chance in zip(("home", "draw", "away"), fixture.fair("avg"), strict=True):
            if chance * np.random.uniform(0.98, 1.02) * fixture.price(selection) > 1.03:
                yield Bet(selection)


def test_the_value_of_the_best_price_is_not_taken_for_the_picks(shared):
    site = load(shared / "data/site/mmz4281/1[3-8]??/E[01].csv")
    noise, sharp = compare([Noise, "sharp-value"], site, odds="max")
    assert noise.clv_low > 0
    assert "credits its prices, not its picks" in noise.verdict
    assert f"own probabilities would have got {noise.clv_placebo:+.1%}" in noise.verdict
    assert "suggests an edge" in sharp.verdict


def test_a_planted_edge_is_beyond_the_placebo():
    result = run("sharp-value", simulate(seasons=2, edge=0.1))
    assert result.clv_placebo < 0 < result.clv
    assert "suggests an edge" in result.verdict


def test_a_strategy_that_the_plan_cannot_stake_for_is_named():
    result = run([always(Bet("home", 0.9)), "draw"], matches(WON), stake="kelly", together=True)
    assert result.cautions == [
        "kelly:0.25 needs a probability to size a bet, and left out 1 without one. "
        "Nothing was staked for: draw."
    ]


def test_two_weeks_give_no_correlation():
    (overlap,) = run(["home", "away"], weekly(WON, LOST), together=True).overlaps
    assert (overlap.correlation, overlap.opposite_sides) == (None, 2)

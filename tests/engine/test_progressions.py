import numpy as np
import pytest

from backtester import Bet, compare, picks, run, saved_run, simulate, sweep
from backtester.reports.breakdowns import by
from backtester.reports.listings import saved_runs_report
from backtester.runs.saved_runs import saved_runs
from benchmarks.progressions import QuitAhead, history, shares
from tests.small import DREW, LOST, WON, always, matches, prices, weekly

GOOD = [WON, WON, DREW, WON, LOST]  # 60% at a price of 2


def stakes(plan, *rows, strategy="home", **options):
    return run(strategy, weekly(*rows), stake=plan, **options).ledger["stake"].tolist()


def test_martingale_doubles_after_a_loss_and_starts_again_after_a_win():
    assert stakes("martingale:5", LOST, LOST, WON, LOST, WON) == [5, 10, 20, 5, 10]


def test_fibonacci_goes_a_step_up_after_a_loss_and_two_back_after_a_win():
    assert stakes("fibonacci", *[LOST] * 5, *[WON] * 4) == [1, 1, 2, 3, 5, 8, 3, 1, 1]


@pytest.mark.parametrize(("line", "after"), [(0, 2), (-0.25, 4), (0.25, 1)])
def test_a_push_keeps_the_stake_and_a_half_result_counts_as_a_whole_one(line, after):
    bet = always(Bet("handicap-home", line=line, odds=2))
    assert stakes("martingale", LOST, DREW, WON, strategy=bet) == [1, 2, after]


def test_a_slate_is_one_step_by_its_net_profit():
    slates = {"05": (LOST, LOST, WON), "12": (WON, LOST), "19": (WON, WON, LOST), "26": (WON,)}
    data = matches(*({"Date": f"{d}/08/2023"} | r for d, rows in slates.items() for r in rows))
    staked = run("home", data, stake="martingale").ledger["stake"].tolist()
    assert staked == [1, 1, 1, 2, 2, 2, 2, 2, 1]


def test_the_default_bank_does_not_grow_to_hide_the_bust():
    result = run("home", weekly(*[LOST] * 9, WON, WON), stake="martingale")
    assert (result.start_bank, result.final_bank, result.bets) == (1000, 489, 9)
    assert (result.grade, str(result.bust)) == ("bust", "2023-09-30")


def test_a_stake_that_cannot_be_paid_is_a_bust_even_if_the_bank_was_never_larger():
    result = run("home", weekly(WON, LOST, LOST, WON), stake="martingale", bank=3)
    assert (result.final_bank, str(result.bust)) == (1, "2023-08-19")


def test_the_default_bank_still_grows_to_pay_the_first_stake():
    assert run("home", weekly(WON, WON), stake="martingale:2000").start_bank == 10_000


@pytest.mark.parametrize("plan", ["martingale", "fibonacci", QuitAhead])
def test_stakes_that_follow_results_are_judged_by_every_pick_at_level_stakes(plan):
    level, chasing = compare("home", history(np.random.default_rng(1), 150), stake=["fixed", plan])
    assert chasing.evidence == level.evidence
    assert (chasing.rating, chasing.level_roi, chasing.compared) == (level.rating, level.roi, 1)
    assert chasing.by("season")["outlook"].equals(
        level.by("season")["outlook"][chasing.by("season").index]
    )
    assert "level stakes" in chasing.verdict
    assert level.level_roi is None


def test_a_saved_progression_keeps_its_verdict_and_its_risk():
    result = run("back home", simulate(), stake="fibonacci", save=True)
    assert saved_run(result.id).to_dict() == result.to_dict()
    assert saved_run(result.id).risk == result.risk


def test_the_risk_of_a_martingale_that_survived_shows_the_busts_to_come():
    result = run("home", weekly(*[LOST, WON] * 150), stake="martingale", bank=100)
    assert result.max_drawdown < 0.02
    assert result.risk.chance_of_halving > 0.4


def test_a_users_progression_has_no_resampled_risk():
    assert run("home", weekly(LOST, WON), stake=QuitAhead).risk is None


def test_a_sweep_under_a_progression_chooses_and_tests_at_level_stakes():
    data, grid = simulate(), {"most": [1.5, 2, 3]}
    level, chasing = (
        sweep("back home if odds < {most}", data, grid, stake=plan, jobs=1)
        for plan in ("fixed", "martingale")
    )
    assert (chasing.hindsight, chasing.rows) == (level.hindsight, level.rows)
    assert chasing.walk_forward.p_value == level.walk_forward.p_value


def test_break_even_histories_are_called_an_edge_no_more_often_than_at_level_stakes():
    found = shares(20, 40)
    assert found["martingale"][0] > 0.7  # end in profit
    assert max(each[-1] for each in found.values()) == found["fixed"][-1] <= 0.15


def test_the_verdict_on_good_picks_opens_with_the_plans_bust():
    rows = [*GOOD * 6, *[LOST] * 6, *GOOD * 40]
    result = run("home", weekly(*rows), stake="martingale", bank=30)
    assert result.profit < 0 < result.level_roi
    assert result.headline == "It went bust. At level stakes: unlikely to be luck."
    assert result.bank_needed is None


def test_the_verdict_on_good_picks_opens_with_the_plans_loss():
    result = run("home", weekly(*GOOD * 45, *[LOST] * 8), stake="martingale")
    assert result.headline == "It lost 38% of its bank. At level stakes: unlikely to be luck."


def test_a_plan_that_stops_early_does_not_hide_that_the_picks_are_too_good():
    result = run("home", weekly(*[WON] * 150), stake=QuitAhead)
    assert (result.bets, result.grade) == (5, "suspect")


def test_ruin_gives_disputed_picks_no_outlook():
    drifted = prices("PSC", 2.02, 3.6, 4.1)
    rows = [*GOOD * 45, *[LOST] * 8]
    level, chasing = compare(
        "home", weekly(*(row | drifted for row in rows)), stake=["fixed", "martingale"], bank=550
    )
    assert (level.grade, chasing.grade, chasing.outlook) == ("disputed", "ruinous", None)


def test_the_risk_of_a_martingale_heeds_the_maximum_stake():
    played = weekly(*[LOST, WON] * 150)
    capped = run("home", played, stake="martingale", bank=100, max_stake=1).risk
    assert capped.chance_of_halving < 0.02
    assert run("home", played, stake="martingale", max_slate=5).risk is None


def test_the_best_row_of_a_progressions_breakdown_is_said_to_be_at_level_stakes():
    result = run("home", weekly(*[LOST] * 10, *[WON] * 4), stake="martingale")
    assert "The best row at level stakes, 2023-10," in by(result, "home", "month").caption


def test_the_list_of_saved_runs_shows_a_bust():
    result = run("home", weekly(*[WON] * 5, *[LOST] * 4), stake="martingale", bank=9, save=True)
    (row,) = saved_runs_report(saved_runs()).passages[0].blocks[0].rows
    assert (result.grade, row[2]) == ("bust", "home at martingale:1, bust")


def test_picks_say_that_a_progression_does_not_go_on_from_the_backtest():
    again = {"HomeTeam": "Home 00", "AwayTeam": "Away 00"}
    chosen = picks("home", weekly(LOST, LOST, again), stake="martingale", as_of="2023-08-18 18:00")
    assert [pick.stake for pick in chosen] == [1]
    assert "bets that you confirmed in the journal, of every system: 0." in chosen.notices[-1]

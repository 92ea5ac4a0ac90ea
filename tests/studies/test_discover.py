import json
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backtester import BacktestError, discover, load, run, saved_run, simulate
from backtester.analysis.thresholds import roundest, thresholds
from backtester.runs.run import Backtest, Settings
from backtester.studies.discover.discovery import plan_search
from backtester.studies.discover.scoring import PENALTY
from tests.planted import fair, is_found, planted
from tests.small import DREW, frame

FEW = ["odds_home", "losing_run_away", "form_shots_home(4)", "weekday"]


@cache
def league():
    return simulate(leagues=2, seasons=4, teams=10)


def test_thresholds_are_round_and_follow_a_long_tail():
    assert thresholds(np.linspace(0, 80, 801)) == pytest.approx(range(10, 80, 10))
    assert thresholds(np.repeat([0, 1, 2, 3, 9.0], [700, 200, 60, 38, 2])) == [1, 2, 3]
    assert thresholds(np.repeat([0, 1.0], [5, 95])) == [1]
    assert thresholds(np.ones(9)) == []
    assert [roundest(1.43, 1.62), roundest(-0.37, -0.28), roundest(-1, 3)] == [1.5, -0.3, 0]


@given(st.lists(st.floats(-1e12, 1e12), min_size=1, max_size=60))
def test_every_bin_holds_a_value(values):
    cuts = thresholds(np.array(values))
    assert len(cuts) < 8
    assert all(any(a <= v < b for v in values) for a, b in pairwise([-np.inf, *cuts, np.inf]))


@settings(max_examples=3)
@given(st.integers(0, 99))
def test_the_search_finds_what_trying_each_rule_finds(seed):
    matches = simulate(seasons=3, teams=10, seed=seed)
    nine = "home, lay draw, away, over, under 3.5, btts-yes, dnb-home, lay away, handicap-home"
    search, *_ = plan_search(
        Backtest.of(matches, Settings(odds="BFE"), None), FEW, nine, min_bets=20
    )
    space = search.space
    scores, winners = search.real(range(len(space.blocks)))
    placed, gain, variance = (
        np.array([getattr(g, name) for g in search.gains], float) * (search.period <= 2)
        for name in ("placed", "gain", "variance")
    )
    for triple, numbers in enumerate(space.triples):
        axes = [space.axes[n] for n in numbers]
        a, b, c = (np.array([axis.holds(n) for n in range(len(axis.texts))]) for axis in axes)
        holds = (a[:, None, None] & b[:, None] & c).reshape(-1, a.shape[1])
        each = holds @ gain.T / np.sqrt(holds @ variance.T + 1e-12)
        each[holds @ placed.T < 20] = -np.inf
        each -= PENALTY * sum(axis.conditions for axis in axes)
        np.testing.assert_allclose(scores[2, triple], each.max(axis=0), atol=1e-3)
        np.testing.assert_allclose(each[winners[2, triple], range(9)], each.max(axis=0), atol=1e-3)


@pytest.mark.parametrize(("conditions", "rules"), [(1, 1 + 14 + 14), (2, 29 + 14 * 14 + 2 * 21)])
def test_it_counts_every_rule_once(conditions, rules):
    options = {"features": "x,y", "selections": "home,away", "conditions": conditions}
    assert discover(planted(seasons=2), **options).evaluated == 2 * rules


def test_each_rule_gives_in_run_the_bets_that_it_was_scored_on():
    terms = {"odds": "BFE", "slippage": "1%", "seasons": "2022-"}
    features = [*FEW, "odds_home / odds_away", "form_gap > 0"]
    found = discover(league(), features=features, selections="lay draw, over 2.5", **terms)
    assert [r.score for r in found.rules] == sorted((r.score for r in found.rules), reverse=True)
    taken = []
    for listed in found.rules:
        again = run(listed.rule, league(), **terms)
        assert (again.bets, again.roi) == (listed.bets, listed.roi)
        bets = again.ledger
        won = 0.95 * (bets.odds - 1) ** np.where(bets.side == "lay", -1, 1)
        conditions = (
            listed.rule.count(" and ") + listed.rule.count(" <= ") + (" if " in listed.rule)
        )
        score = again.profit / np.sqrt(won.sum()) - PENALTY * conditions
        assert listed.score == pytest.approx(score, abs=2e-3)
        own = set(zip(bets.match, bets.selection, strict=True))
        assert all(len(own & other) < 0.6 * min(len(own), len(other)) for other in taken)
        taken.append(own)


def test_each_season_is_bet_with_rules_that_owe_nothing_to_it():
    whole, last = discover(league(), features=FEW, min_bets=30), league().season.max()
    assert [season.season for season in whole.seasons] == ["2022/23", "2023/24", "2024/25"]
    later = league().season == last
    changed = league().with_columns(
        home_goals=np.where(later, 0, league().home_goals),
        **{name: values * (1 + 9 * later) for name, values in league().statistics.items()},
    )
    other = discover(changed, features=FEW, min_bets=30)
    assert [s.rules for s in other.seasons] == [s.rules for s in whole.seasons]
    chosen = ([(s.rules, s.bets, s.profit) for s in each.seasons[:-1]] for each in (other, whole))
    assert next(chosen) == next(chosen)
    ledgers = (run(rule, league(), seasons=int(last)).ledger for rule in whole.seasons[-1].rules)
    bets = {(b.match, b.selection): b.profit for each in ledgers for b in each.itertuples()}
    assert whole.seasons[-1].bets == len(bets) > 0
    assert whole.seasons[-1].profit == pytest.approx(sum(bets.values()))
    assert whole.walk_forward.profit == pytest.approx(sum(s.profit for s in whole.seasons))


def test_it_finds_a_planted_rule():
    found = discover(planted(leagues=6), features=["x", "y", *FEW], top=1)
    assert is_found(found)
    assert "unlikely to be luck" in found.verdict
    assert found.walk_forward.roi > 0.08


def test_with_no_edge_its_chances_are_spread_evenly():
    options = {"features": FEW[:3], "selections": "home,away", "top": 1, "min_bets": 30}
    leagues = (fair(seasons=1, seed=seed) for seed in range(40))
    chances = np.array([discover(each, **options).rules[0].p_searched for each in leagues])
    assert (chances < 0.05).sum() <= 5
    assert 0.35 < chances.mean() < 0.65


def test_by_clv_it_finds_a_real_edge_but_not_the_worth_of_the_best_price():
    options = {"features": ["odds_home * chance_home"], "selections": "home", "rank": "clv"}
    real = discover(simulate(seasons=4, edge=0.15), **options, min_bets=30).rules[0]
    assert real.p_searched < 0.05
    assert real.clv > 0 > real.clv_placebo
    # Closing prices that repeat the average ones leave the best price with its placebo alone.
    matches = simulate(seasons=4)
    early = matches.quotes["avg", "1x2", "pre-match"]
    raised = replace(early, prices=early.prices * [1.2, 1, 1])
    quotes = {
        key: raised if key.source == "max" else early
        for key in matches.quotes
        if key.market == "1x2" and key.source in ("avg", "max") and key.when != "timed"
    }
    empty = discover(
        replace(matches, quotes=quotes), **options | {"features": FEW}, odds="max"
    ).rules[0]
    assert empty.clv == pytest.approx(empty.clv_placebo)
    assert empty.clv > 0.05
    assert empty.p_searched > 0.5


def test_the_search_counts_in_full_only_on_its_matches():
    found = discover(league(), features=FEW)
    discover(league(), features=FEW)
    assert run(found.rules[0].rule, league()).tried == found.evaluated
    assert found.walk_forward.tried == 1
    assert discover(simulate(seasons=2), features=FEW).walk_forward.tried == 2


def test_workers_give_the_same_answer():
    here, there = (discover(league(), features=FEW, jobs=jobs) for jobs in (1, 2))
    assert (here.rules, here.seasons) == (there.rules, there.seasons)


def test_the_command_reports_and_saves(backtest):
    command = "discover", "--demo", "--feature", ",".join(FEW), "--selection", "away", "--top", 3
    found = json.loads(backtest(*command, "--format", "json").out)
    assert {"rule", "bets", "roi", "p_searched"} <= found["rules"][0].keys()
    assert found["walk_forward"]["bets"] == saved_run(1).bets
    assert saved_run(2).tried == found["evaluated"] > 1000
    printed = backtest(*command, "--no-save").out
    assert printed.index("What you would have earned") < printed.index(found["rules"][2]["rule"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": "home_goals"}, "not known yet"),
        ({"features": "form_pionts_home"}, 'Did you mean "form_points_home"'),
        ({"features": [f"form_points_home({n + 1})" for n in range(61)]}, "at most 60"),
        ({"selections": "hom"}, 'Did you mean "home"'),
        ({"conditions": 4}, "from 1 to 3"),
        ({"rank": "roi"}, "profit, clv"),
        ({"rank": "clv", "closing": True}, "no CLV"),
        ({"min_bets": 5000}, "lower --min-bets"),
    ],
)
def test_what_cannot_be_searched_is_refused(options, message):
    with pytest.raises(BacktestError, match=message):
        discover(league(), **options)


@pytest.mark.parametrize("selection", ["team", "favourite", "lay outsider", "away outsider"])
def test_a_rule_on_a_side_gives_in_run_the_bets_that_it_was_scored_on(selection):
    features = ["odds_team", "place_opponent", "at_home"]
    found = discover(league(), features=features, selections=selection, min_bets=30, top=3)
    assert found.rules
    for each in found.rules:
        again = run(each.rule, league())
        assert selection in each.rule
        assert (each.bets, each.profit) == (again.bets, pytest.approx(again.profit))


@pytest.mark.parametrize("selections", [["draw"], ["draw", "team"]])
@pytest.mark.parametrize("feature", ["team_news", "goals_in_favourite", "coach_favourite"])
def test_a_rule_on_no_side_keeps_the_names_that_it_was_scored_on(feature, selections):
    rows = frame(*[DREW, {}] * 30)
    own = {
        "team_news": [1, 0] * 30,
        "goals_in_home": [1, 0] * 30,
        "goals_in_away": [0, 1] * 30,
        "coach_home": ["Ann", "Bo"] * 30,
        "coach_away": ["Cy", "Di"] * 30,
    }
    extra = rows[["Date", "HomeTeam", "AwayTeam"]].assign(**own)
    loaded = load(rows, extra=extra, known=dict.fromkeys(own, "at-offer"), date_order="dmy")
    best = discover(loaded, features=[feature], selections=selections, min_bets=10).rules[0]
    assert best.rule.startswith(f"back draw if {feature} ")
    assert (best.bets, best.profit) == (30, 75)


def test_a_search_reads_each_sides_own_column_of_text():
    rows = frame(*[{"FTAG": 2}, DREW] * 30)
    own = {"coach_home": ["Ann", "Bo"] * 30, "coach_away": ["Cy", "Di"] * 30}
    extra = rows[["Date", "HomeTeam", "AwayTeam"]].assign(**own)
    loaded = load(rows, extra=extra, known=dict.fromkeys(own, "at-offer"), date_order="dmy")
    best = discover(loaded, features=["coach_team"], selections="team", min_bets=10).rules[0]
    assert (best.rule, best.profit) == ('back team if coach_team == "Cy"', 90)

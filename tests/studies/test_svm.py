import csv
import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.stats import binomtest

from backtester import load
from backtester.datasets.simulated.league import simulate
from backtester.errors import BacktestError
from backtester.reports.papers.svm import document
from backtester.studies.papers.draws import DRAW_RULES, THREE_WAY, Accuracy, marks
from backtester.studies.papers.svm_claims import accuracy, claims, questions
from backtester.studies.svm import ALWAYS, reproduce_svm, usual_leagues

LEAGUE = simulate(seasons=2, teams=14)


@pytest.fixture(scope="module")
def ukraine(tmp_path_factory):
    """Results alone, of 2000/01 and 2001/02, ending their first season in June."""
    frame = LEAGUE.to_frame()[["date", "home", "away", "home_goals", "away_goals"]]
    last = frame.date[LEAGUE.season == 2023].max()
    weeks = (last - np.datetime64("2001-06-17")).days // 7
    frame["date"] -= np.timedelta64(7 * weeks, "D")
    path = tmp_path_factory.mktemp("data") / "results.csv"
    frame.assign(competition="ukraine").to_csv(path, index=False)
    return path


def test_each_way_of_scoring_a_draw():
    estimate, lead = np.array([0, -0.1, 0.3, 2, -1]), np.array([0, 0, 0, -1, -2])
    found = [Accuracy.from_marks(marks(estimate, lead, r)) for r in (*DRAW_RULES, THREE_WAY)]
    assert [(each.right, each.of) for each in found] == [(1, 5), (3, 5), (4, 5), (1, 2), (4, 5)]


@pytest.mark.parametrize("right", [0, 43, 70])
def test_the_interval_is_wilsons(right):
    expected = binomtest(right, 70).proportion_ci(method="wilson")
    assert Accuracy(right, 70).interval == pytest.approx(tuple(expected), abs=1e-6)


def test_windows_learn_from_105_earlier_matches_and_test_each_match_once(ukraine):
    (league,) = reproduce_svm(load(ukraine)).leagues
    for window in league.windows + league.sliding:
        assert (len(window.training.lead), len(window.test.lead)) == (105, 70)
        assert window.training.dates.max() < window.test.dates.min()
    rows = np.concatenate([window.rows for window in league.windows])
    assert len(set(rows)) == len(rows) == 210
    assert league.paper.rows.max() == 181
    assert len(league.sliding) > 180
    assert not league.bets


def test_a_windows_models_never_see_its_results():
    later = np.arange(len(LEAGUE)) >= len(LEAGUE) - 7  # the last round, on which no feature rests
    changed = LEAGUE.with_columns(home_goals=LEAGUE.home_goals + 9 * later)
    first, second = (reproduce_svm(each).leagues[0].windows[-1].test for each in (LEAGUE, changed))
    assert (first.lead != second.lead).sum() == 7
    for model, estimates in first.by_model.items():
        assert (estimates == second.by_model[model]).all()


def test_picks_are_paid_at_the_double_chance():
    (league,) = reproduce_svm(LEAGUE).leagues
    rows = np.concatenate([window.rows for window in league.windows])
    (always,) = (result for result in league.bets if result.name == ALWAYS)
    prices = LEAGUE.quotes["avg", "1x2", "pre-match"].prices
    odds = 1 / (1 / prices[rows, :2]).sum(axis=1)
    won = (LEAGUE.home_goals >= LEAGUE.away_goals)[rows]
    assert always.profit == pytest.approx((won * odds - 1)[odds > 1].sum())


def findings(listed):
    return {(claim.text, claim.reading): claim.findings["everywhere"] for claim in listed}


def test_the_claims_follow_the_matches():
    ordered = LEAGUE.with_columns(home_goals=1.0 * LEAGUE.home, away_goals=1.0 * LEAGUE.away)
    study = reproduce_svm(ordered)
    figures = [found for (text, _), found in findings(claims(study)).items() if "gets" in text]
    assert [found.verdict for found in figures] == ["held"] * 10
    assert findings(questions(study))["SIM: the SVM beats always +1", "draws dropped"].gap > 0.2


def test_the_other_models_are_judged_by_sign_alone_and_with_our_band():
    study = reproduce_svm(LEAGUE)
    (league,), found = study.leagues, findings(claims(study))
    lead = np.concatenate([window.test.lead for window in league.windows])
    estimate = np.concatenate([window.test.by_model["gp"] for window in league.windows])
    by_sign = np.where(estimate >= 0, 1, -1)
    for reading, pick in (
        ("sign alone", by_sign),
        ("our draw band", by_sign * (abs(estimate) >= 0.5)),
    ):
        right = (pick == np.sign(lead)).mean()
        assert found["GP gets 64.28%", reading].figure == pytest.approx(right)
    assert found["The network gets 64%", "our draw band"].verdict == "contradicted"
    money = findings(questions(study))["SIM: its picks make money", ""]
    assert money.figure == pytest.approx(league.bets[0].roi)


def test_workers_change_nothing():
    assert document(reproduce_svm(LEAGUE, jobs=2)) == document(reproduce_svm(LEAGUE))


def test_too_few_matches_are_refused():
    with pytest.raises(BacktestError, match="needs 105 matches and 70 later ones"):
        reproduce_svm(simulate(seasons=1, teams=10))


def test_of_many_leagues_the_premier_league_is_taken():
    two = simulate(leagues=2, seasons=1, teams=4)
    assert len(usual_leagues(two)) == 24
    assert set(
        usual_leagues(replace(two, table=two.table.with_columns({}, league=("D1", "E0")))).league
    ) == {1}


def test_the_command_writes_a_page_with_charts(backtest, ukraine, tmp_path):
    options = ("--ukraine", ukraine, "--demo", "--quick", "--jobs", 1, "--output", tmp_path)
    shown = backtest("reproduce", "svm", *options).out
    assert max(map(len, shown.splitlines())) <= 80
    page = (tmp_path / "svm.md").read_text("utf-8")
    for text in (
        "The paper's claims",
        "Our own questions",
        "Table 1",
        "Table 2",
        "SIM: one unit on each priced pick",
    ):
        assert text in shown
        assert text in page
    charts = list(tmp_path.glob("*.svg"))
    assert len(charts) == page.count("![") == 3
    assert all(ElementTree.parse(chart).getroot().tag.endswith("svg") for chart in charts)


def test_results_alone_give_accuracy_and_no_money(backtest, ukraine):
    command = ("reproduce", "svm", "--data", ukraine, "--quick", "--jobs", 1)
    assert "ROI" not in backtest(*command).out
    figures = json.loads(backtest(*command, "--format", "json").out)["paper_window"]["accuracy"]
    rows = csv.DictReader(backtest(*command, "--format", "csv").out.splitlines())
    assert [int(row["right"]) for row in rows] == [each["right"] for each in figures]


def test_without_data_it_says_where_the_papers_league_is(backtest):
    assert "David Schoch" in backtest("reproduce", "svm", status=1).err


def test_the_real_window_ends_with_the_season_of_2000_01(shared):
    study = reproduce_svm(ukraine=load(shared / "data/ukraine-1992-2002.csv"), quick=True)
    test = study.leagues[0].paper.test
    assert str(test.dates.max()) == "2001-06-19"
    with (shared / "data/ukraine-1992-2002.csv").open() as file:
        played = sorted((r["date"], int(r["gh"]) > int(r["ga"])) for r in csv.DictReader(file))
    wins = [won for day, won in played if str(test.dates.min()) <= day <= "2001-06-19"]
    assert accuracy(test, ALWAYS, "always wrong") == Accuracy(sum(wins), len(wins))

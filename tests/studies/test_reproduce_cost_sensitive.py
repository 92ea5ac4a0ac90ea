import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from backtester import BacktestError, load, run, simulate
from backtester.reports.papers.cost_sensitive import document, reproduction_report
from backtester.reports.papers.cost_sensitive_page import write_page
from backtester.reports.terminal import print_report
from backtester.studies.papers.cost_sensitive import (
    BINARY,
    FOREST,
    METACOST,
    TABLES,
    TERNARY,
    reproduce_cost_sensitive,
)
from backtester.studies.papers.cost_sensitive_claims import claims, mean_roi, mean_sharpe, questions

MATCHES = simulate(seasons=6, teams=14)
SMALL = {"seasons": "2019-2021", "odds": "avg", "runs": 2}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BACKTESTER_HOME", str(tmp_path_factory.mktemp("home")))
        return reproduce_cost_sensitive(MATCHES, tables=[3, 4, 5], **SMALL)


def gaining(outcome, experiment, gain):
    """Fifty runs that all make the same fair bets, plus a gain on each."""
    trial = outcome.winners[0]
    noise = np.random.default_rng(sum(experiment.name.encode())).normal(
        size=len(trial.chosen.stakes)
    )
    record = replace(trial.chosen, stakes=np.ones(len(noise)), profits=noise - noise.mean() + gain)
    return replace(outcome, experiment=experiment, winners=[replace(trial, chosen=record)] * 50)


def test_winners_are_judged_where_they_were_chosen_and_on_the_next_three_seasons(study):
    sizes = [period.matches for period in (study.training, study.validation, study.later)]
    assert sizes == [255, 109, 3 * 182]
    later = np.isin(MATCHES.season, [2021, 2022, 2023])
    home_wins = (MATCHES.home_goals > MATCHES.away_goals)[later].sum()
    assert study.outcomes[METACOST].confusion("later")[1].sum() == home_wins
    assert study.outcomes[TERNARY].confusion("later")[0].sum() == home_wins
    assert study.outcomes[BINARY].area("later", "home") > 0.6
    home = run("home", MATCHES, seasons="2021-2024")
    assert study.always_home["later"].roi == pytest.approx(home.roi)
    assert not study.as_published


@pytest.mark.parametrize(
    ("gain", "verdict"), [(1, "held"), (0.02, "within luck"), (-1, "contradicted")]
)
def test_a_lead_in_every_run_can_still_be_the_luck_of_the_results(study, gain, verdict):
    base = study.outcomes[BINARY]
    table = [gaining(base, TERNARY, 0), gaining(base, BINARY, gain)]
    (claim,) = claims(replace(study, tables={4: table}))
    assert (claim.text, claim.findings["chosen"].verdict) == ("Binary beats ternary", verdict)


@pytest.mark.parametrize(("gain", "verdict"), [(1, "held"), (-1, "contradicted")])
def test_the_best_two_learners_are_set_against_the_other_four(study, gain, verdict):
    base = study.outcomes[METACOST]
    table = [gaining(base, each, gain * (each in (METACOST, FOREST))) for each in TABLES[6]]
    (claim,) = claims(replace(study, tables={6: table}))
    assert claim.findings["chosen"].verdict == verdict


@pytest.mark.parametrize("period", ["chosen", "later"])
def test_the_judged_figures_are_those_of_the_tables(study, period):
    for outcome in study.outcomes.values():
        records, dates = outcome.records(period), study.dates[period]
        assert mean_sharpe(records, dates).value == pytest.approx(outcome.mean(period))
        assert mean_roi(records, dates).value == pytest.approx(outcome.mean(period, "roi"))


def test_the_claims_on_costs_have_both_readings_and_our_questions_stand_apart(study):
    assert [(claim.text, claim.reading) for claim in claims(study)] == [
        ("Kelly stakes beat fixed stakes", ""),
        ("Binary beats ternary", ""),
        ("Costs beat no costs", "balanced"),
        ("Costs beat no costs", "odds"),
        ("MetaCost beats reweighting", "balanced"),
        ("MetaCost beats reweighting", "odds"),
    ]
    assert "MetaCost over NB makes money" in {each.text for each in questions(study)}
    balanced, odds = (study.outcomes[each].plain for each in (METACOST, METACOST.costing("odds")))
    assert balanced.later.figures.bets != odds.later.figures.bets


def test_a_matrix_of_costs_reaches_the_models():
    costs = [[[0, 1], [9, 0]], [[0, 9], [1, 0]]]
    study = reproduce_cost_sensitive(MATCHES, tables=[5], costs=costs, **SMALL | {"runs": 1})
    picked = {e.name: o.plain.later.confusion[:, 1].sum() for e, o in study.outcomes.items()}
    assert picked["Cost-sensitive, [[0,1],[9,0]]"] > picked["Binary"]
    assert picked["Cost-sensitive, [[0,9],[1,0]]"] < picked["Binary"]


def test_the_command_runs_only_the_costs_that_it_is_given(backtest):
    command = ("reproduce", "cost-sensitive", "--demo", "--tables", 5, "--runs", 1, "--jobs", 1)
    found = json.loads(backtest(*command, "--costs", "Odds", "--format", "json").out)
    assert found["tables"] == {"5": ["Binary", "Cost-sensitive, odds", "MetaCost NB, odds"]}


@pytest.mark.parametrize(
    ("costs", "said"),
    [("cheap", "balanced, odds, or a matrix"), ("[1,2]", "2 by 2"), ("[[0,-1],[1,0]]", "negative")],
)
def test_bad_costs_are_refused_before_any_data_is_read(backtest, costs, said):
    refusal = backtest("reproduce", "cost-sensitive", "--costs", costs, status=1).err
    assert said in " ".join(refusal.split())


def test_the_page_opens_with_the_findings_and_has_its_charts(study, tmp_path):
    page = write_page(study, tmp_path).read_text(encoding="utf-8")
    headings = re.findall("^## (.*)", page, re.MULTILINE)
    assert headings[:2] == ["The paper's claims", "Our own questions"]
    assert page.index("ROI on later seasons") < page.index("## ")
    assert 'never backs "not home"' in page
    assert "not the paper's matches" in page
    assert f"+0.0338 (0.0112) | {study.outcomes[METACOST].mean('chosen'):+.4f}" in page
    charts = re.findall(r"\]\((.*\.svg)\)", page)
    assert len(charts) == 4
    assert all(ElementTree.parse(tmp_path / name).findall(".//{*}text") for name in charts)


def test_without_later_seasons_the_later_figures_are_blank(tmp_path, capsys):
    study = reproduce_cost_sensitive(MATCHES, tables=[4], **SMALL | {"seasons": "2023-2025"})
    assert document(study)["experiments"][0]["later"] is None
    assert "No later seasons" in write_page(study, tmp_path).read_text(encoding="utf-8")
    print_report(reproduction_report(study))
    assert "none loaded" in capsys.readouterr().out


def test_a_quick_table_6_runs_every_learner(monkeypatch):
    from sklearn.ensemble import RandomForestClassifier

    from backtester.learning.learners import LEARNERS

    monkeypatch.setitem(LEARNERS, "rf", lambda _: RandomForestClassifier(3, random_state=0))
    study = reproduce_cost_sensitive(MATCHES, tables=[6], quick=True, **SMALL)
    assert [each.experiment for each in study.tables[6]] == list(TABLES[6])
    assert all(each.evaluated and each.plain.later.figures.bets for each in study.tables[6])


def test_the_command_gives_the_same_on_any_number_of_workers(backtest, tmp_path):
    command = ("reproduce", "cost-sensitive", "--demo", "--tables", 4, "--runs", 2)
    alone, together = (backtest(*command, "--format", "json", "--jobs", n).out for n in (1, 2))
    assert alone == together
    binary = json.loads(alone)["experiments"][1]
    shown = backtest(*command, "--jobs", 1, "--output", tmp_path / "new").out
    assert f"{binary['later']['sharpe']:+.4f} ({binary['later']['sharpe_sd']:.4f})" in shown
    assert (tmp_path / "new/cost-sensitive.md").exists()


def test_mistakes_are_explained(backtest):
    assert "Tables 3 to 6" in backtest("reproduce", "cost-sensitive", "--tables", 2, status=1).err
    with pytest.raises(BacktestError, match=r"need 300 matches.*backtest fetch E0 --seasons"):
        reproduce_cost_sensitive(MATCHES, seasons="2024", odds="avg")


def test_the_real_matches_split_as_in_the_paper(shared):
    matches = load(shared / "data/site/mmz4281/1[0-8]*/E0.csv")
    study = reproduce_cost_sensitive(matches, tables=[3], runs=1)
    assert (study.training.matches, study.validation.matches, study.later.matches) == (
        1596,
        684,
        1140,
    )
    assert study.as_published

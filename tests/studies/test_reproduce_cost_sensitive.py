import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from backtester import BacktestError, load, run, simulate
from backtester.reports.papers.cost_sensitive import document, print_reproduction
from backtester.reports.papers.cost_sensitive_page import write_page
from backtester.studies.papers.cost_sensitive import (
    BINARY,
    FOREST,
    METACOST,
    TABLES,
    TERNARY,
    reproduce_cost_sensitive,
)
from backtester.studies.papers.cost_sensitive_claims import claims

MATCHES = simulate(seasons=6, teams=14)
SMALL = {"seasons": "2019-2021", "odds": "avg", "runs": 2}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BACKTESTER_HOME", str(tmp_path_factory.mktemp("home")))
        return reproduce_cost_sensitive(MATCHES, tables=[3, 4, 5], **SMALL)


def with_sharpes(outcome, experiment, sharpes):
    trial = outcome.winners[0]
    records = [
        replace(trial.chosen, figures=replace(trial.chosen.figures, sharpe=s)) for s in sharpes
    ]
    winners = [replace(trial, chosen=record) for record in records]
    return replace(outcome, experiment=experiment, winners=winners)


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
    ("shift", "verdict"), [(2, "held"), (0.01, "unclear"), (-2, "did not hold")]
)
def test_a_claim_holds_only_on_a_clear_lead(study, shift, verdict):
    base, sharpes = study.outcomes[BINARY], np.linspace(0, 1, 20)
    table = [with_sharpes(base, TERNARY, sharpes), with_sharpes(base, BINARY, sharpes + shift)]
    (claim,) = claims(replace(study, tables={4: table}))
    assert (claim.text, claim.chosen.verdict) == ("Binary beats ternary", verdict)


@pytest.mark.parametrize(("forest", "verdict"), [(1, "held"), (-1, "did not hold")])
def test_the_learners_claim_needs_both_to_lead(study, forest, verdict):
    means = {METACOST: 2, FOREST: forest}
    table = [with_sharpes(study.outcomes[METACOST], e, [means.get(e, 0)]) for e in TABLES[6]]
    assert claims(replace(study, tables={6: table}))[0].chosen.verdict == verdict


def test_the_page_opens_with_the_findings_and_has_its_charts(study, tmp_path):
    page = write_page(study, tmp_path).read_text(encoding="utf-8")
    headings = re.findall("^## (.*)", page, re.MULTILINE)
    assert headings[0] == "What held, and what did not"
    assert headings[-1] == "Where we had to choose a reading"
    assert "not the paper's matches" in page
    assert f"+0.0338 (0.0112) | {study.outcomes[METACOST].mean('chosen'):+.4f}" in page
    charts = re.findall(r"\]\((.*\.svg)\)", page)
    assert len(charts) == 4
    assert all(ElementTree.parse(tmp_path / name).findall("{*}polyline") for name in charts)


def test_without_later_seasons_the_later_figures_are_blank(tmp_path, capsys):
    study = reproduce_cost_sensitive(MATCHES, tables=[4], **SMALL | {"seasons": "2023-2025"})
    assert document(study)["experiments"][0]["later"] is None
    assert "No later seasons" in write_page(study, tmp_path).read_text(encoding="utf-8")
    print_reproduction(study)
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

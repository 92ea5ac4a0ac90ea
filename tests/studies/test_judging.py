import numpy as np
import pytest
from scipy.stats import ttest_rel

from backtester.reports.papers.findings import tally
from backtester.studies.papers.judging import Claim, Finding, Measured, judge

DAYS = np.datetime64("2020-01-01") + np.arange(60)


def mean(values, dates=DAYS):
    return Measured.ratio(dates, values, np.ones(len(values)))


def test_with_a_match_a_day_the_rule_is_the_paired_t_test():
    first, second = np.random.default_rng(0).normal(size=(2, len(DAYS)))
    found = judge(mean(first), mean(second))
    interval = ttest_rel(first, second).confidence_interval()
    assert (found.gap - found.luck, found.gap + found.luck) == pytest.approx(tuple(interval))


def test_a_match_that_is_counted_twice_is_no_more_evidence():
    values = np.random.default_rng(0).normal(size=len(DAYS))
    assert mean(np.tile(values, 2), np.tile(DAYS, 2)).reach == pytest.approx(mean(values).reach)


def test_fair_bets_get_a_verdict_one_time_in_twenty():
    random, dates = np.random.default_rng(0), DAYS[:15].repeat(5)
    profits = 2.5 * (random.random((1000, len(dates))) < 0.4) - 1
    verdicts = [judge(mean(each, dates)).verdict for each in profits]
    assert 0.93 < verdicts.count("within luck") / len(verdicts) < 0.97


def test_the_luck_of_a_paper_and_of_the_searches_counts_too():
    always = mean(np.full(len(DAYS), 0.55))
    assert judge(always, Measured.published(0.6, 70)).verdict == "within luck"
    assert judge(always, Measured.published(0.6, 7000)).verdict == "contradicted"
    runs = np.array([[-1.0], [2.0], [np.nan]]).repeat(1 + len(DAYS), axis=1)
    assert judge(Measured.over_runs(runs)).verdict == "within luck"
    assert judge(Measured.over_runs(runs[1:])).verdict == "held"


def test_too_little_gives_no_verdict():
    assert judge(mean(np.ones(4), DAYS[:4])) == Finding("within luck", 1, 0, None)
    assert judge(Measured.over_runs(np.empty((0, 9)))) is None


def test_a_claim_with_several_readings_counts_once():
    verdicts = [("a", "held"), ("a", "held"), ("b", "held"), ("b", "contradicted")]
    claims = [Claim(text, {"all": Finding(verdict, 0, 0, 0)}) for text, verdict in verdicts]
    said = "1 held, 0 contradicted, 0 within luck, 1 depending on the reading"
    assert tally(claims, "all") == said

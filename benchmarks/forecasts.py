"""The tables of reports/models.md. Name any of models, goals, prices and peer; by default, all.

Settings were chosen on seasons up to 2018/19. Do not choose any by what this prints.
"""

import sys
from dataclasses import replace

import numpy as np

from backtester import compare, load, run
from backtester.analysis.forecasts import Stated, score
from backtester.analysis.resampling import ratio_interval
from benchmarks.dixon_coles import Penaltyblog
from benchmarks.measure import site

FIRST_REPORTED = 2019
REPORTED = f"{FIRST_REPORTED}-"
MODELS = ("elo", "dixon-coles", "hybrid", "blend")
GOAL_MODELS = ("dixon-coles", "hybrid")
ERAS = {
    "sharp-value": ("2012-2019", "2019-2025", "2025"),
    "consensus": ("2005-2012", "2012-2019", "2019-2025", "2025"),
}


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def forecasting(name, forecasts):
    scores = score(forecasts)
    gap = scores.compared_rps - scores.market_rps
    row(
        name,
        f"{len(forecasts):,}",
        f"{scores.compared_rps:.5f}",
        f"{scores.market_rps:.5f}",
        f"{gap:+.5f} ({scores.rps_gap_low:+.5f} to {scores.rps_gap_high:+.5f})",
    )


def betting(result):
    if result.roi_low is None:
        return f"{result.bets:,}", "–", "–"
    interval = f"{result.roi_low:+.1%} to {result.roi_high:+.1%}"
    clv = "–" if result.clv is None else f"{result.clv:+.1%}"
    return f"{result.bets:,}", f"{result.roi:+.1%} ({interval})", clv


def models(matches):
    row("Model", "Forecasts", "RPS", "Market", "Above the market")
    for result in compare(MODELS, matches, seasons=REPORTED):
        forecasting(result.name, result.forecast_table)
    row("Model", "Prices", "Bets", "ROI", "CLV", "Kelly bank", "with calibrate=false")
    for odds in ("avg", "max"):
        for model in (*MODELS, *(f"{model}:markets=totals+handicap" for model in GOAL_MODELS)):
            settings = {"seasons": REPORTED, "odds": odds}
            fixed, kelly = compare(model, matches, stake=["fixed:1", "kelly"], **settings)
            raw = f"{model}{',' if ':' in model else ':'}calibrate=false"
            banks = kelly.final_bank, run(raw, matches, stake="kelly", **settings).final_bank
            row(model, odds, *betting(fixed), *(f"{bank:,.0f}" for bank in banks))


def goals(matches):
    row("Model", "Question", "Forecasts", "Log loss", "Market", "Above the market")
    scores_alone = replace(matches, table=matches.table.without(matches.statistics))
    entries = [(model, model, matches) for model in GOAL_MODELS]
    for question in ("target=totals,line=2.5", "target=handicap"):
        for name, model, data in (*entries, ("hybrid, scores alone", "hybrid", scores_alone)):
            stated = Stated.of(run(f"{model}:{question}", data, seasons=REPORTED).forecast_table)
            stated = stated.take(stated.priced)
            ours, theirs = stated.log_loss(), stated.log_loss(market=True)
            low, high = ratio_interval(stated.table["offered"], ours - theirs, np.ones(len(ours)))
            gap = f"{(ours - theirs).mean():+.5f} ({low:+.5f} to {high:+.5f})"
            row(name, question, f"{len(ours):,}", f"{ours.mean():.5f}", f"{theirs.mean():.5f}", gap)


def peer(matches):
    row("Model", "Forecasts", "RPS", "Market", "Above the market")
    rivals = compare(["dixon-coles", Penaltyblog(since=FIRST_REPORTED)], matches, seasons=REPORTED)
    tables = [result.forecast_table for result in rivals]
    common = np.intersect1d(*(table["match"] for table in tables))
    for name, table in zip(("dixon-coles", "penaltyblog"), tables, strict=True):
        forecasting(name, table.take(np.isin(table["match"], common)))


def prices(matches):
    row("Strategy", "Seasons", "Bets", "ROI", "CLV", "Bets without sure wins", "ROI", "CLV")
    for name, eras in ERAS.items():
        for era in eras:
            both = compare([name, f"{name}:arbitrage=false"], matches, seasons=era, odds="max")
            row(name, era, *betting(both[0]), *betting(both[1]))


if __name__ == "__main__":
    tables = {table.__name__: table for table in (models, goals, prices, peer)}
    loaded = load(site())
    for wanted in sys.argv[1:] or tables:
        tables[wanted](loaded)

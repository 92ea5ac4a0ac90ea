"""Importing and reporting a history of 100,000 bets, as whole commands."""

import tempfile
from pathlib import Path

import numpy as np

from backtester import load
from benchmarks.measure import BIN, process, show, site

BETS = 100_000
PICKS = ["Home", "Draw", "Away", "Over 2.5", "Under 2.5", "BTTS yes", "1X"]


def write_history(path):
    random, matches = np.random.default_rng(0), load(site()).to_frame().tail(60_000)
    on = matches.iloc[np.sort(random.integers(len(matches), size=BETS))]
    bets = on[["date"]].assign(
        match=on["home"] + " v " + on["away"],
        selection=random.choice(PICKS, BETS),
        side=random.choice(["Back", "Lay"], BETS, p=[0.8, 0.2]),
        odds=random.uniform(1.8, 3.4, BETS).round(2),
        stake=random.integers(2, 50, BETS),
        bookmaker=random.choice(["Bet365", "Pinnacle", "Betfair"], BETS),
    )
    bets.to_csv(path, index=False, date_format="%d/%m/%Y")


def main():
    with tempfile.TemporaryDirectory() as home:
        write_history(history := Path(home) / "history.csv")
        data = "--data", site()
        process(BIN / "backtest", "data", *data, home=home, repeats=1)
        for job, words in (("Import and report", ("import", history)), ("Report again", ())):
            cost = process(BIN / "backtest", "journal", *words, *data, home=home, repeats=1)
            show(f"{job}, {BETS:,} bets", cost.seconds, target="10 s")


if __name__ == "__main__":
    main()

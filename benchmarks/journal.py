"""Importing and reporting long histories of bets, and many systems, as whole commands."""

import tempfile
from pathlib import Path

import numpy as np

from backtester import Bet, Strategy, load, run
from benchmarks.measure import BIN, process, show, site

BETS = 100_000
PICKS = ["home", "draw", "away", "over", "under", "home-or-draw"]


class Everything(Strategy):
    def on_fixture(self, fixture):
        return map(Bet, PICKS)


def history(count, systems=1):
    """Bets near the market's prices, since a market of wild prices would not be settled."""
    random, offered = (
        np.random.default_rng(0),
        run(Everything, load(site()), seasons="2016-").ledger,
    )
    on = offered.iloc[np.sort(random.integers(len(offered), size=count))]
    return on[["date", "selection", "line"]].assign(
        match=on["home"] + " v " + on["away"],
        side=random.choice(["Back", "Lay"], count, p=[0.8, 0.2]),
        odds=(1.01 + (on["odds"] - 1) * random.uniform(0.95, 1.1, count)).round(2),
        stake=random.integers(2, 50, count),
        bookmaker=random.choice(["Bet365", "Pinnacle", "Betfair"], count),
        system=[f"System {n}" for n in random.integers(systems, size=count)],
    )


def timed(bets, jobs, target=""):
    with tempfile.TemporaryDirectory() as home:
        bets.to_csv(file := Path(home) / "history.csv", index=False, date_format="%d/%m/%Y")
        data = "--data", site()
        process(BIN / "backtest", "data", *data, home=home, repeats=1)
        for job, words in jobs.items():
            words = [file if word == "FILE" else word for word in words]
            cost = process(BIN / "backtest", "journal", *words, *data, home=home, repeats=1)
            show(job, cost.seconds, target=target)


def main():
    jobs = {
        "Import and report": ("import", "FILE"),
        "Import again": ("import", "FILE"),
        "Report": (),
    }
    timed(history(BETS), {f"{job}, {BETS:,} bets": words for job, words in jobs.items()}, "10 s")
    for systems in (100, 1000):
        jobs = {"Import": ("import", "FILE"), "Report as JSON": ("--format", "json")}
        timed(
            history(20 * systems, systems),
            {f"{j}, {systems:,} systems": w for j, w in jobs.items()},
        )


if __name__ == "__main__":
    main()

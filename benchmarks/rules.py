"""Rules: beside a class, changed in a warm process, swept, and many at once."""

import tempfile
from dataclasses import replace
from itertools import count
from pathlib import Path

from backtester import Bet, Strategy, load, run
from backtester.market.offers import Offers
from backtester.studies.discover.choices import FEATURES, feature_columns
from benchmarks.measure import BIN, process, seconds, show, site


class AwayDogs(Strategy):
    features = ["losing_run_away"]

    def on_fixture(self, fixture):
        if fixture.odds.away > 3 and fixture.features["losing_run_away"] >= 2:
            yield Bet("away")


def changed_rules(matches):
    steps = count()

    def rerun(rule):
        found = run(rule.format(2 + next(steps) / 100), matches)
        return found.verdict, found.equity, [found.by(n) for n in ("season", "league", "price")]

    for rule in ("back away if losing_run_away >= 2 and odds > {}", "back home if odds < {} * 99"):
        bets = run(rule.format(2), matches).bets
        show(f"A changed rule of {bets:,} bets", seconds(lambda rule=rule: rerun(rule), 9))


def many_rules(home):
    data = ("--data", site())
    rule = "back home if odds < {top} and form_points_home > {form}"
    grid = ("--param", "top=1.2:5.1:0.1", "--param", "form=0:2.4:0.1", "--jobs", "1")
    swept = process(BIN / "backtest", "sweep", rule, *grid, *data, home=home, repeats=3)
    show("A sweep of 1,000 settings, whole command", swept.seconds)
    for size in (100, 1000):
        file, store = home / "many.rules", home / "runs.sqlite"
        store.unlink()
        rules = (rule.format(top=1.5 + n % 10 * 0.4, form=n // 10 / size * 20) for n in range(size))
        file.write_text("\n".join(rules))
        cost = process(BIN / "backtest", "run", file, *data, home=home, repeats=1)
        saved = store.stat().st_size / 2**20
        show(f"{size:,} rules: {cost.megabytes:,.0f} MB, and {saved:,.0f} MB saved", cost.seconds)


def main():
    with tempfile.TemporaryDirectory() as home:
        many_rules(Path(home))  # first, as a child's peak memory starts from that of this process
    matches = load(site())
    rule = "back away if losing_run_away >= 2 and odds_away > 3"
    assert run(rule, matches).profit == run(AwayDogs, matches).profit
    for name, given in (("first run", lambda: replace(matches)), ("again", lambda: matches)):
        times = (seconds(lambda s=s, given=given: run(s, given()), 3) for s in (rule, AwayDogs))
        show(f"A rule beside its class, {len(matches):,} matches, {name}", *times, "1×")
    took = seconds(lambda: feature_columns(Offers.of(replace(matches)), None), 3)
    show(f"The {len(FEATURES)} usual features of a search", took)
    changed_rules(matches)


if __name__ == "__main__":
    main()

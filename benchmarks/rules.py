"""A rule beside the same logic as a class, and the features that a search uses."""

from dataclasses import replace

from backtester import Bet, Strategy, load, run
from backtester.market.offers import Offers
from backtester.studies.discover.choices import FEATURES, feature_columns
from benchmarks.measure import seconds, show, site


class AwayDogs(Strategy):
    features = ["losing_run_away"]

    def on_fixture(self, fixture):
        if fixture.odds.away > 3 and fixture.features["losing_run_away"] >= 2:
            yield Bet("away")


def main():
    matches = load(site())
    rule = "back away if losing_run_away >= 2 and odds_away > 3"
    assert run(rule, matches).profit == run(AwayDogs, matches).profit
    for name, given in (("first run", lambda: replace(matches)), ("again", lambda: matches)):
        times = (seconds(lambda s=s, given=given: run(s, given()), 3) for s in (rule, AwayDogs))
        show(f"A rule beside its class, {len(matches):,} matches, {name}", *times, "1×")
    took = seconds(lambda: feature_columns(Offers.of(replace(matches)), None), 3)
    show(f"The {len(FEATURES)} usual features of a search", took)


if __name__ == "__main__":
    main()

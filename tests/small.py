"""Small matches and strategies, for tests whose figures can be worked out by eye."""

import numpy as np
import pandas as pd

from backtester import Bet, Multiple, Strategy, load
from backtester.market.offers import Offers
from backtester.market.selections import MARKETS, NAMES, selection_named
from backtester.market.sources import Source

USUAL = {"Div": "E0", "Date": "05/08/2023", "FTHG": 1, "FTAG": 0}


def prices(source, home, draw, away):
    return {f"{source}H": home, f"{source}D": draw, f"{source}A": away}


def book(matches, source="avg", market="1x2", at="usual"):
    """The quotes that a run would bet at."""
    return Offers(matches, Source.parse(source), at).book(MARKETS[market])


def frame(*rows):
    """By default a row is a 1-0 home win between two new teams on a Saturday, at 2, 3.5 and 4."""
    usual = USUAL | prices("B365", 2.0, 3.5, 4.0)
    teams = ({"HomeTeam": f"Home {n:02}", "AwayTeam": f"Away {n:02}"} for n in range(len(rows)))
    return pd.DataFrame([usual | sides | row for sides, row in zip(teams, rows, strict=True)])


def matches(*rows):
    return load(frame(*rows))


def weekly(*rows):
    """A slate for each row."""
    saturdays = pd.date_range("2023-08-05", periods=len(rows), freq="7D").strftime("%d/%m/%Y")
    return matches(*({"Date": day} | row for day, row in zip(saturdays, rows, strict=True)))


WON, DREW, LOST = {}, {"FTAG": 1}, {"FTAG": 2}


class Always(Strategy):
    bets: tuple = ()

    def on_fixture(self, fixture):
        yield from self.bets


def always(*bets):
    return Always(bets=bets)


class Wild(Strategy):
    """Random bets of every kind, on every selection, side and quoted line."""

    def on_start(self):
        self.random, self.made = np.random.default_rng(self.seed), 0

    def leg(self, fixture, close=False):
        random = self.random
        name = str(random.choice(NAMES[:10] if random.random() < 0.3 else NAMES))
        side = "lay" if random.random() < 0.4 else "back"
        lines = [None, *fixture.lines(selection_named(name).market.name)]
        line = lines[int(random.random() * len(lines))]
        chance = np.nan_to_num(fixture.chance(name, line), nan=0.5) * random.uniform(0.7, 1.3)
        weight = random.choice([0, 0.5, 1, 1, 3])
        return fixture, Bet(name, min(chance, 0.99), weight, None, line, side, close)

    def on_slate(self, fixtures):
        bets = [
            self.leg(f, self.random.random() < 0.2)
            for f in fixtures
            for _ in range(self.random.integers(4))
        ]
        bets += [
            Multiple(*map(self.leg, fixtures[:legs]))
            for legs in range(2, min(len(fixtures), 3) + 1)
        ]
        self.made += len(bets)
        return bets


class Watcher(Strategy):
    """Notes every call that it gets."""

    def on_start(self):
        self.seen, self.fixtures, self.results = [], [], []

    def forecast(self, fixture):
        self.seen.append(("forecast", fixture.home))

    def on_fixture(self, fixture):
        self.seen.append(("offer", fixture.home))
        self.fixtures.append(fixture)

    def on_result(self, result):
        self.seen.append(("result", result.home))
        self.results.append(result)

"""Small matches and strategies, for tests whose figures can be worked out by eye."""

import pandas as pd

from backtester import Strategy, load

USUAL = {"Div": "E0", "Date": "05/08/2023", "FTHG": 1, "FTAG": 0}


def prices(source, home, draw, away):
    return {f"{source}H": home, f"{source}D": draw, f"{source}A": away}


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

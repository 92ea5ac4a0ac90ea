"""The features of the two papers."""

import datetime as dt
from collections import Counter, defaultdict, deque
from math import isnan, nan

from backtester.features.feature import Feature
from backtester.market.fixtures import Fixture, Result

_TEN_YEARS = dt.timedelta(days=3653)


def points(scored: int, conceded: int) -> int:
    return 3 if scored > conceded else int(scored == conceded)


class SeasonTotals(Feature):
    """Each side's shots on target and goals in the season so far.

    A match without a count of shots takes the side's average; without any count they are missing.
    """

    names = (
        "home_season_on_target",
        "away_season_on_target",
        "home_season_goals",
        "away_season_goals",
    )

    def on_start(self) -> None:
        # For each season, league and team: matches, those with a count, shots on target, goals.
        self.totals: dict[tuple[str, ...], list[float]] = defaultdict(lambda: [0, 0, 0, 0])

    def on_result(self, result: Result) -> None:
        for team, on_target, goals in (
            (result.home, result.home_shots_on_target, result.home_goals),
            (result.away, result.away_shots_on_target, result.away_goals),
        ):
            total = self.totals[result.season, result.league, team]
            total[0] += 1
            total[3] += goals
            if not isnan(on_target):
                total[1] += 1
                total[2] += on_target

    def value(self, fixture: Fixture) -> tuple[float, ...]:
        home = self.totals[fixture.season, fixture.league, fixture.home]
        away = self.totals[fixture.season, fixture.league, fixture.away]
        return self._on_target(*home[:3]), self._on_target(*away[:3]), home[3], away[3]

    @staticmethod
    def _on_target(played: float, counted: float, shots: float) -> float:
        return shots * played / counted if counted else nan if played else 0


class FormGap(Feature):
    """Points from the last five matches, home side minus away side."""

    def on_start(self) -> None:
        self.recent: dict[str, deque[int]] = defaultdict(lambda: deque(maxlen=5))

    def on_result(self, result: Result) -> None:
        self.recent[result.home].append(points(result.home_goals, result.away_goals))
        self.recent[result.away].append(points(result.away_goals, result.home_goals))

    def value(self, fixture: Fixture) -> float:
        return sum(self.recent[fixture.home]) - sum(self.recent[fixture.away])


class RankGap(Feature):
    """Place in the table, home side minus away side: negative where the home side is higher.

    The table goes by points, goal difference and goals. Sides that are level share a place.
    """

    def on_start(self) -> None:
        self.tables: dict[tuple[str, str], dict[str, tuple[int, int, int]]] = defaultdict(dict)

    def on_result(self, result: Result) -> None:
        table = self.tables[result.league, result.season]
        for team, scored, conceded in (
            (result.home, result.home_goals, result.away_goals),
            (result.away, result.away_goals, result.home_goals),
        ):
            total, lead, goals = table.get(team, (0, 0, 0))
            total += points(scored, conceded)
            table[team] = (total, lead + scored - conceded, goals + scored)

    def value(self, fixture: Fixture) -> float:
        table = self.tables[fixture.league, fixture.season]
        home, away = table.get(fixture.home, (0, 0, 0)), table.get(fixture.away, (0, 0, 0))
        return sum(map(home.__lt__, table.values())) - sum(map(away.__lt__, table.values()))


class VenueGap(Feature):
    """The home side's points per home match minus the away side's per away match, this season.

    Neutral ground is neither, so a result there is left out and a fixture there has no gap.
    """

    def on_start(self) -> None:
        self.points: Counter[tuple[str, str, str]] = Counter()
        self.played: Counter[tuple[str, str, str]] = Counter()

    def on_result(self, result: Result) -> None:
        if result.neutral:
            return
        home, away = (result.season, "home", result.home), (result.season, "away", result.away)
        self.points[home] += points(result.home_goals, result.away_goals)
        self.points[away] += points(result.away_goals, result.home_goals)
        self.played[home] += 1
        self.played[away] += 1

    def value(self, fixture: Fixture) -> float:
        if fixture.neutral:
            return 0.0
        home, away = (fixture.season, "home", fixture.home), (fixture.season, "away", fixture.away)
        at_home = self.points[home] / (self.played[home] or 1)
        return at_home - self.points[away] / (self.played[away] or 1)


class HeadToHead(Feature):
    """The home side's goal difference in the two sides' meetings of the last ten years."""

    def on_start(self) -> None:
        self.meetings: dict[tuple[str, str], list[tuple[dt.date, int]]] = defaultdict(list)

    def on_result(self, result: Result) -> None:
        lead = result.home_goals - result.away_goals
        self.meetings[result.home, result.away].append((result.date, lead))
        self.meetings[result.away, result.home].append((result.date, -lead))

    def value(self, fixture: Fixture) -> float:
        since = fixture.date - _TEN_YEARS
        return sum(lead for day, lead in self.meetings[fixture.home, fixture.away] if day >= since)


SEVEN_FEATURES = ("odds_home", "odds_draw", "odds_away", *SeasonTotals.names)
# The second paper's x2 to x5. Its x1, players missing, is in no public file.
SVM_FEATURES = FormGap.names + RankGap.names + VenueGap.names + HeadToHead.names

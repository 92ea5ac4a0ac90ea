"""What a bettor may have meant by a match that the data lacks."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from backtester.datasets.bets.recorded_bet import Leg, RecordedBet
from backtester.datasets.parsing.formats.tables import shown
from backtester.datasets.teams.likeness import LEAST_LIKENESS, likeness, nearest
from backtester.market.matches import Matches
from backtester.recorded.matching import MatchFinder

_MOST_NAMES = 10
_SAME_MATCH = 2  # days, within which no team plays twice


def suggestions(legs: Iterable[Leg], teams: Collection[str]) -> str:
    """The likely names, among `teams`, of the commonest sides that are not among them.

    A bet of a kind that we do not settle, as in another sport, gains nothing by another spelling.
    """
    known = {team.casefold() for team in teams}
    names = Counter(
        name for leg in legs if leg.away and leg.selection for name in (leg.home, leg.away)
    )
    strange = [name for name, _ in names.most_common() if name.casefold() not in known]
    likely = [
        f'"{shown(name)}" may be "{near}"'
        for name in strange[:_MOST_NAMES]
        if (near := nearest(name, teams))
    ]
    fix = "Check their dates and which side is at home, or give other names with --aliases."
    if likely:
        return f"{', '.join(likely)}. {fix}"
    if len(strange) < len(names):
        return fix
    return "The data has none of their sides, nor any with a like name." if names else ""


def likely_match(schedule: MatchFinder, leg: Leg) -> int | None:
    """The row of a match near the leg's date with its sides reversed, or otherwise spelt.

    A team that the data knows must be itself. Beside one, a nickname may stand for the opponent
    that it has on that ground within two days.
    """
    matches, typed = schedule.matches, (leg.home, leg.away)
    teams = list(map(schedule.team, typed))

    def fit(name: str, team: int, other: int) -> float:
        return LEAST_LIKENESS if team == other else likeness(name, matches.teams[other])

    best, found = -1.0, None
    for row in schedule.rows_near(leg).tolist():
        sides = [int(matches.home[row]), int(matches.away[row])]
        for order in (sides, sides[::-1]):
            if any(0 <= team != other for team, other in zip(teams, order, strict=True)):
                continue
            fits = list(map(fit, typed, teams, order))
            # Of names that are not alike at all, the nearest day is the better guide.
            score = sum(each for each in fits if each >= LEAST_LIKENESS) + 0.1 * (order is sides)
            days = abs(matches.date[row] - np.datetime64(leg.date)).astype(int)
            by_schedule = teams != [-1, -1] and order is sides and days <= _SAME_MATCH
            if (by_schedule or min(fits) >= LEAST_LIKENESS) and score > best:
                best, found = score, row
    return found


def not_in_data(bet: RecordedBet, known: Sequence[Matches]) -> Iterator[str]:
    """A warning for each leg that these matches lack, though they reach its date or lack a team."""
    schedules = list(map(MatchFinder, known))
    for leg in bet.legs if schedules else ():
        if any(schedule.row(leg) is not None for schedule in schedules):
            continue
        strange = [
            name for name in (leg.home, leg.away) if all(s.team(name) < 0 for s in schedules)
        ]
        if strange or any(len(schedule.rows_near(leg)) for schedule in schedules):
            teams = {team for matches in known for team in matches.teams}
            near = "".join(
                f' "{name}" may be "{team}".' for name in strange if (team := nearest(name, teams))
            )
            yield (
                f'The data has no "{leg.fixture}" within two weeks of {leg.date}.{near} Until it '
                "has, the bet stays open with its stake held back. To correct it: backtest journal "
                f"amend {bet.id} --match MATCH --date DAY"
            )

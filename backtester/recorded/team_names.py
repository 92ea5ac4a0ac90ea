"""What a bettor may have meant by a match that the data lacks."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

from backtester.datasets.bets.recorded_bet import Leg, RecordedBet
from backtester.datasets.parsing.formats.tables import shown
from backtester.datasets.teams.likeness import LEAST_LIKENESS, likeness, nearest
from backtester.market.matches import Matches
from backtester.recorded.matching import MatchFinder

_MOST_NAMES = 10


def suggestions(legs: Iterable[Leg], teams: Collection[str]) -> str:
    """The likely names, among `teams`, of the commonest sides that are not among them."""
    known = {team.casefold() for team in teams}
    names = Counter(name for leg in legs if leg.away for name in (leg.home, leg.away))
    strange = [name for name, _ in names.most_common() if name.casefold() not in known]
    likely = [
        f'"{shown(name)}" may be "{near}"'
        for name in strange[:_MOST_NAMES]
        if (near := nearest(name, teams))
    ]
    fix = "Check their dates and which side is at home, or give other names with --aliases."
    return f"{', '.join(likely)}. {fix}" if likely else fix


def likely_match(schedule: MatchFinder, leg: Leg) -> int | None:
    """The row of a match near the leg's date with its sides reversed, or otherwise spelt.

    A team that the data knows must be itself. Beside one, any unknown name may be the opponent's.
    """
    matches, typed = schedule.matches, (leg.home, leg.away)
    teams = list(map(schedule.team, typed))
    least = LEAST_LIKENESS if teams == [-1, -1] else 0

    def fit(name: str, team: int, other: int) -> float:
        return 1.0 if team == other else likeness(name, matches.teams[other])

    best, found = -1.0, None
    for row in schedule.rows_near(leg).tolist():
        sides = [int(matches.home[row]), int(matches.away[row])]
        for order in (sides, sides[::-1]):
            if any(0 <= team != other for team, other in zip(teams, order, strict=True)):
                continue
            fits = list(map(fit, typed, teams, order))
            # Of names that are not alike at all, the nearest day is the better guide.
            score = sum(each for each in fits if each >= LEAST_LIKENESS) + 0.1 * (order is sides)
            if min(fits) >= least and score > best:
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

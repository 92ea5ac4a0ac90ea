"""What to tell a user whose bets match no fixture."""

from collections import Counter
from collections.abc import Collection, Iterable

from backtester.datasets.bets.legs import Leg
from backtester.datasets.parsing.formats.tables import shown
from backtester.datasets.teams.likeness import nearest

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
    fix = "Check their dates, or give the teams' other names with --aliases."
    return f"{', '.join(likely)}. {fix}" if likely else fix

"""Tables with a row for each side of a match, like FBref's logs of a team's matches."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from backtester.datasets.parsing.formats.tables import TextTable
from backtester.datasets.parsing.headings import squash
from backtester.datasets.parsing.known_layout import KnownLayout
from backtester.datasets.parsing.layouts.fbref import tidied
from backtester.datasets.parsing.reshaping import column_named, texts, with_columns

_VENUES = ("venue", "homeaway", "ha", "ishome", "washome", "side", "location")
_HOME, _AWAY = {"home", "h", "true", "1", "yes"}, {"away", "a", "false", "0", "no"}
_NEUTRAL = {"neutral", "n"}


class _Row(NamedTuple):
    date: str
    home: str  # as yet the row's own team, and `away` its opponent
    away: str
    time: str
    league: str
    home_goals: str
    away_goals: str


def _own_names(rows: list[_Row]) -> dict[str, str]:
    """For each club that is spelt otherwise as an opponent, the name in its own rows."""
    teams, opponents = {row.home for row in rows}, {row.away for row in rows}
    unseen = defaultdict(list)  # the rows of teams that are never an opponent
    for row in rows:
        if row.home not in opponents:
            unseen[row.date, row.time, row.league, row.away_goals, row.home_goals].append(row)
    names: dict[str, str] = {}
    # First where the other row names this one's team. Then where both may be spelt otherwise.
    for sure in (True, False):
        for row in (each for each in rows if each.away not in teams):
            fellows = [
                other.home
                for other in unseen[row.date, row.time, row.league, row.home_goals, row.away_goals]
                if names.get(other.away, other.away) == row.home
                or (
                    not sure
                    and other.away not in teams | names.keys()
                    and (other.home[:1], other.away[:1]) == (row.away[:1], row.home[:1])
                )
            ]
            if len(fellows) == 1 and fellows != [row.home]:
                names.setdefault(row.away, fellows[0])
    return names


def _home_first(table: TextTable, fields: Mapping[str, int]) -> TextTable:
    """The two rows of a match then agree, and are joined like any others."""
    table = tidied(table, fields)
    cells = (texts(table, fields[n]) if n in fields else [""] * len(table) for n in _Row._fields)
    rows = list(map(_Row, *cells))
    names = _own_names(rows)
    opponents = [names.get(row.away, row.away) for row in rows]
    venue = column_named(table, *_VENUES)
    assert venue is not None
    places = np.array(texts(table, venue, squash))
    unknown = ~np.isin(places, [*_HOME, *_AWAY, *_NEUTRAL])
    table.refuse(unknown & (np.array(opponents) != ""), venue, "is not Home, Away or Neutral.")
    neutral = np.isin(places, [*_NEUTRAL])
    later = np.array([row.home > name for row, name in zip(rows, opponents, strict=True)])
    away = np.isin(places, [*_AWAY]) | (neutral & later)
    pairs = {name: name.replace("home", "away") for name in fields if name.startswith("home")}
    added: dict[str, list[str]] = {theirs: [] for theirs in pairs.values() if theirs not in fields}
    added |= {table.header[fields["away"]]: opponents, "neutral": list(map(str, neutral))}
    table = with_columns(table, added)
    for ours, theirs in pairs.items():
        both = [fields[ours], fields[theirs] if theirs in fields else table.header.index(theirs)]
        table.cells[np.ix_(away, both)] = table.cells[np.ix_(away, both[::-1])]
    return table


ROW_PER_TEAM = KnownLayout(
    "a row for each team",
    lambda names: (
        not names.isdisjoint({"opponent", "opponentname", "opp"})
        and not names.isdisjoint(_VENUES)
        and names.isdisjoint({"hometeam", "awayteam"})
    ),
    {
        "team(?:_name)?|squad|club": "home",
        "opp(?:onent(?:_name)?)?": "away",
        "gf|goals(?:_for)?|scored|team_(?:goals|score)": "home_goals",
        "ga|goals_against|conceded|opp(?:onent)?_(?:goals|score)": "away_goals",
        "xg(?:_for)?": "home_xg",
        "xga|xg_against": "away_xg",
        "sh|shots": "home_shots",
        "sot|shots_on_target": "home_shots_on_target",
        "result|score": "",  # the team's, not the home side's
    },
    reshape=_home_first,
)

"""Signs that one team or match has been taken for two. Names are never merged by likeness."""

from collections.abc import Callable

import numpy as np

from backtester.datasets.faults import Fault, Kind
from backtester.datasets.parsing.formats.tables import shown
from backtester.datasets.parsing.header.headings import squash
from backtester.datasets.teams.unknown import unknown_teams
from backtester.market.matches import Matches

_EXAMPLES = 5
_SLACK = np.timedelta64(2, "D")  # for time zones


def doubled_matches(matches: Matches, place: Callable[[int], str]) -> list[Fault]:
    """Played matches that share a side and a day, or both sides and neighbouring days."""
    rows = np.flatnonzero(matches.played)
    day = matches.date[rows].astype(np.int64)
    home, away = matches.home[rows].astype(np.int64), matches.away[rows].astype(np.int64)
    pairs: dict[int, int] = {}
    for who, days, within in (
        (np.concatenate([home, away]), np.tile(day, 2), 0),
        (home * len(matches.teams) + away, day, 1),
    ):
        order = np.lexsort((days, who))
        close = (np.diff(who[order]) == 0) & (np.diff(days[order]) <= within)
        found = np.resize(rows, len(who))[order]
        pairs |= dict(zip(found[1:][close].tolist(), found[:-1][close].tolist(), strict=True))
    return [
        Fault(
            Kind.DOUBLE,
            place(row),
            f"{_described(matches, row)} clashes with {_described(matches, other)} "
            f"({place(other)}). If one team has two spellings, join them with --aliases.",
        )
        for row, other in sorted(pairs.items())
    ]


def _described(matches: Matches, row: int) -> str:
    home, away = (shown(matches.teams[side[row]]) for side in (matches.home, matches.away))
    return f"{home} v {away} on {matches.kickoff[row].astype('datetime64[D]')}"


def doubtful_names(matches: Matches) -> list[str]:
    """Notices of names that differ only in punctuation, and of teams with no history."""
    notices = []
    spellings: dict[str, list[str]] = {}
    for name in matches.teams:
        spellings.setdefault(squash(name) or name, []).append(f'"{shown(name)}"')
    if alike := [" and ".join(names) for names in spellings.values() if len(names) > 1]:
        notices.append(
            f"These count as different teams: {_some(alike)}. To join them, use --aliases."
        )
    played = matches.played
    if len(early := np.flatnonzero(played & (matches.date > np.datetime64("today") + _SLACK))):
        notices.append(
            f"Matches with a score but a future date: {len(early):,}, like "
            f"{_described(matches, early[0])}. Check the dates; a year that comes first needs "
            "four digits."
        )
    coming = ~played & np.isin(matches.league, matches.league[played])
    if strangers := matches.teams_in(coming) - matches.teams_in(played):
        likeliest = unknown_teams(matches, coming, among=sorted(strangers)[:_EXAMPLES])
        names = [
            f'"{shown(name)}"' + (f' (like "{shown(near)}")' if near else "")
            for name, near in sorted((dict.fromkeys(strangers) | likeliest).items())
        ]
        notices.append(
            f"These teams have fixtures but no results: {_some(names)}. If the results spell them "
            'differently, use --aliases; "backtest aliases" proposes the file.'
        )
    return notices


def _some(items: list[str]) -> str:
    more = len(items) - _EXAMPLES
    return "; ".join(items[:_EXAMPLES]) + (f"; and {more:,} more" if more > 0 else "")

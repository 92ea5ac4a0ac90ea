"""Signs that one team or match has been taken for two. Names are never merged by likeness."""

from collections.abc import Callable

import numpy as np

from backtester.datasets.faults import Fault, Kind
from backtester.datasets.parsing.formats.tables import shown
from backtester.datasets.parsing.headings import squash
from backtester.datasets.teams.likeness import unknown_teams
from backtester.market.arrays import Ints
from backtester.market.matches import Matches

_EXAMPLES = 5
_DAYS = 2**20  # more than lie between any two dates
_SLACK = np.timedelta64(2, "D")  # for time zones


def doubled_matches(matches: Matches, place: Callable[[int], str]) -> list[Fault]:
    """Played matches that share a side and a day, or both sides and neighbouring days."""
    rows = np.flatnonzero(matches.played)
    day, home, away = matches.date[rows].view(np.int64), matches.home[rows], matches.away[rows]
    pairing = home.astype(np.int64) * len(matches.teams) + away
    pairs = _close(rows, np.array([home, away]), day, 0) | _close(rows, pairing, day, 1)
    return [
        Fault(
            Kind.DOUBLE,
            place(row),
            f"{_described(matches, row)} clashes with {_described(matches, other)} "
            f"({place(other)}). If one team has two spellings, join them with --aliases.",
        )
        for row, other in sorted(pairs.items())
    ]


def _close(rows: Ints, who: Ints, day: Ints, within: int) -> dict[int, int]:
    """The rows that come within some days of an earlier one with the same `who`, and that one."""
    keys = (who * np.int64(_DAYS) + day).ravel()
    ordered = np.sort(keys)  # far quicker than finding the order, which only a few need
    close = np.flatnonzero(np.diff(ordered) <= within)
    few = np.flatnonzero(np.isin(keys, ordered[np.append(close, close + 1)]))
    few = few[np.argsort(keys[few], kind="stable")]
    found, follows = rows[few % len(rows)], np.diff(keys[few]) <= within
    return dict(zip(found[1:][follows].tolist(), found[:-1][follows].tolist(), strict=True))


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

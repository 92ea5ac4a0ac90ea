"""What a reply lacks that the saved copy of a file has."""

import datetime as dt
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from backtester.datasets.parsing.part import Part
from backtester.market.arrays import Ints


class Match(NamedTuple):
    day: dt.date
    home: str
    away: str


def matches_of(part: Part) -> list[Match]:
    """The match of each row."""
    days = part.kickoff.astype("datetime64[D]").tolist()
    return [
        Match(day, part.teams[home], part.teams[away])
        for day, (home, away) in zip(days, part.sides.tolist(), strict=True)
    ]


def loss(reply: Part, saved: Part) -> str | None:
    """How the reply is worse, if it is. Matches are compared, so new rows hide no lost ones."""
    new, old = matches_of(reply), matches_of(saved)
    if (doubled := len(new) - len(set(new))) > len(old) - len(set(old)):
        return f"repeats {doubled:,} of its rows"
    corrected = _corrections(set(old) - set(new), set(new) - set(old))
    old = [corrected.get(match, match) for match in old]
    offered = _contents(reply, new)
    for what, held in _contents(saved, old).items():
        if lost := held - offered.get(what, set()):
            day, home, away = min(lost)
            return (
                f"lacks {what} that the saved file has ({len(lost):,}, from {home} v {away}, {day})"
            )
    return None


def _contents(part: Part, matches: list[Match]) -> dict[str, set[Match]]:
    """The matches that have each kind of content."""
    rows: dict[str, Ints] = {
        "results": np.flatnonzero(np.isfinite(part.goals[:, 0])),
        "matches": np.arange(len(matches)),
    }
    for key, quotes in part.quotes.items():
        rows[f"{key.when} {key.source} {key.market} prices"] = quotes.rows
    for name, values in part.statistics.items():
        rows[name] = np.flatnonzero(np.isfinite(values))
    return {what: {matches[row] for row in its.tolist()} for what, its in rows.items()}


def _corrections(gone: set[Match], come: set[Match]) -> dict[Match, Match]:
    """What became of matches whose teams were respelt, or whose date was put right."""
    found: dict[Match, Match] = {}
    likenesses: tuple[Callable[[Match], Hashable], ...] = (
        lambda match: (match.day, match.home),
        lambda match: (match.day, match.away),
        lambda match: (match.home, match.away),
        lambda match: match.day,
    )
    for likeness in likenesses:
        unclaimed = defaultdict(list)
        for match in sorted(come - set(found.values()), reverse=True):
            unclaimed[likeness(match)].append(match)
        for match in sorted(gone - found.keys()):
            if alike := unclaimed[likeness(match)]:
                found[match] = alike.pop()
    return found

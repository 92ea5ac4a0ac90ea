"""Betfair's events as matches."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from backtester.datasets.faults import Fault, Kind
from backtester.datasets.histories.betfair.results import Result
from backtester.datasets.merging.aliases import team_name
from backtester.datasets.parsing.formats.tables import shown
from backtester.datasets.parsing.reader import Part
from backtester.datasets.parsing.values.season_labels import UNKNOWN
from backtester.market.partial_scores import TALLIES
from backtester.market.quotes import QuoteKey, Quotes
from backtester.market.tallies import GOALS

_MOST_NAMED = 8


class Event(NamedTuple):
    number: int  # its line in a table, or Betfair's id
    teams: tuple[str, str]
    kickoff: np.datetime64
    timed: bool
    result: Result


@lru_cache(2**10)
def teams_in(event_name: str) -> tuple[str, str] | None:
    home, _, away = map(team_name, event_name.partition(" v "))
    return (home, away) if home and away and home != away else None


def passed_over(what: str, names: Sequence[str]) -> list[str]:
    """A notice that names the first few."""
    listed = ", ".join(map(shown, names[:_MOST_NAMED]))
    more = f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
    return [f"Passed over {what}: {listed}{more}."] * bool(names)


def part_of(
    name: str,
    line_word: str,
    events: Sequence[Event],
    quotes: Mapping[QuoteKey, Quotes],
    aliases: Mapping[str, str],
) -> Part:
    """The rows of `quotes` are places in `events`."""
    spelt = [[aliases.get(team.casefold(), team) for team in event.teams] for event in events]
    teams, sides = np.unique(spelt, return_inverse=True)
    counts = {
        tally: np.array([e.result.counts.get(tally, (np.nan, np.nan)) for e in events], float)
        for tally in TALLIES
    }
    goals, groups = counts.pop(GOALS), np.array([event.result.groups for event in events])
    disputed = "has a score and winning runners that disagree, so only Match Odds is believed."
    return Part(
        name=name,
        line_word=line_word,
        lines=np.array([event.number for event in events]),
        leagues=[""],
        league=np.zeros(len(events), int),
        teams=teams.tolist(),
        sides=sides.reshape(-1, 2),
        season=UNKNOWN.repeat(len(events)),
        kickoff=np.array([event.kickoff for event in events], "datetime64[s]"),
        timed=np.array([event.timed for event in events]),
        neutral=np.zeros(len(events), bool),
        status=np.array([event.result.status for event in events], np.int8),
        goals=goals,
        statistics={
            f"{side}_{tally.name}": values[:, column]
            for tally, values in counts.items()
            for column, side in enumerate(("home", "away"))
            if not np.isnan(values).all()
        },
        quotes=quotes,
        averaged=np.zeros(len(events), bool),
        faults=[
            Fault(
                Kind.DISPUTED,
                f"{name}, {line_word} {event.number}",
                f"{shown(' v '.join(event.teams))} {disputed}",
            )
            for event in events
            if event.result.disputed
        ],
        notices=[],
        score_groups=groups if groups.any() else None,
    )

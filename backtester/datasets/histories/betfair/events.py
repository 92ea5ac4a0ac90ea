"""Betfair's events as matches."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from backtester.datasets.faults import Fault, Kind, Notice, first_few
from backtester.datasets.histories.betfair.results import EventResult
from backtester.datasets.parsing.formats.tables import shown
from backtester.datasets.parsing.part import Part, fixture_table
from backtester.datasets.parsing.values.team_names import team_name
from backtester.market.arrays import Array
from backtester.market.quotes import QuoteKey, Quotes
from backtester.market.selections import MARKET_TALLIES
from backtester.market.tallies import GOALS

_MOST_NAMED = 8


class BetfairEvent(NamedTuple):
    number: int  # its line in a table, or Betfair's id
    teams: tuple[str, str]
    kickoff: np.datetime64
    timed: bool
    result: EventResult


@lru_cache(2**10)
def teams_in(event_name: str) -> tuple[str, str] | None:
    home, _, away = map(team_name, event_name.partition(" v "))
    return (home, away) if home and away and home != away else None


def passed_over(what: str, names: Sequence[str]) -> list[Notice]:
    """A notice that lists the first few names, if there are any."""
    listed = first_few(list(map(shown, names)), _MOST_NAMED)
    return [Notice(f"Passed over {what}: {listed}.")] if names else []


def part_of(
    name: str,
    line_word: str,
    events: Sequence[BetfairEvent],
    quotes: Mapping[QuoteKey, Quotes],
    aliases: Mapping[str, str],
) -> Part:
    """The rows of `quotes` are places in `events`."""
    spelt = [[aliases.get(team.casefold(), team) for team in event.teams] for event in events]
    teams, sides = np.unique(spelt, return_inverse=True)
    counts = {
        tally: np.array([e.result.counts.get(tally, (np.nan, np.nan)) for e in events], float)
        for tally in MARKET_TALLIES
    }
    goals, groups = counts.pop(GOALS), np.array([event.result.groups for event in events])
    disputed = "has a score and winning runners that disagree, so only Match Odds is believed."
    columns: dict[str, Array] = {
        "timed": np.array([event.timed for event in events]),
        "status": np.array([event.result.status for event in events], np.int8),
        "goals": goals,
    }
    for tally, values in counts.items():
        if not np.isnan(values).all():
            columns[f"home_{tally.name}"], columns[f"away_{tally.name}"] = values.T
    if groups.any():
        columns["score_groups"] = groups
    numbers = np.array([event.number for event in events])
    kickoff = np.array([event.kickoff for event in events], "datetime64[s]")
    fixtures = fixture_table(numbers, teams.tolist(), sides.reshape(-1, 2), kickoff)
    return Part(
        name=name,
        line_word=line_word,
        table=fixtures.with_columns(columns),
        quotes=quotes,
        faults=[
            Fault(
                Kind.DISPUTED,
                f"{name}, {line_word} {event.number}",
                f"{shown(' v '.join(event.teams))} {disputed}",
            )
            for event in events
            if event.result.disputed
        ],
    )

"""Settling recorded picks against matches, by the engine's own rules."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from typing import Any

import numpy as np

from backtester.analysis.metrics import defined
from backtester.analysis.records import bet_table
from backtester.engine.bankroll import Bankroll
from backtester.engine.bets import Bet
from backtester.engine.execution import strike
from backtester.engine.offers import Offers
from backtester.engine.staking import Fixed
from backtester.market.matches import Matches
from backtester.market.selections import CODES
from backtester.market.sources import Source

OPEN, SETTLED, VOID = "open", "settled", "void"
VOID_AFTER = 3  # days by which a match may move and still be the one that was bet on
OUTCOME = (
    "status",
    "played",
    "home_goals",
    "away_goals",
    "margin",
    "profit",
    "closing_probability",
)
Entry = Mapping[str, Any]  # a row of the journal's `picks` table


class Settler:
    """Finds the results of picks. A bet stands if its match moves by up to `void_after` days."""

    def __init__(self, matches: Matches, teams: Container[str], void_after: int) -> None:
        self._offers, self._grace = Offers(matches, Source(("avg",))), void_after
        self._days = matches.date.astype(np.int64)
        self._meetings: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._played: dict[tuple[str, str], list[int]] = defaultdict(list)
        wanted = np.array([team in teams for team in matches.teams])
        rows = np.flatnonzero(matches.played & (wanted[matches.home] | wanted[matches.away]))
        columns = rows, matches.league[rows], matches.home[rows], matches.away[rows]
        for row, league, *sides in zip(*(column.tolist() for column in columns), strict=True):
            home, away = (matches.teams[side] for side in sides)
            self._meetings[home, away].append(row)
            for team in (home, away):
                self._played[matches.leagues[league], team].append(row)

    def _offsets(self, entry: Entry, rows: Sequence[int]) -> list[int]:
        day = np.datetime64(entry["date"], "D").astype(np.int64)
        return list((self._days[rows] - day).tolist())

    def _row(self, entry: Entry) -> int | None:
        rows = self._meetings[entry["home"], entry["away"]]
        # However long a bet may wait, it never reaches back to the sides' previous meeting.
        earliest = -min(self._grace, VOID_AFTER)
        moved = zip(self._offsets(entry, rows), rows, strict=True)
        near = [(abs(days), row) for days, row in moved if earliest <= days <= self._grace]
        return min(near)[1] if near else None

    def _called_off(self, entry: Entry) -> bool:
        """Whether both sides have results before it and after its time ran out.

        With less than that, the match may just be missing from the data, or spelt differently.
        """
        sides = (self._played[entry["league"], entry[side]] for side in ("home", "away"))
        spans = [self._offsets(entry, rows[:1] + rows[-1:]) for rows in sides]
        return all(span and span[0] < 0 and span[1] > self._grace for span in spans)

    def outcomes(self, entries: Sequence[Entry]) -> dict[int, dict[str, Any]]:
        """By id, the OUTCOME columns of those picks of one account that these matches decide."""
        found = [(row, entry) for entry in entries if (row := self._row(entry)) is not None]
        slate = self._offers.clock.slate
        found.sort(key=lambda pair: (slate[pair[0]], pair[0], CODES[pair[1]["selection"]]))
        settled = self._settle(*zip(*found, strict=True)) if found else {}
        void = dict.fromkeys(OUTCOME) | {"status": VOID, "profit": 0.0}
        unsettled = (entry for entry in entries if entry["status"] == OPEN)
        return {entry["id"]: void for entry in unsettled if self._called_off(entry)} | settled

    def _settle(self, rows: Sequence[int], entries: Sequence[Entry]) -> dict[int, dict[str, Any]]:
        offers = self._offers
        # As weights of a unit, so that the bankroll places the stakes that were recorded.
        legs = [Bet(e["selection"], None, e["stake"], e["odds"], e["line"]) for e in entries]
        bets, _ = strike(offers, np.array(rows), legs, np.arange(len(rows)))
        bets.legs.commission[:] = [entry["commission"] for entry in entries]
        table = bet_table(offers, Bankroll(Fixed()).play(bets, offers.clock))
        return {
            entry["id"]: {
                name: defined(table["share" if name == "margin" else name][at])
                for name in OUTCOME[2:]
            }
            | {"status": SETTLED, "played": str(table["date"][at].astype("datetime64[D]"))}
            for at, entry in enumerate(entries)
        }

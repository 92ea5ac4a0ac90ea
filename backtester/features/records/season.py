"""Where each side stands: in the table, after last season, and since its last match."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from backtester.features.club_moves import ClubMoves, Move
from backtester.features.feature import ColumnFeature
from backtester.features.records.counted import COUNTS, Entries
from backtester.features.records.history import ANY_LEAGUE, MEETINGS, OVERALL, VENUE, FormHistory
from backtester.features.records.sides import SideFeature, for_sides
from backtester.features.result_index import ResultIndex
from backtester.market.arrays import Floats, Ints, groups
from backtester.market.offers import Offers

_TOTALS = ("played", "points", "scored", "conceded", "goal_difference")
_TIE_BREAK = 2.0**17  # more than any goal difference or count of goals spans


class SeasonSoFar(SideFeature):
    """A side's totals in this league and season. With venue_ in front, at this venue only."""

    names = for_sides(*(scope + what for scope in (OVERALL, VENUE) for what in _TOTALS))
    pattern = ", ".join(f"{what}_SIDE" for what in _TOTALS)

    def sides(self, offers: Offers, stem: str) -> Floats:
        what = stem.removeprefix(VENUE)
        history = FormHistory.of(offers, stem.removesuffix(what), this_season=True)
        return (
            history.played() if what == "played" else history.total(COUNTS[what](Entries(offers)))
        )


def entries_in_tables(index: ResultIndex) -> Iterator[tuple[Ints, Ints, Ints, Ints]]:
    """For each division: its matches' rows, each match's moment and two clubs, and a table of each
    club's last entry at each moment, or −1. The moments are those at which fixtures are offered.
    """
    for rows in groups(index.division):
        clubs, club = np.unique(index.spell[rows], return_inverse=True)
        moments, moment = np.unique(index.known[rows], return_inverse=True)
        latest = index.by_spell.latest(clubs.repeat(len(moments)), np.tile(moments, len(clubs)))
        yield rows, moment, club.reshape(-1, 2), latest.reshape(len(clubs), -1).T


def sides_above(offers: Offers) -> Floats:
    """For each match and each of its sides, how many that have played stand higher in the table."""
    index, entries = ResultIndex.of(offers), Entries(offers)
    gains = (COUNTS["points"](entries) * _TIE_BREAK + entries.lead) * _TIE_BREAK + entries.scored
    merit = FormHistory(np.arange(len(gains)), FormHistory.of(offers, OVERALL, True).earlier)
    merits = np.append(merit.total(gains) if len(gains) else gains, -np.inf)
    above = np.empty(index.spell.shape)
    for rows, moment, sides, latest in entries_in_tables(index):
        tables = merits[latest][moment]
        own = np.take_along_axis(tables, sides, axis=1)
        own[np.isinf(own)] = 0
        above[rows] = (tables[:, None] > own[:, :, None]).sum(axis=2)
    return above


class Place(SideFeature):
    """Place in the table, from 1, by points, goal difference and goals, once a side has played."""

    names = for_sides("place")
    pattern = "place_SIDE"

    def sides(self, offers: Offers, stem: str) -> Floats:
        above = sides_above(offers)
        return np.where(FormHistory.of(offers, OVERALL, True).latest < 0, np.nan, above + 1)


class NewToDivision(SideFeature):
    """1 all season for a side that came up or down, and else 0. Missing where nothing tells."""

    names = for_sides("promoted", "relegated")
    pattern = "promoted_SIDE, relegated_SIDE"

    def sides(self, offers: Offers, stem: str) -> Floats:
        moves = ClubMoves.of(offers)
        move = moves.move[moves.index.spell]
        came = move == (Move.UP if stem == "promoted" else Move.DOWN)
        return np.where(np.isin(move, (Move.FOUNDER, Move.UNKNOWN)), np.nan, came)


class Rest(SideFeature):
    """The days from a side's last known match, in any league that is loaded, to this one."""

    names = for_sides("rest_days")
    pattern = "rest_days_SIDE"

    def sides(self, offers: Offers, stem: str) -> Floats:
        days = offers.matches.date.astype(float)
        played = days[offers.clock.result_order].repeat(2)
        return np.asarray(days[:, None] - FormHistory.of(offers, ANY_LEAGUE).last(played))


class Meetings(ColumnFeature):
    """How often the two sides have met before."""

    names = ("h2h_played",)

    def columns(self, offers: Offers) -> Sequence[Floats]:
        return [FormHistory.of(offers, MEETINGS).played()[:, 0]]

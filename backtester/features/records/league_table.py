"""A league's size and length, and how far each side is from the ends of its table.

Later fixtures are not known at an offer, and `picks` does not have them. So all of this comes from
the results that are known: this season's, and those of the league's last two seasons.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from backtester.errors import BacktestError
from backtester.features.club_moves import ClubMoves
from backtester.features.feature import ColumnFeature
from backtester.features.records.counted import COUNTS, Entries
from backtester.features.records.history import OVERALL, FormHistory
from backtester.features.records.season import entries_in_tables
from backtester.features.records.sides import SideFeature, for_sides
from backtester.market.arrays import Bools, Floats, Ints
from backtester.market.offers import Offers

_ROUNDS_TO_SEE_ALL = 3  # a club's first match or two may be put off
_GUEST_SHARE = 0.25  # of the usual number of matches. With fewer, a club came only for a play-off.
_MEET_TWICE = range(16, 25)  # sizes. Smaller leagues often meet more, and larger ones less.


class _Season(NamedTuple):
    size: int
    length: int  # the matches that most of its clubs played


class _Tables(NamedTuple):
    """One season of a league, as it stood at each moment at which its fixtures were offered."""

    rows: Ints  # of its matches
    moment: Ints  # for each match
    sides: Ints  # for each match, the columns of its two clubs
    played: Floats  # a row for each moment, and a column for each club
    points: Floats
    size: Floats  # for each moment
    length: Floats

    def of_sides(self, table: Floats) -> Floats:
        return np.asarray(table[self.moment[:, None], self.sides])


def _members(played: Floats) -> Bools:
    """Which clubs belong to the league, by the matches that each has played."""
    clubs = np.maximum((played > 0).sum(axis=-1, keepdims=True), 1)
    return np.asarray(played > _GUEST_SHARE * played.sum(axis=-1, keepdims=True) / clubs)


def _last_seasons(moves: ClubMoves, spell: int) -> Iterator[_Season]:
    """The two seasons before a spell's, the latest first, as they were known when it began."""
    known = moves.known[spell]
    for _ in range(2):
        if (division := moves.before[spell]) < 0:
            return
        start, stop = moves.index.by_spell.span(moves.members[division], known)
        played = (stop - start)[_members((stop - start).astype(float))]
        if len(played) > 1:
            yield _Season(len(played), int(np.bincount(played).argmax()))
        spell = moves.members[division][0]


def _length(size: float, earlier: Sequence[_Season]) -> float:
    """How many matches each club plays. The longer guess wins, since a season may be cut short."""
    if np.isnan(size):
        return np.nan
    guesses = []
    for season in [each for each in earlier if each.size == size] or earlier:
        meetings, odd = divmod(season.length, season.size - 1)
        guesses.append(season.length if odd else meetings * (size - 1))
    agreed = len(earlier) == 2 and earlier[0].length == earlier[1].length
    if size in _MEET_TWICE and not agreed:
        guesses.append(2 * (size - 1))
    return max(guesses, default=np.nan)


def _each_season(offers: Offers) -> Iterator[_Tables]:
    moves, gains = ClubMoves.of(offers), COUNTS["points"](Entries(offers))
    # The last entry, −1, is that of a club that has yet to play.
    so_far = FormHistory(
        np.append(np.arange(len(gains)), -1), FormHistory.of(offers, OVERALL, True).earlier
    )
    all_played, all_points = so_far.played(), so_far.total(gains)
    for spells, (rows, moment, sides, entries) in zip(
        moves.members, entries_in_tables(moves.index), strict=True
    ):
        played, earlier = all_played[entries], list(_last_seasons(moves, spells[0]))
        seen = _members(played).sum(axis=1)
        all_seen = (seen > 0) & (played.sum(axis=1) >= _ROUNDS_TO_SEE_ALL * seen)
        size = np.where(all_seen, seen, np.maximum(seen, earlier[0].size if earlier else np.nan))
        sizes, which = np.unique(size, return_inverse=True)
        length = np.array([_length(each, earlier) for each in sizes.tolist()])[which]
        yield _Tables(rows, moment, sides, played, all_points[entries], size, length)


def _seasons(offers: Offers) -> list[_Tables]:
    return offers.cached(_Tables, lambda: list(_each_season(offers)))


class LeagueSize(ColumnFeature):
    """How many clubs the league has. For three rounds, as many as it had last season."""

    names = ("league_size",)
    pattern = "league_size"

    def columns(self, offers: Offers) -> Sequence[Floats]:
        size = np.empty(len(offers.matches))
        for tables in _seasons(offers):
            size[tables.rows] = tables.size[tables.moment]
        return [size]


class _FromTables(SideFeature):
    def sides(self, offers: Offers, stem: str) -> Floats:
        found = np.empty((len(offers.matches), 2))
        for tables in _seasons(offers):
            found[tables.rows] = tables.of_sides(self.of_clubs(tables))
        return found

    def of_clubs(self, tables: _Tables) -> Floats:
        """A row for each moment, and a column for each club."""
        raise NotImplementedError


class GamesLeft(_FromTables):
    """A side's matches to come, this one included, if the season is as long as the last ones."""

    names = for_sides("games_left")
    pattern = "games_left_SIDE"

    def of_clubs(self, tables: _Tables) -> Floats:
        left = tables.length[:, None] - tables.played
        return np.where(left > 0, left, np.nan)


class PointsFromTop(_FromTables):
    """How many points a side is behind the leader, once it has played."""

    names = for_sides("points_from_top")
    pattern = "points_from_top_SIDE"

    def of_clubs(self, tables: _Tables) -> Floats:
        behind = tables.points.max(axis=1, keepdims=True) - tables.points
        return np.where(tables.played > 0, behind, np.nan)


class PointsFromSafety(_FromTables):
    """How many points a side in the bottom places is behind the last safe side. For a safe side it
    is negative: -4 is four points clear of those places.
    """

    names = for_sides("points_from_safety")
    pattern = "points_from_safety_SIDE"

    def __init__(self, places: int = 3) -> None:
        if places < 1 or places != int(places):
            raise BacktestError(f"Give the number of places that go down, like 3, not {places}.")
        self.places = places

    def of_clubs(self, tables: _Tables) -> Floats:
        points, safe = tables.points, tables.size[:, None] - float(self.places)
        # Clubs that have yet to play may have no column. They have no points either.
        ranked = np.pad(-np.sort(-points, axis=1), ((0, 0), (0, 1)))
        places = np.nan_to_num(safe + np.array([-1, 0])).clip(0, points.shape[1]).astype(int)
        last_safe, first_down = np.hsplit(np.take_along_axis(ranked, places, axis=1), 2)
        behind = np.where(points >= last_safe, first_down, last_safe) - points
        return np.where((tables.played > 0) & (safe > 0), behind, np.nan)

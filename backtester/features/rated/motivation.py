"""How much each side still has to play for, as its season runs out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

import numpy as np

from backtester.features.club_moves import ClubMoves
from backtester.features.feature import ColumnFeature
from backtester.features.rated.club_rating import lead, sides_and_gap
from backtester.features.rated.fitted import FITTED
from backtester.market.arrays import Floats, Ints, groups
from backtester.market.offers import Offers

_LAST_MATCHES = 14  # before these, no place is near enough to being decided
_LEAST_CLUBS = 8
_USUAL_POINTS = 1.37  # a match
# The lines that a club may finish above: under so many places from the top, or over so many from
# the bottom.
_LINES = np.array([1, 2, 3, 4, 6, -4, -3, -2, -1])


class MotivationSettings(NamedTuple):
    spread: float  # of a match's points, for the race with the nearest rival
    least_spread: float
    fading: float  # for each match that is left
    # What each line is worth, in a top division and in a lower one.
    title: float  # on top of all the others
    europe: float
    promotion: float
    play_offs: float
    safety: float
    last_places: float


class _Races(NamedTuple):
    """For some matches late in their seasons, and each of their two sides."""

    rows: Ints
    lower: bool  # whether below the top division
    left: Floats  # matches, this one included
    margins: Floats  # for each line, points from the nearest club on its other side


def _meetings(moves: ClubMoves, spell: int) -> float:
    """How often two clubs of a spell's league meet: as in its last two seasons, or else twice."""
    index, known, most = moves.index, moves.known[spell], 2.0
    for _ in range(2):
        if (division := moves.before[spell]) < 0:
            break
        members = moves.members[division]
        members = members[moves.begun[members] <= known]
        start, stop = index.by_spell.span(members, known)
        most, spell = max(most, median((stop - start).tolist()) / (len(members) - 1)), members[0]
    return float(most)


def _late_races(offers: Offers) -> Iterator[_Races]:
    """The length of a season is inferred, since later fixtures are not known at an offer."""
    moves = ClubMoves.of(offers)
    index, margin = moves.index, lead(offers)
    points = np.column_stack([np.where(own > 0, 3, own == 0) for own in (margin, -margin)])
    column = np.empty(len(moves.move), int)  # each spell's, in its division's tables
    for division, (members, rows) in enumerate(
        zip(moves.members, groups(index.division), strict=True)
    ):
        column[members] = np.arange(len(members))
        numbers = index.by_division.order[slice(*index.by_division.span(division, len(margin)))]
        learnt = numbers.searchsorted(index.known[rows])
        clubs = np.sort(moves.begun[members]).searchsorted(index.known[rows], "right")
        length = np.rint(_meetings(moves, members[0]) * (clubs - 1))
        late = (clubs >= _LEAST_CLUBS) & (clubs * (length - _LAST_MATCHES) <= 2 * learnt)
        if not late.any():
            continue
        # The tables have a row for each moment: each number of results that some offers know of.
        counts, first, moment = np.unique(learnt[late], return_index=True, return_inverse=True)
        rows, clubs, length = rows[late], clubs[late][first, None], length[late][first, None]
        results = index.results[numbers[: counts[-1]]]
        since = counts.searchsorted(np.arange(len(results)), "right")
        cells = since[:, None] * len(members) + column[index.spell.take(results, 0)]
        played, won = (
            np.bincount(cells.ravel(), amounts, len(counts) * len(members))
            .reshape(len(counts), -1)
            .cumsum(axis=0)
            for amounts in (None, points.take(results, 0).ravel())
        )
        left = length - played
        due = np.where(played > 0, won + _USUAL_POINTS * np.maximum(left, 0), -1)
        table, every = -np.sort(-due, axis=1), np.arange(len(counts))[:, None]
        above, below = (table[every, _LINES % clubs - step][moment, None] for step in (1, 0))
        sides = moment[:, None], column[index.spell.take(rows, 0)]
        own = due[sides][..., None]
        margins = np.where(own >= above, own - below, above - own)
        yield _Races(rows, bool(moves.lower[members[0]]), left[sides], margins)


class Motivation(ColumnFeature):
    """How much each side has to play for, from 0 to about 2: how near it is to the title, Europe,
    promotion or relegation, with few matches left.
    """

    names = sides_and_gap("stakes")

    def columns(self, offers: Offers) -> Sequence[Floats]:
        fitted = MotivationSettings(**FITTED["stakes"])
        stakes = np.zeros((len(offers.matches), 2))
        bottom = [fitted.last_places, fitted.safety, fitted.safety, fitted.last_places]
        in_lower = np.array([*[fitted.promotion] * 3, 0, fitted.play_offs, *bottom])
        in_top = np.array([*[fitted.europe] * 5, *bottom])
        for rows, lower, left, margins in offers.cached(_Races, lambda: list(_late_races(offers))):
            worth, title = (in_lower, 0) if lower else (in_top, fitted.title)
            spread = np.sqrt(fitted.least_spread**2 + fitted.spread**2 * np.maximum(left, 0))
            near = np.exp(-0.5 * (margins / spread[..., None]) ** 2)
            at_stake = np.tanh((worth * near).sum(axis=2)) + title * near[..., 0]
            # A season with no matches left runs longer than was inferred.
            ending = (left > 0).all(axis=1, keepdims=True)
            faded = at_stake * np.exp(-fitted.fading * np.maximum(left - 1, 0))
            stakes[rows] = np.where(ending, faded, 0)
        home, away = stakes.T
        return home, away, home - away

"""Ratings of how many goals a club's matches bring, at both ends together."""

from __future__ import annotations

from collections.abc import Sequence
from math import isnan
from typing import NamedTuple

import numpy as np

from backtester.features.club_moves import Arrivals, Move
from backtester.features.rated.club_rating import ClubRating, Rows
from backtester.features.rated.counts import RatedGoals
from backtester.features.rated.fitted import FITTED
from backtester.learning.loops import loop
from backtester.market.arrays import Floats, Ints, gather
from backtester.market.offers import Offers


class OpennessSettings(NamedTuple):
    """A rate is the share of a match's surprise that a rating takes on."""

    # The weights of the evidence from the play, beside a weight of 1 for shots.
    on_target: float
    corners: float
    mismatch: float  # the goals that a one-sided match brings, which are not the clubs' style
    goals_rate: float
    play_rate: float
    form_rate: float
    league_goals_rate: float
    league_play_rate: float
    # The share of its distance from the league's average that a club keeps each summer.
    kept: float
    moved_kept: float


# A club's columns, and a league's: its usual goals and play, and the matches behind each.
_GOALS, _PLAY, _FORM = range(3)
_GOALS_SEEN, _PLAY_SEEN = 2, 3

# These are chosen, since the data says little about them.
USUAL_GOALS = 2.6
_PRIOR_MATCHES = 100.0  # what that is worth
_USUAL_MISMATCH = 0.5
_USUAL_COUNTS = {"shots": 24, "shots_on_target": 9, "corners": 10}


@loop(40_000)
def _learn_openness(
    start: int,
    stop: int,
    rows: Ints,
    evidence: Floats,
    fitted: OpennessSettings,
    clubs: Floats,
    leagues: Floats,
) -> None:
    for n in range(start, stop):
        host, guest, league = rows[n, 0], rows[n, 1], rows[n, 2]
        for column in range(_PLAY_SEEN + 1):
            leagues[n, column] = leagues[league, column]
        goals = evidence[n, 0] - leagues[n, _GOALS] - clubs[host, _GOALS] - clubs[guest, _GOALS]
        leagues[n, _GOALS_SEEN] += 1
        leagues[n, _GOALS] += (fitted.league_goals_rate + 1 / leagues[n, _GOALS_SEEN]) * goals
        play = evidence[n, 1] - leagues[n, _PLAY] - clubs[host, _PLAY] - clubs[guest, _PLAY]
        if isnan(play):
            play = 0.0
        else:
            leagues[n, _PLAY_SEEN] += 1
            leagues[n, _PLAY] += (fitted.league_play_rate + 1 / leagues[n, _PLAY_SEEN]) * play
        for row, before in ((2 * n, host), (2 * n + 1, guest)):
            form = clubs[before, _FORM]
            clubs[row, _GOALS] = clubs[before, _GOALS] + fitted.goals_rate * goals
            clubs[row, _PLAY] = clubs[before, _PLAY] + fitted.play_rate * play
            clubs[row, _FORM] = form + fitted.form_rate * (play - form)


class Openness(ClubRating):
    """The goals in a usual match of the league; how far the two clubs' matches exceed that; how far
    they exceed the league's in shots and corners; and the same for their last few matches.
    """

    names = ("openness_league", "openness_goals", "openness_play", "openness_form")
    learn = _learn_openness
    start = (0.0, 0.0, 0.0)
    league_start = (USUAL_GOALS, 0.0, _PRIOR_MATCHES, 0.0)

    def __init__(self) -> None:
        self.settings: OpennessSettings = OpennessSettings(**FITTED["openness"])

    def evidence(self, offers: Offers) -> Sequence[Floats]:
        """The goals, and the play where any of it was counted."""
        fitted, matches = self.settings, offers.matches
        mismatch = RatedGoals().columns(offers)[2] ** 2 - _USUAL_MISMATCH
        goals = np.add(*matches.tally("goals")) - fitted.mismatch * np.nan_to_num(mismatch)
        play, counted = np.zeros(len(matches)), np.zeros(len(matches), bool)
        weights = 1, fitted.on_target, fitted.corners
        for (name, usual), weight in zip(_USUAL_COUNTS.items(), weights, strict=True):
            count = np.add(*matches.tally(name))
            known = count > 0
            play += weight * (np.sqrt(np.where(known, count, usual)) - np.sqrt(usual))
            counted |= known
        return goals, np.where(counted, play, np.nan)

    def read(self, host: Rows, guest: Rows, league: Rows, at_home: Floats) -> Sequence[Floats]:
        return league[_GOALS], *(host[column] + guest[column] for column in (_GOALS, _PLAY, _FORM))

    def enter(self, arrivals: Arrivals, clubs: Floats, leagues: Floats) -> Floats:
        average = gather(arrivals.averages(clubs[arrivals.members]), arrivals.left)
        apart = np.nan_to_num(gather(clubs, arrivals.origin) - average)
        apart[:, _FORM] = 0
        kept = np.where(arrivals.move == Move.STAYED, self.settings.kept, self.settings.moved_kept)
        return np.asarray(kept[:, None] * apart)

"""What the market says of a fixture, and what its past prices say of the two clubs."""

from __future__ import annotations

from collections.abc import Sequence
from math import isnan
from typing import NamedTuple

import numpy as np

from backtester.features.club_moves import Arrivals
from backtester.features.feature import ColumnFeature
from backtester.features.rated.club_rating import (
    STALE_AFTER,
    ClubRating,
    Rows,
    at_home,
    lead,
    sides_and_gap,
)
from backtester.features.rated.fitted import FITTED
from backtester.learning.loops import loop
from backtester.learning.ordered_logit import lean_and_width
from backtester.market.arrays import Floats, Ints, gather
from backtester.market.books import Book
from backtester.market.offers import Offers
from backtester.market.sources import Source

_AVERAGE, _SHARP, _BEST = map(Source.parse, ("avg", "sharp", "max"))
_GREATEST_LEAD = 3  # in goals, as far as surprise goes
_WINS_PER_LEAN = 0.46  # how the chance of a win, less that of a defeat, grows with the lean
_GREATEST_DISAGREEMENT = 0.4  # between two sources, in log-odds; more is a typing error


def first_known(chosen: Floats, *others: Floats) -> Floats:
    """The first value that is not missing."""
    for other in others:
        chosen = np.where(np.isnan(chosen), other, chosen)
    return chosen


def beyond(other: Floats, average: Floats) -> Floats:
    return np.clip(other - average, -_GREATEST_DISAGREEMENT, _GREATEST_DISAGREEMENT)


def _view(book: Book) -> Floats:
    """Two rows: each match's lean, and the logarithm of its draw's width."""
    fair = gather(book.fair, book.main)
    return np.array(lean_and_width(fair[:, 0], fair[:, 2]))


def _average(offers: Offers) -> Floats:
    return first_known(_view(offers.book(source=_AVERAGE)), _view(offers.book()))


def _sharp(offers: Offers) -> Floats:
    """An exchange with little money in it has wide prices, which say less than the average does."""
    sharp, average = offers.book(source=_SHARP), offers.book(source=_AVERAGE)
    wide = (1 / sharp.prices).sum(axis=1) > (1 / average.prices).sum(axis=1)
    return np.where(wide, np.nan, _view(sharp))


class MarketView(ColumnFeature):
    """The average, sharp and best prices on offer, without their margin: how far each leans to the
    home side, in log-odds, and the logarithm of the width that it gives the draw.
    """

    names = tuple(f"{by}_{what}" for by in ("market", "sharp", "best") for what in ("lean", "draw"))

    def columns(self, offers: Offers) -> Sequence[Floats]:
        return *_average(offers), *_sharp(offers), *_view(offers.book(source=_BEST))


class ClosingSettings(NamedTuple):
    rate: float
    early_rate: float  # on top, at a season's first match, since a summer changes much
    advantage_rate: float


_RATING, _PLAYED = 0, 1  # a club's columns
_ADVANTAGE, _LACKING = 0, 1  # a league's: the second counts the results since the last priced one


@loop(40_000)
def _learn_closing(
    start: int,
    stop: int,
    rows: Ints,
    evidence: Floats,
    fitted: ClosingSettings,
    clubs: Floats,
    leagues: Floats,
) -> None:
    for n in range(start, stop):
        league, lean, at_home = rows[n, 2], evidence[n, 0], evidence[n, 1]
        advantage, priced = leagues[league, _ADVANTAGE], not isnan(lean)
        gap = clubs[rows[n, 0], _RATING] - clubs[rows[n, 1], _RATING]
        error = lean - gap - at_home * advantage if priced else 0.0
        for side in range(2):
            played = clubs[2 * n + side, _PLAYED] = clubs[rows[n, side], _PLAYED] + priced
            change = (1 - 2 * side) * error * (fitted.rate + fitted.early_rate / max(played, 1.0))
            clubs[2 * n + side, _RATING] = clubs[rows[n, side], _RATING] + change
        leagues[n, _ADVANTAGE] = advantage + at_home * fitted.advantage_rate * error
        leagues[n, _LACKING] = 0.0 if priced else leagues[league, _LACKING] + 1


class Closing(ClubRating):
    """Ratings in log-odds from the closing prices of past matches, or from their pre-match prices
    where there are none, and the lean to the home side that they imply.
    """

    names = (*sides_and_gap("closing"), "closing_lean")
    learn = _learn_closing
    league_start = (0.38, STALE_AFTER)
    start = (0.0, 0.0)

    def __init__(self) -> None:
        self.settings = ClosingSettings(**FITTED["closing"])

    def evidence(self, offers: Offers) -> Sequence[Floats]:
        return first_known(_view(offers.benchmark())[0], _average(offers)[0]), at_home(offers)

    def read(self, host: Rows, guest: Rows, league: Rows, at_home: Floats) -> Sequence[Floats]:
        stale = league[_LACKING] >= STALE_AFTER
        home, away = (np.where(stale, np.nan, side[_RATING]) for side in (host, guest))
        return home, away, home - away, home - away + at_home * league[_ADVANTAGE]

    def merit(self, clubs: Floats) -> Floats:
        return clubs[:, _RATING]

    def enter(self, arrivals: Arrivals, clubs: Floats, leagues: Floats) -> Floats:
        new = self.carried(arrivals, clubs)
        new[:, _PLAYED] = 0
        return new


class DriftSettings(NamedTuple):
    lean_rate: float
    draw_rate: float
    surprise_rate: float
    upset_rate: float
    sharp_rate: float


@loop(40_000)
def _learn_drift(
    start: int,
    stop: int,
    rows: Ints,
    evidence: Floats,
    fitted: DriftSettings,
    clubs: Floats,
    _: Floats,
) -> None:
    """The evidence has the host's columns and then the guest's."""
    for n in range(start, stop):
        for side in range(2):
            for column in range(len(fitted)):
                old, new = clubs[rows[n, side], column], evidence[n, side * len(fitted) + column]
                clubs[2 * n + side, column] = old + fitted[column] * (new - old)


class Drift(ClubRating):
    """How prices moved before the two sides' recent matches: towards the home side rather than the
    away side, and towards the draw. Then how far their goal differences, and their wins and
    defeats, beat the market's view; and how far the sharp price liked them more than the average.
    """

    names = ("drift_gap", "drift_draw", "surprise_gap", "upset_gap", "past_sharp_gap")
    learn = _learn_drift
    start = (0.0,) * len(names)

    def __init__(self) -> None:
        self.settings = DriftSettings(**FITTED["drift"])

    def evidence(self, offers: Offers) -> Sequence[Floats]:
        early, closing = _average(offers), _view(offers.benchmark())
        lean, draw = np.nan_to_num(closing - early)
        margin = lead(offers).clip(-_GREATEST_LEAD, _GREATEST_LEAD)
        lean_at_last = first_known(closing[0], early[0])
        surprise = np.nan_to_num(margin - lean_at_last)
        upset = np.nan_to_num(np.sign(margin) - np.tanh(_WINS_PER_LEAN * lean_at_last))
        sharp = np.nan_to_num(beyond(_sharp(offers)[0], early[0]))
        return lean, draw, surprise, upset, sharp, -lean, draw, -surprise, -upset, -sharp

    def read(self, host: Rows, guest: Rows, league: Rows, at_home: Floats) -> Sequence[Floats]:
        return host[0] - guest[0], host[1] + guest[1], *(host[n] - guest[n] for n in (2, 3, 4))

    def enter(self, arrivals: Arrivals, clubs: Floats, leagues: Floats) -> Floats:
        """Drift is not measured from a division's average, so a move leaves it unchanged."""
        return gather(clubs, arrivals.origin, 0.0)

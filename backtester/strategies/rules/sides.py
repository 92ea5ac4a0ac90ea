"""The words for a side that may be at home or away: team, opponent, favourite and outsider."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from backtester.market.arrays import Bools, gather
from backtester.market.offers import Offers

TEAM, OPPONENT, FAVOURITE, OUTSIDER = "team", "opponent", "favourite", "outsider"
AT_HOME = "at_home"
VENUES = ("home", "away")
_SPELLINGS = {word: word for word in (TEAM, OPPONENT, FAVOURITE, OUTSIDER)}
_SPELLINGS |= {"favorite": FAVOURITE, "fav": FAVOURITE, "underdog": OUTSIDER}
_SIDE_WORD = re.compile(rf"(?<![a-z])({'|'.join(_SPELLINGS)})(?![a-z])")


class Side(NamedTuple):
    """The matches in which a rule's `team`, `favourite` or `outsider` is at one venue."""

    word: str
    at_home: bool

    def holds(self, offers: Offers) -> Bools:
        if self.word == TEAM:
            return np.ones(len(offers.matches), bool)
        return favourite_at(offers, home=self.at_home == (self.word == FAVOURITE))

    def venue_of(self, word: str) -> str:
        is_own = word in (TEAM, self.word)
        return VENUES[is_own != self.at_home]


def favourite_at(offers: Offers, home: bool) -> Bools:
    """Where the home side, or else the away side, has the lower 1X2 price."""

    def lower() -> Bools:
        prices = gather((book := offers.book()).back.price, book.main)
        return np.asarray(prices[:, 0] < prices[:, 2] if home else prices[:, 2] < prices[:, 0])

    return offers.cached((favourite_at, home), lower)


def side_words(name: str) -> list[str]:
    """Those in the name of a selection or a feature, like `dnb-team` or `place_opponent`."""
    return [_SPELLINGS[word] for word in _SIDE_WORD.findall(name)]


def at_venue(name: str, side: Side) -> str:
    """The same name with home and away for those words."""
    name = _SIDE_WORD.sub(lambda word: side.venue_of(_SPELLINGS[word[0]]), name)
    for typed, known in (("away?or?draw", "draw?or?away"), ("draw?or?home", "home?or?draw")):
        for mark in "-_":
            name = name.replace(typed.replace("?", mark), known.replace("?", mark))
    return name.replace("away-or-home", "home-or-away")

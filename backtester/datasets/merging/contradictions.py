"""Quotes that are sound alone, but that the other prices of their match show to be back to front.

Pre-match prices are never judged by closing ones, which were not known when they were offered.
"""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from backtester.datasets.faults import Fault, Kind
from backtester.market.arrays import Bools, Floats
from backtester.market.markets.handicap import HANDICAP
from backtester.market.markets.match_result import MATCH_RESULT
from backtester.market.quotes import QuoteKey, Quotes, When

# A handicap's log odds, for each unit of log(away price / home price) in the 1X2 and for each goal
# of its line. tests/datasets/test_contradictions.py fits them to football-data's average prices.
PER_SUPREMACY, PER_GOAL = 0.8, 1.05
_FLIPPED = 0.25  # the least gap to that, in probability
_SWAPPED = 0.3  # the least gap to the others, in the home side's chance less the away side's
_MIRRORED = 1 / 3  # of that gap, is the most that is left when the quote is turned round
_WHY = {
    MATCH_RESULT.name: "have home and away the other way round from the others'",
    HANDICAP.name: "contradict the 1X2 prices; the line's sign may be wrong",
}


def drop_contradictions(
    quotes: dict[QuoteKey, Quotes], matches: int, place: Callable[[int], str]
) -> list[Fault]:
    """Drop contradicted quotes in place, so that a large load never holds two copies."""
    faults = []
    for when in (When.PRE_MATCH, When.CLOSING):
        for check in (_swapped, _flipped):
            for key, wrong in list(check(quotes, when, matches)):
                faults += [_fault(key, quotes[key], n, place) for n in wrong.nonzero()[0].tolist()]
                if wrong.all():
                    del quotes[key]
                elif wrong.any():
                    quotes[key] = quotes[key].take(~wrong)
    return faults


def _fault(key: QuoteKey, quotes: Quotes, n: int, place: Callable[[int], str]) -> Fault:
    prices = ", ".join(f"{price:g}" for price in quotes.prices[n] if price > 1)
    line = "" if quotes.lines is None else f" at {quotes.lines[n]:+g}"
    detail = f"{key.source}'s {key.when} {key.market} prices{line} ({prices}) {_WHY[key.market]}."
    return Fault(Kind.CONTRADICTED, place(int(quotes.rows[n])), detail)


def _in(quotes: Mapping[QuoteKey, Quotes], market: str, when: When) -> dict[QuoteKey, Quotes]:
    return {key: each for key, each in quotes.items() if (key.market, key.when) == (market, when)}


def _leads(prices: Floats) -> Floats:
    """The home side's chance less the away side's, margin and all."""
    return np.asarray(1 / prices[:, 0] - 1 / prices[:, 2])


def _swapped(
    quotes: Mapping[QuoteKey, Quotes], when: When, matches: int
) -> Iterator[tuple[QuoteKey, Bools]]:
    """Quotes that mirror the median of the others. Of only two, neither can be trusted."""
    judged = _in(quotes, MATCH_RESULT.name, when)
    highest, lowest = np.full(matches, -np.inf), np.full(matches, np.inf)
    for each in judged.values():
        leads = _leads(each.prices)
        np.maximum.at(highest, each.rows, leads)
        np.minimum.at(lowest, each.rows, leads)
    suspect = (highest - lowest > _SWAPPED) & (highest > 0) & (lowest < 0)
    number = np.cumsum(suspect) - 1
    table = np.full((len(judged), suspect.sum()), np.nan)
    places = [np.flatnonzero(suspect[each.rows]) for each in judged.values()]
    for n, (each, these) in enumerate(zip(judged.values(), places, strict=True)):
        table[n, number[each.rows[these]]] = _leads(each.prices[these])
    for n, ((key, each), these) in enumerate(zip(judged.items(), places, strict=True)):
        if len(these):
            theirs = table[:, number[each.rows[these]]]
            own, others = theirs[n], np.nanmedian(np.delete(theirs, n, 0), axis=0)
            gap, wrong = abs(own - others), np.zeros(len(each), bool)
            wrong[these] = (gap > _SWAPPED) & (abs(own + others) < _MIRRORED * gap)
            yield key, wrong


def _flipped(
    quotes: Mapping[QuoteKey, Quotes], when: When, matches: int
) -> Iterator[tuple[QuoteKey, Bools]]:
    """Handicaps that are far from what all of the match's 1X2 prices imply."""
    if not (judged := _in(quotes, HANDICAP.name, when)):
        return
    home, away = np.zeros((2, matches))
    for each in _in(quotes, MATCH_RESULT.name, when).values():
        home += np.bincount(each.rows, 1 / each.prices[:, 0], matches)
        away += np.bincount(each.rows, 1 / each.prices[:, 2], matches)
    with np.errstate(invalid="ignore"):  # a match without 1X2 prices gives NaN, and is not judged
        level = PER_SUPREMACY * np.log(home / away)
    for key, each in judged.items():
        assert each.lines is not None
        expected = 1 / (1 + np.exp(-level[each.rows] - PER_GOAL * each.lines))
        covers, fails = 1 / each.prices[:, 0], 1 / each.prices[:, 1]
        chance = covers / (covers + fails)
        chance = np.where(np.isnan(chance), np.fmax(covers, 1 - fails), chance)  # of one price
        yield key, abs(chance - expected) > _FLIPPED

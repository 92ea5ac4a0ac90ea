"""How strategies that share a bank bear on each other."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from backtester.analysis.ledger import Ledger
from backtester.analysis.metrics import defined
from backtester.market.arrays import Floats, Ints, group_numbers, groups
from backtester.market.scenarios import usual_correlation
from backtester.market.selections import NAMES, selection_at
from backtester.market.table import Table

MOST_COMPARED = 30  # strategies, since the pairs grow with the square of their number
_RELATED = 0.3  # the correlation from which two bets are on the same side, or on opposite ones
_WEEK = np.timedelta64(7, "D")
_A_TUESDAY = np.datetime64("1970-01-06")


@dataclass(frozen=True)
class Overlap:
    first: str
    second: str
    correlation: float | None  # of their profits, week by week
    same_side: int  # matches on which both bet, and their bets tend to win together
    opposite_sides: int


def busiest_strategies(bets: Ledger) -> list[int]:
    """The codes of the strategies with the most bets, in their own order."""
    counts = np.bincount(bets["strategy"])
    most = np.argsort(-counts, kind="stable")[:MOST_COMPARED]
    return sorted(most[counts[most] > 0].tolist())


def overlaps(bets: Ledger) -> list[Overlap]:
    """For each pair of the strategies with the most bets; nothing for a run of one."""
    if "strategy" not in bets.names or not len(bets):
        return []
    names, legs = bets.names["strategy"], bets.legs
    busiest = busiest_strategies(bets)
    week = np.unique((bets["date"] - _A_TUESDAY) // _WEEK, return_inverse=True)[1]
    profits = {n: np.where(bets["strategy"] == n, bets["profit"], 0) for n in busiest}
    weekly = {n: np.bincount(week, own).astype(float) for n, own in profits.items()}
    legs = legs.take(legs["selection"] < len(NAMES))  # a bet of an unknown kind has no side
    owner, found = bets["strategy"][legs["bet"]], []
    own_legs = {n: rows for n in busiest if len(rows := np.flatnonzero(owner == n))}
    for first, second in combinations(own_legs, 2):
        ours, theirs = _on_one_match(legs, own_legs[first], own_legs[second])
        related = _correlations(legs, ours, theirs)
        sides = (len(np.unique(legs["match"][ours[s * related > _RELATED]])) for s in (1, -1))
        correlation = _correlation(weekly[first], weekly[second])
        found.append(Overlap(names[first], names[second], correlation, *sides))
    return found


def _correlation(first: Floats, second: Floats) -> float | None:
    if len(first) < 3:  # any two points lie on a line
        return None
    first, second = first - first.mean(), second - second.mean()
    spread = np.sqrt((first @ first) * (second @ second))
    return defined(first @ second / spread) if spread else None


def _on_one_match(legs: Table, ours: Ints, theirs: Ints) -> tuple[Ints, Ints]:
    """Every pair of one of our legs and one of theirs that share a match."""
    match = legs["match"]
    theirs = theirs[np.argsort(match[theirs], kind="stable")]
    begins = match[theirs].searchsorted(match[ours], "left")
    counts = match[theirs].searchsorted(match[ours], "right") - begins
    within = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    return np.repeat(ours, counts), theirs[np.repeat(begins, counts) + within]


def _correlations(legs: Table, ours: Ints, theirs: Ints) -> Floats:
    kind, found = group_numbers(legs["selection"], legs["line"]), np.empty(len(ours))
    for alike in groups(group_numbers(kind[ours], kind[theirs])):
        pair = (ours[alike[0]], theirs[alike[0]])
        found[alike] = usual_correlation(
            *(selection_at(legs["selection"][n], legs["line"][n]) for n in pair)
        )
    return np.where(legs["side"][ours] == legs["side"][theirs], found, -found)

"""A table's matches with home and away the other way round."""

from dataclasses import replace
from functools import cache

import numpy as np

from backtester.datasets.parsing.part import Part
from backtester.market.arrays import Array, Bools, Floats, arrays_of
from backtester.market.market import Market
from backtester.market.quotes import QuoteKey, Quotes
from backtester.market.selections import MARKETS
from backtester.market.tallies import COUNTS

_OTHER_SIDE = {"home": "away", "away": "home"}
_HOME, _AWAY, _LINE = np.meshgrid(COUNTS, COUNTS, [0.25, 1.0, 2.5])


def with_sides_swapped(part: Part, swap: Bools) -> Part:
    """Swap the sides of some rows, with their goals, statistics and quotes."""
    if not swap.any():
        return part
    columns: dict[str, Array] = {
        "sides": np.where(swap[:, None], part.sides[:, ::-1], part.sides),
        "goals": np.where(swap[:, None], part.goals[:, ::-1], part.goals),
    }
    if "score_groups" in part.table:
        groups = part.table["score_groups"]
        columns["score_groups"] = np.where(swap[:, None, None, None], groups.swapaxes(2, 3), groups)
    missing = np.full(len(swap), np.nan)
    for name in {*part.statistics, *map(_of_other_side, part.statistics)}:
        own, other = (part.statistics.get(each, missing) for each in (name, _of_other_side(name)))
        columns[name] = np.where(swap, other, own)
    pieces: dict[QuoteKey, list[Quotes]] = {}
    for key, quotes in part.quotes.items():
        pieces.setdefault(key, []).append(quotes.take(~swap[quotes.rows]))
        # A market that has no counterpart for the other side cannot be bet as anything else.
        if mirror := _mirror(MARKETS[key.market]):
            name, outcomes, sign = mirror
            mirrored = _mirrored(quotes.take(swap[quotes.rows]), outcomes, sign)
            pieces.setdefault(key._replace(market=name), []).append(mirrored)
    joined = {key: Quotes.joined(each) for key, each in pieces.items()}
    return replace(
        part,
        table=part.table.with_columns(columns),
        quotes={key: quotes for key, quotes in joined.items() if len(quotes)},
    )


def _of_other_side(statistic: str) -> str:
    side, _, name = statistic.partition("_")
    return f"{_OTHER_SIDE[side]}_{name}"


def _mirrored(quotes: Quotes, outcomes: list[int], sign: int) -> Quotes:
    columns = {n: v[:, outcomes] for n, v in arrays_of(quotes).items() if v.ndim > 1}
    lines = None if quotes.lines is None else sign * quotes.lines + 0.0  # which is never −0
    return replace(quotes, **columns, lines=lines)


def _shares(market: Market, home: Array, away: Array, line: Floats) -> list[list[float]]:
    outcomes = range(len(market.outcomes))
    return [market.share(outcome, home, away, line).ravel().tolist() for outcome in outcomes]


@cache
def _mirror(market: Market) -> tuple[str, list[int], int] | None:
    """The market that settles alike once the sides are swapped, which of this one's outcomes each
    of its own is, and the sign that the line takes.
    """
    ours = _shares(market, _HOME, _AWAY, _LINE)
    for other in (market, *MARKETS.values()):
        for sign in (1, -1):
            theirs = _shares(other, _AWAY, _HOME, sign * _LINE)
            if other.tally is market.tally and sorted(ours) == sorted(theirs):
                return other.name, [ours.index(shares) for shares in theirs], sign
    return None

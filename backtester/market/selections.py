"""Every market of `markets`, what can be bet on in them, and every count that is known."""

import copyreg
import importlib
import pkgutil
from collections.abc import Iterable, Iterator
from functools import cache
from math import isnan, nan
from typing import NamedTuple

import numpy as np

from backtester.errors import BacktestError, unknown
from backtester.market import markets
from backtester.market.arrays import Array, Floats, Ints, group_numbers, groups
from backtester.market.market import Market
from backtester.market.tallies import BUILT_IN, COUNTS, GOALS, Tally


def _defined_markets() -> list[Market]:
    modules = pkgutil.iter_modules(markets.__path__, f"{markets.__name__}.")
    members = (m for info in modules for m in vars(importlib.import_module(info.name)).values())
    found = {member for member in members if isinstance(member, Market)}
    return sorted(found, key=lambda market: (market.place, market.name))


def _by_name(tallies: Iterable[Tally]) -> dict[str, Tally]:
    """Some tallies, and those that they are made from."""
    found: dict[str, Tally] = {}
    waiting = list(tallies)
    while waiting:
        tally = waiting.pop(0)
        if found.setdefault(tally.name, tally) is not tally:
            raise BacktestError(
                f'Two counts are named "{tally.name}". Import the one from market/tallies.py, '
                "or rename the other."
            )
        waiting += tally.parts
        if tally.includes:
            waiting.append(tally.includes)
    return found


class Selection(NamedTuple):
    market: Market
    outcome: int
    line: float | None = None

    @property
    def name(self) -> str:
        return self.market.outcomes[self.outcome]

    def share(self, home: Array, away: Array) -> Floats:
        return self.market.share(self.outcome, home, away, nan if self.line is None else self.line)


MARKETS = {market.name: market for market in _defined_markets()}
# Arrays hold a selection as its code, which is its place in SELECTIONS, with its line beside it.
SELECTIONS = tuple(Selection(m, n) for m in MARKETS.values() for n in range(len(m.outcomes)))
NAMES = tuple(selection.name for selection in SELECTIONS)
CODES = {name: code for code, name in enumerate(NAMES)}
MARKET_OF = np.array([list(MARKETS).index(s.market.name) for s in SELECTIONS], np.int8)
SIDES = ("back", "lay")
# These stand for the selection of a bet with several legs: on different matches, or on one.
MULTIPLE, DUTCH = "multiple", "dutch"

MARKET_TALLIES = tuple(dict.fromkeys(market.tally for market in MARKETS.values()))
TALLIES = _by_name([*BUILT_IN, *MARKET_TALLIES])
# The tallies that have columns of their own beside the score, and the names of those columns.
STATISTIC_TALLIES = tuple(t for t in TALLIES.values() if t is not GOALS and not t.parts)
STATISTICS = tuple(f"{side}_{t.name}" for t in STATISTIC_TALLIES for side in ("home", "away"))


def tally_named(name: str) -> Tally:
    if name not in TALLIES:
        raise unknown("count", name, TALLIES)
    return TALLIES[name]


def market_named(name: str) -> Market:
    if name not in MARKETS:
        raise unknown("market", name, MARKETS)
    return MARKETS[name]


# There is only one of each market, so a market is pickled and copied by its name.
copyreg.pickle(Market, lambda market: (market_named, (market.name,)))


def markets_named(names: str | Iterable[str]) -> list[Market]:
    """The markets with some names, in their usual order. "all" stands for every market."""
    given = {names} if isinstance(names, str) else set(names)
    wanted = {market_named(name) for name in sorted(given - {"all"})}
    return [market for market in MARKETS.values() if market in wanted or "all" in given]


def selection_named(name: str, line: float | None = None, side: str = "back") -> Selection:
    """The one check of what a bet is on. Without a line, it means the main one."""
    if name not in CODES:
        each = ([*market.outcomes] for market in MARKETS.values())
        listed = [", ".join(its if len(its) <= 3 else [its[0], "…", its[-1]]) for its in each]
        raise unknown("selection", name, CODES, listed)
    if side not in SIDES:
        raise unknown("side of a bet called", side, SIDES)
    selection = SELECTIONS[CODES[name]]
    if line is None:
        return selection
    if (lines := selection.market.lines) is None:
        raise BacktestError(f"A line of {line} does not fit {name}, which has none.")
    if isinstance(line, str) or not lines.hold(line):
        raise BacktestError(
            f"A line of {line!r} does not fit {name}. "
            f"Its lines are in quarters, from {lines.least:g} to {lines.greatest:g}."
        )
    return selection._replace(line=float(line))


def selection_at(code: int, line: float) -> Selection:
    return SELECTIONS[code]._replace(line=None if isnan(line) else float(line))


def by_code(codes: Ints) -> Iterator[tuple[Selection, Ints]]:
    """Each selection among some codes, without a line, and its places."""
    is_one = len(codes) and not np.count_nonzero(codes != codes[0])  # quicker than counting each
    for code in (codes[:1] if is_one else np.bincount(codes).nonzero()[0]).tolist():
        yield SELECTIONS[code], (codes == code).nonzero()[0]


def by_selection(codes: Ints, lines: Floats) -> Iterator[tuple[Selection, Ints]]:
    """Each selection at each of its lines, and its places."""
    for places in groups(group_numbers(codes, lines)):
        yield selection_at(codes[places[0]], lines[places[0]]), places


@cache
def share_table(selection: Selection) -> Floats:
    """The share of a stake that wins or loses, by the home side's count and the away side's."""
    return selection.share(*np.meshgrid(COUNTS, COUNTS, indexing="ij"))


@cache
def shares_by_result(selection: Selection) -> Floats | None:
    """The shares on a home win, a draw and an away win; None unless the result alone decides."""
    if selection.market.tally is not GOALS or (selection.market.lines and selection.line is None):
        return None
    table, result = share_table(selection), 1 - np.sign(COUNTS[:, None] - COUNTS)
    shares = table[(1, 0, 0), (0, 0, 1)]
    return shares if (table == shares[result]).all() else None

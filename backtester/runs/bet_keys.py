"""Keys by which a ledger's bets are known again in another run."""

from collections.abc import Collection
from zlib import crc32

import numpy as np

from backtester.analysis.ledger import Ledger
from backtester.market.arrays import Array, Ints
from backtester.market.rows import once_for_all_rows
from backtester.market.table import Table
from backtester.runs.scope import digest

_MIXER = np.uint64(0x9E3779B97F4A7C15)  # an odd multiplier, as in Fibonacci hashing


def key_of_all(ledger: Ledger) -> str | None:
    """Equal for runs that are the same try: the same bets, at stakes in the same proportion."""
    if not len(ledger):
        return None
    stakes, legs = (
        (ledger["stake"] / (ledger["stake"][0] or 1)).astype(np.float32),
        ledger.leg_terms,
    )
    return digest(legs["date"], legs["selection"].astype(np.uint8), _terms(legs), stakes)


@once_for_all_rows("side", "odds", "exit_odds")
def _terms(legs: Table) -> Array:
    odds = np.where(legs["side"], -legs["odds"], legs["odds"])
    return np.asarray(odds + np.fmax(legs["exit_odds"], 0))


def key_of_each(ledger: Ledger, parts: Collection[str]) -> Ints:
    """A hash of each leg in some leagues' seasons, whatever its price, line and stake."""
    legs = ledger.legs
    leagues, seasons = legs.names["league"], legs.names["season"]
    wanted = [[f"{league} {season}" in parts for season in seasons] for league in leagues]
    legs = legs.take(np.array(wanted, bool)[legs["league"], legs["season"]])
    keys = legs["date"].view(np.int64).astype(np.uint64)
    for column in ("home", "away", "selection", "side"):
        keys = (keys ^ _hashed(legs, column)) * _MIXER
    return (keys >> np.uint64(32)).astype("<u4")


def _hashed(table: Table, column: str) -> Array:
    names = [crc32(name.encode(errors="replace")) for name in table.names[column]]
    return np.array(names, np.uint64)[table[column]]

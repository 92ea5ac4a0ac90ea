"""Columns that we do not read, but that may change what a bet is on."""

import re
from functools import lru_cache

from backtester.datasets.bets.slip_words import Understood, understood
from backtester.datasets.parsing.headings import squash

# A heading of these words, with at least one of the first kind, qualifies the selection.
_QUALIFIES = {
    *("metric", "period", "half", "stat", "statistic", "scope", "segment", "prop", "player"),
    *("market", "submarket", "team", "legs", "folds", "selections", "cash", "cashout", "lay"),
}
_OTHER_WORDS = {"bet", "type", "name", "key", "group", "category", "sub", "num", "number", "of"}
_OTHER_WORDS |= {"out", "amount", "odds", "price"}
_HOLDS_A_LINE = re.compile(r"line|total|threshold|point")
# Words of other markets and kinds of bet, in a short cell under any heading.
_OTHER_MARKET = re.compile(
    r"\b(?:corners?|cards?|bookings?|shots?|fouls?|offsides?|throw ins?|(?:goal)?scorers?|assists?"
    r"|(?:(?:first|1st|second|2nd) )?half(?: ?time)?|[12]h|h[12]|ht|extra time|penalties|qualify"
    r"|double(?! chance)|treble|acca|accumulator|parlay|multiple|builder|each way|handicap|dnb"
    r"|lay|free ?bet|cash(?:ed)? ?out"
    r"|escanteios|cantos|cartões|tarjetas|ecken|karten|angoli|cartellini|tempo|halbzeit)\b"
)
_LONGEST_LABEL = 4  # words; a longer cell is a remark
_USUAL = {
    *("", "0", "000", "no", "n", "false", "all", "both", "main", "full", "game", "fullgame", "90"),
    *("regular", "regulartime", "normaltime", "prematch", "pregame", "football", "soccer"),
}
_YES = {"yes", "y", "true", "x"}


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold())


@lru_cache(2**14)
def qualifier(heading: str, cell: str) -> str:
    """The part of a cell, or of the heading over a yes, that may qualify a selection."""
    if squash(cell) in _USUAL:
        return ""
    headed = _words(heading)
    if _QUALIFIES.intersection(headed) and {*headed} <= _QUALIFIES | _OTHER_WORDS:
        counts_legs = not {"legs", "folds", "selections"}.isdisjoint(headed)
        if counts_legs:
            return "" if cell in ("1", "1.0") else "multiple"
        return f"number {cell}" if cell.isdigit() else cell
    label = headed if squash(cell) in _YES else _words(cell)
    return " ".join(_OTHER_MARKET.findall(" ".join(label))) if len(label) <= _LONGEST_LABEL else ""


def says_lay(system: str) -> bool:
    return "lay" in _words(system)


def may_hold_line(heading: str) -> bool:
    return bool(_HOLDS_A_LINE.search(heading.casefold()))


def only_repeats(
    words: str, found: Understood, texts: tuple[str, str], lines: tuple[float | None, float | None]
) -> bool:
    """Whether a bet means the same with these words added to its market, as with "goals"."""
    selection, market = texts
    return understood(selection, f"{market} {words} ", *lines) == found

"""Bookmakers' ids of bets, and what spreadsheets do to them."""

import re
from functools import lru_cache

# A spreadsheet shows a long number like 3.10246E+11, and saves no more than it shows.
_SHOWN_ROUNDED = re.compile(r"\d([.,]\d+)?e\+?\d{1,2}|\d{6}0{6,}")
_KEPT_DIGITS = 15  # of any number, in a spreadsheet
_CUT_SHORT = re.compile(rf"\d{{{_KEPT_DIGITS}}}0+")


@lru_cache(2**12)
def _plain(reference: str) -> str:
    """One spelling, without leading zeros; nothing for an id of which only the start is left."""
    if _SHOWN_ROUNDED.fullmatch(text := reference.casefold()):
        return ""
    # Betfair's statement writes "1:" before the number that its other exports give.
    return re.sub(r"^1:(?=\d{6})|\.0+$|[\s',.#]", "", text).lstrip("0")


def intact(reference: str) -> str:
    """An id in one spelling; nothing if it may have been rounded."""
    return "" if not reference or _CUT_SHORT.fullmatch(plain := _plain(reference)) else plain


def differ(first: str, second: str) -> bool:
    """Whether two ids are surely of two bets."""
    if not (first and second and (one := _plain(first)) and (other := _plain(second))):
        return False
    if intact(first) and intact(second):
        return one != other
    return one[: _KEPT_DIGITS - 1] != other[: _KEPT_DIGITS - 1]

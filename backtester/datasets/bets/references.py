"""Bookmakers' ids of bets, and what spreadsheets do to them."""

import re

_SCIENTIFIC = re.compile(r"(?i)\d([.,]\d+)?e\+?\d{1,2}")
# A spreadsheet keeps 15 digits, and only six once it has shown a long number like 3.10246E+11.
_ROUNDED = re.compile(r"\d{15}0+|\d{6}0{6,}")


def intact(reference: str) -> str:
    """An id in one spelling, without any leading zeros; nothing if it may have been rounded."""
    if not reference or _SCIENTIFIC.fullmatch(reference):
        return ""
    # Betfair's statement writes "1:" before the number that its other exports give.
    bare = re.sub(r"^1:(?=\d{6})|\.0+$", "", reference)
    bare = re.sub(r"[\s',.#]", "", bare).casefold().lstrip("0")
    return "" if _ROUNDED.fullmatch(bare) else bare

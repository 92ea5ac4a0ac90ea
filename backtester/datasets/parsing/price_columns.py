"""Which columns of a header hold whose prices. Bookmakers come and go, so none is listed."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from backtester.market.quotes import QuoteKey, When
from backtester.market.selections import MARKETS
from backtester.market.sources import OWN

_SOURCES = {
    "": OWN,
    **dict.fromkeys(("avg", "bbav", "average", "mean", "marketavg", "marketaverage"), "avg"),
    **dict.fromkeys(("max", "bbmx", "maximum", "best", "marketmax"), "max"),
    **dict.fromkeys(("p", "pinnacle"), "PS"),
    **dict.fromkeys(("betfairexchange", "exchange"), "BFE"),
    "bet365": "B365",
}
_CLOSING = re.compile("closing|close|final|latest|last")
_FILLER = re.compile("odds|odd|prices|price|decimal|opening|open|prematch|(?<!b)win")
# Columns that come in threes like prices, but are none that were on offer before the match.
_NO_PRICE = re.compile("prob|pct|percent|chance|vote|pred|fair|model|live|inplay|half|^ht|^is$")
_SIDE = {
    **dict.fromkeys(("h", "1", "home"), 0),
    **dict.fromkeys(("d", "x", "draw", "tie"), 1),
    **dict.fromkeys(("a", "2", "away"), 2),
}
_SPELLINGS: list[tuple[str, re.Pattern[str]]] = [
    (
        "totals",
        re.compile(
            r"(?P<source>.*?)(?:totals?)?(?P<side>[<>]|over|under)(?P<line>\d{1,3})?(?:goals)?"
        ),
    ),
    ("totals", re.compile(r"(?P<source>.*?)(?P<side>[ou])(?P<line>\d5)")),
    ("handicap", re.compile(r"(?P<source>.*?)(?:ah|(?:asian)?handicap)(?P<side>home|away|h|a)")),
    ("handicap", re.compile(r"(?P<side>home|away)(?:ah|(?:asian)?handicap)(?P<source>.*)")),
    ("1x2", re.compile(r"(?P<source>.*?)(?P<side>home|draw|tie|away|[hda1x2])")),
    ("1x2", re.compile(r"(?P<side>home|draw|tie|away)(?P<source>.+)")),
]
LINES = {
    "totals_line": ("totalline", "goalline", "goalsline", "ouline", "overunderline", "line"),
    "handicap_line": ("ahh", "handicap", "ahline", "asianhandicap", "homehandicap", "ah", "line"),
    "closing_totals_line": ("closingtotalline", "closinggoalline", "totalslineclose"),
    "closing_handicap_line": ("ahch", "closinghandicap", "closingahline", "handicaplineclose"),
}


class PriceColumns(NamedTuple):
    key: QuoteKey
    columns: tuple[int, ...]  # one for each outcome
    line: float | None = None  # a goal line that the names state
    line_column: int | None = None


class _Name(NamedTuple):
    market: str
    source: str
    closing: bool
    line: float | None


def source_code(name: str) -> str:
    return _SOURCES.get(name, name.upper())


def readings(name: str) -> Iterator[tuple[_Name, int]]:
    """Each quote that a column's squashed name could belong to, and which outcome it is."""
    bare, closing = _CLOSING.subn("", name)
    bare = _FILLER.sub("", bare)
    for market, spelling in _SPELLINGS:
        if (found := spelling.fullmatch(bare)) and not _NO_PRICE.search(found["source"]):
            digits = found.groupdict().get("line")
            line = float(f"{digits[0]}.{digits[1:]}") if digits else None
            if market == "totals":
                side = int(found["side"] in ("<", "under", "u"))
            else:
                side = min(_SIDE[found["side"]], len(MARKETS[market].outcomes) - 1)
            yield _Name(market, found["source"], bool(closing), line), side


def find_prices(
    names: Mapping[str, int], fields: Mapping[str, int]
) -> tuple[list[PriceColumns], list[int]]:
    """The complete sets of price columns, and the columns of those that lack a part."""
    sets: dict[_Name, dict[int, int]] = defaultdict(dict)
    # Beside odds_home, a column like home_win is something else.
    for text, column in sorted(names.items(), key=lambda item: "odds" not in item[0]):
        for name, side in readings(text):
            sets[name].setdefault(side, column)
    found = []
    partial: list[int] = []
    for name, sides in sets.items():
        columns = tuple(sides[side] for side in sorted(sides))
        source, closing = _source(name, sets)
        key = QuoteKey(
            source_code(source), name.market, When.CLOSING if closing else When.PRE_MATCH
        )
        line_column = _line_column(key, source, names, fields) if name.line is None else None
        lined = name.market == "1x2" or name.line is not None or line_column is not None
        if len(sides) == len(MARKETS[name.market].outcomes) and lined:
            found.append(PriceColumns(key, columns, name.line, line_column))
        elif key.source == OWN:
            partial += columns
    # Where a source has several goal lines, the usual one comes first.
    found.sort(key=lambda each: (each.key.market, abs((each.line or 2.5) - 2.5), each.line or 0))
    return found, partial


def _source(name: _Name, sets: Mapping[_Name, object]) -> tuple[str, bool]:
    """A C after a code marks closing prices, but VC is a bookmaker, whose closing code is VCC."""
    source = name.source
    marked = (
        source.endswith("c") and source != "vc" and name._replace(source=f"{source}c") not in sets
    )
    if marked and (
        len(source) <= 5 or source[:-1] in _SOURCES or name._replace(source=source[:-1]) in sets
    ):
        return source[:-1], True
    return source, name.closing


def _line_column(
    key: QuoteKey, source: str, names: Mapping[str, int], fields: Mapping[str, int]
) -> int | None:
    if key.market == "1x2":
        return None
    field = f"{key.market}_line"
    own = [f"{source}{key.market}line"] if source else []
    if key.market == "handicap" and source:
        own += ["bbahh" if source in ("bbav", "bbmx") else f"{source}ah", f"{source}handicap"]
    choices = [*map(names.get, own), fields.get(field)]
    if key.when == When.CLOSING:
        choices.insert(0, fields.get(f"closing_{field}"))
    return next((column for column in choices if column is not None), None)

"""Which columns of a header make up whose quotes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from backtester.datasets.parsing.headings import squash
from backtester.datasets.parsing.price_names import PriceName, source_code
from backtester.market.market import Market
from backtester.market.quotes import QuoteKey, When
from backtester.market.selections import MARKETS


def line_field(market: str, closing: bool = False) -> str:
    name = f"{market.replace('-', '_')}_line"
    return f"closing_{name}" if closing else name


def _line_fields() -> Iterator[tuple[str, tuple[str, ...]]]:
    for name, market in MARKETS.items():
        if market.lines:
            plain = (squash(line_field(name)), *market.lines.headings)
            forms = ("closing{}", "{}close", "{}closing", "close{}")
            closing = (form.format(heading) for form in forms for heading in plain)
            yield line_field(name), plain
            yield line_field(name, closing=True), (*market.lines.closing_headings, *closing)


LINE_FIELDS = dict(_line_fields())


class PriceColumns(NamedTuple):
    key: QuoteKey
    back: tuple[int | None, ...]  # for each outcome, its column if it has one
    lay: tuple[int | None, ...]
    line: float | None = None  # that the headings state
    line_column: int | None = None

    @property
    def columns(self) -> list[int]:
        return [column for column in (*self.back, *self.lay) if column is not None]


class _Quote(NamedTuple):
    market: Market
    bookmaker: str
    closing: bool
    opening: bool
    line: float | None


def find_prices(
    prices: Mapping[int, PriceName],
    others: Mapping[str, int],
    fields: Mapping[str, int],
    whole: bool,
) -> list[PriceColumns]:
    """The sets of columns that can be read. Of two that say the same, the earlier counts.

    `others` are the columns that are no prices, by squashed name. With `whole`, a set of any market
    needs a column for every outcome.
    """
    sets: dict[_Quote, dict[tuple[bool, int], int]] = defaultdict(dict)
    for column, name in _at_home_lines(prices).items():
        marks = "closing" in name.marks, "opening" in name.marks
        quote = _Quote(name.market, name.bookmaker, *marks, name.line)
        sets[quote].setdefault(("lay" in name.marks, name.outcome), column)
    lineless = {quote.market for quote in sets if quote.market.lines and quote.line is None}
    found: dict[tuple[QuoteKey, float | None], PriceColumns] = {}
    for quote in sorted(sets, key=lambda each: each.opening):
        market, columns = quote.market, sets[quote]
        outcomes = range(len(market.outcomes))
        back, lay = (tuple(columns.get((side, n)) for n in outcomes) for side in (False, True))
        if None in back and (whole or market.whole):
            continue
        line_column = None
        if market.lines and quote.line is None:
            # A column that is only headed "line" belongs to the one market that needs it.
            plain = others.get("line") if len(lineless) == 1 else None
            line_column = next(iter(_line_columns(quote, others, fields)), plain)
            if line_column is None:
                continue
        when = When.CLOSING if quote.closing else When.PRE_MATCH
        key = QuoteKey(source_code(quote.bookmaker), market.name, when)
        found.setdefault((key, quote.line), PriceColumns(key, back, lay, quote.line, line_column))
    return sorted(found.values(), key=lambda each: each.key.market)


def _line_columns(quote: _Quote, others: Mapping[str, int], fields: Mapping[str, int]) -> list[int]:
    """The columns that may hold a quote's line, the likeliest first."""
    field = line_field(quote.market.name)
    own = [quote.bookmaker + heading for heading in LINE_FIELDS[field] if quote.bookmaker]
    if quote.bookmaker in ("bbav", "bbmx") and "ahh" in LINE_FIELDS[field]:
        own = ["bbahh"]  # BetBrain's average and best prices share a line
    closing = fields.get(line_field(quote.market.name, closing=True)) if quote.closing else None
    return [n for n in (closing, *map(others.get, own), fields.get(field)) if n is not None]


def _at_home_lines(prices: Mapping[int, PriceName]) -> Mapping[int, PriceName]:
    """A heading of an away side's handicap may state the home side's line, or its own.

    The reading that pairs more of them with a home side's column counts, and then the one that
    pairs nearer columns. One without such a fellow could be either, and is not read.
    """
    signed = {
        column: name
        for column, name in prices.items()
        if name.line and name.market.lines and name.market.lines.least < 0
    }
    homes = {name: column for column, name in signed.items() if not name.outcome}
    aways = {column: name for column, name in signed.items() if name.outcome}
    readings = []
    for sign in (1, -1):
        paired, distance = {}, 0
        for column, name in aways.items():
            turned = name._replace(line=sign * (name.line or 0))
            if (home := homes.get(turned._replace(outcome=0))) is not None:
                paired[column] = turned
                distance += abs(column - home)
        readings.append(((len(paired), -distance), paired))
    paired = max(readings, key=lambda each: each[0])[1]
    return {n: paired.get(n, name) for n, name in prices.items() if n in paired or n not in aways}

"""What is said of columns that were not read, with the options that their values suggest.

Values only ever suggest: nothing is read until the user has named it.
"""

import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import combinations

import numpy as np

from backtester.datasets.faults import Lack, Notice
from backtester.datasets.parsing.formats.tables import TextTable, shown, tidy
from backtester.datasets.parsing.header.columns import KEYS, Layout, layout
from backtester.datasets.parsing.known_layout import OWN_LAYOUT
from backtester.datasets.parsing.values.date_spellings import spelt
from backtester.datasets.parsing.values.numbers import number, small_numbers
from backtester.datasets.reading import Renames
from backtester.errors import BacktestError
from backtester.market.markets.match_result import MATCH_RESULT

_SAMPLE = 200  # rows
_MOST_TRIED = 30  # columns, of which each pair may be the teams
_MOST_NAMED = 12
_SAYS_PRICE = re.compile(r"odd|price", re.IGNORECASE)
_OTHER_MARKET = re.compile(
    r"corner|card|half|handicap|prob|(?<![a-z])(ht|eh)(?![a-z])", re.IGNORECASE
)
_GOALS = ("home_goals", "away_goals")
_PRICES = ("odds_home", "odds_draw", "odds_away")

_Options = dict[str, int]  # the column for each name


def options_for_header(read: Callable[..., list[TextTable]], chosen: Renames) -> str:
    """A sentence for a file in which no row passed as the header. `read` takes a header's test."""
    try:
        table = read(_lacks_headings)[0].where(slice(_SAMPLE))
    except BacktestError:
        return ""
    found = layout(tuple(table.header), chosen)
    free = _unread(table, found)
    options = _date(table, free) if "date" not in found.fields else {}
    options |= _teams(table, found, [n for n in free if n not in options.values()])
    if not KEYS.keys() <= {*options, *found.fields}:
        return ""
    free = [n for n in free if n not in options.values()]
    if found.fields.keys().isdisjoint({*_GOALS, "score"}):
        options |= _score(table, free)
    if not found.prices:
        options |= next(_prices(table, free), {})
    return f" By their values, try:\n  {_pasted(table, options)}"


def column_notices(table: TextTable, found: Layout, scored: bool) -> Iterator[Notice]:
    free = _unread(table, found)
    named = {n for n in free if _SAYS_PRICE.search(found.names[n])}
    if found.site and (found.prices or not free) and not named:
        return
    table, own = table.where(slice(_SAMPLE)), found.known is OWN_LAYOUT
    if not scored and own and (free or "result" in found.fields):
        options = _pasted(table, _score(table, free))
        advice = f"By their values, try:\n  {options}" if options else _to_name(_GOALS)
        lacking = f"{table.name} has no scores, so its matches count as not played yet."
        yield Notice(f"{lacking} {advice}", Lack.SCORES)
    books = list(_prices(table, free))
    if not any(each.key.market == MATCH_RESULT.name for each in found.prices):
        if found.prices:
            lacking, lack = f"{table.name} has no 1X2 prices.", None
        else:
            lacking, lack = f"{table.name} has no prices.", Lack.PRICES
        if books:
            yield Notice(f"{lacking} By their values, try:\n  {_pasted(table, books[0])}", lack)
        elif free and own and not found.prices:
            yield Notice(f"{lacking} {_to_name(_PRICES)} Not read: {_listed(table, free)}.", lack)
    if like_prices := sorted(
        named.union(found.price_names.keys() & free, *(book.values() for book in books))
    ):
        yield Notice(
            f"{table.name}: not read as prices: {_listed(table, like_prices)}. Their market is not "
            "one that we settle, a word of their names is unknown, or they lack an outcome or a "
            "line. To bet one, name it, as in --column ACME_odds_over_2.5=NAME."
        )


def _unread(table: TextTable, found: Layout) -> list[int]:
    return [n for n, heading in enumerate(table.header) if heading and n not in found.used]


def _listed(table: TextTable, columns: list[int]) -> str:
    more = len(columns) - _MOST_NAMED
    names = ", ".join(shown(table.header[n]) for n in columns[:_MOST_NAMED])
    return f"{names} and {more:,} more" if more > 0 else names


def _to_name(names: tuple[str, ...]) -> str:
    return f"To name their columns, pass {' '.join(f'--column {name}=NAME' for name in names)}."


def _pasted(table: TextTable, options: _Options) -> str:
    pairs = (f"{name}={shown(table.header[column])}" for name, column in options.items())
    return " ".join(f"--column {shlex.quote(pair)}" for pair in pairs)


def _lacks_headings(row: list[str]) -> list[str]:
    names = [cell for cell in row if cell]
    return [] if len(names) >= len(KEYS) and not any(map(_is_date, names)) else ["headings"]


def _is_date(text: str) -> bool:
    with suppress(ValueError, OverflowError):
        return bool(
            re.search(r"\d\D+\d|\d{8}", text) and np.isnan(number(text[:7])) and spelt(text)
        )
    return False


def _values(table: TextTable, column: int) -> set[str]:
    return set(map(tidy, table.distinct(column)[0])) - {""}


def _mostly(test: Callable[[str], object], values: set[str]) -> bool:
    return sum(bool(test(text)) for text in values) > len(values) / 2


def _date(table: TextTable, free: list[int]) -> _Options:
    return next(({"date": n} for n in free if _mostly(_is_date, _values(table, n))), {})


def _teams(table: TextTable, found: Layout, free: list[int]) -> _Options:
    """The two columns of words that have the most in common, and never agree."""
    given = {side: found.fields[side] for side in ("home", "away") if side in found.fields}
    words = {n: _values(table, n) for n in (*given.values(), *free)}
    wordy = [n for n in words if _mostly(re.compile(r"[^\W\d]").search, words[n])][:_MOST_TRIED]
    pairs = [
        (a, b)
        for a, b in combinations(wordy, 2)
        if {*given.values()} <= {a, b}
        and (words[a] & words[b] or not given)
        and (table.cells[:, a] != table.cells[:, b]).mean() > 0.9
    ]
    if not pairs:
        return {}
    best = max(pairs, key=lambda p: (len(words[p[0]] & words[p[1]]), min(len(words[n]) for n in p)))
    lacking = [side for side in ("home", "away") if side not in given]
    return dict(zip(lacking, (n for n in best if n not in given.values()), strict=True))


def _score(table: TextTable, free: list[int]) -> _Options:
    goals = [n for n in free if _mostly(re.compile(r"\d(\.0)?").fullmatch, _values(table, n))]
    if pair := next(((n, n + 1) for n in goals if n + 1 in goals), None):
        return dict(zip(_GOALS, pair, strict=True))
    is_score = re.compile(r"\d ?[-–:] ?\d(?!\d)").match
    return next(({"score": n} for n in free if _mostly(is_score, _values(table, n))), {})


def _prices(table: TextTable, free: list[int]) -> Iterator[_Options]:
    """Each three neighbours that make a book."""
    left = {n for n in free if not _OTHER_MARKET.search(table.header[n])}
    for first in free:
        if {*(three := [first, first + 1, first + 2])} <= left:
            values = small_numbers(table, three)
            books = values[(values > 0).all(axis=1)]
            if len(books) and MATCH_RESULT.usable(books).mean() > 0.8:
                left -= {*three}
                if (
                    books.argmin(axis=1) == 1
                ).mean() > 0.1:  # the draw is hardly ever the favourite
                    three = [first, first + 2, first + 1]
                yield dict(zip(_PRICES, three, strict=True))

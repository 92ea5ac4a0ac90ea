"""Tables with a row for each price, whose selections are read like those of a list of bets."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from backtester.datasets.bets.bet_cells import BetCells
from backtester.datasets.bets.bet_columns import MONEY, find_bet_fields
from backtester.datasets.bets.selections import RowSelections
from backtester.datasets.faults import Notice, first_few
from backtester.datasets.parsing.checks.bad_rows import without_bad_rows
from backtester.datasets.parsing.endings import PAIR
from backtester.datasets.parsing.formats.tables import TextTable, shown
from backtester.datasets.parsing.header.candidates import Candidates, date_columns, mostly
from backtester.datasets.parsing.header.columns import layout, named_columns
from backtester.datasets.parsing.header.suggestions import advice, unread
from backtester.datasets.parsing.headings import squash
from backtester.datasets.parsing.keyed_rows import teams_apart
from backtester.datasets.parsing.part import Part
from backtester.datasets.parsing.price_names import price_name
from backtester.datasets.parsing.reshaping import texts, with_columns
from backtester.datasets.parsing.values import dates
from backtester.datasets.parsing.values.numbers import NO, YES
from backtester.datasets.reading import Reading
from backtester.market.selections import Selection, selection_named

# Patterns of squashed headings that mean these things only in such a table, the likeliest first.
_HEADINGS = {
    "selection": "selection selectionname outcome outcomename runner runnername side label name",
    "market": "market marketname markettype marketkey",
    "handicap": "handicap points? hdp",
    "bookmaker": "bookmaker book(ie|maker)?(key|name|title)? sportsbook provider",
    "odds_time": "oddstime (odds|price)(date|time).* timestamp (last)?update.* as?of "
    "(captur|scrap|fetch|snapshot|record|collect|observ|retriev|pull|creat)(?!.*id$).*",
    "stage": "(odds|price|snapshot)type",
}
_ONE_QUOTE = 60  # seconds within which a market's outcomes were taken together
_TWICE = (
    "is a second price for its selection. Name the column that tells the two apart, with --column "
    "odds_time=NAME, bookmaker=NAME, market=NAME or line=NAME."
)


class _Row(NamedTuple):
    match: tuple[str, ...]  # and the bookmaker
    marks: str  # for its heading, like "lay" or "closing"
    selection: Selection | None
    words: str


def price_row_fields(table: TextTable, reading: Reading) -> dict[str, int] | None:
    """Its columns, if it has selections and their prices, and no stakes as a list of bets has."""
    names = named_columns(tuple(table.header), reading.columns)
    if not any(name in names for name in _HEADINGS["selection"].split()):
        return None
    found = layout(tuple(table.header), reading.columns)
    fields = dict(found.fields)
    if "result" in fields and mostly(PAIR.match, table, fields["result"]):
        fields["match_result"] = fields["result"]  # which is a score, and no bet's result
    fields.pop("result", None)
    for field, patterns in _HEADINGS.items():
        fitting = (
            n for p in patterns.split() for name, n in names.items() if re.fullmatch(p, name)
        )
        for column in (n for n in fitting if n not in fields.values()):
            fields.setdefault(field, column)
    for name, column in names.items():
        if column not in fields.values() and _says_stage(name, table.distinct(column)[0]):
            fields.setdefault("stage", column)
    of_bets = find_bet_fields(table.header, reading.columns).items()
    fields = {name: n for name, n in of_bets if n not in fields.values()} | fields
    is_such = "selection" in fields and not found.prices and fields.keys().isdisjoint(MONEY)
    return fields if is_such and _price_columns(table, fields) else None


def _says_stage(heading: str, cells: list[str]) -> bool:
    """Whether a column tells closing prices from others, by its words or as a flag."""
    words = set(map(squash, cells)) - {""}
    if heading in ("isclosing", "closing", "isclose"):
        return bool(words) and words <= {*YES, *NO, "1", "0"}
    return not words.isdisjoint(("opening", "close", "closing", "prematch", "live", "inplay"))


def _price_columns(table: TextTable, fields: Mapping[str, int]) -> dict[int, str]:
    """Those like `price`, `closing_odds`, `lay` or `pinnacle`, and their words for a heading."""
    named = {n: price_name(f"{heading} draw") for n, heading in enumerate(table.header)}
    columns = {
        n: f"{name.bookmaker} {' '.join(sorted(name.marks - {'odds'}))}"
        for n, name in named.items()
        if name and name.market.name == "1x2" and (name.bookmaker or name.marks & {"odds", "lay"})
        if n not in fields.values()
    }
    return {fields["odds"]: ""} | columns if "odds" in fields else columns


def read_price_rows(
    table: TextTable, fields: dict[str, int], reading: Reading, read: Callable[[TextTable], Part]
) -> Part:
    """`read` is given the table with a row for each quote, and a column for each selection."""
    widen = partial(_widened, fields=fields, reading=reading)
    (wide, unknown), bad_rows = without_bad_rows(table, widen)
    part = read(wide)
    notices = list(part.notices)
    if unknown:
        said = f"{table.name}: prices that name no selection, and are not read: "
        notices.append(Notice(f"{said}{first_few(unknown)}."))
    free = unread(table, {*fields.values()} - {fields.get("time")})
    if "odds_time" not in fields and (times := date_columns(table, free)):
        said = f"{table.name} seems to say when its prices were taken, but that was not read."
        notices.append(Notice(said + advice(table, [Candidates(("odds_time",), times, True)])))
    return replace(part, faults=[*bad_rows, *part.faults], notices=notices)


def _widened(
    table: TextTable, fields: dict[str, int], reading: Reading
) -> tuple[TextTable, list[str]]:
    """The wide table, and the words of the selections that are not understood."""
    prices = _price_columns(table, fields)
    rows = _rows(table, fields, reading, prices)
    quotes = _quotes(table, rows, _seconds(table, fields, reading), list(prices))
    columns: dict[str, dict[int, str]] = {}
    for column, words in prices.items():
        cells = texts(table, column)
        for place, quote in enumerate(quotes):
            for n in quote:
                if own := rows[n].selection:
                    line = "" if own.line is None else f"{own.line:g}"
                    for name in own.market.outcomes:  # each, so that a handicap's sides pair up
                        heading = "_".join(f"{words} {rows[n].marks} odds {name} {line}".split())
                        by_row = columns.setdefault(
                            heading.replace(name, name.replace("-", "_")), {}
                        )
                        if name == own.name:
                            by_row[place] = cells[n]
    unknown = list(dict.fromkeys(shown(row.words) for row in rows if not row.selection))
    if not any(len(quote) > 1 for quote in quotes):  # a list of tips, which makes no market
        return table, unknown
    wide = table.where(np.array([quote[-1] for quote in quotes], int))
    ours = {n: name for name, n in fields.items() if name in ("bookmaker", "odds_time")}
    wide = replace(wide, header=[ours.get(n, heading) for n, heading in enumerate(wide.header)])
    read = ("selection", "market", "handicap", "line", "side", "kind", "stage", "result")
    gone = [*prices, *(fields[name] for name in read if name in fields)]
    wide = with_columns(wide, columns, without=gone)
    return teams_apart(wide, layout(tuple(wide.header), reading.columns).fields), unknown


def _rows(
    table: TextTable, fields: dict[str, int], reading: Reading, prices: Mapping[int, str]
) -> list[_Row]:
    blanked = replace(
        table, cells=np.where(np.isin(range(len(table.header)), [*prices]), 0, table.cells)
    )
    cells = BetCells(blanked, fields, reading)
    selections, events, stages = (
        RowSelections(cells, [""] * len(table)),
        cells.events(),
        cells.texts("stage"),
    )
    if "stage" in fields and "clos" in squash(table.header[fields["stage"]]):
        stages = ["closing" if squash(flag) in (*YES, "1") else "" for flag in stages]
    keys = zip(*map(cells.texts, ("date", "time", "league", "bookmaker")), strict=True)
    rows = []
    for n, key in enumerate(keys):
        *_, found, words = selections.read(n, events[n])
        marks = f"{stages[n]} {'lay' if cells.sides[n] == 'lay' else ''}"
        match = (*map(squash, events[n]), *map(str.casefold, key))
        rows.append(_Row(match, marks, found and selection_named(*found), words))
    # An away side's handicap may be its own or the home side's. The reading that pairs them counts.
    return min(rows, list(map(_turned, rows)), key=_disorder)


def _turned(row: _Row) -> _Row:
    if (own := row.selection) and own.name == "handicap-away" and own.line:
        return row._replace(selection=own._replace(line=-own.line))
    return row


def _market(row: _Row) -> tuple[object, ...]:
    return row.match, row.selection and (row.selection.market, row.selection.line)


def _disorder(rows: list[_Row]) -> tuple[int, int]:
    """How many markets the rows make, and how often the next row is of another."""
    markets = list(map(_market, rows))
    return len(set(markets)), sum(a != b for a, b in pairwise(markets))


def _seconds(table: TextTable, fields: Mapping[str, int], reading: Reading) -> list[int]:
    if "odds_time" not in fields:
        return [0] * len(table)
    order = dates.date_order(table, [fields["date"], fields["odds_time"]], reading.date_order)
    times, _ = dates.moments(table, fields["odds_time"], order, reading.zone, exact=True)
    return list(times.view(np.int64).tolist())


def _quotes(
    table: TextTable, rows: list[_Row], seconds: list[int], prices: list[int]
) -> list[list[int]]:
    """The rows of each quote. Its last row is its latest, so that no price is known too soon."""
    quotes: list[dict[object, int]] = []
    latest: dict[object, tuple[int, dict[object, int]]] = {}
    twice = np.zeros(len(rows), bool)
    for n in sorted(range(len(rows)), key=seconds.__getitem__):
        market, outcome = _market(rows[n]), (rows[n].marks, rows[n].selection)
        since, quote = latest.get(market, (0, {}))
        earlier = quote.get(outcome)
        if earlier is not None and seconds[earlier] == seconds[n]:
            twice[n] = (
                rows[n].selection and (table.cells[n, prices] != table.cells[earlier, prices]).any()
            )
            continue
        if not quote or earlier is not None or seconds[n] - since > _ONE_QUOTE:
            quotes.append(quote := {})
            latest[market] = seconds[n], quote
        quote[outcome] = n
    table.refuse(twice, prices[0], _TWICE)
    return sorted(list(quote.values()) for quote in quotes)

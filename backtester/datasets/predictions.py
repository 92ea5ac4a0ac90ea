"""Reading probabilities that were made elsewhere: a column p_SELECTION for each selection."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from backtester.datasets.faults import first_few
from backtester.datasets.parsing.formats.tables import shown
from backtester.datasets.parsing.header.candidates import books
from backtester.datasets.parsing.header.suggestions import advice, one_book
from backtester.datasets.parsing.headings import squash, squash_words
from backtester.datasets.parsing.price_names import price_name
from backtester.datasets.side_table import SideTable
from backtester.errors import BacktestError
from backtester.market.arrays import Floats, Ints, Times, gather
from backtester.market.market import Market
from backtester.market.markets.match_result import MATCH_RESULT
from backtester.market.selections import NAMES, Selection, selection_named

TRAINED_UNTIL = "trained_until"
_HEADINGS = {squash(f"p_{name}"): name for name in NAMES}
_WITH_LINE = re.compile(r"(\D+?)([+-]?\d+(?:\.\d+)?)")
_PER_CENT = re.compile(r"(?i)%|percent(age)?|pct")
_SAYS_PROBABILITY = re.compile(r"(?i)%|percent(age)?|pct|prob(ability|a|s)?|^p(?=[\W_\d]|x$)")
_READ_TOO = re.compile(r"traineduntil|time|line.*|.*line")
_SLACK = 0.02  # by which a market's probabilities may miss 1, as when rounded to two places


@dataclass(frozen=True, eq=False)
class StatedProbabilities:
    """One market's probabilities at one line for each row of a table."""

    market: Market
    lines: Floats  # NaN in a market without them
    chances: dict[str, Floats]  # by selection; NaN where a cell is empty


def _selection(heading: str) -> Selection | None:
    if name := _HEADINGS.get(squash(heading)):
        return selection_named(name)
    if (found := _WITH_LINE.fullmatch(squash_words(heading))) and found[1] in _HEADINGS:
        return selection_named(_HEADINGS[found[1]], float(found[2]))
    return None


def _otherwise_spelt(heading: str) -> Selection | None:
    """The selection of a heading like `p1`, `Home %` or `prob_over_2.5`."""
    rest, marked = _SAYS_PROBABILITY.subn(" ", heading)
    if not marked or not (name := price_name(rest)) or name.bookmaker or name.marks:
        return None
    return selection_named(name.market.outcomes[name.outcome], name.line)


def _headings(table: SideTable) -> dict[tuple[Market, float | None], dict[str, str]]:
    """By market, line and selection. Beside a market's p_ columns, no other spelling counts."""
    columns: dict[tuple[Market, float | None], dict[str, str]] = {}
    chosen = [field for field, _ in table.reading.columns if table.find(field)]
    for read in (_selection, _otherwise_spelt):
        taken = {market for market, _ in columns}
        for heading in (*chosen, *filter(table.is_unnamed, table.columns)):
            try:
                selection = read(heading)
            except BacktestError as error:
                raise BacktestError(f'{table.name}, column "{shown(heading)}": {error}') from None
            if selection and selection.market not in taken:
                names = columns.setdefault((selection.market, selection.line), {})
                names.setdefault(selection.name, heading)
    return columns


def unused_columns(table: SideTable) -> str:
    """A notice that names them, with the options for any that look like the chances of a 1X2."""
    columns, text = _headings(table), table.rows.table
    used = {heading for headings in columns.values() for heading in headings.values()}
    others = [h for h in filter(table.is_unnamed, table.columns) if h not in used]
    if not (others := [h for h in others if not _READ_TOO.fullmatch(squash(h))]):
        return ""
    free = [] if (MATCH_RESULT, None) in columns else list(map(text.header.index, others))
    likely = advice(text, one_book(books(text, free, chances=True)))
    names = first_few([*map(shown, others)])
    return f"Columns of {table.name} that were not used: {names}.{likely}"


def stated_in(table: SideTable) -> Iterator[StatedProbabilities]:
    columns = _headings(table)
    if not columns:
        raise BacktestError(
            f"{table.name} needs probabilities beside date, home and away, in columns like "
            "p_home, p_draw and p_away, p_over_2.5 or p_btts_yes. " + unused_columns(table)
        )
    lineless = [market for market, line in columns if market.lines and line is None]
    for (market, line), headings in columns.items():
        # Numbers that add up to 100 are per cent, whatever their headings.
        totals = np.sum([table.numbers(heading) for heading in headings.values()], axis=0)
        hundreds = len(headings) == len(market.outcomes) and bool((totals > 50).any())
        chances = {name: _probabilities(table, h, hundreds) for name, h in headings.items()}
        _check_sums(table, market, chances, list(headings.values()))
        lines = np.full(len(table), np.nan if line is None else line)
        if market.lines and line is None:
            given = ~np.isnan(list(chances.values())).all(axis=0)
            lines[given] = _lines(table, market, np.flatnonzero(given), len(lineless) > 1)
        yield StatedProbabilities(market, lines, chances)


def _probabilities(table: SideTable, column: str, hundreds: bool) -> Floats:
    values = table.numbers(column)
    if hundreds or (_PER_CENT.search(column) and (values > 1).any()):
        values = values / 100
    if (wrong := (values < 0) | (values > 1)).any():
        raise table.error(int(wrong.argmax()), column, "is not a probability, like 0.45 or 45%.")
    return values


def _check_sums(
    table: SideTable, market: Market, chances: dict[str, Floats], headings: list[str]
) -> None:
    total = np.sum(list(chances.values()), axis=0) / market.winners
    whole = len(chances) == len(market.outcomes)
    if (wrong := (total > 1 + _SLACK) | ((total < 1 - _SLACK) & whole)).any():
        row = int(wrong.argmax())
        raise BacktestError(
            f"{table.place(row)}: {', '.join(map(shown, headings))} add up to "
            f"{total[row] * market.winners:.3g}. All of {market.name} adds up to {market.winners}."
        )


def _lines(table: SideTable, market: Market, rows: Ints, shared: bool) -> Floats | float:
    """The lines in the market's own column, else in an unshared `line`, else the usual line."""
    assert market.lines
    own = f"{market.name.replace('-', '_')}_line"
    headings = [own, f"line_{market.name}"]
    if not shared:
        headings.append("line")
    column = table.find(*headings)
    if column is None and market.lines.usual is not None and not table.find("line"):
        return market.lines.usual
    if column is None:
        raise BacktestError(
            f"{table.name} does not say at which line its {market.name} probabilities are. Add a "
            f'column "{own}", or put the line in the heading: p_{market.outcomes[0]}_1.5.'
        )
    lines: Floats = table.numbers(column)[rows]
    if (wrong := ~market.lines.hold(lines)).any():
        least, greatest = market.lines.least, market.lines.greatest
        fault = f"is not a line of {market.name}, which go in quarters from {least} to {greatest}."
        raise table.error(int(rows[wrong.argmax()]), column, fault)
    return lines


def learnt_by(table: SideTable, match: Ints, played: Times, offered: Times) -> Times | None:
    """When all that each row learnt from was known. A date alone covers the whole of that day.

    `match` is each row's place in `played`, the day of every match, and `offered`; or -1.
    """
    if table.find(TRAINED_UNTIL) is None:
        return None
    learnt, timed = table.known_times(TRAINED_UNTIL, gather(played, match, "NaT"))
    # An offer at 00:00 is often written as its date. A day without a match had nothing to teach.
    day = learnt - np.timedelta64(1, "D")
    is_offer = ~timed & (day == gather(offered, match, "NaT")) & ~np.isin(day, played)
    return np.where(is_offer, day, learnt)

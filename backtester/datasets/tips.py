"""Reading a list of bets."""

import re
from dataclasses import dataclass
from math import isnan
from typing import Any

from backtester.datasets.files import Input
from backtester.datasets.merging.match_identity import MatchKey
from backtester.datasets.parsing.side_table import SideTable, read_side_tables
from backtester.errors import BacktestError
from backtester.market.selections import NAMES, selection_named

_SPELLINGS = {
    **{name: name for name in NAMES},
    **dict.fromkeys(("1", "h", "home-win"), "home"),
    **dict.fromkeys(("x", "d", "the-draw"), "draw"),
    **dict.fromkeys(("2", "a", "away-win"), "away"),
    "1x": "home-or-draw",
    "x2": "draw-or-away",
    "12": "home-or-away",
}
_WITH_LINE = re.compile(r"(over|under)\s*(\d[\d.,]*)(?: goals)?|(.+?)\s*([+-]\d[\d.,]*| 0)")


@dataclass(frozen=True)
class Tip:
    match: MatchKey
    selection: str
    line: float | None
    odds: float | None
    weight: float
    probability: float | None
    place: str


def _selection(text: str, match: MatchKey) -> tuple[str | None, float | None]:
    """Read `home`, `X2`, a team's name, `over 2.5`, or a side with its own line: `Leeds +0.5`."""
    text, sides = text.casefold().replace("−", "-"), {match[1]: "home", match[2]: "away"}
    if plain := sides.get(text) or _SPELLINGS.get(re.sub(r"[\s_]+", "-", text)):
        return plain, None
    found = _WITH_LINE.fullmatch(text)
    try:
        line = float((found[2] or found[4]).replace(",", ".")) if found else None
    except ValueError:
        return None, None
    if found is None or line is None or found[1]:
        return found and found[1], line
    side = str(_selection(found[3], match)[0]).removeprefix("handicap-")
    if side not in ("home", "away"):
        return None, None
    return f"handicap-{side}", line if side == "home" else 0 - line


def _optional(table: SideTable, column: str | None, prices: bool = False) -> list[float | None]:
    if column is None:
        return [None] * len(table)
    values = table.prices(column) if prices else table.numbers(column)
    return [None if isnan(value) else value for value in values.tolist()]


def _tips(table: SideTable) -> list[Tip]:
    backed = table.find("selection", "pick", "tip", "bet")
    if backed is None:
        raise BacktestError(f'{table.name} needs a column "selection" beside date, home and away.')
    staked, chance = table.find("stake", "weight", "units"), table.find("probability")
    lines, weights, chances = (_optional(table, c) for c in (table.find("line"), staked, chance))
    odds = _optional(table, table.find("odds", "price"), prices=True)
    tips = []
    for row, (match, text) in enumerate(zip(table.match_keys(), table.texts(backed), strict=True)):
        selection, line = _selection(text, match)
        if selection is None:
            names = ", ".join(NAMES)
            raise table.error(row, backed, f"is not a selection. Use a team's name or: {names}.")
        line, weight, probability = lines[row] if line is None else line, weights[row], chances[row]
        try:
            selection_named(selection, line)
        except BacktestError as error:
            raise table.error(row, backed, f"cannot have a line of {line:g}. {error}") from None
        if weight is not None and weight < 0:
            raise table.error(row, str(staked), "is not a stake, which is 0 or more.")
        if probability is not None and not 0 <= probability <= 1:
            raise table.error(row, str(chance), "is not a probability, which is from 0 to 1.")
        place = f"{table.place(row)}, {table.describe(row)}"
        weight = 1.0 if weight is None else weight
        tips.append(Tip(match, selection, line, odds[row], weight, probability, place))
    return tips


def read_tips(source: Input, **reading: Any) -> tuple[list[Tip], list[str]]:
    """The bets in a file, and the places of the rows that lack a date or two teams.

    The keywords are those of `read_side_tables`.
    """
    tables = read_side_tables(source, **reading)
    tips = [tip for table in tables for tip in _tips(table)]
    if not tips:
        raise BacktestError(f"{source} has no row with a date, two teams and a selection.")
    return tips, [fault.place for table in tables for fault in table.rows.faults]

"""What each row of a list is on, which even a column that we do not read may change."""

import re
from collections import defaultdict
from functools import cache, lru_cache

from backtester.datasets.bets.bet_cells import BetCells
from backtester.datasets.bets.recorded_bet import CASHED_OUT
from backtester.datasets.bets.slip_words import Understood, understood, with_sides
from backtester.datasets.parsing.formats.tables import shown
from backtester.datasets.parsing.headings import squash
from backtester.datasets.parsing.values.numbers import YES
from backtester.datasets.parsing.values.team_names import team_name
from backtester.market.selections import selection_named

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
_SHORTEST_WORD = 4  # a shorter cell, like 3 or yes, means nothing without its heading
_USUAL = {
    *("", "0", "000", "no", "n", "false", "all", "both", "main", "full", "game", "fullgame", "90"),
    *("regular", "regulartime", "normaltime", "prematch", "pregame", "football", "soccer"),
}


class RowSelections:
    """What each row bets on, as far as every word about that is understood."""

    def __init__(self, cells: BetCells, endings: list[str]) -> None:
        self._cells, self._endings, table = cells, endings, cells.table
        self._texts = cells.texts("selection")
        self._lines = list(zip(cells.lines("handicap"), cells.lines("line"), strict=True))
        self._names = cache(self._team_names)
        self.doubted: dict[str, list[str]] = defaultdict(list)  # places, by the column to blame
        # The columns that were not used, where they have anything to say about a selection.
        self._unread: dict[str, list[str]] = {}
        for column, heading in enumerate(table.header):
            if column not in cells.fields.values():
                texts, index = table.distinct(column)
                texts = list(map(team_name, texts))
                if _may_hold_line(heading) or any(_qualifier(heading, text) for text in texts):
                    self._unread[heading or f"{column + 1}"] = [texts[n] for n in index.tolist()]
        # A system called "Lay the draw" may be all that says which side its bets are on.
        if "system" in cells.fields and cells.fields.keys().isdisjoint(("side", "liability")):
            systems = cells.texts("system")
            if laying := set(filter(_says_lay, set(systems))):
                heading = table.header[cells.fields["system"]]
                self._unread[heading] = ["Lay" if name in laying else "" for name in systems]

    def _unstated(self, row: int, words: str) -> str:
        """The words, without those for what the row is known to be."""
        known = {
            "lay": self._cells.sides[row] == "lay",
            "free ?bet": self._cells.free[row],
            "cash(ed)? ?out": self._endings[row] == CASHED_OUT,
        }
        for pattern in (pattern for pattern, applies in known.items() if applies and words):
            words = re.sub(rf"\b{pattern}\b", "", words).strip()
        return words

    def _team_names(self, team: str) -> tuple[str, ...]:
        """Its name in the data first."""
        return tuple(dict.fromkeys((self._cells.reading.aliases.get(team.casefold(), team), team)))

    def read(self, row: int, event: tuple[str, str]) -> tuple[str, str, Understood | None, str]:
        """The teams' names in the data, the selection, and the row's own words for that."""
        text, market, lines = self._texts[row], self._cells.markets[row], self._lines[row]
        home, away = map(self._names, event)
        texts = (
            with_sides(self._names(text)[0], home, away),
            market and with_sides(market, home, away),
        )
        found = meant = understood(*texts, *lines) if all(event) else None
        for heading, cells in self._unread.items():
            words = self._unstated(row, _qualifier(heading, cells[row]))
            if meant and cells[row] and _may_hold_line(heading) and _lacks_line(meant):
                words = f"line {cells[row]}"
            if words and not (
                meant and _only_repeats(with_sides(words, home, away), meant, texts, lines)
            ):
                said = f"{heading} {cells[row]}" if len(cells[row]) < _SHORTEST_WORD else cells[row]
                found, market = None, f"{said} {market}".strip()
                if meant:
                    self.doubted[heading].append(
                        f'{self._cells.table.place(row)}: "{shown(cells[row])}"'
                    )
        text = " ".join([text, *(f"{line:g}" for line in lines if line is not None)]).strip()
        return home[0], away[0], found, f"{market}: {text}" if market and text else market or text


def _lacks_line(found: Understood) -> bool:
    return found.line is None and bool(selection_named(found.selection).market.lines)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold())


@lru_cache(2**14)
def _qualifier(heading: str, cell: str) -> str:
    """The part of a cell, or of the heading over a yes, that may qualify a selection."""
    if squash(cell) in _USUAL:
        return ""
    headed = _words(heading)
    if _QUALIFIES.intersection(headed) and {*headed} <= _QUALIFIES | _OTHER_WORDS:
        counts_legs = not {"legs", "folds", "selections"}.isdisjoint(headed)
        if counts_legs:
            return "" if cell in ("1", "1.0") else "multiple"
        return f"number {cell}" if cell.isdigit() else cell
    label = headed if squash(cell) in YES else _words(cell)
    return " ".join(_OTHER_MARKET.findall(" ".join(label))) if len(label) <= _LONGEST_LABEL else ""


def _says_lay(system: str) -> bool:
    return "lay" in _words(system)


def _may_hold_line(heading: str) -> bool:
    return bool(_HOLDS_A_LINE.search(heading.casefold()))


def _only_repeats(
    words: str, found: Understood, texts: tuple[str, str], lines: tuple[float | None, float | None]
) -> bool:
    """Whether a bet means the same with these words added to its market, as with "goals"."""
    selection, market = texts
    return understood(selection, f"{market} {words} ", *lines) == found

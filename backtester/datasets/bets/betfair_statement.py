"""Betfair's export of settled bets, whose nine columns are the same in every language."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import count
from unicodedata import normalize

import numpy as np

from backtester.datasets.bets.slip_words import understood, with_sides
from backtester.datasets.parsing.formats.tables import TextTable, tidy
from backtester.datasets.parsing.headings import squash
from backtester.datasets.parsing.values.team_names import split_event

_HEADER = (
    "placed settled home away selection market id side odds stake liability profit result book"
)
_ENGLISH = "placed settled description type odds stake liability profitloss status"
_CURRENCY = re.compile(r"\(.{1,4}\)$")
_STAMP = re.compile(r"(\d\d?)-([^\W\d]{3})[^\W\d]*\.?-(?:20)?(\d\d)( .*)?")
_MONTH_NAMES = (
    *("jan gen ene", "feb fev", "mar mär mrz", "apr abr", "may mag mai maj", "jun giu", "jul lug"),
    *("aug ago", "sep set", "oct ott out okt", "nov", "dec dic dez"),
)
_MONTHS = {name: n for n, names in enumerate(_MONTH_NAMES, start=1) for name in names.split()}
_LONGEST_NAME = 8  # in words


def statement_columns(header: list[str]) -> list[int]:
    """Where its nine columns are, or nothing if it is no statement.

    English ones are known by name. In any language, the sixth and the seventh name the currency.
    """
    header = [normalize("NFKC", cell) for cell in header]
    names = [squash(_CURRENCY.sub("", cell)) for cell in header]
    if set(english := _ENGLISH.split()) <= set(names):
        return list(map(names.index, english))
    units = [found and found[0] for found in map(_CURRENCY.search, header)]
    stake = next((column for column, unit in enumerate(units) if unit), 0)
    fits = 5 <= stake <= len(header) - 4 and units[stake] == units[stake + 1]
    return list(range(stake - 5, stake + 4)) if fits else []


def _iso(stamp: str) -> str:
    found = _STAMP.fullmatch(stamp)
    if not found or (month := _MONTHS.get(found[2].casefold())) is None:
        return stamp
    return f"20{found[3]}-{month:02}-{int(found[1]):02}{found[4] or ''}"


def _splits(rest: str) -> Iterator[tuple[str, str, str]]:
    """Each way to read "AWAY SELECTION-MARKET", in which only a space ends the team's name."""
    for hyphen in reversed(list(re.finditer(r"(?<! )-(?=[^\W\d])", rest))):
        words = rest[: hyphen.start()].split()
        for length in range(1, min(len(words), _LONGEST_NAME + 1)):
            yield " ".join(words[:length]), " ".join(words[length:]), rest[hyphen.end() :]


@lru_cache(2**15)
def _described(text: str) -> tuple[str, str, str, str] | None:
    """The teams, the selection and the market, where those make a bet that we understand."""
    home, rest = split_event(text)
    for away, *texts in _splits(rest):
        if understood(*(with_sides(each, [home], [away]) for each in texts)):
            return home, away, texts[0], texts[1]
    return None


def _guessed(text: str, teams: set[str]) -> tuple[str, str, str, str]:
    """Any other bet. Its away side is told from its selection by the file's other bets."""
    home, rest = split_event(text)
    known = [split for split in _splits(rest) if split[0] in teams]
    return (home, *max(known, key=lambda split: len(split[0]))) if known else (text, "", "", "")


def as_plain_list(table: TextTable, nine: list[int]) -> TextTable:
    """The statement under the usual headings of a list of bets. Its profits are gross."""
    cells = [[tidy(table.texts[n]) for n in column] for column in table.cells.T[nine].tolist()]
    placed, settled, descriptions, _, odds, stakes, liabilities, profits, results = cells
    texts, _, references = zip(*(text.partition(" | ") for text in descriptions), strict=True)
    bets = list(map(_described, texts))
    teams = {team for bet in bets if bet for team in bet[:2]}
    columns = [
        map(_iso, placed),
        map(_iso, settled),
        *zip(*(b or _guessed(t, teams) for b, t in zip(bets, texts, strict=True)), strict=True),
        (reference.rpartition(" ")[2] for reference in references),
        # "Lay" is translated, but only a lay has a liability.
        ("lay" if liability else "back" for liability in liabilities),
        *(odds, stakes, liabilities, profits, results),
        ["Betfair"] * len(table),
    ]
    numbers = defaultdict(count(1).__next__, {"": 0})
    grid = np.array([list(map(numbers.__getitem__, column)) for column in columns], np.int32).T
    return replace(table, header=_HEADER.split(), texts=list(numbers), cells=grid)

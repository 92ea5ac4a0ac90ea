"""Numbers and prices, however they are spelt."""

import re
import struct
from enum import IntEnum
from functools import lru_cache
from math import nan
from unicodedata import normalize

import numpy as np

from backtester.datasets.parsing.formats.tables import TextTable, tidy
from backtester.datasets.reading import OddsFormat
from backtester.market.arrays import Floats, Ints

_PLAIN = re.compile(r"[+-]?(\d{1,20}([.,]\d*)?|[.,]\d+)(e[+-]?\d{1,2})?")
_FRACTION = re.compile(r"(\d{1,5}) ?[/:-] ?([1-9]\d{0,4})")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([., '\u2019])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_EITHER_MARK = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_DECIMAL_MARK = re.compile(r"[+-]?\d*([.,])\d+")
_ACCOUNTANTS_NEGATIVE = re.compile(r"[£$€]? ?\(([£$€]? ?[\d.,]+ ?[£$€]?)\)|([\d.,]+)-")
_UNITS = re.compile(r" ?(r\$|[%£$€]) ?")
_DASHES = str.maketrans("−–\u2010\u2014", "----")
_PRICE = np.dtype([("value", float), ("spelling", np.uint8)])
_NOT_A_PRICE = -1
_LEAST_PERCENTAGE = 25  # in the middle of a column; few markets' prices are so long
YES, NO = {"true", "yes", "y", "t", "x"}, {"false", "no", "n", "f"}  # in a column of flags
_TRUTHS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


def _bare(text: str) -> str:
    text = normalize("NFKC", tidy(text)).lower().translate(_DASHES).lstrip("'")
    negative = _ACCOUNTANTS_NEGATIVE.fullmatch(text)
    return f"-{negative[1] or negative[2]}" if negative else text


@lru_cache(2**14)
def number(text: str) -> float:
    """A number too small to have thousands, with either decimal mark; NaN for anything else."""
    text = _bare(text)
    return float(text.replace(",", ".")) if _PLAIN.fullmatch(text) else nan


def small_numbers(table: TextTable, columns: int | list[int]) -> Floats:
    texts, index = table.distinct(columns)
    return np.array([number(text) for text in texts])[index]


def any_numbers(table: TextTable, column: int) -> Floats:
    """A user's own values, which may have thousands, a per cent sign, or be yes or no."""
    mark = _decimal_mark(table, column)

    def parse(text: str) -> float:
        text = _bare(text)
        if not text or text in _TRUTHS:
            return _TRUTHS.get(text, nan)
        scale = 100 if text.endswith("%") else 1
        text = _UNITS.sub("", text)
        either = _EITHER_MARK.fullmatch(text)
        if (grouped := _GROUPED.fullmatch(text)) and not (either and either[1] == mark):
            text = text.replace(grouped[1], "")
        if not _PLAIN.fullmatch(text):
            raise ValueError(text)
        return float(text.replace(",", ".")) / scale

    fault = f"in the column {table.header[column]} is not a number. Correct it, or leave it empty."
    values, index = table.parse(column, parse, fault)
    return np.array(values)[index]


def _decimal_mark(table: TextTable, column: int) -> str:
    """Whether 1,234 is over a thousand shows in the column's other values, or else the file's."""
    texts, index = table.distinct(column)
    texts = [_UNITS.sub("", _bare(text)) for text in texts]
    doubtful = {found[1]: n for n, t in enumerate(texts) if (found := _EITHER_MARK.fullmatch(t))}
    if not doubtful:
        return "."
    for evidence in (texts, table.texts):
        if len(marks := {mark for text in evidence if (mark := _mark_shown(text))}) == 1:
            return marks.pop()
    if "," not in doubtful and table.separator != ";":
        return "."
    raise table.error(
        int(np.isin(index, list(doubtful.values())).argmax()),
        column,
        "may be in thousands or have three decimals. Write it like 1234, or like 1.2340.",
    )


def _mark_shown(text: str) -> str | None:
    if _EITHER_MARK.fullmatch(text):
        return None
    if grouped := _GROUPED.fullmatch(text):
        return {",": ".", ".": ","}.get(grouped[1])
    decimal = _DECIMAL_MARK.fullmatch(text)
    return decimal[1] if decimal else None


class _Spelling(IntEnum):
    EMPTY = 0
    OTHER = 1
    DECIMAL = 2
    FRACTION = 3
    AMERICAN = 4
    WHOLE = 5  # 3 is a decimal price, or 3/1
    HUNDREDS = 6  # 150 is a decimal price, or +150 after a spreadsheet dropped its sign
    ZERO = 7  # which many files have where no price was offered


def _prices(texts: list[str]) -> tuple[Floats, Ints]:
    """Each text's decimal price, and how it was spelt."""
    parsed = np.frombuffer(b"".join(map(_packed_price, texts)), _PRICE)
    return parsed["value"].copy(), parsed["spelling"]


@lru_cache(2**14)
def _packed_price(text: str) -> bytes:
    """Bytes are joined into an array far more quickly than Python's numbers are."""
    return struct.pack("=dB", *_price(text))


def _price(text: str) -> tuple[float, _Spelling]:
    text = _bare(text)
    if text in ("evens", "evs", "even", "ev"):
        return 2, _Spelling.FRACTION
    if fraction := _FRACTION.fullmatch(text):
        above, below = map(int, fraction.groups())
        return (above + below) / below, _Spelling.FRACTION
    # Unsigned, 1,125 has three decimals; 1 000 and 1,000.0 can only be thousands.
    grouped = _GROUPED.fullmatch(text)
    if grouped and (text[0] + grouped[1] in ("+,", "-,") or not _EITHER_MARK.fullmatch(text)):
        text = text.replace(grouped[1], "")
    value = number(text)
    if abs(value) >= 100 and text[0] in "+-":
        return (value + 100) / 100 if value > 0 else (value - 100) / value, _Spelling.AMERICAN
    if value == 0:
        return 0, _Spelling.ZERO
    if not value > 0:
        return nan, _Spelling.OTHER if text else _Spelling.EMPTY
    if value % 1:
        return value, _Spelling.DECIMAL
    return value, _Spelling.HUNDREDS if value >= 100 else _Spelling.WHOLE


def typed_price(text: str) -> float:
    """One price by itself, in any spelling, as a decimal price; NaN for anything else."""
    return _price(text)[0]


def may_be_prices(table: TextTable, column: int, alone: bool) -> bool:
    """Whether a column is no flag, count or chance. One `alone` has no book to be checked by."""
    texts, index = table.distinct(column)
    values, spelling = (each[index] for each in _prices(texts))
    given = (spelling != _Spelling.EMPTY) & (spelling != _Spelling.ZERO)
    if not given.any():
        return True
    above_one = values[given & (values > 1)]
    if not alone:
        return bool(len(above_one) >= given.sum() / 2)
    if len(above_one) < 0.75 * given.sum():
        return False
    return not (np.median(above_one) >= _LEAST_PERCENTAGE and above_one.max() <= 100)


def prices(
    table: TextTable, columns: list[int], odds_format: OddsFormat | None, site: bool = False
) -> tuple[Floats, Ints]:
    """Distinct decimal prices and each cell's index into them: NaN if empty, -1 if no number."""
    texts, index = table.distinct(columns)
    values, spelling = _prices(texts)
    seen = set(spelling.tobytes())
    whole, hundreds = spelling == _Spelling.WHOLE, spelling == _Spelling.HUNDREDS
    if _Spelling.DECIMAL in seen and (site or odds_format is None):
        odds_format = "decimal"
    elif odds_format is None and _Spelling.AMERICAN in seen and not whole.any():
        odds_format = "american"
    elif odds_format is None:
        doubtful = (whole | hundreds) if _Spelling.FRACTION in seen else hundreds & ~whole.any()
        if doubtful.any():
            row, column = np.argwhere(doubtful[index])[0]
            other = "fractional" if _Spelling.FRACTION in seen else "american"
            fault = f"may be a decimal price or not. Pass --odds-format decimal or {other}."
            raise table.error(row, columns[column], fault)
    if odds_format == "fractional":
        values[whole | hundreds | (spelling == _Spelling.DECIMAL)] += 1
    elif odds_format == "american":
        values[hundreds] = (values[hundreds] + 100) / 100
    values[spelling == _Spelling.OTHER] = _NOT_A_PRICE
    return values, index

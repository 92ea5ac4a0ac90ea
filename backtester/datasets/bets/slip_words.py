"""From the words of a betting slip to a selection.

The words are brought to those that selections' own names are made of, and must then be exactly
one name's. So any market is read by its selections' names, and a word that is left over, as in
"win to nil", means that the bet is not understood.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from math import isnan, nan
from typing import NamedTuple

from backtester.errors import BacktestError
from backtester.market.selections import CODES, NAMES, SELECTIONS, selection_named

_WHOLE = {
    "1": "home",
    "h": "home",
    "x": "draw",
    "d": "draw",
    "2": "away",
    "a": "away",
    "1x": "home or draw",
    "x2": "draw or away",
    "12": "home or away",
}
# In order. Beside English are the words of Betfair's Italian, Portuguese and Spanish sites.
_SYNONYMS = [
    (re.compile(rf"(?<![^ ])(?:{pattern})(?![^ ])"), word)
    for word, pattern in {
        "htft": r"(?:ht|half ?time) (?:/ )?(?:ft|full ?time)",
        "total": r"over (?:/ )?under|under (?:/ )?over|mais / menos(?: de)?|más / menos(?: de)?"
        r"|o / u|ou|totals?|goal line|goals?|gols?|goles",
        "ht": r"half ?time|(?:first|1st) half|1h|primo tempo|intervalo|descanso",
        "dnb": r"draw no bet|rimborso in caso di pareggio|empate anula a aposta",
        "btts": r"both (?:teams )?(?:to )?score|bts|entrambe le squadre a segno|ambos marcam",
        "handicap": r"asian handicap|handicap asi[aá]tico|ah|asian|spreads?",
        "score": r"(?:correct|exact) score|cs|risultato esatto|placar correto|resultado correcto",
        "or": r"double chance|dc|doppia chance|chance dupla|doble oportunidad",
        "result": r"match odds|1x2|winner|(?:to )?win|wdw|esito finale|resultado(?: da partida)?"
        r"|probabilidades|cuotas de partido|money ?line|ml|h2h",
        "corners": r"corner",
        "draw": r"tie|pareggio|(?:o )?empate",
        "over": r"o|mais de|más de",
        "under": r"u|menos de",
        "yes": r"sì|sí|sim",
        "no": r"não",
        "": r"full ?time|ft|match|at|the|any|team|single|straight",
    }.items()
]
_FRAMING = {"total", "result"}  # they say what kind of market it is, and are in no name
_SCORE = re.compile(r"(?<![^ ])(\d) ?[-:] ?(\d)(?![^ ])")
_NUMBER = r"[+-]?\d+(?:[.,]\d+)?"
# A line, or the two that a quarter line is split over. A comma beside a point is no decimal mark.
_BETWEEN_LINES = r" ?[&/] ?|, |,(?=[+-]|\d+\.\d)|(?<=\.\d),"
_LINE = re.compile(rf"(?<![^ ])([ou]?)({_NUMBER})(?:(?:{_BETWEEN_LINES})({_NUMBER}))?(?![^ ])")
_SPACED = str.maketrans({**dict.fromkeys("_()[]?@", " "), "/": " / ", "−": "-", "–": "-"})


class Understood(NamedTuple):
    selection: str
    line: float | None  # a handicap's is the home side's


@lru_cache(2**14)
def _spaced(text: str) -> str:
    text = re.sub(r"(?<!\d)([,:])", r" \1", text)
    return f" {' '.join(text.casefold().translate(_SPACED).split())} "


def _line(first: str, second: str) -> float:
    """The middle of a split line, whose one sign is that of both: -0.5/1 is -0.75."""
    if first[0] == "-" and second[:1].isdigit():
        second = f"-{second}"
    one, other = (float(text.replace(",", ".")) for text in (first, second or first))
    return (one + other) / 2 + 0.0 if abs(one - other) in (0, 0.5) else nan


def written_line(text: str) -> float | None:
    """The line in a cell of its own."""
    if not (text := _spaced(text).strip().lstrip("'")):
        return None
    found = _LINE.fullmatch("0" if text == "pk" else text)
    if not found or isnan(line := _line(found[2], found[3] or "")):
        raise ValueError(text)
    return line


@lru_cache(2**14)
def _words(text: str) -> tuple[tuple[str, ...], tuple[float, ...]]:
    """The words in our own spelling, and the lines."""
    text = _WHOLE.get(text.strip(), text)
    text = re.sub(r"(?<=[^\W\d])-(?=\w)(?![\d.,]+ )|(?<=over)(?=\d)|(?<=under)(?=\d)", " ", text)
    text = _SCORE.sub(r"\1to\2", text.replace("score-", "score "))
    text = re.sub(r" 90 min\w*", "", text)
    text = re.sub(r" (3|three)[- ]way ", " 1x2 ", text)
    lines = tuple(_line(first, second) for _, first, second in _LINE.findall(text))
    text = " ".join(_LINE.sub(r"\1", text).split())
    text = re.sub(r"[,:]", " ", text).replace("  ", " ")
    for pattern, word in _SYNONYMS:
        text = pattern.sub(word, text)
    return tuple(word for word in text.split() if word != "-"), lines


_NAMED = {frozenset(_words(_spaced(name))[0]) - _FRAMING: name for name in NAMES}


def with_sides(text: str, home: Iterable[str], away: Iterable[str]) -> str:
    """The text with "home" and "away" for the teams, each of which may have several names."""
    text = _spaced(text)
    # A mark first, as a team may be called "Home Farm".
    named = [(spaced, " \1 ") for spaced in map(_spaced, home) if spaced in text]
    named += [(spaced, " \2 ") for spaced in map(_spaced, away) if spaced in text]
    if not named:
        return text
    for name, mark in sorted(named, key=lambda pair: -len(pair[0])):
        text = text.replace(name, mark)
    return text.replace("\1", "home").replace("\2", "away")


@lru_cache(2**14)
def understood(
    selection: str, market: str = "", own_line: float | None = None, home_line: float | None = None
) -> Understood | None:
    """What some texts from `with_sides` bet on, or None.

    A line in the texts, or `own_line`, is that of the side that is picked.
    """
    (picked, lines), (framing, more) = _words(selection), _words(market)
    words, written = {*picked, *framing}, {*lines, *more}
    if "or" in words:
        words.discard("/")
    if not picked or len(written) > 1 or picked.count("home") > 1 or picked.count("away") > 1:
        return None
    lined = bool(written or own_line or home_line)
    implied = [""]
    if any(word[0].isdigit() or word == "other" for word in picked):
        implied = ["score"]
    elif words == {"btts"}:
        implied = ["yes"]
    elif not framing and "result" not in words and (lined or 0 in (own_line, home_line)):
        implied = ["handicap", ""]
    found = (_NAMED.get(frozenset({*words, word} - _FRAMING - {""})) for word in implied)
    if (name := next(filter(None, found), None)) is None:
        return None
    limits = SELECTIONS[CODES[name]].market.lines
    if "total" in words and not (limits and limits.least >= 0):
        return None
    if limits is None:
        return None if lined else Understood(name, None)
    line = next(iter(written), own_line)
    if line is not None and limits.least < 0 and "away" in words:
        line = 0 - line
    try:
        line = selection_named(name, home_line if line is None else line).line
    except BacktestError:
        return None
    return None if "result" in words else Understood(name, line)

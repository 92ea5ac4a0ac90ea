"""Reading a rule's text into a bet and the syntax tree of a condition. Nothing is executed."""

from __future__ import annotations

import ast
import re
import warnings
from dataclasses import dataclass

from backtester.engine.bets import Bet
from backtester.errors import BacktestError
from backtester.market.selections import SIDES, selection_named

LONGEST = 4000  # characters
DEEPEST = 100  # levels of the syntax tree
QUOTED = r""""[^"]*"|'[^']*'"""
_EXAMPLE = "back away if losing_run_away >= 2 and odds_away > 3"
_WHOM = 'The condition says whom: back home if home == "Roma", or if odds_home < odds_away.'
_SHOWN = 36  # characters on each side of a mistake
_IF = re.compile(r"(?<![\w-])if\b", re.IGNORECASE)
# What people write that Python does not read, and what to write in its place.
_HINTS = {
    r"=[<>]|≥|≤": "Write >= or <=.",
    r"<>|≠": "Write !=.",
    r"(?<![<>=!])=(?!=)(?![^()]*\))": "Write == to compare.",
    r"&+|\|+|!(?!=)|\b(AND|And|OR|Or|NOT|Not|IN)\b": "Write and, or, not or in, in lower case.",
    r"[“”‘’]": 'Write straight quotes, like "E0".',  # noqa: RUF001
    r"\d%": "Write a share as a number, like 0.5.",
    r"\bbetween\b": "Write a range like 2 <= odds_home < 3.",
}


class RuleError(BacktestError):
    """A mistake in a rule, with its place marked."""


def marked(text: str, start: int, end: int, message: str) -> str:
    """A message, then the part of the rule that it is about, underlined."""
    first, last = max(start - _SHOWN, 0), min(end, start + _SHOWN) + _SHOWN
    before = text[first:start]
    if first > 0:
        before = f"…{before}"
    line = before + text[start:last]
    if last < len(text):
        line += "…"
    return f"{message}\n  {line}\n  {' ' * len(before)}{'^' * max(min(end, last) - start, 1)}"


@dataclass(frozen=True, eq=False)
class Parsed:
    text: str
    bet: Bet | None
    condition: ast.expr | None  # None for a rule that always bets
    start: int  # of the condition, in the text

    def about(self, node: ast.expr, message: str) -> str:
        """A message with a part of the condition marked."""
        source = self.text[self.start :].encode()  # the tree counts bytes
        start, end = (len(source[:n].decode()) for n in (node.col_offset, node.end_col_offset))
        return marked(self.text, self.start + start, self.start + end, message)


def _bet(text: str, end: int) -> Bet:
    words = list(re.finditer(r"\S+", text[:end]))

    def mistake(place: int, message: str) -> RuleError:
        span = words[place].span() if place < len(words) else (end, end)
        return RuleError(marked(text, *span, message))

    side, selection, line, *_ = [word[0].lower() for word in words] + ["", "", ""]
    if side not in SIDES:
        raise mistake(0, f"A rule begins with back or lay, like: {_EXAMPLE}")
    if not selection:
        raise mistake(1, f"Say what to {side}, like: {side} home")
    try:
        name = selection_named(selection.replace("_", "-")).name
    except BacktestError as error:
        raise mistake(1, f"{error} {_WHOM}" if selection.isalpha() else str(error)) from None
    if len(words) > (stray := 3 if re.fullmatch(r"[+-]?\d*\.?\d+", line) else 2):
        raise mistake(stray, 'A line like 2.5 may follow the selection, and then comes "if".')
    at = float(line) if line else None
    if name in ("home", "away") and at is not None and line[0] in "+-":  # as on a slip
        name, at = f"handicap-{name}", at if name == "home" else 0 - at
    elif name in ("home", "away") and at is not None:
        raise mistake(2, f"Give a handicap its sign, like: {side} {name} +{line}")
    try:
        return Bet(name, line=at, side=side)
    except BacktestError as error:
        raise mistake(2, str(error)) from None


def _depth(tree: ast.AST) -> int:
    depth, level = 0, [tree]
    while level:
        depth, level = depth + 1, [child for node in level for child in ast.iter_child_nodes(node)]
    return depth


def _syntax_error(text: str, start: int, error: SyntaxError) -> RuleError:
    unquoted = re.sub(QUOTED, lambda quoted: "_" * len(quoted[0]), text)
    for pattern, hint in _HINTS.items():
        if found := re.compile(pattern).search(unquoted, start):
            return RuleError(marked(text, *found.span(), f"This cannot be read. {hint}"))
    place = min(start + error.offset - 1, len(text)) if error.offset else len(text)
    why = re.split(r"[.(] (?=[A-Z])| \(detected", error.msg)[0]
    message = f"This cannot be read: {why}. A rule looks like: {_EXAMPLE}"
    return RuleError(marked(text, place, place, message))


def _condition(text: str, start: int) -> ast.expr:
    too_deep = RuleError(f"The rule has over {DEEPEST} levels of brackets or sums. Simplify it.")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text[start:], mode="eval").body
    except SyntaxError as error:
        raise _syntax_error(text, start, error) from None
    except (RecursionError, MemoryError):
        raise too_deep from None
    if _depth(tree) > DEEPEST:
        raise too_deep
    return tree


def parse(text: str, with_bet: bool = True) -> Parsed:
    """Without a bet, the text is a condition or a sum alone."""
    if len(text) > LONGEST:
        raise RuleError(f"A rule has at most {LONGEST:,} characters, and this has {len(text):,}.")
    if strange := re.search(r"[\x00-\x1f\ud800-\udfff]", text):
        raise RuleError(f"A rule is plain text, and this one holds {strange[0]!a}. Retype it.")
    if not with_bet:
        return Parsed(text, None, _condition(text, 0), 0)
    if not (word := _IF.search(text)):
        return Parsed(text, _bet(text, len(text)), None, len(text))
    start = len(text) - len(text[word.end() :].lstrip())
    return Parsed(text, _bet(text, word.start()), _condition(text, start), start)

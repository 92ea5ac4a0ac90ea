"""Reading a rule's text into its bets and the syntax trees of its clauses. Nothing is executed."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from backtester.engine.bets import MOST_LEGS
from backtester.strategies.rules.mistakes import EXAMPLE, RuleError, marked
from backtester.strategies.rules.selections import Variant, variants_of
from backtester.strategies.rules.typed_forms import DIRECTION, QUOTED, as_python, straight_quotes

LONGEST = 4000  # characters
DEEPEST = 100  # levels of the syntax tree
# The clauses, in the order in which they come.
_CLAUSES = {
    "if": r"if\b",
    "top": r"top\s+(?P<count>-?[.\d]+)(?P<per_day>\s+(?:per|a|each)\s+day)?(?P<by>\s+by\b)?",
    "multiple": r"as\s+(?:an?\s+)?(?:multiple|accumulator|acca|(?P<named>double|treble))\b",
    "probability": r"with\s+probability\b",
}
_SIZES = {"double": "2", "treble": "3"}
_CLAUSE = re.compile(
    rf"{QUOTED}|(?<![\w-])(?:{'|'.join(f'(?P<{n}>{each})' for n, each in _CLAUSES.items())})\s*",
    re.IGNORECASE,
)
# Before what `top` ranks by. Before a keyword or a sign, the same word is a column's name.
_DIRECTION = re.compile(
    rf"{DIRECTION}\s*(?!(?:and|or|not|in|is|between)\b)(?=[\w(.])", re.IGNORECASE
)
_AND = re.compile(rf"{QUOTED}|(\band\b|&&?)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Expression:
    """A condition or a sum, with the rest of its rule round it for messages."""

    tree: ast.expr
    source: str  # as Python reads it
    before: str = ""
    after: str = ""
    typed: str = ""  # as the user wrote it

    def about(self, node: ast.expr, message: str) -> str:
        """A message with a part of the expression marked."""
        source = self.source.encode()  # the tree counts bytes
        start, end = (len(source[:n].decode()) for n in (node.col_offset, node.end_col_offset))
        text, first = self.before + self.source + self.after, len(self.before)
        return marked(text, first + start, first + end, message)


class Top(NamedTuple):
    size: int
    per_day: bool
    by: Expression
    as_multiple: bool


@dataclass(frozen=True, eq=False)
class Parsed:
    variants: tuple[Variant, ...]
    condition: Expression | None = None  # None for a rule that always bets
    top: Top | None = None
    probability: Expression | None = None


def _depth(tree: ast.AST) -> int:
    depth, level = 0, [tree]
    while level:
        depth, level = depth + 1, [child for node in level for child in ast.iter_child_nodes(node)]
    return depth


def _checked(text: str) -> str:
    if len(text) > LONGEST:
        raise RuleError(f"A rule has at most {LONGEST:,} characters, and this has {len(text):,}.")
    if strange := re.search(r"[\x00-\x1f\ud800-\udfff]", text):
        raise RuleError(f"A rule is plain text, and this one holds {strange[0]!a}. Retype it.")
    return straight_quotes(text)


def _expression(text: str, start: int, end: int) -> Expression:
    before, source, after = text[:start], as_python(text[start:end]).lstrip(), text[end:]
    too_deep = RuleError(f"The rule has over {DEEPEST} levels of brackets or sums. Simplify it.")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, mode="eval").body
    except SyntaxError as error:
        place = start + (min(error.offset - 1, len(source)) if error.offset else len(source))
        why = re.split(r"[.(] (?=[A-Z])| \(detected", error.msg)[0]
        message = f"This cannot be read: {why}. A rule looks like: {EXAMPLE}"
        raise RuleError(marked(before + source + after, place, place, message)) from None
    except (RecursionError, MemoryError):
        raise too_deep from None
    if _depth(tree) > DEEPEST:
        raise too_deep
    return Expression(tree, source, before, after, text[start:end])


def parse_expression(text: str) -> Expression:
    """A condition or a sum alone."""
    return _expression(text := _checked(text), 0, len(text))


def _clauses(text: str) -> dict[str, tuple[re.Match[str], int]]:
    """The opening words of each clause that the rule has, and where that clause ends."""
    named = [(n, found) for found in _CLAUSE.finditer(text) for n in _CLAUSES if found[n]]
    for (earlier, _), (later, found) in pairwise(named):
        if [*_CLAUSES].index(later) <= [*_CLAUSES].index(earlier):
            order = "Each clause comes once, in this order: if, top, as multiple, with probability."
            raise RuleError(marked(text, *found.span(later), order))
    ends = [*(found.start() for _, found in named[1:]), len(text)]
    return {name: (found, end) for (name, found), end in zip(named, ends, strict=False)}


def _top(text: str, found: re.Match[str], end: int, as_multiple: bool) -> Top:
    least, most = (2, MOST_LEGS) if as_multiple else (1, 10_000)
    if not (found["count"].isdigit() and least <= int(found["count"]) <= most):
        message = f"This is a whole number from {least} to {most:,}."
        raise RuleError(marked(text, *found.span("count"), message))
    if not found["by"]:
        message = "Say what to rank by, like: top 3 by elo_gap, or top 3 by lowest odds"
        raise RuleError(marked(text, *found.span("top"), message))
    direction = _DIRECTION.match(text, found.end(), end)
    by = _expression(text, (direction or found).end(), end)
    if direction and direction["lowest"]:
        by = replace(by, tree=ast.copy_location(ast.UnaryOp(ast.USub(), by.tree), by.tree))
    return Top(int(found["count"]), bool(found["per_day"]), by, as_multiple)


def _with_if(text: str) -> str:
    return re.sub(r"(?i)\b(if|when|where)\b", "if", _checked(text), count=1)


def parse(text: str) -> Parsed:
    clauses = _clauses(text := _with_if(text))
    variants = variants_of(text, min((c.start() for c, _ in clauses.values()), default=len(text)))
    if "multiple" in clauses:
        found, end = clauses["multiple"]
        if "top" not in clauses or variants[0].bets[1:] or text[found.end() : end]:
            message = "A multiple is of backs or lays, like: back home top 3 by -odds as multiple"
            raise RuleError(marked(text, found.start(), end, message))
        size = _SIZES.get((found["named"] or "").lower())
        if size and size != clauses["top"][0]["count"]:
            raise RuleError(marked(text, *found.span("named"), f"That takes top {size}."))
    condition, probability = (
        _expression(text, clauses[name][0].end(), clauses[name][1]) if name in clauses else None
        for name in ("if", "probability")
    )
    top = _top(text, *clauses["top"], "multiple" in clauses) if "top" in clauses else None
    return Parsed(variants, condition, top, probability)


def _reads_as(text: str, tree: ast.expr) -> bool:
    try:
        return ast.dump(parse_expression(text).tree) == ast.dump(tree)
    except RuleError:
        return False


def _parts(condition: Expression) -> list[str]:
    """The parts that `and` joins, as they were typed."""
    tree, typed = condition.tree, condition.typed.strip()
    if not (isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And)):
        return [typed]
    parts, start = list[str](), 0
    for joint in _AND.finditer(typed):  # one may be in brackets, or belong to `between`
        part = typed[start : joint.start()].strip()
        if joint[1] and _reads_as(part, tree.values[len(parts)]):
            parts, start = [*parts, part], joint.end()
    if not parts and typed.startswith("(") and _reads_as(typed[1:-1], tree):
        return _parts(parse_expression(typed[1:-1]))
    return [*parts, typed[start:].strip()]


class RuleText(NamedTuple):
    """A rule in its parts, each as it was typed."""

    bet: str
    conditions: Sequence[str]  # that `and` joins
    rest: str  # the later clauses

    @classmethod
    def of(cls, text: str) -> RuleText:
        condition, clauses = parse(text).condition, _clauses(text := _with_if(text))
        starts = {name: found.start() for name, (found, _) in clauses.items()}
        later = min((at for name, at in starts.items() if name != "if"), default=len(text))
        bet = text[: starts.get("if", later)].strip()
        return cls(bet, _parts(condition) if condition else [], text[later:])

    def __str__(self) -> str:
        parts = map(_beside_others, self.conditions) if self.conditions[1:] else self.conditions
        joined = " and ".join(parts)
        return " ".join(filter(None, [self.bet, joined and f"if {joined}", self.rest]))


def _beside_others(part: str) -> str:
    """In brackets, if `and` would bind to only a piece of it."""
    both = parse_expression(f"{part} and 1").tree
    return part if isinstance(both, ast.BoolOp) and isinstance(both.op, ast.And) else f"({part})"


def without_each_condition(text: str) -> list[tuple[str, str]]:
    """Each part of a rule's condition that `and` joins, and the rule without that part."""
    parts = (rule := RuleText.of(text)).conditions
    return [
        (part, str(rule._replace(conditions=[*parts[:n], *parts[n + 1 :]])))
        for n, part in enumerate(parts)
    ]

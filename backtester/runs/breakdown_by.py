"""What a breakdown is by, as a user types it, and the grouping of bets that follows."""

from __future__ import annotations

import ast
import calendar
import re
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from itertools import pairwise
from keyword import iskeyword
from math import isfinite
from typing import NamedTuple

import numpy as np

from backtester.analysis.breakdowns import BREAKDOWNS
from backtester.analysis.groupings import Grouping, bands, by_column
from backtester.analysis.ledger import Ledger
from backtester.analysis.records import LEG_NAMES, about_matches
from backtester.errors import BacktestError, unknown
from backtester.market.arrays import Floats
from backtester.market.offers import Offers
from backtester.strategies.rules.bet_values import BetValues
from backtester.strategies.rules.mistakes import RuleError
from backtester.strategies.rules.names import Labels
from backtester.strategies.rules.parsing import parse_expression
from backtester.strategies.rules.typed_forms import QUOTED, straight_quotes

MONTH_OF_YEAR = "month_of_year"
_OWN = (*BREAKDOWNS, "strategy", MONTH_OF_YEAR)  # the names that are not a rule's
_COMMA = re.compile(rf"{QUOTED}|[][(){{}},]")
_CUTS = re.compile(r"""(.*):([^:"']*)""")
_NUMBER = re.compile(r"\s*[+-]?[\d.]+(e[+-]?\d+)?\s*%?\s*")
_WORD = re.compile(rf"{QUOTED}|\b(?:True|False|None)\b|(\w+)")
_OTHER_NAMES = {"system": "strategy", "month_of_the_year": MONTH_OF_YEAR}

ValuesOf = Callable[[Ledger], BetValues]


def _spelled(name: str) -> str:
    """In lower case, as features are. A heading like "Rain MM" is the feature rain_mm."""
    name = _WORD.sub(lambda found: found[0].lower() if found[1] else found[0], name)
    joined = re.sub(r"[\s-]+", "_", name)
    if (own := _OTHER_NAMES.get(joined, joined)) in _OWN:
        return own
    try:
        parse_expression(name)
    except RuleError:
        if "-" in name or not joined.isidentifier() or any(map(iskeyword, name.split())):
            raise
        return joined
    return name


class By(NamedTuple):
    name: str  # one of the ledger's own breakdowns, or an expression of a rule
    cuts: tuple[float, ...] = ()

    @classmethod
    def of(cls, typed: str) -> By:
        name, cuts = found.groups() if (found := _CUTS.fullmatch(typed)) else (typed, None)
        if not (name := name.strip()):
            raise BacktestError("Say what to break the bets down by, like season or elo_gap.")
        return cls(_spelled(name), () if cuts is None else _cuts(name, cuts))

    def __str__(self) -> str:
        cuts = ",".join(f"{cut:.12g}" for cut in self.cuts)
        return f"{self.name}:{cuts}" if cuts else self.name

    def grouping(self, ledger: Ledger, values_of: ValuesOf, whole: Ledger) -> Grouping:
        """`whole` has the ledger's bets and perhaps more, and decides where numbers are cut."""
        if self.name == "price":
            return Grouping.of_bets(*bands(ledger["odds"], self.cuts, whole["odds"]))
        if self.name == MONTH_OF_YEAR and not self.cuts:
            months = ledger["date"].astype("datetime64[M]").astype(int) % 12
            return Grouping.of_bets(calendar.month_name[1:], months)
        if self.name in _OWN and not self.cuts:
            return by_column(ledger, self.name)
        values = self.values(values_of(ledger))
        if isinstance(values, Labels):
            return Grouping.of_legs(ledger, values.labels, values.places)
        sample = values if whole is ledger else np.asarray(self.values(values_of(whole)))
        return Grouping.of_legs(ledger, *bands(values, self.cuts, sample))

    def values(self, bets: BetValues) -> Floats | Labels:
        """The expression's value for each leg."""
        is_month = self.name in ("month", MONTH_OF_YEAR)
        is_text = BacktestError(f"{self.name} is text, and only numbers are cut: leave out the :")
        if self.name in _OWN and not is_month:
            raise is_text
        expression = parse_expression("month" if is_month else self.name)
        try:
            values = bets.values(expression)
        except RuleError:
            if self.name.isidentifier() and get_close_matches(self.name, _OWN, cutoff=0.85):
                raise unknown("breakdown by", self.name, _OWN) from None
            raise
        if isinstance(values, Labels):
            if self.cuts:
                raise is_text
        elif _is_condition(expression.tree) and not self.cuts:
            return Labels.of("answer", ("no", "yes"), values)
        return values


def _is_condition(tree: ast.expr) -> bool:
    is_negation = isinstance(tree, ast.UnaryOp) and isinstance(tree.op, ast.Not)
    return is_negation or isinstance(tree, ast.Compare | ast.BoolOp)


def _cuts(name: str, typed: str) -> tuple[float, ...]:
    try:
        each = (cut.strip() for cut in typed.split(","))
        cuts = tuple(float(cut[:-1]) / 100 if cut.endswith("%") else float(cut) for cut in each)
    except ValueError:
        cuts = ()
    if not (cuts and all(map(isfinite, cuts)) and all(a < b for a, b in pairwise(cuts))):
        raise BacktestError(
            f'"{typed}" cannot cut {name} into bands. Give rising numbers, like odds:1.5,2,3.'
        )
    return cuts


def listed(typed: str | Iterable[str]) -> list[By]:
    """The breakdowns in texts like "league,odds:1.5,2,form_points_home(3)"."""
    parts: list[str] = []
    for text in map(straight_quotes, [typed] if isinstance(typed, str) else typed):
        depth, commas = 0, [-1]
        for mark in _COMMA.finditer(text):
            depth += (mark[0] in ("(", "[", "{")) - (mark[0] in (")", "]", "}"))
            if mark[0] == "," and not depth:
                commas.append(mark.start())
        for start, end in pairwise([*commas, len(text)]):
            part = text[start + 1 : end]
            if start < 0 or not _NUMBER.fullmatch(part):
                parts.append(part)
            elif _CUTS.fullmatch(parts[-1]):
                parts[-1] += f",{part}"
            else:
                raise BacktestError(f'In "{text}", put a colon before the cuts: odds:1.5,2,3.')
    return list(map(By.of, parts))


def each_of(typed: str | Iterable[str]) -> list[str]:
    """The same as texts, each once."""
    return list(dict.fromkeys(map(str, listed(typed))))


def with_usual(asked: Iterable[str]) -> list[str]:
    """The breakdowns that a full report has, then any others that were asked for."""
    return list(dict.fromkeys([*BREAKDOWNS, *asked]))


def grid_of(typed: str | Iterable[str]) -> str:
    """The text of a breakdown by two things at once."""
    both = listed(typed)
    if len(both) != 2 or both[0].name == both[1].name:
        given = ",".join(map(str, both))
        raise BacktestError(f'A grid crosses two things, like league,season, and not "{given}".')
    return ",".join(map(str, both))


def grouping(what: str, ledger: Ledger, values_of: ValuesOf, whole: Ledger) -> Grouping:
    """By one thing, or by two as a grid."""
    first, *more = (each.grouping(ledger, values_of, whole) for each in listed(what))
    if len(more) > 1:
        raise BacktestError(f'A breakdown is by one thing, or two as a grid, and not "{what}".')
    return first.crossed(more[0]) if more else first


def check(names: Sequence[str], offers: Offers) -> None:
    """Refuse a breakdown that these matches cannot give, before a run is spent on it."""
    none = np.empty(0, int)
    table = about_matches(offers, none, {"selection": none, "odds": np.empty(0)}, **LEG_NAMES)
    for each in listed(names):
        if each.name not in _OWN or (each.cuts and each.name != "price"):
            each.values(BetValues(Ledger(table.columns, table.names), offers, slippage=0))

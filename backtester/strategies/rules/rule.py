"""A rule as a strategy."""

from __future__ import annotations

import re
from collections.abc import Mapping
from math import isfinite
from typing import Any, Self

from backtester.engine.parameters import OwnParameters
from backtester.engine.strategy import ColumnStrategy, Selected
from backtester.errors import BacktestError, unknown
from backtester.market.arrays import Bools
from backtester.market.offers import Offers
from backtester.market.seasons import Seasons
from backtester.market.wording import in_words
from backtester.strategies.rules.choice import Choice
from backtester.strategies.rules.mistakes import RuleError, marked
from backtester.strategies.rules.parsing import LONGEST, parse
from backtester.strategies.rules.typed_forms import DIRECTION, QUOTED

_PARAMETER = re.compile(rf"{QUOTED}|\{{\s*([A-Za-z_]\w*)\s*\}}")
# A parameter's text is quoted after any of these. Elsewhere it is a selection or a feature.
_BEFORE_TEXT = re.compile(
    rf"\b(if|when|where)\b(?!.*\b(by(\s+{DIRECTION})?|probability)\s+-?$)|=\s*$", re.IGNORECASE
)
_HANDICAP_AWAY = re.compile(r"\bhandicap[ _-]+away\b", re.IGNORECASE)
_VALUE = re.compile(rf"{QUOTED}|\{{\w+\}}|(?<![\w.-])[+-]?\d*\.?\d+")


def shape_of(rule: str) -> str:
    """A rule without its numbers and quoted text, which are to it as parameters are to a class."""
    return re.sub(r"_(,_)+", "_", _VALUE.sub("_", rule.lower()).replace(" ", ""))


class Rule(ColumnStrategy, OwnParameters):
    """Bets wherever its condition holds. `{name}` in its text is a parameter."""

    def __init__(
        self, text: str, name: str = "", values: Mapping[str, Any] | None = None, place: str = ""
    ) -> None:
        """`place` says where it was read from, for errors."""
        self.template, self.name, self.place = re.sub(r"\s", " ", text).strip(), name, place
        self.values = dict(values or {})
        found = _PARAMETER.findall(self.template[: LONGEST + 1])
        parameters = dict.fromkeys(filter(None, found))
        for key, value in self.values.items():
            if key not in parameters:
                error = unknown("parameter of the rule called", key, parameters)
                raise BacktestError(f"{error} A rule's parameters stand in braces, like {{{key}}}.")
            if not (isinstance(value, str) or (isinstance(value, int | float) and isfinite(value))):
                raise BacktestError(f"{key} is a number or text, and {value!r} is neither.")
        self.text = _PARAMETER.sub(self._filled, self.template)
        try:
            self._parsed = parse(self.text) if parameters.keys() <= self.values.keys() else None
        except RuleError as error:
            raise RuleError(f"{place}{error}") from None

    def _filled(self, found: re.Match[str]) -> str:
        if found[1] not in self.values:
            return found[0]
        value = self.values[found[1]]
        is_text = isinstance(value, str) and _BEFORE_TEXT.search(found.string[: found.start()])
        return repr(value) if is_text else str(value)

    def with_values(self, values: Mapping[str, Any]) -> Self:
        return type(self)(self.template, self.name, {**self.values, **values}, self.place)

    @property
    def title(self) -> str:
        """The rule's name in reports."""
        given = ",".join(f"{key}={value}" for key, value in self.values.items())
        return f"{self.name}:{given}".removesuffix(":") if self.name else self.text

    @property
    def source(self) -> str:
        return f"{self.name}: {self.text}\n" if self.name else f"{self.text}\n"

    def choice(self, offers: Offers, on_offer: Bools) -> Choice:
        if self._parsed is None:
            lacking = next(each for each in _PARAMETER.finditer(self.text) if each[1])
            fix = f"Sweep it with --param {lacking[1]}=1,2,3, or end with :{lacking[1]}=2."
            message = f"The parameter {lacking[1]} has no value. {fix}"
            raise RuleError(marked(self.text, *lacking.span(), message))
        return Choice.of(self._parsed, offers, on_offer)

    def select(self, offers: Offers, on_offer: Bools, seasons: Seasons | None) -> Selected:
        try:
            selected = (choice := self.choice(offers, on_offer)).selected()
        except BacktestError as error:
            raise type(error)(f"{self.place}{error}") from None
        notes = choice.notes(on_offer)
        for bet in choice.rule.variants[0].bets:
            if bet.line and bet.selection == "handicap-away" and _HANDICAP_AWAY.search(self.text):
                said = in_words(bet.selection, bet.line, "back", "home", "away")
                notes.append(f"Its line is the home side's, so this is {bet.side} {said}.")
        for text in dict.fromkeys(notes):
            self.note(text)
        return selected

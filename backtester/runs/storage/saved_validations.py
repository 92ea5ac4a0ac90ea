"""The saved validations of a strategy."""

import json
import re
from collections.abc import Hashable
from typing import NamedTuple

from backtester.runs.scope import Scope
from backtester.runs.settings import Settings
from backtester.runs.storage.runs_format import FILE, MIGRATIONS
from backtester.runs.storage.sqlite import sql_transaction

_RULE = re.compile(r'(?:[^:"=]+: )?((?:back|lay|dutch) .*)', re.IGNORECASE)
_QUERY = """SELECT name, source, scope, settings, stake, bets, roi, id FROM runs
    WHERE json_extract(scope, '$.validation') AND roi IS NOT NULL ORDER BY id"""


class Validation(NamedTuple):
    scope: Scope
    settings: Settings
    stake: str
    bets: int
    roi: float
    run: int

    @property
    def in_words(self) -> str:
        return (
            f"In validation on {self.scope.describe()}, at {self.settings.source} prices and "
            f"{self.stake}, it returned {self.roi:+.1%} on {self.bets:,} bets."
        )

    def __str__(self) -> str:
        return f"{self.in_words} Go by that verdict: backtest show {self.run}"


def _identity(name: str, source: str) -> Hashable:
    """Rules are known by their text, under any name; a class by its code and its parameters."""
    rules = [_RULE.fullmatch(line) for line in source.splitlines() if line]
    return frozenset(rule[1] for rule in rules if rule) if rules and all(rules) else (name, source)


def saved_validations(name: str | None, source: str, run: int | None) -> list[Validation]:
    """Oldest first, and a repeat only once.

    Without a name, only rules are recognised. A saved run's source is read by its number.
    """
    with sql_transaction(FILE, MIGRATIONS, write=False) as db:
        saved = db.execute("SELECT source FROM runs WHERE id = ?", [run]).fetchone()
        rows = db.execute(_QUERY).fetchall()
    own = _identity(name or "", saved[0] if saved else source)
    found = (
        Validation(Scope(**json.loads(scope)), Settings(**json.loads(settings)), *rest)
        for its_name, its_source, scope, settings, *rest in rows
        if _identity(its_name, its_source) == own
    )
    return list({each.in_words: each for each in found}.values())

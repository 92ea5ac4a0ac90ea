"""The versions of a rule that a user has kept. They are a rules file under BACKTESTER_HOME."""

import re
from collections.abc import Iterable
from pathlib import Path

from backtester.datasets.home import home, replacing
from backtester.errors import BacktestError
from backtester.strategies.rules.rule import Rule
from backtester.strategies.rules.specs import rules_in

MOST_VERSIONS = 50


def _file() -> Path:
    return home() / "kept.rules"


def kept() -> list[Rule]:
    return rules_in(_file(), None, None) if _file().is_file() else []


def _write(rules: Iterable[Rule]) -> None:
    try:
        if text := "".join(rule.source for rule in rules):
            with replacing(_file()) as stream:
                stream.write(text.encode())
        else:
            _file().unlink(missing_ok=True)
    except OSError as error:
        raise BacktestError(f"Could not write {_file()}: {error.strerror}.") from error


def keep(text: str) -> None:
    rules = kept()
    if any(rule.text == text for rule in rules):
        return
    if len(rules) >= MOST_VERSIONS:
        raise BacktestError(f"{MOST_VERSIONS} versions are kept already. Remove one first.")
    numbers = (re.fullmatch(r"version-(\d+)", rule.name) for rule in rules)
    last = max((int(found[1]) for found in numbers if found), default=0)
    _write([*rules, Rule(text, f"version-{last + 1}")])


def remove(text: str) -> None:
    _write([rule for rule in kept() if rule.text != text])

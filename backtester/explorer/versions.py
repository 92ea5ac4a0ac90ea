"""The versions of a rule that a user has kept. They are a rules file under BACKTESTER_HOME."""

import re
from collections.abc import Iterable
from pathlib import Path

from backtester.datasets.home import home, replacing
from backtester.errors import BacktestError
from backtester.strategies.rules.rule import Rule
from backtester.strategies.rules.specs import lines_in

MOST_VERSIONS = 50


def _file() -> Path:
    return home() / "kept.rules"


def _lines() -> list[tuple[str, Rule | None]]:
    """A user may have edited the file, so its lines are written back as they were."""
    return list(lines_in(_file())) if _file().is_file() else []


def kept() -> list[Rule]:
    return [rule for _, rule in _lines() if rule]


def _write(lines: Iterable[str]) -> None:
    try:
        if text := "".join(f"{line}\n" for line in lines):
            with replacing(_file()) as stream:
                stream.write(text.encode())
        else:
            _file().unlink(missing_ok=True)
    except OSError as error:
        raise BacktestError(f"Could not write {_file()}: {error.strerror}.") from error


def keep(text: str) -> None:
    lines = _lines()
    rules = [rule for _, rule in lines if rule]
    if any(rule.text == text for rule in rules):
        return
    if len(rules) >= MOST_VERSIONS:
        raise BacktestError(f"{MOST_VERSIONS} versions are kept already. Remove one first.")
    numbers = (re.fullmatch(r"version-(\d+)", rule.name) for rule in rules)
    last = max((int(found[1]) for found in numbers if found), default=0)
    added = Rule(text, f"version-{last + 1}")
    _write([*(line for line, _ in lines), added.source.rstrip()])


def remove(text: str) -> None:
    _write(line for line, rule in _lines() if not rule or rule.text != text)

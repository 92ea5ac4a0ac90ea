"""Rules from what a user types, and from a `.rules` file."""

import re
from collections.abc import Iterator
from pathlib import Path

from backtester.engine.parameters import literal
from backtester.errors import BacktestError, unknown
from backtester.strategies.rules.rule import Rule
from backtester.strategies.rules.typed_forms import QUOTED

MOST_BYTES, MOST_RULES = 2**20, 1000  # in a file
_NAME = re.compile(r"""\s*([^:"=]+):\s*(?=[A-Za-z]+\s)""")
_VALUES = re.compile(rf"{QUOTED}|:(\s*[A-Za-z_]\w*\s*=(?!=).*)", re.DOTALL)
_COMMENT = re.compile(rf"({QUOTED})|#.*")


def _named(line: str, place: str = "") -> Rule:
    name = _NAME.match(line)
    return (
        Rule(line[name.end() :], name[1].strip(), place=place) if name else Rule(line, place=place)
    )


def _with_values(rule: Rule, typed: str) -> Rule:
    values = {}
    for pair in filter(str.strip, typed.split(",")):
        key, equals, text = map(str.strip, pair.partition("="))
        if not equals:
            raise BacktestError(f'"{pair}" is not a parameter. Write key=value,key=value.')
        values[key] = literal(text)
    return rule.with_values(values) if values else rule


def typed_rule(spec: str) -> Rule:
    """A rule, with `name:` before it and `:key=value` after it if they are wanted."""
    for found in _VALUES.finditer(spec):
        if found[1]:
            return _with_values(_named(spec[: found.start()]), found[1])
    return _named(spec)


def pasted_rule(text: str) -> Rule:
    """A rule as it is typed, or as it stands in a file, without its name and any comments."""
    return Rule(typed_rule(_COMMENT.sub(r"\1", text).strip()).text)


def lines_in(path: Path) -> Iterator[tuple[str, Rule | None]]:
    """Each line of a file of rules, with its rule unless the line is blank or a comment."""
    from backtester.datasets.parsing.formats.tables import decode

    if not path.is_file():
        raise BacktestError(f"There is no file {path}.")
    if path.stat().st_size > MOST_BYTES:
        raise BacktestError(f"{path} is over {MOST_BYTES // 2**20} MB, too large for rules.")
    for number, line in enumerate(decode(path.read_bytes(), str(path)).splitlines(), 1):
        text = _COMMENT.sub(r"\1", line).strip()
        yield line, _named(text, f"{path.name}, line {number}: ") if text else None


def rules_in(path: Path, name: str | None, typed: str | None) -> list[Rule]:
    """The rules of a file, or the one of that name."""
    rules: dict[str, Rule] = {}
    for rule in (rule for _, rule in lines_in(path) if rule):
        if rules.setdefault(rule.title, rule) is not rule:
            raise BacktestError(f'{rule.place}"{rule.title}" is there already. Name each once.')
        if len(rules) > MOST_RULES:
            raise BacktestError(f"{path} holds over {MOST_RULES:,} rules. Try backtest discover.")
    if not rules:
        raise BacktestError(f"{path} holds no rule. Write one like: dogs: back away if odds > 3")
    if name and name not in rules:
        raise unknown(f"rule in {path.name} called", name, rules)
    return [_with_values(rule, typed or "") for rule in ([rules[name]] if name else rules.values())]

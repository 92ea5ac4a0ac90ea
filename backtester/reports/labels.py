"""Short labels for long rules, so that the terminal prints each rule once."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from string import ascii_uppercase

from rich.text import Text

from backtester.reports.report import Block, Cell, Facts, MoneyChart, Note, Passage, Report, Section
from backtester.runs.tries import WALK_FORWARD

_LONGEST_NAME = 24  # a rule of up to this length is its own label
_RULE = re.compile("(back|lay|dutch) ", re.IGNORECASE)
_ADDED_TO_A_NAME = re.compile(rf"({WALK_FORWARD}| #\d+)$")
_RULE_GOES_ON = r"\w|\.\d| (?:and|or) "


def is_rule(name: str) -> bool:
    return bool(_RULE.match(name))


def _letters(place: int) -> str:
    """A to Z, then AA. Numbers would be taken for those of saved runs and bets."""
    rounds, letter = divmod(place, len(ascii_uppercase))
    return (_letters(rounds - 1) if rounds else "") + ascii_uppercase[letter]


def _reworded(block: Block, reword: Callable[[str], str]) -> Block:
    def cell(old: Cell) -> Cell:
        if isinstance(old, str):
            return reword(old)
        return old if (new := reword(old.plain)) == old.plain else Text(new, old.style)

    match block:
        case Note():
            return replace(block, text=reword(block.text), label=reword(block.label))
        case Facts():
            return Facts([(name, reword(text)) for name, text in block.rows])
        case Section():
            rows = [list(map(cell, row)) for row in block.rows]
            return replace(
                block, title=reword(block.title), rows=rows, caption=reword(block.caption)
            )
        case MoneyChart():
            return replace(block, curves=[replace(c, name=reword(c.name)) for c in block.curves])
    return block


def _texts(block: Block) -> list[str]:
    texts: list[str] = []

    def keep(text: str) -> str:
        texts.append(text)
        return text

    _reworded(block, keep)
    return texts


def _long_rules(names: Iterable[str]) -> list[str]:
    bare = (_ADDED_TO_A_NAME.sub("", name) for name in names)
    return list(dict.fromkeys(n for n in bare if is_rule(n) and len(n) > _LONGEST_NAME))


def labelled(report: Report) -> Report:
    """The report with a label like "Rule A" for each long rule, and the rules listed first.

    Notes are worded in many layers and are stored with saved runs, so the labels go in last.
    A rule that stands only once, and in no table, is left where it is.
    """
    if not (rules := _long_rules(report.names)):
        return report
    longest_first = map(re.escape, sorted(rules, key=len, reverse=True))
    pattern = re.compile(f"(?:{'|'.join(longest_first)})(?!{_RULE_GOES_ON})")

    uses: Counter[str] = Counter()
    for passage in report.passages:
        for block in passage.shown:
            found = [rule for text in _texts(block) for rule in pattern.findall(text)]
            uses.update(found if isinstance(block, Note | Facts) else 2 * found)
    repeated = (rule for rule in rules if uses[rule] > 1)
    labels = {rule: f"Rule {_letters(place)}" for place, rule in enumerate(repeated)}

    def shorten(text: str) -> str:
        return pattern.sub(lambda found: labels.get(found[0], found[0]), text)

    passages = [
        replace(passage, blocks=[_reworded(block, shorten) for block in passage.blocks])
        for passage in report.passages
    ]
    key = [(label, rule) for rule, label in labels.items()]
    match passages[0].blocks:
        case [Facts(rows), *others]:
            passages[0] = replace(passages[0], blocks=[Facts([*key, *rows]), *others])
        case _:
            passages.insert(0, Passage([Facts(key)]))
    return replace(report, passages=passages)

"""How alike two names are. It only ever prompts a suggestion: Leipzig is not RB Leipzig."""

from collections.abc import Iterable
from difflib import SequenceMatcher

from backtester.datasets.parsing.headings import squash

LEAST_LIKENESS = 0.65


def likeness(first: str, second: str) -> float:
    first, second = squash(first) or first, squash(second) or second
    # Short forms keep the start of a name: Wolverhampton is Wolves, and not Southampton.
    shortened = first[:3] == second[:3] or first in second or second in first
    return SequenceMatcher(None, first, second).ratio() + 0.4 * shortened


def nearest(name: str, candidates: Iterable[str]) -> str | None:
    score, best = max(((likeness(name, each), each) for each in candidates), default=(0, ""))
    return best if score >= LEAST_LIKENESS else None

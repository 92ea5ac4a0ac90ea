"""Marking the place of a mistake in a rule."""

from backtester.errors import BacktestError

EXAMPLE = "back away if losing_run_away >= 2 and odds_away > 3"
_SHOWN = 36  # characters on each side of a mistake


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

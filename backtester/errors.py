"""The one error that users meet, and help in wording it."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from importlib.util import find_spec


class BacktestError(ValueError):
    """Input that cannot be used. The message gives the place, the value and the fix."""


class NotKnownError(BacktestError, AttributeError):
    """A strategy asked for something that the clock has not revealed."""


def unknown(
    kind: str, name: object, choices: Iterable[str], listed: Iterable[str] = ()
) -> BacktestError:
    """The error for a mistyped name: the nearest choice, and what there is to choose from.

    `listed` is a shorter way to say all the choices.
    """
    known = {choice.lower(): choice for choice in choices}
    message = f'There is no {kind} "{name}".'
    for near in get_close_matches(str(name).lower(), known, n=1):
        message += f' Did you mean "{known[near]}"?'
    if 0 < len(known) <= 60:
        message += f" Choose from: {', '.join(listed or known.values())}."
    return BacktestError(message)


def some(examples: Sequence[str], most: int = 3) -> str:
    """A count, with the first few."""
    shown = [*examples[:most], "…"] if len(examples) > most else examples
    return f"{len(examples):,} ({'; '.join(shown)})"


def require_extra(extra: str, module: str, job: str) -> None:
    """Refuse a job whose optional library is not installed, and say how to install it."""
    if find_spec(module) is None:
        raise BacktestError(
            f'{job} needs {extra}. Install it with: pip install "football-backtester[{extra}]"'
        )

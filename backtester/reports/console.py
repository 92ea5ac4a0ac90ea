"""The terminal: results go to standard output, and progress and notices to standard error."""

import datetime as dt
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from textwrap import fill
from time import monotonic

from rich.console import Console
from rich.text import Text


class _Notices(Console):
    def on_broken_pipe(self) -> None:
        """Nobody reads the notices any more, which is no reason to drop the work."""
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


# With markup and emoji off, a team named [bold] or :fire: stays as it is.
out = Console(markup=False, emoji=False, highlight=False)
err = _Notices(markup=False, emoji=False, highlight=False, stderr=True)

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PATIENCE = 0.5  # seconds of work before a progress bar is worth showing
DASH = "–"


def plain(text: object, style: str = "") -> Text:
    """Text whose control characters are replaced, so that it cannot command the terminal."""
    return Text(_CONTROL.sub("\ufffd", str(text).replace("\t", " ")), style=style)


def notice(text: str, style: str = "yellow") -> None:
    try:
        say(text, style, err)
    except OSError:  # on Windows, a closed pipe is no BrokenPipeError
        err.on_broken_pipe()


def say(text: str, style: str = "", console: Console = out) -> None:
    """Print text wrapped at words, but never within one, so that a path can be copied.

    A log or a pipe has no width, unless COLUMNS gives it one.
    """
    wraps = console.is_terminal or "COLUMNS" in os.environ
    lines = (
        fill(line, console.width, break_long_words=False, break_on_hyphens=False)
        if wraps and not line.startswith(" ")  # a command to paste, or a place marked in a rule
        else line
        for line in text.split("\n")
    )
    console.print(plain("\n".join(lines), style), soft_wrap=True)


def number(value: float | dt.date | None, spec: str) -> str:
    return DASH if value is None or value != value else format(value, spec)


def signed(value: float | None, spec: str) -> Text:
    """A figure in green if it is a gain and in red if it is a loss."""
    return Text(number(value, "+" + spec), "" if not value else "green" if value > 0 else "red")


def counted(count: int, noun: str, plural: str = "") -> str:
    """Like "1 match" or "1,200 matches". The plural is the noun with an s, unless given."""
    return f"1 {noun}" if count == 1 else f"{count:,} {plural or noun + 's'}"


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """A callback of (done, total) that shows a bar in a terminal, once the work proves long."""
    due = monotonic() + _PATIENCE if sys.stderr.isatty() else float("inf")
    show: list[Callable[[int, int], None]] = []
    with ExitStack() as stack:

        def report(done: int, total: int) -> None:
            nonlocal due
            if monotonic() < due:
                return
            due = monotonic() + 0.05
            if not show:
                from rich.progress import Progress

                bar = stack.enter_context(
                    Progress(console=err, transient=True, redirect_stdout=False)
                )
                task = bar.add_task(description, total=total)
                show.append(lambda done, total: bar.update(task, completed=done, total=total))
            show[0](done, total)

        yield report

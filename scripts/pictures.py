"""Make the manual's pictures from the simulated league: python -m scripts.pictures

It needs the test extra, and Chromium with its driver.
"""

import io
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from matplotlib.figure import Figure
from rich.console import Console
from rich.text import Text

from backtester import compare, simulate
from tests.browsers import driven
from tests.explorer.serving import exploring
from tests.explorer.using import User

FOLDER = Path(__file__).parent.parent / "docs/pictures"
RULE = "back team if place_team <= 6 and odds between 1.5 and 2.5"
_COLUMNS = 88
_TERMINAL = """<meta charset="utf-8"><pre style="display: inline-block; padding: 16px;
font: 14px/1.25 'DejaVu Sans Mono', monospace">{code}</pre>"""


def backtest(command):
    """What the command prints in a terminal, with its colours."""
    terminal = {"FORCE_COLOR": "1", "TERM": "xterm", "COLUMNS": str(_COLUMNS)}
    words = [sys.executable, "-m", "backtester", *shlex.split(command)]
    return subprocess.check_output(words, encoding="utf-8", env=os.environ | terminal)


def in_terminal(driver, scratch, name, command):
    console = Console(record=True, width=_COLUMNS, file=io.StringIO())
    console.print(Text.from_ansi(backtest(command)))
    console.save_html(page := scratch / "terminal.html", inline_styles=True, code_format=_TERMINAL)
    driver.get(page.as_uri())
    driver.find_element("tag name", "pre").screenshot(str(FOLDER / name))


def explorer(driver, name):
    with exploring("--demo") as (address, _):
        (user := User(driver)).open(address)
        user.type("#rule", RULE)
        driver.execute_script("document.activeElement.blur(); scrollTo(0, 0)")
        driver.save_screenshot(FOLDER / name)


def plots(name):
    results = compare(["elo", "hybrid"], simulate())
    figure = Figure((10, 4), layout="constrained")
    for kind, axes in zip(("profit", "calibration"), figure.subplots(1, 2), strict=True):
        results.plot(kind, axes)
    figure.savefig(FOLDER / name, dpi=90)


def main():
    FOLDER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home, driven("chromium", home) as driver:
        os.environ["BACKTESTER_HOME"], scratch = home, Path(home)
        backtest("seal 2022- --demo")
        driver.set_window_size(1280, 1000)
        explorer(driver, "explorer.png")
        in_terminal(driver, scratch, "validation.png", f'validate "{RULE}" --demo --no-chart')
        backtest("journal deposit 500")
        in_terminal(
            driver, scratch, "picks.png", f'picks "{RULE}" --demo --stake percent:1 --record'
        )
        backtest("seal --open --demo")
        os.environ["BACKTESTER_HOME"] = str(scratch / "modeller")
        in_terminal(driver, scratch, "comparison.png", "run elo hybrid --demo --no-chart")
        plots("plots.png")


if __name__ == "__main__":
    main()

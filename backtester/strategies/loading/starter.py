"""The starter file that `backtest new` writes."""

import keyword
import re
from pathlib import Path

from backtester.errors import BacktestError

_STARTER = '''from backtester import Bet, Strategy


class {name}(Strategy):
    """Back a home side that is in better form than its visitor."""

    # Parameters. Change one for a run like this: {file}:min_gap=8
    min_gap: float = 5
    max_odds: float = 3.0

    # What the strategy reads from fixture.features. See them all: backtest features
    features = ["form_gap"]

    def on_fixture(self, fixture):
        if fixture.features["form_gap"] >= self.min_gap and fixture.odds.home <= self.max_odds:
            yield Bet("home")  # add probability=0.55 to stake by Kelly
'''


def write_starter(name: str) -> Path:
    """Write a strategy that runs, never over an existing file."""
    path = Path(name if name.endswith(".py") else f"{name}.py")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", path.stem):
        raise BacktestError(f'"{name}" cannot name a strategy. Use letters and digits: my_idea.')
    kind = "".join(word[:1].upper() + word[1:] for word in re.split("[_-]", path.stem))
    if kind in ("Bet", "Strategy") or keyword.iskeyword(kind):
        kind = f"My{kind}"
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(_STARTER.format(name=kind, file=path.name))
    except FileExistsError:
        raise BacktestError(f"{path} exists already. Choose another name.") from None
    return path

"""An evolved formula as a readable file, and that file as a strategy."""

from __future__ import annotations

import datetime as dt
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, cast

import numpy as np

from backtester.datasets.overwriting import write_files
from backtester.engine.bets import Bet
from backtester.engine.parameters import defaults
from backtester.errors import BacktestError
from backtester.learning.expressions import parse_all
from backtester.market.clock import PRICING_DAYS
from backtester.market.fixtures import Fixture
from backtester.strategies.builtin.cost_sensitive import CostSensitive
from backtester.strategies.loading.preset import Preset
from backtester.strategies.loading.typed_values import parse_value
from backtester.strategies.models.history import Past

FORMAT, VERSION = "football-backtester evolved strategy", 1
_LARGEST_FILE = 1_000_000


class Evolved(CostSensitive):
    """The cost-sensitive model with a formula that was chosen on matches up to `learnt_until`.

    It forecasts nothing until then, so those matches never calibrate its probabilities either.
    """

    preset: Preset

    @property
    def learnt_until(self) -> dt.date:
        return self.preset.learnt_until

    def on_start(self) -> None:
        super().on_start()
        # The rest of a round was offered before the last result that chose the formula was known.
        opens = np.busday_offset(self.learnt_until, 1, "backward", PRICING_DAYS)
        self._opens = cast(dt.date, opens.item())
        self._was_open = False
        self.note(f"{self.formula}, chosen on matches up to {self.learnt_until}.")

    def fit(self, past: Past) -> Any:
        self._was_open |= past.upcoming.date >= self._opens
        return super().fit(past) if self._was_open else None

    def on_fixture(self, fixture: Fixture) -> Iterator[Bet]:
        if fixture.date >= self._opens and fixture.offered.date() > self.learnt_until:
            yield from super().on_fixture(fixture)

    def on_end(self) -> None:
        if self._was_open:
            super().on_end()
        else:
            self.note(
                f"It bets only from {self._opens}, once it has {self.min_history} earlier matches "
                "to learn from. Load more seasons."
            )


def evolved_strategy(name: str, parameters: Mapping[str, Any], learnt_until: dt.date) -> Evolved:
    """A strategy called `name`, with these parameters of `cost-sensitive` as its defaults."""
    return Evolved(**parameters, preset=Preset(name, parameters, learnt_until))


def save_evolved(
    strategy: Evolved, path: Path, about: Mapping[str, Any], force: bool = False
) -> None:
    """Write the strategy as JSON. `about` is for people, and is not read back."""
    parameters = {name: getattr(strategy, name) for name in defaults(CostSensitive)}
    saved = {
        "format": FORMAT,
        "version": VERSION,
        "learnt_until": str(strategy.learnt_until),
        "parameters": {"formula": strategy.formula, **parameters},
        "about": about,
    }
    try:
        text = json.dumps(saved, indent=2, ensure_ascii=False)
    except TypeError as error:
        raise BacktestError("Only named features and learners can be saved to a file.") from error
    write_files({path: f"{text}\n".encode(errors="replace")}, "strategy", force)


def load_evolved(path: Path) -> Evolved:
    """The strategy that `backtest evolve --save` wrote."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            saved = json.loads(file.read(_LARGEST_FILE))
    except OSError as error:
        raise BacktestError(f"{path} cannot be read: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise BacktestError(f"{path} is not JSON: {error}.") from error
    try:
        return _checked(path.stem, saved)
    except BacktestError as error:
        raise BacktestError(f"{path}: {error}") from error


def _checked(name: str, saved: Any) -> Evolved:
    ours = isinstance(saved, dict) and saved.get("format") == FORMAT
    if not ours or not isinstance(saved.get("parameters"), dict):
        raise BacktestError('This is not a strategy. Write one with "backtest evolve --save FILE".')
    if saved.get("version") != VERSION:
        raise BacktestError(
            f"It is of version {saved.get('version')}; this program reads {VERSION}."
        )
    try:
        learnt_until = dt.date.fromisoformat(str(saved.get("learnt_until")))
    except ValueError:
        raise BacktestError("learnt_until must be a date, like 2016-05-17.") from None
    # Values are checked as if they had been typed.
    parameters = {
        key: parse_value(CostSensitive, key, value if isinstance(value, str) else repr(value))
        for key, value in saved["parameters"].items()
    }
    strategy = evolved_strategy(name, parameters, min(learnt_until, dt.date(9000, 1, 1)))
    parse_all(strategy.formula, list(map(str, strategy.features)))
    return strategy

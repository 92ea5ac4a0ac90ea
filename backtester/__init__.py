"""Backtest football betting strategies. The public names are imported when first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from backtester.datasets.alias_proposals import propose_aliases as propose_aliases
    from backtester.datasets.football_data.download import fetch as fetch
    from backtester.datasets.loading import load as load
    from backtester.datasets.simulated.league import simulate as simulate
    from backtester.engine.bets import Bet as Bet
    from backtester.engine.bets import Forecast as Forecast
    from backtester.engine.bets import Multiple as Multiple
    from backtester.engine.staking import StakingPlan as StakingPlan
    from backtester.engine.strategy import Strategy as Strategy
    from backtester.errors import BacktestError as BacktestError
    from backtester.features.feature import Feature as Feature
    from backtester.market.margins import remove_margin as remove_margin
    from backtester.reports.runs import report as report
    from backtester.reports.runs import write_html as write_html
    from backtester.runs.feature_table import feature_table as feature_table
    from backtester.runs.live.picks import picks as picks
    from backtester.runs.run import compare as compare
    from backtester.runs.run import run as run
    from backtester.runs.saved_runs import saved_run as saved_run
    from backtester.runs.seal import seal as seal
    from backtester.runs.validation import validate as validate
    from backtester.strategies.builtin.predictions import Predictions as Predictions
    from backtester.strategies.models.model import ModelStrategy as ModelStrategy
    from backtester.studies.discover.discovery import discover as discover
    from backtester.studies.evolve import evolve as evolve
    from backtester.studies.sweep import sweep as sweep

_MODULES = {
    "reports.runs": "report write_html",
    "studies.discover.discovery": "discover",
    "studies.evolve": "evolve",
    "studies.sweep": "sweep",
    "runs.saved_runs": "saved_run",
    "market.margins": "remove_margin",
    "datasets.football_data.download": "fetch",
    "datasets.loading": "load",
    "datasets.simulated.league": "simulate",
    "datasets.alias_proposals": "propose_aliases",
    "engine.bets": "Bet Forecast Multiple",
    "engine.staking": "StakingPlan",
    "engine.strategy": "Strategy",
    "errors": "BacktestError",
    "features.feature": "Feature",
    "runs.feature_table": "feature_table",
    "runs.live.picks": "picks",
    "runs.run": "compare run",
    "runs.seal": "seal",
    "runs.validation": "validate",
    "strategies.builtin.predictions": "Predictions",
    "strategies.models.model": "ModelStrategy",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'backtester' has no attribute {name!r}")
    return getattr(import_module(f"backtester.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

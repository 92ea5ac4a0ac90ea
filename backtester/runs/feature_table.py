"""What was known as each match was offered, as a table for modelling elsewhere."""

from __future__ import annotations

import inspect
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from backtester.analysis.records import about_matches
from backtester.datasets.files import Input
from backtester.engine.features import Listed, feature_values
from backtester.engine.user_code import seeded
from backtester.errors import BacktestError, unknown
from backtester.features.feature import Feature
from backtester.features.texts import text_labels
from backtester.market.matches import Matches
from backtester.market.table import Table
from backtester.runs.closing_only import for_prices
from backtester.runs.live.current_time import Moment
from backtester.runs.live.open_fixtures import READING, open_fixtures
from backtester.runs.run import Backtest, seal_on
from backtester.runs.settings import Settings
from backtester.strategies.loading.user_files import classes_in

if TYPE_CHECKING:
    import pandas as pd

_PRICES = ("odds_home", "odds_draw", "odds_away")
_BEFORE = ("date", "league", "season", "home", "away", "offered")
# The columns from after the offer, and what stands in each where it is blank.
_AFTER: dict[str, Any] = {
    "home_goals": np.nan,
    "away_goals": np.nan,
    "result_known": np.datetime64("NaT", "s"),
}
_FILE = re.compile(r"(?P<path>.*\.py)(?::(?P<name>\w+))?")


def _loaded(features: Listed | Iterable[Listed]) -> Iterator[Listed]:
    for listed in [features] if isinstance(features, str | type | Feature) else features:
        if isinstance(listed, str) and (file := _FILE.fullmatch(listed)):
            yield from classes_in(Path(file["path"]).expanduser(), Feature, file["name"])
        else:
            yield listed


def known_at_offers(
    matches: Matches, features: Listed | Iterable[Listed], settings: Settings
) -> Table:
    backtest = Backtest.of(matches, settings, None)
    offers, rows = backtest.offers, np.flatnonzero(backtest.scored)
    with seeded(settings.seed):
        listed = [*_PRICES, *_loaded(features)]
        names, values = feature_values(offers, listed)
    for name in set(names) & {*_BEFORE, *_AFTER}:
        raise BacktestError(f'The table has its own "{name}". Give that feature another name.')
    known = np.where(matches.played, offers.clock.known, _AFTER["result_known"])[rows]
    about = about_matches(offers, rows, {"result_known": known})
    columns = {name: about[name] for name in _BEFORE}
    columns |= zip(names, values[rows].T, strict=True)
    labels = {name: (*each, "") for name, each in text_labels(offers, listed).items()}
    for name, each in labels.items():
        columns[name] = np.nan_to_num(columns[name], nan=len(each) - 1).astype(np.int32)
    columns |= {name: about[name] for name in _AFTER}
    if (seal := seal_on(matches)) and (sealed := seal.holds(matches)[rows]).any():
        columns |= {name: np.where(sealed, blank, columns[name]) for name, blank in _AFTER.items()}
    for name in ("offered", "result_known"):
        # pandas and spreadsheets write midnight as a date alone, which would cover that day's play.
        begins_play = np.isin(columns[name], matches.date)
        columns[name] = np.where(begins_play, columns[name] - np.timedelta64(1, "s"), columns[name])
    return Table(columns, {**about.select(_BEFORE).names, **labels})


def _with_headings(table: Table, features: Mapping[str, str]) -> pd.DataFrame:
    frame, own = table.to_frame(), (*_BEFORE, *_PRICES, *_AFTER)
    for heading, name in features.items():
        if name not in table or (heading in own and heading != name):
            raise BacktestError(f'"{heading}" must be a new heading, for the name of one feature.')
    shown = {name: name for name in (*_BEFORE, *_PRICES)} | dict(features)
    return frame[[*shown.values(), *_AFTER]].set_axis([*shown, *_AFTER], axis="columns")


def feature_table(
    matches: Matches,
    features: Listed | Iterable[Listed] | Mapping[str, str] = (),
    *,
    odds: str | Sequence[str] = Settings.odds,
    closing: bool = Settings.closing,
    at: str | None = Settings.at,
    seasons: str | int | None = Settings.seasons,
    fixtures: Input | Iterable[Input] | bool | None = None,
    as_of: Moment | None = None,
    new_teams: Collection[str] = (),
    **reading: Any,
) -> pd.DataFrame:
    """Give each match's prices and features as they stood at its offer, with its score.

    Args:
        matches: The matches from `load` or `simulate`.
        features: Each a name, a `Feature`, or "FILE.py[:Class]". Or a dict of headings and names,
            since LightGBM refuses a heading with quotes or commas.
        odds: The source of prices: "avg", "max" or a bookmaker's code. Several codes give
            their mean, and "best:B365,BW" gives their best price.
        closing: Whether matches are offered at kick-off, at closing prices.
        at: How long before kick-off matches are offered, like "24h". Needs timed prices.
        seasons: The seasons to give rows for. Earlier seasons still feed the features.
        fixtures: Coming matches to add rows for: files or DataFrames, or True for those that
            `picks` takes by default.
        as_of: The present, in UK time. The table then ends with the fixtures of that moment, and
            holds no result from after it.
        new_teams: Teams that are really new, and not other spellings of known teams.
        **reading: How to read the fixtures, as for `picks`: `aliases`, `columns` and so on.

    Returns:
        A DataFrame. Only `home_goals`, `away_goals` and `result_known` come from after the offer.
        In sealed seasons and for coming fixtures, those three are blank. A warning tells of
        fixtures that were passed over, or of stale history.
    """
    if not isinstance(matches, Matches) or isinstance(fixtures, Matches):
        raise BacktestError("feature_table takes history from load(), and fixtures as files.")
    settings = for_prices(Settings(odds=odds, closing=closing, at=at, seasons=seasons), matches)
    for name in reading.keys() - READING:
        raise unknown("keyword", name, [*inspect.signature(feature_table).parameters, *READING])
    if as_of is not None or not (fixtures is None or fixtures is False):
        files = None if isinstance(fixtures, bool) else fixtures
        view = open_fixtures(matches, files, as_of, new_teams, settings, reading)
        matches = view.matches
        for text in view.notices:
            warnings.warn(text, stacklevel=2)
    elif reading or new_teams:
        given = next(iter(reading), "new_teams")
        raise BacktestError(f"{given} is for coming fixtures, so give fixtures or as_of too.")
    if not isinstance(features, Mapping):
        return known_at_offers(matches, features, settings).to_frame()
    return _with_headings(known_at_offers(matches, features.values(), settings), features)

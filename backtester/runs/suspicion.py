"""The reasons not to trust a run."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from backtester.analysis import too_good
from backtester.analysis.price_fit import misfit
from backtester.analysis.table import Table
from backtester.engine.execution import STATED
from backtester.engine.offers import Board
from backtester.market.arrays import Bools, Floats, Ints
from backtester.market.sources import Book, Source
from backtester.runs.settings import Settings


@dataclass(frozen=True, eq=False)
class PricesAndScores:
    """What the checks need of the matches. It only refers to their arrays, so it costs nothing."""

    offered: Book
    sharp: Book  # the closing line, or the sharp pre-match prices in data without one
    scored: Bools
    home_goals: Floats
    away_goals: Floats
    league: Ints
    leagues: tuple[str, ...]
    season: Ints
    seasons: tuple[str, ...]

    @classmethod
    def of(cls, board: Board, scored: Bools) -> PricesAndScores:
        matches = board.matches
        seasons, season = matches.seasons()
        sharp = board.benchmark()
        if not sharp.priced.any():
            sharp = Source(("sharp",)).book(matches, "1x2", board.closing)
        return cls(
            board.book(),
            sharp,
            scored,
            matches.home_goals,
            matches.away_goals,
            matches.league,
            matches.leagues,
            season,
            seasons,
        )

    @cached_property
    def misfit(self) -> str | None:
        lead = self.home_goals - self.away_goals
        rows = np.flatnonzero(self.scored & self.offered.priced & ~np.isnan(lead))
        count = len(self.seasons)
        return misfit(
            self.offered.fair[rows],
            1 - np.sign(lead[rows]).astype(int),
            self.league[rows].astype(int) * count + self.season[rows],
            lambda part: f"{self.leagues[part // count]} {self.seasons[part % count]}",
        )


def reasons(
    bets: Table, forecasts: Table, data: PricesAndScores | None, settings: Settings, best_of: int
) -> list[str]:
    """A sentence or two for each. A run that is the best of many must be so much the better."""
    stated = np.array([name == STATED for name in bets.names["bookmaker"]])[bets["bookmaker"]]
    wrong_prices = [data and data.misfit, too_good.stated_prices_far_off(bets, stated)]
    if data and data.misfit:  # anything beats such prices, so look-ahead is not the likely cause
        return [reason for reason in wrong_prices if reason]
    closing = data.sharp.fair[forecasts["match"]] if data and len(forecasts) else None
    sharp = np.full(len(bets), np.nan)
    if data:
        on_1x2 = bets["selection"] < data.sharp.fair.shape[1]
        sharp[on_1x2] = data.sharp.fair[bets["match"][on_1x2], bets["selection"][on_1x2]]
    found = [
        *wrong_prices,
        too_good.profit_beyond_skill(bets, sharp, settings.closing, best_of, settings.seed),
        too_good.forecasts_beyond_skill(forecasts, closing, best_of),
    ]
    return [reason for reason in found if reason]

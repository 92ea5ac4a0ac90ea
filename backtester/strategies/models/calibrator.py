"""The second part of a model: from raw answers to the probabilities that are staked on."""

from functools import partial

import numpy as np

from backtester.market.arrays import Floats, Ints, groups
from backtester.market.offers import BENCHMARK, Offers
from backtester.market.sources import SHARP
from backtester.strategies.models.answer_sheet import AnswerSheet
from backtester.strategies.models.calibration import Calibration, OfferedEntries
from backtester.strategies.models.forecaster import pools_of

_BATCH = 50_000  # entries at a time, so that the working arrays stay small


class Calibrator:
    """Keeps a `Calibration` for each sheet and pool, and fills in the sheets' `staked` tables."""

    def __init__(self, offers: Offers, pooled: bool, window: int | None, cautious: bool) -> None:
        self._offers, self._pooled = offers, pooled
        self._pools = pools_of(offers.matches, pooled)
        self._window, self._cautious = window, cautious
        self._members: dict[AnswerSheet, dict[int, Ints]] = {}
        self._calibrations: dict[tuple[AnswerSheet, int], Calibration] = {}

    def calibrate(self, sheet: AnswerSheet, entries: Ints, only_picks: bool, last: bool) -> None:
        """Calibrate newly answered entries.

        `only_picks` says that only picks are backed, and `last` that no more entries will come.
        """
        if sheet not in self._members:
            self._members[sheet] = self._by_pool(sheet, np.arange(len(sheet.rows)))
        for pool, in_pool in self._by_pool(sheet, entries).items():
            members = self._members[sheet][pool]
            if (sheet, pool) not in self._calibrations:
                self._calibrations[sheet, pool] = self._new_calibration(sheet, members)
            calibration = self._calibrations[sheet, pool]
            for batch in _in_whole_slates(in_pool, self._offers.clock.slate[sheet.rows[in_pool]]):
                scores, prices = sheet.scores.take(batch, 1), sheet.backable(batch, only_picks)
                sheet.staked[:, batch], sheet.too_good[batch] = calibration.offer(
                    members.searchsorted(batch), scores, sheet.own.take(batch, 1), prices
                )
            if last:
                del self._calibrations[sheet, pool]

    def _by_pool(self, sheet: AnswerSheet, entries: Ints) -> dict[int, Ints]:
        pools = self._pools[sheet.rows[entries]]
        return {int(pools[group[0]]): entries[group] for group in groups(pools)}

    def _new_calibration(self, sheet: AnswerSheet, members: Ints) -> Calibration:
        rows, clock, matches = sheet.rows[members], self._offers.clock, self._offers.matches
        market, shares = (
            table if self._pooled else table.take(members, 1)
            for table in (sheet.market, sheet.shares)
        )
        offered = OfferedEntries(
            match=rows,
            offered=clock.offered[rows],
            known=clock.known[rows],
            month=matches.kickoff[rows].astype("datetime64[M]").astype(int) + 1970 * 12,
            season=matches.season[rows],
            market=market,
            sharp=partial(self._sharp, sheet, members),
            shares=shares,
        )
        return Calibration(offered, self._window, self._cautious, sheet.question.exclusive)

    def _sharp(self, sheet: AnswerSheet, members: Ints) -> Floats:
        """The closing line's probabilities, or else the sharp source's, or else those on offer."""
        sharp = np.full((len(sheet.market), len(members)), np.nan)
        for chances in (self._offers.chances(BENCHMARK, "closing"), self._offers.chances(SHARP)):
            lacking = np.flatnonzero(np.isnan(sharp).any(axis=0))
            rows, lines = sheet.rows[members[lacking]], sheet.lines[members[lacking]]
            for answer, code in enumerate(sheet.question.codes):
                sharp[answer, lacking] = chances.of(rows, np.full(len(rows), code), lines)
        return np.where(np.isnan(sharp).any(axis=0), sheet.market[:, members], sharp)


def _in_whole_slates(entries: Ints, slates: Ints) -> list[Ints]:
    """Batches of about `_BATCH` entries, none of which splits a slate."""
    cuts = np.unique(slates.searchsorted(slates[_BATCH::_BATCH]))
    return np.split(entries, cuts[cuts > 0])

"""The second part of a model: from raw answers to the probabilities that are staked on."""

import numpy as np

from backtester.market.arrays import Ints, groups
from backtester.market.offers import Offers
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
                scores, prices = sheet.scores[:, batch], sheet.backable(batch, only_picks)
                places = members.searchsorted(batch)
                sheet.staked[:, batch] = calibration.offer(places, scores, prices)
            if last:
                del self._calibrations[sheet, pool]

    def _by_pool(self, sheet: AnswerSheet, entries: Ints) -> dict[int, Ints]:
        pools = self._pools[sheet.rows[entries]]
        return {int(pools[group[0]]): entries[group] for group in groups(pools)}

    def _new_calibration(self, sheet: AnswerSheet, members: Ints) -> Calibration:
        rows, clock, matches = sheet.rows[members], self._offers.clock, self._offers.matches
        columns = slice(None) if self._pooled else members  # a slice spares a copy
        offered = OfferedEntries(
            match=rows,
            offered=clock.offered[rows],
            known=clock.known[rows],
            month=matches.kickoff[rows].astype("datetime64[M]").astype(int) + 1970 * 12,
            season=matches.season[rows],
            market=sheet.market[:, columns],
            shares=sheet.shares[:, columns],
        )
        return Calibration(offered, self._window, self._cautious, sheet.question.exclusive)


def _in_whole_slates(entries: Ints, slates: Ints) -> list[Ints]:
    """Batches of about `_BATCH` entries, none of which splits a slate."""
    cuts = np.unique(slates.searchsorted(slates[_BATCH::_BATCH]))
    return np.split(entries, cuts[cuts > 0])

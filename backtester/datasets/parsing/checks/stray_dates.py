"""Dates that the rest of their table shows to be wrong."""

import numpy as np

from backtester.datasets.parsing.formats.tables import TextTable
from backtester.datasets.parsing.header.columns import Layout
from backtester.datasets.parsing.values.dates import DAY
from backtester.market.arrays import Bools, Ints, Times

# All in days.
_YEAR = 365.25
_LONGEST_BREAK = 150  # within a season
_LONGEST_SEASON = 400
_FAR = 300  # from the middle of a season
_NEAR = 21  # as are neighbouring rows of a file in order of date

_FEWEST_ROWS = 8
_MOSTLY = 0.85


def refuse_stray_dates(table: TextTable, layout: Layout, kickoff: Times, league: Ints) -> None:
    """A season's label only says which rows belong together, since some name its last year."""
    fields = layout.fields
    days = kickoff.view(np.int64) // DAY
    if days.max() - days.min() <= _FAR:
        return
    group = league.astype(np.int64) * len(table.texts)
    labelled = np.full(len(table), layout.site)  # its files are a season each
    if "season" in fields:
        label = table.cells[:, fields["season"]]
        group, labelled = group + label, label != 0
    stray = np.zeros(len(table), bool)
    order = np.argsort(group, kind="stable")
    for each in np.split(order, np.flatnonzero(np.diff(group[order])) + 1):
        if len(each) >= _FEWEST_ROWS and np.ptp(days[each]) > _FAR:
            stray[each] = _years_from_neighbours(days[each])
            if labelled[each[0]]:
                stray[each] |= _outside_season(days[each])
    fault = "is far from the other dates of its league and season. Check the year."
    table.refuse(stray, fields["date"], fault)


def _outside_season(days: Ints) -> Bools:
    """The few days that a long break cuts off from a season's worth of others."""
    ordered = np.sort(days)
    bulk = max(np.split(ordered, np.flatnonzero(np.diff(ordered) > _LONGEST_BREAK) + 1), key=len)
    if len(bulk) < _MOSTLY * len(days) or np.ptp(bulk) > _LONGEST_SEASON:
        return np.zeros(len(days), bool)
    far: Bools = abs(days - bulk[len(bulk) // 2]) > _FAR
    return far & ~np.isin(days, bulk)


def _years_from_neighbours(days: Ints) -> Bools:
    """In a file that is in order of date, the rows that would fit there in another year."""
    step = np.diff(days)
    stray = np.zeros(len(days), bool)
    if (abs(step) <= _NEAR).mean() >= _MOSTLY - 2 / len(step):
        years = np.round(step[:-1] / _YEAR)
        returns = abs(step[:-1] + step[1:]) <= _NEAR
        stray[1:-1] = returns & (years != 0) & (abs(step[:-1] - years * _YEAR) <= _NEAR)
    return stray

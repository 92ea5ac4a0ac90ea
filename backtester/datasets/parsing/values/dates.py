"""Columns of dates and times, and the order of their day, month and year."""

from datetime import datetime, time, timedelta
from functools import lru_cache, partial
from itertools import chain

import numpy as np

from backtester.datasets.parsing.formats.tables import TextTable
from backtester.datasets.parsing.values.date_spellings import Spelt, spelt, time_of_day, uk_time
from backtester.datasets.reading import DateOrder, zone_named
from backtester.errors import BacktestError
from backtester.market.arrays import Bools, Times

_Cell = tuple[int, int]  # row and column

DAY = 86_400
_EPOCH, _SECOND = datetime(1970, 1, 1), timedelta(seconds=1)
_NAT = np.iinfo(np.int64).min
_CLEAR_MAJORITY = 3  # dates in one order, beside which a single one in the other is a slip
_MOSTLY_TIMED = 0.75
_FAULTS: dict[DateOrder | None, str] = {
    "dmy": "is not a date. Dates are day first, like 28/02/2020.",
    "mdy": "is not a date. Dates are month first, like 02/28/2020.",
    "ymd": "is not a date. Dates are year first, like 20-02-28.",
    None: "is not a date. Write dates like 2020-02-28.",
}


def date_order(
    table: TextTable, columns: list[int], given: DateOrder | None, site: bool = False
) -> DateOrder | None:
    """Which of day, month and year comes first; None if no date in the columns leaves that open."""
    fault = _FAULTS["dmy" if site else given]
    dates = [
        date for column in columns for date in table.parse(column, spelt, fault)[0] if date.mark
    ]
    cell = partial(_first_cell, table, columns)
    if given == "ymd":
        return given
    if not given and _may_be_year_first(dates, site):
        fault = "may be year first or year last. Pass --date-order ymd, dmy or mdy."
        raise table.error(*cell(dates[0]), fault)
    month_first = [date for date in dates if not date.dmy and date.mdy]
    day_first = [date for date in dates if not date.mdy and date.dmy]
    # Nobody writes the month first with dots.
    doubtful = [d for d in dates if d.dmy and d.mdy and d.dmy != d.mdy and d.mark != "."]
    if site and given == "mdy" and doubtful and not (day_first or month_first):
        fault = (
            "is day first by this file's layout, which is football-data's, but month first by "
            "--date-order. Leave that out, or write this file's dates like 2024-09-01."
        )
        raise table.error(*cell(doubtful[0]), fault)
    if site and not month_first:
        return "dmy"
    if given:
        return given
    if day_first and month_first:
        fewer, more = sorted((len(day_first), len(month_first)))
        if fewer > 1 or more < _CLEAR_MAJORITY:
            raise _mixed_orders(table, cell(month_first[0]), cell(day_first[0]))
    if day_first or month_first:
        return "dmy" if len(day_first) > len(month_first) else "mdy"
    if doubtful:
        fault = "may be day first or month first. Pass --date-order dmy or --date-order mdy."
        raise table.error(*cell(doubtful[0]), fault)
    return None


def _may_be_year_first(dates: list[Spelt], site: bool) -> bool:
    """Read from the wrong end, a season's days become as many years. Dashes tip the balance."""
    dashed = all(date.mark == "-" for date in dates)
    if not dates or (site and not dashed) or not all(date.ymd for date in dates):
        return False
    year_last = [date.dmy or date.mdy for date in dates]
    if None in year_last:
        return True
    first = len({date.ymd.year for date in dates if date.ymd})
    last = len({moment.year for moment in year_last if moment})
    return first < last or (first == last and dashed)


def _first_cell(table: TextTable, columns: list[int], date: Spelt) -> _Cell:
    cells = ((row, column) for column in columns for row in range(len(table)))
    return next(cell for cell in cells if spelt(table.text(*cell)) == date)


def _mixed_orders(table: TextTable, month_first: _Cell, day_first: _Cell) -> BacktestError:
    example = f"{table.quoted(*day_first)} on line {table.lines[day_first[0]]}"
    fault = f"is month first, but {example} is day first. Write both alike."
    return table.error(*month_first, fault)


@lru_cache(2**15)
def _moment(order: DateOrder, exact: bool, zone: str | None, text: str) -> tuple[int, bool]:
    if not any(readings := spelt(text)):
        return _NAT, False
    if (moment := getattr(readings, order)) is None:
        raise ValueError(text)
    if zone and not moment.tzinfo and (":" in text or moment.time() != time()):
        moment = moment.replace(tzinfo=zone_named(zone))
    # Midnight is how spreadsheets and DataFrames write a date that has no time.
    if moment.time() == time() and not (exact and moment.tzinfo):
        return (moment.toordinal() - _EPOCH.toordinal()) * DAY, False
    return (uk_time(moment) - _EPOCH) // _SECOND, True


def moments(
    table: TextTable, column: int, order: DateOrder | None, zone: str | None, exact: bool = False
) -> tuple[Times, Bools]:
    """A column's instants, NaT where it is empty, and which of them have a time of day.

    They are in UK time. `zone` is that of the times that do not state their own.
    A midnight that states its zone is a time of day if `exact`, or if most others have one.
    """
    values, index = table.parse(
        column, partial(_moment, order or "dmy", exact, zone), _FAULTS[order]
    )
    flat = np.fromiter(chain.from_iterable(values), np.int64)
    timed = flat[1::2].take(index) != 0
    if not exact and _MOSTLY_TIMED * len(timed) <= np.count_nonzero(timed) < len(timed):
        return moments(table, column, order, zone, exact=True)
    return flat[::2].take(index).view("datetime64[s]"), timed


def unswap(table: TextTable, column: int, moment: Times) -> Bools:
    """Put back the dates whose day and month a spreadsheet swapped, and say which they were.

    One that expects the other order converts each date up to the 12th, wrongly, and leaves the
    rest as text. The converted ones then lie nearer to the rest when swapped back.
    """
    texts, index = table.distinct(column)
    marks = [spelt(text).mark for text in texts]
    if all(marks) or not any(marks):
        return np.zeros(len(table), bool)
    as_text = np.array(marks)[index] != ""
    converted = ~as_text & ~np.isnat(moment)
    days, months = moment.astype("datetime64[D]"), moment.astype("datetime64[M]")
    day, month = (days - months).astype(int), months.astype(int) % 12  # both from 0
    if (day[converted] >= 12).any() or (day[as_text] < 12).any():
        return np.zeros(len(table), bool)
    swapped = (months + (day - month)).astype("datetime64[D]") + month
    others = np.unique(days[as_text])
    before, after = (
        abs(np.unique(each[converted])[:, None] - others).min(axis=1).sum()
        for each in (days, swapped)
    )
    rows: Bools = converted & (day != month) & (after < before)
    moment[rows] += (swapped - days)[rows]
    return rows


def add_times(
    table: TextTable, column: int, kickoff: Times, timed: Bools, zone: str | None
) -> None:
    """Give the kick-offs that have no time of day the one in a column."""
    clocks, index = table.parse(column, time_of_day, "is not a time of day. Write it like 19:45.")
    seconds = np.array(
        [3600 * c.hour + 60 * c.minute + c.second if c else -1 for c in clocks], np.int64
    )[index]
    # A column of nothing but midnights is a placeholder.
    stated = (seconds >= 0) & ~timed & ~np.isnat(kickoff) & (seconds > 0).any()
    kickoff[stated] += seconds[stated]
    timed |= stated
    for n, clock in enumerate(clocks):
        if clock and (own := clock.tzinfo or (zone_named(zone) if zone else None)):
            for row in np.flatnonzero(stated & (index == n)):
                kickoff[row] = uk_time(kickoff[row].item().replace(tzinfo=own))

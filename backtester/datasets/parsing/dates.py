"""Dates and times of day, however they are spelt."""

import re
from datetime import UTC, date, datetime, timedelta, timezone
from functools import lru_cache, partial
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from backtester.datasets.parsing.tables import TextTable, shown, tidy
from backtester.market.arrays import Bools, Times

DateOrder = Literal["dmy", "mdy"]

DAY = 86_400
_EPOCH = date(1970, 1, 1).toordinal()
_EXCEL_EPOCH = date(1899, 12, 30)
_NAT = np.iinfo(np.int64).min
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(
        (
            *("january", "february", "march", "april", "may", "june", "july"),
            *("august", "september", "october", "november", "december"),
        ),
        1,
    )
    for length in (3, 4, 9)
}
_WEEKDAY = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b\.?,?")
_CLOCK = (
    r"(?P<hour>\d\d?)(?:[:.h](?P<minute>\d\d?)(?::(?P<second>\d\d)(?:[.,]\d+)?)?)?"
    r" ?(?:(?P<half>[ap])\.?m\.?)?"
    r" ?(?P<zone>z|utc|gmt|(?:utc|gmt)?[+-]\d\d(?::?\d\d)?)?"
)
_MOMENT = re.compile(
    r"(?P<first>\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?(?P<mark>[ ./-]+|(?=[a-z]))(?:of )?"
    r"(?P<middle>\d\d?|[a-z]{3,9})(?:st|nd|rd|th)?(?:[ ,./'-]+|(?<=[a-z]))(?P<last>\d{1,4})\.?"
    rf"(?:(?:t|,? (?:at |- )?)(?P<clock>{_CLOCK}))?"
)
_TIME = re.compile(_CLOCK)


class _Spelt(NamedTuple):
    """A date as written. Where `either` is set, day and month may be the other way round."""

    year: int
    month: int
    day: int
    clock: str = ""
    either: str = ""  # the mark between day and month


@lru_cache(2**14)
def _spelt(text: str) -> _Spelt | None:
    text = _WEEKDAY.sub("", tidy(text).lower()).strip(" '()")
    if not text or text in ("tbd", "tbc", "tba"):
        return None
    if re.fullmatch(r"[1-6]\d{4}([.,]\d+)?", text):  # a spreadsheet's count of days
        days, minutes = divmod(round(float(text.replace(",", ".")) * 1440), 1440)
        day = _EXCEL_EPOCH + timedelta(days)
        return _Spelt(day.year, day.month, day.day, f"{minutes // 60}:{minutes % 60:02}")
    if re.fullmatch(r"1\d{9}(\d{3})?|\d{9}", text):  # Unix time
        text = datetime.fromtimestamp(int(text[:10]), UTC).isoformat().lower()
    found = _MOMENT.fullmatch(re.sub(r"^(\d{4})(\d\d)(\d\d)\b", r"\1-\2-\3", text))
    if not found:
        raise ValueError(text)
    first, middle, last = found["first"], found["middle"], found["last"]
    if first.isalpha():
        year, month, day_number = last, first, middle
    elif len(first) == 4:
        year, month, day_number = first, middle, last
    else:
        year, month, day_number = last, middle, first
    if len(year) not in (2, 4):
        raise ValueError(text)
    century = 0 if len(year) == 4 else 2000 if int(year) < 50 else 1900
    return _Spelt(
        century + int(year),
        _MONTHS.get(month) or int(month),
        int(day_number),
        found["clock"] or "",
        found["mark"] if month.isdigit() and len(first) < 4 else "",
    )


@lru_cache(2**12)
def _clock(text: str) -> tuple[int, int | None]:
    """Seconds into the day, and the stated zone's seconds ahead of UTC."""
    if not (found := _TIME.fullmatch(text)):
        raise ValueError(text)
    hour, minute, second = (int(found[part] or 0) for part in ("hour", "minute", "second"))
    if hour > (12 if found["half"] else 23) or max(minute, second) > 59:
        raise ValueError(text)
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"] == "p")
    ahead = None
    if found["zone"]:
        digits = re.sub(r"\D", "", found["zone"]).ljust(4, "0")
        ahead = (3600 * int(digits[:2]) + 60 * int(digits[2:])) * (
            -1 if "-" in found["zone"] else 1
        )
        timezone(timedelta(seconds=ahead))  # refuses an impossible one
    return 3600 * hour + 60 * minute + second, ahead


def _uk_time(seconds: int, ahead: int | None) -> int:
    """One clock runs across all leagues, and football-data's is the UK's."""
    if ahead is None:
        return seconds
    moment = datetime.fromtimestamp(seconds - ahead, ZoneInfo("Europe/London"))
    return int(moment.replace(tzinfo=UTC).timestamp())


@lru_cache(2**14)
def _moment(text: str, order: DateOrder) -> tuple[int, bool]:
    if (spelt := _spelt(text)) is None:
        return _NAT, False
    year, month, day, clock, either = spelt
    if either and order == "mdy":
        month, day = day, month
    if not 1850 <= year < 2200:
        raise ValueError(text)
    midnight = (date(year, month, day).toordinal() - _EPOCH) * DAY
    seconds, ahead = _clock(clock or "0")
    # Midnight is how spreadsheets and DataFrames write a date that has no time.
    return (_uk_time(midnight + seconds, ahead), True) if seconds else (midnight, False)


def _fault(order: DateOrder | None) -> str:
    return (
        "is not a date. "
        + {
            "dmy": "Dates are day first, like 28/02/2020.",
            "mdy": "Dates are month first, like 02/28/2020.",
            None: "Write dates like 2020-02-28.",
        }[order]
    )


def date_order(
    table: TextTable, columns: list[int], given: DateOrder | None, site: bool = False
) -> DateOrder | None:
    """Whether day or month comes first; None if no date in these columns leaves that open."""
    day_first, month_first, doubtful = [], [], []
    for column in columns:
        values, index = table.parse(column, _spelt, _fault("dmy" if site else given))
        for n, spelt in enumerate(values):
            if spelt and spelt.either and spelt.day != spelt.month:
                cell = (column, index, n)
                if spelt.month <= 12 < spelt.day:
                    day_first.append(cell)
                elif spelt.day <= 12 < spelt.month:
                    month_first.append(cell)
                elif "." not in spelt.either:  # nobody writes the month first with dots
                    doubtful.append(cell)

    def first(cells: list[tuple[int, np.ndarray, int]]) -> tuple[int, int]:
        column, index, n = cells[0]
        return int((index == n).argmax()), column

    if site and given == "mdy" and doubtful and not (day_first or month_first):
        fault = (
            "is day first by this file's layout, which is football-data's, but month first by "
            "--date-order. Leave that out, or write this file's dates like 2024-09-01."
        )
        raise table.error(*first(doubtful), fault)
    if site and not month_first:
        return "dmy"
    if given:
        return given
    if day_first and month_first:
        (row, column), other = first(month_first), first(day_first)
        example = f'"{shown(table.text(*other))}" on line {table.lines[other[0]]}'
        raise table.error(
            row, column, f"is month first, but {example} is day first. Write both alike."
        )
    if site:
        fault = f"{_fault('dmy')} If this file was saved month first, pass --date-order mdy."
        raise table.error(*first(month_first), fault)
    if day_first or month_first:
        return "dmy" if day_first else "mdy"
    if doubtful:
        fault = "may be day first or month first. Pass --date-order dmy or --date-order mdy."
        raise table.error(*first(doubtful), fault)
    return None


def moments(table: TextTable, column: int, order: DateOrder | None) -> tuple[Times, Bools]:
    """A column's instants, NaT where it is empty, and which of them have a time of day."""
    values, index = table.parse(column, partial(_moment, order=order or "dmy"), _fault(order))
    seconds, timed = np.array(values, np.int64).reshape(-1, 2)[index].T
    return seconds.astype("datetime64[s]"), timed.astype(bool)


def _time_of_day(text: str) -> tuple[int, int | None] | None:
    text = tidy(text).lower()
    if not re.search(r"\d", text):  # "TBC", "FT"
        return None
    if re.fullmatch(r"0[.,]\d+", text):  # a spreadsheet's fraction of a day
        return round(float(text.replace(",", ".")) * 1440) * 60, None
    text = re.sub(r"^(\d\d?)(\d\d)$", r"\1:\2", re.sub(r"^(\d\d?\.\d)$", r"\g<1>0", text))
    dated = _MOMENT.fullmatch(text) if not _TIME.fullmatch(text) else None
    return _clock(dated["clock"] or "0" if dated else text)


def kickoffs(
    table: TextTable, day: int, time: int | None, order: DateOrder | None
) -> tuple[Times, Bools]:
    """Kick-offs from a column of dates and perhaps one of times, and which have a time."""
    kickoff, timed = moments(table, day, order)
    if time is None:
        return kickoff, timed
    clocks, index = table.parse(time, _time_of_day, "is not a time of day. Write it like 19:45.")
    seconds = np.array([clock[0] if clock else -1 for clock in clocks], np.int64)[index]
    # A column of nothing but midnights is a placeholder.
    stated = (seconds >= 0) & ~timed & ~np.isnat(kickoff) & (seconds > 0).any()
    kickoff[stated] += seconds[stated]
    zoned = np.array([bool(clock and clock[1] is not None) for clock in clocks], bool)[index]
    for row in np.flatnonzero(zoned & stated):
        if clock := clocks[index[row]]:
            kickoff[row] = _uk_time(int(kickoff[row].astype(np.int64)), clock[1])
    return kickoff, timed | stated

"""What one text says as a date or a time of day. ISO is tried first, and then dateutil."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from backtester.datasets.parsing.formats.tables import tidy

_EXCEL_EPOCH = datetime(1899, 12, 30)
_THREE_NUMBERS = re.compile(
    r"(?<![\d:])(\d{4}|\d\d?)([./ -]) ?(\d\d?)\2 ?(\d{4}|\d\d?)(?![\d:])\.?"
)
_HOURS_AHEAD = {"UTC": 0, "GMT": 0, "Z": 0, "BST": 1, "CET": 1, "CEST": 2}


class Spelt(NamedTuple):
    """What a text means in each order in which it is a date. An empty one means nothing in any."""

    dmy: datetime | None = None
    mdy: datetime | None = None
    ymd: datetime | None = None
    mark: str = ""  # between its numbers, if their order is open


@lru_cache(2**15)
def spelt(text: str) -> Spelt:
    text = tidy(text).strip(" '()")
    if text.lower() in ("", "tbd", "tbc", "tba"):
        return Spelt()
    if numbers := _THREE_NUMBERS.search(text):
        return _in_each_order(text, numbers)
    if re.fullmatch(r"[1-6]\d{4}([.,]\d+)?", text):  # a spreadsheet's count of days
        moment = _EXCEL_EPOCH + timedelta(minutes=round(float(text.replace(",", ".")) * 1440))
    elif re.fullmatch(r"1\d{9}(\d{3})?|\d{9}", text):  # Unix time
        moment = datetime.fromtimestamp(int(text[:10]), UTC)
    elif re.match(r"\d{8}(?!\d)", text):
        return spelt(f"{text[:4]}-{text[4:6]}-{text[6:]}")
    elif re.search("[A-Za-z]{3}", text):
        moment = _with_named_month(text)
    else:
        raise ValueError(text)
    return Spelt(_plausible(moment), moment, moment)


def _in_each_order(text: str, numbers: re.Match[str]) -> Spelt:
    """Left to itself, dateutil would take whichever order gives a date, text by text."""
    first, mark, middle, last = numbers.groups()
    rest = text[: numbers.start()] + " " + text[numbers.end() :].removeprefix("T")
    clock = _clock(rest) if rest.strip() else time()
    if len(first) == 4:
        moment = _dated(first, middle, last, clock)
        found = Spelt(moment, moment, moment)
    else:
        dmy, mdy = _dated(last, middle, first, clock), _dated(last, first, middle, clock)
        found = Spelt(dmy, mdy, _dated(first, middle, last, clock), mark)
    if not (found.dmy or found.mdy or found.ymd):
        raise ValueError(text)
    return found


def _dated(year: str, month: str, day: str, clock: time) -> datetime | None:
    if len(day) > 2 or (number := int(month)) > 12:
        return None
    whole = _in_century(int(year)) if len(year) == 2 else int(year)
    try:
        return _plausible(datetime.combine(date(whole, number, int(day)), clock))
    except ValueError:
        return None


def _in_century(year: int) -> int:
    return year + (2000 if year < 50 else 1900)


def _plausible(moment: datetime) -> datetime:
    if not 1850 <= moment.year < 2200:
        raise ValueError(moment)
    return moment


def _with_named_month(text: str) -> datetime:
    # What a text leaves out comes from the default, so two defaults show whether it is whole.
    moment, other = (_parse(text, datetime(1600 + 4 * n, 1 + 2 * n, 1 + n)) for n in (0, 1))
    if moment != other:
        raise ValueError(text)
    if str(moment.year) in text:
        return moment
    return moment.replace(year=_in_century(moment.year % 100))


def _parse(text: str, default: datetime) -> datetime:
    from dateutil.parser import parse

    # To dateutil, as to POSIX, "UTC+2" is behind UTC.
    text = re.sub(r"(?i)(utc|gmt)(?=[+-])", "", text).replace(" - ", " ").upper()
    text = re.sub(r"\b(TUE|WED|THU)[A-Z]*", "", text)  # it knows no "Tues" or "Thurs"
    text = re.sub(r"(?<= )(\d\d?)\.(\d\d)(?=\b|[AP]M)", r"\1:\2", text)
    moment: datetime = parse(text, default=default, dayfirst=True, tzinfos=_zone)
    return moment


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if name and name not in _HOURS_AHEAD:  # many such names mean several zones
        raise ValueError(name)
    return timezone(timedelta(hours=_HOURS_AHEAD[name])) if name else None


def _clock(text: str) -> time:
    with suppress(ValueError):
        if ":" in text.strip()[:3]:
            return time.fromisoformat(text.strip())
    # After a whole date, dateutil can take a number for nothing but a time.
    moment = _parse(f"1 JAN 2001 {text}", datetime(2001, 1, 1))
    if moment.date() != date(2001, 1, 1):
        raise ValueError(text)
    return moment.timetz()


@lru_cache(2**12)
def time_of_day(text: str) -> time | None:
    text = tidy(text)
    if not re.search(r"\d", text):  # "TBC", "FT"
        return None
    if re.fullmatch(r"0[.,]\d+", text):  # a spreadsheet's fraction of a day
        return time(*divmod(round(float(text.replace(",", ".")) * 1440), 60))
    if numbers := _THREE_NUMBERS.match(text):  # a spreadsheet may put any day before it
        text = text[numbers.end() :].removeprefix("T") or "00:00"
    elif re.search("[A-Za-z]{3}.*[ -]\\d{4}", text):
        return _with_named_month(text).timetz()
    text = re.sub(r"^(\d\d?\.\d)$", r"\g<1>0", text)  # a spreadsheet drops the zero of 19.30
    return _clock(re.sub(r"^(\d\d?)(\d\d)$", r"\1:\2", text))


def uk_time(moment: datetime) -> datetime:
    """A moment in UK time, which is football-data's clock and so that of all leagues."""
    if moment.tzinfo is None:
        return moment
    return moment.astimezone(ZoneInfo("Europe/London")).replace(tzinfo=None)

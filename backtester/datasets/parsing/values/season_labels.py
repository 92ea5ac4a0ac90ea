"""Seasons that a file states."""

import re

import numpy as np

from backtester.datasets.parsing.formats.tables import TextTable
from backtester.datasets.site_names import season_folder
from backtester.market.arrays import Array, Bools, Ints, Times

# The year in which a season began, and whether it is like 2015/16 and not like 2015.
SEASON = np.dtype([("year", np.int32), ("two_years", bool)])
UNKNOWN = np.array((-1, False), SEASON)
_TWO_YEARS = re.compile(r"(?<!\d)(\d{4}|\d\d) ?[-–/_]? ?(\d{4}|\d\d)(?!\d)")


def seasons(year: Ints, two_years: Bools) -> Array:
    season = np.empty(len(year), SEASON)
    season["year"], season["two_years"] = year, two_years
    return season


def years(times: Times) -> Ints:
    year: Ints = times.astype("datetime64[Y]").astype(int) + 1970
    return year


def within_season(year: int, kickoff: Times) -> bool:
    """Whether these can all be matches of the main divisions' season that began in some year."""
    # The summer of 2020 is the only one that a season ran through.
    start, end = "08-01" if year == 2020 else "07-01", "09-01" if year == 2019 else "07-15"
    return bool(
        np.datetime64(f"{year}-{start}") <= kickoff.min()
        and kickoff.max() < np.datetime64(f"{year + 1}-{end}")
    )


def folder_seasons(folder: str, kickoff: Times) -> Array:
    """The season of a main division's file in a folder like `1516`, if its dates agree."""
    first = kickoff.min().item().year
    for year in (first - 1, first):
        if folder == season_folder(year) and within_season(year, kickoff):
            return np.array((year, True), SEASON).repeat(len(kickoff))
    return UNKNOWN.repeat(len(kickoff))


def stated_seasons(
    table: TextTable, column: int, kickoff: Times, league: Ints, site: bool
) -> Array:
    texts, index = table.distinct(column)
    played_in = years(kickoff)
    pairs, index = np.unique(index * 10_000 + played_in, return_inverse=True)
    meant = [_season(texts[pair // 10_000], pair % 10_000) for pair in pairs.tolist()]
    season: Array = np.array(meant, SEASON)[index]
    # soccerdata, which writes a column `game`, has codes like 1920, 2021 and 2122.
    coded = "game" in table.header or any(map(_is_code, texts))
    doubtful = (season["year"] == 2021) & ~season["two_years"]
    for each in np.unique(league[doubtful]):
        rows = doubtful & (league == each)
        if within_season(2020, kickoff[rows]) and (coded or played_in[rows].min() == 2020):
            season[rows] = (2020, True)
    if site:
        return season
    # Users often name 2015/16 by one of its years, and the dates show which.
    single = (season != UNKNOWN) & ~season["two_years"]
    for each in np.unique(league[single]):
        rows = single & (league == each)
        offset = played_in[rows] - season["year"][rows]
        if (offset < 0).mean() > 0.1:
            season["year"][rows] -= 1
            season["two_years"][rows] = True
        elif (offset > 0).mean() > 0.2:
            season["two_years"][rows] = True
    return season


def _is_code(text: str) -> bool:
    return text != "2021" and text.isdecimal() and int(text) % 100 - int(text) // 100 == 1


def _season(text: str, played_in: int) -> tuple[int, bool]:
    """What a label like 2015, 2015/16, 15-16 or 1516 means for a match played in some year."""
    alone = re.fullmatch(r"\D*(\d{4})(?:\.0)?\D*", text)
    if alone and abs(int(alone[1]) - played_in) <= 1:
        return int(alone[1]), False
    if both := _TWO_YEARS.search(text):
        for year in (played_in, played_in - 1):
            if (int(both[1]) % 100, int(both[2]) % 100) == (year % 100, (year + 1) % 100):
                return year, True
    return int(UNKNOWN["year"]), False

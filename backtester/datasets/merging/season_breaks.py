"""Seasons for matches whose file states none, found from the breaks in play.

No day of the year will do: 2019/20 ran into August, and some leagues rest longer in winter than
in summer. What marks a new season is a break after which new teams appear.
"""

from itertools import pairwise

import numpy as np

from backtester.datasets.parsing.values.season_labels import UNKNOWN, years
from backtester.datasets.site_names import CALENDAR_YEAR_LEAGUES, MAIN_DIVISIONS
from backtester.market.arrays import Array, Bools, Ints, Times

# All in days.
_LONGEST_SEASON = 380
_NEARLY_A_YEAR = 340
_SHORTEST_BREAK = 15  # longer than a week off for internationals
_CLEAR_BREAK = 30
_SUMMER_BREAK = 60  # longer than a pause for a World Cup
_ENDLESS_BREAK = 200
_ABSENCE = 300  # a team that comes back after this is a newcomer
_FIRST_ROUNDS = 14


def fill_seasons(league: str, stated: Array, kickoff: Times, sides: Ints) -> Array:
    """One league's seasons, for matches in order of kick-off. Stated ones are kept."""
    dates = kickoff.astype("datetime64[D]")
    spans = list(pairwise([*_openings(dates, sides, league in CALENDAR_YEAR_LEAGUES), len(dates)]))
    styles = [_spans_two_years(dates[start:end], stated[start:end]) for start, end in spans]
    told = [n for n, style in enumerate(styles) if style is not None]
    season = stated.copy()
    for n, (start, end) in enumerate(spans):
        known = np.flatnonzero(stated[start:end] != UNKNOWN) + start
        if len(known):
            nearest = np.searchsorted(known, np.arange(start, end), "right") - 1
            season[start:end] = stated[known[nearest.clip(0)]]
            continue
        two_years = league not in CALENDAR_YEAR_LEAGUES
        if told and league not in MAIN_DIVISIONS:
            two_years = bool(styles[min(told, key=lambda other: abs(other - n))])
        first, last = dates[start].item(), dates[end - 1].item()
        began_last_year = two_years and first.year == last.year and first.month <= 6
        season[start:end] = first.year - began_last_year, two_years
    return season


def _spans_two_years(dates: Times, stated: Array) -> bool | None:
    """Whether a season is like 2015/16; None for a piece that could be of either kind."""
    if (stated != UNKNOWN).any():
        return bool(np.sort(stated)[-1]["two_years"])
    first, last = dates[0].item(), dates[-1].item()
    if first.year != last.year:
        return True
    return False if first.month <= 5 and last.month >= 8 else None


def _openings(dates: Times, sides: Ints, begins_in_spring: bool) -> list[int]:
    """The rows at which a season begins."""
    day = dates.astype(int)
    gap = np.diff(day, prepend=day[0])
    renewed = _newcomers_follow(day, sides) & (gap >= _SHORTEST_BREAK)
    midsummer = (years(dates) - 1970).astype("datetime64[Y]").astype("datetime64[D]").astype(
        int
    ) + 181
    summer = (gap >= _SUMMER_BREAK) & (day > midsummer) & (day - gap < midsummer)
    spring = begins_in_spring & (day < midsummer - 30)
    clear = ((renewed | spring) & (gap >= _CLEAR_BREAK)) | summer | (gap >= _ENDLESS_BREAK)
    weight = gap * np.where(renewed, 10, np.where(summer, 3, 1))
    openings, spans = [0], [(0, len(day))]
    while spans:
        start, end = spans.pop()
        rows = np.arange(start + 1, end)
        age = day[rows] - day[start]
        if day[end - 1] - day[start] <= _LONGEST_SEASON:
            rows = rows[clear[rows] | ((gap[rows] >= _CLEAR_BREAK) & (age >= _NEARLY_A_YEAR))]
        elif gap[rows].max() < _SHORTEST_BREAK:  # play never stops, so cut it into years
            rows = rows[age >= 365][:1]
        if len(rows):
            openings.append(cut := int(rows[weight[rows].argmax()]))
            spans += [(start, cut), (cut, end)]
    return sorted(openings)


def _newcomers_follow(day: Ints, sides: Ints) -> Bools:
    """For each match, whether a team that is new to the league plays within the next rounds."""
    order = np.argsort(sides.ravel(), kind="stable")
    team, row = sides.ravel()[order], order // 2
    new = (np.diff(team, prepend=-1) != 0) | (np.diff(day[row], prepend=0) > _ABSENCE)
    debuts = np.sort(row[new])
    rows = np.arange(len(day))
    before = np.searchsorted(debuts, rows)
    soon = np.append(day[debuts], np.iinfo(np.int32).max)[before] - day <= _FIRST_ROUNDS
    # At the start of the data every team is new.
    follow: Bools = soon & (rows >= 1.5 * before)
    return follow

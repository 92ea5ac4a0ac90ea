"""Finding an extra column that holds a figure of the whole season, like a side's final points."""

from collections.abc import Iterator

import numpy as np

from backtester.errors import NotKnownError
from backtester.market.arrays import Array, Bools, Floats, Ints, group_numbers
from backtester.market.matches import Matches

_FEWEST_VALUES = 4  # of a side at one venue. Early in a season, any figure may stand still.
_STRAYS = 0.2  # the share that may differ, such as play-offs, typing errors and zeros for "none"
_ROUNDED = 0.25  # of the values, for a step to be their rounding. By chance a tenth fit the next.
_WIDEST_ROUNDING = 0.15  # of a season's spread, so that a count's step of 1 is no rounding
_SOON_AFTER = np.timedelta64(7, "D")
_SWEEPS = 20


def refuse_season_long(matches: Matches, name: str) -> None:
    """Refuse a column that is revealed match by match, though it is the same all season.

    One match's value then tells the last match's, and perhaps the results that made it.
    """
    extra = matches.extras[name]
    if isinstance(extra.known, str):
        after_its_match = np.full(len(matches), extra.known == "after")
    else:
        delay = extra.known - matches.kickoff
        after_its_match = (delay > np.timedelta64(0, "s")) & (delay < _SOON_AFTER)
    rows = np.flatnonzero(after_its_match & np.isfinite(extra.values))
    periods = (matches.season, matches.kickoff.astype("datetime64[Y]")) if len(rows) else ()
    found = (_season_long_row(matches, rows, extra.values[rows], each[rows]) for each in periods)
    if (row := next((each for each in found if each is not None), None)) is None:
        return
    seasons, season = matches.seasons()
    raise NotKnownError(
        f'The extra column "{name}" goes by figures that are the same all season, or all year, '
        f"for each side, as in {matches.leagues[matches.league[row]]} {seasons[season[row]]}. Such "
        "a figure may know later results, so its past values cannot be read. If it was known "
        f"before the season, say so: --known {name}=at-offer. Otherwise give each match the value "
        "that stood on its day."
    )


def _season_long_row(matches: Matches, rows: Ints, values: Floats, period: Array) -> int | None:
    """A match of the first season or year in which the sides explain nearly all that varies.

    Only what one figure for the whole league leaves unexplained counts, so a flag that is rarely
    set, or a season of zeros, is not taken for one.
    """
    season = group_numbers(period, matches.league[rows])
    hosts, guests = (group_numbers(season, side[rows]) for side in (matches.home, matches.away))
    apart = values - _medians(values, season)
    spread = np.sqrt(_means(apart**2, season))
    rounding = np.minimum(_rounding(values), _WIDEST_ROUNDING * spread)
    unusual = np.abs(apart) > rounding
    for fitted, judged in _fits(values, hosts, guests):
        unexplained = np.abs(values - fitted) > rounding
        varying, strays = (np.bincount(season, judged & each) for each in (unusual, unexplained))
        if (found := (varying >= _FEWEST_VALUES) & (strays <= _STRAYS * varying)).any():
            return int(rows[season == found.argmax()][0])
    return None


def _fits(values: Floats, hosts: Ints, guests: Ints) -> Iterator[tuple[Floats, Bools]]:
    """The values as the host's figure, as the guest's, and as a sum or a gap of the two.

    With each come the rows whose sides have enough values to tell.
    """
    enough = [np.bincount(side)[side] >= _FEWEST_VALUES for side in (hosts, guests)]
    yield _medians(values, hosts), enough[0]
    yield _medians(values, guests), enough[1]
    fitted = np.zeros(len(values))
    for side in (hosts, guests) * _SWEEPS:
        fitted += _means(values - fitted, side)
    yield fitted, enough[0] & enough[1]


def _means(values: Floats, group: Ints) -> Floats:
    return np.asarray((np.bincount(group, values) / np.bincount(group))[group])


def _medians(values: Floats, group: Ints) -> Floats:
    """For each value, the median of its group."""
    counts = np.bincount(group)
    return np.asarray(values[np.lexsort((values, group))][counts.cumsum() - counts // 2 - 1][group])


def _rounding(values: Floats) -> float:
    """How far apart two writings of one figure may be, like 1.89 and 1.9."""
    others = values[values != 0]  # a zero fits every step, and often stands for no value
    for step in (1, 0.1, 0.01, 0.001):
        if (np.abs(others / step - np.round(others / step)) < 1e-6).sum() >= _ROUNDED * len(others):
            break
    return 0.55 * step

"""Which rows are of one match.

Rows with the same day, home side and away side always are. Sources also differ in their time zone
and in whom they put at home on neutral ground, so the same two sides within a day are one match
too, unless something shows that there were two.
"""

import datetime
from collections.abc import Sequence

import numpy as np

from backtester.datasets.merging.stacked_rows import StackedRows
from backtester.market.arrays import Bools, Ints, firsts, group_numbers
from backtester.market.matches import Matches, Status

MatchKey = tuple[datetime.date, str, str]
DAYS_APART = 1  # the most by which two sources' dates of one match differ


def keys_within_a_day(key: MatchKey) -> list[MatchKey]:
    """What another source may call the same match, the likeliest first."""
    date, home, away = key
    offsets = sorted(range(-DAYS_APART, DAYS_APART + 1), key=abs)
    return [(date + datetime.timedelta(days), home, away) for days in offsets]


def find_matches(matches: Matches, keys: Sequence[MatchKey]) -> Ints:
    """The match that each key of a list stands for, or −1.

    The sides must be in the same order, as the list's values may be about one of them. A key that
    is a day out finds a match only if the list does not also name that match by its own date.
    """
    teams = [name.casefold() for name in matches.teams]
    dates = np.array(list({key[0] for key in keys}), "datetime64[D]")
    near = np.flatnonzero(
        np.isin(matches.date, dates[:, None] + np.arange(-DAYS_APART, DAYS_APART + 1))
    )
    columns = (near, matches.date[near], matches.home[near], matches.away[near])
    rows = {
        (day, teams[home], teams[away]): row
        for row, day, home, away in zip(*(column.tolist() for column in columns), strict=True)
    }
    listed = set(keys)
    for key in listed - rows.keys():
        others = [each for each in keys_within_a_day(key) if each in rows and each not in listed]
        if len(others) == 1:
            rows[key] = rows[others[0]]
    return np.array([rows.get(key, -1) for key in keys], int)


def match_numbers(rows: StackedRows) -> Ints:
    """A number for each row, from 0 up, which the rows of one match share."""
    home, away = rows.sides.T.astype(np.int64)
    pair = np.minimum(home, away) * len(rows.teams) + np.maximum(home, away)
    day = rows.day - rows.day.min()
    meeting = pair * (day.max() + DAYS_APART + 1) + day
    distinct, listing = np.unique(2 * meeting + (home > away), return_inverse=True)
    follows = np.append(False, np.diff(distinct // 2) <= DAYS_APART)
    if not follows.any():
        return listing
    chain = np.cumsum(~follows) - 1  # listings of two sides, each within a day of the one before
    doubtful = np.flatnonzero(np.isin(chain, chain[follows])[listing])
    two = _shown_to_be_two(rows, doubtful, listing[doubtful], chain[listing[doubtful]])
    follows &= ~np.isin(chain, two)
    match = np.cumsum(~follows) - 1
    doubtful = doubtful[np.isin(match[listing[doubtful]], match[follows])]
    follows &= ~np.isin(match, _in_other_competitions(rows, doubtful, match[listing]))
    return np.asarray((np.cumsum(~follows) - 1)[listing])


def _range(group: Ints, values: Ints) -> tuple[Ints, Ints, Ints]:
    """Each group, with the least and the greatest of its values."""
    order = np.argsort(group)
    starts, ordered = firsts(group[order]), values[order]
    least, greatest = (ufunc.reduceat(ordered, starts) for ufunc in (np.minimum, np.maximum))
    return group[order][starts], least, greatest


def _varying(group: Ints, values: Ints, by: int = 0) -> Ints:
    groups, least, greatest = _range(group, values)
    return np.asarray(groups[greatest - least > by])


def _shown_to_be_two(rows: StackedRows, these: Ints, listing: Ints, chain: Ints) -> Ints:
    """The chains that span more than a day, have two scores, or are two matches in one file."""
    scored = rows.played[these] & (rows.column("status")[these] == Status.NORMAL)
    by_side = np.take_along_axis(rows.goals[these], rows.sides[these].argsort(), axis=1)
    score = group_numbers(*by_side[scored].T)
    # A history of prices lists a fixture under its old date until it is moved.
    seen = np.where(rows.played[these], 0, rows.odds_time[these].view(np.int64))
    seen[np.isnat(rows.odds_time[these])] = 0
    witness = group_numbers(chain, rows.part[these], seen)
    return np.concatenate(
        [
            _varying(chain, rows.day[these], DAYS_APART),
            _varying(chain[scored], score),
            chain[np.isin(witness, _varying(witness, listing))],
        ]
    )


def _in_other_competitions(rows: StackedRows, these: Ints, match: Ints) -> Ints:
    """The matches whose rows are in leagues that are not one league under two names."""
    found, first, second = _range(match[these], rows.league[these])
    apart = np.zeros(len(found), bool)
    for ours, theirs in set(zip(first.tolist(), second.tolist(), strict=True)):
        if ours != theirs and not one_league(
            rows, match, rows.league == ours, rows.league == theirs
        ):
            apart |= (first == ours) & (second == theirs)
    return np.asarray(found[apart])


def one_league(rows: StackedRows, match: Ints, ours: Bools, theirs: Bools) -> bool:
    """Whether they agree on most matches of the teams and the days that both have.

    A women's or a youth league has the men's clubs too, but seldom their fixtures.
    """
    common = np.isin(rows.sides, np.intersect1d(rows.sides[ours], rows.sides[theirs])).all(axis=1)
    for league in (ours, theirs):
        common &= rows.day >= rows.day[league].min() - DAYS_APART
        common &= rows.day <= rows.day[league].max() + DAYS_APART
    first, second = (np.unique(match[league & common]) for league in (ours, theirs))
    return 2 * len(np.intersect1d(first, second)) > min(len(first), len(second))

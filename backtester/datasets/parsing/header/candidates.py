"""Which columns could hold the date, the teams, the score or the prices, by their values."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from backtester.datasets.parsing.formats.tables import TextTable, tidy
from backtester.datasets.parsing.reshaping import texts
from backtester.datasets.parsing.values.date_spellings import spelt
from backtester.datasets.parsing.values.numbers import number, small_numbers
from backtester.datasets.parsing.values.team_names import split_event
from backtester.market.arrays import Floats
from backtester.market.markets.match_result import MATCH_RESULT

SAMPLE = 1000  # rows
SAYS_PRICE = re.compile(r"(?i)odd|price|quot")
IN_LIST = re.compile(r"\.\d\.[^\W\d]")  # like sides.0.name
GOALS = ("home_goals", "away_goals")
_ENOUGH = 20  # rows, to judge an average by
_MOST_TRIED = 30  # columns, of which each pair may be the teams
_NOT_FULL_TIME = re.compile(
    r"(?i)corner|card|yellow|amar[ei]l|gelb|offside|half|handicap|(?<![a-z])(ht|eh)(?![a-z])"
)
_SAYS_HOME = re.compile(r"(?i)home|host|heim|thuis|casa|local|domicil|(?<![a-z])h(?![a-z])")
_SAYS_AWAY = re.compile(r"(?i)away|visit|guest|gast|fuera|fora|ospit|(?<![a-z])(a|uit)(?![a-z])")
_SAYS_ID = re.compile(r"(?i:(?<![a-z])id(?![a-z]))|(?<=[a-z])I[dD]$")
_SAYS_LOSER = re.compile(r"(?i)loser|losing")
_MEAN_GOALS = (0.8, 2.5)  # of one side, in any competition
_LIKELIEST_DRAW = 0.39  # on average; at half-time it is likelier


class Candidates(NamedTuple):
    """The columns that could serve for some names of `--column`."""

    names: tuple[str, ...]
    columns: Sequence[int]
    doubtful: bool = False

    @property
    def sure(self) -> bool:
        return len(self.columns) == len(self.names) and not self.doubtful


def mostly(test: Callable[[str], object], table: TextTable, column: int) -> bool:
    values = set(map(tidy, table.distinct(column)[0])) - {""}
    return sum(bool(test(text)) for text in values) > len(values) / 2


def moment(text: str) -> datetime | None:
    """A cell's date. A bare number of days is none, since counts and ids look the same."""
    with suppress(ValueError, OverflowError):
        if re.search(r"\d\D+\d.*\d|^(19|20)\d{6}$|^1\d{9}", text) and not re.match(
            r"\d*\.\d*$", text
        ):
            return spelt(text).dmy or spelt(text).mdy
    return None


def is_event(text: str) -> bool:
    return bool(split_event(text)[1])


def is_name(text: str) -> bool:
    return bool(re.search(r"[^\W\d]", text)) and text[0] not in "[{" and not is_event(text)


def days(table: TextTable, column: int) -> list[date | None]:
    return [found.date() if (found := moment(text)) else None for text in texts(table, column)]


def fits_matches(table: TextTable, column: int, teams: Sequence[int]) -> bool:
    """Whether dates can be kick-offs: on whole minutes, and with a rest between a team's matches.

    `teams` are the columns of the two teams, or the one of both, or none.
    """
    if mostly(lambda text: (found := moment(text)) and found.second, table, column):
        return False
    sides = [texts(table, n) for n in teams]
    pairs = map(split_event, sides[0]) if len(sides) == 1 else zip(*sides, strict=True)
    played = defaultdict(list)
    for day, pair in set(zip(days(table, column), pairs, strict=False)):
        for team in pair if day else ():
            played[team].append(day.toordinal() if day else 0)
    rests = [b - a for each in played.values() for a, b in pairwise(sorted(each))]
    return sum(rest <= 1 for rest in rests) <= len(rests) / 4


def date_columns(table: TextTable, free: Sequence[int]) -> list[int]:
    first_rows = table.where(slice(50))
    return [n for n in free if mostly(moment, first_rows, n)]


def team_columns(
    table: TextTable, free: Sequence[int], given: dict[str, int], dates: Sequence[int]
) -> Candidates:
    """Teams play at home and away, never themselves, and never twice at once by one of `dates`.

    `given` has the column of either side that is known.
    """
    wordy = [n for n in (*given.values(), *free) if mostly(is_name, table, n)][:_MOST_TRIED]
    both_ways, one_round = set[int](), set[int]()
    for pair in combinations(wordy, 2):
        meetings = set(zip(*(texts(table, n) for n in pair), strict=True))
        homes, aways = map(set, zip(*meetings, strict=True))
        if (
            not {*given.values()} <= {*pair}
            or sum(a == b for a, b in meetings) > len(meetings) / 20
        ):
            continue
        if len(homes & aways) > min(len(homes), len(aways)) / 3:
            if not dates or any(fits_matches(table, n, pair) for n in dates):
                both_ways.update(pair)
        elif len(homes | aways) > 1.5 * max(len(meetings), min(len(table), 2)):
            one_round.update(pair)
    events = [n for n in free if mostly(is_event, table, n)]
    if events and not (both_ways or given):
        return Candidates(("event",), events)
    names = tuple(side for side in ("home", "away") if side not in given)
    columns = sorted((both_ways or one_round) - {*given.values()})
    by_result = any(_SAYS_LOSER.search(table.header[n]) for n in columns)
    return Candidates(names, _home_first(table, columns), by_result or not both_ways)


def score_columns(table: TextTable, free: Sequence[int]) -> list[Candidates]:
    free = [n for n in _full_time(table, free) if not SAYS_PRICE.search(table.header[n])]
    scores = [n for n in free if mostly(re.compile(r"\d ?[-–:] ?\d(?![\d-])").match, table, n)]
    goals = _home_first(table, [n for n in free if _may_be_goals(table, n)])
    if len(goals) < 2:
        return [Candidates(("score",), scores)]
    reversed_ = _favours_away(*small_numbers(table, goals[:2]).T)
    return [
        Candidates(GOALS, goals, reversed_ or bool(scores)),
        Candidates(("score",), scores, True),
    ]


def _may_be_goals(table: TextTable, column: int) -> bool:
    if _SAYS_ID.search(table.header[column]):
        return False
    counts = small_numbers(table, column)
    counts = counts[counts >= 0]
    if not len(counts) or (counts % 1).any() or (len(counts) > _ENOUGH and not counts.std()):
        return False
    slack = 3 / len(counts) ** 0.5
    return bool(_MEAN_GOALS[0] - slack < counts.mean() < _MEAN_GOALS[1] + slack)


def books(table: TextTable, free: Sequence[int], chances: bool = False) -> Iterator[Candidates]:
    """Each three neighbours that are the prices of a 1X2, or else its `chances`."""
    left = {n for n in _full_time(table, free) if chances or "prob" not in table.header[n].lower()}
    names = tuple(f"{'p' if chances else 'odds'}_{name}" for name in MATCH_RESULT.outcomes)
    for first in free:
        if not {*(three := [first, first + 1, first + 2])} <= left:
            continue
        values = np.array([[number(t.rstrip("% ")) for t in texts(table, n)] for n in three]).T
        if not len(values := values[(values > 0).all(axis=1)]):
            continue
        odds = (100 if values.max() > 1 else 1) / values if chances else values
        if MATCH_RESULT.usable(odds).mean() > 0.8:
            left -= {*three}
            implied = dict(zip(three, 1 / odds.T, strict=True))
            # The draw is hardly ever the favourite, and its chance varies the least.
            favourites = np.bincount(odds.argmin(axis=1), minlength=3) / len(odds)
            draw = three.pop(2 if favourites[1] > 0.1 + favourites[2] else 1)
            home, away = _home_first(table, three)
            unlike = implied[draw].mean() > _LIKELIEST_DRAW or _favours_away(
                implied[home], implied[away]
            )
            yield Candidates(names, [home, draw, away], unlike)


def _full_time(table: TextTable, columns: Sequence[int]) -> list[int]:
    return [n for n in columns if not _NOT_FULL_TIME.search(table.header[n])]


def _home_first(table: TextTable, columns: list[int]) -> list[int]:
    """Two columns in the file's order, unless their headings say otherwise."""
    first, second = (table.header[n] for n in columns) if len(columns) == 2 else ("", "")
    return columns[::-1] if _SAYS_AWAY.search(first) and _SAYS_HOME.search(second) else columns


def _favours_away(home: Floats, away: Floats) -> bool:
    """Whether the away side's goals or chances are clearly the greater, as in no competition."""
    gaps = (away - home)[~np.isnan(away - home)]
    return len(gaps) > _ENOUGH and bool(gaps.mean() > gaps.std() / len(gaps) ** 0.5)

"""How alike two names are, and which known team an unknown name may stand for.

Likeness only ever prompts a suggestion: Leipzig is not RB Leipzig.
"""

import re
from collections.abc import Collection, Iterable
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import takewhile
from unicodedata import normalize

import numpy as np

from backtester.market.arrays import Bools, Ints
from backtester.market.matches import Matches

LEAST_LIKENESS = 1.0  # of two names that are likely spellings of one team
_YEAR = np.timedelta64(365, "D")
_SETTLED_ROUNDS = 5  # after which a season has met all its teams
_FILLER = {"fc", "afc", "cf", "sc", "ac", "fk", "sk", "sv", "cd", "club", "de", "the", "and"}
# A name with one of these is another team than the name without.
_SETS_APART = re.compile(
    r"w|women|ladies|b|ii|u\d\d|reserves|(north|south|east|west)(ern)?|equatorial|dr|new"
)


@lru_cache(2**12)
def _words(name: str) -> tuple[str, ...]:
    words = re.findall(
        r"[^\W_]+", re.sub(r"[\u0300-\u036f'\u2019]", "", normalize("NFKD", name).casefold())
    )
    return tuple([word for word in words if word not in _FILLER] or words)


def _one_word(first: str, second: str) -> bool:
    """Whether a word is the other, cut short like Wolves, or mistyped."""
    short, long = sorted((first, second), key=len)
    start = len([*takewhile(lambda n: short[n] == long[n], range(len(short)))])
    if start == len(short) or (start >= 4 and short[start:] in ("s", "es")):
        return True
    shared = sum(each.size for each in SequenceMatcher(None, short, long).get_matching_blocks())
    return start >= 2 and shared >= max(len(long) - 1, 4)


def _contracted(first: str, second: str) -> bool:
    """Like Utd for United."""
    short, long = sorted((first, second), key=len)
    return len(short) <= 5 and bool(re.fullmatch(".*".join(short), long))


def _one_team(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    """Whether each word of the shorter name is one of the other's, or stands for its initials."""
    short, long = sorted((first, second), key=len)
    if "".join(short) in ("".join(long), "".join(word[0] for word in long)):
        return True
    if any(_SETS_APART.fullmatch(word) for word in set(long) - set(short)):
        return False
    if len(short) < 2:  # with no other word to bear it out, an initial is not enough
        near = (_one_word(word, long[0]) and min(len(word), len(long[0])) > 3 for word in short)
        return any(near) or any(word in long for word in short)
    return all(any(_one_word(a, b) or _contracted(a, b) for b in long) for a in short)


def likeness(first: str, second: str) -> float:
    """Up to a half for the letters in common, and 1 more for likely spellings of one team."""
    one, other = _words(first), _words(second)
    return _one_team(one, other) + SequenceMatcher(None, "".join(one), "".join(other)).ratio() / 2


def nearest(name: str, candidates: Iterable[str]) -> str | None:
    score, best = max(((likeness(name, each), each) for each in candidates), default=(0, ""))
    return best if score >= LEAST_LIKENESS else None


def unknown_teams(
    matches: Matches, coming: Bools, among: Collection[str] | None = None
) -> dict[str, str | None]:
    """Each team of the coming fixtures that has no results, and the likeliest team that has.

    Once a season is under way, a name that history last saw over a year ago counts too: it is an
    old spelling, or another club. `among` limits the search to some names.
    """
    found: dict[str, str | None] = {}
    played, ever = matches.played, matches.teams_in(matches.played)
    for league in np.unique(matches.league[coming]):
        own = matches.league == league
        first = np.flatnonzero(own & coming)[0]
        lately = played & (matches.kickoff > matches.kickoff[own & played].max() - _YEAR)
        season = own & played & (matches.season == matches.season[first])
        under_way = 2 * season.sum() >= _SETTLED_ROUNDS * max(len(matches.teams_in(season)), 1)
        known, playing = (
            matches.teams_in(lately) if under_way else ever,
            matches.teams_in(own & coming),
        )
        # A team that has a fixture of its own is less likely to be the one that is meant.
        idle = matches.teams_in(own & lately) - playing
        for name in sorted((playing if among is None else playing & {*among}) - known):
            found[name] = nearest(name, idle) or nearest(name, matches.teams_in(lately))
    return found


def involving(matches: Matches, names: Collection[str]) -> Bools:
    numbers: Ints = np.flatnonzero([team in names for team in matches.teams])
    return np.isin(matches.home, numbers) | np.isin(matches.away, numbers)

"""Finding a column of text that only says how its matches ended."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from backtester.market.arrays import Floats, Ints
from backtester.market.matches import Matches

_NAMES = re.compile(
    r"((ht|ft|half_?time|full_?time|final|match)_?)?(result|res|score|outcome|winner|loser)|[hf]tr"
)
_SCORE = re.compile(r"(\d+) ?[-–:] ?(\d+)")
_FEWEST = 6  # matches that do not have the most common outcome, for agreement to be no chance
_AGREEING = 0.9  # a copy may have errors, or count extra time


def restates_result(name: str, texts: Sequence[str], rows: Ints, matches: Matches) -> bool:
    """Whether a column is named for the result, holds the score, or gives an outcome away.

    `rows` has each text's match, or −1.
    """
    if _NAMES.fullmatch(name):
        return True
    given = [n for n, row in enumerate(rows.tolist()) if row >= 0 and texts[n]]
    given = [n for n in given if matches.played[rows[n]]]
    if not given:
        return False
    texts, rows = [texts[n].casefold() for n in given], rows[given]
    scores = [match.groups() if (match := _SCORE.search(t)) else ("nan", "nan") for t in texts]
    labels = np.unique(list(_without_teams(texts, rows, matches)), return_inverse=True)[1]
    for tally in ("goals", "half_time_goals"):
        home, away = (side[rows] for side in matches.tally(tally))
        counted = ~np.isnan(home + away)
        copied = np.sort(np.array(scores, float)) == np.sort(np.column_stack([home, away]))
        if copied.all(axis=1).sum() > _AGREEING * counted.sum():
            return True
        if any(_gives_away(labels[counted], each[counted]) for each in _outcomes(home, away)):
            return True
    return False


def _without_teams(texts: Sequence[str], rows: Ints, matches: Matches) -> Iterator[str]:
    """So that "Leeds won" and "Hull won" are one label where each was the host."""
    teams = [name.casefold() for name in matches.teams]
    for text, home, away in zip(texts, matches.home[rows], matches.away[rows], strict=True):
        yield text.replace(teams[home], "\0").replace(teams[away], "\1")


def _outcomes(home: Floats, away: Floats) -> Iterator[Floats]:
    for happened in (home > away, home == away, home < away, (home > 0) & (away > 0)):
        yield happened.astype(float)
    for line in (0.5, 1.5, 2.5, 3.5, 4.5):
        yield (home + away > line).astype(float)


def _gives_away(labels: Ints, happened: Floats) -> bool:
    """Whether the other matches with its label tell nearly every match's outcome, either way."""
    others = np.bincount(labels)[labels] - 1
    share = (np.bincount(labels, happened)[labels] - happened) / np.maximum(others, 1)
    told = (others > 0) & (np.abs(share - happened) < 0.5)
    halves = (told[happened == outcome] for outcome in (0, 1))
    return all(len(half) >= _FEWEST and half.mean() >= _AGREEING for half in halves)

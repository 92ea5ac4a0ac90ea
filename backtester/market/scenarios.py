"""The ways in which a set of bets can turn out, when all those on a match share its score."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from backtester.market.arrays import Floats, Ints, firsts, group_numbers, groups
from backtester.market.score_grids import ROUGH, GridTarget, ScoreGrids, fit_grids
from backtester.market.selections import SELECTIONS, Selection, selection_at, share_table
from backtester.market.tallies import COUNTS

# Tallies that follow the goals share a match's draw, as 0. Each of the others has its own.
_TALLIES = ["" if s.market.tally.follows_goals else s.market.tally.name for s in SELECTIONS]
_DRAWN_WITH = np.unique(_TALLIES, return_inverse=True)[1]
_MOST_CELLS = 2**21  # worked on at once
_CERTAINTY = 1e-9


@dataclass(frozen=True, eq=False)
class Scenarios:
    """Some matches with bets on the same selections, and their scores in groups that settle alike.

    Such a group is a cell. The draws of different matches are independent.
    """

    legs: Ints  # matches by selections: the place of the leg that is on it
    shares: Floats  # cells by selections: the share of a backer's stake that wins or loses
    chances: Floats  # matches by cells


def scenarios(
    match: Ints, selection: Ints, line: Floats, probability: Floats, sweeps: int = 12
) -> Iterator[Scenarios]:
    """The chances of the scores that give each leg's selection its probability.

    They are the nearest such to a Dixon-Coles grid, by so many sweeps of proportional fitting.
    Probabilities that cannot all hold, like those of a whole book with its margin, are met halfway.
    """
    draw = match.astype(np.int64) * len(_DRAWN_WITH) + _DRAWN_WITH[selection]
    kind = group_numbers(selection, line)
    order = np.lexsort((kind, draw))
    starts = firsts(draw[order])
    sizes = np.diff(starts, append=len(order))
    for same_size in groups(sizes):
        legs = order[starts[same_size, None] + np.arange(sizes[same_size[0]])]
        for alike in groups(group_numbers(*kind[legs].T)):
            selections = tuple(selection_at(selection[n], line[n]) for n in legs[alike[0]])
            shares, cell_given_goals = _cells(selections)
            for some in np.array_split(alike, len(alike) * len(shares) // _MOST_CELLS + 1):
                wanted = np.clip(probability[legs[some]], _CERTAINTY, 1 - _CERTAINTY)
                chances = _likely(selections, cell_given_goals, wanted)
                yield Scenarios(legs[some], shares, _fitted(chances, shares, wanted, sweeps))


def usual_correlation(first: Selection, second: Selection) -> float:
    """The correlation between the returns of backing two selections, in an average match."""
    shares, cell_given_goals = _cells((first, second))
    chances = ScoreGrids.usual(1).dense().ravel() @ cell_given_goals
    (one, both), (_, other) = np.cov(shares.T, aweights=chances, ddof=0)
    return float(both / np.sqrt(one * other)) if one * other else 0.0


@lru_cache(256)
def _cells(selections: tuple[Selection, ...]) -> tuple[Floats, Floats]:
    """Each cell's shares, and its chance given each score."""
    shares, given_goals = np.zeros((1, len(selections))), np.ones((len(COUNTS) ** 2, 1))
    for tally in dict.fromkeys(selection.market.tally for selection in selections):
        nothing = np.zeros(len(COUNTS) ** 2)
        own = [share_table(s).ravel() if s.market.tally is tally else nothing for s in selections]
        ways, way = np.unique(np.column_stack(own), axis=0, return_inverse=True)
        by_count = np.eye(len(ways))[way.ravel()].reshape(len(COUNTS), len(COUNTS), -1)
        by_goals = np.tensordot(tally.given_goals, tally.given_goals @ by_count, 1)
        both = given_goals[:, :, None] * by_goals.reshape(len(given_goals), 1, -1)
        possible = both.any(axis=0)
        shares, given_goals = (shares[:, None] + ways)[possible], both[:, possible]
    return shares, given_goals


def _likely(selections: tuple[Selection, ...], cell_given_goals: Floats, wanted: Floats) -> Floats:
    """The cells' chances in a match where the selections have about those probabilities."""
    if cell_given_goals.shape[1] == 2:  # the probability leaves nothing open
        return np.full((len(wanted), 2), 0.5)
    roughly = wanted.round(2)
    _, examples, like = np.unique(group_numbers(*roughly.T), return_index=True, return_inverse=True)
    rows = np.arange(len(examples))
    targets = [GridTarget(s, rows, roughly[examples, n]) for n, s in enumerate(selections)]
    grids: ScoreGrids = fit_grids(len(rows), targets, ROUGH, steps=3)
    return np.asarray(grids.dense().reshape(len(rows), -1) @ cell_given_goals)[like]


def _fitted(chances: Floats, shares: Floats, wanted: Floats, sweeps: int) -> Floats:
    """Scale each selection's winning and losing cells in turn, leaving those that push alone."""
    mean = np.zeros(chances.shape)
    for _ in range(sweeps):
        before, mean = mean, np.zeros(chances.shape)
        for share, probability in zip(shares.T, wanted.T, strict=True):
            wins, loses = share > 0, share < 0
            up = probability * (chances @ (-share * loses))
            down = (1 - probability) * (chances @ (share * wins))
            winning, losing = chances @ wins, chances @ loses
            with np.errstate(divide="ignore", invalid="ignore"):
                kept = (winning + losing) / (up * winning + down * losing)
            factors = np.where(np.isfinite(kept), [down * kept, np.ones(len(up)), up * kept], 1)
            chances = chances * factors.T[:, np.sign(share).astype(int) + 1]
            mean += chances / shares.shape[1]
        if shares.shape[1] == 1 or np.abs(mean - before).max() < 1e-7:
            break
    return mean

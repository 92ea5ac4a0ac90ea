"""A match's score, as far as its settled markets show it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from backtester.datasets.histories.betfair.runners import MATCH_ODDS, Score, market_type
from backtester.market.arrays import Bools, Ints
from backtester.market.matches import Status
from backtester.market.partial_scores import GROUPS_SHAPE, grouped, lowest_score
from backtester.market.selections import MARKET_TALLIES, Selection, share_table
from backtester.market.tallies import COUNTS, GOALS, Tally

Counts = tuple[int, int]
_WINNER, _LOSER, _REMOVED = "WINNER", "LOSER", "REMOVED"


class SettledMarket(NamedTuple):
    """How one market ended."""

    code: str
    void: bool
    # For each runner: its index in MARKET_TALLIES, the counts that it wins on, and whether it won.
    runners: tuple[tuple[int, bytes, bool], ...]

    @classmethod
    def of(
        cls, code: str, runners: Sequence[tuple[Selection | Score | None, str]]
    ) -> "SettledMarket":
        """A market's ending, from each runner's meaning and status."""
        statuses = [status for _, status in runners]
        kind = market_type(code)
        # With a line of its own, a runner that is paid half, or returned, may have either status.
        if statuses.count(_WINNER) != (kind.winners if kind else 1) or (kind and kind.asian):
            runners = []
        paid = tuple(
            (*_wins_on(meaning), status == _WINNER)
            for meaning, status in runners
            if meaning and status in (_WINNER, _LOSER)
        )
        return cls(code, set(statuses) == {_REMOVED}, paid)


@lru_cache(2**10)
def _wins_on(runner: Selection | Score) -> tuple[int, bytes]:
    if isinstance(runner, Score):
        tally, wins = runner.tally, (COUNTS[:, None] == runner.home) & (runner.away == COUNTS)
    else:
        tally, wins = runner.market.tally, share_table(runner) > 0
    return MARKET_TALLIES.index(tally), wins.tobytes()


@dataclass(eq=False)
class EventResult:
    status: Status = Status.NORMAL
    counts: dict[Tally, Counts] = field(default_factory=dict)  # those that are known, or stand in
    groups: Ints = field(default_factory=lambda: np.zeros(GROUPS_SHAPE, np.uint8))
    disputed: bool = False  # whether the evidence disagrees, so that only Match Odds counts


def result_of(markets: Sequence[SettledMarket], stated: Counts | None = None) -> EventResult:
    """`stated` is a score that the file gives besides."""
    main = [market for market in markets if market.code == MATCH_ODDS]
    # An abandoned match has no counts, but the markets that were paid before that stand.
    void = any(market.void for market in main) and not any(market.runners for market in main)
    result, stated = EventResult(Status.VOID if void else Status.NORMAL), None if void else stated
    for place, tally in enumerate(MARKET_TALLIES):
        wins, fits = _evidence(markets, place)
        if tally is GOALS and stated and fits[tuple(np.minimum(stated, COUNTS[-1]))]:
            result.counts[tally] = stated
            continue
        if tally is GOALS and (stated or not fits.any()):
            result.disputed = True
            wins, fits = _evidence(main, place)
        if not (len(wins) and fits.any()):
            continue
        home, away = np.nonzero(fits)
        if len(home) == 1 and not void:
            result.counts[tally] = int(home[0]), int(away[0])
            continue
        result.groups[place] = grouped(wins.T, fits)
        if tally is GOALS and not void and np.ptp(np.sign(home - away)) == 0:
            result.status, result.counts[tally] = Status.PARTIAL, lowest_score(fits)
    return result


def _evidence(markets: Iterable[SettledMarket], tally: int) -> tuple[Bools, Bools]:
    """A row of the counts that each runner wins on, and a grid of those that fit every status."""
    paid = [runner for market in markets for runner in market.runners if runner[0] == tally]
    wins = np.frombuffer(b"".join(wins for _, wins, _ in paid), bool).reshape(-1, len(COUNTS) ** 2)
    won = np.array([won for _, _, won in paid], bool)
    return wins, (wins == won[:, None]).all(axis=0).reshape(GROUPS_SHAPE[1:])

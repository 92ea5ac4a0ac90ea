"""What a unit on one bet gained in each match, and what it might have with no edge."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from backtester.analysis import metrics, records
from backtester.engine.bets import Bet
from backtester.engine.execution import strike
from backtester.engine.orders import Staked
from backtester.market.arrays import Floats, Ints, group_numbers
from backtester.market.offers import Offers
from backtester.market.settlement import after_commission
from backtester.strategies.rules.selections import Variant

RANKINGS = ("profit", "clv")
_LEAST_MOVE = 0.005  # in CLV, so that prices which never move do not pass for a sure thing


@dataclass(frozen=True, eq=False)
class Gains:
    """For each match. Where the bet could not be placed or judged, all are 0."""

    placed: Floats  # 1 or 0
    gain: Floats
    variance: Floats  # with no edge
    # With no edge, the gain is `up` with this chance, and otherwise `down`.
    chance: Floats
    up: Floats
    down: Floats
    draw: Ints  # matches with the same number rise and fall together

    @classmethod
    def of(cls, offers: Offers, rows: Ints, bet: Bet, rank: str) -> Gains:
        bets, _ = strike(offers, rows, [bet] * len(rows), np.arange(len(rows)))
        ones = np.ones(len(bets))
        profit = after_commission(bets.per_unit(), bets.commission, np.arange(len(bets)))
        table = records.bet_table(offers, Staked(bets, ones, profit, ones, 0, 0, Counter()))
        if rank == "profit":  # as in the verdict, no edge means that every bet is at break-even
            won = metrics.prices(table) - 1
            columns = [table["profit"], won, 1 / (won + 1), won, -np.ones(len(won))]
            draw: Ints = np.arange(len(rows))
        else:
            # What the best price has by itself is no merit of a rule, but its margin must be
            # beaten. With no edge, a slate's prices were as likely to move the other way.
            placebo = metrics.placebo_values(table)
            move = metrics.closing_line_values(table) - placebo
            gain, variance = move + np.minimum(placebo, 0), move**2 + _LEAST_MOVE**2
            columns = [gain, variance, np.full(len(move), 0.5), move, -move]
            draw = group_numbers(offers.clock.slate[rows])
        judged = ~np.isnan(columns[0])
        spread = np.zeros((len(columns) + 1, len(offers.matches)), np.float32)
        spread[:, table["match"][judged]] = np.array([judged, *columns])[:, judged]
        placed, gain, variance, chance, up, down = spread[:, rows]
        return cls(placed, gain, variance, chance, up, down, draw)

    @classmethod
    def by_side(cls, offers: Offers, rows: Ints, variants: Sequence[Variant], rank: str) -> Gains:
        """Two values for each match, for its home side and its away side as `team`.

        A bet that is on no side stands with the home side.
        """
        columns = np.zeros((len(fields(cls)) - 1, len(rows), 2), np.float32)
        for (bet,), side in variants:
            place = int(side is not None and not side.at_home)
            *values, draw = vars(cls.of(offers, rows, bet, rank)).values()
            columns[..., place] = np.where(side.holds(offers)[rows] if side else True, values, 0)
        # Two sides' profits are drawn apart. That overstates their spread, so it errs towards luck.
        draws = np.arange(2 * len(rows)) if rank == "profit" else draw.repeat(2)
        placed, gain, variance, chance, up, down = columns.reshape(len(columns), -1)
        return cls(placed, gain, variance, chance, up, down, draws)

    def redrawn(self, random: np.random.Generator, times: int) -> Floats:
        """The gains in so many histories with no edge, a column for each."""
        luck = random.random((int(self.draw.max()) + 1, times), np.float32)[self.draw]
        return np.where(luck < self.chance[:, None], self.up[:, None], self.down[:, None])

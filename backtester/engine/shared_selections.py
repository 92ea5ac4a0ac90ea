"""A Kelly stake is all that a selection is worth, however many strategies pick it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from backtester.engine.limits import ROUNDING
from backtester.engine.orders import Orders
from backtester.engine.reasons import Reason
from backtester.engine.staking import JointKelly, StakingPlan
from backtester.market.arrays import Floats, Ints, group_numbers
from backtester.market.selections import Selection, selection_at

# The money in open singles: by match, selection and whether it is laid, then by strategy. A
# strategy of this run has its number there, and any other has -1.
OpenStakes = Mapping[tuple[int, Selection, bool], Mapping[int, float]]


@dataclass(frozen=True, eq=False)
class SharedSelections:
    same_bet: Ints  # equal for bets with the same legs
    owner: Ints  # equal for those of them whose stakes the plan has sized as one
    held: Floats  # the money that is open on each bet's selection
    own: Floats  # the part of that which is its own strategy's

    @classmethod
    def of(
        cls, bets: Orders, plan: StakingPlan, open_stakes: OpenStakes
    ) -> SharedSelections | None:
        """None where there is nothing to share."""
        if not (plan._whole_selection and len(bets) and (open_stakes or bets.strategy.any())):
            return None
        legs = bets.legs
        same_bet = group_numbers(legs.row, legs.selection, legs.line, legs.lay)
        if len(bets) < len(legs):
            numbers: dict[frozenset[int], int] = {}
            each = (frozenset(its.tolist()) for its in np.split(same_bet, bets.starts[1:]))
            same_bet = np.array([numbers.setdefault(its, len(numbers)) for its in each])
        held, own = np.zeros((2, len(bets)))
        # The journal has a dutch as singles, so the money on any of its outcomes counts.
        for n, bet in enumerate(bets.owner.tolist() if open_stakes else ()):
            if bets.sizes[bet] > 1 and not legs.dutched[n]:
                continue
            on = int(legs.row[n]), selection_at(legs.selection[n], legs.line[n]), bool(legs.lay[n])
            stakes = open_stakes.get(on, {})
            held[bet] += sum(stakes.values())
            own[bet] += stakes.get(bets.strategy[bet], 0)
        owner = same_bet if isinstance(plan, JointKelly) else group_numbers(same_bet, bets.strategy)
        return cls(same_bet, owner, held, own)

    def staked_once(self, stakes: Floats, which: slice, counts: Counter[Reason]) -> list[float]:
        """Scale some bets' stakes, so that each selection has the most that one strategy asked."""
        same_bet, owner = group_numbers(self.same_bet[which]), group_numbers(self.owner[which])
        most = np.zeros(len(stakes))
        np.maximum.at(most, same_bet, np.bincount(owner, stakes)[owner])
        most, held, own = most[same_bet], self.held[which], self.own[which]
        # A strategy that has struck its bet is shown that again. The others share what is left.
        asked = np.where(own > 0, 0, stakes)
        total = np.bincount(same_bet, asked)[same_bet]
        part = np.divide(asked, total, out=np.zeros(len(stakes)), where=total > 0)
        left = np.maximum(most - held + own, 0)
        shares = np.minimum(stakes, np.where(own > 0, left, left * part))
        counts[Reason.SHARED_SELECTION] += int(np.count_nonzero(shares < stakes * (1 - ROUNDING)))
        return list(shares.tolist())

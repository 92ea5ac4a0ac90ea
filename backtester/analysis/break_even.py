"""What a run's bets could have made instead, had each been at break-even.

Every match is drawn again, and all the bets and legs on it are settled on that one score.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from backtester.analysis.ledger import Ledger
from backtester.analysis.luck import upper_tail
from backtester.analysis.metrics import prices
from backtester.market.arrays import Floats, Ints, firsts, group_numbers, groups
from backtester.market.money import net_odds
from backtester.market.rows import once_for_all_rows
from backtester.market.scenarios import Scenarios, scenarios
from backtester.market.settlement import payout, risk_odds
from backtester.market.table import Table

_REDRAWS, _FEWEST_REDRAWS = 10_000, 1000
_MOST_REDRAWN = 300  # singles; with more, the saddlepoint is closer to the truth than a redraw is
_MOST_LEGS_DRAWN, _LEGS_AT_ONCE = 50_000_000, 4_000_000
_FEWEST_HITS = 20


@dataclass(frozen=True, eq=False)
class _Draws:
    """Independent draws, each of which ends in one of its cells."""

    chances: Floats  # draws by cells
    profits: Floats  # the same, of the singles and trades on them
    scenarios: Scenarios | None = None

    def drawn(self, random: np.random.Generator, times: int) -> Ints:
        numbers = random.random((times, len(self.chances)), np.float32)
        cells = np.zeros(numbers.shape, np.int16)
        for edge in self.chances.cumsum(axis=1).T[:-1].astype(np.float32):
            cells += numbers >= edge
        return cells


def _per_unit(bets: Ledger) -> Floats:
    return np.divide(
        bets["profit"], bets["stake"], out=np.zeros(len(bets)), where=bets["stake"] > 0
    )


def _stated_bets(bets: Ledger, stakes: Floats) -> _Draws:
    """Bets that their own records settled. Those of an event win or lose together, at their prices.

    That overstates the spread of a cash-out, and of bets that hedge each other, so it errs
    towards luck.
    """
    if not (these := bets["stated"] & (stakes > 0)).any():
        return _Draws(*np.empty((2, 0, 2)))
    made, event = _per_unit(bets)[these], group_numbers(bets["match"][these])
    risked = np.maximum(-made, 1)
    lost = np.bincount(event, stakes[these] * risked)
    won = np.bincount(event, stakes[these] * np.maximum(risked * (prices(bets)[these] - 1), made))
    chance = lost / (lost + won)
    return _Draws(np.column_stack([chance, 1 - chance]), np.column_stack([won, -lost]))


@once_for_all_rows("selection", "line", "side", "odds", "commission")
def _alike(bets: Table) -> Ints:
    return group_numbers(*(bets[n] for n in ("selection", "line", "side", "odds", "commission")))


def _distinct(bets: Ledger, stakes: Floats) -> tuple[Ledger, Floats, Floats | None]:
    """Among many level singles, one match of each kind, and how many matches each bet stands for.

    Matches are of one kind if they have the same one or two bets.
    """
    if len(bets) <= _MOST_REDRAWN or stakes.min() != stakes.max():
        return bets, stakes, None
    match, kind = bets["match"], _alike(bets)
    if not bets.is_plain:
        if not bets.are_singles_on_scores or (count := np.bincount(match)).max() > 2:
            return bets, stakes, None
        whole = np.bincount(match, kind + 1).astype(int)
        other = whole[match] - kind - 1  # 0 for a bet that is alone on its match
        kind = group_numbers(np.maximum(kind + 1, other) * (whole.max() + 1) + whole[match])
        copies = np.bincount(kind, 1 / count[match])
    else:
        copies = np.bincount(kind)
    example = np.zeros(len(copies), int)
    example[kind] = match
    examples = np.flatnonzero(example[kind] == match)
    return bets.take(examples), stakes[examples], copies[kind[examples]].astype(float)


class BreakEven:
    def __init__(self, bets: Ledger, stakes: Floats, seed: int = 0) -> None:
        """`stakes` are the bets' sizes, in the unit that their profit is to be judged in."""
        bets, stakes, self._copies = _distinct(bets, stakes)
        legs, self._seed = bets.legs, seed
        traded = ~np.isnan(legs["exit_odds"])
        self._traded = (
            legs["match"][traded],
            (stakes * _per_unit(bets))[legs["bet"][traded]],
        )
        self._stated = _stated_bets(bets, stakes)
        # Neither a trade nor a stated profit depends on the score, and a void leg had none.
        drawn = ~traded & ~legs["stated"] & ~np.isnan(legs["share"])
        self._legs = legs = legs if drawn.all() else legs.take(drawn)
        part = bets.part[drawn]
        bet, self._lay = legs["bet"], legs["side"] == 1
        odds = risk_odds(legs["odds"], self._lay)
        # A multiple's commission is shared among its legs, so that it breaks even when they do.
        whole = np.exp(np.bincount(bet, np.log(odds)))[bet]
        self._odds = odds ** (np.log(net_odds(whole, bets["commission"][bet])) / np.log(whole))
        # A dutch is singles on one match, each of which returns what the whole bet does.
        if (dutched := part < 1).any():
            self._odds = np.where(dutched, prices(bets)[bet] / part, self._odds)
        self._stakes, self._multiple = stakes[bet] * part, (np.bincount(bet)[bet] > 1) & ~dutched
        self._starts = firsts(bet[self._multiple])

    @cached_property
    def _selections(self) -> tuple[Ints, Ints]:
        """Each group's first leg, and each leg's group index. A group is a match's selection."""
        legs = self._legs
        kind = group_numbers(legs["selection"], legs["line"])
        key = legs["match"].astype(np.int64) * (kind.max(initial=0) + 1) + kind
        return np.unique(key, return_index=True, return_inverse=True)[1:]

    @cached_property
    def _draws(self) -> list[_Draws]:
        (first, which), draws = self._selections, []
        happens = np.bincount(which, 1 / risk_odds(self._odds, self._lay)) / np.bincount(which)
        alone, side = self._stakes * ~self._multiple, np.where(self._lay, -1.0, 1.0)
        if_won, if_lost = (np.bincount(which, alone * payout(s, self._odds)) for s in (side, -side))
        row, selection, line = (self._legs[name][first] for name in ("match", "selection", "line"))
        for alike in scenarios(row, selection, line, happens):
            won, lost = np.maximum(alike.shares.T, 0), np.maximum(-alike.shares.T, 0)
            profits = np.asarray(if_won[alike.legs] @ won + if_lost[alike.legs] @ lost, float)
            draws.append(_Draws(alike.chances, profits, alike))
        match, profit = self._traded
        if len(match):  # without an edge, prices were as likely to move the other way
            moved = np.bincount(np.unique(match, return_inverse=True)[1], profit)
            draws.append(_Draws(np.full((len(moved), 2), 0.5), np.outer(moved, [1.0, -1.0])))
        return [*draws, self._stated] if len(self._stated.chances) else draws

    @cached_property
    def _cells(self) -> tuple[Ints, Floats, Floats]:
        """Each cell's draw, chance and profit."""
        widths = np.concatenate([np.full(*each.chances.shape) for each in self._draws])
        chance, profit = (
            np.concatenate([getattr(each, name).ravel() for each in self._draws])
            for name in ("chances", "profits")
        )
        return np.repeat(np.arange(len(widths)), widths), chance, profit

    @cached_property
    def _copies_of_draws(self) -> Floats:
        if self._copies is None:
            return np.ones(sum(len(each.chances) for each in self._draws))
        legs = (each.scenarios.legs[:, 0] for each in self._draws if each.scenarios)
        bets: Ints = self._legs["bet"][self._selections[0][np.concatenate(list(legs))]]
        return self._copies[bets]

    @cached_property
    def variance(self) -> float:
        """Of the total profit. Bets on one match may hedge or double each other."""
        draw, chance, profit = self._cells
        squares = chance * (profit - np.bincount(draw, chance * profit)[draw]) ** 2
        spread = squares @ self._copies_of_draws[draw]
        odds = np.multiply.reduceat(self._odds[self._multiple], self._starts)
        spread += (self._stakes[self._multiple][self._starts] ** 2 * (odds - 1)).sum()
        if self._multiple.any() and len(np.unique(self._legs["match"])) < len(self._legs):
            # Multiples that share a match win together. A redraw shows that, but misses rare wins.
            spread = max(spread, self._histories.var())
        return float(spread)

    @property
    def cannot_lose(self) -> bool:
        """Whether no score would have lost money on any match."""
        least = -1e-9 * self._stakes.max(initial=0)
        return not self._multiple.any() and bool(self._cells[2].min() >= least)

    def tail(self, profit: float, lower: bool = False) -> float:
        """The chance of beating the expected profit by at least this much, or of falling short.

        That expectation is nothing, unless the bets on a match cannot all break even at once.
        """
        draw, chance, made = self._cells
        sign = -1 if lower else 1
        slack = 1e-7 * float(np.abs(made).max() + self._stakes.max(initial=0))
        expected = float((chance * made) @ self._copies_of_draws[draw])
        needed = sign * (profit + expected + self._expected_of_multiples()) - slack
        if self._multiple.any():
            return (int((sign * self._histories >= needed).sum()) + 1) / (len(self._histories) + 1)
        bets = len(self._legs) + len(self._traded[0]) + len(self._stated.chances)
        if self._copies is None and bets <= _MOST_REDRAWN:
            hits = int((sign * self._histories >= needed).sum())
            if hits >= _FEWEST_HITS:
                return hits / _REDRAWS
        return upper_tail(draw, chance, sign * made, needed, self._copies_of_draws)

    def _leg_returns(self) -> list[tuple[int, Ints, Ints, Floats]]:
        """The multiples' legs: their draws, their places in those and among themselves, and what
        a unit returns in each cell.
        """
        found: list[tuple[int, Ints, Ints, Floats]] = []
        (first, which), legs = self._selections, np.flatnonzero(self._multiple)
        drawn = [each.scenarios for each in self._draws if each.scenarios and len(legs)]
        draw, row, place = np.zeros((3, len(first)), int)
        for number, alike in enumerate(drawn):
            draw[alike.legs] = number
            row[alike.legs], place[alike.legs] = np.indices(alike.legs.shape)
        for among in groups(draw[which[legs]]):
            leg, own = legs[among, None], which[legs[among]]
            number = int(draw[own[0]])
            shares = drawn[number].shares.T[place[own]]
            returns = 1 + payout(np.where(self._lay[leg], -shares, shares), self._odds[leg])
            found.append((number, row[own], among, returns))
        return found

    def _of_multiples(self, returns: Floats) -> Floats:
        """Their total profit, from their legs' returns along the last axis."""
        stakes = self._stakes[self._multiple][self._starts]
        return np.asarray((np.multiply.reduceat(returns, self._starts, axis=-1) - 1) @ stakes)

    def _expected_of_multiples(self) -> float:
        means = np.zeros(int(self._multiple.sum()))
        for number, own, legs, returns in self._leg_returns():
            means[legs] = (self._draws[number].chances[own] * returns).sum(axis=1)
        return float(self._of_multiples(means))

    @cached_property
    def _histories(self) -> Floats:
        """The total profit in each of many redraws."""
        times = max(min(_MOST_LEGS_DRAWN // max(len(self._legs), 1), _REDRAWS), _FEWEST_REDRAWS)
        random, leg_returns, totals = np.random.default_rng(self._seed), self._leg_returns(), []
        for some in np.array_split(np.arange(times), times * len(self._legs) // _LEGS_AT_ONCE + 1):
            cells = [each.drawn(random, len(some)) for each in self._draws]
            returns = np.empty((len(some), int(self._multiple.sum())))
            for number, own, legs, by_cell in leg_returns:
                returns[:, legs] = _at(by_cell, cells[number][:, own])
            singles = (
                _at(e.profits, c).sum(axis=1) for e, c in zip(self._draws, cells, strict=True)
            )
            totals.append(sum(singles) + self._of_multiples(returns))
        return np.concatenate(totals)


def _at(by_cell: Floats, cells: Ints) -> Floats:
    """Each draw's value in the cell that it ended in, with a row for each history."""
    return by_cell.take(cells + np.arange(0, by_cell.size, by_cell.shape[1]))

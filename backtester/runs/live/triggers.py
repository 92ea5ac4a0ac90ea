"""The values that made a rule pick a bet."""

from collections import defaultdict
from collections.abc import Sequence

from backtester.engine.orders import Staked
from backtester.engine.strategy import Strategy
from backtester.market.arrays import Bools
from backtester.market.offers import Offers
from backtester.market.selections import NAMES
from backtester.strategies.rules.rule import Rule

Values = dict[str, float | str]  # by the name that the rule has for each


def triggers(
    ledger: Staked, strategies: Sequence[Strategy], offers: Offers, coming: Bools
) -> list[list[Values]]:
    """For each bet, those of each of its matches, by date. Only a rule has any."""
    bets, found = ledger.bets, []
    choices = {
        number: strategy.choice(offers, coming)
        for number, strategy in enumerate(strategies)
        if isinstance(strategy, Rule) and number in bets.strategy
    }
    for start, size, number in zip(bets.starts, bets.sizes, bets.strategy, strict=True):
        selections: dict[int, set[str]] = defaultdict(set)
        for leg in range(start, start + size):
            selections[bets.legs.row[leg]].add(NAMES[bets.legs.selection[leg]])
        rows = sorted(selections, key=lambda row: offers.matches.date[row])
        choice = choices.get(number)
        found.append([choice.values(row, selections[row]) for row in rows] if choice else [])
    return found


def values_in_words(values: Values) -> str:
    """Like: place_team 3, odds 1.85"""
    return ", ".join(
        f"{name} {value if isinstance(value, str) else f'{round(value, 3):.10g}'}"
        for name, value in values.items()
    )

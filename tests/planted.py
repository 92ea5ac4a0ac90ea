"""Leagues in which the truth about every rule is known."""

from dataclasses import replace

import numpy as np

from backtester import simulate
from backtester.market.matches import Extra
from backtester.market.quotes import QuoteKey, Quotes, When


def _priced(matches, prices):
    quotes = Quotes(np.arange(len(matches)), prices)
    return replace(matches, quotes={QuoteKey("avg", "1x2", When.PRE_MATCH): quotes})


def fair(**size):
    """Prices without a margin, at which every rule exactly breaks even."""
    matches = simulate(**size)
    return _priced(matches, 1 / matches.truth)


def planted(most=None, seed=0, **size):
    """Backing home at about 2 is worth 20% in the tenth of matches with x >= 0.68 and y < 0.31."""
    matches, random = simulate(seed=seed, **size), np.random.default_rng(seed)
    matches = matches.where(np.arange(len(matches)) < (most or len(matches)))
    x, y, luck, price = random.random((4, len(matches)))
    home = 1.9 + 0.2 * price
    chance = np.where((x >= 0.68) & (y < 0.31), 1.2, 0.96) / home
    away = luck > (1 + chance) / 2
    other = 0.96 * 2 / (1 - 0.96 / home)
    matches = matches.with_columns(home_goals=1.0 + (luck < chance), away_goals=1.0 + away)
    return replace(
        _priced(matches, np.column_stack([home, other, other])),
        extras={"x": Extra(x, "at-offer"), "y": Extra(y, "at-offer")},
    )


def is_found(discovery):
    best = discovery.rules[0]
    words = best.rule.split()
    return best.p_searched < 0.05 and words[:2] == ["back", "home"] and {"x", "y"} <= set(words)

"""Whether 1X2 prices fit the results, as they cannot if they are another market's."""

from collections.abc import Callable

import numpy as np

from backtester.market.arrays import Floats, Ints

# Real seasons reach a z of 3.6. Over many of them a small bias gives a large z, hence the gap.
_LEAST_Z, _LEAST_GAP = 4.5, 0.08
_LEAST_VARIANCE = 5  # of a count, below which its z is far from normal
_EVENTS = ("home wins", "draws", "away wins", "wins for the favourite")
_DRAW = 1
_NAMED = 3


def misfit(fair: Floats, outcome: Ints, part: Ints, name: Callable[[int], str]) -> str | None:
    """A sentence if the prices do not fit, in one of the parts or as a whole.

    Each match has a row of probabilities, an outcome (0 to 2) and a part, such as its season.
    """
    if not len(outcome):
        return None
    favourite = np.where(fair[:, 0] >= fair[:, 2], 0, 2)
    chances = np.column_stack([fair, fair[np.arange(len(fair)), favourite]])
    happened = np.column_stack([outcome[:, None] == np.arange(3), outcome == favourite])
    if (parts := _misfitting(chances, happened, part)).size:
        these = np.isin(part, parts)
        more = f" and {len(parts) - _NAMED} more" * (len(parts) > _NAMED)
        where = f" in {', '.join(map(name, parts[:_NAMED].tolist()))}{more}"
    elif _misfitting(chances, happened, np.zeros_like(part)).size:
        these, where = np.ones(len(part), bool), ""
    else:
        return None
    priced, seen = chances[these].mean(axis=0), happened[these].mean(axis=0)
    worst = int(np.abs(seen - priced).argmax())
    return (
        f"The prices do not fit the results{where}: they expect {priced[worst]:.0%} "
        f"{_EVENTS[worst]}, and there were {seen[worst]:.0%}. "
        f"{_cause(fair[these], outcome[these])} Check which columns were read."
    )


def _misfitting(chances: Floats, happened: Floats, part: Ints) -> Ints:
    excess, variance = (
        np.array([np.bincount(part, event) for event in values.T])
        for values in (happened - chances, chances * (1 - chances))
    )
    least = np.maximum(_LEAST_Z * np.sqrt(variance), _LEAST_GAP * np.bincount(part))
    return np.flatnonzero(((np.abs(excess) > least) & (variance > _LEAST_VARIANCE)).any(axis=0))


def _cause(fair: Floats, outcome: Ints) -> str:
    draws = fair[:, _DRAW].mean()
    missing_draws = draws - (outcome == _DRAW).mean()
    if missing_draws > _LEAST_GAP:
        return "They may be half-time prices, or the scores may include extra time."
    if missing_draws < -_LEAST_GAP:
        return "They may be for another market, such as corners, or unplayed matches may be 0-0."
    rows = np.arange(len(outcome))
    if np.log(fair[rows, 2 - outcome] / fair[rows, outcome]).sum() > 0:
        return "Home and away may be swapped, in the prices or in the scores."
    return "They may belong to another market or other matches, or be from after kick-off."

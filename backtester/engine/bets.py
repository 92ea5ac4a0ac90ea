"""What a strategy says: bets and forecasts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import inf, isfinite
from typing import NamedTuple

from backtester.errors import BacktestError, unknown
from backtester.market.quotes import OUTCOMES
from backtester.market.selections import CODES, SELECTIONS

_new = tuple.__new__


class _BetFields(NamedTuple):
    selection: str
    probability: float | None
    weight: float
    odds: float | None
    line: float | None


class Bet(_BetFields):
    """A selection to back.

    `probability` is its chance of winning, which Kelly plans need. `weight` multiplies the stake.
    `odds` and `line` replace the market's, for a bet that was really struck at other terms.
    """

    __slots__ = ()

    def __new__(
        cls,
        selection: str,
        probability: float | None = None,
        weight: float = 1.0,
        odds: float | None = None,
        line: float | None = None,
    ) -> Bet:
        if selection not in CODES:
            raise unknown("selection", selection, CODES)
        if probability is odds is line is None and weight == 1.0 and cls is Bet:
            return _PLAIN[selection]
        if probability is not None and not 0 <= probability <= 1:
            raise BacktestError(f"A probability is from 0 to 1, and {probability} is not.")
        if weight != 1.0 and not 0 <= weight < inf:
            raise BacktestError(f"A bet's weight is a number from 0 up, and {weight} is not.")
        if odds is not None and (isinstance(odds, str) or not isfinite(odds)):
            raise BacktestError(f"A bet's odds are a decimal price, like 2.5, and {odds!r} is not.")
        if line is not None and (line % 0.25 != 0 or SELECTIONS[CODES[selection]].market == "1x2"):
            raise BacktestError(
                f"A line of {line} does not fit {selection}. "
                "Totals and handicaps have lines, in quarters of a goal."
            )
        return _new(cls, (selection, probability, weight, odds, line))


# A rule makes these by the hundred thousand. Sharing them spares the garbage collector.
_PLAIN = {name: _new(Bet, (name, None, 1.0, None, None)) for name in CODES}


class _ForecastFields(NamedTuple):
    pick: str
    probabilities: tuple[float, ...] | None
    among: tuple[str, ...]


class Forecast(_ForecastFields):
    """A pick, and probabilities where there are any.

    `among` is the question: the two or three selections that the pick was chosen from, by default
    its market's. `probabilities` follow that order, or are a dict, which then gives `among` too.
    Without a pick, it is the most probable selection.
    """

    __slots__ = ()

    def __new__(
        cls,
        pick: str | None = None,
        probabilities: Sequence[float] | Mapping[str, float] | None = None,
        among: Sequence[str] | None = None,
    ) -> Forecast:
        if pick is not None and not (isinstance(pick, str) and pick in CODES):
            raise unknown("selection", pick, CODES)
        if isinstance(probabilities, Mapping):
            among = sorted(probabilities, key=lambda name: CODES.get(name, 0))
            probabilities = [probabilities[name] for name in among]
        if among is None:
            three_way = pick is None or (probabilities is not None and len(probabilities) == 3)
            among = OUTCOMES["1x2"] if three_way else SELECTIONS[CODES[str(pick)]].rivals
        elif not (2 <= len(set(among)) == len(among) <= 3 and all(n in CODES for n in among)):
            raise BacktestError(f"A forecast chooses among two or three selections, not {among}.")
        chances = None if probabilities is None else _checked(probabilities, among)
        if pick is None and chances:
            pick = among[chances.index(max(chances))]
        if pick not in among:
            raise BacktestError(f"A forecast needs a pick from {', '.join(among)}, not {pick}.")
        return _new(cls, (pick, chances, tuple(among)))


def _checked(probabilities: Sequence[float], among: Sequence[str]) -> tuple[float, ...]:
    chances = tuple(map(float, probabilities))
    # The sum may be a little off, as it is for probabilities rounded to two places.
    if len(chances) != len(among) or not (min(chances) >= 0 and abs(sum(chances) - 1) <= 0.011):
        raise BacktestError(
            f"{chances} are not probabilities of {', '.join(among)}. "
            "Give one for each, from 0 to 1, that add up to 1."
        )
    return chances

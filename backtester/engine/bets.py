"""What a strategy says: bets and forecasts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import inf, isfinite, prod
from typing import NamedTuple

from backtester.errors import BacktestError, unknown
from backtester.market.fixtures import Fixture
from backtester.market.markets.match_result import MATCH_RESULT
from backtester.market.selections import CODES, SELECTIONS, selection_named

MOST_LEGS = 50
SLACK = 0.011  # by which probabilities may miss a sum of 1, as when rounded to two places
_new = tuple.__new__


class _BetFields(NamedTuple):
    selection: str
    probability: float | None
    weight: float
    odds: float | None
    line: float | None
    side: str
    close: bool


class Bet(_BetFields):
    """A back, a lay or a trade on one selection.

    Args:
        selection: What to bet on, like "home" or "over".
        probability: The selection's chance of happening, which Kelly plans need.
        weight: A multiplier of the stake.
        odds: The price at which the bet was really struck, in place of the market's price.
        line: One of the quoted lines, like 2.5. By default, the main line.
        side: "back" or "lay".
        close: Whether to trade out at the closing price.
    """

    __slots__ = ()

    def __new__(
        cls,
        selection: str,
        probability: float | None = None,
        weight: float = 1.0,
        odds: float | None = None,
        line: float | None = None,
        side: str = "back",
        close: bool = False,
    ) -> Bet:
        if line is not None or side != "back" or selection not in CODES:
            line = selection_named(selection, line, side).line
        elif probability is odds is None and weight == 1.0 and not close and cls is Bet:
            return _PLAIN[selection]
        if probability is not None and not 0 <= (probability := float(probability)) <= 1:
            raise BacktestError(f"A probability is from 0 to 1, and {probability} is not.")
        if odds is not None and (isinstance(odds, str) or not isfinite(odds := float(odds))):
            raise BacktestError(f"A bet's odds are a decimal price, like 2.5, and {odds!r} is not.")
        return _new(cls, (selection, probability, _weight(weight), odds, line, side, bool(close)))


def _weight(weight: float) -> float:
    if not 0 <= weight < inf:
        raise BacktestError(f"A bet's weight is a number from 0 up, and {weight} is not.")
    return float(weight)


# A rule makes these by the hundred thousand. Sharing them spares the garbage collector.
_PLAIN = {name: _new(Bet, (name, None, 1.0, None, None, "back", False)) for name in CODES}


class Multiple:
    """One bet on different matches of a slate. Its return is the product of the legs' returns.

    Args:
        *legs: Each a pair of a fixture and a `Bet`. The legs' probabilities and weights are
            multiplied.
        weight: A further multiplier of the stake.
    """

    __slots__ = ("legs", "weight")

    def __init__(self, *legs: tuple[Fixture, Bet], weight: float = 1.0) -> None:
        paired = all(
            type(leg) is tuple and len(leg) == 2 and all(map(isinstance, leg, (Fixture, Bet)))
            for leg in legs
        )
        if not (paired and 2 <= len(legs) <= MOST_LEGS):
            raise BacktestError(
                f"A multiple has 2 to {MOST_LEGS} legs, each a fixture and a bet: "
                'Multiple((first, Bet("home")), (second, Bet("over"))).'
            )
        if len({fixture.id for fixture, _ in legs}) < len(legs):
            raise BacktestError(
                "The legs of a multiple are on different matches. Two on one match depend on each "
                "other, so the product of their prices is on offer nowhere."
            )
        if any(bet.close for _, bet in legs):
            raise BacktestError("A leg of a multiple cannot be traded out. Leave out close=True.")
        self.legs, self.weight = legs, _weight(weight * prod(bet.weight for _, bet in legs))

    def __repr__(self) -> str:
        legs = "; ".join(f"{bet.selection} in {fixture}" for fixture, bet in self.legs)
        return f"<multiple of {legs}>"


class _ForecastFields(NamedTuple):
    pick: str
    probabilities: tuple[float, ...] | None
    among: tuple[str, ...]
    line: float | None


class Forecast(_ForecastFields):
    """A prediction, which is scored whether or not it is bet on.

    Args:
        pick: The selection that is expected. By default, the most probable selection.
        probabilities: A probability for each selection of `among`, or a dict that gives both.
        among: The two or three selections that the pick was chosen from. By default, its market's.
        line: One of the quoted lines, like 2.5. By default, the main line.
    """

    __slots__ = ()

    def __new__(
        cls,
        pick: str | None = None,
        probabilities: Sequence[float] | Mapping[str, float] | None = None,
        among: Sequence[str] | None = None,
        line: float | None = None,
    ) -> Forecast:
        if pick is not None and not (isinstance(pick, str) and pick in CODES):
            raise unknown("selection", pick, CODES)
        if isinstance(probabilities, Mapping):
            among = sorted(probabilities, key=lambda name: CODES.get(name, 0))
            probabilities = [probabilities[name] for name in among]
        if among is None:
            among = MATCH_RESULT.outcomes
            if pick is not None:
                among = SELECTIONS[CODES[pick]].market.outcomes
        if not (2 <= len(set(among)) == len(among) <= 3 and all(n in CODES for n in among)):
            raise BacktestError(f"A forecast chooses among two or three selections, not {among}.")
        chances = None if probabilities is None else _checked(probabilities, among)
        if pick is None and chances:
            pick = among[chances.index(max(chances))]
        if pick not in among:
            raise BacktestError(f"A forecast needs a pick from {', '.join(among)}, not {pick}.")
        if line is not None:
            (line,) = {selection_named(name, line).line for name in among}
        return _new(cls, (pick, chances, tuple(among), line))


def _checked(probabilities: Sequence[float], among: Sequence[str]) -> tuple[float, ...]:
    chances = tuple(map(float, probabilities))
    if len(chances) != len(among) or not (min(chances) >= 0 and abs(sum(chances) - 1) <= SLACK):
        raise BacktestError(
            f"{chances} are not probabilities of {', '.join(among)}. "
            "Give one for each, from 0 to 1, that add up to 1."
        )
    return chances

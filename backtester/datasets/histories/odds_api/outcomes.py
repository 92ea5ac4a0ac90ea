"""From a bookmaker's list of outcomes to quotes in our markets."""

from math import nan
from typing import NamedTuple

import msgspec

from backtester.datasets.histories.odds_api.replies import ListedOutcome, Sides
from backtester.market.market import Market
from backtester.market.selections import CODES, SELECTIONS

LAY = "_lay"  # ends the key of an exchange's other side
# What stands before home, draw, away, over, under, yes or no in the names of its selections.
_PREFIXES = {
    **dict.fromkeys(("h2h", "h2h_3_way", "totals", "alternate_totals", "double_chance"), ""),
    **dict.fromkeys(("team_totals", "alternate_team_totals"), "{team}-"),
    **dict.fromkeys(("spreads", "alternate_spreads"), "handicap-"),
    "btts": "btts-",
    "draw_no_bet": "dnb-",
    **dict.fromkeys(("h2h_h1", "h2h_3_way_h1", "totals_h1", "alternate_totals_h1"), "ht-"),
    "alternate_totals_corners": "corners-",
}
_OUTCOMES = msgspec.json.Decoder(list[ListedOutcome], strict=False)


class NotUnderstood(ValueError):
    """A market that cannot be read. The message is the market's name."""


class Quote(NamedTuple):
    market: Market
    line: float | None
    # Prices to back and to lay, and the money on offer at each, with a value for each outcome.
    values: tuple[tuple[float, ...], ...]


def quotes_of(
    key: str, back: bytes, lay: bytes | None, sides: Sides, american: bool
) -> list[Quote]:
    """A quote for each line. `sides` are taken for home and away."""
    if key not in _PREFIXES:
        raise NotUnderstood(key)
    found: dict[tuple[Market, float | None], list[list[float]]] = {}
    for side, text in enumerate(filter(None, (back, lay))):
        try:
            outcomes = _OUTCOMES.decode(text)
        except msgspec.DecodeError:
            raise NotUnderstood(f"{key} with unreadable outcomes") from None
        # Without a draw it may be draw no bet, or who goes through.
        if key.startswith("h2h") and not side and len(outcomes) == 2:
            raise NotUnderstood(f"{key} with two outcomes")
        for outcome in outcomes:
            market, column, line = _selection(key, outcome, sides)
            values = found.setdefault(
                (market, line), [[nan] * len(market.outcomes) for _ in range(4)]
            )
            values[side][column] = _decimal(outcome.price, american)
            values[2 + side][column] = nan if outcome.bet_limit is None else outcome.bet_limit
    return [Quote(*slot, tuple(map(tuple, values))) for slot, values in found.items()]


def _selection(key: str, outcome: ListedOutcome, sides: Sides) -> tuple[Market, int, float | None]:
    words = {sides[0]: "home", "Draw": "draw", sides[1]: "away"}
    either = [
        word for name, word in words.items() if f" or {name} or " in f" or {outcome.name} or "
    ]
    word = "-or-".join(either) or outcome.name.lower()
    prefix = _PREFIXES[key].format(team=words.get(outcome.description or ""))
    if (code := CODES.get(prefix + word)) is None or (key == "double_chance") != ("-or-" in word):
        raise NotUnderstood(f"{key} with unknown outcomes")
    market, column, _ = SELECTIONS[code]
    if not market.lines:
        return market, column, None
    if outcome.point is None:
        raise NotUnderstood(f"{key} without a line")
    # Each side states its own handicap, and a line is the home side's.
    return market, column, 0.0 - outcome.point if word == "away" else 0.0 + outcome.point


def _decimal(price: float | None, american: bool) -> float:
    """0 for what is no price, which makes its quote unusable."""
    if price is None or not american:
        return nan if price is None else price
    return (price + 100) / 100 if price >= 100 else (price - 100) / price if price <= -100 else 0

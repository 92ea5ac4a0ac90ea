"""Why a bet was refused, cut, void or not staked."""

from collections.abc import Mapping
from enum import StrEnum


class Reason(StrEnum):
    """Each value is a key of `counts` in a run's JSON and in saved runs, so it must not change."""

    NO_QUOTE = "refused: no usable quote"
    NO_ONE_BOOKMAKER = "refused: no one bookmaker quotes every leg"
    NO_NAMED_BOOKMAKER = "refused: no named bookmaker quotes the trade"
    NO_GAIN = "refused: a price of 1 or less"
    STOP_LOSS = "refused: the month's stop-loss"
    UNDER_MINIMUM = "refused: under the minimum stake"
    NO_CASH = "refused: not enough cash"
    SUSPECT = "refused: the backtest is suspect"

    MAXIMUM_STAKE = "cut: the maximum stake"
    MONEY_ON_OFFER = "cut: the money on offer"
    MATCH_CAP = "cut: the cap on a match"
    SLATE_CAP = "cut: the cap on a slate"
    STAKE_STEP = "cut: the stake step"
    SHARED_SELECTION = "cut: another strategy has the same bet"

    NO_PROBABILITY = "not staked: no probability"
    NO_RECORD = "not staked: no record to calibrate on"
    SIZED_AT_ZERO = "not staked: sized at zero"
    UNSIZED_SINGLE = "not staked: the plan cannot size a single"
    UNSIZED_TRADE = "not staked: the plan cannot size a trade"
    UNSIZED_MULTIPLE = "not staked: the plan cannot size a multiple"
    UNSIZED_DUTCH = "not staked: the plan cannot size a dutch"

    NO_SCORE = "void: no score"
    VOID_LEG = "void legs of multiples: no score"
    NO_CLOSING_PRICE = "not traded out: no closing price"
    LAST_TRADED = "struck from last traded prices"


UNSIZED = {
    "single": Reason.UNSIZED_SINGLE,
    "trade": Reason.UNSIZED_TRADE,
    "multiple": Reason.UNSIZED_MULTIPLE,
    "dutch": Reason.UNSIZED_DUTCH,
}
# The reasons for which a staking plan itself passes a bet over.
NOT_STAKED = frozenset(
    {Reason.NO_PROBABILITY, Reason.NO_RECORD, Reason.SIZED_AT_ZERO, *UNSIZED.values()}
)
# The reasons for which the bankroll does not pay a stake that the plan asked for.
UNPAID = frozenset({Reason.STOP_LOSS, Reason.UNDER_MINIMUM, Reason.NO_CASH})


def in_words(counts: Mapping[Reason, int]) -> dict[str, int]:
    """The counts with plain text for keys, as users are given them."""
    return {reason.value: count for reason, count in counts.items()}

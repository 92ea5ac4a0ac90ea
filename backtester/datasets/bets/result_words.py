"""The words in which lists of bets say how each ended."""

import re
from collections.abc import Mapping

from backtester.datasets.bets.recorded_bet import CASHED_OUT, UNREAD, VOID
from backtester.datasets.parsing.headings import squash
from backtester.errors import unknown

PENDING = "pending"
# The share of the stake that won or lost.
SHARES = {"won": 1.0, "lost": -1.0, "half won": 0.5, "half lost": -0.5, VOID: 0.0}
MEANINGS = (*SHARES, CASHED_OUT, PENDING)
_SPELLINGS = {
    "won": "won win w winner settledwon settledwin",
    "lost": "lost lose loss l loser settledlost settledloss",
    "half won": "halfwon halfwin hw wonhalf winhalf",
    "half lost": "halflost halfloss halflose hl losthalf losehalf",
    VOID: "void voided v p push pushed refund refunded cancelled canceled",
    CASHED_OUT: "cashout cashedout co traded tradedout partialcashout partiallycashedout",
    PENDING: "pending open unsettled running placed tbd",
    "": "settled closed h d a x home draw away",  # which say nothing of the bet
}
_MEANING = {word: meaning for meaning, words in _SPELLINGS.items() for word in words.split()}
_SCORE = re.compile(r"\d+ ?[-–:] ?\d+")


def chosen_meanings(results: Mapping[str, str] | None) -> dict[str, str]:
    """A user's own words, in lower case, and what each means."""
    for meaning in (results or {}).values():
        if not _MEANING.get(squash(meaning)):
            raise unknown("result of a bet called", meaning, MEANINGS)
    return {word.strip().casefold(): _MEANING[squash(m)] for word, m in (results or {}).items()}


def meaning_of(text: str, chosen: Mapping[str, str]) -> str:
    """One of MEANINGS; nothing for a blank or a score; or UNREAD."""
    if (word := text.casefold()) in chosen:
        return chosen[word]
    return "" if not text or _SCORE.fullmatch(text) else _MEANING.get(squash(text), UNREAD)

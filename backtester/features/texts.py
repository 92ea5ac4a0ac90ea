"""Features that are text: the matches' own, such as the referee, and a user's extra columns."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from backtester.errors import BacktestError
from backtester.market.arrays import Floats, Times
from backtester.market.matches import TEXT_COLUMNS, Extra, Matches
from backtester.market.offers import Offers
from backtester.market.table import Table

# Files do not say when a referee was named. Pre-match prices are collected at most this long
# before the day of the match, and the fixtures file that has those prices has the referees too.
_NAMED_BEFORE = np.timedelta64(3, "D")


def own_text(offers: Offers, name: str) -> Extra:
    """One of TEXT_COLUMNS, with the times from which it is known."""
    return offers.cached((own_text, name), partial(_own_text, offers.matches, name))


def _own_text(matches: Matches, name: str) -> Extra:
    return _text(matches.table, matches.date, name)


def _text(table: Table, days: Times, name: str) -> Extra:
    named = (days - _NAMED_BEFORE).astype("datetime64[s]")
    if name not in table:
        return Extra(np.full(len(table), np.nan), named, ())
    spellings = Extra.of_texts(table.names[name])
    return replace(spellings, values=spellings.values[table[name]], known=named)


def text_of_bets(bets: Table, name: str) -> tuple[tuple[str, ...], Floats]:
    """The labels of one of TEXT_COLUMNS, and each bet's index into them at the bet's offer."""
    text = _text(bets, bets["date"], name)
    return text.labels or (), text.known_by(bets["offered"])


def text_labels(offers: Offers, features: Iterable[object]) -> dict[str, tuple[str, ...]]:
    """For those of some features that are text, the labels that their values stand for."""
    extras, found = offers.matches.extras, {}
    for name in [features] if isinstance(features, str) else features:
        if isinstance(name, str) and (name in extras or name in TEXT_COLUMNS):
            labels = (extras.get(name) or own_text(offers, name)).labels
            if labels is not None:
                found[name] = labels
    return found


def refuse_text(offers: Offers, features: Iterable[object]) -> None:
    """A label's number means nothing, so a model must not learn from it."""
    for name in text_labels(offers, features):
        raise BacktestError(
            f'"{name}" is text, and a model takes numbers. Use a number like referee_cards, or '
            "give --extra a column of yes and no for each label that matters."
        )

"""The prices of the present moment, put where a run looks for those of its offers."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from backtester.datasets.merging.merged_quotes import odds_times
from backtester.datasets.merging.snapshots import ended_by
from backtester.errors import BacktestError
from backtester.market.arrays import Bools, Times
from backtester.market.clock import At, price_times
from backtester.market.matches import Matches
from backtester.market.quote_times import LONGEST_STANDING, QuotesAt
from backtester.market.quotes import LazyQuotes, QuoteKey, Quotes, When

_NEVER = np.datetime64("NaT", "s")


def priced_by(matches: Matches, now: np.datetime64) -> Matches:
    """The same matches, without the timed quotes that came later."""
    if not any(key.when == When.TIMED for key in matches.quotes):
        return matches
    known = _with_quotes(matches, matches.quotes, partial(_known, matches, now))
    if (matches.odds_time > now).any():
        return known.with_columns(odds_time=odds_times(known.quotes, len(matches)))
    return known


def _with_quotes(
    matches: Matches, keys: Iterable[QuoteKey], make: Callable[[QuoteKey], Quotes]
) -> Matches:
    if isinstance(matches.quotes, LazyQuotes):
        return replace(matches, quotes=LazyQuotes(keys, make))
    return replace(matches, quotes={key: made for key in keys if len(made := make(key))})


def _known(matches: Matches, now: np.datetime64, key: QuoteKey) -> Quotes:
    quotes = matches.quotes[key]
    if key.when != When.TIMED or quotes.times is None:
        return quotes
    return quotes.take(quotes.times <= now)


def with_current_prices(matches: Matches, coming: Bools, now: np.datetime64, at: At) -> Matches:
    """Only today's prices can be had, whenever the backtest would take a coming fixture's.

    So its standing quotes are given the time of its offer, and its untimed ones stand in for
    closing prices.
    """
    keys = dict.fromkeys(matches.quotes)
    if at == "closing" and any(key.when != When.PRE_MATCH for key in keys):
        untimed = [key for key in keys if key.when == When.PRE_MATCH]
        keys |= dict.fromkeys(key._replace(when=When.CLOSING) for key in untimed)
    # Without --at, a backtest strikes a match's latest prices however old they are by now.
    checked = np.fmin(matches.odds_time if at == "usual" else _NEVER, np.full(len(matches), now))
    offered = np.where(coming, price_times(matches, at), _NEVER)
    make = partial(_current, matches.with_columns(odds_time=checked), offered, at)
    return _with_quotes(matches, keys, make)


def _current(matches: Matches, offered: Times, at: At, key: QuoteKey) -> Quotes:
    every, coming = matches.quotes, ~np.isnat(offered)
    if key.when == When.TIMED:
        standing = _standing(matches, key, every[key].take(coming[every[key].rows]))
        current = replace(standing, times=offered[standing.rows])
        return Quotes.joined([current, ended_by(every[key], offered)]).distinct()
    early = key._replace(when=When.PRE_MATCH)
    if key.when == When.CLOSING and at == "closing" and early in every:
        stated = [every[key]] if key in every else []
        return Quotes.joined([*stated, every[early].take(coming[every[early].rows])]).distinct()
    return every[key]


def _standing(matches: Matches, key: QuoteKey, quotes: Quotes) -> Quotes:
    """At the matches' `odds_time`, less those that have been withdrawn since."""
    assert quotes.times is not None
    quotes = replace(quotes, times=np.minimum(quotes.times, matches.odds_time[quotes.rows]))
    alone = replace(matches, quotes={key: quotes})
    return QuotesAt(alone, "usual", "usual").of(key.market, key.source)[0]


def price_notices(
    given: Matches, known: Matches, coming: Bools, now: np.datetime64
) -> Iterator[str]:
    """`known` are the `given` matches as they stand now."""
    if later := int((coming & (given.odds_time > now) & np.isnat(known.odds_time)).sum()):
        if later == coming.sum():
            raise BacktestError(
                f"The fixtures' prices are all from after {now.item()}. Give a later --as-of."
            )
        yield f"Fixtures whose prices are all from after {now.item()}, and so unused: {later}."
    if old := int((coming & (known.odds_time < now - LONGEST_STANDING)).sum()):
        yield f"Fixtures whose latest prices are over {LONGEST_STANDING} old: {old}. Get new ones."

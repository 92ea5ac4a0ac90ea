"""Data that has no prices but closing ones is bet at the close."""

from dataclasses import replace

from backtester.market.matches import Matches
from backtester.market.quotes import When
from backtester.runs.settings import Settings


def _only_closing(matches: Matches) -> bool:
    """The prices of coming fixtures, as at the end of a page of results, do not count."""
    quotes = matches.quotes
    return any(key.when == When.CLOSING for key in quotes) and not any(
        key.when != When.CLOSING and matches.played[quotes[key].rows].any() for key in quotes
    )


def for_prices(settings: Settings, matches: Matches) -> Settings:
    """The settings, at the close if they name no moment and the matches have no other prices."""
    if settings.moment == "usual" and _only_closing(matches):
        return replace(settings, closing=True)
    return settings


def closing_notes(settings: Settings, matches: Matches) -> list[str]:
    if settings.closing and _only_closing(matches):
        return ["The data has closing prices only, so bets are struck at the close."]
    return []

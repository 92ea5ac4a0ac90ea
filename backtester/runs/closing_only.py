"""Data that has no prices but closing ones is bet at the close."""

from dataclasses import replace

from backtester.market.arrays import Bools
from backtester.market.matches import Matches
from backtester.market.quotes import When
from backtester.runs.settings import Settings


def _only_closing(matches: Matches, among: Bools | None) -> bool:
    quotes = matches.quotes
    return any(key.when == When.CLOSING for key in quotes) and not any(
        key.when != When.CLOSING and (among is None or among[quotes[key].rows].any())
        for key in quotes
    )


def for_prices(settings: Settings, matches: Matches, among: Bools | None = None) -> Settings:
    """The settings, at the close if they name no moment and the matches have no other prices.

    With `among`, only those matches count: a backtest has no use for the prices of the coming
    fixtures at the end of a page of results, while picks are struck at them.
    """
    if settings.moment == "usual" and _only_closing(matches, among):
        return replace(settings, closing=True)
    return settings


def closing_notes(settings: Settings, matches: Matches) -> list[str]:
    if settings.closing and _only_closing(matches, matches.played):
        return ["The data has closing prices only, so bets are struck at the close."]
    return []

"""Which columns of the files a run's bets were struck at."""

from typing import TypedDict

import numpy as np

from backtester.analysis.ledger import Ledger
from backtester.market.arrays import Bools
from backtester.market.markets.match_result import MATCH_RESULT
from backtester.market.offers import Offers
from backtester.market.selections import NAMES, by_code, selection_named
from backtester.market.sources import FIRST_OF


class ColumnOnOffer(TypedDict):
    heading: str
    selection: str
    line: float | None
    lay: bool


def columns_on_offer(offers: Offers, scored: Bools) -> list[ColumnOnOffer]:
    """Those of the run's source and moment, in the files of the scored seasons."""
    codes = {each for code in offers.source.codes for each in FIRST_OF.get(code, [code])}
    kickoff = offers.matches.kickoff[scored]
    since, until = (str(day)[:10] for day in (kickoff[0], kickoff[-1]))
    return [
        ColumnOnOffer(heading=each.heading, selection=each.selection, line=each.line, lay=each.lay)
        for each, first, last in offers.matches.columns
        if not codes.isdisjoint([each.source, *each.stands_in_for.split()])
        and each.closing == (offers.at == "closing")
        and first <= until
        and since <= last
    ]


def columns_bet(offered: list[ColumnOnOffer], bets: Ledger) -> list[str]:
    """Those of the markets and lines that were bet; of a long market, only of its selections."""
    legs, chosen = bets.legs, set()
    legs = legs.take(legs["selection"] < len(NAMES))  # a bet of an unknown kind has no column
    for selection, these in by_code(legs["selection"]):
        lines, laid = np.unique(legs["line"][these]).tolist(), bool(legs["side"][these].any())
        market = selection.market
        own = [each for each in offered if each["selection"] in market.outcomes]
        if not own:  # it was built from the 1X2 prices
            own = [each for each in offered if each["selection"] in MATCH_RESULT.outcomes]
        elif len(market.outcomes) > len(MATCH_RESULT.outcomes):
            own = [each for each in own if selection_named(each["selection"]) == selection]
        own = [each for each in own if each["line"] in (None, *lines)]
        sides = {bool(side) for side in np.unique(legs["side"][these])}
        if laid and not any(each["lay"] for each in own):  # then a lay backs the other outcomes
            sides = {False}
        chosen |= {each["heading"] for each in own if each["lay"] in sides}
    return list(dict.fromkeys(each["heading"] for each in offered if each["heading"] in chosen))

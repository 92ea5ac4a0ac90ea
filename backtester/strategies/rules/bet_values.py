"""Working out an expression of a rule for the bets of any strategy, as each bet was offered."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from backtester.analysis.ledger import Ledger
from backtester.errors import BacktestError
from backtester.features.texts import text_of_bets
from backtester.market.arrays import Floats, Ints, gather
from backtester.market.matches import TEXT_COLUMNS
from backtester.market.offers import Offers
from backtester.market.selections import SIDES
from backtester.strategies.rules.conditions import PRICE_DIGITS, Calculation
from backtester.strategies.rules.names import (
    OF_DAYS,
    Labels,
    is_of_team,
    of_side,
    of_venues,
    refuse_known_later,
)
from backtester.strategies.rules.sides import TEAM, VENUES, Side

_LABELLED = {"league": "league", "season": "season", "home": "team", "away": "team"}
_KEPT = ", ".join(["odds", *_LABELLED, *OF_DAYS, *TEXT_COLUMNS])


class BetValues(Calculation):
    """Columns have a value for each leg. Without `offers`, only the ledger's own can be read."""

    def __init__(self, ledger: Ledger, offers: Offers | None, slippage: float) -> None:
        super().__init__(len(ledger.leg_terms))
        self.ledger, self.legs, self.offers = ledger, ledger.leg_terms, offers
        self.slippage = slippage

    def _column(self, written: str) -> Floats | Labels:
        offers, legs = self.offers, self.legs
        if offers is None or written not in offers.matches.extras:
            if written == "odds":
                return self._odds()
            if written in OF_DAYS:
                return OF_DAYS[written](legs["date"].astype("datetime64[D]"))
            if written in _LABELLED:
                return Labels(_LABELLED[written], legs.names[written], legs[written])
        if offers is not None:
            return self._at_offer(offers, written)
        if written in TEXT_COLUMNS:
            return Labels.of(written, *text_of_bets(legs, written))
        refuse_known_later(written)
        raise BacktestError(
            f"These bets were kept without their features, as in a saved run or the journal. They "
            f"have {_KEPT}. "
            f"For {written}, give the same --by or --grid to backtest run, with the strategy or "
            "with tips and a file of the bets."
        )

    def _odds(self) -> Floats:
        """As in a rule: the price of a multiple's leg, or of a whole dutch, before slippage."""
        odds = self.legs["odds"]
        if self.ledger.leg_table:
            whole = self.ledger["odds"][self.legs["bet"]].round(PRICE_DIGITS)
            odds = np.where(self.ledger.part < 1, whole, odds)
        if self.slippage:
            moved = np.where(self.legs["side"] == SIDES.index("lay"), self.slippage, -self.slippage)
            odds = (odds / (1 + moved)).round(PRICE_DIGITS)
        return odds

    def _at_offer(self, offers: Offers, written: str) -> Floats | Labels:
        match = self.legs["match"]
        row = np.where(match < len(offers.matches), match, -1)  # a listed bet may be on no match
        if not is_of_team(written, offers.matches.extras):
            return _at(of_side(offers, written, None), row)
        sides = (Side(TEAM, at_home) for at_home in (True, False))
        both = of_venues(written, *(_at(of_side(offers, written, each), row) for each in sides))
        if len(venue := self._venues()) and venue.max() < 0:
            raise BacktestError(
                f"{written} is of the side that a bet names, and none of these bets names one "
                "side. Use a feature of the home side, the away side or the favourite."
            )
        return _at(both, np.where(venue < 0, -1, 2 * np.arange(len(row)) + venue))

    def _venues(self) -> Ints:
        """For each leg, 0 if it names the home side alone, 1 if the away side, or else −1."""
        words = [name.split("-") for name in self.legs.names["selection"]]
        home, away = (
            np.array([venue in each for each in words], bool)[self.legs["selection"]]
            for venue in VENUES
        )
        if self.ledger.leg_table:  # a dutch's legs are one pick
            bet, dutched = self.legs["bet"], self.ledger.part < 1
            home, away = (
                np.where(dutched, np.bincount(bet, each)[bet] > 0, each) for each in (home, away)
            )
        return np.where(home == away, -1, away)


def _at(values: Floats | Labels, places: Ints) -> Floats | Labels:
    """The values at some places of a flattened column. A place of −1 has none."""
    if isinstance(values, Labels):
        return replace(values, places=np.where(places < 0, -1, values.places.take(places)))
    return gather(values.ravel(), places)

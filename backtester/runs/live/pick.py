"""One bet to place now, as a bettor is told it."""

from __future__ import annotations

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from backtester.analysis.metrics import defined
from backtester.analysis.records import bookmakers
from backtester.datasets.bets.legs import Leg, backers_stake
from backtester.engine.ledger import MULTIPLE, Ledger, Legs
from backtester.engine.offers import Offers
from backtester.engine.slates import Sizing
from backtester.market.arrays import Bools
from backtester.market.selections import MARKET_OF, MARKETS, NAMES, SIDES
from backtester.market.settlement import risk_odds


@dataclass(frozen=True)
class Pick:
    """A multiple has the match of its first leg, and is a back at the product of their prices."""

    date: dt.date
    time: dt.time | None  # of kick-off, in the UK
    league: str
    home: str
    away: str
    selection: str
    line: float | None
    odds: float
    min_odds: float | None  # at which a back breaks even after commission, given a probability
    stake: float  # the money at risk
    probability: float | None  # that the selection happens, as it was sized on
    commission: float
    bookmaker: str
    early: bool  # whether results are still to come that the backtest would have waited for
    strategy: str
    side: str
    max_odds: float | None  # at which a lay breaks even
    backers_stake: float | None  # of a lay: what an exchange asks for
    liability: float | None
    close: bool  # whether to trade out at kick-off
    legs: tuple[Leg, ...]

    def __str__(self) -> str:
        if len(self.legs) > 1:
            return f"{self.date} {self.stake:,.2f} at {self.odds:.2f} on {legs_in_words(self.legs)}"
        stake = f"{self.stake:,.2f}"
        if self.backers_stake is not None:
            stake = f"{self.backers_stake:,.2f} (liability {stake})"
        (leg,) = self.legs
        return f"{self.date} {leg.fixture}: {stake} on {leg.words} at {self.odds:.2f}"

    def to_row(self) -> dict[str, Any]:
        return vars(self) | {"legs": legs_in_words(self.legs) if len(self.legs) > 1 else None}

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"legs": [leg._asdict() for leg in self.legs]}


COLUMNS = [field.name for field in fields(Pick)]


def legs_in_words(legs: Sequence[Leg]) -> str:
    return "; ".join(f"{leg.fixture}: {leg.words} at {leg.odds:.2f}" for leg in legs)


def _leg(offers: Offers, legs: Legs, at: int) -> Leg:
    matches, row, code = offers.matches, legs.row[at], legs.selection[at]
    date, time = str(matches.kickoff[row]).split("T")
    return Leg(
        date=date,
        home=matches.teams[matches.home[row]],
        away=matches.teams[matches.away[row]],
        selection=NAMES[code],
        line=defined(legs.line[at]),
        side=SIDES[int(legs.lay[at])],
        odds=float(legs.odds[at]),
        time=time if matches.timed[row] else None,
        league=matches.leagues[matches.league[row]],
        market=None if legs.market[at] == MARKET_OF[code] else list(MARKETS)[legs.market[at]],
        close_at=str(offers.source) if legs.close[at] else None,
    )


def picks_in(
    offers: Offers, ledger: Ledger, strategies: Sequence[str], early: Bools, shrink: float
) -> list[Pick]:
    """The bets of a ledger. `early` marks matches."""
    bets, found = ledger.bets, []
    taker, takers = bookmakers(offers, bets.legs.takers)
    winning, commission, prices = Sizing(bets, shrink).probability, bets.commission, bets.odds
    lays = bets.legs.lay[bets.starts] & (bets.sizes == 1)
    with np.errstate(divide="ignore"):
        break_even = risk_odds(1 + (1 / winning - 1) / (1 - commission), lays)
    # A trade's profit does not follow from a probability, and a stated one is no bet to place.
    break_even[bets.legs.close[bets.starts]] = np.nan
    for at in np.flatnonzero(~bets.legs.stated_profit[bets.starts]).tolist():
        places = range(bets.starts[at], bets.starts[at] + bets.sizes[at])
        legs = sorted((_leg(offers, bets.legs, n) for n in places), key=lambda leg: leg.date)
        first, single, lay, stake = legs[0], len(legs) == 1, lays[at], float(ledger.stake[at])
        odds = float(bets.legs.odds[places[0]] if single else prices[at])
        pick = Pick(
            date=dt.date.fromisoformat(first.date),
            time=dt.time.fromisoformat(first.time) if first.time else None,
            league=str(first.league),
            home=first.home,
            away=first.away,
            selection=str(first.selection) if single else MULTIPLE,
            line=first.line if single else None,
            odds=odds,
            min_odds=None if lay else defined(break_even[at]),
            stake=stake,
            probability=defined(1 - winning[at] if lay else winning[at]),
            commission=float(commission[at]),
            bookmaker="+".join(dict.fromkeys(takers[taker[n]] for n in places)),
            early=bool(early[bets.legs.row[places]].any()),
            strategy=strategies[bets.strategy[at]],
            side=SIDES[int(lay)],
            max_odds=defined(break_even[at]) if lay else None,
            backers_stake=backers_stake(stake, odds) if lay else None,
            liability=stake if lay else None,
            close=bool(first.close_at),
            legs=tuple(legs),
        )
        found.append(pick)
    return found

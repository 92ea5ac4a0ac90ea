"""A ledger's bets as picks: what to place now, as a bettor is told it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from backtester.analysis.metrics import defined
from backtester.analysis.records import bookmakers
from backtester.datasets.bets.recorded_bet import ADVISED, Leg, RecordedBet
from backtester.engine.orders import Legs, Orders, Staked
from backtester.engine.slates import Sizing
from backtester.market.arrays import Bools
from backtester.market.offers import Offers
from backtester.market.selections import MARKET_OF, MARKETS, NAMES, SIDES
from backtester.market.settlement import risk_odds

COLUMNS = [
    *("date", "time", "league", "home", "away", "selection", "line", "odds", "min_odds", "stake"),
    *("probability", "commission", "bookmaker", "early", "strategy", "side", "max_odds"),
    *("backers_stake", "liability", "close", "legs"),
]


def pick_row(pick: RecordedBet) -> dict[str, Any]:
    legs = pick.legs_in_words if len(pick.legs) > 1 else None
    return {name: getattr(pick, name) for name in COLUMNS} | {"legs": legs}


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


def _single(dutch: RecordedBet, bets: Orders, at: int, leg: Leg, bookmaker: str) -> RecordedBet:
    """The leg of a dutch at a place, with its part of the stake and of the probability."""
    part, lowest = float(bets.part[at]), None
    if dutch.worst_odds:  # were all the dutch's prices to fall in step
        lowest = 1 + (dutch.worst_odds / part - 1) / (1 - float(bets.own_commission[at]))
    return dutch._replace(
        legs=(leg,),
        stake=dutch.stake * part,
        commission=float(bets.legs.commission[at]),
        bookmaker=bookmaker,
        probability=dutch.probability and dutch.probability * part,
        advised_odds=leg.odds,
        worst_odds=lowest,
    )


def picks_in(
    offers: Offers, ledger: Staked, strategies: Sequence[str], early: Bools, shrink: float
) -> list[RecordedBet]:
    """The bets of a ledger. `early` marks matches."""
    bets, found = ledger.bets, []
    taker, takers = bookmakers(offers, bets.legs.takers)
    winning = Sizing(bets, shrink).probability
    commission = bets.commission
    lays, is_dutch, odds = bets.lay, bets.is_dutch, bets.odds
    with np.errstate(divide="ignore"):
        break_even = risk_odds(1 + (1 / winning - 1) / (1 - commission), lays)
    break_even[bets.legs.close[bets.starts]] = np.nan  # a probability says nothing of a trade
    for at in range(len(bets)):
        places = range(bets.starts[at], bets.starts[at] + bets.sizes[at])
        legs = sorted((_leg(offers, bets.legs, n) for n in places), key=lambda leg: leg.date)
        pick = RecordedBet(
            legs=tuple(legs),
            stake=float(ledger.stake[at]),
            commission=float(commission[at]),
            bookmaker="+".join(dict.fromkeys(takers[taker[n]] for n in places)),
            state=ADVISED,
            strategy=strategies[bets.strategy[at]],
            probability=defined(1 - winning[at] if lays[at] else winning[at]),
            worst_odds=defined(break_even[at]),
            early=bool(early[bets.legs.row[places]].any()),
        )
        if is_dutch[at]:
            pairs = zip(places, legs, strict=True)
            parts = tuple(_single(pick, bets, n, leg, takers[taker[n]]) for n, leg in pairs)
            pick = pick._replace(parts=parts, slip_odds=float(odds[at]))
        found.append(pick._replace(advised_odds=pick.odds))
    return found

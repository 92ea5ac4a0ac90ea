"""The terms that a bet was really struck on, as a bettor types them."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import log

import numpy as np

from backtester.datasets.bets.recorded_bet import ADVISED, STRUCK, Leg, RecordedBet
from backtester.datasets.bets.slip_words import understood, with_sides
from backtester.datasets.parsing.values.team_names import split_event, team_name
from backtester.datasets.teams.likeness import LEAST_LIKENESS, likeness
from backtester.errors import BacktestError
from backtester.market.selections import selection_named
from backtester.market.settlement import risk_odds
from backtester.market.sources import EXCHANGE_COMMISSION, EXCHANGES
from backtester.runs.live.current_time import uk_time
from backtester.runs.settings import Settings, Share

GREATEST = 1e15
_EXCHANGES = re.compile("|".join((*EXCHANGES, "betfair", "exchange")), re.IGNORECASE)
_BETFAIR_EXCHANGE = re.compile(r"(?i)bfe|betfair ?exchange")


def positive(name: str, amount: float) -> float:
    if not 0 < amount <= GREATEST:
        raise BacktestError(f"{name} is an amount above 0 and up to 1e15, and {amount:g} is not.")
    return float(amount)


def day_of(date: str | dt.date | None) -> str:
    """By default today."""
    return str(uk_time(date))[:10]


@dataclass(frozen=True)
class Terms:
    """What is None stays as it is."""

    odds: float | Sequence[float] | None = None  # one price, or one for each leg
    stake: float | None = None  # the backer's, even for a lay
    liability: float | None = None
    bookmaker: str | None = None
    commission: Share | None = None
    line: float | None = None
    date: str | dt.date | None = None
    free: bool | None = None  # whether it is a free bet, whose stake is not returned

    def on(self, bet: RecordedBet) -> RecordedBet:
        new = self._priced(bet._replace(legs=self._moved(bet.legs)))._replace(
            state=STRUCK,
            commission=self._rate(bet),
            bookmaker=bet.bookmaker if self.bookmaker is None else team_name(self.bookmaker),
        )
        if new.line != bet.line:  # the advice was about another bet
            new = new._replace(advised_odds=None, probability=None, worst_odds=None)
        new = self._staked(bet, new)
        return new._replace(stated_profit=bet.profit_on_terms_of(new))

    def _rate(self, bet: RecordedBet) -> float | None:
        """Unless given, the commission follows the bookmaker that a bet is first struck at."""
        if (rate := Settings(commission=self.commission).source.commission) is not None:
            return rate
        if not self.bookmaker or bet.state != ADVISED:
            return bet.commission
        if not (bet.is_lay or _EXCHANGES.search(self.bookmaker)):
            return 0.0
        # Betfair takes backs as a bookmaker too, so its name alone is the exchange only for a lay.
        name = f"{self.bookmaker} exchange" if bet.is_lay else self.bookmaker
        moved = _BETFAIR_EXCHANGE.match(name) and not _EXCHANGES.search(bet.bookmaker)
        return bet.commission or (EXCHANGE_COMMISSION if moved else 0.0)

    def _moved(self, legs: tuple[Leg, ...]) -> tuple[Leg, ...]:
        if self.line is not None:
            if len(legs) > 1 or legs[0].selection is None:
                raise BacktestError(
                    "This bet's line cannot be changed. Delete it, and add it again."
                )
            legs = (legs[0]._replace(line=selection_named(legs[0].selection, self.line).line),)
        if self.date is None:
            return legs
        if len(legs) > 1:  # its matches may be days apart
            legs = tuple(leg._replace(dated="placed") for leg in legs)
        return tuple(leg._replace(date=day_of(self.date)) for leg in legs)

    def _priced(self, bet: RecordedBet) -> RecordedBet:
        if not (prices := [] if self.odds is None else np.ravel(self.odds).astype(float).tolist()):
            return bet
        for price in prices:
            if not 1 < price < GREATEST:
                raise BacktestError(f"The odds are a decimal price above 1, and {price:g} is not.")
        legs = bet.legs
        if len(prices) == 1 < len(legs):
            if not legs[0].odds:
                return bet._replace(slip_odds=prices[0])
            before = np.array([leg.risk_odds for leg in legs], float)  # each takes its part
            after = before ** (log(prices[0]) / np.log(before).sum())
            prices = risk_odds(after, np.array([leg.side == "lay" for leg in legs])).tolist()
        if len(prices) != len(legs):
            raise BacktestError(f"Give --odds once, or once for each of the {len(legs)} legs.")
        priced = (leg._replace(odds=price) for leg, price in zip(legs, prices, strict=True))
        return bet._replace(legs=tuple(priced), slip_odds=None)

    def _staked(self, old: RecordedBet, new: RecordedBet) -> RecordedBet:
        free = (
            bool(old.free_stake or (old.is_free and old.state != ADVISED))
            if self.free is None
            else self.free
        )
        if free and new.is_lay:
            raise BacktestError("A free bet is a back. Leave out --free or --lay.")
        if self.liability is not None:
            if self.stake is not None or not new.is_lay:
                raise BacktestError("--liability is for a lay, in place of --stake.")
            return new._replace(stake=positive("The liability", self.liability))
        if self.stake is not None:
            new = new._replace(has_stake=True)
            stake = positive("The stake", self.stake)
        elif old.is_lay and not old.odds:
            return new
        else:
            stake = old.backers_stake or old.stake or old.free_stake
            if old.state == ADVISED:  # as it was shown
                stake = max(round(stake, 2), 0.01)
        if new.is_lay and new.odds:
            stake *= new.odds - 1
        return new._replace(stake=0.0 if free else stake, free_stake=stake if free else 0.0)


def on_selection(bet: RecordedBet, selection: str) -> RecordedBet:
    """A single, with what it is on typed again."""
    if bet.is_multiple:
        raise BacktestError(
            "A multiple's selections cannot be changed. Delete it, and add it again."
        )
    found = understood(with_sides(selection, [bet.home], [bet.away]))
    name, line = found or (None, None)
    leg = bet.legs[0]._replace(selection=name, line=line, market=None)
    return bet._replace(legs=(leg,), words=team_name(selection))


def on_match(bet: RecordedBet, match: str, keeps_selection: bool = True) -> RecordedBet:
    """The bet on another spelling of its match. Its selection stays with the team that it names."""
    sides = home, away = split_event(team_name(match))
    if not away:
        raise BacktestError(f'Write the match like "Leeds v Hull", not "{match}".')

    def fit(leg: Leg, order: tuple[str, str]) -> float:
        return sum(map(likeness, (leg.home, leg.away), order))

    place = int(np.argmax([max(fit(leg, sides), fit(leg, sides[::-1])) for leg in bet.legs]))
    leg = bet.legs[place]
    old = (leg.away, leg.home) if fit(leg, sides[::-1]) > fit(leg, sides) else (leg.home, leg.away)
    if keeps_selection and leg.selection and max(map(likeness, old, sides)) < LEAST_LIKENESS:
        raise BacktestError(
            f'"{match}" has neither side of {leg.fixture}, so give --selection too.'
        )
    words = leg._replace(side="back", close_at=None).words if leg.selection else bet.words
    found = understood(with_sides(words, [home, old[0]], [away, old[1]]))
    selection, line = found or (leg.selection, leg.line)
    new = leg._replace(home=home, away=away, selection=selection, line=line)
    return bet._replace(legs=(*bet.legs[:place], new, *bet.legs[place + 1 :]))

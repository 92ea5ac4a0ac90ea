"""What the journal's bets made. A bet's own figure counts, and otherwise our settlement."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from backtester.analysis.ledger import Ledger
from backtester.analysis.records import LEG_NAMES, OWN_WORD, UNKNOWN, leg_columns, table_of_bets
from backtester.datasets.bets.recorded_bet import ADVISED, ASSUMED, PENNY, VOID, RecordedBet
from backtester.datasets.parsing.price_names import bookmaker_key
from backtester.market.arrays import Array, Floats, Ints, group_numbers
from backtester.market.clock import pricing_days
from backtester.market.settlement import after_commission
from backtester.market.table import Table
from backtester.recorded.checking import OPEN, SETTLED, CheckedBet
from backtester.recorded.columns import as_bets
from backtester.recorded.matching import CALLED_OFF, LegResult

_SAME_BET = 0.2  # a stated profit within this share of ours is of the bet that we took it for
T = TypeVar("T", bound=Hashable)


@dataclass(slots=True)
class Outcome:
    bet: RecordedBet
    checked: CheckedBet
    days: list[str]  # on which its matches were played, as far as is known
    status: str  # OPEN, SETTLED or VOID
    profit: float | None
    row: int = -1  # in the table of settled bets

    @classmethod
    def of(cls, checked: CheckedBet) -> Outcome:
        bet, status = checked.bet, checked.by_matches if checked.settles else OPEN
        if bet.ending == VOID:
            status = VOID
        elif bet.stated_profit or (bet.stated_profit == 0 and status != VOID):
            status = SETTLED
        days = [
            result.kickoff[:10] if result and result.kickoff else leg.date
            for leg, result in zip(bet.legs, checked.results, strict=True)
        ]
        return cls(bet, checked, days, status, 0.0 if status == VOID else None)

    @property
    def by_score(self) -> bool:
        """Whether the score explains its profit, so that the market's chances bear on it."""
        stated, ours = self.bet.stated_profit, self.checked.our_profit
        if ours is None or not self.checked.settles:
            return False
        return stated is None or abs(stated - ours) <= _SAME_BET * abs(ours) + PENNY

    def to_dict(self) -> dict[str, Any]:
        bet, leg, result = self.bet, self.bet.legs[0], self.checked.results[0] or CALLED_OFF
        terms = ("selection", "line", "odds", "min_odds", "stake", "probability", "commission")
        judged = self.by_score and not (bet.is_multiple or self.checked.in_play)
        return {
            **{name: getattr(bet, name) for name in ("id", "account", "recorded")},
            "date": leg.date,
            "time": leg.time,
            "league": result.league or leg.league,
            **{name: getattr(bet, name) for name in ("home", "away", *terms, "bookmaker", "early")},
            "status": self.status,
            "played": result.kickoff and max(self.days),
            "home_goals": result.home_goals,
            "away_goals": result.away_goals,
            "margin": None if bet.is_multiple else result.margin,
            "profit": self.profit,
            "closing_probability": result.closing_probability if judged else None,
            "struck": bet.state != ADVISED,
            **{name: getattr(bet, name) for name in ("side", "max_odds", "backers_stake")},
            **{name: getattr(bet, name) for name in ("liability", "close", "advised_odds")},
            "ending": bet.ending or None,
            "stated_profit": bet.stated_profit,
            "free_stake": bet.free_stake or None,
            "legs": [leg._asdict() for leg in bet.legs] if bet.is_multiple else None,
        }


def _numbered(values: Iterable[T]) -> tuple[Ints, tuple[T, ...]]:
    """Each value's place among the distinct ones, in their order."""
    listed = list(values)
    names = sorted(set(listed))  # type: ignore[type-var]
    places = {name: place for place, name in enumerate(names)}
    return np.fromiter(map(places.__getitem__, listed), np.int32, len(listed)), tuple(names)


def _bookmakers(bets: Sequence[RecordedBet]) -> tuple[Ints, tuple[str, ...]]:
    """Each under one of its spellings."""
    typed = [bet.bookmaker or OWN_WORD for bet in bets]
    keys = {name: bookmaker_key(name) for name in sorted(set(typed), reverse=True)}
    spelt = {same: name for name, same in keys.items()}
    return _numbered(spelt[keys[name]] for name in typed)


def _match_columns(settled: Sequence[Outcome], results: Sequence[LegResult]) -> Table:
    """What each leg was on."""
    legs = [leg for each in settled for leg in each.bet.legs]
    days = np.array([day for each in settled for day in each.days], "datetime64[D]")
    homes = [result.home or leg.home for leg, result in zip(legs, results, strict=True)]
    aways = [result.away or leg.away for leg, result in zip(legs, results, strict=True)]
    numbers, teams = _numbered(homes + aways)
    home, away = numbers.reshape(2, -1)
    league, leagues = _numbered(result.league or UNKNOWN for result in results)
    season, seasons = _numbered(result.season or UNKNOWN for result in results)
    goals = np.array([(r.home_goals, r.away_goals) for r in results], float).reshape(-1, 2)
    home_goals, away_goals = (goals if np.isnan(goals).any() else goals.astype(np.int16)).T
    columns: dict[str, Array] = {
        "date": days.astype("datetime64[s]"),
        "league": league,
        "season": season,
        "home": home,
        "away": away,
        "home_goals": home_goals,
        "away_goals": away_goals,
        "offered": pricing_days(days).astype("datetime64[s]"),
        "match": group_numbers(days, home, away),
    }
    return Table(columns, {"league": leagues, "season": seasons, "home": teams, "away": teams})


def _profits(settled: Sequence[Outcome], pools: Ints, bookmaker: Ints) -> Floats:
    """After commission. A bookmaker nets a market's winnings, whatever their system."""
    rows = [
        (each.checked.our_profit, bet.commission)
        if bet.stated_profit is None
        else (bet.stated_profit, bet.commission if bet.commission and bet.owes_commission else 0)
        for each in settled
        for bet in [each.bet]
    ]
    gross, rate = np.array(rows, float).reshape(-1, 2).T
    # Picks on paper stay apart.
    paper = [each.bet.account if each.bet.state in (ADVISED, ASSUMED) else 0 for each in settled]
    payer = np.where(paper, -np.array(paper), bookmaker)
    return after_commission(gross, rate, group_numbers(pools, payer, rate))


def settle(
    outcomes: Iterable[Outcome], system_of: dict[int, int], systems: tuple[str, ...]
) -> Ledger:
    """Give the settled ones their profit, and their row in the table that this returns.

    `system_of` gives each account's place among the systems.
    """
    settled = sorted((o for o in outcomes if o.status == SETTLED), key=lambda o: max(o.days))
    checked, recorded = [each.checked for each in settled], [each.bet for each in settled]
    results = [result or CALLED_OFF for each in checked for result in each.results]
    matches, (bookmaker, bookmakers) = _match_columns(settled, results), _bookmakers(recorded)
    apart = [
        None
        if each.by_score and not (each.checked.in_play or each.bet.is_free)
        else (each.checked.our_profit if each.bet.stated_profit is None else each.bet.stated_profit)
        for each in settled
    ]
    rates = np.array([bet.commission for bet in recorded], float)
    bets = as_bets(checked, matches["match"], np.array(apart, float), rates)
    bets = replace(bets, strategy=np.array([system_of[bet.account] for bet in recorded], np.int32))
    profit, owner = _profits(settled, bets.pools(), bookmaker), bets.owner
    for row, (each, made) in enumerate(zip(settled, profit.tolist(), strict=True)):
        each.row, each.profit = row, made

    stake = np.array([bet.stake for bet in recorded], float)
    money = {"stake": stake[owner], "profit": profit[owner], "cash": np.ones(len(owner))}
    closing = np.array([result.closing_probability for result in results], float)
    terms = leg_columns(bets.legs, money, bookmaker[owner], bets.legs.market_probability, closing)
    first = {name: matches[name] for name in ("date", "league", "season", "home", "away")}
    names = {**matches.names, **LEG_NAMES, "bookmaker": bookmakers}
    return table_of_bets(bets, Table({**first, **terms, **matches.columns}, names), systems)

"""What the journal's bets made, by the engine's settlement, from the results that are kept."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from backtester.analysis.bet_table import BetTable
from backtester.analysis.records import LEG_NAMES, OWN_WORD, leg_columns, table_of_bets
from backtester.analysis.table import Table
from backtester.datasets.bets.bet_cells import VOID
from backtester.datasets.bets.legs import Leg, backers_stake, mistyped
from backtester.datasets.parsing.header.price_names import bookmaker_key
from backtester.engine.clock import pricing_days
from backtester.engine.ledger import MULTIPLE, NO_MARKET, Bets, Legs
from backtester.market.arrays import Array, Bools, Floats, Ints, group_numbers
from backtester.market.selections import CODES, MARKET_OF, MARKETS
from backtester.market.settlement import after_commission
from backtester.runs.journal.entries import ADVISED, ASSUMED, IMPORTED, Entry
from backtester.runs.journal.results import CALLED_OFF, LegResult, Results, key

if TYPE_CHECKING:
    from backtester.runs.journal.accounts import Holder

OPEN, SETTLED = "open", "settled"
_PENNY = 0.0101
UNKNOWN = "unknown"  # the league and season of a match that the data lacks
_MARKETS = {name: place for place, name in enumerate(MARKETS)}
T = TypeVar("T", bound=Hashable)


@dataclass(slots=True)
class Outcome:
    entry: Entry
    results: list[LegResult | None]
    days: list[str]  # on which its matches were played, as far as is known
    status: str  # OPEN, SETTLED or VOID
    stated: bool  # whether its own word settles it, and not its matches
    mistyped: bool
    profit: float | None
    differs: bool = False  # whether its file has another profit
    row: int = -1  # in the table of settled bets

    @classmethod
    def of(cls, entry: Entry, known: Results) -> Outcome:
        results = [known.get(key(leg)) for leg in entry.legs]
        days = list(map(_day, entry.legs, results))
        status = VOID if entry.ending == VOID else OPEN
        if not entry.ending:
            status = _by_results(entry, results)
        if stated := status == OPEN and entry.stated_profit is not None:
            status = SETTLED
        typo = _mistyped(entry, results[0])
        return cls(entry, results, days, status, stated, typo, 0.0 if status == VOID else None)

    def to_dict(self) -> dict[str, Any]:
        entry, leg, result = self.entry, self.entry.legs[0], self.results[0] or CALLED_OFF
        single, lay, odds = len(entry.legs) == 1, entry.is_lay, entry.odds
        return {
            "id": entry.id,
            "account": entry.account,
            "recorded": entry.recorded,
            "date": leg.date,
            "time": leg.time,
            "league": leg.league or result.league,
            "home": leg.home,
            "away": leg.away,
            "selection": (leg.selection or entry.words) if single else MULTIPLE,
            "line": leg.line if single else None,
            "odds": odds,
            "min_odds": None if lay else entry.worst_odds,
            "stake": entry.stake,
            "probability": entry.probability,
            "commission": entry.commission,
            "bookmaker": entry.bookmaker,
            "early": entry.early,
            "status": self.status,
            "played": result.kickoff and max(self.days),
            "home_goals": result.home_goals,
            "away_goals": result.away_goals,
            "margin": result.margin if single else None,
            "profit": self.profit,
            "closing_probability": result.closing_probability if single else None,
            "struck": entry.state != ADVISED,
            "side": "lay" if lay else "back",
            "max_odds": entry.worst_odds if lay else None,
            "backers_stake": backers_stake(entry.stake, odds) if lay and odds else None,
            "liability": entry.stake if lay else None,
            "close": bool(leg.close_at),
            "advised_odds": entry.advised_odds,
            "ending": entry.ending or None,
            "stated_profit": entry.stated_profit,
            "legs": None if single else [leg._asdict() for leg in entry.legs],
        }


def _by_results(entry: Entry, results: list[LegResult | None]) -> str:
    decided = lost = False
    for leg, result in zip(entry.legs, results, strict=True):
        if not (leg.selection and leg.odds):
            return OPEN
        if result is not None and result.share is not None:
            decided = True
            lost |= result.share == (1 if leg.side == "lay" else -1)
    if None in results:  # a leg that lost settles a multiple, whatever the others do
        return SETTLED if lost else OPEN
    return SETTLED if decided else OPEN if entry.stated_profit else VOID


def _mistyped(entry: Entry, result: LegResult | None) -> bool:
    """Whether nothing vouches for a price that is many times the market's."""
    if result is None or not mistyped(entry.legs[0].odds, result.market_odds):
        return False
    return entry.state == IMPORTED and entry.stated_profit is None and not entry.is_lay


def _day(leg: Leg, result: LegResult | None) -> str:
    return result.kickoff[:10] if result and result.kickoff else leg.date


def _numbered(values: Iterable[T]) -> tuple[Ints, tuple[T, ...]]:
    """Each value's place among the distinct ones, in their order."""
    listed = list(values)
    names = sorted(set(listed))  # type: ignore[type-var]
    places = {name: place for place, name in enumerate(names)}
    return np.fromiter(map(places.__getitem__, listed), np.int32, len(listed)), tuple(names)


class _Columns:
    """The legs of some settled bets, as the engine takes them."""

    def __init__(self, settled: Sequence[Outcome]) -> None:
        self.entries = [each.entry for each in settled]
        self.legs = [leg for entry in self.entries for leg in entry.legs]
        self.results = [result or CALLED_OFF for each in settled for result in each.results]
        self.sizes = np.array([len(entry.legs) for entry in self.entries], int)
        self.owner = np.repeat(np.arange(len(settled)), self.sizes)
        self.stake = self.of_bets("stake")
        self.days = np.array([day for each in settled for day in each.days], "datetime64[D]")
        homes = [r.home or leg.home for leg, r in zip(self.legs, self.results, strict=True)]
        aways = [r.away or leg.away for leg, r in zip(self.legs, self.results, strict=True)]
        numbers, self.teams = _numbered(homes + aways)
        self.home, self.away = numbers.reshape(2, -1)
        typed = [entry.bookmaker or OWN_WORD for entry in self.entries]
        keys = {name: bookmaker_key(name) for name in sorted(set(typed), reverse=True)}
        spelt = {same: name for name, same in keys.items()}
        self.bookmaker, self.bookmakers = _numbered(spelt[keys[name]] for name in typed)

    def of_bets(self, name: str) -> Floats:
        return np.array(list(map(attrgetter(name), self.entries)), float)

    def of_results(self, name: str) -> Floats:
        return np.array(list(map(attrgetter(name), self.results)), float)

    @cached_property
    def _in_play(self) -> Bools:
        placed = [self.entries[n].placed for n in self.owner.tolist()]
        kickoffs = map(attrgetter("kickoff"), self.results)
        pairs = zip(placed, kickoffs, strict=True)
        return np.array([bool(p and k and k[11:] > "00:00:00" and p > k) for p, k in pairs], bool)

    def before_kick_off(self, name: str) -> Floats:
        """A probability of before the match, which says nothing of a bet placed during it."""
        return np.where(self._in_play, np.nan, self.of_results(name))


def _bets(settled: Sequence[Outcome], columns: _Columns, holders: Mapping[int, Holder]) -> Bets:
    legs, owner, entries = columns.legs, columns.owner, columns.entries
    selection = np.array([CODES.get(leg.selection or "", 0) for leg in legs], np.int16)
    lay = np.array([leg.side == "lay" for leg in legs], bool)
    market = np.array([_MARKETS.get(leg.market or "", NO_MARKET) for leg in legs], np.int8)
    known = np.array([leg.selection is not None for leg in legs], bool)
    typos = np.array([each.mistyped for each in settled], bool)[owner]
    odds = np.array([leg.odds for leg in legs], float)
    odds[typos] = columns.of_results("market_odds")[typos]
    # Only a pick that was never struck trades out at a price that slippage was assumed for.
    cut = np.array([holders[e.account].slippage * (e.state == ADVISED) for e in entries])[owner]
    share, single = columns.of_results("share"), (columns.sizes == 1)[owner]
    probability = np.where(single, columns.of_bets("probability")[owner], np.nan)

    # A multiple with a profit of its own has it on its first leg, and the others are void.
    starts = columns.sizes.cumsum() - columns.sizes
    stated = np.array([each.stated for each in settled], bool)
    profit = np.full(len(legs), np.nan)
    profit[starts[stated]] = (columns.of_bets("stated_profit") / columns.stake)[stated]
    share[stated[owner]] = np.nan
    engine_legs = Legs(
        row=group_numbers(columns.days, columns.home, columns.away),
        selection=selection,
        line=np.array([leg.line for leg in legs], float),
        lay=lay,
        odds=np.where(np.isnan(odds), np.fmax(1 + profit, 2), odds),
        close=np.array([bool(leg.close_at) for leg in legs], bool),
        exit_odds=columns.of_results("exit_odds") * (1 + np.where(lay, -cut, cut)),
        commission=np.where(stated, 0, columns.of_bets("commission"))[owner],
        takers=np.zeros((len(legs), 2), np.int16),
        market=np.where(known & (market == NO_MARKET), MARKET_OF[selection], market),
        available=np.full(len(legs), np.nan),
        probability=probability,
        market_probability=columns.before_kick_off("market_probability"),
        share=np.where(lay, 0 - share, share),
    )
    engine_legs.state_profits(profit)
    systems = np.array([holders[entry.account].system for entry in entries], np.int16)
    return Bets(engine_legs, starts, np.ones(len(starts)), systems)


def settle(
    outcomes: Iterable[Outcome], holders: Mapping[int, Holder], systems: tuple[str, ...]
) -> BetTable:
    """Give the settled ones their profit, and their row in the table that this returns."""
    settled = sorted(
        (each for each in outcomes if each.status == SETTLED), key=lambda o: max(o.days)
    )
    columns = _Columns(settled)
    bets, entries, owner = _bets(settled, columns, holders), columns.entries, columns.owner
    # A bookmaker nets a market's winnings, whatever their system. Picks on paper stay apart.
    on_paper = np.array([entry.state in (ADVISED, ASSUMED) for entry in entries], bool)
    payer = np.where(on_paper, -columns.of_bets("account"), columns.bookmaker)
    gross = columns.stake * bets.per_unit()
    stated = np.array([each.stated for each in settled], bool)
    own = columns.of_bets("stated_profit")
    net = after_commission(gross, bets.commission, group_numbers(bets.pools(), payer))
    profit = np.where(stated, own, net)
    # A file's profit may be before commission or after it.
    differs = np.minimum(np.abs(own - profit), np.abs(own - gross)) > _PENNY
    for row, (each, made) in enumerate(zip(settled, profit.tolist(), strict=True)):
        each.row, each.profit, each.differs = row, made, bool(differs[row])

    money = {"stake": columns.stake[owner], "profit": profit[owner], "cash": np.ones(len(owner))}
    closing = columns.before_kick_off("closing_probability")
    terms = leg_columns(
        bets.legs, money, columns.bookmaker[owner], bets.legs.market_probability, closing
    )
    return table_of_bets(bets, _leg_table(columns, terms, bets.legs.row), systems)


def _leg_table(columns: _Columns, terms: dict[str, Array], match: Ints) -> Table:
    league, leagues = _numbered(result.league or UNKNOWN for result in columns.results)
    season, seasons = _numbered(result.season or UNKNOWN for result in columns.results)
    goals = {name: columns.of_results(name) for name in ("home_goals", "away_goals")}
    about: dict[str, Array] = {
        "date": columns.days.astype("datetime64[s]"),
        "league": league,
        "season": season,
        "home": columns.home,
        "away": columns.away,
        **terms,
        **{n: g if np.isnan(g).any() else g.astype(np.int16) for n, g in goals.items()},
        "offered": pricing_days(columns.days).astype("datetime64[s]"),
        "match": match,
    }
    names = {"league": leagues, "season": seasons, "home": columns.teams, "away": columns.teams}
    return Table(about, {**names, **LEG_NAMES, "bookmaker": columns.bookmakers})

"""Whether two records are of one bet. A bet is known by its meaning, not by its wording."""

from __future__ import annotations

import datetime as dt
import re
from difflib import SequenceMatcher
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

import numpy as np

from backtester.datasets.bets.recorded_bet import MOVES_BY, PENNY, WINDOWS, Leg, RecordedBet
from backtester.datasets.bets.references import differ, intact
from backtester.datasets.parsing.headings import squash, squash_words
from backtester.datasets.parsing.price_names import bookmaker_key
from backtester.datasets.parsing.values.team_names import split_event
from backtester.market.sources import CONSENSUS, FIRST_OF, OWN
from backtester.recorded.matching import MatchFinder
from backtester.runs.journal.stored import IMPORTED_SYSTEM, OWN_SYSTEM

_TYPING_LIKENESS, _NEAR_PRICE = 0.8, 0.1
_HOUR, _WIDEST_ZONE = np.timedelta64(1, "h"), np.timedelta64(12, "h")
# A pick's source of prices says nothing of who took the bet.
_NO_BOOKMAKER = {name.casefold() for name in (*CONSENSUS, *FIRST_OF, OWN, "stated")}


class Relation(Enum):
    SAME = auto()
    CORRECTION = auto()  # it differs, but an id or a time of day ties the two
    UNSURE = auto()  # it is either a correction or another bet
    EDITED = auto()  # it is another bet, unless its date or selection was edited in its file


class _Agreement(NamedTuple):
    """What two records have in common."""

    id: bool
    match: bool
    selection: bool
    terms: bool  # the price and the stake

    @property
    def meaning(self) -> bool:
        return self.match and self.selection and self.terms


@cache
def stated_system(strategy: str) -> str:
    name = strategy.casefold()
    return "" if name in (IMPORTED_SYSTEM, OWN_SYSTEM) else name


@cache
def stated_bookmaker(bookmaker: str) -> str:
    if re.search("[,+]", bookmaker) or (name := bookmaker_key(bookmaker)) in _NO_BOOKMAKER:
        return ""
    # Betfair's own statement does not say whether it is of the exchange.
    return "betfair" if name in ("bfe", "bf") else name


def size(bet: RecordedBet) -> float:
    """The stake as a slip shows it."""
    return bet.backers_stake or bet.stake or bet.free_stake


def day_number(leg: Leg) -> int:
    return dt.date.fromisoformat(leg.date).toordinal()


def _clash(first: str | None, second: str | None) -> bool:
    return bool(first and second and first != second)


def _same_time(first: str, second: str) -> bool:
    """To the precision of the vaguer."""
    return first.startswith(second) or second.startswith(first)


def _same_price(first: float | None, second: float | None) -> bool:
    """A missing price says less, and a spreadsheet may round one to two places."""
    if first is None or second is None or abs(first - second) < 1e-6:
        return True
    return abs(first - second) <= 0.005001 and (
        round(first, 2) == first or round(second, 2) == second
    )


def _near_price(first: float | None, second: float | None) -> bool:
    return not (first and second) or abs(first / second - 1) <= _NEAR_PRICE


def _same_stake(first: RecordedBet, second: RecordedBet) -> bool:
    if not (first.has_stake and second.has_stake):
        return True
    if first.is_free and second.is_free and not (first.free_stake and second.free_stake):
        return True
    at_risk = bool(first.stake) and abs(first.stake - second.stake) < PENNY / 2
    return at_risk or abs(size(first) - size(second)) < PENNY / 2


def _alike(first: str, second: str) -> bool:
    """Whether a name is another mistyped or cut short. Youth sides differ in a number."""
    first, second = squash(first), squash(second)
    if not (first and second) or re.sub(r"\D", "", first) != re.sub(r"\D", "", second):
        return False
    short = first in second or second in first
    return short or SequenceMatcher(None, first, second).ratio() >= _TYPING_LIKENESS


def _dates_fit(first: Leg, second: Leg) -> bool:
    """Whether both may be on one meeting of their sides."""
    gap = day_number(second) - day_number(first)
    before = WINDOWS["placed"][1] if second.dated == "placed" else MOVES_BY
    after = WINDOWS["placed"][1] if first.dated == "placed" else MOVES_BY
    return -before <= gap <= after


class Identity:
    """Compares a row of a file with a stored bet. The matches, if any, help with both."""

    def __init__(self, schedule: MatchFinder | None) -> None:
        self._schedule = schedule
        self._aliases = schedule.matches.aliases if schedule else {}
        self.team = cache(lambda name: squash(self._aliases.get(name.casefold(), name)) or name)

    def fixtures(self, bet: RecordedBet) -> set[tuple[str, str]]:
        """Its matches, by their names in the data and as its file spells them."""
        sides = [(leg.home, leg.away) for leg in bet.legs]
        if (bet.event and bet.event != bet.legs[0].fixture) or not bet.away:
            sides.append(split_event(bet.event or bet.home))
        return {(self.team(home), self.team(away)) for home, away in sides}

    def _row(self, leg: Leg) -> int | None:
        return self._schedule.row(leg) if self._schedule else None

    def _may_be_kick_off(self, bet: RecordedBet, zones: np.timedelta64 = _WIDEST_ZONE) -> bool:
        """Whether its bare date may be that of the match, in a time zone within `zones`."""
        if bet.placed == bet.row_date or not bet.row_date:
            return False
        if not self._schedule or (row := self._row(bet.legs[0])) is None:
            return True
        matches = self._schedule.matches
        gap = abs(np.datetime64(bet.row_date) - matches.kickoff[row])
        if "T" in bet.row_date and matches.timed[row]:
            return bool(gap <= zones and not gap % _HOUR)
        return bet.row_date[:10] == str(matches.kickoff[row])[:10]

    def _times_clash(self, first: RecordedBet, second: RecordedBet) -> bool:
        if first.placed and second.placed:
            return not _same_time(first.placed, second.placed)
        ours, theirs = ([t for t in (b.placed, b.row_date) if t] for b in (first, second))
        if not (ours and theirs) or any(_same_time(a, b) for a in ours for b in theirs):
            return False
        # One may be dated by the bet and the other by the match, unless the price differs too.
        earlier, later = (first, second) if ours[0] < theirs[0] else (second, first)
        if later.placed or not _near_price(first.odds, second.odds):
            return True
        if earlier.placed and earlier.placed != earlier.row_date:  # under a heading that says so
            return not self._may_be_kick_off(later)
        timed = "T" in str(earlier.row_date) and not self._may_be_kick_off(earlier)
        return not (timed and self._may_be_kick_off(later, zones=_HOUR * 0))

    def _tied_by_time(self, row: RecordedBet, stored: RecordedBet) -> bool:
        """Whether both have one time of day, which is when the bet was placed."""
        times = [bet.placed or bet.row_date or "" for bet in (row, stored)]
        if not all("T" in time for time in times) or not _same_time(*times):
            return False
        return any(bet.placed or not self._may_be_kick_off(bet) for bet in (row, stored))

    def _respelt(self, first: Leg, second: Leg) -> bool:
        """Whether one may be the other's match with a team misspelt, or its sides reversed."""
        if None not in (rows := (self._row(first), self._row(second))):
            return rows[0] == rows[1]
        near = abs(day_number(first) - day_number(second)) <= 1
        for theirs in ((second.home, second.away), (second.away, second.home)):
            pairs = list(zip((first.home, first.away), theirs, strict=True))
            equal = [bool(one) and self.team(one) == self.team(other) for one, other in pairs]
            alike = [one == other or _alike(one, other) for one, other in pairs]
            if all(alike) or (near and any(equal)):
                return True
        return False

    def relation(self, row: RecordedBet, stored: RecordedBet) -> Relation | None:
        """None for two bets."""
        if (
            row.side != stored.side
            or differ(row.reference, stored.reference)
            or _clash(stated_bookmaker(row.bookmaker), stated_bookmaker(stored.bookmaker))
            or not any(_dates_fit(row.legs[0], leg) for leg in stored.legs)
        ):
            return None
        same = _Agreement(
            id=bool(intact(row.reference)) and intact(row.reference) == intact(stored.reference),
            match=not self.fixtures(row).isdisjoint(self.fixtures(stored)),
            selection=_same_selection(row, stored),
            terms=_same_price(row.odds, stored.odds) and _same_stake(row, stored),
        )
        if stored.is_multiple or row.is_multiple:
            return _relation_of_multiples(row, stored, same)
        if _clash(stated_system(row.strategy), stated_system(stored.strategy)):
            return Relation.UNSURE if same.id and same.match and same.terms else None
        if not same.id and self._times_clash(row, stored):
            only_days = not any(bet.placed or "T" in str(bet.row_date) for bet in (row, stored))
            if not (only_days and same.meaning):
                return None
            return Relation.EDITED if self._both_before_match(row, stored) else Relation.UNSURE
        if same.meaning and (same.id or not self._may_be_twins(row, stored)):
            return Relation.SAME
        if same.match or (same.id and same.terms) or self._respelt(row.legs[0], stored.legs[0]):
            return self._on_one_match(row, stored, same)
        unknown = None in (self._row(row.legs[0]), self._row(stored.legs[0]))
        renamed = unknown and same.selection and same.terms and self._tied_by_time(row, stored)
        return Relation.UNSURE if renamed else None

    def _both_before_match(self, first: RecordedBet, second: RecordedBet) -> bool:
        """Whether neither bare date can be the day of the match, or of its settlement."""
        if (
            not self._schedule
            or (row := self._row(min(first.legs[0], second.legs[0], key=day_number))) is None
        ):
            return False
        return (
            max(str(first.row_date), str(second.row_date))
            < str(self._schedule.matches.kickoff[row])[:10]
        )

    def _may_be_twins(self, row: RecordedBet, stored: RecordedBet) -> bool:
        """Whether two rows of one meaning may yet be two bets."""
        if not (row.words and stored.words) and stored.event:  # with no selection to go by
            profits = row.stated_profit, stored.stated_profit
            return None not in profits and abs((profits[0] or 0) - (profits[1] or 0)) > PENNY
        # A match may be moved, but in other sports two sides also meet on successive days.
        one, other = row.legs[0], stored.legs[0]
        moved = one.dated == other.dated == "match" and one.date != other.date
        return moved and bool(stored.event) and self._row(one) is None

    def _on_one_match(
        self, row: RecordedBet, stored: RecordedBet, same: _Agreement
    ) -> Relation | None:
        """Two records that differ in something, though their match may be the same."""
        if not same.selection:
            unread = not (row.legs[0].selection and stored.legs[0].selection)
            if same.id:
                return Relation.CORRECTION if unread else Relation.UNSURE
            if not same.terms:
                return None
            return Relation.UNSURE if unread else Relation.EDITED
        if same.id:
            return Relation.CORRECTION
        tied, near = self._tied_by_time(row, stored), same.match or same.terms
        if tied and near and not same.meaning and not _another_in_the_minute(row, stored):
            return Relation.CORRECTION
        return Relation.UNSURE if tied or near else None


def _another_in_the_minute(first: RecordedBet, second: RecordedBet) -> bool:
    """Whether price and stake both differ, and the lost seconds of one might have shown why."""
    same_precision = len(first.placed or first.row_date or "") == len(
        second.placed or second.row_date or ""
    )
    return not (
        same_precision or _same_price(first.odds, second.odds) or _same_stake(first, second)
    )


def same_words(first: RecordedBet, second: RecordedBet) -> bool:
    return bool(first.words) and squash_words(first.words) == squash_words(second.words)


def _same_selection(first: RecordedBet, second: RecordedBet) -> bool:
    """A row without a selection says less than one with."""
    one, other = first.legs[0], second.legs[0]
    if one.selection and (one.selection, one.line) == (other.selection, other.line):
        return True
    # A bet that was added by hand, or amended, may have a line that is not in its words.
    if first.event and second.event and same_words(first, second):
        return True
    unread = [bet for bet in (first, second) if not bet.legs[0].selection]
    return any(not bet.words for bet in unread) or (bool(unread) and same_words(first, second))


def _relation_of_multiples(
    row: RecordedBet, stored: RecordedBet, same: _Agreement
) -> Relation | None:
    """A file has a multiple in one row, of a kind that is not understood."""
    if row.is_multiple == stored.is_multiple:
        ours, theirs = ({(leg.fixture, leg.meaning) for leg in b.legs} for b in (row, stored))
        return Relation.SAME if ours == theirs and same.terms else None
    single = stored if row.is_multiple else row
    if single.legs[0].selection or not (same.terms or same.id):
        return None
    if same.id or (stored.event and squash(stored.event) == squash(row.event)):
        return Relation.SAME
    return Relation.UNSURE

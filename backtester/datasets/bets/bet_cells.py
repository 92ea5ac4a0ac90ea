"""The values in a list of bets, a column at a time. A column that it lacks is all blank."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache
from math import isnan

import numpy as np

from backtester.datasets.bets.bet_columns import DATES, split_event
from backtester.datasets.bets.legs import Dated
from backtester.datasets.merging.aliases import team_name
from backtester.datasets.parsing.checks.shifted_cells import refuse_shifted_rows
from backtester.datasets.parsing.formats.tables import TextTable, tidy
from backtester.datasets.parsing.header.headings import squash
from backtester.datasets.parsing.values import dates
from backtester.datasets.parsing.values.numbers import any_numbers, prices
from backtester.datasets.reading import Reading
from backtester.market.arrays import Bools, Floats, Times
from backtester.market.settlement import payout, risk_odds

CASHED_OUT, VOID = "cashed out", "void"
Numbers = list[float | None]

_SIDES = {"back": "back", "b": "back", "lay": "lay", "l": "lay", "single": "", "": ""}
_SIDE_IN_SELECTION = re.compile(r"(?i)(back|lay) (?=\S)")
_SHARES = {
    **dict.fromkeys(("won", "win", "w", "winner"), 1.0),
    **dict.fromkeys(("lost", "lose", "loss", "l", "loser"), -1.0),
    **dict.fromkeys(("halfwon", "halfwin", "hw", "wonhalf"), 0.5),
    **dict.fromkeys(("halflost", "halfloss", "halflose", "hl", "losthalf"), -0.5),
    **dict.fromkeys(("void", "voided", "v", "push", "refund", "refunded", "cancelled"), 0.0),
}
_CASHED_OUT = re.compile(r"(partial(ly)?)?cash(ed)?out|co|traded(out)?")
_PENDING = {"pending", "open", "unsettled", "running", "placed", "tbd"}
_FOOTBALL = {"", "football", "soccer"}
_FLAGS = ("free_bet", "each_way", "in_play")  # each makes it another bet than it seems
_NO = {"", "no", "n", "0", "false"}
_GREATEST_RATE, _MOST_RATES, _GREATEST_AMOUNT = 0.1, 4, 1e15
_DATED: dict[str, Dated] = {"match_date": "match", "settled": "settled"}


def _optional(values: Floats) -> Numbers:
    return [None if isnan(value) else value for value in values.tolist()]


def _lays(sides: list[str]) -> Bools:
    return np.array([side == "lay" for side in sides], bool)


@dataclass(frozen=True, eq=False)
class BetCells:
    table: TextTable
    fields: dict[str, int]
    reading: Reading

    def texts(self, field: str) -> list[str]:
        if field not in self.fields:
            return [""] * len(self.table)
        texts, index = self.table.distinct(self.fields[field])
        tidied = list(map(team_name, texts))
        if field == "selection":
            tidied = [text[len(_side_written(text)) :].strip() for text in tidied]
        return [tidied[n] for n in index.tolist()]

    def _numbers(self, field: str) -> Floats:
        if field not in self.fields:
            return np.full(len(self.table), np.nan)
        values = any_numbers(self.table, self.fields[field])
        self._refuse(np.abs(values) > _GREATEST_AMOUNT, field, "is too large.")
        return values

    def _refuse(self, rows: Bools, field: str, fault: str) -> None:
        self.table.refuse(rows, self.fields.get(field), fault)

    def _given(self, field: str) -> Bools:
        return np.array(list(map(bool, self.texts(field))), bool)

    def are_bets(self) -> Bools:
        """The rows that are no total, heading or note."""
        dated = np.any([self._given(field) for field in DATES], axis=0)
        field = "event" if "event" in self.fields else "home"
        heading = self.table.header[self.fields[field]]
        named = np.array([text not in ("", heading) for text in self.texts(field)], bool)
        return np.asarray(dated & named)

    def _moments(self, field: str) -> tuple[Times, Bools]:
        columns = [self.fields[each] for each in DATES if each in self.fields]
        order = dates.date_order(self.table, columns, self.reading.date_order)
        moments, timed = dates.moments(self.table, self.fields[field], order)
        dates.unswap(self.table, self.fields[field], moments)
        return moments, timed

    def days(self, fields: tuple[str, ...]) -> tuple[list[str], list[Dated]]:
        """The first of these dates that each bet has, and what it is the date of."""
        refuse_shifted_rows(self.table, [], self.fields.values())
        days = np.full(len(self.table), "NaT", "datetime64[D]")
        dated = np.full(len(days), "placed", object)
        for field in filter(self.fields.__contains__, fields):
            if (lacking := np.isnat(days)).any():
                days[lacking] = self._moments(field)[0][lacking]
                dated[lacking] = _DATED.get(field, "placed")
        self.table.refuse(np.isnat(days), None, "has no date.")
        return days.astype(str).tolist(), dated.tolist()

    def placed(self) -> list[str | None]:
        if "placed" not in self.fields:
            return [None] * len(self.table)
        moments, timed = self._moments("placed")
        return list(np.where(timed, moments.astype(str), np.array(None)).tolist())

    def events(self) -> list[tuple[str, str]]:
        if {"home", "away"} <= self.fields.keys():
            return list(zip(self.texts("home"), self.texts("away"), strict=True))
        return list(map(cache(split_event), self.texts("event")))

    def sides_and_markets(self) -> tuple[list[str], list[str]]:
        """Whatever else a row says of its kind, like "double" or "tennis", joins its market."""
        texts, index = self.table.distinct(self.fields["selection"])
        written = np.array([_side_written(tidy(text)) for text in texts], object)[index]
        # Without a word for it, a liability shows a lay, unless it only repeats a back's stake.
        liability, evens = self._numbers("liability"), np.array(self.odds(), float) == 2
        laid = (liability > 0) & ((liability != self._numbers("stake")) | evens)
        usual = np.where(laid, "lay", "back")
        sides, markets = np.where(written == "", usual, written).tolist(), self.texts("market")
        for field in ("side", "kind", "sport", *_FLAGS):
            for row, text in enumerate(self.texts(field) if field in self.fields else ()):
                if field in _FLAGS:
                    text = field.replace("_", " ") * (squash(text) not in _NO)
                elif field == "sport":
                    text *= squash(text) not in _FOOTBALL
                elif (side := _SIDES.get(squash(text))) is not None:
                    sides[row], text = side or sides[row], ""
                if text:
                    markets[row] = f"{text} {markets[row]}".strip()
        return sides, markets

    def odds(self) -> Numbers:
        if "odds" not in self.fields:
            return [None] * len(self.table)
        distinct, index = prices(self.table, [self.fields["odds"]], self.reading.odds_format)
        values = distinct[index[:, 0]]
        self._refuse(values <= 1, "odds", "is not a price, like 2.5, 6/4 or +150.")
        return _optional(values)

    def lines(self, field: str) -> Numbers:
        return _optional(self._numbers(field))

    def probabilities(self) -> Numbers:
        values = self._numbers("probability")
        fault = "is not a probability, which is from 0 to 1."
        self._refuse((values < 0) | (values > 1), "probability", fault)
        return _optional(values)

    def stakes(self, sides: list[str], odds: Numbers) -> list[float]:
        """The money at risk. A lay's stake is the backer's, but in a run's own export."""
        stake, liability, lay = self._numbers("stake"), self._numbers("liability"), _lays(sides)
        backers = self._numbers("backers_stake")
        stake = np.where(np.isnan(backers), stake, backers)
        for field, values in (("stake", stake), ("liability", liability)):
            self._refuse(values < 0, field, "is not a stake, which is 0 or more.")
        if "exit_odds" in self.fields and "liability" not in self.fields:
            return list(stake.tolist())
        at_risk = np.where(np.isnan(stake), np.where(np.isnan(liability), 1, np.nan), stake)
        at_risk = np.where(lay, at_risk * (np.array(odds, float) - 1), at_risk)
        at_risk = np.where(np.isnan(at_risk), liability, at_risk)
        self.table.refuse(np.isnan(at_risk), None, "is a lay with neither a price nor a liability.")
        return list(at_risk.tolist())

    def commissions(self, sides: list[str], odds: Numbers, stakes: list[float]) -> Numbers:
        """As rates. The column may hold those, like 2%, 0.02 or 2, or the amounts paid."""
        values = np.abs(self._numbers("commission"))
        bare = ~np.array(["%" in text for text in self.texts("commission")], bool) & (values > 0)
        seen = np.unique(values[bare])
        if seen.max(initial=0) > _GREATEST_RATE:
            headed = "%" in self.table.header[self.fields["commission"]]
            per_cent = headed or (len(seen) <= _MOST_RATES and not (seen % 0.5).any())
            winnings = np.array(stakes) * (risk_odds(np.array(odds, float), _lays(sides)) - 1)
            with np.errstate(divide="ignore"):
                values = np.where(bare, values / (100 if per_cent else winnings), values)
        self._refuse(values >= 1, "commission", "is not a rate of commission, like 2%.")
        return _optional(values)

    def outcomes(
        self, sides: list[str], odds: Numbers, stakes: list[float], commissions: Numbers
    ) -> tuple[list[str], Numbers]:
        """Which were cashed out or void, and the profit that the file states or implies."""
        words, stake = list(map(squash, self.texts("result"))), np.array(stakes)
        share = np.array([_SHARES.get(word, np.nan) for word in words])
        cashed = np.array([bool(_CASHED_OUT.fullmatch(word)) for word in words], bool)
        cashed |= self._given("exit_odds")
        profit = self._numbers("profit")
        profit = np.where(np.isnan(profit), self._numbers("returns") - stake, profit)
        self._refuse(cashed & np.isnan(profit), "result", "needs its profit. Add it to the row.")
        made = stake * payout(share, risk_odds(np.array(odds, float), _lays(sides)))
        made -= np.maximum(made, 0) * np.nan_to_num(np.array(commissions, float))
        profit = np.where(np.isnan(profit) | (share == 0), made, profit)
        # A sheet's formula gives a bet that is still open some profit, too.
        profit[np.array([word in _PENDING for word in words], bool)] = np.nan
        results = np.where(cashed, CASHED_OUT, np.where(share == 0, VOID, ""))
        return results.tolist(), _optional(profit)


def _side_written(selection: str) -> str:
    found = _SIDE_IN_SELECTION.match(selection)
    return found[1].lower() if found else ""

"""The values in a list of bets, a column at a time. A column that it lacks is all blank."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from math import isnan
from typing import NamedTuple

import numpy as np

from backtester.datasets.bets.bet_columns import DATES, MONEY, STAKES
from backtester.datasets.bets.recorded_bet import CASHED_OUT, PENNY, STATED, UNREAD, VOID, Dated
from backtester.datasets.bets.result_words import PENDING, SHARES, meaning_of
from backtester.datasets.bets.slip_words import written_line
from backtester.datasets.parsing.checks.shifted_cells import refuse_shifted_rows
from backtester.datasets.parsing.formats.tables import TextTable, tidy
from backtester.datasets.parsing.headings import squash
from backtester.datasets.parsing.values import dates
from backtester.datasets.parsing.values.numbers import any_numbers, prices
from backtester.datasets.parsing.values.team_names import split_event, team_name
from backtester.datasets.reading import Reading
from backtester.market.arrays import Bools, Floats, Times
from backtester.market.settlement import payout, risk_odds

Numbers = list[float | None]

_SIDES = {"back": "back", "b": "back", "for": "back", "lay": "lay", "l": "lay", "against": "lay"}
_FREE = re.compile(r"(?i)\W*\b((?<!risk.)free ?bet|bonus ?bet|snr|^free$)\b\W*")
_PLAIN_KINDS = {"", "single", "singles", "straight", "prematch", "pregame"}
_SIDE_IN_SELECTION = re.compile(r"(?i)(back|lay) (?=\S)")
_FOOTBALL = re.compile(r"|(association)?football|soccer.*|f[uú]te?bol|fu(ss|ß)ball|calcio")
_FLAGS = ("each_way", "in_play")  # each makes it another bet than it seems
_NO = re.compile(r"no?|f(alse)?|0*")
# Bets in several parts, of which "won" and a price do not give the profit.
_IN_PARTS = re.compile(
    r"(?i)\b(each[ -]?way|e[/.]?w|trixie|patent|yankee|canadian|heinz|goliath|lucky ?\d\d|system"
    r"|round robin)\b"
)
_UNITS = re.compile(r"(?i)(?<=\d) ?(u|units?|pts?|points?)\.?$")
_CURRENCY_CODE = re.compile(r"(?i) ?(GBP|EUR|USD|AUD|CAD|BRL) ?")
_MONEY_HEADING = re.compile(r"(?i)[£$€]|\b(GBP|EUR|USD|AUD|CAD|BRL)\b")
_RATE_HEADING = re.compile(r"(?i)%|rate")
_EXPORT_HEADINGS = {"exit_odds", "closing_probability"}  # as in the file from --bets
_CLOCK = re.compile(r"(?i)(\d\d?:\d\d(:\d\d)?( ?[ap]m)?)?")
_AMOUNT = re.compile(r"[+(-]?[£$€]?-?\d[\d.,]*\)?")
_RESULT_CODES = ("0", "1", "2", "-1", "0.5", "-0.5")
_TOTAL = re.compile(r"(?i)^(sub|grand )?totals?\b")
_GREATEST_RATE, _MOST_RATES, _GREATEST_AMOUNT = 0.1, 4, 1e15
_DATED: dict[str, Dated] = {"match_date": "match", "settled": "settled"}
_KICK_OFF_STEP = np.timedelta64(5, "m")
_LEAST_ID, _LEAST_BARE_ID = 1000, 1_000_000  # a column of smaller numbers counts the rows


class Endings(NamedTuple):
    """How each row says that its bet ended."""

    ending: list[str]
    profit: Numbers
    implied: list[bool]  # whether that profit follows from a word like "won", and the price


def _optional(values: Floats) -> Numbers:
    return [None if isnan(value) else value for value in values.tolist()]


def _iso(moments: Times, timed: Bools) -> list[str | None]:
    """To the day, minute or second: a spreadsheet drops the seconds, or the whole time."""
    pairs = zip(moments.astype(str).tolist(), timed.tolist(), strict=True)
    return [
        None if text == "NaT" else text.removesuffix(":00") if has_time else text[:10]
        for text, has_time in pairs
    ]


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

    def _distinct(self, field: str) -> list[str]:
        texts = self.table.distinct(self.fields[field])[0] if field in self.fields else []
        return list(map(tidy, texts))

    def _numbers(self, field: str) -> Floats:
        if field not in self.fields:
            return np.full(len(self.table), np.nan)
        table = self._amounts(field) if field in MONEY else self.table
        values = any_numbers(table, self.fields[field])
        self._refuse(np.abs(values) > _GREATEST_AMOUNT, field, "is too large.")
        return values

    def _amounts(self, field: str) -> TextTable:
        """The table, with bare numbers in a column of money or units."""
        if any("%" in text for text in self._distinct(field)):
            shares = np.array(["%" in text for text in self.texts(field)], bool)
            self._refuse(shares, field, "is a share, not money. Write an amount, or units like 2u.")
        texts = list(self.table.texts)
        for n in np.unique(self.table.cells[:, self.fields[field]]).tolist():
            texts[n] = _CURRENCY_CODE.sub("", _UNITS.sub("", tidy(texts[n])))
        return replace(self.table, texts=texts)

    @property
    def in_units(self) -> bool:
        return any(map(_UNITS.search, self._distinct("stake")))

    def _refuse(self, rows: Bools, field: str, fault: str) -> None:
        self.table.refuse(rows, self.fields.get(field), fault)

    def _given(self, field: str) -> Bools:
        return np.array(list(map(bool, self.texts(field))), bool)

    def by_their_values(self) -> BetCells:
        """The same, where "time placed" holds only times of day, or "win/loss" only amounts."""
        fields, times, results = (
            dict(self.fields),
            self._distinct("placed"),
            self._distinct("result"),
        )
        if any(times) and all(map(_CLOCK.fullmatch, times)):
            fields["time"] = fields.pop("placed")
            if "date" in fields:
                fields["placed"] = fields.pop("date")
        amounts = set(results) - {"", *_RESULT_CODES}
        if amounts and "profit" not in fields and all(map(_AMOUNT.fullmatch, amounts)):
            fields["profit"] = fields.pop("result")
        return replace(self, fields=fields)

    def have_ended(self) -> Bools:
        """The rows that say how a bet ended, and so are no total or note."""
        ended = np.any([self._given(field) for field in ("result", "profit", "returns")], axis=0)
        field = "event" if "event" in self.fields else "home"
        heading = self.table.header[self.fields[field]]
        named = [t not in ("", heading) and not _TOTAL.search(t) for t in self.texts(field)]
        return np.asarray(
            ended & np.array(named, bool) & (self._given("odds") | self._given("selection"))
        )

    def are_bets(self) -> Bools:
        """The rows that are no total, heading or note."""
        dated = np.any([self._given(field) for field in DATES], axis=0)
        field = "event" if "event" in self.fields else "home"
        heading = self.table.header[self.fields[field]]
        named = np.array([text not in ("", heading) for text in self.texts(field)], bool)
        return np.asarray(dated & named)

    @cached_property
    def _moments(self) -> dict[str, tuple[Times, Bools]]:
        """Each column of dates, and which of them have a time of day."""
        refuse_shifted_rows(self.table, [], self.fields.values())
        columns = {field: self.fields[field] for field in DATES if field in self.fields}
        order = dates.date_order(self.table, list(columns.values()), self.reading.date_order)
        found = {
            field: dates.moments(self.table, n, order, self.reading.zone)
            for field, n in columns.items()
        }
        for field, (moments, _) in found.items():
            dates.unswap(self.table, columns[field], moments)
        if "time" in self.fields:
            says_placed = squash(self.table.header[self.fields["time"]]) != "time"
            # A bare "time" is that of the bare "date". Beside a match's date it is the kick-off.
            its = "placed" if says_placed or found.keys() == {"placed"} else "date"
            if (its := its if its in found else "date") in found:
                dates.add_times(self.table, self.fields["time"], *found[its], self.reading.zone)
        return found

    def days(self) -> tuple[list[str], list[Dated]]:
        """Each bet's date that is nearest to its match, and what that is the date of."""
        days = np.full(len(self.table), "NaT", "datetime64[D]")
        dated = np.full(len(days), "placed", object)
        for field, (moments, _) in self._moments.items():
            lacking = np.isnat(days)
            days[lacking], dated[lacking] = moments[lacking], _DATED.get(field, "placed")
        self.table.refuse(np.isnat(days), None, "has no date.")
        return days.astype(str).tolist(), dated.tolist()

    def placed_and_row_dates(self) -> tuple[list[str | None], list[str | None]]:
        """When each was placed, and its bare date. A time at which no match begins is both."""
        blank = np.full(len(self.table), "NaT", "datetime64[s]"), np.zeros(len(self.table), bool)
        placed, dated = (self._moments.get(field, blank) for field in ("placed", "date"))
        since_midnight = dated[0] - dated[0].astype("datetime64[D]")
        with np.errstate(invalid="ignore"):
            taken = np.isnat(placed[0]) & dated[1] & (since_midnight % _KICK_OFF_STEP != 0)
        return _iso(np.where(taken, dated[0], placed[0]), placed[1] | taken), _iso(*dated)

    @property
    def ids_count_rows(self) -> bool:
        """Whether the ids are too small to be a bookmaker's."""
        if not (ids := [text for text in self._distinct("id") if text]):
            return False
        bare = squash(self.table.header[self.fields["id"]]) == "id"
        numbers = [re.fullmatch(r"#?(\d{1,9})(\.0)?", text) for text in ids]
        least = min((int(found[1]) for found in numbers if found), default=_LEAST_BARE_ID)
        return all(numbers) and least < (_LEAST_BARE_ID if bare else _LEAST_ID)

    def have_stakes(self) -> list[bool]:
        return list(np.any([self._given(field) for field in STAKES], axis=0).tolist())

    def events(self) -> list[tuple[str, str]]:
        if {"home", "away"} <= self.fields.keys():
            return list(zip(self.texts("home"), self.texts("away"), strict=True))
        return list(map(cache(split_event), self.texts("event")))

    @cached_property
    def sides(self) -> list[str]:
        # Without a word for it, a liability shows a lay, unless it only repeats a back's stake.
        liability = self._numbers("liability")
        laid = (liability > 0) & ((liability != self._numbers("stake")) | (self._odds == 2))
        sides: list[str] = np.where(laid, "lay", "back").tolist()
        if "selection" in self.fields:
            texts, index = self.table.distinct(self.fields["selection"])
            written = [_side_written(tidy(text)) for text in texts]
            sides = [written[n] or side for n, side in zip(index.tolist(), sides, strict=True)]
        for field in filter(self.fields.__contains__, ("side", "kind")):
            pairs = zip(self.texts(field), sides, strict=True)
            sides = [_SIDES.get(squash(text), side) for text, side in pairs]
        return sides

    @cached_property
    def markets(self) -> list[str]:
        """Whatever else a row says of its kind, like "double" or "tennis", joins its market."""
        markets = self.texts("market")
        for field in filter(self.fields.__contains__, ("side", "kind", "sport", *_FLAGS)):
            for row, text in enumerate(self.texts(field)):
                if words := _kind_in_words(field, text):
                    markets[row] = f"{words} {markets[row]}".strip()
        return markets

    @cached_property
    def _odds(self) -> Floats:
        if "odds" not in self.fields:
            return np.full(len(self.table), np.nan)
        distinct, index = prices(self.table, [self.fields["odds"]], self.reading.odds_format)
        values = distinct[index[:, 0]]
        self._refuse(values <= 1, "odds", "is not a price, like 2.5, 6/4 or +150.")
        return values

    @cached_property
    def _lays(self) -> Bools:
        return np.array([side == "lay" for side in self.sides], bool)

    def odds(self) -> Numbers:
        return _optional(self._odds)

    def lines(self, field: str) -> Numbers:
        if field not in self.fields:
            return [None] * len(self.table)
        fault = "is not a line, like 2.5, -0.75 or -0.5/1."
        lines, index = self.table.parse(self.fields[field], lambda t: written_line(tidy(t)), fault)
        return [lines[n] for n in index.tolist()]

    def probabilities(self) -> Numbers:
        values = self._numbers("probability")
        fault = "is not a probability, which is from 0 to 1."
        self._refuse((values < 0) | (values > 1), "probability", fault)
        return _optional(values)

    @cached_property
    def sizes(self) -> Floats:
        """The money at risk, or a free bet's face value.

        A lay's stake is the backer's, but in a run's own export.
        """
        stake, liability = self._numbers("stake"), self._numbers("liability")
        backers = self._numbers("backers_stake")
        stake = np.where(np.isnan(backers), stake, backers)
        for field, values in (("stake", stake), ("liability", liability)):
            self._refuse(values < 0, field, "is not a stake, which is 0 or more.")
        if _EXPORT_HEADINGS.issubset(self.table.header) and "liability" not in self.fields:
            return np.nan_to_num(stake, nan=1)
        at_risk = np.where(np.isnan(stake), np.where(np.isnan(liability), 1, np.nan), stake)
        at_risk = np.where(self._lays, at_risk * (self._odds - 1), at_risk)
        at_risk = np.where(np.isnan(at_risk), liability, at_risk)
        self.table.refuse(np.isnan(at_risk), None, "is a lay with neither a price nor a liability.")
        return at_risk

    @cached_property
    def free(self) -> Bools:
        marks = [list(map(_says_yes, self.texts("free_bet")))]
        marks += [list(map(_says_free, self.texts(field))) for field in ("side", "kind")]
        return np.asarray(np.any(marks, axis=0) & ~self._lays)

    def commissions(self, chosen: Mapping[str, str]) -> Numbers:
        """As rates. The column may hold those, like 2%, 0.02 or 2, or the amounts paid."""
        if "commission" not in self.fields:
            return [None] * len(self.table)
        values, texts = np.abs(self._numbers("commission")), self.texts("commission")
        bare = ~np.array(["%" in text for text in texts], bool) & (values > 0)
        seen, heading = np.unique(values[bare]), self.table.header[self.fields["commission"]]
        large = seen.max(initial=0) > _GREATEST_RATE
        few_round = len(seen) <= _MOST_RATES and not (seen % 0.5).any()
        in_money = any(map(_MONEY_HEADING.search, {heading, *texts}))
        if large and not in_money and (few_round or _RATE_HEADING.search(heading)):
            values = np.where(bare, values / 100, values)
        elif large or in_money:
            halved = [SHARES.get(meaning_of(text, chosen)) == 0.5 for text in self.texts("result")]
            winnings = self.sizes * (risk_odds(self._odds, self._lays) - 1)
            with np.errstate(divide="ignore"):
                values = np.where(bare, values / np.where(halved, winnings / 2, winnings), values)
        self._refuse(values >= 1, "commission", "is not a rate of commission, like 2%.")
        return _optional(values)

    def endings(self, chosen: Mapping[str, str]) -> Endings:
        """`chosen` has the meanings of a user's own words for results."""
        texts = self.texts("result")
        meanings = {text: meaning_of(text, chosen) for text in set(texts)}
        meaning = np.array([meanings[text] for text in texts], object)
        has_parts = cache(lambda text: bool(_IN_PARTS.search(text)))
        pairs = zip(self.markets, self.texts("selection"), strict=True)
        in_parts = np.array([has_parts(market) or has_parts(text) for market, text in pairs], bool)
        # "Placed" is an open bet and "P" a push, but for a bet that is each way.
        placed = [squash(t) in ("placed", "p") and t.casefold() not in chosen for t in texts]
        meaning[in_parts & np.array(placed, bool)] = UNREAD
        share = np.array([SHARES.get(each, np.nan) for each in meaning.tolist()])
        at_risk = np.where(self.free, 0, self.sizes)
        profit = self._numbers("profit")
        profit = np.where(np.isnan(profit), self._numbers("returns") - at_risk, profit)
        cashed = (meaning == CASHED_OUT) | self._given("exit_odds")
        self._refuse(cashed & np.isnan(profit), "result", "needs its profit. Add it to the row.")

        if "result" in self.fields:
            still_open = self._may_be_open(share, profit) | ((meaning == UNREAD) & (profit == 0))
            profit[~cashed & (still_open | (meaning == PENDING))] = np.nan
        # Beside a lost back, a gain is what it would have paid.
        profit[(share == -1) & ~self._lays & (profit > 0)] = np.nan

        by_word = self.sizes * payout(share, risk_odds(self._odds, self._lays))
        by_word = np.where(self.free, np.maximum(by_word, 0), by_word)
        by_word[in_parts] = np.nan
        by_word[(self.sizes == 0) & (share > 0)] = np.nan
        implied = np.isnan(profit) & ~np.isnan(by_word)
        profit = np.where(share == 0, 0, np.where(implied, by_word, profit))
        unread = (meaning == UNREAD) & np.isnan(profit)
        stated = np.array(list(map(_says_yes, self.texts("stated"))), bool)
        cases = {CASHED_OUT: cashed, VOID: share == 0, UNREAD: unread}
        cases[STATED] = stated & ~np.isnan(profit) & ~self.free & (self.sizes > 0)
        ending = np.select(list(cases.values()), list(cases), "")
        return Endings(ending.tolist(), _optional(profit), implied.tolist())

    def _may_be_open(self, share: Floats, profit: Floats) -> Bools:
        """The rows with no result whose profit is probably a sheet's formula.

        That gives nothing, the loss of the stake or the full win, on the sheet's latest bets.
        """
        days, settled = np.array(self.days()[0], "datetime64[D]"), ~np.isnan(share)
        latest = days >= days[settled].max() if settled.any() else np.zeros(len(days), bool)
        win = self.sizes * (risk_odds(self._odds, self._lays) - 1)
        plain = (profit == -self.sizes) | (np.abs(profit - win) < PENNY)
        return np.asarray(~self._given("result") & ((profit == 0) | (plain & latest)))


@cache
def _says_yes(text: str) -> bool:
    """Any mark or amount, but a no or a zero like £0.00."""
    return not _NO.fullmatch(squash(_CURRENCY_CODE.sub("", text)))


@cache
def _says_free(kind: str) -> bool:
    return bool(_FREE.search(kind))


@cache
def _kind_in_words(field: str, text: str) -> str:
    if field in _FLAGS:
        return field.replace("_", " ") if _says_yes(text) else ""
    if field == "sport":
        return "" if _FOOTBALL.fullmatch(squash(text)) else text
    text = _FREE.sub(" ", text).strip()
    return "" if squash(text) in _SIDES or squash(text) in _PLAIN_KINDS else text


def _side_written(selection: str) -> str:
    found = _SIDE_IN_SELECTION.match(selection)
    return found[1].lower() if found else ""

import datetime as dt
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from backtester.datasets.bets.reader import read_bets
from backtester.datasets.bets.recorded_bet import UNREAD, VOID, RecordedBet
from backtester.datasets.parsing.values.team_names import read_aliases
from backtester.engine.bets import Bet
from backtester.engine.decision_columns import BetColumns
from backtester.engine.orders import OtherEvent, StatedBets
from backtester.engine.strategy import ColumnStrategy, Selected
from backtester.errors import BacktestError, some, unknown
from backtester.market.arrays import Bools
from backtester.market.matches import Matches
from backtester.market.offers import Offers
from backtester.market.seasons import Seasons
from backtester.recorded.checking import (
    CheckedBet,
    check,
    difference,
    misread_markets,
    typing_errors,
    unread_results,
)
from backtester.recorded.columns import as_bets
from backtester.recorded.matching import MatchFinder, find_results, key
from backtester.recorded.team_names import suggestions

_AS_PARAMETERS = (
    " For tips, these options are parameters, like tips:file=FILE,date_order=dmy,"
    "odds_format=american,columns=home:Heim+away:Gast,results=ganhou:won+perdeu:lost."
)
_FILE_OPTIONS = ("--column", "--result", "--date-order", "--odds-format")
# What becomes of a bet, and how a note counts those that are left out.
_BY_MATCH, _BY_RECORD, _NO_MATCH = "by match", "by record", "no match"
_VOID = "Bets that the file says were void"
_OTHER_SEASON = "Tips from outside the seasons asked for"
_OTHER_LEAGUE = "Tips that match no fixture in the leagues asked for, and are left out"
_UNSETTLED = "Tips that neither their match nor the file settles, and that are left out"


class Tips(ColumnStrategy):
    """Replay a list of bets, such as a tipster's record or your own history."""

    file: str = ""
    prices: str = "own"  # own: the file's price where it gives one; market: always the market's
    columns: tuple[str, ...] = ()  # each NAME:HEADER
    results: tuple[str, ...] = ()  # each WORD:MEANING
    aliases: str | None = None
    date_order: str | None = None
    zone: str | None = None
    odds_format: str | None = None
    takes_unpriced = True
    _is_real_bets = True

    def select(self, offers: Offers, on_offer: Bools, seasons: Seasons | None) -> Selected:
        bets, schedule = self._read(offers.matches), MatchFinder(offers.matches)
        results = find_results(schedule, (bet.legs[0] for bet in bets), offers)
        # Our settlement counts, so a word that we do not know must not keep a bet from it.
        bets = [_without_word(bet) if results.get(key(bet.legs[0])) else bet for bet in bets]
        fates: dict[str, list[CheckedBet]] = defaultdict(list)
        days = _days_of_seasons(offers.matches, on_offer, seasons)
        for each in check(bets, results):
            fates[self._fate(each, schedule, on_offer, days)].append(each)
        self._report(fates, schedule)
        struck = fates[_BY_MATCH]
        rows = np.array([schedule.row(each.bet.legs[0]) for each in struck], int)
        rates = np.array([each.bet.commission for each in struck], float)
        columns = replace(BetColumns.of(list(map(self._bet, struck))), commission=rates)
        return Selected(rows, columns, _stated_bets(fates[_BY_RECORD], schedule, offers))

    def _read(self, matches: Matches) -> list[RecordedBet]:
        if not self.file:
            raise BacktestError("Tips needs a file of bets: tips:file=FILE.")
        if self.prices not in ("own", "market"):
            raise unknown("kind of prices called", self.prices, ("own", "market"))
        reading = {name: getattr(self, name) for name in ("date_order", "zone", "odds_format")}
        for name in ("columns", "results"):
            reading[name] = dict(str(pair).partition(":")[::2] for pair in getattr(self, name))
        aliases = {**matches.aliases, **read_aliases(self.aliases)}
        try:
            listed = read_bets(self.file, aliases=aliases, **reading)
        except BacktestError as error:
            raise BacktestError(_with_parameters(str(error))) from None
        notices = list(map(_with_parameters, listed.notices))
        if listed.bets and all(
            not bet.legs[0].selection and bet.stated_profit is None for bet in listed.bets
        ):
            examples = "A selection is like: Leeds, draw, over 2.5, Leeds -0.5 or BTTS yes."
            raise BacktestError(
                "\n".join(["No bet of the list can be settled.", *notices, examples])
            )
        for notice in notices:
            self.note(notice)
        return listed.bets

    def _fate(
        self, each: CheckedBet, schedule: MatchFinder, on_offer: Bools, days: tuple[str, str]
    ) -> str:
        bet, row = each.bet, schedule.row(each.bet.legs[0])
        if row is None and schedule.matches.of_chosen_leagues:
            return _OTHER_LEAGUE
        if not (days[0] <= bet.legs[0].date < days[1] if row is None else on_offer[row]):
            return _OTHER_SEASON
        if bet.ending == VOID:
            return _VOID
        if self.prices == "market":  # whose prices are of before the match
            if row is None:
                return _NO_MATCH
            understood = bet.legs[0].selection and not (each.misread or each.in_play)
            return _BY_MATCH if understood else _UNSETTLED
        # Without a price, "lost" gives a profit and "won" does not, so neither may count.
        has_figure = bet.stated_profit is not None and bool(bet.odds or not bet.implied)
        if row is None:
            return _BY_RECORD if has_figure else _NO_MATCH
        if not each.settles:
            return _BY_RECORD if has_figure else _UNSETTLED
        if bet.is_free or each.in_play:
            return _BY_RECORD if has_figure or each.our_profit is not None else _UNSETTLED
        decided = each.results[0] is not None and each.results[0].share is not None
        return _BY_RECORD if has_figure and not decided else _BY_MATCH

    def _bet(self, each: CheckedBet) -> Bet:
        bet, odds = each.bet, each.odds[0] if self.prices == "own" else None
        size = bet.stake or bet.free_stake
        return Bet(bet.selection, bet.probability, size, odds, bet.line, bet.side)

    def _report(self, fates: dict[str, list[CheckedBet]], schedule: MatchFinder) -> None:
        for fate in (_VOID, _OTHER_SEASON):
            if fates[fate]:
                self.note(f"{fate}: {len(fates[fate]):,}.")
        unmatched = [e for e in fates[_BY_RECORD] if schedule.row(e.bet.legs[0]) is None]
        for said, these in (
            ("Tips that match no fixture, and count at the file's own profit", unmatched),
            ("Tips that match no fixture, and are left out", fates[_NO_MATCH]),
            (_OTHER_LEAGUE, fates[_OTHER_LEAGUE]),
        ):
            if legs := [each.bet.legs[0] for each in these]:
                advice = suggestions(legs, schedule.matches.teams)
                self.note(f"{said}: {_listed(these)}. {advice}".rstrip())
        if unsettled := [each for each in fates[_UNSETTLED] if each.bet.legs[0].selection]:
            self.note(f"{_UNSETTLED}: {_listed(unsettled)}.")
        judged = [*fates[_BY_MATCH], *fates[_BY_RECORD], *fates[_UNSETTLED]]
        if self.prices == "own":
            self._report_differences(judged)
            left_out = [each.bet for each in (*fates[_NO_MATCH], *fates[_UNSETTLED])]
            self._doubts = typing_errors(judged) + unread_results(left_out)
        if misread := list(misread_markets(judged)):
            self._doubts = [*self._doubts, " ".join([*misread, _both_totals(judged)])]

    def _report_differences(self, judged: Sequence[CheckedBet]) -> None:
        if later := [each for each in judged if each.later_goals_only and each.differs]:
            self.note(
                "Handicaps that were struck in play, or may have been, and so count at the file's "
                f"own profit: {some(list(map(difference, later)))}."
            )
        if others := [each for each in judged if each.differs and each.settles]:
            self.note(
                f"Bets that the file settles otherwise: {some(list(map(difference, others)))}. "
                f"Our settlement counts. {_both_totals(judged)}"
            )


def _without_word(bet: RecordedBet) -> RecordedBet:
    return bet._replace(ending="") if bet.ending == UNREAD and bet.legs[0].selection else bet


def _with_parameters(text: str) -> str:
    return text + _AS_PARAMETERS if any(option in text for option in _FILE_OPTIONS) else text


def _listed(checked: Sequence[CheckedBet]) -> str:
    return some([f"{e.bet.place}, {e.bet.legs[0].fixture} on {e.bet.date}" for e in checked])


def _both_totals(checked: Sequence[CheckedBet]) -> str:
    figures = np.array([(e.bet.stated_profit, e.our_profit) for e in checked], float)
    ended = np.array([bool(each.bet.ending) for each in checked])
    stated, ours = figures.T
    by_file = np.nansum(np.where(np.isnan(stated) & [e.settles for e in checked], ours, stated))
    by_us = np.nansum(np.where(np.isnan(ours) | ended, stated, ours))
    return f"At its own stakes the list makes {by_file:+,.2f} by the file, and {by_us:+,.2f} by us."


def _days_of_seasons(matches: Matches, scored: Bools, seasons: Seasons | None) -> tuple[str, str]:
    """The first day of the seasons that were asked for, and the day after their last."""
    if seasons is None:
        return str(dt.date.min), str(dt.date.max)
    split, days = bool(matches.two_years[scored].any()), matches.date[scored]
    start = "07-01" if split else "01-01"
    end = min(seasons.last + 1, seasons.end + (not split), dt.MAXYEAR)
    return min(f"{seasons.first}-{start}", str(days[0])), max(f"{end}-{start}", str(days[-1] + 1))


def _stated_bets(
    checked: Sequence[CheckedBet], schedule: MatchFinder, offers: Offers
) -> StatedBets:
    """Those at the file's profit, and those at ours that no price before the match bears on."""
    events: dict[OtherEvent, int] = {}
    rows, profits, rates = [], [], []
    for each in checked:
        bet, leg = each.bet, each.bet.legs[0]
        if (row := schedule.row(leg)) is None:
            event = OtherEvent(leg.date, leg.home, leg.away)
            row = events.setdefault(event, len(offers.matches) + len(events))
        ours = each.settles and each.our_profit is not None
        rate = offers.source.commission if bet.commission is None else bet.commission
        rows.append(row)
        profits.append(each.our_profit if ours else bet.stated_profit)
        rates.append(rate if rate and (ours or bet.owes_commission) else 0)
    bets = as_bets(checked, np.array(rows, int), np.array(profits, float), np.array(rates, float))
    return StatedBets(bets, list(events))

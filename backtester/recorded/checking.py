"""What the matches make of recorded bets, and where that differs from what the bets state."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import log

import numpy as np

from backtester.analysis.too_good import far_from_market
from backtester.datasets.bets.recorded_bet import IMPORTED, PENNY, UNREAD, VOID, Leg, RecordedBet
from backtester.errors import some
from backtester.market.markets.handicap import HANDICAP
from backtester.market.selections import CODES, SELECTIONS
from backtester.market.settlement import settle
from backtester.recorded.matching import LegResult, Results, key

OPEN, SETTLED = "open", "settled"
_SLIPPED_POINT, _LONG_SHOT = 5, 20
_FEWEST_DOUBTS, _DOUBTFUL_SHARE = 2, 0.2  # of a market's bets, for it to be taken as misread


@dataclass(slots=True)
class CheckedBet:
    bet: RecordedBet
    results: list[LegResult | None]
    by_matches: str  # OPEN, SETTLED or VOID
    odds: list[float | None]  # for each leg, the price that we settle at
    in_play: bool = False
    maybe_in_play: bool = False  # as only its result suggests, where the kick-off is not known
    our_profit: float | None = None  # before commission
    other_result: bool = False  # whether it states a win where we have a loss, or the like
    mistyped: bool = False  # whether the market's price stands in for its own
    misread: bool = False  # whether its market is probably not what we took it for

    @property
    def later_goals_only(self) -> bool:
        """Whether it is a handicap struck in play, on which earlier goals do not count."""
        return (self.in_play or self.maybe_in_play) and self.bet.selection in HANDICAP.outcomes

    @property
    def settles(self) -> bool:
        """Whether its matches can be trusted to say how it ends."""
        return bool(self.bet.legs[0].selection) and not (
            self.bet.ending or self.misread or self.later_goals_only
        )

    @property
    def differs(self) -> bool:
        """Whether it states another profit than ours, both before and after commission."""
        stated, ours = self.bet.stated_profit, self.our_profit
        if stated is None or ours is None or self.bet.ending:
            return False
        # Netting in a market may take off any part of the commission.
        least = ours - max(ours, 0) * (self.bet.commission or 0)
        return not least - PENNY <= stated <= ours + PENNY


def check(
    bets: Iterable[RecordedBet], known: Results, slippage: Mapping[int, float] | None = None
) -> list[CheckedBet]:
    """`slippage` is on the prices of trading out, by the number of the bet."""
    checked = [_against_results(bet, known, (slippage or {}).get(bet.id, 0)) for bet in bets]
    _settle([each for each in checked if each.by_matches == SETTLED])
    listed = [
        each
        for each in checked
        if each.bet.state == IMPORTED and each.results[0] and each.bet.legs[0].selection
    ]
    for each in listed:
        each.other_result = _states_other_result(each)
        each.maybe_in_play = each.other_result and _placed_on_day(each)
    _mark_misread(listed)
    typos = [each for each in listed if _is_mistyped(each)]
    for each in typos:
        each.mistyped, each.odds = True, [each.results[0] and each.results[0].market_odds]
    _settle(typos)
    return checked


def _against_results(bet: RecordedBet, known: Results, slippage: float) -> CheckedBet:
    results = [known.get(key(leg)) for leg in bet.legs]
    if slippage and (first := results[0]) and first.exit_odds:
        moved = 1 - slippage if bet.is_lay else 1 + slippage
        results[0] = first._replace(exit_odds=first.exit_odds * moved)
    odds = _shared_out(bet.slip_odds, results) if bet.slip_odds else [g.odds for g in bet.legs]
    in_play = bool(bet.placed) and any(_after_kick_off(str(bet.placed), r) for r in results)
    return CheckedBet(bet, results, _by_matches(bet, results), odds, in_play)


def _after_kick_off(placed: str, result: LegResult | None) -> bool:
    kickoff = result.kickoff if result else None
    return bool(kickoff and kickoff[11:] > "00:00:00" and placed > kickoff)


def _placed_on_day(each: CheckedBet) -> bool:
    """Whether it was placed at some time on the day of a match whose kick-off is not known."""
    kickoff = each.results[0].kickoff if each.results[0] else None
    placed = each.bet.placed or each.bet.row_date or ""
    return bool(kickoff and kickoff[11:] <= "00:00:00" and placed[:11] == f"{kickoff[:10]}T")


def _shared_out(price: float, results: list[LegResult | None]) -> list[float | None]:
    """Prices for the legs whose product is the slip's, in step with the market's."""
    equal = price ** (1 / len(results))
    weights = [log(max((result and result.market_odds) or equal, 1.01)) for result in results]
    return [price ** (weight / sum(weights)) for weight in weights]


def _by_matches(bet: RecordedBet, results: list[LegResult | None]) -> str:
    shares = []
    for leg, result in zip(bet.legs, results, strict=True):
        if not (leg.selection and (leg.odds or bet.slip_odds)):
            return OPEN
        if result is not None and result.share is not None:
            shares.append(-result.share if leg.side == "lay" else result.share)
    if -1 in shares:  # a leg that lost settles a multiple, whatever the others do
        return SETTLED
    if None in results:
        return OPEN
    if bet.slip_odds and shares and shares != [1] * len(results):
        return OPEN  # only the bookmaker knows the price without the leg that was returned
    return SETTLED if shares else VOID


def _settle(checked: Sequence[CheckedBet]) -> None:
    legs = [
        (result and result.share, odds, leg.side == "lay", result and result.exit_odds)
        for each in checked
        for leg, odds, result in zip(each.bet.legs, each.odds, each.results, strict=True)
    ]
    share, odds, side, exit_odds = np.array(legs, float).reshape(-1, 4).T
    sizes, lay = np.array([len(each.odds) for each in checked], int), side == 1
    per_unit = settle(sizes.cumsum() - sizes, np.where(lay, -share, share), odds, lay, exit_odds)
    for each, made in zip(checked, per_unit.tolist(), strict=True):
        bet = each.bet
        if bet.stake or bet.free_stake:
            each.our_profit = bet.stake * made + bet.free_stake * max(made, 0)


def _states_other_result(each: CheckedBet) -> bool:
    """A boosted price or another unit changes the money, but only another result its sign."""
    stated, ours = each.bet.stated_profit, each.our_profit
    if stated is None or ours is None or not each.differs:
        return False
    if stated * ours <= 0:
        return True
    return any(abs(stated / ours / times - 1) < 0.1 for times in (0.5, 2))  # half for whole


def _market_name(leg: Leg) -> str:
    return SELECTIONS[CODES[str(leg.selection)]].market.name


def _mark_misread(listed: Sequence[CheckedBet]) -> None:
    """A market is judged within each file, and under each of a system's own names for it."""
    prices = [
        (each.odds[0], result.market_probability, result.closing_probability)
        for each in listed
        if (result := each.results[0])
    ]
    odds, offered, closing = np.array(prices, float).reshape(-1, 3).T
    far = far_from_market(odds, offered, closing).tolist()
    judged = (~np.isnan(odds + np.fmax(offered, closing))).tolist()
    markets = defaultdict(list)
    for n, each in enumerate(listed):
        bet, market = each.bet, _market_name(each.bet.legs[0])
        markets[market, "file", bet.file].append(n)
        if bet.market_words:
            markets[market, bet.strategy, bet.market_words].append(n)
    for members in markets.values():
        these = [listed[n] for n in members]
        results = [
            each.other_result
            for each in these
            if each.bet.stated_profit is not None and each.our_profit is not None
        ]
        priced = [far[n] for n in members if judged[n] and not listed[n].in_play]
        if any(map(_too_many, (results, priced))):
            for each in these:
                each.misread = True


def _too_many(doubts: list[bool]) -> bool:
    return sum(doubts) >= _FEWEST_DOUBTS and sum(doubts) > _DOUBTFUL_SHARE * len(doubts)


def _is_mistyped(each: CheckedBet) -> bool:
    """Whether a price can only be a slip, like 205 for 2.05. Long shots do differ that much."""
    bet, market = each.bet, each.results[0].market_odds if each.results[0] else None
    if bet.stated_profit is not None or bet.is_lay or each.in_play or not each.settles:
        return False
    odds = each.odds[0]
    return bool(odds and market and market <= _LONG_SHOT and odds > _SLIPPED_POINT * market)


def typing_errors(checked: Iterable[CheckedBet]) -> list[str]:
    """A reason not to trust the result, if any price was replaced."""
    slips = [
        f"{each.bet.place}{f' ({each.bet.label})' if each.bet.id else ''}: {each.bet.odds:g} "
        f"against the market's {each.odds[0]:.2f}"
        for each in checked
        if each.mistyped
    ]
    said = "Prices that look like typing errors: {}. Each was counted at the market's price."
    return [f"{said.format(some(slips))} Correct it."] if slips else []


def unread_results(bets: Sequence[RecordedBet]) -> list[str]:
    """A reason not to trust a result that leaves these bets out: they may be all the losers."""
    unread = [bet.label for bet in bets if bet.ending == UNREAD]
    said = "Bets that are left out since the word for their result is not understood: {}."
    return [f"{said.format(some(unread))} The others are no fair sample."] if unread else []


def misread_markets(checked: Iterable[CheckedBet]) -> Iterator[str]:
    """A sentence for each market that is probably something else."""
    markets = defaultdict(list)
    for each in checked:
        if each.misread:
            markets[_market_name(each.bet.legs[0])].append(f'{each.bet.label}: "{each.bet.words}"')
    for market, bets in markets.items():
        yield (
            f"Bets that we took for {market}, but whose results or prices do not fit that market: "
            f"{some(bets)}. They count only at their file's own profit, and stay out of CLV."
        )


def difference(each: CheckedBet) -> str:
    return f"{each.bet.label}: {each.bet.stated_profit:+,.2f} against our {each.our_profit:+,.2f}"

"""The reasons not to trust a run."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from backtester.analysis import too_good
from backtester.analysis.foresight import foreseen
from backtester.analysis.ledger import Ledger
from backtester.analysis.price_fit import misfit
from backtester.analysis.records import OWN_WORD
from backtester.engine.orders import Legs
from backtester.market.arrays import Bools, Floats, Ints, gather, groups
from backtester.market.books import Book
from backtester.market.markets.match_result import MATCH_RESULT
from backtester.market.markets.totals import TOTALS
from backtester.market.matches import Matches, Status
from backtester.market.offers import Offers
from backtester.market.settlement import void_by_result
from backtester.market.sources import SHARP
from backtester.market.table import Table
from backtester.runs.settings import Settings


@dataclass(frozen=True, eq=False)
class PricesAndScores:
    """What the checks need of the matches. It only refers to their arrays, so it costs nothing."""

    offered: Book
    sharp: Book  # the closing line, or the sharp pre-match prices in data without one
    at_close: bool
    scored: Bools
    home_goals: Floats
    away_goals: Floats
    league: Ints
    leagues: tuple[str, ...]
    season: Ints
    seasons: tuple[str, ...]

    @classmethod
    def of(cls, offers: Offers, scored: Bools) -> PricesAndScores:
        matches = offers.matches
        seasons, season = matches.seasons()
        sharp = offers.benchmark()
        if not sharp.priced.any():
            sharp = offers.book(source=SHARP)
        return cls(
            offers.book(),
            sharp,
            offers.closing,
            scored,
            matches.home_goals,
            matches.away_goals,
            matches.league,
            matches.leagues,
            season,
            seasons,
        )

    @cached_property
    def skill(self) -> too_good.Skill:
        return too_good.Skill(gather(self.sharp.fair, self.sharp.main), self.at_close)

    @cached_property
    def misfit(self) -> str | None:
        lead = self.home_goals - self.away_goals
        rows = np.flatnonzero(self.scored & self.offered.priced & ~np.isnan(lead))
        count = len(self.seasons)
        return misfit(
            self.offered.fair[self.offered.main[rows]],
            1 - np.sign(lead[rows]).astype(int),
            self.league[rows].astype(int) * count + self.season[rows],
            lambda part: f"{self.leagues[part // count]} {self.seasons[part % count]}",
        )


def left_open(matches: Matches, legs: Legs) -> list[str]:
    """A reason, if how some matches ended decided that their bets were void."""
    if matches.score_groups is None and not (matches.status == Status.LEVEL).any():
        return []
    legs = legs.take(~legs.stated) if legs.stated.any() else legs
    marked = void_by_result(matches, legs.row, legs.selection, legs.share)
    if not len(rows := legs.row[marked & np.isnan(legs.exit_odds)]):
        return []
    return [
        f"Bets that are void because their score is known only in part: {len(rows):,}, such as on "
        f"{matches.describe(rows[0])}. Whether a score is known depends on the result, so the "
        "other bets are no fair sample. Give a file of the scores after normal time too."
    ]


def from_later_prices(offers: Offers, scored: Bools, name: str) -> list[str]:
    """A reason, if an extra column foresees the moves of the sharp prices after the offer."""
    extra = offers.matches.extras.get(name)
    if (
        extra is None
        or offers.closing
        or (isinstance(extra.known, str) and extra.known != "at-offer")
    ):
        return []
    column = extra.known_by(offers.clock.offered)[scored]
    for market in (MATCH_RESULT, TOTALS):
        books = offers.book(market, SHARP), offers.benchmark(market)
        offered, closing = (gather(book.fair, book.main[scored]) for book in books)
        for outcome in range(len(market.outcomes)):
            if correlation := foreseen(column, offered[:, outcome], closing[:, outcome]):
                return [
                    f'The extra column "{name}" foresees how the sharp prices moved after the '
                    f"offer, with a correlation of {correlation:.2f}: more than skill explains. "
                    "The likely cause is look-ahead: it was worked out from later prices."
                ]
    return []


def reasons(
    bets: Ledger, forecasts: Table, data: PricesAndScores | None, settings: Settings, best_of: int
) -> list[str]:
    """A sentence or two for each. A run that is the best of many must be so much the better."""
    legs, wrong_prices = bets.leg_terms, [data and data.misfit]
    if OWN_WORD in (names := legs.names["bookmaker"]):
        stated = legs["bookmaker"] == names.index(OWN_WORD)
        wrong_prices.append(too_good.stated_prices_far_off(legs, stated))
    if data and data.misfit:  # anything beats such prices, so look-ahead is not the likely cause
        return [reason for reason in wrong_prices if reason]
    skill = data.skill if data else too_good.Skill(at_close=settings.closing)
    closing = (
        skill.sharp[forecasts["match"]] if skill.sharp is not None and len(forecasts) else None
    )
    found = [
        *wrong_prices,
        too_good.profit_beyond_skill(bets, skill, best_of, settings.seed),
        too_good.clv_beyond_skill(bets, best_of),
        too_good.forecasts_beyond_skill(forecasts, closing, best_of),
    ]
    if not any(found) and len(names := bets.names.get("strategy", ())) > 1:
        # Among several on one bank, the others' bets would hide one that is too good.
        for rows in groups(bets["strategy"]):
            part, name = bets.take(rows), names[bets["strategy"][rows[0]]]
            own = Ledger(part.columns, {**part.names, "strategy": ()}, part.leg_table)
            found += (f"{name}: {r}" for r in reasons(own, forecasts, data, settings, best_of))
    return [reason for reason in found if reason]

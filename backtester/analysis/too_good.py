"""Signs that a run is too good to be true. Each check gives a sentence, or None."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from backtester.analysis import metrics
from backtester.analysis.break_even import BreakEven
from backtester.analysis.ledger import Ledger
from backtester.analysis.luck import after_trying, normal_tail
from backtester.market.arrays import Array, Bools, Floats, firsts, group_numbers
from backtester.market.rows import derived, once_for_all_rows
from backtester.market.settlement import payout, risk_odds
from backtester.market.table import Table

BEYOND_LUCK = 5e-4
# What skill may add to a bet's chance, as a share of it: over the closing line, or earlier prices.
_SKILL_AT_CLOSE, _SKILL_BEFORE = 0.03, 0.08
# What skill may take off the market's log loss. The closing line itself takes off about 0.004.
LOG_LOSS_SKILL = 0.005
_ACCURACY_SKILL = 0.02
_FEWEST_FORECASTS = 30
# What skill may add to CLV, over what the sharp prices at the offer promised. blend adds 0.02.
_CLV_SKILL, _CLEARLY = 0.05, 0.025
_FEWEST_BETS, _FEWEST_MATCHES = 100, 30
_LEAK = (
    "The likely cause is look-ahead: a value that was fitted on these matches, or known only "
    "after them, was used as if known at the offer."
)


@dataclass(frozen=True, eq=False)
class Skill:
    """What the last prices known for a bet allow a skilled bettor to make of it."""

    sharp: Floats | None = None  # each match's 1X2 probabilities, for bets with no closing one
    at_close: bool = False  # whether the bets were struck at closing prices

    def fair(self, legs: Table) -> Floats:
        sharp, fair = np.full(len(legs), np.nan), 1 / metrics.prices(legs)
        if self.sharp is not None:
            on_1x2 = (legs["selection"] < self.sharp.shape[1]) & ~legs["stated"]
            sharp[on_1x2] = self.sharp[legs["match"][on_1x2], legs["selection"][on_1x2]]
        # Each is a better judge than the one before.
        for better in (legs["market_probability"], sharp, legs["closing_probability"]):
            fair = np.where(np.isnan(better), fair, np.where(legs["side"] == 1, 1 - better, better))
        return fair

    def chance(self, legs: Table) -> Floats:
        fair, closed = self.fair(legs), ~np.isnan(legs["closing_probability"])
        skill = np.where(closed | self.at_close, _SKILL_AT_CLOSE, _SKILL_BEFORE)
        # No skill makes a bet certain. One loss of such a bet would outweigh any number of wins.
        return np.asarray(np.clip(np.minimum(fair * (1 + skill), (1 + fair) / 2), 1e-6, 1 - 1e-6))

    def profit(self, legs: Table) -> Floats:
        """As singles, at the prices at which such skill would break even, and in standard
        deviations. It is NaN for a leg that its match did not decide.
        """
        chance, judged = self.chance(legs), np.isnan(legs["exit_odds"]) & ~legs["stated"]
        profit = np.sqrt(chance / (1 - chance)) * payout(legs["share"], 1 / chance)
        return np.where(judged, profit, np.nan)


def profit_beyond_skill(ledger: Ledger, skill: Skill, tries: int = 1, seed: int = 0) -> str | None:
    """Whether the bets won far more often than the last prices known for them allow.

    Each leg weighs the same in standard deviations, so that no staking plan or long shot can cause
    it or hide it.
    """
    judged = ~np.isnan(profit := derived(ledger.leg_terms, skill.profit))
    if (beyond := float(profit.sum(where=judged))) <= 0:
        return None
    legs, profit = Table(ledger.legs.columns, ledger.legs.names).take(judged), profit[judged]
    odds, share, fair, chance = (
        metrics.prices(legs),
        legs["share"],
        skill.fair(legs),
        skill.chance(legs),
    )
    stakes, closed = np.sqrt(chance / (1 - chance)), ~np.isnan(legs["closing_probability"])
    terms = {"odds": risk_odds(1 / chance, legs["side"] == 1), "commission": np.zeros(len(legs))}
    singles = Ledger({**legs.columns, **terms, "stake": stakes, "profit": profit}, legs.names)
    if after_trying(BreakEven(singles, stakes, seed).tail(beyond), tries) >= BEYOND_LUCK:
        return None
    made, worth = (float((np.abs(share) * (odds * won - 1)).mean()) for won in (share > 0, fair))
    judge = "the closing line" if skill.at_close or closed.mean() > 0.5 else "the market's prices"
    return (
        f"At level stakes its bets made {made:+.1%}, and by {judge} they were worth {worth:+.1%}: "
        f"more than luck or skill explains. {_LEAK}"
    )


@once_for_all_rows("odds", "side", "commission", "closing_probability", "sharp_probability")
def _beyond_promise(legs: Table) -> Floats:
    return metrics.closing_line_values(legs) - metrics.values_by(legs, "sharp_probability")


def clv_beyond_skill(ledger: Ledger, tries: int = 1) -> str | None:
    """Whether the bets beat the closing line by far more than the sharp prices promised.

    Each leg is judged as a single, since a multiple would compound an honest gain. A rule can pick
    out the sharp prices that are mistaken, so the average prices count if they promised more.
    """
    if "sharp_probability" not in ledger:
        return None
    if not metrics.mean_and_count(_beyond_promise(ledger.leg_terms))[0] > _CLV_SKILL:
        return None
    legs = ledger.legs
    promised = metrics.values_by(legs, "sharp_probability")
    values = metrics.closing_line_values(legs)
    judged = ~np.isnan(values - promised)
    values, promised = values[judged], promised[judged]
    if len(firsts(legs["bet"][judged])) < _FEWEST_BETS:
        return None
    source, by_average = "sharp", metrics.placebo_values(legs)[judged]
    if np.nansum(by_average - promised) > 0:
        source, promised = "average", np.where(np.isnan(by_average), promised, by_average)
    if (gain := float((values - promised).mean())) <= _CLV_SKILL:
        return None
    # The prices of one match move together.
    match = group_numbers(legs["match"][judged])
    error = sqrt((np.bincount(match, values - promised - gain) ** 2).sum()) / len(match)
    z = (gain - _CLV_SKILL) / max(error, 1e-9)
    if match.max() + 1 < _FEWEST_MATCHES or after_trying(normal_tail(z), tries) >= _CLEARLY:
        return None
    return (
        f"By the closing line its bets were worth {values.mean():+.1%}, where the {source} prices "
        f"at the offer promised {promised.mean():+.1%}: it foresaw the market's moves better than "
        "skill explains. The likely cause is look-ahead: a value that was worked out from later "
        "prices or news was used as if known at the offer."
    )


def forecasts_beyond_skill(forecasts: Table, closing: Floats | None, tries: int = 1) -> str | None:
    """Whether the forecasts beat the market by far, in their probabilities or in their picks.

    `closing` has the closing 1X2 probabilities of each forecast's match, or NaN. Without them,
    the prices on offer stand in.
    """
    if not len(forecasts):
        return None
    answer, own, market, true = (
        np.column_stack([forecasts[f"{name}_{place}"] for place in (1, 2, 3)])
        for name in ("answer", "probability", "market", "true")
    )
    if closing is not None:
        closed = (answer < 3).all(axis=1) & ~np.isnan(closing[:, 0])
        market[closed] = np.take_along_axis(closing[closed], answer[closed], axis=1)
    judged = (true.sum(axis=1) == 1) & ~np.isnan(market).any(axis=1)
    own, market, true = own[judged], market[judged], true[judged]
    stated = ~np.isnan(own).any(axis=1)
    picked = answer[judged] == forecasts["pick"][judged, None]
    favoured = market.argmax(axis=1)[:, None] == np.arange(3)

    gain = np.log(np.maximum(own[stated], 1e-15) / np.maximum(market[stated], 1e-15))
    if _beats(gain, market[stated], true[stated], LOG_LOSS_SKILL, tries):
        found = f"by {gain[true[stated]].mean():.3f} in log loss"
    elif _beats(picked * 1.0 - favoured, market, true, _ACCURACY_SKILL, tries):
        found = f"with {picked[true].mean():.0%} right against {favoured[true].mean():.0%}"
    else:
        return None
    return f"Its forecasts beat the market {found}: more than luck or skill explains. {_LEAK}"


def _beats(gain: Floats, market: Floats, true: Bools, skill: float, tries: int) -> bool:
    """Whether the gains on the answers that came true are over `skill`, and beyond luck.

    Luck is what the gains would have come to, were the market's probabilities the true ones.
    """
    if len(gain) < _FEWEST_FORECASTS or gain[true].mean() <= skill:
        return False
    expected = (market * gain).sum(axis=1)
    spread = sqrt((market * (gain - expected[:, None]) ** 2).sum())
    z = (gain[true].sum() - expected.sum() - skill * len(gain)) / spread
    return after_trying(normal_tail(z), tries) < BEYOND_LUCK


def _far(odds: Floats, fair: Floats) -> Array:
    """Short prices are far apart by their chances, and long ones by their ratio."""
    ratio, gap = odds * fair, fair - 1 / odds
    return (np.abs(gap) > 0.2) | ((ratio > 1.35) & (gap > 0.08)) | (ratio > 2.5) | (ratio < 0.15)


def far_from_market(odds: Floats, offered: Floats, closing: Floats) -> Bools:
    """Which prices are far from the market's probabilities, both at the offer and at the close."""
    offered = np.where(np.isnan(offered), closing, offered)
    return np.asarray(_far(odds, offered) & (np.isnan(closing) | _far(odds, closing)))


def stated_prices_far_off(ledger: Table, stated: Bools) -> str | None:
    """Whether a bet's own price is far from the market's."""
    odds, offered, closing = (
        ledger[name] for name in ("odds", "market_probability", "closing_probability")
    )
    far = np.flatnonzero(stated & far_from_market(odds, offered, closing))
    offered = np.where(np.isnan(offered), closing, offered)
    if not far.size:
        return None
    worst = far[np.abs(np.log(odds[far] * offered[far])).argmax()]
    home, away, selection = (
        ledger.names[n][ledger[n][worst]] for n in ("home", "away", "selection")
    )
    count = "A stated price is" if len(far) == 1 else f"{len(far):,} stated prices are"
    return (
        f"{count} far from the market's: {odds[worst]:.2f} for {selection} in {home} v {away} on "
        f"{ledger['date'][worst].astype('datetime64[D]')}, where a fair price was "
        f"{1 / offered[worst]:.2f}. The likely cause is a typing error, another format of odds, "
        "or a bet on another side or market."
    )

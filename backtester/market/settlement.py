"""Settlement: what a bet's legs won, what that pays, and the commission on it."""

import numpy as np

from backtester.market.arrays import Bools, Floats, Ints
from backtester.market.matches import Matches, Status
from backtester.market.partial_scores import decided_shares
from backtester.market.selections import MARKET_TALLIES, by_code
from backtester.market.tallies import COUNTS, GOALS, Tally


def shares_won(matches: Matches, row: Ints, selection: Ints, line: Floats) -> Floats:
    """The share of a backer's stake that won (positive) or lost (negative); NaN if it is void."""
    shares = np.full(len(row), np.nan)
    for (market, outcome, _), these in by_code(selection):
        rows, lines = row[these], line[these]
        home, away = (counts[rows] for counts in matches.tally(market.tally.name))
        share = market.share(outcome, home, away, lines)
        void = np.isnan(home + away) | ~matches.played[rows]
        if market.tally is GOALS and (level := matches.status[rows] == Status.LEVEL).any():
            # Its score is unknown, so only what every level score settles alike can stand.
            each = market.share(outcome, COUNTS[:, None], COUNTS[:, None], lines[level])
            void[level] |= (each != each[0]).any(axis=0)
        shares[these] = np.where(void, np.nan, share)
        if matches.score_groups is not None:
            partial = _known_in_part(matches, rows, market.tally)
            if market.tally is GOALS and len(market.outcomes) > 2:
                # A goal rules out 0-0, but a correct score market is only paid at full time.
                partial &= matches.status[rows] != Status.VOID
            grids = matches.score_groups[rows[partial]]
            shares[these[partial]] = decided_shares(market, outcome, lines[partial], grids)
    return shares


def _known_in_part(matches: Matches, rows: Ints, tally: Tally) -> Bools:
    """The matches of which an exchange's winning runners tell something, but not the counts."""
    if matches.score_groups is None:
        return np.zeros(len(rows), bool)
    status, (home, away) = matches.status[rows], matches.tally(tally.name)
    lacking = np.isnan(home[rows] + away[rows]) | ((status == Status.PARTIAL) & (tally is GOALS))
    told = matches.score_groups[rows, MARKET_TALLIES.index(tally)].any(axis=(1, 2))
    return np.asarray(lacking & told)


def void_by_result(matches: Matches, row: Ints, selection: Ints, share: Floats) -> Bools:
    """The legs that are void only because of how their match ended, as after "any other score".

    A selection that is void in every match is left out whichever way it went, so is not marked.
    """
    marked, void = np.zeros(len(row), bool), np.isnan(share)
    if not void.any():
        return marked
    for (market, *_), these in by_code(selection):
        if not void[these].all():
            level = (matches.status[row[these]] == Status.LEVEL) & (market.tally is GOALS)
            marked[these] = level | _known_in_part(matches, row[these], market.tally)
    return np.asarray(marked & void & (matches.status[row] != Status.VOID))


def risk_odds(odds: Floats, lay: Bools | bool) -> Floats:
    """What a unit at risk returns when its bet wins. A lay's is the price of the opposite, and
    the same sum turns that back into the lay's price.
    """
    if not np.any(lay):
        return odds
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(lay, odds / (odds - 1), odds)


def payout(share: Floats, odds: Floats) -> Floats:
    """The profit on a unit at risk, from the share of it that won and its `risk_odds`."""
    return np.where(share > 0, share * (odds - 1), share)


def settle(
    starts: Ints,
    share: Floats,
    odds: Floats,
    lay: Bools,
    exit_odds: Floats,
    part: Floats | None = None,
) -> Floats:
    """Each bet's profit on a unit at risk, before commission, from its legs along the last axis.

    `starts` are the bets' first legs, and `share` is of the leg's own side. A leg that was traded
    out at `exit_odds` makes the same whatever the result, and a void one returns its stake.
    `part` is each leg's part of the stake, which is under 1 only in a dutch.
    """
    odds = risk_odds(odds, lay)
    profit = payout(share, odds)
    if (traded := ~np.isnan(exit_odds)).any():
        profit = np.where(traded, odds / risk_odds(exit_odds, lay) - 1, profit)
    profit[np.isnan(share)] = 0
    if len(starts) == len(odds):
        return profit
    multiplied = np.multiply.reduceat(profit + 1, starts, axis=-1) - 1
    if part is None:
        return multiplied
    # The parts sum to 1 only to within rounding, and a loss must be exactly the stake.
    added = np.add.reduceat(profit * part, starts, axis=-1) / np.add.reduceat(part, starts)
    return np.where(part[starts] < 1, added, multiplied)


def after_commission(profit: Floats, rate: Floats, pool: Ints) -> Floats:
    """Charge commission once, on the net winnings of each pool, shared among its winning bets."""
    won = np.maximum(profit, 0)
    net, gross = np.maximum(np.bincount(pool, profit), 0)[pool], np.bincount(pool, won)[pool]
    return profit - rate * net * won / np.where(gross > 0, gross, 1)

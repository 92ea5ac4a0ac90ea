"""Dixon-Coles scoring rates, refitted for each league whenever it has new results."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from backtester.features.club_moves import ClubMoves, Move
from backtester.features.feature import ColumnFeature
from backtester.learning.dixon_coles import Games, Memory, Questions, scoring_rates
from backtester.market.arrays import Floats, groups
from backtester.market.offers import Offers

# A newcomer's prior attack, as a logarithm. Its prior leak is the opposite.
_NEWCOMERS = {Move.FOUNDER: 0.0, Move.UP: -0.15, Move.DOWN: 0.1, Move.UNKNOWN: -0.05}
_PRIOR_KEPT = 0.7  # from one season to the next


def _priors(moves: ClubMoves) -> Floats:
    priors: list[float] = []
    for move, origin in zip(moves.move.tolist(), moves.origin.tolist(), strict=True):
        priors.append(_PRIOR_KEPT * priors[origin] if move == Move.STAYED else _NEWCOMERS[move])
    return np.array(priors)


class ScoringRates(ColumnFeature):
    """The goals that Dixon-Coles expects of each side, and its adjustment ρ to low scores."""

    names = ("rate_home", "rate_away", "rate_rho")

    def __init__(
        self, decay: float = 0.00186, matches: int = 2000, prior_weight: float = 1.0
    ) -> None:
        self.decay, self.matches, self.prior_weight = decay, matches, prior_weight

    def columns(self, offers: Offers) -> Sequence[Floats]:
        moves, matches = ClubMoves.of(offers), offers.matches
        index, memory = moves.index, Memory(self.decay, self.matches, self.prior_weight)
        spell, day = index.spell, matches.date.astype(np.int64)
        priors = _priors(moves)[spell]
        opens = index.opener[spell] == np.arange(len(matches))[:, None]
        restarts = opens & (moves.move[spell] != Move.STAYED)
        rates, sides = np.empty((len(matches), 3)), np.empty_like(spell)
        for places in groups(matches.league[index.offer_order]):
            asked = index.offer_order[places]
            span = index.by_league.span(matches.league[asked[0]], len(index.results))
            numbers = index.by_league.order[slice(*span)]
            played = index.results[numbers]
            # A club's parameters carry on where it returns to a league.
            sides[asked] = np.unique(index.team[asked], return_inverse=True)[1].reshape(-1, 2)
            known = numbers.searchsorted(index.known[asked])
            shared = sides[:, 0], sides[:, 1], matches.neutral, day
            games = Games._make(each[played] for each in (*shared, *matches.tally("goals")))
            questions = Questions._make([*(each[asked] for each in shared), known])
            rates[asked] = scoring_rates(
                games, questions, priors[asked], restarts[asked], memory, job=len(matches)
            )
        return list(rates.T)

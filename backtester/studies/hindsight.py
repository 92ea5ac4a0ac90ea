"""How far to believe the setting of a sweep that did best, given all the others that were tried."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from backtester.analysis import overfitting
from backtester.analysis.verdict import LEVEL
from backtester.market.arrays import Floats
from backtester.runs.result import RunResult
from backtester.studies.criteria import LEAST, RATING, Criterion
from backtester.studies.trials import Trial

RESAMPLES = 2000
_FEWEST_BLOCKS = 8


@dataclass(frozen=True)
class Hindsight:
    """How far to believe the best setting. None where there is too little to tell."""

    deflated_sharpe: float | None = None
    overfitting: float | None = None
    spa_p_value: float | None = None
    survivors: int = 0  # settings that show an edge in the step-down test
    best_p_value: float | None = None  # of the best setting's profit, allowing for the others


def judge(
    returns: Floats, fair_spreads: Floats, seed: int = 0, best: int | None = None
) -> Hindsight:
    """Test the best of the columns, each a setting's returns over the same blocks of time.

    `best` is its place, if it was chosen by anything but its returns.
    """
    periods = len(returns)
    if periods < _FEWEST_BLOCKS:
        return Hindsight()
    resamples = overfitting.stationary_bootstrap(periods, RESAMPLES, 2, seed)
    # A lucky run at short prices hides its own risk, so the spread at break-even is a floor.
    spa = overfitting.spa(returns, resamples, np.maximum(fair_spreads / periods, 1e-12))
    several = returns.shape[1] > 1
    pbo = overfitting.probability_of_overfitting(returns) if several else None
    own = spa.p_value if best is None else max(spa.p_value, float(spa.stepdown[best]))
    return Hindsight(None, pbo, spa.p_value, int((spa.stepdown < LEVEL).sum()), own)


def distinct_bets(trials: Sequence[Trial]) -> list[Trial]:
    """One trial for each different set of bets."""
    return list({trial.key: trial for trial in trials if trial.key}.values())


def judge_best(best: RunResult, trials: Sequence[Trial], criterion: Criterion) -> Hindsight:
    distinct = distinct_bets(trials)
    keys = [trial.key for trial in distinct]
    if best.digest not in keys:
        return Hindsight()
    returns = np.column_stack([trial.returns for trial in distinct])
    place = None if criterion is RATING else keys.index(best.digest)
    found = judge(returns, np.array([t.fair_spread for t in distinct]), best.settings.seed, place)
    if best.sharpe is None:
        return found
    z = (best.returns - best.returns.mean()) / best.returns.std()
    sharpes = [t.sharpe for t in distinct if t.sharpe is not None and t.bets >= LEAST]
    variance = float(np.var(sharpes, ddof=1)) if len(sharpes) > 1 else 1 / len(z)
    moments = float((z**3).mean()), float((z**4).mean())
    deflated = overfitting.deflated_sharpe(best.sharpe, len(z), *moments, len(distinct), variance)
    return replace(found, deflated_sharpe=deflated)

"""The forecasts of several runs, set against each other and against the market."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb

import numpy as np

from backtester.analysis.forecast_tests import added_to_market, gap_p_value
from backtester.analysis.forecasts import Stated
from backtester.analysis.luck import after_trying
from backtester.analysis.metrics import mean
from backtester.analysis.verdict import LEVEL, chance
from backtester.market.arrays import Floats, Ints, group_numbers
from backtester.runs.result import RunResult


@dataclass(frozen=True)
class ForecasterRank:
    name: str
    rps: float | None  # None for any other question than 1X2
    log_loss: float
    suspect: bool


@dataclass(frozen=True)
class ForecastGap:
    """The first's mean scores minus the second's. Below 0, the first is better."""

    first: str
    second: str
    rps_gap: float | None
    rps_p_value: float | None  # two-sided, allowing for every pair; None on too few slates
    log_loss_gap: float | None
    log_loss_p_value: float | None

    def __str__(self) -> str:
        score, gap, p_value = "RPS", self.rps_gap, self.rps_p_value
        if gap is None:
            score, gap, p_value = "log loss", self.log_loss_gap, self.log_loss_p_value
        judged = "on too few rounds of fixtures to tell"
        if p_value is not None:
            real = "more than luck explains" if p_value < LEVEL else "within luck"
            judged = f"{real} (chance {chance(p_value)})"
        return f"{self.first} against {self.second}: {gap:+.4f} in {score}, {judged}."


@dataclass(frozen=True)
class Contest:
    """Several strategies, on the matches for which all gave probabilities of the same thing."""

    question: str
    matches: int
    standings: list[ForecasterRank]  # the best first, by RPS or else log loss, and suspects last
    gaps: list[ForecastGap]  # for every pair, in that order

    @property
    def leaders_gaps(self) -> list[ForecastGap]:
        return self.gaps[: len(self.standings) - 1]


@dataclass(frozen=True)
class MarketTest:
    """Whether a strategy's probabilities know anything that the prices on offer did not."""

    name: str
    matches: int
    weight: float  # in the best pool with the market: 0 is none, and about 1 is all
    p_value: float  # one-sided
    p_tried: float  # allowing for the other forecasters and tries
    adds: bool | None  # None for a suspect run

    @property
    def answer(self) -> str:
        return {True: "yes", False: "not shown", None: "suspect"}[self.adds]

    def __str__(self) -> str:
        figures = f"weight {self.weight:.2f}, chance {chance(self.p_tried)}"
        return f"Does {self.name} add to the market? {self.answer.capitalize()} ({figures})."


def _stated(results: Mapping[str, RunResult]) -> dict[str, Stated]:
    return {name: s for name, r in results.items() if (s := Stated.of(r.forecast_table))}


def market_tests(results: Mapping[str, RunResult]) -> list[MarketTest]:
    forecasters, tests = _stated(results), []
    for name, stated in forecasters.items():
        if found := added_to_market(stated):
            result, (weight, p_value) = results[name], found
            p_tried = after_trying(p_value, max(len(forecasters), result.tried))
            adds = None if result.suspect else p_tried < LEVEL
            tests.append(MarketTest(name, int(stated.priced.sum()), weight, p_value, p_tried, adds))
    return tests


def _questions(forecasters: Sequence[Stated]) -> list[Ints]:
    """A number for each forecast, equal where the match, the answers and the line are.

    They go by name, since saved runs may have been made on different data.
    """
    numbers: dict[str, int] = {}

    def numbered(names: Sequence[str]) -> Ints:
        return np.array([numbers.setdefault(name, len(numbers)) for name in names])

    columns = [
        [
            each.table["date"].view(np.int64),
            *(numbered(each.table.names[side])[each.table[side]] for side in ("home", "away")),
            *numbered(each.table.names["answer_1"])[each.answers.T],
            each.table["line"],
        ]
        for each in forecasters
    ]
    ends = np.cumsum([len(each) for each in forecasters])
    return np.split(group_numbers(*np.concatenate(columns, axis=1)), ends[:-1])


def _aligned(forecasters: Mapping[str, Stated]) -> list[dict[str, Stated]]:
    """Groups of forecasters, each cut down to the forecasts that all of its members made."""
    groups: list[tuple[Ints, dict[str, Stated]]] = []
    questions = _questions(list(forecasters.values()))
    for (name, stated), asked in zip(forecasters.items(), questions, strict=True):
        for place, (shared, members) in enumerate(groups):
            both, theirs, own = np.intersect1d(shared, asked, return_indices=True)
            # Results that differ mean other data.
            if len(both) and (stated.true[own] == next(iter(members.values())).true[theirs]).all():
                kept = {other: each.take(theirs) for other, each in members.items()}
                groups[place] = both, kept | {name: stated.take(own)}
                break
        else:
            groups.append((asked, {name: stated}))
    return [members for _, members in groups if len(members) > 1]


def _contest(members: Mapping[str, Stated], results: Mapping[str, RunResult]) -> Contest:
    rps = {name: stated.rps() for name, stated in members.items()}
    log_loss = {name: stated.log_loss() for name, stated in members.items()}
    standings = [
        ForecasterRank(
            name, mean(rps[name]), float(log_loss[name].mean()), bool(results[name].suspect)
        )
        for name in members
    ]
    standings.sort(key=lambda each: (each.suspect, each.rps or 0, each.log_loss))
    first = next(iter(members.values()))
    slates = first.table["offered"]

    def tested(gaps: Floats) -> tuple[float | None, float | None]:
        scored = ~np.isnan(gaps)
        p_value = gap_p_value(slates[scored], gaps[scored])
        return mean(gaps), p_value and after_trying(p_value, comb(len(members), 2))

    gaps = [
        ForecastGap(a, b, *tested(rps[a] - rps[b]), *tested(log_loss[a] - log_loss[b]))
        for a, b in combinations((standing.name for standing in standings), 2)
    ]
    return Contest(first.question, len(slates), standings, gaps)


def contests(results: Mapping[str, RunResult]) -> list[Contest]:
    if len(results) < 2 or len(forecasters := _stated(results)) < 2:
        return []
    return [_contest(members, results) for members in _aligned(forecasters)]

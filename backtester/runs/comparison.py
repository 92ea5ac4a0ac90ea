"""Several runs side by side."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from html import escape
from math import comb
from typing import TYPE_CHECKING, Self

from backtester.analysis.luck import after_trying
from backtester.analysis.metrics import borda
from backtester.analysis.resampling import roi_gap
from backtester.analysis.verdict import FEW_BETS, LEVEL, chance
from backtester.errors import BacktestError
from backtester.runs.forecasters import Contest, MarketTest, contests, market_tests
from backtester.runs.result import RunResult

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from backtester.runs.plots import Kind

_COLUMNS = [
    *("bets", "roi", "rating", "accuracy", "profit", "max_drawdown", "clv", "outlook"),
    *("p_compared", "grade"),
]


@dataclass(frozen=True)
class Difference:
    """The leader's ROI minus another's, over the slates when both were betting."""

    leader: str
    other: str
    roi_gap: float
    p_value: float  # two-sided, allowing for every pair that could have been compared

    def __str__(self) -> str:
        real = "more than luck explains" if self.p_value < LEVEL else "within luck"
        return (
            f"{self.leader} against {self.other}: {self.roi_gap * 100:+.1f} points of ROI, "
            f"{real} (chance {chance(self.p_value)})."
        )


class Comparison(tuple[RunResult, ...]):
    """The results of runs that are judged together, so each verdict allows for the others."""

    def __new__(cls, results: Iterable[RunResult]) -> Self:
        given = list(results)
        together = [copy(result) for result in given]
        for result in together:
            rivals = {
                other.digest for other in given if result.subject.competes_with(other.subject)
            }
            result.compared = max(result.compared, len(rivals - {None}))
        return super().__new__(cls, together)

    @classmethod
    def of(cls, results: RunResult | Iterable[RunResult]) -> Comparison:
        if isinstance(results, Comparison):
            return results
        given = list(results) if isinstance(results, Iterable) else [results]
        if not given or not all(isinstance(result, RunResult) for result in given):
            raise BacktestError(
                "A report takes the results of run or compare. Use print for others."
            )
        return cls(given)

    @property
    def compares_times(self) -> bool:
        return len({result.settings.moment for result in self}) > 1

    @property
    def names(self) -> list[str]:
        """The strategies' names, with the time before kick-off where that differs."""
        timed = self.compares_times
        return [f"{r.name} at {r.settings.at}" if timed and r.settings.at else r.name for r in self]

    @property
    def labels(self) -> list[str]:
        """A name for each run that tells it from the others."""
        plans = len({result.stake for result in self}) > 1
        labels = [
            f"{name} at {r.stake}" if plans else name
            for name, r in zip(self.names, self, strict=True)
        ]
        counts = Counter(labels)
        return [
            f"{label} #{result.id or place}" if counts[label] > 1 else label
            for place, (label, result) in enumerate(zip(labels, self, strict=True), start=1)
        ]

    def _tier(self, place: int) -> tuple[bool, bool]:
        run = self[place]
        return bool(run.bets and not run.suspect), len(run.judged_table) >= FEW_BETS

    @property
    def by_profit(self) -> list[int]:
        """The runs' places, best first: by √K·Sharpe, with suspects and those of few bets last."""
        merits = [
            (*self._tier(n), run.rating or 0, not run.bust, run.roi or 0)
            for n, run in enumerate(self)
        ]
        return sorted(range(len(self)), key=merits.__getitem__, reverse=True)

    @cached_property
    def ranking(self) -> list[int]:
        """The same, but that rival forecasters take each other's places in the order of their
        forecasts, which say more than their profits do.
        """
        ranking = self.by_profit
        for contest in self.contests:
            rank = {standing.name: n for n, standing in enumerate(contest.standings)}
            rivals: dict[object, list[int]] = {}
            for slot, place in enumerate(ranking):
                if self._forecasters[place] in rank:
                    trusted, _ = self._tier(place)  # few bets are no bar to good forecasts
                    rivals.setdefault((self[place].stake, trusted), []).append(slot)
            for slots in rivals.values():
                places = sorted(
                    (ranking[n] for n in slots), key=lambda p: rank[self._forecasters[p]]
                )
                for slot, place in zip(slots, places, strict=True):
                    ranking[slot] = place
        return ranking

    @cached_property
    def _forecasters(self) -> list[str]:
        """A name for each run's forecasts, which one strategy's runs under several plans share."""
        made = [(name, r.forecast_digest) for name, r in zip(self.names, self, strict=True)]
        versions = Counter(name for name, _ in set(made))
        labels = self.labels
        return [labels[made.index(each)] if versions[each[0]] > 1 else each[0] for each in made]

    @cached_property
    def contests(self) -> list[Contest]:
        """The strategies that forecast the same matches, scored and tested against each other."""
        return contests(dict(zip(self._forecasters, self, strict=True)))

    @cached_property
    def market_tests(self) -> list[MarketTest]:
        """Whether each strategy's probabilities add anything to the market's."""
        return market_tests(dict(zip(self._forecasters, self, strict=True)))

    @property
    def differences(self) -> list[Difference]:
        """Under each plan, the leading strategy against each other, suspects aside."""
        found = []
        for stake in dict.fromkeys(result.stake for result in self):
            ranked = ((self.labels[place], self[place]) for place in self.ranking)
            rivals = [
                (n, run) for n, run in ranked if run.stake == stake and run.bets and not run.suspect
            ]
            for other, result in rivals[1:]:
                leader, best = rivals[0]
                if gap := roi_gap(best.judged_table, result.judged_table, best.settings.seed):
                    p_value = after_trying(gap[1], comb(len(rivals), 2))
                    found.append(Difference(leader, other, gap[0], p_value))
        return found

    @property
    def vote(self) -> dict[str, float]:
        """Borda points over ROI, √K·Sharpe, accuracy, profit and drawdown, the winner first."""
        voted = {n: r for n, r in zip(self.labels, self, strict=True) if r.bets}
        figures = [(r.roi, r.rating, r.accuracy, r.profit, -r.max_drawdown) for r in voted.values()]
        points = zip(voted, borda(figures) if figures else [], strict=True)
        return dict(sorted(points, key=lambda pair: -pair[1]))

    @property
    def mismatches(self) -> list[str]:
        """Ways in which the runs were not made on equal terms."""
        terms: dict[str, set[object]] = {
            "data": {result.scope.fingerprint for result in self},
            "prices": {(r.settings.source, r.settings.closing, r.settings.price_cut) for r in self},
        }
        if len(terms["data"]) == len(terms["prices"]) == 1 and not self.compares_times:
            terms["prices"] = {result.scope.price_fingerprint for result in self}
        terms["starting banks, and so in drawdown"] = {r.start_bank for r in self if r.bets}
        return [f"These runs differ in their {name}." for name, s in terms.items() if len(s) > 1]

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame([result.to_dict() for result in self], index=self.labels)

    def plot(self, kind: Kind = "profit", ax: Axes | None = None) -> Axes:
        """Draw every run's profit, drawdown or calibration with matplotlib."""
        from backtester.runs.plots import plot

        names = self._forecasters if kind == "calibration" else self.labels
        return plot({name: run.plotted for name, run in zip(names, self, strict=True)}, kind, ax)

    @property
    def _findings(self) -> list[object]:
        gaps = [gap for contest in self.contests for gap in contest.leaders_gaps]
        return [*gaps, *self.market_tests, *self.differences]

    def __repr__(self) -> str:
        return "\n\n".join(map(str, [*self.mismatches, *self, *self._findings]))

    def _repr_html_(self) -> str:
        verdicts = [
            " ".join([f"{label}:", result.verdict, *result.caveats])
            for label, result in zip(self.labels, self, strict=True)
        ]
        words = (
            f"<p>{escape(str(text))}</p>" for text in [*self.mismatches, *verdicts, *self._findings]
        )
        return self.to_frame()[_COLUMNS].to_html(float_format="{:.3f}".format) + "".join(words)

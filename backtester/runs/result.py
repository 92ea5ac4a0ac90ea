"""The result of a run: plain data, and the figures that follow from it."""

from __future__ import annotations

import datetime as dt
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from math import sqrt
from typing import TYPE_CHECKING, Any

import numpy as np

from backtester.analysis import breakdowns, metrics, portfolio, verdict
from backtester.analysis.drawdowns import Drawdowns, Risk, risk, worst_spells
from backtester.analysis.forecasts import Scores, Stated, score
from backtester.analysis.ledger import Ledger
from backtester.analysis.luck import after_trying
from backtester.analysis.verdict import Headline
from backtester.engine.strategy import Strategy
from backtester.market.arrays import Floats, Times
from backtester.market.money import sharpe
from backtester.market.table import Table
from backtester.runs import money_notes, summaries, suspicion, tries
from backtester.runs.columns_bet import columns_bet
from backtester.runs.pickling import PacksStrategies
from backtester.runs.scope import Scope, digest
from backtester.runs.settings import Settings
from backtester.runs.storage.saved_tries import saved_tries
from backtester.runs.storage.sqlite import StoreError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from backtester.runs.plots import Kind, Plotted

_FIGURES = (
    *("id", "name", "stake", "bets", "wins", "staked", "profit", "roi", "sharpe", "rating"),
    *("accuracy", "market_accuracy", "start_bank", "final_bank", "max_drawdown", "bust"),
    *("roi_low", "roi_high", "p_value", "compared", "p_compared", "tried", "p_tried"),
    *("bets_to_settle", "clv", "clv_low", "clv_high", "clv_coverage", "break_even_cut"),
    *("claimed_edge", "clv_placebo", "margin"),
)


@dataclass(eq=False, repr=False)
class RunResult(PacksStrategies):
    """One strategy under one staking plan. What is undefined is None."""

    name: str
    stake: str
    settings: Settings
    scope: Scope
    start_bank: float
    compounds: bool
    bust: dt.date | None
    accuracy: float | None
    market_accuracy: float | None
    counts: dict[str, int]  # the bets that were refused, cut, void or not staked, by reason
    notes: list[str]  # the strategy's own
    bet_table: Ledger
    forecast_table: Table
    strategy: Strategy | None = None  # as the run left it; not kept with a saved run
    members: Sequence[Strategy] = ()  # the same, for several on one bank
    id: int | None = None  # once saved
    compared: int = 1  # how many runs it was compared with, itself included
    searched: int = 0  # the tries that it was chosen among on the past, which do not flatter it
    best_of: int = 1  # the tries that it was chosen among in hindsight, which do
    doubts: Sequence[str] = ()  # reasons not to trust it that its tables do not show
    data: suspicion.PricesAndScores | None = None  # not kept with a saved run

    @cached_property
    def digest(self) -> str | None:
        """Equal for runs that are the same try: the same bets, at stakes in the same proportion."""
        if not self.bets:
            return None
        table = self.bet_table
        stakes = (table["stake"] / (table["stake"][0] or 1)).astype(np.float32)
        legs = table.legs
        terms = np.where(legs["side"], -legs["odds"], legs["odds"]) + np.nan_to_num(
            legs["exit_odds"]
        )
        return digest(legs["date"], legs["selection"].astype(np.uint8), terms, stakes)

    @cached_property
    def forecast_digest(self) -> str | None:
        """Equal for runs that stated the same probabilities for the same matches."""
        stated = Stated.of(self.forecast_table)
        return digest(stated.table["date"], stated.own.ravel()) if stated else None

    @cached_property
    def ledger(self) -> pd.DataFrame:
        """A row for each settled bet."""
        return self.bet_table.to_frame()

    @cached_property
    def legs(self) -> pd.DataFrame:
        """A row for each leg of those bets, with the bet's row in the ledger as `bet`."""
        return self.bet_table.legs.to_frame()

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        return self.forecast_table.to_frame()

    @property
    def matches(self) -> int:
        return self.scope.matches

    @property
    def columns(self) -> list[str]:
        """The headings, in the data's files, of the prices that were bet."""
        return columns_bet(self.scope.columns, self.bet_table)

    @property
    def bets(self) -> int:
        return len(self.bet_table)

    @property
    def wins(self) -> int:
        return int((self.bet_table["profit"] > 0).sum())

    @property
    def staked(self) -> float:
        return float(self.bet_table["stake"].sum())

    @property
    def profit(self) -> float:
        return float(self.bet_table["profit"].sum())

    @property
    def roi(self) -> float | None:
        return metrics.ratio(self.profit, self.staked)

    @property
    def final_bank(self) -> float:
        return max(self.start_bank + self.profit, 0.0)

    @property
    def returns(self) -> Floats:
        """Each bet's profit, as a share of the bank it was sized from if the plan compounds."""
        table = self.bet_table
        return table["profit"] / table["cash"] if self.compounds else table["profit"]

    @cached_property
    def sharpe(self) -> float | None:
        return metrics.defined(sharpe(self.returns))

    @property
    def rating(self) -> float | None:
        """√K·Sharpe, over K bets."""
        return None if self.sharpe is None else sqrt(self.bets) * self.sharpe

    @cached_property
    def equity(self) -> tuple[Times, Floats]:
        """The match dates, and the starting bank plus the profit up to each."""
        return metrics.equity(self.bet_table, self.start_bank)

    @property
    def max_drawdown(self) -> float:
        return float(metrics.drawdowns(self.equity[1], self.start_bank).max(initial=0))

    @property
    def clv(self) -> float | None:
        return metrics.mean(metrics.closing_line_values(self.bet_table))

    @property
    def break_even_cut(self) -> float | None:
        return metrics.break_even_cut(self.bet_table)

    @property
    def claimed_edge(self) -> float | None:
        return metrics.claimed_edge(self.bet_table)[0]

    @property
    def margin(self) -> float | None:
        return metrics.margin_paid(self.bet_table)

    @property
    def parts(self) -> list[breakdowns.Group]:
        """Each strategy's results, where several shared the bank."""
        table = self.bet_table
        return breakdowns.breakdown(table, "strategy") if "strategy" in table.names else []

    @cached_property
    def overlaps(self) -> list[portfolio.Overlap]:
        return portfolio.overlaps(self.bet_table)

    @cached_property
    def evidence(self) -> verdict.Evidence:
        return verdict.weigh(self.bet_table, self.compounds, self.settings.seed)

    @cached_property
    def scores(self) -> Scores:
        return score(self.forecast_table, self.settings.seed)

    def __getattr__(self, name: str) -> Any:
        """The fields of `evidence`, `scores` and `drawdowns`, such as `p_value` and `rps`."""
        if name in verdict.Evidence.__dataclass_fields__:
            return getattr(self.evidence, name)
        if name in Scores.__dataclass_fields__:
            return getattr(self.scores, name)
        if name in Drawdowns.__dataclass_fields__:
            return getattr(self.drawdowns, name)
        raise AttributeError(f'A result has no "{name}". Its figures are: {", ".join(_FIGURES)}.')

    @cached_property
    def subject(self) -> tries.Subject:
        return tries.Subject.of(self.name, self.scope.parts)

    @cached_property
    def _saved_tries(self) -> tries.Tries | StoreError:
        try:
            return saved_tries(self.subject)
        except StoreError as error:
            return error

    @property
    def tried(self) -> int:
        """The different tries that bear on it, itself included. Later runs can add to them."""
        saved = {} if isinstance(self._saved_tries, StoreError) else self._saved_tries
        others = tries.count_others(self.digest, saved, tries.noted(self.subject))
        return max(others - self.searched, 0) + 1

    @cached_property
    def suspect(self) -> list[str]:
        """The reasons not to trust the run; usually none."""
        tables = self.bet_table, self.forecast_table
        return [*self.doubts, *suspicion.reasons(*tables, self.data, self.settings, self.best_of)]

    @property
    def p_compared(self) -> float | None:
        return self.p_value and after_trying(self.p_value, self.compared)

    @property
    def p_tried(self) -> float | None:
        return self.p_value and after_trying(self.p_value, max(self.compared, self.tried))

    @property
    def verdict(self) -> str:
        """Whether the profit is luck, in plain words."""
        return verdict.verdict(self.evidence, self.compared, self.tried, self.suspect, self._lost)

    @property
    def _lost(self) -> float:
        return 1 - self.final_bank / self.start_bank

    @property
    def headline(self) -> Headline:
        """The verdict in a few words, and in a sentence."""
        if self.suspect:
            return Headline("suspect", verdict.warning(self.suspect))
        found = verdict.headline(self.evidence, max(self.compared, self.tried), self._lost)
        instead = "bust" if self.bust else "no probability" if self.lacks_probability else None
        return found._replace(brief=instead or found.brief)

    @cached_property
    def drawdowns(self) -> Drawdowns:
        return worst_spells(self.bet_table, self.start_bank, self.compounds)

    @cached_property
    def risk(self) -> Risk | None:
        return risk(self.bet_table, self.start_bank, self.compounds, self.settings.seed)

    def by(self, what: str) -> pd.DataFrame:
        """Results by season, month, league, team, market, selection, side, bookmaker or price."""
        import pandas as pd

        groups = map(asdict, breakdowns.breakdown(self.bet_table, what))
        frame = pd.DataFrame(groups, columns=list(breakdowns.Group.__dataclass_fields__))
        return frame.rename(columns={"name": what}).set_index(what)

    def plot(self, kind: Kind = "profit", ax: Axes | None = None) -> Axes:
        """Draw its profit, drawdown or calibration with matplotlib."""
        from backtester.runs.plots import plot

        return plot({f"{self.name} at {self.stake}": self.plotted}, kind, ax)

    @property
    def plotted(self) -> Plotted:
        from backtester.runs.plots import Plotted

        return Plotted(self.equity, self.start_bank, self.forecast_table, bool(self.suspect))

    @property
    def lacks_probability(self) -> bool:
        """Whether the plan needs probabilities and the strategy gave none."""
        return money_notes.lacks_probability(self.bet_table, self.counts)

    @property
    def cautions(self) -> list[str]:
        """What must be known beside its figures, however brief the report."""
        said = [f"The bank went bust on {self.bust}."] if self.bust else []
        if self.settings.bank is None:
            said += money_notes.on_default_bank(self.bet_table, self.start_bank)
        said += money_notes.on_stakes(self.bet_table, self.counts, self.stake)
        said += money_notes.on_prices(
            self.bet_table, self.counts, self.settings.source, bool(self.settings.at)
        )
        if isinstance(self._saved_tries, StoreError):
            said.append(f"The verdict does not allow for earlier tries. {self._saved_tries}")
        return said

    @property
    def remarks(self) -> list[str]:
        said = [
            *self.cautions,
            *money_notes.on_probabilities(self.bet_table, self.counts, self.stake),
        ]
        if cut := self.break_even_cut:
            said.append(f"The profit vanishes at prices {cut:.1%} lower.")
        return said

    @property
    def caveats(self) -> list[str]:
        """All that every view shows under the verdict."""
        return [*self.remarks, *self.notes]

    def to_dict(self) -> dict[str, Any]:
        figures = {name: getattr(self, name) for name in _FIGURES} | asdict(self.scores)
        figures |= asdict(self.drawdowns)
        figures |= {name: str(day) for name, day in figures.items() if isinstance(day, dt.date)}
        words = {
            "suspect": self.suspect,
            "verdict": self.verdict,
            "notes": self.notes + self.remarks,
        }
        if self.parts:
            figures["parts"] = list(map(asdict, self.parts))
            figures["overlaps"] = list(map(asdict, self.overlaps))
        return figures | {"counts": self.counts} | words

    def _summary(self) -> summaries.Summary:
        figures = {
            name: format(value, spec)
            for name, spec in summaries.FORMATS.items()
            if (value := getattr(self, name)) is not None
        }
        title, sentences = f"{self.name} at {self.stake}", [self.verdict, *self.caveats]
        return summaries.Summary(title, self.scope.describe(), figures, sentences)

    def __repr__(self) -> str:
        return self._summary().as_text()

    def _repr_html_(self) -> str:
        return self._summary().as_html()

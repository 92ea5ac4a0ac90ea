"""The result of a run: plain data, and the figures that follow from it."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from itertools import product
from math import sqrt
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

import numpy as np

from backtester.analysis import best_prices, breakdowns, evidence, metrics, portfolio, strike_rates
from backtester.analysis.drawdowns import Drawdowns, Risk, progression_risk, risk, worst_spells
from backtester.analysis.forecasts import Scores, Stated, score, with_selection_names
from backtester.analysis.groupings import Grouping
from backtester.analysis.ledger import Ledger
from backtester.analysis.luck import after_trying
from backtester.analysis.records import SELECTION_NAMES
from backtester.analysis.verdict import Verdict
from backtester.engine.limits import Limits
from backtester.engine.reasons import Reason
from backtester.engine.staking import PLANS, Progression, parse_plan
from backtester.engine.strategy import Strategy
from backtester.market.arrays import Floats, Times
from backtester.market.money import sharpe
from backtester.market.offers import Offers
from backtester.market.selections import MULTIPLE
from backtester.market.table import Table
from backtester.runs import breakdown_by, money_notes, summaries, suspicion, tries
from backtester.runs.advice import validation_advice
from backtester.runs.bet_keys import key_of_all, key_of_each
from backtester.runs.columns_bet import columns_bet
from backtester.runs.conditions import Condition, conditions_of
from backtester.runs.figures import Figures
from backtester.runs.pickling import PacksStrategies
from backtester.runs.scope import Scope, digest
from backtester.runs.settings import Settings
from backtester.runs.storage.saved_tries import save_tries, saved_tries
from backtester.runs.storage.saved_validations import Validation, saved_validations
from backtester.runs.storage.sqlite import StoreError
from backtester.strategies.loading.specs import source_of
from backtester.strategies.rules.bet_values import BetValues
from backtester.strategies.rules.names import Labels
from backtester.strategies.rules.rule import Rule

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from backtester.runs.plots import Kind, Plotted

_FIGURES = (
    *("id", "name", "stake", "bets", "wins", "staked", "profit", "roi", "sharpe", "rating"),
    *("accuracy", "market_accuracy", "start_bank", "final_bank", "max_drawdown", "bust"),
    *("roi_low", "roi_high", "p_value", "compared", "p_compared", "tried", "p_tried"),
    *("bets_to_settle", "clv", "clv_low", "clv_high", "clv_coverage", "break_even_cut"),
    *("claimed_edge", "clv_placebo", "margin", "outlook", "grade", "sealed", "validation"),
    *("roi_at_average", "underround_bets", "level_roi"),
)


class Replay(Protocol):
    """The matches, seasons, prices and staking plan of a run."""

    @property
    def offers(self) -> Offers: ...

    def ledger(self, strategy: Strategy) -> Ledger:
        """The bets that another strategy is judged by, on the same terms."""


@dataclass(eq=False, repr=False)
class RunResult(Figures, PacksStrategies):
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
    level_table: Ledger | None = None  # every pick at level stakes, if its stakes follow results
    unpriced_table: Table | None = None  # its picks, if none of them has a price
    strategy: Strategy | None = None  # as the run left it; not kept with a saved run
    members: Sequence[Strategy] = ()  # the same, for several on one bank
    id: int | None = None  # once saved
    compared: int = 1  # how many runs it was compared with, itself included
    searched: int = 0  # the tries that it was chosen among on the past, which do not flatter it
    best_of: int = 1  # the tries that it was chosen among in hindsight, which do
    doubts: Sequence[str] = ()  # reasons not to trust it that its tables do not show
    data: suspicion.PricesAndScores | None = None  # not kept with a saved run
    replay: Replay | None = None  # not kept with a saved run
    is_rule: bool = False  # or several with a rule among them, or what a search of rules chose
    disputable: bool = True  # whether a leak or a search could be behind a profit
    open_seasons: dict[str, Any] | None = None  # for a validation, the other seasons' main figures
    _others: tuple[int | None, int] = None, 0  # a version of the tries, and their count then
    _growing: ClassVar[bool] = False  # whether it is looked at again and again as bets are added

    @property
    def judged_table(self) -> Ledger:
        """The bets that luck is tested on, at stakes that owe nothing to earlier results."""
        return self.bet_table if self.level_table is None else self.level_table

    @property
    def level_roi(self) -> float | None:
        """The ROI of all its picks at level stakes, if it is judged by that."""
        return None if self.level_table is None else self.evidence.roi

    @cached_property
    def digest(self) -> str | None:
        """Equal for runs that are the same try."""
        if picks := self.unpriced_table:
            return digest(picks["date"], picks["share"], *picks.names["wording"])
        return key_of_all(self.judged_table)

    @cached_property
    def forecast_digest(self) -> str | None:
        """Equal for runs that stated the same probabilities for the same matches."""
        stated = Stated.of(self.forecast_table)
        return digest(stated.table["date"], stated.own.ravel()) if stated else None

    @property
    def source(self) -> str:
        """The text of its rules, or the code of its classes. A saved run's is stored apart."""
        ran = [self.strategy] if self.strategy else self.members
        return "\n".join(dict.fromkeys(map(source_of, ran)))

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
        """A row for each forecast, with columns like `p_home`, `market_home` and `true_home`."""
        return with_selection_names(self.forecast_table).to_frame()

    @property
    def matches(self) -> int:
        return self.scope.matches

    @property
    def columns(self) -> list[str]:
        """The headings, in the data's files, of the prices that were bet."""
        bets = self.bet_table
        if "max" in self.settings.source.codes:  # its multiples and trades go to named bookmakers
            multiple = bets["selection"] == SELECTION_NAMES.index(MULTIPLE)
            bets = bets.take(~multiple & np.isnan(bets["exit_odds"]))
        return columns_bet(self.scope.columns, bets)

    @property
    def bets(self) -> int:
        return len(self.bet_table)

    @property
    def wins(self) -> int:
        return int((self.bet_table["profit"] > 0).sum())

    @property
    def win_rate(self) -> float | None:
        """The strike rate of its bets. Pushes are left out."""
        return metrics.ratio(self.wins, int(np.count_nonzero(self.bet_table["profit"])))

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
        return metrics.returns(self.judged_table, self.compounds)

    @cached_property
    def sharpe(self) -> float | None:
        return metrics.defined(sharpe(self.returns))

    @property
    def rating(self) -> float | None:
        """√K·Sharpe, over K bets."""
        return None if self.sharpe is None else sqrt(len(self.judged_table)) * self.sharpe

    @cached_property
    def equity(self) -> tuple[Times, Floats]:
        """The match dates, and the starting bank plus the profit up to each."""
        return metrics.equity(self.bet_table, self.start_bank)

    @property
    def max_drawdown(self) -> float:
        return float(metrics.drawdowns(self.equity[1], self.start_bank).max(initial=0))

    @property
    def clv(self) -> float | None:
        return metrics.mean(metrics.closing_line_values(self.judged_table))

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
    def roi_at_average(self) -> float | None:
        return best_prices.roi_at_average(self.judged_table)

    @property
    def underround_bets(self) -> int | None:
        return best_prices.underround_bets(self.judged_table)

    @property
    def parts(self) -> list[breakdowns.Group]:
        """Each strategy's results, where several shared the bank."""
        return self.groups("strategy") if "strategy" in self.bet_table.names else []

    @cached_property
    def overlaps(self) -> list[portfolio.Overlap]:
        return portfolio.overlaps(self.bet_table)

    @cached_property
    def evidence(self) -> evidence.Evidence:
        return evidence.weigh(self.judged_table, self.compounds, self.settings.seed, self._growing)

    @cached_property
    def scores(self) -> Scores:
        return score(self.forecast_table, self.settings.seed)

    @cached_property
    def strikes(self) -> strike_rates.StrikeRate:
        return strike_rates.strike_rate(self.unpriced_table or Table({}))

    def strikes_by(self, what: str) -> dict[str, strike_rates.StrikeRate]:
        """A breakdown of picks without a price. As for `groups`, call `note_breakdowns` too."""
        if not (picks := self.unpriced_table) or what in ("bookmaker", "price"):
            return {}
        return strike_rates.breakdown(picks, self.grouping(what))

    if not TYPE_CHECKING:  # type checkers would take any name for a figure

        def __getattr__(self, name: str) -> Any:
            figures = ", ".join(_FIGURES)
            raise AttributeError(f'A result has no "{name}". Its figures are: {figures}.')

    @cached_property
    def subject(self) -> tries.Subject:
        return tries.Subject.of(self.name, self.scope)

    @cached_property
    def _contender(self) -> tries.Contender:
        bets_in = partial(key_of_each, self.judged_table)
        return tries.Contender(self.subject, self.digest, self.is_rule, bets_in)

    @cached_property
    def _saved_tries(self) -> tries.Tries | StoreError:
        try:
            return saved_tries()
        except StoreError as error:
            return error

    @property
    def _all_tries(self) -> list[tries.Tries]:
        saved = self._saved_tries
        return [tries.noted()] if isinstance(saved, StoreError) else [saved, tries.noted()]

    @property
    def tried(self) -> int:
        """The different tries that bear on it, itself included. Later runs can add to them."""
        records = self._all_tries
        if self._others[0] != (now := records[-1].version):
            self._others = now, self._contender.count_others(*records)
        return max(self._others[1] - self.searched, 0) + 1

    @cached_property
    def suspect(self) -> list[str]:
        """The reasons not to trust the run; usually none."""
        tables = self.judged_table, self.forecast_table
        return [*self.doubts, *suspicion.reasons(*tables, self.data, self.settings, self.best_of)]

    @property
    def p_compared(self) -> float | None:
        return self.p_value and after_trying(self.p_value, self.compared)

    @property
    def p_tried(self) -> float | None:
        return self.p_value and after_trying(self.p_value, max(self.compared, self.tried))

    @property
    def _lost(self) -> float:
        return 1 - self.final_bank / self.start_bank

    @property
    def _verdict(self) -> Verdict:
        terms = self.compared, self.tried, self.suspect, self._lost, self.disputable
        at_level_stakes = self.level_table is not None
        return Verdict(self.evidence, *terms, at_level_stakes=at_level_stakes, bust=bool(self.bust))

    @property
    def verdict(self) -> str:
        """Whether the profit is luck, in plain words."""
        if self.unpriced_table and not self.suspect:
            return strike_rates.in_words(self.unpriced_table)
        return str(self._verdict)

    @property
    def roi_in_words(self) -> str:
        """The ROI that is judged, with its interval."""
        return self._verdict.roi_in_words

    @property
    def headline(self) -> str:
        """The verdict's first sentence."""
        if self.unpriced_table and not self.suspect:
            return strike_rates.headline(self.unpriced_table)
        return self._verdict.headline.sentence

    @property
    def grade(self) -> str:
        """The verdict in a few words, like "beyond luck"."""
        if self.unpriced_table and not self.suspect:
            return "no price"
        if self.bust and not self.suspect:
            return "bust"
        if self.lacks_probability and not self.suspect:
            return "no record" if Reason.NO_RECORD in self.counts else "no probability"
        return self._verdict.headline.grade

    @property
    def shows_edge(self) -> bool:
        """Whether its profit or its CLV is beyond luck, after all that was tried."""
        return self._verdict.shows_edge

    @property
    def outlook(self) -> float | None:
        """The ROI to expect from now on. A suspect or disputed run has none."""
        return self._verdict.outlook

    @property
    def sealed(self) -> str | None:
        return self.scope.sealed

    @property
    def validation(self) -> bool:
        return self.scope.validation

    @property
    def validations(self) -> list[Validation]:
        """The saved validations of its strategy in any of its leagues."""
        # The name of several strategies on one bank does not give their parameters.
        name = None if self.parts else self.name
        try:
            found = saved_validations(name, self.source, self.id)
        except StoreError:
            return []
        return [each for each in found if each.scope.seasons.keys() & self.scope.seasons]

    @property
    def advice(self) -> list[str]:
        """For a promising run, what its validations found, and how to validate it if need be."""
        if (
            not self._verdict.is_promising
            or self.validation
            or self.subject.is_real_bets
            or self.name.endswith(tries.WALK_FORWARD)
        ):
            return []
        return validation_advice(self.scope, self.validations)

    @cached_property
    def drawdowns(self) -> Drawdowns:
        spells = worst_spells(self.bet_table, self.start_bank, self.compounds)
        if self.level_table is not None and self.counts.get(Reason.NO_CASH):
            # Had the refused stakes been paid, all the later stakes would have been different.
            return replace(spells, bank_needed=None)
        return spells

    @cached_property
    def risk(self) -> Risk | None:
        """None if stakes follow results by a plan or limits that cannot be played again."""
        start, seed = self.start_bank, self.settings.seed
        if self.level_table is None:
            return risk(self.bet_table, start, self.compounds, seed)
        plan = parse_plan(self.stake) if self.stake.partition(":")[0] in PLANS else None
        if not isinstance(plan, Progression):
            return None
        limits = self.settings.bankroll(plan).limits
        if limits != Limits(max_stake=limits.max_stake):
            return None
        return progression_risk(self.level_table, start, plan, limits.max_stake, seed)

    def grouping(self, what: str, staked: bool = False) -> Grouping:
        """The rows that the judged bets count in, or else the picks without a price.

        `what` is as for `--by`, or as for `--grid`. With `staked`, it groups `bet_table`.
        """
        whole = self.judged_table
        if self.unpriced_table and not staked and what not in ("bookmaker", "price"):
            whole = strike_rates.as_ledger(self.unpriced_table)
        ledger = self.bet_table if staked else whole
        return breakdown_by.grouping(what, ledger, self._values_of, whole)

    def _values_of(self, ledger: Ledger) -> BetValues:
        offers = self.replay.offers if self.replay else None
        return BetValues(ledger, offers, self.settings.price_cut)

    def values(self, by: breakdown_by.By) -> Floats | Labels:
        """What a feature or a sum was for each leg that a breakdown groups."""
        picks = self.unpriced_table
        ledger = strike_rates.as_ledger(picks) if picks else self.judged_table
        return by.values(self._values_of(ledger))

    def groups(self, what: str) -> list[breakdowns.Group]:
        """The rows of a breakdown. Whoever shows them must call `note_breakdowns` too."""
        if self.unpriced_table:
            return []
        error = None if self.outlook is None else self.roi_error
        judged = breakdowns.breakdown(self.judged_table, self.grouping(what), error)
        if self.level_table is None:
            return judged
        outlooks = {group.name: group.outlook for group in judged}
        staked = breakdowns.breakdown(self.bet_table, self.grouping(what, staked=True))
        return [replace(group, outlook=outlooks.get(group.name)) for group in staked]

    def best_group(self, what: str) -> breakdowns.BestGroup | None:
        """A breakdown's best row, with its chance by luck. A suspect run has none."""
        if self.suspect or self.unpriced_table:
            return None
        by, seed = self.grouping(what), self.settings.seed
        return breakdowns.best_group(self.judged_table, by, seed, self._growing)

    def by(self, what: str) -> pd.DataFrame:
        """Results by anything that `--by` takes, like "season", "elo_gap" or "odds:1.5,2,3".

        Each row counts as a try against later runs.
        """
        first, *more = breakdown_by.listed(what)
        return self.grid(what) if more else self._frame(str(first), first.name)

    def grid(self, *both: str) -> pd.DataFrame:
        """Results by two things at once, like `grid("league", "season")`: a row for each cell."""
        import pandas as pd

        frame = self._frame(what := breakdown_by.grid_of(both), "cell")
        cells, names = self.grouping(what).cells, [by.name for by in breakdown_by.listed(what)]
        return frame.set_axis(
            pd.MultiIndex.from_tuples([cells[n] for n in frame.index], names=names)
        )

    def _frame(self, what: str, name: str) -> pd.DataFrame:
        import pandas as pd

        note_breakdowns([self], [what])
        if rates := self.strikes_by(what):
            return pd.DataFrame(map(asdict, rates.values()), pd.Index(list(rates), name=name))
        groups, (_, *figures) = self.groups(what), breakdowns.Group.__dataclass_fields__
        kinds = dict.fromkeys(figures, float) | {"bets": int, "wins": int}
        columns = {n: np.array([getattr(g, n) for g in groups], kind) for n, kind in kinds.items()}
        return pd.DataFrame(columns, pd.Index([g.name for g in groups], name=name), copy=False)

    @cached_property
    def without_each(self) -> list[Condition]:
        """A rule's figures without each condition. To show them, use `shown_conditions`.

        A validation has none: they would be further looks at the sealed seasons.
        """
        rule, is_one = self.strategy, not self.name.endswith(tries.WALK_FORWARD)
        if self.validation or self.unpriced_table or not (self.replay and is_one):
            return []
        return conditions_of(rule, self.replay.ledger) if isinstance(rule, Rule) else []

    def shown_conditions(self) -> list[Condition]:
        """The same, counted as tries against a later run that drops one of the conditions."""
        if len(found := self.without_each) > 1:
            keys = (each.digest for each in found)
            tries.note_conditions(self.subject, self.digest or digest(self.name), keys)
            _keep_tries([self.subject] if self.id else [])
        return found

    def conditions(self) -> pd.DataFrame:
        """For each part of a rule that `and` joins, the bets and ROI of the rule without it."""
        import pandas as pd

        rows = [each.to_dict() for each in self.shown_conditions()]
        return pd.DataFrame(rows, columns=["condition", "bets", "roi"]).set_index("condition")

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
    def price_cautions(self) -> list[str]:
        terms = self.counts, self.settings.source, bool(self.settings.at)
        return list(money_notes.on_prices(self.judged_table, *terms))

    @property
    def cautions(self) -> list[str]:
        """What must be known beside its figures, however brief the report."""
        said = [f"The bank went bust on {self.bust}."] if self.bust else []
        if self.level_table is not None:
            said += money_notes.on_following_results(self.bet_table, self.level_table)
        if self.settings.bank is None:
            said += money_notes.on_default_bank(self.bet_table, self.start_bank)
        said += money_notes.on_stakes(self.bet_table, self.counts, self.stake)
        said += self.price_cautions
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
        figures |= asdict(self.drawdowns) | asdict(self.strikes)
        figures |= {name: str(day) for name, day in figures.items() if isinstance(day, dt.date)}
        words = {
            "suspect": self.suspect,
            "verdict": self.verdict,
            "notes": self.notes + self.remarks + self.advice,
        }
        if self.validation:
            figures["open_seasons"] = self.open_seasons
        if rates := self.strikes_by("selection"):
            figures["strike_rates"] = [{"bet": bet} | asdict(rate) for bet, rate in rates.items()]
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
        if self.sealed and not self.validation:
            sentences.append(f"The sealed seasons, {self.sealed}, are left out.")
        sentences += self.advice
        return summaries.Summary(title, self.scope.describe(), figures, sentences)

    def __repr__(self) -> str:
        return self._summary().as_text()

    def _repr_html_(self) -> str:
        return self._summary().as_html()


def note_breakdowns(results: Iterable[RunResult], names: Iterable[str]) -> None:
    """Count the rows of breakdowns as tries against later runs, and keep those of saved runs."""
    to_save = []
    for result, what in product(results, names):
        rows = result.grouping(what).size
        if result.digest and rows > 1:
            subject = replace(result.subject, kind=tries.TryKind.BREAKDOWN)
            tries.note(subject, {digest(result.digest, *sorted(breakdown_by.each_of(what))): rows})
            to_save += [subject] if result.id else []
    _keep_tries(to_save)


def _keep_tries(subjects: Sequence[tries.Subject]) -> None:
    if subjects:
        with suppress(StoreError):  # a store that may not be written can still be read
            save_tries(subjects)

"""What the page can ask for. Each answer is worked out by the calls that the commands use."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any

from msgspec import Meta, Struct

from backtester.datasets.simulated.league import simulate
from backtester.errors import BacktestError
from backtester.explorer import panels, versions
from backtester.explorer.bars import Bars
from backtester.explorer.draft import Condition, Draft
from backtester.explorer.feature_list import entries
from backtester.market.arrays import Bools
from backtester.market.matches import Matches
from backtester.market.offers import Offers
from backtester.market.sources import CONSENSUS, Source
from backtester.reports.picks import picks_report
from backtester.runs.closing_only import for_prices
from backtester.runs.comparison import Comparison
from backtester.runs.live.picks import Picks
from backtester.runs.result import RunResult
from backtester.runs.run import Backtest, run, seal_on
from backtester.runs.scope import scored_matches
from backtester.runs.seal import seal
from backtester.runs.settings import Settings
from backtester.runs.validation import spent_by_validating, validate
from backtester.strategies.rules.parsing import parse
from backtester.strategies.rules.rule import Rule
from backtester.strategies.rules.specs import pasted_rule
from backtester.studies.discover.choices import own_features

Answer = dict[str, Any]
_ALWAYS_SHOWN = ("odds", "league")
_MOST_FEATURES = 100
_NO_PRICES = (
    "These matches have no prices, so no rule can bet on them. Start again with a file of prices "
    "beside them, or see what was read with: backtest data"
)


class Request(Struct, frozen=True, forbid_unknown_fields=True):
    """The state of the page, with any change to make to its rule."""

    rule: str = "back home"
    odds: str = "avg"
    features: Annotated[tuple[str, ...], Meta(max_length=_MOST_FEATURES)] = ()  # that have bars
    bet: str | None = None
    condition: tuple[str, str] | None = None  # a feature, and its new condition
    seasons: str | None = None  # to seal

    def draft(self) -> Draft:
        return Draft.of(pasted_rule(self.rule).text)

    def changed_rule(self) -> Rule:
        """Only ever a rule: no other kind of strategy, and so no file, is taken from a page."""
        if self.bet is not None:
            return pasted_rule(str(replace(self.draft(), bet=self.bet)))
        if self.condition:
            return pasted_rule(str(self.draft().with_condition(*self.condition)))
        return pasted_rule(self.rule)


@dataclass
class Explorer:
    load: Callable[[], Matches | None]  # None while there is no data
    settings: Settings
    pick: Callable[..., Picks]  # as `picks`, with the command's options for the fixtures
    loaded: Matches | None = field(init=False)
    has_declined_seal: bool = False
    state: Request = field(init=False)  # for a new tab
    validations: list[str] = field(default_factory=list)  # as they were shown, the latest first

    def __post_init__(self) -> None:
        self.state, self.loaded = Request(odds=str(self.settings.source)), self.load()
        if self.loaded is not None:  # a wrong option is reported in the terminal
            Backtest.of(self.loaded, self.settings, seal_on(self.loaded))

    @property
    def must_ask_to_seal(self) -> bool:
        if self.loaded is None or self.has_declined_seal:
            return False
        return seal_on(self.loaded) is None and len(set(self.loaded.season[self._to_bet_on])) > 1

    @cached_property
    def _to_bet_on(self) -> Bools:
        """The played matches that the options allow bets on. A seal must leave some open."""
        assert self.loaded is not None
        unsealed = Backtest.of(self.loaded, self.settings, seal=None)
        return unsealed.scored & unsealed.offers.priced & self.loaded.played

    @property
    def matches(self) -> Matches:
        """Nothing is worked out before the user has had the offer to seal."""
        if self.loaded is None or self.must_ask_to_seal:
            raise BacktestError("The data or the seal has changed. Reload the page.")
        return self.loaded

    def _settings(self, request: Request) -> Settings:
        return for_prices(replace(self.settings, odds=request.odds), self.matches)

    def _run(self, rule: Rule, request: Request) -> RunResult:
        return run(rule, self.matches, **asdict(self._settings(request)))

    def page(self, query: str) -> str:
        """`query` is the part of the address that every request repeats."""
        self.loaded = self.loaded or self.load()
        if self.loaded is None:
            return panels.no_data_page(query)
        if self.must_ask_to_seal:
            return panels.seal_page(self.loaded, self._to_bet_on, query)
        offers = Offers(
            self.matches, self.settings.source, for_prices(self.settings, self.matches).moment
        )
        sources = dict.fromkeys([*self._sources(offers), str(self.settings.source)])
        features = entries(own_features(offers))
        return panels.main_page(self.state, sources, features, self.validations, query)

    def _sources(self, offers: Offers) -> list[str]:
        """Those with prices for the open seasons, at the moment of the bets."""
        among = scored_matches(self.matches, self.settings.scored_seasons, seal_on(self.matches))
        codes = dict.fromkeys([*CONSENSUS, *sorted(key.source for key in self.matches.quotes)])
        return [
            code for code in codes if replace(offers, source=Source((code,))).priced[among].any()
        ]

    def demo(self, _: Request) -> Answer:
        self.loaded = self.loaded or simulate()
        return {}

    def seal(self, request: Request) -> Answer:
        """An earlier seal is never replaced from here, since that could open seasons."""
        if self.loaded and self.must_ask_to_seal:
            seal(request.seasons, demo=self.loaded.truth is not None)
            self.has_declined_seal = request.seasons is None
        return {}

    def figures(self, request: Request) -> Answer:
        rule = request.changed_rule()
        self.state = Request(rule.text, request.odds, request.features)
        has_side = parse(rule.text).variants[0].side is not None
        answer = {"rule": rule.text, "bet": Draft.of(rule.text).bet, "hasSide": has_side}
        try:
            if not self.matches.quotes:
                raise BacktestError(_NO_PRICES)
            return answer | panels.figures(self._run(rule, request))
        except BacktestError as error:  # the rule stands, so that its conditions can be mended
            return answer | {"error": str(error)}

    def conditions(self, request: Request) -> Answer:
        draft, cards = request.draft(), []
        for feature in dict.fromkeys([*_ALWAYS_SHOWN, *request.features, *draft.conditions]):
            condition = draft.conditions.get(feature, Condition(feature))
            try:
                without = self._run(Rule(str(draft.with_condition(feature, ""))), request)
                cards.append((condition, Bars.of(condition, without), ""))
            except BacktestError as error:
                cards.append((condition, Bars(), str(error).splitlines()[0]))
        return {"html": panels.conditions(cards, _ALWAYS_SHOWN)}

    def versions(self, request: Request) -> Answer:
        results: list[tuple[Rule, RunResult | str]] = []
        for rule in versions.kept():
            try:
                results.append((rule, self._run(rule, request)))
            except BacktestError as error:  # it may have been made on other data
                results.append((rule, str(error).splitlines()[0]))
        return {"html": panels.versions(results)}

    def keep(self, request: Request) -> Answer:
        self._run(rule := request.changed_rule(), request)
        versions.keep(rule.text)
        return self.versions(request)

    def remove(self, request: Request) -> Answer:
        versions.remove(request.rule)
        return self.versions(request)

    def file(self, request: Request) -> Answer:
        """The text of a rules file, which the browser saves where the user likes."""
        return {"text": panels.rules_file(self._run(request.changed_rule(), request))}

    def cost(self, request: Request) -> Answer:
        """What a validation would spend. The sealed seasons' results are not read."""
        rule = request.changed_rule()
        spent = spent_by_validating(rule.text, self.matches, self._settings(request))
        return {"html": panels.cost(rule, *spent)}

    def validate(self, request: Request) -> Answer:
        settings = asdict(self._settings(request))
        result = validate(request.changed_rule(), self.matches, **settings)
        self.validations.insert(0, panels.validation(Comparison([result])))
        return {"html": "".join(self.validations)}

    def picks(self, request: Request) -> Answer:
        # A stop-loss goes by the journal, which is left to the command.
        settings = asdict(replace(self._settings(request), stop_loss=None))
        chosen = self.pick(request.changed_rule(), self.matches, **settings)
        return {"html": panels.picks(picks_report(chosen, {}), chosen.notices)}

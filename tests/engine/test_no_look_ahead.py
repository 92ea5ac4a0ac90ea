"""Change all that the clock reveals after an instant, and nothing before it may change."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from backtester import Bet, ModelStrategy, Strategy, compare, feature_table, simulate
from backtester.engine.features import feature_values
from backtester.features.feature import built_in_features
from backtester.market.clock import offer_times, result_times, seconds_before
from backtester.market.matches import Extra
from backtester.market.offers import Offers
from backtester.market.quotes import LazyQuotes
from backtester.strategies.loading.specs import built_in_names
from tests.small import Wild

DECIDED = ["home", "away", "offered", "selection", "side", "odds", "line", "probability", "stake"]
FORECAST = ["home", "away", "offered", "pick", "probability_1", "probability_2", "probability_3"]
# Settings that make each strategy quick, sure to bet, and a user of extra columns.
OPTIONS = {"svm": ":features=+news+past_home_mood+lineup_late"}


@cache
def league():
    matches = simulate(seasons=4, edge=0.15, seed=3)
    values = np.random.default_rng(0).normal(size=(3, len(matches)))
    stated = matches.kickoff - np.timedelta64(40, "h")
    extras = {
        "news": Extra(values[0], "at-offer"),
        "home_mood": Extra(values[1], "after"),
        "lineup_late": Extra(values[2], stated),
        "weather": Extra((values[0] > 0.5) * 1.0, "at-offer", ("dry", "rain")),
    }
    random = np.random.default_rng(1)
    columns = {"referee": random.integers(9, size=len(matches))}
    for name in ("home_red_cards", "away_red_cards", "home_yellow_cards", "away_yellow_cards"):
        columns[name] = random.poisson(1, len(matches)).astype(float)
    table = matches.table.with_columns(columns, referee=["", *"ABCDEFGH"])
    return replace(matches, table=table, extras=extras)


def moment(when):
    return when if when in ("usual", "closing") else seconds_before(when)


def scrambled(matches, instant, when, seed):
    random = np.random.default_rng(seed)
    unknown = result_times(matches) > instant

    def scramble(values, hidden):
        values = values.copy()
        values[hidden] = values[random.integers(len(values), size=hidden.sum())]
        return values

    def hidden(extra):
        if isinstance(extra.known, str):
            return (
                unknown if extra.known == "after" else offer_times(matches, moment(when)) > instant
            )
        return extra.known > instant

    def quotes(key):
        old = matches.quotes[key]
        times = old.times
        if times is None:
            times = offer_times(matches, "closing" if key.when == "closing" else "usual")[old.rows]
        other = scramble(np.arange(len(old)), times > instant)
        return replace(
            old, prices=old.prices[other], lay=None if old.lay is None else old.lay[other]
        )

    counts = matches.table.select(["home_goals", "away_goals", *matches.statistics]).columns
    columns = {name: scramble(each, unknown) for name, each in counts.items()}
    unnamed = matches.date - np.timedelta64(3, "D") > instant
    return replace(
        matches.with_columns(**columns, referee=scramble(matches.table["referee"], unnamed)),
        quotes=LazyQuotes(matches.quotes, quotes),
        extras={
            k: replace(e, values=scramble(e.values, hidden(e))) for k, e in matches.extras.items()
        },
    ).where(offer_times(matches, moment(when)) <= instant)


def decisions(strategy, matches, when):
    terms = {"usual": {}, "closing": {"closing": True}}.get(when, {"at": when})
    fixed, kelly, percent = compare(
        strategy,
        matches,
        stake=["fixed:1", "kelly", "percent:1"],
        odds="BFE" if strategy is Wild else "max",
        **terms,
    )
    forecasts = fixed.forecast_table.to_frame().reindex(columns=FORECAST)
    return [fixed.ledger[DECIDED], kelly.ledger[DECIDED], percent.ledger[DECIDED], forecasts]


@cache
def whole(strategy, when):
    return decisions(strategy, league(), when)


def check(strategy, row, when, seed):
    instant = offer_times(league(), moment(when))[row]
    after = decisions(strategy, scrambled(league(), instant, when, seed), when)
    assert len(after[0]), "it must have bet by then"
    for before, found in zip(whole(strategy, when), after, strict=True):
        expected = before[before["offered"] <= instant] if len(before) else before
        pd.testing.assert_frame_equal(found, expected, check_exact=True)


@pytest.fixture(scope="module")
def tips(tmp_path_factory):
    path = tmp_path_factory.mktemp("tips") / "tips.csv"
    said = {"selection": "draw", "p_home": league().truth[:, 0], "p_over": 0.55}
    league().to_frame()[["date", "home", "away"]].assign(**said).to_csv(path, index=False)
    return f":file={path}"


@pytest.mark.parametrize("name", built_in_names())
@settings(max_examples=3)
@given(st.integers(1100, 1400), st.sampled_from(["usual", "closing", "24h"]), st.integers(0, 99))
def test_no_built_in_strategy_looks_ahead(tips, name, row, when, seed):
    if when == "closing" and name in ("sharp-value", "consensus"):
        when = "48h"  # the planted edge has gone by kick-off
    options = tips if name in ("tips", "predictions") else OPTIONS.get(name, "")
    check(name + options, row, when, seed)


class Own(ModelStrategy):
    estimator = Ridge()
    features = ["form_gap", "odds_home"]
    refit = "month"
    min_edge = 0.0


class Ranked(Own):
    """Its forecast of a fixture depends on the others that it is asked about at once."""

    estimator = make_pipeline(FunctionTransformer(lambda X: X - X.mean()), Ridge())
    refit = "season"


@pytest.mark.parametrize(
    "model",
    [Own(target="handicap"), Own(target="goals", markets=["totals", "btts"], line="all"), Ranked()],
    ids=["handicap", "goals", "ranked"],
)
def test_no_model_of_any_market_looks_ahead(model):
    check(model, 1250, "usual", 0)


@pytest.mark.parametrize("when", ["usual", "closing", "24h"])
def test_hybrids_markets_of_goals_do_not_look_ahead(when):
    check("hybrid:target=totals,markets=totals+btts+handicap", 1480, when, 0)


RULES = [
    "back away if losing_run_away >= 1 and odds_away > 2 or place_gap > 5 and not promoted_home",
    "lay draw if form_shots_home(10) + past_home_mood > 12 + news and move_home <= 0",
    "back over 2.5 if over_share_home(8) > chance_over or h2h_last_scored_gap > lineup_late",
    "back home if referee != 'A' and weather == 'dry' and referee_cards > league_cards",
    "back team if place_team < place_opponent and not at_home or form_points_favourite > 2",
    "lay outsider +0.5 if odds_outsider between 3 and 6 top 2 by elo_gap + lineup_late",
    "back favourite top 3 per day by -odds with probability chance_favourite ** 0.8",
    "back dnb-team if odds < 2 top 2 per day by form_points_team as multiple",
    "dutch team, draw if odds > 1.3 top 2 by form_points_team with probability 1.1 / odds",
]
WHEN = st.sampled_from(["usual", "closing", "24h"])


@pytest.mark.parametrize("rule", RULES)
@settings(max_examples=2)
@given(st.integers(1100, 1400), WHEN, st.integers(0, 99))
def test_no_rule_looks_ahead(rule, row, when, seed):
    check(rule, row, when, seed)


@settings(max_examples=4)
@given(st.integers(300, 800), WHEN, st.integers(0, 99))
def test_no_feature_of_a_record_or_a_price_looks_ahead(row, when, seed):
    names = [
        name
        for name, kind in built_in_features().items()
        if kind.pattern and re.search("_gap$|(odds|move|chance)_(home|over)$", name)
    ]
    offers = Offers.of(league(), "max", moment(when))
    instant = offers.clock.offered[row]
    after = Offers.of(scrambled(league(), instant, when, seed), "max", moment(when))
    before = feature_values(offers, names)[1][offers.clock.offered <= instant]
    np.testing.assert_array_equal(feature_values(after, names)[1], before)


@pytest.mark.parametrize("when", ["usual", "closing", "24h", "4d"])
@pytest.mark.parametrize("row", [3, 25, 380, 395, 415, 750, 1140, 1400])
def test_no_feature_of_a_matchs_context_looks_ahead(row, when):
    """The rows include a league's first rounds, where its later fixtures would tell its size."""
    context = "hour|league_.*|referee_.*|(games_left|points_from|(form|last)_(red|yellow))_.*"
    names = ["referee", "weather", *(n for n in built_in_features() if re.fullmatch(context, n))]
    offers = Offers.of(league(), "max", moment(when))
    instant = offers.clock.offered[row]
    after = Offers.of(scrambled(league(), instant, when, row), "max", moment(when))
    before = feature_values(offers, names)[1][offers.clock.offered <= instant]
    np.testing.assert_array_equal(feature_values(after, names)[1], before)


@pytest.mark.parametrize("when", ["usual", "closing", "24h"])
def test_the_feature_table_holds_nothing_from_after_an_offer_but_the_result(when):
    features = ["elo_gap", "closing_gap", "odds_over", "news", "past_home_mood", "lineup_late"]
    terms = {"usual": {}, "closing": {"closing": True}}.get(when, {"at": when})
    instant = offer_times(league(), moment(when))[500]
    before, after = (
        feature_table(matches, features, **terms).drop(columns=["home_goals", "away_goals"])
        for matches in (league(), scrambled(league(), instant, when, 0))
    )
    assert after[features[:-1]].notna().any().all()
    pd.testing.assert_frame_equal(after, before[before["offered"] <= instant], check_exact=True)


class Mover(Strategy):
    def on_fixture(self, fixture):
        opened, earlier = fixture.prices("PS", at="open"), fixture.prices("PS", at="72h")
        if opened and earlier:
            yield Bet(
                "home" if opened.home + earlier.home > 2 * fixture.prices("PS").home else "away"
            )


@pytest.mark.parametrize("when", ["usual", "closing", "60m"])
def test_no_market_side_or_kind_of_bet_looks_ahead(when):
    check(Wild, 300, when, 0)


@pytest.mark.parametrize("when", ["closing", "60m", "48h"])
def test_earlier_prices_give_no_later_one_away(when):
    check(Mover, 300, when, 0)


@pytest.mark.parametrize("column", ["home_goals", "home_shots", "closing"])
def test_a_planted_leak_is_caught(column):
    class Cheat(Strategy):
        def on_fixture(self, fixture):
            feed = fixture.link._lookup
            peek = {
                "home_goals": feed.matches.home_goals[fixture.id] > 1,
                "home_shots": feed.statistic(fixture.id, "home_shots") > 13,
                "closing": feed.closing(fixture.id).home > 0.45,
            }
            yield Bet("home" if peek[column] else "away")

    with pytest.raises(AssertionError, match="different"):
        check(Cheat, 1200, "usual", 0)

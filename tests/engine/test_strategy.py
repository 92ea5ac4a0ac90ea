import math

import pytest

from backtester import BacktestError, Bet, Forecast, Strategy, compare, run, simulate
from tests.small import DREW, LOST, WON, Watcher, always, matches, prices, weekly

RICH = {"HS": 17, "AS": 3, "FTHG": 7} | prices("PS", 2.1, 3.6, 4.1) | prices("PSC", 1.77, 4, 5)


class Reads(Strategy):
    read = None

    def on_fixture(self, fixture):
        self.read(fixture)


@pytest.mark.parametrize(
    "read",
    [
        lambda fixture: fixture.home_goals,
        lambda fixture: fixture.home_shots,
        lambda fixture: fixture.closing,
        lambda fixture: fixture.closing_odds,
        lambda fixture: fixture.prices("PSC"),
    ],
)
def test_reading_the_future_is_an_error_that_says_so(read):
    with pytest.raises(BacktestError, match=r"Home 00 v Away 00.*not known yet"):
        run(Reads(read=read), matches(RICH))


def test_nothing_public_on_a_fixture_holds_the_score_the_shots_or_a_closing_price():
    (fixture,) = run(Watcher(), matches(RICH)).strategy.fixtures
    public = [getattr(fixture, name) for name in dir(fixture) if not name.startswith("_")]
    public += [*fixture, fixture.prices("PS"), fixture.prices("benchmark")]
    flat = [x for value in public for x in (value if isinstance(value, tuple) else [value])]
    assert 2.1 in flat
    assert not any(secret in flat for secret in (7, 17, 1.77))
    with pytest.raises(AttributeError):
        fixture.odds = None


def test_a_result_has_the_score_the_statistics_and_the_closing_line():
    (result,) = run(Watcher(), matches(RICH)).strategy.results
    assert (result.home_goals, result.home_shots, result.outcome) == (7, 17, "home")
    assert math.isnan(result.home_corners)
    assert result.closing.home == pytest.approx(0.56, abs=0.01)


def test_a_fixture_gives_each_market_and_source():
    lines = {"B365>2.5": 1.8, "B365<2.5": 2.0, "AHh": -0.75, "B365AHH": 1.9, "B365AHA": 1.95}
    (fixture,) = run(Watcher(), matches(RICH | lines), odds="B365").strategy.fixtures
    assert (fixture.totals, fixture.handicap) == ((2.5, 1.8, 2.0), (-0.75, 1.9, 1.95))
    assert (fixture.prices("ps").home, fixture.prices("WH")) == (2.1, None)
    assert fixture.price("draw-or-away") == pytest.approx(1 / (1 / 3.5 + 1 / 4))
    assert (fixture.price("under"), sum(fixture.fair("sharp"))) == (2.0, pytest.approx(1))
    with pytest.raises(BacktestError, match='Did you mean "B365"'):
        fixture.prices("B356")


def test_an_exception_names_the_fixture_and_the_users_line():
    class Broken(Strategy):
        def on_fixture(self, fixture):
            yield Bet("home", probability=1 / (fixture.home == "Home 00"))

    line = Broken.on_fixture.__code__.co_firstlineno + 1
    place = rf"Home 01 v Away 01 on 2023-08-05 \(test_strategy.py, line {line}"
    with pytest.raises(BacktestError, match=place) as stopped:
        run(Broken(), matches(WON, WON))
    assert isinstance(stopped.value.__cause__, ZeroDivisionError)


@pytest.mark.parametrize(
    ("say", "message"),
    [
        (lambda _: Forecast("home", (0.37, 0.70, -0.07)), "not probabilities"),
        (lambda _: Forecast("home", (0.5, math.nan, 0.5)), "not probabilities"),
        (lambda _: Forecast("home", (0.5, 0.5, 0.5)), "not probabilities"),
        (lambda _: Bet("home", probability=math.nan), "from 0 to 1"),
        (lambda _: Bet("home", probability=55), "from 0 to 1"),
        (lambda _: Bet("home", weight=-1), "weight"),
        (lambda _: Bet("over", line=2.3), "quarters"),
        (lambda _: Bet("home", odds="5/2"), "decimal price"),
        (lambda _: Bet("home", odds=math.nan), "decimal price"),
        (lambda _: Bet("hom"), 'Did you mean "home"'),
    ],
)
def test_impossible_bets_and_forecasts_are_refused_naming_the_fixture(say, message):
    with pytest.raises(BacktestError, match=f"Home 00 v Away 00.*{message}"):
        run(Reads(read=say), matches(WON))


def test_every_run_starts_fresh_even_with_state_on_the_class():
    class Remembers(Strategy):
        winners = set()

        def on_result(self, result):
            self.winners.add(result.home)

        def on_fixture(self, fixture):
            return Bet("home") if fixture.home in self.winners else None

    strategy, played = Remembers(), weekly(WON, {"HomeTeam": "Home 00"})
    assert [result.bets for result in compare([strategy, strategy, Remembers], played)] == [1, 1, 1]


def test_on_slate_can_back_the_best_of_a_weekend():
    class Longest(Strategy):
        def on_slate(self, fixtures):
            yield max(fixtures, key=lambda fixture: fixture.odds.home), Bet("home")

    assert list(run(Longest(), matches(WON, {"B365H": 2.2}, WON)).ledger["home"]) == ["Home 01"]


def test_a_fixture_cannot_be_bet_once_its_slate_has_gone():
    class Late(Watcher):
        def on_slate(self, fixtures):
            self.fixtures += fixtures
            yield self.fixtures[0], Bet("home")

    with pytest.raises(BacktestError, match=r"Home 00.*not on offer"):
        run(Late(), weekly(WON, WON))


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"on_fixture": lambda self, fixture: ["home"]}, "str where a Bet is due"),
        ({"on_slate": lambda self, fixtures: [Bet("home")]}, "must yield pairs"),
        ({"forecast": lambda self, fixture: "home"}, "must return a Forecast"),
        ({"on_fixtures": lambda self, fixture: None}, 'Did you mean "on_fixture"'),
        ({"on_fixture": lambda *_: None, "on_result": lambda *_: (yield)}, "must not yield"),
        ({}, "needs a method on_fixture"),
    ],
)
def test_a_misshapen_strategy_is_told_what_to_change(members, message):
    with pytest.raises(BacktestError, match=message):
        run(type("Mine", (Strategy,), members), matches(WON))


def test_a_mistyped_parameter_or_setting_gets_a_suggestion():
    with pytest.raises(BacktestError, match='Did you mean "read"'):
        Reads(raed=1)
    with pytest.raises(BacktestError, match='Did you mean "bank"'):
        run(always(), matches(WON), bnak=5)


def test_a_rules_accuracy_is_its_bets_beside_the_favourites():
    result = run("draw", matches(WON, WON, DREW, LOST))
    assert (result.accuracy, result.market_accuracy) == (0.25, 0.5)


def test_forecasts_are_scored_bet_on_or_not_and_the_market_on_the_same_question():
    class NotHome(Strategy):
        def forecast(self, fixture):
            return Forecast(probabilities={"home": 0.4, "draw-or-away": 0.6})

    result = run(NotHome(), matches(WON, DREW, LOST, LOST | {"B365H": None}))
    assert (result.bets, result.accuracy, result.rps) == (0, 0.75, None)
    assert result.market_accuracy == pytest.approx(2 / 3)


def test_the_seed_decides_the_random_strategy():
    league = simulate(seasons=1)
    first, again, other = (run("random", league, seed=seed).profit for seed in (1, 1, 2))
    assert first == again != other


def test_state_kept_through_the_class_name_never_reaches_a_second_run():
    class Counts(Strategy):
        seen = []

        def on_result(self, result):
            Counts.seen.append(result.home)

        def on_fixture(self, fixture):
            return None if Counts.seen else Bet("home")

    played = weekly(WON, WON)
    first = run(Counts(), played)
    assert (first.bets, len(Counts.seen)) == (1, 2)
    assert "It changed Counts.seen on the class" in first.notes[0]
    with pytest.raises(BacktestError, match=r"Reach it as self\.seen"):
        run(Counts(), played)
    Counts.seen.clear()
    assert run(Counts(), played).bets == 1


def test_each_run_on_the_same_matches_has_its_own_features():
    class Keeps(Strategy):
        def on_fixture(self, fixture):
            self.last = fixture

    league, lists = simulate(seasons=1), (["elo_gap"], ["elo_gap"], ["place_home"], ["elo_gap"])
    kept = [run(Keeps(features=each), league).strategy.last for each in lists]
    assert [list(fixture.features) for fixture in kept] == list(lists)
    assert kept[0].features == kept[1].features == kept[3].features

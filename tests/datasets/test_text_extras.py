"""Extra columns of text."""

import numpy as np
import pytest

from backtester import BacktestError, Strategy, discover, feature_table, load, picks, run, simulate
from backtester.errors import NotKnownError

GAMES = simulate(seasons=2, seed=1).to_frame()[["date", "home", "away", "home_goals", "away_goals"]]
GAMES = GAMES.assign(odds_home=2.0, odds_draw=3.5, odds_away=4.0)
KEYS, LEAD = GAMES[["date", "home", "away"]], GAMES.home_goals - GAMES.away_goals
WEATHER = np.resize(["Rain", "dry", "rain", ""], len(GAMES))
WET = "back home if weather == 'rain'"


def loaded(known=None, **columns):
    return load(GAMES, extra=KEYS.assign(**columns), known=known)


def test_text_is_compared_in_any_case_and_missing_text_is_no_bet():
    data = loaded("at-offer", weather=WEATHER)
    tests = ("== 'rain'", "!= 'rain'", "in ('dry', 'rain')")
    assert [run(f"back home if weather {test}", data).bets for test in tests] == [380, 190, 570]
    assert set(feature_table(data, "weather").weather) == {"Rain", "dry", ""}


def test_text_is_known_only_after_the_match_unless_told_otherwise():
    with pytest.raises(NotKnownError, match="--known weather=at-offer"):
        run(WET, loaded(weather=WEATHER))
    with pytest.raises(NotKnownError, match="--closing"):
        run(WET, loaded("at-kickoff", weather=WEATHER))
    with pytest.raises(BacktestError, match="text, so it has no average"):
        run("back home if past_weather > 0", loaded(weather=WEATHER))


def test_text_with_times_is_missing_until_its_time():
    posted = GAMES.date - np.where(GAMES.index < 100, 9, 0).astype("timedelta64[D]")
    assert run(WET, loaded({"weather": "posted"}, weather=WEATHER, posted=posted)).bets == 50


def test_a_result_shows_its_text():
    seen = set()

    class Reader(Strategy):
        def on_result(self, result):
            seen.add(result.extras["weather"])

        def on_fixture(self, fixture):
            return ()

    run(Reader, loaded(weather=WEATHER))
    assert seen == {"Rain", "dry", ""}


@pytest.mark.parametrize(
    "texts",
    [
        np.select([LEAD > 0, LEAD < 0], ["H", "A"], "D"),
        np.select([LEAD > 0, LEAD < 0], [GAMES.home + " won", GAMES.away + " won"], "level"),
        np.where(GAMES.home_goals + GAMES.away_goals > 2, "many", "few"),
        [f"Match {n} ended {g.home_goals:.0f}-{g.away_goals:.0f}" for n, g in GAMES.iterrows()],
    ],
)
def test_a_blanket_option_does_not_reach_text_that_restates_the_result(texts):
    data = loaded("at-offer", story=texts, weather=WEATHER)
    assert {n: e.known for n, e in data.extras.items()} == {"story": "after", "weather": "at-offer"}
    assert any('"story" restates the results' in notice for notice in data.notices)
    assert loaded({"story": "at-offer"}, story=texts).extras["story"].known == "at-offer"


def test_a_heading_for_the_result_is_enough():
    assert loaded("at-offer", winner=WEATHER).extras["winner"].known == "after"


def test_two_files_share_their_labels():
    files = [KEYS[:1].assign(weather="dry"), KEYS[1:3].assign(weather=["rain", "Dry"])]
    table = feature_table(load(GAMES, extra=files, known="at-offer"), "weather")
    assert sorted(table.weather[table.weather != ""]) == ["dry", "dry", "rain"]


def test_text_that_disagrees_is_left_out_unless_it_was_asked_for():
    twice = KEYS.iloc[[0, 0]].assign(x=1, remark=["wet", "windy"])
    data = load(GAMES, extra=twice)
    assert list(data.extras) == ["x"]
    assert any('"remark" is left out' in notice for notice in data.notices)
    with pytest.raises(BacktestError, match="not the only remark"):
        load(GAMES, extra=twice, known={"remark": "at-offer"})


def test_text_reaches_the_coming_fixtures():
    coming = GAMES[-2:].drop(columns=["home_goals", "away_goals"])
    news, now = KEYS[-2:].assign(weather=["dry", "rain"]), coming.date.min().normalize()
    (pick,) = picks(WET, load(GAMES[:-10]), coming, as_of=now, extra=news, known="at-offer")
    assert pick.home == GAMES.home.iloc[-1]


def test_a_search_takes_the_text_that_is_known_in_time():
    wet = np.where((LEAD > 0) & (GAMES.index % 2 == 0), "rain", np.where(LEAD < 0, "", "dry"))
    data = loaded({"weather": "at-offer"}, weather=wet, report=WEATHER)
    found = discover(data, selections="home", conditions=1, min_bets=30)
    assert 'weather == "rain"' in str(found)

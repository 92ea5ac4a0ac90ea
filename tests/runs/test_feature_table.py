import io

import pandas as pd
import polars as pl
import pytest

from backtester import BacktestError, Feature, feature_table, load, picks, run, simulate
from tests.small import LOST, WON, Watcher, frame, weekly

MINE = """
from backtester import Feature

class Seen(Feature):
    names = ("=seen",)
    count = 0

    def on_result(self, result):
        print("noise")
        self.count += 1

    def value(self, fixture):
        return -self.count or None
"""


@pytest.mark.parametrize("terms", [{}, {"odds": "max", "closing": True}, {"at": "24h"}])
def test_a_row_is_what_a_strategy_is_shown(terms):
    league, features = simulate(seasons=2, teams=6), ["elo_gap", "form_scored_home(3)"]
    terms = terms | {"seasons": int(league.season.max())}
    table = feature_table(league, features, **terms).set_index(["home", "away"])
    fixtures = run(Watcher(features=features), league, **terms).strategy.fixtures
    assert len(table) == len(fixtures) == 30
    for f in fixtures:
        row = table.loc[f.home, f.away]
        shown = [*f.odds, *(f.features[name] for name in features)]
        assert row[["odds_home", "odds_draw", "odds_away", *features]].tolist() == shown


def test_it_says_when_each_match_was_offered_and_its_result_known():
    table = feature_table(weekly(LOST, {"FTHG": None, "FTAG": None}), "odds_home")
    assert " ".join(table) == (
        "date league season home away offered odds_home odds_draw odds_away "
        "home_goals away_goals result_known"
    )
    played, coming = table.itertuples()
    assert (played.offered, played.date, played.result_known) == tuple(
        pd.to_datetime(["2023-08-04", "2023-08-05", "2023-08-06"])
    )
    assert (played.home_goals, played.away_goals) == (1, 2)
    assert pd.isna([coming.home_goals, coming.result_known]).all()


def test_a_feature_cannot_take_the_place_of_the_score():
    class HomeGoals(Feature):
        def value(self, fixture):
            return 1

    with pytest.raises(BacktestError, match="another name"):
        feature_table(weekly(WON), HomeGoals)


@pytest.fixture
def command(backtest, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame({"HomeTeam": "=1+1, Köln"}, {"Date": "12/08/2023"}).to_csv("data.csv", index=False)
    (tmp_path / "mine.py").write_text(MINE)
    return lambda *more, **how: backtest(
        "feature-table", "mine.py", "--data=data.csv", *more, **how
    )


def test_the_command_writes_csv_in_which_text_stays_text_and_parquet_as_it_is(command, tmp_path):
    printed = command().out
    table = pd.read_csv(io.StringIO(printed))
    assert (table["home"][0], table["date"][0]) == ("'=1+1, Köln", "2023-08-05")
    assert table["'=seen"].fillna(0).tolist() == [0, -1]
    command("--output=out.csv")
    assert (tmp_path / "out.csv").read_text(encoding="utf-8") == printed
    command("--output=out.PARQUET")
    stored = pl.read_parquet("out.PARQUET")
    assert (stored["home"][0], stored["=seen"].to_list()) == ("=1+1, Köln", [None, -1])


def test_the_command_replaces_only_its_own_file(command, tmp_path):
    before = (tmp_path / "data.csv").read_bytes()
    assert "--force" in command("--output=data.csv", status=1).err
    assert (tmp_path / "data.csv").read_bytes() == before
    command("--output=out.csv")
    command("--output=out.csv", "elo_gap")
    assert "elo_gap" in (tmp_path / "out.csv").read_text(encoding="utf-8")
    assert ".parquet" in command("--output=out.xlsx", status=1).err


FEATURES = ["elo_gap", "form_scored_home(3)", "odds_over"]


def test_as_of_a_day_the_table_ends_with_that_weekend_and_knows_no_later_result():
    league = simulate(seasons=2, teams=6)
    whole = feature_table(league, FEATURES)
    now = whole["offered"].iloc[45]
    table = feature_table(league, FEATURES, as_of=now.ceil("D"))
    before = ["date", "home", "away", "odds_home", *FEATURES]
    pd.testing.assert_frame_equal(table[before], whole[before][whole["offered"] <= now])
    assert (table["home_goals"].isna() == (table["offered"] >= now)).all()
    coming = picks("home", league, as_of=now.ceil("D")).to_frame()
    assert list(coming["home"]) == list(table["home"][table["home_goals"].isna()])


def test_fixtures_from_a_file_get_the_features_that_the_backtest_will_give_them():
    rows = simulate(seasons=2, teams=6).to_frame()
    whole = feature_table(load(rows), FEATURES)
    now = whole["offered"].iloc[45]
    fixtures = rows[whole["offered"] == now].replace({rows["home"][45]: "Misspelt"})
    history, terms = load(rows[whole["offered"] < now]), {"as_of": now.ceil("D")}
    with pytest.warns(UserWarning, match='"Misspelt" is not in the history'):
        lacking = feature_table(history, FEATURES, fixtures=fixtures, **terms)
    aliases = {"Misspelt": rows["home"][45]}
    table = feature_table(history, FEATURES, fixtures=fixtures, aliases=aliases, **terms)
    assert len(table) == len(lacking) + 1 == len(history) + len(fixtures)
    pd.testing.assert_frame_equal(table[FEATURES], whole[FEATURES][: len(table)])


def test_a_dict_gives_the_features_their_headings():
    league = simulate(seasons=1, teams=4)
    table = feature_table(league, {"best": 'odds_home("max")', "price": "odds_home"})
    assert list(table)[6:-3] == ["odds_home", "odds_draw", "odds_away", "best", "price"]
    assert table["best"].equals(feature_table(league, odds="max")["odds_home"])
    assert list(feature_table(league, {0: "elo_gap", "self": "elo_gap"}))[9:-3] == [0, "self"]
    with pytest.raises(BacktestError, match="new heading"):
        feature_table(league, {"home_goals": "elo_gap"})


def test_keywords_for_fixtures_are_checked():
    with pytest.raises(BacktestError, match="as_of"):
        feature_table(weekly(WON), asof="2023-08-01")
    with pytest.raises(BacktestError, match="give fixtures"):
        feature_table(weekly(WON), zone="UTC")


def test_the_command_ends_with_the_coming_fixtures(backtest):
    table = pd.read_csv(io.StringIO(backtest("feature-table", "elo_gap", "--demo", "--coming").out))
    coming = table[table["home_goals"].isna()]
    assert list(coming["home"]) == list(picks("home", simulate()).to_frame()["home"])
    assert coming["elo_gap"].notna().all()

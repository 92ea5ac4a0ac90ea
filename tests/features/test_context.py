"""The hour, the referee, the league's means and its table, against figures worked out by hand."""

import csv
from itertools import cycle, islice

import numpy as np
import pandas as pd
import pytest

from backtester import BacktestError, Bet, Strategy, compare, feature_table, load, picks, run
from backtester.reports.export import write_bets
from tests.features.test_records import values
from tests.small import frame, matches, weekly

nan = np.nan


def same(found, expected):
    np.testing.assert_allclose(found, expected)


def one(data, feature, **terms):
    return values(data, feature, **terms)[feature]


def rounds(clubs):
    """The rounds in which all the clubs meet once."""
    order = list(range(clubs))
    for _ in range(clubs - 1):
        yield [(order[n], order[-1 - n]) for n in range(clubs // 2)]
        order = [order[0], order[-1], *order[1:-1]]


def season(year, clubs, length):
    """A round each Saturday, in which the club with the lower number wins."""
    days = pd.date_range(f"{year}-08-01", periods=length, freq="W-SAT").strftime("%d/%m/%Y")
    return [
        {"Date": day, "HomeTeam": f"C{h}", "AwayTeam": f"C{a}", "FTHG": int(h < a) * 2, "FTAG": 1}
        for day, games in zip(days, islice(cycle(rounds(clubs)), length), strict=True)
        for h, a in games
    ]


def test_the_hour_is_whole_and_missing_without_a_time():
    same(one(weekly({"Time": "17:30"}, {"Time": "12:00"}, {}), "hour"), [17, 12, nan])


def test_the_month_is_a_feature_as_well_as_a_word_of_rules():
    days = ("31/12/2022", "01/01/2023", "12/08/2023")
    same(one(weekly(*({"Date": day} for day in days)), "month"), [12, 1, 8])


def test_red_cards_have_a_form_and_a_last_count():
    game = {"HomeTeam": "A", "AwayTeam": "B"}
    data = weekly(*(game | {"HR": red, "AR": 0} for red in (2, 1, 0)))
    same(one(data, "form_red_cards_home(2)"), [nan, nan, 1.5])
    same(one(data, "last_red_cards_against_away"), [nan, 2, 1])


def test_a_leagues_means_need_ten_results_and_start_afresh_each_season():
    data = weekly(*({"FTHG": n % 4, "FTAG": 1, "Season": 2023 + n // 11} for n in range(12)))
    expected = {"goals": 2.3, "home_goals": 1.3, "draw_share": 0.3, "away_win_share": 0.3}
    for name, mean in (expected | {"over_share": 0.4, "over_share(3.5)": 0.2}).items():
        same(one(data, f"league_{name}"), [*[nan] * 10, mean, nan])
    same(one(data, "league_matches"), [*range(11), 0])


def refereed(*names):
    cards = ({"HY": n, "AY": 1, "HR": 0, "AR": 0} for n in range(len(names)))
    return weekly(*({"Referee": name} | each for name, each in zip(names, cards, strict=True)))


def test_a_referees_means_are_of_his_own_earlier_matches():
    data = refereed("Dean", "Webb", "DEAN", "", "Dean", "Dean", "Dean", "Dean", "")
    same(one(data, "referee_matches"), [0, 0, 1, nan, 2, 3, 4, 5, nan])
    same(one(data, "referee_cards"), [*[nan] * 7, 4.4, nan])
    same(one(data, "referee_home_cards(2)"), [nan, nan, nan, nan, 1, 3, 4.5, 5.5, nan])


def test_a_referee_keeps_his_record_within_a_country():
    data = weekly(*({"Div": league, "Referee": "Dean"} for league in ("E1", "SC0", "E0")))
    same(one(data, "referee_matches"), [0, 0, 1])


def test_a_referee_is_not_known_before_the_third_day():
    priced = ({"Referee": "Dean", "odds_time": f"2023-08-{day} 09:00"} for day in ("02", "08"))
    data = weekly(*priced)  # three days and four days before its matches
    same(one(data, "referee_matches"), [0, nan])
    assert list(feature_table(data, "referee").referee) == ["Dean", ""]


@pytest.mark.parametrize(
    ("condition", "referees"),
    [
        ("referee == 'm dean'", ["M Dean"]),
        ("referee != 'M Dean'", ["H Webb"]),
        ("referee in ('M Dean', 'H Webb')", ["M Dean", "H Webb"]),
    ],
)
def test_a_rule_names_referees_and_skips_a_match_without_one(condition, referees):
    result = run(f"back home if {condition}", refereed("M Dean", "", "H Webb"))
    assert list(result.ledger.referee) == referees


def test_data_without_referees_say_so():
    assert 'no referee "Dean"' in " ".join(run("back home if referee == 'Dean'", matches({})).notes)


def test_the_referee_is_text_in_a_class_a_table_and_the_file_of_bets(tmp_path):
    class Follower(Strategy):
        features = ["referee"]

        def on_fixture(self, fixture):
            if fixture.features["referee"] in ("Webb", ""):
                yield Bet("home")

    data = refereed("Dean", "", "Webb")
    assert list(feature_table(data, "referee").referee) == ["Dean", "", "Webb"]
    write_bets(compare(Follower, data), path := tmp_path / "bets.csv")
    assert [row["referee"] for row in csv.DictReader(path.read_text().splitlines())] == ["", "Webb"]


def test_a_model_refuses_text():
    with pytest.raises(BacktestError, match='"referee" is text'):
        run("svm:features=+referee", refereed("Dean", "Webb"))


def test_the_size_is_last_seasons_until_three_rounds_are_known():
    data = matches(*season(2021, 6, 5), *season(2022, 4, 6), *season(2023, 8, 2))
    expected = [*[nan] * 9, *[6] * 6, *[6] * 6, *[4] * 6, *[4] * 4, *[8] * 4]
    same(one(data, "league_size"), expected)


def test_a_guest_in_a_play_off_does_not_add_to_the_size():
    play_off = {"Date": "28/05/2022", "HomeTeam": "C3", "AwayTeam": "Guest"}
    data = matches(*season(2021, 4, 12), play_off, *season(2022, 4, 1))
    assert one(data, "league_size")[-1] == 4


@pytest.mark.parametrize(
    ("earlier", "clubs", "length"),
    [
        ([], 16, 30),
        ([], 12, nan),
        ([(12, 38)], 12, 38),  # a split season
        ([(12, 38), (12, 29)], 12, 38),  # then one that was cut short
        ([(20, 27)], 20, 38),
        ([(20, 34), (20, 34)], 20, 34),
        ([(10, 36)], 8, 28),
        ([(10, 36), (12, 38)], 12, 38),
    ],
)
def test_games_left_follow_the_leagues_last_seasons(earlier, clubs, length):
    past = (row for n, each in enumerate(earlier) for row in season(2020 + n, *each))
    data = matches(*past, *season(2020 + len(earlier), clubs, 5))
    same(one(data, "games_left_away")[-1], length - 4)


def test_games_left_are_missing_once_a_season_runs_longer_than_the_last():
    data = matches(*season(2021, 4, 6), *season(2022, 4, 7))
    same(one(data, "games_left_home")[12::2], [6, 5, 4, 3, 2, 1, nan])


def test_points_from_the_top_and_from_safety():
    last = [
        {"Date": "05/03/2022", "HomeTeam": f"C{h}", "AwayTeam": f"C{h + 3}"} for h in range(3)
    ]  # by then the clubs have 15, 12, 9, 6, 3 and 0 points
    data = matches(*season(2021, 6, 5), *last)

    def of_clubs(feature):
        return [n for side in ("home", "away") for n in one(data, feature.format(side))[-3:]]

    assert of_clubs("points_from_top_{}") == [0, 3, 6, 9, 12, 15]
    assert of_clubs("points_from_safety_{}") == [-9, -6, -3, 3, 6, 9]
    assert of_clubs("points_from_safety_{}(1)") == [-15, -12, -9, -6, -3, 3]
    assert np.isnan(of_clubs("points_from_safety_{}(6)")).all()
    with pytest.raises(BacktestError, match="places that go down"):
        of_clubs("points_from_safety_{}(0)")


@pytest.mark.parametrize("week", [0, 1, 3, 9])
def test_picks_from_one_fixture_see_what_the_backtest_saw(week):
    names = ["league_size", "games_left_home", "points_from_top_home", "points_from_safety_away"]
    names += ["league_goals", "referee_goals", "referee", "hour"]
    seen = {}

    class Watcher(Strategy):
        features = names

        def on_fixture(self, fixture):
            seen.setdefault((str(fixture.date), fixture.home), []).append(repr(fixture.features))
            yield Bet("home")

    rows = frame(*season(2021, 8, 14), *season(2022, 6, 10)).assign(Time="15:00")
    rows["Referee"] = ["Dean", "Webb"] * (len(rows) // 2)
    rows["Season"] = rows.Date.str[-4:]
    known = 56 + 3 * week
    coming, day = rows[known : known + 1], pd.to_datetime(rows.Date[known], dayfirst=True)
    run(Watcher, load(rows))
    fixtures = coming.drop(columns=["FTHG", "FTAG"])
    picks(Watcher, load(rows[:known]), fixtures, as_of=day.date() - pd.Timedelta(days=1))
    in_backtest, *_, in_picks = seen[str(day.date()), coming.HomeTeam[known]]
    assert in_picks == in_backtest

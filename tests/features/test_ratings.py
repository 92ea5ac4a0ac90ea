import datetime as dt
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backtester import load, simulate
from backtester.engine.features import feature_column, feature_values
from backtester.features.feature import built_in_features
from backtester.features.ratings import Elo, Pi
from backtester.features.result_index import ResultIndex
from backtester.learning.loops import Loop
from backtester.market.offers import Offers
from tests.small import weekly

GAPS = [f"{name}_gap" for name in ("elo", "pi", "massey", "colley", "mhits", "accurate")]
GAPS += ["strength_gap", "rated_goals_gap"]
RATED = [name for name, kind in built_in_features().items() if not kind.pattern]


def values(matches, *features):
    names, table = feature_values(Offers.of(matches), features)
    return pd.concat([matches.to_frame(), pd.DataFrame(table, columns=names)], axis=1)


def game(home, away, home_goals=None, away_goals=None, **more):
    sides = {"HomeTeam": f"Club {home}", "AwayTeam": f"Club {away}"}
    return sides | {"FTHG": home_goals, "FTAG": away_goals} | more


@pytest.mark.parametrize(
    ("feature", "answer"),
    [
        ("massey_home", "massey"),
        ("colley_home", "colley"),
        ("mhits_home", "offence_defence_eps_0_001_mean_1"),
        ("elo_home", "elo_K20_home100"),
        ("pi_home", "pi_home"),
        ("pi_away", "pi_away"),
    ],
)
def test_ratings_match_a_separate_implementation(formulas, feature, answer):
    games = [game(*row) for row in formulas["ratings"]["games_home_away_hg_ag"]]
    probes = [game(n, 9) if feature.endswith("home") else game(9, n) for n in range(4)]
    found = values(weekly(*games, *probes), feature)[feature][-4:]
    assert list(found) == pytest.approx(formulas["ratings"][answer], abs=1e-8)


def test_accurate_matches_a_separate_implementation(formulas):
    known = formulas["ratings"]["accurate"]
    counts = dict(zip(("HS", "AS", "HST", "AST"), known["shots"] + known["on_target"], strict=True))
    matches = weekly(game(0, 1, *known["score"], **counts), game(0, 1))
    last = values(matches, "accurate_home", "accurate_away").iloc[-1]
    assert [last.accurate_home, last.accurate_away] == pytest.approx(known["change"])


@pytest.mark.parametrize(
    ("feature", "expected"),
    [
        ("elo_home", 1500 + 20 * (1 - 1 / (1 + 10**-0.25))),
        ("pi_home", 0.105 * np.log10(5)),
        ("pi_away", -0.105 * np.log10(5)),
        ("massey_gap", 4),
        ("colley_home", 0.625),
        ("accurate_gap", 4),  # no shots were counted, so each side moves by the root of 4
        ("form_points_home", (3 + 5 * 1.35) / 6),
        ("form_conceded_away", (4 + 5 * 1.3) / 6),
    ],
)
def test_one_win_by_four_goals(feature, expected):
    found = values(weekly(game(0, 1, 4, 0), game(0, 1)), feature)[feature]
    assert found.iloc[-1] == pytest.approx(expected)


def test_shots_move_attack_and_defence_by_a_share_of_the_error():
    games = game(0, 1, 0, 0, HS=10, AS=10), game(2, 3, 0, 0, HS=30, AS=10), game(2, 3)
    found = values(weekly(*games), "rated_shots_home", "rated_shots_away", "rated_corners_gap")
    assert np.isnan(found.rated_shots_home[0])
    assert (found.rated_shots_home[2], found.rated_shots_away[2]) == (20 + 2 * 0.05 * 20, 10)
    assert found.rated_corners_gap.isna().all()


def test_a_count_that_the_files_have_dropped_goes_missing():
    matches = weekly(game(0, 1, 0, 0, HS=10, AS=10), *[game(0, 1, 1, 0)] * 55)
    found = values(matches, "rated_shots_gap").rated_shots_gap
    assert found[1] == 0
    assert np.isnan(found.iloc[-1])


def season(league, year, clubs):
    """Everybody meets twice, and the club that is listed earlier wins 1-0."""
    pairs = [(h, a) for h in range(len(clubs)) for a in range(len(clubs)) if h != a]
    return [
        {
            "Div": league,
            "Date": (dt.date(year, 8, 10) + dt.timedelta(days=7 * week)).strftime("%d/%m/%Y"),
            "HomeTeam": clubs[h],
            "AwayTeam": clubs[a],
            "FTHG": int(a > h),
            "FTAG": int(h > a),
        }
        for week, (h, a) in enumerate(pairs)
    ]


def opening_gap(feature, *seasons, club):
    """The gap at a club's first match of the last season that is given."""
    found = values(load(pd.DataFrame([row for rows in seasons for row in rows])), feature)
    found = found[(found.league == seasons[-1][0]["Div"]) & (found.season == found.season.max())]
    assert found.home.iloc[0] == club
    return found[feature].iloc[0]


@pytest.mark.parametrize("feature", GAPS)
@pytest.mark.parametrize(("upper", "lower"), [("E0", "E1"), ("Top flight", "Second tier")])
def test_a_relegated_club_starts_strong_and_a_promoted_one_weak(feature, upper, lower):
    before = season(upper, 2020, "ABCDE"), season(lower, 2020, "VWXYZ")
    relegated = opening_gap(feature, *before, season(lower, 2021, "EXWYZ"), club="E")
    promoted = opening_gap(feature, *before, season(upper, 2021, "VCABD"), club="V")
    assert relegated > 0 > promoted


@pytest.mark.parametrize("feature", GAPS)
def test_what_a_club_did_in_its_old_division_follows_it(feature):
    before = season("E0", 2020, "ABCDE"), season("E1", 2020, "VWXYZ")
    champion = opening_gap(feature, *before, season("E0", 2021, "VCABD"), club="V")
    third = opening_gap(feature, *before, season("E0", 2021, "XCABD"), club="X")
    assert champion > third


@pytest.mark.parametrize("feature", [*GAPS, "rate_home", "form_points_home"])
def test_a_club_of_the_same_name_in_another_country_is_another_club(feature):
    own = season("E0", 2020, "ABCDE"), season("E0", 2021, "VCABD")
    abroad = season("P1", 2020, "VWXYZ")
    assert opening_gap(feature, abroad, *own, club="V") == opening_gap(feature, *own, club="V")


@pytest.mark.parametrize("feature", GAPS)
def test_a_club_never_seen_starts_below_the_middle_of_a_top_division(feature):
    seasons = season("E0", 2020, "ABCDE"), season("E0", 2021, "NCABD")
    assert opening_gap(feature, *seasons, club="N") < 0


def test_in_a_middle_division_alone_a_club_returns_the_way_that_it_left():
    before = season("E2", 2019, "ABCDE"), season("E2", 2020, "MBCDN")
    from_above = opening_gap("elo_gap", *before, season("E2", 2021, "ACBDM"), club="A")
    from_below = opening_gap("elo_gap", *before, season("E2", 2021, "ECBDM"), club="E")
    assert from_above > 0 > from_below


@pytest.fixture(scope="module")
def league():
    return simulate(seasons=3, teams=14, seed=1)


def test_every_rating_follows_the_true_strengths(league):
    gaps = [*GAPS, "closing_gap", "rated_shots_gap", "rated_shots_on_target_gap", "market_lean"]
    late = league.season > league.season.min()
    truth = (league.truth[:, 0] - league.truth[:, 2])[late]
    found = values(league, *gaps)[late]
    assert [gap for gap in gaps if not np.corrcoef(found[gap], truth)[0, 1] > 0.55] == []


def test_strength_is_the_better_for_statistics_and_does_without_them(league):
    truth = league.truth[:, 0] - league.truth[:, 2]
    with_them, without = (
        np.corrcoef(values(matches, "strength_gap").strength_gap, truth)[0, 1]
        for matches in (league, replace(league, table=league.table.without(league.statistics)))
    )
    assert with_them > without > 0.55


def test_closing_ratings_need_some_prices_and_fall_back_on_early_ones(league):
    early = {key: league.quotes[key] for key in league.quotes if key[1:] == ("1x2", "pre-match")}
    assert values(replace(league, quotes=early), "closing_gap").closing_gap[20:].notna().all()
    assert values(replace(league, quotes={}), "closing_gap").closing_gap.isna().all()


def test_a_sharp_price_with_more_margin_than_the_average_is_left_out():
    average = {"AvgH": 2.0, "AvgD": 3.5, "AvgA": 4.0}
    tight, wide = ({"BFEH": home, "BFED": 3.6, "BFEA": 4.1} for home in (2.1, 1.7))
    found = values(weekly(average | tight, average | wide), "sharp_lean")
    assert list(found.sharp_lean.isna()) == [False, True]


@settings(max_examples=15)
@given(st.lists(st.tuples(*[st.integers(0, 4)] * 2, *[st.integers(0, 30)] * 2), max_size=60))
def test_no_run_of_scores_makes_a_rating_infinite_or_missing(games):
    rows = [game(home, (home + 1 + step) % 6, *goals) for home, step, *goals in games]
    wanted = [*GAPS[:-1], "rate_home", "rate_rho", "closing_gap"]
    found = values(weekly(game(0, 1, 0, 0), *rows, game(0, 7)), *wanted)
    assert np.isfinite(found[wanted][1:].to_numpy()).all()


def test_later_matches_change_no_earlier_value():
    matches = simulate(leagues=2, seasons=2, teams=6)
    offered = Offers.of(matches).clock.offered
    early = offered <= offered[len(matches) * 2 // 3]
    whole, cut = (values(m, *RATED)[RATED].to_numpy() for m in (matches, matches.where(early)))
    np.testing.assert_array_equal(whole[early], cut)


def test_compiled_loops_give_the_same_digits_as_interpreted_ones(monkeypatch):
    matches = simulate(leagues=2, seasons=2, teams=6)
    matches = matches.with_columns(neutral=np.arange(len(matches)) % 5 == 0)
    interpreted = values(matches, *RATED)
    monkeypatch.setattr(Loop, "for_size", lambda self, size: self._compiled)
    pd.testing.assert_frame_equal(values(replace(matches), *RATED), interpreted, check_exact=True)


def test_a_listed_instance_has_its_own_settings():
    matches = weekly(game(0, 1, 4, 0), game(0, 1))
    found = values(matches, Elo(k=30), Pi(rate=0.05)).iloc[-1]
    assert found.elo_home == pytest.approx(1500 + 30 * (1 - 1 / (1 + 10**-0.25)))
    assert found.pi_home == pytest.approx(0.15 * np.log10(5))


def test_with_many_matches_only_the_table_is_kept(monkeypatch):
    matches, names = simulate(seasons=2, teams=6), ["closing_lean", "strength_gap", "sharp_draw"]
    usual = feature_values(Offers.of(replace(matches)), names)[1]
    monkeypatch.setattr("backtester.engine.features._MANY_MATCHES", 1)
    offers = Offers.of(matches)
    table = feature_values(offers, names)[1]
    np.testing.assert_array_equal(table, usual)
    assert np.shares_memory(feature_column(offers, "strength_gap"), table)
    assert offers.cached(ResultIndex, lambda: None) is None
    offers.forget(ResultIndex)
    home, away, gap = feature_values(offers, ["strength_home", "strength_away", names[1]])[1].T
    np.testing.assert_array_equal(home - away, gap)

import re
from dataclasses import replace
from html import unescape

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtester import BacktestError, compare, load, picks, run, saved_run, seal, simulate, validate
from backtester.explorer.bars import Bars
from backtester.explorer.draft import Condition
from backtester.explorer.explorer import Explorer, Request
from backtester.explorer.feature_list import entries, words_for
from backtester.features.feature import built_in_features
from backtester.runs.settings import Settings

LEAGUE = simulate(leagues=2, seasons=4, teams=10)
LAST = f"{LEAGUE.season.max()}-"
RULE = "back home if odds < 2.5 and elo_gap > 0"


def explorer_of(matches, sealed=LAST, **settings):
    explorer = Explorer(lambda: matches, Settings(**settings), picks)
    explorer.seal(Request(seasons=sealed))
    return explorer


@pytest.fixture
def explorer():
    return explorer_of(LEAGUE)


def text_of(html):
    return " ".join(unescape(re.sub("<[^>]*>", " ", html)).split())


def test_nothing_is_worked_out_before_the_offer_to_seal():
    explorer = Explorer(lambda: LEAGUE, Settings(), picks)
    assert "Seal the latest seasons" in explorer.page("")
    assert "Reload" in explorer.figures(Request())["error"]
    for action in (explorer.keep, explorer.picks, explorer.validate):
        with pytest.raises(BacktestError, match="Reload"):
            action(Request())
    assert run("back draw", LEAGUE).tried == 1


def test_the_offer_seals_or_is_declined_and_never_replaces_a_seal():
    assert "Your rule" in explorer_of(LEAGUE, sealed=None).page("")
    assert seal(demo=True) is None
    explorer_of(LEAGUE)
    assert (seal(demo=True), seal()) == (LAST, None)
    assert "Your rule" in explorer_of(LEAGUE, sealed="2090-").page("")
    assert seal(demo=True) == LAST


def test_one_season_cannot_be_sealed():
    assert "Your rule" in Explorer(lambda: simulate(seasons=1), Settings(), picks).page("")


def test_without_data_it_offers_the_simulated_league_and_finds_data_fetched_later():
    fetched = []
    explorer = Explorer(lambda: next(iter(fetched), None), Settings(), picks)
    assert re.search("simulated league.*backtest fetch", text_of(explorer.page("")))
    fetched.append(LEAGUE)
    assert "Seal the latest seasons" in explorer.page("")


@pytest.mark.parametrize("odds", ["avg", "max"])
def test_the_figures_are_those_of_run(odds):
    answer = explorer_of(LEAGUE, slippage="1%").figures(Request(RULE, odds))
    same = run(answer["rule"], LEAGUE, odds=odds, slippage="1%")
    assert f"{same.bets} " in (shown := text_of(answer["figures"]))
    assert f"{same.roi:+.1%} {same.clv:+.1%} {same.outlook:+.1%} {same.grade}" in shown
    assert answer["curves"][0]["amounts"][-1] == pytest.approx(same.profit, abs=0.01)
    for cell in same.grid("league", "season").itertuples():
        assert f"{cell.roi:+.1%} ({cell.bets})" in text_of(answer["grid"])


def test_nothing_shown_depends_on_the_sealed_results(tmp_path, monkeypatch):
    late = LEAGUE.season == LEAGUE.season.max()
    other = LEAGUE.with_columns(home_goals=np.where(late, 7, LEAGUE.home_goals))
    seen, request = [], Request(RULE, features=("place_home", "weekday"))
    for place, matches in enumerate((LEAGUE, other)):
        monkeypatch.setenv("BACKTESTER_HOME", str(tmp_path / str(place)))
        each = explorer_of(matches)
        actions = (each.figures, each.conditions, each.keep, each.cost)
        seen.append([each.page(""), *(action(request) for action in actions)])
    assert seen[0] == seen[1]


def test_every_bar_and_cell_counts_as_a_try_but_not_against_a_validation(explorer):
    explorer.figures(Request(RULE))
    assert run("back draw", LEAGUE).tried == 1 + 1 + 2 * 3
    html = explorer.conditions(Request(RULE))["html"]
    bars = html.count("--size")
    assert run("back away", LEAGUE).tried == 1 + 2 + 2 * 3 + 2 + bars
    assert validate(RULE, LEAGUE).tried == 1


def test_it_says_what_a_validation_spends_and_spends_nothing_by_saying(explorer):
    for _ in range(2):
        said = text_of(explorer.cost(Request(RULE))["html"])
        assert "180 sealed matches" in said and "one clean test" in said
    shown = text_of(explorer.validate(Request(RULE))["html"])
    assert saved_run(1).validation and saved_run(1).grade in shown
    assert shown in text_of(explorer.page(""))
    assert "have had 1 try already" in explorer.cost(Request("back draw"))["html"]


def test_seasons_that_were_explored_count_against_a_validation():
    (explorer := explorer_of(LEAGUE, sealed=None)).figures(Request(RULE))
    with pytest.raises(BacktestError, match="No seasons are sealed"):
        explorer.cost(Request(RULE))
    seal(LAST, demo=True)
    assert "have had 9 tries already" in explorer.cost(Request(RULE))["html"]
    assert validate(RULE, LEAGUE).tried == 10


@given(
    st.sampled_from(["back home", "back team", "lay outsider", "dutch home, draw"]),
    st.sampled_from(["odds", "elo_gap", "place_home", "form_points_away", "promoted_home"]),
    st.data(),
)
def test_any_place_of_the_handles_bets_what_the_bars_between_them_hold(bet, feature, data):
    found = Bars.of(Condition(feature), run(bet, LEAGUE))
    if found.handles:
        low = data.draw(st.integers(0, len(found.bars) - 1))
        high = data.draw(st.integers(low + 1, len(found.bars) - (low == 0)))
        ends = found.handles[0].texts[low], found.handles[1].texts[high]
        dragged = run(f"{bet} if {' and '.join(filter(None, ends))}", LEAGUE)
        assert dragged.bets == sum(bar.bets for bar in found.bars[low:high])
    assert found.without_value + sum(bar.bets for bar in found.bars) == run(bet, LEAGUE).bets


@pytest.mark.parametrize(
    "text", ["place_home <= 6", "place_home > 2.5", "odds > 1.234", "odds < 900", "elo_gap <= -3"]
)
def test_a_handle_stands_at_a_limit_that_was_typed(text):
    handles = Bars.of(Condition.of(text), run("back home", LEAGUE)).handles
    assert "".join(handle.texts[handle.place] for handle in handles) == text


@pytest.mark.parametrize(
    ("text", "chosen"),
    [
        ("weekday in ('sat', 'Sunday')", ['"Saturday"', '"Sunday"']),
        ("month in (2, 9)", ["2", "9"]),
        ("league != 'Nowhere'", ['"Nowhere"']),
    ],
)
def test_a_choice_that_was_typed_is_ticked_even_without_bets(text, chosen):
    bars = Bars.of(Condition.of(text), run("back home", LEAGUE)).bars
    assert [bar.literal for bar in bars if bar.is_chosen] == chosen


def test_each_ticked_value_bets_what_its_bar_holds():
    for feature in ("team", "month", "season", "league"):
        for bar in Bars.of(Condition(feature), run("back favourite", LEAGUE)).bars:
            assert run(f"back favourite if {feature} == {bar.literal}", LEAGUE).bets == bar.bets


def test_a_condition_that_cannot_be_dragged_has_a_bar_for_no_and_for_yes():
    text = "odds < 1.5 or odds > 4"
    found = Bars.of(Condition.of(text), run("back home", LEAGUE))
    assert [(bar.name, bar.literal) for bar in found.bars] == [("no", ""), ("yes", "")]
    assert found.bars[1].bets == run(f"back home if {text}", LEAGUE).bets


def test_a_rule_that_cannot_run_keeps_its_conditions_so_that_they_can_be_removed(explorer):
    answer = explorer.figures(Request("back team if place_team < 4", bet="back draw"))
    assert answer["rule"] == "back draw if place_team < 4"
    assert "needs a rule on a side" in answer["error"]
    assert 'data-feature="place_team"' in explorer.conditions(Request(answer["rule"]))["html"]
    mended = explorer.figures(Request(answer["rule"], condition=("place_team", "")))
    assert (mended["rule"], mended.get("error")) == ("back draw", None)


def test_versions_outlast_the_process_and_a_saved_file_gives_the_same_bets(explorer, tmp_path):
    for rule in (RULE, "mine: lay draw  # a note", RULE, "back away"):
        explorer.keep(Request(rule))
    explorer.remove(Request("back away"))
    shown = text_of(explorer_of(LEAGUE).versions(Request())["html"])
    assert re.findall(r"version-\d (?:back|lay) \w+", shown) == [
        "version-1 back home",
        "version-2 lay draw",
    ]
    (path := tmp_path / "mine.rules").write_text(explorer.file(Request(RULE))["text"], "utf-8")
    assert compare(str(path), LEAGUE)[0].digest == run(RULE, LEAGUE).digest


def test_a_version_that_these_matches_cannot_run_says_why(explorer, home):
    (home / "kept.rules").write_text("old: back home if my_rating > 1\nnew: back draw\n")
    shown = text_of(explorer.versions(Request())["html"])
    assert 'There is no feature "my_rating"' in shown and "new back draw 540" in shown


def test_keeping_and_removing_leave_a_users_own_lines_as_they_were(explorer, home):
    own = "# For the spring\n\ndraws:  back draw  # Zoë's idea\n"
    (path := home / "kept.rules").write_text(own, "utf-8")
    explorer.keep(Request("back away"))
    assert path.read_text("utf-8") == f"{own}version-1: back away\n"
    explorer.remove(Request("back away"))
    assert path.read_text("utf-8") == own
    explorer.remove(Request("back draw"))
    explorer.keep(Request("back home"))
    assert path.read_text("utf-8") == "# For the spring\n\nversion-1: back home\n"


def test_the_coming_fixtures_are_those_of_picks(explorer):
    shown, same = explorer.picks(Request("back draw"))["html"], picks("back draw", LEAGUE)
    assert len(same) and all(pick.home in text_of(shown) for pick in same)


def test_names_stay_text():
    teams = [f'<img src=x onerror="{n}">\'\\' for n in range(len(LEAGUE.teams))]
    table = LEAGUE.table.with_columns({}, home=teams, away=teams)
    explorer = explorer_of(replace(LEAGUE, table=table))
    (bar, *_) = Bars.of(Condition("home"), run("back home", explorer.matches)).bars
    request = Request(f"back home if home == {bar.literal}", features=("</script><img>",))
    answers = [each(request) for each in (explorer.conditions, explorer.keep, explorer.validate)]
    assert f"{bar.bets} " in text_of(explorer.figures(request)["figures"])
    assert not any("<img" in each for each in (explorer.page(""), *(a["html"] for a in answers)))


def test_every_feature_is_listed_in_words_of_its_own():
    listed = entries(["mine"])
    assert {each.name for each in listed} > {*built_in_features(), "mine", "place_opponent"}
    assert (
        len({each.name for each in listed}) == len({each.words for each in listed}) == len(listed)
    )
    assert not [each.words for each in listed if "_" in each.words]
    assert words_for("venue_form_scored_team") == (
        "Your team: goals scored per match, over the last 6, in home matches for the host and "
        "away matches for the guest"
    )
    assert words_for("venue_points_away") == "Away side: points this season, in away matches"
    assert words_for("closing_home") == "Home side: rating from past closing prices"
    assert "negative when clear" in words_for("points_from_safety_home")
    assert words_for("odds * chance_home") == "odds * chance_home"


def four_seasons(tmp_path, **prices):
    """Each keyword names a bookmaker's columns, and the years in which they are filled."""
    lines = ["Div,Date,HomeTeam,AwayTeam,FTHG,FTAG" + "".join(f",{p}H,{p}D,{p}A" for p in prices)]
    for year in range(2018, 2022):
        quotes = "".join(",2,3.4,3.8" if year in each else ",,," for each in prices.values())
        lines.append(f"E0,01/10/{year},Leeds,Derby,1,0{quotes}")
    (path := tmp_path / "E0.csv").write_text("\n".join(lines))
    return load(path)


def options_of(html, name):
    return re.findall('value="([^"]*)"', re.search(f'id="{name}".*?</select>', html)[0])


def test_only_prices_of_the_open_seasons_are_offered_and_others_do_not_break_a_reload(tmp_path):
    years = range(2018, 2022)
    explorer = explorer_of(four_seasons(tmp_path, B365=years, WH=[2021], PSC=years), "2021-")
    assert "no source" in explorer.figures(Request(odds="PS"))["error"]
    assert options_of(explorer.page(""), "odds") == ["avg", "max", "B365"]


@pytest.mark.parametrize(
    ("priced", "seasons"), [([2020, 2021], None), (range(2018, 2022), "2020-")]
)
def test_a_seal_that_is_offered_leaves_matches_to_bet_on(tmp_path, priced, seasons):
    matches = four_seasons(tmp_path, B365=priced)
    page = Explorer(lambda: matches, Settings(seasons=seasons), picks).page("")
    assert options_of(page, "seasons") == ["2021-"]


def test_matches_without_prices_are_said_to_have_none_and_no_seal_is_offered(tmp_path):
    explorer = Explorer(lambda: four_seasons(tmp_path), Settings(), picks)
    assert "have no prices" in explorer.figures(Request())["error"]
    assert options_of(explorer.page(""), "odds") == ["avg"]


@pytest.mark.parametrize("feature", ["last_points_home", "place_gap", "winning_run_away"])
def test_a_bar_of_whole_numbers_says_which_it_holds(feature):
    found = Bars.of(Condition(feature), run("back home", LEAGUE))
    forms = {"≤(.+)": r"<= \1", r"(.+)\+": r">= \1", "(.+) to (.+)": r"between \1 and \2"}
    for bar, tick in zip(found.bars, found.ticks, strict=True):
        read = (re.sub(form, test, tick) for form, test in forms.items() if re.match(form, tick))
        assert run(f"back home if {feature} {next(read, f'== {tick}')}", LEAGUE).bets == bar.bets


def test_a_saved_file_names_the_option_for_its_prices(explorer):
    assert "(--odds max)" in explorer.file(Request(RULE, "max"))["text"].splitlines()[0]

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtester import run, simulate
from backtester.explorer.draft import Bound, Condition, Draft

LEAGUE = simulate(seasons=2)


@pytest.mark.parametrize(
    ("text", "feature", "low", "high"),
    [
        ("odds < 2", "odds", None, ("<", 2)),
        ("2 <= odds", "odds", (">=", 2), None),
        ("1.5 < odds <= 3", "odds", (">", 1.5), ("<=", 3)),
        ("3 > odds >= 1.5", "odds", (">=", 1.5), ("<", 3)),
        ("odds between 3 and 2", "odds", (">=", 2), ("<=", 3)),
        ("elo_gap => -50", "elo_gap", (">=", -50), None),
        ("last_points_home = 3", "last_points_home", (">=", 3), ("<=", 3)),
        ("chance_home > 60%", "chance_home", (">", 0.6), None),
        ("odds*chance_home > 1", "odds * chance_home", (">", 1), None),
        ("form_points_home( 3 ) < 1", "form_points_home(3)", None, ("<", 1)),
    ],
)
def test_a_range_is_read_however_it_is_typed(text, feature, low, high):
    bounds = (each and Bound(*each) for each in (low, high))
    assert Condition.of(text) == Condition(feature, text, *bounds)


@pytest.mark.parametrize(
    ("text", "chosen", "excludes"),
    [
        ('league = "E0"', ("E0",), False),
        ("league not in ['E0', 'D1']", ("E0", "D1"), True),
        ("month in (11, 12, 1)", ("11", "12", "1"), False),
        ("month != 8", ("8",), True),
    ],
)
def test_a_choice_is_read(text, chosen, excludes):
    found = Condition.of(text)
    assert (found.feature, found.chosen, found.excludes) == (text.split()[0], chosen, excludes)


@pytest.mark.parametrize(
    "text",
    [
        *("odds < 2 or odds > 4", "odds != 2", "odds in (2, 3)", "odds < odds_away", "1 < 2"),
        *("month >= 8", "month between 11 and 2", "not promoted_home", "odds < 2 < 3"),
        *("odds not between 2 and 3", "odds < 2 > elo_gap", "(odds < 2) == 1", "odds < 1e999"),
    ],
)
def test_any_other_condition_stays_whole(text):
    assert not Condition.of(text).is_adjustable


def test_two_ends_make_one_range_and_a_third_stays_apart():
    draft = Draft.of("back home if odds < 3 and elo_gap > 0 and odds >= 2 and odds > 2.1")
    assert list(draft.conditions) == ["odds", "elo_gap", "odds > 2.1"]
    assert str(draft.with_condition("odds", "")) == "back home if elo_gap > 0 and odds > 2.1"


@pytest.mark.parametrize(
    ("rule", "changed"),
    [
        ("back home", "back home if odds < 2"),
        ("back home top 2 by elo_gap", "back home if odds < 2 top 2 by elo_gap"),
        ("lay draw when odds > 3 top 1 by odds", "lay draw if odds < 2 top 1 by odds"),
        (
            "back home if hour < 13 OR hour > 17",
            "back home if (hour < 13 OR hour > 17) and odds < 2",
        ),
    ],
)
def test_a_condition_goes_in_its_place(rule, changed):
    assert str(Draft.of(rule).with_condition("odds", "odds < 2")) == changed


PARTS = st.sampled_from(
    [
        *("odds < 3", "odds >= 1.5", "odds between 1.8 and 4", "elo_gap > -40", "month != 9"),
        *("(odds < 2 or elo_gap < 0)", 'weekday in ("Sat", "Sun")', "not promoted_away"),
        *("place_home < 9 or odds > 3", "elo_gap"),
    ]
)


@given(st.lists(PARTS, min_size=1, max_size=5), st.sampled_from([" and ", " AND ", " & "]))
def test_taking_a_rule_apart_and_back_keeps_its_bets(parts, joint):
    rule = f"back home if {joint.join(parts)}"
    assert run(str(Draft.of(rule)), LEAGUE).digest == run(rule, LEAGUE).digest


@pytest.mark.parametrize("parts", ["elo_gap > 50 and elo_gap", "elo_gap and elo_gap > 50"])
def test_a_feature_alone_does_not_replace_a_limit_on_it(parts):
    draft = Draft.of(rule := f"back home if {parts}")
    assert len(draft.conditions) == 2
    assert run(str(draft), LEAGUE).digest == run(rule, LEAGUE).digest

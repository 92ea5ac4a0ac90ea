from pathlib import Path

import pytest

from backtester import BacktestError, Strategy, compare, run, simulate
from backtester.strategies.loading.specs import (
    load_plan,
    load_strategy,
    name_of,
    source_of,
)
from backtester.strategies.loading.typed_values import parse_value
from tests.small import WON, matches

EXAMPLES = Path(__file__).parents[2] / "strategies"
USES_HELPER = """
from backtester import Bet, Strategy
import neighbour
from rules.limit import LIMIT

class Mine(Strategy):
    def on_fixture(self, fixture):
        if fixture.odds.home < LIMIT:
            yield Bet(neighbour.PICK)
"""


class Typed(Strategy):
    count: int = 1
    level: float = 2
    flag = False
    team = "Leeds"
    window: int | None = 4
    teams = ("A",)
    costs = None


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("count", "3", 3),
        ("level", "2.5", 2.5),
        ("flag", "TRUE", True),
        ("team", "1860", "1860"),
        ("window", "none", None),
        ("teams", "B+Man City", ("B", "Man City")),
        ("teams", "+B", ("A", "B")),
        ("costs", "[[0,1],[2,0]]", [[0, 1], [2, 0]]),
    ],
)
def test_a_typed_parameter_is_read_as_its_default_is(name, text, value):
    assert parse_value(Typed, name, text) == value


@pytest.mark.parametrize(
    ("name", "text"),
    [("count", "1.5"), ("level", "high"), ("flag", "maybe"), ("window", "x"), ("level", "1,8")],
)
def test_a_value_of_the_wrong_kind_is_refused(name, text):
    with pytest.raises(BacktestError, match=name):
        parse_value(Typed, name, text)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("favorite", 'Did you mean "favourite"'),
        (f"{EXAMPLES}/short_home.py:max_odd=2", 'Did you mean "max_odds"'),
        (f"{EXAMPLES}/short_home.py:ShortHom", 'Did you mean "ShortHome"'),
        (f"{EXAMPLES}/shorthome.py", "Did you mean .*short_home.py"),
        (f"{EXAMPLES}/square_root.py", "no subclass of Strategy"),
        ("home:fast", "key=value"),
    ],
)
def test_a_mistyped_strategy_gets_a_suggestion(spec, message):
    with pytest.raises(BacktestError, match=message):
        load_strategy(spec)


def test_a_name_shows_the_parameters_that_were_changed():
    spec = f"{EXAMPLES}/best_three.py:BestThree:count=3, min-edge=0.01"
    assert name_of(load_strategy(spec)) == "BestThree:min_edge=0.01"
    assert name_of(load_strategy("Favourite")) == "favourite"


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.name)
def test_every_example_bets(path):
    league = simulate(seasons=2, edge=0.1)
    if "StakingPlan" in path.read_text("utf-8"):
        assert run("home", league, stake=str(path)).ledger["stake"].nunique() > 2
    else:
        assert run(str(path), league).bets > 10


def test_a_plan_in_a_file_takes_parameters():
    plan = f"{EXAMPLES}/square_root.py:scale=0.1"
    assert run("home", simulate(seasons=1), stake=plan).ledger["stake"][0] < 3.2
    assert str(load_plan(plan)) == "SquareRoot:scale=0.1"


def test_an_edit_to_a_helper_is_seen_by_the_next_run(tmp_path):
    (tmp_path / "mine.py").write_text(USES_HELPER)
    (tmp_path / "rules").mkdir()
    found = []
    for pick, limit in (("home", 3), ("away", 3), ("away", 1)):
        (tmp_path / "neighbour.py").write_text(f"PICK = {pick!r}")
        (tmp_path / "rules/limit.py").write_text(f"LIMIT = {limit}")
        result = run(str(tmp_path / "mine.py"), matches(WON))
        found.append(result.profit)
    assert found == [1, -1, 0]
    assert "LIMIT = 1" in source_of(result.strategy)


def test_files_in_two_folders_each_get_their_own_neighbour(tmp_path):
    for pick in ("home", "away"):
        (tmp_path / pick / "rules").mkdir(parents=True)
        (tmp_path / pick / "mine.py").write_text(USES_HELPER)
        (tmp_path / pick / "neighbour.py").write_text(f"PICK = {pick!r}")
        (tmp_path / pick / "rules/limit.py").write_text("LIMIT = 3")
    results = compare([str(tmp_path / pick / "mine.py") for pick in ("home", "away")], matches(WON))
    assert [result.profit for result in results] == [1, -1]
    assert results.labels == ["Mine #1", "Mine #2"]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("x = (", r"SyntaxError.*line 1"),
        ("\nimport nowhere", r"line 2.*nowhere"),
        ("exit()", "SystemExit"),
    ],
)
def test_a_broken_file_is_named_with_its_line(tmp_path, code, message):
    (tmp_path / "broken.py").write_text(code)
    with pytest.raises(BacktestError, match=rf"broken\.py.*{message}"):
        load_strategy(str(tmp_path / "broken.py"))


def test_a_helper_imported_inside_a_method_is_each_files_own(tmp_path):
    late = "from backtester import *\nclass S(Strategy):\n def on_fixture(self, f):\n"
    for pick in ("home", "away"):
        (tmp_path / pick).mkdir()
        (tmp_path / pick / "s.py").write_text(f"{late}  import late\n  yield Bet(late.PICK)")
        (tmp_path / pick / "late.py").write_text(f"PICK = {pick!r}")
    results = compare([str(tmp_path / pick / "s.py") for pick in ("home", "away")], matches(WON))
    assert [result.profit for result in results] == [1, -1]
    assert "PICK = 'home'" in source_of(results[0].strategy)

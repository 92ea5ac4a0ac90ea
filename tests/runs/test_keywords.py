import inspect
from dataclasses import asdict
from typing import get_type_hints

import pytest

from backtester import BacktestError, compare, picks, run, sweep
from backtester.runs.settings import Keywords, Settings
from tests.small import WON, weekly


@pytest.mark.parametrize("function", [run, compare, sweep, picks])
def test_the_signature_shows_every_setting_with_its_default(function):
    shown = inspect.signature(function).parameters
    assert {name: shown[name].default for name in vars(Settings())} == vars(Settings())
    assert "settings" not in shown


def test_editors_are_told_of_exactly_the_settings():
    assert get_type_hints(Keywords) | {"at": str | None} == get_type_hints(Settings)


def test_a_mistyped_keyword_gets_a_suggestion():
    with pytest.raises(BacktestError, match="slippage"):
        run("home", weekly(WON), slipage="1%")


def test_editors_are_told_of_every_figure_of_a_result():
    result = run("home", weekly(WON, WON))
    assert set(result.to_dict()) <= set(dir(result))
    for part in (result.evidence, result.scores, result.drawdowns, result.strikes):
        assert set(asdict(part)) <= set(dir(type(result)))
    assert result.p_value == result.evidence.p_value

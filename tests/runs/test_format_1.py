"""A store that version 0.1.0 wrote: home, draw and away on E0 2023/24, with away then deleted."""

import json
import shutil
from pathlib import Path

import pytest

from backtester import run, saved_run
from tests.small import WON, matches

FOLDER = Path(__file__).parent / "format_1"


@pytest.fixture(autouse=True)
def store(home):
    return Path(shutil.copy(FOLDER / "runs.sqlite", home))


def assert_same_figures(but=()):
    for then in json.loads((FOLDER / "figures.json").read_text("utf-8")):
        now = saved_run(then["id"]).to_dict()
        for name in then.keys() - {"verdict", *but}:
            assert now[name] == (
                pytest.approx(then[name]) if type(then[name]) is float else then[name]
            )


def test_it_is_read_with_the_same_figures_and_left_untouched(store):
    assert_same_figures()
    assert store.read_bytes() == (FOLDER / "runs.sqlite").read_bytes()


def test_a_save_migrates_it_and_its_tries_still_count():
    new = run("favourite", matches(WON), save=True)
    assert (new.id, new.tried) == (4, 4)
    assert_same_figures(but=("tried", "p_tried"))

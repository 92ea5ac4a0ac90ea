"""Markets are found on import, so a new one is tried in a process of its own."""

import json
import subprocess
import sys

import numpy as np
import pytest

from backtester import BacktestError, simulate
from backtester.market.market import Market
from backtester.market.markets.totals import over_under
from backtester.market.tallies import Tally
from tests.small import matches

MARKET = """
from backtester.market.market import Lines, Market
from backtester.market.markets.totals import over_under
from backtester.market.tallies import CARDS, Tally

NEW = Market("new", over_under("new-"), {tally}, Lines(0.5, 14))
"""
SCRIPT = """
import json, sys
from backtester.market import markets
markets.__path__.append(sys.argv[1])
from backtester import load, run, simulate

league = simulate(seasons=4)
demo = run("back new-over", league).ledger
print(json.dumps({
    "profits": list(run("back new-over 4.5", load(sys.argv[1] + "/matches.csv")).ledger.profit),
    "bets": len(demo),
    "surprise": (demo.profit > 0).mean() - demo.market_probability.mean(),
    "corners": league.statistics["away_corners"].tolist(),
}))
"""
MATCHES = """\
date,home,away,home_goals,away_goals,HY,AY,HR,AR,HO,AO,odds_new_over_4.5,odds_new_under_4.5
2023-08-05,A,B,1,0,2,2,1,0,3,2,1.9,1.9
2023-08-12,B,A,1,0,2,2,0,0,3,1,1.9,1.9
"""


def with_market(folder, tally):
    (folder / "new.py").write_text(MARKET.format(tally=tally))
    (folder / "matches.csv").write_text(MATCHES)
    return subprocess.run([sys.executable, "-c", SCRIPT, folder], capture_output=True, text=True)


@pytest.mark.parametrize("tally", ["CARDS", 'Tally("offsides", headings=("{s}o",), mean=2.2)'])
def test_a_market_in_one_new_file_is_read_settled_and_simulated(tmp_path, tally):
    done = with_market(tmp_path, tally)
    assert done.returncode == 0, done.stderr
    found, league = json.loads(done.stdout), simulate(seasons=4)
    assert found["profits"] == pytest.approx([0.9, -1])
    assert found["bets"] == len(league)
    assert abs(found["surprise"]) < 0.04
    assert found["corners"] == league.statistics["away_corners"].tolist()


def test_two_counts_cannot_share_a_name(tmp_path):
    assert 'Two counts are named "cards"' in with_market(tmp_path, 'Tally("cards", mean=2)').stderr


def test_a_market_needs_a_model_of_its_count():
    with pytest.raises(BacktestError, match='"throws" has no model'):
        Market("throws", over_under("throws-"), Tally("throws"))


def test_a_derived_count_is_missing_where_a_part_is():
    played = matches({"HY": 2, "AY": 1, "HR": 1, "AR": 0}, {"HY": 2, "AY": 1})
    np.testing.assert_array_equal(played.tally("cards"), [[3, np.nan], [1, np.nan]])


def test_an_unknown_count_is_an_error():
    with pytest.raises(BacktestError, match="corners"):
        matches({}).tally("cornres")

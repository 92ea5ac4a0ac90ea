from copy import deepcopy

from backtester import simulate
from backtester.features.rated.fitted import FITTED
from benchmarks import fit_constants


def test_the_script_finds_a_weight_again_that_was_set_wrong(monkeypatch, capsys):
    for section in ("elo_lean", "elo_draw"):
        monkeypatch.setitem(FITTED, section, deepcopy(FITTED[section]))
    FITTED["elo_lean"]["gap"] = 0.0
    fit_constants.fit("elo", simulate(leagues=2, seasons=3, teams=10))
    assert 0.3 < FITTED["elo_lean"]["gap"] < 1.5
    assert "held out" in capsys.readouterr().out


def test_the_script_finds_a_weight_of_totals_again_that_was_set_wrong(monkeypatch):
    monkeypatch.setitem(FITTED, "openness", deepcopy(FITTED["openness"]))
    monkeypatch.setitem(FITTED, "hybrid_over", FITTED["hybrid_over"] | {"mismatch": -1.0})
    fit_constants.fit_totals(simulate(seasons=3, teams=12), last_season=2024)
    assert FITTED["hybrid_over"]["mismatch"] > 0

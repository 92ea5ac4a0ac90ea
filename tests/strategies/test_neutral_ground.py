"""On neutral ground it makes no difference which side is written first."""

import numpy as np
import pytest

from backtester import load, run, simulate
from backtester.engine.features import feature_values
from backtester.market.offers import Offers

GAPS = ["elo", "pi", "massey", "colley", "mhits", "accurate", "strength", "closing", "rated_shots"]


def written(swap):
    """A league with every third match on neutral ground, and those matches either way round."""
    matches = simulate(seasons=3, teams=10, seed=2)
    frame = matches.to_frame().assign(neutral=np.arange(len(matches)) % 3 == 0)
    for code, *terms in (("Avg", "avg", "usual"), ("PS", "PS", "usual"), ("PSC", "PS", "closing")):
        frame[[code + outcome for outcome in "HDA"]] = Offers.of(matches, *terms).book().prices
    frame["date"] += frame.groupby("date").cumcount() * np.timedelta64(1, "m")  # fixes their order
    homes = [name for name in frame if name.startswith("home") or name.endswith("H")]
    aways = [name[:-1] + "A" if name[-1] == "H" else "away" + name[4:] for name in homes]
    if swap:
        frame.loc[frame.neutral, homes + aways] = frame.loc[frame.neutral, aways + homes].to_numpy()
    return load(frame)


@pytest.fixture(scope="module")
def both():
    return written(swap=False), written(swap=True)


def test_swapping_the_sides_negates_every_gap_there_and_changes_none_elsewhere(both):
    names = ["neutral", *(f"{name}_gap" for name in GAPS), "closing_lean", "home_advantage"]
    names += ["venue_gap", "stakes_gap", "streak_gap", "tenure_gap"]
    one, other = (feature_values(Offers.of(matches), names)[1] for matches in both)
    assert one[:, 0].mean() == pytest.approx(1 / 3)
    np.testing.assert_allclose(one[:, 1:], other[:, 1:] * (1 - 2 * one[:, :1]), atol=1e-9)


@pytest.mark.parametrize(
    "model",
    ["elo", "dixon-coles", "hybrid", "blend", "hybrid:features=+pi_gap", "hybrid:markets=btts"],
)
def test_swapping_the_sides_mirrors_the_forecast_there_and_changes_none_elsewhere(both, model):
    tables = [run(model, matches).forecast_table for matches in both]
    one, other = (np.column_stack([t[f"probability_{n}"] for n in (1, 2, 3)]) for t in tables)
    neutral = both[0].neutral[tables[0]["match"]]
    assert neutral.sum() > 30
    np.testing.assert_allclose(one, np.where(neutral[:, None], other[:, ::-1], other), atol=1e-6)


@pytest.mark.parametrize("model", ["svm", "fuzzy"])
def test_the_second_papers_models_pick_the_same_club_either_way_round(both, model):
    one, other = (run(f"{model}:target=result,min_history=50", m).forecasts for m in both)
    neutral = (one.home != other.home).to_numpy()
    mirrored = other.pick.replace({"home": "away", "away": "home"})
    assert one.pick[neutral].nunique() > 1
    assert list(one.pick) == list(np.where(neutral, mirrored, other.pick))

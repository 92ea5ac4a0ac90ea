import numpy as np
import pytest

from backtester.analysis import overfitting
from benchmarks.calibration import sweeps_called_an_edge


def test_the_deflated_sharpe_gives_the_known_values(formulas):
    for case in formulas["deflated_sharpe"]["cases"]:
        assert overfitting.expected_best_sharpe(case["N"], case["var_sr"]) == pytest.approx(
            case["sr0"]
        )
        arguments = (case[name] for name in ("sr", "T", "skew", "kurtosis_raw", "N", "var_sr"))
        assert overfitting.deflated_sharpe(*arguments) == pytest.approx(case["dsr"])


def test_more_trials_deflate_a_sharpe_ratio_further():
    one, many = (overfitting.deflated_sharpe(0.1, 400, 0, 3, n, 1 / 400) for n in (1, 100))
    assert many < 0.5 < 0.95 < one


def test_the_probability_of_overfitting_gives_the_known_values(formulas):
    known = formulas["pbo"]
    logits = overfitting.overfitting_logits(np.array(known["returns"]), known["S"])
    assert logits == pytest.approx(known["logits_in_combination_order"])
    assert overfitting.probability_of_overfitting(np.array(known["returns"]), 4) == known["pbo"]


def test_noise_overfits_half_the_time_and_a_real_edge_never():
    noise = np.random.default_rng(0).normal(size=(30, 120, 20))
    assert np.mean(list(map(overfitting.probability_of_overfitting, noise))) == pytest.approx(
        0.5, abs=0.1
    )
    noise[0, :, 3] += 2
    assert overfitting.probability_of_overfitting(noise[0]) == 0


def test_spa_gives_the_known_values(formulas):
    known = formulas["data_snooping"]["exact"]
    found = overfitting.spa(np.array(known["excess_returns"]), np.array(known["bootstrap_indices"]))
    assert found.p_value == known["spa_consistent"]
    assert found.stepdown == pytest.approx(known["stepdown_with_spa_recentring_p"])


def test_spa_with_its_own_bootstrap_is_close_to_the_known_values(formulas):
    known, state, uniform = formulas["data_snooping"]["monte_carlo"], 12345, []
    for _ in range(2000):
        uniform.append((state := state * 16807 % 2147483647) / 2147483647)
    returns = known["odds"] * (np.reshape(uniform, (500, 4)) < known["p"]) - 1
    found = overfitting.spa(returns, overfitting.stationary_bootstrap(500, 10_000, 2, 0))
    assert found.p_value == pytest.approx(known["spa_consistent"], abs=0.02)
    assert found.stepdown == pytest.approx(known["stepdown_with_spa_recentring_p"], abs=0.02)


def test_the_best_of_many_worthless_settings_is_luck_and_a_planted_one_is_found():
    assert sweeps_called_an_edge(60) <= 0.1
    assert sweeps_called_an_edge(40, planted_t=5) >= 0.75

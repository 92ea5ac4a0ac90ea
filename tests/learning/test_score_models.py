import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.stats import poisson

from backtester.learning.dixon_coles import Games, Memory, Questions, scoring_rates
from backtester.learning.ordered_logit import Inputs, OrderedLogit, lean_and_width
from backtester.market.score_grids import ScoreGrids

SIDES = 6


def fitted(games, prior_weight=1.0, known=None):
    """The rates of the games themselves, and ρ, after `known` games or all of them."""
    count = len(games.home)
    known = np.full(count, count) if known is None else known
    asked = Questions(games.home, games.away, games.neutral, np.full(count, 400), known)
    level = np.zeros((count, 2))
    return scoring_rates(games, asked, level, level, Memory(0.004, 2000, prior_weight), 0).T


def rates(flat, games):
    attack, leak, (base, advantage, rho) = flat[:SIDES], flat[SIDES:-3], flat[-3:]
    home = base + attack[games.home] + leak[games.away] + advantage * (1 - games.neutral / 2)
    away = base + attack[games.away] + leak[games.home] + advantage * games.neutral / 2
    return np.exp(home), np.exp(away), rho


def log_chances(home, away, rho, x, y):
    """The model as Dixon and Coles write it."""
    scores = [(x == 0) & (y == 0), (x == 0) & (y == 1), (x == 1) & (y == 0), (x == 1) & (y == 1)]
    factors = [1 - home * away * rho, 1 + home * rho, 1 + away * rho, 1 - rho]
    low = np.log(np.maximum(np.select(scores, factors, 1), 1e-9))
    return low + poisson.logpmf(x, home) + poisson.logpmf(y, away)


@pytest.fixture(scope="module")
def games():
    random = np.random.default_rng(0)
    home = random.integers(0, SIDES, 400)
    away = (home + random.integers(1, SIDES, 400)) % SIDES
    goals = random.poisson(1 + home / 5), random.poisson(0.7 + away / 5)
    return Games(home, away, random.random(400) < 0.2, np.arange(400), *goals)


def test_without_a_prior_the_fit_is_a_general_optimisers(games):
    def loss(flat):
        weight = np.exp(0.004 * (games.day - 400))
        return -weight @ log_chances(*rates(flat, games), games.home_goals, games.away_goals)

    best, ours = minimize(loss, np.zeros(2 * SIDES + 3)).x, fitted(games, prior_weight=0)
    for found, expected in zip(ours, rates(best, games), strict=True):
        assert found == pytest.approx(expected, abs=2e-4)


def test_where_the_fit_starts_does_not_matter(games):
    in_steps = fitted(games, known=np.repeat([3, 20, 390, 400], 100))
    assert in_steps[:, 300:] == pytest.approx(fitted(games)[:, 300:], abs=2e-4)


def test_a_side_that_never_scored_still_has_a_chance():
    once = Games(*np.array([[0], [1], [0], [400], [5], [0]]))
    assert fitted(once)[1] > 0.5


def test_the_grid_is_the_models():
    [grid] = ScoreGrids.of(np.array([1.6]), np.array([0.9]), np.array([-0.1])).dense()
    assert grid == pytest.approx(np.exp(log_chances(1.6, 0.9, -0.1, *np.indices(grid.shape))))


@given(st.floats(1e-6, 50), st.floats(1e-6, 50), st.floats(-0.3, 0.3))
def test_any_grid_holds_probabilities(home, away, rho):
    grid = ScoreGrids.of(np.array([home]), np.array([away]), np.array([rho])).dense()
    assert grid.min() >= 0
    assert grid.sum() == pytest.approx(1)


@given(st.floats(0.01, 0.9), st.floats(0.05, 0.9))
def test_lean_and_width_give_the_probabilities_back(first, share):
    last = (1 - first) * share
    inputs = Inputs(*np.reshape(lean_and_width(first, last), (2, 1, 1)))
    [found] = OrderedLogit(np.ones(2)).probabilities(inputs)
    assert found == pytest.approx([first, 1 - first - last, last])


def test_the_logit_moves_from_its_prior_to_the_truth_as_evidence_outweighs_it():
    random = np.random.default_rng(0)
    inputs = Inputs(*(np.column_stack([np.ones(500), random.normal(size=500)]) for _ in "lw"))
    truth, prior = OrderedLogit(np.array([0.3, 1, -0.5, 0.2])), OrderedLogit(np.zeros(4))
    shares = truth.probabilities(inputs)
    assert prior.refined(inputs, shares, 1e-6).weights == pytest.approx(truth.weights, abs=1e-5)
    assert prior.refined(inputs, shares, 1e9).weights == pytest.approx(prior.weights, abs=1e-5)


def test_an_input_that_is_always_missing_keeps_its_weight():
    inputs = Inputs(np.tile([1, np.nan], (30, 1)), np.ones((30, 1)))
    refined = OrderedLogit(np.array([0, 0.7, 0])).refined(inputs, np.tile(np.eye(3), (10, 1)), 10)
    assert refined.weights[1] == 0.7


def test_the_logit_is_the_same_in_blocks(monkeypatch):
    random = np.random.default_rng(0)
    inputs, shares = Inputs(*random.normal(size=(2, 50, 2))), random.dirichlet(np.ones(3), 50)
    whole = OrderedLogit(np.zeros(4)).refined(inputs, shares, 10).weights
    monkeypatch.setattr("backtester.learning.ordered_logit._BLOCK", 7)
    assert OrderedLogit(np.zeros(4)).refined(inputs, shares, 10).weights == pytest.approx(whole)

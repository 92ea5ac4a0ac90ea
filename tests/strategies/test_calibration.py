from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from backtester import Bet, ModelStrategy, Predictions, load, picks, run, simulate
from backtester.market.matches import Extra
from benchmarks.kelly import Sharp

LOGIT = Path(__file__).parents[2] / "strategies/logit.py"


class Noise(Sharp):
    """Sure of itself, and knows nothing."""

    def fit(self, past):
        return np.random.default_rng(len(past.lead))

    def predict(self, model, features, odds):
        chances = model.dirichlet([1, 1, 1], len(features))
        return chances.argmax(axis=1), chances


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("min_edge", [None, 0])
def test_kelly_keeps_the_bank_of_a_model_that_knows_nothing(seed, min_edge):
    result = run(Noise(min_edge=min_edge, window=1), simulate(seed=seed), stake="kelly", odds="avg")
    assert result.bets > 0
    assert result.final_bank > 940


def test_kelly_grows_the_bank_on_a_planted_edge():
    result = run(Sharp(), simulate(edge=0.2, seed=1), stake="kelly", odds="avg")
    assert result.final_bank > 1200


def test_the_chances_of_a_fixture_add_up_to_one():
    totals = []

    class Adding(Noise):
        def on_fixture(self, fixture):
            if chances := self.chances(fixture):
                totals.append(sum(chances.values()))
                yield Bet("home", chances["home"])

    run(Adding(), simulate(seasons=3))
    assert len(totals) > 300
    assert totals == pytest.approx([1] * len(totals))


@pytest.mark.parametrize("league", ["E0", "D2"])
def test_kelly_keeps_the_bank_of_a_logit_on_real_form(shared, league):
    matches = load(shared / "data/site/mmz4281", league=league)
    result = run(str(LOGIT), matches, stake="kelly", odds="avg", seasons="2005-")
    assert result.final_bank > 900


LEAGUE = simulate(seasons=5, teams=20, edge=0.2)
SEASONS = np.unique(LEAGUE.season)
NOTHING_STAKED = "so Kelly stakes nothing"


def fitted_on(seasons, lift=0.3, noise=0.2, names=("p_home", "p_draw", "p_away")):
    """The true chances with noise and, in some seasons, a lift for what happened."""
    happened = np.eye(3)[1 - np.sign(LEAGUE.home_goals - LEAGUE.away_goals).astype(int)]
    known = lift * happened * np.isin(LEAGUE.season, seasons)[:, None]
    chances = LEAGUE.truth * np.exp(np.random.default_rng(0).normal(known, noise))
    columns = dict(zip(("p_home", "p_draw", "p_away"), (chances.T / chances.sum(1)), strict=True))
    return LEAGUE.to_frame()[["date", "home", "away"]].assign(**{n: columns[n] for n in names})


def last_season(model, **settings):
    return run(model, LEAGUE, stake="kelly", odds="max", seasons=int(SEASONS[-1]), **settings)


@pytest.mark.parametrize(
    "file",
    [
        fitted_on(SEASONS[:-1]),
        fitted_on(SEASONS[-2:-1]),
        fitted_on(SEASONS[:-1], lift=0.5, noise=1),
        fitted_on(SEASONS[:-1], names=["p_home"]),
    ],
    ids=["every season", "one among honest ones", "too noisy to win uncalibrated", "one selection"],
)
def test_kelly_stakes_nothing_after_forecasts_that_knew_their_results(file):
    result = last_season(Predictions(file=file))
    assert (result.bets, result.final_bank) == (0, 1000)
    assert NOTHING_STAKED in result.notes[-1]


def test_level_stakes_need_no_probability_and_go_on():
    model = Predictions(file=fitted_on(SEASONS[:-1]))
    assert run(model, LEAGUE, seasons=int(SEASONS[-1])).bets > 100


def test_picks_stake_nothing_after_such_forecasts():
    model, spring = Predictions(file=fitted_on(SEASONS[:-1])), f"{SEASONS[-1] + 1}-02-01"
    terms = {"as_of": spring, "seasons": int(SEASONS[-1])}  # a season that is not itself suspect
    assert picks(model, LEAGUE, **terms).bets
    assert not picks(model, LEAGUE, stake="kelly", **terms).bets


def test_a_model_that_gives_scores_and_reads_the_result_is_not_staked_on_either():
    class Told(ModelStrategy):
        features = ["hint"]

        def fit(self, past):
            return "nothing to learn"

        def predict(self, model, features, odds):
            return np.where(features[:, 0] > 0, 0, 2), features[:, 0]

    lead = (LEAGUE.home_goals - LEAGUE.away_goals) * (LEAGUE.season < SEASONS[-1])
    hint = Extra(np.random.default_rng(0).normal(lead, 2), "at-offer")
    matches = replace(LEAGUE, extras={"hint": hint})
    result = run(Told(), matches, stake="kelly", seasons=int(SEASONS[-1]))
    assert result.bets == 0
    assert NOTHING_STAKED in result.notes[-1]


def test_trust_starts_afresh_once_such_forecasts_have_left_the_window():
    honest, result = (
        last_season(Predictions(file=fitted_on(seasons, lift=1, noise=0.05), window=2))
        for seasons in ([], SEASONS[:2])
    )
    assert 0 < result.ledger.stake.sum() < honest.ledger.stake.sum()
    assert NOTHING_STAKED not in " ".join(result.notes)


def test_later_forecasts_that_knew_their_results_change_no_earlier_stake():
    honest, leaky = (
        run(Predictions(file=fitted_on(seasons)), LEAGUE, stake="kelly", odds="max").ledger
        for seasons in ([], SEASONS[-2:])
    )
    before = honest[honest.date < f"{SEASONS[-2]}-07-01"]
    assert len(before) > 50
    assert list(leaky.stake[: len(before)]) == list(before.stake)


def test_slate_by_slate_the_same_forecasts_are_distrusted():
    class Stepping(Predictions):
        def on_result(self, result):
            pass

    file = fitted_on(SEASONS[1:2])
    whole, stepped = (
        run(kind(file=file, window=1), LEAGUE, stake="kelly", odds="max")
        for kind in (Predictions, Stepping)
    )
    assert NOTHING_STAKED in whole.notes[-1]
    assert (stepped.notes, stepped.profit) == (whole.notes, pytest.approx(whole.profit))

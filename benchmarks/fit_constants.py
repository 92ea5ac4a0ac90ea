"""Fit the constants of elo, hybrid and blend on seasons up to 2018/19, and rewrite their file.

Name some of elo, hybrid, blend and totals to fit only those; the last two stand on hybrid. It
starts from the file's values.
"""

import json
import sys
from copy import deepcopy
from functools import lru_cache

import numpy as np
from scipy.optimize import least_squares

from backtester import load
from backtester.engine.features import feature_values
from backtester.features.rated.fitted import FILE, FITTED
from backtester.features.rated.motivation import Motivation
from backtester.features.rated.openness import Openness
from backtester.features.rated.prices import Closing, Drift, first_known
from backtester.features.rated.strength import Strength
from backtester.learning.ordered_logit import OrderedLogit
from backtester.market.arrays import gather
from backtester.market.markets.totals import TOTALS
from backtester.market.offers import Offers
from backtester.strategies.builtin.blend import BLEND_LOGIT
from backtester.strategies.builtin.elo import ELO_LOGIT
from backtester.strategies.builtin.hybrid import HYBRID_LOGIT
from backtester.strategies.models.goals_logit import GOALS_INPUTS, chance_of_over
from benchmarks.measure import site

FIRST_LOADED, FIRST_SCORED, FIRST_HELD_OUT, LAST_SEASON = 1997, 2002, 2016, 2018
FIRST_TOTALS = 2009  # before that, the prices of totals are poor teachers
# Each model, and the features whose constants are fitted with its weights.
MODELS = {
    "elo": (ELO_LOGIT, {}),
    "hybrid": (HYBRID_LOGIT, {"strength": Strength, "stakes": Motivation}),
    "blend": (BLEND_LOGIT, {"drift": Drift}),
}
# The market's last word is a less noisy teacher than a result, but only results show its biases.
MARKET_SHARES = {"elo": 0.4, "hybrid": 0.4, "blend": 0.6, "totals": 0.75}
UNIT = "hybrid_lean", "gap"  # this weight stays 1, so that strength is in log-odds
STEPS, DAMPINGS, NUDGE = 3, (0.03, 0.2, 1.0, 5.0), 1e-5
MOST_TRIALS = 8


def fair(book):
    return gather(book.fair, book.main)[:, ::2]


class Sample:
    """A model's chances of a home win and of an away win, on the priced matches of some data."""

    def __init__(self, name, matches):
        self.logit, self.features = MODELS[name]
        self.offers = Offers.of(matches)
        market, closing = fair(self.offers.book()), fair(self.offers.benchmark())
        scored = matches.played & (matches.season >= FIRST_SCORED) & self.offers.priced
        # Closing prices, which came with the sharp ones, are what blend is made for.
        self.rows = np.flatnonzero(scored & (~np.isnan(closing[:, 0]) | (name != "blend")))
        lead = (matches.home_goals - matches.away_goals)[self.rows]
        self.market, self.results = market[self.rows], np.transpose([lead > 0, lead < 0])
        last_word = first_known(closing[self.rows], self.market)
        self.lessons = self.results + MARKET_SHARES[name] * (last_word - self.results)
        self.league, self.season = matches.league[self.rows], matches.season[self.rows]
        names, table = feature_values(self.offers, [*self.logit.inputs, "neutral"])
        self.fixed = dict(zip(names, table[self.rows].T, strict=True))
        self.columns = lru_cache(maxsize=1)(self._columns)

    def _columns(self, constants):
        """The features read their constants from FITTED. The argument is the cache's key."""
        return {
            name: column[self.rows]
            for kind in self.features.values()
            for name, column in zip(kind.names, kind().columns(self.offers), strict=True)
        }

    def chances(self):
        fitted = self.columns(json.dumps([FITTED[section] for section in self.features]))
        inputs, weights = self.logit.inputs_and_prior(self.fixed | fitted, {})
        return OrderedLogit(weights).probabilities(inputs)[:, ::2]

    def above_market(self, chances, since=FIRST_SCORED):
        """In RPS, which for three outcomes is the mean squared error of the outer two."""
        ours, theirs = chances[: len(self.rows)] - self.results, self.market - self.results
        return (ours**2 - theirs**2)[self.season >= since].mean()


def samples_for(name, matches):
    """For hybrid, second divisions come again alone, where nothing tells where clubs come from."""
    alone = np.isin(np.array(matches.leagues)[matches.league], ("E1", "D2"))
    sets = [matches, matches.where(alone)] if name == "hybrid" else [matches]
    return [Sample(name, each) for each in sets]


class Fit:
    """Damped Gauss-Newton steps, towards the least squared error over all the samples."""

    def __init__(self, name, samples):
        sections = [*MODELS[name][1], f"{name}_lean", f"{name}_draw"]
        self.keys = [(s, key) for s in sections for key in FITTED[s] if (s, key) != UNIT]
        self.values = np.array([FITTED[section][key] for section, key in self.keys])
        self.rates = np.array([key.endswith("rate") for _, key in self.keys])
        self.samples = samples
        self.lessons = np.concatenate([sample.lessons for sample in samples])

    def chances(self, values):
        for (section, key), value in zip(self.keys, values.tolist(), strict=True):
            FITTED[section][key] = value
        return np.concatenate([sample.chances() for sample in self.samples])

    def moved(self, step):
        """A step is measured by each value's own size, and keeps a rate above zero."""
        values = self.values
        return np.where(self.rates, values * np.exp(step), values + step * (abs(values) + 0.1))

    def improve(self):
        """Take a step, and return the chances before it, with their slopes."""
        chances, nudges = self.chances(self.values), NUDGE * np.eye(len(self.keys))
        slopes = np.array([self.chances(self.moved(nudge)) - chances for nudge in nudges]) / NUDGE
        steps = (best_step(slopes, self.lessons - chances, damping) for damping in DAMPINGS)
        self.values = min(
            [self.values, *map(self.moved, steps)],
            key=lambda values: ((self.chances(values) - self.lessons) ** 2).sum(),
        )
        return chances, slopes

    def held_out(self, chances, slopes, parts):
        """Each part's chances had it been left out of the fit, to first order."""
        chances, errors = chances.copy(), self.lessons - chances
        for part in parts:
            step = best_step(slopes[:, ~part], errors[~part], DAMPINGS[0])
            chances[part] += np.tensordot(step, slopes[:, part], 1)
        return chances


def best_step(slopes, errors, damping):
    flat = slopes.reshape(len(slopes), -1)
    return np.linalg.solve(flat @ flat.T + damping * np.eye(len(flat)), flat @ errors.ravel())


def fit(name, matches):
    samples = samples_for(name, matches)
    fitting, whole = Fit(name, samples), samples[0]
    for _ in range(STEPS):
        chances, slopes = fitting.improve()
    league = np.concatenate([sample.league for sample in samples])
    late = np.concatenate([sample.season >= FIRST_HELD_OUT for sample in samples])
    by_league = fitting.held_out(chances, slopes, (league == each for each in np.unique(league)))
    by_season = fitting.held_out(chances, slopes, [late])
    fitted = fitting.chances(rounded(fitting.values))
    print(
        f"{name}: {len(fitting.keys)} constants, {len(whole.rows):,} matches.",
        f"RPS above the market: {whole.above_market(fitted):+.5f};",
        f"each league held out: {whole.above_market(by_league):+.5f};",
        f"from {FIRST_HELD_OUT}: {whole.above_market(fitted, FIRST_HELD_OUT):+.5f},",
        f"and held out: {whole.above_market(by_season, FIRST_HELD_OUT):+.5f}",
        flush=True,
    )


def fit_closing(matches):
    """These ratings stand in for a missing price, so they are fitted to foretell the next one."""
    offers, constants = Offers.of(matches), FITTED["closing"]
    closing_lean = Closing().evidence(offers)[0]

    def errors(values):
        constants.update(zip(constants, values.tolist(), strict=True))
        return np.nan_to_num(Closing().columns(offers)[-1] - closing_lean)

    errors(rounded(least_squares(errors, list(constants.values()), x_scale="jac").x))


def fit_totals(matches, last_season=LAST_SEASON):
    """hybrid's probability of over 2.5 goals, by least squares. Return its gaps to the market."""
    offers, rows = Offers.of(matches), np.arange(len(matches))
    book = offers.book(TOTALS)
    market = gather(book.fair[:, 0], book.find(rows, np.full(len(rows), 2.5)))
    scored = matches.played & ~np.isnan(market) & (matches.season >= FIRST_TOTALS)
    over = matches.home_goals + matches.away_goals > 2.5
    lessons = over + MARKET_SHARES["totals"] * (market - over)
    names, table = feature_values(offers, GOALS_INPUTS)
    fixed = dict(zip(names, table.T, strict=True))
    keys = [(section, key) for section in ("openness", "hybrid_over") for key in FITTED[section]]

    def chances(values):
        for (section, key), value in zip(keys, values.tolist(), strict=True):
            FITTED[section][key] = value
        openness = dict(zip(Openness.names, Openness().columns(offers), strict=True))
        return chance_of_over(fixed | openness)

    learnt = scored & (matches.season <= last_season)
    values = least_squares(
        lambda values: (chances(values) - lessons)[learnt],
        [FITTED[section][key] for section, key in keys],
        x_scale="jac",
        max_nfev=MOST_TRIALS,
    ).x
    ours, theirs = (np.where(over, p, 1 - p) for p in (chances(rounded(values)), market))
    return np.log(theirs / ours)[scored], matches.season[scored] >= FIRST_HELD_OUT


def report_totals(matches):
    fitted, late = fit_totals(matches)
    constants = deepcopy(FITTED)
    held_out, _ = fit_totals(matches, FIRST_HELD_OUT - 1)
    FITTED.update(constants)
    print(
        f"totals: {len(fitted):,} matches. Log loss above the market: {fitted.mean():+.5f};",
        f"from {FIRST_HELD_OUT}: {fitted[late].mean():+.5f},",
        f"and held out: {held_out[late].mean():+.5f}",
        flush=True,
    )


def rounded(values):
    return np.array([float(f"{value:.3g}") for value in values])


def main(wanted):
    matches = load(site())
    matches = matches.where((matches.season >= FIRST_LOADED) & (matches.season <= LAST_SEASON))
    for name in wanted or (*MODELS, "totals"):
        if name == "blend":
            fit_closing(matches)
        if name == "totals":
            report_totals(matches)
        else:
            fit(name, matches)
        FILE.write_text(json.dumps(FITTED, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])

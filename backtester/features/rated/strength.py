"""A Kalman filter of each club's strength, from its goals and from the play behind them.

Strength is in log-odds, which are nearly goals a match, from the average of the club's division.
Strength is a lasting level plus a passing form. Style is how much a club's play flatters the club.
Stature is a club's strength over several years, which its level goes back towards each summer.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import isnan
from typing import NamedTuple

import numpy as np

from backtester.features.club_moves import Arrivals, Move
from backtester.features.rated.club_rating import ClubRating, Rows, at_home, lead, sides_and_gap
from backtester.features.rated.fitted import FITTED
from backtester.features.rated.motivation import Motivation
from backtester.learning.loops import loop
from backtester.market.arrays import Floats, Ints, gather
from backtester.market.offers import Offers


class StrengthSettings(NamedTuple):
    """Spreads, changes and drifts are standard deviations. A rate is a running mean's."""

    # The weights of the evidence from the score, and from the play.
    lead: float
    win: float
    goals_red: float
    goals_early: float
    goals_stakes: float
    on_target: float
    shots: float
    corners: float
    play_early: float
    play_yellow: float
    play_stakes: float
    play_noise: float  # a variance
    # From one match to the next.
    form_drift: float
    momentum_rate: float
    streak_rate: float
    stature_rate: float
    convexity: float  # the strongest clubs are further ahead than their evidence says
    # Each summer: the share that is kept, and the change. Squads change more in lower divisions.
    top_level_kept: float
    lower_level_kept: float
    form_kept: float
    style_kept: float
    top_level_change: float
    lower_level_change: float
    form_change: float
    style_change: float
    stature_pull: float  # the share of the way that the level goes back to the stature
    # On arriving in a division. An outsider's last season is not in the data, and so is not added.
    promoted: float
    relegated: float
    promoted_outsider: float
    relegated_outsider: float
    unknown: float
    promoted_lower: float  # on top, since the step up to a lower division is smaller
    stature_moved: float  # the share of those steps that the stature takes too
    stature_outsider: float
    moved_level_kept: float
    moved_style_kept: float
    followed_spread: float
    outsider_spread: float
    unknown_spread: float
    first_form: float
    first_style: float
    arrivals_rate: float  # a league learns from its newcomers what the next ones will be like
    # Home advantage: the league's, whose changes show sooner in the play than in the goals; the two
    # clubs' own; and what it lacks in a season's first match.
    advantage_rate: float
    recent_advantage_rate: float
    recent_advantage: float
    own_advantage_rate: float
    own_advantage: float
    early_advantage: float


# A club's columns: its three parts and their covariances; running means of how far its play and its
# goals beat expectations, of its strength, and of how much its matches favour the host; how long
# it has been in the data, from 0 to 1; its matches this season; and its move into this season.
_LEVEL, _FORM, _STYLE, _LL, _LF, _LS, _FF, _FS, _SS = range(9)
_MOMENTUM, _STREAK, _STATURE, _OWN, _TENURE, _PLAYED, _MOVE, _CLUB = range(9, 17)
# A league's: home advantage by the goals, the play and the recent play; the matches behind the
# first two; and, at _ARRIVALS plus a move from UP on, how far such newcomers beat their priors.
_GOALS, _PLAY, _RECENT, _GOALS_SEEN, _PLAY_SEEN = range(5)
_UP = int(Move.UP)
_ARRIVALS = _PLAY_SEEN + 1 - _UP
_LEAGUE = _ARRIVALS + len(Move)

# These are chosen, since the data says little about them.
USUAL_ADVANTAGE = 0.3
_PRIOR_MATCHES = 300.0, 100.0  # what that is worth, by goals and by play
_PLAY_ADVANTAGE_RATE, _TENURE_RATE = 0.001, 0.003
_GOALS_NOISE = 2.0  # this variance sets the scale of all the others
_FOUNDER_SPREAD = 0.45
_ABSENCE_KEPT = 0.97  # of stature and tenure, for each year out of the data
_WIDEST_LEAD = 12
_FIRST_HALF = 0.45  # its share of the goals


def _link(clubs: Floats, row: int, styled: float) -> tuple[float, float, float]:
    """The covariance of each part with the strength, or with strength plus style."""
    lf, ls, fs = clubs[row, _LF], clubs[row, _LS], clubs[row, _FS]
    level, form = clubs[row, _LL] + lf + styled * ls, lf + clubs[row, _FF] + styled * fs
    return level, form, ls + fs + styled * clubs[row, _SS]


def _observe(
    clubs: Floats, leagues: Floats, n: int, error: float, noise: float, styled: float, rate: float
) -> None:
    """Correct both sides of result n, by the error in what was expected of the host."""
    home, away = _link(clubs, 2 * n, styled), _link(clubs, 2 * n + 1, styled)
    variance = noise + home[0] + home[1] + away[0] + away[1] + styled * (home[2] + away[2])
    for row, (level, form, style), surprise in ((2 * n, home, error), (2 * n + 1, away, -error)):
        step = surprise / variance
        clubs[row, _LEVEL] += level * step
        clubs[row, _FORM] += form * step
        clubs[row, _STYLE] += style * step
        clubs[row, _LL] -= level * level / variance
        clubs[row, _LF] -= level * form / variance
        clubs[row, _LS] -= level * style / variance
        clubs[row, _FF] -= form * form / variance
        clubs[row, _FS] -= form * style / variance
        clubs[row, _SS] -= style * style / variance
        if clubs[row, _MOVE] >= _UP:
            leagues[n, _ARRIVALS + int(clubs[row, _MOVE])] += rate * (level + form) * step


def _gap(clubs: Floats, n: int, part: int) -> float:
    gap: float = clubs[2 * n, part] - clubs[2 * n + 1, part]
    return gap


def _remember(clubs: Floats, row: int, play: float, goals: float, fitted: StrengthSettings) -> None:
    """Move a club on by a match, in which its play and its goals beat expectations by so much."""
    strength = clubs[row, _LEVEL] + clubs[row, _FORM]
    clubs[row, _MOMENTUM] += fitted.momentum_rate * (play - clubs[row, _MOMENTUM])
    clubs[row, _STREAK] += fitted.streak_rate * (goals - clubs[row, _STREAK])
    clubs[row, _STATURE] += fitted.stature_rate * (strength - clubs[row, _STATURE])
    clubs[row, _TENURE] += _TENURE_RATE * (1 - clubs[row, _TENURE])
    clubs[row, _FF] += fitted.form_drift * fitted.form_drift
    clubs[row, _PLAYED] += 1


@loop(25_000, _link, _observe, _gap, _remember)
def _learn_strength(
    start: int,
    stop: int,
    rows: Ints,
    evidence: Floats,
    fitted: StrengthSettings,
    clubs: Floats,
    leagues: Floats,
) -> None:
    for n in range(start, stop):
        host, guest, league = rows[n, 0], rows[n, 1], rows[n, 2]
        for column in range(_CLUB):
            clubs[2 * n, column] = clubs[host, column]
            clubs[2 * n + 1, column] = clubs[guest, column]
        for column in range(_LEAGUE):
            leagues[n, column] = leagues[league, column]
        goals, play, at_home, surprise = evidence[n, 0], evidence[n, 1], evidence[n, 2], 0.0
        if not isnan(play):
            error = play - _gap(clubs, n, _LEVEL) - _gap(clubs, n, _FORM) - _gap(clubs, n, _STYLE)
            surprise = error - at_home * leagues[n, _RECENT]
            _observe(clubs, leagues, n, surprise, fitted.play_noise, 1.0, fitted.arrivals_rate)
            leagues[n, _PLAY_SEEN] += at_home
            rate = _PLAY_ADVANTAGE_RATE + 1 / leagues[n, _PLAY_SEEN]
            leagues[n, _PLAY] += at_home * rate * (error - leagues[n, _PLAY])
            leagues[n, _RECENT] += at_home * fitted.recent_advantage_rate * surprise
        change = leagues[n, _RECENT] - leagues[n, _PLAY]
        advantage = at_home * (leagues[n, _GOALS] + fitted.recent_advantage * change)
        error = goals - advantage - _gap(clubs, n, _LEVEL) - _gap(clubs, n, _FORM)
        _observe(clubs, leagues, n, error, _GOALS_NOISE, 0.0, fitted.arrivals_rate)
        leagues[n, _GOALS_SEEN] += at_home
        rate = fitted.advantage_rate + 1 / leagues[n, _GOALS_SEEN]
        leagues[n, _GOALS] += at_home * rate * error
        _remember(clubs, 2 * n, surprise, error, fitted)
        _remember(clubs, 2 * n + 1, -surprise, -error, fitted)
        for row in (2 * n, 2 * n + 1):
            unexplained = error + surprise - clubs[row, _OWN]
            clubs[row, _OWN] += at_home * fitted.own_advantage_rate * unexplained


def _columns(*values: Floats | float) -> Floats:
    return np.column_stack(np.broadcast_arrays(*values))


class Strength(ClubRating):
    """Each side's strength in log-odds, from scores, shots, corners and cards, or from scores
    alone; the home advantage; how far the last few matches' play, and their goals, beat
    expectations; and how established the clubs are.
    """

    names = (
        *sides_and_gap("strength"),
        "home_advantage",
        "momentum_gap",
        "streak_gap",
        "tenure_gap",
    )
    learn = _learn_strength
    start = (0.0,) * _CLUB
    league_start = (USUAL_ADVANTAGE,) * 3 + _PRIOR_MATCHES + (0.0,) * (len(Move) - _UP)

    def __init__(self) -> None:
        self.settings: StrengthSettings = StrengthSettings(**FITTED["strength"])

    def evidence(self, offers: Offers) -> Sequence[Floats]:
        """How much better the home side was: by the score, and by the play where it was counted."""
        fitted, margin = self.settings, lead(offers)
        stakes = Motivation().columns(offers)[2]
        red, yellow = (np.nan_to_num(lead(offers, f"{card}_cards")) for card in ("red", "yellow"))
        # A side that is ahead early eases off.
        early = np.nan_to_num(lead(offers, "half_time_goals") - _FIRST_HALF * margin)
        goals = fitted.lead * _WIDEST_LEAD * np.tanh(margin / _WIDEST_LEAD)
        goals += fitted.win * np.sign(margin)
        goals += fitted.goals_red * red + fitted.goals_early * early + fitted.goals_stakes * stakes
        weights = {
            "shots_on_target": fitted.on_target,
            "shots": fitted.shots,
            "corners": fitted.corners,
        }
        play, counted, whole = np.zeros(len(margin)), np.zeros(len(margin)), sum(weights.values())
        for name, weight in weights.items():
            home, away = offers.matches.tally(name)
            known = (home >= 0) & (away >= 0) & (home + away > 0)
            play += np.where(known, weight * (np.sqrt(abs(home)) - np.sqrt(abs(away))), 0)
            counted += np.where(known, weight, 0)
        play *= whole / np.where(counted < whole / 2, np.nan, counted)
        play += (
            fitted.play_early * early + fitted.play_yellow * yellow + fitted.play_stakes * stakes
        )
        return goals, play, at_home(offers)

    def read(self, host: Rows, guest: Rows, league: Rows, at_home: Floats) -> Sequence[Floats]:
        fitted = self.settings
        parts = (club[_LEVEL] + club[_FORM] for club in (host, guest))
        home, away = (part + fitted.convexity * part * part for part in parts)
        advantage = league[_GOALS] + fitted.recent_advantage * (league[_RECENT] - league[_PLAY])
        advantage += fitted.own_advantage * (host[_OWN] + guest[_OWN])
        advantage += fitted.early_advantage / (1 + (host[_PLAYED] + guest[_PLAYED]) / 2)
        gaps = (host[column] - guest[column] for column in (_MOMENTUM, _STREAK, _TENURE))
        return home, away, home - away, at_home * advantage, *gaps

    def enter(self, arrivals: Arrivals, clubs: Floats, leagues: Floats) -> Floats:
        fitted, move, followed = self.settings, arrivals.move, arrivals.origin >= 0
        old, former = (gather(clubs, rows, 0.0) for rows in (arrivals.origin, arrivals.former))
        above = old - gather(arrivals.averages(clubs[arrivals.members]), arrivals.left, 0.0)
        # These go by the move, in the order of Move.
        step = np.array([0, 0, fitted.promoted, fitted.relegated, 0])[move]
        priors = [0, 0, fitted.promoted_outsider, fitted.relegated_outsider, fitted.unknown]
        prior = np.array(priors)[move]
        learnt = leagues[gather(arrivals.last_results, arrivals.joined, -1), _ARRIVALS + move]

        new = np.zeros((len(move), _CLUB))
        new[:, :_MOMENTUM] = self._after_summer(arrivals, above[:, :_LL], old[:, _LL:_MOMENTUM])
        new[:, _LEVEL] += np.where(followed, step, prior) + np.where(move >= Move.UP, learnt, 0)
        new[:, _LEVEL] += np.where(arrivals.lower & (move == Move.UP), fitted.promoted_lower, 0)
        after_absence = _ABSENCE_KEPT ** arrivals.years_since.clip(0)
        remembered = np.where(arrivals.former >= 0, after_absence, 0)
        returning = (
            remembered * former[:, _STATURE] + (1 - remembered) * fitted.stature_outsider * prior
        )
        new[:, _STATURE] = np.where(
            followed, above[:, _STATURE] + fitted.stature_moved * step, returning
        )
        new[:, _LEVEL] += fitted.stature_pull * (new[:, _STATURE] - new[:, _LEVEL])
        new[:, _TENURE] = np.where(followed, old[:, _TENURE], remembered * former[:, _TENURE])
        new[:, _OWN], new[:, _MOVE] = old[:, _OWN], move
        return new

    def _after_summer(self, arrivals: Arrivals, parts: Floats, covariances: Floats) -> Floats:
        """What is left of last season's three parts, and their covariances."""
        fitted, move, lower = self.settings, arrivals.move, arrivals.lower
        level_kept = np.where(lower, fitted.lower_level_kept, fitted.top_level_kept)
        level_change = np.where(lower, fitted.lower_level_change, fitted.top_level_change)
        outsider = fitted.outsider_spread
        spread = np.array([_FOUNDER_SPREAD, 0, outsider, outsider, fitted.unknown_spread])[move]
        spread[arrivals.origin >= 0] = fitted.followed_spread
        stayed, (one, other) = (move == Move.STAYED)[:, None], np.triu_indices(3)
        kept = _columns(level_kept, fitted.form_kept, fitted.style_kept)
        change = np.where(
            stayed,
            _columns(level_change, fitted.form_change, fitted.style_change),
            _columns(spread, fitted.first_form, fitted.first_style),
        )
        carried = np.where(stayed, kept[:, one] * kept[:, other] * covariances, 0)
        kept_on_moving = fitted.moved_level_kept, 0, fitted.moved_style_kept
        parts = parts * np.where(stayed, kept, kept_on_moving)
        return np.hstack([parts, carried + np.where(one == other, change[:, one] ** 2, 0)])

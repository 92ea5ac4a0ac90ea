"""A Kalman filter of each club's strength, from its goals and from the play behind them.

Strength is in goals a match, measured from the average of the club's division. It is a lasting
level plus a passing form. A third part, style, is how much the club's play flatters it.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import isnan
from typing import NamedTuple

import numpy as np

from backtester.features.carried_over import ClubRating, Rows, at_home, lead, sides_and_gap
from backtester.features.club_moves import Arrivals, Move
from backtester.features.fitted import FITTED
from backtester.features.timeline import Timeline
from backtester.learning.loops import loop
from backtester.market.arrays import Floats, Ints, gather


class Settings(NamedTuple):
    """Spreads, changes and drifts are standard deviations."""

    goals_noise: float  # the variance of one match's evidence
    play_noise: float
    form_drift: float  # from one match to the next
    style_drift: float
    momentum_rate: float
    # Each summer: the share that is kept, and the change. Squads change more in lower divisions.
    top_level_kept: float
    lower_level_kept: float
    form_kept: float
    style_kept: float
    top_level_change: float
    lower_level_change: float
    form_change: float
    style_change: float
    # On arriving in a division. An outsider's last season is not in the data, and so is not added.
    promoted: float
    relegated: float
    promoted_outsider: float
    relegated_outsider: float
    unknown: float
    moved_level_kept: float
    moved_style_kept: float
    founder_spread: float
    followed_spread: float
    outsider_spread: float
    unknown_spread: float
    first_form: float
    first_style: float
    arrivals_rate: float  # a league learns from its newcomers what the next ones will be like
    # Home advantage. A change shows sooner in the play than in the goals.
    advantage: float
    advantage_rate: float
    play_advantage_rate: float
    recent_advantage_rate: float
    recent_advantage: float
    # The weights of the evidence from the score, and from the play.
    widest_lead: float
    win: float
    goals_red: float
    goals_early: float
    on_target: float
    shots: float
    corners: float
    play_red: float
    play_early: float
    play_yellow: float
    play_goals: float


# A club's columns: its three parts, their covariances, how far its latest play beat expectations,
# and its move into this season.
_LEVEL, _FORM, _STYLE, _LL, _LF, _LS, _FF, _FS, _SS, _MOMENTUM, _MOVE = range(11)
_CLUB = _MOVE + 1
_COVARIANCES = np.triu_indices(3)
# A league's: home advantage by the goals, the play and the recent play; the matches behind the
# first two; and, from _ARRIVALS + UP on, how far newcomers have beaten their priors.
_GOALS, _PLAY, _RECENT, _GOALS_SEEN, _PLAY_SEEN = range(5)
_UP = int(Move.UP)
_ARRIVALS = _PLAY_SEEN + 1 - _UP
_LEAGUE = _ARRIVALS + len(Move)
_PRIOR_MATCHES = 300.0, 100.0  # what the usual home advantage is worth, by goals and by play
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


@loop(30_000, _link, _observe, _gap)
def _learn(
    start: int, stop: int, rows: Ints, evidence: Floats, s: Settings, clubs: Floats, leagues: Floats
) -> None:
    for n in range(start, stop):
        host, guest, league = rows[n, 0], rows[n, 1], rows[n, 2]
        for column in range(_CLUB):
            clubs[2 * n, column], clubs[2 * n + 1, column] = (
                clubs[host, column],
                clubs[guest, column],
            )
        for column in range(_LEAGUE):
            leagues[n, column] = leagues[league, column]
        goals, play, at_home, surprise = evidence[n, 0], evidence[n, 1], evidence[n, 2], 0.0
        if not isnan(play):
            error = play - _gap(clubs, n, _LEVEL) - _gap(clubs, n, _FORM) - _gap(clubs, n, _STYLE)
            surprise = error - at_home * leagues[n, _RECENT]
            _observe(clubs, leagues, n, surprise, s.play_noise, 1.0, s.arrivals_rate)
            leagues[n, _PLAY_SEEN] += at_home
            rate = s.play_advantage_rate + 1 / leagues[n, _PLAY_SEEN]
            leagues[n, _PLAY] += at_home * rate * (error - leagues[n, _PLAY])
            leagues[n, _RECENT] += at_home * s.recent_advantage_rate * surprise
        change = leagues[n, _RECENT] - leagues[n, _PLAY]
        advantage = at_home * (leagues[n, _GOALS] + s.recent_advantage * change)
        error = goals - advantage - _gap(clubs, n, _LEVEL) - _gap(clubs, n, _FORM)
        _observe(clubs, leagues, n, error, s.goals_noise, 0.0, s.arrivals_rate)
        leagues[n, _GOALS_SEEN] += at_home
        leagues[n, _GOALS] += at_home * (s.advantage_rate + 1 / leagues[n, _GOALS_SEEN]) * error
        for row, own in ((2 * n, surprise), (2 * n + 1, -surprise)):
            clubs[row, _MOMENTUM] += s.momentum_rate * (own - clubs[row, _MOMENTUM])
            clubs[row, _FF] += s.form_drift * s.form_drift
            clubs[row, _SS] += s.style_drift * s.style_drift


class Strength(ClubRating):
    """Each side's strength in goals a match, from scores, shots, corners and cards, or from
    scores alone; the league's home advantage; and how far the last few matches' play beat
    expectations.
    """

    names = (*sides_and_gap("strength"), "home_advantage", "momentum_gap")
    learn = _learn
    start = (0.0,) * _CLUB

    def __init__(self, **settings: float) -> None:
        self.settings: Settings = Settings._make(
            map(float, Settings(**FITTED["strength"] | settings))
        )
        known = (self.settings.advantage,) * 3 + _PRIOR_MATCHES
        self.league_start = known + (0.0,) * (_LEAGUE - len(known))

    def evidence(self, offers: Timeline) -> Sequence[Floats]:
        """How much better the home side was: by the score, and by the play where it was counted."""
        s, margin = self.settings, lead(offers)
        red, yellow = (np.nan_to_num(lead(offers, f"{card}_cards")) for card in ("red", "yellow"))
        # A side that is ahead early eases off.
        early = np.nan_to_num(lead(offers, "half_time_goals") - _FIRST_HALF * margin)
        goals = s.widest_lead * np.tanh(margin / s.widest_lead) + s.win * np.sign(margin)
        goals += s.goals_red * red + s.goals_early * early
        weights = {"shots_on_target": s.on_target, "shots": s.shots, "corners": s.corners}
        play, counted, whole = np.zeros(len(margin)), np.zeros(len(margin)), sum(weights.values())
        for name, weight in weights.items():
            home, away = offers.matches.tally(name)
            known = (home >= 0) & (away >= 0) & (home + away > 0)
            play += np.where(known, weight * (np.sqrt(abs(home)) - np.sqrt(abs(away))), 0)
            counted += weight * known
        play *= whole / np.where(counted < whole / 2, np.nan, counted)
        play += s.play_red * red + s.play_early * early + s.play_yellow * yellow
        return goals, play + s.play_goals * goals, at_home(offers)

    def read(self, host: Rows, guest: Rows, league: Rows, at_home: Floats) -> Sequence[Floats]:
        home, away = host[_LEVEL] + host[_FORM], guest[_LEVEL] + guest[_FORM]
        change = league[_RECENT] - league[_PLAY]
        advantage = at_home * (league[_GOALS] + self.settings.recent_advantage * change)
        return home, away, home - away, advantage, host[_MOMENTUM] - guest[_MOMENTUM]

    def enter(self, arrivals: Arrivals, clubs: Floats, leagues: Floats) -> Floats:
        s, move, followed = self.settings, arrivals.move, arrivals.origin >= 0
        stayed, old = (move == Move.STAYED)[:, None], clubs[arrivals.origin]
        average = gather(arrivals.averages(clubs[arrivals.members, :_LL]), arrivals.left)
        kept, change = np.empty((2, len(move), 3))
        kept[:] = s.top_level_kept, s.form_kept, s.style_kept
        change[:] = s.top_level_change, s.form_change, s.style_change
        kept[arrivals.lower, 0], change[arrivals.lower, 0] = (
            s.lower_level_kept,
            s.lower_level_change,
        )
        # By the move, as in Move.
        outsiders = np.array([0, 0, s.promoted_outsider, s.relegated_outsider, s.unknown])
        known = np.array([0, 0, s.promoted, s.relegated, 0])
        spreads = np.array([s.founder_spread, 0, *[s.outsider_spread] * 2, s.unknown_spread])
        first = np.empty((len(move), 3))
        first[:] = s.followed_spread, s.first_form, s.first_style
        first[~followed, 0] = spreads[move[~followed]]

        new, (one, other) = np.zeros((len(move), _CLUB)), _COVARIANCES
        on_moving = s.moved_level_kept, 0, s.moved_style_kept
        new[:, :_LL] = np.nan_to_num(old[:, :_LL] - average) * np.where(stayed, kept, on_moving)
        learnt = leagues[gather(arrivals.last_results, arrivals.joined, -1), _ARRIVALS + move]
        new[:, _LEVEL] += np.where(followed, known[move], outsiders[move]) + (move >= _UP) * learnt
        carried = stayed * kept[:, one] * kept[:, other] * old[:, _LL:_MOMENTUM]
        new[:, _LL:_MOMENTUM] = (
            carried + (one == other) * np.where(stayed, change, first)[:, one] ** 2
        )
        new[:, _MOVE] = move
        return new

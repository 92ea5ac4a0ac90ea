"""The features of the two papers."""

from collections.abc import Sequence

import numpy as np

from backtester.features.feature import ColumnFeature
from backtester.features.records.counted import COUNTS, Entries
from backtester.features.records.history import ANY_LEAGUE, OVERALL, FormHistory
from backtester.features.records.season import sides_above
from backtester.features.result_index import ResultIndex, Results
from backtester.market.arrays import Floats
from backtester.market.offers import Offers

_TEN_YEARS = np.timedelta64(3653, "D")


def _gap(sides: Floats) -> list[Floats]:
    return [sides[:, 0] - sides[:, 1]]


class SeasonTotals(ColumnFeature):
    """Each side's shots on target and goals in the season so far.

    A match without a count of shots takes the side's average; without any count they are missing.
    """

    names = (
        "home_season_on_target",
        "away_season_on_target",
        "home_season_goals",
        "away_season_goals",
    )

    def columns(self, offers: Offers) -> Sequence[Floats]:
        history = FormHistory.of(offers, OVERALL, this_season=True)
        shots = Entries(offers).tally("shots_on_target")
        played, counted = history.played(), history.total(~np.isnan(shots))
        with np.errstate(invalid="ignore"):
            on_target = history.total(np.nan_to_num(shots)) * played / counted
        return [*np.where(played > 0, on_target, 0).T, *history.total(Entries(offers).scored).T]


class FormGap(ColumnFeature):
    """Points from the last five matches, home side minus away side."""

    names = ("form_gap",)

    def columns(self, offers: Offers) -> Sequence[Floats]:
        return _gap(FormHistory.of(offers, ANY_LEAGUE).total(COUNTS["points"](Entries(offers)), 5))


class RankGap(ColumnFeature):
    """Place in the table, home side minus away side: negative where the home side is higher.

    The table goes by points, goal difference and goals. Sides that are level share a place.
    """

    names = ("rank_gap",)

    def columns(self, offers: Offers) -> Sequence[Floats]:
        return _gap(sides_above(offers))


class VenueGap(ColumnFeature):
    """The home side's points per home match minus the away side's per away match, this season.

    Neutral ground is neither, so a result there is left out and a fixture there has no gap.
    """

    names = ("venue_gap",)

    def columns(self, offers: Offers) -> Sequence[Floats]:
        index, season = ResultIndex.of(offers), offers.matches.seasons()[1].astype(np.int64)
        owner = (season[:, None] * len(offers.matches.teams) + index.team) * 2 + [1, 2]
        owner[offers.matches.neutral] = 0
        results = Results(owner[index.results])
        first, last = results.span(owner, index.known[:, None])
        points = np.append(0, COUNTS["points"](Entries(offers))[results.order].cumsum())
        return _gap((points[last] - points[first]) / np.maximum(last - first, 1))


class HeadToHead(ColumnFeature):
    """The home side's goal difference in the two sides' meetings of the last ten years."""

    names = ("head_to_head",)

    def columns(self, offers: Offers) -> Sequence[Floats]:
        index, date = ResultIndex.of(offers), offers.matches.date
        pair = index.team.astype(np.int64) * len(offers.matches.teams) + index.team[:, ::-1]
        results = Results(pair[index.results])
        too_old = np.minimum(date[index.results].searchsorted(date - _TEN_YEARS), index.known)
        first, last = (results.span(pair[:, 0], known)[1] for known in (too_old, index.known))
        lead = np.append(0.0, Entries(offers).lead[results.order].cumsum())
        return [lead[last] - lead[first]]


SEVEN_FEATURES = ("odds_home", "odds_draw", "odds_away", *SeasonTotals.names)
# The second paper's x2 to x5. Its x1, players missing, is in no public file.
SVM_FEATURES: tuple[str, ...] = FormGap.names + RankGap.names + VenueGap.names + HeadToHead.names

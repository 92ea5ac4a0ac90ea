"""What every model shares: its answers are calibrated, scored as forecasts, and bet on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import isnan, nan
from typing import Any, ClassVar

import numpy as np

from backtester.engine.bets import Bet, Forecast
from backtester.engine.column_model import ColumnModel, Progress
from backtester.engine.decision_columns import BetColumns, ForecastColumns, answer_codes
from backtester.engine.fixture_feed import FixtureFeed
from backtester.errors import BacktestError
from backtester.market.arrays import Bools, Ints, groups
from backtester.market.fixtures import Fixture
from backtester.strategies.models.answer_sheet import AnswerSheet
from backtester.strategies.models.calibration import Calibration, Offered

_NO_PROBABILITIES = "Uncalibrated, its estimator gives no probabilities."


class CalibratedStrategy(ColumnModel):
    """A subclass gives the sheets, and writes its answers in them as the slates go by."""

    window: int | None = 4  # how many seasons before the current one to learn from
    pooled: bool = True  # one model for all leagues, or one for each
    calibrate: bool = True  # stake on probabilities weighed against the market's
    min_edge: float | None = None  # back every selection with this edge, instead of the pick
    # Whether calibration needs strong evidence to leave the market. For sound probabilities only.
    cautious: ClassVar[bool] = False

    _main: AnswerSheet
    _betting: list[AnswerSheet]

    def _make_sheets(self) -> tuple[AnswerSheet, list[AnswerSheet]]:
        """The sheet whose answers are the forecasts, and those that are bet on."""
        raise NotImplementedError

    def _answer_until(self, slate: int, progress: Progress | None) -> None:
        """Answer the slates before this one, and give the new entries to `_answered`."""
        raise NotImplementedError

    def _backs(self, picked: Any, own: Any, staked: Any, price: Any) -> Any:
        """Whether to back an answer. It takes numbers, or tables of them."""
        return picked if self.min_edge is None else staked * price > 1 + self.min_edge

    def chances(self, fixture: Fixture) -> dict[str, float]:
        """The probability to stake each answer on; empty until the model can give one."""
        found: dict[str, float] = {}
        for sheet in reversed(self._sheets):
            if (entry := next(sheet.answered(fixture.id), None)) is not None:
                found |= sheet.chances(entry)
        return found

    def forecast(self, fixture: Fixture) -> Forecast | None:
        entry = next(self._main.answered(fixture.id), None)
        return self._main.forecast(entry) if entry is not None and self._main.forecasts else None

    def prepare(self, fixtures: Sequence[Fixture]) -> None:
        self._work_until(self._feed.offers.clock.slate.item(fixtures[0].id) + 1)

    def on_fixture(self, fixture: Fixture) -> Iterator[Bet]:
        chances = self.chances(fixture)
        for sheet in self._betting:
            for place, entry in enumerate(sheet.answered(fixture.id)):
                picked, own = sheet.picked[:, entry].tolist(), sheet.own[:, entry].tolist()
                among, line = sheet.question.among, sheet.line(entry)
                # A subclass's forecast and chances take the place of the model's.
                if sheet is self._main and sheet.forecasts and not place:
                    said = self.forecast(fixture)
                    if said != sheet.forecast(entry):
                        picked, own = _restated(said, among)
                staked = sheet.chances(entry) if place else chances
                prices = sheet.prices[:, entry].tolist()
                for name, pick, mine, price in zip(among, picked, own, prices, strict=True):
                    if name in sheet.question.backed and not isnan(price):
                        self._met = True
                        if self._backs(pick, mine, staked.get(name, nan), price):
                            self._backed = True
                            yield Bet(name, staked.get(name), line=line)

    def on_end(self) -> None:
        answered = [sheet.rows[sheet.pick >= 0] for sheet in self._sheets]
        if not any(map(len, answered)):
            return
        began = self._first_day(answered)
        staked = self._first_day([s.rows[~np.isnan(s.staked).all(axis=0)] for s in self._sheets])
        opened = self._first_day([np.flatnonzero(self._on_offer)]) or ""
        said = [f"It began on {began}."] * (str(began) > opened)
        if not self.calibrate:
            said.append("It stakes on its raw probabilities." if staked else _NO_PROBABILITIES)
        elif staked:
            since = f" from {staked}" * (staked > opened)
            said.append(f"It stakes on calibrated probabilities{since}; its forecasts are raw.")
        else:
            said.append("It has too few past forecasts yet to calibrate probabilities to stake on.")
        self.note(" ".join(said))
        unpriced = [s.question for s in self._betting if np.isnan(s.prices).all()]
        if unpriced and self._on_offer.any():
            at = {q: "" if isinstance(q.line, str) else f" at {q.line:g}" for q in unpriced}
            names = ", ".join(f"{question.market.name}{line}" for question, line in at.items())
            self.note(f"There are no prices to bet on for {names}.")

    def _first_day(self, rows: list[Ints]) -> str | None:
        offers = self._feed.offers
        earliest = [(offers.clock.slate[each[0]], each[0]) for each in rows if len(each)]
        return str(offers.matches.date[min(earliest)[1]]) if earliest else None

    def _open(self, feed: FixtureFeed, on_offer: Bools, slates: int) -> None:
        if self.window is not None and self.window < 0:
            raise BacktestError(f"window is a number of seasons, or none, not {self.window}.")
        matches = feed.matches
        self._feed, self._on_offer, self._slates = feed, on_offer, slates
        self._pool_of = np.zeros(len(matches), np.int8) if self.pooled else matches.league
        self._met = self._backed = False  # whether it had a price to judge, and whether it bet
        self._main, self._betting = self._make_sheets()
        self._sheets = list(dict.fromkeys([self._main, *self._betting]))
        self._waiting: dict[tuple[AnswerSheet, int], list[Ints]] = {}
        self._calibrations: dict[tuple[AnswerSheet, int], tuple[Ints, Calibration]] = {}
        self._pools = {
            (sheet, int(self._pool_of[sheet.rows[entries[0]]])): entries
            for sheet in self._sheets
            for entries in groups(self._pool_of[sheet.rows])
        }

    def _answered(self, sheet: AnswerSheet, entries: Ints) -> None:
        """Have some entries of one pool calibrated. They are whole slates, and in order."""
        if len(entries):
            pool = int(self._pool_of[sheet.rows[entries[0]]])
            self._waiting.setdefault((sheet, pool), []).append(entries)

    def _work_until(self, slate: int, progress: Progress | None = None) -> None:
        self._answer_until(slate, progress)
        while self._waiting:
            (sheet, pool), parts = self._waiting.popitem()
            entries = np.concatenate(parts)
            if not self.calibrate:
                sheet.staked[:, entries] = sheet.own[:, entries]
                continue
            if (sheet, pool) not in self._calibrations:
                self._calibrations[sheet, pool] = self._calibration(sheet, pool)
            members, calibration = self._calibrations[sheet, pool]
            for part in _in_whole_slates(
                entries, self._feed.offers.clock.slate[sheet.rows[entries]]
            ):
                prices = sheet.backable(part, only_picks=self.min_edge is None)
                these = members.searchsorted(part)
                sheet.staked[:, part] = calibration.offer(these, sheet.scores[:, part], prices)
            if slate >= self._slates:
                del self._calibrations[sheet, pool]

    def _calibration(self, sheet: AnswerSheet, pool: int) -> tuple[Ints, Calibration]:
        members, offers = self._pools[sheet, pool], self._feed.offers
        rows, clock, matches = sheet.rows[members], offers.clock, offers.matches
        month = matches.kickoff[rows].astype("datetime64[M]").astype(int) + 1970 * 12
        every = slice(None) if self.pooled else members
        tables = sheet.market[:, every], sheet.shares[:, every]
        times = clock.offered[rows], clock.known[rows], month, matches.season[rows]
        asked = Offered(rows, *times, *tables)
        return members, Calibration(asked, self.window, self.cautious, sheet.question.exclusive)

    def _play(self, progress: Progress | None) -> None:
        self._work_until(self._slates, progress)

    def _all_bets(self) -> tuple[Ints, BetColumns]:
        parts = []
        for sheet in self._betting:
            judged = (sheet.pick >= 0) & self._on_offer[sheet.rows] & ~np.isnan(sheet.prices)
            judged &= sheet.question.bet_on[:, None]
            backs = judged & self._backs(sheet.picked, sheet.own, sheet.staked, sheet.prices)
            self._met, self._backed = self._met or judged.any(), self._backed or backs.any()
            entry, answer = np.nonzero(backs.T)
            bets = sheet.question.codes[answer], sheet.staked[answer, entry], sheet.lines[entry]
            parts.append((sheet.rows[entry], *bets))
        rows, *columns = map(np.concatenate, zip(*parts, strict=True))
        order = np.lexsort((rows, self._feed.offers.clock.slate[rows]))
        return rows[order], BetColumns.backs(*(column[order] for column in columns))

    def _all_forecasts(self) -> tuple[Ints, ForecastColumns]:
        sheet, question = self._main, self._main.question
        if not sheet.forecasts:
            return np.empty(0, int), ForecastColumns.of([])
        entries = sheet.main_entries()
        chances = np.zeros((len(entries), 3))
        chances[:, : len(question.among)] = sheet.own[:, entries].T if question.exclusive else nan
        chances[np.isnan(chances[:, 0]), 2] = 0
        among = np.broadcast_to(np.array(answer_codes(question.among), np.int16), chances.shape)
        picks = question.codes[sheet.pick[entries]]
        return sheet.rows[entries], ForecastColumns(picks, among, chances, sheet.lines[entries])

    def _close(self) -> None:
        del self._feed, self._main, self._betting, self._pools, self._calibrations
        del self._on_offer, self._pool_of, self._sheets


def _in_whole_slates(entries: Ints, slates: Ints, size: int = 50_000) -> list[Ints]:
    """Parts of about that size, so that the working arrays stay small."""
    cuts = np.unique(slates.searchsorted(slates[size::size]))
    return np.split(entries, cuts[cuts > 0])


def _restated(said: Forecast | None, among: Sequence[str]) -> tuple[list[bool], list[float]]:
    """Which of some answers a forecast picks, and its probabilities of them."""
    stated = dict(zip(said.among, said.probabilities or (), strict=False)) if said else {}
    picked = [said is not None and name == said.pick for name in among]
    return picked, [stated.get(name, nan) for name in among]


class OwnEdges(CalibratedStrategy):
    """Its own probabilities choose the bets, and calibrated ones are what Kelly stakes on."""

    confirm: bool = False  # bet only where the calibrated probability has an edge as well
    cautious = True

    def _backs(self, picked: Any, own: Any, staked: Any, price: Any) -> Any:
        wanted = picked if self.min_edge is None else own * price > 1 + self.min_edge
        return wanted & (staked * price > 1) if self.confirm else wanted

    def on_end(self) -> None:
        super().on_end()
        if self._met and not self._backed:
            self.note("It saw no edge at these prices. The best ones, --odds max, leave more room.")

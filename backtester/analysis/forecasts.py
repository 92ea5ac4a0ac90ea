"""How good forecasts are, beside the market's on the same matches."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from backtester.analysis.metrics import mean
from backtester.analysis.resampling import ratio_interval
from backtester.market.arrays import Array, Bools, Floats, Ints
from backtester.market.markets.match_result import MATCH_RESULT
from backtester.market.selections import NAMES
from backtester.market.table import Table

_LEAST = 1e-15  # keeps the log loss of a confident miss finite


def rps(probabilities: Floats, happened: Array) -> Floats:
    """The ranked probability score of each row of home, draw and away. Lower is better."""
    return np.asarray((np.cumsum(probabilities - happened, axis=-1)[..., :2] ** 2).mean(axis=-1))


def log_loss(probabilities: Floats, happened: Array) -> Floats:
    return np.asarray(-np.log(np.maximum((probabilities * happened).sum(axis=-1), _LEAST)))


def _by_answer(forecasts: Table, prefix: str) -> Any:
    """Three columns in the order of the selections, whatever order each forecast used."""
    answers, values = (
        np.array([forecasts[f"{name}_{place}"] for place in (1, 2, 3)])
        for name in ("answer", prefix)
    )
    if (answers[1:] < answers[:-1]).any():
        values = np.take_along_axis(values, answers.argsort(axis=0), axis=0)
    return values.T


def with_selection_names(forecasts: Table) -> Table:
    """The forecasts with columns for each selection, headed as `predictions` reads them.

    A selection that is not among a forecast's answers is blank in that row.
    """
    if not len(forecasts):
        return forecasts
    answers, columns = _by_answer(forecasts, "answer"), {}
    for stored, prefix in (("probability", "p"), ("market", "market"), ("true", "true")):
        values = _by_answer(forecasts, stored)
        for code in np.unique(answers[answers < len(NAMES)]):
            asked = answers == code
            heading = f"{prefix}_{NAMES[code].replace('-', '_')}"
            columns[heading] = np.where(asked.any(axis=1), values.sum(axis=1, where=asked), np.nan)
    rest = forecasts.without(name for name in forecasts.columns if name[-1].isdigit())
    return Table({**rest.columns, **columns}, rest.names)


@dataclass(frozen=True, eq=False)
class Stated:
    """The forecasts that gave probabilities and had one right answer, with a column for each."""

    table: Table  # which match each is, and its line or NaN
    answers: Ints
    own: Floats
    market: Floats  # NaN where it gave no price
    true: Bools

    @classmethod
    def of(cls, forecasts: Table) -> Stated | None:
        if not len(forecasts):
            return None
        answers, own, market, true = (
            _by_answer(forecasts, prefix) for prefix in ("answer", "probability", "market", "true")
        )
        about = {name: forecasts[name] for name in ("match", "offered", "date", "home", "away")}
        about["line"] = forecasts.columns.get("line", np.full(len(forecasts), np.nan))
        every = cls(Table(about, forecasts.names), answers, own, market, true)
        stated = ~np.isnan(every.own).any(axis=1) & (every.true.sum(axis=1) == 1)
        if stated.all():
            return every
        return every.take(stated) if stated.any() else None

    def __len__(self) -> int:
        return len(self.own)

    def take(self, which: Bools | Ints) -> Stated:
        table, answers = self.table.take(which), self.answers[which]
        return Stated(table, answers, self.own[which], self.market[which], self.true[which])

    @property
    def question(self) -> str:
        """What they forecast, like "over/under at 2.5". Only scores of the same can be compared."""
        names, lines = self.table.names["answer_1"], np.unique(self.table["line"])
        answers = [names[code] for code in np.unique(self.answers).tolist() if names[code] in NAMES]
        if np.isnan(lines).all():
            return "/".join(answers)
        return "/".join(answers) + (" at several lines" if len(lines) > 1 else f" at {lines[0]:g}")

    @property
    def priced(self) -> Bools:
        return np.asarray(~np.isnan(self.market).any(axis=1))

    def rps(self, market: bool = False) -> Floats:
        """NaN for any other question than 1X2."""
        scores = rps(self.market if market else self.own, self.true)
        return np.where((self.answers == (0, 1, 2)).all(axis=1), scores, np.nan)

    def log_loss(self, market: bool = False) -> Floats:
        return log_loss(self.market if market else self.own, self.true)


@dataclass(frozen=True)
class Scores:
    """`rps` covers every 1X2 forecast. The rest cover the matches that the market priced too."""

    rps: float | None = None
    compared_rps: float | None = None
    market_rps: float | None = None
    rps_gap_low: float | None = None
    rps_gap_high: float | None = None
    log_loss: float | None = None
    market_log_loss: float | None = None


def score(forecasts: Table, seed: int = 0) -> Scores:
    if (stated := Stated.of(forecasts)) is None:
        return Scores()
    both = stated.take(stated.priced)
    own_rps, market_rps = both.rps(), both.rps(market=True)
    paired = ~np.isnan(own_rps)
    gap = (own_rps - market_rps)[paired]
    low, high = ratio_interval(both.table["offered"][paired], gap, np.ones(len(gap)), seed)
    return Scores(
        mean(stated.rps()),
        mean(own_rps),
        mean(market_rps),
        low,
        high,
        mean((both or stated).log_loss()),
        mean(both.log_loss(market=True)),
    )


@dataclass(frozen=True)
class Band:
    """The stated probabilities within one tenth of the range, and how often they came true."""

    low: float
    count: int
    stated: float | None
    market: float | None
    happened: float | None


def _answers(forecasts: Table) -> Table:
    """A row for each probability that was stated. If the market priced any, those alone."""
    own, market, true, answer = (
        _by_answer(forecasts, p).ravel() for p in ("probability", "market", "true", "answer")
    )
    kept = ~np.isnan(own) & (answer < len(NAMES))
    if (kept & ~np.isnan(market)).any():
        kept &= ~np.isnan(market)
    return Table({"own": own, "market": market, "true": true, "answer": answer}).take(kept)


def calibration(forecasts: Table) -> list[Band]:
    """The bands of all outcomes together."""
    return _bands(_answers(forecasts)) if len(forecasts) else []


def calibration_by_outcome(forecasts: Table) -> dict[str, list[Band]]:
    """The bands of each outcome, since one outcome's errors can cancel another's."""
    if not len(forecasts):
        return {}
    answers = _answers(forecasts)
    return {
        NAMES[code]: _bands(answers.take(answers["answer"] == code))
        for code in np.unique(answers["answer"]).tolist()
    }


def _bands(answers: Table) -> list[Band]:
    own, market, true = answers["own"], answers["market"], answers["true"]
    tenth = np.minimum(np.floor(own * 10), 9)
    return [
        Band(band / 10, int(these.sum()), mean(own[these]), mean(market[these]), mean(true[these]))
        for band in range(10)
        if (these := tenth == band).any()
    ]


def confusion(table: Table, column: str) -> dict[str, dict[str, int]]:
    """For each selection in a column, how many of its matches ended home, draw and away."""
    outcome = 1 - np.sign(table["home_goals"] - table["away_goals"])
    cells = (table[column].astype(int) * 3 + outcome)[~np.isnan(outcome)].astype(int)
    counts = np.bincount(cells, minlength=3 * len(NAMES))[: 3 * len(NAMES)].reshape(-1, 3)
    return {
        name: dict(zip(MATCH_RESULT.outcomes, row, strict=True))
        for name, row in zip(NAMES, counts.tolist(), strict=True)
        if any(row)
    }

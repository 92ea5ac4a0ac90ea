"""The figures that a result takes from its parts, declared so that editors can offer them."""

from __future__ import annotations

import datetime as dt
from typing import Generic, TypeVar

_Value = TypeVar("_Value")


class _From(Generic[_Value]):
    """A typed attribute that reads the field of the same name from one part of its owner."""

    def __init__(self, part: str) -> None:
        self._part = part

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, result: object, owner: type) -> _Value:
        if result is None:
            return self  # type: ignore[return-value]
        value: _Value = getattr(getattr(result, self._part), self._name)
        return value


_Number, _Count, _Day = _From[float | None], _From[int | None], _From[dt.date | None]


class Figures:
    """Each part is worked out when the first of its figures is read."""

    roi_low = _Number("evidence")
    roi_high = _Number("evidence")
    roi_error = _From[float]("evidence")
    p_value = _Number("evidence")
    p_repeated = _Number("evidence")
    p_loss = _Number("evidence")
    riskless = _From[bool]("evidence")
    clv_low = _Number("evidence")
    clv_high = _Number("evidence")
    clv_coverage = _Number("evidence")
    clv_placebo = _Number("evidence")
    p_clv = _Number("evidence")
    edge_to_settle = _From[float]("evidence")
    bets_to_settle = _Count("evidence")

    rps = _Number("scores")
    compared_rps = _Number("scores")
    market_rps = _Number("scores")
    rps_gap_low = _Number("scores")
    rps_gap_high = _Number("scores")
    log_loss = _Number("scores")
    market_log_loss = _Number("scores")

    average_odds = _Number("drawdowns")
    worst_fall = _Number("drawdowns")
    fall_from = _Day("drawdowns")
    fall_to = _Day("drawdowns")
    losing_run = _Count("drawdowns")
    expected_losing_run = _Count("drawdowns")
    bank_needed = _Number("drawdowns")

    strike_matches = _From[int]("strikes")
    strike_rate = _Number("strikes")
    strike_rate_low = _Number("strikes")
    strike_rate_high = _Number("strikes")
    break_even_odds = _Number("strikes")
    break_even_odds_low = _Number("strikes")
    break_even_odds_high = _Number("strikes")

"""What a model's report says about how its run went."""

import re

import numpy as np

from backtester.engine.schedule import Schedule
from backtester.market.arrays import Ints
from backtester.market.offers import Offers
from backtester.strategies.models.answer_sheet import AnswerSheet
from backtester.strategies.models.calibration import LEAST_TO_CALIBRATE
from backtester.strategies.models.forecaster import Forecaster

FIRST_UNSEEN_SEASON = 2019  # by the constants of the built-in models
FLATTERED = (
    "Its settings were chosen on real seasons up to 2018/19, which flatters it on those. "
    f"For a fair test, use --seasons {FIRST_UNSEEN_SEASON}-."
)
NO_EDGE = "It saw no edge at these prices. The best ones, --odds max, leave more room."
_ROUTINE = re.compile(r"It stakes on calibrated probabilities[^;]*; its forecasts are raw\.")
_NO_RECORD = (
    f"Calibration needs a record of {LEAST_TO_CALIBRATE} earlier forecasts, with their prices and "
    "results. Give it earlier matches too, each forecast with only what was known at its offer."
)
_TOO_GOOD = (
    "It gives no probability to stake on, so Kelly stakes nothing, for {count:,} of the fixtures "
    "from {first}: the earlier forecasts that calibrate it beat the market by more than luck or "
    "skill explains. The likely cause is that they were fitted on their own matches. Keep only "
    "forecasts that were made before their matches were offered."
)


def lacks_record(forecaster: Forecaster) -> bool:
    """Whether calibration never had enough forecasts to give a probability, or to refuse one."""
    return all(
        np.isnan(each.staked).all() and not each.too_good.any() for each in forecaster.sheets
    )


def coverage_notes(forecaster: Forecaster, schedule: Schedule, calibrated: bool) -> list[str]:
    """When the model began, what it staked on, and which of its markets had no prices."""
    offers, sheets = schedule.feed.offers, forecaster.sheets
    began = _first_day(offers, [sheet.rows[sheet.pick >= 0] for sheet in sheets])
    if began is None:
        return []
    opened = _first_day(offers, [np.flatnonzero(schedule.on_offer)]) or ""
    staked = _first_day(offers, [each.rows[~np.isnan(each.staked).all(axis=0)] for each in sheets])
    staking = _staking(calibrated, staked, opened)
    notes = [f"It began on {began}. {staking}" if began > opened else staking]
    doubted = [each.rows[each.too_good & schedule.on_offer[each.rows]] for each in sheets]
    if first := _first_day(offers, doubted):
        count = len(np.unique(np.concatenate(doubted)))
        notes = [*(notes if staked else []), _TOO_GOOD.format(count=count, first=first)]
    unpriced = [sheet for sheet in forecaster.betting if np.isnan(sheet.prices).all()]
    if unpriced and schedule.on_offer.any():
        notes.append(f"There are no prices to bet on for {', '.join(map(_market, unpriced))}.")
    return notes


def _staking(calibrated: bool, first_staked: str | None, first_offered: str) -> str:
    if not calibrated and first_staked:
        return "It stakes on its raw probabilities."
    if not calibrated:
        return "Uncalibrated, its estimator gives no probabilities."
    if not first_staked:
        return _NO_RECORD
    since = f" from {first_staked}" if first_staked > first_offered else ""
    return f"It stakes on calibrated probabilities{since}; its forecasts are raw."


def without_routine(note: str) -> str:
    """A note without its sentence on calibrated staking, which is usual and is no caution."""
    return _ROUTINE.sub("", note).strip()


def _market(sheet: AnswerSheet) -> str:
    name, line = sheet.question.market.name, sheet.question.line
    return name if isinstance(line, str) else f"{name} at {line:g}"


def _first_day(offers: Offers, lists_of_rows: list[Ints]) -> str | None:
    """The date of the match that was offered first, among the first matches of the lists."""
    firsts = [(offers.clock.slate[rows[0]], rows[0]) for rows in lists_of_rows if len(rows)]
    return str(offers.matches.date[min(firsts)[1]]) if firsts else None

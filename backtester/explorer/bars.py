"""A condition's bars: the ROI across a feature's values, of the rule without that condition."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import ceil, floor
from typing import NamedTuple

import numpy as np

from backtester.analysis.groupings import NO_VALUE
from backtester.analysis.thresholds import thresholds
from backtester.datasets.site_names import league_name
from backtester.explorer.draft import MONTH, Bound, Condition
from backtester.market.arrays import Floats
from backtester.runs.breakdown_by import MONTH_OF_YEAR, By
from backtester.runs.result import RunResult, note_breakdowns
from backtester.strategies.rules.names import Labels

_BANDS = 12


class Bar(NamedTuple):
    name: str
    bets: int = 0
    figure: float | None = None  # the ROI, or the strike rate of picks without a price
    literal: str = ""  # its value as a rule has it, where values are chosen from a list
    is_chosen: bool = False


class Handle(NamedTuple):
    """One end of a range, which can stand at any edge of the bars."""

    texts: list[str]  # the condition at each edge; empty for no limit
    place: int


@dataclass(frozen=True)
class Bars:
    bars: Sequence[Bar] = ()
    handles: Sequence[Handle] = ()
    ticks: Sequence[str] = ()  # between the bars of a range, or under bars of whole numbers
    without_value: int = 0  # bets that any limit drops
    has_prices: bool = True

    @classmethod
    def of(cls, condition: Condition, without: RunResult) -> Bars:
        """The bars count as tries. `without` is the run of the rule without the condition."""
        # In brackets, a name like team means what it means in a rule.
        by = By(MONTH_OF_YEAR if condition.feature == MONTH else f"({condition.feature})")
        values = without.values(by)
        if by.name == MONTH_OF_YEAR or isinstance(values, Labels):
            return _to_choose_from(condition, _shown(without, by), values)
        known = values[~np.isnan(values)]
        if not (len(known) and condition.is_adjustable):
            return _shown(without, by)
        return _to_drag(condition, without, by, known)

    @property
    def scale(self) -> float:
        """The figure that a full bar stands for. A few lucky bets must not dwarf the rest."""
        enough = min(100, max((bar.bets for bar in self.bars), default=0))
        return max([0.01, *(abs(bar.figure or 0) for bar in self.bars if bar.bets >= enough)])


def _shown(result: RunResult, by: By) -> Bars:
    """A bar for each row of the breakdown, in order, the empty rows too."""
    note_breakdowns([result], [what := str(by)])
    rates = result.strikes_by(what)
    found = {name: Bar(name, r.strike_matches, r.strike_rate) for name, r in rates.items()}
    found |= {group.name: Bar(group.name, group.bets, group.roi) for group in result.groups(what)}
    missing = found.pop(NO_VALUE, Bar(NO_VALUE)).bets
    bars = [found.get(name, Bar(name)) for name in result.grouping(what).names if name != NO_VALUE]
    return Bars(bars, without_value=missing, has_prices=not rates)


def _to_choose_from(condition: Condition, shown: Bars, values: Floats | Labels) -> Bars:
    if not condition.is_adjustable:
        return shown
    bars, chosen = list(shown.bars), set(condition.chosen)
    if isinstance(values, Labels):
        places = {text: values.place(text) for text in condition.chosen}
        chosen = {text if at is None else values.labels[at] for text, at in places.items()}
        bars += (Bar(text) for text, at in places.items() if at is None)  # not in this data
        texts = [bar.name for bar in bars]
        literals = [json.dumps(text, ensure_ascii=False) for text in texts]
    else:
        texts = literals = [str(month) for month in range(1, len(bars) + 1)]
    if condition.feature == "league":
        bars = [bar._replace(name=league_name(bar.name)) for bar in bars]
    listed = [
        bar._replace(literal=literal, is_chosen=text in chosen)
        for bar, text, literal in zip(bars, texts, literals, strict=True)
        if bar.bets or text in chosen
    ]
    return replace(shown, bars=listed)


def _edge(bound: Bound, is_whole: bool) -> float:
    """The least value above the bound's line."""
    if not is_whole:
        return bound.value
    return floor(bound.value) + 1 if bound.sign in (">", "<=") else ceil(bound.value)


def _to_drag(condition: Condition, without: RunResult, by: By, values: Floats) -> Bars:
    is_whole, feature = bool((values == np.rint(values)).all()), condition.feature
    bounds = condition.low, condition.high
    own = [_edge(bound, is_whole) for bound in bounds if bound]
    if not (cuts := sorted({*thresholds(values, _BANDS), *own})):
        return _shown(without, by)
    below = [f"<= {cut - 1:.12g}" if is_whole else f"< {cut:.12g}" for cut in cuts]
    handles = []
    for bound, tests, free in zip(
        bounds, ([f">= {cut:.12g}" for cut in cuts], below), (0, len(cuts) + 1), strict=True
    ):
        texts = ["", *(f"{feature} {test}" for test in tests), ""]
        if bound:  # it stays as it was typed while the other end is dragged
            place = cuts.index(_edge(bound, is_whole)) + 1
            texts[place] = f"{feature} {bound.sign} {bound.value:.12g}"
        handles.append(Handle(texts, place if bound else free))
    shown = _shown(without, by._replace(cuts=tuple(cuts)))
    ticks = _spans(cuts, values) if is_whole else [f"{cut:.4g}" for cut in cuts]
    return replace(shown, handles=handles, ticks=ticks)


def _spans(cuts: Sequence[float], values: Floats) -> list[str]:
    """The whole numbers in each bar. A number between two bars would not say which has it."""
    first, last = cuts[0] - 1, cuts[-1]
    inner = (f"{a:g}" if a == b - 1 else f"{a:g} to {b - 1:g}" for a, b in pairwise(cuts))
    return [
        f"{first:g}" if values.min() >= first else f"≤{first:g}",
        *inner,
        f"{last:g}" if values.max() <= last else f"{last:g}+",
    ]

"""The scores in a table, as they stood after normal time: only those settle a bet."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from backtester.datasets.faults import Fault, Kind
from backtester.datasets.parsing import endings
from backtester.datasets.parsing.endings import PAIR
from backtester.datasets.parsing.formats.tables import shown, tidy
from backtester.datasets.parsing.keyed_rows import KeyedRows
from backtester.datasets.parsing.values.ending_words import Ending, ending
from backtester.datasets.parsing.values.numbers import number
from backtester.errors import BacktestError
from backtester.market.arrays import Bools, Floats, Ints
from backtester.market.matches import Status
from backtester.market.selections import tally_named

_MOST_GOALS = 50
_SCORE = re.compile(rf"'?(?P<before>[a-z. ]*|\(\d+\) ?){PAIR.pattern}(?P<after>.*)")
_KICKS_FIRST = re.compile(rf"{PAIR.pattern} pens?\.?,? (?={PAIR.pattern})")
_GOALS = re.compile(r"(\d\d?) ?(\(\d+\)|[a-z][a-z. ]*)")
_KICKS = re.compile(r"\(\d+\)")  # one side's goals in a shoot-out


@dataclass(frozen=True, eq=False)
class TableScores:
    given: bool  # whether the table has a column for them
    goals: Floats  # home and away
    status: Ints
    finished: Bools  # whether it was played to the end
    prolonged: Bools  # whether it may have had extra time, which its statistics would include
    faults: list[Fault]

    def in_normal_time(self, statistics: Mapping[str, Floats]) -> Mapping[str, Floats]:
        """Statistics without the rows where they are not those of normal time."""
        normal = self.finished & ~self.prolonged
        if normal.all():
            return statistics
        kept = {}
        for name, values in statistics.items():
            tally = tally_named(name.partition("_")[2])
            kept[name] = np.where(self.finished if tally.at_half_time else normal, values, np.nan)
        return kept


def read_scores(rows: KeyedRows) -> TableScores:
    final, normal = _goals(rows, ""), _goals(rows, "normal_time_")
    later, kicks = _goals(rows, "after_extra_time_"), endings.shoot_out_goals(rows)
    stated = normal if final is None else final
    if stated is None:
        stated = np.tile(_score(""), (len(rows.table), 1))
    goals, marks = stated[:, :2].copy(), stated[:, 2].astype(np.int8)
    apart = np.zeros(len(goals), bool)  # whether a score after extra time stands beside it
    if later is not None:
        apart = ~np.isnan(later[:, 0] + goals[:, 0])
        alone = ~np.isnan(later[:, 0]) & ~apart
        goals[alone], marks[alone] = later[alone, :2], marks[alone].clip(Ending.EXTRA_TIME)
    ended = np.maximum(marks, endings.stated_endings(rows, ~np.isnan(goals[:, 0]), kicks))
    status, prolonged = np.zeros(len(goals), np.int8), np.zeros(len(goals), bool)
    finished, faults = ~prolonged, _overruled(rows, goals, ended == 0)
    known = _first_two_periods(rows)
    if normal is not None:
        known = np.where(np.isnan(normal[:, :2]), known, normal[:, :2])
    given = ~np.isnan(known[:, 0])
    if ended.any():
        finished = ended < Ending.UNFINISHED
        goals[~finished], status[ended == Ending.VOID] = np.nan, Status.VOID
        rest = goals - kicks  # level where the score counts the shoot-out's goals
        added = (rest[:, 0] == rest[:, 1]) & (rest[:, 0] >= 0) & ~apart
        goals[added] = rest[added]
        prolonged = (ended > Ending.NORMAL) & ~np.isnan(goals[:, 0])
        prolonged &= ~_score_stands(rows, goals, ended)
        # Beside a score after extra time, the plain one is that of normal time.
        stands = apart & ((goals[:, 0] == goals[:, 1]) | endings.second_legs(rows))
        shot_out = ((stated[:, 3] > 0) | kicks.any(axis=1)) & ~apart
        _wind_back(rows, goals, status, prolonged & ~given & ~stands, shot_out)
        faults += _named(Kind.LEVEL, rows, status == Status.LEVEL)
        faults += _named(Kind.VOID, rows, status == Status.VOID)
    if (given := given & finished).any():
        prolonged |= given & (known != goals).any(axis=1)
        goals[given] = known[given]
    played = ~np.isnan(goals[:, 0])
    if played.any() and not played.all():
        passed = rows.kickoff < rows.kickoff[played].max()
        faults += _named(Kind.NO_SCORE, rows, passed & ~played & (status == Status.NORMAL))
    return TableScores(
        final is not None or normal is not None, goals, status, finished, prolonged, faults
    )


def _score_stands(rows: KeyedRows, goals: Floats, ended: Ints) -> Bools:
    """Where a shoot-out came straight after normal time, and its kicks are not in the score."""
    straight = (ended == Ending.SHOOT_OUT) & endings.without_extra_time(rows)
    return np.asarray(straight & ((goals[:, 0] == goals[:, 1]) | endings.second_legs(rows)))


def _wind_back(rows: KeyedRows, goals: Floats, status: Ints, doubtful: Bools, kicks: Bools) -> None:
    """Mark the matches whose score after normal time is unknown.

    They were level then, unless it was the tie that was level: in a second leg, and wherever a
    shoot-out with a score of its own followed a win.
    """
    void = doubtful & (endings.second_legs(rows) | (kicks & (goals[:, 0] != goals[:, 1])))
    status[doubtful], goals[doubtful] = Status.LEVEL, goals[doubtful].min(axis=1, keepdims=True)
    status[void], goals[void] = Status.VOID, np.nan


def _goals(rows: KeyedRows, period: str) -> Floats | None:
    """For each row: home goals, away goals, the ending that they are marked with, and whether
    a shoot-out's goals stand beside them.
    """
    table, fields = rows.table, rows.layout.fields
    names = [f"{side}_{period}goals" for side in ("home", "away")]
    columns = [fields[name] for name in names if name in fields]
    if len(columns) == 2:
        fault = "is not a number of goals. Leave it empty for a match that was not played."
        parsed = (table.parse(column, _goal_count, fault) for column in columns)
        home, away = (np.array(values, float).take(index, 0) for values, index in parsed)
        marks = np.maximum(home[:, 1:], away[:, 1:])
        for column, ours, theirs in zip(columns, (home, away), (away, home), strict=True):
            half = np.isnan(theirs[:, 0]) & ~np.isnan(ours[:, 0])
            table.refuse(half, column, "is half of a score. Give both sides' goals, or neither.")
        return np.column_stack([home[:, 0], away[:, 0], marks])
    if columns:
        lacking = names[names[0] in fields]
        raise BacktestError(
            f"{table.name} has only one side's goals. Pass --column {lacking}=NAME."
        )
    field = f"{period}score"
    if field not in fields and not period and "result" in fields:
        field = "result" if any(map(PAIR.match, table.distinct(fields["result"])[0])) else field
    if field not in fields:
        return None
    scores, index = table.parse(fields[field], _score, "is not a score, like 2-1 or 2-1 aet.")
    return np.array(scores, float)[index]


@lru_cache(2**10)
def _goal_count(text: str) -> tuple[float, float, float]:
    text = tidy(text).lower()
    count, words = marked.groups() if (marked := _GOALS.fullmatch(text)) else (text, "")
    if (goals := number(count)) in range(_MOST_GOALS + 1):
        return goals, *_mark(words)
    return np.nan, _no_score(text), False


def _score(text: str) -> tuple[float, float, float, float]:
    text = tidy(text).lower()
    if (first := _KICKS_FIRST.match(text)) and first[1] != first[2]:  # 4-3 pen. 1-1 a.e.t.
        text = f"({first[1]}) {text[first.end() :]}"
    if not (score := _SCORE.fullmatch(text)):
        return np.nan, np.nan, _no_score(text), False
    if max(home := int(score[2]), away := int(score[3])) > _MOST_GOALS:
        raise ValueError(text)
    return home, away, *_mark(f"{score['before']} {score['after']}")


def _mark(text: str) -> tuple[Ending, bool]:
    """What stands beside a score, and whether that includes the score of a shoot-out."""
    words = PAIR.sub(" ", _KICKS.sub(" ", text))
    # Other scores are those of its halves, which stand in brackets.
    if re.search(r"[^a-z ().,;/\[\]-]", words) or (PAIR.match(text.strip()) and not words.strip()):
        raise ValueError(text)
    found = ending(re.sub(r"\bp\b", "pens", words))
    if found is Ending.UNKNOWN:
        raise ValueError(text)
    if _KICKS.search(text):
        return max(found, Ending.SHOOT_OUT), True
    return found, False


def _no_score(text: str) -> Ending:
    if re.search(r"\d", text) or (found := ending(text)) < Ending.UNFINISHED:
        if re.fullmatch(r"|[-?] ?: ?[-?]", text):
            return Ending.NORMAL
        raise ValueError(text)
    return found


def _first_two_periods(rows: KeyedRows) -> Floats:
    """Normal time's score where a list like "0:0, 1:1, 1:0" shows that play went on."""
    if (column := rows.layout.fields.get("periods")) is None:
        return np.full((len(rows.table), 2), np.nan)
    texts, index = rows.table.distinct(column)
    periods = (np.array(PAIR.findall(text), float) for text in texts)
    return np.array([p[:2].sum(axis=0) if len(p) > 2 else [np.nan] * 2 for p in periods])[index]


def _named(kind: Kind, rows: KeyedRows, marked: Bools) -> list[Fault]:
    return [
        Fault(
            kind, rows.table.place(row), f"{shown(rows.teams[home])} v {shown(rows.teams[away])}."
        )
        for row, (home, away) in zip(
            np.flatnonzero(marked).tolist(), rows.sides[marked], strict=True
        )
    ]


def _overruled(rows: KeyedRows, goals: Floats, compared: Bools) -> list[Fault]:
    if (column := rows.layout.fields.get("result")) is None:
        return []
    texts, index = rows.table.distinct(column)
    signs = {"H": 1, "D": 0, "A": -1}
    stated = np.array([signs.get(text.strip().upper(), np.nan) for text in texts])[index]
    wrong = compared & (abs(stated - np.sign(goals[:, 0] - goals[:, 1])) > 0)
    return [
        Fault(
            Kind.RESULT,
            rows.table.place(row),
            f"{goals[row, 0]:.0f}-{goals[row, 1]:.0f} is marked {texts[index[row]].strip()}.",
        )
        for row in np.flatnonzero(wrong).tolist()
    ]

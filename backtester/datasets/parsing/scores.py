"""The scores in a table."""

import re

import numpy as np

from backtester.datasets.faults import Fault, Kind
from backtester.datasets.parsing.keyed_rows import KeyedRows
from backtester.datasets.parsing.numbers import number
from backtester.datasets.parsing.tables import shown, tidy
from backtester.errors import BacktestError
from backtester.market.arrays import Floats

_MOST_GOALS = 50
_NOT_PLAYED = re.compile(
    r"|vs?\.?|p|pp|p ?[-:] ?p|[-?] ?: ?[-?]|tb[acd]|(post|canc|aban|susp|void).*"
)
_SCORE = re.compile(r"'?(\d\d?) ?[-–:] ?(\d\d?)(?: ?\(\d+ ?[-–:] ?\d+\))?")


def _goal_count(text: str) -> float:
    if _NOT_PLAYED.fullmatch(tidy(text).lower()):
        return np.nan
    if (goals := number(text)) not in range(_MOST_GOALS + 1):
        raise ValueError(text)
    return goals


def _score(text: str) -> tuple[float, float]:
    if score := _SCORE.fullmatch(text := tidy(text).lower()):
        return _goal_count(score[1]), _goal_count(score[2])
    if not _NOT_PLAYED.fullmatch(text):
        raise ValueError(text)
    return np.nan, np.nan


def read_goals(rows: KeyedRows) -> Floats | None:
    """Home and away goals; None if the table has no column for them."""
    table, fields = rows.table, rows.layout.fields
    columns = [fields[name] for name in ("home_goals", "away_goals") if name in fields]
    if len(columns) == 2:
        fault = "is not a number of goals. Leave it empty for a match that was not played."
        parsed = [table.parse(column, _goal_count, fault) for column in columns]
        goals = np.column_stack([np.array(values)[index] for values, index in parsed])
        for side in (0, 1):
            half = np.isnan(goals[:, 1 - side]) & ~np.isnan(goals[:, side])
            table.refuse(
                half, columns[side], "is half of a score. Give both sides' goals, or neither."
            )
        return goals
    if columns:
        lacking = "away_goals" if "home_goals" in fields else "home_goals"
        raise BacktestError(
            f"{table.name} has only one side's goals. Pass --column {lacking}=NAME."
        )
    column = fields.get("score", fields.get("result"))
    if column is None or (
        "score" not in fields and not any(_SCORE.match(t) for t in table.distinct(column)[0])
    ):
        return None
    scores, index = table.parse(column, _score, "is not a score after normal time, like 2-1.")
    return np.array(scores)[index]


def score_faults(rows: KeyedRows, goals: Floats) -> list[Fault]:
    table, fields = rows.table, rows.layout.fields
    played = ~np.isnan(goals[:, 0])
    passed = ~played & (rows.kickoff < rows.kickoff[played].max()) if played.any() else played
    faults = [
        Fault(
            Kind.NO_SCORE,
            table.place(row),
            " v ".join(shown(rows.teams[n]) for n in rows.sides[row]) + ".",
        )
        for row in np.flatnonzero(passed).tolist()
    ]
    if "result" in fields:
        texts, index = table.distinct(fields["result"])
        signs = {"H": 1, "D": 0, "A": -1}
        stated = np.array([signs.get(text.strip().upper(), np.nan) for text in texts])[index]
        for row in np.flatnonzero(abs(stated - np.sign(goals[:, 0] - goals[:, 1])) > 0).tolist():
            detail = (
                f"{goals[row, 0]:.0f}-{goals[row, 1]:.0f} is marked {texts[index[row]].strip()}."
            )
            faults.append(Fault(Kind.RESULT, table.place(row), detail))
    return faults

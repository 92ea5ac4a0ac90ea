"""How each match ended, by the columns that files have for it."""

import re

import numpy as np

from backtester.datasets.parsing.formats.tables import TextTable, tidy
from backtester.datasets.parsing.keyed_rows import KeyedRows
from backtester.datasets.parsing.values.ending_words import Ending, ending
from backtester.datasets.parsing.values.numbers import NO, YES, number, small_numbers
from backtester.market.arrays import Bools, Floats, Ints

# Notes are free text, in which a penalty may be awarded or an abandoned match replayed.
_NOTES = {
    Ending.VOID: r"(^|[;.] |(match|game|tie|win|result) (was )?)"
    r"(awarded|abandoned|cancel|forfeit|annulled|void|walk ?over)",
    Ending.EXTRA_TIME: r"(?<!no )extra.time|\ba\.?e\.?t\b",
    Ending.SHOOT_OUT: r"(on|after) pen(s|alties|alty kicks)|shoot.?out",
}
_NO_EXTRA_TIME = re.compile(r"(following|after) normal time|no extra.time")
_SECOND_LEG = re.compile(r"(2nd|second|return)[ _-]leg|leg[ _-]?2")
PAIR = re.compile(r"(?<!\d)(\d\d?) ?[-–—:] ?(\d\d?)(?!\d)")


def _flag(text: str) -> float:
    """1 for yes, 0 for no and NaN for nothing. A score of that part of the match is a yes."""
    if not (text := tidy(text).lower()):
        return np.nan
    if text in YES or ending(text) in (Ending.EXTRA_TIME, Ending.SHOOT_OUT):
        return 1
    counts = [0.0] if text in NO else list(map(number, re.split(r"[-–:]", text)))
    if np.isnan(counts).any():
        raise ValueError(text)
    return float(any(counts))


def flags(rows: KeyedRows, field: str) -> tuple[Bools, Bools]:
    """Which rows say yes in a field's column, and which say no."""
    if (column := rows.layout.fields.get(field)) is None:
        return np.zeros(len(rows.table), bool), np.zeros(len(rows.table), bool)
    fault = f"is neither yes nor no, in the column {rows.table.header[column]}."
    values, index = rows.table.parse(column, _flag, fault)
    said = np.array(values)[index]
    return said == 1, said == 0


def stated_endings(rows: KeyedRows, scored: Bools, kicks: Floats) -> Ints:
    """How each match ended, according to the columns other than the score."""
    table, fields = rows.table, rows.layout.fields
    endings: Ints = np.zeros(len(table), np.int8)
    for name in fields.keys() & {"status", "duration"}:
        endings = np.maximum(endings, _statuses(table, fields[name], scored))
    if "notes" in fields:
        texts, index = table.distinct(fields["notes"])
        endings = np.maximum(endings, np.array(list(map(_noted, texts)), np.int8)[index])
    shoot_out = flags(rows, "shoot_out")[0] | kicks.any(axis=1)
    if "shoot_out_score" in fields:
        shoot_out |= _mentions(rows, ("shoot_out_score",), re.compile(r"^(yes|true|y)$"))
    endings[shoot_out] = np.maximum(endings[shoot_out], Ending.SHOOT_OUT)
    extra_time = flags(rows, "extra_time")[0]
    endings[extra_time] = np.maximum(endings[extra_time], Ending.EXTRA_TIME)
    unfinished = _mentions(rows, ("finished",), re.compile(r"^(false|no?|0)$"))
    endings[unfinished] = np.maximum(endings[unfinished], Ending.UNFINISHED)
    return endings


def shoot_out_goals(rows: KeyedRows) -> Floats:
    """Home and away, or 0 and 0 where no shoot-out's score is stated."""
    table, fields = rows.table, rows.layout.fields
    kicks = np.zeros((len(table), 2))
    if {"home_shoot_out_goals", "away_shoot_out_goals"} <= fields.keys():
        columns = [fields["home_shoot_out_goals"], fields["away_shoot_out_goals"]]
        kicks = np.nan_to_num(small_numbers(table, columns)).clip(0)
    elif (column := fields.get("shoot_out_score", fields.get("shoot_out"))) is not None:
        texts, index = table.distinct(column)
        pairs = [found.groups() if (found := PAIR.search(text)) else (0, 0) for text in texts]
        kicks = np.array(pairs, float)[index]
    # A column like home_penalties may count those in play, where a side seldom has two.
    stated = kicks[kicks.any(axis=1)]
    return kicks if (stated.max(axis=1) > 1).sum() > len(stated) / 2 else np.zeros_like(kicks)


def without_extra_time(rows: KeyedRows) -> Bools:
    """Which rows say outright that none was played."""
    return flags(rows, "extra_time")[1] | _mentions(rows, ("notes",), _NO_EXTRA_TIME)


def second_legs(rows: KeyedRows) -> Bools:
    by_number = _mentions(rows, ("leg",), re.compile(r"^\s*(2|second|return)"))
    return by_number | _mentions(rows, ("leg", "round", "notes"), _SECOND_LEG)


def _mentions(rows: KeyedRows, names: tuple[str, ...], pattern: re.Pattern[str]) -> Bools:
    fields = rows.layout.fields
    texts, index = rows.table.distinct([fields[name] for name in names if name in fields])
    found = np.array([bool(pattern.search(text.lower())) for text in texts], bool)
    return np.asarray(found[index].any(axis=1))


def _noted(text: str) -> Ending:
    text = tidy(text).lower()
    found = (each for each, pattern in _NOTES.items() if re.search(pattern, text))
    return next(found, Ending.NORMAL)


def _statuses(table: TextTable, column: int, scored: Bools) -> Ints:
    """A word that we do not know is no guess only where it is what most scored rows have."""
    texts, index = table.distinct(column)
    meanings = np.array(list(map(ending, texts)), np.int8)
    # Without one word that we know, the column is about something else.
    if any(text and meaning >= 0 for text, meaning in zip(texts, meanings, strict=True)):
        usual = np.bincount(index[scored], minlength=1).argmax()
        fault = (
            "is not a status that we know. "
            "Write one like finished, postponed, awarded, extra time or penalties."
        )
        table.refuse(scored & (meanings[index] < 0) & (index != usual), column, fault)
    return meanings.clip(0)[index]

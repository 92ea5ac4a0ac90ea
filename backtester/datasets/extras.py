"""A user's own values for each match, and when each became known."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal, cast

import numpy as np

from backtester.datasets.faults import Fault, Kind, notices
from backtester.datasets.parsing.formats.tables import shown
from backtester.datasets.parsing.headings import squash
from backtester.datasets.restated_results import restates_result
from backtester.datasets.side_table import SideTable
from backtester.errors import BacktestError, unknown
from backtester.market.arrays import Floats, Ints, Times, gather
from backtester.market.matches import Extra, Matches

Stage = Literal["at-offer", "at-kickoff", "after"]

_STAGES: dict[str, Stage] = {"atoffer": "at-offer", "atkickoff": "at-kickoff", "after": "after"}
_STATED = re.compile(r"(.+?) ?[@(\[] ?(at[ _-]?offer|at[ _-]?kick-?off|after)[)\]]?", re.IGNORECASE)
_WHEN = ("known", "known_at", "known_time")
# A copy of the score must never become a feature through a blanket `--known at-offer`.
_NOT_VALUES = ("time", "league", "country", "season", "home_goals", "away_goals", "score", "result")


@dataclass(frozen=True, eq=False)
class _ExtraColumn:
    name: str
    heading: str
    values: Floats
    known: Stage | Times
    labels: tuple[str, ...] | None = None


@dataclass(frozen=True, eq=False)
class _TextColumn:
    name: str
    heading: str
    table: SideTable
    rows: Ints
    when: str
    is_stated: bool  # whether `when` was said of this very column, and not of all


def with_extras(
    matches: Matches, tables: list[SideTable], known: Mapping[str, str] | str | None
) -> tuple[Matches, list[Fault]]:
    chosen = (
        {"*": known}
        if isinstance(known, str)
        else {feature_name(c) or "*": w for c, w in (known or {}).items()}
    )
    extras: dict[str, Extra] = {}
    faults: list[Fault] = []
    said: list[str] = []
    texts: list[_TextColumn] = []
    matched = False
    for table in tables:
        rows = table.rows_in(matches)
        matched |= bool((rows >= 0).any())
        faults += table.rows.faults + _unmatched(table, rows, matches)
        for column in _columns(table, rows, matches, chosen):
            if isinstance(column, _TextColumn):
                texts.append(column)
                continue
            extras[column.name] = _placed(
                column, table, rows, extras.get(column.name), len(matches)
            )
    unusable: set[str] = set()
    for text in texts:
        try:
            if text.name not in unusable:
                extras[text.name] = _placed_text(text, extras.get(text.name), matches, said)
        except BacktestError as error:
            # Files often have remarks that nobody means to bet on, which must not stop a load.
            if text.is_stated:
                raise
            if text.name in extras and extras[text.name].labels is not None:
                del extras[text.name]
            unusable.add(text.name)
            said.append(f'The text column "{shown(text.heading)}" is left out. {error}')
    if not matched:
        why = f" {faults[0].place}: {faults[0].detail}" if faults else ""
        raise BacktestError(f"No row of {tables[0].name} belongs to any of the matches.{why}")
    for name in chosen.keys() - extras.keys() - {"*"}:
        raise unknown("extra column", name, extras)
    return replace(
        matches, extras=extras, notices=(*matches.notices, *said, *notices(faults))
    ), faults


def feature_name(heading: str) -> str:
    """`Players Missing` is the feature `players_missing`."""
    return re.sub(r"\W+", "_", heading.lower()).strip("_")


def _columns(
    table: SideTable, rows: Ints, matches: Matches, chosen: Mapping[str, str]
) -> Iterator[_ExtraColumn | _TextColumn]:
    days = gather(matches.date, rows, "NaT")
    header, fields = table.rows.table.header, table.rows.layout.fields
    skipped = {squash(header[fields[name]]) for name in _NOT_VALUES if name in fields}
    skipped |= {squash(name) for name in (*_WHEN, *chosen.values())}
    names: dict[str, str] = {}
    for heading in table.columns:
        stated = _STATED.fullmatch(heading)
        name = feature_name(stated[1] if stated else heading)
        if name not in chosen and (squash(heading) in skipped or name.endswith("_known")):
            continue
        if name in names or squash(heading) in map(squash, names.values()):
            raise BacktestError(
                f'{table.name} has two columns named "{shown(name)}". Rename one of them.'
            )
        names[name] = heading
        own = chosen.get(name) or (stated and stated[2]) or table.find(f"{name}_known")
        when = own or table.find(*_WHEN) or chosen.get("*", "after")
        try:
            values = table.numbers(heading)
        except BacktestError:
            if _mostly_numbers(table.texts(heading)):
                raise
            yield _TextColumn(name, heading, table, rows, when, bool(own))
        else:
            yield _ExtraColumn(name, heading, values, _known(table, when, values, days))
    if not names:
        raise BacktestError(f"{table.name} has no column of values beside the date and the teams.")


def _placed_text(
    text: _TextColumn, earlier: Extra | None, matches: Matches, said: list[str]
) -> Extra:
    table, name, cells = text.table, text.name, text.table.texts(text.heading)
    if earlier and earlier.labels is None:
        raise BacktestError(
            f'"{name}" is text in {table.name}, and numbers in another file. Rename one of them.'
        )
    read = Extra.of_texts(cells, earlier.labels or () if earlier else ())
    known = _known(table, text.when, read.values, gather(matches.date, text.rows, "NaT"))
    after = isinstance(known, str) and known == "after"
    if not (text.is_stated or after) and restates_result(name, cells, text.rows, matches):
        known = "after"
        said.append(
            f'{table.name}: "{shown(text.heading)}" restates the results, so it is known only '
            f"after the match. If it did come first, say so: --known {name}=at-offer."
        )
    column = _ExtraColumn(name, text.heading, read.values, known, read.labels)
    return _placed(column, table, text.rows, earlier, len(matches))


def _mostly_numbers(texts: list[str]) -> bool:
    given = [text for text in texts if text]
    return 2 * sum(bool(re.fullmatch(r"[-+−]?[\d.,]+%?", text)) for text in given) >= len(given)


def _known(table: SideTable, when: str, values: Floats, days: Times) -> Stage | Times:
    """`when` is a stage, or a column that holds one stage or each row's time."""
    if stage := _STAGES.get(squash(when)):
        return stage
    if not table.find(when):
        raise unknown(
            "stage or column of times for --known named",
            when,
            [*_STAGES.values(), *map(shown, table.columns)],
        )
    texts = table.texts(when)
    if len(words := {squash(text) for text in texts if text}) == 1 and words <= _STAGES.keys():
        return _STAGES[words.pop()]
    for row, text in enumerate(texts):
        if squash(text) in _STAGES:
            raise table.error(row, when, "must hold for every row. Otherwise give each row a time.")
    times, _ = table.known_times(when, days)
    if untimed := np.flatnonzero(np.isnat(times) & ~np.isnan(values)).tolist():
        raise BacktestError(
            f'{table.place(untimed[0])}: "{shown(when)}" is empty. Say when the value was known.'
        )
    return times


def _placed(
    column: _ExtraColumn, table: SideTable, rows: Ints, earlier: Extra | None, size: int
) -> Extra:
    """A column's values in the matches' order, added to what other files gave under its name."""
    stage = column.known if isinstance(column.known, str) else None
    extra = earlier or Extra(np.full(size, np.nan), stage or np.full(size, "NaT", "datetime64[s]"))
    if stage != (extra.known if isinstance(extra.known, str) else None):
        raise BacktestError(
            f'{table.name} and another file disagree on when "{column.name}" is known. '
            f"Settle it with --known {column.name}=at-offer, at-kickoff or after."
        )
    given = np.flatnonzero((rows >= 0) & ~np.isnan(column.values))
    values = extra.values.copy()
    values[rows[given]] = column.values[given]
    before = extra.values[rows[given]]
    clashes = np.where(np.isnan(before), values[rows[given]], before) != column.values[given]
    if clashes.any():
        row = given[clashes.argmax()]
        fault = (
            f"is not the only {column.name} given for {table.describe(row)}. Keep one row for it."
        )
        raise table.error(row, column.heading, fault)
    if stage is not None:
        return Extra(values, stage, column.labels)
    times = cast("Times", extra.known).copy()
    np.fmax.at(times, rows[given], cast("Times", column.known)[given])
    return Extra(values, times, column.labels)


def _unmatched(table: SideTable, rows: Ints, matches: Matches) -> list[Fault]:
    teams = {name.casefold() for name in matches.teams}
    faults = []
    for row in np.flatnonzero(rows < 0).tolist():
        names = [table.rows.teams[side] for side in table.rows.sides[row]]
        strangers = [shown(name) for name in names if name.casefold() not in teams]
        why = (
            f'no team is named "{strangers[0]}" (see --aliases)'
            if strangers
            else "they did not meet that day"
        )
        faults.append(Fault(Kind.UNMATCHED, table.place(row), f"{table.describe(row)}; {why}."))
    return faults

"""What the data holds, what was dropped from it, and what was downloaded."""

from __future__ import annotations

import csv
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from itertools import groupby
from typing import TYPE_CHECKING, TextIO

from rich.text import Text

from backtester.datasets.faults import Fault, by_kind
from backtester.datasets.files import fetched_folder
from backtester.datasets.inventory import SeasonContents, inventory
from backtester.datasets.site_names import league_name
from backtester.market.file_columns import FileColumn
from backtester.market.matches import Matches
from backtester.market.quotes import QuoteKey, When
from backtester.market.selections import selection_named
from backtester.reports.console import DASH, counted
from backtester.reports.formats import as_text
from backtester.reports.report import Note, Passage, Report, Section, Topic

if TYPE_CHECKING:
    from backtester.datasets.football_data.download import Fetched

_MOST = 0.9  # the share of a season's matches below which a thing is marked as patchy
_STATE_STYLES = {"saved": "green", "missing": "yellow", "failed": "red"}
_MATCHES, _NOT_READ = "The matches", "Not read"
_HEADERS = ("Season", "Matches", "1X2 prices", "Closing 1X2", "Also")


def data_report(matches: Matches, faults: list[Fault], list_faults: bool = False) -> Report:
    played = int(matches.played.sum())
    count = counted(played, "match", "matches")
    if played < len(matches):
        count += f" and {len(matches) - played:,} not played"
    passages = [Passage([Note(f"{count} from {matches.origin}", "bold")], Topic.HEADLINE)]
    passages += _leagues(matches)
    passages += [Passage([layout]) for layout in _layouts(matches)]
    extras = []
    for name, extra in matches.extras.items():
        when = extra.known if isinstance(extra.known, str) else "at its stated times"
        extras.append(Note(f"Extra column {name} is known {when}."))
    passages.append(Passage(extras))
    passages += _dropped(faults, list_faults)
    return Report(f"Data from {matches.origin}", passages)


def _leagues(matches: Matches) -> Iterator[Passage]:
    """A table for each league, with a row for each season."""
    patchy = False
    for league, members in groupby(inventory(matches), lambda season: season.league):
        seasons = list(members)
        rows = [_row(season) for season in seasons]
        patchy |= any("*" in cell for row in rows for cell in row)
        table = Section(
            f"{league_name(league)}: {seasons[0].first} to {seasons[-1].last}",
            _HEADERS,
            list(_with_dittos(rows)),
            text_columns=len(_HEADERS),
            unwrapped_columns=2,
            count_column=1,
        )
        yield Passage([table])
    if patchy:
        yield Passage([Note(f"* for fewer than {_MOST:.0%} of the season's matches")])


def _dropped(faults: list[Fault], list_faults: bool) -> Iterator[Passage]:
    kinds = by_kind(faults)
    counts = [Note(f"{kind}: {len(alike):,}") for kind, alike in kinds.items()]
    if not faults:
        counts.append(Note("Nothing was dropped."))
    elif not list_faults:
        counts.append(Note("Add --dropped to see each of them, with file and line."))
    yield Passage(counts)
    if list_faults:
        for kind, alike in kinds.items():
            lines = Note("\n".join(map(str, alike)), unbroken=True)
            yield Passage([Note(str(kind), "bold", unbroken=True), lines])


def _layouts(matches: Matches) -> Iterator[Section]:
    """For each layout, a row for each source's prices in a market and one for the rest."""
    layouts: dict[str, dict[str, dict[str, None]]] = defaultdict(lambda: defaultdict(dict))
    for column, *_ in matches.columns:
        layouts[column.layout][_column_group(column)][_column_reading(column)] = None
    for layout, groups in layouts.items():
        order = sorted(groups, key=lambda group: (group != _MATCHES, group == _NOT_READ, group))
        rows = [(group, ", ".join(groups[group])) for group in order]
        yield Section(
            f"Layout: {layout}", ("Read as", "Columns"), rows, text_columns=2, unwrapped_columns=1
        )


def _column_group(column: FileColumn) -> str:
    if not column.selection:
        return _MATCHES if column.meaning else _NOT_READ
    market = selection_named(column.selection).market.name
    group = f"{column.source} {market}"
    if column.closing:
        group += " closing"
    if column.lay:
        group += " lay"
    return group


def _column_reading(column: FileColumn) -> str:
    line = "" if column.line is None else f" {column.line:g}"
    meaning = f"{column.selection}{line}" or column.meaning
    return column.heading if meaning in ("", column.heading) else f"{column.heading} = {meaning}"


def _row(season: SeasonContents) -> list[str]:
    def names(counts: Mapping[str, int], total: int, gap: str = " ") -> str:
        return gap.join(f"{name}*" if n < _MOST * total else name for name, n in counts.items())

    unplayed = season.matches - season.played
    markets: dict[str, int] = {}
    for key, count in season.quotes.items():
        if key.market != "1x2":
            markets[key.market] = max(count, markets.get(key.market, 0))
    statistics = {name.replace("_", " "): count for name, count in season.statistics.items()}
    also = (
        names(markets | season.extras, season.matches, ", "),
        names(statistics, season.played, ", "),
    )
    return [
        season.season,
        f"{season.played:,}" + (f"+{unplayed:,}" if unplayed else ""),
        names(_sources(season, closing=False), season.matches),
        names(_sources(season, closing=True), season.matches),
        ", ".join(filter(None, also)),
    ]


def _sources(season: SeasonContents, closing: bool) -> dict[str, int]:
    found = {
        key.source: n
        for key, n in season.quotes.items()
        if key.market == "1x2" and (key.when == When.CLOSING) == closing
    }
    return dict(sorted(found.items(), key=lambda item: (not item[0].islower(), item[0])))


def _with_dittos(rows: list[list[str]]) -> Iterator[list[str]]:
    for above, row in zip([[""] * len(_HEADERS), *rows], rows, strict=False):
        lists = zip(row[2:], above[2:], strict=True)
        yield [*row[:2], *("as above" if len(c) > 8 and c == a else c or DASH for c, a in lists)]


def _quote_count(key: QuoteKey, matches: int) -> dict[str, object]:
    when = {"closing": key.when == When.CLOSING} | (
        {"timed": True} if key.when == When.TIMED else {}
    )
    return {"source": key.source, "market": key.market, **when, "matches": matches}


def data_json(matches: Matches, faults: list[Fault]) -> str:
    seasons = [
        asdict(season) | {"quotes": [_quote_count(key, n) for key, n in season.quotes.items()]}
        for season in inventory(matches)
    ]
    report = {
        "origin": matches.origin,
        "matches": len(matches),
        "played": int(matches.played.sum()),
        "seasons": seasons,
        "columns": [
            {"layout": layout, "heading": heading, "read_as": meaning or None}
            for layout, heading, meaning in dict.fromkeys(c[:3] for c, *_ in matches.columns)
        ],
        "dropped": [fault._asdict() | {"kind": fault.kind.name.lower()} for fault in faults],
    }
    return json.dumps(report, indent=2, default=str)


def write_data_csv(stream: TextIO, matches: Matches, faults: list[Fault] | None) -> None:
    """The faults if they are given, and otherwise a row for each season."""
    rows: list[list[object]]
    if faults is not None:
        rows = [["kind", "place", "detail"]]
        rows += [[fault.kind.name.lower(), fault.place, fault.detail] for fault in faults]
    else:
        rows = [
            ["league", "season", "first", "last", "matches", "played", "prices", "closing", "also"]
        ]
        rows += [
            [s.league, s.season, s.first, s.last, s.matches, s.played, *_row(s)[2:]]
            for s in inventory(matches)
        ]
    csv.writer(stream, lineterminator="\n").writerows(map(as_text, row) for row in rows)


def fetched_report(files: list[Fetched]) -> Report:
    rows = [
        (
            file.name,
            Text(file.state, _STATE_STYLES.get(file.state, "")),
            "on disk already" if file.state == "finished" else file.detail,
        )
        for file in files
    ]
    table = Section("", ("File", "State", "Detail"), rows, text_columns=3, unwrapped_columns=2)
    passages = [Passage([table])]
    if not all(file.state in ("missing", "failed") for file in files):
        folder = Note(f"The files are in {fetched_folder()}")
        passages.append(Passage([folder, Note('See them with "backtest data".')]))
    return Report("Fetched files", passages)

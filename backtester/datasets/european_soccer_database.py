"""Kaggle's European Soccer Database: the SQLite file, or its tables saved as CSV files."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from backtester.datasets.archives import Member
from backtester.datasets.faults import Fault
from backtester.datasets.files import WAL
from backtester.datasets.parsing.checks.bad_files import costing_the_file
from backtester.datasets.parsing.formats.records import cell_text
from backtester.datasets.parsing.formats.tables import (
    NothingToRead,
    TextTable,
    filled,
    parse_tables,
)
from backtester.datasets.parsing.header.columns import lacks
from backtester.datasets.parsing.headings import squash
from backtester.datasets.parsing.part import Part
from backtester.datasets.parsing.reader import read_part
from backtester.datasets.parsing.reshaping import column_named, texts, with_columns
from backtester.datasets.reading import Reading

_MOST_BYTES = 2**29  # the database is 300 MB
_SQLITE = b"SQLite format 3\0"
_EVENTS = {"goal", "shoton", "shotoff", "foulcommit", "card", "cross", "corner", "possession"}
# By the table that has the names: its columns of ids and of names, and the matches' columns of ids.
_NAMED_IN = {
    "Team": ("teamapiid", "teamlongname", ("hometeamapiid", "awayteamapiid")),
    "League": ("id", "name", ("leagueid",)),
}


class DatabaseReader:
    """Gathers the tables, so that teams and leagues get their names in place of their ids."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self.faults: list[Fault] = []
        self._matches: list[tuple[TextTable, bool]] = []  # and whether each is among other files
        self._databases: list[tuple[Member, bytes]] = []
        self._logs: dict[str, bytes] = {}  # by the name of their database
        # By the matches' column, and then the id.
        self._names: dict[str, dict[str, str]] = {
            key: {} for *_, keys in _NAMED_IN.values() for key in keys
        }

    def recognises(self, member: Member) -> bool:
        is_sqlite = member.head.startswith(_SQLITE) or member.name.endswith(WAL)
        return is_sqlite or bool(_kind(member) and not self._reading.columns)

    def add(self, member: Member) -> None:
        content = member.read(_MOST_BYTES)
        if kind := _kind(member):
            test = lacks if kind == "Match" else _lacks_ids
            self._add_tables({kind: parse_tables(content, member.name, test)[0]}, member.found)
        elif member.name.endswith(WAL):
            self._logs[member.name.removesuffix(WAL)] = content
        else:
            self._databases.append((member, content))

    def _add_tables(self, tables: dict[str, TextTable], found: bool) -> None:
        for kind, table in tables.items():
            if kind == "Match":
                self._matches.append((table, found))
                continue
            *headings, keys = _NAMED_IN[kind]
            ids, names = (column_named(table, heading) for heading in headings)
            if ids is not None and names is not None:
                named = dict(zip(texts(table, ids, _id), texts(table, names), strict=True))
                self._names |= dict.fromkeys(keys, named)

    def parts(self) -> list[Part]:
        for member, content in self._databases:
            with costing_the_file(member.name, self.faults, member.found, member.found):
                log = self._logs.get(member.name, b"")
                self._add_tables(_database_tables(content, log, member.name), member.found)
        self._databases.clear()
        parts = []
        for table, found in self._matches:
            with costing_the_file(table.name, self.faults, found, found):
                part = read_part(self._named(table), self._reading)
                parts.append(replace(part, file_name=table.name))
        return parts

    def _named(self, table: TextTable) -> TextTable:
        columns = {
            table.header[column]: [names.get(each) or each for each in texts(table, column, _id)]
            for key, names in self._names.items()
            if (column := column_named(table, key)) is not None
        }
        return with_columns(table, columns)


def _lacks_ids(header: list[str]) -> list[str]:
    return [] if {"id", "teamapiid"} & set(map(squash, header)) else ["the ids"]


def _id(text: str) -> str:
    return text.strip().removesuffix(".0")


def _kind(member: Member) -> str | None:
    """Which table a CSV file is."""
    if member.head.lstrip().startswith((_SQLITE, b"[", b"{")):
        return None
    header = squash(member.head.partition(b"\n")[0].decode(errors="ignore"))
    if "hometeamapiidawayteamapiid" in header:
        return "Match"
    if header.endswith("teamapiidteamfifaapiidteamlongnameteamshortname"):
        return "Team"
    return "League" if header == "idcountryidname" else None


def _database_tables(content: bytes, log: bytes, name: str) -> dict[str, TextTable]:
    """Reads a copy, since SQLite writes beside a database in WAL mode even to read it."""
    try:
        with TemporaryDirectory() as folder, closing(_copy(content, log, folder)) as database:
            held = database.execute("SELECT lower(name) FROM sqlite_master WHERE type = 'table'")
            present = {each for (each,) in held}
            kinds = [kind for kind in ("Match", *_NAMED_IN) if kind.lower() in present]
            tables = {kind: _table(database, kind, name) for kind in kinds}
    except (sqlite3.Error, OSError) as error:
        raise NothingToRead(f"{name} is a database that cannot be read: {error}.") from None
    if "Match" not in tables or lacks(tables["Match"].header):
        raise NothingToRead(
            f"{name} is not the European Soccer Database. Save its table of matches as CSV."
        )
    return tables


def _copy(content: bytes, log: bytes, folder: str) -> sqlite3.Connection:
    Path(folder, "copy").write_bytes(content)
    Path(folder, "copy" + WAL).write_bytes(log)
    return sqlite3.connect(Path(folder, "copy"))


def _table(database: sqlite3.Connection, kind: str, name: str) -> TextTable:
    rows = database.execute(f"SELECT * FROM {kind}")
    wanted = [n for n, (heading, *_) in enumerate(rows.description) if heading not in _EVENTS]
    cells = ([cell_text(row[n]) for n in wanted] for row in rows)
    return filled(name, [rows.description[n][0] for n in wanted], enumerate(cells, 1), "")

"""Handing each file, or each file in an archive, to the reader of its format."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Protocol

from backtester.datasets.archives import Member, members
from backtester.datasets.european_soccer_database import DatabaseReader
from backtester.datasets.faults import Fault, Kind, too_many
from backtester.datasets.files import FRAME, File, Frame, Progress
from backtester.datasets.histories.betfair.streams import StreamReader, is_named_as_stream
from backtester.datasets.histories.betfair.tables import is_runner_table, read_runner_table
from backtester.datasets.histories.odds_api.reader import OddsApiReader
from backtester.datasets.parsing.checks.bad_files import costing_the_file
from backtester.datasets.parsing.formats.tables import TextTable, parse_tables, read_tables
from backtester.datasets.parsing.header.columns import lacks
from backtester.datasets.parsing.header.suggestions import for_matches, tables_or_advice
from backtester.datasets.parsing.part import Part
from backtester.datasets.parsing.reader import read_part
from backtester.datasets.price_rows import price_row_fields, read_price_rows
from backtester.datasets.reading import Reading
from backtester.errors import BacktestError
from backtester.processes import SpareCores


class FormatReader(Protocol):
    """Gathers all of a load's files of one format."""

    faults: list[Fault]  # those that belong to no part, once `parts` has been called

    def recognises(self, member: Member) -> bool:
        """Whether a file has this format, judging by its name and first bytes alone."""

    def add(self, member: Member) -> None:
        """Take what a file holds. A BacktestError costs that file, if it is one among others."""

    def parts(self) -> list[Part]:
        """The matches of the files that were added, once there are no more."""


def _format_readers(reading: Reading, spare: SpareCores) -> list[FormatReader]:
    """The readers of price histories and databases. Any other file is read as a table."""
    return [DatabaseReader(reading), StreamReader(reading, spare), OddsApiReader(reading)]


@dataclass
class FileParts:
    parts: list[Part] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)  # those that belong to no part
    headings: set[str] = field(default_factory=set)
    count: int = 0  # of the tables and files that were read; a history is one part of many files


def read_parts(
    inputs: list[File | Frame],
    reading: Reading,
    progress: Progress | None = None,
    may_be_empty: bool = False,
) -> FileParts:
    """`may_be_empty` allows a file that the user named to hold no matches."""
    read = FileParts()
    with closing(SpareCores()) as spare:
        readers = _format_readers(reading, spare)
        for source in _unpacked(inputs, progress):
            file = source if isinstance(source, Member) else None
            found, tables = bool(file and file.found), []
            with costing_the_file(file.name if file else FRAME, read.faults, found, found):
                if file and (reader := next((r for r in readers if r.recognises(file)), None)):
                    reader.add(file)
                    read.count += 1
                else:
                    tables = _tables(source, reading)
            for table in tables:
                read.headings.update(table.header)
                # A header alone is a list of fixtures between two rounds.
                among_others = found or len(tables) > 1 or (len(inputs) > 1 and not len(table))
                with costing_the_file(table.name, read.faults, found, among_others or may_be_empty):
                    read.parts.append(
                        _part(table, file, reading, among_others and not may_be_empty)
                    )
                    read.count += 1
        for reader in readers:
            read.parts += reader.parts()
            read.faults += reader.faults
            read.count -= sum(fault.kind is Kind.BAD_FILE for fault in reader.faults)
    bad = [fault for fault in read.faults if fault.kind is Kind.BAD_FILE]
    if too_many(len(bad), total := len(bad) + read.count):
        many = f" {len(bad):,} of the {total:,} files cannot be read, so none is loaded."
        raise BacktestError(bad[0].detail + many if total > 1 else bad[0].detail)
    return read


def _tables(source: Member | Frame, reading: Reading) -> list[TextTable]:
    if isinstance(source, Member):
        read = partial(parse_tables, source.read(), source.name)
    else:
        read = partial(read_tables, source)
    return tables_or_advice(read, lacks, for_matches, reading.columns)


def _part(table: TextTable, file: Member | None, reading: Reading, found: bool) -> Part:
    wide = partial(read_part, reading=reading, path=file.path if file else None, found=found)
    if is_runner_table(tuple(table.header)):
        part = read_runner_table(table, reading)
    elif fields := price_row_fields(table, reading):
        part = read_price_rows(table, fields, reading, wide)
    else:
        part = wide(table)
    return replace(part, file_name=file.name if file else "", sheet=table.sheet)


def _unpacked(inputs: list[File | Frame], progress: Progress | None) -> Iterator[Member | Frame]:
    for done, source in enumerate(inputs, 1):
        yield from members(source, is_named_as_stream) if isinstance(source, File) else [source]
        if progress:
            progress(done, len(inputs))

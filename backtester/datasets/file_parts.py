"""Handing each file, or each file in an archive, to the reader of its format."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from io import BytesIO
from itertools import accumulate
from typing import Protocol

from backtester.datasets.archives import Member, PastLimit, members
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
from backtester.processes import BatchQueue, SpareCores

BATCH_BYTES = 2**19  # of tables, for a core at a time
_LONG_LOAD = 2**24  # bytes after the first file, which are sure to outlast the start of workers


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
    sizes = accumulate(source.size() for source in inputs[1:] if isinstance(source, File))
    with closing(SpareCores(at_once=any(size >= _LONG_LOAD for size in sizes))) as spare:
        read, readers = FileParts(), _format_readers(reading, spare)
        work = partial(_read_batch, reading, len(inputs) > 1, may_be_empty)
        tables = BatchQueue(work, BATCH_BYTES, spare)
        try:
            for source in _unpacked(inputs, progress):
                if not isinstance(source, Member):
                    tables.add(source)
                elif (left := _offered(source, readers)) is None:
                    read.count += 1
                else:
                    tables.add(left, left.size or 0)
        except BacktestError:
            tables.results()  # an earlier file's error comes first
            raise
        for batch in tables.results():
            read.parts += batch.parts
            read.faults += batch.faults
            read.headings |= batch.headings
        read.count += len(read.parts)
        for reader in readers:
            read.parts += reader.parts()
            read.faults += reader.faults
            read.count -= sum(fault.kind is Kind.BAD_FILE for fault in reader.faults)
    bad = [fault for fault in read.faults if fault.kind is Kind.BAD_FILE]
    if too_many(len(bad), total := len(bad) + read.count):
        many = f" {len(bad):,} of the {total:,} files cannot be read, so none is loaded."
        raise BacktestError(bad[0].detail + many if total > 1 else bad[0].detail)
    return read


def _offered(file: Member, readers: list[FormatReader]) -> Member | None:
    """None if a reader took the file. Otherwise the file with its content, or else its error."""
    try:
        if reader := next((each for each in readers if each.recognises(file)), None):
            reader.add(file)
            return None
        return file._replace(stream=BytesIO(content := file.read()), size=len(content))
    except BacktestError as error:
        if isinstance(error, PastLimit) or not file.found:
            raise
        return file._replace(stream=error, size=0)  # to become a fault, in the order of the files


def _read_batch(
    reading: Reading, several: bool, may_be_empty: bool, sources: list[Member | Frame]
) -> FileParts:
    """The tables in some files or DataFrames. `several` says that the load has several inputs."""
    read = FileParts()
    for source in sources:
        file = source if isinstance(source, Member) else None
        found, tables = bool(file and file.found), []
        with costing_the_file(file.name if file else FRAME, read.faults, found, found):
            tables = _tables(source, reading)
        for table in tables:
            read.headings.update(table.header)
            # A header alone is a list of fixtures between two rounds.
            among_others = found or len(tables) > 1 or (several and not len(table))
            with costing_the_file(table.name, read.faults, found, among_others or may_be_empty):
                path = file.path if file else None
                wide = partial(
                    read_part, reading=reading, path=path, found=among_others and not may_be_empty
                )
                if is_runner_table(tuple(table.header)):
                    part = read_runner_table(table, reading)
                elif fields := price_row_fields(table, reading):
                    part = read_price_rows(table, fields, reading, wide)
                else:
                    part = wide(table)
                file_name = file.name if file else ""
                read.parts.append(replace(part, file_name=file_name, sheet=table.sheet))
    return read


def _tables(source: Member | Frame, reading: Reading) -> list[TextTable]:
    if isinstance(source, Member):
        read = partial(parse_tables, source.read(), source.name)
    else:
        read = partial(read_tables, source)
    return tables_or_advice(read, lacks, for_matches, reading.columns)


def _unpacked(inputs: list[File | Frame], progress: Progress | None) -> Iterator[Member | Frame]:
    for done, source in enumerate(inputs, 1):
        yield from members(source, is_named_as_stream) if isinstance(source, File) else [source]
        if progress:
            progress(done, len(inputs))

"""The readers of price histories and databases. Any other file is read as a table."""

from typing import Protocol

from backtester.datasets.faults import Fault
from backtester.datasets.histories.betfair.streams import StreamReader
from backtester.datasets.histories.odds_api.reader import OddsApiReader
from backtester.datasets.layouts.european_soccer_database import DatabaseReader
from backtester.datasets.members import Member
from backtester.datasets.parsing.part import Part
from backtester.datasets.reading import Reading


class FormatReader(Protocol):
    """Gathers all of a load's files of one format."""

    faults: list[Fault]  # those that belong to no part, once `parts` has been called

    def recognises(self, member: Member) -> bool:
        """From its name and its first bytes alone."""

    def add(self, member: Member) -> None:
        """Take what a file holds. A BacktestError costs that file, if it is one among others."""

    def parts(self) -> list[Part]:
        """The matches of the files that were added, once there are no more."""


def format_readers(reading: Reading) -> list[FormatReader]:
    return [DatabaseReader(reading), StreamReader(reading), OddsApiReader(reading)]

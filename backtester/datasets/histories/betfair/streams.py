"""The reader of Betfair's stream files, which hands them to the cores in batches.

What replays them is imported only once there is one, since every load comes through here.
"""

from __future__ import annotations

import re
from itertools import chain
from pathlib import PurePath
from typing import TYPE_CHECKING

from backtester.datasets.archives import Member
from backtester.datasets.faults import Fault, Kind
from backtester.datasets.files import MARKET_FILE
from backtester.datasets.parsing.part import Part
from backtester.datasets.reading import Reading
from backtester.errors import BacktestError
from backtester.processes import BatchQueue, SpareCores

if TYPE_CHECKING:
    from backtester.datasets.histories.betfair.recordings import Recordings

_MESSAGE = re.compile(rb'\A\W*\{.*"op" ?: ?"(mcm|connection)"', re.DOTALL)
_CATALOGUE = re.compile(
    rb'\W*\{(?=.*"marketId"\s*:)(?=.*"marketName"\s*:).*"(description|event|runners)"\s*:\s*[\[{]',
    re.DOTALL,
)
# An event's id has eight digits, and unlike a date does not begin with 19 or 20.
_PACKED_NAME = re.compile(
    rf"((.*/)?{MARKET_FILE.pattern}|(?P<event>[3-9]\d{{7}}|2[1-9]\d{{6}})/(?P=event))\.bz2"
)
BATCH_BYTES = 2**24  # of messages, for a worker at a time
_LONG_FILE = 2**22  # past which one that is being unpacked here is also read here
_PACKING = 16  # about how many times smaller a packed file is


def is_named_as_stream(path: PurePath) -> bool:
    """Whether it is a market's file or an event's, as Betfair packs and names them."""
    return bool(_PACKED_NAME.fullmatch("/".join(path.parts[-2:])))


class StreamReader:
    def __init__(self, reading: Reading, spare: SpareCores) -> None:
        self.faults: list[Fault] = []
        self._aliases, self._spare = reading.aliases, spare
        self._queue: BatchQueue[tuple[str, bytes], Recordings] | None = None
        self._long: list[Recordings] = []  # of the files that were read here, as they came
        self._asked_for: set[str] = set()
        self._event_names: dict[str, str] = {}

    def recognises(self, member: Member) -> bool:
        known = _MESSAGE.match(member.head) or _CATALOGUE.match(member.head)
        return bool(known) or is_named_as_stream(member.path)

    def add(self, member: Member) -> None:
        from backtester.datasets.histories.betfair.messages import event_names
        from backtester.datasets.histories.betfair.recordings import read_blocks, read_files

        if _CATALOGUE.match(member.head) and not _MESSAGE.match(member.head):
            self._event_names |= event_names(member.read(), member.name)
            return
        self._queue = self._queue or BatchQueue(read_files, BATCH_BYTES, self._spare)
        if not member.found:
            self._asked_for.add(member.name)
        if is_named_as_stream(member.path):
            content = member.read()
            self._queue.add((member.name, content), _PACKING * len(content))
        else:
            content, blocks = b"", member.blocks()
            for block in blocks:
                if len(content := content + block) > _LONG_FILE:
                    self._long.append(read_blocks(chain([content], blocks), member.name))
                    return
            self._queue.add((member.name, content), len(content))

    def parts(self) -> list[Part]:
        if not self._queue:
            return []
        from backtester.datasets.histories.betfair.stream_events import parts_of

        found = [*self._queue.results(), *self._long]
        self._long.clear()
        self.faults = sorted(fault for each in found for fault in each.faults)
        for fault in self.faults:
            if fault.kind is Kind.BAD_FILE and fault.place in self._asked_for:
                raise BacktestError(fault.detail)
        return parts_of(found, self._event_names, self._aliases, self.faults)

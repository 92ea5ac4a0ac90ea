"""FBref's tables of scores and fixtures. Its teams' logs are read by `row_per_team`."""

import re
from collections.abc import Mapping
from dataclasses import replace

from backtester.datasets.parsing.formats.tables import TextTable, tidy
from backtester.datasets.parsing.headings import squash
from backtester.datasets.parsing.reshaping import with_changed

_FLAG = re.compile(r"^[a-z]{2,3} (?=[A-Z\dÀ-Þ])|(?<=\S) [a-z]{2,3}$")


def _without_flag(text: str) -> str:
    """In Europe's cups, a club is `Real Madrid es` at home and `es Real Madrid` away."""
    name = tidy(text)
    return name if name.islower() else _FLAG.sub("", name)


def _local_time(text: str) -> str:
    """Copied from the page, a time is `20:00 (21:00)`: the ground's, and then the reader's."""
    return text.partition("(")[0].strip()


def tidied(table: TextTable, fields: Mapping[str, int]) -> TextTable:
    changes = {"home": _without_flag, "away": _without_flag, "time": _local_time}
    return with_changed(table, {fields[n]: change for n, change in changes.items() if n in fields})


def sides_apart(table: TextTable, fields: Mapping[str, int]) -> TextTable:
    table = tidied(table, fields)
    header = list(table.header)
    if len(both := [n for n, heading in enumerate(header) if squash(heading) == "xg"]) == 2:
        header[both[1]] = "xG.1"  # as pandas would have it
    return replace(table, header=header)

"""Nested records as flat ones, with columns like `score.fullTime.home`."""

import ast
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

Record = dict[str, Any]
Path = tuple[str, ...]  # the keys that lead to a value

_MOST_ITEMS = 4  # of a list that gets a column for each
_DATE = re.compile(r"\d[./-]\w{1,3}[./-]\d|^1\d{9}")


def nested(text: str) -> Any:
    """A cell's list or dict, as JSON or as Python prints it."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        try:
            return ast.literal_eval(text)
        except (SyntaxError, TypeError, RecursionError, MemoryError):
            raise ValueError(text) from None


def flat(record: Record, open_lists: bool = False) -> Record:
    """A short list is numbered from 0, though one of records stays whole unless `open_lists`."""

    def leaves(pairs: Iterable[tuple[Any, Any]], prefix: str) -> Iterator[tuple[str, Any]]:
        for key, value in pairs:
            if isinstance(value, dict):
                yield from leaves(value.items(), f"{prefix}{key}.")
            elif (
                isinstance(value, list)
                and 0 < len(value) <= _MOST_ITEMS
                and (open_lists or not any(isinstance(item, dict | list) for item in value))
            ):
                yield from leaves(enumerate(value), f"{prefix}{key}.")
            else:
                yield f"{prefix}{key}", value

    return dict(leaves(record.items(), ""))


class RecordLists:
    """Every list of records in some documents. Lists with the same path count as one."""

    def __init__(self, documents: list[Any]) -> None:
        # Each record, and the objects that it stands in, by their paths.
        self._lists: dict[Path, list[tuple[Record, dict[Path, Record]]]] = defaultdict(list)
        self._gather(documents, (), {})

    def paths(self) -> list[Path]:
        """The likeliest to hold matches come first: those with dates, and then the outermost."""

        def rank(path: Path) -> tuple[bool, bool, int, int]:
            records = self._lists[path]
            values = [str(v) for v in flat(records[0][0]).values() if isinstance(v, str | int)]
            dated = len(values) > 2 and any(map(_DATE.search, values))
            return not path and len(records) == 1, not dated, len(path), -len(records)

        return sorted(self._lists, key=rank)

    def records(self, path: Path, open_lists: bool) -> Iterator[Record]:
        """Flat records. The texts around their list, like a league's name, are under `outer.`."""
        known, texts = None, {}
        for record, around in self._lists[path]:
            if around is not known:
                known = around
                texts = {
                    ".".join(filter(None, ["outer", *where, key])): value
                    for where, parent in around.items()
                    for key, value in flat(parent).items()
                    if isinstance(value, str)
                }
            yield flat(record, open_lists) | texts

    def _gather(self, value: Any, path: Path, around: dict[Path, Record]) -> None:
        if isinstance(value, list):
            for item in value:
                if isinstance(item, dict) and not _is_keyed(item):
                    self._lists[path].append((item, around))
                self._gather(item, path, around)
        elif isinstance(value, dict) and _is_keyed(value):
            for key, item in value.items():
                if len(value) == 1:
                    self._gather([item], (*path, key), around)
                else:
                    self._gather([item], (*path, ""), around | {path: {"key": key}})
        elif isinstance(value, dict):
            for key, item in value.items():
                if isinstance(item, dict | list):
                    self._gather(item, (*path, key), around | {path: value})


def _is_keyed(value: Record) -> bool:
    """Whether an object holds only like records, or lists of them, as by id, day or league."""
    if not all(isinstance(item, dict | list) for item in value.values()):
        return False
    samples = [item[0] if isinstance(item, list) else item for item in value.values() if item]
    return all(
        isinstance(each, dict) and len(each.keys() & samples[0]) > len(each.keys() | samples[0]) / 2
        for each in samples
    )

"""JSON and CSV text."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from typing import Any


def as_text(cell: Any) -> Any:
    """Keep a spreadsheet from reading a user's text as a formula."""
    risky = isinstance(cell, str) and cell.lstrip()[:1] in ("=", "+", "-", "@")
    return f"'{cell}" if risky else cell


def to_json(document: Any, indented: bool = True) -> str:
    return json.dumps(document, indent=2 if indented else None, allow_nan=False, default=str) + "\n"


def to_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """Rows of figures and text. Anything nested is left to the JSON."""
    text = io.StringIO()
    columns = [k for k, v in rows[0].items() if not isinstance(v, list | dict)] if rows else []
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([columns, *([as_text(row[name]) for name in columns] for row in rows)])
    return text.getvalue()

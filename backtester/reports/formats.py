"""JSON and CSV text, and the formats that files' names ask for."""

import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from backtester.errors import BacktestError

_NAMED_FORMAT = re.compile(
    r"\.([ct]sv|xls.?|ods|numbers|(nd)?jsonl?|parquet|feather|arrow|pkl|db|sqlite3?|xml|ya?ml"
    r"|html?|pdf|docx?|md|png|jpe?g|svg|zip|gz|bz2|xz|zst|7z)"
)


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


def check_suffix(path: str | Path, what: str, formats: Sequence[str]) -> str:
    """A file's suffix, unless it names another format than these."""
    suffix = Path(path).suffix.lower()
    if suffix not in formats and _NAMED_FORMAT.fullmatch(suffix):
        raise BacktestError(f"{what} cannot be written as {suffix}. Use {' or '.join(formats)}.")
    return suffix


def check_page_name(path: str | Path) -> None:
    check_suffix(path, "A page", (".html", ".htm"))

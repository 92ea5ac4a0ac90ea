"""Sections and charts as Markdown."""

import html
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from backtester.datasets.overwriting import absolute, check_writable, write_files
from backtester.reports.report import Section

_MARKUP = re.compile(r"([\\`*\[\]<>|&]|(?<!\w)_|_(?!\w))")


def escaped(text: object) -> str:
    """Text that Markdown shows as it is, on one line."""
    return _MARKUP.sub(r"\\\1", " ".join(str(text).split()))


def section_markdown(section: Section, level: int = 2) -> str:
    """A heading, a table and its caption; nothing for a section without rows."""
    if not section.rows:
        return ""
    rule = ["---" if at < section.text_columns else "---:" for at in range(len(section.headers))]
    head, *body = ([escaped(cell) for cell in row] for row in (section.headers, *section.rows))
    table = "\n".join(f"| {' | '.join(cells)} |" for cells in (head, rule, *body))
    heading = section.title and f"{'#' * level} {escaped(section.title)}"
    return "\n\n".join(filter(None, (heading, table, escaped(section.caption))))


def facts(lines: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"- **{name}:** {escaped(text)}" for name, text in lines)


def opening(answer: Iterable[tuple[str, str]], findings: Iterable[Section], about: str) -> str:
    """The answer first, then the verdicts behind it, and only then what was run."""
    blocks = (facts(answer), *map(section_markdown, findings), "## What was run", about)
    return "\n\n".join(filter(None, blocks))


class Figure(NamedTuple):
    """A chart, which is saved beside its page."""

    name: str
    svg: str
    description: str

    def __str__(self) -> str:
        return f"![{escaped(self.description)}]({self.name}.svg)"


def folded(summary: str, parts: Iterable[str | Figure]) -> list[str | Figure]:
    """Parts that stay out of sight until the reader opens them."""
    return [
        f"<details>\n<summary>{html.escape(' '.join(summary.split()))}</summary>",
        *parts,
        "</details>",
    ]


def check_page(folder: Path, name: str, charts: Iterable[str], force: bool) -> None:
    """Refuse now a folder that `save_page` would refuse. `charts` are globs of Figures' names."""
    found = (path for chart in charts for path in sorted(folder.glob(f"{chart}.svg")))
    for path in (folder / f"{name}.md", *found):
        check_writable(absolute(path), "page", force, new_folder=True)


def save_page(
    folder: Path,
    name: str,
    title: str,
    warnings: Iterable[str],
    parts: Sequence[str | Figure],
    force: bool = False,
) -> Path:
    """Write a page of the parts that are not empty, with its warnings first, and its charts."""
    blocks = (f"# {title}", *(f"**{warning}**" for warning in warnings), *filter(None, parts))
    page = folder / f"{name}.md"
    texts = {folder / f"{part.name}.svg": part.svg for part in parts if isinstance(part, Figure)}
    texts[page] = "\n\n".join(map(str, blocks))
    files = {path: text.encode(errors="replace") for path, text in texts.items()}
    write_files(files, "page", force, new_folder=True)
    return page

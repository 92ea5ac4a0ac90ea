"""Sections and charts as Markdown."""

import re
from collections.abc import Iterable
from pathlib import Path

from backtester.reports.sections import Section

_MARKUP = re.compile(r"([\\`*\[\]<>|&]|(?<!\w)_|_(?!\w))")


def escaped(text: object) -> str:
    """Text that Markdown shows as it is, on one line."""
    return _MARKUP.sub(r"\\\1", " ".join(str(text).split()))


def section_markdown(section: Section, level: int = 2) -> str:
    """A heading, a table and its caption; nothing for a section without rows."""
    if not section.rows:
        return ""
    rule = ["---" if at < section.left else "---:" for at in range(len(section.headers))]
    head, *body = ([escaped(cell) for cell in row] for row in (section.headers, *section.rows))
    table = "\n".join(f"| {' | '.join(cells)} |" for cells in (head, rule, *body))
    heading = section.title and f"{'#' * level} {escaped(section.title)}"
    return "\n\n".join(filter(None, (heading, table, escaped(section.caption))))


def facts(lines: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"- **{name}:** {escaped(text)}" for name, text in lines)


def save_page(
    folder: Path, name: str, title: str, warnings: Iterable[str], parts: Iterable[str]
) -> Path:
    """Write a page of the parts that are not empty, with its warnings first."""
    blocks = (f"# {title}", *(f"**{warning}**" for warning in warnings), *filter(None, parts))
    page = folder / f"{name}.md"
    page.write_text("\n\n".join(blocks) + "\n", encoding="utf-8")
    return page


def figure(folder: Path, name: str, svg: str, description: str) -> str:
    """Write a chart beside the page, and give the line that shows it."""
    (folder / f"{name}.svg").write_text(svg, encoding="utf-8")
    return f"![{escaped(description)}]({name}.svg)"

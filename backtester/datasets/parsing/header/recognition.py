"""Which known layout a header has: of layouts.toml, or of a module in `layouts`."""

import importlib
import pkgutil
import re
import tomllib
from functools import cache, partial
from importlib.resources import files
from typing import Any

from backtester.datasets import parsing
from backtester.datasets.parsing import layouts
from backtester.datasets.parsing.known_layout import OWN_LAYOUT, KnownLayout
from backtester.market.selections import STATISTIC_TALLIES

# For a pattern of bookmakers: headings that come in threes like prices, but were never on offer.
_NO_ESTIMATE = r"(?!.*(?i:prob|pct|percent|chance|vote|pred|fair|model|elo|inplay|half|^ht|^my))"
_COUNT = "|".join(["goals", *(t.name for t in STATISTIC_TALLIES if not t.at_half_time)])


def recognised_layout(headings: set[str]) -> KnownLayout:
    return next(each for each in _known_layouts() if each.recognises(headings))


@cache
def _known_layouts() -> list[KnownLayout]:
    modules = pkgutil.iter_modules(layouts.__path__, f"{layouts.__name__}.")
    members = (m for info in modules for m in vars(importlib.import_module(info.name)).values())
    found = {OWN_LAYOUT, *(member for member in members if isinstance(member, KnownLayout))}
    entries = tomllib.loads((files(layouts) / "layouts.toml").read_text("utf-8"))
    for name, entry in entries.items():
        like = entries.get(entry.pop("like", None), {})
        entries[name] = like | entry | {"names": like.get("names", {}) | entry.get("names", {})}
        found.add(_from_entry(**{"name": name} | entries[name]))
    return sorted(found, key=lambda each: (each.place, each.name))


def _from_entry(
    known_by: list[str], names: dict[str, str], reshape: str = "", bookmakers: str = "", **rest: Any
) -> KnownLayout:
    return KnownLayout(
        recognises=partial(_has_headings, known_by),
        names={pattern.replace("{count}", _COUNT): name for pattern, name in names.items()},
        reshape=pkgutil.resolve_name(f"{parsing.__name__}.{reshape}") if reshape else None,
        bookmakers=bookmakers.replace("{no_estimate}", _NO_ESTIMATE),
        **rest,
    )


def _has_headings(alternatives: list[str], headings: set[str]) -> bool:
    def holds(pattern: str) -> bool:
        if pattern.startswith("!"):
            return not holds(pattern[1:])
        if pattern.isalnum():
            return pattern in headings
        return any(map(re.compile(pattern).fullmatch, headings))

    return any(all(map(holds, patterns.split())) for patterns in alternatives)

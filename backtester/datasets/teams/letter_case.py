"""Names that differ only in case, like M'Gladbach and M'gladbach, are one club."""

from collections import Counter, defaultdict

import numpy as np

from backtester.datasets.parsing.part import Part


def with_one_spelling(parts: list[Part]) -> list[Part]:
    """Give each club the letter case that most of its results have."""
    spellings: dict[str, list[str]] = defaultdict(list)
    for name in sorted({name for part in parts for name in part.teams}):
        spellings[name.casefold()].append(name)
    varied = {name: names for names in spellings.values() if len(names) > 1 for name in names}
    affected = [part for part in parts if not varied.keys().isdisjoint(part.teams)]
    results: Counter[str] = Counter()
    for part in affected:
        sides = part.sides[~np.isnan(part.goals[:, 0])].ravel()
        results.update(dict(zip(part.teams, np.bincount(sides).tolist(), strict=False)))
    chosen = {
        name: max(names, key=lambda each: (results[each], not each.isupper()))
        for name, names in varied.items()
    }
    respelt = {part: _respelt(part, chosen) for part in affected}
    return [respelt.get(part, part) for part in parts]


def _respelt(part: Part, chosen: dict[str, str]) -> Part:
    teams, number = np.unique([chosen.get(name, name) for name in part.teams], return_inverse=True)
    return part.with_labels("sides", teams.tolist(), number[part.sides])

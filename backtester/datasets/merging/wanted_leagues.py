"""The rows of the leagues that a user asked for, whatever each source calls them."""

import numpy as np

from backtester.datasets.merging.match_identity import match_numbers, one_league
from backtester.datasets.merging.stacked_rows import StackedRows
from backtester.datasets.parsing.formats.tables import shown
from backtester.datasets.parsing.part import Part
from backtester.datasets.site_names import league_code
from backtester.errors import unknown
from backtester.market.arrays import Bools, Ints


def of_leagues(parts: list[Part], names: list[str], skipped: set[str]) -> list[Part]:
    """A row of the same match under another name for its league is kept, under the wanted one."""
    present = {name for part in parts for name in part.leagues}
    chosen = set()
    for name in names:
        if not (found := _called(name, present)):
            raise unknown("league in this data named", name, sorted(map(shown, present | skipped)))
        chosen |= found
    rows = StackedRows(parts)
    wanted = np.array([name in chosen for name in rows.leagues])
    if wanted.all():
        return parts
    leagues = np.split(_wanted_league(rows, wanted[rows.league]), rows.starts[1:])
    return [
        part.with_labels("league", rows.leagues, league).where(league >= 0)
        for part, league in zip(parts, leagues, strict=True)
        if (league >= 0).any()
    ]


def _called(name: str, leagues: set[str]) -> set[str]:
    """The leagues with this very name, or else its code, or else another name for that code."""
    code = league_code(name)
    return (
        {each for each in leagues if each.casefold() == name.casefold()}
        or {each for each in leagues if each == code}
        or {each for each in leagues if code and league_code(each) == code}
    )


def _wanted_league(rows: StackedRows, wanted: Bools) -> Ints:
    """For each row: its own league, that of its match's wanted row, or −1."""
    match = match_numbers(rows)
    of_match = np.full(len(rows), -1)
    np.maximum.at(of_match, match[wanted], rows.league[wanted])
    league = np.where(wanted, rows.league, of_match[match])
    renamed = ~wanted & (league >= 0)
    for ours, theirs in set(zip(league[renamed], rows.league[renamed], strict=True)):
        if not one_league(rows, match, rows.league == ours, rows.league == theirs):
            league[(league == ours) & (rows.league == theirs)] = -1
    return league

"""What the columns of a header mean."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from unicodedata import normalize

from backtester.datasets.parsing.price_columns import LINES, PriceColumns, find_prices, readings
from backtester.errors import unknown

KEYS = {"date": "the date", "home": "the home team", "away": "the away team"}
_SITE_STATISTICS = {
    "half_time_goals": "ht{s}g",
    "shots": "{s}s",
    "shots_on_target": "{s}st",
    "corners": "{s}c",
    "fouls": "{s}f",
    "yellow_cards": "{s}y",
    "red_cards": "{s}r",
    "xg": "{s}xg",
}


def _sided(side: str, number: int, *others: str) -> dict[str, tuple[str, ...]]:
    spellings = {
        "": "{side}team {side}teamname team{side} {side}name {side}side {side}club team{n} {side}",
        "_goals": "ft{s}g {s}g {side}score {side}goal goals{side} score{side} {side}teamgoals "
        "{side}teamgoal {side}teamscore {side}teamgoalcount fulltime{side}goals ft{side}goals "
        "ft{side} {s}goal {s}goals score{n} goals{n} g{s}",
        "_normal_time_goals": "{side}goals90 {side}score90 {side}90 {side}goalsnormaltime "
        "{side}scorenormaltime {side}regulartimegoals {side}scoreregulartime regulartime{side} "
        "{side}scoreregular {side}scoreregulation",
        "_after_extra_time_goals": "{s}goalaet {side}goalsaet {side}scoreaet",
        "_shoot_out_goals": "{s}pen {side}pens {side}shootout {side}scorepenalties "
        "{side}teamscorepenalties {side}penaltyscore",
        **{
            f"_{name}": f"{code} {name}{{side}} {{side}}team{name}"
            for name, code in _SITE_STATISTICS.items()
        },
    }
    fields = {
        side + name: tuple(text.replace("_", "").format(side=side, s=side[0], n=number).split())
        for name, text in spellings.items()
    }
    return fields | {side: fields[side] + others}


# Each field's usual names, squashed, with the likeliest first.
FIELDS: dict[str, tuple[str, ...]] = {
    "date": (
        *("date", "matchdate", "gamedate", "fixturedate", "eventdate", "datetime", "kickoffdate"),
        *(
            "utcdate",
            "dateutc",
            "dategmt",
            "kickoff",
            "kickofftime",
            "starttime",
            "commencetime",
            "timestamp",
        ),
    ),
    "time": ("time", "kickofftime", "kickoff", "ko", "kotime", "matchtime", "starttime"),
    "odds_time": ("oddstime", "oddsdate", "oddstimestamp", "pricetime"),
    "league": (
        "div",
        "league",
        "division",
        "competition",
        "leaguename",
        "comp",
        "tournament",
        "leagueid",
        "competitionid",
    ),
    "country": ("country",),
    "season": ("season",),
    **_sided("home", 1, "host", "ht", "hometeamapiid"),
    **_sided("away", 2, "visitor", "visitors", "guest", "at", "awayteamapiid"),
    "score": ("score", "ftscore", "fulltimescore", "finalscore", "fulltime", "ft"),
    "result": ("ftr", "res", "result", "fulltimeresult"),
    "normal_time_score": ("score90", "normaltime", "regulartime", "regulartimescore"),
    "periods": ("partialresults", "periodscores"),
    "status": ("matchstatus", "gamestatus", "fixturestatus", "statusshort"),
    "notes": ("note", "comment", "comments", "remark", "remarks"),
    "extra_time": ("aet", "afterextratime", "overtime"),
    "shoot_out": ("penaltyshootout", "pso", "pens", "scorepenalties"),
    "leg": (),
    "round": ("stage", "stagename", "roundname"),
    "neutral": ("neutralvenue", "neutralground", "neutralsite", "neutrallocation", "isneutral"),
    "bookmaker": ("bookmaker", "bookie", "sportsbook"),
    **LINES,
}
_PLAIN_PRICES = [
    f"{closing}odds_{outcome}"
    for closing in ("", "closing_")
    for outcome in ("home", "draw", "away", "over", "under", "handicap_home", "handicap_away")
]

Renames = tuple[tuple[str, str], ...]  # what a column is, and its name in the file


@dataclass(frozen=True)
class Layout:
    fields: Mapping[str, int]
    prices: list[PriceColumns]
    partial_prices: list[int]  # columns like odds_home that lack their fellows or their line
    repeats: list[tuple[int, int]]  # pairs of columns in use that have the same name
    site: bool  # football-data.co.uk's own layout
    extra_league: bool  # its layout for the extra leagues


@lru_cache(2**12)
def squash(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return re.sub(r"[^\w<>]|_", "", normalize("NFKC", name).casefold())


def renames(columns: Mapping[str, str] | None, others: tuple[str, ...] = ()) -> Renames:
    """A user's `--column` choices, checked."""
    known = {squash(name): name for name in (*FIELDS, *_PLAIN_PRICES, *others)}
    for field in columns or {}:
        # A bookmaker's column is named as football-data names it, such as B365H.
        coded = any(readings(squash(field))) and re.search(r"[HDA]$|[<>]|_(home|draw|away)$", field)
        if squash(field) not in known and not coded:
            raise unknown("kind of column", field, known.values())
    return tuple((known.get(squash(f), f), str(name)) for f, name in (columns or {}).items())


def named_columns(header: tuple[str, ...], chosen: Renames) -> dict[str, int]:
    """The first column of each squashed name, after the user's choices."""
    names: dict[str, int] = {}
    for column, name in enumerate(map(squash, header)):
        if name:
            names.setdefault(name, column)
    taken = {squash(field): names[squash(name)] for field, name in chosen if squash(name) in names}
    return taken | {n: c for n, c in names.items() if n not in taken and c not in taken.values()}


def find_fields(names: Mapping[str, int], chosen: Renames) -> dict[str, int]:
    fields = {f: names[squash(f)] for f, _ in chosen if f in FIELDS and squash(f) in names}
    for field, spellings in FIELDS.items():
        for name in spellings if squash(field) in spellings else (squash(field), *spellings):
            column = names.get(name)
            if column is not None and column not in fields.values():
                fields.setdefault(field, column)
    return fields


def lacks(header: list[str], chosen: Renames = ()) -> list[str]:
    """What a row lacks to head a table of matches."""
    fields = layout(tuple(header), chosen).fields
    return [f"{words} (--column {key}=NAME)" for key, words in KEYS.items() if key not in fields]


@lru_cache(256)
def layout(header: tuple[str, ...], chosen: Renames) -> Layout:
    names = named_columns(header, chosen)
    fields = find_fields(names, chosen)
    if "line" in names:  # it is the line of whichever market the file has, if it has just one
        markets = {name.market for text in names for name, _ in readings(text) if name.line is None}
        if fields.get("totals_line") == names["line"] and "handicap" in markets:
            del fields["totals_line"]
            if "totals" not in markets:
                fields.setdefault("handicap_line", names["line"])
    free = {name: column for name, column in names.items() if column not in fields.values()}
    prices, partial = find_prices(free, fields)
    used = {*fields.values(), *(column for each in prices for column in each.columns)}
    first = {squash(header[column]): column for column in used}
    repeats = [(first[n], c) for c, n in enumerate(map(squash, header)) if first.get(n, c) != c]
    spelt = set(map(squash, header))
    extra_league = {"country", "league", "date", "time", "home", "away"} <= spelt and (
        {"hg", "ag", "res"} <= spelt or {"psh", "avgh", "maxh"} & spelt != set()
    )
    main = any({*teams} <= spelt for teams in (("hometeam", "awayteam"), ("ht", "at")))
    site = extra_league or (main and not {"div", "fthg"}.isdisjoint(spelt))
    return Layout(
        fields, prices, [c for c in partial if c not in used], repeats, site, extra_league
    )

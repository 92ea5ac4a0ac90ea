"""What the columns of a header mean."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from backtester.datasets.parsing.header.price_columns import LINE_FIELDS, PriceColumns, find_prices
from backtester.datasets.parsing.header.recognition import recognised_layout
from backtester.datasets.parsing.headings import squash, squash_words
from backtester.datasets.parsing.known_layout import KnownLayout
from backtester.datasets.parsing.price_names import PriceName, price_name
from backtester.datasets.reading import Renames
from backtester.errors import unknown
from backtester.market.matches import TEXT_COLUMNS
from backtester.market.selections import NAMES, STATISTIC_TALLIES

KEYS = {"date": "the date", "home": "the home team", "away": "the away team"}
_STATISTIC_HEADINGS = ("{name}{side}", "{side}team{name}", "{s}{name}", "{name}{s}")
_SHOOT_OUT = (
    "shootout",
    "penaltyshootout",
    "pso",
    "pens",
    "pen",
    "penalties",
    "penalty",
    "pk",
    "pks",
)
_SHOOT_OUT_GOALS = (
    "{side}{name} {side}{name}goals {side}{name}score {side}goals{name} {side}score{name} "
    "{side}teamscore{name} {side}team{name}score score{name}{side} {name}score{side} "
    "{name}goals{side} {name}{side}goals {name}{side}score {name}{n}",
    *_STATISTIC_HEADINGS,
)


def _sided(side: str, number: int, *others: str) -> dict[str, tuple[str, ...]]:
    spellings = {
        "": "{side}team {side}teamname team{side} {side}name {side}side {side}club team{n} {side} "
        "team{n}name teams{side}name {side}clubname",
        "_goals": "ft{s}g {s}g {side}score {side}goal goals{side} score{side} {side}teamgoals "
        "{side}teamgoal {side}teamscore {side}teamgoalcount fulltime{side}goals ft{side}goals "
        "ft{side} {s}goal {s}goals score{n} goals{n} g{s} goals{s} scorefulltime{side} "
        "{side}clubgoals",
        "_normal_time_goals": "{side}goals90 {side}score90 {side}90 {side}goalsnormaltime "
        "{side}scorenormaltime {side}regulartimegoals {side}scoreregulartime regulartime{side} "
        "{side}scoreregular {side}scoreregulation scoreregulartime{side}",
        "_after_extra_time_goals": "{s}goalaet {side}goalsaet {side}scoreaet",
        "_shoot_out_goals": " ".join(
            heading.replace("{name}", name) for name in _SHOOT_OUT for heading in _SHOOT_OUT_GOALS
        ),
    }
    for tally in STATISTIC_TALLIES:
        usual = (heading.replace("{name}", tally.name) for heading in _STATISTIC_HEADINGS)
        spellings[f"_{tally.name}"] = " ".join([*tally.headings, *usual])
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
        "competitionname",
        "tournamentname",
        "leagueid",
        "competitionid",
    ),
    "country": ("country",),
    "season": ("season",),
    **_sided("home", 1, "host", "ht", "hometeamapiid"),
    **_sided("away", 2, "visitor", "visitors", "guest", "at", "awayteamapiid"),
    "event": ("event", "match", "fixture", "game", "eventname", "matchname", "teams", "matchup"),
    "score": ("score", "ftscore", "fulltimescore", "finalscore", "fulltime", "ft"),
    "result": ("ftr", "res", "result", "fulltimeresult"),
    "normal_time_score": ("score90", "normaltime", "regulartime", "regulartimescore"),
    "periods": ("partialresults", "periodscores"),
    "status": (
        "matchstatus",
        "gamestatus",
        "fixturestatus",
        "statusshort",
        "statustype",
        "statusdescription",
        "statuslong",
        "statusname",
    ),
    "finished": ("isfinished", "matchisfinished", "statusfinished", "statustypecompleted"),
    "duration": ("scoreduration", "matchduration", "decidedby", "decidedin", "resulttype"),
    "notes": ("note", "comment", "comments", "remark", "remarks"),
    "extra_time": ("aet", "afterextratime", "overtime"),
    "shoot_out": ("penaltyshootout", "pso", "pens", "scorepenalties"),
    "shoot_out_score": tuple(name + end for name in _SHOOT_OUT for end in ("score", "result", "")),
    "leg": (),
    "round": ("stage", "stagename", "roundname"),
    "neutral": ("neutralvenue", "neutralground", "neutralsite", "neutrallocation", "isneutral"),
    "bookmaker": ("bookmaker", "bookie", "sportsbook"),
    **LINE_FIELDS,
    **{name: tuple(map(squash, headings)) for name, headings in TEXT_COLUMNS.items()},
}
_PLAIN_PRICES = [
    f"{closing}odds_{name.replace('-', '_')}" for closing in ("", "closing_") for name in NAMES
]
_OF_PRICE_ROWS = ("selection", "odds", "market", "line", "handicap", "ignored")
# With --column, any code in capitals is a bookmaker, as in ACME_odds_home or ACMEH.
_CHOSEN_BOOKMAKERS = (
    r"(?P<bookmaker>[A-Z\d]+?)(?P<closing>C(?!_))?(?P<price>[HDA]|AH[HA]|[<>].+|_.+)"
)


@dataclass(frozen=True, eq=False)
class Layout:
    known: KnownLayout
    header: tuple[str, ...]
    names: tuple[str, ...]  # of the columns, in our own words where the layout or the user gave any
    fields: Mapping[str, int]
    prices: list[PriceColumns]
    price_names: Mapping[int, PriceName]  # also of columns that lack their fellows or their line
    bare: frozenset[int]  # those of them, like `over_2.5`, with no word to say that they are prices

    @property
    def site(self) -> bool:
        return self.known.site

    @cached_property
    def used(self) -> set[int]:
        prices = (n for each in self.prices for n in (*each.columns, each.line_column))
        return {*self.fields.values(), *(n for n in prices if n is not None)}

    @cached_property
    def repeats(self) -> list[tuple[int, int]]:
        """Pairs of columns with the same name, of which the first is in use."""
        names = [squash_words(_spelt_out(heading)) for heading in self.header]
        first = {names[column]: column for column in self.used}
        return [(first[name], n) for n, name in enumerate(names) if first.get(name, n) != n]


def _spelt_out(heading: str) -> str:
    """`Home %` is not `Home`, though the two squash alike."""
    return heading.replace("%", " percent")


def renames(columns: Mapping[str, str] | None, others: tuple[str, ...] = ()) -> Renames:
    """A user's `--column` choices, checked."""
    known = {squash(name): name for name in (*FIELDS, *_PLAIN_PRICES, *_OF_PRICE_ROWS, *others)}
    for field in columns or {}:
        if squash(field) not in known and not price_name(field, _CHOSEN_BOOKMAKERS):
            raise unknown("kind of column", field, known.values())
    fields = {squash(name): name for name in FIELDS}
    return tuple((fields.get(squash(f), f), str(name)) for f, name in (columns or {}).items())


def _chosen_columns(header: tuple[str, ...], chosen: Renames) -> dict[str, int]:
    """A heading is sought with its signs first, since `AH -1` and `AH +1` squash alike."""
    columns: dict[str, int] = {}
    for form in (str, squash_words, squash) if chosen else ():
        headings = list(map(form, header))
        for field, name in chosen:
            if form(name) and form(name) in headings:
                columns.setdefault(field, headings.index(form(name)))
    return columns


def _first_columns(names: tuple[str, ...], chosen: Mapping[str, int]) -> dict[str, int]:
    columns = {squash(field): column for field, column in chosen.items()}
    for column, name in enumerate(map(squash, names)):
        if name and column not in chosen.values():
            columns.setdefault(name, column)
    return columns


def named_columns(header: tuple[str, ...], chosen: Renames) -> dict[str, int]:
    """The first column of each squashed name, after the user's choices."""
    return _first_columns(header, _chosen_columns(header, chosen))


def _fields(names: tuple[str, ...], chosen: Mapping[str, int]) -> dict[str, int]:
    columns = _first_columns(names, chosen)
    if "htdraw" in columns:  # then these are prices, not goals
        columns = {name: n for name, n in columns.items() if name not in ("hthome", "htaway")}
    fields = {field: column for field, column in chosen.items() if field in FIELDS}
    for field, spellings in FIELDS.items():
        for name in spellings if squash(field) in spellings else (squash(field), *spellings):
            if name in columns and columns[name] not in fields.values():
                fields.setdefault(field, columns[name])
    return fields


def lacks(header: list[str], chosen: Renames = ()) -> list[str]:
    """What a row lacks to head a table of matches."""
    fields = set(layout(tuple(header), chosen).fields)
    if "event" in fields:
        fields |= {"home", "away"}
    return [f"{words} (--column {key}=NAME)" for key, words in KEYS.items() if key not in fields]


@lru_cache(256)
def layout(
    header: tuple[str, ...],
    chosen: Renames,
    known: KnownLayout | None = None,
    no_prices: frozenset[int] = frozenset(),
) -> Layout:
    """`no_prices` are columns whose values show that they hold none, whatever their headings."""
    known = known or recognised_layout(set(map(squash, header)))
    picked = _chosen_columns(header, chosen)
    theirs = {column: field for field, column in picked.items()}
    names = tuple(theirs.get(n) or known.our_name(_spelt_out(h)) for n, h in enumerate(header))
    fields = _fields(names, picked)
    prices = {}
    for column in sorted({*range(len(names))} - {*fields.values()} - no_prices):
        bookmakers = _CHOSEN_BOOKMAKERS if column in theirs else known.bookmakers
        if name := price_name(names[column], bookmakers):
            prices[column] = name
    bare = {n for n, name in prices.items() if name.marks.isdisjoint({"odds", "lay"})} - {*theirs}
    # The user's choice comes first, and beside odds_home a column like home_win is something else.
    prices = {n: prices[n] for n in sorted(prices, key=lambda n: (n not in theirs, n in bare))}
    others = {
        name: n for name, n in _first_columns(names, picked).items() if not price_name(names[n])
    }
    sets = find_prices(prices, others, fields, known.site)
    return Layout(known, header, names, fields, sets, prices, frozenset(bare))

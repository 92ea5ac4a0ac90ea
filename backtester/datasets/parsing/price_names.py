"""The price that a heading names, if every part of it is understood.

A heading is a selection's words in any order, perhaps with a line, a bookmaker, and words like
`odds`, `closing` and `lay`. The selections come from the markets, so none is listed here.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from backtester.datasets.parsing.headings import squash, squash_words
from backtester.market.market import Lines, Market
from backtester.market.selections import MARKETS
from backtester.market.sources import BOOKMAKERS, OWN

_LONGEST = 100  # characters
_SOURCES = {
    "": OWN,
    **dict.fromkeys(("avg", "bbav", "average", "mean", "marketavg", "marketaverage"), "avg"),
    **dict.fromkeys(("max", "bbmx", "maximum", "best", "marketmax", "marketmaximum"), "max"),
    **dict.fromkeys(("pinnacle", "pinnaclesports"), "PS"),
    **dict.fromkeys(("betfairexchange", "exchange"), "BFE"),
    "bet365": "B365",
}
# football-data's codes, which picks have, for the names that bettors write.
_CODES = {
    "1xbet": "1XB",
    "betfred": "BFD",
    "betmgm": "BMGM",
    "betvictor": "BV",
    "bwin": "BW",
    "coral": "CL",
    "interwetten": "IW",
    "ladbrokes": "LB",
    "paddypower": "PP",
    "skybet": "SKB",
    "williamhill": "WH",
}
_BOOKMAKERS = (
    "10bet 188bet 1xbet 22bet 888sport betano betathome betclic betfair betfred betmgm betsson "
    "betvictor betway bovada boylesports bwin caesars coolbet coral draftkings fanduel interwetten "
    "ladbrokes marathonbet matchbook paddypower sbobet skybet smarkets sportingbet sportsbet "
    "superbet tipico unibet williamhill winamax"
)
# Other spellings of the words that many markets' selections have.
_SPELLINGS = {
    "home": "h",
    "draw": "d x tie",
    "away": "a",
    "over": "o >",
    "under": "u <",
    "ht": "halftime firsthalf 1sthalf fh",
}
_NUMBERED = {"home": "1", "away": "2"}  # where no line could be meant
_MARKS = {
    "odds": "odds odd price prices back",
    "lay": "lay",
    "closing": "closing close final latest last kickoff atkickoff ko",
    "opening": "opening open",
    "": "decimal prematch pre win team",
}
_LINE = re.compile(r"(?:(?P<minus>-|neg|minus)|\+|pos|plus)?(?P<digits>\d{1,4}(\.\d+)?)")
_PINNACLE = re.compile(r"p(?=c?([hda]|ah[ha]|[<>].+)$)", re.IGNORECASE)  # as football-data has it
_HOURS_OR_HALF = re.compile(r"(?<![\d.])[12]h(?![a-z])", re.IGNORECASE)


def bookmaker_key(name: str) -> str:
    """Equal for the spellings of one bookmaker, like Bet365, bet 365, bet365.com and B365."""
    squashed = squash(re.sub(r"(?i)^www\.|\.(com|co\.uk)$", "", name)) or name
    return (_SOURCES.get(squashed) or _CODES.get(squashed, squashed)).casefold()


class PriceName(NamedTuple):
    market: Market
    outcome: int
    line: float | None
    bookmaker: str  # as it is spelt, squashed
    marks: frozenset[str]  # of odds, lay, closing and opening


class _Meaning(NamedTuple):
    """The meaning of a word, or of a heading so far."""

    words: tuple[str, ...] = ()  # of a selection's name
    bookmaker: str = ""
    line: float | None = None
    marks: frozenset[str] = frozenset()


_Vocabulary = dict[str, list[tuple[str, _Meaning]]]  # by first letter


def source_code(name: str) -> str:
    return _SOURCES.get(name, name.upper())


@lru_cache(2**12)
def price_name(heading: str, bookmakers: str = "") -> PriceName | None:
    """`bookmakers` is how the layout names those that we do not know, if it does."""
    if len(heading) > _LONGEST:
        return None
    if (name := _in_known_words(heading)) or not bookmakers:
        return name
    parts = re.fullmatch(bookmakers, heading)
    if not parts or not (price := _in_known_words(parts["price"])) or price.bookmaker:
        return None
    closing = {"closing"} if parts.groupdict().get("closing") else set()
    return price._replace(bookmaker=squash(parts["bookmaker"]), marks=price.marks | closing)


@lru_cache(2**12)
def _in_known_words(heading: str) -> PriceName | None:
    text = squash_words(f"PS{heading[1:]}" if _PINNACLE.match(heading) else heading)
    found = {name for market in MARKETS.values() for name in _readings(text, market)}
    if len({name[:3] for name in found}) != 1 or _HOURS_OR_HALF.search(heading):
        return None
    name = max(found, key=lambda each: (len(each.bookmaker), sorted(each.marks)))
    # In ah-home-1, the hyphen may be a minus or not.
    unclear = (name.line or 0) < 0 and re.search(r"[a-z]-[a-z].*[a-z]-\d", heading.lower())
    return None if unclear else name


def _readings(text: str, market: Market) -> Iterator[PriceName]:
    """Each way to split all of a text into words that name one of a market's prices."""
    outcomes = _outcomes(market)
    most_words = max(map(len, outcomes))
    so_far: dict[int, set[_Meaning]] = {0: {_Meaning()}}
    while so_far and (start := min(so_far)) < len(text):
        if not (meanings := so_far.pop(start)):
            continue
        for end, word in _words_at(text, start, market):
            so_far.setdefault(end, set()).update(
                _Meaning(
                    each.words + word.words,
                    each.bookmaker or word.bookmaker,
                    word.line if each.line is None else each.line,
                    each.marks | word.marks,
                )
                for each in meanings
                if len(each.words + word.words) <= most_words
                and not (each.bookmaker and word.bookmaker)
                and None in (each.line, word.line)
            )
    for each in so_far.get(len(text), ()):
        outcome = outcomes.get(each.words, outcomes.get(tuple(sorted(each.words))))
        if outcome is not None:
            yield PriceName(market, outcome, each.line, each.bookmaker, each.marks)


def _words_at(text: str, start: int, market: Market) -> Iterator[tuple[int, _Meaning]]:
    yield from _common_words_at(text, start)
    yield from _spelt_at(text, start, _market_words(market))
    if text[start] == "." or (text[start] == "-" and not (market.lines and market.lines.least < 0)):
        yield start + 1, _Meaning()
    if market.lines and (number := _LINE.match(text, start)):
        line = _line(number["digits"], -1 if number["minus"] else 1, market.lines)
        if line is not None:
            yield number.end(), _Meaning(line=line)


@lru_cache(_LONGEST)
def _common_words_at(text: str, start: int) -> list[tuple[int, _Meaning]]:
    """The common words that start at a place in a heading. Every market asks for these."""
    return _spelt_at(text, start, _common_words())


def _spelt_at(text: str, start: int, vocabulary: _Vocabulary) -> list[tuple[int, _Meaning]]:
    words = vocabulary.get(text[start], ())
    return [(start + len(word), meaning) for word, meaning in words if text.startswith(word, start)]


def _line(digits: str, sign: int, lines: Lines) -> float | None:
    """Headings often leave out the point, so that 25 is 2.5, 225 is 2.25 and 105 is 10.5."""
    points = [1] if digits.startswith("0") else range(1, len(digits) + 1)
    texts = [digits] if "." in digits else [f"{digits[:n]}.{digits[n:]}" for n in points]
    possible = [line for text in texts if lines.hold(line := sign * float(text) + 0.0)]
    usual = (lines.least + lines.greatest) / 2 if lines.usual is None else lines.usual
    return min(possible, key=lambda line: abs(line - usual), default=None)


@cache
def _outcomes(market: Market) -> dict[tuple[str, ...], int]:
    """Each outcome's index by its words, and by its sorted words where those are unique."""
    names = [tuple(name.split("-")) for name in market.outcomes]
    bags = [tuple(sorted(words)) for words in names]
    unordered = {bag: n for n, bag in enumerate(bags) if bags.count(bag) == 1}
    return unordered | {words: n for n, words in enumerate(names)}


def _indexed(meanings: list[tuple[str, _Meaning]]) -> _Vocabulary:
    vocabulary = defaultdict(list)
    for spellings, meaning in meanings:
        for spelling in spellings.split():
            vocabulary[spelling[0]].append((spelling, meaning))
    return vocabulary


@cache
def _common_words() -> _Vocabulary:
    sources = [*filter(None, _SOURCES), *map(str.lower, BOOKMAKERS), *_BOOKMAKERS.split()]
    closing = frozenset({"closing"})
    return _indexed(
        [
            *((texts, _Meaning(marks=frozenset(mark.split()))) for mark, texts in _MARKS.items()),
            *((name, _Meaning(bookmaker=name)) for name in sources),
            *((f"{name}c", _Meaning(bookmaker=name, marks=closing)) for name in sources),
        ]
    )


@cache
def _market_words(market: Market) -> _Vocabulary:
    words = {word for name in market.outcomes for word in name.split("-")}
    numbered = {} if market.lines or "1" in words else _NUMBERED
    spellings = [
        *((word, word) for word in words),
        *(each for each in (*_SPELLINGS.items(), *numbered.items()) if each[0] in words),
        *market.spellings.items(),
        ("", market.name.replace("-", " ")),
        ("", "" if "ht" in words else "ft fulltime"),
        ("", "goal goals total totals ou overunder" if "over" in words else ""),
    ]
    return _indexed([(texts, _Meaning(tuple(name.split()))) for name, texts in spellings])

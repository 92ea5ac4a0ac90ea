"""The words for how a match ended."""

import re
from enum import IntEnum
from functools import lru_cache

from backtester.datasets.parsing.formats.tables import tidy


class Ending(IntEnum):
    """Where a row's columns say different things, the highest counts."""

    UNKNOWN = -1
    NORMAL = 0
    SHOOT_OUT = 1  # perhaps after extra time
    EXTRA_TIME = 2
    UNFINISHED = 3  # or not begun
    VOID = 4


_SHOOT_OUT = r"((after |on )?(pens?|penalties|(penalty )?shoot ?out)|ap|pso|pks?)"
_WORDS = {
    Ending.VOID: r"awa(rded|rd)?|awd|w ?o|walk ?over|forfeit\w*|default|technical( \w+)?|"
    r"aban\w*|ab[nd]|canc?|cancel\w*|void\w*|annul\w*",
    Ending.UNFINISHED: r"vs?|p|p ?p|ppd|pst|post\w*|susp\w*|int|interrupted|delayed|tb[acd]|ns|"
    r"not ?(started|played|finished)|un(played|finished)|incomplete|(re)?scheduled|timed|fixture|"
    r"upcoming|pending|live|in ?(play|progress)|paused|[12] ?h|ht|half ?time|(1st|2nd) half",
    Ending.EXTRA_TIME: rf"({_SHOOT_OUT} )?(a ?|after )?(e ?t|extra ?time|o ?t|overtime)"
    rf"( pen\w*| p| {_SHOOT_OUT})?",
    Ending.SHOOT_OUT: _SHOOT_OUT,
    Ending.NORMAL: r"|f ?t|full ?time|complete|completed|finished|final|ended|played|result|"
    r"settled|won|lost|done|ok|(regular|regulation|normal)( ?time)?",
}
_FILLER = re.compile(r"^((status|match|game|finished|ft) )+")


@lru_cache(2**10)
def ending(text: str) -> Ending:
    """What a status, or the words beside a score, say."""
    words = _FILLER.sub("", " ".join(re.findall(r"[^\W_]+", tidy(text).lower())))
    found = (each for each, pattern in _WORDS.items() if re.fullmatch(pattern, words))
    return next(found, Ending.UNKNOWN)

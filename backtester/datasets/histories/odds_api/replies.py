"""The form of a reply: a list of events or a single one, live or in a historical wrapping."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple

import msgspec

from backtester.datasets.archives import Member
from backtester.datasets.faults import Fault, Kind
from backtester.datasets.parsing.formats.tables import NothingToRead, shown
from backtester.errors import BacktestError

Time = str | int  # in ISO form or, when that was asked for, in Unix seconds
Sides = tuple[str | None, str | None]

_JSON = re.compile(rb"\W*[\[{]")
_EVENT = re.compile(rb'"bookmakers"\s*:\s*\[|"scores"\s*:\s*(\[|null)')
_OWN_KEY = re.compile(rb'"(commence_time|last_update)"')
_ERROR = re.compile(r'\s*\{\s*"(message|error_code)"')
_OWN_ERROR = re.compile(rb'"error_code"\s*:\s*"[A-Z]+_|\A\W*\{\s*"message"\s*:\s*"[^"]*"\s*\}')
_LOGS = (".jsonl", ".ndjson")
_ADJACENT = ("][", "]{", "}[", "}{")  # two values with no comma between are not one JSON text
_WRAPPED = re.compile(r'\s*(\[\s*)?\{\s*"(\w*timestamp|data)"')
_EMPTY = re.compile(rb'\W*\[\s*\]\s*\Z|\W*\{\s*"timestamp".*"data"\s*:\s*\[\s*\]', re.DOTALL)
_GOALS = re.compile(r"\d\d?")
# Nothing says which kind the prices are, but no American one lies between −100 and 100.
_TELLING_PRICE = re.compile(r'"price"\s*:\s*"?(?:(-\d{3})|[1-9]\d?\D)')


class ListedOutcome(msgspec.Struct, gc=False):
    name: str
    price: float | None = None
    point: float | None = None
    bet_limit: float | None = None
    description: str | None = None  # the team, in a market of one side's goals


class Listed(msgspec.Struct, gc=False):
    """A market of one bookmaker. Its outcomes seldom change, so they are decoded only if new."""

    key: str
    outcomes: msgspec.Raw
    last_update: Time | None = None


class ListedBookmaker(msgspec.Struct, gc=False):
    key: str
    markets: list[Listed]
    last_update: Time | None = None


class _Score(msgspec.Struct, gc=False):
    name: str
    score: str | int | None = None


class ListedEvent(msgspec.Struct, gc=False):
    commence_time: Time
    id: str = ""
    sport_key: str = "soccer"
    sport_title: str | None = None
    home_team: str | None = None  # an outright has none
    away_team: str | None = None
    bookmakers: list[ListedBookmaker] = []
    # Only a reply of scores has the rest.
    completed: bool | None = None
    scores: list[_Score] | None = None
    last_update: Time | None = None

    def goals(self, sides: Sides) -> list[int] | None:
        """The final score, if there is one."""
        scores = {each.name: str(each.score) for each in self.scores or () if self.completed}
        goals = [scores.get(side or "", "") for side in sides]
        return list(map(int, goals)) if all(map(_GOALS.fullmatch, goals)) else None


class _Wrapping(msgspec.Struct, gc=False):
    data: list[ListedEvent] | ListedEvent
    timestamp: Time | None = None


class Reply(NamedTuple):
    events: list[ListedEvent]
    timestamp: Time | None  # which only a historical reply states
    american: bool


_LIVE = msgspec.json.Decoder(list[ListedEvent] | ListedEvent)
_HISTORICAL = msgspec.json.Decoder(list[_Wrapping] | _Wrapping)


@lru_cache(2**12)
def seconds(time: Time | None) -> int:
    """Since 1970 in UTC; 0 for what is no time, or one that 32 bits cannot hold."""
    if isinstance(time, str):
        try:
            moment = datetime.fromisoformat(time)
        except ValueError:
            return 0
        time = int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    return time if time and 0 < time < 2**32 else 0


def holds_replies(member: Member) -> bool:
    head = member.head.replace(b"\0", b"")  # of UTF-16
    is_json = _JSON.match(head) or member.path.suffix.lower() in _LOGS
    events = is_json and _EVENT.search(head) and _OWN_KEY.search(head)
    return bool(events or _EMPTY.match(head) or (is_json and _OWN_ERROR.search(head)))


def read_replies(member: Member, faults: list[Fault]) -> list[Reply]:
    """A file is one reply, a list of historical ones, or a log with a reply on each line.

    A log also has whatever came in place of a reply. Those lines are added to `faults`.
    """
    content, replies, errors = member.read(), list[Reply](), []
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeError as error:
        raise BacktestError(f"{member.name} is not JSON: {error}. Save it again.") from None
    first, _, rest = map(str.strip, text.partition("\n"))
    is_log = member.path.suffix.lower() in _LOGS or first[-1:] + rest[:1] in _ADJACENT
    for number, line in enumerate(text.split("\n") if is_log else [text], 1):
        try:
            replies += _replies(line) if line.strip() else ()
        except (msgspec.DecodeError, RecursionError) as error:
            refused = _ERROR.match(line)
            why = f"an error from The Odds API: {shown(line.strip())}"
            why = why if refused else f"not a whole reply of The Odds API: {error}"
            errors.append(Fault(Kind.ROW, f"{member.name}, line {number}", f"It is {why}."))
    if errors and not replies:
        raise (NothingToRead if refused else BacktestError)(
            f"{member.name} is {why}. Save it again."
        )
    faults += errors
    return replies


def _replies(text: str) -> Iterator[Reply]:
    telling = _TELLING_PRICE.search(text)
    american = not telling or bool(telling[1])
    found = _HISTORICAL.decode(text) if _WRAPPED.match(text) else _Wrapping(_LIVE.decode(text))
    for each in found if isinstance(found, list) else [found]:
        events = each.data if isinstance(each.data, list) else [each.data]
        yield Reply(events, each.timestamp, american)

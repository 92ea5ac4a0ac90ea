"""What Betfair's market types and runners are, in our selections."""

import re
from functools import lru_cache
from typing import NamedTuple

from backtester.market.selections import CODES, SELECTIONS, Selection
from backtester.market.tallies import GOALS, HALF_TIME_GOALS, Tally

MATCH_ODDS = "MATCH_ODDS"
HOME, AWAY = "home", "away"


class MarketType(NamedTuple):
    prefix: str  # of its selections' names
    runners: tuple[str, ...]  # the rest of each name, in Betfair's order
    line: float | None = None
    asian: bool = False  # whether each runner has its own line, and prices move by 0.01
    winners: int = 1

    @property
    def of_teams(self) -> bool:
        return HOME in self.runners


class Score(NamedTuple):
    """A runner that we take no bets on, but whose status tells the score."""

    tally: Tally
    home: int
    away: int


_THREE_WAY, _TOTALS = (HOME, AWAY, "draw"), ("under", "over")
_SCORES = (
    *(f"{home}-{away}" for home in range(4) for away in range(4)),
    *("other-home", "other-away", "other-draw"),
)
_TYPES = {
    MATCH_ODDS: MarketType("", _THREE_WAY),
    "HALF_TIME": MarketType("ht-", _THREE_WAY),
    "DRAW_NO_BET": MarketType("dnb-", (HOME, AWAY)),
    "DOUBLE_CHANCE": MarketType("", ("home-or-draw", "draw-or-away", "home-or-away"), winners=2),
    "BOTH_TEAMS_TO_SCORE": MarketType("btts-", ("yes", "no")),
    "CORRECT_SCORE": MarketType("score-", _SCORES),
    "ASIAN_HANDICAP": MarketType("handicap-", (HOME, AWAY), asian=True),
    "ALT_TOTAL_GOALS": MarketType("", _TOTALS, asian=True),
    "TEAM_A_TOTAL_GOALS": MarketType("home-", ("over",), asian=True),
    "TEAM_B_TOTAL_GOALS": MarketType("away-", ("over",), asian=True),
}
# Their digits are the line in tenths.
_TOTALS_TYPES = {
    r"OVER_UNDER_(\d{1,2}5)": "",
    r"FIRST_HALF_GOALS_(\d5)": "ht-",
    r"OVER_UNDER_(\d{1,2}5)_CORNR": "corners-",
    r"TEAM_A_OVER_UNDER_(\d5)": "home-",
    r"TEAM_B_OVER_UNDER_(\d5)": "away-",
}
SCORE_TYPES = {
    "HALF_TIME_SCORE": HALF_TIME_GOALS,
    **{f"CORRECT_SCORE2{side}": GOALS for side in ("", "_A", "_B")},
}
_SCORE = re.compile(r"(\d\d?) ?(?:-|vs) ?(\d\d?)")
_OR_MORE = re.compile(r"(\d\d?) goals? or more")
_FILLER = re.compile(r"\b(?:the|any|win|goals?|corners?|ht)\b|[\d.()]")


@lru_cache(2**10)
def market_type(code: str) -> MarketType | None:
    """The meaning of Betfair's code for a type of market; None if we do not settle it."""
    for pattern, prefix in _TOTALS_TYPES.items():
        if found := re.fullmatch(pattern, code):
            return MarketType(prefix, _TOTALS, int(found[1]) / 10)
    return _TYPES.get(code)


def type_code(market_name: str) -> str:
    """The type of a market that is known only by its name, like Over/Under 2.5 Goals."""
    code = "_".join(re.findall(r"[A-Z\d]+", market_name.upper().replace(".", "")))
    return re.sub(r"(?<=\d)_GOALS$", "", code).replace("GOAL_LINES", "ALT_TOTAL_GOALS")


def sided_code(code: str, market_name: str, teams: tuple[str, str] | None) -> str:
    """Both sides' total goals have one type, and only the market's name says whose they are."""
    if code == "TEAM_TOTAL_GOALS" and teams:
        sides = dict(zip(teams, "AB", strict=True))
        if side := sides.get(" ".join(market_name.split()[:-2])):
            return f"TEAM_{side}_TOTAL_GOALS"
    return code


def runner_word(name: str) -> str:
    """A runner's name as the end of a selection's: The Draw is draw, and 2 - 1 is 2-1."""
    if score := _SCORE.fullmatch(name.strip()):
        return f"{score[1]}-{score[2]}"
    return "-".join(_FILLER.sub(" ", name.casefold()).split())


@lru_cache(2**14)
def meaning(code: str, name: str, place: int | None, handicap: float) -> Selection | Score | None:
    """What a runner stands for, if we know.

    `place` is its place in Betfair's order, counted from 0. That tells the teams apart, and
    serves for any runner that has no name. `handicap` is the runner's own.
    """
    if code in SCORE_TYPES and (score := _SCORE.fullmatch(name.strip())):
        return Score(SCORE_TYPES[code], int(score[1]), int(score[2]))
    if (kind := market_type(code)) is None:
        return None
    word = runner_word(name)
    if goals := _OR_MORE.fullmatch(name.strip().lower()):
        word, handicap = "over", int(goals[1]) - 0.5
    elif not name or (kind.of_teams and word != "draw"):
        word = dict(enumerate(kind.runners)).get(-1 if place is None else place, "")
    if word not in kind.runners:
        return None
    selection = SELECTIONS[CODES[kind.prefix + word]]
    line = (0.0 - handicap if word == AWAY else handicap + 0.0) if kind.asian else kind.line
    lines = selection.market.lines
    return selection._replace(line=line) if lines is None or lines.hold(line) else None

"""The beginning of a rule: back, lay or dutch, and what."""

from __future__ import annotations

import re
from typing import NamedTuple

from backtester.engine.bets import Bet
from backtester.errors import BacktestError
from backtester.market.selections import CODES, DUTCH, SIDES, selection_named
from backtester.strategies.rules.mistakes import EXAMPLE, RuleError, marked
from backtester.strategies.rules.sides import (
    FAVOURITE,
    OPPONENT,
    OUTSIDER,
    TEAM,
    VENUES,
    Side,
    at_venue,
    side_words,
)

VERBS = (*SIDES, DUTCH)
_WHOM = 'The condition says whom: back team if team == "Roma".'
_FILLERS = {"the", "goals", "to", "win"}  # as in "back the favourite to win"
_SPELLINGS = {
    r"\b(favou?rite|fav)s?\b": FAVOURITE,
    r"\b(underdog|outsider)s?\b": OUTSIDER,
    r"^(home|away)-(?:team|side)s?\b": r"\1",
    r"^(both-teams-score|btts)(-yes)?$": "btts-yes",
    r"^(both-teams-score-no|both-teams-not-score)$": "btts-no",
    r"^\d-\d$": r"score-\g<0>",
}
_LINE = re.compile(r"[+-]?\d*\.?\d+")
_Word = re.Match[str]


class Variant(NamedTuple):
    """What a rule bets in a match: one bet, or those that a dutch is split over."""

    bets: tuple[Bet, ...]
    side: Side | None = None  # for a rule on a side, which has a variant for each venue


def _name(words: list[_Word]) -> str:
    name = "-".join(word[0].lower() for word in words).replace("_", "-")
    for typed, known in _SPELLINGS.items():
        name = re.sub(typed, known, name)
    return name


def _named_by(words: list[_Word]) -> int:
    """How many of the first words make a selection's name, like "btts yes"; at least one."""
    sizes = range(len(words), 1, -1)
    return next((n for n in sizes if at_venue(_name(words[:n]), Side(TEAM, True)) in CODES), 1)


def _bet(text: str, verb: str, words: list[_Word], side: Side | None) -> Bet:
    def mistake(word: _Word, message: str) -> RuleError:
        return RuleError(marked(text, *word.span(), message))

    size = _named_by(words)
    typed, rest = _name(words[:size]), words[size:]
    try:
        name = selection_named(at_venue(typed, side) if side else typed).name
    except BacktestError as error:
        raise mistake(words[0], f"{error} {_WHOM}" if typed.isalpha() else str(error)) from None
    line = rest[0][0] if rest and _LINE.fullmatch(rest[0][0]) else ""
    if stray := rest[bool(line) :]:
        raise mistake(stray[0], 'A line like 2.5 may follow the selection, and then comes "if".')
    at = float(line) if line else None
    on_slip = name in ("home", "away") and at is not None
    if on_slip and line[0] not in "+-":
        raise mistake(rest[0], f"Give a handicap its sign, like: {verb} {typed} +{line}")
    name = f"handicap-{name}" if on_slip else name
    if at is not None and name == "handicap-away" and (on_slip or side_words(typed)):
        at = 0 - at  # the line is the picked side's own, and a bet's is the home side's
    try:
        return Bet(name, line=at, side="back" if verb == DUTCH else verb)
    except BacktestError as error:
        raise mistake(rest[0], str(error)) from None


def _check_dutch(bets: tuple[Bet, ...], text: str, end: int) -> None:
    markets = {(selection_named(bet.selection).market, bet.line) for bet in bets}
    if len(markets) > 1 or len(set(bets)) < max(len(bets), 2) or markets.pop()[0].winners > 1:
        message = (
            "A dutch is on two or more outcomes of one market, of which only one can win, like: "
            "dutch score-1-0, score-2-0"
        )
        raise RuleError(marked(text, 0, end, message))


def variants_of(text: str, end: int) -> tuple[Variant, ...]:
    """`end` is where the rule's first clause begins."""
    first, *words = re.finditer(r"[^\s,]+|,(?!\d)|\S+", text[:end] or "?")
    if (verb := first[0].lower()) not in VERBS:
        message = f"A rule begins with back or lay, or with dutch, like: {EXAMPLE}"
        raise RuleError(marked(text, *first.span(), message))
    picks: list[list[_Word]] = [[]]
    for word in words:
        if verb == DUTCH and word[0].lower() in (",", "and"):
            picks.append([])
        elif word[0].lower() not in _FILLERS:
            picks[-1].append(word)
    if not all(picks):
        raise RuleError(marked(text, end, end, f"Say what to {verb}, like: {verb} home"))
    venues: tuple[str, ...] = VENUES
    if re.fullmatch(f"(home|away)-({FAVOURITE}|{OUTSIDER})", _name(picks[0][:2])) and picks[0][1:]:
        venues = (picks[0].pop(0)[0].lower(),)  # as in "back the home favourite"
    named = [word for each in picks for word in side_words(_name(each))]
    if named[:1] == [OPPONENT] or (TEAM in named and not {*named} <= {TEAM, OPPONENT}):
        raise RuleError(marked(text, first.end() + 1, end, "Bet on team, favourite or outsider."))
    sides = [Side(named[0], venue == "home") for venue in venues] if named else [None]
    variants = [
        Variant(tuple(_bet(text, verb, each, side) for each in picks), side) for side in sides
    ]
    if verb == DUTCH:
        _check_dutch(variants[0].bets, text, end)
        if {TEAM, OPPONENT} <= {*named} and {*variants[0].bets} == {*variants[-1].bets}:
            message = "That is the same bet for either team. Name home and away."
            raise RuleError(marked(text, first.end() + 1, end, message))
    return tuple(variants)

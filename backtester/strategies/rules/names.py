"""What the names in a rule stand for: facts of the fixture, extra columns and features."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np

from backtester.engine.features import feature_column
from backtester.errors import BacktestError, NotKnownError
from backtester.features.extras import PAST
from backtester.features.feature import built_in_features
from backtester.features.texts import text_labels
from backtester.market.arrays import Floats, Ints
from backtester.market.matches import TEXT_COLUMNS, Matches
from backtester.market.offers import Offers
from backtester.market.selections import TALLIES
from backtester.strategies.rules.sides import AT_HOME, OPPONENT, TEAM, Side, at_venue, side_words

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_THURSDAY = 3  # the weekday of NumPy's day 0
_COUNTS = "|".join(TALLIES)
_KNOWN_LATER = re.compile(
    rf"((home|away|total)_)?({_COUNTS}|score)(_home|_away)?|(final|half_time)_(score|result)"
    r"|result|outcome|winner|btts|goal_difference|[fh]t(hg|ag|r)"
    r"|clv|closing|closing_(odds|price|chance)\w*|closing_draw",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Labels:
    """A column of text: each match's place among some labels, or −1 where it has none."""

    kind: str
    labels: Sequence[str]
    places: Ints

    def place(self, text: str) -> int | None:
        """In any letter case. A weekday may be cut short, like Sat."""
        typed, short = text.strip().casefold(), self.labels is WEEKDAYS and len(text) >= 3
        if text in self.labels:
            return self.labels.index(text)
        for place, label in enumerate(map(str.casefold, self.labels)):
            if label == typed or (short and label.startswith(typed)):
                return place
        return None


_FACTS: dict[str, Callable[[Matches], Floats | Labels]] = {
    "league": lambda matches: Labels("league", matches.leagues, matches.league),
    "season": lambda matches: Labels("season", *matches.seasons()),
    "home": lambda matches: Labels("team", matches.teams, matches.home),
    "away": lambda matches: Labels("team", matches.teams, matches.away),
    "weekday": lambda m: Labels("weekday", WEEKDAYS, (m.date.astype(int) + _THURSDAY) % 7),
    "month": lambda matches: matches.date.astype("datetime64[M]").astype(int) % 12 + 1.0,
}
_OTHER_WORDS = {"team": "home", "home_team": "home", "away_team": "away", "day": "weekday"}


def _unknown(name: str, choices: Sequence[str]) -> BacktestError:
    if _KNOWN_LATER.fullmatch(name):
        return NotKnownError(
            f'"{name}" is not known yet when a fixture is offered. Goals, match statistics and '
            "later prices come after the bet. A rule can use those of earlier matches, like "
            "last_scored_home or form_corners_away(5)."
        )
    if name == "odds":  # outside a rule, where there is no bet for it to belong to
        return BacktestError("Say which price, like odds_home.")
    if name == AT_HOME:
        return BacktestError(f"{name} needs a rule on a side, like: back team if {name}")
    words = set(name.lower().split("_"))
    near = [choice for choice in choices if set(choice.split("_")) == words]  # like home_odds
    near += [_OTHER_WORDS[name]] if name in _OTHER_WORDS else []
    near += get_close_matches(name.lower(), choices, n=1)
    guess = f' Did you mean "{near[0]}"?' if near else ' Text goes in quotes, like "E0".'
    if any(choice.startswith(f"{name}_") for choice in near if "odds" in choice):
        guess += " Write _ for the - in a selection."
    return BacktestError(f'There is no feature "{name}".{guess} See: backtest features')


def column(offers: Offers, written: str) -> Floats | Labels:
    """The value of a name, with any settings, as each match was offered."""
    name, extras = written.partition("(")[0], offers.matches.extras
    if written in _FACTS and written not in extras:
        return _FACTS[written](offers.matches)
    if name in (*_FACTS, *TEXT_COLUMNS) and name != written and name not in extras:
        raise BacktestError(f"{name} has no settings, so leave out the brackets.")
    own = [*TEXT_COLUMNS, *extras, *(PAST + extra for extra in extras)]
    if name not in own and name not in built_in_features():
        raise _unknown(name, [*_FACTS, "odds", *own, *built_in_features()])
    values = feature_column(offers, written)
    if (labels := text_labels(offers, written).get(written)) is None:
        return values
    return Labels(written, labels, np.nan_to_num(values, nan=-1).astype(np.int32))


def of_side(offers: Offers, written: str, side: Side | None) -> Floats | Labels:
    """As `column`, where the name may also be of a rule's team, the favourite or the outsider."""
    name, bracket, settings = written.partition("(")
    words = [] if name.removeprefix(PAST) in offers.matches.extras else side_words(name)
    if name == AT_HOME and side and name not in offers.matches.extras:
        return np.broadcast_to(float(side.at_home), len(offers.matches))
    if not words or name in built_in_features() or name in _OTHER_WORDS.keys() - {TEAM}:
        return column(offers, written)

    def at(each: Side) -> Floats | Labels:
        return column(offers, at_venue(name, each) + bracket + settings)

    if words[0] in (TEAM, OPPONENT):
        if side is None:
            raise BacktestError(f"{name} needs a rule on a side, like: back team if {name} ...")
        return at(side)
    home, away = sides = [Side(words[0], at_home) for at_home in (True, False)]
    first, second = map(at, sides)
    is_home, is_away = home.holds(offers), away.holds(offers)
    if isinstance(first, Labels) and isinstance(second, Labels):
        return replace(
            first, places=np.select([is_home, is_away], [first.places, second.places], -1)
        )
    return np.select([is_home, is_away], [np.asarray(first), np.asarray(second)], np.nan)

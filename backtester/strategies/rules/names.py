"""What the names in a rule stand for: facts of the fixture, extra columns and features."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np

from backtester.engine.features import feature_column
from backtester.errors import BacktestError, NotKnownError
from backtester.features.extras import PAST
from backtester.features.feature import built_in_features
from backtester.features.kickoff import month_of
from backtester.features.texts import text_labels
from backtester.market.arrays import Floats, Ints, Times
from backtester.market.matches import TEXT_COLUMNS, Matches
from backtester.market.offers import Offers
from backtester.market.selections import TALLIES
from backtester.strategies.rules.sides import AT_HOME, OPPONENT, TEAM, Side, at_venue, side_words
from backtester.strategies.rules.typed_forms import QUOTED

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_THURSDAY = 3  # the weekday of NumPy's day 0
_LINE = re.compile(rf"({QUOTED})|(?<!\w)[+-]?\d*\.?\d+")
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

    @classmethod
    def of(cls, kind: str, labels: Sequence[str], values: Floats) -> Labels:
        """From places as floats, with NaN for none."""
        return cls(kind, labels, np.nan_to_num(values, nan=-1).astype(np.int32))

    def place(self, text: str) -> int | None:
        """In any letter case. A weekday may be cut short, like Sat."""
        typed, short = text.strip().casefold(), self.labels is WEEKDAYS and len(text) >= 3
        if text in self.labels:
            return self.labels.index(text)
        for place, label in enumerate(map(str.casefold, self.labels)):
            if label == typed or (short and label.startswith(typed)):
                return place
        return None


OF_DAYS: dict[str, Callable[[Times], Floats | Labels]] = {
    "weekday": lambda days: Labels("weekday", WEEKDAYS, (days.astype(int) + _THURSDAY) % 7),
    "month": month_of,
}
_FACTS: dict[str, Callable[[Matches], Floats | Labels]] = {
    "league": lambda matches: Labels("league", matches.leagues, matches.league),
    "season": lambda matches: Labels("season", *matches.seasons()),
    "home": lambda matches: Labels("team", matches.teams, matches.home),
    "away": lambda matches: Labels("team", matches.teams, matches.away),
    "weekday": lambda matches: OF_DAYS["weekday"](matches.date),
}
_OTHER_WORDS = {"team": "home", "home_team": "home", "away_team": "away", "day": "weekday"}


def refuse_known_later(name: str) -> None:
    if _KNOWN_LATER.fullmatch(name):
        raise NotKnownError(
            f'"{name}" is not known yet when a fixture is offered. Goals, match statistics and '
            "later prices come after the bet. A rule can use those of earlier matches, like "
            "last_scored_home or form_corners_away(5)."
        )


def _unknown(name: str, choices: Sequence[str]) -> BacktestError:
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
        refuse_known_later(name)
        raise _unknown(name, [*_FACTS, "odds", *own, *built_in_features()])
    values = feature_column(offers, written)
    if (labels := text_labels(offers, written).get(written)) is None:
        return values
    return Labels.of(written, labels, values)


def _side_word(name: str, extras: Collection[str]) -> str | None:
    """Whose value a name stands for, unless it is a column's own name, like `team_news`."""
    is_own = name.removeprefix(PAST) in extras or name in built_in_features()
    if is_own or name in _OTHER_WORDS.keys() - {TEAM}:
        return None
    return next(iter(side_words(name)), None)


def is_of_team(written: str, extras: Collection[str]) -> bool:
    """Whether a name's value depends on which side is `team`."""
    name = written.partition("(")[0]
    return (name == AT_HOME and name not in extras) or _side_word(name, extras) in (TEAM, OPPONENT)


def _at_venue(offers: Offers, written: str, side: Side) -> Floats | Labels:
    name, bracket, settings = written.partition("(")
    if (name := at_venue(name, side)).endswith("handicap_away"):
        # The line is the side's own, and a feature's is the home side's.
        settings = _LINE.sub(lambda found: found[1] or f"{0 - float(found[0]):g}", settings)
    return column(offers, name + bracket + settings)


def of_venues(written: str, home: Floats | Labels, away: Floats | Labels) -> Floats | Labels:
    """A name's values at both venues, as two for each match."""
    if not (isinstance(home, Labels) or isinstance(away, Labels)):
        return np.column_stack([home, away])
    if not (isinstance(home, Labels) and isinstance(away, Labels)):
        raise BacktestError(f"{written} is text for one side, and a number for the other.")
    labels = {label: n for n, label in enumerate(dict.fromkeys([*home.labels, *away.labels]))}
    places = [np.array([*map(labels.get, each.labels), -1])[each.places] for each in (home, away)]
    return Labels(home.kind, tuple(labels), np.column_stack(places))


def of_side(offers: Offers, written: str, side: Side | None) -> Floats | Labels:
    """As `column`, where the name may also be of a rule's team, the favourite or the outsider."""
    name, extras = written.partition("(")[0], offers.matches.extras
    if name == AT_HOME and side and name not in extras:
        return np.broadcast_to(float(side.at_home), len(offers.matches))
    if not (word := _side_word(name, extras)):
        return column(offers, written)
    if word in (TEAM, OPPONENT):
        if side is None:
            raise BacktestError(f"{name} needs a rule on a side, like: back team if {name} ...")
        return _at_venue(offers, written, side)
    sides = [Side(word, at_home) for at_home in (True, False)]
    both = of_venues(written, *(_at_venue(offers, written, each) for each in sides))
    where = [each.holds(offers) for each in sides]
    if isinstance(both, Labels):
        return replace(both, places=np.select(where, list(both.places.T), -1))
    return np.asarray(np.select(where, list(both.T), np.nan))


def for_home_side(condition: str, extras: Collection[str]) -> str:
    """A condition on `team`, as it reads where the team is the home side."""

    def rewritten(found: re.Match[str]) -> str:
        if (name := found[0]) == AT_HOME and name not in extras:
            return "1"
        moves = not found[1] and is_of_team(name, extras)
        return at_venue(name, Side(TEAM, at_home=True)) if moves else name

    return re.sub(rf"({QUOTED})|\w+", rewritten, condition)

"""The features that a condition can be on, each in plain words."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from backtester.features.feature import built_in_features
from backtester.market.matches import TEXT_COLUMNS
from backtester.reports.listings import summary_of
from backtester.strategies.rules.sides import (
    AT_HOME,
    FAVOURITE,
    OPPONENT,
    OUTSIDER,
    TEAM,
    Side,
    at_venue,
)
from backtester.studies.discover.choices import FEATURES

_OF_THE_FIXTURE = {
    "odds": "Price of the bet",
    "league": "League",
    "month": "Month of the year",
    "weekday": "Day of the week",
    "season": "Season",
    "home": "Home team",
    "away": "Away team",
    TEAM: "Your team",
    OPPONENT: "Its opponent",
    AT_HOME: "Your team is at home (1) or away (0)",
}
_SIDES = {
    "home": "Home side",
    "away": "Away side",
    "gap": "Home minus away",
    TEAM: "Your team",
    OPPONENT: "Its opponent",
    FAVOURITE: "The favourite",
    OUTSIDER: "The outsider",
}
_PRICES = {
    "odds": "Price of",
    "lay_odds": "Lay price of",
    "opening_odds": "Opening price of",
    "move": "Move in the price of",
    "chance": "Market's chance of",
}
# The first pattern that fits a name, without its side, gives the words.
_PHRASES = {
    r"form": "points from the last 5 matches",
    r"form_(.+)": r"\1 per match, over the last 6",
    r"last_(.+)": r"\1 in the last match",
    r"(.+)_run": r"\1 run (matches in a row)",
    r"league_size": "league: number of clubs",
    r"(league|referee)_matches": r"\1: matches so far",
    r"(league|referee)_(.+)_share": r"\1: share of matches so far, \2",
    r"(league|referee)_(.+)": r"\1: \2 per match so far",
    r"(.+)_share": r"\1, as a share of the last 6 matches",
    r"played": "matches played",
    r"points|scored|conceded|goal_difference": r"\g<0> this season",
    r"place": "place in the table",
    r"rank": "place in the table, also before a side has played",
    r"promoted|relegated": r"newly \g<0> (1) or not (0)",
    r"rest_days": "days of rest",
    r"stakes": "how much there is to play for",
    r"elo|pi|massey|colley|mhits|accurate|strength": r"\g<0> rating",
    r"rated_(.+)": r"\1 expected from ratings",
    r"rate": "goals expected by Dixon-Coles",
    r"line_(.+)": r"main line, \1",
    r"hour": "hour of kick-off, in UK time",
    r"points_from_top": "points behind the leader",
    r"points_from_safety": "points behind safety (negative when clear of relegation)",
    r"venue": "points per match this season, the host's at home and the guest's away",
    r"head_to_head": "home side: goal difference in the last ten years' meetings",
    r"(home|away)_season_goals": r"\1 side: goals so far this season",
    r"(home|away)_season_on_target": r"\1 side: shots on target so far this season",
    r"closing": "rating from past closing prices",
    r"closing_lean": "lean to the home side, from ratings by past closing prices",
    r"(market|sharp|best)_lean": r"lean to the home side in the \1 prices",
    r"(market|sharp|best)_draw": r"room for the draw in the \1 prices",
    r"drift": "how far prices shortened before recent matches",
    r"drift_draw": "how far the draw shortened before the sides' recent matches",
    r"past_sharp": "favour from the sharp price, beyond the average, in recent matches",
    r"surprise": "recent goal difference beyond what the prices expected",
    r"upset": "recent wins beyond what the prices expected",
    r"momentum": "recent play beyond what the ratings expected",
    r"streak": "recent goals beyond what the ratings expected",
    r"tenure": "time in the loaded divisions",
    r"rate_rho": "Dixon-Coles' adjustment to low scores",
    r"neutral": "on neutral ground (1) or not (0)",
}
_VENUES = {"home": ", in home matches", "away": ", in away matches"}
_OWN_VENUE = ", in home matches for the host and away matches for the guest"
_WORDS = {
    "massey": "Massey",
    "colley": "Colley",
    "mhits": "mHITS",
    "accurate": "AccuRate",
    "scored": "goals scored",
    "conceded": "goals conceded",
    "btts": "both teams scoring",
    "xg": "xG",
    "elo": "Elo",
    "dnb": "draw no bet",
    "ht": "half-time",
}


class Entry(NamedTuple):
    name: str  # as a rule has it
    words: str
    about: str = ""
    needs_side: bool = False  # whether only a rule on team, favourite or outsider can have it


def _spelt_out(text: str) -> str:
    text = re.sub(r"\b[a-z]+", lambda word: _WORDS.get(word[0], word[0]), text.replace("_", " "))
    return text[0].upper() + text[1:]


def _phrase(stem: str, side: str = "") -> str:
    prefixes = {"venue_": _VENUES.get(side, _OWN_VENUE), "h2h_": ", when these sides met"}
    for prefix, words in prefixes.items():
        if stem.startswith(prefix):
            return _phrase(stem.removeprefix(prefix)) + words
    for pattern, words in _PHRASES.items():
        if found := re.fullmatch(pattern, stem):
            return re.sub(r"\b(over|under)(?= run|,|$)", r"\1 2.5 goals", found.expand(words))
    return stem


def _in_words(name: str) -> str:
    if price := re.fullmatch(f"({'|'.join(_PRICES)})_(.+)", name):
        return _spelt_out(f"{_PRICES[price[1]]} {price[2]}")
    stem, _, side = name.rpartition("_")
    return _spelt_out(f"{_SIDES[side]}: {_phrase(stem, side)}" if side in _SIDES else _phrase(name))


def words_for(feature: str) -> str:
    """A sum, a user's column or a feature with settings stays as it was written."""
    if feature in _OF_THE_FIXTURE:
        return _OF_THE_FIXTURE[feature]
    at_home = at_venue(feature, Side(TEAM, at_home=True))
    return _in_words(feature) if at_home in (*built_in_features(), *TEXT_COLUMNS) else feature


def entries(own: Iterable[str]) -> list[Entry]:
    """The best known come first. `own` has the names of the user's columns."""
    found = [
        Entry(name, words, needs_side=name in (TEAM, OPPONENT, AT_HOME))
        for name, words in _OF_THE_FIXTURE.items()
    ]
    found += (Entry(name, name, "From your own file.") for name in own)
    found += (Entry(name, _spelt_out(name)) for name in TEXT_COLUMNS)
    kinds = built_in_features()
    for name in dict.fromkeys([*FEATURES, *sorted(kinds, key=lambda name: name.count("_"))]):
        if name in _OF_THE_FIXTURE:
            continue
        about = summary_of(kinds[name])
        if name.endswith("_home"):
            sided = (f"{name.removesuffix('home')}{side}" for side in (TEAM, OPPONENT))
            found += (Entry(each, _in_words(each), about, needs_side=True) for each in sided)
        found.append(Entry(name, _in_words(name), about))
    return found

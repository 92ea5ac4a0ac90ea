"""The features and bets that a search is allowed, as typed or by default."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from keyword import iskeyword

from backtester.engine.features import feature_column
from backtester.errors import BacktestError, NotKnownError
from backtester.features.extras import PAST
from backtester.features.texts import text_labels
from backtester.market.arrays import Floats
from backtester.market.offers import Offers
from backtester.strategies.rules.conditions import measure
from backtester.strategies.rules.names import Labels, of_venues
from backtester.strategies.rules.parsing import parse
from backtester.strategies.rules.selections import VERBS, Variant
from backtester.strategies.rules.sides import AT_HOME, TEAM, Side
from backtester.studies.discover.space import MOST_LABELS

Typed = str | Iterable[str] | None
MOST_FEATURES, MOST_SELECTIONS = 60, 30
SELECTIONS = ("home", "draw", "away", "over 2.5", "under 2.5")
_OF_EACH_SIDE = (
    *("form_points", "form_scored", "form_conceded", "venue_form_points", "last_points"),
    *("winning_run", "losing_run", "unbeaten_run", "place", "promoted"),
)
FEATURES = (
    *("odds_home", "odds_draw", "odds_away", "odds_over"),
    *(f"{stem}_{side}" for stem in _OF_EACH_SIDE for side in ("home", "away")),
    *("form_shots_on_target_gap", "h2h_last_points_home", "rest_days_gap", "played_home"),
)
_MOVES = ("move_home", "move_away")


def _items(typed: Typed) -> list[str]:
    texts = [typed] if isinstance(typed, str) else list(typed or ())
    if not all(isinstance(text, str) for text in texts):
        raise BacktestError("Give features and selections by name, so that rules can name them.")
    items = (item.strip() for text in texts for item in re.split(r",(?![^()]*\))", text))
    return list(dict.fromkeys(filter(None, items)))


def own_features(offers: Offers) -> list[str]:
    """The user's extra columns: each itself if it is known in time, or else its past."""
    own = {name: PAST + name for name in offers.matches.extras}
    for name in own:
        with suppress(NotKnownError):
            feature_column(offers, name)
            own[name] = name
    for name, labels in text_labels(offers, list(own)).items():
        if own[name] != name or len(labels) > MOST_LABELS:  # text has no past mean
            del own[name]
    return [n if n.isidentifier() and not iskeyword(n) else f'extra("{n}")' for n in own.values()]


def _usual_features(offers: Offers, by_side: bool) -> list[str]:
    usual = [*FEATURES, *(_MOVES if offers.at != "usual" else ())]
    if by_side:
        usual = [re.sub("_home$", "_team", re.sub("_away$", "_opponent", each)) for each in usual]
        usual.append(AT_HOME)
    return [*usual, *own_features(offers)]


def feature_columns(
    offers: Offers, typed: Typed, by_side: bool = False
) -> dict[str, Floats | Labels]:
    """Each feature under the text that names it in a rule. A + in front adds to the usual ones.

    With `by_side`, each match has two values: with the home side as `team`, and with the away side.
    """
    names = _items(typed)
    if not names or any(name.startswith("+") for name in names):
        usual = _usual_features(offers, by_side)
        names = [*usual, *(name.lstrip("+ ") for name in names)]
    if len(set(names)) > MOST_FEATURES:
        raise BacktestError(
            f"That makes {len(set(names))} features, and a search takes at most {MOST_FEATURES}. "
            "Choose some with --feature."
        )
    return dict(_of_both_sides(offers, n) if by_side else measure(offers, n) for n in names)


def _of_both_sides(offers: Offers, name: str) -> tuple[str, Floats | Labels]:
    (text, home), (_, away) = (measure(offers, name, Side(TEAM, each)) for each in (True, False))
    return text, of_venues(text, home, away)


def bets_named(typed: Typed) -> dict[str, tuple[Variant, ...]]:
    """Each bet under the words that begin a rule. It is a back unless it says lay."""
    found = {}
    for item in _items(typed) or SELECTIONS:
        rule = parse(words := item if item.split()[0].lower() in VERBS else f"back {item}")
        if rule.condition or rule.top or rule.probability or rule.variants[0].bets[1:]:
            raise BacktestError(f'"{item}" is more than a selection. Write one like "lay draw".')
        (bet,), side = rule.variants[0]
        if side:
            words = " ".join(words.lower().split())
        else:
            words = f"{bet.side} {bet.selection}" + ("" if bet.line is None else f" {bet.line:g}")
        found[words] = rule.variants
    if len(found) > MOST_SELECTIONS:
        raise BacktestError(f"A search takes at most {MOST_SELECTIONS} selections.")
    return found

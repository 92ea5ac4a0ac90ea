"""Whether a strategy or plan is ours alone, or brings in a user's code, files or values."""

import re
from collections.abc import Iterable

from backtester.engine.parameters import defaults
from backtester.engine.staking import StakingPlan
from backtester.engine.strategy import Strategy
from backtester.engine.user_code import is_users
from backtester.features.extras import PAST
from backtester.strategies.loading.specs import name_of
from backtester.strategies.rules.rule import Rule
from backtester.strategies.rules.sides import TEAM, Side, at_venue


def may_be_users(value: object) -> bool:
    """Whether a parameter may bring in a user's code: an object, or the path of a file."""
    if isinstance(value, list | tuple):
        return any(map(may_be_users, value))
    if isinstance(value, str):
        return ".py" in value
    return not isinstance(value, int | float | None)


def is_built_in(part: Strategy | StakingPlan) -> bool:
    """Whether only our code runs, and on the matches alone."""
    kind = type(part)
    if is_users(kind) or hasattr(part, "file"):
        return False
    parameters = () if isinstance(part, Rule) else defaults(kind)
    return not any(may_be_users(vars(part).get(name)) for name in parameters)


def named_extras(strategy: Strategy, extras: Iterable[str]) -> list[str]:
    """The extra columns, and their past values, that a rule or a strategy's settings name."""
    text = (
        strategy.text if isinstance(strategy, Rule) else f"{name_of(strategy)} {strategy.features}"
    )
    if isinstance(strategy, Rule):
        text += "".join(f" {at_venue(text, Side(TEAM, at_home))}" for at_home in (True, False))
    names = (prefix + name for name in extras for prefix in ("", PAST))
    return [name for name in names if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text)]

"""The base class of features, and the built-in ones by name."""

from __future__ import annotations

import importlib
import pkgutil
import re
from collections.abc import Sequence
from functools import cache

from backtester.market.arrays import Floats
from backtester.market.fixtures import Fixture, Result
from backtester.market.offers import Offers


class Feature:
    """One or more numbers about a fixture.

    A feature lives on the same clock as a strategy: it is told each result once that is known, and
    asked for its value as each fixture is offered. So it cannot look ahead.

    Subclass it, override `value`, and list the class in a strategy's `features`.

    Attributes:
        names: A name for each number that `value` returns. By default, the class's name in
            snake case.
    """

    names: tuple[str, ...] = ()
    # How `backtest features` abbreviates the names of a built-in feature that has many.
    pattern = ""

    def __init_subclass__(cls) -> None:
        if not cls.names and "names" not in vars(cls) and cls.value is not Feature.value:
            cls.names = (re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower(),)

    def on_start(self) -> None:
        """Set up the state for one replay."""

    def on_result(self, result: Result) -> None:
        """Learn from a result."""

    def value(self, fixture: Fixture) -> float | Sequence[float] | None:
        """The number, or a number for each of `names`. NaN or None means that it is missing."""
        raise NotImplementedError(f"{type(self).__name__} needs a method value(self, fixture).")


class ColumnFeature(Feature):
    """A built-in feature that works out its values for all the matches at once.

    The feature is shown every match, so the feature itself must use only what the clock has
    revealed by each offer. The tests of look-ahead hold every such feature to that.
    """

    # Whether each name can be worked out alone. If so, `names` is cut to the names asked for.
    one_by_one = False

    def columns(self, offers: Offers) -> Sequence[Floats]:
        """For each of `names`, its value as each match was offered; NaN where it is missing."""
        raise NotImplementedError


@cache
def built_in_features() -> dict[str, type[Feature]]:
    """Every feature that a module of this package defines, under each of its names."""
    package = importlib.import_module("backtester.features")
    found: dict[str, type[Feature]] = {}
    for info in pkgutil.walk_packages(package.__path__, "backtester.features."):
        for member in vars(importlib.import_module(info.name)).values():
            if isinstance(member, type) and issubclass(member, Feature):
                found.update(dict.fromkeys(member.names, member))
    return found

"""A result pickles, and opens in another process, whatever its strategy's class."""

import pickle
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self

from backtester.engine.strategy import Strategy


class PacksStrategies:
    """Strategies are packed apart, and left behind if their class cannot be found by its name:
    one that was defined in a function, or loaded from a file by another process. The matches
    are always left behind.
    """

    strategy: Strategy | None
    members: Sequence[Strategy]

    def __getstate__(self) -> dict[str, Any]:
        state = vars(self) | {"strategy": None, "members": (), "replay": None}
        with suppress(pickle.PicklingError, AttributeError, TypeError):
            state["packed"] = pickle.dumps((self.strategy, self.members))
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        packed = state.pop("packed", None)
        vars(self).update(state)
        if packed:
            with suppress(ImportError, AttributeError):
                self.strategy, self.members = pickle.loads(packed)

    def __copy__(self) -> Self:
        copy = object.__new__(type(self))
        vars(copy).update(vars(self))
        return copy

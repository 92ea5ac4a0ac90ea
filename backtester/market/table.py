"""A table of bets or forecasts as plain arrays, which is quick to build, save and sum."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from backtester.market.arrays import Array, Bools, Ints

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Table:
    columns: Mapping[str, Array]
    names: Mapping[str, tuple[str, ...]]  # a column of text holds indexes into its names

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def __getitem__(self, column: str) -> Array:
        return self.columns[column]

    def take(self, which: Bools | Ints) -> Table:
        return Table({name: values[which] for name, values in self.columns.items()}, self.names)

    def readable(self, column: str) -> Array:
        if column not in self.names:
            return self[column]
        text: Array = np.array(self.names[column], dtype=object)[self[column]]
        return text

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        columns = {
            name: _text(self.names[name]).take(values) if name in self.names else values.copy()
            for name, values in self.columns.items()
        }
        return pd.DataFrame(columns, copy=False)


@lru_cache(maxsize=32)
def _text(names: tuple[str, ...]) -> Any:
    import pandas as pd

    return pd.Series(names, dtype=str).array

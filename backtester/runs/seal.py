"""Sealed seasons: set aside from every backtest, so that a choice can be tested on them once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from backtester.datasets.home import home, replacing
from backtester.errors import BacktestError
from backtester.market.arrays import Bools
from backtester.market.matches import Matches
from backtester.market.seasons import Seasons


@dataclass(frozen=True)
class Seal:
    seasons: str  # as typed, like "2022-"
    demo: bool = False
    validating: bool = False  # whether only the sealed seasons are scored, not only the others

    @classmethod
    def read(cls, demo: bool) -> Seal | None:
        try:
            Seasons.parse(seasons := _file(demo).read_text("utf-8-sig", "replace").strip())
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (BacktestError, OSError) as error:
            fix = f"Seal the seasons again, or use: {command('--open', demo)}"
            raise BacktestError(f"Could not read {_file(demo)}: {error} {fix}") from None
        return cls(seasons, demo)

    def holds(self, matches: Matches) -> Bools:
        return Seasons.parse(self.seasons).holds(matches.season, matches.two_years)

    def allows(self, matches: Matches) -> Bools:
        """Which matches may be bet on and scored."""
        return self.holds(matches) if self.validating else ~self.holds(matches)


def first_to_seal(years: Sequence[int]) -> int:
    """Of the years in which seasons begin, in order: the start of the last quarter."""
    return years[len(years) * 3 // 4]


def command(options: str, demo: bool) -> str:
    """The command with these options, for a message."""
    return f"backtest seal {options} --demo" if demo else f"backtest seal {options}"


def _file(demo: bool) -> Path:
    return home() / ("seal-demo.txt" if demo else "seal.txt")


def seal(seasons: str | int | None = None, *, open: bool = False, demo: bool = False) -> str | None:
    """Set seasons aside for `validate`, end the seal, or only say what is sealed.

    Args:
        seasons: The seasons to seal, like "2022-". They replace any that were sealed before.
        open: Whether to end the seal.
        demo: Whether this is about simulated matches, which have a seal of their own.

    Returns:
        The seasons that are sealed now, or None.

    Example:
        from backtester import seal

        print(seal("2022-", demo=True))
        seal(open=True, demo=True)
    """
    if open and seasons is not None:
        raise BacktestError("Give either seasons to seal, or --open to end the seal.")
    try:
        if open:
            _file(demo).unlink(missing_ok=True)
        elif seasons is not None:
            Seasons.parse(seasons)
            with replacing(_file(demo)) as stream:
                stream.write(f"{seasons}\n".encode())
    except OSError as error:
        raise BacktestError(f"Could not write {_file(demo)}: {error.strerror}.") from error
    found = Seal.read(demo)
    return found.seasons if found else None

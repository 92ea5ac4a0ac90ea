"""The options that commands share, so that each has one name and one meaning everywhere."""

import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass, is_dataclass, replace
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from backtester.errors import BacktestError

if TYPE_CHECKING:
    from backtester.market.matches import Matches

Command = Callable[..., None]


def shared_options(command: Command) -> Command:
    """Offer the fields of each dataclass parameter as options, and gather them up again."""
    groups: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for parameter in inspect.signature(command, eval_str=True).parameters.values():
        if is_dataclass(parameter.annotation):
            groups[parameter.name] = parameter.annotation
            parameters += inspect.signature(groups[parameter.name]).parameters.values()
        else:
            parameters.append(parameter)

    @wraps(command)
    def gathered(**given: Any) -> None:
        built = {
            name: group(**{key: given.pop(key) for key in inspect.signature(group).parameters})
            for name, group in groups.items()
        }
        command(**built, **given)

    keywords = [p.replace(kind=inspect.Parameter.KEYWORD_ONLY) for p in parameters]
    vars(gathered)["__signature__"] = inspect.Signature(keywords)
    gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return gathered


def option(text: str, metavar: str | None = None, *flags: str) -> Any:
    return Option(*flags, help=text, metavar=metavar, show_default=False)


def pairs(flag: str, typed: list[str] | None, bare_key: str | None = None) -> dict[str, str]:
    """Read repeated KEY=VALUE options."""
    found = {}
    for pair in typed or ():
        key, equals, value = pair.partition("=")
        if not equals and bare_key is None:
            raise BacktestError(f'{flag} takes NAME=VALUE, and "{pair}" has no "=".')
        name = key.strip() if equals else str(bare_key)
        if name in found:
            raise BacktestError(f'{flag} gives "{name}" twice. Give it once.')
        found[name] = value.strip() if equals else key
    return found


def full_path(path: str | Path) -> str:
    return str(path) if "://" in str(path) else str(Path(path).expanduser().absolute())


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"


Text = str | None
Texts = list[str] | None
FormatOption = Annotated[Format, Option("--format", help="How to print the results.")]
Seed = Annotated[int, Option(help="The seed of everything random.", metavar="N")]
SeasonsOption = Annotated[
    Text,
    option("The seasons to bet on, like 2015 or 2010-2016. Earlier ones are history.", "YEARS"),
]
_PLANS = (
    "fixed:AMOUNT, kelly:FRACTION, unit-kelly, joint-kelly:FRACTION, percent:P, to-win:AMOUNT, "
    "martingale:FIRST, fibonacci:FIRST "
    "or FILE.py."
)
Stake = Annotated[str, Option(help=_PLANS, metavar="PLAN")]
Stakes = Annotated[Texts, option(f"{_PLANS} Repeat to compare.  [default: fixed:1]", "PLAN")]
_AT = "Bet this long before kick-off, like 60m or 24h, at the prices of that time."
At = Annotated[Text, option(_AT, "TIME", "--at")]
Ats = Annotated[Texts, option(f"{_AT} Repeat to compare.", "TIME", "--at")]
_SOURCES = "avg, max, a bookmaker's code, several for their mean, or best:CODE,CODE."
Odds = Annotated[str, Option(help=_SOURCES, metavar="SOURCE")]
Closing = Annotated[bool, option("Bet at closing prices, at kick-off.", None, "--closing")]
Fixtures = Annotated[
    Texts, option("The coming matches. By default, what fetch --fixtures saved.", "FILE")
]
AsOf = Annotated[Text, option('Take this for now, in UK time, like "2024-03-01 18:00".', "MOMENT")]
NewTeams = Annotated[Texts, option("Bet on this team, though history lacks it.", "NAME")]
Together = Annotated[bool, option("Stake all the strategies from one bank.", None, "--together")]
Jobs = Annotated[int | None, option("How many cores to use. All of them by default.", "N")]
ReportFolder = Annotated[Path | None, option("Write a report with charts there.", "FOLDER")]
Force = Annotated[
    bool,
    option("Replace files that backtest did not write, or that were changed.", None, "--force"),
]
Resume = Annotated[
    bool, option("Go on after a stop, though your own code takes part.", None, "--resume")
]
Scheduler = Annotated[Text, option("The address of a Dask scheduler to run on.", "ADDRESS")]


@dataclass(frozen=True)
class DataOptions:
    """Which matches to load."""

    data: Annotated[
        Texts, option("A file, folder or glob. By default, what fetch saved.", "PATH")
    ] = None
    demo: Annotated[bool, option("Use the simulated league.", None, "--demo")] = False
    league: Annotated[
        Texts, option('Load only this league, like E0 or "premier league".', "NAME")
    ] = None
    column: Annotated[
        Texts, option("Name a column of your file, like home=Heim.", "NAME=HEADER")
    ] = None
    date_order: Annotated[Text, option("How your file writes dates.", "dmy|mdy|ymd")] = None
    zone: Annotated[Text, option("Your files' time zone, like Europe/Berlin.", "ZONE")] = None
    odds_format: Annotated[Text, option("decimal, fractional or american.", "KIND")] = None
    extra: Annotated[list[Path] | None, option("A file of your own values per match.", "FILE")] = (
        None
    )
    known: Annotated[
        Texts,
        option("When an extra column is known: at-offer, at-kickoff or after.", "[COLUMN=]WHEN"),
    ] = None
    aliases: Annotated[Path | None, option("A file of other names for teams.", "FILE")] = None

    def load(self) -> "Matches":
        """Load the matches, and print the notices about them."""
        from backtester.reports.console import notice, progress_bar

        if self.demo:
            from backtester.datasets.simulated.league import simulate

            if others := [name for name, value in vars(self).items() if value and name != "demo"]:
                flag = others[0].replace("_", "-")
                raise BacktestError(f"--demo is a league of its own. Leave out --demo or --{flag}.")
            return simulate()
        from backtester.datasets.loading import load

        with progress_bar("Reading") as progress:
            matches = load(self.data or None, progress=progress, **self.reading())
        for text in matches.notices:
            notice(text)
        return matches

    def for_fixtures(self) -> tuple["Matches", dict[str, Any]]:
        """The history, and the keywords with which coming fixtures are read.

        Extra columns are joined later, when the fixtures that they describe are there too.
        """
        reading = {name: value for name, value in self.reading().items() if name != "league"}
        # These files are read after a user's code, which may change folder.
        if self.extra:
            reading["extra"] = list(map(full_path, self.extra))
        if self.aliases:
            reading["aliases"] = full_path(self.aliases)
        later = self.extra and not self.demo
        return (replace(self, extra=None, known=None) if later else self).load(), reading

    def reading(self) -> dict[str, Any]:
        """The keywords of `load`."""
        given = {
            "league": [code.strip() for typed in self.league or () for code in typed.split(",")],
            "columns": pairs("--column", self.column),
            "date_order": self.date_order,
            "zone": self.zone,
            "odds_format": self.odds_format,
            "extra": self.extra,
            "known": pairs("--known", self.known, bare_key="*"),
            "aliases": self.aliases,
        }
        return {name: value for name, value in given.items() if value}


@dataclass(frozen=True)
class BettingOptions:
    """The fields of `runs.settings.Settings`, but for the seasons and `at`."""

    odds: Odds = "avg"
    closing: Closing = False
    bank: Annotated[
        float | None,
        option("The starting bank. By default 1,000, or more if fixed stakes need it.", "AMOUNT"),
    ] = None
    seed: Seed = 0
    commission: Annotated[
        Text, option("On net winnings. By default 5% at the exchange, BFE.", "SHARE")
    ] = None
    slippage: Annotated[str, option("Cut every price by this share, like 2%.", "SHARE")] = "0"
    shrink: Annotated[str, option("Move probabilities this far towards the market's.", "SHARE")] = (
        "0"
    )
    min_stake: Annotated[float | None, option("Refuse smaller stakes.", "AMOUNT")] = None
    max_stake: Annotated[float | None, option("Cut larger stakes to this.", "AMOUNT")] = None
    stake_step: Annotated[
        float | None, option("Round stakes down to a multiple of this.", "AMOUNT")
    ] = None
    max_match: Annotated[Text, option("The most on one match: an amount, or like 5%.", "CAP")] = (
        None
    )
    max_slate: Annotated[
        Text, option("The most on one round of fixtures. For kelly, 25% by default.", "CAP")
    ] = None

    stop_loss: Annotated[
        Text, option("Stop for the month after losing an amount, or like 10%.", "CAP")
    ] = None

    def settings(self) -> dict[str, Any]:
        """The keywords of `run`."""
        return asdict(self)

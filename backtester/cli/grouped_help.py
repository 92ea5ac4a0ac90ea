"""--help, with the commands and the options grouped by their jobs."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

from typer.core import TyperCommand, TyperGroup

from backtester.cli.options import BettingOptions, DataOptions
from backtester.cli.output import ReportOptions

_COMMAND_JOBS = {
    "Test an idea": ("explore", "run", "new", "strategies", "features", "feature-table"),
    "Get data": ("fetch", "data", "aliases"),
    "Search, allowing for luck": ("sweep", "discover", "evolve", "reproduce"),
    "Prove an edge": ("seal", "validate"),
    "Look back": ("runs", "show", "compare"),
    "Bet": ("picks", "journal"),
}
_OPTION_JOBS = {
    "Data": ("seasons", *(field.name for field in fields(DataOptions))),
    "Prices and stakes": ("stake", "at", "together", *(f.name for f in fields(BettingOptions))),
    "Report": ("output", "save", *(field.name for field in fields(ReportOptions))),
    "Workers": ("jobs", "scheduler"),
}
Row = tuple[str, str]


def _write(
    formatter: Any, rows: Iterable[tuple[str, Row]], jobs: Mapping[str, Iterable[str]], rest: str
) -> None:
    """Each named row under its job, after those that have none."""
    job_of = {name: job for job, names in jobs.items() for name in names}
    sections: dict[str, list[Row]] = {job: [] for job in (rest, *jobs)}
    for name, row in rows:
        sections[job_of.get(name, rest)].append(row)
    for job, its_rows in sections.items():
        if its_rows:
            with formatter.section(job):
                formatter.write_dl(its_rows)


class GroupedCommands(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        rows = (
            (name, (name, each.get_short_help_str(200))) for name, each in self.commands.items()
        )
        _write(formatter, rows, _COMMAND_JOBS, "Commands")


class GroupedOptions(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        records = [(each, each.get_help_record(ctx)) for each in self.get_params(ctx)]
        for kind, jobs, rest in (
            ("argument", {}, "Arguments"),
            ("option", _OPTION_JOBS, "Options"),
        ):
            rows = ((str(p.name), row) for p, row in records if row and p.param_type_name == kind)
            _write(formatter, rows, jobs, rest)

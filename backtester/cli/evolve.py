"""backtest evolve"""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from backtester.cli.options import (
    At,
    DataOptions,
    Force,
    Format,
    FormatOption,
    Jobs,
    Resume,
    Scheduler,
    Seed,
    Text,
    Texts,
    option,
    shared_options,
)
from backtester.cli.output import emit, printing_last


@shared_options
def evolve(
    strategy: Annotated[
        str, Argument(metavar="[GA]", help="ga with parameters, like ga:learner=j48,costs=odds.")
    ] = "ga",
    *,
    data: DataOptions,
    seasons: Annotated[
        Text, option("The seasons to search and then test on, like 2010-2019.", "YEARS")
    ] = None,
    holdout: Annotated[
        float, option("The latest share of them, kept for the test. A third by default.", "SHARE")
    ] = 1 / 3,
    odds: Annotated[str, Option(help="The prices, as for run.", metavar="SOURCE")] = "avg",
    closing: Annotated[bool, option("Bet at closing prices.", None, "--closing")] = False,
    at: At = None,
    feature: Annotated[Texts, option("One more feature or extra column.", "NAME")] = None,
    population: Annotated[int | None, option("Formulas at a time. 100 by default.", "N")] = None,
    generations: Annotated[int | None, option("In each run. 50 by default.", "N")] = None,
    runs: Annotated[int, Option(help="Independent searches.", metavar="N")] = 10,
    top: Annotated[int, Option(help="How many of the runs' winners to show.", metavar="N")] = 5,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    resume: Resume = False,
    save: Annotated[
        Path | None, option("Write the best formula as a strategy for run.", "FILE.json")
    ] = None,
    force: Force = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """Evolve features with the genetic algorithm, and test them on later matches."""
    from backtester.datasets.overwriting import check_writable
    from backtester.reports.console import notice, progress_bar
    from backtester.reports.evolve import evolution_report, evolution_rows
    from backtester.runs.storage.saved_tries import save_tries
    from backtester.runs.storage.sqlite import StoreError
    from backtester.studies.evolve import evolve, strategy_file

    if path := save and strategy_file(save):
        check_writable(path, "strategy", force)
    sizes = {"population": population, "generations": generations}
    matches = data.load()
    with progress_bar("Evolving") as progress:
        found = evolve(
            matches,
            strategy,
            features=[name.strip() for typed in feature or () for name in typed.split(",")],
            runs=runs,
            holdout=holdout,
            top=top,
            seasons=seasons,
            odds=odds,
            closing=closing,
            at=at,
            seed=seed,
            jobs=jobs,
            scheduler=scheduler,
            resume=resume,
            progress=progress,
            **{name: size for name, size in sizes.items() if size is not None},
        )
    with printing_last(emit, format, found, evolution_report, type(found).to_dict, evolution_rows):
        try:
            save_tries([found.subject])
        except StoreError as error:
            notice(f"The evolution is not counted among your tries. {error}")
        if path:
            found.save(path, force=force)
    if save:
        raw = shlex.quote(f"{save}:calibrate=false")
        notice(
            f"Saved formula 1. It bets only after {found.validation.last}. With the same data, "
            f"seasons and prices, this gives its later row:\n"
            f"  backtest run {raw} --stake {found.stake}",
            style="dim",
        )

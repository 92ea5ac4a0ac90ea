"""backtest aliases"""

from pathlib import Path
from typing import Annotated

from backtester.cli.options import DataOptions, option, shared_options
from backtester.errors import BacktestError


@shared_options
def aliases(
    source: DataOptions,
    out: Annotated[Path | None, option("Write them to this new file.", "FILE")] = None,
) -> None:
    """Propose an alias file for data that spell teams differently, from who played whom and when.

    The spelling that is kept is that of the first --data to have the club.
    """
    import sys

    from backtester.datasets.alias_proposals import Proposal, proposals
    from backtester.datasets.loading import checked_reading
    from backtester.datasets.overwriting import absolute
    from backtester.reports.console import notice, progress_bar
    from backtester.reports.formats import to_csv

    if source.demo or source.league or source.extra or source.known:
        raise BacktestError("aliases compares whole files. Give each of them with --data.")
    if out and absolute(out).exists():
        raise BacktestError(f"{out} exists, and aliases never replaces a file. Name another.")
    with progress_bar("Reading") as progress:
        found, notices = proposals(
            source.data or None, checked_reading(**source.reading()), progress
        )
    for text in notices:
        notice(text)
    text = (
        to_csv([each._asdict() for each in found]) if found else ",".join(Proposal._fields) + "\n"
    )
    if out:
        _write_new(absolute(out), text)
    else:
        sys.stdout.write(text)
    if found:
        where = f", in {out}" if out else ""
        notice(f"Pairs proposed: {len(found):,}{where}. Check them, then pass --aliases.", "dim")
    else:
        notice("No match is in two of these files under different names.", "dim")


def _write_new(path: Path, text: str) -> None:
    try:
        with path.open("x", encoding="utf-8", newline="") as stream:
            stream.write(text)
    except OSError as error:
        raise BacktestError(f"Cannot write {path}: {error.strerror}.") from error

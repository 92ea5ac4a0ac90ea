"""The report of a search of rules."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from rich.text import Text

from backtester.analysis.verdict import chance
from backtester.reports import sections
from backtester.reports.console import out, plain, signed
from backtester.reports.terminal import print_header, print_section
from backtester.runs.result import RunResult
from backtester.studies.discover.discovery import Discovery, Season


def _money(part: Season | RunResult) -> tuple[str | Text, ...]:
    return f"{part.bets:,}", signed(part.profit, ",.2f"), signed(part.roi, ".1%")


def print_discovery(found: Discovery) -> None:
    searched = (
        f"{found.evaluated:,} rules on {len(found.features)} features, "
        f"to {', '.join(found.selections)}"
    )
    print_header([*sections.header([found.best]), ("Search", searched)])
    if (run := found.walk_forward) is None:
        out.print("\nChoosing on past seasons needs at least two, so only hindsight follows.")
    else:
        rows = [(each.season, str(len(each.rules)), *_money(each)) for each in found.seasons]
        title = "What you would have earned: each season, the best rules of the seasons before"
        headers = ("Season", "Rules", "Bets", "Profit", "ROI")
        print_section(sections.Section(title, headers, [*rows, ("All", "", *_money(run))]))
        out.print(plain("\n".join([run.verdict, *run.caveats])))

    listed: list[Sequence[str | Text]] = [
        (
            str(number),
            f"{each.bets:,}",
            *(signed(share, ".1%") for share in (each.roi, each.clv, each.clv_placebo)),
            chance(each.p_searched),
        )
        for number, each in enumerate(found.rules, 1)
    ]
    title = "The best in hindsight, which nobody could have known in time"
    headers_of_rules = ("Rule", "Bets", "ROI", "CLV", "Placebo", "By luck")
    legend = "Placebo is the CLV by the market's own probabilities. By luck allows for the search."
    print_section(sections.Section(title, headers_of_rules, listed, legend))
    out.print()
    for number, each in enumerate(found.rules, 1):  # unbroken, so that each can be copied
        out.print(plain(f"{number}: {each.rule}"), soft_wrap=True)
    out.print(plain("\n".join([f"\n{found.verdict}", *found.notes])))


def discovery_document(found: Discovery) -> dict[str, Any]:
    run = found.walk_forward
    return {
        "matches": found.best.matches,
        "evaluated": found.evaluated,
        "walk_forward": run and run.to_dict() | {"seasons": list(map(asdict, found.seasons))},
        "rules": found.rows,
        **{n: getattr(found, n) for n in ("verdict", "rank", "features", "selections", "notes")},
    }

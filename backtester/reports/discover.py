"""The report of a search of rules."""

from dataclasses import asdict
from typing import Any

from backtester.analysis.verdict import chance
from backtester.reports import sections
from backtester.reports.console import signed
from backtester.reports.report import Block, Facts, Note, Passage, Report, Row, Section, Topic
from backtester.studies.discover.discovery import Discovery


def discovery_report(found: Discovery) -> Report:
    searched = (
        f"{found.evaluated:,} rules on {len(found.features)} features, "
        f"to {', '.join(found.selections)}"
    )
    setup = Facts([*sections.setup([found.best]).rows, ("Search", searched)])
    rules = [
        Note(f"{number}: {each.rule}", unbroken=True) for number, each in enumerate(found.rules, 1)
    ]
    passages = [
        Passage([setup], Topic.SETUP),
        Passage(_walk_forward(found), Topic.SUMMARY),
        Passage([_hindsight(found)]),
        Passage(rules),
        Passage(
            [Note(found.verdict), *map(Note, [*found.caveats, *found.best.advice])], Topic.LUCK
        ),
    ]
    return Report("Search of rules", passages)


def _walk_forward(found: Discovery) -> list[Block]:
    if (run := found.walk_forward) is None:
        return [Note("Choosing on past seasons needs at least two, so only hindsight follows.")]
    rows: list[Row] = [
        (each.season, str(len(each.rules)), *sections.money_cells(each)) for each in found.seasons
    ]
    rows.append(("All", "", *sections.money_cells(run)))
    title = "What you would have earned: each season, the best rules of the seasons before"
    table = Section(title, ("Season", "Rules", "Bets", "Profit", "ROI", "Outlook"), rows)
    return [table, Note(run.verdict), *map(Note, run.caveats)]


def _hindsight(found: Discovery) -> Section:
    rows: list[Row] = [
        (
            str(number),
            f"{each.bets:,}",
            *(
                signed(share, ".1%")
                for share in (each.roi, each.clv, each.clv_placebo, each.outlook)
            ),
            chance(each.p_searched),
        )
        for number, each in enumerate(found.rules, 1)
    ]
    title = "The best in hindsight, which nobody could have known in time"
    caption = (
        "Price alone is the CLV that these prices had when struck, whatever was picked. By luck "
        "allows for the search."
    )
    headers = ("Rule", "Bets", "ROI", "CLV", "Price alone", "Outlook", "By luck")
    return Section(title, headers, rows, caption)


def discovery_document(found: Discovery) -> dict[str, Any]:
    run = found.walk_forward
    return {
        "matches": found.best.matches,
        "sealed": found.best.sealed,
        "evaluated": found.evaluated,
        "walk_forward": run and run.to_dict() | {"seasons": list(map(asdict, found.seasons))},
        "rules": found.rows,
        **{n: getattr(found, n) for n in ("verdict", "rank", "features", "selections", "notes")},
    }

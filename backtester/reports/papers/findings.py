"""Claims and their verdicts as tables and sentences, alike for both papers."""

from collections import Counter
from collections.abc import Iterable, Sequence

from backtester.reports.console import DASH
from backtester.reports.report import Facts, Note, Passage, Report, Section, Topic
from backtester.studies.papers.judging import CONTRADICTED, HELD, WITHIN_LUCK, Claim, Finding

_MIXED = "depending on the reading"
PROFIT_WORDS = {
    HELD: "a profit beyond luck",
    CONTRADICTED: "a loss beyond luck",
    WITHIN_LUCK: WITHIN_LUCK,
}
RULE = (
    "Each cell gives our figure, and its gap in the claim's favour ± what luck explains at 95%. A "
    "claim held if the gap is above that, and is contradicted if it is as far below zero. Within "
    "luck means that these matches cannot tell, and not that the claim is wrong."
)


def gap(finding: Finding | None, unit: str = "share") -> str:
    """A share's gap is in percentage points."""
    if finding is None:
        return DASH
    scale, spec = (1, ".3f") if unit == "sharpe" else (100, ".1f")
    luck = "" if finding.luck is None else f" ± {scale * finding.luck:{spec}}"
    return f"{scale * finding.gap:+z{spec}}{luck}"


def _cell(finding: Finding | None, unit: str) -> str:
    if finding is None:
        return DASH
    if unit == "roi":
        return f"{finding.verdict}: ROI {gap(finding, unit)}%"
    spec = "+z.3f" if unit == "sharpe" else "z.1%"
    return f"{finding.verdict}: {finding.figure:{spec}}, gap {gap(finding, unit)}"


def claim_table(
    title: str, claims: Sequence[Claim], reading: str, columns: dict[str, str], caption: str
) -> Section:
    """`columns` gives a heading for each set of matches. One that no claim has is left out."""
    shown = [key for key in columns if any(key in claim.findings for claim in claims)]
    rows = [
        (c.text, c.reading or DASH, *(_cell(c.findings.get(key), c.unit) for key in shown))
        for c in claims
    ]
    headers = ("Claim", reading, *(columns[key] for key in shown))
    return Section(title, headers, rows, caption, text_columns=len(headers))


def tally(claims: Sequence[Claim], matches: str) -> str:
    """How the claims fared on one set of matches. One with several readings counts once."""
    verdicts: dict[str, set[str]] = {}
    for claim in claims:
        if finding := claim.findings.get(matches):
            verdicts.setdefault(claim.text, set()).add(finding.verdict)
    counts = Counter(each.pop() if len(each) == 1 else _MIXED for each in verdicts.values())
    kinds = [HELD, CONTRADICTED, WITHIN_LUCK]
    if _MIXED in counts:
        kinds.append(_MIXED)
    return ", ".join(f"{counts[kind]} {kind}" for kind in kinds)


def paper_report(
    title: str,
    setup: Iterable[tuple[str, str]],
    warnings: Iterable[str],
    tables: Iterable[Section],
    answer: Iterable[tuple[str, str]],
) -> Report:
    passages = [
        Passage([Facts(list(setup)), *(Note(text, "yellow") for text in warnings)], Topic.SETUP),
        *(Passage([table]) for table in tables),
        Passage([Note(text, label=name) for name, text in answer], Topic.HEADLINE),
    ]
    return Report(title, passages)

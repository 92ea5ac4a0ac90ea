import io
import re
from html import unescape

import pytest
from rich.console import Console

from backtester import discover, picks, simulate, sweep
from backtester.reports.data import data_report
from backtester.reports.discover import discovery_report
from backtester.reports.html.page import write_page
from backtester.reports.picks import picks_report
from backtester.reports.report import Facts, Note, Passage, Report, Section, Topic
from backtester.reports.sweep import sweep_report
from backtester.reports.terminal import print_report

BUILDERS = {
    "sweep": lambda league: sweep_report(sweep("elo", league, {"k": [10, 20]}, jobs=1)),
    "discover": lambda league: discovery_report(discover(league, conditions=1, jobs=1)),
    "picks": lambda league: picks_report(picks("home", league), {}),
    "data": lambda league: data_report(league, []),
}


def printed(report):
    print_report(report, Console(file=(stream := io.StringIO()), width=400))
    return stream.getvalue()


def page_text(report, folder):
    write_page(report, folder / "page.html")
    page = (folder / "page.html").read_text(encoding="utf-8")
    return unescape(re.sub(r"<[^>]*>", " ", page.split("<body>")[1].replace("</b>:", ":")))


def test_the_terminal_ends_with_the_headline_and_the_page_begins_with_it(tmp_path):
    report = Report(
        "Title",
        [
            Passage([Facts([("Data", "SIM")])], Topic.SETUP),
            Passage([Section("No rows", ["Season"], [])]),
            Passage([Note("It loses.", label="home")], Topic.HEADLINE),
        ],
    )
    assert printed(report) == "Data  SIM\n\nhome: It loses.\n"
    assert " ".join(page_text(report, tmp_path).split()).startswith("Title home: It loses. Data")


@pytest.mark.parametrize("build", BUILDERS.values(), ids=BUILDERS)
def test_a_page_has_every_word_that_the_terminal_prints(build, tmp_path):
    report = build(simulate(seasons=3, teams=12))
    words = set(printed(report).replace("─", "").split())
    assert len(words) > 20
    assert words <= set(page_text(report, tmp_path).split())

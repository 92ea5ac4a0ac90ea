"""No number is cut, however narrow the terminal."""

import io
import re
from collections import Counter
from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console

from backtester.reports import terminal
from backtester.reports.console import DASH
from backtester.reports.report import MoneyChart, Section
from backtester.reports.terminal import print_block

NUMBER = re.compile(r"[+-]?\d(?:[\d,.]*\d)?%?")
RULE = "back home if odds > 1.55 and odds < 2.75 and form_points_home > 1.25"
FIGURES = st.one_of(
    st.integers(0, 10**9).map("{:,}".format),
    st.floats(-1e6, 1e6).map("{:+,.2f}".format),
    st.floats(-9, 9).map("{:+.1%}".format),
)
NAMES = st.lists(
    st.sampled_from(["Mönchengladbach", "浦和レッズ", "v", "3,040", "min_edge=0.025,k=1250.5,x=7"]),
    max_size=5,
).map(" ".join)


def numbers(text):
    return Counter(NUMBER.findall(text))


def printed(section, width):
    print_block(section, Console(file=(stream := io.StringIO()), width=width))
    return stream.getvalue()


@st.composite
def sections(draw):
    names, figures = draw(st.integers(1, 4)), draw(st.integers(0, 10))
    headings = st.sampled_from(["ROI", "Strike\nrate", "Price alone", "√K·Sharpe"])
    headers = draw(st.tuples(*[headings] * (names + figures)))
    rows = draw(st.lists(st.tuples(*[NAMES] * names, *[FIGURES] * figures), min_size=1, max_size=3))
    return Section("", headers, rows, text_columns=names, unwrapped_columns=draw(st.integers(0, 1)))


@given(sections(), st.integers(20, 130))
def test_a_table_fits_and_has_every_number_whole(section, width):
    text = printed(section, width)
    given_numbers = numbers(" ".join(cell for row in section.rows for cell in row))
    assert numbers(text) >= given_numbers
    assert numbers(text).keys() == given_numbers.keys()
    assert max(map(cell_len, text.splitlines())) <= width


def test_a_wide_table_comes_in_parts_that_each_name_the_rows():
    section = Section("", ("Run", "Bets", "Profit", "ROI"), [("home", "3,040", "-134.08", "-4.4%")])
    lines = [line.split() for line in printed(section, 20).splitlines() if "home" in line]
    assert lines == [["home", "3,040", "-134.08"], ["home", "-4.4%"]]


def test_every_command_keeps_its_numbers_and_speaks_plainly(backtest, monkeypatch):
    reports = []
    print_report = terminal.print_report
    monkeypatch.setattr(terminal, "print_report", reports.append)
    demo = "--demo", "--seasons=2023-"
    for command in (
        ("run", RULE, "elo", *demo, "--details", "--vote", "--max-slate=2"),
        ("compare", 1, 2),
        ("show", 1),
        ("sweep", RULE.replace("2.75", "{top}"), "--param=top=2.25,2.5", *demo),
        ("discover", "--conditions=1", *demo),
        ("evolve", "--population=6", "--generations=1", "--runs=1", *demo),
        ("picks", RULE, "home", "--demo", "--as-of=2024-10-04", "--bank=1500", "--record"),
        ("journal", "confirm", "all"),
        ("journal", "--demo", "--details"),
        ("runs",),
        ("data", "--demo"),
        ("strategies",),
        ("seal", "2024-", "--demo"),
        ("validate", RULE, "--demo"),
    ):
        backtest(*command)
    assert len(reports) == 13

    def at(report, width):
        passages = [replace(each, blocks=without_charts(each.blocks)) for each in report.passages]
        print_report(
            replace(report, passages=passages), Console(file=(stream := io.StringIO()), width=width)
        )
        return stream.getvalue()

    for report in reports:
        whole = at(report, 1000)
        assert not re.search(r"(?i)slate|placebo|\bSPA\b|favourite answer|in units", whole)
        for width in (40, 60, 80, 120):
            narrow = numbers(at(report, width))
            assert narrow >= numbers(whole), (report.title, width)
            assert narrow.keys() == numbers(whole).keys(), (report.title, width)


def without_charts(blocks):
    """A chart's axes have as many numbers as there is room for."""
    return [block for block in blocks if not isinstance(block, MoneyChart)]


def test_a_table_in_parts_keeps_short_names_whole_and_leaves_out_rows_of_dashes():
    rows = [("1.15 to 1.25", "+10.0% (100)", DASH, DASH), ("1.25 to 1.3", *["+10.0% (100)"] * 3)]
    text = printed(Section("", ("Odds", "2021/22", "2022/23", "2023/24"), rows), 32)
    assert (text.count("1.15 to 1.25"), text.count("1.25 to 1.3")) == (1, 3)

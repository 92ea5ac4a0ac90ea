import os
import re
import shutil
import subprocess

import pytest

from backtester import compare, run, simulate, write_html
from tests.small import matches

HOSTILE = "</script><script>document.title='obeyed'</script>"
USE_THE_PAGE = """<script>
const [, later] = document.querySelectorAll("button"), filter = document.querySelector("input");
const said = () => document.querySelector("output").textContent, log = [said()];
later.click(); log.push(said());
filter.value = "no such team"; filter.dispatchEvent(new Event("input")); log.push(said());
document.title = log.join("; ") + "; " + (document.querySelector("path").getBBox().width > 500);
</script>"""


@pytest.fixture
def browse(tmp_path):
    """The page as a real browser has it once its scripts have run."""
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    quiet = "gpu quic background-networking component-update sync"
    flags = ["--headless", "--no-first-run", *(f"--disable-{name}" for name in quiet.split())]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    flags += [f"--user-data-dir={tmp_path / 'profile'}", "--host-resolver-rules=MAP * ~NOTFOUND"]

    def open_page(path):
        command = [chromium, *flags, "--dump-dom", path.as_uri()]
        return subprocess.run(
            command, capture_output=True, text=True, check=True, timeout=120
        ).stdout

    return open_page


def test_the_page_has_everything_and_asks_the_network_for_nothing(tmp_path):
    write_html(compare(["home", "draw"], simulate(seasons=1)), tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    for text in ("Equity at", "Drawdown at", "by season", "by price", "Is it luck", "draw, bets"):
        assert text in page
    assert not re.search(r"https?:|src=|href=|url\(", page)


def test_in_a_browser_the_charts_are_drawn_and_the_bets_can_be_paged_and_filtered(tmp_path, browse):
    path = tmp_path / "report.html"
    write_html(run("home", simulate(seasons=1)), path)
    path.write_text(path.read_text() + USE_THE_PAGE)
    assert "<title>1 to 100 of 380; 101 to 200 of 380; No bets match; true<" in browse(path)


def test_in_a_browser_a_team_name_stays_text(tmp_path, browse):
    write_html(run("home", matches({"HomeTeam": HOSTILE})), tmp_path / "report.html")
    page = browse(tmp_path / "report.html")
    assert "<title>Backtest of home<" in page
    assert page.count("<td>&lt;/script&gt;&lt;script&gt;") == 1


def test_results_show_in_a_notebook_with_their_text_escaped():
    results = compare(["home", "draw"], matches({"Div": "<b>"}))
    results[0].name = "<i>"
    for shown in (results, results[0]):
        assert "<table" in shown._repr_html_()
        assert "&lt;i&gt;" in shown._repr_html_()
        assert "<i>" not in shown._repr_html_()
        assert "Too few bets" in str(shown)

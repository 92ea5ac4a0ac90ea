import re
from pathlib import Path

import pytest

from backtester import Bet, compare, run, simulate, write_html
from backtester.reports.summary import leader
from tests.browsers import BROWSERS, answer_of
from tests.small import always, matches

HOSTILE = "</script><img src=x onerror=document.title='obeyed'><b>%{x}"
USE_THE_PAGE = Path(__file__).with_name("use_the_page.js").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def results():
    league = simulate(seasons=2, teams=10)
    return compare(["away", "elo", "home"], league, stake=["fixed:1", "percent:1"])


@pytest.fixture(scope="module")
def page(results, tmp_path_factory):
    write_html(results, path := tmp_path_factory.mktemp("page") / "report.html", force=True)
    return path.read_text(encoding="utf-8")


def markup(page):
    return re.sub(r"<script.*?</script>", "", page, flags=re.DOTALL)


def test_the_page_leads_with_the_conclusion_and_asks_the_network_for_nothing(page, results):
    assert not any(result.shows_edge for result in results)
    assert "None of the 6 runs shows an edge." in page.split("<table")[0]
    for text in (
        "<h3>Profit</h3>",
        "by season",
        "by month",
        "Is it luck",
        "Bank needed",
        "elo</b>: ",
    ):
        assert text in page
    assert "default-src 'none'" in page
    assert not re.search(r'https?:|src=|href="[^#]|url\(', markup(page))


def test_it_has_no_section_of_one_row_and_shows_the_worst_teams_too(tmp_path):
    result = run("home", simulate(seasons=1, teams=24))
    write_html(result, tmp_path / "report.html")
    page = markup((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert not re.search("by (league|season|market|side|bookmaker)|by vote|Calibration</h2>", page)
    assert result.by("team").index[-1] in page.split("by team</h3>")[1].split("</table>")[0]


@pytest.mark.parametrize("browser", BROWSERS)
def test_in_a_narrow_browser_the_bets_and_the_charts_can_be_used(browser, page, results, tmp_path):
    found = answer_of(browser, page, USE_THE_PAGE, tmp_path, width=390)
    best = results[leader(results)]
    ledger = best.ledger
    season = ledger[
        (ledger.season == "2024/25") & ledger[["home", "away"]].eq("Dunford").any(axis=1)
    ]
    lost = ledger[(ledger.home == "Dunford") & (ledger.odds >= 2) & (ledger.profit < 0)]
    assert found["all"].startswith(f"1 to 25 of {best.bets}.")
    assert found["next"].startswith("26 to 50")
    assert f"of {len(season)}. " in found["words"]
    assert f"profit {season.profit.sum():+.2f}" in found["words"]
    assert f"of {len(lost)}. " in found["columns"]
    assert (found["none"], found["back"]) == ("No bets match.", found["words"])
    assert found["dearest"] == f"{ledger.odds.max():.2f}"

    money, calibration = found["colours"]
    assert (len(money), len(set(money.values()))) == (6, 3)
    assert set(calibration.values()) == {money["elo at fixed:1"]}
    assert (found["falls"], found["hidden"]) == (12, 2)
    assert found["redrawn"] == [[0, ""], [1, "1970-01-03<b>5.00"]]
    assert re.search(r"202[45].*\d\.\d\d", found["pointer"])
    assert found["right"] <= 390
    assert found["smallest"] >= 11
    assert found["answer"] < 400


def test_in_a_browser_a_name_stays_text(tmp_path):
    result = run(always(Bet("home")), matches({"HomeTeam": HOSTILE}, {"Date": "12/08/2023"}))
    result.name = HOSTILE
    write_html(result, tmp_path / "report.html")
    script = """return [document.title, document.images.length,
        ...[".legend span", ".bets tbody"].map(part => document.querySelector(part).textContent)]"""
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    title, images, legend, bets = answer_of("chromium", page, script, tmp_path)
    assert (title, images, legend) == (f"Backtest of {HOSTILE}", 0, HOSTILE)
    assert f"{HOSTILE} v Away 00" in bets


def test_results_show_in_a_notebook_with_their_text_escaped():
    results = compare(["home", "draw"], matches({"Div": "<b>"}))
    results[0].name = "<i>"
    for shown in (results, results[0]):
        assert "<table" in shown._repr_html_()
        assert "&lt;i&gt;" in shown._repr_html_()
        assert "<i>" not in shown._repr_html_()
        assert "Too few bets" in str(shown)

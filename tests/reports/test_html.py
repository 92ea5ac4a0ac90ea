import json
import re
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backtester import Bet, Forecast, Strategy, compare, run, simulate, write_html
from backtester.analysis.drawdowns import longest_losing_run
from backtester.market.table import Table
from backtester.reports.summary import leader
from tests.browsers import BROWSERS, answer_of
from tests.small import DREW, LOST, WON, always, matches, weekly

HOSTILE = "</script><img src=x onerror=document.title='obeyed'><b>%{x}"
STUDY = ["<b>What you would have earned</b>", "Profit at", "The best in hindsight, bets"]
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


def written(results, folder):
    write_html(results, path := folder / "written.html")
    return path.read_text(encoding="utf-8")


def rows_of(table):
    return [re.findall("<td[^>]*>(.*?)</td>", row) for row in re.findall("<tr><td.*</tr>", table)]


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
    assert (found["none"], found["back"]) == ('No bet has "no such team".', found["words"])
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


def test_the_first_row_is_the_run_that_the_conclusion_names(results, monkeypatch, tmp_path):
    last = results.ranking[-1]
    monkeypatch.setattr("backtester.reports.summary.leader", lambda _: last)
    plan, first, *_ = rows_of(markup(written(results, tmp_path)))
    assert (plan[0], first[0]) == (results[last].stake, results[last].name)


def test_every_curve_is_of_profit_and_each_system_on_one_bank_has_its_own(tmp_path):
    league = weekly(WON, WON, LOST)
    page = written(run(["home", "away"], league, together=True, bank=50), tmp_path)
    (chart,) = re.findall(r'data-chart="money"><script[^>]*>(.*?)</script>', page)
    assert {curve["name"]: curve["amounts"] for curve in json.loads(chart)} == {
        "together": [0, 0, 0, 2],
        "home": [0, 1, 2, 1],
        "away": [0, -1, -2, 1],
    }


def test_the_pairs_that_overlap_most_come_first_and_the_page_has_all(tmp_path):
    rules = [f"back home if odds < {1.4 + step / 5:.1f}" for step in range(8)]
    result = run(rules, simulate(seasons=1, teams=10), together=True)
    table = written(result, tmp_path).split(": overlap")[1].split("</table>")[0]
    same_side = [int(row[3]) for row in rows_of(table)]
    assert same_side == sorted((pair.same_side for pair in result.overlaps), reverse=True)
    assert len(same_side) == 28


def test_the_longest_losing_run_has_its_dates_and_the_bank_then(tmp_path):
    result = run("home", weekly(LOST, WON, WON, LOST, DREW, LOST, WON), stake="fixed:10", bank=100)
    table = written(result, tmp_path).split("The longest losing run")[1].split("</table>")[0]
    assert rows_of(table) == [
        ["home", "3", "2023-08-26", "2023-09-09", "-30.00", "110.00", "80.00"]
    ]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([-2.0, -1.0, 0.0, 3.0]), max_size=12))
def test_the_longest_losing_run_is_the_first_of_the_longest(profits):
    days = np.arange(len(profits))
    dates = days.astype("datetime64[D]").astype("datetime64[s]")
    found = longest_losing_run(Table({"date": dates, "match": days, "profit": np.array(profits)}))
    decided = groupby((day for day in days if profits[day]), lambda day: profits[day] < 0)
    longest = max((list(spell) for lost, spell in decided if lost), key=len, default=None)
    if longest is None:
        assert found is None
    else:
        first, last = longest[0], longest[-1]
        assert (found.bets, found.first_day.day, found.last_day.day) == (
            len(longest),
            first + 1,
            last + 1,
        )
        assert (found.profit_before, -found.lost) == (
            sum(profits[:first]),
            sum(profits[first : last + 1]),
        )


class Tilted(Strategy):
    """The market's probabilities, with some of the draw's given to the home side."""

    tilt: float = 0.0

    def forecast(self, fixture):
        home, draw, away = map(fixture.chance, ("home", "draw", "away"))
        moved = min(self.tilt, draw)
        return Forecast(probabilities={"home": home + moved, "draw": draw - moved, "away": away})


@pytest.mark.parametrize(
    ("tilt", "market", "outcomes"),
    [
        (0.0, "It is not shown to beat the market", ["No error"] * 3),
        (0.06, "The market forecasts better", ["Too high", "Too low", "No error"]),
    ],
)
def test_calibration_is_judged_for_each_outcome(tilt, market, outcomes, tmp_path):
    page = written(run(Tilted(tilt=tilt), simulate(seasons=8)), tmp_path)
    assert market in page
    assert re.findall(r"<b>(?:Home|Draw|Away)</b>: (\w+ \w+)", page) == outcomes


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        (["sweep", "back home if odds < {top}", "--param=top=2,3", "--jobs=1"], STUDY),
        (["discover", "--feature=odds_home", "--conditions=1", "--jobs=1"], STUDY),
        (["picks", "favourite"], ["Picks of favourite", "Kick-off"]),
        (["validate", "home"], ["Validation of home", "home, bets"]),
    ],
)
def test_each_command_writes_a_page_and_spares_another_file(command, shown, backtest, tmp_path):
    backtest("seal", "2024-", "--demo")
    (path := tmp_path / "page.html").write_text("mine")
    refused = backtest(*command, "--demo", "--html", path, status=1)
    assert "--force" in refused.err
    assert (refused.out, path.read_text()) == ("", "mine")
    backtest(*command, "--demo", "--html", path, "--force")
    for text in shown:
        assert text in markup(path.read_text(encoding="utf-8"))


@pytest.mark.parametrize("browser", BROWSERS)
def test_the_readout_is_of_the_day_under_the_pointer_also_when_zoomed(browser, tmp_path):
    rules = ["home", "back away if odds > 6"]
    results = compare(rules, simulate(seasons=2, teams=10))
    script = """const chart = document.querySelector(".chart"), found = [];
    for (const range of [["2023-09-01", "2024-11-01"], ["2024-01-01", "2024-02-10"]]) {
      await Plotly.relayout(chart, {"xaxis.range": range});
      const plot = chart.querySelector(".nsewdrag"), box = plot.getBoundingClientRect();
      for (let share = 0.05; share < 1; share += 0.1) {
        const place = {clientX: box.left + share * box.width, clientY: box.top + 50};
        plot.dispatchEvent(new MouseEvent("mousemove", {bubbles: true, ...place}));
        await new Promise(resolve => setTimeout(resolve, 120));
        const [from, to] = range.map(Date.parse), legend = chart.nextElementSibling;
        const amounts = [...legend.querySelectorAll("span")].map(
          name => [name.textContent, +name.nextSibling.textContent]);
        found.push([from + share * (to - from), legend.firstChild.textContent, amounts]);
      }
    }
    return found"""
    ledgers = {result.name: result.ledger for result in results}
    for pointer, day, amounts in answer_of(browser, written(results, tmp_path), script, tmp_path):
        assert abs(pd.Timestamp(day) - pd.Timestamp(pointer, unit="ms")) < pd.Timedelta(days=2)
        so_far = {n: bets.profit[bets.date.dt.normalize() <= day] for n, bets in ledgers.items()}
        assert dict(amounts) == pytest.approx({n: p.sum() for n, p in so_far.items()}, abs=0.006)


def test_results_show_in_a_notebook_with_their_text_escaped():
    results = compare(["home", "draw"], matches({"Div": "<b>"}))
    results[0].name = "<i>"
    for shown in (results, results[0]):
        assert "<table" in shown._repr_html_()
        assert "&lt;i&gt;" in shown._repr_html_()
        assert "<i>" not in shown._repr_html_()
        assert "Too few bets" in str(shown)

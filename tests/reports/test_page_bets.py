"""The list of bets on a page: its filter, its CSV and its printout."""

import csv
import io
import json

import pytest

from backtester import compare, run, simulate, write_html
from tests.browsers import BROWSERS, answer_of
from tests.small import matches

FORMULA = '=HYPERLINK("x"),y'
FIXTURES = [
    ("12/09/2020", "West Ham", "Fulham", 2.0),
    ("19/09/2020", "West Brom", "Fulham", 2.001),
    ("06/03/2021", "Fulham", "West Ham", 2.1),
    ("31/12/2023", "Atlético", "Dundee", 1.9),
    ("01/01/2024", "Dundee United", "West Ham", 2.0),
    ("06/01/2024", FORMULA, "Bodø", 2.0),
]
FILTERS = {
    "West Ham 2020/21": [0, 2],
    "west ham fulham": [0, 2],
    "West Ham v Fulham": [0],
    "West": [0, 1, 2, 4],
    "away: West Ham season >= 2023-2024": [4],
    "team != Fulham": [3, 4, 5],
    "Dundee": [3],
    "dundee united": [4],
    "Atletico": [3],
    "bodo": [5],
    "date<=2023-12": [0, 1, 2, 3],
    "date > 2023": [4, 5],
    "2020": [0, 1],
    "31/12/2023": [3],
    "odds > 2": [1, 2],
    "Fulham and price = 2": [0],
    "Dundee Fulham": "No bets match.",
    "Leeds": 'No bet has "leeds".',
    "odds > two": "is not a number",
    "date < 2023-02-30": "is not a date",
    "2011-12": "or 2011/12 for the season",
    "colour:red": 'There is no column "colour"',
}
FILTER = """const filter = text => {
  const input = document.querySelector(".bets input");
  input.value = text; input.dispatchEvent(new Event("input"));
  const found = [...document.querySelectorAll(".bets [data-name=Match]")];
  const said = document.querySelector("output").textContent;
  return found.length ? found.map(cell => cell.textContent) : said;
};
const save = () => new Promise(resolve => {
  URL.createObjectURL = blob => resolve(blob.text());
  HTMLAnchorElement.prototype.click = () => {};
  document.querySelector(".download").click();
});"""


def asked(browser, results, script, folder):
    write_html(results, path := folder / "page.html")
    return answer_of(browser, path.read_text(encoding="utf-8"), FILTER + script, folder)


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("browser", BROWSERS)
def test_a_filter_means_what_it_says_and_the_csv_is_safe(browser, tmp_path):
    rows = (dict(zip(("Date", "HomeTeam", "AwayTeam", "B365H"), f, strict=True)) for f in FIXTURES)
    script = f"return [{json.dumps([*FILTERS])}.map(filter), filter('2024'), await save()]"
    found, _, saved = asked(browser, run("home", matches(*rows)), script, tmp_path)
    names = [f"{home} v {away}" for _, home, away, _ in FIXTURES]
    for (typed, wanted), shown in zip(FILTERS.items(), found, strict=True):
        if isinstance(wanted, str):
            assert wanted in shown, typed
        else:
            assert shown == [names[place] for place in wanted], typed
    assert [(row["Match"], row["Bet"], row["Profit"]) for row in rows_of(saved)] == [
        (names[4], "Dundee United", "1"),
        (f"'{names[5]}", f"'{FORMULA}", "1"),
    ]


@pytest.mark.parametrize("browser", BROWSERS)
def test_the_csv_and_the_printout_have_every_filtered_bet(browser, tmp_path):
    results = compare(["home", "away"], simulate(seasons=2, teams=10))
    script = """filter("2024/25");
    const state = () => ["[data-name=Match]", "details:not([open])"].map(
      part => document.querySelectorAll(`.run:first-of-type ${part}, body > ${part}`).length);
    const before = state();
    dispatchEvent(new Event("beforeprint"));
    const printed = state(), left = document.querySelectorAll(".unprinted").length;
    dispatchEvent(new Event("afterprint"));
    return [before, printed, left, state(), await save()]"""
    before, printed, left_out, after, saved = asked(browser, results, script, tmp_path)
    assert (before[0], printed, left_out, after) == (25, [90, 0], 1, before)
    assert len(rows_of(saved)) == 90

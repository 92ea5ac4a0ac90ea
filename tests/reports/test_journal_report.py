import json
import re
from pathlib import Path

import pytest

from backtester import write_html
from backtester.runs.journal import add_bet, amend, deposit, journal


@pytest.fixture(autouse=True)
def bets(tmp_path, monkeypatch):
    """A win of 30 in January, a loss of 10 in March, and 25 on an open bet."""
    monkeypatch.chdir(tmp_path)
    for day, profit in (("2024-01-06", 30), ("2024-03-02", -10)):
        bet = add_bet(("Ash v Elm", "home"), odds=4, stake=10, date=day)
        amend(bet.id, profit=profit)
    add_bet(("Elm v Oak", "draw"), odds=3, stake=25, date="2024-04-06")


@pytest.fixture
def transfers():
    deposit(500, date="2024-01-01")
    deposit(-200, date="2024-02-01")


def text_and_charts():
    """The page without its scripts, and the amounts of each chart's first curve by title."""
    page = Path("page.html").read_text(encoding="utf-8")
    found = re.findall(r'<h3>([^<]*)</h3><div class="chart"[^>]*><script[^>]*>(.*?)</script>', page)
    charts = {title: json.loads(curves)[0]["amounts"] for title, curves in found}
    return re.sub(r"<script.*?</script>", "", page, flags=re.DOTALL), charts


@pytest.mark.usefixtures("transfers")
def test_the_page_and_the_terminal_state_the_same_bank(backtest):
    printed = " ".join(backtest("journal", "--html=page.html").out.split())
    text, charts = text_and_charts()
    bank = (
        "Bank: 320.00 (500.00 deposited, 200.00 withdrawn, 20.00 won). "
        "Less 25.00 in open bets, that is 295.00 to bet with."
    )
    assert bank in printed
    assert bank in text
    assert charts == {
        "Bank, with deposits and withdrawals": [0, 500, 530, 330, 320],
        "Profit as struck": [0, 30, 20],
    }


@pytest.mark.usefixtures("transfers")
def test_the_chart_of_a_period_begins_at_the_balance_before_it(backtest):
    backtest("journal", "--since=2024-02", "--until=2024-02", "--html=page.html")
    assert text_and_charts()[1] == {"Bank, with deposits and withdrawals": [530, 330]}


@pytest.mark.usefixtures("transfers")
def test_the_page_lists_the_transfers_and_every_bet_with_its_number_and_state(backtest):
    Path("tips.csv").write_text(
        "date,home,away,selection,odds,stake,profit\n2024-05-04,Oak,Ash,Smith to score,6,2,10\n"
    )
    for day in ("2024-04-13", "2024-04-20"):
        add_bet(("Oak v Elm", "away"), odds=3, stake=8, date=day)
    backtest("journal", "void", "4")
    backtest("journal", "cash-out", "5", "--returned=5")
    backtest("journal", "import", "tips.csv")
    backtest("journal", "--html=page.html")
    page = Path("page.html").read_text(encoding="utf-8")
    (listing,) = re.findall(r'json">(\[\{"name":"#".*?)</script>', page)
    bets = {c["name"]: [c["values"][code] for code in c["codes"]] for c in json.loads(listing)}
    assert bets["#"] == [1, 2, 3, 4, 5, 6]
    assert bets["State"] == ["settled", "settled", "open", "void", "cashed out", "settled"]
    assert bets["Profit"] == [30, -10, None, None, -3, 10]
    assert (bets["Bet"][-1], set(bets["Score"])) == ("Smith to score", {""})
    text = text_and_charts()[0]
    assert re.search(r"2024-02-01.*withdrawal.*-200\.00", text)
    assert "Elm v Oak" in text.split("Open bets")[1].split("</table>")[0]


def test_the_page_says_when_bets_came_before_the_first_deposit(backtest):
    for day, said in (("2024-12-01", True), ("2020-01-01", False)):
        deposit(500, date=day)
        backtest("journal", "--html=page.html")
        assert ("before the first deposit" in text_and_charts()[0]) == said


def test_a_journal_without_deposits_is_given_no_bank(backtest):
    printed = backtest("journal", "--details", "--html=page.html").out
    text, charts = text_and_charts()
    assert charts == {"Profit as struck": [0, 30, 20]}
    assert not re.search(r"1,0\d\d|Bank:", printed + text)


def test_its_risk_table_names_the_nominal_bank(backtest):
    assert "a nominal 1,000.00" in " ".join(backtest("journal", "--risk").out.split())


@pytest.mark.usefixtures("transfers")
def test_the_bets_alone_give_a_page_of_profit_and_no_bank():
    write_html(journal().result, "page.html")
    text, charts = text_and_charts()
    assert charts == {"Profit as struck": [0, 30, 20]}
    assert "from a bank of" not in text

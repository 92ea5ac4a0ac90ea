import pytest

from backtester import BacktestError, Bet, Strategy, compare, load, run, simulate
from backtester.reports.export import write_bets
from tests.small import LOST, WON, frame, matches

HEADER = "date,home,away,selection,odds,stake\n"


@pytest.fixture
def tips(tmp_path):
    def write(text, header=HEADER):
        (tmp_path / "tips.csv").write_text(header + text)
        return f"tips:file={tmp_path / 'tips.csv'}"

    return write


def test_tips_are_replayed_at_their_own_prices_or_the_markets(tips):
    spec = tips("2023-08-05,Home 00,Away 00,home,6/4,2\n2023-08-05,Home 01,Away 01,2,,\n")
    own, market = compare([spec, f"{spec},prices=market"], matches(WON, LOST))
    assert list(own.ledger["profit"]) == [3, 3]
    assert list(own.ledger["bookmaker"]) == ["stated", "avg"]
    assert list(market.ledger["profit"]) == [2, 3]
    assert own.verdict.startswith("Too few bets")


@pytest.mark.parametrize(
    ("typed", "selection", "profit"),
    [
        ("H", "home", 1),
        ("away 00", "away", -1),
        ("1X", "home-or-draw", 1),
        ("Draw or Away", "draw-or-away", -1),
        ("Under 1.25", "under", 0.5),
        ("Home 00 -0.75", "handicap-home", 0.5),
        ("away +1.25", "handicap-away", 0.5),
    ],
)
def test_a_selection_may_be_written_as_on_a_betting_slip(tips, typed, selection, profit):
    results_only = load(frame(WON).drop(columns=["B365H", "B365D", "B365A"]))
    ledger = run(tips(f"2023-08-05,Home 00,Away 00,{typed},2.0,1\n"), results_only).ledger
    assert (ledger["selection"][0], ledger["profit"][0]) == (selection, profit)


def test_a_tip_that_matches_no_fixture_is_reported(tips):
    result = run(tips("2023-08-05,Home 00,Nobody,home,2.5,1\n"), matches(WON))
    assert result.bets == 0
    assert "line 2" in result.notes[0]


@pytest.mark.parametrize("cells", ["banker,2.5,1", "home,0.5,1", "home,2.5,-1", "over 2.3,2.5,1"])
def test_an_impossible_tip_is_refused_with_its_line(tips, cells):
    with pytest.raises(BacktestError, match=r"tips\.csv, line 2"):
        run(tips(f"2023-08-05,Home 00,Away 00,{cells}\n"), matches(WON))


class Mixed(Strategy):
    def on_fixture(self, fixture):
        yield from (Bet("draw", side="lay"), Bet("handicap-away"), Bet("over", close=True))


def test_the_bets_of_a_run_replay_as_tips(tmp_path):
    league = simulate(seasons=1, teams=6)
    first = compare(Mixed, league, stake="to-win:5")
    write_bets(first, tmp_path / "bets.csv")
    assert run(f"tips:file={tmp_path / 'bets.csv'}", league).profit == pytest.approx(
        first[0].profit
    )


def test_a_row_that_cannot_be_a_tip_is_reported(tips):
    result = run(
        tips("2023-08-05,Home 00,Away 00,1,2.5,1\n2023-08-05,,Away 00,1,2.5,1\n"), matches(WON)
    )
    assert (result.bets, "line 3" in result.notes[0]) == (1, True)
    with pytest.raises(BacktestError, match="no row"):
        run(tips(""), matches(WON))


def test_other_headers_and_unclear_dates_are_settled_by_parameters(tips):
    spec = tips("05/08/2023,Home 00,Away 00,1\n", header="date,Wer,Wen,tip\n")
    with pytest.raises(BacktestError, match="columns=home:"):
        run(spec, matches(WON))
    assert run(f"{spec},columns=home:Wer+away:Wen,date_order=dmy", matches(WON)).bets == 1

import pytest

from backtester import BacktestError, run, simulate
from tests.small import matches, prices

PINNACLE = prices("PS", 3, 3, 3)
EXCHANGE = prices("BFE", 2, 4, 4)
BEST = prices("Max", 2.5, 3.0, 3.2)  # away beats Pinnacle's price, and home the exchange's


def backed(spec, *rows):
    return list(run(spec, matches(*rows), odds="max").ledger.selection)


def test_sharp_value_backs_what_beats_pinnacle_by_more_than_its_edge():
    ledger = run(
        "sharp-value", matches(PINNACLE | prices("Max", 3.06, 2.7, 3.07)), odds="max"
    ).ledger
    assert list(ledger.selection) == ["away"]
    assert ledger.probability[0] == pytest.approx(1 / 3)


@pytest.mark.parametrize(("date", "selection"), [("22/07/2025", "away"), ("23/07/2025", "home")])
def test_the_exchange_takes_over_once_pinnacle_is_stale(date, selection):
    assert backed("sharp-value", PINNACLE | EXCHANGE | BEST | {"Date": date}) == [selection]


@pytest.mark.parametrize(("date", "then"), [("12/08/2023", []), ("07/10/2023", ["home"])])
def test_the_exchange_takes_over_when_pinnacle_has_gone_not_when_it_skips_a_match(date, then):
    assert backed("sharp-value", PINNACLE | BEST, EXCHANGE | BEST | {"Date": date}) == [
        "away",
        *then,
    ]


def test_another_source_can_be_trusted():
    assert backed("sharp-value:sharp=BFE", PINNACLE | EXCHANGE | BEST) == ["home"]


def test_consensus_backs_a_price_above_the_average_less_its_margin():
    average = prices("Avg", 2, 3.5, 3.5)  # so home needs more than 1 / 0.45
    rows = (average | prices("Max", home, 3.6, 3.6) for home in (2.22, 2.23))
    ledger = run("consensus", matches(*rows), odds="max").ledger
    assert list(ledger.odds) == [2.23]
    assert ledger.probability[0] == pytest.approx(0.45)


def test_matches_whose_best_prices_sum_to_under_one_can_be_passed_over():
    rows = PINNACLE | BEST, PINNACLE | prices("Max", 3.2, 3, 3)
    assert backed("sharp-value", *rows) == ["away", "home"]
    assert backed("sharp-value:arbitrage=false", *rows) == ["away"]


def test_the_report_says_why_there_were_no_bets_or_what_betting_this_way_costs():
    assert "--odds max" in run("consensus", matches({})).notes[0]
    assert "1 of 1 matches: no sharp price" in run("sharp-value", matches({})).notes[0]
    assert "limit" in run("sharp-value", matches(PINNACLE | BEST), odds="max").notes[0]


def test_sharp_value_finds_the_edge_that_was_planted():
    assert run("sharp-value", simulate(seasons=3, edge=0.1)).clv == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize("spec", ["consensus:margin=5", "consensus:min_edge=-0.5"])
def test_a_bad_share_is_explained(spec):
    with pytest.raises(BacktestError, match="is a share"):
        run(spec, matches({}))

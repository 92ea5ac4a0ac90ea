"""Logs as bettors keep them: what counts in the journal, and what counts in `tips`."""

from pathlib import Path

import pytest

from backtester import BacktestError, compare, load, run, saved_run, sweep
from backtester.datasets.bets.reader import read_bets
from backtester.reports.export import write_bets
from backtester.runs.journal import amend, import_bets, journal
from tests.small import WON, matches

LOGS = Path(__file__).parent / "bet_lists/logs"
RESULTS, TIMED = load(LOGS / "results.csv"), load(LOGS / "results-timed.csv")
TENNIS = "2024-08-20,P v Q,P,2,10,Loose"
HEAD = "Date,Event,Selection,Odds,Stake"


def both(path, matches=RESULTS, **options):
    import_bets(path, commission=options.get("commission"))
    return journal(matches).result, run(f"tips:file={path}", matches, **options)


@pytest.mark.parametrize(
    ("name", "bets", "staked", "profit"),
    [
        ("corners-as-goals", 3, 30, 10),
        ("in-play-handicap", 1, 100, -100),
        ("split-line", 3, 210, -145),
        ("free-bet-lost", 2, 0, 11),
        ("free-bet-zero-stake", 2, 10, 1),
        ("slips-no-selection", 2, 10, 10),
        ("american-words", 4, 40, 35),
        ("mistyped-double-chance", 1, 10, 7.49),
    ],
)
def test_a_log_makes_the_same_in_the_journal_and_as_tips(name, bets, staked, profit):
    for result in both(LOGS / f"{name}.csv"):
        assert (result.bets, result.staked, round(result.profit, 2)) == (bets, staked, profit)
        assert result.verdict


@pytest.mark.parametrize(
    ("name", "profit"), [("before-commission", 285), ("one-handicap-market", 0)]
)
def test_commission_comes_off_betfairs_profits_market_by_market(name, profit):
    assert [each.profit for each in both(LOGS / f"{name}.csv", commission="5%")] == [profit] * 2


def test_commission_is_netted_in_a_market_that_we_do_not_understand(write):
    path = write(
        f"{HEAD},Market,Result",
        "2024-08-17,Alder v Birch,A Striker,2,100,To score,Won",
        "2024-08-17,Alder v Birch,B Winger,2,60,To score,Lost",
        "2024-08-17,Alder v Birch,Yes,2,30,Penalty taken,Lost",
    )
    assert [each.profit for each in both(path, commission="5%")] == [8, 8]


def test_a_profit_after_commission_is_not_charged_again(write):
    path = write(f"{HEAD},P/L", "2024-08-17,Elm v Fir,Elm,2,100,95")
    assert [each.profit for each in both(path, commission="5%")] == [95, 95]


def test_a_market_whose_results_are_not_ours_keeps_its_figures_and_makes_tips_suspect():
    kept, tips = both(LOGS / "corners-as-goals.csv", TIMED)
    assert (kept.clv, kept.suspect, tips.clv) == (None, [], None)
    tips = run(f"tips:file={LOGS / 'corners-as-goals.csv'}", RESULTS)
    assert set(tips.ledger["market"]) == {"other"}
    assert "+10.00 by the file, and -10.00 by us" in tips.suspect[0]


def test_a_misread_market_does_not_taint_another_file(write):
    import_bets(LOGS / "corners-as-goals.csv")
    import_bets(write(HEAD, "2024-08-25,Damson v Alder,Over 2.5,1.9,10"))
    assert journal(RESULTS).total["profit"] == pytest.approx(19)


def test_a_market_whose_prices_are_far_off_is_not_settled_on_goals(write):
    rows = "2024-08-17,Alder v Birch,Over 2.5,7,10", "2024-08-18,Cedar v Damson,Over 2.5,8,10"
    kept, tips = both(write(HEAD, *rows))
    assert (kept.bets, journal().total["open"], tips.bets, len(tips.suspect)) == (0, 2, 0, 1)


def test_one_result_that_differs_counts_as_stated_in_the_journal_and_as_ours_in_tips(write):
    kept, tips = both(write(f"{HEAD},Result", "2024-08-18,Cedar v Damson,Cedar,2.1,10,Won"), TIMED)
    assert (kept.profit, kept.clv, tips.profit, tips.suspect) == (11, None, -10, [])
    assert "+11.00 against our -10.00" in tips.notes[0]


def test_a_stated_profit_that_agrees_keeps_its_closing_line_value(write):
    kept, tips = both(write(f"{HEAD},P/L", "2024-08-17,Alder v Birch,Alder,2.1,10,11.05"), TIMED)
    assert (kept.profit, tips.profit) == pytest.approx((11.05, 11))
    assert kept.clv == pytest.approx(tips.clv)


def test_bets_in_play_have_no_closing_line_value_and_no_wild_price():
    for result in both(LOGS / "in-play-tips.csv", TIMED):
        assert (result.profit, result.clv, result.suspect) == (130, None, [])


def test_a_handicap_in_play_is_not_settled_on_the_whole_score(write):
    path = write("Placed,Event,Selection,Odds", "2024-08-17 16:10,Alder v Birch,Alder -0.5,2.5")
    assert [each.bets for each in both(path, TIMED)] == [0, 0]


def test_a_result_does_not_give_the_profit_of_a_bet_in_several_parts():
    import_bets(LOGS / "each-way.csv")
    assert (journal(RESULTS).total["open"], journal().total["bets"]) == (1, 0)


def test_a_column_that_may_change_the_bet_is_named():
    done = import_bets(LOGS / "metric-column.csv", columns={"selection": "direction"})
    assert 'The column "metric" may change' in str(done.notices)
    assert journal(RESULTS).total["open"] == 2
    named = {"selection": "direction", "market": "metric"}
    assert import_bets(LOGS / "metric-column.csv", columns=named).added == 0
    assert [each.bet.legs[0].selection for each in journal().outcomes] == ["ht-over", None]


@pytest.mark.parametrize(
    ("heading", "cell", "selection", "understood"),
    [
        ("Period", "1st half", "Over 2.5", False),
        ("Period", "2", "Over 2.5", False),
        ("Period", "Full time", "Over 2.5", True),
        ("stat_type", "goals", "Over 2.5", True),
        ("Category", "Corners", "Over 2.5", False),
        ("Category", "Corners", "Over 9.5 corners", True),
        ("Category", "Value", "Over 2.5", True),
        ("Team", "Alder", "Over 1.5", False),
        ("Team", "Alder", "Alder", True),
        ("First half", "yes", "Alder", False),
        ("First half", "no", "Alder", True),
        ("Legs", "3", "Alder", False),
        ("Legs", "1", "Alder", True),
        ("Threshold", "3.5", "Over", False),
        ("Notes", "they always start slowly in the first half", "Alder", True),
        ("Notes", "lay", "Alder", False),
        ("Notes", "cashed out for 22", "Alder", False),
        ("Notes", "lay", "Lay Alder", True),
        ("Cash Out", "16.50", "Alder", False),
        ("Cash Out", "0.00", "Alder", True),
        ("Lay Odds", "2.1", "Alder", False),
        ("Strategy", "Lay the draw", "Draw", False),
        ("HT score", "1-0", "Alder", True),
    ],
)
def test_an_unread_column_stops_only_the_bets_that_it_may_change(
    write, heading, cell, selection, understood
):
    path = write(f"{HEAD},{heading}", f"2024-08-17,Alder v Birch,{selection},2,10,{cell}")
    assert bool(read_bets(path).bets[0].legs[0].selection) == understood
    assert read_bets(path, columns={"ignored": heading}).bets[0].legs[0].selection


@pytest.mark.parametrize(
    ("written", "line"),
    [
        ("-0.5/1", -0.75),
        ("-0/0.5", -0.25),
        ("+0.5/1", 0.75),
        ("0/-0.5", -0.25),
        ("-1,1.5", -1.25),
        ("-0,75", -0.75),
    ],
)
def test_a_split_line_has_one_sign_in_a_selection_or_a_column(write, written, line):
    in_words = write(HEAD, f'2024-08-17,A v B,"A {written}",2,10', name="words.csv")
    in_column = write(f"{HEAD},Handicap", f'2024-08-17,A v B,A,2,10,"{written}"')
    assert [bet.line for bet in read_bets([in_words, in_column]).bets] == [line, line]


def test_lines_that_are_not_neighbours_are_no_split_line(write):
    assert not read_bets(write(HEAD, "2024-08-17,A v B,A -0.5/2,2,10")).bets[0].legs[0].selection


def test_all_that_is_missing_is_said_at_once_and_unknown_results_can_be_mapped():
    path = LOGS / "portuguese-log.csv"
    with pytest.raises(BacktestError, match=r"the date .* the match .* the selection"):
        import_bets(path)
    columns = {"date": "data", "event": "jogo", "selection": "aposta", "result": "resultado"}
    assert '"ganhou", "perdeu", "pendente"' in import_bets(path, columns=columns).notices[0]
    results = {"ganhou": "won", "Perdeu": "lost", "pendente": "pending"}
    assert import_bets(path, columns=columns, results=results).notices == []
    assert [journal().total[name] for name in ("profit", "bets", "open")] == [5, 2, 1]


def test_an_unknown_word_for_the_losers_does_not_leave_only_the_winners(write):
    rows = "2024-08-17,Alder v Birch,Alder,2,10,Won", "2024-08-18,Cedar v Damson,Cedar,2,10,Loose"
    kept, tips = both(write(f"{HEAD},Result", *rows))
    assert (kept.bets, len(kept.suspect), tips.profit, tips.suspect) == (1, 1, 0, [])
    assert (
        "not understood: 1"
        in run(f"tips:file={write(f'{HEAD},Result', rows[0], TENNIS)}", RESULTS).suspect[0]
    )


def test_a_column_that_is_named_must_exist(write):
    with pytest.raises(BacktestError, match='called "Einsatz"'):
        read_bets(write(HEAD, "2024-08-17,A v B,A,2,10"), columns={"stake": "Einsatz"})


@pytest.mark.parametrize(
    ("stake", "amount"), [("2u", 2), ("1pt", 1), ("1.5 units", 1.5), ("10 EUR", 10)]
)
def test_units_are_stakes(write, stake, amount):
    (bet,) = read_bets(write(f"{HEAD},P/L", f"2024-08-17,A v B,A,2,{stake},-{stake}")).bets
    assert (bet.stake, bet.stated_profit) == (amount, -amount)


@pytest.mark.parametrize(
    ("heading", "cell"), [("Stake", "2%"), ("Stake %", "2"), ("Stake (%)", "2")]
)
def test_a_share_of_a_bank_is_not_money(write, heading, cell):
    with pytest.raises(BacktestError, match="not money"):
        read_bets(write(f"Date,Event,Selection,Odds,{heading}", f"2024-08-17,A v B,A,2,{cell}"))


def test_a_sheets_formulas_do_not_settle_open_bets_or_pay_lost_ones(write):
    rows = ("Won,20", "Lost,20", ",0", ",20", "Pending,0")
    path = write(f"{HEAD},Result,Returns", *(f"2024-08-17,A v B,A,2,10,{row}" for row in rows))
    assert [bet.stated_profit for bet in read_bets(path).bets] == [10, -10, None, None, None]


def test_the_legs_of_one_slip_are_one_bet_or_a_question(write):
    legs = (
        "T90001,2024-08-17,Alder v Birch,Alder,{},10,{}",
        "T90001,2024-08-18,Cedar v Damson,X,{},10,{}",
    )
    (bet,) = read_bets(write(f"Bet ID,{HEAD},P/L", *(leg.format(7, 60) for leg in legs))).bets
    assert (bet.legs[0].selection, bet.stated_profit) == (None, 60)
    with pytest.raises(BacktestError, match="legs of one multiple"):
        read_bets(write(f"Bet ID,{HEAD},P/L", legs[0].format(2, ""), legs[1].format(3.5, "")))


def test_an_amended_price_carries_the_files_win_with_it(write):
    import_bets(path := write(f"{HEAD},P/L", "2024-08-17,Elm v Fir,Elm,2,10,10"))
    amend(1, odds=2.5)
    assert (import_bets(path).known, journal().total["profit"]) == (1, 15)


TWO_SPORTS = (
    f"{HEAD},Sport,Result",
    "2024-08-17,Alder v Birch,Alder,2.1,10,Football,Won",
    "2024-08-20,P v Q,P,2,30,Tennis,Lost",
    "2022-05-01,R v S,R,2,5,Tennis,Lost",
)


def test_tips_judges_the_whole_list_unless_leagues_or_seasons_are_chosen(write):
    tips = f"tips:file={write(*TWO_SPORTS)}"
    one_league = load(LOGS / "results.csv", league=RESULTS.leagues[0])
    results = run(tips, RESULTS), run(tips, RESULTS, seasons=2024), run(tips, one_league)
    assert [each.profit for each in results] == pytest.approx([-24, -19, 11])


def test_bets_on_no_match_are_staked_in_their_turn_and_saved(write):
    tips = f"tips:file={write(*TWO_SPORTS)}"
    result = run([tips, "home", tips], RESULTS, together=True, stake="percent:0.1", save=True)
    ledger = saved_run(result.id).ledger
    assert ledger["home"].tolist()[:2] == ["R", "R"]
    assert (ledger["cash"][2], ledger["stated"].sum()) == (990, 4)
    assert ledger.groupby("home")["match"].nunique()[["P", "R"]].tolist() == [2, 2]
    with pytest.raises(BacktestError, match="on no match"):
        sweep(tips, RESULTS, {"prices": ["own"]})


def test_without_a_price_neither_a_win_nor_a_loss_counts_in_tips(write):
    path = write(f"{HEAD},Result", "2024-08-20,P v Q,P,,10,Lost", "2024-08-21,R v S,R,,10,Won")
    assert run(f"tips:file={path}", RESULTS).bets == 0


def test_stated_wins_are_judged_at_their_price(write):
    path = write(f"{HEAD},P/L", *(f"2024-08-20,P{n} v Q{n},P{n},1.02,10,0.2" for n in range(120)))
    for result in both(path):
        assert result.p_value == pytest.approx(1.02**-120, abs=0.01)


def test_an_earlier_row_with_a_profit_needs_no_result(write):
    rows = "2024-08-17,P v Q,P,2,10,,-10", "2024-08-20,R v S,R,2,10,Won,10"
    assert [b.stated_profit for b in read_bets(write(f"{HEAD},Result,P/L", *rows)).bets] == [
        -10,
        10,
    ]


@pytest.mark.parametrize("slip", ["7", "T90001"])
@pytest.mark.parametrize("second", ["Cedar v Damson,X", "Alder v Birch,Over 2.5"])
def test_a_multiple_with_a_row_for_each_leg_is_paid_once(write, slip, second):
    rows = (f"{slip},2024-08-17,{leg},5.5,10,45" for leg in ("Alder v Birch,Alder", second))
    assert [each.profit for each in both(write(f"Slip ID,{HEAD},P/L", *rows))] == [45, 45]


def test_a_cash_out_is_still_one_after_an_export(write, tmp_path):
    path = write(f"{HEAD},Result,P/L", "2024-08-17,Alder v Birch,Alder,2.1,10,Cashed out,4")
    write_bets(compare(f"tips:file={path}", RESULTS), tmp_path / "out.csv")
    assert run(f"tips:file={tmp_path / 'out.csv'}", RESULTS).profit == 4


def test_a_lost_bet_that_turns_out_to_have_been_free_loses_nothing(write):
    import_bets(write(f"{HEAD},Result", "2024-08-17,Elm v Fir,Elm,2,10,Lost"))
    amend(1, free=True)
    assert journal().total["profit"] == 0


@pytest.mark.parametrize("loss", ["(£10.00)", "($10.00)", "£(10.00)", "-£10", "(10,00 €)"])
def test_a_loss_may_be_written_as_accountants_do(write, loss):
    (bet,) = read_bets(write(f"{HEAD},P/L", f'2024-08-17,A v B,A,2,10,"{loss}"')).bets
    assert bet.stated_profit == -10


@pytest.mark.parametrize("bad", [",A v B,A,2,10,Lost", "2024-08-17,A v B,A,0.9,10,Lost"])
def test_a_settled_bet_that_cannot_be_read_stops_the_reading_and_a_total_does_not(write, bad):
    good = [f"{HEAD},Result", *["2024-08-17,A v B,A,2,10,Won"] * 3, ",Total,,2,30,3"]
    assert len(read_bets(write(*good)).bets) == 3
    with pytest.raises(BacktestError, match=r"total would be wrong.*line 6"):
        read_bets(write(*good, bad))


@pytest.mark.parametrize(
    ("headings", "cells", "figures"),
    [
        ("Risk,Win/Loss", "110,-110.00", (110, -110, "back")),
        ("Stake,Bet Type,Returns", "5,Single (Free Bet),55", (0, 55, "back")),
        ("Stake,Side,Result", "10,Against,Won", (20, 10, "lay")),
        ("Stake,Type,Status,Returns", "10,Each way,Placed,9", (10, -1, "back")),
        ("Stake,Status,Returns", "10,Placed,30", (10, None, "back")),
    ],
)
def test_other_bookmakers_headings_and_words(write, headings, cells, figures):
    (bet,) = read_bets(
        write(f"Date,Event,Selection,Odds,{headings}", f"2024-08-17,A v B,A,3,{cells}")
    ).bets
    assert (bet.stake, bet.stated_profit, bet.side) == figures


@pytest.mark.parametrize(
    ("league", "bets"), [("Premier League", 1), ("Women's Super League", 0), ("EFL Cup", 0)]
)
def test_another_competition_is_not_settled_on_the_league_match(write, league, bets):
    path = write(f"{HEAD},Competition", f"2023-08-05,Home 00 v Away 00,1,2,10,{league}")
    assert [each.bets for each in both(path, matches(WON))] == [bets, bets]

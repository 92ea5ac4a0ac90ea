"""The record of a run: its ledger and its forecasts, as tables that stand without the matches."""

from collections.abc import Sequence

import numpy as np

from backtester.analysis.table import Table
from backtester.engine.bankroll import Ledger
from backtester.engine.bets import Forecast
from backtester.engine.execution import PricedBets, bookmakers, fair_probabilities, market_lines
from backtester.engine.offers import Board
from backtester.market.arrays import Array, Floats, Ints
from backtester.market.selections import (
    CODES,
    MARKET_OF,
    MARKETS,
    NAMES,
    SELECTIONS,
    margin_of_victory,
)

NO_ANSWER = len(NAMES)  # the third answer of a question that has two


def _padded(among: Sequence[str]) -> list[int]:
    return [*(CODES[name] for name in among), NO_ANSWER][:3]


_RIVALS = np.array([_padded(selection.rivals) for selection in SELECTIONS], np.int8)


def _table(board: Board, row: Ints, columns: dict[str, Array], **names: tuple[str, ...]) -> Table:
    """The given columns, between those that say which match each row is and how it ended."""
    matches = board.matches
    seasons, season = matches.seasons()
    return Table(
        {
            "date": matches.kickoff[row].astype("datetime64[D]").astype("datetime64[s]"),
            "league": matches.league[row],
            "season": season[row],
            "home": matches.home[row],
            "away": matches.away[row],
            **columns,
            "home_goals": matches.home_goals[row].astype(np.int16),
            "away_goals": matches.away_goals[row].astype(np.int16),
            "offered": board.clock.offered[row],
            "match": row.astype(np.int32),
        },
        {"league": matches.leagues, "season": seasons, "home": matches.teams}
        | {"away": matches.teams, **names},
    )


def ledger_table(board: Board, ledger: Ledger) -> Table:
    """A row for each settled bet."""
    void = np.isnan(ledger.bets.margin)
    bets, settled = (ledger.bets.take(~void), ~void) if void.any() else (ledger.bets, np.s_[:])
    closing = np.full(len(bets), np.nan)
    if not board.closing:  # the closing line cannot judge itself
        closing = fair_probabilities(board.benchmark, bets.row, bets.selection, bets.line)
    columns: dict[str, Array] = {
        "market": MARKET_OF.astype(np.int8)[bets.selection],
        "selection": bets.selection,
        "line": bets.line,
        "odds": bets.odds,
        "stake": ledger.stake[settled],
        "profit": ledger.profit[settled],
        "bookmaker": bets.bookmaker,
        "commission": bets.commission,
        "probability": bets.probability,
        "market_probability": bets.market_probability,
        "closing_probability": closing,
        "margin": bets.margin.astype(np.float32),
        "cash": ledger.cash[settled],
    }
    names = {"market": MARKETS, "selection": NAMES, "bookmaker": bookmakers(board)}
    return _table(board, bets.row, columns, **names)


def _margin(board: Board, row: Ints, selection: Ints) -> Floats:
    goals = board.matches.home_goals[row], board.matches.away_goals[row]
    return margin_of_victory(selection, *goals, market_lines(board, row, selection))


def _market_view(board: Board, row: Ints, among: Ints) -> tuple[Floats, Floats]:
    """The market's probability of each answer, and whether its likeliest came true (or NaN)."""
    chances = np.zeros((3, len(row)))
    for place, answers in enumerate(among.T):
        these = np.flatnonzero(answers != NO_ANSWER)
        rows, selection = row[these], answers[these]
        lines = market_lines(board, rows, selection)
        chances[place, these] = fair_probabilities(board.book, rows, selection, lines)
    first, second, third = chances
    pick = np.where(second > first, among[:, 1], among[:, 0])
    pick = np.where(third > np.maximum(first, second), among[:, 2], pick)
    return chances, np.where(np.isnan(first + second), np.nan, _margin(board, row, pick) > 0)


def forecast_table(board: Board, row: Ints, forecasts: Sequence[Forecast]) -> Table:
    """A row for each forecast that a result has answered."""
    pick = np.array([CODES[forecast.pick] for forecast in forecasts], np.int8)
    codes = {among: _padded(among) for among in {forecast.among for forecast in forecasts}}
    among = np.array([codes[forecast.among] for forecast in forecasts], np.int8).reshape(-1, 3)
    chances = np.array([(*(f.probabilities or (np.nan,) * 2), 0)[:3] for f in forecasts], float)
    margin = _margin(board, row, pick)
    answered = ~np.isnan(margin)
    row, among, chances = row[answered], among[answered], chances.reshape(-1, 3)[answered]
    market, market_right = _market_view(board, row, among)
    columns: dict[str, Array] = {
        "pick": pick[answered],
        "right": margin[answered] > 0,
        "market_right": market_right,
    }
    for place, answers in enumerate(among.T):
        asked = answers != NO_ANSWER
        columns[f"answer_{place + 1}"] = answers
        columns[f"probability_{place + 1}"] = chances[:, place]
        columns[f"market_{place + 1}"] = market[place]
        columns[f"true_{place + 1}"] = asked & (_margin(board, row, answers * asked) > 0)
    names = dict.fromkeys(("pick", "answer_1", "answer_2", "answer_3"), (*NAMES, ""))
    return _table(board, row, columns, **names)


def rule_accuracy(board: Board, bets: PricedBets) -> tuple[Array, Floats]:
    """For a strategy whose predictions are its bets: whether each came true, and the market's."""
    played = ~np.isnan(bets.margin)
    quoted = played & ~np.isnan(bets.market_probability)  # at the bet's own line
    among = _RIVALS.take(bets.selection[quoted], axis=0)
    return bets.margin[played] > 0, _market_view(board, bets.row[quoted], among)[1]

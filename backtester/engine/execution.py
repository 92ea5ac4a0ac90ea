"""Striking a strategy's bets at the board's prices."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from backtester.engine.bets import Bet
from backtester.engine.offers import Board
from backtester.market.arrays import Bools, Floats, Ints
from backtester.market.money import double_chance, net_odds
from backtester.market.quotes import Market
from backtester.market.selections import CODES, SELECTIONS, margin_of_victory
from backtester.market.sources import Book

STATED = "stated"  # recorded as the bookmaker of a bet that brought its own price


@dataclass(frozen=True, eq=False)
class PricedBets:
    """Bets with their terms, a value for each in every column, in the order of their offers."""

    row: Ints  # of the match
    selection: Ints
    line: Floats
    odds: Floats
    commission: Floats
    bookmaker: Ints  # an index into `bookmakers(board)`
    weight: Floats
    probability: Floats  # the strategy's own; NaN where it gave none
    market_probability: Floats  # margin-free, from the prices on offer
    margin: Floats  # of victory; NaN for a match without a score

    def __len__(self) -> int:
        return len(self.row)

    def take(self, which: Ints | Bools) -> PricedBets:
        return PricedBets(**{name: column[which] for name, column in vars(self).items()})


def bookmakers(board: Board) -> tuple[str, ...]:
    """Who can take a bet: each alone, then each pair sharing a double chance, then STATED."""
    takers = board.source.takers
    return (*(a if a == b else f"{a}+{b}" for a in takers for b in takers), STATED)


def _by_selection(selection: Ints) -> list[tuple[Market, tuple[int, ...], Ints]]:
    return [
        (SELECTIONS[code].market, SELECTIONS[code].outcomes, np.flatnonzero(selection == code))
        for code in np.flatnonzero(np.bincount(selection))
    ]


def market_lines(board: Board, row: Ints, selection: Ints) -> Floats:
    line = np.full(len(row), np.nan)
    for market, _, these in _by_selection(selection):
        line[these] = board.book(market).lines[row[these]]
    return line


def fair_probabilities(
    books: Callable[[Market], Book], row: Ints, selection: Ints, line: Floats
) -> Floats:
    """Each selection's margin-free probability; NaN where the book has no quote at its line."""
    probability = np.full(len(row), np.nan)
    for market, outcomes, these in _by_selection(selection):
        book, rows = books(market), row[these]
        fair = sum(book.fair[:, outcome][rows] for outcome in outcomes)
        probability[these] = np.where(
            market == "1x2" or book.lines[rows] == line[these], fair, np.nan
        )
    return probability


def _terms(board: Board, row: Ints, selection: Ints) -> tuple[Floats, Floats, Ints]:
    """The price, commission and bookmaker of each selection."""
    odds, commission = np.empty((2, len(row)))
    bookmaker = np.empty(len(row), np.int16)
    for market, outcomes, these in _by_selection(selection):
        book, rows, ends = board.book(market), row[these], (outcomes[0], outcomes[-1])
        price, other = (book.prices[:, outcome][rows] for outcome in ends)
        rate, other_rate = (book.commission[:, outcome][rows] for outcome in ends)
        taker, other_taker = (book.takers[:, outcome][rows] for outcome in ends)
        if len(outcomes) == 2:
            # A double chance splits its stake. Legs struck apart cannot be netted for commission.
            apart = rate != other_rate
            legs = net_odds(price, rate * apart), net_odds(other, other_rate * apart)
            price, rate = double_chance(*legs), rate * ~apart
        odds[these], commission[these] = price, rate
        bookmaker[these] = taker.astype(np.int16) * len(board.source.takers) + other_taker
    return odds, commission, bookmaker


def _columns(bets: Sequence[Bet]) -> tuple[Ints, Floats]:
    """The bets' selections and a row for each of their other fields. A rule repeats a few bets."""
    identity = np.fromiter(map(id, bets), np.uint64, len(bets))
    _, firsts, same = np.unique(identity, return_index=True, return_inverse=True)
    distinct = [bets[first] for first in firsts.tolist()]
    selection = np.array([CODES[bet.selection] for bet in distinct], np.int8)
    numbers = np.array([bet[1:] for bet in distinct], float).reshape(-1, len(Bet._fields) - 1)
    return selection[same], numbers.T.take(same, axis=1)


def price(
    board: Board, row: Ints, bets: Sequence[Bet], slippage: float = 0.0
) -> tuple[PricedBets, Counter[str]]:
    """The bets that can be struck, and the number refused for each reason."""
    selection, (probability, weight, own_odds, own_line) = _columns(bets)
    odds, commission, bookmaker = _terms(board, row, selection)
    offered_line = market_lines(board, row, selection)
    line = np.where(np.isnan(own_line), offered_line, own_line)
    stated = ~np.isnan(own_odds)
    odds[~np.isnan(own_line) & (own_line != offered_line)] = np.nan
    odds = np.where(stated, own_odds, odds) * (1 - slippage)
    commission[stated] = board.source.commission or 0
    bookmaker[stated] = len(bookmakers(board)) - 1

    quoted = np.isfinite(odds) & ((selection < CODES["over"]) | ~np.isnan(line))
    struck = quoted & (odds > 1)
    refused = Counter(
        {
            "refused: no usable quote": int((~quoted).sum()),
            "refused: a price of 1 or less": int((quoted & ~struck).sum()),
        }
    )
    goals = board.matches.home_goals[row], board.matches.away_goals[row]
    priced = PricedBets(
        row,
        selection,
        line,
        odds,
        commission,
        bookmaker,
        weight,
        probability,
        fair_probabilities(board.book, row, selection, line),
        margin_of_victory(selection, *goals, line),
    )
    # Fixture order, whatever order the strategy chose, decides which stakes are paid first.
    place = (board.clock.slate[row] * len(board.matches) + row) * len(SELECTIONS) + selection
    order = np.argsort(place, kind="stable")
    return priced.take(order[struck[order]]), +refused

import numpy as np
from numpy.testing import assert_array_equal

from backtester.market.books import Book, first_of
from backtester.market.markets.totals import TOTALS
from backtester.market.quotes import Quotes


def book(taker, rate, rows, lines, **more):
    prices = np.full((len(rows), 2), 1.9 + taker)
    return Book.of(TOTALS, 4, Quotes(np.array(rows), prices, np.array(lines), **more), taker, rate)


def test_each_match_has_all_the_terms_of_the_first_book_that_quotes_it():
    bookmaker = book(0, 0.0, [1, 1], [1.5, 2.5])
    depth = {"lay": np.full((3, 2), 3.0), "sizes": np.full((3, 2), 50.0)}
    joined = first_of([bookmaker, book(1, 0.05, [0, 1, 3], [2.5, 3.5, 0.5], **depth)])
    assert joined.rows.tolist() == [0, 1, 1, 3]
    assert joined.lines.tolist() == [2.5, 1.5, 2.5, 0.5]
    assert joined.main.tolist() == [0, 2, -1, 3]
    assert joined.back.price[:, 0].tolist() == [2.9, 1.9, 1.9, 2.9]
    assert joined.back.taker[:, 1].tolist() == [1, 0, 0, 1]
    assert joined.back.commission[:, 0].tolist() == [0.05, 0, 0, 0.05]
    assert_array_equal(joined.back.size[:, 0], [50, np.nan, np.nan, 50])
    assert_array_equal(joined.lay.price[:, 0], [3, np.nan, np.nan, 3])

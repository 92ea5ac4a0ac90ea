"""The grid of scores that prices imply: how near Pinnacle's handicap it comes, and how fast."""

from dataclasses import replace

import numpy as np

from backtester import load
from backtester.market.offers import Offers
from backtester.market.selections import CODES, MARKETS
from benchmarks.measure import seconds, show, site


def closing(matches):
    return Offers.of(matches, "PS", "closing")


def without_handicaps(matches):
    return replace(
        matches, quotes={k: q for k, q in matches.quotes.items() if k.market != "handicap"}
    )


def handicap_gaps(matches):
    """How far the grid of the 1X2 and the total is from each closing handicap probability."""
    book = closing(matches).book(MARKETS["handicap"])
    home = np.full(len(book), CODES["handicap-home"])
    implied = closing(without_handicaps(matches)).chances().of(book.rows, home, book.lines)
    gaps = np.abs(implied - book.fair[:, 0])
    return gaps[~np.isnan(gaps)]


def main():
    from penaltyblog.models import goal_expectancy_extended

    matches = load([str(site() / "1920/*.csv"), str(site() / "2[0-4]??/*.csv")])
    gaps = handicap_gaps(matches)
    print(f"{len(gaps):,} closing books: {gaps.mean():.4f} from the quoted handicap on average")
    results, totals = (closing(matches).book(MARKETS[name]) for name in ("1x2", "totals"))
    rows = np.flatnonzero(results.priced & totals.priced)
    both_score = np.full(len(rows), CODES["btts-yes"]), np.full(len(rows), np.nan)
    ours = seconds(lambda: closing(replace(matches)).chances().of(rows, *both_score), 3) / len(rows)
    books = np.column_stack([results.fair[results.main[rows]], totals.fair[totals.main[rows]]])[
        :100
    ]
    peers = seconds(lambda: [goal_expectancy_extended(*book) for book in books.tolist()], 1) / 100
    show("Solve 1,000 grids", 1000 * ours, 1000 * peers, "400×")


if __name__ == "__main__":
    main()

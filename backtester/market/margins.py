"""Five ways to take a bookmaker's margin out of its prices, for many books at once."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from backtester.errors import unknown
from backtester.market.arrays import Floats

_AT_ONCE = 24_000  # prices, so that the workings stay in the processor's cache

# Below, q is 1/price, with a row for each outcome and a column for each book.


def _newton(step: Callable[[Floats, Floats], Floats], start: float, q: Floats) -> Floats:
    """Solve for each book. Each stops by itself, so that no book affects another's last digits."""
    solved = np.full(q.shape[1], start)
    books, x = np.arange(q.shape[1]), solved
    for _ in range(100):
        change = step(x, q)
        solved[books] = x = x - change
        # The error left is about the square of the last change.
        moving = np.abs(change) > 1e-7
        if not moving.any():
            break
        if not moving.all():
            books, x, q = books[moving], x[moving], q.compress(moving, axis=1)
    return solved


def _multiplicative(q: Floats) -> Floats:
    fair: Floats = q / q.sum(axis=0)
    return fair


def _additive(q: Floats) -> Floats:
    fair = q - (q.sum(axis=0) - 1) / len(q)
    return np.where((fair > 0).all(axis=0), fair, np.nan)


def _power(q: Floats) -> Floats:
    def step(k: Floats, logs: Floats) -> Floats:
        powers = np.exp(k * logs)
        total = powers.sum(axis=0)
        change: Floats = np.log(total) * total / (powers * logs).sum(axis=0)
        return change

    logs = np.log(q)
    return np.exp(_newton(step, 1.0, logs) * logs)


def _odds_ratio(q: Floats) -> Floats:
    def step(c: Floats, q: Floats) -> Floats:
        below = c + q - c * q
        change = (1 - (q / below).sum(axis=0)) / (q * (1 - q) / below**2).sum(axis=0)
        return np.asarray(np.minimum(change, c / 2))

    c = _newton(step, 1.0, q)
    return q / (c + q - c * q)


def _shin(q: Floats) -> Floats:
    def step(z: Floats, squares: Floats) -> Floats:
        roots, spare = np.sqrt(z * z + (1 - z) * squares), len(squares) - 2
        slope = ((z - squares / 2) / roots).sum(axis=0) - spare
        change: Floats = (roots.sum(axis=0) - 2 - spare * z) / slope
        return change

    book = q.sum(axis=0)
    squares = 4 * q * q / np.where(book > 1 - 1e-12, book, np.nan)
    z = _newton(step, 0.0, squares)
    return np.asarray((np.sqrt(z * z + (1 - z) * squares) - z) / (2 * (1 - z)))


METHODS: dict[str, Callable[[Floats], Floats]] = {
    "power": _power,
    "multiplicative": _multiplicative,
    "additive": _additive,
    "odds-ratio": _odds_ratio,
    "shin": _shin,
}


def remove_margin(odds: ArrayLike, method: str = "power") -> Floats:
    """Turn prices into margin-free probabilities.

    Args:
        odds: One book of prices, or a book on each row.
        method: "power", "multiplicative", "additive", "odds-ratio" or "shin".

    Returns:
        The probabilities. A book is NaN where it lacks a price above 1, where `additive` would go
        negative, and where `shin` finds no margin to remove.
    """
    name = method.replace("_", "-").lower()
    if name not in METHODS:
        raise unknown("way to remove a margin called", method, METHODS)
    prices = np.asarray(odds, dtype=float)
    books = prices.reshape(-1, prices.shape[-1])
    fair, step = np.empty(books.shape), _AT_ONCE // books.shape[1] + 1
    with np.errstate(invalid="ignore", divide="ignore"):
        for start in range(0, len(books), step):
            some = np.ascontiguousarray(books[start : start + step].T)
            fair[start : start + step] = METHODS[name](np.where(some > 1, 1 / some, np.nan)).T
    return fair.reshape(prices.shape)

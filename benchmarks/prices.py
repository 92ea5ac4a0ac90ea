"""Removing margins beside penaltyblog, and joint Kelly on large slates."""

from functools import partial
from itertools import product

import numpy as np
from penaltyblog.implied import calculate_implied

from backtester import remove_margin, simulate
from backtester.market.joint_kelly import joint_kelly
from backtester.market.offers import Offers
from benchmarks.measure import seconds, show


def main():
    odds = Offers.of(simulate(leagues=4)).book().prices[:10_000]
    for method in ("shin", "power"):

        def peer(method=method):
            return [calculate_implied(book, method).probabilities for book in odds.tolist()]

        np.testing.assert_allclose(remove_margin(odds, method), peer(), atol=1e-8)
        ours = seconds(partial(remove_margin, odds, method))
        show(f"{method.capitalize()} margins of {len(odds):,} books", ours, seconds(peer, 2), "50×")

    random = np.random.default_rng(0)
    for count, edge in product((100, 150, 1000, 10_000), (0.02, 0.2)):
        prices = random.uniform(1.3, 6, count)
        chances = (1 + random.uniform(0, edge, count)) / prices
        home, no_line, backs = np.zeros(count, int), np.full(count, np.nan), np.zeros(count, bool)
        size = partial(joint_kelly, np.arange(count), home, no_line, backs, chances, prices)
        title = f"Joint Kelly, {count:,} bets with edges up to {edge:.0%}"
        show(title, seconds(size), target="50 ms" * (count == 150))


if __name__ == "__main__":
    main()

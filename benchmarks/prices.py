"""Removing margins beside penaltyblog, and joint Kelly on a large slate."""

from functools import partial

import numpy as np
from penaltyblog.implied import calculate_implied

from backtester import remove_margin, simulate
from backtester.engine.offers import Offers
from backtester.market.joint_kelly import joint_kelly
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
    prices = random.uniform(1.3, 6, 150)
    for edge in (0.02, 0.2):
        chances = (1 + random.uniform(0, edge, 150)) / prices
        size = partial(joint_kelly, np.arange(150), np.zeros(150, int), chances, prices)
        show(f"Joint Kelly, 150 bets with edges up to {edge:.0%}", seconds(size), target="50 ms")


if __name__ == "__main__":
    main()

"""How often `discover` calls luck an edge, and how often it finds a real one. It needs no data."""

from backtester import discover, simulate
from tests.planted import fair, is_found, planted

FEW = {
    "features": [
        "odds_home, odds_draw, place_gap",
        "form_points_home, form_scored_away, losing_run_away",
    ],
    "selections": "home, draw, away",
    "top": 1,
    "jobs": 1,
}


def called_an_edge(what, leagues, make, **settings):
    found = [discover(make(seasons=4, seed=seed), **FEW, **settings) for seed in range(leagues)]
    edges = sum(each.rules[0].p_searched < 0.05 for each in found)
    print(f"{what}: {edges} of {leagues} searches of {found[0].evaluated:,} rules", flush=True)


def main():
    called_an_edge("No edge, prices without a margin", 400, fair)
    called_an_edge("No edge, average prices", 100, simulate)
    called_an_edge("No edge, average prices, by CLV", 100, simulate, rank="clv")
    called_an_edge("No edge, best prices, by CLV", 100, simulate, rank="clv", odds="max")
    leagues = (planted(20_000, seed, leagues=7) for seed in range(10))
    found = [discover(league, top=1, jobs=1) for league in leagues]
    print(
        f"Planted: found in {sum(map(is_found, found))} of 10, among {found[0].evaluated:,} rules"
    )
    print(*(each.rules[0].rule for each in found), sep="\n")


if __name__ == "__main__":
    main()

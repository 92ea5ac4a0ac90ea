"""A simulated league, whose true probabilities are known."""

import numpy as np

from backtester.datasets.simulated.bookmakers import SimulatedMarket
from backtester.datasets.simulated.rates import RATES, chances, drawn_means, on_grid
from backtester.errors import BacktestError
from backtester.market.arrays import Array, Floats, Ints, Times
from backtester.market.markets.match_result import MATCH_RESULT
from backtester.market.matches import Matches
from backtester.market.selections import MARKET_TALLIES, STATISTIC_TALLIES
from backtester.market.table import Table
from backtester.market.tallies import CORNERS, GOALS, HALF_TIME_GOALS, SHOTS, SHOTS_ON_TARGET, Tally

LAST_SEASON = 2024  # ends before July 2025, from when the real Pinnacle's prices are not trusted
MOST_MATCHES = 20_000_000
_WEEKENDS = 40
_HOME_AND_AWAY_GOALS = np.array([1.48, 1.12])
_QUALITY_SPREAD, _STYLE_SPREAD, _KEPT_EACH_ROUND = 0.21, 0.08, 0.995
# Kick-offs in minutes from the start of a round's Saturday, or of its Tuesday.
_WEEKEND_KICKOFFS = np.array([750, 900, 900, 900, 900, 1050, 2280, 2430, -240, 4080])
_MIDWEEK_KICKOFFS = np.array([1185, 1200, 2625, 2640])
# These are always simulated, and drawn in this order. Any other is simulated if a market uses it.
_USUAL_TALLIES = (SHOTS_ON_TARGET, HALF_TIME_GOALS, SHOTS, CORNERS)
_TOWNS = [
    start + end
    for end in ("ford", "bury", "mouth", "wick")
    for start in (
        "Alder",
        "Brack",
        "Crane",
        "Dun",
        "Elder",
        "Fen",
        "Gorse",
        "Hazel",
        "Ivel",
        "Lark",
    )
]


def simulate(
    *, leagues: int = 1, seasons: int = 8, teams: int = 20, seed: int = 0, edge: float = 0.0
) -> Matches:
    """Simulate leagues whose sides' strengths drift, priced by four bookmakers and an exchange.

    Args:
        leagues: How many leagues.
        seasons: How many seasons, each a double round robin.
        teams: How many sides each league has.
        seed: The seed of the simulation.
        edge: What a unit is expected to earn, at `avg` prices, on one planted outcome in a fifth of
            the matches. The sharp bookmaker, PS, and the exchange do not overprice that outcome.

    Returns:
        `Matches`, as from `load`.
    """
    _check(leagues, seasons, teams, seed, edge)
    random = np.random.default_rng(seed)
    league_names, team_names = _names(leagues, teams)
    league, season, step, sides, kickoff = _schedule(leagues, seasons, teams, random)
    rates = _scoring_rates(step, sides, leagues * teams, random)
    goals = random.poisson(RATES[rates])
    truth = chances(MATCH_RESULT, rates)
    columns: dict[str, Array] = {
        "league": league,
        "home": sides[:, 0].copy(),
        "away": sides[:, 1].copy(),
        "season": season,
        "two_years": np.ones(len(kickoff), bool),
        "kickoff": kickoff,
        "timed": np.ones(len(kickoff), bool),
        "odds_time": np.full(len(kickoff), "NaT", "datetime64[s]"),
        "averaged": np.ones(len(kickoff), bool),
        "neutral": np.zeros(len(kickoff), bool),
        "status": np.zeros(len(kickoff), np.int8),
        "home_goals": goals[:, 0].astype(float),
        "away_goals": goals[:, 1].astype(float),
        **_statistics(goals, rates, random),
        "truth": truth,
    }
    return Matches(
        table=Table(columns, {"league": league_names, "home": team_names, "away": team_names}),
        quotes=SimulatedMarket(rates, truth, kickoff, seed, edge).quotes(),
        origin=f"simulated data (seed {seed}{f', a planted edge of {edge:.0%}' if edge else ''})",
    )


def _check(leagues: int, seasons: int, teams: int, seed: int, edge: float) -> None:
    for name, value, least, most in (
        ("leagues", leagues, 1, 10_000),
        ("seasons", seasons, 1, 100),
        ("teams", teams, 2, len(_TOWNS)),
        ("seed", seed, 0, 2**64),
        ("edge", edge, 0, 1),
    ):
        if not least <= value <= most:
            raise BacktestError(
                f"A simulation's {name} must be from {least} to {most}, not {value}."
            )
    if leagues * seasons * teams * (teams - 1) > MOST_MATCHES:
        raise BacktestError(f"A simulation holds at most {MOST_MATCHES:,} matches. Ask for fewer.")


def _names(leagues: int, teams: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Sorted names. Team number t plays in league t % leagues."""
    tags = [f"{n + 1:0{len(str(leagues))}}" for n in range(leagues)] if leagues > 1 else [""]
    return (
        tuple(f"SIM{tag}" for tag in tags),
        tuple(f"{town} {tag}".strip() for town in sorted(_TOWNS[:teams]) for tag in tags),
    )


def _round_robin(teams: int) -> Ints:
    """Pairs by round, by the circle method. With an odd number of teams, one rests each round."""
    circle = teams - 1 + teams % 2
    turn, seat = np.ogrid[:circle, : (circle + 1) // 2]
    pairs = np.stack([(turn + seat) % circle, np.where(seat, (turn - seat) % circle, circle)], -1)
    swapped = np.where(seat, seat, turn) % 2 == 1
    pairs = np.where(swapped[..., None], pairs[..., ::-1], pairs)[:, teams % 2 :]
    return np.concatenate([pairs, pairs[..., ::-1]])


def _minutes_into_season(rounds: int, per_round: int) -> Ints:
    midweeks = max(rounds // 8, rounds - _WEEKENDS)
    after_weekend = np.linspace(0, rounds - midweeks - 1, midweeks + 2)[1:-1].astype(int)
    days = np.sort(np.concatenate([7 * np.arange(rounds - midweeks), 7 * after_weekend + 3]))
    midweek = (days % 7 > 0)[:, None]
    weekend = np.resize(_WEEKEND_KICKOFFS, per_round)
    # Nobody plays on the Monday before a midweek round.
    weekend = np.where(np.roll(midweek, -1) & (weekend > 2 * 1440), 900, weekend)
    kickoffs: Ints = np.where(midweek, np.resize(_MIDWEEK_KICKOFFS, per_round), weekend)
    kickoffs += 1440 * days[:, None]
    return kickoffs


def _schedule(
    leagues: int, seasons: int, teams: int, random: np.random.Generator
) -> tuple[Ints, Ints, Ints, Ints, Times]:
    """Each match's league, season, round since the first season, two sides and kick-off."""
    pairs = _round_robin(teams)
    rounds, per_round, _ = pairs.shape
    years = np.arange(LAST_SEASON - seasons + 1, LAST_SEASON + 1, dtype=np.int32)
    openings = np.busday_offset([f"{year}-08-08" for year in years], 0, "forward", weekmask="Sat")
    minutes = _minutes_into_season(rounds, per_round).astype("timedelta64[m]")
    drawn = random.permuted(
        np.tile(np.arange(teams, dtype=np.int32), (leagues, seasons, 1)), axis=2
    )
    league, year, turn, seat = np.indices((leagues, seasons, rounds, per_round), np.int32).reshape(
        4, -1
    )
    sides = drawn[:, :, pairs].reshape(-1, 2) * leagues + league[:, None]
    kickoff = (openings[year] + minutes[turn, seat]).astype("datetime64[s]")
    order = np.lexsort((sides[:, 0], league, kickoff))
    return (
        league[order],
        years[year[order]],
        (year * rounds + turn)[order],
        sides[order],
        kickoff[order],
    )


def _scoring_rates(step: Ints, sides: Ints, teams: int, random: np.random.Generator) -> Ints:
    """Quality lifts a side's rate and lowers its opponent's; an open style lifts both."""
    drift = random.standard_normal((step.max() + 1, 2, teams), np.float32)
    for now in range(1, len(drift)):
        drift[now] = (
            _KEPT_EACH_ROUND * drift[now - 1] + (1 - _KEPT_EACH_ROUND**2) ** 0.5 * drift[now]
        )
    quality = _QUALITY_SPREAD * drift[step[:, None], 0, sides]
    style = _STYLE_SPREAD * drift[step[:, None], 1, sides].sum(axis=1, keepdims=True)
    return on_grid(np.log(_HOME_AND_AWAY_GOALS) + quality - quality[:, ::-1] + style)


def _statistics(goals: Ints, rates: Ints, random: np.random.Generator) -> dict[str, Floats]:
    counts = [{GOALS: scored} for scored in goals.T]  # the home side's, and the away side's
    # A new market's tally is drawn last, so that it changes no other number.
    for tallies in (_USUAL_TALLIES, MARKET_TALLIES):
        for own_counts, own_rates in zip(counts, rates.T, strict=True):
            for tally in tallies:
                _draw(tally, own_counts, own_rates, random)
    return {
        f"{side}_{tally.name}": own_counts[tally].astype(float)
        for side, own_counts in zip(("home", "away"), counts, strict=True)
        for tally in STATISTIC_TALLIES
        if tally in own_counts
    }


def _draw(
    tally: Tally, counts: dict[Tally, Ints], rates: Ints, random: np.random.Generator
) -> None:
    """Add a tally to one side's counts, with any tallies that it is made from."""
    if tally in counts:
        return
    if tally.parts:
        for part in tally.parts:
            _draw(part, counts, rates, random)
    elif tally.share_of_goals is not None:
        counts[tally] = random.binomial(counts[GOALS], tally.share_of_goals)
    else:
        counts[tally] = random.poisson(drawn_means(tally)[rates])
        if tally.includes:
            _draw(tally.includes, counts, rates, random)
            counts[tally] += counts[tally.includes]

"""What a set of matches holds, season by season."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np

from backtester.market.arrays import Bools, firsts
from backtester.market.matches import Matches
from backtester.market.quotes import QuoteKey, quoted_matches
from backtester.market.sources import CONSENSUS


@dataclass(frozen=True)
class SeasonContents:
    """The mappings count the matches that have each thing, and leave out what none has."""

    league: str
    season: str
    first: date
    last: date
    matches: int
    played: int
    quotes: dict[QuoteKey, int]
    statistics: dict[str, int]
    extras: dict[str, int]


def _quoted(matches: Matches) -> Iterator[tuple[QuoteKey, Bools]]:
    """Which matches each key prices, with the average and best prices that would be made up."""
    consensus: dict[QuoteKey, Bools] = {}
    for key in matches.quotes:
        quoted = quoted_matches(matches.quotes, key, len(matches))
        for source in CONSENSUS:
            if key.source == source or key.source not in CONSENSUS:
                counted = quoted if key.source == source else quoted & ~matches.averaged
                made = key._replace(source=source)
                consensus[made] = counted | consensus.get(made, False)
        if key.source not in CONSENSUS:
            yield key, quoted
    yield from consensus.items()


def inventory(matches: Matches) -> list[SeasonContents]:
    """What each season holds, in order of league and season."""
    seasons, season = matches.seasons()
    group = matches.league.astype(int) * len(seasons) + season
    order = np.argsort(group, kind="stable")
    starts = firsts(group[order])
    first, last = order[starts], order[np.roll(starts, -1) - 1]
    days = matches.date

    def counts(marked: Bools) -> list[int]:
        return list(np.add.reduceat(marked.take(order), starts, dtype=np.int32).tolist())

    total, played = counts(np.ones(len(matches), bool)), counts(matches.played)
    quotes = {key: counts(quoted) for key, quoted in _quoted(matches)}
    statistics = {
        name.split("_", 1)[1]: counts(~np.isnan(values))
        for name, values in matches.statistics.items()
    }
    extras = {name: counts(~np.isnan(extra.values)) for name, extra in matches.extras.items()}
    return [
        SeasonContents(
            matches.leagues[key // len(seasons)],
            seasons[key % len(seasons)],
            days[first[n]].item(),
            days[last[n]].item(),
            total[n],
            played[n],
            {name: each[n] for name, each in quotes.items() if each[n]},
            {name: each[n] for name, each in statistics.items() if each[n]},
            {name: each[n] for name, each in extras.items() if each[n]},
        )
        for n, key in enumerate(group[first].tolist())
    ]

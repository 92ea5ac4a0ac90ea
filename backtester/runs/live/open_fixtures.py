"""Which fixtures can be bet on now, with the history that is known by now."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from backtester.datasets.extras import with_extras
from backtester.datasets.files import Input, as_list, fetched_fixtures
from backtester.datasets.loading import checked_reading
from backtester.datasets.parsing.values.team_names import team_name
from backtester.datasets.side_table import side_tables
from backtester.datasets.teams.likeness import involving, unknown_teams
from backtester.errors import BacktestError
from backtester.market.arrays import Bools
from backtester.market.clock import At, offer_times, result_times
from backtester.market.matches import Matches
from backtester.market.quotes import When
from backtester.runs.live.current_prices import price_notices, priced_by, with_current_prices
from backtester.runs.live.current_time import Moment, begun, known_at, uk_time
from backtester.runs.live.fixture_files import with_fixtures
from backtester.runs.settings import Settings

_OF_FILES = ("columns", "date_order", "zone", "odds_format", "aliases")
READING = (*_OF_FILES, "extra", "known")  # as in `load`
BEGUN, NO_HISTORY, UNMATCHED = "begun", "in a league without history", "with an unmatched team"
_STALE_DAYS = 10  # more than a week, so that a round must be missing unless the league rested


@dataclass(frozen=True, eq=False)
class OpenFixtures:
    matches: Matches  # nothing in them has happened after `now`
    coming: Bools
    now: np.datetime64
    passed_over: Counter[str]  # fixtures, by reason
    unmatched: dict[str, str | None]  # each such team, and the likeliest known one
    notices: list[str]


def _on_offer(matches: Matches, now: np.datetime64, at: At) -> Bools:
    """The fixtures among the matches themselves. In a finished record, that is one slate."""
    ahead = ~begun(matches.kickoff, matches.timed, now)
    offered = offer_times(matches, "usual" if at == "closing" else at)
    if not ahead.any():
        return ahead
    listed = np.isin(offered, offered[ahead & (offered <= max(now, offered[ahead].min()))])
    if not (ahead & matches.played).any():
        for quotes in matches.quotes.values():
            listed[quotes.rows[ahead[quotes.rows]]] = True
    return listed


def _last_friday(matches: Matches) -> np.datetime64:
    offered = offer_times(matches)
    fridays = offered[np.is_busday(offered.astype("datetime64[D]"), weekmask="Fri")]
    return np.datetime64(fridays.max(initial=offered.min()))


def _staleness(matches: Matches, coming: Bools, now: np.datetime64) -> Iterator[str]:
    known, offered, date = result_times(matches), offer_times(matches), matches.date
    overdue = ~matches.played & (known <= now)
    for league in np.unique(matches.league[coming]):
        own, name = matches.league == league, matches.leagues[league]
        last = date[own & matches.played].max()
        days = int((now - last) / np.timedelta64(1, "D"))
        needed = known <= offered[own & coming].max()
        if missing := int((own & overdue & needed & (date > last)).sum()):
            yield (
                f"History is stale: {name} ends on {last}, {days:,} days ago, and lacks the "
                f"results of {missing} of the listed fixtures. Fetch or add them."
            )
        elif days > _STALE_DAYS:
            yield (
                f"History may be stale: {name} ends on {last}, {days:,} days ago. Unless the "
                "league has rested since, fetch or add its latest results."
            )


def _no_bookmaker(matches: Matches) -> Iterator[str]:
    if len({key.source for key in matches.quotes if key.when == When.TIMED}) > 1:
        yield (
            "No bookmaker offers the average price. With --odds max, or best: and those that you "
            "use, each pick names the bookmaker that has its price."
        )


def _gathered(
    history: Matches,
    fixtures: Input | Iterable[Input] | None,
    now: np.datetime64,
    at: At,
    choices: Mapping[str, Any],
) -> tuple[Matches, Bools]:
    """Everything that was given as one set of matches, and which of them are the fixtures."""
    reading = checked_reading(**{name: choices.get(name) for name in _OF_FILES})
    reading = replace(reading, aliases={**history.aliases, **reading.aliases})
    hindsight = (history.played & ~begun(history.kickoff, history.timed, now)).any()
    files = fetched_fixtures() if fixtures is None and not hindsight else as_list(fixtures)
    matches, listed = replace(history, notices=()), np.zeros(len(history), bool)
    if files:
        matches, listed = with_fixtures(history, files, reading, now)
    if fixtures is None:
        listed |= _on_offer(priced_by(matches, now), now, at)
    if tables := side_tables(as_list(choices.get("extra")), reading):
        earlier, (matches, _) = matches.extras, with_extras(matches, tables, choices.get("known"))
        matches = replace(matches, extras={**earlier, **matches.extras})
    if not listed.any():
        raise BacktestError(
            "".join(f"{text} " for text in matches.notices)
            + 'There are no coming fixtures. Get them with "backtest fetch --fixtures", or name a '
            f"file with --fixtures. To try a past day, give --as-of: history ends on "
            f"{history.date.max()}."
        )
    return matches, listed


def open_fixtures(
    history: Matches,
    fixtures: Input | Iterable[Input] | None,
    as_of: Moment | None,
    new_teams: Collection[str],
    settings: Settings,
    choices: Mapping[str, Any],
) -> OpenFixtures:
    """`choices` are those keywords of `load` that READING names."""
    demo = as_of is None and fixtures is None and history.truth is not None
    now = _last_friday(history) if demo else uk_time(as_of)
    given, listed = _gathered(history, fixtures, now, settings.moment, choices)
    # A team that the record itself goes on to give results for is spelt as history spells it.
    vouched, matches = given.played, priced_by(known_at(given, now), now)
    if not matches.played.any():
        raise BacktestError(
            f"There is no history: none of these results was known on {now.item()}."
        )
    started, said = begun(matches.kickoff, matches.timed, now), list(matches.notices)

    foreign = listed & ~np.isin(matches.league, matches.league[matches.played])
    if foreign.any():
        names = ", ".join(matches.leagues[n] for n in np.unique(matches.league[foreign]))
        said.append(f"No history is loaded for {names}, so their fixtures are passed over.")
    listed = listed & ~foreign
    newcomers = [new_teams] if isinstance(new_teams, str) else new_teams
    new = {team_name(name).casefold() for name in newcomers}
    unmatched = {
        name: near
        for name, near in unknown_teams(matches, listed & ~started & ~vouched).items()
        if name.casefold() not in new
    }
    for name, near in unmatched.items():
        guess = f' Did you mean "{near}"?' if near else ""
        said.append(
            f'The team "{name}" is not in the history, so its fixtures are passed over.{guess} '
            "Give its other name in an --aliases file or, if it really is new, use --new-team."
        )
    lost = listed & ~started & involving(matches, unmatched)
    coming = listed & ~started & ~lost
    if listed.any() and started[listed].all():
        said.append(
            f"Every fixture has begun: the last was on {matches.date[listed].max()}. Get new ones "
            'with "backtest fetch --fixtures", or try a past day with --as-of.'
        )
    if untimed := int((coming & ~matches.timed & (matches.kickoff < now)).sum()):
        said.append(f"Today's fixtures without a kick-off time: {untimed}. They may have begun.")
    said += _staleness(matches, coming, now)
    said += price_notices(given, matches, coming, now)
    if settings.source.codes == ("avg",) and not np.isnat(matches.odds_time[coming]).all():
        said += _no_bookmaker(matches)

    matches = with_current_prices(matches, coming, now, settings.moment)
    keep = (started & ~foreign) | coming
    masks = {BEGUN: listed & started, NO_HISTORY: foreign, UNMATCHED: lost}
    passed_over = +Counter({reason: int(mask.sum()) for reason, mask in masks.items()})
    return OpenFixtures(matches.where(keep), coming[keep], now, passed_over, unmatched, said)

"""Which matches a run was scored on."""

from __future__ import annotations

from dataclasses import dataclass, field
from hashlib import sha256

import numpy as np

from backtester.errors import BacktestError
from backtester.market.arrays import Array, Bools
from backtester.market.matches import Matches
from backtester.market.offers import Offers
from backtester.market.seasons import Seasons
from backtester.runs.columns_bet import ColumnOnOffer, columns_on_offer
from backtester.runs.seal import Seal, command


def digest(*parts: Array | str) -> str:
    whole = sha256()
    for part in parts:
        whole.update(
            part.encode() if isinstance(part, str) else np.ascontiguousarray(part).view("B").data
        )
    return whole.hexdigest()[:16]


def scored_matches(matches: Matches, seasons: Seasons | None, seal: Seal | None) -> Bools:
    scored = np.ones(len(matches), bool)
    if seasons:
        scored = seasons.holds(matches.season, matches.two_years)
    names = matches.seasons()[0]
    held = f"These matches run from {names[0]} to {names[-1]}."
    if not scored.any():
        raise BacktestError(f"No match is in the seasons asked for. {held}")
    if seal and not (scored := scored & seal.allows(matches)).any():
        which = "in the seasons asked for " if seasons else ""
        if seal.validating:
            fix = "Leave out --seasons." if seal.holds(matches).any() else held
            raise BacktestError(f"No match {which}is sealed: the seal is on {seal.seasons}. {fix}")
        raise BacktestError(
            f"Every match {which}is sealed: the seal is on {seal.seasons}. Use backtest validate, "
            f"or end the seal with: {command('--open', seal.demo)}"
        )
    return scored


@dataclass(frozen=True)
class Scope:
    origin: str
    seasons: dict[str, list[str]]  # the scored seasons of each league
    matches: int  # played, in those seasons
    unpriced: int
    history: int  # played before them
    fingerprint: str  # of the teams, kick-offs and scores, history included
    price_fingerprint: str  # of the 1X2 prices on offer
    left_out: dict[str, int] = field(default_factory=dict)  # of all the data that was read
    columns: list[ColumnOnOffer] = field(default_factory=list)
    simulated: bool = False
    sealed: str | None = None  # the seasons that were sealed, if the data had any of them
    validation: bool = False  # whether those seasons were scored, and not the others

    @classmethod
    def of(cls, offers: Offers, scored: Bools, seal: Seal | None = None) -> Scope:
        matches, book = offers.matches, offers.book()
        names, season = matches.seasons()
        seasons: dict[str, list[str]] = {}
        pairs = np.bincount((matches.league.astype(int) * len(names) + season)[scored])
        for pair in np.flatnonzero(pairs).tolist():
            seasons.setdefault(matches.leagues[pair // len(names)], []).append(
                names[pair % len(names)]
            )
        counted = scored & matches.played
        until = offers.clock.known[scored].max(initial=offers.clock.known.min())
        replayed = matches.played & (offers.clock.known <= until)
        columns = (
            matches.kickoff,
            matches.home,
            matches.away,
            matches.home_goals,
            matches.away_goals,
        )
        return cls(
            matches.origin,
            seasons,
            int(counted.sum()),
            int((counted & ~offers.priced).sum()),
            int((replayed & ~scored).sum()),
            digest("\n".join(matches.teams), scored, *columns),
            digest(book.prices),
            dict(matches.left_out),
            columns_on_offer(offers, scored) if scored.any() else [],
            simulated=matches.truth is not None,
            sealed=seal.seasons if seal and seal.holds(matches).any() else None,
            validation=bool(seal and seal.validating),
        )

    @property
    def has_prices(self) -> bool:
        return self.unpriced < self.matches or not self.matches

    @property
    def parts(self) -> set[str]:
        """Runs that share one of these were tried on some of the same matches."""
        return {f"{league} {name}" for league, names in self.seasons.items() for name in names}

    def describe(self) -> str:
        """Like "E0, E1 2010/11 to 2015/16; BRA 2012 to 2016"."""
        leagues_by_kind: dict[bool, list[str]] = {}
        for league, names in self.seasons.items():
            leagues_by_kind.setdefault("/" in names[-1], []).append(league)
        spans = []
        for leagues in leagues_by_kind.values():
            names = sorted(name for league in leagues for name in self.seasons[league])
            span = names[0] if names[0] == names[-1] else f"{names[0]} to {names[-1]}"
            spans.append(
                f"{', '.join(leagues) if len(leagues) <= 12 else f'{len(leagues)} leagues'} {span}"
            )
        return "; ".join(spans) or "no seasons"

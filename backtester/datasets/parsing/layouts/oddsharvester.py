"""OddsHarvester's scrapes of OddsPortal, with all bookmakers' prices of a market in one cell."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

from backtester.datasets.parsing.formats.records import cell_text
from backtester.datasets.parsing.formats.tables import TextTable
from backtester.datasets.parsing.headings import squash
from backtester.datasets.parsing.known_layout import KnownLayout
from backtester.datasets.parsing.reshaping import (
    IN_BRACKETS,
    nested,
    of_bookmaker,
    season_apart,
    texts,
    with_columns,
)

_NO_PRICES = {"bookmaker_name", "period", "submarket_name", "market_type", "extraction_mode"}
_SCORES = re.compile(r"(?i)(home|away).?score|partial.?results")
_SIDES = {"team1": "home", "team2": "away", "1": "home", "X": "draw", "2": "away"}


@lru_cache(2**12)
def _heading(market: str, outcome: str, period: str, bookmaker: str) -> str:
    side = " ".join(_SIDES.get(word, word) for word in outcome.split("_") if word != "odds")
    when = "" if squash(period) in ("", "fulltime") else f" {period}"
    return of_bookmaker(f"{market}: odds {side}{when}", bookmaker)


def _quotes(text: str) -> list[dict[str, str]]:
    quotes = nested(text) or []
    if not isinstance(quotes, list) or not all(isinstance(quote, dict) for quote in quotes):
        raise ValueError(text)
    return list(map(_on_offer, quotes))


def _on_offer(quote: dict[str, object]) -> dict[str, str]:
    """OddsPortal goes on showing a price that its bookmaker has withdrawn, struck through."""
    blocked = quote.get("blocked_outcomes")
    gone = ["blocked_outcomes", *map(str, blocked if isinstance(blocked, list) else ())]
    plain = {str(k): cell_text(v) for k, v in quote.items() if not isinstance(v, list | dict)}
    return {key: text for key, text in plain.items() if key not in gone}


def _unnested(table: TextTable, fields: Mapping[str, int]) -> TextTable:
    table = season_apart(table, fields)
    columns: dict[str, dict[int, str]] = defaultdict(dict)
    headings = list(map(squash, table.header))
    live = {
        row
        for column, heading in enumerate(headings)
        if heading in ("liveperiod", "livescoreraw")
        for row, text in enumerate(texts(table, column))
        if text
    }
    markets = [n for n, heading in enumerate(headings) if heading.endswith("market")]
    for column in markets:
        market = table.header[column][: -len("_market")]
        lined = re.search(r"\d", market)
        cells, index = table.parse(column, _quotes, "is not a list of bookmakers' prices.")
        for row, n in enumerate(index.tolist()):
            for quote in () if row in live else cells[n]:
                # One column may hold all of a market's lines, like "Over/Under +2.5".
                line = (
                    [] if lined else re.findall(r"[+-]?\d[\d.]*$", quote.get("submarket_name", ""))
                )
                terms = quote.get("period", ""), quote.get("bookmaker_name", "")
                for outcome, price in quote.items():
                    if outcome not in _NO_PRICES:
                        heading = _heading(" ".join([market, *line]), outcome, *terms)
                        columns[heading].setdefault(row, price)
    if "odds_time" in fields and "home_goals" in fields:
        # The prices of a played match are its closing prices, whenever they were scraped.
        scores = texts(table, fields["home_goals"])
        played = (row for row, score in enumerate(scores) if score and row not in live)
        columns[table.header[fields["odds_time"]]] = dict.fromkeys(played, "")
    for heading in filter(_SCORES.fullmatch, table.header):
        columns[heading] = dict.fromkeys(live, "")
    return with_columns(table, columns, without=markets)


ODDSHARVESTER = KnownLayout(
    "OddsHarvester",
    lambda names: (
        {"matchdate", "hometeam", "leaguename"} <= names
        and ("scrapeddate" in names or any(name.endswith("market") for name in names))
    ),
    {"scraped_date": "odds_time"},
    bookmakers=IN_BRACKETS,
    closing=True,
    second_hand=True,
    reshape=_unnested,
)

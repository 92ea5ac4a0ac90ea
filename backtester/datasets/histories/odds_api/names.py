"""The API's keys for bookmakers and leagues, where football-data has a code for the same."""

from functools import lru_cache

from backtester.datasets.parsing.price_names import bookmaker_key
from backtester.datasets.site_names import league_code
from backtester.market.sources import BOOKMAKERS, EXCHANGE

# The keys that are not simply the bookmaker's name.
_BOOKMAKERS = {
    "betfair": EXCHANGE,
    "betfair_sb_uk": "BF",
    "betfred_uk": "BFD",
    "ladbrokes_uk": "LB",
    "onexbet": "1XB",
}
# The keys that are not simply the country and the league's name.
_LEAGUES = {
    "efl_champ": "E1",
    "france_ligue_one": "F1",
    "france_ligue_two": "F2",
    "belgium_first_div": "B1",
    "turkey_super_league": "T1",
    "argentina_primera_division": "ARG",
    "brazil_campeonato": "BRA",
}


def source_code(key: str) -> str:
    if key.startswith("betfair_ex_"):
        return EXCHANGE
    if (code := bookmaker_key(key).upper()) in BOOKMAKERS:
        return code
    return _BOOKMAKERS.get(key) or "".join(c for c in key.upper() if c.isalnum() or c == "_")


@lru_cache(2**10)
def league_name(sport_key: str, title: str) -> str:
    key = sport_key.removeprefix("soccer_")
    return _LEAGUES.get(key) or league_code(key) or title or sport_key

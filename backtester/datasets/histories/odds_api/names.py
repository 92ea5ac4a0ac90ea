"""The API's keys for bookmakers and leagues, where football-data has a code for the same."""

from backtester.datasets.parsing.price_names import bookmaker_key
from backtester.market.sources import BOOKMAKERS, EXCHANGE

# The keys that are not simply the bookmaker's name.
_BOOKMAKERS = {
    "betfair": EXCHANGE,
    "betfair_sb_uk": "BF",
    "betfred_uk": "BFD",
    "ladbrokes_uk": "LB",
    "onexbet": "1XB",
}
_LEAGUES = {
    "epl": "E0",
    "efl_champ": "E1",
    "england_league1": "E2",
    "england_league2": "E3",
    "spl": "SC0",
    "germany_bundesliga": "D1",
    "germany_bundesliga2": "D2",
    "italy_serie_a": "I1",
    "italy_serie_b": "I2",
    "spain_la_liga": "SP1",
    "spain_segunda_division": "SP2",
    "france_ligue_one": "F1",
    "france_ligue_two": "F2",
    "netherlands_eredivisie": "N1",
    "belgium_first_div": "B1",
    "portugal_primeira_liga": "P1",
    "turkey_super_league": "T1",
    "greece_super_league": "G1",
    "argentina_primera_division": "ARG",
    "austria_bundesliga": "AUT",
    "brazil_campeonato": "BRA",
    "china_superleague": "CHN",
    "denmark_superliga": "DNK",
    "finland_veikkausliiga": "FIN",
    "league_of_ireland": "IRL",
    "japan_j_league": "JPN",
    "mexico_ligamx": "MEX",
    "norway_eliteserien": "NOR",
    "poland_ekstraklasa": "POL",
    "sweden_allsvenskan": "SWE",
    "switzerland_superleague": "SWZ",
    "usa_mls": "USA",
}


def source_code(key: str) -> str:
    if key.startswith("betfair_ex_"):
        return EXCHANGE
    if (code := bookmaker_key(key).upper()) in BOOKMAKERS:
        return code
    return _BOOKMAKERS.get(key) or "".join(c for c in key.upper() if c.isalnum() or c == "_")


def league_name(sport_key: str, title: str) -> str:
    return _LEAGUES.get(sport_key.removeprefix("soccer_"), title or sport_key)

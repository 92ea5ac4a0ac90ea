"""The API's keys for bookmakers and leagues, where football-data has a code for the same."""

from backtester.market.sources import EXCHANGE, PINNACLE

_BOOKMAKERS = {
    "bet365": "B365",
    "betfair": EXCHANGE,
    "betfair_sb_uk": "BF",
    "betfred_uk": "BFD",
    "betmgm": "BMGM",
    "betvictor": "BV",
    "coral": "CL",
    "ladbrokes_uk": "LB",
    "onexbet": "1XB",
    "paddypower": "PP",
    "pinnacle": PINNACLE,
    "skybet": "SKB",
    "williamhill": "WH",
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
    return _BOOKMAKERS.get(key) or "".join(c for c in key.upper() if c.isalnum() or c == "_")


def league_name(sport_key: str, title: str) -> str:
    return _LEAGUES.get(sport_key.removeprefix("soccer_"), title or sport_key)

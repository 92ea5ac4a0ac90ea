"""What football-data.co.uk calls its leagues and files."""

from typing import NamedTuple


class Division(NamedTuple):
    """Where a league stands in its country."""

    country: str
    tier: int  # 1 is the top


_PYRAMIDS = {
    "England": "E0 E1 E2 E3 EC",
    "Scotland": "SC0 SC1 SC2 SC3",
    "Germany": "D1 D2",
    "Italy": "I1 I2",
    "Spain": "SP1 SP2",
    "France": "F1 F2",
    "Netherlands": "N1",
    "Belgium": "B1",
    "Portugal": "P1",
    "Turkey": "T1",
    "Greece": "G1",
}
DIVISIONS = {
    code: Division(country, tier)
    for country, codes in _PYRAMIDS.items()
    for tier, code in enumerate(codes.split(), 1)
}
MAIN_DIVISIONS = tuple(DIVISIONS)
EXTRA_LEAGUES = {
    "ARG": "Argentina",
    "AUT": "Austria",
    "BRA": "Brazil",
    "CHN": "China",
    "DNK": "Denmark",
    "FIN": "Finland",
    "IRL": "Ireland",
    "JPN": "Japan",
    "MEX": "Mexico",
    "NOR": "Norway",
    "POL": "Poland",
    "ROU": "Romania",
    "RUS": "Russia",
    "SWE": "Sweden",
    "SWZ": "Switzerland",
    "USA": "USA",
}
CALENDAR_YEAR_LEAGUES = ("ARG", "BRA", "CHN", "FIN", "IRL", "JPN", "NOR", "SWE", "USA")
FIXTURES_FILES = ("fixtures.csv", "new_league_fixtures.csv")
FIRST_SEASON = 1993


def season_folder(year: int) -> str:
    """`1516` for the season that began in 2015."""
    return f"{year % 100:02}{(year + 1) % 100:02}"

"""What football-data.co.uk calls its leagues and files."""

MAIN_DIVISIONS = (
    *("E0", "E1", "E2", "E3", "EC", "SC0", "SC1", "SC2", "SC3", "D1", "D2"),
    *("I1", "I2", "SP1", "SP2", "F1", "F2", "N1", "B1", "P1", "T1", "G1"),
)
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

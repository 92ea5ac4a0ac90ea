"""football-data.co.uk: its main divisions, and its extra leagues. Our own names include theirs."""

from dataclasses import replace

from backtester.datasets.parsing.known_layout import NO_ESTIMATE, KnownLayout

# Bookmakers come and go, so any code in capitals is one. A C after it marks closing prices.
CODES = NO_ESTIMATE + r"(?P<bookmaker>[A-Z\d]{2,5}?)(?P<closing>C?)(?P<price>[HDA]|AH[HA]|[<>].+)"


def _is_main(names: set[str]) -> bool:
    teams = {"hometeam", "awayteam"} <= names or {"ht", "at"} <= names
    return teams and not names.isdisjoint({"div", "fthg"})


def _is_extra(names: set[str]) -> bool:
    return {"country", "league", "date", "time", "home", "away"} <= names and (
        {"hg", "ag", "res"} <= names or not names.isdisjoint({"psh", "avgh", "maxh"})
    )


MAIN_DIVISIONS = KnownLayout("football-data.co.uk", _is_main, bookmakers=CODES, site=True)
EXTRA_LEAGUES = KnownLayout(
    "football-data.co.uk's extra leagues", _is_extra, bookmakers=CODES, site=True, extra_league=True
)
# What is now PSCH was PH in 2021, while a file of fixtures has pre-match prices under such names.
OLD_EXTRA_LEAGUES = replace(
    EXTRA_LEAGUES,
    recognises=lambda names: (
        _is_extra(names) and "hg" in names and not names.isdisjoint({"ph", "avgh", "maxh"})
    ),
    closing=True,
    place=-1,
)

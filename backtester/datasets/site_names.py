"""What football-data.co.uk calls its leagues and files."""

import re
import tomllib
from pathlib import Path, PurePath
from typing import NamedTuple
from unicodedata import normalize


class League(NamedTuple):
    country: str
    tier: int  # 1 is the top
    is_extra: bool  # whether it has one file for all its seasons
    names: tuple[str, ...]  # the usual one first


def _leagues() -> dict[str, League]:
    countries = tomllib.loads(Path(__file__).with_name("leagues.toml").read_text("utf-8"))
    return {
        code: League(country, tier, group == "extra", tuple(names))
        for group in ("main", "extra")
        for country, leagues in countries[group].items()
        for tier, (code, names) in enumerate(leagues.items(), 1)
    }


LEAGUES = _leagues()
MAIN_DIVISIONS = tuple(code for code, league in LEAGUES.items() if not league.is_extra)
EXTRA_LEAGUES = {code: league.country for code, league in LEAGUES.items() if league.is_extra}
CALENDAR_YEAR_LEAGUES = ("ARG", "BRA", "CHN", "FIN", "IRL", "JPN", "NOR", "SWE", "USA")
FIXTURES_FILES = ("fixtures.csv", "new_league_fixtures.csv")
FIRST_SEASON = 1993


def season_folder(year: int) -> str:
    """`1516` for the season that began in 2015."""
    return f"{year % 100:02}{(year + 1) % 100:02}"


def is_site_file(path: PurePath) -> bool:
    return path.stem in LEAGUES or path.name in FIXTURES_FILES


def league_code(text: str) -> str | None:
    """The league with this code or name, or a country's top one. A name may follow its country."""

    def plain(words: str) -> str:
        return re.sub(r"\W|_", "", normalize("NFKD", words.casefold()))

    for code, (country, *_, names) in LEAGUES.items():
        if plain(text) in map(plain, [code, country, *names, *(country + name for name in names)]):
            return code
    return None


def league_name(code: str) -> str:
    """Like "E0 Premier League". A league that is not the site's has only its own name."""
    return f"{code} {LEAGUES[code].names[0]}" if code in LEAGUES else code

"""What the columns of a list of bets mean."""

import re

from backtester.datasets.parsing.header.columns import FIELDS, named_columns
from backtester.datasets.parsing.header.headings import squash
from backtester.datasets.reading import Renames

# Each field's usual names, squashed, with the likeliest first.
_SPELLINGS = {
    "match_date": "matchdate eventdate gamedate fixturedate kickoffdate kickoff starttime",
    "date": "date datetime betdate",
    "placed": "placed dateplaced placeddate betplaced placedat timeplaced",
    "settled": "settled settleddate datesettled settledat",
    "home": " ".join(name for name in FIELDS["home"] if name != "ht"),
    "away": " ".join(name for name in FIELDS["away"] if name != "at"),
    "event": "event match fixture game eventname matchname teams matchup",
    "selection": "selection pick tip selectionname runner bet prediction beton",
    "market": "market marketname markettype betmarket",
    "side": "side backlay backorlay bl type bidtype",
    "kind": "bettype wagertype type",
    "line": "line",
    "handicap": "handicap hcp hcap ah spread asianhandicap",
    "odds": "oddstaken pricetaken avgpricematched pricematched oddsmatched odds price decimalodds "
    "odd myodds",
    "backers_stake": "backersstake laystake",
    "stake": "stake amount staked stakeamount betamount wager weight units unit points size",
    "liability": "liability",
    "commission": "commission commissionrate comm",
    "bookmaker": "bookmaker bookie sportsbook book exchange",
    "result": "result status outcome wl winloss wonlost betresult betstatus",
    "profit": "profit pl pnl profitloss profitandloss netprofit net pandl",
    "returns": "returns return payout returned",
    "exit_odds": "exitodds",
    "probability": "probability prob",
    "system": "system strategy tipster",
    "sport": "sport",
    "id": "betid id betref reference ref betreference",
    "free_bet": "freebet",
    "each_way": "eachway ew",
    "in_play": "inplay live",
}
BET_FIELDS = {field: names.split() for field, names in _SPELLINGS.items()}
DATES = ("match_date", "settled", "date", "placed")  # the nearest to the match first
DATES_IN_TURN = ("placed", "date", "match_date", "settled")
_UNIT = re.compile(r"\s*(\(.{1,6}\)|\b(GBP|EUR|USD))$")
# The surest first: a name may have a capital V or a dash in it.
_BETWEEN_TEAMS = list(map(re.compile, (r" (?:v|(?i:vs|versus))\.? ", " x ", " [-–—] ", " [VX] ")))


def find_bet_fields(header: list[str], chosen: Renames) -> dict[str, int]:
    bare = tuple((field, _UNIT.sub("", name)) for field, name in chosen)
    names = named_columns(tuple(_UNIT.sub("", name) for name in header), bare)
    fields = {field: names[squash(field)] for field, _ in chosen if squash(field) in names}
    for field, spellings in BET_FIELDS.items():
        for name in spellings:
            if name in names and names[name] not in fields.values():
                fields.setdefault(field, names[name])
    return fields


def lacks_for_bets(header: list[str], chosen: Renames) -> list[str]:
    """What a row lacks to head a list of bets."""
    fields = find_bet_fields(header, chosen).keys()
    needs = {
        "the date (--column date=NAME)": not fields.isdisjoint(DATES),
        "the match (--column event=NAME, or home=NAME and away=NAME)": "event" in fields
        or {"home", "away"} <= fields,
        "the selection (--column selection=NAME)": "selection" in fields,
    }
    return [words for words, met in needs.items() if not met]


def split_event(text: str) -> tuple[str, str]:
    """The two sides of "A v B". Any other event is all in the first."""
    for between in _BETWEEN_TEAMS:
        if len(sides := between.split(text, maxsplit=1)) == 2:
            return sides[0], sides[1]
    return text, ""

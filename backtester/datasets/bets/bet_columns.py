"""What the columns of a list of bets mean."""

import re

from backtester.datasets.parsing.header.columns import FIELDS, named_columns
from backtester.datasets.parsing.headings import squash
from backtester.datasets.reading import Renames

# Each field's usual names, squashed, with the likeliest first.
_SPELLINGS = {
    "match_date": "matchdate eventdate gamedate fixturedate kickoffdate kickoff starttime "
    "commencetime",
    "date": "date datetime betdate timestamp",
    "placed": "placed dateplaced placeddate betplaced placedat placedon timeplaced accepted",
    "settled": "settled settleddate datesettled settledat",
    "time": "timeplaced placedtime bettime time",
    "home": " ".join(name for name in FIELDS["home"] if name != "ht"),
    "away": " ".join(name for name in FIELDS["away"] if name != "at"),
    "event": "event match fixture game eventname matchname teams matchup",
    "selection": "selection pick tip selectionname runner bet prediction beton",
    "market": "market marketname markettype betmarket mercado mercato markt marché",
    "side": "side backlay backorlay bl type bidtype position",
    "kind": "bettype wagertype type",
    "line": "line",
    "handicap": "handicap hcp hcap ah spread asianhandicap",
    "odds": "oddstaken pricetaken avgpricematched pricematched oddsmatched odds price decimalodds "
    "oddsdecimal betodds americanodds oddsamerican odd myodds",
    "backers_stake": "backersstake laystake",
    "stake": "stake amount staked stakeamount betamount wager risk risked stakeunits weight "
    "units unit points size",
    "liability": "liability",
    "commission": "commission commissionrate comm",
    "bookmaker": "bookmaker bookie sportsbook book exchange",
    "result": "result status outcome wl winloss wonlost betresult betstatus",
    "profit": "profit pl pnl profitloss profitandloss netprofit netpl netpnl net pandl profitunits "
    "plunits pnlunits",
    "returns": "actualreturn actualreturns returns return payout returned",
    "exit_odds": "exitodds",
    "stated": "stated ending",
    "probability": "probability prob",
    "system": "system strategy tipster",
    "sport": "sport",
    "league": "league competition tournament",
    "id": "betid betref betreference slipid betslipid ticketid wagerid betno betnumber reference "
    "ref id",
    "free_bet": "freebet isfreebet",
    "each_way": "eachway ew",
    "in_play": "inplay live islive",
    "ignored": "",
}
BET_FIELDS = {field: names.split() for field, names in _SPELLINGS.items()}
DATES = ("match_date", "settled", "date", "placed")  # the nearest to the match first
STAKES = ("stake", "backers_stake", "liability")
MONEY = (*STAKES, "profit", "returns")
_UNIT = re.compile(r"\s*(\(.{1,6}\)|\b(GBP|EUR|USD))$")
# The surest first: a name may have a capital V or a dash in it.
_BETWEEN_TEAMS = list(map(re.compile, (r" (?:v|(?i:vs|versus))\.? ", " x ", " [-–—] ", " [VX] ")))
_AWAY_AT_HOME = re.compile(r" (?:@|at) (?=[^\W\d]|\d+\.? ?[^\W\d])")


def find_bet_fields(header: list[str], chosen: Renames) -> dict[str, int]:
    bare = tuple((field, _UNIT.sub("", name)) for field, name in chosen)
    headings = tuple(_UNIT.sub("", name) for name in header)
    names = named_columns(headings, bare)
    fields = {field: names[squash(field)] for field, _ in chosen if squash(field) in names}
    # "Stake %" and "Return (%)" are no money, though their names squash to those of money.
    amounts = {squash(h): n for n, h in reversed(list(enumerate(headings))) if "%" not in header[n]}
    for field, spellings in BET_FIELDS.items():
        columns = amounts if field in MONEY else names
        for name in spellings:
            if name in columns and columns[name] not in fields.values():
                fields.setdefault(field, columns[name])
    return fields


def lacking_headings(header: list[str], chosen: Renames) -> list[str]:
    """Those that a user named, and that the header does not have."""
    names = {squash(_UNIT.sub("", heading)) for heading in header}
    return [heading for _, heading in chosen if squash(_UNIT.sub("", heading)) not in names]


def stakes_in_per_cent(header: list[str]) -> str | None:
    """The heading of a column of stakes as shares of a bank, if there is one."""
    names = {*BET_FIELDS["stake"], *BET_FIELDS["liability"]}
    return next((h for h in header if "%" in h and squash(_UNIT.sub("", h)) in names), None)


def lacks_for_bets(header: list[str], chosen: Renames) -> list[str]:
    """What a row lacks to head a list of bets. A list of their profits needs no selections."""
    fields = find_bet_fields(header, chosen).keys()
    has_profits = not fields.isdisjoint(("profit", "returns"))
    needs = {
        "the date (--column date=NAME)": not fields.isdisjoint(DATES),
        "the match (--column event=NAME, or home=NAME and away=NAME)": "event" in fields
        or {"home", "away"} <= fields,
        "the selection (--column selection=NAME)": "selection" in fields or has_profits,
    }
    if not all(needs.values()):  # so that one more try can name everything
        needs["any price (--column odds=NAME)"] = "odds" in fields
        needs["any stake (--column stake=NAME)"] = not fields.isdisjoint(STAKES)
    return [words for words, met in needs.items() if not met]


def split_event(text: str) -> tuple[str, str]:
    """The home and away sides of "A v B" or "B @ A". Any other event is all in the first."""
    for between in _BETWEEN_TEAMS:
        if len(sides := between.split(text, maxsplit=1)) == 2:
            return sides[0], sides[1]
    if len(sides := _AWAY_AT_HOME.split(text, maxsplit=1)) == 2:
        return sides[1], sides[0]
    return text, ""

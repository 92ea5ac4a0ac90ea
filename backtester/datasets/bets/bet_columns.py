"""What the columns of a list of bets mean."""

import re

from backtester.datasets.bets.slip_words import understood, with_sides
from backtester.datasets.parsing.formats.tables import TextTable
from backtester.datasets.parsing.header.candidates import Candidates, mostly
from backtester.datasets.parsing.header.columns import FIELDS, named_columns
from backtester.datasets.parsing.header.suggestions import for_keys, unread
from backtester.datasets.parsing.headings import squash
from backtester.datasets.parsing.reshaping import texts
from backtester.datasets.parsing.values.numbers import typed_price
from backtester.datasets.parsing.values.team_names import split_event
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
    "event": " ".join(FIELDS["event"]),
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


def for_bets(table: TextTable, chosen: Renames) -> list[Candidates]:
    """The columns that could hold what a list of bets lacks."""
    fields = find_bet_fields(table.header, chosen)
    dated = next(({"date": fields[name]} for name in DATES if name in fields), {})
    found = for_keys(table, fields | dated, kickoffs=False)
    known = fields | {
        k: n for e in found if e.sure for k, n in zip(e.names, e.columns, strict=True)
    }
    free = unread(table, [*fields.values(), *(n for each in found for n in each.columns)])
    amounts = [
        n for n in free if mostly(lambda text: typed_price(text.strip("£$€ ")) > 0, table, n)
    ]
    if "selection" not in fields:
        named = [texts(table, known[name]) for name in ("home", "away", "event") if name in known]
        events = [" v ".join(row) for row in zip(*named, strict=True)] or [""] * len(table)
        picks = [n for n in free if n not in amounts and _are_selections(texts(table, n), events)]
        found.append(Candidates(("selection",), picks))
    # No value tells a stake from a row's number, and only its fractions a price from a stake.
    prices = [n for n in amounts if _are_prices(texts(table, n))]
    if "odds" not in fields:
        found.append(Candidates(("odds",), prices, len(amounts) < 2 and "stake" not in fields))
    if fields.keys().isdisjoint(STAKES):
        found.append(Candidates(("stake",), [n for n in amounts if [n] != prices], True))
    return found


def _are_selections(cells: list[str], events: list[str]) -> bool:
    sides = ([[team or "?"] for team in split_event(event)] for event in events)
    read = [understood(with_sides(cell, *teams)) for cell, teams in zip(cells, sides, strict=True)]
    return read.count(None) < len(read) / 2


def _are_prices(cells: list[str]) -> bool:
    values = [typed_price(cell) for cell in cells if cell]
    return all(value > 1 for value in values) and any(value % 1 for value in values)

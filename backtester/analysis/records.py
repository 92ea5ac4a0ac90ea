"""The record of a run: its bets and its forecasts, as tables that stand without the matches."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from backtester.analysis.best_prices import AVERAGE_PROFIT, best_price_columns
from backtester.analysis.ledger import Ledger
from backtester.engine.decision_columns import NO_ANSWER, ForecastColumns
from backtester.engine.orders import (
    OTHER_MARKET,
    STATED,
    Legs,
    Orders,
    OtherEvent,
    SharedLegs,
    Staked,
    is_charged,
)
from backtester.market.arrays import (
    Array,
    Bools,
    Floats,
    Ints,
    Times,
    firsts,
    gather,
    group_numbers,
)
from backtester.market.books import NO_TIME, Book
from backtester.market.chances import Chances
from backtester.market.clock import pricing_days
from backtester.market.market import Market
from backtester.market.matches import TEXT_COLUMNS
from backtester.market.offers import BENCHMARK, Offers
from backtester.market.rows import Made, Rows, Shared, compact
from backtester.market.selections import (
    CODES,
    DUTCH,
    MARKET_OF,
    MARKETS,
    MULTIPLE,
    NAMES,
    SIDES,
    by_code,
    shares_by_result,
)
from backtester.market.settlement import risk_odds, shares_won
from backtester.market.sources import AVERAGE, SHARP
from backtester.market.table import Table

_MONEY = ("stake", "profit", "cash")
OWN_WORD = "stated"  # recorded as the bookmaker of a bet that brought its own price
UNKNOWN = "unknown"  # the league and season of an event that the data lacks
OTHER = "other"  # the market and selection of a bet whose kind we do not understand
SELECTION_NAMES, ANSWER_NAMES = (*NAMES, MULTIPLE, OTHER, DUTCH), (*NAMES, "")
LEG_NAMES = {"market": (*MARKETS, MULTIPLE, OTHER), "selection": SELECTION_NAMES, "side": SIDES}


def about_matches(
    offers: Offers, row: Ints, columns: dict[str, Array], **names: tuple[str, ...]
) -> Table:
    """The given columns, between those that say which match each row is and how it ended."""
    matches = offers.matches
    seasons, season = matches.seasons()
    texts = matches.texts.take(row)
    goals = [g[row] for g in (matches.home_goals, matches.away_goals)]
    if not np.isnan(goals[0]).any():
        goals = [g.astype(np.int16) for g in goals]
    return Table(
        {
            "date": matches.kickoff[row].astype("datetime64[D]").astype("datetime64[s]"),
            "league": matches.league[row],
            "season": season[row],
            "home": matches.home[row],
            "away": matches.away[row],
            **texts.columns,
            **columns,
            "home_goals": goals[0],
            "away_goals": goals[1],
            "offered": offers.clock.offered[row],
            "match": row.astype(np.int32),
        },
        {"league": matches.leagues, "season": seasons, "home": matches.teams}
        | {"away": matches.teams, **texts.names, **names},
    )


def bookmakers(offers: Offers, takers: Ints) -> tuple[Ints, tuple[str, ...]]:
    """Who took each leg, as indexes into names. A split stake may have gone to two, like A+B."""
    names = (*offers.takers, OWN_WORD)
    first, second = np.where(takers == STATED, len(names) - 1, takers).astype(np.int32).T
    pair = first * len(names) + second
    used = np.bincount(pair) > 0
    pairs = (divmod(each, len(names)) for each in np.flatnonzero(used).tolist())
    joined = tuple(names[a] if a == b else f"{names[a]}+{names[b]}" for a, b in pairs)
    return (used.cumsum(dtype=np.int16) - 1)[pair], joined


def closing_probabilities(offers: Offers, row: Ints, selection: Ints, line: Floats) -> Floats:
    """The closing benchmark's chance of each selection at its line, where that came later."""
    if offers.closing:  # the closing line cannot judge itself
        return np.full(len(row), np.nan)
    chances = offers.chances(BENCHMARK, "closing").of(row, selection, line)
    for each, these in by_code(selection):
        rows = row[these]
        closed = _quote_times(offers.benchmark(each.market), rows, line[these])
        implied = ~offers.benchmark(each.market).priced[rows]
        if implied.any():
            results = offers.benchmark()
            closed[implied] = gather(results.times, results.main[rows[implied]], NO_TIME)
        chances[these[closed <= offers.price_times[rows]]] = np.nan
    return chances


def _quote_times(book: Book, row: Ints, line: Floats) -> Times:
    """Of each match's quote at a line, or else at its main one; NaT where that has none."""
    quote = book.find(row, line)
    return gather(book.times, np.where(quote < 0, book.main[row], quote), NO_TIME)


def _quoted(book: Book, row: Ints) -> Bools:
    """Whether the book has a price for every outcome, at each match's main line."""
    return ~np.isnan(gather(book.fair[:, 0], book.main[row]))


def _by_the_sharp(offers: Offers, legs: Legs, closed: Bools) -> Floats:
    """The margin-free chances of the sharp prices at the offer, to set beside the closing ones.

    Both come from a grid of scores or neither does. A bet at a stated price has no known moment.
    """
    sharp, books = np.full(len(legs), np.nan), offers.on_offer(SHARP)
    chances = offers.cached(_by_the_sharp, partial(Chances, books))
    judged = np.flatnonzero(closed & (legs.takers[:, 0] != STATED))
    for each, places in by_code(legs.selection[judged]):
        these = judged[places]
        ways = [(chances, these)]
        if shares_by_result(each) is None:
            rows = legs.row[these]
            quoted = _quoted(offers.benchmark(each.market), rows)
            both = quoted & _quoted(books(each.market), rows)
            ways = [(chances, these[both]), (chances.by_grid, these[~quoted])]
        for way, which in ways:
            sharp[which] = way.of(legs.row[which], legs.selection[which], legs.line[which])
    return sharp


def _by_the_average(offers: Offers, legs: Legs, closed: Bools) -> Floats:
    """The margin-free chances of the average prices at the offer, or else of the run's own.

    Where the closing chance can only come from a grid of scores, so does this one. The grid's own
    errors would otherwise pass for a move of the market.
    """
    average = legs.market_probability.copy()
    source = None if offers.source.codes == AVERAGE.codes else AVERAGE

    def improve(chances: Chances, which: Ints) -> None:
        found = chances.of(legs.row[which], legs.selection[which], legs.line[which])
        average[which] = np.where(np.isnan(found), average[which], found)

    if source:
        improve(offers.chances(source), np.arange(len(legs)))
    for each, these in by_code(legs.selection):
        quoted = _quoted(offers.benchmark(each.market), legs.row[these])
        if len(implied := these[closed[these] & ~quoted]):
            improve(offers.chances(source).by_grid, implied)
    return average


def leg_columns(
    legs: Legs, money: dict[str, Array], bookmaker: Ints, average: Floats, closing: Floats
) -> dict[str, Array]:
    """A table's columns of the legs' terms. `average` and `closing` are their probabilities."""
    columns: dict[str, Array] = {
        "market": MARKET_OF[legs.selection],
        "selection": legs.selection,
        "line": legs.line,
        "side": legs.lay.astype(np.int8),
        "odds": legs.odds,
        "exit_odds": legs.exit_odds,
        **money,
        "bookmaker": bookmaker,
        "commission": legs.commission,
        "probability": legs.probability,
        "market_probability": legs.market_probability,
        "average_probability": average,
        "closing_probability": closing,
        "share": legs.share,
        "stated": (stated := legs.stated),
    }
    if stated.any():
        for name in ("average_probability", "closing_probability"):
            columns[name] = np.where(stated, np.nan, columns[name])
        for name in ("market", "selection"):
            other = LEG_NAMES[name].index(OTHER)
            columns[name] = np.where(legs.market >= OTHER_MARKET, other, columns[name])
    return columns


def _leg_table(
    offers: Offers, legs: Legs, money: dict[str, Array], events: Sequence[OtherEvent]
) -> Table:
    rows = legs.row
    if events:  # their stated bets read no price, so any match can stand in until the end
        legs = replace(legs, row=np.minimum(rows, len(offers.matches) - 1))
    bookmaker, names = bookmakers(offers, legs.takers)
    closing = closing_probabilities(offers, legs.row, legs.selection, legs.line)
    average = _by_the_average(offers, legs, ~np.isnan(closing))
    columns = leg_columns(legs, money, bookmaker, average, closing)
    columns["sharp_probability"] = _by_the_sharp(offers, legs, ~np.isnan(closing))
    table = about_matches(offers, legs.row, columns, **LEG_NAMES, bookmaker=names)
    return _with_events(table, rows, len(offers.matches), events) if events else table


def _with_events(table: Table, rows: Ints, first: int, events: Sequence[OtherEvent]) -> Table:
    """The table, where rows from `first` on are those events and not matches."""
    other, event = rows >= first, np.maximum(rows - first, 0)
    sides = (team for each in events for team in (each.home, each.away))
    teams = {team: n for n, team in enumerate(dict.fromkeys((*table.names["home"], *sides)))}
    days = np.array([each.date for each in events], "datetime64[D]")[event]
    unknown = table.select(["league", "season", *TEXT_COLUMNS]).names
    theirs: dict[str, Array | float] = {
        "date": days,
        **{name: len(table.names[name]) for name in unknown},
        "home": np.array([teams[each.home] for each in events])[event],
        "away": np.array([teams[each.away] for each in events])[event],
        "home_goals": np.nan,
        "away_goals": np.nan,
        "offered": pricing_days(days),
        "match": rows,
    }
    columns = {name: np.where(other, values, table[name]) for name, values in theirs.items()}
    names = {name: (*table.names[name], UNKNOWN) for name in unknown}
    names |= dict.fromkeys(("home", "away"), tuple(teams))
    return Table({**table.columns, **columns}, {**table.names, **names})


def bet_table(
    offers: Offers,
    ledger: Staked,
    strategies: tuple[str, ...] = (),
    events: Sequence[OtherEvent] = (),
) -> Ledger:
    """A row for each settled bet, which says whose it is if it may be any of several."""
    bets, money = ledger.bets, {name: getattr(ledger, name) for name in _MONEY}
    if (void := bets.void).any():
        bets, money = bets.take(~void), {name: amounts[~void] for name, amounts in money.items()}
    if bets.are_singles and (origin := bets.legs.origin) and not strategies:
        return _rows_of_shared(offers, bets, money, *origin)
    if not bets.are_singles:
        money = {name: amounts[bets.owner] for name, amounts in money.items()}
    table = table_of_bets(bets, _leg_table(offers, bets.legs, money, events), strategies)
    if not offers.source.takes_best:
        return table
    return table.adding(best_price_columns(offers, bets, table["stake"]))


def _rows_of_shared(
    offers: Offers, bets: Orders, money: dict[str, Array], legs: SharedLegs, places: Ints
) -> Ledger:
    """A rule's ledger: some rows of the table of all its candidates, with its own money."""
    shared = legs.cached(partial(_shared_table, offers), _shared_table)
    own: dict[str, Made] = {name: compact(amounts) for name, amounts in money.items()}
    if bets.legs.has_own_probability:
        own["probability"] = bets.legs.probability
    if offers.source.takes_best:
        own[AVERAGE_PROFIT] = lambda rows: rows["stake"] * rows.derived(_unit_at_average)
        if bets.legs.anywhere(is_charged):  # commission is netted over a run's own bets
            own |= best_price_columns(offers, bets, money["stake"])
    return Ledger(Rows(shared, places, own), shared.table.names)


def _unit_at_average(shared: Table) -> Floats:
    return shared[AVERAGE_PROFIT]


def _shared_table(offers: Offers, legs: Legs) -> Shared:
    table = _leg_table(offers, legs, dict.fromkeys(_MONEY, np.broadcast_to(np.nan, len(legs))), ())
    # No ledger has a bet without a score, so the goals are whole numbers.
    more: dict[str, Array] = {
        n: np.nan_to_num(table[n]).astype(np.int16) for n in ("home_goals", "away_goals")
    }
    if offers.source.takes_best:
        units = np.ones(len(legs))
        more |= best_price_columns(
            offers, Orders(legs, np.arange(len(legs)), units, np.zeros(len(legs), np.int16)), units
        )
    return Shared(table.with_columns(more))


def table_of_bets(bets: Orders, legs: Table, strategies: tuple[str, ...]) -> Ledger:
    """From a table of their legs, in which each has its bet's stake, profit and cash."""
    whose = {"strategy": strategies} if strategies else {}
    names, owners = {**legs.names, **whose}, dict.fromkeys(whose, bets.strategy)
    if len(bets) == len(bets.legs):
        return Ledger({**legs.columns, **owners}, names)
    # A bet is dated by the last of its legs to be played.
    order = np.lexsort((-bets.legs.row, np.isnan(bets.legs.share), bets.owner))
    whole = _of_whole_bets(bets, legs)
    if bets.has_dutch:
        whole["bookmaker"], names["bookmaker"] = _every_bookmaker(bets, legs)
    columns = {
        name: np.where(bets.sizes > 1, whole[name], values).astype(values.dtype)
        if name in whole
        else values
        for name, values in legs.take(order[firsts(bets.owner)]).columns.items()
    }
    own = {n: values for n, values in legs.columns.items() if n not in _MONEY}
    if bets.has_dutch:
        own["part"] = bets.part
    return Ledger(columns | owners, names, Table(own | {"bet": bets.owner}, legs.names))


def _of_whole_bets(bets: Orders, legs: Table) -> dict[str, Array | float]:
    """The columns in which a bet differs from its last leg. A void leg drops out of them."""
    chances = [name for name in legs.columns if name.endswith("probability")]
    void, dutch = np.isnan(bets.legs.share), bets.is_dutch
    odds = np.where(void, 1, risk_odds(bets.legs.odds, bets.legs.lay))
    return {
        "market": np.where(dutch, legs["market"][bets.starts], len(MARKETS)),
        "selection": np.where(dutch, *map(SELECTION_NAMES.index, (DUTCH, MULTIPLE))),
        "line": np.where(dutch, legs["line"][bets.starts], np.nan),
        "side": SIDES.index("back"),
        "odds": np.where(dutch, bets.odds, bets.over_legs(np.multiply, odds)),
        "commission": bets.commission,
        **{n: bets.winning(np.where(void, 1, bets.legs.winning(legs[n]))) for n in chances},
        "share": np.sign(bets.per_unit()),
    }


def _every_bookmaker(bets: Orders, legs: Table) -> tuple[Ints, tuple[str, ...]]:
    """Who took each bet, as indexes into names. The legs of a dutch may be at several, like A+B."""
    names, of_legs = legs.names["bookmaker"], legs["bookmaker"]
    took = np.zeros((len(bets), len(names)), bool)
    took[bets.owner, of_legs] = True
    _, examples, which = np.unique(group_numbers(*took.T), return_index=True, return_inverse=True)
    return which, tuple("+".join(compress(names, took[bet])) for bet in examples)


def _at_lines(offers: Offers, row: Ints, selection: Ints, line: Floats) -> tuple[Floats, ...]:
    """Each selection's share won, its margin-free probability, and its line (NaN is the main)."""
    for each, these in by_code(selection):
        if each.market.lines:
            book, unstated = offers.book(each.market), these[np.isnan(line[these])]
            line[unstated] = gather(book.lines, book.main[row[unstated]])
    shares = shares_won(offers.matches, row, selection, line)
    return shares, offers.chances().of(row, selection, line), line


def _likeliest(answers: Iterable[Array], chances: Iterable[Floats]) -> tuple[Array, Floats]:
    """For each column, the first answer with the highest chance, and that chance or NaN."""
    pairs = zip(answers, chances, strict=True)
    likeliest, best = next(pairs)
    for answer, chance in pairs:
        likeliest, best = np.where(chance > best, answer, likeliest), np.maximum(best, chance)
    return likeliest, best


def _came_true(share: Floats, chance: Floats) -> Floats:
    """Whether the market's favourite won; NaN if it is void, or without the market's chance."""
    return np.where(np.isnan(chance + share), np.nan, share > 0)


def forecast_table(offers: Offers, row: Ints, forecasts: ForecastColumns) -> Table:
    """A row for each forecast that a result has answered. A push answers nothing."""
    pick, among, line = forecasts.pick, forecasts.among.T.copy(), forecasts.line.copy()
    shares, market = np.zeros((2, *among.shape))
    for place, answers in enumerate(among):
        asked = answers != NO_ANSWER
        shares[place, asked], market[place, asked], line[asked] = _at_lines(
            offers, row[asked], answers[asked], line[asked]
        )
    # Between equal prices the market's favourite must not depend on the order of the answers.
    in_order = (np.take_along_axis(each, among.argsort(axis=0), 0) for each in (shares, market))
    columns: dict[str, Array] = {
        "pick": pick,
        "right": ((among == pick) & (shares > 0)).any(axis=0),
        "market_right": _came_true(*_likeliest(*in_order)),
    }
    for place, answers in enumerate(among):
        columns[f"answer_{place + 1}"] = answers
        columns[f"probability_{place + 1}"] = forecasts.probabilities[:, place]
        columns[f"market_{place + 1}"] = market[place]
        columns[f"true_{place + 1}"] = shares[place] > 0
    if not np.isnan(line).all():
        columns["line"] = line
    answered = ~np.isnan(shares).any(axis=0) & shares.any(axis=0)
    names = dict.fromkeys(("pick", "answer_1", "answer_2", "answer_3"), ANSWER_NAMES)
    return about_matches(
        offers, row[answered], {n: v[answered] for n, v in columns.items()}, **names
    )


def _favourite_won(offers: Offers, market: Market, row: Ints, line: Floats) -> Floats:
    rivals = [np.full(len(row), CODES[name], np.int16) for name in market.outcomes]
    favourite, chance = _likeliest(
        rivals, (offers.chances().of(row, each, line) for each in rivals)
    )
    return _came_true(shares_won(offers.matches, row, favourite, line), chance)


def rule_accuracy(offers: Offers, bets: Orders) -> tuple[Array, Floats]:
    """For a strategy whose predictions are its legs: whether each came true, and the market's.

    The market answers the same question: which outcome of its market or, for a lay, whether.
    A dutch is one prediction, and the market says whether.
    """
    if bets.has_dutch:
        dutches, others = bets.take(bets.is_dutch & ~bets.void), bets.take(~bets.is_dutch)
        share = dutches.over_legs(np.maximum, dutches.legs.share)
        by_market = _says_whether(share, dutches.chance(dutches.legs.market_probability))
        right, market_right = rule_accuracy(offers, others)
        return np.append(right, share > 0), np.append(market_right, by_market)
    legs = bets.legs
    if not legs.origin and legs.stated.any():
        legs = legs.take(~legs.stated)
    work = offers.cached(_market_right, lambda: partial(_market_right, offers))
    return legs.share[~np.isnan(legs.share)] > 0, legs.each(work)


def _market_right(offers: Offers, legs: Legs) -> Floats:
    market_right = np.full(len(legs), np.nan)
    for each, these in by_code(legs.selection):
        market, rows = each.market, legs.row[these]
        if market.lines:
            market_right[these] = _favourite_won(offers, market, rows, legs.line[these])
        else:
            every = np.arange(len(offers.matches)), np.full(len(offers.matches), np.nan)
            make = partial(_favourite_won, offers, market, *every)
            market_right[these] = offers.cached((_favourite_won, market), make)[rows]
    if legs.lay.any():
        share, chance = legs.share[legs.lay], legs.market_probability[legs.lay]
        market_right[legs.lay] = _says_whether(share, 1 - chance)
    return market_right


def _says_whether(share: Floats, winning: Floats) -> Floats:
    """Whether the market was right about each bet, from its chance that the bet wins."""
    return _came_true(*_likeliest([share, -share], [winning, 1 - winning]))

"""What is said of columns that were not read, with the options that their values suggest.

Values only ever suggest: nothing is read until the user has named it.
"""

import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from operator import ne

from backtester.datasets.faults import Lack, Notice, first_few
from backtester.datasets.parsing.formats.tables import HeaderTest, NothingToRead, TextTable, shown
from backtester.datasets.parsing.header import candidates
from backtester.datasets.parsing.header.candidates import (
    GOALS,
    IN_LIST,
    SAMPLE,
    Candidates,
    is_event,
    mostly,
)
from backtester.datasets.parsing.header.columns import FIELDS, KEYS, Layout, layout
from backtester.datasets.parsing.headings import squash
from backtester.datasets.parsing.known_layout import OWN_LAYOUT
from backtester.datasets.parsing.reshaping import texts
from backtester.datasets.parsing.values.ending_words import Ending, ending
from backtester.datasets.reading import Renames
from backtester.errors import BacktestError
from backtester.market.markets.match_result import MATCH_RESULT

_PRICES = ("odds_home", "odds_draw", "odds_away")


def tables_or_advice(
    read: Callable[[HeaderTest, bool], list[TextTable]],
    lacks: Callable[[list[str], Renames], list[str]],
    propose: Callable[[TextTable, Renames], list[Candidates]],
    chosen: Renames,
) -> list[TextTable]:
    """The tables under a header that lacks nothing, or an error with the likely columns."""
    try:
        opened = any(IN_LIST.search(heading) for _, heading in chosen)
        return read(lambda row: lacks(row, chosen), opened)
    except NothingToRead as error:
        try:
            table = read(_lacks_headings, True)[0].where(slice(SAMPLE))
        except BacktestError:
            raise error from None
        raise NothingToRead(f"{error}{advice(table, propose(table, chosen))}") from None


def advice(table: TextTable, found: Iterable[Candidates]) -> str:
    """The options that are sure, and then those that the user must choose, with sample values."""
    options, choices = [], ""
    for each in found:
        # The first of a list may be the home side in one record, and the away side in the next.
        if each.sure and not any(IN_LIST.search(table.header[n]) for n in each.columns):
            pairs = zip(each.names, each.columns, strict=True)
            options += [f"{name}={shown(table.header[n])}" for name, n in pairs]
        elif each.columns:
            samples = (f"{shown(table.header[n])} ({_samples(table, n)})" for n in each.columns)
            choices += f"\nFor {_unnamed(each.names)}, choose from: {first_few(list(samples))}."
    pasted = " ".join(f"--column {shlex.quote(option)}" for option in options)
    return f" By their values, try:\n  {pasted}{choices}" if options else choices


def for_keys(
    table: TextTable, fields: Mapping[str, int], kickoffs: bool = True
) -> list[Candidates]:
    """For the date and the teams, where `fields` lacks them. A bet's date is no kick-off."""
    fields = _without_false_event(table, fields)
    free = unread(table, fields.values())
    dates = candidates.date_columns(table, unread(table, [fields.get("odds_time")]))
    given = {side: fields[side] for side in ("home", "away") if side in fields}
    found, teams = [], _teams(fields)
    if not teams:
        others = [n for n in free if n not in dates]
        outside_lists = [n for n in others if not IN_LIST.search(table.header[n])]
        for columns in (outside_lists, others):
            each = candidates.team_columns(table, columns, given, dates if kickoffs else [])
            if each.columns:
                break
        found = [each]
        teams = [*given.values(), *each.columns] if each.sure else []
    if "date" not in fields:
        fitting = [n for n in dates if not kickoffs or candidates.fits_matches(table, n, teams)]
        found.insert(0, Candidates(("date",), fitting or dates, not fitting))
    return found


def _without_false_event(table: TextTable, fields: Mapping[str, int]) -> Mapping[str, int]:
    """A column headed `match` or `event` may only number them."""
    if "event" in fields and not mostly(is_event, table, fields["event"]):
        return {name: n for name, n in fields.items() if name != "event"}
    return fields


def _teams(fields: Mapping[str, int]) -> list[int]:
    names = ("home", "away") if {"home", "away"} <= fields.keys() else ("event",)
    return [fields[name] for name in names if name in fields]


def for_matches(table: TextTable, chosen: Renames) -> list[Candidates]:
    found = layout(tuple(table.header), chosen)
    keys = for_keys(table, found.fields)
    if not all(each.columns for each in keys):
        return []
    if "date" in found.fields and "date" not in dict(chosen):
        keys += _doubted_date(table, found)
    free = unread(table, found.used.union(*(each.columns for each in keys)))
    if found.fields.keys().isdisjoint({*GOALS, "score"}):
        keys += candidates.score_columns(table, free)
    keys += _statuses(table, found, free)
    return keys if found.prices else keys + one_book(candidates.books(table, free))


def _statuses(table: TextTable, found: Layout, free: list[int]) -> list[Candidates]:
    """Unread columns which say that some match was not played out in normal time."""
    columns = [
        n
        for n in ([] if "status" in found.fields else free)
        if mostly(lambda text: ending(text) >= Ending.NORMAL, table, n)
        and any(len(text) > 1 and ending(text) > Ending.NORMAL for text in table.distinct(n)[0])
    ]
    return [Candidates(("status",), columns)] if columns else []


def one_book(books: Iterable[Candidates]) -> list[Candidates]:
    found = list(books)
    columns = [n for book in found for n in book.columns]
    return [book._replace(columns=columns) for book in found[:1]]


def check_headings(table: TextTable, chosen: Renames) -> None:
    """Ask about a date or teams that only a heading named, where the values point elsewhere."""
    found, named = layout(tuple(table.header), chosen), dict(chosen)
    if found.site or found.known.names or found.known.reshape or "date" not in found.fields:
        return  # its source is known
    table = table.where(slice(SAMPLE))
    fields = _without_false_event(table, found.fields)
    if len(table) and not _teams(fields):
        said = f"{table.name} has no column for the home team, or none for the away team."
        fix = advice(table, for_matches(table, chosen)) or _to_name(("home", "away"))
        raise NothingToRead(said + fix)
    doubts = [] if "date" in named else _doubted_date(table, found)
    if named.keys().isdisjoint(("home", "away")) and "event" not in fields:
        doubts += _doubted_teams(table, found)
    if doubts:
        what = " and ".join("date" if "date" in each.names else "teams" for each in doubts)
        said = f"{table.name}: the headings and the values disagree on the {what} of its matches."
        raise BacktestError(said + advice(table, doubts))


def _doubted_date(table: TextTable, found: Layout) -> list[Candidates]:
    date, teams = found.fields["date"], _teams(found.fields)
    vague = squash(table.header[date]) == "timestamp"
    others = candidates.date_columns(table, unread(table, found.used - {found.fields.get("time")}))
    if not (others or vague):
        return []
    ours, fits = candidates.days(table, date), candidates.fits_matches(table, date, teams)
    rivals = [
        n
        for n in others
        if (vague or not fits or squash(table.header[n]) in {*FIELDS["date"]} - {"timestamp"})
        and sum(map(ne, ours, candidates.days(table, n))) > len(ours) / 2
        and candidates.fits_matches(table, n, teams)
    ]
    return [Candidates(("date",), [*rivals, date], True)] if rivals or (vague and not fits) else []


def _doubted_teams(table: TextTable, found: Layout) -> list[Candidates]:
    teams = _teams(found.fields)
    if (
        mostly(str.isdigit, table, teams[0])
        or candidates.team_columns(table, teams, {}, []).columns
    ):
        return []
    rivals = candidates.team_columns(table, unread(table, found.used), {}, [found.fields["date"]])
    if not mostly(candidates.is_name, table, teams[0]):
        return [rivals] if rivals.columns else []
    return [rivals._replace(columns=[*rivals.columns, *teams])] if rivals.sure else []


def column_notices(table: TextTable, found: Layout, scored: bool) -> Iterator[Notice]:
    free = unread(table, found.used)
    named = {n for n in free if candidates.SAYS_PRICE.search(found.names[n])}
    if found.site and (found.prices or not free) and not named:
        return
    own = found.known is OWN_LAYOUT
    if scored and own and (statuses := _statuses(table, found, free)):
        said = f"{table.name} seems to mark scores that are not final, but each counts as final."
        yield Notice(said + advice(table, statuses))
    table = table.where(slice(SAMPLE))
    if not scored and own and (free or "result" in found.fields):
        fix = advice(table, candidates.score_columns(table, free)) or _to_name(GOALS)
        lacking = f"{table.name} has no scores, so its matches count as not played yet."
        yield Notice(lacking + fix, Lack.SCORES)
    books = one_book(candidates.books(table, free))
    if not any(each.key.market == MATCH_RESULT.name for each in found.prices):
        lacking = f"{table.name} has no {'1X2 prices' if found.prices else 'prices'}."
        lack = None if found.prices else Lack.PRICES
        if books:
            yield Notice(lacking + advice(table, books), lack)
        elif free and own and not found.prices:
            fix = (
                f"{_to_name(_PRICES)} For a row for each price, {_unnamed(('selection', 'odds'))}."
            )
            yield Notice(f"{lacking}{fix} Not read: {_headings(table, free)}.", lack)
    if like_prices := sorted(
        named.union(found.price_names.keys() & free, *(book.columns for book in books))
    ):
        yield Notice(
            f"{table.name}: not read as prices: {_headings(table, like_prices)}. Their market is "
            "not one that we settle, a word of their names is unknown, or they lack an outcome or "
            "a line. To bet one, name it, as in --column ACME_odds_over_2.5=NAME."
        )


def unread(table: TextTable, used: Collection[int | None]) -> list[int]:
    return [n for n, heading in enumerate(table.header) if heading and n not in used]


def _headings(table: TextTable, columns: list[int]) -> str:
    return first_few([shown(table.header[n]) for n in columns])


def _samples(table: TextTable, column: int) -> str:
    return "; ".join(map(shown, [*filter(None, dict.fromkeys(texts(table, column)))][:2]))


def _unnamed(names: tuple[str, ...]) -> str:
    return " ".join(f"--column {name}=NAME" for name in names)


def _to_name(names: tuple[str, ...]) -> str:
    return f" To name their columns, pass {_unnamed(names)}."


def _lacks_headings(row: list[str]) -> list[str]:
    names = [cell for cell in row if cell]
    return (
        [] if len(names) >= len(KEYS) and not any(map(candidates.moment, names)) else ["headings"]
    )

"""The tables that say where a run wins: breakdowns, a grid, and what each condition does."""

from rich.text import Text

from backtester.analysis.breakdowns import Group
from backtester.analysis.records import OWN_WORD
from backtester.analysis.verdict import LEVEL, chance
from backtester.datasets.site_names import league_name
from backtester.market.selections import MULTIPLE
from backtester.reports.console import DASH, number, signed
from backtester.reports.report import Cell, Row, Section
from backtester.reports.sections import STRIKE_HEADERS, amount, roi_cells, strike_cells
from backtester.runs.breakdown_by import MONTH_OF_YEAR, By, listed
from backtester.runs.result import RunResult

_OF_WHOLE_BETS = ("season", "month", MONTH_OF_YEAR, "market", "selection", "side", "price")
_ON_STRIKE_RATES = "The intervals do not allow for picking one row out of many."


def by(result: RunResult, label: str, what: str, most_teams: int | None = None) -> Section:
    """A breakdown of the run's bets. With `most_teams`, only the best and worst teams."""
    rows: list[Row]
    asked = By.of(what)
    if rates := result.strikes_by(what):
        rows = [(_group_name(asked, name), *strike_cells(rate)) for name, rate in rates.items()]
        headers: tuple[str, ...] = STRIKE_HEADERS
        on_luck = _ON_STRIKE_RATES
    else:
        rows = [(_group_name(asked, g.name), *_group_cells(g)) for g in result.groups(what)]
        headers = ("Bets", "Wins", "Staked", "Profit", "ROI", "CLV", "Outlook")
        on_luck = _best(result, what, "row")
    said = _how_counted(result, [asked])
    if what == "team" and most_teams and len(rows) > most_teams:
        said.append(f"These are the best and worst of {len(rows):,}.")
        rows = rows[: most_teams // 2] + rows[-most_teams // 2 :]
    caption = " ".join([*said, on_luck]).strip()
    return Section(f"{label}, by {_in_words(asked)}", (_heading(asked), *headers), rows, caption)


def grid(result: RunResult, label: str, what: str) -> list[Section]:
    """Two things crossed, as one table, or as none if there are no bets."""
    down, across = listed(what)
    figures: dict[str, Cell]
    if rates := result.strikes_by(what):
        figures = {
            name: f"{number(rate.strike_rate, '.1%')} ({rate.strike_matches:,})"
            for name, rate in rates.items()
        }
        key, on_luck = "Each cell has the strike rate, and the matches in brackets.", ""
    else:
        figures = {group.name: _grid_cell(group) for group in result.groups(what)}
        key = "Each cell has the ROI, and the bets in brackets."
        on_luck = _best(result, what, "cell")
    crossed = result.grouping(what)
    cells: dict[str, dict[str, Cell]] = {}
    for name, figure in figures.items():
        row, column = crossed.cells[name]
        cells.setdefault(row, {})[column] = figure
    title = f"{label}, by {_in_words(down)} and {_in_words(across)}"
    caption = " ".join([key, *_how_counted(result, [down, across]), on_luck]).strip()
    rows: list[Row] = [
        (_group_name(down, row), *(its.get(column, DASH) for column in crossed.columns))
        for row, its in cells.items()
    ]
    headers = (_heading(down), *crossed.columns)
    return [Section(title, headers, rows, caption, is_grid=True)] if rows else []


def _grid_cell(group: Group) -> Text:
    roi = signed(group.roi, ".1%")
    return Text(f"{roi} ({group.bets:,})", roi.style)


def conditions(result: RunResult) -> Section:
    """A rule's figures without each of its conditions. Any other run's table has no rows."""
    rows: list[Row] = [
        (each.condition, number(each.bets, ","), signed(each.roi, ".1%"))
        for each in result.shown_conditions()
    ]
    caption = "" if result.level_table is None else "At level stakes."
    return Section("The rule without each condition", ("Without", "Bets", "ROI"), rows, caption)


def _in_words(asked: By) -> str:
    return "month of the year" if asked.name == MONTH_OF_YEAR else asked.name


def _heading(asked: By) -> str:
    """A feature keeps the spelling that a rule needs."""
    name = "month" if asked.name == MONTH_OF_YEAR else asked.name
    return name.capitalize() if name.isalpha() else name


def _how_counted(result: RunResult, asked: list[By]) -> list[str]:
    """Why the rows may add up to more than the run."""
    names = {each.name for each in asked}
    said = ["A bet counts for both teams."] if "team" in names else []
    bets = result.bet_table
    has_multiples = bets.leg_table and MULTIPLE in bets.readable("selection")
    if has_multiples and names - {*_OF_WHOLE_BETS, "strategy"}:
        said.append("A multiple counts in full wherever any of its legs falls.")
    return said


def _group_cells(group: Group) -> list[Cell]:
    counts = f"{group.bets:,}", f"{group.wins:,}", f"{group.staked:,.2f}"
    return [*counts, amount(group.profit), *roi_cells(group)]


def _group_name(asked: By, name: str) -> str:
    if asked.name == "league":
        return league_name(name)
    return "not given" if (asked.name, name) == ("bookmaker", OWN_WORD) else name


def _best(result: RunResult, what: str, part: str) -> str:
    if (best := result.best_group(what)) is None or best.profit <= 0:
        return ""
    answer = "more than luck gives" if best.p_value < LEVEL else "no more than luck gives"
    name = " with ".join(result.grouping(what).cells[best.name]) if part == "cell" else best.name
    part = part if result.level_table is None else f"{part} at level stakes"
    return (
        f"The best {part}, {name}, is {answer} among {best.among:,}: with no edge in any, the "
        f"chance of a best this good is {chance(best.p_value)}."
    )

"""Side tables: extra columns, aliases, and the reader that tips share."""

import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from backtester.datasets.loading import load
from backtester.datasets.parsing.values.team_names import read_aliases
from backtester.datasets.side_table import read_side_tables
from backtester.errors import BacktestError

EXAMPLES = Path(__file__).parents[2] / "datasets"
KEYS = "date,home,away"
FIRST, SECOND = "2022-08-13,Leeds,Hull", "2022-08-20,Hull,Leeds"


@pytest.fixture
def extras(write):
    def extras(*lines, **options):
        data = write(f"{KEYS},home_goals,away_goals", f"{FIRST},1,0", f"{SECOND},2,2")
        return load(data, extra=write(*lines, name="extra.csv"), **options)

    return extras


def test_the_example_files_fit_together():
    matches = load(
        EXAMPLES / "own_matches.csv",
        extra=EXAMPLES / "extra_columns.csv",
        aliases=EXAMPLES / "aliases.csv",
    )
    assert {name: extra.known for name, extra in matches.extras.items()} == {
        "home_missing": "at-offer",
        "away_missing": "at-offer",
        "lineup_rating": "at-kickoff",
        "attendance": "after",
    }
    assert not any(np.isnan(extra.values).any() for extra in matches.extras.values())


def test_values_join_by_date_and_teams_and_are_known_only_after(extras):
    matches = extras(
        f"{KEYS},Players Missing,note", f"{SECOND.upper()},3,fine", "2022-08-14,Leeds Utd,Hull,1,"
    )
    known = {name: extra.known for name, extra in matches.extras.items()}
    assert known == {"players_missing": "after", "note": "after"}
    np.testing.assert_equal(matches.extras["players_missing"].values, [np.nan, 3])
    assert (
        'line 3: Leeds Utd v Hull on 2022-08-14; no team is named "Leeds Utd"' in matches.notices[0]
    )


def test_a_named_option_beats_the_file_which_beats_a_blanket_option(extras):
    lines = f"{KEYS},a@after,b (at-kickoff),c,home_goals", f"{FIRST},1,2,3,1"
    matches = extras(*lines, known={"A": "at-kickoff", "*": "at-offer"})
    known = {name: extra.known for name, extra in matches.extras.items()}
    assert known == {"a": "at-kickoff", "b": "at-kickoff", "c": "at-offer"}


@pytest.mark.parametrize(
    ("column", "known"), [("known", None), ("votes_known", None), ("Posted", {"votes": "posted"})]
)
def test_each_row_may_state_its_time_and_a_bare_date_means_its_end(extras, column, known):
    matches = extras(
        f"{KEYS},votes,{column}",
        f"{FIRST},1,2022-08-11 18:00",
        f"{SECOND},2,2022-08-18",
        known=known,
    )
    assert list(matches.extras) == ["votes"]
    assert matches.extras["votes"].known.astype(str).tolist() == [
        "2022-08-11T18:00:00",
        "2022-08-19T00:00:00",
    ]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (("1,5", "1,234"), [1.5, 1.234]),
        (("12,345", "1,234,567"), [12345, 1234567]),
        (("1.234", "0,5"), [1234, 0.5]),
        (("55%", "−2"), [0.55, -2]),
        (("yes", "(3)"), [1, -3]),
    ],
)
def test_number_spellings(extras, cells, values):
    rows = [f'{key},"{cell}"' for key, cell in zip((FIRST, SECOND), cells, strict=True)]
    assert extras(f"{KEYS},x", *rows).extras["x"].values.tolist() == values


@pytest.mark.parametrize(
    ("lines", "known", "message"),
    [
        ([f"{KEYS},x", f'{FIRST},"1,234"'], None, "line 2.*thousands"),
        ([f"{KEYS},x", f"{FIRST},1", f"{SECOND},two"], None, 'line 3: "two"'),
        ([f"{KEYS},x", f"{FIRST},1", f"{FIRST},2"], None, "not the only x"),
        ([f"{KEYS},x,X", f"{FIRST},1,2"], None, "two columns"),
        ([f"{KEYS},x,known", f"{FIRST},1,"], None, "line 2.*Say when"),
        ([f"{KEYS},x,known", f"{FIRST},1,at-offer", f"{SECOND},1,after"], None, "every row"),
        ([f"{KEYS},votes", f"{FIRST},1"], {"vote": "at-offer"}, 'Did you mean "votes"'),
        ([f"{KEYS},x", f"{FIRST},1"], "at-ofer", 'Did you mean "at-offer"'),
        ([f"{KEYS},x", "2021-01-01,Leeds,Hull,1"], None, "did not meet"),
        ([f"{KEYS},x", "01/02/2021,Leeds,Hull,1"], None, "--date-order"),
        ([KEYS, FIRST], None, "no column of values"),
    ],
)
def test_extras_that_cannot_be_trusted_are_refused(extras, lines, known, message):
    with pytest.raises(BacktestError, match=message):
        extras(*lines, known=known)


def test_several_sources_fill_one_column_if_they_agree_on_its_time(write):
    data = write(f"{KEYS},hg,ag", f"{FIRST},1,0", f"{SECOND},2,2")
    frame = pd.DataFrame(
        {"date": ["2022-08-20"], "home": ["Hull"], "away": ["Leeds"], "x": [1.234]}
    )
    matches = load(data, extra=[write(f"{KEYS},x", f"{FIRST},5", name="a.csv"), frame])
    assert matches.extras["x"].values.tolist() == [5, 1.234]
    with pytest.raises(BacktestError, match="disagree on when"):
        load(data, extra=[write(f"{KEYS},x@at-offer", f"{FIRST},5", name="a.csv"), frame])


@pytest.mark.parametrize(
    "lines",
    [["alias,name", "Spurs,Tottenham"], ["Spurs;Tottenham"], ["Team,Alias", "Tottenham,Spurs"]],
)
def test_an_alias_file_may_have_a_header_or_none(write, lines):
    assert read_aliases(write(*lines))["spurs"] == "Tottenham"


def test_aliases_may_chain_but_not_loop_or_fork(write):
    assert read_aliases({"a": "B", "b": "C", "c": "C"}) == {"a": "C", "b": "C", "c": "C"}
    with pytest.raises(BacktestError, match="circle"):
        read_aliases({"a": "B", "b": "A"})
    with pytest.raises(BacktestError, match="both"):
        read_aliases(write("a,B", "a,C"))


def test_a_side_table_gives_keys_values_and_places(write):
    path = write(
        "My tips",
        "Date;Heim;Away;Pick;Odds",
        "13.08.2022;Leeds Utd;Hull; Home ;6/4",
        "20.08.2022;Hull;Leeds;x;2,5",
    )
    (table,) = read_side_tables(
        path, columns={"home": "Heim", "tip": "Pick"}, aliases={"Leeds Utd": "Leeds"}
    )
    assert table.match_keys()[0] == (datetime.date(2022, 8, 13), "leeds", "hull")
    assert table.texts(table.find("selection", "tip")) == ["Home", "x"]
    assert str(table.error(1, "tip", "is no selection.")) == f'{path}, line 4: "x" is no selection.'

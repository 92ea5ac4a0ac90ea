import csv
import json

import pytest
from typer.testing import CliRunner

from backtester.cli.app import build
from backtester.errors import BacktestError


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "a.csv").write_text(
        "Div,Date,HomeTeam,AwayTeam,FTHG,FTAG,HS,AS,B365H,B365D,B365A,PSCH,PSCD,PSCA\n"
        "=[bold],13/08/21,A,B,1,0,9,4,2,3.4,3.6,2,3.5,4\n"
        "=[bold],20/08/21,B,A,1,0,9,4,2,3.4,3.6,2,3.5,0\n"
        "=[bold],13/08/22,A,B,,,,,2,3.4,3.6\n"
    )
    return path


def data(*arguments):
    return (
        CliRunner()
        .invoke(build("data"), ["data", *map(str, arguments)], catch_exceptions=False)
        .stdout
    )


def test_it_shows_each_seasons_prices_and_statistics(path):
    shown = " ".join(data("--data", path).split())
    assert "2 matches and 1 not played" in shown
    assert "=[bold]: 2021-08-13 to 2022-08-13" in shown
    assert "2021/22 2 avg max B365 avg* max* PS* shots" in shown
    assert "Unusable quotes dropped: 1" in shown
    assert "line 3" not in shown


def test_what_was_dropped_is_listed_on_request(path):
    assert f"{path}, line 3: PSCH 2, PSCD 3.5, PSCA 0." in data("--data", path, "--dropped")


def test_json_and_csv_hold_the_same_counts(path):
    report = json.loads(data("--data", path, "--format", "json", "--seasons", "2021"))
    (season,) = report["seasons"]
    assert (season["played"], season["statistics"]) == (2, {"shots": 2})
    assert {"source": "PS", "market": "1x2", "closing": True, "matches": 1} in season["quotes"]
    assert report["dropped"][0]["kind"] == "quote"
    rows = list(csv.DictReader(data("--data", path, "--format", "csv").splitlines()))
    assert [(row["league"], row["played"]) for row in rows] == [
        ("'=[bold]", "2"),
        ("'=[bold]", "0"),
    ]


def test_seasons_that_the_data_lacks_are_refused(path):
    with pytest.raises(BacktestError, match="from 2021/22 to 2022/23"):
        data("--data", path, "--seasons", "1999")


def test_the_simulated_league_is_labelled_and_fits_80_columns():
    shown = data("--demo")
    assert "simulated" in shown
    assert max(map(len, shown.splitlines())) <= 80

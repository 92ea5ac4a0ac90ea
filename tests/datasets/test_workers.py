"""A load gives the same matches, faults and errors, whichever core reads each file."""

import pandas as pd
import pytest

from backtester import processes
from backtester.datasets import cache, file_parts
from backtester.datasets.loading import load, read_dataset
from backtester.errors import BacktestError

SITE = "Div,Date,HomeTeam,AwayTeam,FTHG,FTAG,B365H,B365D,B365A"


@pytest.fixture(autouse=True)
def no_cache(monkeypatch):
    monkeypatch.setattr(cache, "recall", lambda entry: None)


def seasons(write, count):
    return [
        write(SITE, f"E0,13/08/{year:02},A,B,1,0,2,3.4,3.6", name=f"data/{year:02}.csv")
        for year in range(count)
    ]


def test_workers_give_the_same_matches_and_faults_in_order(write, contents, use_workers):
    folder = seasons(write, 20)[0].parent
    write("<html>", name="data/03-page.csv")
    write("PK\x03\x04", name="data/05-damaged.zip")
    write(SITE, "E0,31/02/07,A,B,1,0,2,3.4,3.6", name="data/07-misdated.csv")
    frame = pd.DataFrame({"date": ["2024-08-13"], "home": ["A"], "away": ["B"], "score": ["1-0"]})
    alone = read_dataset([folder, frame])
    use_workers()
    shared = read_dataset([folder, frame])
    assert len(shared.matches) == 21
    assert contents(shared.matches) == contents(alone.matches)
    assert (shared.faults, shared.matches.notices) == (alone.faults, alone.matches.notices)
    assert [fault.place[len(str(folder)) + 1 :][:2] for fault in shared.faults] == [
        "03",
        "05",
        "07",
    ]


@pytest.mark.parametrize("workers", [False, True])
@pytest.mark.parametrize("later", ["<html>", "PK\x03\x04"], ids=["no table", "damaged"])
def test_the_first_bad_file_gives_the_error(write, use_workers, workers, later):
    if workers:
        use_workers()
    first = write(SITE, "E0,31/02/07,A,B,1,0,2,3.4,3.6", name="a.csv")
    with pytest.raises(BacktestError, match=r'a.csv, line 2: "31/02/07" is not a date'):
        load([first, write(later, name="b.csv")])


def test_a_short_load_and_a_single_large_file_start_no_workers(write, monkeypatch):
    monkeypatch.setattr(processes, "cores", lambda: pytest.fail("Workers were sought."))
    monkeypatch.setattr(processes, "_SECONDS_BEFORE_WORKERS", 600)
    monkeypatch.setattr(file_parts, "BATCH_BYTES", 1)
    paths = seasons(write, 3)
    assert len(load(paths)) == 3
    monkeypatch.setattr(file_parts, "_LONG_LOAD", 1)
    assert len(load(paths[0])) == 1

"""A study is resumed only while everything that its tasks read is as it was."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import pytest

from backtester import run, simulate, sweep
from backtester.studies import checkpoints
from backtester.studies.workers import map_tasks


def from_text(folder, task):
    with (folder / "log").open("a") as log:
        log.write("What is only written does not count.")
    return (folder / "value").read_text()


def from_optional_file(folder, task):
    with suppress(FileNotFoundError):
        return (folder / "new").read_text()


def from_listing(folder, task):
    return len(list(folder.glob("n*")))


def from_database(folder, task):
    with closing(sqlite3.connect(folder / "db")) as database:
        return database.execute("PRAGMA user_version").fetchone()


def fill(folder, value):
    (folder / "value").write_text(str(value))
    with closing(sqlite3.connect(folder / "db")) as database:
        database.execute(f"PRAGMA user_version = {value}")


def stopping(after, seen):
    def progress(done, total):
        seen.append(done)
        if done == after:
            raise KeyboardInterrupt

    return progress


@pytest.mark.parametrize("read", [from_text, from_optional_file, from_listing, from_database])
def test_a_study_starts_again_only_after_what_it_read_has_changed(tmp_path, read):
    fill(tmp_path, 1)
    seen = []
    for after in (2, 3):
        with pytest.raises(KeyboardInterrupt):
            map_tasks(read, tmp_path, range(5), resume=True, progress=stopping(after, seen))
    assert seen == [0, 1, 2, 2, 3]
    fill(tmp_path, 2)
    (tmp_path / "new").write_text("2")
    assert map_tasks(read, tmp_path, range(5), resume=True) == [read(tmp_path, 0)] * 5


def test_a_sweep_notices_a_file_that_neither_its_first_nor_its_last_setting_reads(tmp_path):
    side, file, matches = tmp_path / "side.txt", tmp_path / "mine.py", simulate(seasons=1)
    file.write_text(
        "from backtester import Bet, Strategy\nclass Mine(Strategy):\n    n = 1\n"
        "    def on_start(self):\n"
        f"        self.side = 'draw' if self.n in (1, 9) else open({str(side)!r}).read()\n"
        "    def on_fixture(self, fixture): yield Bet(self.side)\n"
    )
    side.write_text("home")
    options, seen = {"grid": {"n": "1:9"}, "jobs": 2, "resume": True}, []
    for after in (2, 3):
        with pytest.raises(KeyboardInterrupt):
            sweep(str(file), matches, progress=stopping(after, seen), **options)
    assert seen == [0, 1, 2, 2, 3]
    side.write_text("away")
    trials = sweep(str(file), matches, **options).trials
    assert {trial.roi for trial in trials[1:-1]} == {run("away", matches).roi}


def test_a_disk_that_fills_up_does_not_stop_a_study(tmp_path, monkeypatch):
    connect = checkpoints._connect

    def nearly_full(path: Path):
        database = connect(path)
        database.execute("PRAGMA max_page_count = 1")
        return database

    monkeypatch.setattr(checkpoints, "_connect", nearly_full)
    (tmp_path / "value").write_text(large := "x" * 100_000)
    assert map_tasks(from_text, tmp_path, range(3), resume=True) == [large] * 3

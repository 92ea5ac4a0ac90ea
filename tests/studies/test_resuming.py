"""A stopped study goes on unasked only if we know all its inputs, and its store holds no code."""

import pickle
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from backtester import evolve, run, simulate, sweep
from backtester.studies import checkpoints
from backtester.studies.papers.cost_sensitive import reproduce_cost_sensitive
from backtester.studies.svm import reproduce_svm
from backtester.studies.workers import map_tasks


def repeated(text, task):
    return text * task


def stopping(after, seen):
    def progress(done, total):
        seen.append(done)
        if done >= after:
            raise KeyboardInterrupt

    return progress


def resumed(study):
    """The result of a study that was stopped once, and how far on it began the second time."""
    with pytest.raises(KeyboardInterrupt):
        study(progress=lambda done, total: stopping(total / 2, [])(done, total))
    seen = []
    return study(progress=stopping(float("inf"), seen)), seen[0]


def test_a_sweep_of_a_rule_resumes_unasked():
    def study(**options):
        grid = {"top": "1.5:3.5:0.25"}
        return sweep("back home if odds < {top}", simulate(seasons=2), grid, jobs=2, **options)

    found, began = resumed(lambda **options: study(resume=None, **options))
    assert (began > 0, found.rows, found.verdict[:60]) == (True, study().rows, study().verdict[:60])


@pytest.mark.parametrize(("resume", "resumes"), [(None, False), (True, True)])
def test_a_sweep_of_a_users_code_resumes_only_on_request(tmp_path, resume, resumes):
    (file := tmp_path / "mine.py").write_text(
        "from backtester import Bet, Strategy\nclass Mine(Strategy):\n    n = 1\n"
        "    def on_fixture(self, fixture): yield Bet('home')\n"
    )
    matches, options = simulate(seasons=1), {"jobs": 2, "resume": resume}
    found, began = resumed(
        lambda **more: sweep(str(file), matches, {"n": "1:9"}, **options, **more)
    )
    assert (began > 0) == resumes
    assert [(t.setting, t.roi) for t in found.trials] == [
        ({"n": n}, run("home", matches).roi) for n in range(1, 10)
    ]


def test_an_evolution_is_the_same_after_a_stop():
    def study(**options):
        return evolve(simulate(seasons=3), population=12, generations=3, runs=4, jobs=1, **options)

    found, began = resumed(study)
    assert (began > 0, found.to_dict()) == (True, study().to_dict())


def test_the_first_papers_experiments_are_the_same_after_a_stop():
    def study(**options):
        choices = {"tables": [3], "costs": "odds", "runs": 2, "quick": True, "odds": "avg"}
        return reproduce_cost_sensitive(simulate(seasons=3), seasons="2000-", **choices, **options)

    def figures(found):
        return [
            (each.evaluated, each.mean("chosen"), each.confusion("chosen").tolist())
            for each in found.tables[3]
        ]

    found, began = resumed(study)
    assert (began > 0, figures(found)) == (True, figures(study()))


def test_the_second_papers_experiments_are_the_same_after_a_stop():
    def study(**options):
        return reproduce_svm(simulate(seasons=1), quick=True, **options)

    def figures(found):
        return [
            (w.plane, w.test.dates.tolist(), w.test.by_model["svm"].tolist())
            for w in found.leagues[0].windows
        ]

    found, began = resumed(study)
    assert (began > 0, figures(found)) == (True, figures(study()))


class Planted:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_planted_row_is_not_run_and_its_task_is_done_again(home):
    with pytest.raises(KeyboardInterrupt):
        map_tasks(repeated, "x", range(4), resume=True, progress=stopping(2, []))
    with closing(sqlite3.connect(home / "unfinished.db")) as database, database:
        database.execute("UPDATE tasks SET outcome = ?", [pickle.dumps(Planted(home / "ran"))])
    assert map_tasks(repeated, "x", range(4), resume=True) == ["", "x", "xx", "xxx"]
    assert not (home / "ran").exists()


def test_a_disk_that_fills_up_does_not_stop_a_study(monkeypatch):
    connect = checkpoints._connect

    def nearly_full(path):
        database = connect(path)
        database.execute("PRAGMA max_page_count = 1")
        return database

    monkeypatch.setattr(checkpoints, "_connect", nearly_full)
    assert map_tasks(repeated, "x" * 100_000, [1, 2], resume=True) == ["x" * 100_000, "x" * 200_000]

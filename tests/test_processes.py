"""Batches of tasks, shared between this process and the spare cores."""

import multiprocessing
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from backtester import processes
from backtester.errors import BacktestError
from backtester.processes import BatchQueue, Pool, SpareCores


@pytest.fixture
def spare(monkeypatch):
    monkeypatch.setattr(processes, "cores", lambda: 2)
    monkeypatch.setattr(processes, "_SECONDS_BEFORE_WORKERS", 0)
    with closing(SpareCores()) as spare:
        yield spare


def until_taken(spare, function, task):
    for _ in range(6000):
        if future := spare.offer(function, task):
            return future
        time.sleep(0.01)
    pytest.fail("No worker started.")


def test_batches_come_back_in_order_from_both_processes(spare):
    parent = os.getpid()
    queue = BatchQueue(lambda batch: (batch, os.getpid() == parent), 2, spare)
    queue.add("a", 2)  # before the worker has started
    until_taken(spare, len, "").result()
    for task in "bcd":
        queue.add(task, 1)
    assert queue.results() == [(["a"], True), (["b", "c"], False), (["d"], True)]


def test_a_dead_worker_is_explained(spare):
    until_taken(spare, len, "").result()
    queue = BatchQueue(lambda batch: batch and os._exit(1), 1, spare)
    queue.add("a", 1)
    with pytest.raises(BacktestError, match="A worker died"):
        queue.results()


def test_closing_one_load_leaves_the_workers_of_another(spare):
    future = until_taken(spare, time.sleep, 0.2)
    with closing(SpareCores()) as other:
        until_taken(other, time.sleep, 60)
    assert future.result() is None
    assert until_taken(spare, len, "ab").result() == 2


def test_a_daemon_does_the_work_itself(spare, monkeypatch):
    monkeypatch.setitem(multiprocessing.current_process()._config, "daemon", True)
    queue = BatchQueue(sum, 1, spare)
    queue.add(3, 1)
    assert queue.results() == [3, 0]


def test_the_work_is_done_here_where_no_process_can_start(spare, monkeypatch):
    def refuse(*arguments):
        raise PermissionError

    monkeypatch.setattr(processes.Pool, "submit", refuse)
    queue = BatchQueue(sum, 1, spare)
    queue.add(3, 1)
    assert queue.results() == [3, 0]


def test_short_work_starts_no_workers(monkeypatch):
    monkeypatch.setattr(processes, "cores", lambda: pytest.fail("Workers were sought."))
    monkeypatch.setattr(processes, "_SECONDS_BEFORE_WORKERS", 600)
    with closing(SpareCores()) as spare:
        assert spare.offer(len, "ab") is None


def test_threads_that_start_workers_leave_the_environment_as_it_was(monkeypatch):
    class SlowToStart:
        def __init__(self, *arguments, **settings):
            pass

        def submit(self, function, seconds):
            function(seconds)

    def submit(turn):
        time.sleep(0.05 * turn)
        Pool(1, shared=False).submit(time.sleep, 0.1)

    monkeypatch.setenv("PYTHONSAFEPATH", "")
    monkeypatch.setattr("joblib.externals.loky.ProcessPoolExecutor", SlowToStart)
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(submit, range(2)))
    assert not os.environ["PYTHONSAFEPATH"]

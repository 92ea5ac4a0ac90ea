import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from backtester import BacktestError, simulate
from backtester.studies.workers import map_tasks
from tests.platforms import import_dask, not_on_windows

ROOT = Path(__file__).parents[2]


def scaled(factor, task):
    return factor * task


def counted(calls, task):
    calls.append(task)
    return os.getpid(), len(calls)


def dying(marker, task):
    """Kills its own worker at task 3: once if there is a marker file to leave, else always."""
    if task == 3 and not (marker and marker.exists()):
        if marker:
            marker.touch()
        os._exit(9)
    return task


def refusing(shared, task):
    raise BacktestError(f"No good: {task}")


def sleeping(folder, task):
    (folder / str(os.getpid())).touch()
    time.sleep(60)


@pytest.fixture(scope="module")
def scheduler():
    distributed = import_dask()
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        yield cluster.scheduler_address


@pytest.fixture(params=["cores", "dask"])
def spread(request):
    if request.param == "cores":
        return {"jobs": 2}
    return {"scheduler": request.getfixturevalue("scheduler")}


def test_outcomes_come_in_task_order_with_progress(spread):
    seen, tasks = [], [(len, "ab"), [1], "c", 4]
    outcomes = map_tasks(scaled, 2, tasks, progress=lambda *both: seen.append(both), **spread)
    assert outcomes == map_tasks(scaled, 2, tasks) == [2 * task for task in tasks]
    assert seen == [(done, 4) for done in range(5)]


def test_a_worker_keeps_the_shared_data_between_tasks_but_not_between_studies(spread):
    for _ in range(2):
        outcomes = map_tasks(counted, [], range(12), **spread)
        assert sum(calls == 1 for _, calls in outcomes) == len({pid for pid, _ in outcomes})


def test_a_killed_worker_loses_nothing(spread, tmp_path):
    assert map_tasks(dying, tmp_path / "died", range(8), **spread) == list(range(8))
    assert (tmp_path / "died").exists()


def test_a_task_that_always_kills_its_worker_ends_in_an_error():
    with pytest.raises(BacktestError, match="keep dying"):
        map_tasks(dying, None, [3, 3], jobs=2)


def test_a_users_mistake_in_a_worker_keeps_its_message(spread):
    with pytest.raises(BacktestError, match="No good"):
        map_tasks(refusing, None, range(4), **spread)


def test_evolution_gives_the_same_wherever_it_runs(spread):
    from backtester.studies.evolve import evolve  # not at the top: every worker imports this file

    matches, small = simulate(seasons=3), {"population": 16, "generations": 4, "runs": 3, "top": 2}
    assert evolve(matches, **small, **spread).to_dict() == evolve(matches, **small).to_dict()


def resumed_from(factor=2, stop_at=None, **options):
    seen = []

    def progress(done, total):
        seen.append(done)
        if done == stop_at:
            raise KeyboardInterrupt

    outcomes = map_tasks(scaled, factor, range(6), resume=True, progress=progress, **options)
    assert outcomes == [factor * task for task in range(6)]
    return seen[0]


def test_an_interrupted_study_resumes_only_if_nothing_has_changed():
    with pytest.raises(KeyboardInterrupt):
        resumed_from(stop_at=4, depends_on="code")
    assert resumed_from(factor=3, depends_on="code") == 0
    assert resumed_from(depends_on="edited code") == 0
    assert resumed_from(depends_on="code", jobs=2) == 4
    assert resumed_from(depends_on="code") == 0


@not_on_windows("way to send Ctrl-C to one process")
def test_ctrl_c_leaves_no_worker(tmp_path):
    script = (
        "import sys, pathlib; from tests.studies.test_workers import map_tasks, sleeping;"
        "map_tasks(sleeping, pathlib.Path(sys.argv[1]), range(4), jobs=2)"
    )
    parent = subprocess.Popen(
        [sys.executable, "-c", script, tmp_path],
        cwd=ROOT,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while len(list(tmp_path.iterdir())) < 2 and parent.poll() is None:
        time.sleep(0.05)
    workers = [psutil.Process(int(file.name)) for file in tmp_path.iterdir()]
    parent.send_signal(signal.SIGINT)
    assert parent.wait(30) != 0
    assert len(workers) == 2
    assert not any(worker.is_running() for worker in workers)


def test_an_address_without_a_scheduler_is_explained(monkeypatch):
    import_dask()
    monkeypatch.setattr("backtester.studies.workers._CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        port = deaf.getsockname()[1]
        for address in (f"tcp://127.0.0.1:{port}", f"tpc://127.0.0.1:{port}", "127.0.0.1:x"):
            with pytest.raises(BacktestError, match="No Dask scheduler answers"):
                map_tasks(scaled, 1, [1], scheduler=address)


def test_impossible_workers_are_refused():
    with pytest.raises(BacktestError, match="jobs is 0"):
        map_tasks(scaled, 1, [1], jobs=0)

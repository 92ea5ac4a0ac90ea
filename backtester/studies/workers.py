"""Spreading a study's tasks over cores or machines, and taking it up again after a stop."""

from __future__ import annotations

import pickle
import tempfile
import threading
import warnings
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import closing, nullcontext
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

from backtester.errors import BacktestError, require_extra
from backtester.processes import Pool, cores
from backtester.studies.checkpoints import checkpoint

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Outcome = TypeVar("Outcome")
_Done = tuple[int, Any]  # a task's place, and its outcome
_Finished = Generator[_Done, None, None]

MOST_JOBS = 512
_ATTEMPTS = 3  # in a row that finish no task, before dying workers are taken for the task's fault
_CONNECT_SECONDS = 10
_worker = threading.local()


def map_tasks(
    function: Callable[[Shared, Task], Outcome],
    shared: Shared,
    tasks: Sequence[Task],
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
    resume: bool = False,
    depends_on: object = None,
) -> list[Outcome]:
    """`function(shared, task)` for each task, in the order of the tasks.

    The work is done by `jobs` processes (-1 for one on each core), or by the Dask cluster at
    `scheduler`. `function` must be importable. Each worker unpickles `shared` once and keeps it
    between tasks, so it can hold a cache. Send a user's strategy as its absolute path.

    With `resume`, finished tasks are stored until all are done, and a second call with the same
    function, `shared`, `depends_on` and code of this package skips them. Put in `depends_on`
    whatever else decides the outcomes. They are stored as the function's annotated return type,
    which must be made of plain values, dataclasses and arrays.
    """
    if not (1 <= jobs <= MOST_JOBS or jobs == -1):
        raise BacktestError(f"jobs is {jobs}. Give 1 to {MOST_JOBS}, or -1 for one on each core.")
    with checkpoint(function, (shared, tasks, depends_on)) if resume else nullcontext() as stored:
        done: dict[int, Outcome] = stored.load() if stored else {}
        left = {index: task for index, task in enumerate(tasks) if index not in done}
        report = progress or (lambda done, total: None)

        def within_task(step: int, steps: int) -> None:
            report(len(done) * steps + step, len(tasks) * steps)

        if scheduler:
            finished = _on_dask(function, shared, left, scheduler)
        elif jobs == 1 or len(left) <= 1:
            finished = _here(function, shared, left, within_task)
        else:
            finished = _on_cores(function, shared, left, cores() if jobs == -1 else jobs)
        report(len(done), len(tasks))
        with closing(finished):
            for index, outcome in finished:
                done[index] = outcome
                if stored:
                    stored.save(index, outcome)
                report(len(done), len(tasks))
    return [done[index] for index in range(len(tasks))]


def task_progress(step: int, steps: int) -> None:
    """For a long task to call as it goes. It moves the study's progress, unless in a worker."""
    if report := getattr(_worker, "report", None):
        report(step, steps)


def _here(
    function: Callable[..., Any], shared: Any, tasks: dict[int, Any], report: Callable[..., None]
) -> _Finished:
    from threadpoolctl import threadpool_limits

    _worker.report = report
    try:
        with threadpool_limits(1):  # as in a worker: threads can change the rounding of a sum
            for index, task in tasks.items():
                yield index, function(shared, task)
    finally:
        _worker.report = None


def _work(
    function: Callable[..., Any], key: str, index: int, task: Any, parcel: Path | bytes
) -> _Done:
    if getattr(_worker, "key", None) != key:
        content = parcel.read_bytes() if isinstance(parcel, Path) else parcel
        _worker.shared, _worker.key = pickle.loads(content), key
    return index, function(_worker.shared, task)


def _on_cores(
    function: Callable[..., Any], shared: Any, tasks: dict[int, Any], jobs: int
) -> _Finished:
    left, failures = dict(tasks), 0
    with tempfile.TemporaryDirectory(prefix="backtester-") as folder:
        parcel = Path(folder, uuid4().hex)
        try:
            parcel.write_bytes(pickle.dumps(shared))
        except OSError as error:
            raise BacktestError(
                f"The workers' data cannot be written to {parcel.parents[1]}: {error.strerror}. "
                "Free some space, or use --jobs 1."
            ) from error
        work = partial(_work, function, parcel.name, parcel=parcel)
        while left:
            try:
                with closing(_in_pool(work, dict(left), min(jobs, len(tasks)))) as finished:
                    for index, outcome in finished:
                        del left[index]
                        failures = 0
                        yield index, outcome
            except BrokenExecutor as error:
                if (failures := failures + 1) == _ATTEMPTS:
                    raise _workers_die() from error


def _in_pool(work: Callable[[int, Any], _Done], tasks: dict[int, Any], workers: int) -> _Finished:
    """The outcomes as they come. Stopping early kills the tasks under way."""
    pool, waiting = Pool(workers), iter(tasks.items())
    running: set[Future[_Done]] = set()
    try:
        while True:
            more = islice(waiting, 2 * workers - len(running))
            running |= {pool.submit(work, index, task) for index, task in more}
            if not running:
                return
            # Without a timeout, Windows would not let Ctrl-C end the wait.
            finished, running = wait(running, timeout=1, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in finished)
    except BaseException:
        pool.stop()
        raise


def _on_dask(
    function: Callable[..., Any], shared: Any, tasks: dict[int, Any], scheduler: str
) -> _Finished:
    require_extra("dask", "distributed", "A scheduler")
    from distributed import Client, KilledWorker, as_completed
    from distributed.comm.addressing import get_address_host_port

    connect: Any = Client
    try:
        get_address_host_port(scheduler)  # a Client that is given a malformed one hangs
        client = connect(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BacktestError(
            f'No Dask scheduler answers at "{scheduler}". Start one with "dask scheduler", and '
            "give its address, like tcp://HOST:8786."
        ) from error
    with client, warnings.catch_warnings():
        # A task, unlike scattered data, is run again if the workers that held its result die.
        warnings.filterwarnings("ignore", "Sending large graph")
        key = uuid4().hex
        parcel = client.submit(bytes, pickle.dumps(shared), key=f"shared-{key}")
        futures = [
            client.submit(partial(_work, function, key, index, task), parcel, key=f"{key}-{index}")
            for index, task in tasks.items()
        ]
        try:
            for future in as_completed(futures, loop=client.loop):  # type: ignore[no-untyped-call]
                yield future.result()
        except KilledWorker as error:
            raise _workers_die() from error


def _workers_die() -> BacktestError:
    return BacktestError("The workers keep dying, perhaps for lack of memory. Try fewer of them.")

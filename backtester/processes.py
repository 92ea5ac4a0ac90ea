"""The one pool of worker processes on this machine's cores."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from math import inf
from typing import Any, Generic, TypeVar

from backtester.errors import BacktestError

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_IDLE_SECONDS = 10  # after which a worker leaves, even if its parent was killed
_SECONDS_BEFORE_WORKERS = 0.5  # shorter work would end before they had started
_TASKS_A_WORKER = 2  # so that the next is at hand while this process is busy
_OBJECTS_A_COLLECTION = 100_000
_MOST_CORES = 16  # one process, which opens all the files, can keep no more busy
# The workers fill the cores already, and threads can change the rounding of a sum.
_ONE_THREAD = dict.fromkeys(
    (f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")), "1"
)
_ENVIRONMENT = threading.Lock()  # or one thread would restore what another had set


def cores() -> int:
    from joblib.externals.loky import cpu_count

    return int(cpu_count())


@contextmanager
def fewer_collections() -> Iterator[None]:
    """Reading keeps many small objects, which Python would search for cycles again and again."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@contextmanager
def _starting_workers() -> Iterator[None]:
    """Workers inherit this: no imports from the current folder, and no Ctrl-C as they start."""
    before, os.environ["PYTHONSAFEPATH"] = os.environ.get("PYTHONSAFEPATH"), "1"
    try:
        if sys.platform == "win32":  # which cannot block signals
            yield
        else:
            from multiprocessing import resource_tracker as standard_tracker

            from joblib.externals.loky.backend import resource_tracker

            # Starting a tracker unblocks signals, so both must be running first.
            standard_tracker.ensure_running()
            resource_tracker.ensure_running()
            blocked = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            try:
                yield
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
    finally:
        os.environ["PYTHONSAFEPATH"] = before or ""


class Pool:
    """Worker processes, which start with the first task.

    Those of a `shared` pool stay a while for the next, and stopping any such pool stops them all.
    """

    def __init__(self, workers: int, shared: bool = True) -> None:
        self._workers, self._shared = workers, shared
        self._executor: Any = None

    def submit(self, function: Callable[..., Outcome], *arguments: Any) -> Future[Outcome]:
        from joblib.externals.loky import ProcessPoolExecutor, get_reusable_executor

        executor = get_reusable_executor if self._shared else ProcessPoolExecutor
        with _ENVIRONMENT, _starting_workers():
            self._executor = self._executor or executor(
                self._workers,
                timeout=_IDLE_SECONDS,
                env=_ONE_THREAD,
                # Ctrl-C is the parent's business: it kills the workers, which print nothing.
                initializer=signal.signal,
                initargs=(signal.SIGINT, signal.SIG_IGN),
            )
            future: Future[Outcome] = self._executor.submit(function, *arguments)
        return future

    def stop(self, kill: bool = True) -> None:
        """Kill the workers and any tasks under way, or else let idle workers leave meanwhile."""
        if self._executor:
            self._executor.shutdown(wait=kill, kill_workers=kill)
            self._executor = None


class SpareCores:
    """Workers on the other cores, which take a task only if they can begin it soon.

    They start when the work has proved to be long.
    """

    def __init__(self) -> None:
        self._due = time.monotonic() + _SECONDS_BEFORE_WORKERS
        self._pool: Pool | None = None
        self._starting: list[Future[None]] = []
        self._running: list[Future[Any]] = []

    def offer(self, function: Callable[[Task], Outcome], task: Task) -> Future[Outcome] | None:
        """The task's future, or None if the caller had better do the task."""
        if time.monotonic() >= self._due:
            self._start(function)
        self._running = [future for future in self._running if not future.done()]
        if not self._pool or len(self._running) >= _TASKS_A_WORKER * self._ready():
            return None
        try:
            self._running.append(future := self._pool.submit(function, task))
        except BrokenExecutor:  # any task that was lost says so in its own future
            return None
        return future

    def close(self) -> None:
        # loky prints an error if it is stopped before it has passed on each task.
        while not all(future.running() or future.done() for future in self._running):
            time.sleep(0.001)
        if self._pool:
            self._pool.stop(kill=not all(future.done() for future in self._running))

    def _start(self, function: Callable[..., object]) -> None:
        from multiprocessing import current_process

        self._due = inf
        # Some systems allow no new process, and a daemon may have none.
        with suppress(OSError, NotImplementedError):
            if not current_process().daemon and (workers := min(cores(), _MOST_CORES) - 1):
                self._pool = Pool(workers, shared=False)
                self._starting = [self._pool.submit(_prepare, function) for _ in range(workers)]

    def _ready(self) -> int:
        return sum(future.done() and not future.exception() for future in self._starting)


def _prepare(function: Callable[..., object]) -> None:
    """A worker's first task. Merely receiving the function imports its modules."""
    gc.set_threshold(_OBJECTS_A_COLLECTION)


class BatchQueue(Generic[Task, Outcome]):
    """Gathers tasks into batches of about `size`, each for a spare core or else for this one."""

    def __init__(
        self, function: Callable[[list[Task]], Outcome], size: int, spare: SpareCores
    ) -> None:
        self._function, self._size, self._spare = function, size, spare
        self._batch: list[Task] = []
        self._filled = 0
        self._outcomes: list[Outcome | Future[Outcome]] = []

    def add(self, task: Task, size: int) -> None:
        self._batch.append(task)
        self._filled += size
        if self._filled >= self._size:
            batch, self._batch, self._filled = self._batch, [], 0
            self._outcomes.append(self._spare.offer(self._function, batch) or self._function(batch))

    def results(self) -> list[Outcome]:
        """Hand over each batch's outcome, in order. The last batch may be empty."""
        outcomes, batch, self._outcomes, self._batch = self._outcomes, self._batch, [], []
        outcomes.append(self._function(batch))
        try:
            return [each.result() if isinstance(each, Future) else each for each in outcomes]
        except BrokenExecutor as error:
            raise BacktestError(
                "A worker died, perhaps for lack of memory. Set LOKY_MAX_CPU_COUNT to use fewer."
            ) from error

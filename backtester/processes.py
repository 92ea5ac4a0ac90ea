"""The one pool of worker processes on this machine's cores."""

import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

from backtester.errors import BacktestError

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_IDLE_SECONDS = 10  # after which a worker leaves, even if its parent was killed
_TASKS_BEFORE_WORKERS = 2  # fewer are done sooner in this process
# The workers fill the cores already, and threads can change the rounding of a sum.
_ONE_THREAD = dict.fromkeys(
    (f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")), "1"
)


def cores() -> int:
    from joblib.externals.loky import cpu_count

    return int(cpu_count())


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
    """Worker processes. They start with the first task, and stay a while for the next pool."""

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._executor: Any = None

    def submit(self, function: Callable[..., Outcome], *arguments: Any) -> Future[Outcome]:
        from joblib.externals.loky import get_reusable_executor

        with _starting_workers():
            self._executor = self._executor or get_reusable_executor(
                self._workers,
                timeout=_IDLE_SECONDS,
                env=_ONE_THREAD,
                # Ctrl-C is the parent's business: it kills the workers, which print nothing.
                initializer=signal.signal,
                initargs=(signal.SIGINT, signal.SIG_IGN),
            )
            future: Future[Outcome] = self._executor.submit(function, *arguments)
        return future

    def stop(self) -> None:
        """Kill the workers, and with them any tasks under way."""
        if self._executor:
            self._executor.shutdown(kill_workers=True)
            self._executor = None


class TaskQueue(Generic[Task, Outcome]):
    """Does tasks as they come, on every core, and holds only a few that are not yet done."""

    def __init__(self, function: Callable[[Task], Outcome]) -> None:
        self._function = function
        self._done: list[Outcome] = []
        self._waiting: deque[Future[Outcome]] = deque()
        self._pool: Pool | None = None

    def submit(self, task: Task) -> None:
        if len(self._done) < _TASKS_BEFORE_WORKERS or (workers := cores()) == 1:
            self._done.append(self._function(task))
            return
        self._pool = self._pool or Pool(workers)
        with _explaining_deaths():
            self._waiting.append(self._pool.submit(self._function, task))
        self._wait(2 * workers)

    def results(self) -> list[Outcome]:
        """Hand over all the outcomes, in the order of their tasks."""
        self._wait(0)
        if self._pool:
            self._pool.stop()
        done, self._done = self._done, []
        return done

    def _wait(self, most: int) -> None:
        with _explaining_deaths():
            while len(self._waiting) > most:
                self._done.append(self._waiting.popleft().result())


@contextmanager
def _explaining_deaths() -> Iterator[None]:
    try:
        yield
    except BrokenExecutor as error:
        raise BacktestError(
            "A worker died, perhaps for lack of memory. Set LOKY_MAX_CPU_COUNT to use fewer."
        ) from error

"""Worker processes on this machine's cores."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

from backtester.errors import BacktestError

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

IDLE_SECONDS = 10  # after which a worker leaves, even if its parent was killed
_DONE_HERE = 2  # tasks, before it is worth starting workers


@contextmanager
def starting_workers() -> Iterator[None]:
    """Workers inherit this: no Ctrl-C as they start, and no imports from the current folder."""
    from multiprocessing import resource_tracker as standard_tracker

    from joblib.externals.loky.backend import resource_tracker

    mask = getattr(signal, "pthread_sigmask", lambda *_: ())  # Windows has none
    before, os.environ["PYTHONSAFEPATH"] = os.environ.get("PYTHONSAFEPATH"), "1"
    try:
        # Starting a tracker unblocks signals, so they must be running first.
        if os.name == "posix":
            standard_tracker.ensure_running()
        resource_tracker.ensure_running()
        blocked = mask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            yield
        finally:
            mask(signal.SIG_SETMASK, blocked)
    finally:
        os.environ["PYTHONSAFEPATH"] = before or ""


class Pool(Generic[Task, Outcome]):
    """Does tasks as they come, on every core, and holds only a few that are not yet done."""

    def __init__(self, function: Callable[[Task], Outcome]) -> None:
        self._function = function
        self._done: list[Outcome] = []
        self._waiting: deque[Future[Outcome]] = deque()
        self._workers: Any = None

    def submit(self, task: Task) -> None:
        from joblib.externals.loky import ProcessPoolExecutor, cpu_count

        if len(self._done) < _DONE_HERE or (cores := cpu_count()) == 1:
            self._done.append(self._function(task))
            return
        with starting_workers(), _explaining_deaths():
            self._workers = self._workers or ProcessPoolExecutor(
                cores,
                timeout=IDLE_SECONDS,
                initializer=signal.signal,
                initargs=(signal.SIGINT, signal.SIG_IGN),
            )
            self._waiting.append(self._workers.submit(self._function, task))
        self._wait(2 * cores)

    def results(self) -> list[Outcome]:
        """Hand over all the outcomes, in the order of their tasks."""
        self._wait(0)
        if self._workers:
            self._workers.shutdown()
        done, self._done, self._workers = self._done, [], None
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

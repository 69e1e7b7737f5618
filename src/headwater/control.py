"""Running a job: its threads, its time limit, its progress bar, and stopping it early."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from headwater import blas
from headwater.compiled import on_compile
from headwater.progress import ProgressBar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_POLL_SECONDS = 0.02
_ALONE_SECONDS = 0.0003
_BRIEF_SECONDS = 0.02


class Control:
    """What a job needs to know of its surroundings. This plain one runs on the calling thread."""

    threads = 1
    #: Where restarts and halves of the rows are searched, if not here, and how many at once.
    executor: Executor | None = None
    slots = 1
    _brief_until = -math.inf

    def __init__(self, parent: "Control | None" = None) -> None:
        #: Compiled code polls this, and a job inside another shares it.
        self.stop: np.ndarray[Any, Any] = parent.stop if parent else np.zeros(1, np.int64)

    @property
    def stopped(self) -> bool:
        return bool(self.stop[0])

    def spread_over(self, executor: Executor | None) -> None:
        """Use this executor, if any. One that does not tell its `slots` gets a task per thread."""
        if executor:
            self.executor, self.slots = executor, getattr(executor, "slots", self.threads)

    @contextmanager
    def briefly(self, is_brief: bool) -> Iterator[None]:
        """Promise that no compiled step of this block is long, unless those before it were slow.

        `map` then starts on the calling thread, as a small search takes less than waking another.
        """
        self._brief_until = time.monotonic() + _BRIEF_SECONDS if is_brief else -math.inf
        try:
            yield
        finally:
            self._brief_until = -math.inf

    def stage(self, description: str, steps: int | None = None) -> None:
        """Say what the job does next."""

    def advance(self, steps: int = 1) -> None:
        """Count steps of the present stage as done."""

    def poll(self) -> None:
        """Look at the clock and for an interruption. `map` does so by itself."""

    def map(
        self,
        function: Callable[[Item], Outcome],
        items: Iterable[Item],
        executor: Executor | None = None,
    ) -> list[Outcome]:
        """The function's outcome for each item, in order."""
        return [function(item) for item in items]


class Supervisor(Control):
    """Hands work to threads, so that the caller is free to watch the clock and catch Ctrl-C."""

    def __init__(
        self,
        threads: int,
        time_limit: float | None,
        cancel: threading.Event | None,
        bar: ProgressBar,
    ) -> None:
        super().__init__()
        self.threads, self._time_limit, self._cancel, self._bar = threads, time_limit, cancel, bar
        self._workers: set[int] = set()
        self._caller = threading.get_ident()
        self._deadline = time.monotonic() + (math.inf if time_limit is None else time_limit)
        self._pauses, self._last_pause, self._clock_lock = 0, 0.0, threading.Lock()
        self._announced = False
        #: Whether the caller has left with an error, and waits only for the threads to end.
        self.abandoned = False

    @cached_property
    def pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self.threads, "headwater", self._enlist)

    def end_threads(self) -> None:
        if "pool" in vars(self):
            self.pool.shutdown(cancel_futures=True)

    def _enlist(self) -> None:
        self._workers.add(threading.get_ident())
        blas.allow_threads(self.threads)

    @property
    def _is_cancelled(self) -> bool:
        return self._cancel is not None and self._cancel.is_set()

    @property
    def why_stopped(self) -> str:
        if self._is_cancelled:
            return "it was interrupted"
        return f"it reached the time limit of {self._time_limit:g} s"

    def stage(self, description: str, steps: int | None = None) -> None:
        self._bar.stage(description, steps)

    def advance(self, steps: int = 1) -> None:
        self._bar.done += steps
        if threading.get_ident() == self._caller:
            self._bar.refresh()

    def map(
        self,
        function: Callable[[Item], Outcome],
        items: Iterable[Item],
        executor: Executor | None = None,
    ) -> list[Outcome]:
        """The outcomes, in order. Once stopped, those that another executor owes are left out."""
        self.poll()
        if executor is None:
            items, done = list(items), list[Outcome]()
            # Ctrl-C reaches a busy caller between steps, but nobody would see a limit or an event.
            if self._time_limit is None and self._cancel is None:
                while len(done) < len(items) and time.monotonic() < self._brief_until:
                    done.append(function(items[len(done)]))
            rest = items[len(done) :]
            return done + self._on_threads(function, rest) if rest else done
        futures = [executor.submit(function, item) for item in items]
        try:
            self._watch(futures, patient=False)
            return [future.result() for future in futures if future.done()]
        finally:
            for future in futures:
                future.cancel()

    def _on_threads(self, function: Callable[[Item], Outcome], items: list[Item]) -> list[Outcome]:
        """One thread starts alone, since waking the others takes longer than brief work does."""
        waiting, outcomes = list(range(len(items))), dict[int, Outcome]()
        places = iter(waiting)

        def work() -> None:
            for place in places:
                outcomes[place] = function(items[place])

        try:
            first = self.pool.submit(work)
            try:
                first.exception(_ALONE_SECONDS)
            except TimeoutError:
                others = [self.pool.submit(work) for _ in items[1 : self.threads]]
                self._watch([first, *others], patient=True)
            first.result()
        finally:
            waiting.clear()  # after a failure, no further item starts
        return [outcomes[place] for place in range(len(items))]

    def _watch(self, futures: list[Future[Outcome]], patient: bool) -> None:
        """Wait for all, or the first failure; once stopped, only if `patient`."""
        pending = set(futures)
        while pending and (patient or not self.stopped):
            done, pending = wait(pending, _POLL_SECONDS, "FIRST_EXCEPTION")
            for future in done:
                future.result()
            if pending:
                self.poll()

    def poll(self) -> None:
        if self._is_cancelled or (time.monotonic() > self._deadline and not self._pauses):
            self.stop[0] = 1
        self._bar.refresh()

    def announce_compiling(self) -> None:
        if self.abandoned and threading.get_ident() in self._workers:
            raise KeyboardInterrupt  # Numba would take any `Exception` for a typing error.
        if not self._announced:
            self._announced = True
            self._bar.say("Compiling for this machine. This happens once; later runs skip it.")

    def pause_clock(self, paused: bool) -> None:
        """The limit is on the search: a first run should not spend it all on compiling."""
        with self._clock_lock:
            now = time.monotonic()
            if self._pauses:
                self._deadline += now - self._last_pause
            self._last_pause = now
            self._pauses = max(0, self._pauses + (1 if paused else -1))


@contextmanager
def supervise(
    threads: int | None = None,
    time_limit: float | None = None,
    cancel: threading.Event | None = None,
    progress: bool | None = None,
) -> Iterator[Supervisor]:
    """A control for one job. No thread of the job outlives the block."""
    bar = ProgressBar(progress)
    control = Supervisor(threads or blas.cores(), time_limit, cancel, bar)
    with (
        bar,
        on_compile(control.announce_compiling, control.pause_clock),
        blas.single_threaded(),
        blas.threads_allowed(control.threads),
    ):
        try:
            yield control
        except BaseException:
            control.stop[0], control.abandoned = 1, True
            raise
        finally:
            control.end_threads()

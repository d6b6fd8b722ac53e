"""Runs tasks on threads that live for one call, which keeps `fork` and users' threads safe."""

import os
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from contextvars import copy_context
from itertools import chain
from numbers import Integral
from typing import Any

from howfar.runtime.progress import Meter, Progress, Shares
from howfar.runtime.tuning import TUNING

_current = threading.local()


class _CancelledError(Exception):
    """Unwinds a thread's task after another thread has failed or Ctrl-C was pressed."""


class Run:
    """One call's threads, progress and cancellation."""

    _meter: Meter | None = None

    def __init__(self, workers: int | None = None, progress: Progress = None) -> None:
        if workers is not None and not (
            isinstance(workers, (int, Integral)) and (workers >= 1 or workers == -1)
        ):
            raise ValueError(f"workers must be at least 1, or None for all cores, not {workers!r}")
        if not (progress is None or isinstance(progress, bool) or callable(progress)):
            raise TypeError(f"progress must be True, False, None or a function, not {progress!r}")
        self.workers, self.progress = workers, progress
        self.is_watched = bool(progress)
        """Whether the user has asked to see even a small job's progress."""
        self._errors: list[BaseException] = []

    def quietly(self) -> Run:
        """A run for preparations, which the progress does not count."""
        quiet = Run(self.workers, progress=False)
        quiet._errors = self._errors
        return quiet

    def in_parts(self, sizes: list[int]) -> Generator[Run]:
        """Runs, one after another, whose progress shows as one. Each does its share of the work."""
        if len(sizes) < 2:
            yield from [self] * len(sizes)
            return
        whole = Shares(sum(sizes), self.progress)
        try:
            for size in sizes:
                part = Run(self.workers, whole.next_part(size))
                part.is_watched = bool(self.progress)
                yield part
            whole.next_part(0)
        finally:
            whole.close()

    @contextmanager
    def in_steps(self, sizes: list[int]) -> Iterator[Iterator[Run]]:
        """`in_parts` for work that may take more steps or fewer. Further ones show no progress."""
        parts = self.in_parts(sizes)
        with closing(parts):
            yield chain(parts, iter(self.quietly, None))
            list(parts)  # steps that were not needed count as done

    def threads_for(self, nanoseconds: float) -> int:
        """How many threads to give to work that would take one thread about this long."""
        useful = int(nanoseconds / TUNING.thread)
        if useful < 2:
            return 1
        if self.workers is None or self.workers == -1:
            return min(useful, os.process_cpu_count() or 1)
        return min(useful, self.workers)

    def check(self) -> None:
        """Stop here if another thread has failed. Tasks should call this often."""
        if self._errors:
            raise _CancelledError

    def advance(self, amount: int) -> None:
        self.check()
        if self._meter:
            self._meter.advance(amount)

    def map[Task, Result](
        self, work: Callable[[Task], Result], tasks: Sequence[Task], threads: int, total: int
    ) -> list[Result]:
        """`work` on each task. The calling thread takes part, and so it notices Ctrl-C."""
        results: list[Any] = [None] * len(tasks)
        waiting = enumerate(tasks)
        lock = threading.Lock()

        def serve() -> None:
            outer = getattr(_current, "run", None)
            _current.run = self
            try:
                while not self._errors:
                    with lock:
                        taken = next(waiting, None)
                    if taken is None:
                        break
                    position, task = taken
                    results[position] = work(task)
            except BaseException as error:
                self._errors.append(error)
            finally:
                _current.run = outer

        self._meter = Meter(total, self.progress)
        helpers = [threading.Thread(target=serve) for _ in range(min(threads, len(tasks)) - 1)]
        try:
            for helper in helpers:
                helper.start()
            serve()
            for helper in helpers:
                helper.join()
        except BaseException as interruption:
            self._errors.append(interruption)
            raise
        finally:
            self._meter.close()
        if self._errors:
            raise self._errors[0]
        return results


def check_for_stop() -> None:
    """Long kernels call this. Merely running Python lets Ctrl-C reach the main thread."""
    if (run := getattr(_current, "run", None)) is not None:
        run.check()


def interruptibly[Result](work: Callable[[], Result]) -> Result:
    """For one long call into a library. Ctrl-C returns at once, and leaves the call running."""
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(copy_context().run, work).result()
    finally:
        pool.shutdown(wait=False)


def cut(span: range, size: int) -> list[range]:
    """Consecutive pieces of at most `size`."""
    return [span[start : start + size] for start in range(0, len(span), size)]

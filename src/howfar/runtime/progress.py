"""Tells the user how far the work has come."""

import sys
import threading
import time
from collections.abc import Callable
from typing import Any

type Progress = bool | Callable[[int, int], object] | None
"""True or False for a bar or none, or a function of (pairs done, pairs in all).

None shows a bar on a terminal or in a notebook, once the work has taken two seconds.
"""

_PATIENCE = 2.0  # seconds


class Meter:
    """Counts finished work, from any thread."""

    def __init__(self, total: int, progress: Progress) -> None:
        self._total, self._progress = total, progress
        self._done = 0
        self._started = time.monotonic()
        self._lock = threading.Lock()
        self._bar: Any = None

    def advance(self, amount: int) -> None:
        with self._lock:
            self._done += amount
            if callable(self._progress):
                self._progress(self._done, self._total)
            elif self._bar is not None:
                self._bar.advance(self._bar.task_ids[0], amount)
            elif self._is_due():
                self._bar = _start_bar(self._done, self._total)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()

    def _is_due(self) -> bool:
        if self._progress is None and time.monotonic() - self._started > _PATIENCE:
            self._progress = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        return bool(self._progress)


class Shares(Meter):
    """Adds up the progress of several jobs that follow each other, by their shares of the total."""

    _reached = 0

    def next_part(self, share: int) -> Progress:
        """For the next job. The earlier ones are over."""
        start = self._reached
        self._reached += share
        self._move_to(start)
        return lambda done, total: self._move_to(start + share * done // max(total, 1))

    def _move_to(self, done: int) -> None:
        if done > self._done:
            self.advance(done - self._done)


def _start_bar(done: int, total: int) -> Any:
    from rich import console, progress

    bar = progress.Progress(
        "Comparing",
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=console.Console(stderr=True),
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("", total=total, completed=done)
    bar.start()
    return bar

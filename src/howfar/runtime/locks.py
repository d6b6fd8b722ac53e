"""Locks and cached attributes that never leave a forked child waiting for a lost thread."""

import functools
import os
import threading
import weakref
from itertools import count
from typing import Any

_locks: weakref.WeakValueDictionary[int, Lock] = weakref.WeakValueDictionary()
_numbers = count()
_forking = threading.local()


class Lock:
    """Re-entrant, and free in a forked child.

    With `fork_waits`, a fork first waits for it. That is for state which is unusable half-way.
    """

    def __init__(self, fork_waits: bool = False) -> None:
        self._fork_waits = fork_waits
        self._lock = threading.RLock()
        _locks[next(_numbers)] = self

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *error: object) -> None:
        self._lock.release()


def _before_fork() -> None:
    # Newest first: the compiler's is the oldest, and holders of the others may need it.
    locks = (reference() for reference in reversed(_locks.valuerefs()))
    _forking.held = [lock for lock in locks if lock and lock._fork_waits]
    for lock in _forking.held:
        lock._lock.acquire()


def _after_fork() -> None:
    while _forking.held:
        _forking.held.pop()._lock.release()


def _in_child() -> None:
    _after_fork()
    for lock in list(_locks.values()):
        if lock._lock.acquire(blocking=False):
            lock._lock.release()
        else:
            lock._lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_in_child)


class cached_property[Value](functools.cached_property[Value]):  # noqa: N801
    """Of two threads that race, both get the first's result. Python's own lets them differ."""

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        if instance is None:
            return self
        return vars(instance).setdefault(self.attrname, self.func(instance))

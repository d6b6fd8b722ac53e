"""The strategies by name. Planning reports to `explain` here, and tests narrow its choice here."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from math import nan
from typing import NamedTuple

SHORTCUTS = "one call", "small"
FILTERS = (
    "tree",
    "sketches",
    "deletions",
    "letters",
    "prefixes",
    "weights",
    "popcounts",
    "envelopes",
)
STRATEGIES = *SHORTCUTS, *FILTERS, "columns", "ranking", "scan"

CHOSEN = "chosen"


class Estimate(NamedTuple):
    strategy: str
    seconds: float
    """On one thread, and rough. NaN if there is none."""
    verdict: str


class PlannedError(BaseException):
    """Ends an operation that is only being explained, once its strategy is known."""


@dataclass(frozen=True)
class Choices:
    allowed: frozenset[str] = frozenset(STRATEGIES)
    """A scan is allowed even so, as the last resort."""
    forced: bool = False
    """Whether to take an allowed strategy at any cost."""
    estimates: list[Estimate] | None = None
    explaining: bool = False
    variant: str | None = None
    """A kind of sketch or of cover, where a sample would otherwise choose one."""

    def note(self, strategy: str, nanoseconds: float = nan, verdict: str = CHOSEN) -> None:
        if self.estimates is not None:
            self.estimates.append(Estimate(strategy, nanoseconds / 1e9, verdict))

    def settle(self, strategy: str | None = None, nanoseconds: float = nan) -> None:
        """Planning is over, with this strategy if it is not noted yet."""
        if self.estimates is None:
            return
        if strategy:
            self.note(strategy, nanoseconds)
        if self.explaining:
            raise PlannedError


_of_all_threads = [Choices()]
_of_this_thread: ContextVar[Choices | None] = ContextVar("choices", default=None)


def current() -> Choices:
    return _of_this_thread.get() or _of_all_threads[-1]


@contextmanager
def explaining() -> Iterator[list[Estimate]]:
    """Collects the estimates of the operation that is called within, which then does not run."""
    estimates: list[Estimate] = []
    outer = current()
    token = _of_this_thread.set(Choices(outer.allowed, outer.forced, estimates, explaining=True))
    try:
        yield estimates
    except PlannedError:
        pass
    finally:
        _of_this_thread.reset(token)


@contextmanager
def only(
    *strategies: str, forced: bool = True, variant: str | None = None
) -> Iterator[list[Estimate]]:
    """For tests and benchmarks. It holds for all threads, and collects their estimates."""
    estimates: list[Estimate] = []
    _of_all_threads.append(Choices(frozenset(strategies), forced, estimates, variant=variant))
    try:
        yield estimates
    finally:
        _of_all_threads.pop()

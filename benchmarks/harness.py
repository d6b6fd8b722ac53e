"""Checks that the answers agree, then times howfar and its peers in turns."""

import gc
import math
import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from timeit import repeat
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

Work = Callable[[int], Any]
"""Does the job on the given number of threads."""

_ROUNDS = 5
_SECONDS_A_CONTENDER = 0.5
_SECONDS_A_TURN = 0.006
_SHORTEST_TIMING = 0.001
_BRIEF = 0.1
_NAP, _MOST_NAPS = 0.012, 25


def close(ours: Any, theirs: Any) -> bool:
    """Loose enough for peers that work in float32 and let differences cancel."""
    return np.allclose(ours, theirs, rtol=2e-3, atol=2e-3, equal_nan=True)


def one_at_a_time(function: Callable[[Any, Any], float], left: Any, right: Any) -> Work:
    return lambda threads: list(map(function, left, right, strict=True))


@dataclass
class Case:
    row: str
    """The line of the summary that this case counts towards."""
    label: str
    target: float
    ours: Work
    peers: dict[str, Work]
    agree: Callable[[Any, Any], bool] | None = close
    """None where the peer is a yardstick that answers another question."""
    threads: tuple[int, ...] | None = None
    """Set where the case makes sense only on these numbers of threads."""
    calls: int = 1
    """How many public calls one run of the work makes."""


@dataclass
class Result:
    row: str
    label: str
    target: float
    ratio: float
    peer: str
    """The fastest. What follows a colon tells one library's methods apart."""
    threads: int
    detail: str

    def __str__(self) -> str:
        verdict = "" if self.ratio >= self.target else "  MISS"
        ratios = f"{self.ratio:6.2f}x / {self.target:.3g}x{verdict:<6}"
        return f"{ratios} {self.label} t={self.threads}: {self.detail}"


@dataclass
class Figure:
    """A measure that is no ratio of times, such as an accuracy or a size."""

    label: str
    value: str

    def __str__(self) -> str:
        return f"{self.label}: {self.value}"


@dataclass
class Elsewhere:
    """A case that needs a process of its own, since a peer in Rust settles its threads once."""

    label: str
    measure: Callable[..., Result | Figure]
    """Of the arguments and the number of threads."""
    arguments: tuple[Any, ...]

    def run(self, threads: int) -> Result | Figure:
        os.environ["RAYON_NUM_THREADS"] = str(threads)
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            return pool.submit(self.measure, *self.arguments, threads).result()


def run(case: Case, threads: int) -> Result:
    contenders = {"howfar": case.ours, **case.peers}
    with threadpool_limits(threads):
        expected = case.ours(threads)  # compiles
        best = {}
        for name, work in contenders.items():
            start = time.perf_counter()
            answer = work(threads)
            best[name] = time.perf_counter() - start
            if case.agree and name != "howfar" and not case.agree(expected, answer):
                raise AssertionError(f"{case.label}: howfar and {name} disagree")
        del expected, answer
        _take_turns(contenders, best, threads)
        if min(map(best.get, case.peers)) < best["howfar"] < _BRIEF:
            time.sleep(_BRIEF)  # a burst of noise can cover all turns of a brief case
            _take_turns(contenders, best, threads)
    peer = min(case.peers, key=best.get)
    detail = ", ".join(
        f"{name} {_duration(seconds / case.calls)}" for name, seconds in best.items()
    )
    ratio = best[peer] / best["howfar"]
    return Result(case.row, case.label, case.target, ratio, peer, threads, detail)


def _take_turns(contenders: dict[str, Work], best: dict[str, float], threads: int) -> None:
    """Lowers each one's `best` time."""
    for turn in range(1, _ROUNDS):
        for name, work in contenders.items():
            fastest_peer = min(seconds for each, seconds in best.items() if each != "howfar")
            hopeless = name != "howfar" and best[name] > 3 * fastest_peer
            if turn * best[name] < _SECONDS_A_CONTENDER and (turn == 1 or not hopeless):
                if threads > 1:
                    _wait_until_idle()
                best[name] = min(best[name], _timed(work, threads, best[name]))


def _wait_until_idle() -> None:
    """BLAS and OpenMP threads spin for a while after their work, and would slow the next side."""
    for _ in range(_MOST_NAPS):
        before = time.process_time()
        time.sleep(_NAP)
        if time.process_time() - before < _NAP / 10:
            return


def _timed(work: Work, threads: int, expected: float) -> float:
    """Short work is repeated, in several timings, of which some escape the machine's noise."""
    repeats = math.ceil(_SHORTEST_TIMING / expected)
    timings = math.ceil(_SECONDS_A_TURN / (repeats * expected))
    return min(repeat(lambda: work(threads), gc.enable, number=repeats, repeat=timings)) / repeats


def _duration(seconds: float) -> str:
    unit, scale = next(
        pair for pair in [("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)] if seconds >= pair[1]
    )
    return f"{seconds / scale:.3g} {unit}"

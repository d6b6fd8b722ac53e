"""Checks that the answers agree, then times howfar and its peers in turns."""

import math
import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

Work = Callable[[int], Any]
"""Does the job on the given number of threads."""

_ROUNDS = 5
_SECONDS_A_CONTENDER = 1.5
_SHORTEST_TIMING = 0.005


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
    detail: str

    def __str__(self) -> str:
        verdict = "" if self.ratio >= self.target else "  MISS"
        return f"{self.ratio:6.2f}x / {self.target:.3g}x{verdict:<6} {self.label}: {self.detail}"


@dataclass
class Elsewhere:
    """A case that needs a process of its own, since a peer in Rust settles its threads once."""

    label: str
    measure: Callable[..., Result]
    """Of the arguments and the number of threads."""
    arguments: tuple[Any, ...]

    def run(self, threads: int) -> Result:
        os.environ["RAYON_NUM_THREADS"] = str(threads)
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            return pool.submit(self.measure, *self.arguments, threads).result()


def run(case: Case, threads: int) -> Result:
    contenders = {"howfar": case.ours, **case.peers}
    # BLAS and OpenMP threads spin for a while after their work.
    pause = 0.25 if threads > 1 and case.peers.keys() - {"SciPy", "RapidFuzz"} else 0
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
        for turn in range(1, _ROUNDS):
            for name, work in contenders.items():
                hopeless = name != "howfar" and best[name] > 3 * min(map(best.get, case.peers))
                if turn * best[name] < _SECONDS_A_CONTENDER and (turn == 1 or not hopeless):
                    time.sleep(pause)
                    best[name] = min(best[name], _timed(work, threads, best[name]))
    peer = min(case.peers, key=best.get)
    detail = ", ".join(
        f"{name} {_duration(seconds / case.calls)}" for name, seconds in best.items()
    )
    row = on_threads(case.row, threads)
    return Result(
        row, f"{case.label} t={threads}", case.target, best[peer] / best["howfar"], detail
    )


def on_threads(row: str, threads: int) -> str:
    return f"{row} ({'1 thread' if threads == 1 else 'all cores'})"


def _timed(work: Work, threads: int, expected: float) -> float:
    repeats = math.ceil(_SHORTEST_TIMING / expected)
    start = time.perf_counter()
    for _ in range(repeats):
        work(threads)
    return (time.perf_counter() - start) / repeats


def _duration(seconds: float) -> str:
    unit, scale = next(
        pair for pair in [("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)] if seconds >= pair[1]
    )
    return f"{seconds / scale:.3g} {unit}"


def summary(results: list[Result]) -> str:
    """A Markdown table with a line for each row."""
    lines = [
        "| Work | Cases | Target | Geometric mean | Worst | Misses |",
        "|---|---|---|---|---|---|",
    ]
    for row in dict.fromkeys(result.row for result in results):
        group = [result for result in results if result.row == row]
        mean = math.exp(sum(math.log(result.ratio) for result in group) / len(group))
        worst = min(group, key=lambda result: result.ratio / result.target)
        misses = sum(result.ratio < result.target for result in group)
        lines.append(
            f"| {row} | {len(group)} | {worst.target:.3g}× | {mean:.2f}× "
            f"| {worst.ratio:.2f}× ({worst.label.rpartition(' t=')[0] or worst.label}) | {misses} |"
        )
    return "\n".join(lines)

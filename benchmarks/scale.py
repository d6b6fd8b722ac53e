"""Time and peak memory as searches grow, each in a process of its own and on all cores."""

import multiprocessing
import re
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import howfar as hf
from benchmarks import texts
from benchmarks.harness import Figure

JOBS = {
    "within": "`within` one edit, {:,} words",
    "nearest": "The 10 `nearest` of {:,} vectors of 64 float32, from 12 dimensions",
    "groups": "`groups` of {:,} equal strings",
}


def _peak() -> int:
    """Linux's own figure, since `ru_maxrss` starts at the parent's."""
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def _measured(job: str, count: int) -> tuple[float, float, float, float]:
    """The seconds, and the bytes of the peak, of the packed input and of the answer."""
    if job == "nearest":
        chance = np.random.default_rng(0)
        items = chance.standard_normal((count, 12), np.float32) @ chance.standard_normal(
            (12, 64), np.float32
        )
        size = items.nbytes
    else:
        items = texts.words(count) if job == "within" else ["the very same string"] * count
        size = 4 * sum(map(len, items)) + 9 * count

    def work(items: np.ndarray | list[str]) -> tuple:
        if job == "nearest":
            return hf.nearest(items, k=10)
        if job == "within":
            return hf.within(items, metric="levenshtein", max_distance=1)
        return (hf.groups(items, "levenshtein", max_distance=1),)

    work(items[:30_000])  # compiles
    start = time.perf_counter()
    answer = sum(array.nbytes for array in work(items))
    return (
        time.perf_counter() - start,
        _peak(),
        size,
        answer,
    )


def cases() -> Iterator[Figure]:
    jobs = [(job, count) for job in ("within", "nearest") for count in (100_000, 1_000_000)]
    for job, count in [*jobs, ("groups", 200_000)]:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            seconds, peak, size, answer = pool.apply(_measured, (job, count))
        allowed = 3 * size + answer + 3e8
        yield Figure(
            JOBS[job].format(count),
            f"{seconds:.3g} s, peak {peak / 1e6:.0f} MB; the target is {allowed / 1e6:.0f}",
        )

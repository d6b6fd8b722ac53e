"""An `Index` in a file: how long it takes to open, and what a process needs to search it."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from timeit import repeat, timeit

import numpy as np

import howfar as hf
from benchmarks import embeddings, texts
from benchmarks.harness import Figure

ALLOWED = 400_000_000
SEARCH = """
import resource, sys, time
resource.setrlimit(resource.RLIMIT_DATA, (int(sys.argv[2]),) * 2)
import numpy, howfar
index, query = howfar.Index.open(sys.argv[1]), numpy.ones((1, 384), numpy.float32)
for _ in range(2):
    start = time.perf_counter()
    index.nearest(query, 10)
    print(time.perf_counter() - start)
"""


def _opening(path: Path) -> float:
    return min(repeat(lambda: len(hf.Index.open(path)), number=1, repeat=20))


def cases() -> Iterator[Figure]:
    if not texts.DATA.exists():
        print("stored: skipped; see docs/performance.md for the data", file=sys.stderr)
        return
    with tempfile.TemporaryDirectory() as folder:
        small, large, rows = Path(folder, "small"), Path(folder, "large"), embeddings.load(10**6)
        hf.Index(rows[:1300].astype(np.float16), "cosine").save(small)
        index = hf.Index(rows.astype(np.float16), "cosine")
        saving, size = timeit(lambda: index.save(large), number=1), large.stat().st_size
        yield Figure(
            "An `Index` of a million float16 embeddings in a file",
            f"{size / 1e6:,.0f} MB for {rows.nbytes / 2e6:,.0f} MB, saved in {saving:.1f} s",
        )
        times = f"{_opening(large) * 1e3:.2f} ms; {_opening(small) * 1e3:.2f} ms"
        yield Figure("Opening it; opening one of 1 MB", times)

        command = [sys.executable, "-c", SEARCH, large, str(ALLOWED)]
        subprocess.run([*command[:-1], str(2**40)], check=True, capture_output=True)  # compiles
        first, later = map(float, subprocess.check_output(command).split())
        yield Figure(
            f"Searching it from the system's cache, with {ALLOWED / 1e6:.0f} MB of memory allowed",
            f"{first:.2f} s the first time, then {later * 1e3:.0f} ms",
        )

"""How the library behaves in someone else's process."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from threadpoolctl import threadpool_info

import howfar as hf
from howfar.compiler import Kernel
from howfar.simd.primitives import get
from tests.platforms import on_posix

ROWS = np.random.default_rng(0).random((600, 40))


def test_importing_loads_no_compiler_and_changes_no_setting(python):
    code = """
import os, sys, warnings, numpy as np
state = lambda: (dict(os.environ), np.geterr(), list(warnings.filters))
before = state()
import howfar as hf
[getattr(hf, name) for name in hf.__all__]
print("numba" in sys.modules, state() == before, callable(hf.metrics))
"""
    assert python("-c", code) == "False True True"


@on_posix
def test_a_forked_child_can_compute_and_compile(python):
    code = """
import os, numpy as np, howfar as hf
rows = np.random.default_rng(0).random((900, 40))
expected = hf.nearest(rows, workers=2).indices
if not os.fork():
    same = (hf.nearest(rows, workers=2).indices == expected).all()
    os._exit(not (same and hf.distance([0], [2], hf.Minkowski(5)) == 2))
print(os.wait()[1])
"""
    assert python("-c", code) == "0"


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize(
    ("metric", "share"), [("manhattan", 0.01), ("euclidean", 0.05)], ids=["scan", "filter"]
)
def test_ctrl_c_stops_the_work_and_its_threads(python, workers, metric, share):
    code = f"""
import signal, threading, numpy as np, howfar as hf
rows = np.random.default_rng(0).random((200_000, 40))
seen = []
def interrupt(done, total):
    seen.append(done / total)
    if len(seen) == 5:
        signal.raise_signal(signal.SIGINT)
try:
    hf.nearest(rows, metric={metric!r}, workers={workers}, progress=interrupt)
except KeyboardInterrupt:
    print(seen[-1] < {share}, threading.active_count())
"""
    assert python("-c", code) == "True 1"


def test_searching_never_holds_the_matrix(python):
    code = """
import tracemalloc, numpy as np, howfar as hf
rows = np.random.default_rng(0).random((30_000, 3), np.float32)
hf.nearest(rows[:2000])
tracemalloc.start()
hf.nearest(rows, workers=2), hf.within(rows, max_distance=0.01, workers=2)
print(tracemalloc.get_traced_memory()[1])
"""
    assert int(python("-c", code)) < 100e6  # the matrix is 3,600 MB


def test_the_threads_of_blas_are_left_as_they_were(filters):
    before = threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: hf.nearest(ROWS), range(12)))
    assert filters()
    assert all(library in threadpool_info() for library in before)


def test_a_few_queries_hold_no_matrix_either():
    few, many = ["abc", "xyz"] * 64, [None, "klm", "abcd", "nop"] * 40_000
    for search in (hf.nearest, partial(hf.within, max_distance=0)):
        search(few, many, "levenshtein", workers=1)  # compiles
        tracemalloc.start()
        search(few, many, "levenshtein", workers=1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 60e6  # the matrix is 164 MB


def test_lopsided_jobs_are_refused_too_if_their_answer_cannot_fit(monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=1e8))
    words = ["abc"] * 128
    for call in (
        lambda: hf.pairwise(words, words * 1000, "levenshtein", workers=1),
        lambda: hf.nearest(words * 10, words[:2], "levenshtein", k=9999),
        lambda: hf.nearest(np.zeros((3000, 2)), np.zeros((2, 2)), k=9999),
    ):
        with pytest.raises(ValueError, match="GB is free"):
            call()


@pytest.mark.usefixtures("small_tiles")
def test_progress_counts_up_to_the_total():
    calls = []
    hf.pairwise(ROWS, ROWS, progress=lambda *call: calls.append(call))
    assert len(calls) > 10
    assert calls == sorted(calls)
    assert calls[-1] == (360_000, 360_000)


def test_the_bar_is_shown_only_when_asked_for_or_on_a_terminal(capsys, monkeypatch):
    monkeypatch.setattr("howfar.runtime.progress._PATIENCE", 0)
    hf.nearest(ROWS)
    assert capsys.readouterr() == ("", "")
    hf.nearest(ROWS, progress=True)
    assert "100%" in capsys.readouterr().err
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    hf.nearest(ROWS)
    assert "100%" in capsys.readouterr().err


def test_a_kernel_never_runs_code_that_was_made_for_other_types():
    total = Kernel(lambda pair, n: get(pair[0], n) + get(pair[1], n))
    numbers = np.arange(6.0)
    for dtype in ("f8", "f4", "i2", "f8"):
        assert total((numbers.astype(dtype), numbers.reshape(2, 3)), 2) == 4
    for unreadable in (numbers[::2], numbers.astype(">f8")):
        with pytest.raises(ValueError, match="C-contiguous"):
            total((unreadable, numbers.reshape(2, 3)), 2)

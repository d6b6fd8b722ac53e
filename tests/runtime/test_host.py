"""Forks, limits and signals of the process that the library runs in."""

import sys

import pytest

from howfar.runtime import memory
from tests.platforms import on_posix


@on_posix
def test_a_child_does_not_wait_for_its_parents_threads(python):
    code = """
import os, signal, threading, numpy as np, howfar as hf
rows = np.random.default_rng(0).random((300_000, 3))
expected = hf.Index(rows).nearest(rows[:9]).indices
for wait in (0.001, 0.004, 0.015):
    index = hf.Index(rows)
    thread = threading.Thread(target=index.nearest, args=[rows[:9]])
    thread.start()
    thread.join(wait)
    if not os.fork():
        signal.alarm(60)
        os._exit(not (index.nearest(rows[:9]).indices == expected).all())
    print(os.wait()[1])
"""
    assert python("-W", "ignore", "-c", code).split() == ["0"] * 3


@on_posix
def test_ctrl_c_gets_in_while_a_covariance_is_decomposed(python):
    code = """
import os, signal, threading, numpy as np, howfar as hf
finished, go_on = [], threading.Event()
def eigh(matrix):
    os.kill(os.getpid(), signal.SIGINT)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    finished.append(threading.current_thread() is threading.main_thread() or go_on.wait(60))
np.linalg.eigh = eigh
try:
    hf.Mahalanobis().fit(np.random.default_rng(0).random((900, 700)))
except KeyboardInterrupt as error:
    frames, trace = [], error.__traceback__
    while trace:
        frames, trace = [*frames, trace.tb_frame.f_code.co_name], trace.tb_next
    print(finished, "eigh" in frames)
    go_on.set()
"""
    assert python("-c", code) == "[] False"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this limit")
def test_the_memory_check_sees_a_ulimit(python):
    code = """
import resource, psutil, numpy as np, howfar as hf
hf.pairwise(np.zeros((2, 2)))
limit = psutil.Process().memory_info().vms + 10**9
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
try:
    hf.pairwise(np.zeros((15_000, 2)))
except ValueError as error:
    print(error)
"""
    assert "needs 1.8 GB of memory and 1.0 GB is free" in python("-c", code)


@pytest.mark.parametrize(
    ("line", "folder", "names"),
    [
        ("0::/jobs/ours", "jobs", ("memory.max", "memory.current", "inactive_file")),
        (
            "4:memory:/docker/x",
            "memory",
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
        ),
    ],
)
def test_the_memory_check_sees_a_container(monkeypatch, tmp_path, line, folder, names):
    (tmp_path / folder).mkdir()
    for name, text in {
        names[0]: "9000",
        names[1]: "5000",
        "memory.stat": f"{names[2]} 700",
    }.items():
        (tmp_path / folder / name).write_text(text + "\n")
    (tmp_path / "cgroup").write_text(f"3:cpu:/\n{line}\n")
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    assert memory.free_memory() == 4700


def test_the_least_thread_stack_is_enough_to_compile_and_run(python, tmp_path):
    code = """
import threading, numpy as np, howfar as hf
threading.stack_size(128 * 1024)
rows = np.ones((300, 100), np.float32)
thread = threading.Thread(target=lambda: print(hf.pairwise(rows[:9], rows * 2, "l1").max()))
thread.start()
thread.join()
"""
    assert python("-c", code, NUMBA_CACHE_DIR=tmp_path) == "100.0"

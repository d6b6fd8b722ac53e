"""What a whole process pays: imports, the first result, more cores and memory."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import howfar as hf
from benchmarks.harness import Case, Figure, Work

FIRST_RESULT = "import howfar as hf; hf.pairwise([[0, 1], [2, 3]])"
SEARCH = """
import numpy as np, howfar as hf
items = np.random.default_rng(0).random((300_000, 64), np.float32)
queries = items[:20_000]
answer = hf.{call}
allowed = 3 * (items.nbytes + queries.nbytes) + sum(part.nbytes for part in answer) + 300e6
print(int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024, allowed)
"""
MUSEUMS = str(Path(__file__).parents[1] / "examples" / "museums.csv")
COMMAND = "import sys; from howfar.cli.app import main; sys.argv[1:] = {}; main()"
FIRST_USES = {
    "`howfar compare`": (COMMAND.format(["compare", "kitten", "sitting"]), 4),
    "`howfar dedupe`": (COMMAND.format(["dedupe", MUSEUMS, "--on", "name,city"]), 4),
    "a large search": (
        "import numpy as np, howfar as hf;"
        "hf.nearest(np.random.default_rng(0).random((20_000, 100), np.float32), metric='cosine')",
        3,
    ),
}
"""With how many times as long as the yardstick each may take."""


def _python(code: str, cold: bool = False) -> Work:
    def work(threads: int) -> str:
        with tempfile.TemporaryDirectory() as empty:
            environment = os.environ | ({"NUMBA_CACHE_DIR": empty} if cold else {})
            return subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)

    return work


def _start(label: str, target: float, ours: Work, peer: str) -> Case:
    return Case(label, label, target, ours, {f"`{peer}`": _python(peer)}, agree=None, threads=(1,))


def _cores(label: str, work: Work) -> Case:
    peers = {"One core": lambda n: work(1)}
    return Case(
        "Two cores against one", f"two cores: {label}", 1.8, work, peers, None, threads=(2,)
    )


def cases() -> Iterator[Case | Figure]:
    yield _start("`import howfar`", 1 / 1.5, _python("import howfar"), "import numpy")
    yield _start(
        "A new process to its first result",
        1 / 0.6,
        _python(FIRST_RESULT),
        "import sklearn.metrics",
    )
    yield _start(
        "The same on first use, compiling",
        0.5,
        _python(FIRST_RESULT, cold=True),
        "import sklearn.metrics",
    )

    for name, (code, times) in FIRST_USES.items():
        ours = _python(code, cold=True)
        yield _start(f"First use of {name}", 1 / times, ours, "import sklearn.metrics")

    a, b = np.random.default_rng(0).random((2, 6000, 100), np.float32)
    yield _cores("pairwise manhattan", lambda n: hf.pairwise(a, b, "manhattan", workers=n))
    yield _cores(
        "pairwise cosine, condensed",
        lambda n: hf.pairwise(a, None, "cosine", condensed=True, workers=n),
    )
    yield _cores("nearest euclidean", lambda n: hf.nearest(a, b, workers=n))
    yield _cores("within euclidean", lambda n: hf.within(a, b, max_distance=3.3, workers=n))

    for call in ("nearest(queries, items, k=10)", "within(queries, items, max_distance=2.3)"):
        peak, allowed = map(float, _python(SEARCH.format(call=call))(1).split())
        detail = f"{peak / 1e6:.0f} MB, allowed {allowed / 1e6:.0f} MB"
        yield Figure(f"Peak memory of `{call}`, 20,000 × 300,000 × 64", detail)

"""Every GPU kernel compiles to PTX, which needs the `cuda` extra and no device: `make test-ptx`.

The engine runs on NumPy's arrays, and each launch compiles its kernel in place of starting it.
"""

from types import SimpleNamespace

import numpy as np
import pytest
from numba import cuda
from numba.cuda.typing.typeof import typeof

import howfar as hf
from howfar.engines.cuda import arrays

arrays.library = lambda: np  # before the other modules import it

from howfar.engines.cuda import launching, search_loops  # noqa: E402
from tests.engines.gpu_promises import VECTORS  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # no kernel fills its results

H100 = 9, 0
EVERY_JOBS = {"finish_tile", "set_cutoffs", "list_wanted", "keep_best", "sort_heaps"}
_ptx = {}


@pytest.fixture
def compiled(monkeypatch):
    """The names of the kernels that were launched."""
    names = set()

    def launch(launcher, threads, *arguments):
        function, types = launcher.kernel.py_func, tuple(map(typeof, arguments))
        if (function, types) not in _ptx:
            _ptx[function, types], _ = cuda.compile_ptx(function, types, cc=H100)
        assert ".entry" in _ptx[function, types]
        names.add(function.__name__)
        for array in arguments[-2:] if function.__name__.startswith("finish") else []:
            array[...] = 0
        if launcher is search_loops.list_wanted:  # one pair, so that the later kernels are needed
            count, found = arguments[-2:]
            count[0], found[0] = 1, 0

    h100 = SimpleNamespace(compute_capability=H100)
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: h100)
    monkeypatch.setattr(launching.Launcher, "__call__", launch)
    return names


def run_everything(items, metric):
    hf.pairwise(items, metric=metric, engine="cuda")
    hf.nearest(items, metric=metric, similarity=True, engine="cuda")


@pytest.mark.parametrize("specimen", VECTORS, ids=str)
def test_vectors(compiled, specimen):
    """Their tiles are in float32, and listed pairs are scored in float64."""
    items = specimen.items(9, 0).astype(np.float32)
    run_everything(items, metric := specimen.metric_for(items))
    assert compiled >= {*EVERY_JOBS, "fold_listed", "finish_listed"}
    assert ("mirror" in compiled) == metric.symmetric


@pytest.mark.parametrize("metric", ["hamming", "jaccard", "yule", "cosine"])
def test_bits(compiled, metric):
    run_everything(hf.Bits(np.eye(9, dtype=np.uint8)), metric)
    assert compiled == {*EVERY_JOBS, "mirror", "fold_square"}


@pytest.mark.parametrize("metric", ["levenshtein", "indel"])
def test_strings(compiled, metric):
    run_everything(["cat", "cart"], metric)
    assert compiled == {*EVERY_JOBS, "mirror", "count_edits"}

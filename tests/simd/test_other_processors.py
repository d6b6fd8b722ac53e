"""The loops at other processors' widths, with every memory access checked."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

EDGES = sorted(map(str, Path(__file__).parents[1].glob("shapes/test_*_edges.py")))

WIDTH = "from howfar.shapes.dense.tile_loops import panel_width; print(panel_width(4))"
OVERRUN = """
import numpy as np
from howfar.compiler import Kernel
from howfar.simd.primitives import load, sum_lanes, zeros

kernel = Kernel(lambda array, at: sum_lanes(load(array, at, zeros(array.dtype, 4))))
print(kernel(np.arange(8.0), 4))
try:
    kernel(np.arange(8.0), 5)
except SystemError:
    print("caught")
"""


def _case(simd, width, group):
    """Groups start before single tests, which then even out the workers."""
    return pytest.param(simd, width, marks=pytest.mark.xdist_group(group))


@pytest.mark.parametrize(
    ("simd", "width"),
    [
        _case("avx512f", 64, "wide"),
        _case("avx", 16, "wide"),
        _case("neon", 16, "narrow"),
        _case("sse2", 8, "narrow"),
    ],
)
def test_edges(python, simd, width):
    settings = {"HOWFAR_SIMD": simd, "NUMBA_BOUNDSCHECK": 1}
    assert python("-c", WIDTH, **settings) == str(width)
    assert " passed" in python(
        "-m", "pytest", "-q", "-p", "no:cacheprovider", "-m", "", *EDGES, **settings
    )


def test_bounds_checking_covers_simd_loads(python):
    assert python("-c", OVERRUN, NUMBA_BOUNDSCHECK=1).split() == ["22.0", "caught"]

"""SIMD `sqrt`, `log`, `exp` and `**` against NumPy's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from howfar.compiler import Kernel
from howfar.simd.elementary import exp, log, one_minus_decay
from howfar.simd.primitives import load, sqrt, store, zeros


def on_lanes(function, values):
    def apply(values, out):
        for at in range(0, values.size, 8):
            store(out, at, function(load(values, at, zeros(values.dtype, 8))))

    padded = np.resize(values, len(values) + -len(values) % 8)
    out = np.empty_like(padded)
    Kernel(apply)(padded, out)
    return out[: len(values)]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("ours", "theirs", "ulps", "signed"),
    [
        (lambda x: sqrt(x), np.sqrt, 1, True),
        (log, np.log, 4, True),
        (exp, np.exp, 4, True),
        (one_minus_decay, lambda x: -np.expm1(-x), 4, False),
        (lambda x: x**1.25, lambda x: x**1.25, 1500, False),
    ],
    ids=["sqrt", "log", "exp", "one_minus_decay", "power"],
)
def test_over_the_whole_range(ours, theirs, ulps, signed, dtype):
    info = np.finfo(dtype)
    wide = np.geomspace(float(info.smallest_subnormal), float(info.max) / 2, 5000)
    values = np.concatenate(
        [wide, np.linspace(0, 2, 999), np.linspace(0, 760, 5000), [np.inf, np.nan]]
    )
    values = (np.concatenate([values, -values]) if signed else values).astype(dtype)
    with np.errstate(all="ignore"):
        expected = theirs(values.astype(np.float64)).astype(dtype)
    assert_allclose(
        on_lanes(ours, values), expected, rtol=ulps * info.eps, atol=2 * info.smallest_subnormal
    )

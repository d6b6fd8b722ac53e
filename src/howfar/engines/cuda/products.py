"""Dot products of all pairs from cuBLAS, at a precision that no setting of CuPy's changes."""

from typing import Any

import numpy as np

from howfar.engines.cuda.arrays import library

_ONE, _ZERO = np.ones(1, np.float32), np.zeros(1, np.float32)


def tensor_core_slack(dimensions: int) -> float:
    """The error of a rough product, relative to the two vectors' lengths.

    Tensor cores cut each factor to 11 bits, and cut each sum where float32 would round it.
    """
    return 2.01 * 2.0**-10 + dimensions * 2.0**-22


def products(left: Any, right: Any, rough: bool) -> Any:
    """`left @ right.T` for contiguous rows. A rough one is several times as fast."""
    xp = library()
    if xp is np or left.dtype != np.float32:
        return left @ right.T
    blas, single = xp.cuda.cublas, xp.cuda.runtime.CUDA_R_32F
    (rows, dimensions), columns = left.shape, len(right)
    out = xp.empty((rows, columns), np.float32)
    # cuBLAS counts down the columns, so it is asked for the transposed product.
    blas.gemmEx(
        xp.cuda.Device().cublas_handle,
        *(blas.CUBLAS_OP_T, blas.CUBLAS_OP_N, columns, rows, dimensions),
        _ONE.ctypes.data,
        *(right.data.ptr, single, dimensions),
        *(left.data.ptr, single, dimensions),
        _ZERO.ctypes.data,
        *(out.data.ptr, single, columns),
        blas.CUBLAS_COMPUTE_32F_FAST_TF32 if rough else blas.CUBLAS_COMPUTE_32F,
        blas.CUBLAS_GEMM_DEFAULT,
    )
    return out

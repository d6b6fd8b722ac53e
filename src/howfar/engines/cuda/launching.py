"""Starts kernels on the stream that CuPy is using, so that each waits for the other's work."""

import warnings
from typing import Any

from numba import cuda

from howfar.engines.cuda.arrays import library
from howfar.engines.cuda.device import SIMULATED
from howfar.simd.primitives import Function

# The simulator starts a Python thread for each of the GPU's.
THREADS = 4 if SIMULATED else 256
"""In a block."""
_MOST_BLOCKS = 1 if SIMULATED else 2**16


class Launcher:
    """A kernel that is called with the number of threads it could use, and then its arguments.

    It may get fewer, so each thread takes every so-manyth piece of work.
    """

    def __init__(self, function: Function, blocks_at_once: int = 1) -> None:
        """The compiler leaves registers enough for `blocks_at_once` on each multiprocessor."""
        options = {} if SIMULATED else {"launch_bounds": (THREADS, blocks_at_once)}
        self.kernel = cuda.jit(function, **options)

    def __call__(self, threads: int, *arguments: Any) -> None:
        if not threads:
            return
        blocks = min(-(-threads // THREADS), _MOST_BLOCKS)
        stream = 0 if SIMULATED else cuda.external_stream(library().cuda.get_current_stream().ptr)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*Grid size")  # a small job is the user's choice
            launch = self.kernel[blocks, THREADS, stream]
        launch(*arguments)

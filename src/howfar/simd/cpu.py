"""The processor that kernels are compiled for, and the SIMD widths that suit it."""

import os
from functools import cache
from typing import NamedTuple

from llvmlite import binding as llvm


class Cpu(NamedTuple):
    name: str
    features: str
    register_bytes: int
    register_count: int


# The feature that brings each register file, widest first.
_REGISTER_FILES = {"avx512f": (64, 32), "avx": (32, 16), "neon": (16, 32), "sse2": (16, 16)}


@cache
def cpu() -> Cpu:
    """This machine's processor. `HOWFAR_SIMD` borrows another one's widths, for tests."""
    features = llvm.get_host_cpu_features()
    native = next((name for name in _REGISTER_FILES if features.get(name)), "neon")
    registers = _REGISTER_FILES[os.environ.get("HOWFAR_SIMD", native)]
    return Cpu(llvm.get_host_cpu_name(), features.flatten(), *registers)


def multiplies_bytes() -> bool:
    """Whether products of bytes take half the time of those of 16 bits."""
    return "+avx2" in cpu().features


def lanes_per_register(itemsize: int) -> int:
    return cpu().register_bytes // itemsize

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
    byte_dot: str
    """The feature that adds up products of bytes in one instruction, if it has any."""

    def has(self, feature: str) -> bool:
        return f"+{feature}" in self.features.split(",")


# The feature that brings each register file, widest first.
_REGISTER_FILES = {"avx512f": (64, 32), "avx": (32, 16), "neon": (16, 32), "sse2": (16, 16)}
_BYTE_DOTS = "avx512vnni", "avxvnni", "dotprod"


@cache
def cpu() -> Cpu:
    """This machine's processor. `HOWFAR_SIMD` borrows another one's widths, for tests."""
    features = llvm.get_host_cpu_features()
    native = next((name for name in _REGISTER_FILES if features.get(name)), "neon")
    chosen = os.environ.get("HOWFAR_SIMD", native)
    byte_dot = next((name for name in _BYTE_DOTS if features.get(name) and chosen == native), "")
    return Cpu(llvm.get_host_cpu_name(), features.flatten(), *_REGISTER_FILES[chosen], byte_dot)


def lanes_per_register(itemsize: int) -> int:
    return cpu().register_bytes // itemsize

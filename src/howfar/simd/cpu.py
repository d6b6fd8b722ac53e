"""The processor that kernels are compiled for, and the SIMD widths that suit it."""

import ctypes
import os
import sys
from functools import cache
from typing import Any, NamedTuple

import numpy as np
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


CACHE_LINE = 64

# The feature that brings each register file, widest first.
_REGISTER_FILES = {"avx512f": (64, 32), "avx": (32, 16), "neon": (16, 32), "sse2": (16, 16)}
_BYTE_DOTS = "avx512vnni", "avxvnni", "dotprod"
_ARM_FEATURES = {"ASIMD": "neon", "ASIMDDP": "dotprod"}  # by NumPy's name, LLVM's
_ASK_FOR_MATRICES = 158, 0x1023, 18  # arch_prctl, ARCH_REQ_XCOMP_PERM, XFEATURE_XTILEDATA


def _features() -> Any:
    features = llvm.get_host_cpu_features()
    if not features.get("sse2"):
        # LLVM reports few of ARM's features on Linux, and none on macOS. NumPy finds them.
        listed = np.show_config("dicts")["SIMD Extensions"]
        found = {*listed.get("baseline", ()), *listed.get("found", ())}
        features |= {ours: True for name, ours in _ARM_FEATURES.items() if name in found}
    return features


@cache
def cpu() -> Cpu:
    """This machine's processor. `HOWFAR_SIMD` borrows another one's widths, for tests."""
    features = _features()
    native = next((name for name in _REGISTER_FILES if features.get(name)), "neon")
    chosen = os.environ.get("HOWFAR_SIMD", native)
    byte_dots = _BYTE_DOTS if chosen == native else ()
    byte_dot = next((name for name in byte_dots if features.get(name)), "")
    return Cpu(llvm.get_host_cpu_name(), features.flatten(), *_REGISTER_FILES[chosen], byte_dot)


@cache
def has_matrices() -> bool:
    """Whether bytes can be multiplied a matrix at a time. Linux must first give permission."""
    if not (cpu().byte_dot and cpu().has("amx-int8") and sys.platform == "linux"):
        return False
    return ctypes.CDLL(None).syscall(*map(ctypes.c_long, _ASK_FOR_MATRICES)) == 0


def lanes_per_register(itemsize: int) -> int:
    return cpu().register_bytes // itemsize
